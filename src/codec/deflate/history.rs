//! Hash tables that recall where bytes were seen before.
//!
//! Smooth pictures repeat short patterns all the time, and those crowd the one long match out of
//! any table keyed by a few bytes. So there are three tables, keyed by 4, 8 and 32 bytes. They hold
//! only the low 16 bits of positions, and all that they give is a guess to be checked.

use super::alphabet::WINDOW;
use crate::base::error::Result;
use crate::base::memory;

/// The tables' sizes for long content. Short content uses a part of each, which is quicker to clear.
const SHORT: usize = 1 << 15;
const MEDIUM: usize = SHORT / 8;
const LONG: usize = SHORT / 8;

/// The least part of the first table that is used.
const LEAST_USED: usize = 1024;
/// An odd number near 2^64 over the golden ratio. The top bits of a product with it depend on all bits of the other
/// factor, which makes them a hash.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
/// The same for 32 bits. Noisy floats are filtered into words of the form `a, -a, b, -b`, and a search found that
/// this number spreads those evenly. The golden ratio leaves half of the table to other words.
const SHORT_FACTOR: u32 = 0x9EBE_2829;

pub struct History<'a> {
    short: &'a mut [u16; SHORT],
    /// The last four positions, the latest in the low bits.
    medium: &'a mut [u64; MEDIUM],
    long: &'a mut [u16; LONG],
    /// The used length of `short`, less one.
    mask: usize,
}

impl<'a> History<'a> {
    /// Empty tables for content of this size.
    pub fn new(size: usize, scratch: &'a mut Vec<u64>) -> Result<Self> {
        let used = size.clamp(LEAST_USED, SHORT).next_power_of_two();
        let all = memory::scratch(scratch, MEDIUM + (SHORT + LONG) / 4)?;
        let (medium, rest) = all.split_first_chunk_mut().expect("it has room");
        let (short, rest) =
            bytemuck::cast_slice_mut(rest).split_first_chunk_mut().expect("it has room");
        let long = rest.first_chunk_mut().expect("it has room");
        short[..used].fill(0);
        medium[..used / 8].fill(0);
        long[..used / 8].fill(0);
        Ok(Self { short, medium, long, mask: used - 1 })
    }

    /// Notes the first four bytes of `word` at `at`, and gives the distance to their last sighting.
    #[inline(always)]
    pub fn swap_short(&mut self, at: usize, word: u64) -> usize {
        let hash = (word as u32).wrapping_mul(SHORT_FACTOR) >> (32 - SHORT.ilog2());
        distance(at, std::mem::replace(&mut self.short[hash as usize & self.mask], at as u16))
    }

    /// The same for all eight bytes, and four sightings.
    #[inline(always)]
    pub fn swap_medium(&mut self, at: usize, word: u64) -> [usize; 4] {
        let hash = word.wrapping_mul(GOLDEN_RATIO) >> (64 - MEDIUM.ilog2());
        let bucket = &mut self.medium[hash as usize & (self.mask / 8)];
        let seen = std::mem::replace(bucket, *bucket << 16 | u64::from(at as u16));
        [0, 16, 32, 48].map(
            #[inline(always)]
            |shift| distance(at, (seen >> shift) as u16),
        )
    }

    /// The same for 32 bytes.
    #[inline(always)]
    pub fn swap_long(&mut self, at: usize, bytes: &[u8; 32]) -> usize {
        let [a, b, c, d]: [u64; 4] = bytemuck::cast(*bytes);
        let mix = |left: u64, right: u64| left.wrapping_mul(GOLDEN_RATIO).rotate_left(29) ^ right;
        let hash = mix(mix(a, b), mix(c, d).rotate_left(13)).wrapping_mul(GOLDEN_RATIO)
            >> (64 - LONG.ilog2());
        distance(at, std::mem::replace(&mut self.long[hash as usize & (self.mask / 8)], at as u16))
    }
}

/// Always within the window and the content, if `at` is not 0.
#[inline(always)]
fn distance(at: usize, seen: u16) -> usize {
    // From 1 to `WINDOW`, never 0. A stale or empty entry gives a wrong distance, but a legal one.
    (at.wrapping_sub(1).wrapping_sub(seen.into()) % WINDOW + 1).min(at)
}
