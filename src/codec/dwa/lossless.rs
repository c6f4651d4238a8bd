//! The lossless channels, each as one array. The plain section has whole samples. The RLE section
//! has byte [`planes`].
//!
//! A channel of two rows with the halves `Aa Bb` and `Cc Dd`, whose high bytes are the capitals:
//!
//! ```text
//! plain   a A b B c C d D
//! RLE     a b c d A B C D
//! ```

use super::rules::plane_size;
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::Cpu;
use crate::codec::{Rows, RowsMut, Shape, planes};

#[derive(Clone, Copy)]
pub(super) enum Arrangement {
    Samples,
    Bytes,
}

/// Every `step`th row of the channels, in `scratch`.
pub(super) fn gather<'a>(
    cpu: Cpu,
    shape: &Shape,
    (channels, order): (&[usize], Arrangement),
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
        let width = shape.grid(channel).0;
        let size = shape.channels[channel].sample_type.size();
        for y in 0..height(channel) {
            let row = rows[channel].row(y * step);
            match order {
                Arrangement::Samples => array[y * row.len()..][..row.len()].copy_from_slice(row),
                Arrangement::Bytes => {
                    let plane_rows = array.chunks_exact_mut(width * height(channel));
                    planes::split(
                        cpu,
                        row,
                        size,
                        false,
                        plane_rows.map(|plane| &mut plane[y * width..][..width]),
                    );
                }
            }
        }
    }
    Ok(section)
}

/// Fills the wanted rows from `section`, which is exactly as large as the channels.
pub(super) fn scatter(
    cpu: Cpu,
    shape: &Shape,
    (channels, order): (&[usize], Arrangement),
    mut section: &[u8],
    rows: &mut [Option<RowsMut>],
) {
    for &channel in channels {
        let array;
        (array, section) = section.split_at(plane_size(shape, channel));
        let Some(rows) = &mut rows[channel] else { continue };
        let (width, height) = shape.grid(channel);
        let size = shape.channels[channel].sample_type.size();
        for y in 0..height {
            let row = rows.row(y);
            match order {
                Arrangement::Samples => row.copy_from_slice(&array[y * row.len()..][..row.len()]),
                Arrangement::Bytes => {
                    let plane_rows = array.chunks_exact(width * height);
                    planes::join(
                        cpu,
                        plane_rows.map(|plane| &plane[y * width..][..width]),
                        false,
                        size,
                        row,
                    );
                }
            }
        }
    }
}
