//! Finding the range of a picture's data from a sample of its pixels.
//!
//! Pixels are counted row by row through the whole picture, so the sample does not depend on the pieces in which
//! they come.

use std::ops::RangeInclusive;

use super::derive::{channels_of_piece, demand_for, flat_pixels};
use super::shade::{Stretch, nth_smallest};
use super::subject::Subject;
use super::{Picture, PictureKind};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::memory::zeroed;
use crate::format::header::Role;
use crate::image::Channel;
use crate::pipeline::pass::Pass;

/// About this many pixels are taken, spread evenly.
const SAMPLED_PIXELS: usize = 1 << 18;

/// How far a renderer's pixel filter may blend the background into an object, in pixels.
const FILTER_REACH: usize = 2;

/// With fewer pixels of objects or of background than this, there is no telling edges from objects.
const FEWEST_PIXELS: usize = 100;

/// Which pixels are taken.
pub(super) struct RangeSampler {
    rect: Rect,
    step: usize,
    /// How many of red, green and blue count.
    components: usize,
    is_depth: bool,
}

/// What has been taken from some rows.
#[derive(Default)]
pub(super) struct RangeSample {
    values: Vec<f32>,
    /// For depths, the index of a value and the greatest depth that one piece has around its pixel. Pieces that
    /// meet both tell of the pixels near their edge.
    surroundings: Vec<(usize, f32)>,
}

impl RangeSample {
    /// Adds the sample of the next rows.
    pub fn append(&mut self, next: Self) {
        self.values.extend(next.values);
        self.surroundings.extend(next.surroundings);
    }
}

impl Picture<'_> {
    /// The values that a [preview](Self::preview) shows as black and as white, for a viewer that shades pixels itself.
    ///
    /// For data and vectors, that is the range of the pixels less a few strays and any background, and finding it
    /// decodes them. For light and ids it is 0 to 1.
    ///
    /// ```
    /// let reader = exrkit::Reader::open("test-images/passes.exr")?;
    /// let depths = reader.picture_named("ViewLayer.Depth")?.shown_range()?;
    /// assert!(*depths.end() < 100.0, "the far background is left out");
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such level, or a chunk cannot be read.
    pub fn shown_range(&self) -> Result<RangeInclusive<f32>> {
        let (level, rect) = self.selection.resolve()?;
        let window = self.selection.part.chunks.grid.levels[level].window;
        let inside = window.intersection(rect);
        let Some(sampler) = inside.and_then(|inside| RangeSampler::new(&self.subject, inside))
        else {
            return Ok(0.0..=1.0);
        };
        let flat = flat_pixels(&self.selection, self.subject.sources_of(sampler.rect, window))?;
        let mut channels = self.subject.rgba(&flat)?;
        channels[sampler.components..].fill(None);

        let mut sample = RangeSample::default();
        Pass::new(&[demand_for(&channels, sampler.rect)?])?.run_in_order(|_, parts| {
            let (area, channels) = channels_of_piece(&channels, parts)?;
            sampler.sample(area, &channels).map(|next| sample.append(next))
        })?;
        let Stretch { low, high } = sampler.stretch(sample);
        Ok(low..=high)
    }
}

impl RangeSampler {
    /// For a rectangle of a picture, if that is of a kind that is stretched over its range.
    pub fn new(subject: &Subject, rect: Rect) -> Option<Self> {
        let (components, is_depth) = match subject.choice.kind {
            PictureKind::Vector => (3, false),
            PictureKind::Data => (1, subject.role() == Role::Depth),
            _ => return None,
        };
        // An odd step does not fall on the same columns in every row of the usual widths.
        Some(Self { rect, step: rect.area().div_ceil(SAMPLED_PIXELS) | 1, components, is_depth })
    }

    /// The sample of a piece that covers `area`.
    pub fn sample(&self, area: Rect, channels: &[Channel]) -> Result<RangeSample> {
        let common = area.intersection(self.rect).unwrap_or_default();
        let (left, top) = area.offset_of(common);
        let width = self.rect.width();
        // The indices of the piece's pixels in the whole picture.
        let start = self.rect.offset_of(common).1 * width;
        let end = start + common.area();
        let taken =
            |from: usize, to: usize| (from.next_multiple_of(self.step)..to).step_by(self.step);

        let mut sample = RangeSample::default();
        let mut values: Vec<f32> = zeroed(common.area())?;
        for channel in &channels[..self.components] {
            (top..).zip(values.chunks_mut(width)).for_each(|(y, row)| channel.load(left, y, row));
            sample.values.extend(taken(start, end).map(|pixel| values[pixel - start]));
        }
        if self.is_depth {
            let reach = FILTER_REACH * width;
            let near = taken(start.saturating_sub(reach), self.rect.area().min(end + reach));
            sample.surroundings.extend(near.map(|pixel| {
                let steps = (0..=FILTER_REACH).flat_map(|distance| [distance, distance * width]);
                let around = steps.flat_map(|step| [pixel.saturating_sub(step), pixel + step]);
                let depths = around.filter_map(|pixel| values.get(pixel.checked_sub(start)?));
                (pixel / self.step, depths.copied().fold(f32::NEG_INFINITY, f32::max))
            }));
        }
        Ok(sample)
    }

    pub fn stretch(&self, RangeSample { mut values, surroundings }: RangeSample) -> Stretch {
        if self.is_depth {
            let mut furthest = vec![f32::NEG_INFINITY; values.len()];
            surroundings.into_iter().for_each(|(at, depth)| furthest[at] = furthest[at].max(depth));
            remove_blended_edges(&mut values, &furthest);
        }
        Stretch::over(values, self.is_depth)
    }
}

/// Removes the depths that a filter has made of an object and the background. They lie beside the
/// background, and far behind whatever does not. `surroundings` has the greatest depth around each.
fn remove_blended_edges(depths: &mut Vec<f32>, surroundings: &[f32]) {
    let background = surroundings.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let pairs = depths.iter().zip(surroundings);
    let inner = pairs.filter(|&(&depth, &around)| depth > 0.0 && around < background);
    let mut inner: Vec<f32> = inner.map(|(&depth, _)| depth).collect();
    let covered = depths.iter().filter(|&&depth| depth == background).count();
    if inner.len().min(covered) < FEWEST_PIXELS {
        return;
    }
    // In a narrow gap no pixel is all background, so the last hundredth of these may be edges too.
    let last_inner = inner.len() - inner.len() / 100;
    let (nearest, furthest) = (nth_smallest(&mut inner, 0), nth_smallest(&mut inner, last_inner));
    depths.retain(|&depth| depth == background || depth - furthest <= furthest - nearest);
}
