//! Applying taps to a channel.
//!
//! Filtering down adds whole rows, which suits vectors as it is. To filter across, a batch of such rows is
//! transposed, so that vectors hold a column of it. Any number of taps at any places then costs one multiplication
//! and one addition each, for a vector of new samples.
//!
//! A sample that is not finite would spoil every sum that it is in. Such sums are found afterwards, and are
//! [mended](super::mend).

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::mend::mend;
use super::sums::{BATCH, Column, LANES, OldRows, STRIP, filter_across, rows_to_columns};
use super::taps::Taps;
use crate::base::error::Result;
use crate::base::memory::scratch;
use crate::base::simd::{Cpu, LINE, dispatch};
use crate::image::Channel;
use crate::pixels::sample::SampleType;

/// A sum of more terms than this could drift visibly in `f32`.
const MOST_TAPS: usize = 1024;

/// The most old rows of a strip that are widened ahead of their use.
const MOST_WIDENED: usize = 128;

/// Working memory, which is kept from band to band.
#[derive(Default)]
pub(crate) struct Lines(Vec<f32>);

impl Lines {
    /// Memory with each of these lengths, which are multiples of a vector. None straddles two lines of the cache.
    fn split<const N: usize>(&mut self, lengths: [usize; N]) -> Result<[&mut [f32]; N]> {
        let all = scratch(&mut self.0, lengths.iter().sum::<usize>() + LINE)?;
        let misalignment = all.as_ptr().addr().wrapping_neg() % LINE / size_of::<f32>();
        let mut rest = &mut all[misalignment..];
        Ok(lengths.map(|length| rest.split_off_mut(..length).expect("there is room for all")))
    }
}

/// Makes the new rows `ys` of a channel of floats, and hands each to `take` with its number.
///
/// Finite samples give a result that is finite in the channel's type. NaN is left out. Infinity stays in the new
/// samples that it lies in, and is left out of all others.
pub(crate) fn filter_rows(
    cpu: Cpu,
    source: &Channel,
    [across, down]: [&Taps; 2],
    ys: Range<usize>,
    lines: &mut Lines,
    take: &mut dyn FnMut(usize, &[f32]),
) -> Result<()> {
    let (old_width, new_width) = (source.width(), across.len());
    // The extra vector keeps rows of a round width from falling into one set of the cache.
    let [old_stride, new_stride] =
        [old_width, new_width].map(|n| n.next_multiple_of(LANES) + LANES);
    let mut finish = |y: usize, row: &mut [f32]| {
        if across.most().max(down.of(y).len()) > MOST_TAPS {
            row.fill(f32::NAN);
        }
        mend(cpu, source, across, down.of(y), row);
        take(y, row);
    };

    // Keeping the width and halving it with a box need no transposing. That is most of a mip map.
    if let Some(count @ (1 | 2)) = across.plain_mean() {
        let [row, means] = lines.split([old_stride, new_stride])?;
        let (row, means) = (&mut row[..count * new_width], &mut means[..new_width]);
        for y in ys {
            dispatch!(cpu, simd => OldRows::of(source, 0).filter(simd, down, y, row));
            if count == 2 {
                dispatch!(cpu, _ => for (mean, [left, right]) in means.iter_mut().zip(row.as_chunks().0) {
                    *mean = 0.5 * left + 0.5 * right;
                });
            }
            finish(y, if count == 2 { means } else { row });
        }
        return Ok(());
    }

    let lengths = [BATCH * old_stride, BATCH * new_stride, BATCH * STRIP, MOST_WIDENED * STRIP];
    let [columns, new_rows, strip, widened] = lines.split(lengths)?;
    let (columns, strip) = (cast_slice_mut(columns), &mut cast_slice_mut(strip)[0]);
    for top in ys.clone().step_by(BATCH) {
        let batch = top..ys.end.min(top + BATCH);
        filter_down(cpu, source, down, batch.clone(), (strip, widened), columns);
        dispatch!(cpu, simd => filter_across(simd, columns, across, batch.len(), new_rows, new_stride));
        batch
            .zip(new_rows.chunks_mut(new_stride))
            .for_each(|(y, row)| finish(y, &mut row[..new_width]));
    }
    Ok(())
}

/// Fills `columns` with a batch of new rows that are still as wide as the old ones.
fn filter_down(
    cpu: Cpu,
    source: &Channel,
    down: &Taps,
    batch: Range<usize>,
    (strip, widened): (&mut [[f32; STRIP]; BATCH], &mut [f32]),
    columns: &mut [Column],
) {
    // Under a wide filter each old row goes into several new ones. Halves are then widened once for all.
    let taken = batch.clone().flat_map(|y| down.of(y)).map(|tap| tap.index as usize);
    let old_rows = taken.clone().min().unwrap_or(0)..taken.clone().max().map_or(0, |last| last + 1);
    let tap_count = taken.count();
    let widens = source.sample_type() == SampleType::F16
        && old_rows.len() <= MOST_WIDENED.min(tap_count / 2);
    // The processor does not follow this many rows by itself. Asked for all at once, it would stand and wait.
    let prefetches_per_row = old_rows.len().min(tap_count).div_ceil(batch.len());

    for (x, columns) in (0..source.width()).step_by(STRIP).zip(columns.chunks_mut(STRIP)) {
        let width = STRIP.min(source.width() - x);
        let stored = OldRows::of(source, x);
        let mut to_prefetch = old_rows.clone();
        dispatch!(cpu, simd => {
            let old = if widens { stored.widened(simd, old_rows.clone(), width, widened) } else { stored };
            for (y, row) in batch.clone().zip(&mut *strip) {
                stored.prefetch_next(cpu, to_prefetch.by_ref().take(prefetches_per_row));
                old.filter(simd, down, y, &mut row[..width]);
            }
            rows_to_columns(simd, strip, batch.len(), columns);
        });
    }
}

/// Fills a new row with the samples of an old one that are nearest, bit for bit.
pub(crate) fn pick_row(source: &Channel, y: usize, across: &Taps, target: &mut [u8]) {
    fn pick<W: Pod>(source: &[u8], columns: &[u32], target: &mut [u8]) {
        let source: &[W] = cast_slice(source);
        for (sample, &x) in cast_slice_mut(target).iter_mut().zip(columns) {
            *sample = source[x as usize];
        }
    }
    match source.sample_type().size() {
        2 => pick::<u16>(source.row(y), across.nearest(), target),
        _ => pick::<u32>(source.row(y), across.nearest(), target),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;
    use crate::image::resample::mend::careful_sum;
    use crate::image::resample::{Axis, Edge};
    use crate::pixels::filter::{Filter, Wrap};

    #[test]
    fn every_level_has_the_same_bits_and_is_close_to_summing_one_by_one() {
        for seed in 0..200 {
            let random = &mut Random(seed);
            let (width, height) = (2 + 2 * random.below(150), 2 + 2 * random.below(20));
            let samples = (0..width * height).map(|_| random.below(2000) as f32 / 7.0 - 20.0);
            let source = Channel::new("Y", width, height, samples.collect()).unwrap();
            let source = source.convert(random.pick(&[SampleType::F16, SampleType::F32])).unwrap();
            let filter = random.pick(&[Filter::Box, Filter::Triangle, Filter::Lanczos3]);
            let edge = Edge::Wrap(random.pick(&[Wrap::Black, Wrap::Periodic, Wrap::Mirror]));
            let sizes = [width, width / 2, 1 + random.below(70)];
            let heights = [height / 2, 1 + random.below(50)];
            let [across, down] = [(width, random.pick(&sizes)), (height, random.pick(&heights))]
                .map(|(from, to)| Axis::edge_to_edge(filter, from, to, edge).taps(0..to, 0));

            let [baseline, best] = every_cpu().map(|cpu| {
                let mut found = Vec::new();
                let take = &mut |_, row: &[f32]| found.extend(row.iter().map(|sum| sum.to_bits()));
                let lines = &mut Lines::default();
                filter_rows(cpu, &source, [&across, &down], 0..down.len(), lines, take).unwrap();
                found
            });
            assert!(baseline == best && best.len() == across.len() * down.len(), "seed {seed}");
            for (at, found) in best.into_iter().map(f32::from_bits).enumerate() {
                let (x, y) = (at % across.len(), at / across.len());
                let expected = careful_sum(&source, across.of(x), down.of(y));
                assert!((f64::from(found) - expected).abs() < 1e-3, "seed {seed} at {x}, {y}");
            }
        }
    }
}
