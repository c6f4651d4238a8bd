//! Samples to numbers and back, and the colour transforms.
//!
//! An exact component takes the bits of a sample as a signed integer. An RGB triple becomes luma
//! and two differences: by the reversible transform if it is exact, and as YCbCr if it is lossy.

use bytemuck::Pod;

use super::layout::{Component, Transfer};
use super::wavelet::Lifting;
use crate::base::simd::{Cpu, dispatch};

/// How the bits of a sample differ from its number.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    /// The sign bit for unsigned samples, which are centred on zero.
    offset: u32,
    /// The bits to invert in negative numbers.
    inverted: u32,
}

impl Mapping {
    pub fn of(component: &Component) -> Self {
        let sign = 1 << (component.depth.bits - 1);
        Self {
            offset: if component.depth.signed { 0 } else { sign },
            inverted: if component.transfer == Transfer::Identity { 0 } else { sign - 1 },
        }
    }
}

/// The bits of a sample.
pub(super) trait Word: Pod {
    /// Holds the wavelet's coefficients of such samples.
    type Exact: Lifting;

    fn to_number(self, mapping: Mapping) -> i32;

    fn from_number(number: i32, mapping: Mapping) -> Self;

    /// Fills `line` with a component: of one row, or of the rows R, G and B.
    fn import(cpu: Cpu, source: RowInput<Self>, mapping: Mapping, line: &mut [Self::Exact]);

    /// The converse. Returns whether all numbers were in the range of samples.
    fn export(cpu: Cpu, source: RowInput<Self::Exact>, mapping: Mapping, row: &mut [Self]) -> bool;
}

/// What a row or a component is made from.
#[derive(Clone, Copy)]
pub(super) enum RowInput<'a, T> {
    Plain(&'a [T]),
    /// Output 0, 1 or 2 of the colour transform.
    Mixed([&'a [T]; 3], usize),
}

#[inline(always)]
fn map<A: Copy, B>(from: &[A], to: &mut [B], mut each: impl FnMut(A) -> B) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = each(from);
    }
}

#[inline(always)]
fn map3<A: Copy, B>([a, b, c]: [&[A]; 3], to: &mut [B], mut each: impl FnMut(A, A, A) -> B) {
    for (to, ((&a, &b), &c)) in to.iter_mut().zip(a.iter().zip(b).zip(c)) {
        *to = each(a, b, c);
    }
}

macro_rules! word {
    ($word:ty, $signed:ty, $exact:ty) => {
        impl Word for $word {
            type Exact = $exact;

            #[inline(always)]
            fn to_number(self, mapping: Mapping) -> i32 {
                let number = (self ^ mapping.offset as Self) as $signed;
                (number ^ number >> (Self::BITS - 1) & mapping.inverted as $signed).into()
            }

            #[inline(always)]
            fn from_number(number: i32, mapping: Mapping) -> Self {
                let number = number as $signed;
                (number ^ number >> (Self::BITS - 1) & mapping.inverted as $signed) as Self
                    ^ mapping.offset as Self
            }

            fn import(cpu: Cpu, source: RowInput<Self>, mapping: Mapping, line: &mut [$exact]) {
                let number_of = move |word: Self| <$exact>::from(word.to_number(mapping));
                dispatch!(cpu, _ => match source {
                    RowInput::Plain(row) => map(row, line, number_of),
                    RowInput::Mixed(rgb, 0) => {
                        map3(rgb, line, move |r, g, b| {
                            (number_of(r) + 2 * number_of(g) + number_of(b)) >> 2
                        })
                    }
                    RowInput::Mixed([r, g, b], output) => {
                        let other = if output == 1 { b } else { r };
                        // Only two of the three rows are needed.
                        map3([other, g, g], line, move |other, g, _| number_of(other) - number_of(g))
                    }
                })
            }

            fn export(
                cpu: Cpu,
                source: RowInput<$exact>,
                mapping: Mapping,
                row: &mut [Self],
            ) -> bool {
                let excess = dispatch!(cpu, _ => {
                    let mut excess = 0;
                    let mut word = |number: $exact| {
                        // Counted from the lowest sample, a number in range has no higher bits.
                        excess |= number.wrapping_sub(<$signed>::MIN.into());
                        Self::from_number(number as i32, mapping)
                    };
                    let green =
                        |y: $exact, cb: $exact, cr| y.wrapping_sub(cb.wrapping_add(cr) >> 2);
                    match source {
                        RowInput::Plain(line) => map(line, row, word),
                        RowInput::Mixed(ycc, 1) => {
                            map3(ycc, row, |y, cb, cr| word(green(y, cb, cr)))
                        }
                        RowInput::Mixed([y, cb, cr], output) => {
                            let lines = if output == 0 { [y, cr, cb] } else { [y, cb, cr] };
                            map3(lines, row, |y, own, other| {
                                word(green(y, own, other).wrapping_add(own))
                            });
                        }
                    }
                    excess
                });
                // OpenEXR codes the upper half of unsigned samples 2^32 too low, so those wrap.
                excess >> Self::BITS == 0 || mapping.offset != 0
            }
        }
    };
}
word!(u16, i16, i32);
word!(u32, i32, i64);

/// The shares of red, green and blue in luma.
const RED: f32 = 0.299;
const GREEN: f32 = 0.587;
const BLUE: f32 = 0.114;

/// Turns lines of R, G and B into Y, Cb and Cr.
pub(super) fn mix(cpu: Cpu, [r, g, b]: [&mut [f32]; 3]) {
    dispatch!(cpu, _ => {
        for ((r, g), b) in r.iter_mut().zip(g.iter_mut()).zip(b.iter_mut()) {
            let y = RED * *r + GREEN * *g + BLUE * *b;
            (*r, *g, *b) = (y, (*b - y) * (0.5 / (1.0 - BLUE)), (*r - y) * (0.5 / (1.0 - RED)));
        }
    });
}

/// Fills `line` with R, G or B. These constants, in this order, give OpenEXR's bits.
pub(super) fn unmix(cpu: Cpu, source: RowInput<f32>, line: &mut [f32]) {
    const fn weight(share: f32, into_green: bool) -> f32 {
        let whole = 2.0 * (1.0 - share as f64);
        (if into_green { whole * share as f64 / GREEN as f64 } else { whole }) as f32
    }
    dispatch!(cpu, _ => match source {
        RowInput::Plain(plain) => map(plain, line, |value| value),
        RowInput::Mixed(ycc, 0) => map3(ycc, line, |y, _, cr| y + weight(RED, false) * cr),
        RowInput::Mixed(ycc, 1) => {
            map3(ycc, line, |y, cb, cr| y - weight(RED, true) * cr - weight(BLUE, true) * cb)
        }
        RowInput::Mixed(ycc, _) => map3(ycc, line, |y, cb, _| y + weight(BLUE, false) * cb),
    });
}
