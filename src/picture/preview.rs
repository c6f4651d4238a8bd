//! Pictures as 8-bit sRGB, for looking at.
//!
//! Each pixel becomes light or a shade first, and those are averaged. The other way round, an edge
//! between an object and a far background would get a depth that neither has.

use super::shade::{Stretch, furthest_around, id_colour, remove_blended_edges};
use super::{Picture, PictureKind, srgb};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::memory::{scratch, zeroed};
use crate::base::parallel;
use crate::format::header::meaning::Curve;
use crate::format::header::{Role, Thumbnail};
use crate::pixels::layout::Layout;

/// Light is held to this, so that infinities of both signs cannot add up to NaN.
const BRIGHTEST: f32 = 1e30;

/// The range of data is taken from about this many pixels, spread evenly.
const RANGE_SAMPLES: usize = 1 << 18;

/// Data is gone over twice, for its range and then for its shades. Up to this many pixels, which is
/// 64 MiB, are kept in between rather than decoded again.
const MOST_KEPT_PIXELS: usize = 1 << 22;

/// The pixels that one task turns into bytes.
const TASK_PIXELS: usize = 1 << 14;

/// The output's size: square pixels, no side above `longest`, and nothing enlarged.
fn output_size(frame: Rect, aspect: f64, longest: usize) -> (usize, usize) {
    let (width, height) =
        (frame.width() as f64 * aspect.min(1.0), frame.height() as f64 / aspect.max(1.0));
    let scale = (longest as f64 / width.max(height)).min(1.0);
    ((width * scale).round().max(1.0) as usize, (height * scale).round().max(1.0) as usize)
}

/// The box that pixel `at` of `from` falls into when they become `to`.
fn box_of(at: usize, from: usize, to: usize) -> usize {
    (at as u64 * to as u64 / from as u64) as usize
}

/// How many of the pixels fall into that box.
fn box_size(index: usize, from: usize, to: usize) -> f64 {
    let start = |index: usize| (index as u64 * from as u64).div_ceil(to as u64);
    (start(index + 1) - start(index)) as f64
}

/// The means of a frame's pixels in a grid of boxes. Rows come from the top down.
struct Boxes {
    frame: Rect,
    /// The pixels of the frame that are stored. All others are zero.
    inside: Rect,
    width: usize,
    height: usize,
    means: Vec<[f32; 3]>,
    /// The box of each column of `inside`.
    columns: Vec<usize>,
    /// How many columns of the frame each box has.
    widths: Vec<f64>,
    /// One row of boxes. In `f32`, the sum of a large box of one value would drift from it.
    sums: Vec<[f64; 3]>,
}

impl Boxes {
    fn new(frame: Rect, inside: Rect, (width, height): (usize, usize)) -> Result<Self> {
        let left = if inside.is_empty() { 0 } else { frame.offset_of(inside).0 };
        let columns =
            (left..left + inside.width()).map(|x| box_of(x, frame.width(), width)).collect();
        let widths = (0..width).map(|index| box_size(index, frame.width(), width)).collect();
        let (means, sums) = (zeroed(width * height)?, zeroed(width)?);
        Ok(Self { frame, inside, width, height, means, columns, widths, sums })
    }

    /// Takes in what `shade` makes of a band's pixels.
    fn add(&mut self, band: Rect, pixels: &[[f32; 4]], shade: impl Fn([f32; 3]) -> [f32; 3]) {
        let row_of =
            |y: i64| box_of((y - self.frame.ys().start) as usize, self.frame.height(), self.height);
        for (y, line) in band.ys().zip(pixels.chunks(band.width())) {
            for (&[red, green, blue, _], &column) in line.iter().zip(&self.columns) {
                let pairs = self.sums[column].iter_mut().zip(shade([red, green, blue]));
                pairs.for_each(|(sum, value)| *sum += f64::from(value));
            }
            let row = row_of(y);
            if y + 1 < self.inside.ys().end && row_of(y + 1) == row {
                continue;
            }
            let rows = box_size(row, self.frame.height(), self.height);
            let means = self.means[row * self.width..].iter_mut().zip(&mut self.sums);
            for ((mean, sums), columns) in means.zip(&self.widths) {
                let share = 1.0 / (rows * columns);
                *mean = std::mem::take(sums).map(|sum| (sum * share) as f32);
            }
        }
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
        ensure!(longest_side > 0, Argument, "a preview needs a side of at least 1 pixel");
        let _threads = self.selection.part.reader.enter_threads();
        let header = self.header();
        let aspect = header
            .get("pixelAspectRatio")
            .and_then(|value| value.to_f64())
            .filter(|ratio| ratio.is_normal() && *ratio > 0.0);
        let whole =
            self.selection.choices.region.is_none() && self.selection.choices.level == Level::FULL;
        let frame = if whole { header.display_window() } else { self.selection.resolve()?.1 };
        ensure!(!frame.is_empty(), Argument, "the region {frame} is empty");
        let (width, height) = output_size(frame, aspect.unwrap_or(1.0), longest_side);
        self.selection.check_memory((width as u64 * height as u64).saturating_mul(16))?;
        self.selection.part.check_listed()?;
        let window = header.find_level(self.selection.choices.level)?.1;
        let inside = frame.intersection(window).unwrap_or_default();
        let mut boxes = Boxes::new(frame, inside, (width, height))?;

        let gain = exposure.exp2();
        let pixels = match self.kind() {
            PictureKind::Ids => {
                let colour = |[id, ..]: [f32; 3]| id_colour(id.to_bits());
                self.for_each_band(inside, |band, pixels| boxes.add(band, pixels, colour))?;
                to_bytes(&boxes.means, |colour| colour)
            }
            PictureKind::Data | PictureKind::Vector => {
                let of_zero = self.add_data(&mut boxes)?;
                // One primary alone is shown like data, but is still light.
                let gain = if self.role() == Role::Colour { gain } else { 1.0 };
                to_bytes(&boxes.means, |shades| shades.map(|shade| (shade + of_zero) * gain))
            }
            _ => {
                let space = header.colour_space();
                self.add_light(&mut boxes, space.curve)?;
                let matrix = srgb::to_rec_709(&space).filter(|_| self.kind() != PictureKind::Grey);
                to_bytes(&boxes.means, |colour @ [red, green, blue]| {
                    let converted = matrix.map(|[r, g, b]| {
                        [0, 1, 2].map(|at| r[at] * red + g[at] * green + b[at] * blue)
                    });
                    converted.unwrap_or(colour).map(|light| srgb::encode(light * gain))
                })
            }
        };
        Thumbnail::new(width, height, pixels?)
    }

    fn role(&self) -> Role {
        self.choice.shown().next().map_or(Role::Data, |at| self.header().meanings()[at].role())
    }

    fn add_light(&self, boxes: &mut Boxes, curve: Curve) -> Result<()> {
        let bounded =
            |light: f32| if light.is_nan() { 0.0 } else { light.clamp(-BRIGHTEST, BRIGHTEST) };
        self.for_each_band(boxes.inside, |band, pixels| match curve {
            Curve::Linear => boxes.add(band, pixels, |colour| colour.map(bounded)),
            _ => boxes.add(band, pixels, |colour| colour.map(|v| bounded(srgb::decode(curve, v)))),
        })
    }

    /// Adds each shade less that of zero, which is returned: outside the data window, data is zero.
    fn add_data(&self, boxes: &mut Boxes) -> Result<f32> {
        let inside = boxes.inside;
        // An odd step does not fall on the same columns in every row of the usual widths.
        let step = inside.area().div_ceil(RANGE_SAMPLES) | 1;
        let components = if self.kind() == PictureKind::Data { 1 } else { 3 };
        let keeps = inside.area() <= MOST_KEPT_PIXELS
            && self.selection.check_memory(inside.area() as u64 * 16).is_ok();
        let is_depth = self.role() == Role::Depth && components == 1;
        let (mut sample, mut surroundings, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        self.for_each_band(inside, |band, pixels| {
            sample.extend(pixels.iter().step_by(step).flat_map(|pixel| &pixel[..components]));
            if is_depth {
                let sampled = (0..pixels.len()).step_by(step);
                surroundings.extend(sampled.map(|at| furthest_around(pixels, band.width(), at)));
            }
            kept.extend(keeps.then(|| (band, pixels.to_vec())));
        })?;
        remove_blended_edges(&mut sample, &surroundings);
        let stretch = Stretch::over(sample, is_depth);
        let of_zero = stretch.shade(0.0);
        let mut add = |band, pixels: &[[f32; 4]]| {
            boxes.add(band, pixels, |values| values.map(|value| stretch.shade(value) - of_zero));
        };
        match keeps {
            true => kept.iter().for_each(|(band, pixels)| add(*band, pixels)),
            false => self.for_each_band(inside, add)?,
        }
        Ok(of_zero)
    }

    /// Reads some stored pixels as RGBA, from the top down.
    fn for_each_band(&self, rect: Rect, mut each: impl FnMut(Rect, &[[f32; 4]])) -> Result<()> {
        let mut buffer = Vec::<f32>::new();
        for band in self.selection.clone().region(rect).bands()?.without_releasing().top_down() {
            let rect = band.rect();
            band.check_allocation(rect.area() as u64 * 16)?;
            let samples = scratch(&mut buffer, rect.area() * 4)?;
            let picture = Picture { selection: band, choice: self.choice.clone() };
            picture.read_into(samples, Layout::Interleaved)?;
            each(rect, samples.as_chunks().0);
        }
        Ok(())
    }
}

/// Opaque pixels of what `show` makes of each mean, from 0 to 1.
fn to_bytes(
    means: &[[f32; 3]],
    show: impl Fn([f32; 3]) -> [f32; 3] + Sync,
) -> Result<Vec<[u8; 4]>> {
    let mut pixels: Vec<[u8; 4]> = zeroed(means.len())?;
    let tasks = pixels.chunks_mut(TASK_PIXELS).zip(means.chunks(TASK_PIXELS));
    parallel::for_each(means.len() / TASK_PIXELS, tasks, |(pixels, means)| {
        for (pixel, &mean) in pixels.iter_mut().zip(means) {
            let [red, green, blue] = show(mean).map(|shown| (shown * 255.0 + 0.5) as u8);
            *pixel = [red, green, blue, 255];
        }
    });
    Ok(pixels)
}
