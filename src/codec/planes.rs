//! A row of samples as *planes*: one for each byte of a sample, the least significant first.
//!
//! Bytes of one significance resemble each other, so PXR24, ZSTD and DWA's RLE section store them
//! together. In a *differenced* row each sample but the first is stored minus the one before it.
//! PXR24 leaves out the lowest plane of its floats, which is zero.
//!
//! ```text
//! row       a0 a1 a2 a3  b0 b1 b2 b3  c0 c1 c2 c3
//! planes    a0 b0 c0 | a1 b1 c1 | a2 b2 c2 | a3 b3 c3
//! ```

use fearless_simd::{Simd, prelude::*, u8x32, u16x16, u32x8};

use crate::base::simd::{Cpu, dispatch, riffle, unriffle};

/// The samples that a kernel takes at once: a vector of each plane.
const STEP: usize = 32;

/// Fills the planes from a row with samples of `size` bytes.
#[inline]
pub(super) fn split<'a>(
    cpu: Cpu,
    row: &[u8],
    size: usize,
    differenced: bool,
    planes: impl ExactSizeIterator<Item = &'a mut [u8]>,
) {
    dispatch!(cpu, simd => match (size, planes.len()) {
        (2, _) => split_row::<_, 2, 2>(simd, row, differenced, array(planes)),
        (_, 3) => split_row::<_, 4, 3>(simd, row, differenced, array(planes)),
        _ => split_row::<_, 4, 4>(simd, row, differenced, array(planes)),
    });
}

/// Undoes [`split`].
#[inline]
pub(super) fn join<'a>(
    cpu: Cpu,
    planes: impl ExactSizeIterator<Item = &'a [u8]>,
    differenced: bool,
    size: usize,
    row: &mut [u8],
) {
    dispatch!(cpu, simd => match (size, planes.len()) {
        (2, _) => join_row::<_, 2, 2>(simd, array(planes), differenced, row),
        (_, 3) => join_row::<_, 4, 3>(simd, array(planes), differenced, row),
        _ => join_row::<_, 4, 4>(simd, array(planes), differenced, row),
    });
}

#[inline(always)]
fn array<T, const N: usize>(mut planes: impl Iterator<Item = T>) -> [T; N] {
    std::array::from_fn(|_| planes.next().expect("there are that many planes"))
}

/// A sample of `N` bytes, or 0 if there is none at that index.
#[inline(always)]
fn sample<const N: usize>(row: &[u8], index: usize) -> u32 {
    let bytes = row.as_chunks::<N>().0.get(index).unwrap_or(&[0; N]);
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

/// In lanes of `N` bytes.
#[inline(always)]
fn add<S: Simd, const N: usize>(a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    match N {
        1 => a + b,
        2 => (a.bitcast::<u16x16<S>>() + b.bitcast::<u16x16<S>>()).bitcast(),
        _ => (a.bitcast::<u32x8<S>>() + b.bitcast::<u32x8<S>>()).bitcast(),
    }
}

#[inline(always)]
fn subtract<S: Simd, const N: usize>(a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    match N {
        2 => (a.bitcast::<u16x16<S>>() - b.bitcast::<u16x16<S>>()).bitcast(),
        _ => (a.bitcast::<u32x8<S>>() - b.bitcast::<u32x8<S>>()).bitcast(),
    }
}

/// Keeps the upper `P` of each sample's `N` bytes.
#[inline(always)]
fn split_row<S: Simd, const N: usize, const P: usize>(
    simd: S,
    row: &[u8],
    differenced: bool,
    mut planes: [&mut [u8]; P],
) {
    let samples = row.len() / N;
    let zero = u8x32::splat(simd, 0);
    // A step reads the sample before its first, so sample 0 cannot be part of one. The index before
    // it wraps round to one that does not exist, which reads as 0.
    let scalar_count = if samples > STEP { 1 } else { samples };
    for at in 0..scalar_count {
        let before = if differenced { sample::<N>(row, at.wrapping_sub(1)) } else { 0 };
        let bytes = sample::<N>(row, at).wrapping_sub(before).to_le_bytes();
        planes.iter_mut().zip(&bytes[N - P..]).for_each(|(plane, &byte)| plane[at] = byte);
    }
    for at in (scalar_count..samples).step_by(STEP) {
        // The last step overlaps the one before it.
        let at = at.min(samples - STEP);
        let window = &row[N * (at - 1)..][..N * (STEP + 1)];
        let mut vectors = [zero; N];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = u8x32::from_slice(simd, &window[STEP * index + N..][..STEP]);
            if differenced {
                let before = u8x32::from_slice(simd, &window[STEP * index..][..STEP]);
                *vector = subtract::<S, N>(*vector, before);
            }
        }
        for _ in 0..N / 2 {
            vectors = unriffle(vectors);
        }
        for (vector, plane) in vectors[N - P..].iter().zip(&mut planes) {
            vector.store_slice(&mut plane[at..][..STEP]);
        }
    }
}

#[inline(always)]
fn join_row<S: Simd, const N: usize, const P: usize>(
    simd: S,
    planes: [&[u8]; P],
    differenced: bool,
    row: &mut [u8],
) {
    let samples = row.len() / N;
    let zero = u8x32::splat(simd, 0);
    let mut sums = RunningSums::after(zero);
    for (step, target) in row.chunks_exact_mut(N * STEP).enumerate() {
        let mut vectors = [zero; N];
        for (vector, plane) in vectors[N - P..].iter_mut().zip(planes) {
            *vector = u8x32::from_slice(simd, &plane[STEP * step..][..STEP]);
        }
        for _ in 0..N / 2 {
            vectors = riffle(vectors);
        }
        for (index, &vector) in vectors.iter().enumerate() {
            let vector = if differenced { sums.next::<N>(vector) } else { vector };
            vector.store_slice(&mut target[STEP * index..][..STEP]);
        }
    }
    let done = samples / STEP * STEP;
    let mut value = sample::<N>(row, done.wrapping_sub(1));
    for at in done..samples {
        let stored = planes.iter().rev().fold(0, |value, plane| value << 8 | u32::from(plane[at]));
        let stored = stored << (8 * (N - P));
        value = if differenced { value.wrapping_add(stored) } else { stored };
        row[N * at..][..N].copy_from_slice(&value.to_le_bytes()[..N]);
    }
}

/// A sample is the one a vector earlier plus the differences since. Their sum comes from doubling a
/// sliding window, so that only one addition waits for the step before.
pub(super) struct RunningSums<S: Simd> {
    /// The last vector at each width of the window.
    windows: [u8x32<S>; 4],
    total: u8x32<S>,
}

impl<S: Simd> RunningSums<S> {
    /// Every sample of `total` is the one before the first.
    #[inline(always)]
    pub fn after(total: u8x32<S>) -> Self {
        Self { windows: [u8x32::splat(total.simd, 0); 4], total }
    }

    /// The samples of `N` bytes for a vector of differences. With 1, they are pairs of bytes that
    /// are summed apart, as in the byte filter.
    #[inline(always)]
    pub fn next<const N: usize>(&mut self, mut sums: u8x32<S>) -> u8x32<S> {
        use std::mem::replace;
        let [two, four, eight, sixteen] = &mut self.windows;
        if N <= 2 {
            sums = add::<S, N>(sums, replace(two, sums).slide::<30>(sums));
        }
        sums = add::<S, N>(sums, replace(four, sums).slide::<28>(sums));
        sums = add::<S, N>(sums, replace(eight, sums).slide::<24>(sums));
        sums = add::<S, N>(sums, replace(sixteen, sums).slide::<16>(sums));
        self.total = add::<S, N>(self.total, sums);
        self.total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;

    #[test]
    fn rows_of_every_length_give_the_planes_of_a_plain_loop_and_come_back() {
        let random = &mut Random(1);
        for (length, differenced) in (1..100).flat_map(|length| [(length, false), (length, true)]) {
            for (size, count) in [(2, 2), (4, 3), (4, 4)] {
                let mut sample = |_| (random.next() as u32) << (8 * (size - count));
                let samples: Vec<u32> = (0..length).map(&mut sample).collect();
                let row: Vec<u8> = samples
                    .iter()
                    .flat_map(|sample| sample.to_le_bytes()[..size].to_vec())
                    .collect();
                let before = |at: usize| if differenced && at > 0 { samples[at - 1] } else { 0 };
                let byte =
                    |plane, at: usize| samples[at].wrapping_sub(before(at)).to_le_bytes()[plane];
                let expected: Vec<u8> = (size - count..size)
                    .flat_map(|plane: usize| (0..length).map(move |at| byte(plane, at)))
                    .collect();
                for cpu in every_cpu() {
                    let mut planes = vec![7; count * length];
                    let mut back = vec![7; row.len()];
                    split(cpu, &row, size, differenced, planes.chunks_mut(length));
                    assert_eq!(planes, expected);
                    join(cpu, planes.chunks(length), differenced, size, &mut back);
                    assert_eq!(back, row);
                }
            }
        }
    }
}
