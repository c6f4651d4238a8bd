//! `convert`: the same picture, stored another way.

use clap::Args;
use exrkit::{LevelMode, Rounding, SampleType, Tiles};

use crate::action::{Action, Format, Paths};
use crate::error::Result;
use crate::flags::{Codec, InOut, Overflow};
use crate::job::Job;
use crate::values;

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

    fn run(&self, job: &Job) -> Result<bool> {
        let job = &Job { clamp: self.overflow.clamp, ..*job };
        job.rewrite(&self.files, Some(&self.codec), |input, rewrite| {
            if let Some(part) = &self.part {
                *rewrite = rewrite.part(input.find(part)?)?;
            }
            Ok(rewrite.edit_headers(|header| {
                if let Some(sample_type) = self.sample_type {
                    *header = header.with_sample_type(sample_type);
                }
                let old = header.tiles().unwrap_or(Tiles::new(64, 64));
                let (mode, rounding) = match old.level_mode() {
                    LevelMode::One if self.mipmap => (LevelMode::Mip, Rounding::Down),
                    mode => (mode, old.rounding()),
                };
                match self.tiles.or(self.mipmap.then_some(old)) {
                    Some(tiles) => header.set_tiles(Some(tiles.with_levels(mode, rounding))),
                    None if self.scanlines => header.set_tiles(None),
                    None => Ok(()),
                }
            })?)
        })?;
        Ok(true)
    }
}
