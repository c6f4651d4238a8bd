//! The passes that make the pixels of previews.
//!
//! Each pixel becomes light or a shade first, and those are averaged. The other way round, an edge
//! between an object and a far background would get a depth that neither has.
//!
//! The pictures of one part share two passes. The first averages light and ids, and finds the range of data.
//! The second averages the shades of data.

use super::PictureKind;
use super::derive::{channels_of_piece, demand_for};
use super::preview::{PreviewOptions, PreviewSample};
use super::range::{RangeSample, RangeSampler};
use super::shade::Stretch;
use super::shrink::{Display, Framing};
use super::subject::Subject;
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::memory::zeroed;
use crate::format::header::meaning::Curve;
use crate::format::header::{Chromaticities, Role};
use crate::image::Part;
use crate::ops::colour::matrix;
use crate::pipeline::load::Collectors;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::pixels::filter::Filter;

/// Up to this many bytes of data are kept between the passes, rather than decoded again.
const MOST_KEPT_BYTES: u64 = 64 << 20;

/// What a picture's values become before they are averaged.
#[derive(Clone, Copy)]
pub(super) enum Shading {
    Light(Curve),
    Ids,
    /// Each shade is averaged less that of zero, since outside the data window, data is zero.
    Stretched(Stretch),
}

/// What is next to be done for a picture.
enum Task {
    FindRange(RangeSampler),
    Show(Display),
}

/// One picture on its way through the passes.
struct Rendering<'r> {
    /// Red, green, blue and alpha; see [`Subject::rgba`]. They are all `None` once it has been shown.
    channels: [Option<Recipe<'r>>; 4],
    /// How many of them are averaged. If it is one, that stands for all three colours.
    count: usize,
    task: Task,
}

/// What the pieces of a picture have added up to.
#[derive(Default)]
struct Totals<T> {
    pixels: Vec<[T; 4]>,
    range: RangeSample,
    /// The channels that are kept for the second pass.
    kept: Collectors,
}

enum Outcome<T> {
    Shown(Rect, Vec<[T; 4]>),
    Sampled(RangeSample, Vec<Part>),
}

/// Renders pictures of the same `flat` pixels, which are absent if the frame has none. It keeps to a limit of `memory`.
pub(super) fn render<T: PreviewSample>(
    subjects: &[Subject],
    flat: Option<&Recipe>,
    framing: &Framing,
    memory: u64,
    options: &PreviewOptions,
) -> Result<Vec<Vec<[T; 4]>>> {
    let inside = framing.inside;
    let mut renderings: Vec<_> =
        subjects.iter().map(|subject| Rendering::new(subject, inside, options)).collect();
    let mut totals: Vec<_> = subjects.iter().map(|_| Totals::default()).collect();
    if let Some(flat) = flat {
        let mut room = MOST_KEPT_BYTES.min(memory);
        for ((rendering, totals), subject) in renderings.iter_mut().zip(&mut totals).zip(subjects) {
            rendering.channels = subject.rgba(flat)?;
            rendering.channels[rendering.count..].fill(None);
            totals.kept = rendering.collectors(inside, &mut room)?;
        }
    }
    run_pass(&renderings, &mut totals, framing, options.filter)?;
    for ((rendering, totals), subject) in renderings.iter_mut().zip(&mut totals).zip(subjects) {
        rendering.settle_range(totals, subject, options)?;
    }
    run_pass(&renderings, &mut totals, framing, options.filter)?;
    Ok(totals.into_iter().map(|totals| totals.pixels).collect())
}

/// Does the task of each rendering that has one left.
fn run_pass<T: PreviewSample>(
    renderings: &[Rendering],
    totals: &mut [Totals<T>],
    framing: &Framing,
    filter: Filter,
) -> Result<()> {
    let mut demands = Vec::new();
    let mut indices = Vec::new();
    for (at, (rendering, totals)) in renderings.iter().zip(&mut *totals).enumerate() {
        if let (Task::Show(display), true) = (&rendering.task, totals.pixels.is_empty()) {
            let mut background = [[T::default(); 4]];
            display.show_row(&[], 0, &mut background);
            totals.pixels = zeroed(framing.size.area())?;
            totals.pixels.fill(background[0]);
        }
        if rendering.channels.iter().any(Option::is_some) {
            demands.push(rendering.demand(framing, filter)?);
            indices.push(at);
        }
    }
    Pass::new(&demands)?.run(
        |piece| renderings[indices[piece.demand]].work(piece.parts),
        |demand, outcome| {
            let totals = &mut totals[indices[demand]];
            match outcome {
                Outcome::Shown(rect, pixels) => {
                    let (left, top) = framing.size.offset_of(rect);
                    let rows = totals.pixels.chunks_mut(framing.size.width()).skip(top);
                    for (row, shown) in rows.zip(pixels.chunks(rect.width())) {
                        row[left..][..rect.width()].copy_from_slice(shown);
                    }
                }
                Outcome::Sampled(sample, parts) => {
                    totals.range.append(sample);
                    (0..totals.kept.len()).try_for_each(|at| totals.kept.add(at, &parts[at]))?;
                }
            }
            Ok(())
        },
    )
}

impl<'r> Rendering<'r> {
    fn new(subject: &Subject, inside: Rect, options: &PreviewOptions) -> Self {
        let count = match subject.choice.kind {
            _ if subject.shows_alpha(options) => 4,
            PictureKind::Grey | PictureKind::Data => 1,
            _ => 3,
        };
        let shading = match subject.choice.kind {
            PictureKind::Ids => Shading::Ids,
            _ => Shading::Light(subject.header.colour_space().curve),
        };
        let task = match RangeSampler::new(subject, inside) {
            Some(sampler) => Task::FindRange(sampler),
            None => Task::Show(subject.display(shading, options)),
        };
        Self { channels: Default::default(), count, task }
    }

    /// Memory for its channels, if it needs a second pass and they fit the bytes that there is `room` for.
    fn collectors(&self, inside: Rect, room: &mut u64) -> Result<Collectors> {
        let demand = demand_for(&self.channels, inside)?;
        let headers = demand.inputs.iter().map(|input| &input.header);
        let pixel_size: usize = headers.clone().map(|header| header.pixel_size()).sum();
        let bytes = demand.rect.wide_area().saturating_mul(pixel_size as u64);
        if !matches!(self.task, Task::FindRange(_)) || bytes > *room {
            return Ok(Collectors::default());
        }
        *room -= bytes;
        Collectors::new(headers.map(|header| (header, demand.rect)), bytes)
    }

    fn demand(&self, framing: &Framing, filter: Filter) -> Result<Demand<'r>> {
        let Task::Show(display) = &self.task else {
            return demand_for(&self.channels, framing.inside);
        };
        let shades = framing.shrunk(&self.channels, display.shading, self.count, filter)?;
        Demand::new(&[&shades], Level::FULL, framing.covered())
    }

    fn work<T: PreviewSample>(&self, parts: &[Part]) -> Result<Outcome<T>> {
        match &self.task {
            Task::FindRange(sampler) => {
                let (rect, channels) = channels_of_piece(&self.channels, parts)?;
                Ok(Outcome::Sampled(sampler.sample(rect, &channels)?, parts.to_vec()))
            }
            Task::Show(display) => {
                let band = parts[0].as_band();
                let mut pixels = zeroed(band.rect.area())?;
                let rows = pixels.chunks_mut(band.rect.width()).enumerate();
                rows.for_each(|(y, row)| display.show_row(band.channels, y, row));
                Ok(Outcome::Shown(band.rect, pixels))
            }
        }
    }

    /// Makes it ready for the second pass, if it needs one.
    fn settle_range<T>(
        &mut self,
        totals: &mut Totals<T>,
        subject: &Subject,
        options: &PreviewOptions,
    ) -> Result<()> {
        let Task::FindRange(sampler) = &self.task else {
            self.channels = Default::default();
            return Ok(());
        };
        let shading = Shading::Stretched(sampler.stretch(std::mem::take(&mut totals.range)));
        self.task = Task::Show(subject.display(shading, options));
        for (recipe, kept) in
            self.channels.iter_mut().flatten().zip(std::mem::take(&mut totals.kept).finish())
        {
            *recipe = Recipe::of_memory(kept?);
        }
        Ok(())
    }
}

impl Subject<'_> {
    /// Data and ids are not premultiplied, and are shown everywhere.
    fn shows_alpha(&self, options: &PreviewOptions) -> bool {
        options.has_alpha && self.choice.kind.is_light()
    }

    fn display(&self, shading: Shading, options: &PreviewOptions) -> Display {
        let is_light = matches!(shading, Shading::Light(_));
        let has_primaries = is_light && self.choice.kind != PictureKind::Grey;
        let space = self.header.colour_space().chromaticities();
        let space = space.filter(|&space| has_primaries && space != Chromaticities::REC_709);
        // One primary alone is shown like data, but is still light.
        let is_exposed = is_light || self.role() == Role::Colour;
        Display {
            shading,
            matrix: space.and_then(|space| matrix::between(space, Chromaticities::REC_709)),
            gain: if is_exposed { options.exposure.exp2() } else { 1.0 },
            has_tone_curve: options.has_tone_curve,
            has_alpha: self.shows_alpha(options),
        }
    }
}
