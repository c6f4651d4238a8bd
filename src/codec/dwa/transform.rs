//! The orthonormal cosine transform of 8 by 8 samples, and the colour transform of a set.
//!
//! The reference's results differ between processors. The constants and the grouping of every sum
//! here are those of its AVX code, so each bracket matters, and nothing may be fused.

use fearless_simd::{Simd, f32x8, prelude::*, u16x8};

use crate::base::simd::riffle;
use crate::pixels::sample::halves::{narrow8, widen8};

/// Samples, a row in each vector; or coefficients, a horizontal frequency in each vector.
pub(super) type Block<S> = [f32x8<S>; 8];

/// Coefficients as halves, at `8 * horizontal + vertical` frequency. That is the transpose of the
/// usual layout, and saves each direction one of its two transpositions.
pub(super) type Coefficients = [u16; 64];

#[inline(always)]
pub(super) fn widen_block<S: Simd>(simd: S, halves: &[u16; 64]) -> Block<S> {
    let mut block = [f32x8::splat(simd, 0.0); 8];
    for (vector, eight) in block.iter_mut().zip(halves.as_chunks().0) {
        *vector = widen8(simd, u16x8::load_array_ref(simd, eight));
    }
    block
}

#[inline(always)]
pub(super) fn narrow_block<S: Simd>(simd: S, block: &Block<S>) -> [u16; 64] {
    let mut halves = [0; 64];
    for (&vector, eight) in block.iter().zip(halves.as_chunks_mut().0) {
        narrow8(simd, vector).store_array(eight);
    }
    halves
}

/// Luma and two colour differences (Rec. 709) from red, green and blue.
#[inline(always)]
pub(super) fn to_luma<S: Simd>([red, green, blue]: &mut [Block<S>; 3]) {
    for row in 0..8 {
        let (r, g, b) = (red[row], green[row], blue[row]);
        red[row] = r * 0.2126 + g * 0.7152 + b * 0.0722;
        green[row] = r * -0.1146 - g * 0.3854 + b * 0.5;
        blue[row] = r * 0.5 - g * 0.4542 - b * 0.0458;
    }
}

/// Undoes [`to_luma`].
#[inline(always)]
pub(super) fn to_rgb<S: Simd>([luma, blueness, redness]: &mut [Block<S>; 3]) {
    for row in 0..8 {
        let (y, cb, cr) = (luma[row], blueness[row], redness[row]);
        luma[row] = y + cr * 1.5747;
        blueness[row] = y - cb * 0.1873 - cr * 0.4682;
        redness[row] = y + cb * 1.8556;
    }
}

#[inline(always)]
pub(super) fn forward<S: Simd>(samples: Block<S>) -> Block<S> {
    forward_pass(transpose(forward_pass(samples)))
}

#[inline(always)]
fn forward_pass<S: Simd>(x: Block<S>) -> Block<S> {
    use std::f32::consts::FRAC_1_SQRT_2 as ROOT;
    // cos(n * pi / 16) / 2
    const C1: f32 = 0.490_392_64;
    const C2: f32 = 0.461_939_77;
    const C3: f32 = 0.415_734_8;
    const C5: f32 = 0.277_785_12;
    const C6: f32 = 0.191_341_72;
    const C7: f32 = 0.097_545_16;

    let [s07, s12, s34, s56] = [x[0] + x[7], x[1] + x[2], x[3] + x[4], x[5] + x[6]];
    let [d07, d12, d34, d56] = [x[0] - x[7], x[1] - x[2], x[3] - x[4], x[5] - x[6]];
    let (a, b) = ((s07 + s34) * ROOT, (s12 + s56) * ROOT);
    let (f, g) = (d12 - d56, s07 - s34);
    let (u, v) = ((s12 - s56) * ROOT, (d12 + d56) * ROOT);
    [
        (a + b) * 0.5,
        (d07 + u) * C1 + (d34 + v) * C7,
        f * C6 + g * C2,
        (d07 - u) * C3 - (d34 - v) * C5,
        (a - b) * 0.5,
        (d07 - u) * C5 + (d34 - v) * C3,
        g * C6 - f * C2,
        (d07 + u) * C7 - (d34 + v) * C1,
    ]
}

// Nearly cos(n * pi / 16) / 2: the reference took pi as 3.14159.
const K1: f32 = 0.490_392_7;
const K2: f32 = 0.461_939_8;
const K3: f32 = 0.415_734_9;
const K4: f32 = 0.353_553_6;
const K5: f32 = 0.277_785_5;
const K6: f32 = 0.191_342_2;
const K7: f32 = 0.097_545_73;

/// The samples of blocks that have only their first coefficient.
#[inline(always)]
pub(super) fn inverse_flat<S: Simd>(dc: f32x8<S>) -> Block<S> {
    [dc * K4 * K4; 8]
}

#[inline(always)]
pub(super) fn inverse<S: Simd>(coefficients: Block<S>) -> Block<S> {
    inverse_columns(transpose(inverse_rows(coefficients)))
}

#[inline(always)]
pub(super) fn inverse_rows<S: Simd>([x0, x1, x2, x3, x4, x5, x6, x7]: Block<S>) -> Block<S> {
    let (first, middle) = (x0 * K4, x4 * K4);
    let even = [
        (first + x2 * K2) + (middle + x6 * K6),
        (first + x2 * K6) - (middle + x6 * K2),
        (first - x2 * K6) + (x6 * K2 - middle),
        (first - x2 * K2) + (middle - x6 * K6),
    ];
    let odd = [
        (x1 * K1 + x3 * K3) + (x5 * K5 + x7 * K7),
        (x1 * K3 - x3 * K7) - (x5 * K1 + x7 * K5),
        (x1 * K5 - x3 * K1) + (x5 * K7 + x7 * K3),
        (x1 * K7 - x3 * K5) + (x5 * K3 - x7 * K1),
    ];
    butterflies(even, odd)
}

#[inline(always)]
pub(super) fn inverse_columns<S: Simd>([x0, x1, x2, x3, x4, x5, x6, x7]: Block<S>) -> Block<S> {
    let (sum, difference) = (x0 * K4 + x4 * K4, x0 * K4 - x4 * K4);
    let (outer, inner) = (x2 * K2 + x6 * K6, x2 * K6 - x6 * K2);
    let even = [sum + outer, difference + inner, difference - inner, sum - outer];
    let odd = [
        (x1 * K1 + x3 * K3) + (x5 * K5 + x7 * K7),
        x1 * K3 - (x3 * K7 + x5 * K1) - x7 * K5,
        x1 * K5 - x3 * K1 + x5 * K7 + x7 * K3,
        (x1 * K7 + x5 * K3) - (x3 * K5 + x7 * K1),
    ];
    butterflies(even, odd)
}

#[inline(always)]
fn butterflies<S: Simd>(even: [f32x8<S>; 4], odd: [f32x8<S>; 4]) -> Block<S> {
    let mut block = [even[0]; 8];
    for n in 0..4 {
        (block[n], block[7 - n]) = (even[n] + odd[n], even[n] - odd[n]);
    }
    block
}

#[inline(always)]
pub(super) fn transpose<S: Simd, V: SimdBase<S>>(block: [V; 8]) -> [V; 8] {
    riffle(riffle(riffle(block)))
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::{dispatch, every_cpu};

    type Square = [[f32; 8]; 8];

    fn transposed(square: Square) -> Square {
        from_fn(|a| from_fn(|b| square[b][a]))
    }

    /// A sum of eight products for each output, grouped as the reference groups them.
    fn naive_inverse(x: [f32; 8], columns: bool) -> [f32; 8] {
        let factors = [
            [K4, K1, K2, K3, K4, K5, K6, K7],
            [K4, K3, K6, -K7, -K4, -K1, -K2, -K5],
            [K4, K5, -K6, -K1, -K4, K7, K2, K3],
            [K4, K7, -K2, -K5, K4, K3, -K6, -K1],
        ];
        from_fn(|output| {
            let n = output.min(7 - output);
            let [p0, q0, p1, q1, p2, q2, p3, q3] = from_fn(|at| x[at] * factors[n][at]);
            let even = if columns { (p0 + p2) + (p1 + p3) } else { (p0 + p1) + (p2 + p3) };
            let odd = match (columns, n) {
                (true, 1) => (q0 + (q1 + q2)) + q3,
                (true, 2) => ((q0 + q1) + q2) + q3,
                (true, 3) => (q0 + q2) + (q1 + q3),
                _ => (q0 + q1) + (q2 + q3),
            };
            if output < 4 { even + odd } else { even - odd }
        })
    }

    #[test]
    fn the_inverse_is_exact_at_every_level_and_undoes_the_forward_transform() {
        let random = &mut Random(1);
        for cpu in every_cpu() {
            for _ in 0..50 {
                let samples: Square = from_fn(|_| from_fn(|_| random.below(9999) as f32 / 999.0));
                let [coefficients, back] = dispatch!(cpu, simd => {
                    let coefficients = forward(samples.map(|row| f32x8::load_array(simd, row)));
                    [coefficients, inverse(coefficients)].map(|block| block.map(f32x8::to_array))
                });
                let rows = transposed(coefficients).map(|row| naive_inverse(row, false));
                assert_eq!(transposed(back), transposed(rows).map(|x| naive_inverse(x, true)));
                for (before, after) in samples.as_flattened().iter().zip(back.as_flattened()) {
                    assert!((before - after).abs() < 1e-4, "{before} {after}");
                }
            }
        }
    }
}
