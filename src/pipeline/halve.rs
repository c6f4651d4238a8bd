//! Making the smaller levels of a mip or rip map.
//!
//! Each level is the one before it under a box filter. Where a size is odd, a box covers parts of
//! up to three samples, which are weighted by how much; so every level keeps the image's mean.
//!
//! ```text
//! 5 samples   |   0   |   1   |   2   |   3   |   4   |
//! 2 boxes     |  2/5     2/5   1/5|1/5   2/5     2/5  |
//! ```

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Inputs, Operation, Output};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::Header;
use crate::image::Channel;
use crate::image::rows::fill_rows_with;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::rows::{BLOCK, convert};

/// The most samples under a box, each way.
const MOST_TAPS: usize = 3;

/// The first of the samples under box `index`, and their weights, when `from` become `to`.
#[derive(Clone, Copy)]
struct Taps {
    first: usize,
    count: usize,
    weights: [f32; MOST_TAPS],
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

/// Working memory for a block of a row.
struct Lines {
    /// One row of the larger level.
    line: [f32; MOST_TAPS * BLOCK],
    /// The weighted sum of its rows under a box.
    sums: [f32; MOST_TAPS * BLOCK],
    means: [f32; BLOCK],
}

/// One row of the next level, `BLOCK` samples at a time. Samples that no box covers are not read, so
/// an infinity does not spread as `0 * inf` would.
#[inline(always)]
fn filter_row(
    cpu: Cpu,
    source: &Channel,
    columns: &[Taps],
    rows: Taps,
    has_even_width: bool,
    Lines { line, sums, means }: &mut Lines,
    target: &mut [u8],
) {
    let sample_type = source.sample_type();
    let size = sample_type.size();
    for (columns, target) in columns.chunks(BLOCK).zip(target.chunks_mut(BLOCK * size)) {
        let start = columns[0].first;
        let last = columns[columns.len() - 1];
        let length = last.first + last.count - start;
        let line = &mut line[..length];
        let sums = &mut sums[..length];
        let means = &mut means[..columns.len()];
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
        if length == 2 * columns.len() && has_even_width {
            for (mean, [left, right]) in means.iter_mut().zip(sums.as_chunks().0) {
                *mean = 0.5 * left + 0.5 * right;
            }
        } else {
            for (mean, taps) in means.iter_mut().zip(columns) {
                let covered = sums[taps.first - start..][..taps.count].iter().zip(taps.weights);
                *mean = covered.map(|(sum, weight)| sum * weight).sum();
            }
        }
        convert(cpu, SampleType::F32, cast_slice(means), sample_type, target);
    }
}

/// One row of the next level for ids, which cannot be blended: each box keeps its first sample.
fn pick_row(source: &Channel, columns: &[Taps], rows: Taps, target: &mut [u8]) {
    fn pick<W: Pod>(source: &[u8], columns: &[Taps], target: &mut [u8]) {
        let source: &[W] = cast_slice(source);
        cast_slice_mut(target)
            .iter_mut()
            .zip(columns)
            .for_each(|(sample, taps)| *sample = source[taps.first]);
    }
    match source.sample_type().size() {
        2 => pick::<u16>(source.row(rows.first), columns, target),
        _ => pick::<u32>(source.row(rows.first), columns, target),
    }
}

/// Makes every level that `header` declares from the full one, which is the first of the result. `halve` gets
/// the operation for a level, and the larger level to apply it to.
pub(crate) fn all_levels<T>(
    header: &Header,
    full: T,
    halve: impl Fn(Halve, &T) -> Result<T>,
) -> Result<Vec<T>> {
    ensure!(!header.is_deep(), Argument, "levels cannot be generated for deep data");
    let mut levels = vec![full];
    for (level, window) in header.levels().skip(1) {
        // A rip map starts each row of levels from the one above; all else follows on.
        let larger = match level.x() {
            0 => header.find_level(Level::rip(0, level.y() - 1))?.0,
            _ => levels.len() - 1,
        };
        let operation = Halve { meanings: header.clone(), from: Rect::default(), to: window };
        levels.push(halve(operation, &levels[larger])?);
    }
    Ok(levels)
}

/// Makes a level from the one before it.
pub(crate) struct Halve {
    /// The header of the whole part, which tells the ids.
    meanings: Header,
    from: Rect,
    to: Rect,
}

impl Halve {
    /// The taps of a band's columns and of its rows, counted from the corner of the larger level.
    fn taps(&self, band: Rect) -> [impl DoubleEndedIterator<Item = Taps> + Clone; 2] {
        let (x, y) = self.to.offset_of(band);
        let along = |range: Range<usize>, from, to| range.map(move |at| Taps::new(at, from, to));
        [
            along(x..x + band.width(), self.from.width(), self.to.width()),
            along(y..y + band.height(), self.from.height(), self.to.height()),
        ]
    }
}

impl Operation for Halve {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        self.from = inputs[0].data_window();
        inputs[0].for_cut(self.to)
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        let [xs, ys] = self.taps(band).map(|mut taps| {
            let start = taps.clone().next().map_or(0, |taps| taps.first);
            start..taps.next_back().map_or(0, |taps| taps.first + taps.count)
        });
        self.from.part(xs, ys)
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let sources = inputs.part(0)?.as_band().channels;
        let [columns, rows] = self.taps(output.rect()).map(|taps| {
            // The input starts with the first sample that is needed.
            let start = taps.clone().next().map_or(0, |taps| taps.first);
            taps.map(|taps| Taps { first: taps.first - start, ..taps }).collect::<Vec<_>>()
        });
        let is_id = |source: &Channel| Ok(self.meanings.meaning(source.name())?.role().is_id());
        let are_ids = sources.iter().map(is_id).collect::<Result<Vec<_>>>()?;
        let has_even_width = self.from.width().is_multiple_of(2);
        let cpu = Cpu::new();
        let columns = &columns;
        let rows = &rows;
        let prepare = |at: usize| {
            let source = &sources[at];
            let is_id = are_ids[at];
            let mut lines = Lines { line: [0.0; _], sums: [0.0; _], means: [0.0; _] };
            move |y: usize, row: &mut [u8]| {
                if is_id {
                    return pick_row(source, columns, rows[y], row);
                }
                dispatch!(cpu, _ => filter_row(cpu, source, columns, rows[y], has_even_width, &mut lines, row));
            }
        };
        output.fill_all(|_, channels| fill_rows_with(channels, prepare))
    }
}
