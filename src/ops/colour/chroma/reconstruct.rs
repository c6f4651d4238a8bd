//! From luminance and chroma to RGB.
//!
//! A 14-tap filter fills the gaps in the chroma, across and then down. Its overshoot makes colour fringes, so a
//! pixel that is more saturated than its diagonal neighbours is then toned down.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{filter, round, round_all, weights};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::parallel;
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Chromaticities, Header};
use crate::image::{Channel, Spares};
use crate::pipeline::{Inputs, Operation, Output};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::rows::convert;

/// How far the result at a pixel reaches for its sources.
const REACH: usize = 16;

const TAPS: [f32; 14] = [
    0.002128, -0.007540, 0.019597, -0.043159, 0.087929, -0.186077, 0.627123, //
    0.627123, -0.186077, 0.087929, -0.043159, 0.019597, -0.007540, 0.002128,
];

/// The filter makes the value between two samples from this many before the left one, and after the right one.
///
/// ```text
/// taps   0 1 2 3 4 5 6   7 8 9 10 11 12 13
///                    L ? R
/// ```
const SIDE_TAPS: usize = TAPS.len() / 2 - 1;

/// One chroma channel, filtered across for some of its rows.
struct Chroma<'a> {
    channel: &'a Channel,
    first: usize,
    rows: Vec<Vec<f32>>,
}

impl<'a> Chroma<'a> {
    /// Enough for the pixel rows from one above `top` to `bottom`.
    fn new(channel: &'a Channel, top: usize, bottom: usize) -> Self {
        let first = (top / 2).saturating_sub(REACH / 2);
        let count = channel.width();
        let needed = if channel.info.sampling == (2, 2) {
            first..channel.height().min(bottom / 2 + REACH / 2)
        } else {
            0..0
        };
        // A row, with its first and last samples repeated as far as the filter reaches.
        let mut padded = vec![0.0; count + TAPS.len() - 1];
        let mut between = vec![0.0; count];
        let rows = needed.map(|y| {
            channel.load_samples(0, y, &mut padded[SIDE_TAPS..][..count]);
            let (left, right) = (padded[SIDE_TAPS], padded[SIDE_TAPS + count - 1]);
            padded[..SIDE_TAPS].fill(left);
            padded[SIDE_TAPS + count..].fill(right);
            filter(&TAPS, &mut between, |nth| &padded[nth..]);
            padded[SIDE_TAPS..].iter().zip(&between).flat_map(|(&even, &odd)| [even, odd]).collect()
        });
        Self { channel, first, rows: rows.collect() }
    }

    fn load(&self, y: isize, values: &mut [f32]) {
        let row = |at: isize| {
            &self.rows[at.clamp(0, self.channel.height() as isize - 1) as usize - self.first][..]
        };
        match y % 2 {
            // No standard says how to filter any other sampling.
            _ if self.rows.is_empty() => self.channel.load(0, y.max(0) as usize, values),
            0 => values.copy_from_slice(row(y / 2)),
            _ => {
                filter(
                    &TAPS,
                    values,
                    |nth| row(y.div_euclid(2) + nth as isize - SIDE_TAPS as isize),
                )
            }
        }
    }
}

/// A row of red, green and blue, and its saturation.
type ColourRow = [Vec<f32>; 4];

fn to_rgb(
    luminance: &Channel,
    chroma: &[Chroma; 2],
    y: isize,
    [wr, wg, wb]: [f32; 3],
    [red, green, blue, saturation]: &mut ColourRow,
) {
    luminance.load(0, y.max(0) as usize, green);
    chroma[0].load(y, red);
    chroma[1].load(y, blue);
    for ((r, g), b) in red.iter_mut().zip(&mut *green).zip(&mut *blue) {
        let grey = *r == 0.0 && *b == 0.0;
        let y = *g;
        (*r, *b) = ((*r + 1.0) * y, (*b + 1.0) * y);
        *g = if grey { y } else { (y - *r * wr - *b * wb) / wg };
    }
    [&mut *red, green, blue].into_iter().for_each(|values| round_all(values));
    for (((saturation, r), g), b) in saturation.iter_mut().zip(&*red).zip(&*green).zip(&*blue) {
        let (least, most) = (r.min(g.min(*b)), r.max(g.max(*b)));
        *saturation = if most > 0.0 { 1.0 - least / most } else { 0.0 };
    }
}

fn desaturate(rgb: [f32; 3], factor: f32, weights: [f32; 3]) -> [f32; 3] {
    let luminance = |[r, g, b]: [f32; 3]| r * weights[0] + g * weights[1] + b * weights[2];
    let most = rgb[0].max(rgb[1].max(rgb[2]));
    let toned = rgb.map(|value| round((most - (most - value) * factor).max(0.0)));
    let (before, after) = (luminance(rgb), luminance(toned));
    if after > 0.0 { toned.map(|value| value * (before / after)) } else { toned }
}

/// Tones down the pixels that are more saturated than their diagonal neighbours.
fn remove_fringes(
    above: &[f32],
    [red, green, blue, saturations]: &mut ColourRow,
    below: &[f32],
    weights: [f32; 3],
) {
    for (x, &saturation) in saturations.iter().enumerate() {
        let (left, right) = (x.saturating_sub(1), (x + 1).min(above.len() - 1));
        let mean = (0.25 * (above[left] + above[right] + below[left] + below[right])).min(1.0);
        // A pixel may be three quarters of the way from its neighbours to full saturation.
        let limit = (1.0 - (1.0 - mean) * 0.25).min(1.0);
        if saturation > mean && saturation > limit {
            [red[x], green[x], blue[x]] =
                desaturate([red[x], green[x], blue[x]], limit / saturation, weights);
        }
    }
}

/// `f16` red, green and blue for some rows of `Y`, `RY` and `BY` that cover `width` by `height` pixels.
fn reconstruct(
    [luminance, ry, by]: [&Channel; 3],
    (width, height): (usize, usize),
    wanted: Range<usize>,
    weights: [f32; 3],
    spares: &Spares,
) -> Result<[Channel; 3]> {
    /// Each task filters the chroma of 16 rows more than its own, which must be few beside them.
    const FEWEST_ROWS: usize = 64;
    let plane = |name| spares.channel(ChannelInfo::new(name, SampleType::F16), width, wanted.len());
    let mut planes = [plane("R")?, plane("G")?, plane("B")?];
    let rows = parallel::band_height(width).max(FEWEST_ROWS);
    let [red, green, blue] = planes.each_mut().map(|plane| {
        cast_slice_mut::<_, u16>(plane.bytes_mut().expect("it is new")).chunks_mut(rows * width)
    });
    parallel::for_each(
        wanted.len().div_ceil(rows),
        red.zip(green).zip(blue).enumerate(),
        |(band, ((red, green), blue))| {
            let mut planes = [red, green, blue];
            let top = wanted.start + band * rows;
            let bottom = wanted.end.min(top + rows);
            let chroma = [ry, by].map(|channel| Chroma::new(channel, top, bottom));
            let mut window: [ColourRow; 3] =
                std::array::from_fn(|_| std::array::from_fn(|_| vec![0.0; width]));
            for y in top as isize - 1..=bottom as isize {
                window.rotate_left(1);
                // Below the last row the reference takes the one before it, not the last once more.
                to_rgb(
                    luminance,
                    &chroma,
                    if y == height as isize { (y - 2).max(0) } else { y },
                    weights,
                    &mut window[2],
                );
                let Ok(line) = usize::try_from(y - 1 - top as isize) else { continue };
                let [above, here, below] = &mut window;
                remove_fringes(&above[3], here, &below[3], weights);
                for (plane, values) in planes.iter_mut().zip(&*here) {
                    convert(
                        Cpu::new(),
                        SampleType::F32,
                        cast_slice(values),
                        SampleType::F16,
                        cast_slice_mut(&mut plane[line * width..][..width]),
                    );
                }
            }
        },
    );
    Ok(planes)
}

/// Makes red, green and blue of luminance and chroma.
pub(crate) struct Reconstruct {
    /// The names of `Y`, `RY` and `BY`, as far as the part has them.
    names: [Option<Text>; 3],
    /// Those of the result.
    pub made: [Text; 3],
    weights: [f32; 3],
    window: Rect,
}

impl Reconstruct {
    /// For a part with this header. The result has `R`, `G` and `B`.
    pub fn new(names: [Option<Text>; 3], header: &Header) -> Self {
        let space = header.known_chromaticities().unwrap_or(Chromaticities::REC_709);
        Self {
            names,
            made: ["R", "G", "B"].map(Text::from),
            weights: weights(space),
            window: Rect::default(),
        }
    }
}

/// The pixels of a window that it takes to make those of a rectangle inside it.
pub(crate) fn within_reach(rect: Rect, window: Rect) -> Rect {
    rect.padded(REACH, REACH).intersection(window).unwrap_or(window)
}

impl Operation for Reconstruct {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        self.window = inputs[0].data_window();
        inputs[0]
            .with_channels(self.made.iter().map(|name| ChannelInfo::new(name, SampleType::F16)))
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        within_reach(band, self.window)
    }

    fn needed_channels(&self, _: usize, _: &[Text]) -> Option<Vec<Text>> {
        Some(self.names.iter().flatten().cloned().collect())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        /// What `Y`, `RY` and `BY` are where they are missing: a middle grey.
        const MISSING: [f32; 3] = [0.5, 0.0, 0.0];
        let around = inputs.part(0)?.as_band();
        let size = (around.rect.width(), around.rect.height());
        let source = |nth: usize| match &self.names[nth] {
            Some(name) => around.channel(name.as_bytes()).cloned(),
            None => Channel::constant("missing", size.0, size.1, MISSING[nth]),
        };
        let sources = [source(0)?, source(1)?, source(2)?];
        let band = output.rect();
        let (x, y) = around.rect.offset_of(band);
        let rows = y..y + band.height();
        let planes = reconstruct(sources.each_ref(), size, rows, self.weights, output.spares())?;
        for (made, name) in planes.into_iter().zip(&self.made) {
            let Some(at) = output.header().find_channel(name.as_bytes()) else { continue };
            output.set_channel(at, &made.cut(x, 0, band.width(), band.height()))?;
        }
        Ok(())
    }
}
