//! Several short codes in one look-up.
//!
//! DWA's coefficients take five or six bits each, so the bits that settle the length of one code
//! mostly hold the next as well.

use super::table::{CodeTable, PEEK};

/// The most words in a group.
pub(super) const GROUP: usize = 3;
/// Filling the table takes a step for each of its entries, so a block needs several words for each.
const LEAST_WORDS: usize = 8 << PEEK;
/// With longer codes on average, two seldom fit in [`PEEK`] bits.
const MOST_BITS_PER_WORD: usize = 7;

/// For any [`PEEK`] bits, the codes that end within them. There may be none.
pub(super) struct Groups {
    /// 64 times the number of codes, plus their bits. The next look-up waits for nothing else, so
    /// these lie apart, where they stay in the cache.
    pub sizes: [u8; 1 << PEEK],
    /// Padded, so that they are copied in one piece.
    pub words: [[u16; GROUP + 1]; 1 << PEEK],
}

impl Groups {
    pub const EMPTY: Self = Self { sizes: [0; _], words: [[0; _]; _] };

    /// Whether a block has enough short codes to repay the filling.
    pub fn are_worth_filling(bytes: usize, words: usize) -> bool {
        words >= LEAST_WORDS && bytes < words / 8 * MOST_BITS_PER_WORD
    }

    pub fn fill(&mut self, table: &CodeTable) {
        for (prefix, (size, words)) in self.sizes.iter_mut().zip(&mut self.words).enumerate() {
            *size = 0;
            for word in &mut words[..GROUP] {
                let taken = usize::from(*size % 64);
                let rest = (prefix << taken) % (1 << PEEK);
                let length = table.lengths[rest];
                if !(1..=PEEK - taken).contains(&length.into()) {
                    break;
                }
                let code = (rest >> (PEEK - usize::from(length))) as u16;
                *word = table.words[table.place(code, length)];
                *size += 64 + length;
            }
        }
    }
}
