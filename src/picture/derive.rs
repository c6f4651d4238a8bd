//! A picture's red, green, blue and alpha as recipes, whether the file stores them as such or not.

use super::PictureKind;
use super::stack_choice::PartChannels;
use super::subject::Subject;
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::text::Text;
use crate::codec::{Rows, Spacing};
use crate::image::{Channel, Part};
use crate::ops::colour::chroma::reconstruct::{Reconstruct, within_reach};
use crate::ops::deep::flatten::Flatten;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::pixels::sample::Sample;
use crate::read::Selection;
use crate::transfer::target::{Target, TargetChannel};

/// What red, green, blue and alpha are where a picture lacks them.
pub(super) const MISSING: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// The flat pixels of a rectangle of a selection's part, which its pictures can share.
pub(super) fn flat_pixels<'r>(selection: &Selection<'r>, rect: Rect) -> Result<Recipe<'r>> {
    flattened(Recipe::of_selection(&selection.clone().region(rect))?)
}

pub(super) fn flattened(recipe: Recipe) -> Result<Recipe> {
    match recipe.header.is_deep() {
        true => Recipe::of_operation(Flatten::trusting_stored_order(), [&recipe]),
        false => Ok(recipe),
    }
}

/// A demand for the channels that a picture has.
pub(super) fn demand_for<'r>(channels: &[Option<Recipe<'r>>], rect: Rect) -> Result<Demand<'r>> {
    Demand::new(&channels.iter().flatten().collect::<Vec<_>>(), Level::FULL, rect)
}

/// The rectangle of a piece of such a demand, and its channels with constants for those that are missing.
pub(super) fn channels_of_piece<const N: usize>(
    channels: &[Option<Recipe>; N],
    parts: &[Part],
) -> Result<(Rect, [Channel; N])> {
    let rect = parts[0].header().data_window();
    let mut parts = parts.iter();
    let made = channels.iter().zip(MISSING).map(|(recipe, missing)| {
        match recipe.as_ref().and_then(|_| parts.next()) {
            Some(part) => Ok(part.data().channels[0].clone()),
            None => Channel::constant("missing", rect.width(), rect.height(), missing),
        }
    });
    Ok((rect, made.collect::<Result<Vec<_>>>()?.try_into().expect("there is one for each")))
}

impl Subject<'_> {
    /// The stored pixels that it takes to make those of a rectangle inside the window.
    pub(super) fn sources_of(&self, rect: Rect, window: Rect) -> Rect {
        let is_filtered = self.choice.kind == PictureKind::LuminanceChroma;
        let around = if is_filtered { within_reach(rect, window) } else { rect };
        around.grown_to(self.header.sampling_cell())
    }

    /// A recipe with one channel for each of red, green, blue and alpha that it has, from the [`flat_pixels`].
    pub(super) fn rgba<'s>(&self, flat: &Recipe<'s>) -> Result<[Option<Recipe<'s>>; 4]> {
        let only = |recipe: &Recipe<'s>, name: Option<Text>| {
            name.map(|name| recipe.with_only(&[name])).transpose()
        };
        let [red, green, blue, alpha] = self.channels().map(Option::<&Text>::cloned);
        let (colours, [red, green, blue]) = if self.choice.kind == PictureKind::LuminanceChroma {
            let reconstruct = Reconstruct::new([red, green, blue], self.header);
            (
                &Recipe::of_operation(reconstruct, [flat])?,
                ["R", "G", "B"].map(|name| Some(name.into())),
            )
        } else {
            (flat, [red, green, blue])
        };
        Ok([only(colours, red)?, only(colours, green)?, only(colours, blue)?, only(flat, alpha)?])
    }
}

impl PartChannels<'_> {
    /// Whether the file holds the samples as they are read, so that they can be decoded in place.
    fn is_stored(&self) -> bool {
        !self.header.is_deep() && self.chroma.is_none()
    }

    /// What a buffer for them has. Channels that have to be made go by their place among the recipes that
    /// [`fill`](Self::fill) runs.
    pub(super) fn target_channels(&self) -> impl Iterator<Item = TargetChannel> {
        let mut recipes = 0..;
        self.channels.iter().map(move |channel| TargetChannel {
            stored: channel
                .stored
                .and_then(|at| if self.is_stored() { Some(at) } else { recipes.next() }),
            missing: Sample::F32(channel.missing),
            outside: Sample::default(),
        })
    }

    /// Fills targets that cover a selection of their part.
    pub(super) fn fill(&self, selection: &Selection, targets: &mut [Target]) -> Result<()> {
        if self.is_stored() {
            return selection.read_targets(targets);
        }
        let (level, rect) = selection.resolve()?;
        let window = selection.part.chunks.grid.levels[level].window;
        targets.iter_mut().for_each(|target| target.fill_outside(window));
        let Some(inside) = window.intersection(rect) else { return Ok(()) };
        let recipes = self.recipes(selection, inside, window)?;
        Pass::new(&[demand_for(&recipes, inside)?.in_line_order()])?.run_in_order(|_, parts| {
            let area = parts[0].header().data_window();
            let channel = |at: usize| &parts[at].data().channels[0];
            let infos: Vec<_> = (0..parts.len()).map(|at| channel(at).info().clone()).collect();
            let plane = |at: usize| {
                let channel = channel(at);
                let spacing =
                    Spacing::Even { length: channel.row_bytes(), stride: channel.stride() };
                Rows { bytes: channel.bytes(), spacing }
            };
            targets.iter_mut().for_each(|target| target.store(area, &infos, &plane));
            Ok(())
        })
    }

    /// A recipe with one channel for each that is not missing, in a rectangle inside the level's window.
    fn recipes<'r>(
        &self,
        selection: &Selection<'r>,
        inside: Rect,
        window: Rect,
    ) -> Result<Vec<Option<Recipe<'r>>>> {
        if let Some(subject) = &self.chroma {
            let flat = flat_pixels(selection, subject.sources_of(inside, window))?;
            return Ok(subject.rgba(&flat)?.into_iter().take(self.channels.len()).collect());
        }
        let flat = flat_pixels(selection, inside)?;
        self.stored()
            .map(|info| flat.with_only(std::slice::from_ref(&info.name)).map(Some))
            .collect()
    }
}
