//! LJ2K's transfer curve, which spreads the error of lossy samples as the eye would have it.
//!
//! It is a gamma of 2.2 up to 1 and a logarithm above, mirrored for negative values. Samples do not
//! meet the function itself, but a table of it in the codestream. The entries are the samples, as
//! [`Word::to_number`] orders them, for evenly spaced *levels* from -0.5 to 0.5.

use fearless_simd::{Simd, f32x8, i32x4, i32x8, prelude::*};

use super::codestream::big_endian;
use super::colour::{Mapping, Word};
use super::lanes::WideLanes;
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::codec::Rows;
use crate::pixels::sample::halves;

pub(super) const MAX_ENTRIES: usize = 8192;

/// Tables reach up to the largest half, unless a chunk of floats needs more.
pub(super) const USUAL_TOP: f32 = 65504.0;

/// The vectors that go through one step of a look-up together.
const BATCH: usize = 32;

const GAMMA: f64 = 2.2f32 as f64;
/// How far a table reaches beyond a float that is above [`USUAL_TOP`]. OpenEXR has the same factor.
const HEADROOM: f32 = 1.05;
/// Readers interpolate in `f32`, and would round the floats above this up to infinity.
const HIGHEST_TOP: f32 = f32::from_bits(0x7F7F_F000);
/// The steps between the entries of a table that is written, as OpenEXR has them.
const HALF_STEPS: usize = 512;
const FLOAT_STEPS: usize = 256;
/// In the first form of LJ2K, the function's values are multiplied by these to give integers.
const EARLY_HALF_SCALE: f64 = 5_424.238_088_666_29;
const EARLY_FLOAT_SCALE: f64 = 51_961_246.180_338;

/// The function, for values from 1 up.
pub(super) fn compress(value: f32) -> f64 {
    1.0 + f64::from(value).ln() / GAMMA
}

/// The inverse of the function.
fn expand(level: f64) -> f32 {
    let size = level.abs();
    let value = if size <= 1.0 { size.powf(GAMMA) } else { (GAMMA * (size - 1.0)).exp() };
    (value as f32).min(f32::MAX).copysign(level as f32)
}

/// How far the table must reach for a chunk with these rows of floats.
pub(super) fn top_for(cpu: Cpu, triple: [&Rows; 3], height: usize) -> f32 {
    let mut largest = 0;
    for row in triple.iter().flat_map(|rows| (0..height).map(|y| rows.row::<i32>(y))) {
        // The sum wraps infinities and NaNs round to negative numbers.
        let keys = row.iter().map(|bits| (bits & i32::MAX).wrapping_add(1 << 23));
        largest = dispatch!(cpu, _ => keys.fold(largest, i32::max));
    }
    match f32::from_bits((largest - (1 << 23)).max(0) as u32) {
        ..=USUAL_TOP => USUAL_TOP,
        largest => (HEADROOM * largest).min(HIGHEST_TOP),
    }
}

/// Turns levels into samples.
#[derive(Default)]
pub(super) struct Expander {
    /// Each entry, and the rise to the next, as floats.
    segments: Vec<u64>,
    /// 0 for the first form of LJ2K, which has no table.
    entries: usize,
}

impl Expander {
    pub fn load<W: Word>(&mut self, table: &[u8]) -> Result<()> {
        let segments = memory::scratch(&mut self.segments, MAX_ENTRIES)?;
        self.entries = table.len() / size_of::<W>();
        let mut next = None;
        for (segment, entry) in segments.iter_mut().zip(table.chunks(size_of::<W>())).rev() {
            let entry = big_endian(entry) as f32;
            let rise = next.replace(entry).unwrap_or(entry) - entry;
            *segment = bytemuck::cast([entry, rise]);
        }
        Ok(())
    }

    /// `levels` has whole vectors, and is spoilt.
    pub fn apply<W: Word>(&self, cpu: Cpu, levels: &mut [f32], mapping: Mapping, row: &mut [W]) {
        if self.entries == 0 {
            return expand_without_table(levels, mapping, row);
        }
        dispatch!(cpu, simd => {
            self.interpolate(simd, levels, size_of::<W>() == 2);
            for (word, number) in row.iter_mut().zip(&*levels) {
                *word = W::from_number(number.to_bits() as i32, mapping);
            }
        });
    }

    /// Replaces each level by the bits of a number. The arithmetic gives OpenEXR's results.
    #[inline(always)]
    fn interpolate<S: Simd>(&self, simd: S, levels: &mut [f32], halves: bool) {
        let segments = &self.segments[..MAX_ENTRIES];
        let last = (self.entries - 1) as f32;
        let (middle, infinity) = if halves { (1u32 << 15, 0x7C00) } else { (1 << 31, 0x7F80_0000) };
        let (lowest, highest) = (-(infinity as f32), (infinity as f32).next_down().floor());
        // One loop would be a chain too long for the processor to overlap its rounds.
        for batch in levels.as_chunks_mut::<8>().0.chunks_mut(BATCH) {
            let mut indices = [[0; 8]; BATCH];
            for (cells, indices) in batch.iter_mut().zip(&mut indices) {
                let places = (f32x8::load_array_ref(simd, cells) + 0.5).max(0.0).min(1.0) * last;
                let whole: i32x8<S> = places.to_int();
                whole.store_array(indices);
                (places - whole.to_float::<f32x8<S>>()).store_array(cells);
            }
            for (cells, indices) in batch.iter_mut().zip(&indices) {
                let found = WideLanes::gather(
                    simd,
                    #[inline(always)]
                    |lane| segments[indices[lane] as usize % MAX_ENTRIES],
                );
                let (entries, rises): (f32x8<S>, f32x8<S>) =
                    (found.low().bitcast(), found.high().bitcast());
                (entries + f32x8::load_array_ref(simd, cells) * rises).store_array(cells);
            }
            for cells in batch {
                let numbers = f32x8::load_array_ref(simd, cells) - middle as f32;
                let numbers: i32x8<S> = numbers.max(lowest).min(highest).round_ties_even().to_int();
                numbers.bitcast::<f32x8<S>>().store_array(cells);
            }
        }
    }
}

/// As OpenEXR 3.5.0 and 3.5.1 have it: levels are rounded to integers and meet the function itself.
fn expand_without_table<W: Word>(levels: &[f32], mapping: Mapping, row: &mut [W]) {
    if size_of::<W>() == 2 {
        for (word, level) in bytemuck::cast_slice_mut(row).iter_mut().zip(levels) {
            let number = (level * 65536.0).round_ties_even() as i16;
            let number = (u16::from_number(number.into(), mapping) as i16).max(-i16::MAX);
            let value = expand(f64::from(number) / EARLY_HALF_SCALE);
            *word = halves::narrow(value.clamp(-USUAL_TOP, USUAL_TOP));
        }
    } else {
        for (value, level) in bytemuck::cast_slice_mut(row).iter_mut().zip(levels) {
            let number = (level * 4_294_967_296.0).round_ties_even() as i32;
            *value =
                expand(f64::from(u32::from_number(number, mapping) as i32) / EARLY_FLOAT_SCALE);
        }
    }
}

/// The number of equal ranges of samples in which the entry to use is looked up. Entries are
/// further apart than one is wide.
const BUCKETS: usize = 1 << 13;

/// More than the entries in a table that is written.
const MAX_KNOTS: usize = 1024;

/// Turns samples into levels: the inverse of what an [`Expander`] does with the same table.
#[derive(Default)]
pub(super) struct Compressor {
    /// As the codestream has it.
    pub table: Vec<u8>,
    /// The sample size and the top that the table is for.
    made_for: Option<(usize, f32)>,
    /// For each entry: its number, then the bits of its level and of the slopes below and above it.
    knots: Vec<[i32; 4]>,
    /// The last entry that is not above each bucket.
    buckets: Vec<u16>,
    /// The numbers of the first and the last entry.
    range: (i32, i32),
}

impl Compressor {
    pub fn prepare<W: Word>(&mut self, top: f32, mapping: Mapping) -> Result<()> {
        let size = size_of::<W>();
        if self.made_for == Some((size, top)) {
            return Ok(());
        }
        let knots = memory::scratch(&mut self.knots, MAX_KNOTS)?;
        let buckets = memory::scratch(&mut self.buckets, BUCKETS)?;
        let last = if size == 2 { HALF_STEPS } else { FLOAT_STEPS };
        let span = 1i64 << (8 * size);
        let level = |index: usize| index as f32 / last as f32 - 0.5;
        let mut numbers = [0; MAX_KNOTS];
        self.table.clear();
        for (index, knot) in numbers[..=last].iter_mut().enumerate() {
            let value = expand(2.0 * f64::from(level(index)) * compress(top));
            let number = match size {
                2 => halves::narrow(value).to_number(mapping),
                _ => value.to_bits().to_number(mapping),
            };
            let entry = ((f64::from(number) / span as f64 + 0.5) * (span - 1) as f64).round();
            self.table.extend_from_slice(&(entry as u32).to_be_bytes()[4 - size..]);
            *knot = (entry as i64 - span / 2) as i32;
        }
        let slope = |from: usize| 1.0 / (last as f32 * (numbers[from + 1] - numbers[from]) as f32);
        for (index, knot) in knots[..=last].iter_mut().enumerate() {
            let (below, above) = (slope(index.max(1) - 1), slope(index.min(last - 1)));
            let [level, below, above] = [level(index), below, above].map(bytemuck::cast);
            *knot = [numbers[index], level, below, above];
        }
        let mut index = 0;
        for (bucket, knot) in (1..).zip(buckets) {
            let end = bucket * (span / BUCKETS as i64) - span / 2;
            index += usize::from(index < last && i64::from(numbers[index + 1]) < end);
            *knot = index as u16;
        }
        (self.made_for, self.range) = (Some((size, top)), (numbers[0], numbers[last]));
        Ok(())
    }

    /// Infinities and NaNs become the ends of the table. `levels` has whole vectors.
    pub fn apply<W: Word>(&self, cpu: Cpu, row: &[W], mapping: Mapping, levels: &mut [f32]) {
        dispatch!(cpu, simd => {
            let numbers: &mut [i32] = bytemuck::cast_slice_mut(levels);
            for (number, word) in numbers.iter_mut().zip(row) {
                *number = word.to_number(mapping);
            }
            self.interpolate(simd, numbers, 8 * size_of::<W>() as u32 - BUCKETS.ilog2());
        });
    }

    /// Replaces each number by the bits of its level.
    #[inline(always)]
    fn interpolate<S: Simd>(&self, simd: S, numbers: &mut [i32], bucket_bits: u32) {
        let knots = &self.knots[..MAX_KNOTS];
        let buckets = &self.buckets[..BUCKETS];
        for batch in numbers.as_chunks_mut::<8>().0.chunks_mut(BATCH) {
            let mut indices = [[0; 8]; BATCH];
            for (cells, indices) in batch.iter_mut().zip(&mut indices) {
                let numbers =
                    i32x8::load_array_ref(simd, cells).max(self.range.0).min(self.range.1);
                numbers.store_array(cells);
                ((numbers >> bucket_bits) + BUCKETS as i32 / 2).store_array(indices);
            }
            for (cells, indices) in batch.iter_mut().zip(&indices) {
                let mut found = [[0; 4]; 8];
                for (knot, &index) in found.iter_mut().zip(indices) {
                    *knot = knots[usize::from(buckets[index as usize % BUCKETS]) % MAX_KNOTS];
                }
                let [numbers, levels, below, above] = transpose(simd, &found);
                let distances = i32x8::load_array_ref(simd, cells) - numbers;
                let slopes: f32x8<S> = distances.simd_lt(0).select(below, above).bitcast();
                let levels =
                    levels.bitcast::<f32x8<S>>() + distances.to_float::<f32x8<S>>() * slopes;
                levels.bitcast::<i32x8<S>>().store_array(cells);
            }
        }
    }
}

/// A vector for each field of eight records.
#[inline(always)]
fn transpose<S: Simd>(simd: S, records: &[[i32; 4]; 8]) -> [i32x8<S>; 4] {
    let [a, b, c, d] = i32x4::load_four_interleaved(simd, records[..4].as_flattened());
    let [e, f, g, h] = i32x4::load_four_interleaved(simd, records[4..].as_flattened());
    [a.combine(e), b.combine(f), c.combine(g), d.combine(h)]
}
