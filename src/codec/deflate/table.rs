//! Tables that decode a Huffman code.
//!
//! A block gives only the length of each symbol's code. Codes are handed out in ascending order:
//! to shorter lengths first, and within a length to lower symbols first.

use super::alphabet::*;
use crate::error::{Result, ensure};

/// Decodes codes of up to `log2(SIZE)` bits with one look-up, and the others with a search. Those
/// are under 2% of the symbols in pictures, too few to pay for second-level tables.
pub struct Table<const SIZE: usize> {
    /// By the next bits of the stream. Zero where [`Table::search`] is needed.
    entries: [u32; SIZE],
    /// The symbols in the order of their codes, after some that have none.
    sorted: [u16; MAIN_SYMBOLS],
    /// By length: the code after the last one.
    code_ends: [u16; LONGEST_CODE + 1],
    /// By length: the place in `sorted` after the last symbol.
    sorted_ends: [u16; LONGEST_CODE + 1],
}

impl<const SIZE: usize> Table<SIZE> {
    pub const BITS: usize = SIZE.ilog2() as usize;
    pub const EMPTY: Self = Self {
        entries: [0; SIZE],
        sorted: [0; MAIN_SYMBOLS],
        code_ends: [0; LONGEST_CODE + 1],
        sorted_ends: [0; LONGEST_CODE + 1],
    };

    /// Takes on a code. It may leave bit patterns unused. `entry(symbol, length)` is what
    /// [`Table::look_up`] will give.
    #[inline(always)]
    pub fn fill(&mut self, lengths: &[u8], entry: impl Fn(usize, u32) -> u32) -> Result<()> {
        let mut counts = [0u16; LONGEST_CODE + 1];
        visit_lengths(lengths, |_, length| counts[length] += 1);
        let (mut code, mut place) = (0, counts[0]);
        self.sorted_ends[0] = 0;
        for (length, &count) in counts.iter().enumerate().skip(1) {
            code = 2 * code + u32::from(count);
            ensure!(code <= 1 << length, Invalid, "more {length}-bit Huffman codes than can exist");
            (self.code_ends[length], self.sorted_ends[length]) = (code as u16, place);
            place += count;
        }
        visit_lengths(lengths, |symbol, length| {
            let place = &mut self.sorted_ends[length];
            self.sorted[usize::from(*place)] = symbol as u16;
            *place += 1;
        });
        // A table for one more bit is the last one twice over, plus the codes of that length.
        self.entries[0] = 0;
        for (length, &count) in counts.iter().enumerate().take(Self::BITS + 1).skip(1) {
            self.entries.copy_within(..1 << (length - 1), 1 << (length - 1));
            let places = self.sorted_ends[length - 1].into()..self.sorted_ends[length].into();
            let first = u32::from(self.code_ends[length] - count);
            for (code, &symbol) in (first..).zip(&self.sorted[places]) {
                self.entries[reversed(code, length) as usize % SIZE] =
                    entry(symbol.into(), length as u32);
            }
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
