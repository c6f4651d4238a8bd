//! From the DC and AC streams to the rows of the lossy channels.

use fearless_simd::{Simd, f32x8, prelude::*, u16x8};

use super::curves::{Curve, TO_LINEAR, UNCHANGED};
use super::rules::Unit;
use super::transform::{self, Coefficients};
use super::{Lines, SPAN, runs};
use crate::SampleType;
use crate::codec::{RowsMut, Shape};
use crate::error::{Result, error};
use crate::sample::halves::{widen, widen8};
use crate::simd::{Cpu, dispatch};

/// Fills the wanted rows of the units. `dc` has exactly one word for each of their blocks.
pub(super) fn units(
    cpu: Cpu,
    shape: &Shape,
    units: &[Unit],
    (mut dc, mut ac): (&[u16], &[u16]),
    rows: &mut [Option<RowsMut>],
) -> Result<()> {
    let total = ac.len();
    for unit in units {
        let own;
        (own, dc) = dc.split_at(unit.members().len() * unit.blocks(shape));
        let rest = if unit.members().iter().any(|&channel| rows[channel].is_some()) {
            dispatch!(cpu, simd => decode_unit(simd, shape, unit, own, ac, rows))
        } else {
            own.iter().try_for_each(|_| runs::read(&mut ac, &mut [0; 64])).map(|()| ac)
        };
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
    unit: &Unit,
    dc: &[u16],
    mut ac: &'a [u16],
    rows: &mut [Option<RowsMut>],
) -> Option<&'a [u16]> {
    let (members, (width, height), blocks) = (unit.members(), unit.grid(shape), unit.blocks(shape));
    let curve: &Curve = if unit.is_curved(shape) { &TO_LINEAR } else { &UNCHANGED };
    let mut span = [[Component { coefficients: [0; 64], flat: true }; 3]; SPAN];
    let mut lines = [[[[0; 8]; SPAN]; 8]; 3];
    let mut number = 0;
    for top in (0..height).step_by(8) {
        for left in (0..width).step_by(8 * SPAN) {
            let columns = (8 * SPAN).min(width - left);
            let span = &mut span[..columns.div_ceil(8)];
            // A vector load stalls on scalar stores that were just made, so all are read first.
            for block in &mut *span {
                for (index, component) in block[..members.len()].iter_mut().enumerate() {
                    component.flat = runs::skip_empty(&mut ac);
                    if !component.flat {
                        component.coefficients = [0; 64];
                        runs::read(&mut ac, &mut component.coefficients)?;
                    }
                    component.coefficients[0] = dc[index * blocks + number];
                }
                number += 1;
            }
            for (place, block) in span.iter().enumerate() {
                decode_block(simd, &block[..members.len()], curve, &mut lines, place);
            }
            for (&channel, lines) in members.iter().zip(&lines) {
                let Some(rows) = &mut rows[channel] else { continue };
                for (y, line) in (top..height).zip(lines) {
                    let line = &line.as_flattened()[..columns];
                    match shape.channels[channel].sample_type {
                        SampleType::F16 => rows.row(y)[left..][..columns].copy_from_slice(line),
                        _ => widen_line(simd, line, &mut rows.row(y)[left..][..columns]),
                    }
                }
            }
        }
    }
    Some(ac)
}

#[derive(Clone, Copy)]
struct Component {
    coefficients: Coefficients,
    /// Whether only the first coefficient counts.
    flat: bool,
}

#[inline(always)]
fn decode_block<S: Simd>(
    simd: S,
    components: &[Component],
    curve: &Curve,
    lines: &mut [Lines; 3],
    place: usize,
) {
    let mut blocks = [[f32x8::splat(simd, 0.0); 8]; 3];
    for (block, component) in blocks.iter_mut().zip(components) {
        *block = match component.flat {
            true => transform::inverse_flat(simd, component.coefficients[0]),
            false => transform::inverse(transform::widen_block(simd, &component.coefficients)),
        };
    }
    if components.len() == 3 {
        transform::to_rgb(&mut blocks);
    }
    let flat = components.iter().all(|component| component.flat);
    for (block, lines) in blocks[..components.len()].iter().zip(lines) {
        let coded = transform::narrow_block(simd, block);
        if flat {
            let value = curve[usize::from(coded[0])];
            lines.iter_mut().for_each(|line| line[place] = [value; 8]);
            continue;
        }
        for (line, coded) in lines.iter_mut().zip(coded.as_chunks::<8>().0) {
            for (sample, &coded) in line[place].iter_mut().zip(coded) {
                *sample = curve[usize::from(coded)];
            }
        }
    }
}

#[inline(always)]
fn widen_line<S: Simd>(simd: S, halves: &[u16], floats: &mut [f32]) {
    let ((eights, last_halves), (targets, last_floats)) =
        (halves.as_chunks(), floats.as_chunks_mut());
    for (eight, target) in eights.iter().zip(targets) {
        widen8(simd, u16x8::load_array_ref(simd, eight)).store_array(target);
    }
    for (&half, float) in last_halves.iter().zip(last_floats) {
        *float = widen(half);
    }
}
