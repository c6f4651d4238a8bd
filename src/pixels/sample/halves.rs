//! Half floats, as bits, to and from `f32`: one at a time, and eight at a time inside a kernel.
//!
//! Every route gives the same bits as the hardware: ties go to even and NaNs become quiet.
//!
//! ```text
//!        sign  exponent            mantissa
//! f32    1     8, biased by 127    23
//! half   1     5, biased by 15     10
//! ```

use fearless_simd::{Simd, f32x4, f32x8, i32x4, prelude::*, u16x8, u32x4};

/// Masks for the bits of a half.
pub(crate) const HALF_SIGN: u16 = 0x8000;
pub(crate) const HALF_MAGNITUDE: u16 = 0x7FFF;
/// Also the mask of the exponent. Lower magnitudes are finite, and higher ones are NaNs.
pub(crate) const HALF_INFINITY: u16 = 0x7C00;
pub(crate) const HALF_QUIET_NAN: u16 = 0x7E00;

/// The difference between the biases, in the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;
/// The bits of the mantissa that a half lacks.
const DROPPED: u32 = 13;
/// The bits of these values as `f32`.
const INFINITY: u32 = 0x7F80_0000;
const QUIET_NAN: u32 = 0x7FC0_0000;
const SMALLEST_NORMAL_HALF: u32 = 0x3880_0000;
const TWO_TO_THE_16: u32 = 0x4780_0000;
/// In the bits that a half lacks.
const JUST_UNDER_A_TIE: u32 = (1 << (DROPPED - 1)) - 1;

/// [`widen`] for the caller's loops over single samples, where one load is faster than arithmetic. Nothing on the way
/// from a file to a buffer uses it, so a program that only reads is spared its 256 KiB.
#[inline(always)]
pub(crate) fn widen_by_table(bits: u16) -> f32 {
    static WIDENED: [f32; 1 << 16] = {
        let mut table = [0.0; 1 << 16];
        let mut bits = 0;
        while bits < table.len() {
            table[bits] = widen(bits as u16);
            bits += 1;
        }
        table
    };
    WIDENED[usize::from(bits)]
}

/// Has no branches once optimised, so loops over it vectorise on processors without F16C.
#[inline(always)]
pub(crate) const fn widen(bits: u16) -> f32 {
    let shifted = ((bits & HALF_MAGNITUDE) as u32) << DROPPED;
    let infinity = (HALF_INFINITY as u32) << DROPPED;
    let magnitude = if shifted > infinity {
        shifted | QUIET_NAN
    } else if shifted == infinity {
        INFINITY
    } else if shifted + REBIAS < SMALLEST_NORMAL_HALF {
        // A subnormal half is the normal one with the same mantissa, less its leading 1.
        let normal = f32::from_bits(shifted + SMALLEST_NORMAL_HALF);
        (normal - f32::from_bits(SMALLEST_NORMAL_HALF)).to_bits()
    } else {
        shifted + REBIAS
    };
    f32::from_bits(magnitude | ((bits & HALF_SIGN) as u32) << 16)
}

/// Has no branches either.
#[inline(always)]
pub(crate) fn narrow(value: f32) -> u16 {
    let magnitude = value.to_bits() & 0x7FFF_FFFF;
    let half = if magnitude > INFINITY {
        HALF_QUIET_NAN as u32 | (magnitude >> DROPPED) & 0x3FF
    } else if magnitude >= TWO_TO_THE_16 {
        HALF_INFINITY as u32
    } else if magnitude < SMALLEST_NORMAL_HALF {
        // Floats from 0.5 to 1 are spaced like subnormal halves, so this sum does the rounding.
        (f32::from_bits(magnitude) + 0.5).to_bits() - 0.5f32.to_bits()
    } else {
        // Adding the last bit that is kept makes a tie round up only from an odd number. A carry
        // runs on into the exponent, and from 65520 up gives infinity.
        (magnitude - REBIAS + JUST_UNDER_A_TIE + ((magnitude >> DROPPED) & 1)) >> DROPPED
    };
    (half | (value.to_bits() >> 16) & HALF_SIGN as u32) as u16
}

#[inline(always)]
pub(crate) fn widen8<S: Simd>(simd: S, bits: u16x8<S>) -> f32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return hardware::widen8(avx2, bits.to_array()).simd_into(simd);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = simd.level().as_neon() {
        return hardware::widen8(neon, bits.to_array()).simd_into(simd);
    }
    let (low, high) = bits.widen();
    widen4(simd, low).combine(widen4(simd, high))
}

#[inline(always)]
pub(crate) fn narrow8<S: Simd>(simd: S, values: f32x8<S>) -> u16x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return hardware::narrow8(avx2, values.to_array()).simd_into(simd);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = simd.level().as_neon() {
        return hardware::narrow8(neon, values.to_array()).simd_into(simd);
    }
    let (low, high) = values.split();
    narrow4(simd, low).narrow(narrow4(simd, high))
}

/// [`widen`] in vectors, for SSE2 and WebAssembly, where the compiler would go lane by lane. Magnitudes are compared
/// as signed numbers, which takes one instruction there.
#[inline(always)]
fn widen4<S: Simd>(simd: S, bits: u32x4<S>) -> f32x4<S> {
    let shifted = (bits & u32::from(HALF_MAGNITUDE)) << DROPPED;
    let signed: i32x4<S> = shifted.bitcast();
    let infinity = i32::from(HALF_INFINITY) << DROPPED;

    let normal: f32x4<S> = (shifted + SMALLEST_NORMAL_HALF).bitcast();
    let subnormal: u32x4<S> = (normal - f32::from_bits(SMALLEST_NORMAL_HALF)).bitcast();
    let is_subnormal = signed.simd_lt((SMALLEST_NORMAL_HALF - REBIAS) as i32);
    let finite = is_subnormal.select(subnormal, shifted + REBIAS);

    let zero = u32x4::splat(simd, 0);
    let exponent = signed.simd_ge(infinity).select(u32x4::splat(simd, INFINITY), zero);
    let quiet = signed.simd_gt(infinity).select(u32x4::splat(simd, QUIET_NAN), zero);
    (finite | exponent | quiet | (bits & u32::from(HALF_SIGN)) << 16).bitcast()
}

/// [`narrow`] likewise.
#[inline(always)]
fn narrow4<S: Simd>(simd: S, values: f32x4<S>) -> u32x4<S> {
    let bits: u32x4<S> = values.bitcast();
    let magnitude = bits & 0x7FFF_FFFF;
    let signed: i32x4<S> = magnitude.bitcast();
    let kept = magnitude >> DROPPED;

    let normal = (magnitude - (REBIAS - JUST_UNDER_A_TIE) + (kept & 1)) >> DROPPED;
    let sum: u32x4<S> = (magnitude.bitcast::<f32x4<S>>() + 0.5).bitcast();
    let finite = signed.simd_lt(SMALLEST_NORMAL_HALF as i32).select(sum - 0.5f32.to_bits(), normal);

    let nan = (kept & 0x3FF) | u32::from(HALF_QUIET_NAN);
    let infinity = u32x4::splat(simd, HALF_INFINITY.into());
    let beyond = signed.simd_gt(INFINITY as i32).select(nan, infinity);
    signed.simd_lt(TWO_TO_THE_16 as i32).select(finite, beyond)
        | (bits >> 16) & u32::from(HALF_SIGN)
}

#[cfg(target_arch = "x86_64")]
mod hardware {
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};

    use bytemuck::cast;

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn widen8(_avx2: Avx2, bits: [u16; 8]) -> [f32; 8] {
            cast(_mm256_cvtph_ps(cast(bits)))
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn narrow8(_avx2: Avx2, values: [f32; 8]) -> [u16; 8] {
            cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(values)))
        }
    );
}

#[cfg(target_arch = "aarch64")]
mod hardware {
    use std::arch::aarch64::*;

    use bytemuck::cast;

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn widen8(_neon: Neon, bits: [u16; 8]) -> [f32; 8] {
            let [low, high]: [uint16x4_t; 2] = cast(bits);
            cast([
                vcvt_f32_f16(vreinterpret_f16_u16(low)),
                vcvt_f32_f16(vreinterpret_f16_u16(high)),
            ])
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn narrow8(_neon: Neon, values: [f32; 8]) -> [u16; 8] {
            let [low, high]: [float32x4_t; 2] = cast(values);
            cast([
                vreinterpret_u16_f16(vcvt_f16_f32(low)),
                vreinterpret_u16_f16(vcvt_f16_f32(high)),
            ])
        }
    );
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;
    use crate::base::simd::{dispatch, every_cpu};

    #[test]
    fn every_level_agrees_with_the_half_crate_on_every_half_and_around_every_tie() {
        for cpu in every_cpu() {
            for bits in 0..=u16::MAX {
                let exact = f16::from_bits(bits).to_f32().to_bits();
                let lane = usize::from(bits) % 8;
                let mut eight = [0; 8];
                eight[lane] = bits;
                let wide = dispatch!(cpu, simd => widen8(simd, eight.simd_into(simd))[lane]);
                assert_eq!([wide, widen(bits), widen_by_table(bits)].map(f32::to_bits), [exact; 3]);
                let near = [0, 1, 0xFFF, 0x1000, 0x1001, 0x2000, 0x40_0000, 0xFFFF_FFFF]
                    .map(|step| f32::from_bits(exact.wrapping_add(step)));
                let narrow = dispatch!(cpu, simd => narrow8(simd, near.simd_into(simd)).to_array());
                assert_eq!(narrow, near.map(|value| f16::from_f32(value).to_bits()));
            }
        }
    }
}
