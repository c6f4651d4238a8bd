//! `convert`: the same picture, stored another way.

use clap::Args;
use exrkit::{Header, LevelMode, Rounding, SampleType, Tiles};

use crate::action::{Action, Format, Outcome, Paths};
use crate::error::Result;
use crate::flags::{Codec, InOut, Overflow};
use crate::job::Job;
use crate::values;

/// The side of the tiles that `--mipmap` gives a part of scan lines, since only tiles have levels.
/// The help repeats it.
const DEFAULT_TILE_SIZE: usize = 64;

/// Changes the codec, the sample type or the tiling, and keeps all else
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit convert in.exr out.exr --compression dwaa:90
  exrkit convert in.exr texture.exr --type f16 --mipmap")]
pub struct Convert {
    #[command(flatten)]
    files: InOut,
    #[command(flatten)]
    codec: Codec,
    /// Converts the samples; ids are left alone
    #[arg(long = "type", value_name = "f16|f32", value_parser = values::sample_type)]
    sample_type: Option<SampleType>,
    #[command(flatten)]
    overflow: Overflow,
    /// Stores tiles of this size
    #[arg(long, value_name = "WxH", value_parser = values::tiles)]
    tiles: Option<Tiles>,
    /// Stores scan lines, and only the full level
    #[arg(long, conflicts_with_all = ["tiles", "mipmap"])]
    scanlines: bool,
    /// Adds mip levels where there are no levels, in tiles of 64x64 unless there are others
    #[arg(long)]
    mipmap: bool,
    /// Writes only this part
    #[arg(long, value_name = "NAME|INDEX")]
    part: Option<String>,
}

impl Action for Convert {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let job = &Job { clamp: self.overflow.clamp, ..*job };
        job.rewrite(&self.files, Some(&self.codec), |input, rewrite| {
            if let Some(part) = &self.part {
                *rewrite = rewrite.part(input.part_index(part)?)?;
            }
            Ok(rewrite.edit_headers(|header| self.edit_header(header))?)
        })?;
        Ok(Outcome::Success)
    }
}

impl Convert {
    fn edit_header(&self, header: &mut Header) -> exrkit::Result<()> {
        if let Some(sample_type) = self.sample_type {
            *header = header.with_sample_type(sample_type);
        }
        let old_tiles = header.tiles().unwrap_or(Tiles::new(DEFAULT_TILE_SIZE, DEFAULT_TILE_SIZE));
        // Levels that a part already has stay as they are, whatever the new size of its tiles.
        let (mode, rounding) = match old_tiles.level_mode() {
            LevelMode::One if self.mipmap => (LevelMode::Mip, Rounding::Down),
            mode => (mode, old_tiles.rounding()),
        };
        match self.tiles {
            Some(tiles) => header.set_tiles(Some(tiles.with_levels(mode, rounding))),
            None if self.mipmap => header.set_tiles(Some(old_tiles.with_levels(mode, rounding))),
            None if self.scanlines => header.set_tiles(None),
            None => Ok(()),
        }
    }
}
