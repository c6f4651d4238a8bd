//! Counting the symbols of a block, and guessing what they will cost.

use super::alphabet::*;
use super::matcher::Match;
use super::tuning::{HEADER_BITS, HEADER_BITS_PER_SYMBOL};

/// One bit, in the fixed-point numbers of [`log2`].
const BIT: u32 = 256;

/// How often each symbol occurs.
#[derive(Clone)]
pub struct SymbolCounts {
    pub main: [u32; MAIN_SYMBOLS],
    pub distance: [u32; DISTANCE_SYMBOLS],
}

impl SymbolCounts {
    pub const ZERO: Self = Self { main: [0; MAIN_SYMBOLS], distance: [0; DISTANCE_SYMBOLS] };

    /// The symbols for `bytes` from `at` on, of which `matches` cover some.
    #[inline(always)]
    pub fn of(bytes: &[u8], mut at: usize, matches: &[Match]) -> Self {
        // Adding to one count over and over is slow, so literals go to two tallies in turn.
        let mut counts = Self::ZERO;
        let mut others = [0; 256];
        let mut matches = matches.iter();
        loop {
            let found = matches.next();
            let (fours, rest) = bytes[at..found.map_or(bytes.len(), Match::start)].as_chunks();
            for &[a, b, c, d] in fours {
                for [left, right] in [[a, b], [c, d]] {
                    counts.main[usize::from(left)] += 1;
                    others[usize::from(right)] += 1;
                }
            }
            rest.iter().for_each(|&byte| counts.main[usize::from(byte)] += 1);
            let Some(found) = found else { break };
            counts.main[FIRST_LENGTH + length_symbol(found.length())] += 1;
            counts.distance[distance_symbol(found.distance())] += 1;
            at = found.start() + found.length();
        }
        counts.main.iter_mut().zip(others).for_each(|(count, other)| *count += other);
        counts
    }

    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.main.iter_mut().zip(&other.main).for_each(|(sum, count)| *sum += count);
        sum.distance.iter_mut().zip(&other.distance).for_each(|(sum, count)| *sum += count);
        sum
    }

    /// Roughly the bits of a dynamic block with these symbols, leaving out extra bits.
    #[inline(always)]
    pub fn estimate(&self) -> u32 {
        entropy(&self.main) + entropy(&self.distance) + HEADER_BITS
    }

    #[inline(always)]
    pub fn extra_bits(&self) -> usize {
        let lengths = self.main[FIRST_LENGTH..].iter().zip(&LENGTHS);
        let all = lengths.chain(self.distance.iter().zip(&DISTANCES));
        all.map(|(&count, span)| count as usize * usize::from(span.extra_bits)).sum()
    }
}

/// Roughly the bits that symbols with these counts take, with their share of the header.
#[inline(always)]
fn entropy(counts: &[u32]) -> u32 {
    let whole = log2(counts.iter().sum());
    // However common a symbol is, its code takes a whole bit.
    let bits = |&count: &u32| {
        count * (whole - log2(count)).max(BIT) + count.min(1) * HEADER_BITS_PER_SYMBOL * BIT
    };
    counts.iter().map(bits).sum::<u32>() / BIT
}

/// The logarithm in 256ths of a bit, within 0.01 bits. Zero counts as one.
#[inline(always)]
fn log2(value: u32) -> u32 {
    /// Halfway between powers of two the straight line is 0.085 too low, and `x (1 - x)` is 1/4.
    /// This is about their ratio, in 256ths.
    const BEND: u32 = 88;
    // A float's bits are a logarithm that is straight between powers of two. A parabola bends it.
    // The shift keeps 8 of the 23 bits of the mantissa, and 127 is the bias of the exponent.
    let straight = ((value.max(1) as i32 as f32).to_bits() >> 15) - (127 << 8);
    let fraction = straight % BIT;
    straight + ((fraction * (BIT - fraction) * BEND) >> 16)
}
