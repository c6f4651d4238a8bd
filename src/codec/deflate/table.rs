//! Tables that decode a Huffman code.
//!
//! A block gives only the length of each symbol's code. Codes are handed out in ascending order:
//! to shorter lengths first, and within a length to lower symbols first.
//!
//! The stream's next bit is the lowest of an index, so codes are entered reversed, and a short one
//! recurs for every value of the bits above it. With the codes A = 0, B = 10 and C = 11:
//!
//! ```text
//! index    000 001 010 011 100 101 110 111
//! symbol    A   B   A   C   A   B   A   C
//! ```

use fearless_simd::{Simd, prelude::*, u8x64};

use super::alphabet::*;
use crate::base::error::{Result, ensure};

/// Decodes codes of up to `log2(SIZE)` bits with one look-up, and the others with a search. Those
/// are under 2% of the symbols in pictures, too few to pay for second-level tables.
pub struct DecodeTable<const SIZE: usize> {
    /// By the next bits of the stream. Zero where [`DecodeTable::search`] is needed.
    entries: [u32; SIZE],
    /// The symbols in the order of their codes.
    sorted: [u16; MAIN_SYMBOLS],
    /// By length: the code after the last one.
    code_ends: [u16; LONGEST_CODE + 1],
    /// By length: the place in `sorted` after the last symbol.
    sorted_ends: [u16; LONGEST_CODE + 1],
}

impl<const SIZE: usize> DecodeTable<SIZE> {
    pub const BITS: usize = SIZE.ilog2() as usize;
    pub const EMPTY: Self = Self {
        entries: [0; SIZE],
        sorted: [0; MAIN_SYMBOLS],
        code_ends: [0; LONGEST_CODE + 1],
        sorted_ends: [0; LONGEST_CODE + 1],
    };

    /// Takes on a code. It may leave bit patterns unused. `entry(symbol, length)` is what
    /// [`DecodeTable::look_up`] will give.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        lengths: &[u8],
        entry: impl Fn(usize, u32) -> u32,
    ) -> Result<()> {
        let mut padded = [[0; 64]; MAIN_SYMBOLS.div_ceil(64)];
        padded.as_flattened_mut()[..lengths.len()].copy_from_slice(lengths);
        let mut code = 0;
        let mut place = 0;
        self.entries[0] = 0;
        // Searching for each length in turn is quicker than sorting, whose counts wait for each other.
        for length in 1..LONGEST_CODE + 1 {
            code *= 2;
            // A table for one more bit is the last one twice over, plus the codes of that length.
            if length <= Self::BITS {
                self.entries.copy_within(..1 << (length - 1), 1 << (length - 1));
            }
            for (first, group) in (0..lengths.len()).step_by(64).zip(&padded) {
                let mut found =
                    u8x64::load_array_ref(simd, group).simd_eq(length as u8).to_bitmask();
                while found != 0 {
                    let symbol = first + found.trailing_zeros() as usize;
                    self.sorted[place] = symbol as u16;
                    if length <= Self::BITS {
                        self.entries[reversed(code, length) as usize % SIZE] =
                            entry(symbol, length as u32);
                    }
                    code += 1;
                    place += 1;
                    found &= found - 1;
                }
            }
            ensure!(code <= 1 << length, Invalid, "more {length}-bit Huffman codes than can exist");
            (self.code_ends[length], self.sorted_ends[length]) = (code as u16, place as u16);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn look_up(&self, bits: u64) -> u32 {
        self.entries[bits as usize % SIZE]
    }

    /// The symbol that `bits` start with, and the length of its code.
    #[inline(always)]
    pub fn search(&self, bits: u64) -> Option<(usize, u32)> {
        let longest = reversed(bits as u32, LONGEST_CODE + 1) as usize;
        let code = |length: usize| longest >> (LONGEST_CODE + 1 - length);
        let passed = |&length: &usize| code(length) >= usize::from(self.code_ends[length]);
        let length = 1 + (1..LONGEST_CODE + 1).filter(passed).count();
        let from_end = usize::from(*self.code_ends.get(length)?) - code(length);
        Some((self.sorted[usize::from(self.sorted_ends[length]) - from_end].into(), length as u32))
    }
}
