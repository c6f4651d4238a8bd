//! From the DC and AC streams to the rows of the lossy channels.
//!
//! Eight blocks are transformed side by side, one in each lane. Undoing the zigzag and turning from
//! rows to columns are then only a matter of which vector is loaded.

use fearless_simd::{Simd, f32x8, prelude::*, u16x8};

use super::curves::{HalfTable, TO_LINEAR, UNCHANGED};
use super::rules::LossyUnit;
use super::runs::{self, ZIGZAG, ZigzagAc};
use super::transform::{self, Block};
use super::{SPAN, SpanLines};
use crate::base::error::{Result, error};
use crate::base::simd::{Cpu, dispatch};
use crate::codec::{RowsMut, Shape};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::halves::{narrow8, widen, widen8};

/// Fills the wanted rows of the units. `dc` has exactly one word for each of their blocks.
pub(super) fn decode_units(
    cpu: Cpu,
    shape: &Shape,
    units: &[LossyUnit],
    (mut dc, mut ac): (&[u16], &[u16]),
    rows: &mut [Option<RowsMut>],
) -> Result<()> {
    let total = ac.len();
    for unit in units {
        let own;
        (own, dc) = dc.split_at(unit.members().len() * unit.blocks(shape));
        let rest = dispatch!(cpu, simd => decode_unit(simd, shape, unit, own, ac, rows));
        ac = rest.ok_or_else(|| {
            let name = &shape.channels[unit.members()[0]].name;
            error!(Invalid, "the {total} AC words of DWA data end before channel \"{name}\" does")
        })?;
    }
    Ok(())
}

/// Returns the AC words after the unit's, or `None` if there are too few.
#[inline(always)]
fn decode_unit<'a, S: Simd>(
    simd: S,
    shape: &Shape,
    unit: &LossyUnit,
    dc: &[u16],
    mut ac: &'a [u16],
    rows: &mut [Option<RowsMut>],
) -> Option<&'a [u16]> {
    let members = unit.members();
    let (width, height) = unit.grid(shape);
    let blocks = unit.blocks(shape);
    let curve: &HalfTable = if unit.is_curved(shape) { &TO_LINEAR } else { &UNCHANGED };
    let wanted = members.iter().any(|&channel| rows[channel].is_some());
    let mut components = [SpanCoefficients { dc: [0; SPAN], ac: [[0; 80]; SPAN] }; 3];
    let components = &mut components[..members.len()];
    let mut halfway = [[[f32x8::splat(simd, 0.0); 8]; 8]; 3];
    let mut coded = [[[0; 64]; 8]; 3];
    let mut lines = [[[0; 8]; SPAN]; 8];
    let mut number = 0;
    for top in (0..height).step_by(8) {
        for left in (0..width).step_by(8 * SPAN) {
            let columns = (8 * SPAN).min(width - left);
            let places = columns.div_ceil(8);
            // The AC words of unwanted channels are read too: nothing else says where they end.
            let mut flat = [true; SPAN];
            for (place, flat) in flat[..places].iter_mut().enumerate() {
                for (index, component) in components.iter_mut().enumerate() {
                    component.dc[place] = dc[index * blocks + number];
                    *flat &= !runs::read(simd, &mut ac, &mut component.ac[place])?;
                }
                number += 1;
            }
            if !wanted {
                continue;
            }
            let levels = flat_samples(simd, components);
            if flat != [true; SPAN] {
                for (component, halfway) in components.iter().zip(&mut halfway) {
                    transform_rows(simd, component, halfway);
                }
                transform_columns(simd, &halfway[..members.len()], &mut coded);
            }
            for ((&channel, coded), levels) in members.iter().zip(&coded).zip(levels) {
                let Some(rows) = &mut rows[channel] else { continue };
                for place in 0..places {
                    apply_curve(
                        curve,
                        coded,
                        flat[place].then_some(levels[place]),
                        place,
                        &mut lines,
                    );
                }
                for (y, line) in (top..height).zip(&lines) {
                    let line = &line.as_flattened()[..columns];
                    match shape.channels[channel].sample_type {
                        SampleType::F16 => copy_line(line, &mut rows.row(y)[left..][..columns]),
                        _ => widen_line(simd, line, &mut rows.row(y)[left..][..columns]),
                    }
                }
            }
        }
    }
    Some(ac)
}

/// The coefficients of one component of a span.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct SpanCoefficients {
    ac: [ZigzagAc; SPAN],
    dc: [u16; SPAN],
}

/// One component of a span between the two passes: by column, vertical frequency and block.
type AfterRowPass<S> = [Block<S>; 8];

/// One channel's coded samples in a span: by column, then at `8 * line + block`.
type CodedSamples = [[u16; 64]; 8];

/// Each channel's coded value in each block, if there were no AC coefficients.
#[inline(always)]
fn flat_samples<S: Simd>(simd: S, components: &[SpanCoefficients]) -> [[u16; SPAN]; 3] {
    let mut blocks = [[f32x8::splat(simd, 0.0); 8]; 3];
    for (block, component) in blocks.iter_mut().zip(components) {
        *block = transform::inverse_flat(widen8(simd, component.dc.simd_into(simd)));
    }
    if components.len() == 3 {
        transform::to_rgb(&mut blocks);
    }
    let mut levels = [[0; SPAN]; 3];
    for (levels, block) in levels.iter_mut().zip(blocks) {
        narrow8(simd, block[0]).store_array(levels);
    }
    levels
}

#[inline(always)]
fn transform_rows<S: Simd>(simd: S, component: &SpanCoefficients, halfway: &mut AfterRowPass<S>) {
    let mut coefficients = [u16x8::splat(simd, 0); 64];
    for start in (0..64).step_by(8) {
        let mut by_block = [u16x8::splat(simd, 0); 8];
        for (eight, ordered) in by_block.iter_mut().zip(&component.ac) {
            *eight = u16x8::from_slice(simd, &ordered[start..][..8]);
        }
        for (at, by_position) in transform::transpose(by_block).into_iter().enumerate() {
            // The AC words start at zigzag position 1. The 64th is spare: it wraps round to the
            // place of the DC coefficient, which is filled in below.
            coefficients[usize::from(ZIGZAG[(start + at + 1) % 64]) % 64] = by_position;
        }
    }
    coefficients[0] = component.dc.simd_into(simd);
    for vertical in 0..8 {
        let mut row = [f32x8::splat(simd, 0.0); 8];
        for (horizontal, coefficient) in row.iter_mut().enumerate() {
            *coefficient = widen8(simd, coefficients[8 * horizontal + vertical]);
        }
        for (column, value) in halfway.iter_mut().zip(transform::inverse_rows(row)) {
            column[vertical] = value;
        }
    }
}

#[inline(always)]
fn transform_columns<S: Simd>(
    simd: S,
    components: &[AfterRowPass<S>],
    coded: &mut [CodedSamples; 3],
) {
    let mut columns = [[f32x8::splat(simd, 0.0); 8]; 3];
    for x in 0..8 {
        for (column, halfway) in columns.iter_mut().zip(components) {
            *column = transform::inverse_columns(halfway[x]);
        }
        if components.len() == 3 {
            transform::to_rgb(&mut columns);
        }
        for (coded, column) in coded.iter_mut().zip(&columns[..components.len()]) {
            coded[x] = transform::narrow_block(simd, column);
        }
    }
}

/// Fills one block of `lines`, from its `level` if it is flat.
#[inline(always)]
fn apply_curve(
    curve: &HalfTable,
    coded: &CodedSamples,
    level: Option<u16>,
    place: usize,
    lines: &mut SpanLines,
) {
    if let Some(level) = level {
        let samples = [curve[usize::from(level)]; 8];
        return lines.iter_mut().for_each(|line| line[place] = samples);
    }
    for (y, line) in lines.iter_mut().enumerate() {
        for (sample, column) in line[place].iter_mut().zip(coded) {
            *sample = curve[usize::from(column[8 * y + place])];
        }
    }
}

#[inline(always)]
fn copy_line(line: &[u16], target: &mut [u16]) {
    // A copy of fixed size needs no call.
    match (line.first_chunk::<{ 8 * SPAN }>(), target.first_chunk_mut()) {
        (Some(line), Some(target)) => *target = *line,
        _ => target.copy_from_slice(line),
    }
}

#[inline(always)]
fn widen_line<S: Simd>(simd: S, halves: &[u16], floats: &mut [f32]) {
    let (eights, last_halves) = halves.as_chunks();
    let (targets, last_floats) = floats.as_chunks_mut();
    for (eight, target) in eights.iter().zip(targets) {
        widen8(simd, u16x8::load_array_ref(simd, eight)).store_array(target);
    }
    for (&half, float) in last_halves.iter().zip(last_floats) {
        *float = widen(half);
    }
}
