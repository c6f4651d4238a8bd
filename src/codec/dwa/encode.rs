//! From the rows of the lossy channels to the DC and AC streams.

use fearless_simd::{Simd, f32x8, prelude::*, u16x8};

use super::curves::{HIGHEST_CODED, HalfTable, TO_CODED, UNCHANGED};
use super::quantise::{Quantiser, quantise};
use super::rules::LossyUnit;
use super::transform::{self, Block, Coefficients};
use super::{SPAN, SpanLines, runs};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::codec::{Rows, Shape};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::halves::{
    HALF_INFINITY, HALF_MAGNITUDE, HALF_SIGN, narrow, narrow8, widen, widen8,
};

const LARGEST_HALF: f32 = 65504.0;
/// Rounding the coefficients to half moves a sample by less than 2% of the block's peak.
const ROUNDING_MARGIN: f32 = 1.02;
/// How far below its peak a block that overflows is clipped first: one step of the halves from 4 to
/// 8, where the highest coded values lie.
const FIRST_CUT: f32 = 1.0 / 256.0;
/// Each further cut is this much deeper, so that few rounds are needed however strong the ringing.
const CUT_GROWTH: f32 = 1.25;

/// Whether a channel can be transformed without the curve, which bounds and cleans the samples of
/// the others. A coefficient is up to eight times the largest sample, and must be a finite half.
pub(super) fn fits_uncurved(shape: &Shape, channel: usize, rows: &Rows) -> bool {
    let fits = |value: f32| value.abs() <= LARGEST_HALF / 8.0;
    (0..shape.grid(channel).1).all(|y| match shape.channels[channel].sample_type {
        SampleType::F16 => rows.row(y).iter().all(|&half| fits(widen(half))),
        _ => rows.row(y).iter().all(|&float| fits(float)),
    })
}

/// Fills `dc`, which has exactly one word for each block of the units, and appends to `ac`.
pub(super) fn encode_units(
    cpu: Cpu,
    shape: &Shape,
    units: &[LossyUnit],
    rows: &[Rows],
    level: f32,
    (mut dc, ac): (&mut [u16], &mut Vec<u16>),
) -> Result<()> {
    let quantiser = &Quantiser::new(level);
    for unit in units {
        let own;
        (own, dc) = dc.split_at_mut(unit.members().len() * unit.blocks(shape));
        dispatch!(cpu, simd => encode_unit(simd, shape, unit, rows, quantiser, own, ac))?;
    }
    Ok(())
}

#[inline(always)]
fn encode_unit<S: Simd>(
    simd: S,
    shape: &Shape,
    unit: &LossyUnit,
    rows: &[Rows],
    quantiser: &Quantiser,
    dc: &mut [u16],
    ac: &mut Vec<u16>,
) -> Result<()> {
    let members = unit.members();
    let (width, height) = unit.grid(shape);
    let blocks = unit.blocks(shape);
    let curved = unit.is_curved(shape);
    let curve: &HalfTable = if curved { &TO_CODED } else { &UNCHANGED };
    let mut lines = [[[[0; 8]; SPAN]; 8]; 3];
    let mut coefficients = [[0; 64]; 3];
    let mut words = [0; 64 * 3 * SPAN];
    let mut number = 0;
    for top in (0..height).step_by(8) {
        for left in (0..width).step_by(8 * SPAN) {
            let places = SPAN.min((width - left).div_ceil(8));
            for (&channel, lines) in members.iter().zip(&mut lines) {
                for (y, line) in (top..).zip(lines) {
                    let source = (&rows[channel], shape.channels[channel].sample_type);
                    let line = &mut line[..places];
                    load_halves(simd, source, (left, mirror(y, height)), line);
                    for sample in line.as_flattened_mut() {
                        *sample = curve[usize::from(*sample)];
                    }
                }
            }
            let mut count = 0;
            for place in 0..places {
                let coefficients = &mut coefficients[..members.len()];
                encode_block(simd, &lines, place, quantiser, curved, coefficients);
                for (index, block) in coefficients.iter().enumerate() {
                    dc[index * blocks + number] = block[0];
                    let room = words[count..].first_chunk_mut().expect("63 words a block at most");
                    count += runs::write(simd, block, room);
                }
                number += 1;
            }
            memory::reserve(ac, count)?;
            ac.extend_from_slice(&words[..count]);
        }
    }
    Ok(())
}

/// The index that is read in place of one past the edge.
#[inline(always)]
fn mirror(index: usize, count: usize) -> usize {
    if index < count { index } else { (2 * count - 1).checked_sub(index).unwrap_or(count - 1) }
}

/// Fills `line` with row `y` from column `left` on. Floats are clamped to the finite halves.
#[inline(always)]
fn load_halves<S: Simd>(
    simd: S,
    (rows, sample_type): (&Rows, SampleType),
    (left, y): (usize, usize),
    line: &mut [[u16; 8]],
) {
    for (x, halves) in (left..).step_by(8).zip(line) {
        if sample_type == SampleType::F16 {
            *halves = eight_samples(rows.row(y), x);
        } else {
            let floats = f32x8::load_array(simd, eight_samples(rows.row(y), x));
            let bits = narrow8(simd, floats);
            // The bits just below those of infinity are the largest half, with the same sign.
            (bits & HALF_MAGNITUDE)
                .simd_eq(HALF_INFINITY)
                .select(bits - 1, bits)
                .store_array(halves);
        }
    }
}

#[inline(always)]
fn eight_samples<T: Copy>(row: &[T], left: usize) -> [T; 8] {
    match row[left..].first_chunk() {
        Some(&whole) => whole,
        None => std::array::from_fn(|x| row[mirror(left + x, row.len())]),
    }
}

/// Quantises the block at `place`, with one component for each of `coefficients`.
///
/// Near the top of the range, ringing can carry a sample to a coded value that stands for infinity.
/// Such a block is clipped ever lower until it no longer does.
#[inline(always)]
fn encode_block<S: Simd>(
    simd: S,
    lines: &[SpanLines; 3],
    place: usize,
    quantiser: &Quantiser,
    curved: bool,
    coefficients: &mut [Coefficients],
) {
    let components = coefficients.len();
    let zero = u16x8::splat(simd, 0);
    let mut blocks = [[f32x8::splat(simd, 0.0); 8]; 3];
    let mut ceiling = f32::INFINITY;
    let mut cut = FIRST_CUT;
    loop {
        let limit = u16x8::splat(simd, narrow(ceiling));
        let mut peaks = zero;
        for (block, lines) in blocks[..components].iter_mut().zip(lines) {
            for (row, line) in block.iter_mut().zip(lines) {
                let halves = u16x8::load_array_ref(simd, &line[place]);
                let magnitudes = (halves & HALF_MAGNITUDE).min(limit);
                peaks = peaks.max(magnitudes);
                *row = widen8(simd, magnitudes | halves & HALF_SIGN);
            }
        }
        if components == 3 {
            transform::to_luma(&mut blocks);
        }
        for (index, (out, &block)) in coefficients.iter_mut().zip(&blocks).enumerate() {
            let tolerances = if index == 0 { &quantiser.luma } else { &quantiser.chroma };
            *out = quantise(simd, &transform::forward(block), tolerances);
        }

        let peak = widen(peaks.reduce_max());
        let safe = !curved || ROUNDING_MARGIN * peak + quantiser.reach <= HIGHEST_CODED;
        if safe || decoded_peak(simd, coefficients, &mut blocks) <= HIGHEST_CODED {
            return;
        }
        ceiling = (peak - cut).max(0.0);
        cut *= CUT_GROWTH;
    }
}

/// The largest magnitude among the coded samples that a reader will get.
#[inline(always)]
fn decoded_peak<S: Simd>(
    simd: S,
    coefficients: &[Coefficients],
    blocks: &mut [Block<S>; 3],
) -> f32 {
    for (block, coefficients) in blocks.iter_mut().zip(coefficients) {
        *block = transform::inverse(transform::widen_block(simd, coefficients));
    }
    if coefficients.len() == 3 {
        transform::to_rgb(blocks);
    }
    let mut peaks = f32x8::splat(simd, 0.0);
    for row in blocks[..coefficients.len()].as_flattened() {
        peaks = peaks.max(row.abs());
    }
    peaks.reduce_max()
}
