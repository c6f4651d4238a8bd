//! `convert`: the same picture, stored or placed another way.

use clap::Args;
use exrkit::{Header, LevelMode, Rewrite, Rounding, Tiles, Turn};

use crate::error::Result;
use crate::flags::{Codecs, OnlyPart, Overflow, Types};
use crate::step::{Stage, Step};
use crate::values::{self, Flip};

/// The side of the tiles that `--mipmap` gives a part of scan lines, since only tiles have levels.
/// The help repeats it.
const DEFAULT_TILE_SIZE: usize = 64;

/// Changes the codec, the sample type or the tiling; flips, turns and moves
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit convert in.exr out.exr --compression dwaa:90
  exrkit convert in.exr out.exr --type @colour=f16 --compression zip --compression @colour=dwaa
  exrkit convert in.exr out.exr --flip horizontal --turn 90")]
pub struct Convert {
    #[command(flatten)]
    codecs: Codecs,
    #[command(flatten)]
    types: Types,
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
    /// Mirrors the picture in its display window
    #[arg(long, value_enum, value_name = "DIRECTION", value_delimiter = ',', ignore_case = true)]
    flip: Vec<Flip>,
    /// Turns it clockwise, after --flip
    #[arg(long, value_name = "90|180|270", value_parser = values::turn, allow_negative_numbers = true)]
    turn: Option<Turn>,
    /// Moves it to the right and down in its display window, after --turn
    #[arg(long, value_name = "X,Y", value_parser = values::offset, allow_hyphen_values = true)]
    translate: Option<(i32, i32)>,
    #[command(flatten)]
    part: OnlyPart,
}

impl Step for Convert {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        stage.clamps |= self.overflow.clamp;
        self.part.apply(&mut stage.plan)?;
        self.move_pixels(&mut stage.plan)?;
        self.types.apply(&mut stage.plan)?;
        stage.plan.edit_headers(|header| self.retile(header))?;
        self.codecs.apply(stage)
    }
}

impl Convert {
    fn move_pixels(&self, plan: &mut Rewrite) -> exrkit::Result<()> {
        for flip in &self.flip {
            match flip {
                Flip::Horizontal => plan.flip_horizontally()?,
                Flip::Vertical => plan.flip_vertically()?,
            }
        }
        self.turn.map_or(Ok(()), |turn| plan.turn(turn))?;
        self.translate.map_or(Ok(()), |(right, down)| plan.translate(right, down))
    }

    fn retile(&self, header: &mut Header) -> exrkit::Result<()> {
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
