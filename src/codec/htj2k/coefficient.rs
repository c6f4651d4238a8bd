//! The three types that wavelet coefficients have, and their way to and from coded integers.
//!
//! Exact 16-bit channels need up to 19 bits and a sign, and use `i32`. Exact 32-bit channels need
//! up to 35 and use `i64`. Lossy channels use `f32`.

use bytemuck::Pod;
use fearless_simd::{Simd, f32x8, i32x8, prelude::*};

use super::block::GROUP;

/// How a subband's coefficients relate to the coded integers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quantiser {
    /// The most bits in an integer's magnitude.
    pub planes: u8,
    /// Lossy coefficients are multiplied by this, on their way in either direction.
    pub scale: f32,
}

impl Quantiser {
    /// The largest magnitude that a lossy coefficient is given. It is exact as an `f32`, and its
    /// exponent can be found in 32 bits.
    #[inline(always)]
    fn ceiling(self) -> f32 {
        let largest = (1u32 << self.planes.min(30)) - 1;
        // Keeps the top 24 bits, which are all that an `f32` holds.
        (largest & !(largest >> 24)) as f32
    }
}

pub(super) trait Coefficient: Pod {
    fn from_integer(integer: i64, quantiser: Quantiser) -> Self;

    fn to_integer(self, quantiser: Quantiser) -> i64;

    /// [`Self::from_integer`] for the even and the odd columns of a group, all below 2^30.
    fn store<S: Simd>(even: i32x8<S>, odd: i32x8<S>, quantiser: Quantiser, to: &mut [Self; GROUP]);

    /// [`Self::to_integer`] for the even and the odd columns of a group. What does not fit 32 bits
    /// becomes `i32::MAX`.
    fn load<S: Simd>(simd: S, from: &[Self; GROUP], quantiser: Quantiser) -> (i32x8<S>, i32x8<S>);
}

#[inline(always)]
fn interleave<S: Simd>(even: i32x8<S>, odd: i32x8<S>, to: &mut [i32]) {
    let (first, second) = even.interleave(odd);
    first.store_slice(&mut to[..8]);
    second.store_slice(&mut to[8..16]);
}

#[inline(always)]
fn deinterleave<S: Simd>(simd: S, from: &[i32]) -> (i32x8<S>, i32x8<S>) {
    i32x8::from_slice(simd, &from[..8]).deinterleave(i32x8::from_slice(simd, &from[8..16]))
}

impl Coefficient for i32 {
    #[inline(always)]
    fn from_integer(integer: i64, _: Quantiser) -> Self {
        integer as i32
    }

    #[inline(always)]
    fn to_integer(self, _: Quantiser) -> i64 {
        self.into()
    }

    #[inline(always)]
    fn store<S: Simd>(even: i32x8<S>, odd: i32x8<S>, _: Quantiser, to: &mut [Self; GROUP]) {
        interleave(even, odd, to);
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, from: &[Self; GROUP], _: Quantiser) -> (i32x8<S>, i32x8<S>) {
        deinterleave(simd, from)
    }
}

impl Coefficient for i64 {
    #[inline(always)]
    fn from_integer(integer: i64, _: Quantiser) -> Self {
        integer
    }

    #[inline(always)]
    fn to_integer(self, _: Quantiser) -> i64 {
        self
    }

    #[inline(always)]
    fn store<S: Simd>(even: i32x8<S>, odd: i32x8<S>, _: Quantiser, to: &mut [Self; GROUP]) {
        let (first, second) = even.interleave(odd);
        let (first, second) = (first.widen(), second.widen());
        first.0.store_slice(&mut to[..4]);
        first.1.store_slice(&mut to[4..8]);
        second.0.store_slice(&mut to[8..12]);
        second.1.store_slice(&mut to[12..]);
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, from: &[Self; GROUP], _: Quantiser) -> (i32x8<S>, i32x8<S>) {
        #[inline(always)]
        fn narrow<S: Simd>(simd: S, wide: &[i64]) -> i32x8<S> {
            let (low, high) = deinterleave(simd, bytemuck::cast_slice(wide));
            high.simd_eq(low >> 31).select(low, i32x8::splat(simd, i32::MAX))
        }
        narrow(simd, &from[..8]).deinterleave(narrow(simd, &from[8..]))
    }
}

/// Quantising rounds towards zero, so a nonzero integer stands for the middle of its interval.
impl Coefficient for f32 {
    #[inline(always)]
    fn from_integer(integer: i64, quantiser: Quantiser) -> Self {
        (2 * integer + integer.signum()) as f32 * (0.5 * quantiser.scale)
    }

    #[inline(always)]
    fn to_integer(self, quantiser: Quantiser) -> i64 {
        (self * quantiser.scale).clamp(-quantiser.ceiling(), quantiser.ceiling()) as i64
    }

    #[inline(always)]
    fn store<S: Simd>(even: i32x8<S>, odd: i32x8<S>, quantiser: Quantiser, to: &mut [Self; GROUP]) {
        #[inline(always)]
        fn restore<S: Simd>(integers: i32x8<S>, scale: f32) -> i32x8<S> {
            let doubled: f32x8<S> = (integers + integers + integers.max(-1).min(1)).to_float();
            (doubled * (0.5 * scale)).bitcast()
        }
        let (even, odd) = (restore(even, quantiser.scale), restore(odd, quantiser.scale));
        interleave(even, odd, bytemuck::cast_slice_mut(to));
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, from: &[Self; GROUP], quantiser: Quantiser) -> (i32x8<S>, i32x8<S>) {
        #[inline(always)]
        fn quantise<S: Simd>(bits: i32x8<S>, quantiser: Quantiser) -> i32x8<S> {
            let scaled = bits.bitcast::<f32x8<S>>() * quantiser.scale;
            scaled.min(quantiser.ceiling()).max(-quantiser.ceiling()).to_int()
        }
        let (even, odd) = deinterleave(simd, bytemuck::cast_slice(from));
        (quantise(even, quantiser), quantise(odd, quantiser))
    }
}
