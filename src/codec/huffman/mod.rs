//! The Huffman block, in which PIZ and DWA store 16-bit words.
//!
//! | Bytes | Field |
//! |---|---|
//! | 4 | the lowest symbol |
//! | 4 | the highest symbol, which stands for a run and can be 65536 |
//! | 4 | the size of the table, which readers ignore |
//! | 4 | the number of data bits |
//! | 4 | zero |
//! | | the table: a code length for each symbol, with gaps abbreviated, padded to a whole byte |
//! | | the data: a code for each word; the run code and 8 bits `n` repeat the last word `n` times |
//!
//! Bits go most significant first. Codes are canonical, but unlike deflate's the longest have the
//! lowest values. The block does not say how many words it holds.
//!
//! ```text
//! symbol    A     B   C     D
//! length    3     1   3     2
//! code      000   1   001   01
//! ```

mod decode;
mod encode;
mod groups;
mod lengths;
mod table;
#[cfg(test)]
mod tests;

pub(super) use decode::{Block, Decoder};
pub(super) use encode::Encoder;

const HEADER_SIZE: usize = 20;

/// The number of different words.
const WORDS: usize = 1 << 16;

/// The longest code that the format allows.
const LONGEST: usize = 58;

/// The longest code of which three fit in 64 bits beside part of a byte. The decoder is fast up to
/// this length, and the encoder keeps to it.
const LONGEST_FAST: usize = 19;

/// The most words that one run code repeats.
const LONGEST_RUN: usize = 255;

/// Items of the table from here up stand for 2, 3, 4 or 5 unused symbols.
const SHORT_GAP: u32 = 59;

/// The item that is followed by 8 bits `n`, and stands for `n + LONG_GAP_BIAS` unused symbols.
const LONG_GAP: u32 = 63;
const LONG_GAP_BIAS: u32 = 6;

/// A number for each code length.
type PerLength = [u32; 64];

/// The lowest code of each length, given how many there are; `None` unless they make a complete
/// prefix code. Below the lowest code lie the prefixes of the longer ones.
fn lowest_codes(counts: &PerLength) -> Option<PerLength> {
    let mut lowest = [0; 64];
    for length in (1..=LONGEST).rev() {
        let nodes = lowest[length] + counts[length];
        if nodes % 2 == 1 {
            return None;
        }
        lowest[length - 1] = nodes / 2;
    }
    (lowest[0] == 1).then_some(lowest)
}
