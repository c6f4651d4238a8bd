//! PXR24: floats rounded to 24 bits, differences along each row, then deflate.
//!
//! Each sample becomes an integer of two bytes (`f16`), three (`f32`) or four (`u32`), from which
//! the one to its left is subtracted. A row of those is stored as byte planes, the most significant
//! first. The rows follow each other in raw order, and are deflated together.

use fearless_simd::{Simd, prelude::*, u16x16, u32x8};

use super::deflate::{Deflater, Inflater};
use super::{Codec, Packed, Row, Rows, RowsMut, Settings, Shape};
use crate::error::Result;
use crate::simd::{Cpu, dispatch};
use crate::{SampleType, memory};

pub(super) fn new(cpu: Cpu) -> Result<Box<dyn Codec>> {
    let (inflater, deflater) = (Inflater::new(cpu), Deflater::new(cpu));
    Ok(Box::new(Pxr24 { cpu, inflater, deflater, planes: Vec::new(), seams: Vec::new() }))
}

struct Pxr24 {
    cpu: Cpu,
    inflater: Inflater,
    deflater: Deflater,
    planes: Vec<u8>,
    seams: Vec<usize>,
}

impl Codec for Pxr24 {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let shape = &chunk.shape;
        let mut rest = self.inflater.inflate(chunk.payload, planes_size(shape))?;
        for row in shape.rows() {
            let planes;
            (planes, rest) = rest.split_at(row.samples * plane_count(shape, row));
            let Some(rows) = &mut rows[row.channel] else { continue };
            dispatch!(self.cpu, simd => match shape.channels[row.channel].sample_type {
                SampleType::F16 => join_halves(simd, planes, rows.row(row.index)),
                SampleType::F32 => join_words::<_, 3>(simd, planes, rows.row(row.index)),
                SampleType::U32 => join_words::<_, 4>(simd, planes, rows.row(row.index)),
            });
        }
        Ok(())
    }

    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
    ) -> Result<Option<&[u8]>> {
        let all = memory::scratch(&mut self.planes, planes_size(shape))?;
        let mut start = 0;
        self.seams.clear();
        for row in shape.rows() {
            let (rows, count) = (&rows[row.channel], plane_count(shape, row));
            let planes = &mut all[start..][..row.samples * count];
            dispatch!(self.cpu, _ => match shape.channels[row.channel].sample_type {
                SampleType::F16 => split::<u16, 2>(rows.row(row.index), u32::from, planes),
                SampleType::F32 => split::<u32, 3>(rows.row(row.index), round_to_24_bits, planes),
                SampleType::U32 => split::<u32, 4>(rows.row(row.index), |bits| bits, planes),
            });
            memory::reserve(&mut self.seams, count)?;
            self.seams.extend((0..count).map(|plane| start + plane * row.samples));
            start += planes.len();
        }
        let level = settings.level.map(|level| level as u8);
        self.deflater.deflate(all, &self.seams, level).map(Some)
    }
}

fn plane_count(shape: &Shape, row: Row) -> usize {
    match shape.channels[row.channel].sample_type {
        SampleType::F32 => 3,
        _ => row.sample_size,
    }
}

/// The size of a chunk before deflate.
fn planes_size(shape: &Shape) -> usize {
    shape.rows().map(|row| row.samples * plane_count(shape, row)).sum()
}

/// Ties go away from zero. Finite values stay finite, and NaNs stay NaNs.
#[inline(always)]
fn round_to_24_bits(bits: u32) -> u32 {
    const INFINITY: u32 = 0x7F_8000;
    let magnitude = bits & 0x7FFF_FFFF;
    let rounded = if magnitude < INFINITY << 8 {
        ((magnitude + 0x80) >> 8).min(INFINITY - 1)
    } else {
        (magnitude >> 8).max(INFINITY + u32::from(magnitude > INFINITY << 8))
    };
    (bits >> 31) << 23 | rounded
}

/// Writes the `N` planes of a row's differences.
#[inline(always)]
fn split<T: Copy, const N: usize>(row: &[T], integer: impl Fn(T) -> u32, planes: &mut [u8]) {
    /// Short enough for the stack, long enough for the loops to be vectorised.
    const STEP: usize = 256;
    let mut integers = [0; STEP + 1];
    for (start, samples) in (0..).step_by(STEP).zip(row.chunks(STEP)) {
        integers[0] = integers[STEP];
        for (slot, &sample) in integers[1..].iter_mut().zip(samples) {
            *slot = integer(sample);
        }
        for plane in 0..N {
            let bytes = &mut planes[plane * row.len() + start..][..samples.len()];
            for ((byte, left), right) in bytes.iter_mut().zip(&integers).zip(&integers[1..]) {
                *byte = (right.wrapping_sub(*left) >> (8 * (N - 1 - plane))) as u8;
            }
        }
    }
}

/// Undoes [`split`] for two planes. The sums are made as in the byte filter.
#[inline(always)]
fn join_halves<S: Simd>(simd: S, planes: &[u8], row: &mut [u16]) {
    let (high, low) = planes.split_at(row.len());
    for ((sample, &high), &low) in row.iter_mut().zip(high).zip(low) {
        *sample = u16::from_le_bytes([low, high]);
    }
    let (steps, rest) = row.as_chunks_mut::<16>();
    let mut sums = u16x16::splat(simd, 0);
    let mut before = [sums; 4];
    for samples in steps {
        let one = u16x16::load_array_ref(simd, samples);
        let two = one + before[0].slide::<15>(one);
        let four = two + before[1].slide::<14>(two);
        let eight = four + before[2].slide::<12>(four);
        sums += eight + before[3].slide::<8>(eight);
        before = [one, two, four, eight];
        sums.store_array(samples);
    }
    let mut sum = sums[15];
    for sample in rest {
        sum = sum.wrapping_add(*sample);
        *sample = sum;
    }
}

/// Undoes [`split`] for `N` planes, which fill the upper bytes of each sample.
#[inline(always)]
fn join_words<S: Simd, const N: usize>(simd: S, planes: &[u8], row: &mut [u32]) {
    let planes: [&[u8]; N] = std::array::from_fn(|plane| &planes[plane * row.len()..][..row.len()]);
    for (at, sample) in row.iter_mut().enumerate() {
        *sample =
            (0..N).fold(0, |bits, plane| bits | u32::from(planes[plane][at]) << (24 - 8 * plane));
    }
    let (steps, rest) = row.as_chunks_mut::<8>();
    let mut sums = u32x8::splat(simd, 0);
    let mut before = [sums; 3];
    for samples in steps {
        let one = u32x8::load_array_ref(simd, samples);
        let two = one + before[0].slide::<7>(one);
        let four = two + before[1].slide::<6>(two);
        sums += four + before[2].slide::<4>(four);
        before = [one, two, four];
        sums.store_array(samples);
    }
    let mut sum = sums[7];
    for sample in rest {
        sum = sum.wrapping_add(*sample);
        *sample = sum;
    }
}
