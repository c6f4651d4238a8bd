//! From RGB to luminance and chroma.
//!
//! A 15-tap filter halves the chroma, across and then down. Then the mantissas are shortened, which the eye does
//! not see and a codec profits from.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{filter, round_all, weights};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::memory::zeroed;
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::meaning::in_group;
use crate::format::header::{ChannelInfo, Chromaticities, Header};
use crate::image::Channel;
use crate::image::rows::{BandMut, fill_together};
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::halves::{HALF_INFINITY, HALF_MAGNITUDE, HALF_SIGN};
use crate::pixels::sample::rows::convert;

const TAPS: [f32; 15] = [
    0.001064, -0.003771, 0.009801, -0.021586, 0.043978, -0.093067, 0.313659, //
    0.499846, //
    0.313659, -0.093067, 0.043978, -0.021586, 0.009801, -0.003771, 0.001064,
];

/// How far from the centre the pixel of each tap lies. All but the centre's are odd.
const OFFSETS: [isize; 15] = [-13, -11, -9, -7, -5, -3, -1, 0, 1, 3, 5, 7, 9, 11, 13];

/// The filter's reach, in pairs of pixels.
const REACH: usize = 7;

/// The bits of a half's mantissa that are kept.
const LUMINANCE_BITS: u32 = 7;
const CHROMA_BITS: u32 = 5;

const LARGEST_HALF: f32 = 65504.0;

#[derive(Clone, Default)]
struct Subsample {
    /// The names of red, green and blue, and those of `Y`, `RY` and `BY`.
    groups: Vec<([Text; 3], [Text; 3])>,
    weights: [f32; 3],
    window: Rect,
}

/// The pixel that stands for a position among `count`. Beyond the end, that is the last one with chroma.
fn clamped(at: isize, count: usize) -> usize {
    if at >= count as isize { count - 2 } else { at.max(0) as usize }
}

/// Stores values as halves with so many bits of mantissa. Ties go away from zero, but not to infinity.
fn store_shortened(values: &[f32], bits: u32, row: &mut [u8]) {
    convert(Cpu::new(), SampleType::F32, cast_slice(values), SampleType::F16, row);
    let step = 1u16 << (10 - bits);
    for half in cast_slice_mut::<_, u16>(row) {
        let magnitude = *half & HALF_MAGNITUDE;
        let rounded = (magnitude + step / 2) & !(step - 1);
        let kept = if rounded >= HALF_INFINITY { magnitude & !(step - 1) } else { rounded };
        *half = *half & HALF_SIGN | kept;
    }
}

impl Subsample {
    /// Replaces `lines` by `RY`, `Y` and `BY` at every pixel of a row.
    fn load(&self, rgb: &[&Channel; 3], y: usize, lines: &mut [Vec<f32>; 3]) {
        let cpu = Cpu::new();
        for (channel, values) in rgb.iter().zip(&mut *lines) {
            channel.load(0, y, values);
            // A sun that a half cannot hold would otherwise become infinite, and then black.
            let usable = |light: f32| {
                if light > 0.0 && light.is_finite() { light.min(LARGEST_HALF) } else { 0.0 }
            };
            dispatch!(cpu, _ => values.iter_mut().for_each(|light| *light = usable(*light)));
            round_all(values);
        }
        let [red, green, blue] = lines;
        let [wr, wg, wb] = self.weights;
        dispatch!(cpu, _ => for ((r, g), b) in red.iter().zip(&mut *green).zip(&*blue) {
            *g = if r == g && g == b { *g } else { r * wr + *g * wg + b * wb };
        });
        round_all(green);
        for values in [red, blue] {
            dispatch!(cpu, _ => for (value, &y) in values.iter_mut().zip(&*green) {
                let difference = *value - y;
                *value = if difference.abs() < LARGEST_HALF * y { difference / y } else { 0.0 };
            });
            round_all(values);
        }
    }

    /// `corner` is where the band's first sample lies in `rgb`.
    fn fill_luminance(&self, rgb: &[&Channel; 3], (left, top): (usize, usize), band: &mut BandMut) {
        let mut lines = [(); 3].map(|()| vec![0.0; rgb[0].width()]);
        for y in band.rows.clone() {
            self.load(rgb, top + y, &mut lines);
            let row = band.row(y);
            store_shortened(&lines[1][left..][..row.len() / 2], LUMINANCE_BITS, row);
        }
    }

    fn fill_chroma(
        &self,
        rgb: &[&Channel; 3],
        (left, top): (usize, usize),
        bands: &mut [BandMut],
    ) -> Result<()> {
        let (width, height) = (rgb[0].width(), rgb[0].height());
        let rows = bands[0].rows.clone();
        let first = (top + 2 * rows.start).saturating_sub(2 * REACH);
        let end = height.min(top + 2 * (rows.end + REACH));
        let half = width / 2;

        // All rows within reach, filtered across. The pixels of a row are dealt out into even and odd ones first.
        let length = half * (end - first);
        let mut across: [Vec<f32>; 2] = [zeroed(length)?, zeroed(length)?];
        let mut lines = [(); 3].map(|()| vec![0.0; width]);
        let mut dealt = [(); 2].map(|()| vec![0.0; half + 2 * REACH]);
        for y in first..end {
            self.load(rgb, y, &mut lines);
            for (line, across) in [&lines[0], &lines[2]].into_iter().zip(&mut across) {
                for (parity, dealt) in (0..).zip(&mut dealt) {
                    let columns = (parity - 2 * REACH as isize..).step_by(2);
                    dealt
                        .iter_mut()
                        .zip(columns)
                        .for_each(|(value, x)| *value = line[clamped(x, width)]);
                }
                filter(&TAPS, &mut across[(y - first) * half..][..half], |nth| {
                    let at = (OFFSETS[nth] + 2 * REACH as isize) as usize;
                    &dealt[at % 2][at / 2..]
                });
            }
        }

        let mut sums = vec![0.0; half];
        for (band, across) in bands.iter_mut().zip(&across) {
            for y in rows.clone() {
                let centre = (top + 2 * y) as isize;
                filter(&TAPS, &mut sums, |nth| {
                    &across[(clamped(centre + OFFSETS[nth], height) - first) * half..]
                });
                let row = band.row(y);
                store_shortened(&sums[left / 2..][..row.len() / 2], CHROMA_BITS, row);
            }
        }
        Ok(())
    }
}

impl Operation for Subsample {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let old = inputs[0];
        self.window = old.data_window();
        self.weights = weights(old.known_chromaticities().unwrap_or(Chromaticities::REC_709));
        let even = self.window.grown_to((2, 2));
        ensure!(
            even == self.window,
            Argument,
            "chroma needs an even position and size, but the data window is {}; reframe it to {even}",
            self.window
        );
        let mut channels: Vec<_> = old.channels().iter().cloned().map(Some).collect();
        let mut made = Vec::new();
        for rgb in old.rgb_groups() {
            let rgb = rgb.map(|at| channels[at].take().expect("a channel is in one group"));
            ensure!(
                rgb.iter().all(|info| info.sampling == (1, 1)),
                Argument,
                "{:?} is subsampled already",
                rgb[0].name
            );
            let names = ["Y", "RY", "BY"].map(|base| in_group(rgb[0].split_name().0, base));
            let [y, ry, by] = names.each_ref().map(|name| ChannelInfo::new(name, SampleType::F16));
            made.push(y);
            made.extend([ry, by].map(|chroma| chroma.with_sampling(2, 2).with_linear(true)));
            self.groups.push((rgb.map(|info| info.name), names));
        }
        // Only scan lines can be subsampled.
        let mut header = old.clone();
        header.set_tiles(None)?;
        header.with_channels(channels.into_iter().flatten().chain(made))
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        band.padded(2 * REACH, 2 * REACH).intersection(self.window).unwrap_or(band)
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        /// What a pixel costs, in copies of one.
        const COST: usize = 2;
        output.copy_channels(inputs.part(0)?)?;
        let input = inputs.part(0)?.as_band();
        let corner = input.rect.offset_of(output.rect());
        for (sources, names) in &self.groups {
            let [red, green, blue] = sources.each_ref().map(|name| input.channel(name.as_bytes()));
            let rgb = &[red?, green?, blue?];
            let [y, ry, by] =
                names.each_ref().map(|name| output.header().channel_index(name.as_bytes()));
            output.fill_some(&[y?], |channels| {
                fill_together(channels, COST, |bands| {
                    self.fill_luminance(rgb, corner, &mut bands[0]);
                    Ok(())
                })
            })?;
            output.fill_some(&[ry?, by?], |channels| {
                fill_together(channels, 1, |bands| self.fill_chroma(rgb, corner, bands))
            })?;
        }
        Ok(())
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::subsample_chroma`](crate::Layer::subsample_chroma) to the flat parts that have red, green and
    /// blue.
    ///
    /// # Errors
    /// If none has, or as for that.
    pub fn subsample_chroma(&mut self) -> Result<()> {
        let has_rgb = |header: &Header| !header.rgb_groups().is_empty();
        self.apply_to_flat_parts("red, green and blue", has_rgb, Subsample::default())
    }
}
