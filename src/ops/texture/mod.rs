//! Textures: tiles and levels, and the attributes by which a renderer's texture system knows them.

mod envmap;

use crate::base::error::{Result, ensure};
use crate::format::header::{EnvironmentMap, Header, LevelMode, LineOrder, Role, Rounding, Tiles};
use crate::ops::channels::choice::{Choice, Chosen};
use crate::pipeline::{ExpectedLevels, Rewrite};
use crate::pixels::filter::{Filter, Wrap};

/// How an image becomes a texture; see [`Layer::texture`](crate::Layer::texture).
#[derive(Clone, Debug)]
#[must_use]
pub struct Texture {
    tiles: Tiles,
    filter: Filter,
    wrap: Option<[Wrap; 2]>,
    envmap: Option<EnvironmentMap>,
    blended: Choice,
}

impl Default for Texture {
    fn default() -> Self {
        Self {
            tiles: Tiles::new(64, 64).with_levels(LevelMode::Mip, Rounding::Down),
            filter: Filter::Box,
            wrap: None,
            envmap: None,
            blended: Choice::default(),
        }
    }
}

impl Texture {
    /// A mip map in tiles of 64 x 64, rounded down and made with a box filter.
    pub fn new() -> Self {
        Self::default()
    }

    /// Other tiles, or other levels such as those of a rip map.
    pub fn tiles(self, tiles: Tiles) -> Self {
        Self { tiles, ..self }
    }

    /// Another filter for the levels.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// What lies beyond the edges, for the filter and for the renderer. By default that is what the attribute
    /// `wrapmodes` says, or else [`Clamp`](Wrap::Clamp). An environment map has its own rules.
    pub fn wrap(self, across: Wrap, down: Wrap) -> Self {
        Self { wrap: Some([across, down]), ..self }
    }

    /// Says that the image is laid out as this environment map. By default the attribute `envmap` says so.
    pub fn envmap(self, map: EnvironmentMap) -> Self {
        Self { envmap: Some(map), ..self }
    }

    /// Filters only the channels that match a pattern of [`Layer::select`](crate::Layer::select), instead of all but
    /// ids. The others are [declared](Header::set_role) to be ids, so that later levels pick their samples too.
    pub fn channels(self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { blended: Choice::of(patterns), ..self }
    }

    fn describe(&self, header: &mut Header, blended: &Chosen) -> Result<()> {
        let window = header.data_window();
        let map = self.envmap.or(header.envmap());
        let (format, [across, down]) = match map {
            None => ("Plain Texture", self.wrap.unwrap_or(header.wrap_modes())),
            Some(EnvironmentMap::LatitudeLongitude) => {
                ("LatLong Environment", [Wrap::Periodic, Wrap::Clamp])
            }
            Some(EnvironmentMap::Cube) => {
                let (width, height) = (window.width(), window.height());
                ensure!(
                    height == 6 * width,
                    Argument,
                    "the image has {width} x {height} pixels, but a cube map is six times as high as it is wide"
                );
                ("CubeFace Environment", [Wrap::Clamp; 2])
            }
        };
        header.set_tiles(Some(self.tiles))?;
        header.set_line_order(LineOrder::Increasing);
        header.set_level_filter(self.filter);
        header.set("textureformat", format)?;
        header.set("wrapmodes", format!("{across},{down}"))?;
        header.set("fovcot", window.width() as f32 / window.height() as f32)?;
        map.map_or(Ok(()), |map| header.set("envmap", map))?;

        let blended = blended.indices(header);
        let roles = header.meanings().iter().enumerate().filter_map(|(at, meaning)| {
            match (blended.binary_search(&at).is_ok(), meaning.role().is_id()) {
                (true, true) => Some((at, Role::Data)),
                (false, false) => Some((at, Role::Id)),
                _ => None,
            }
        });
        header.declare_roles(roles.collect::<Vec<_>>());
        Ok(())
    }
}

impl Rewrite<'_> {
    /// Makes a texture of every part; see [`Layer::texture`](crate::Layer::texture). Its levels are made last,
    /// after any later steps. A later crop or resize gives one level again, with a warning.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn texture(&mut self, texture: &Texture) -> Result<()> {
        self.refuse_deep("a texture")?;
        let mut plan = self.clone();
        plan.expand_chroma()?;
        let blended = texture.blended.resolve(plan.planned(), |meaning| !meaning.role().is_id())?;
        plan.update(|part| {
            part.edit(|header| texture.describe(header, &blended))?;
            part.recipe = part.recipe.without_levels();
            part.expected_levels = part.expected_levels.min(ExpectedLevels::New);
            Ok(())
        })?;
        *self = plan;
        Ok(())
    }
}
