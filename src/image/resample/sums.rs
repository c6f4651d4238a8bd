//! Weighted sums of rows and of columns, in vectors.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use fearless_simd::{Simd, f32x8, prelude::*};

use super::taps::{Tap, Taps};
use crate::base::simd::{Cpu, prefetch_ahead, transpose};
use crate::image::Channel;
use crate::pixels::sample::rows::widen;
use crate::pixels::sample::{Sample, SampleType, halves};

pub(super) const LANES: usize = 8;

/// The rows that are filtered across at once. With one vector of them, finding a tap cost more than applying it.
pub(crate) const BATCH: usize = 2 * LANES;

/// One column of a batch.
pub(super) type Column = [[f32; LANES]; BATCH / LANES];

/// The columns of a batch that are filtered down at once, so that their old rows stay in the first-level cache.
pub(super) const STRIP: usize = 128;

/// The vectors of sums that stay in registers while rows are added to them.
const REGISTERS: usize = 8;

/// The one start of a sum that leaves every value as it is.
const NOTHING: f32 = -0.0;

/// Old rows of floats, from some column on.
#[derive(Clone, Copy)]
pub(super) struct OldRows<'a> {
    bytes: &'a [u8],
    sample_type: SampleType,
    stride: usize,
    /// The number of the first.
    top: usize,
}

impl<'a> OldRows<'a> {
    pub fn of(channel: &'a Channel, x: usize) -> Self {
        let sample_type = channel.sample_type();
        Self {
            bytes: &channel.bytes()[x * sample_type.size()..],
            sample_type,
            stride: channel.stride(),
            top: 0,
        }
    }

    /// Asks for the next strip of some rows.
    #[inline(always)]
    pub fn prefetch_next(self, cpu: Cpu, ys: impl Iterator<Item = usize>) {
        let length = STRIP * self.sample_type.size();
        for strip in ys.filter_map(|y| self.bytes[y * self.stride..].get(..length)) {
            prefetch_ahead(cpu, strip, 1);
        }
    }

    /// A copy of a strip of some rows of halves, as `f32`.
    #[inline(always)]
    pub fn widened<S: Simd>(
        self,
        simd: S,
        ys: Range<usize>,
        width: usize,
        copy: &'a mut [f32],
    ) -> Self {
        for (y, floats) in ys.clone().zip(copy.chunks_exact_mut(STRIP)) {
            let halves = &self.bytes[y * self.stride..][..2 * width];
            widen(simd, cast_slice(halves), &mut floats[..width]);
        }
        Self {
            bytes: cast_slice_mut(copy),
            sample_type: SampleType::F32,
            stride: STRIP * size_of::<f32>(),
            top: ys.start,
        }
    }

    #[inline(always)]
    fn start_of(self, tap: &Tap) -> usize {
        (tap.index as usize - self.top) * self.stride
    }

    /// Sets `sums` to new row `y`, at the old width.
    #[inline(always)]
    pub fn filter<S: Simd>(self, simd: S, down: &Taps, y: usize, sums: &mut [f32]) {
        let (taps, mirrored) = (down.of(y), down.mirrored(y));
        if taps.is_empty() {
            return sums.fill(0.0);
        }
        let mut done = self.filter_vectors::<S, REGISTERS>(simd, taps, mirrored.is_some(), sums, 0);
        done = self.filter_vectors::<S, 1>(simd, taps, mirrored.is_some(), sums, done);
        for (x, sum) in sums.iter_mut().enumerate().skip(done) {
            let load = |tap: &Tap| {
                Sample::load(self.sample_type, self.bytes, self.start_of(tap), x).to_f32()
            };
            *sum = match mirrored {
                Some(half) => half
                    .iter()
                    .zip(taps.iter().rev())
                    .fold(NOTHING, |sum, (tap, twin)| sum + (load(tap) + load(twin)) * tap.weight),
                None => taps.iter().fold(NOTHING, |sum, tap| sum + load(tap) * tap.weight),
            };
        }
    }

    /// The same from column `x` on, `N` vectors at a time. Returns the first column that is left.
    #[inline(always)]
    fn filter_vectors<S: Simd, const N: usize>(
        self,
        simd: S,
        taps: &[Tap],
        are_mirrored: bool,
        sums: &mut [f32],
        mut x: usize,
    ) -> usize {
        for stored in sums[x..].as_chunks_mut::<LANES>().0.as_chunks_mut::<N>().0 {
            let sums: [_; N] = match self.sample_type {
                SampleType::F16 => self.sum_of_rows::<S, N, 2>(simd, taps, are_mirrored, x),
                _ => self.sum_of_rows::<S, N, 4>(simd, taps, are_mirrored, x),
            };
            for (sum, stored) in sums.into_iter().zip(stored) {
                sum.store_array(stored);
            }
            x += N * LANES;
        }
        x
    }

    /// `N` vectors of sums from column `x` on, where a sample has `SIZE` bytes.
    #[inline(always)]
    fn sum_of_rows<S: Simd, const N: usize, const SIZE: usize>(
        self,
        simd: S,
        taps: &[Tap],
        are_mirrored: bool,
        x: usize,
    ) -> [f32x8<S>; N] {
        let vectors = |tap| {
            self.bytes[self.start_of(tap) + SIZE * x..][..SIZE * N * LANES]
                .chunks_exact(SIZE * LANES)
        };
        let mut sums = [f32x8::splat(simd, NOTHING); N];
        if are_mirrored {
            for (tap, twin) in taps[..taps.len() / 2].iter().zip(taps.iter().rev()) {
                for ((sum, a), b) in sums.iter_mut().zip(vectors(tap)).zip(vectors(twin)) {
                    *sum += (load(simd, a) + load(simd, b)) * tap.weight;
                }
            }
        } else {
            for tap in taps {
                for (sum, bytes) in sums.iter_mut().zip(vectors(tap)) {
                    *sum += load(simd, bytes) * tap.weight;
                }
            }
        }
        sums
    }
}

/// A vector from the bytes of eight halves or of eight floats.
#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8]) -> f32x8<S> {
    if bytes.len() == size_of::<[u16; LANES]>() {
        halves::widen8(simd, pod_read_unaligned::<[u16; LANES]>(bytes).simd_into(simd))
    } else {
        f32x8::load_array(simd, pod_read_unaligned(bytes))
    }
}

/// Transposes the first `count` rows of a strip, or a few more, into a multiple of [`LANES`] columns.
#[inline(always)]
pub(super) fn rows_to_columns<S: Simd>(
    simd: S,
    rows: &[[f32; STRIP]; BATCH],
    count: usize,
    columns: &mut [Column],
) {
    for (half, rows) in rows.as_chunks::<LANES>().0.iter().enumerate().take(count.div_ceil(LANES)) {
        for (at, columns) in (0..STRIP / LANES).zip(columns.as_chunks_mut::<LANES>().0) {
            let mut square = [f32x8::splat(simd, 0.0); LANES];
            for (vector, row) in square.iter_mut().zip(rows) {
                *vector = f32x8::load_array_ref(simd, &row.as_chunks().0[at]);
            }
            for (vector, column) in transpose(simd, square).into_iter().zip(columns) {
                vector.store_array(&mut column[half]);
            }
        }
    }
}

/// Filters a batch across, into the first `count` rows or a few more. They are `stride` apart, which is a multiple of
/// [`LANES`] and has room for all new columns.
#[inline(always)]
pub(super) fn filter_across<S: Simd>(
    simd: S,
    old: &[Column],
    across: &Taps,
    count: usize,
    rows: &mut [f32],
    stride: usize,
) {
    let rows = rows.as_chunks_mut::<LANES>().0;
    for at in 0..across.len().div_ceil(LANES) {
        let mut squares = [[f32x8::splat(simd, 0.0); LANES]; BATCH / LANES];
        for (lane, x) in (0..LANES).zip(at * LANES..across.len()) {
            [squares[0][lane], squares[1][lane]] = match across.mirrored(x) {
                Some(half) => sum_of_pairs(simd, old, half),
                None => sum_of_columns(simd, old, across.of(x)),
            };
        }
        for (half, square) in squares.into_iter().enumerate().take(count.div_ceil(LANES)) {
            for (y, vector) in (half * LANES..).zip(transpose(simd, square)) {
                vector.store_array(&mut rows[y * (stride / LANES) + at]);
            }
        }
    }
}

/// A new column from the first `half` of [mirrored](Taps::mirrored) taps.
#[inline(always)]
fn sum_of_pairs<S: Simd>(simd: S, old: &[Column], half: &[Tap]) -> [f32x8<S>; 2] {
    let (left, right) = old[half[0].index as usize..][..2 * half.len()].split_at(half.len());
    let mut sums = [f32x8::splat(simd, 0.0); 2];
    for ((tap, left), right) in half.iter().zip(left).zip(right.iter().rev()) {
        for ((sum, a), b) in sums.iter_mut().zip(left).zip(right) {
            *sum += (f32x8::load_array_ref(simd, a) + f32x8::load_array_ref(simd, b)) * tap.weight;
        }
    }
    sums
}

#[inline(always)]
fn sum_of_columns<S: Simd>(simd: S, old: &[Column], taps: &[Tap]) -> [f32x8<S>; 2] {
    let [mut upper, mut lower] = [f32x8::splat(simd, 0.0); 2];
    // Summing four terms among themselves first shortens the chain of additions that wait for each other.
    let (fours, rest) = taps.as_chunks::<4>();
    for [a, b, c, d] in fours {
        let (a, b, c, d) =
            (term(simd, old, a), term(simd, old, b), term(simd, old, c), term(simd, old, d));
        upper += (a[0] + b[0]) + (c[0] + d[0]);
        lower += (a[1] + b[1]) + (c[1] + d[1]);
    }
    for tap in rest {
        let term = term(simd, old, tap);
        upper += term[0];
        lower += term[1];
    }
    [upper, lower]
}

#[inline(always)]
fn term<S: Simd>(simd: S, old: &[Column], tap: &Tap) -> [f32x8<S>; 2] {
    let [upper, lower] = &old[tap.index as usize];
    [
        f32x8::load_array_ref(simd, upper) * tap.weight,
        f32x8::load_array_ref(simd, lower) * tap.weight,
    ]
}
