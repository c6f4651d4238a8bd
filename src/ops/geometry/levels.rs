//! Making the smaller levels of a mip or rip map.
//!
//! Each level is the one before it under a box filter. Where a size is odd, a box covers parts of
//! up to three samples, which are weighted by how much; so every level keeps the image's mean.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::Tiles;
use crate::image::layer::zeroed_channels;
use crate::image::{Channel, Layer};
use crate::ops::fill_rows;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::rows::{BLOCK, convert};

/// The first of the samples under box `index`, and their weights, when `from` become `to`.
#[derive(Clone, Copy)]
struct Taps {
    first: usize,
    count: usize,
    weights: [f32; 3],
}

impl Taps {
    fn new(index: usize, from: usize, to: usize) -> Self {
        // In these units a sample is `to` long and a box `from`.
        let (from, to) = (from as u64, to as u64);
        let (start, end) = (index as u64 * from, (index as u64 + 1) * from);
        let first = start / to;
        let weights = [0, 1, 2].map(|nth| {
            let covered =
                end.min((first + nth + 1) * to).saturating_sub(start.max((first + nth) * to));
            covered as f32 / from as f32
        });
        Self { first: first as usize, count: (end.div_ceil(to) - first) as usize, weights }
    }
}

/// One row of the next level, `BLOCK` samples at a time. Samples that no box covers are not read, so
/// an infinity does not spread as `0 * inf` would.
#[inline(always)]
fn filter_row(cpu: Cpu, source: &Channel, columns: &[Taps], rows: Taps, target: &mut [u8]) {
    let (sample_type, size) = (source.sample_type(), source.sample_type().size());
    let (mut line, mut sums, mut result) = ([0f32; 3 * BLOCK], [0f32; 3 * BLOCK], [0f32; BLOCK]);
    for (columns, target) in columns.chunks(BLOCK).zip(target.chunks_mut(BLOCK * size)) {
        let (start, last) = (columns[0].first, columns[columns.len() - 1]);
        let length = last.first + last.count - start;
        let (line, sums, result) =
            (&mut line[..length], &mut sums[..length], &mut result[..columns.len()]);
        sums.fill(0.0);
        for (y, &weight) in (rows.first..).zip(&rows.weights[..rows.count]) {
            convert(
                cpu,
                sample_type,
                &source.row(y)[start * size..][..length * size],
                SampleType::F32,
                cast_slice_mut(line),
            );
            sums.iter_mut().zip(&*line).for_each(|(sum, value)| *sum += weight * value);
        }
        if length == 2 * columns.len() && source.width().is_multiple_of(2) {
            for (mean, [left, right]) in result.iter_mut().zip(sums.as_chunks().0) {
                *mean = 0.5 * left + 0.5 * right;
            }
        } else {
            for (mean, taps) in result.iter_mut().zip(columns) {
                let covered = sums[taps.first - start..][..taps.count].iter().zip(taps.weights);
                *mean = covered.map(|(sum, weight)| sum * weight).sum();
            }
        }
        convert(cpu, SampleType::F32, cast_slice(result), sample_type, target);
    }
}

impl Layer {
    /// Stores the layer as these tiles, and makes the levels that they call for with a box filter.
    /// Ids and their coverage are not blended: they keep one sample of each box.
    ///
    /// ```
    /// use exrkit::{Image, Level, LevelMode, Rounding, Tiles};
    ///
    /// let mut image = Image::read("test-images/scene-zip.exr")?;
    /// let layer = image.layer_mut(0)?;
    /// layer.generate_levels(Tiles::new(64, 64).with_levels(LevelMode::Mip, Rounding::Down))?;
    /// assert_eq!(layer.level(Level::mip(1))?.width(), layer.width() / 2);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a channel is subsampled, a side of the tiles is 0, or there is no memory.
    pub fn generate_levels(&mut self, tiles: Tiles) -> Result<()> {
        let mut header = self.header().clone();
        header.set_tiles(Some(tiles))?;
        header.outdate_since(self.header(), None);
        let mut smaller = Vec::<Vec<Channel>>::new();
        for (level, window) in header.levels().skip(1) {
            // A rip map starts each row of levels from the one above; all else follows on.
            let before = if level.x() == 0 {
                header.find_level(Level::rip(0, level.y() - 1))?.0
            } else {
                smaller.len()
            };
            let sources = before.checked_sub(1).map_or(self.channels(), |index| &smaller[index]);
            let (width, height) = (sources[0].width(), sources[0].height());
            let columns: Vec<_> =
                (0..window.width()).map(|x| Taps::new(x, width, window.width())).collect();
            let mut channels = zeroed_channels(&header, window)?;
            fill_rows(&mut channels, |at, y, row| {
                let (source, rows, cpu) =
                    (&sources[at], Taps::new(y, height, window.height()), Cpu::new());
                if !header.meanings()[at].role().is_id() {
                    return dispatch!(cpu, _ => filter_row(cpu, source, &columns, rows, row));
                }
                let size = source.sample_type().size();
                for (sample, taps) in row.chunks_exact_mut(size).zip(&columns) {
                    sample.copy_from_slice(&source.row(rows.first)[taps.first * size..][..size]);
                }
            })?;
            smaller.push(channels);
        }
        (self.0.header, self.0.smaller) = (header, smaller);
        Ok(())
    }
}
