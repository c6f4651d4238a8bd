//! Pictures as 8-bit sRGB, for looking at.
//!
//! Each pixel becomes light or a shade first, and those are averaged. The other way round, an edge
//! between an object and a far background would get a depth that neither has.
//!
//! The pictures of one part share two passes. The first averages light and ids, and finds the range of data.
//! The second averages the shades of data.

use super::boxes::{BoxRow, Boxes, Means};
use super::derive::{channels_of_piece, demand_for, flat_pixels};
use super::range::{RangeSample, RangeSampler};
use super::shade::{Stretch, id_colour};
use super::{Picture, PictureKind, srgb};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::format::header::meaning::Curve;
use crate::format::header::{Role, Thumbnail};
use crate::image::{Channel, Part};
use crate::pipeline::load::Collectors;
use crate::pipeline::pass::Pass;
use crate::pipeline::recipe::Recipe;

/// Light is held to this, so that infinities of both signs cannot add up to NaN.
const BRIGHTEST: f32 = 1e30;

/// Up to this many bytes of data are kept between the passes, rather than decoded again.
const MOST_KEPT_BYTES: u64 = 64 << 20;

/// A box has a mean of three floats, and then four bytes.
const BYTES_PER_BOX: u64 = 16;

/// Pictures share their passes as long as their boxes take no more than this.
const MOST_BYTES_OF_BOXES: u64 = 256 << 20;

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
        Ok(Self::preview_many(std::slice::from_ref(self), longest_side, exposure)?.remove(0))
    }

    /// The [`preview`](Self::preview) of each of some pictures, such as those of
    /// [`Reader::pictures`](crate::Reader::pictures). Neighbours that are of one part share its decoding.
    ///
    /// # Errors
    /// As for that.
    pub fn preview_many(
        pictures: &[Self],
        longest_side: usize,
        exposure: f32,
    ) -> Result<Vec<Thumbnail>> {
        let mut thumbnails = Vec::new();
        for of_part in pictures.chunk_by(|a, b| a.selection.has_pixels_of(&b.selection)) {
            let first = &of_part[0];
            let _threads = first.selection.part.enter_threads();
            let (width, height) = first.preview_size(longest_side)?;
            let bytes = (width as u64 * height as u64).saturating_mul(BYTES_PER_BOX);
            first.selection.check_memory(bytes)?;
            first.selection.part.check_listed()?;
            let window = first.header().find_level(first.selection.choices.level)?.1;
            let frame = first.frame()?;
            let boxes =
                Boxes::new(frame, frame.intersection(window).unwrap_or_default(), (width, height));

            let room = MOST_BYTES_OF_BOXES.min(first.selection.part.reader.options.limits.memory);
            for together in of_part.chunks((room / bytes).max(1) as usize) {
                thumbnails.extend(render(together, &boxes, window, exposure.exp2())?);
            }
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
enum Shading {
    Light(Curve),
    Ids,
    /// Data whose range is yet to be found.
    Unknown(RangeSampler),
    /// Each shade is averaged less that of zero, since outside the data window, data is zero.
    Stretched(Stretch),
}

/// One picture on its way through the passes.
struct Rendering<'r> {
    /// Red, green and blue; see [`Picture::rgba`].
    channels: [Option<Recipe<'r>>; 3],
    /// Whether the first stands for all three.
    is_grey: bool,
    shading: Shading,
}

/// What the pieces of a picture have added up to.
struct Totals {
    means: Means,
    range: RangeSample,
    /// The channels that are kept for the second pass.
    kept: Collectors,
}

enum Outcome {
    Averaged(Vec<BoxRow>),
    Sampled(RangeSample, Vec<Part>),
}

/// Renders pictures of the same pixels, whose level has this window.
fn render(pictures: &[Picture], boxes: &Boxes, window: Rect, gain: f32) -> Result<Vec<Thumbnail>> {
    let mut renderings: Vec<_> =
        pictures.iter().map(|picture| Rendering::new(picture, boxes.inside)).collect();
    let new_totals = |_| Totals {
        means: boxes.no_means(),
        range: RangeSample::default(),
        kept: Collectors::default(),
    };
    let mut totals: Vec<_> = pictures.iter().map(new_totals).collect();
    if !boxes.inside.is_empty() {
        let sources = pictures.iter().map(|picture| picture.sources_of(boxes.inside, window));
        let flat = flat_pixels(&pictures[0].selection, sources.fold(Rect::default(), Rect::union))?;
        let mut room = MOST_KEPT_BYTES.min(pictures[0].selection.part.reader.options.limits.memory);
        for ((rendering, totals), picture) in renderings.iter_mut().zip(&mut totals).zip(pictures) {
            let [red, green, blue, _] = picture.rgba(&flat)?;
            rendering.channels =
                if rendering.is_grey { [red, None, None] } else { [red, green, blue] };
            totals.kept = rendering.collectors(boxes.inside, &mut room)?;
        }
    }
    run_pass(&renderings, &mut totals, boxes, |_| true)?;
    for (rendering, totals) in renderings.iter_mut().zip(&mut totals) {
        rendering.settle_range(totals)?;
    }
    run_pass(&renderings, &mut totals, boxes, |rendering| {
        matches!(rendering.shading, Shading::Stretched(_))
    })?;
    let shown = pictures.iter().zip(renderings).zip(totals);
    shown
        .map(|((picture, rendering), totals)| rendering.show(picture, boxes, totals.means, gain))
        .collect()
}

/// Goes over the pixels of the renderings that are `chosen`.
fn run_pass(
    renderings: &[Rendering],
    totals: &mut [Totals],
    boxes: &Boxes,
    chosen: fn(&Rendering) -> bool,
) -> Result<()> {
    let indices: Vec<_> = (0..renderings.len())
        .filter(|&at| !boxes.inside.is_empty() && chosen(&renderings[at]))
        .collect();
    let demands = indices.iter().map(|&at| demand_for(&renderings[at].channels, boxes.inside));
    Pass::new(&demands.collect::<Result<Vec<_>>>()?)?.run(
        |piece| renderings[indices[piece.demand]].work(boxes, piece.parts),
        |demand, outcome| {
            let totals = &mut totals[indices[demand]];
            match outcome {
                Outcome::Averaged(rows) => boxes.add(&mut totals.means, rows),
                Outcome::Sampled(sample, parts) => {
                    totals.range.append(sample);
                    (0..totals.kept.len()).try_for_each(|at| totals.kept.add(at, &parts[at]))?;
                }
            }
            Ok(())
        },
    )
}

impl Rendering<'_> {
    fn new(picture: &Picture, inside: Rect) -> Self {
        let shading = match picture.kind() {
            PictureKind::Ids => Shading::Ids,
            PictureKind::Vector => Shading::Unknown(RangeSampler::new(inside, 3, false)),
            PictureKind::Data => {
                Shading::Unknown(RangeSampler::new(inside, 1, picture.role() == Role::Depth))
            }
            _ => Shading::Light(picture.header().colour_space().curve),
        };
        let is_grey = matches!(picture.kind(), PictureKind::Grey | PictureKind::Data);
        Self { channels: [None, None, None], is_grey, shading }
    }

    /// Memory for its channels, if it needs a second pass and they fit the bytes that there is `room` for.
    fn collectors(&self, inside: Rect, room: &mut u64) -> Result<Collectors> {
        let demand = demand_for(&self.channels, inside)?;
        let headers = demand.inputs.iter().map(|input| &input.header);
        let pixel_size: usize = headers.clone().map(|header| header.pixel_size()).sum();
        let bytes = (demand.rect.area() as u64).saturating_mul(pixel_size as u64);
        if !matches!(self.shading, Shading::Unknown(_)) || bytes > *room {
            return Ok(Collectors::default());
        }
        *room -= bytes;
        Collectors::new(headers.map(|header| (header, demand.rect)), bytes)
    }

    fn work(&self, boxes: &Boxes, parts: &[Part]) -> Result<Outcome> {
        let (rect, mut channels) = channels_of_piece(&self.channels, parts)?;
        if self.is_grey {
            channels = [(); 3].map(|()| Channel::clone(&channels[0]));
        }
        let bounded =
            |light: f32| if light.is_nan() { 0.0 } else { light.clamp(-BRIGHTEST, BRIGHTEST) };
        let rows = match &self.shading {
            Shading::Unknown(sampler) => {
                return Ok(Outcome::Sampled(sampler.sample(rect, &channels)?, parts.to_vec()));
            }
            Shading::Ids => boxes.sum(rect, &channels, |[id, ..]| id_colour(id.to_bits())),
            Shading::Light(Curve::Linear) => {
                boxes.sum(rect, &channels, |colour| colour.map(bounded))
            }
            Shading::Light(curve) => boxes.sum(rect, &channels, |colour| {
                colour.map(|value| bounded(srgb::decode(*curve, value)))
            }),
            Shading::Stretched(stretch) => {
                let of_zero = stretch.shade(0.0);
                boxes.sum(rect, &channels, |values| {
                    values.map(|value| stretch.shade(value) - of_zero)
                })
            }
        };
        rows.map(Outcome::Averaged)
    }

    /// Makes it ready for the second pass, if it needs one.
    fn settle_range(&mut self, totals: &mut Totals) -> Result<()> {
        let Shading::Unknown(sampler) = &self.shading else { return Ok(()) };
        self.shading = Shading::Stretched(sampler.stretch(std::mem::take(&mut totals.range)));
        for (recipe, kept) in
            self.channels.iter_mut().flatten().zip(std::mem::take(&mut totals.kept).finish())
        {
            *recipe = Recipe::of_memory(kept?);
        }
        Ok(())
    }

    fn show(self, picture: &Picture, boxes: &Boxes, means: Means, gain: f32) -> Result<Thumbnail> {
        match self.shading {
            Shading::Light(_) => {
                let space = picture.header().colour_space();
                let matrix = srgb::to_rec_709(&space).filter(|_| !self.is_grey);
                boxes.to_thumbnail(means, |colour @ [red, green, blue]| {
                    let converted = matrix.map(|[r, g, b]| {
                        [0, 1, 2].map(|at| r[at] * red + g[at] * green + b[at] * blue)
                    });
                    converted.unwrap_or(colour).map(|light| srgb::encode(light * gain))
                })
            }
            Shading::Stretched(stretch) => {
                // One primary alone is shown like data, but is still light.
                let gain = if picture.role() == Role::Colour { gain } else { 1.0 };
                let of_zero = stretch.shade(0.0);
                boxes.to_thumbnail(means, |shades| shades.map(|shade| (shade + of_zero) * gain))
            }
            Shading::Ids | Shading::Unknown(_) => boxes.to_thumbnail(means, |colour| colour),
        }
    }
}
