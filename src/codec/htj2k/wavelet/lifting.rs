//! The two wavelets in one dimension.
//!
//! A run of samples is split into its even ones, the low-pass half, and its odd ones, the high-pass
//! half. *Lifting steps* then take turns to add to each sample of one half a term from its two
//! neighbours in the other. Beyond its ends the run is mirrored. A run of one sample is left alone.
//!
//! ```text
//! samples       x0  x1  x2  x3  x4  x5
//! low           L0      L1      L2     (L2)    an even step: H[i] from L[i] and L[i + 1]
//! high     (H0)     H0      H1      H2         an odd step:  L[i] from H[i - 1] and H[i]
//! ```
//!
//! The mirrored neighbours, in brackets, are put in a line's margins, so no loop has an edge case.

use super::{MARGIN, padded};
use crate::base::simd::{Cpu, dispatch};
use crate::codec::htj2k::coefficient::Coefficient;

/// After its steps, the 9/7 wavelet multiplies the high-pass half by this and divides the other.
pub(super) const K: f32 = 1.230_174_1;

/// Integers have the 5/3 wavelet, and floats the 9/7 wavelet.
pub(in crate::codec::htj2k) trait Lifting: Coefficient {
    /// Even steps change the high-pass half.
    const STEPS: usize;

    /// Does or undoes a step. Integers wrap, which only damage and the padding of lines cause.
    fn lift<const FORWARD: bool>(self, step: usize, before: Self, after: Self) -> Self;

    /// Integers ignore the factor.
    fn scaled(self, factor: f32) -> Self;
}

macro_rules! five_three {
    ($($integer:ty),+) => {$(
        impl Lifting for $integer {
            const STEPS: usize = 2;

            #[inline(always)]
            fn lift<const FORWARD: bool>(self, step: usize, before: Self, after: Self) -> Self {
                let sum = before.wrapping_add(after);
                let term = if step == 0 { -(sum >> 1) } else { sum.wrapping_add(2) >> 2 };
                if FORWARD { self.wrapping_add(term) } else { self.wrapping_sub(term) }
            }

            #[inline(always)]
            fn scaled(self, _: f32) -> Self {
                self
            }
        }
    )+};
}
five_three!(i32, i64);

impl Lifting for f32 {
    const STEPS: usize = 4;

    #[inline(always)]
    fn lift<const FORWARD: bool>(self, step: usize, before: Self, after: Self) -> Self {
        const WEIGHTS: &[f32; 4] = &[-1.586_134_3, -0.052_980_118, 0.882_911_1, 0.443_506_87];
        let term = WEIGHTS[step % 4] * (before + after);
        if FORWARD { self + term } else { self - term }
    }

    #[inline(always)]
    fn scaled(self, factor: f32) -> Self {
        self * factor
    }
}

/// The factors that undo the scaling of the low-pass and the high-pass half of a run.
pub(super) fn unscaling(length: usize) -> [f32; 2] {
    if length > 1 { [K, 1.0 / K] } else { [1.0; 2] }
}

#[inline(always)]
fn lift<T: Lifting, const FORWARD: bool>(step: usize, target: &mut [T], before: &[T], after: &[T]) {
    for ((target, &before), &after) in target.iter_mut().zip(before).zip(after) {
        *target = target.lift::<FORWARD>(step, before, after);
    }
}

/// One step down the columns: changes a line by the lines above and below it.
pub(super) fn lift_line<T: Lifting, const FORWARD: bool>(
    cpu: Cpu,
    step: usize,
    target: &mut [T],
    above: &[T],
    below: &[T],
) {
    dispatch!(cpu, _ => lift::<T, FORWARD>(step, target, above, below));
}

/// Mirrors the low-pass half of a row of `width` samples. Returns the high-pass half's neighbours.
#[inline(always)]
fn around_high<T: Copy>(low: &mut [T], width: usize) -> (&[T], &[T]) {
    let end = MARGIN + width.div_ceil(2);
    let length = padded(width) / 2;
    low[end] = low[end - 1];
    (&low[MARGIN..][..length], &low[MARGIN + 1..][..length])
}

/// The converse of [`around_high`].
#[inline(always)]
fn around_low<T: Copy>(high: &mut [T], width: usize) -> (&[T], &[T]) {
    let end = MARGIN + width / 2;
    let length = padded(width) / 2;
    (high[MARGIN - 1], high[end]) = (high[MARGIN], high[end - 1]);
    (&high[MARGIN - 1..][..length], &high[MARGIN..][..length])
}

/// One step along a row.
#[inline(always)]
fn lift_half<T: Lifting, const FORWARD: bool>(
    step: usize,
    low: &mut [T],
    high: &mut [T],
    width: usize,
) {
    let (target, (before, after)) = if step.is_multiple_of(2) {
        (high, around_high(low, width))
    } else {
        (low, around_low(high, width))
    };
    lift::<T, FORWARD>(step, &mut target[MARGIN..], before, after);
}

/// Transforms a line into the lines `low` and `high`. Scaling is left to the quantiser.
pub(super) fn split<T: Lifting>(cpu: Cpu, line: &[T], width: usize, low: &mut [T], high: &mut [T]) {
    if width == 1 {
        low[MARGIN] = line[MARGIN];
        return;
    }
    dispatch!(cpu, _ => deinterleave(line, width, low, high));
}

#[inline(always)]
fn deinterleave<T: Lifting>(line: &[T], width: usize, low: &mut [T], high: &mut [T]) {
    let pairs = line[MARGIN..][..padded(width)].as_chunks().0;
    for ((low, high), &[even, odd]) in low[MARGIN..].iter_mut().zip(&mut high[MARGIN..]).zip(pairs)
    {
        (*low, *high) = (even, odd);
    }
    lift_half::<T, true>(0, low, high, width);
    lift_half::<T, true>(1, low, high, width);
    if T::STEPS == 4 {
        lift_half::<T, true>(2, low, high, width);
        lift_half::<T, true>(3, low, high, width);
    }
}

/// The inverse of [`split`], which also multiplies the result by `factor`. It spoils `high`, and
/// uses the line `spare` so as not to spoil `low`.
pub(super) fn merge<T: Lifting>(
    cpu: Cpu,
    (low, high): (&[T], &mut [T]),
    spare: &mut [T],
    width: usize,
    factor: f32,
    line: &mut [T],
) {
    if width == 1 {
        line[MARGIN] = low[MARGIN].scaled(factor);
        return;
    }
    dispatch!(cpu, _ => interleave(low, high, spare, width, factor, line));
}

#[inline(always)]
fn interleave<T: Lifting>(
    low: &[T],
    high: &mut [T],
    spare: &mut [T],
    width: usize,
    factor: f32,
    line: &mut [T],
) {
    for high in &mut high[MARGIN..][..padded(width) / 2] {
        *high = high.scaled(1.0 / K);
    }
    let (before, after) = around_low(high, width);
    let sources = low[MARGIN..].iter().zip(before).zip(after);
    for (target, ((low, &before), &after)) in spare[MARGIN..].iter_mut().zip(sources) {
        *target = low.scaled(K).lift::<false>(T::STEPS - 1, before, after);
    }
    if T::STEPS == 4 {
        lift_half::<T, false>(2, spare, high, width);
        lift_half::<T, false>(1, spare, high, width);
    }
    let (before, after) = around_high(spare, width);
    let sources = high[MARGIN..].iter().zip(before).zip(after);
    for (pair, ((high, &even), &after)) in line[MARGIN..].as_chunks_mut().0.iter_mut().zip(sources)
    {
        *pair = [even.scaled(factor), high.lift::<false>(0, even, after).scaled(factor)];
    }
}
