//! How a part is to be stored: its codec, its tiles and its attributes.

use exrkit::{ChannelInfo, Compression, Header, LevelMode, Rect, SampleType, Tiles};
use pyo3::prelude::*;

use crate::attributes::{Change, Setting};
use crate::error::OrRaise;

#[derive(FromPyObject)]
pub struct Codec {
    name: String,
    pub level: Option<f32>,
}

impl Codec {
    pub fn compression(&self) -> exrkit::Result<Compression> {
        self.name.trim().parse()
    }
}

/// The side of the tiles that a part of scan lines gets along with levels, since only tiles have those.
const DEFAULT_TILE_SIZE: usize = 64;

/// What the caller has said about tiles. A part keeps what was not said.
#[derive(FromPyObject)]
pub struct Tiling {
    scan_lines: bool,
    size: Option<(usize, usize)>,
    /// `mip` or `rip`.
    levels: Option<String>,
}

impl Tiling {
    pub fn apply(&self, header: &mut Header) -> exrkit::Result<()> {
        if self.scan_lines {
            return header.set_tiles(None);
        }
        if self.size.is_none() && self.levels.is_none() {
            return Ok(());
        }
        let old = header.tiles().unwrap_or(Tiles::new(DEFAULT_TILE_SIZE, DEFAULT_TILE_SIZE));
        let (width, height) = self.size.unwrap_or((old.width(), old.height()));
        let mode = match self.levels.as_deref() {
            None => old.level_mode(),
            Some("rip") => LevelMode::Rip,
            Some(_) => LevelMode::Mip,
        };
        header.set_tiles(Some(Tiles::new(width, height).with_levels(mode, old.rounding())))
    }
}

/// The settings that can be made, each tried on a header of one pixel.
pub fn changes(py: Python, settings: &[Setting]) -> PyResult<Vec<Change>> {
    let channel = ChannelInfo::new("Y", SampleType::F16);
    let header = Header::new(Rect::from_size(1, 1), [channel]).or_raise()?;
    settings.iter().filter_map(|setting| setting.checked(py, &header).transpose()).collect()
}
