//! From stored values to amounts of light and back, a run of samples at a time.
//!
//! Values above 1 follow a curve on. Negative ones follow the straight toe of sRGB, or the mirror image of a gamma.

use crate::base::simd::{Cpu, dispatch};
use crate::format::header::meaning::Curve;

/// The sRGB curve is straight up to this light, with this slope. From there it is a power with an offset.
const TOE_END: f32 = 0.003_130_8;
const TOE_SLOPE: f32 = 12.92;
const OFFSET: f32 = 0.055;
const SRGB_POWER: f32 = 2.4;

/// `|base|` to a power between 1/4 and 4, with the sign of the base and an error of a few parts in a million.
///
/// Unlike `powf` it vectorises, and has the same bits on every system.
#[inline(always)]
fn power(base: f32, exponent: f32) -> f32 {
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const BIAS: i32 = 127;
    /// Adding this leaves a float no bits for a fraction, so its low bits are the nearest whole number.
    const ROUNDER: f32 = (3 << (MANTISSA_BITS - 1)) as f32;
    use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

    // The base is 2^whole * rest, with a rest from √½ to √2, where the series of its logarithm is short.
    let bits = base.abs().to_bits() as i32;
    let whole = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let rest = f32::from_bits((bits - (whole << MANTISSA_BITS)) as u32);
    let t = (rest - 1.0) / (rest + 1.0);
    let square = t * t;
    let series = 1.0 + square * (1.0 / 3.0 + square * (1.0 / 5.0 + square * (1.0 / 7.0)));
    let logarithm = exponent * (whole as f32 + 2.0 * LOG2_E * t * series);

    // The result is split likewise, into a power of two and a factor near 1.
    let rounded = logarithm + ROUNDER;
    let x = (logarithm - (rounded - ROUNDER)) * LN_2;
    let tail = 1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0)));
    let factor = 1.0 + x * (1.0 + x * (0.5 + x * tail));
    let biased =
        (rounded.to_bits() as i32 - ROUNDER.to_bits() as i32 + BIAS).clamp(0, 2 * BIAS + 1);
    let result = factor * f32::from_bits((biased as u32) << MANTISSA_BITS);
    if base.is_normal() { result.copysign(base) } else { base }
}

/// Replaces stored values by the light that they stand for. A curve that is not known is taken to be none.
pub(crate) fn decode(cpu: Cpu, curve: Curve, values: &mut [f32]) {
    match curve {
        Curve::Linear | Curve::Unknown => {}
        Curve::Gamma(gamma) => raise(cpu, gamma, values),
        Curve::Srgb => dispatch!(cpu, _ => for value in values {
            let curved = power((*value + OFFSET) / (1.0 + OFFSET), SRGB_POWER);
            *value = if *value <= TOE_END * TOE_SLOPE { *value / TOE_SLOPE } else { curved };
        }),
    }
}

/// The way back.
pub(crate) fn encode(cpu: Cpu, curve: Curve, values: &mut [f32]) {
    match curve {
        Curve::Linear | Curve::Unknown => {}
        Curve::Gamma(gamma) => raise(cpu, 1.0 / gamma, values),
        Curve::Srgb => dispatch!(cpu, _ => for value in values {
            let curved = (1.0 + OFFSET) * power(*value, 1.0 / SRGB_POWER) - OFFSET;
            *value = if *value <= TOE_END { *value * TOE_SLOPE } else { curved };
        }),
    }
}

fn raise(cpu: Cpu, exponent: f32, values: &mut [f32]) {
    dispatch!(cpu, _ => for value in values {
        *value = power(*value, exponent);
    });
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;
    use crate::base::simd::every_cpu;

    #[test]
    fn every_level_has_the_same_bits_and_is_close_to_powf_on_every_half_and_far_beyond() {
        let halves = (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f32());
        let bases: Vec<f32> = halves.chain([1e-37, 1e-20, 3e12, 1e20, f32::MAX]).collect();
        for exponent in [1.0 / 2.4, 1.0 / 1.8, 2.2, 2.4] {
            let [baseline, best] = every_cpu().map(|cpu| {
                let mut values = bases.clone();
                raise(cpu, exponent, &mut values);
                values
            });
            assert!(baseline.iter().zip(&best).all(|(a, b)| a.to_bits() == b.to_bits()));
            for (&base, found) in bases.iter().zip(best) {
                let exact = (f64::from(base).abs().powf(exponent.into()) as f32).copysign(base);
                let is_close = (found - exact).abs() <= exact.abs() * 1e-5 + f32::MIN_POSITIVE;
                assert!(
                    is_close || found == exact || base.is_nan() && found.is_nan(),
                    "{base}: {found}"
                );
            }
        }
    }
}
