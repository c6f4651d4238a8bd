//! Eight 64-bit lanes that go with the eight lanes of an `i32x8`.

use std::ops::{BitOr, Shl, Shr};

use fearless_simd::{Simd, i32x8, prelude::*, u64x4};

/// Held as the even and the odd lanes, so that widening and narrowing need no shuffles.
#[derive(Clone, Copy)]
pub(super) struct WideLanes<S: Simd> {
    pub even: u64x4<S>,
    pub odd: u64x4<S>,
}

const LOW: u64 = u32::MAX as u64;

impl<S: Simd> WideLanes<S> {
    #[inline(always)]
    pub fn gather(simd: S, lane: impl Fn(usize) -> u64) -> Self {
        Self {
            even: u64x4::load_array(simd, [lane(0), lane(2), lane(4), lane(6)]),
            odd: u64x4::load_array(simd, [lane(1), lane(3), lane(5), lane(7)]),
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> u64 {
        if lane.is_multiple_of(2) { self.even[lane / 2] } else { self.odd[lane / 2] }
    }

    /// The low half of each lane.
    #[inline(always)]
    pub fn low(self) -> i32x8<S> {
        (self.even & LOW | self.odd << 32).bitcast()
    }

    /// The high half of each lane.
    #[inline(always)]
    pub fn high(self) -> i32x8<S> {
        (self.even >> 32 | self.odd & !LOW).bitcast()
    }
}

/// Extends with zeros.
impl<S: Simd> From<i32x8<S>> for WideLanes<S> {
    #[inline(always)]
    fn from(narrow: i32x8<S>) -> Self {
        let pairs: u64x4<S> = narrow.bitcast();
        Self { even: pairs & LOW, odd: pairs >> 32 }
    }
}

impl<S: Simd> BitOr for WideLanes<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self { even: self.even | other.even, odd: self.odd | other.odd }
    }
}

impl<S: Simd> Shl<i32x8<S>> for WideLanes<S> {
    type Output = Self;

    #[inline(always)]
    fn shl(self, counts: i32x8<S>) -> Self {
        let counts = Self::from(counts);
        Self { even: self.even << counts.even, odd: self.odd << counts.odd }
    }
}

impl<S: Simd> Shr<i32x8<S>> for WideLanes<S> {
    type Output = Self;

    #[inline(always)]
    fn shr(self, counts: i32x8<S>) -> Self {
        let counts = Self::from(counts);
        Self { even: self.even >> counts.even, odd: self.odd >> counts.odd }
    }
}
