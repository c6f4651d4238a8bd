//! What a frame holds: a segment for the 2-byte samples, then one for the 4-byte samples.
//!
//! A segment is its size in 8 bytes, then a plane for each byte of the samples, least significant
//! first. Each plane runs through all the segment's rows in raw order. An empty segment is left
//! out, size and all. If rows are differenced, each sample but a row's first is stored minus the
//! one before it.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u8x32, u16x16, u32x8};

use crate::codec::{Rows, RowsMut, Shape};
use crate::error::{Result, ensure};
use crate::simd::{Cpu, dispatch};

const SIZE_FIELD: usize = 8;

/// Where the segments of a chunk lie.
pub(super) struct Layout([Segment; 2]);

#[derive(Clone, Copy)]
struct Segment {
    sample_size: usize,
    samples: usize,
    /// Of the first plane.
    start: usize,
}

impl Segment {
    fn bytes(self) -> Range<usize> {
        self.start..self.start + self.sample_size * self.samples
    }

    fn size_field(self) -> Range<usize> {
        self.start - SIZE_FIELD..self.start
    }
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let mut end = 0;
        Self([2, 4].map(|sample_size| {
            let rows = shape.rows().filter(|row| row.sample_size == sample_size);
            let samples = rows.map(|row| row.samples).sum();
            let start = end + if samples > 0 { SIZE_FIELD } else { 0 };
            end = start + sample_size * samples;
            Segment { sample_size, samples, start }
        }))
    }

    pub fn size(&self) -> usize {
        self.0[1].bytes().end
    }

    fn segments(&self) -> impl Iterator<Item = Segment> {
        self.0.into_iter().filter(|segment| segment.samples > 0)
    }

    /// Where each plane ends.
    pub fn plane_ends(&self) -> impl Iterator<Item = usize> {
        self.segments().flat_map(|Segment { sample_size, samples, start }| {
            (1..=sample_size).map(move |planes| start + planes * samples)
        })
    }

    /// Fills [`Layout::size`] bytes.
    pub fn split(
        &self,
        cpu: Cpu,
        shape: &Shape,
        rows: &[Rows],
        differenced: bool,
        content: &mut [u8],
    ) {
        for segment in self.segments() {
            let size = segment.bytes().len() as u64;
            content[segment.size_field()].copy_from_slice(&size.to_le_bytes());
            let (planes, mut done) = (&mut content[segment.bytes()], 0);
            for row in shape.rows().filter(|row| row.sample_size == segment.sample_size) {
                let (source, span) = (rows[row.channel].row(row.index), done..done + row.samples);
                let planes = planes.chunks_exact_mut(segment.samples);
                let planes = planes.map(|plane| &mut plane[span.clone()]);
                dispatch!(cpu, simd => match row.sample_size {
                    2 => split_row::<_, 2>(simd, source, differenced, array(planes)),
                    _ => split_row::<_, 4>(simd, source, differenced, array(planes)),
                });
                done = span.end;
            }
        }
    }

    /// Fills the wanted rows from [`Layout::size`] bytes.
    pub fn join(
        &self,
        cpu: Cpu,
        shape: &Shape,
        content: &[u8],
        differenced: bool,
        rows: &mut [Option<RowsMut>],
    ) -> Result<()> {
        for segment in self.segments() {
            let (planes, mut done) = (&content[segment.bytes()], 0);
            let stated: u64 = bytemuck::pod_read_unaligned(&content[segment.size_field()]);
            ensure!(
                stated == planes.len() as u64,
                Invalid,
                "{stated} bytes of {}-byte samples declared, but the chunk has {}",
                segment.sample_size,
                planes.len()
            );
            for row in shape.rows().filter(|row| row.sample_size == segment.sample_size) {
                let span = done..done + row.samples;
                done = span.end;
                let Some(rows) = &mut rows[row.channel] else { continue };
                let planes = planes.chunks_exact(segment.samples).map(|plane| &plane[span.clone()]);
                let target = rows.row(row.index);
                dispatch!(cpu, simd => match row.sample_size {
                    2 => join_row::<_, 2>(simd, array(planes), differenced, target),
                    _ => join_row::<_, 4>(simd, array(planes), differenced, target),
                });
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn array<T, const N: usize>(mut planes: impl Iterator<Item = T>) -> [T; N] {
    std::array::from_fn(|_| planes.next().expect("a sample has a plane for each byte"))
}

/// The samples that a kernel takes at once: a vector of each plane.
const STEP: usize = 32;

/// A sample of `N` bytes, or 0 if there is none at that index.
#[inline(always)]
fn sample<const N: usize>(row: &[u8], index: usize) -> u32 {
    let bytes = row.as_chunks::<N>().0.get(index).unwrap_or(&[0; N]);
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

#[inline(always)]
fn add<S: Simd, const N: usize>(a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    match N {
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

#[inline(always)]
fn split_row<S: Simd, const N: usize>(
    simd: S,
    row: &[u8],
    differenced: bool,
    mut planes: [&mut [u8]; N],
) {
    let (samples, zero) = (row.len() / N, u8x32::splat(simd, 0));
    let singly = if samples > STEP { 1 } else { samples };
    for at in 0..singly {
        let before = if differenced { sample::<N>(row, at.wrapping_sub(1)) } else { 0 };
        let bytes = sample::<N>(row, at).wrapping_sub(before).to_le_bytes();
        planes.iter_mut().zip(bytes).for_each(|(plane, byte)| plane[at] = byte);
    }
    for at in (singly..samples).step_by(STEP) {
        // The last step overlaps the one before it.
        let at = at.min(samples - STEP);
        let (window, mut vectors) = (&row[N * (at - 1)..][..N * (STEP + 1)], [zero; N]);
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = u8x32::from_slice(simd, &window[STEP * index + N..][..STEP]);
            if differenced {
                let before = u8x32::from_slice(simd, &window[STEP * index..][..STEP]);
                *vector = subtract::<S, N>(*vector, before);
            }
        }
        for _ in 0..N / 2 {
            let mixed = vectors;
            for pair in 0..N / 2 {
                (vectors[pair], vectors[N / 2 + pair]) =
                    mixed[2 * pair].deinterleave(mixed[2 * pair + 1]);
            }
        }
        for (vector, plane) in vectors.iter().zip(&mut planes) {
            vector.store_slice(&mut plane[at..][..STEP]);
        }
    }
}

#[inline(always)]
fn join_row<S: Simd, const N: usize>(
    simd: S,
    planes: [&[u8]; N],
    differenced: bool,
    row: &mut [u8],
) {
    let (samples, zero) = (row.len() / N, u8x32::splat(simd, 0));
    let mut sums = RunningSums([zero; 5]);
    for (step, target) in row.chunks_exact_mut(N * STEP).enumerate() {
        let mut vectors = [zero; N];
        for (vector, plane) in vectors.iter_mut().zip(planes) {
            *vector = u8x32::from_slice(simd, &plane[STEP * step..][..STEP]);
        }
        for _ in 0..N / 2 {
            let apart = vectors;
            for pair in 0..N / 2 {
                (vectors[2 * pair], vectors[2 * pair + 1]) =
                    apart[pair].interleave(apart[N / 2 + pair]);
            }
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
        value = if differenced { value.wrapping_add(stored) } else { stored };
        row[N * at..][..N].copy_from_slice(&value.to_le_bytes()[..N]);
    }
}

/// A sample is the one a vector earlier plus the differences since. Their sum comes from doubling a
/// sliding window, for which this keeps the last vector of each stage.
struct RunningSums<S: Simd>([u8x32<S>; 5]);

impl<S: Simd> RunningSums<S> {
    #[inline(always)]
    fn next<const N: usize>(&mut self, mut sums: u8x32<S>) -> u8x32<S> {
        use std::mem::replace;
        let [two, four, eight, sixteen, total] = &mut self.0;
        if N == 2 {
            sums = add::<S, N>(sums, replace(two, sums).slide::<30>(sums));
        }
        sums = add::<S, N>(sums, replace(four, sums).slide::<28>(sums));
        sums = add::<S, N>(sums, replace(eight, sums).slide::<24>(sums));
        sums = add::<S, N>(sums, replace(sixteen, sums).slide::<16>(sums));
        *total = add::<S, N>(*total, sums);
        *total
    }
}
