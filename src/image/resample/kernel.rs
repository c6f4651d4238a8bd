//! Applying taps to a channel.
//!
//! Filtering down adds whole rows, which suits vectors as it is. To filter across, eight such rows are transposed,
//! so that a vector holds one column of them. Any number of taps at any places then costs one multiplication and
//! one addition each, for eight new samples.
//!
//! A sample that is not finite would spoil every sum that it is in. Such sums are found afterwards, and are
//! worked out again [one by one](careful_sum).

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::{Simd, f32x8, prelude::*};
use half::f16;

use super::taps::{Tap, Taps};
use crate::base::error::Result;
use crate::base::memory::scratch;
use crate::base::simd::{Cpu, dispatch, riffle};
use crate::image::Channel;
use crate::pixels::sample::{Sample, SampleType, halves};

/// The rows that are filtered across at once.
pub(crate) const LANES: usize = 8;

/// A sum of more terms than this could drift visibly in `f32`.
const MOST_TAPS: usize = 1024;

/// Working memory, which is kept from band to band.
#[derive(Default)]
pub(crate) struct Lines {
    /// Rows that have been filtered down.
    rows: Vec<f32>,
    /// The same, column by column.
    columns: Vec<[f32; LANES]>,
    /// Those filtered across, and then as rows again.
    new_columns: Vec<[f32; LANES]>,
    new_rows: Vec<f32>,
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
    let rows = scratch(&mut lines.rows, LANES * old_stride)?;
    let columns = scratch(&mut lines.columns, old_stride)?;
    let new_columns = scratch(&mut lines.new_columns, new_stride)?;
    let new_rows = scratch(&mut lines.new_rows, LANES * new_stride)?;

    let is_wide = across.most() > MOST_TAPS;
    let mut finish = |y: usize, row: &mut [f32]| {
        if is_wide || down.of(y).len() > MOST_TAPS {
            row.fill(f32::NAN);
        }
        mend(cpu, source, across, down.of(y), row);
        take(y, row);
    };
    // Keeping the width and halving it with a box need no transposing. That halves the time of a mip map.
    if let Some(count) = [1, 2].into_iter().find(|&count| across.are_means_of(count)) {
        for y in ys {
            let (row, new_row) = (&mut rows[..old_width], &mut new_rows[..new_width]);
            dispatch!(cpu, simd => filter_down(simd, source, down.of(y), row));
            if count == 1 {
                finish(y, &mut row[..new_width]);
                continue;
            }
            dispatch!(cpu, _ => for (mean, [left, right]) in new_row.iter_mut().zip(row.as_chunks().0) {
                *mean = 0.5 * left + 0.5 * right;
            });
            finish(y, new_row);
        }
        return Ok(());
    }
    for top in ys.clone().step_by(LANES) {
        let batch = top..ys.end.min(top + LANES);
        for (y, row) in batch.clone().zip(rows.chunks_mut(old_stride)) {
            dispatch!(cpu, simd => filter_down(simd, source, down.of(y), &mut row[..old_width]));
        }
        dispatch!(cpu, simd => {
            rows_to_columns(simd, rows, columns);
            filter_across(simd, columns, across, new_columns);
            columns_to_rows(simd, new_columns, new_rows);
        });
        batch
            .zip(new_rows.chunks_mut(new_stride))
            .for_each(|(y, row)| finish(y, &mut row[..new_width]));
    }
    Ok(())
}

/// Sets `sums` to the weighted sum of some rows.
#[inline(always)]
fn filter_down<S: Simd>(simd: S, source: &Channel, taps: &[Tap], sums: &mut [f32]) {
    // Negative zero is the one start that leaves every value as it is.
    sums.fill(if taps.is_empty() { 0.0 } else { -0.0 });
    // Several rows in one pass save loading and storing the sums.
    let (fours, rest) = taps.as_chunks::<4>();
    let (twos, rest) = rest.as_chunks::<2>();
    for taps in fours {
        add_rows(simd, source, taps, sums);
    }
    for taps in twos {
        add_rows(simd, source, taps, sums);
    }
    for tap in rest {
        add_rows(simd, source, std::array::from_ref(tap), sums);
    }
}

#[inline(always)]
fn add_rows<S: Simd, const N: usize>(simd: S, source: &Channel, taps: &[Tap; N], sums: &mut [f32]) {
    let (vectors, rest) = sums.as_chunks_mut::<LANES>();
    if source.sample_type() == SampleType::F16 {
        let rows = rows_in_vectors::<u16, N>(source, taps, vectors.len());
        for (at, sums) in vectors.iter_mut().enumerate() {
            let mut sum = f32x8::load_array_ref(simd, sums);
            for nth in 0..N {
                sum += halves::widen8(simd, rows[nth][at].simd_into(simd)) * taps[nth].weight;
            }
            sum.store_array(sums);
        }
    } else {
        let rows = rows_in_vectors::<f32, N>(source, taps, vectors.len());
        for (at, sums) in vectors.iter_mut().enumerate() {
            let mut sum = f32x8::load_array_ref(simd, sums);
            for nth in 0..N {
                sum += f32x8::load_array_ref(simd, &rows[nth][at]) * taps[nth].weight;
            }
            sum.store_array(sums);
        }
    }
    for tap in taps {
        let row = source.row(tap.index as usize);
        for (x, sum) in (vectors.len() * LANES..).zip(&mut *rest) {
            *sum += Sample::load(source.sample_type(), row, 0, x).to_f32() * tap.weight;
        }
    }
}

#[inline(always)]
fn rows_in_vectors<'c, W: Pod, const N: usize>(
    source: &'c Channel,
    taps: &[Tap; N],
    length: usize,
) -> [&'c [[W; LANES]]; N] {
    let mut rows: [&[[W; LANES]]; N] = [&[]; N];
    for (row, tap) in rows.iter_mut().zip(taps) {
        *row = &cast_slice(source.row(tap.index as usize)).as_chunks().0[..length];
    }
    rows
}

#[inline(always)]
fn transpose<S: Simd>(square: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    riffle(riffle(riffle(square)))
}

#[inline(always)]
fn rows_to_columns<S: Simd>(simd: S, rows: &[f32], columns: &mut [[f32; LANES]]) {
    let stride = columns.len() / LANES;
    let rows = rows.as_chunks::<LANES>().0;
    for (at, columns) in columns.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let mut square = [f32x8::splat(simd, 0.0); LANES];
        for (y, vector) in square.iter_mut().enumerate() {
            *vector = f32x8::load_array_ref(simd, &rows[y * stride + at]);
        }
        for (vector, column) in transpose(square).into_iter().zip(columns) {
            vector.store_array(column);
        }
    }
}

#[inline(always)]
fn columns_to_rows<S: Simd>(simd: S, columns: &[[f32; LANES]], rows: &mut [f32]) {
    let stride = columns.len() / LANES;
    let rows = rows.as_chunks_mut::<LANES>().0;
    for (at, columns) in columns.as_chunks::<LANES>().0.iter().enumerate() {
        let mut square = [f32x8::splat(simd, 0.0); LANES];
        for (vector, column) in square.iter_mut().zip(columns) {
            *vector = f32x8::load_array_ref(simd, column);
        }
        for (y, vector) in transpose(square).into_iter().enumerate() {
            vector.store_array(&mut rows[y * stride + at]);
        }
    }
}

#[inline(always)]
fn filter_across<S: Simd>(simd: S, old: &[[f32; LANES]], across: &Taps, new: &mut [[f32; LANES]]) {
    for (column, taps) in new.iter_mut().zip(across.iter()) {
        let mut sum = f32x8::splat(simd, 0.0);
        for tap in taps {
            sum += f32x8::load_array_ref(simd, &old[tap.index as usize]) * tap.weight;
        }
        sum.store_array(column);
    }
}

/// Goes over a new row, and replaces the sums that the channel's type cannot hold.
fn mend(cpu: Cpu, source: &Channel, across: &Taps, down: &[Tap], row: &mut [f32]) {
    let largest =
        if source.sample_type() == SampleType::F16 { f16::MAX.to_f32() } else { f32::MAX };
    // A fold has no early exit, so it vectorises.
    if dispatch!(cpu, _ => row.iter().fold(true, |fit, sum| fit & (sum.abs() <= largest))) {
        return;
    }
    for (x, value) in row.iter_mut().enumerate() {
        let sum = match value.is_finite() {
            true => f64::from(*value),
            false => careful_sum(source, across.of(x), down),
        };
        *value = if sum.is_finite() { (sum as f32).clamp(-largest, largest) } else { sum as f32 };
    }
}

/// One new sample, where the mean of the finite samples stands in for each of the others.
fn careful_sum(source: &Channel, across: &[Tap], down: &[Tap]) -> f64 {
    let mut sum = 0.0;
    let mut missing_weight = 0.0;
    let mut missing = None;
    // For the mean. With the signs of the weights, it could be far outside the samples.
    let (mut unsigned_sum, mut unsigned_weight) = (0.0, 0.0);
    for (row, column) in down.iter().flat_map(|row| across.iter().map(move |column| (row, column)))
    {
        let samples = source.row(row.index as usize);
        let value = Sample::load(source.sample_type(), samples, 0, column.index as usize);
        let value = f64::from(value.to_f32());
        let weight = f64::from(row.weight) * f64::from(column.weight);
        if value.is_finite() {
            sum += value * weight;
            unsigned_sum += value * weight.abs();
            unsigned_weight += weight.abs();
        } else if value.is_infinite() && row.is_inside && column.is_inside {
            return value;
        } else {
            missing_weight += weight;
            missing = Some(value);
        }
    }
    match missing {
        Some(_) if unsigned_weight > 0.0 => sum + missing_weight * unsigned_sum / unsigned_weight,
        Some(value) => value,
        None => sum,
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
    use crate::image::resample::{Axis, Edge};
    use crate::pixels::filter::{Filter, Wrap};

    #[test]
    fn every_level_has_the_same_bits_and_is_close_to_summing_one_by_one() {
        for seed in 0..200 {
            let random = &mut Random(seed);
            let (width, height) = (2 + 2 * random.below(30), 1 + random.below(40));
            let samples = (0..width * height).map(|_| random.below(2000) as f32 / 7.0 - 20.0);
            let source = Channel::new("Y", width, height, samples.collect()).unwrap();
            let source = source.convert(random.pick(&[SampleType::F16, SampleType::F32])).unwrap();
            let filter = random.pick(&[Filter::Box, Filter::Triangle, Filter::Lanczos3]);
            let edge = Edge::Wrap(random.pick(&[Wrap::Black, Wrap::Periodic, Wrap::Mirror]));
            let sizes = [width, width / 2, 1 + random.below(70)];
            let [across, down] = [(width, random.pick(&sizes)), (height, 1 + random.below(50))]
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
