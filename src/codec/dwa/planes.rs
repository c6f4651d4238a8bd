//! The lossless channels, each as one array. The plain section has whole samples. The RLE section
//! has a plane for each byte of the sample, the least significant first.

use super::rules::plane_size;
use crate::codec::{Rows, RowsMut, Shape};
use crate::error::Result;
use crate::memory;
use crate::simd::{Cpu, dispatch};

#[derive(Clone, Copy)]
pub(super) enum Order {
    Samples,
    Bytes,
}

impl Order {
    fn planes(self, shape: &Shape, channel: usize) -> usize {
        match self {
            Self::Samples => 1,
            Self::Bytes => shape.channels[channel].sample_type.size(),
        }
    }
}

/// Every `step`th row of the channels, in `scratch`.
pub(super) fn gather<'a>(
    cpu: Cpu,
    shape: &Shape,
    (channels, order): (&[usize], Order),
    (rows, step): (&[Rows], usize),
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let height = |channel| shape.grid(channel).1.div_ceil(step);
    let size = |channel| {
        shape.grid(channel).0 * height(channel) * shape.channels[channel].sample_type.size()
    };
    let section = memory::scratch(scratch, channels.iter().copied().map(size).sum())?;
    let mut rest = &mut *section;
    for &channel in channels {
        let array;
        (array, rest) = rest.split_at_mut(size(channel));
        let rows = &rows[channel];
        dispatch!(cpu, _ => for y in 0..height(channel) {
            match order.planes(shape, channel) {
                1 => split::<1>(rows.row(y * step), y, array),
                2 => split::<2>(rows.row(y * step), y, array),
                _ => split::<4>(rows.row(y * step), y, array),
            }
        });
    }
    Ok(section)
}

/// Fills the wanted rows from `section`, which is exactly as large as the channels.
pub(super) fn scatter(
    cpu: Cpu,
    shape: &Shape,
    (channels, order): (&[usize], Order),
    mut section: &[u8],
    rows: &mut [Option<RowsMut>],
) {
    for &channel in channels {
        let array;
        (array, section) = section.split_at(plane_size(shape, channel));
        let Some(rows) = &mut rows[channel] else { continue };
        dispatch!(cpu, _ => for y in 0..shape.grid(channel).1 {
            match order.planes(shape, channel) {
                1 => join::<1>(array, y, rows.row(y)),
                2 => join::<2>(array, y, rows.row(y)),
                _ => join::<4>(array, y, rows.row(y)),
            }
        });
    }
}

#[inline(always)]
fn split<const N: usize>(row: &[[u8; N]], y: usize, array: &mut [u8]) {
    let size = array.len() / N;
    for plane in 0..N {
        for (byte, sample) in array[plane * size + y * row.len()..].iter_mut().zip(row) {
            *byte = sample[plane];
        }
    }
}

#[inline(always)]
fn join<const N: usize>(array: &[u8], y: usize, row: &mut [[u8; N]]) {
    let (size, width) = (array.len() / N, row.len());
    let planes: [_; N] = std::array::from_fn(|plane| &array[plane * size + y * width..][..width]);
    for (x, sample) in row.iter_mut().enumerate() {
        *sample = planes.map(|plane| plane[x]);
    }
}
