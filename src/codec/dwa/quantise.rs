//! The lossy step. Nothing is divided: a coefficient moves, by less than its tolerance, to the half
//! with the fewest one-bits. That leaves the entropy coder few distinct words, and many zeros.

use fearless_simd::{Simd, f32x8, mask16x8, mask32x8, prelude::*, u16x8};

use super::transform::{Block, Coefficients};
use crate::pixels::sample::halves::{HALF_INFINITY, HALF_MAGNITUDE, HALF_SIGN, narrow8, widen8};

/// The example tables of JPEG, a vertical frequency on each line.
#[rustfmt::skip]
const WEIGHTS: [[[u8; 8]; 8]; 2] = [
    [
        [16, 11, 10, 16,  24,  40,  51,  61],
        [12, 12, 14, 19,  26,  58,  60,  55],
        [14, 13, 16, 24,  40,  57,  69,  56],
        [14, 17, 22, 29,  51,  87,  80,  62],
        [18, 22, 37, 56,  68, 109, 103,  77],
        [24, 35, 55, 64,  81, 104, 113,  92],
        [49, 64, 78, 87, 103, 121, 120, 101],
        [72, 92, 95, 98, 112, 100, 103,  99],
    ],
    [
        [17, 18, 24, 47, 99, 99, 99, 99],
        [18, 21, 26, 66, 99, 99, 99, 99],
        [24, 26, 56, 99, 99, 99, 99, 99],
        [47, 66, 99, 99, 99, 99, 99, 99],
        [99; 8], [99; 8], [99; 8], [99; 8],
    ],
];

/// The least entry of each table.
const LEAST_WEIGHTS: [f32; 2] = [10.0, 17.0];
/// The level over this is the tolerance of the coefficient with the least weight.
const LEVEL_SCALE: f32 = 100_000.0;

/// How far each coefficient may move, laid out like a [`Block`].
pub(super) type Tolerances = [[f32; 8]; 8];

pub(super) struct Quantiser {
    /// Also for lone channels.
    pub luma: Tolerances,
    pub chroma: Tolerances,
    /// The tolerances cannot move a coded sample by more than this.
    pub reach: f32,
}

impl Quantiser {
    pub fn new(level: f32) -> Self {
        let [luma, chroma] = [(WEIGHTS[0], LEAST_WEIGHTS[0]), (WEIGHTS[1], LEAST_WEIGHTS[1])].map(
            |(weights, least)| {
                let tolerance = |weight: u8| level / LEVEL_SCALE * f32::from(weight) / least;
                std::array::from_fn(|horizontal| weights.map(|line| tolerance(line[horizontal])))
            },
        );
        // No basis function exceeds 1/4, and the colour differences weigh less than 2 in all.
        let sum = |tolerances: &Tolerances| tolerances.as_flattened().iter().sum::<f32>();
        Self { luma, chroma, reach: (sum(&luma) + 2.0 * sum(&chroma)) / 4.0 }
    }
}

/// Rounds coefficients to half, which must leave them finite, and quantises them.
#[inline(always)]
pub(super) fn quantise<S: Simd>(
    simd: S,
    block: &Block<S>,
    tolerances: &Tolerances,
) -> Coefficients {
    let mut coefficients = [0; 64];
    for ((out, &values), &tolerances) in
        coefficients.as_chunks_mut().0.iter_mut().zip(block).zip(tolerances)
    {
        fewest_bits_within(simd, narrow8(simd, values), tolerances.simd_into(simd))
            .store_array(out);
    }
    coefficients
}

/// Of the halves closer than `tolerance`, the one with the fewest one-bits; of those the nearest;
/// and of two such the smaller.
#[inline(always)]
fn fewest_bits_within<S: Simd>(simd: S, halves: u16x8<S>, tolerance: f32x8<S>) -> u16x8<S> {
    let zero = u16x8::splat(simd, 0);
    let bits = halves & HALF_MAGNITUDE;
    let value = widen8(simd, bits);
    let vanishes = value.simd_lt(tolerance);
    if vanishes.all_true() {
        return zero;
    }

    // Halves of one sign are ordered like their bits, so the candidates are a range of integers.
    let (low, high) = (narrow8(simd, value - tolerance), narrow8(simd, value + tolerance));
    let low = narrowed((value - widen8(simd, low)).simd_lt(tolerance)).select(low, low + 1);
    let high = narrowed((widen8(simd, high) - value).simd_lt(tolerance))
        .select(high, high.saturating_sub(1));
    // With no tolerance at all the range would be empty.
    let (low, high) = (low.min(bits), high.max(bits));

    // They all start with the bits that its ends share. Those alone are best, if they are in range.
    // Otherwise one more bit is enough, and the nearer of the two places for it is in range.
    let free = smear(low ^ high);
    let shared = bits & !free;
    let under = smear(bits & free);
    let (below, above) = (shared + under - (under >> 1), (shared + under + 1).min(HALF_INFINITY));
    let upwards = (widen8(simd, above) - value).simd_lt(value - widen8(simd, below));
    let best = shared.simd_eq(low).select(shared, narrowed(upwards).select(above, below));
    narrowed(vanishes).select(zero, best | halves & HALF_SIGN)
}

/// Sets every bit below the highest one.
#[inline(always)]
fn smear<S: Simd>(mut bits: u16x8<S>) -> u16x8<S> {
    for shift in [1, 2, 4, 8] {
        bits |= bits >> shift;
    }
    bits
}

#[inline(always)]
fn narrowed<S: Simd>(mask: mask32x8<S>) -> mask16x8<S> {
    let (low, high) = mask.token().split_mask32x8(mask);
    low.narrow(high)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::{dispatch, every_cpu};
    use crate::pixels::sample::halves::widen;

    fn naive(half: u16, tolerance: f32) -> u16 {
        let bits = half & 0x7FFF;
        if widen(bits) < tolerance {
            return 0;
        }
        let distance = |other: u16| (widen(other) - widen(bits)).abs();
        let near = |&other: &u16| distance(other) < tolerance;
        let others = (0..bits).rev().take_while(near).chain((bits..0x7C00).take_while(near));
        let best =
            others.min_by_key(|&other| (other.count_ones(), distance(other).to_bits(), other));
        best.unwrap_or(bits) | half & 0x8000
    }

    #[test]
    fn every_level_finds_the_half_that_a_search_finds() {
        let random = &mut Random(1);
        for level in [0.0, 0.01, 1.0, 45.0, 500.0, 100_000.0] {
            let Quantiser { luma, chroma, .. } = Quantiser::new(level);
            for _ in 0..1000 {
                let tolerances = random.pick([luma, chroma].as_flattened());
                let halves = [(); 8].map(|()| {
                    let any = random.below(0x7C00) as u16;
                    random.pick(&[0, 0x7BFF, any & 0x7C40, any, any, any])
                        | random.pick(&[0, 0x8000])
                });
                let expected: [u16; 8] =
                    std::array::from_fn(|at| naive(halves[at], tolerances[at]));
                for cpu in every_cpu() {
                    let found = dispatch!(cpu, simd => {
                        let halves = halves.simd_into(simd);
                        fewest_bits_within(simd, halves, tolerances.simd_into(simd)).to_array()
                    });
                    assert_eq!(found, expected, "{halves:04X?} within {tolerances:?}");
                }
            }
        }
    }
}
