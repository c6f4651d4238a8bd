//! `texture`: tiles and levels for a renderer.

use std::num::NonZeroUsize;

use clap::Args;
use exrkit::{EnvironmentMap, Filter, Header, LevelMode, Rewrite, Rounding, Tiles, Value, Wrap};

use crate::error::Result;
use crate::flags::{Codecs, OnlyPart, Types, as_strs};
use crate::step::{Stage, Step};
use crate::values;

/// Makes a tiled texture with levels, or an environment map
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit texture wood.png wood.exr --wrap periodic
  exrkit texture normals.png normals.exr --from data
  exrkit texture sky.hdr sky.exr --envmap latlong --type f16
  exrkit texture sky.exr cube.exr --envmap latlong --remap cube")]
pub struct Texture {
    /// Says that the input is an environment map, with this layout
    #[arg(long, value_name = "latlong|cube", value_parser = values::envmap)]
    envmap: Option<EnvironmentMap>,
    /// Converts an environment map to this layout
    #[arg(long, value_name = "latlong|cube", value_parser = values::envmap)]
    remap: Option<EnvironmentMap>,
    /// The width of that map, or of each face of a cube [default: as fine as the input]
    #[arg(long, value_name = "N", requires = "remap")]
    width: Option<NonZeroUsize>,
    /// What lies beyond the edges: clamp, periodic, mirror or black
    #[arg(long, value_name = "ACROSS[,DOWN]", value_parser = values::wrap, conflicts_with_all = ["envmap", "remap"])]
    wrap: Option<(Wrap, Wrap)>,
    /// box, triangle, mitchell or lanczos3, for the levels
    #[arg(long, value_name = "NAME", default_value = "box")]
    filter: Filter,
    /// The size of the tiles
    #[arg(long, value_name = "WxH", default_value = "64x64", value_parser = values::tiles)]
    tiles: Tiles,
    /// Also makes the levels that are shrunk more in one direction than in the other
    #[arg(long)]
    ripmap: bool,
    /// Filters these channels, groups, globs or roles, instead of all but ids
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    channels: Vec<String>,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    part: OnlyPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Texture {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        let plan = &mut stage.plan;
        self.part.apply(plan)?;
        if let Some(map) = self.envmap {
            plan.edit_headers(|header| header.set("envmap", map))?;
        }
        if let Some(map) = self.remap {
            let width = self
                .width
                .map_or_else(|| equally_fine_width(plan, map), |width| Ok(width.into()))?;
            plan.remap_envmap(map, width, &as_strs(&self.channels))?;
        }
        plan.texture(&self.texture())?;
        self.types.apply(plan)?;
        self.codecs.apply(stage)
    }
}

impl Texture {
    fn texture(&self) -> exrkit::Texture {
        let levels = if self.ripmap { LevelMode::Rip } else { LevelMode::Mip };
        let tiles = self.tiles.with_levels(levels, Rounding::Down);
        let mut texture = exrkit::Texture::new().tiles(tiles).filter(self.filter);
        if let Some((across, down)) = self.wrap {
            texture = texture.wrap(across, down);
        }
        if self.channels.is_empty() { texture } else { texture.channels(&self.channels) }
    }
}

/// The width that keeps the number of pixels around the horizon.
fn equally_fine_width(plan: &Rewrite, new_map: EnvironmentMap) -> Result<usize> {
    let widths_around = |map| if map == EnvironmentMap::Cube { 4 } else { 1 };
    let around = |header: &Header| match header.get("envmap")? {
        Value::EnvironmentMap(map) => Some(header.data_window().width() * widths_around(map)),
        _ => None,
    };
    let pixels = plan
        .headers()
        .find_map(around)
        .ok_or("--remap needs --envmap, to say what the input is")?;
    Ok(pixels.div_ceil(widths_around(new_map)))
}
