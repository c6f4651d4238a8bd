//! Pictures as 8-bit sRGB, for looking at.
//!
//! Each pixel becomes light or a shade first, and those are averaged. The other way round, an edge
//! between an object and a far background would get a depth that neither has.
//!
//! The pictures of one part share two passes. The first averages light and ids, and finds the range of data.
//! The second averages the shades of data.

use super::derive::{channels_of_piece, demand_for, flat_pixels};
use super::range::{RangeSample, RangeSampler};
use super::shade::Stretch;
use super::shrink::{Display, Framing};
use super::{Picture, PictureKind};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::memory::zeroed;
use crate::format::header::meaning::Curve;
use crate::format::header::{Chromaticities, Role, Thumbnail};
use crate::image::Part;
use crate::ops::colour::matrix;
use crate::pipeline::load::Collectors;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::pixels::filter::Filter;

/// Up to this many bytes of data are kept between the passes, rather than decoded again.
const MOST_KEPT_BYTES: u64 = 64 << 20;

/// How a picture is shown; see [`Picture::preview_with`].
#[derive(Clone, Debug)]
pub struct PreviewOptions {
    longest_side: usize,
    exposure: f32,
    filter: Filter,
    has_tone_curve: bool,
}

impl PreviewOptions {
    /// A preview that is shrunk with a box filter until no side is above this, and whose highlights are clipped.
    pub fn new(longest_side: usize) -> Self {
        Self { longest_side, exposure: 0.0, filter: Filter::Box, has_tone_curve: false }
    }

    /// Brightens colours by this many stops.
    #[must_use]
    pub fn exposure(self, exposure: f32) -> Self {
        Self { exposure, ..self }
    }

    /// Shrinks with another filter.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Whether highlights roll off towards white instead of being clipped. Light up to 0.5 is left as it is.
    #[must_use]
    pub fn tone_curve(self, has_tone_curve: bool) -> Self {
        Self { has_tone_curve, ..self }
    }
}

impl Picture<'_> {
    /// Renders the display window as opaque 8-bit sRGB over black, shrunk with a box filter until no
    /// side is above `longest_side`. If a region or a smaller level was chosen, that is rendered
    /// instead. The pixels are read band by band.
    ///
    /// Colour is converted from the part's [colour space](crate::Header::colour_space), white to white,
    /// brightened by `exposure` stops and clipped. Data and vectors are stretched over their range, less
    /// any background, and ids get arbitrary colours.
    ///
    /// # Errors
    /// If `longest_side` is 0, the region is empty, there is no such level, a chunk cannot be read, or
    /// the result is above the limits.
    pub fn preview(&self, longest_side: usize, exposure: f32) -> Result<Thumbnail> {
        self.preview_with(&PreviewOptions::new(longest_side).exposure(exposure))
    }

    /// The same with another filter or a tone curve.
    ///
    /// # Errors
    /// As for [`preview`](Self::preview).
    pub fn preview_with(&self, options: &PreviewOptions) -> Result<Thumbnail> {
        Ok(Self::preview_many(std::slice::from_ref(self), options)?.remove(0))
    }

    /// The same for each of some pictures, such as those of [`Reader::pictures`](crate::Reader::pictures).
    /// Neighbours that are of one part share its decoding.
    ///
    /// # Errors
    /// As for [`preview`](Self::preview).
    pub fn preview_many(pictures: &[Self], options: &PreviewOptions) -> Result<Vec<Thumbnail>> {
        /// A pixel has three floats on its way, and then four bytes.
        const BYTES_PER_PIXEL: u64 = 16;
        let mut thumbnails = Vec::new();
        for of_part in pictures.chunk_by(|a, b| a.selection.has_pixels_of(&b.selection)) {
            let first = &of_part[0];
            let _threads = first.selection.part.enter_threads();
            let (width, height) = first.preview_size(options.longest_side)?;
            let size = Rect::from_size(width, height);
            first.selection.check_memory((size.area() as u64).saturating_mul(BYTES_PER_PIXEL))?;
            first.selection.part.check_listed()?;
            let window = first.header().find_level(first.selection.choices.level)?.1;
            let frame = first.frame()?;
            let framing =
                Framing { frame, inside: frame.intersection(window).unwrap_or_default(), size };
            thumbnails.extend(render(of_part, &framing, window, options)?);
        }
        Ok(thumbnails)
    }

    /// The width and the height that its [`preview`](Self::preview) would have. Its pixels are square.
    ///
    /// # Errors
    /// If `longest_side` is 0, the region is empty, or there is no such level.
    pub fn preview_size(&self, longest_side: usize) -> Result<(usize, usize)> {
        ensure!(longest_side > 0, Argument, "a preview needs a side of at least 1 pixel");
        let aspect = self.header().get("pixelAspectRatio").and_then(|value| value.to_f64());
        let aspect = aspect.filter(|ratio| ratio.is_normal() && *ratio > 0.0).unwrap_or(1.0);
        let frame = self.frame()?;
        // Pixels are made square by shrinking one way, since nothing is enlarged.
        let width = frame.width() as f64 * aspect.min(1.0);
        let height = frame.height() as f64 / aspect.max(1.0);
        let scale = (longest_side as f64 / width.max(height)).min(1.0);
        Ok([width, height].map(|side| (side * scale).round().max(1.0) as usize).into())
    }

    /// The pixels that a preview shows.
    fn frame(&self) -> Result<Rect> {
        let choices = &self.selection.choices;
        let is_whole = choices.region.is_none() && choices.level == Level::FULL;
        let frame =
            if is_whole { self.header().display_window() } else { self.selection.resolve()?.1 };
        ensure!(!frame.is_empty(), Argument, "the region {frame} is empty");
        Ok(frame)
    }

    fn role(&self) -> Role {
        self.choice.shown().next().map_or(Role::Data, |at| self.header().meanings()[at].role())
    }
}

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
    /// Red, green and blue; see [`Picture::rgba`]. They are all `None` once it has been shown.
    channels: [Option<Recipe<'r>>; 3],
    /// Whether the first stands for all three.
    is_grey: bool,
    task: Task,
}

/// What the pieces of a picture have added up to.
#[derive(Default)]
struct Totals {
    pixels: Vec<[u8; 4]>,
    range: RangeSample,
    /// The channels that are kept for the second pass.
    kept: Collectors,
}

enum Outcome {
    Shown(Rect, Vec<[u8; 4]>),
    Sampled(RangeSample, Vec<Part>),
}

/// Renders pictures of the same pixels, whose level has this window.
fn render(
    pictures: &[Picture],
    framing: &Framing,
    window: Rect,
    options: &PreviewOptions,
) -> Result<Vec<Thumbnail>> {
    let inside = framing.inside;
    let mut renderings: Vec<_> =
        pictures.iter().map(|picture| Rendering::new(picture, inside, options)).collect();
    let mut totals: Vec<_> = pictures.iter().map(|_| Totals::default()).collect();
    if !inside.is_empty() {
        let sources = pictures.iter().map(|picture| picture.sources_of(inside, window));
        let flat = flat_pixels(&pictures[0].selection, sources.fold(Rect::default(), Rect::union))?;
        let mut room = MOST_KEPT_BYTES.min(pictures[0].selection.part.reader.options.limits.memory);
        for ((rendering, totals), picture) in renderings.iter_mut().zip(&mut totals).zip(pictures) {
            let [red, green, blue, _] = picture.rgba(&flat)?;
            rendering.channels =
                if rendering.is_grey { [red, None, None] } else { [red, green, blue] };
            totals.kept = rendering.collectors(inside, &mut room)?;
        }
    }
    run_pass(&renderings, &mut totals, framing, options.filter)?;
    for ((rendering, totals), picture) in renderings.iter_mut().zip(&mut totals).zip(pictures) {
        rendering.settle_range(totals, picture, options)?;
    }
    run_pass(&renderings, &mut totals, framing, options.filter)?;
    let (width, height) = (framing.size.width(), framing.size.height());
    totals.into_iter().map(|totals| Thumbnail::new(width, height, totals.pixels)).collect()
}

/// Does the task of each rendering that has one left.
fn run_pass(
    renderings: &[Rendering],
    totals: &mut [Totals],
    framing: &Framing,
    filter: Filter,
) -> Result<()> {
    let mut demands = Vec::new();
    let mut indices = Vec::new();
    for (at, (rendering, totals)) in renderings.iter().zip(&mut *totals).enumerate() {
        if let (Task::Show(display), true) = (&rendering.task, totals.pixels.is_empty()) {
            let mut background = [[0; 4]];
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
    fn new(picture: &Picture, inside: Rect, options: &PreviewOptions) -> Self {
        let is_grey = matches!(picture.kind(), PictureKind::Grey | PictureKind::Data);
        let task = match picture.kind() {
            PictureKind::Ids => Task::Show(picture.display(Shading::Ids, options)),
            PictureKind::Vector => Task::FindRange(RangeSampler::new(inside, 3, false)),
            PictureKind::Data => {
                Task::FindRange(RangeSampler::new(inside, 1, picture.role() == Role::Depth))
            }
            _ => {
                let shading = Shading::Light(picture.header().colour_space().curve);
                Task::Show(picture.display(shading, options))
            }
        };
        Self { channels: [None, None, None], is_grey, task }
    }

    /// Memory for its channels, if it needs a second pass and they fit the bytes that there is `room` for.
    fn collectors(&self, inside: Rect, room: &mut u64) -> Result<Collectors> {
        let demand = demand_for(&self.channels, inside)?;
        let headers = demand.inputs.iter().map(|input| &input.header);
        let pixel_size: usize = headers.clone().map(|header| header.pixel_size()).sum();
        let bytes = (demand.rect.area() as u64).saturating_mul(pixel_size as u64);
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
        let count = if self.is_grey { 1 } else { 3 };
        let shades = framing.shrunk(&self.channels, display.shading, count, filter)?;
        Demand::new(&[&shades], Level::FULL, framing.covered())
    }

    fn work(&self, parts: &[Part]) -> Result<Outcome> {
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
    fn settle_range(
        &mut self,
        totals: &mut Totals,
        picture: &Picture,
        options: &PreviewOptions,
    ) -> Result<()> {
        let Task::FindRange(sampler) = &self.task else {
            self.channels = [None, None, None];
            return Ok(());
        };
        let shading = Shading::Stretched(sampler.stretch(std::mem::take(&mut totals.range)));
        self.task = Task::Show(picture.display(shading, options));
        for (recipe, kept) in
            self.channels.iter_mut().flatten().zip(std::mem::take(&mut totals.kept).finish())
        {
            *recipe = Recipe::of_memory(kept?);
        }
        Ok(())
    }
}

impl Picture<'_> {
    fn display(&self, shading: Shading, options: &PreviewOptions) -> Display {
        let is_light = matches!(shading, Shading::Light(_));
        let has_primaries = is_light && self.kind() != PictureKind::Grey;
        let space = self.header().colour_space().chromaticities();
        let space = space.filter(|&space| has_primaries && space != Chromaticities::REC_709);
        // One primary alone is shown like data, but is still light.
        let is_exposed = is_light || self.role() == Role::Colour;
        Display {
            shading,
            matrix: space.and_then(|space| matrix::between(space, Chromaticities::REC_709)),
            gain: if is_exposed { options.exposure.exp2() } else { 1.0 },
            has_tone_curve: options.has_tone_curve,
        }
    }
}
