//! The symbols of deflate's three Huffman codes.
//!
//! The *main* code has the 256 literals, the end of the block, and match lengths. The *distance*
//! code follows each length. Both name a range of values, and extra bits pick one from it. The
//! *header* code describes the lengths of the other two.

pub const MAIN_SYMBOLS: usize = 288;
pub const DISTANCE_SYMBOLS: usize = 32;
pub const HEADER_SYMBOLS: usize = 19;

pub const END_OF_BLOCK: usize = 256;
pub const FIRST_LENGTH: usize = 257;

pub const LONGEST_CODE: usize = 15;
pub const SHORTEST_MATCH: usize = 3;
pub const LONGEST_MATCH: usize = 258;
pub const WINDOW: usize = 32768;

/// The kinds of block.
pub const STORED: u32 = 0;
pub const FIXED: u32 = 1;
pub const DYNAMIC: u32 = 2;

/// The values that one symbol stands for.
#[derive(Clone, Copy)]
pub struct ValueRange {
    pub first: u16,
    pub extra_bits: u8,
}

/// Spans that follow on from `first`. After two groups of single values, each group of
/// `group` spans is twice as wide as the last.
const fn spans<const N: usize>(mut first: u16, group: usize) -> [ValueRange; N] {
    let mut spans = [ValueRange { first, extra_bits: 0 }; N];
    let mut symbol = 0;
    while symbol < N {
        spans[symbol] = ValueRange { first, extra_bits: (symbol / group).saturating_sub(1) as u8 };
        first += 1 << spans[symbol].extra_bits;
        symbol += 1;
    }
    spans
}

/// The main symbols from [`FIRST_LENGTH`] on. The last two have codes in fixed blocks but no meaning.
pub const LENGTHS: [ValueRange; 29] = {
    let mut spans = spans(SHORTEST_MATCH as u16, 4);
    spans[28] = ValueRange { first: LONGEST_MATCH as u16, extra_bits: 0 };
    spans
};

pub const DISTANCES: [ValueRange; 30] = spans(1, 2);

/// Header symbols below 16 are code lengths. Then one repeats the last length, and two give zeros.
pub const REPEAT: usize = 16;
pub const REPEATS: [ValueRange; 3] = [
    ValueRange { first: 3, extra_bits: 2 },
    ValueRange { first: 3, extra_bits: 3 },
    ValueRange { first: 11, extra_bits: 7 },
];

/// The order in which a block lists the lengths of its header code.
pub const HEADER_ORDER: [usize; HEADER_SYMBOLS] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The code lengths of a fixed block, which the format prescribes.
pub const FIXED_MAIN: [u8; MAIN_SYMBOLS] = {
    let mut lengths = [8; MAIN_SYMBOLS];
    let mut symbol = 144;
    while symbol < 280 {
        lengths[symbol] = if symbol < END_OF_BLOCK { 9 } else { 7 };
        symbol += 1;
    }
    lengths
};

pub const FIXED_DISTANCE: [u8; DISTANCE_SYMBOLS] = [5; DISTANCE_SYMBOLS];

/// An index into [`LENGTHS`].
#[inline(always)]
pub fn length_symbol(length: usize) -> usize {
    const SYMBOLS: [u8; 256] = {
        let mut symbols = [0; 256];
        let mut symbol = 0;
        let mut at = 0;
        while at < 256 {
            symbol += (at + SHORTEST_MATCH == LENGTHS[symbol + 1].first as usize) as usize;
            symbols[at] = symbol as u8;
            at += 1;
        }
        symbols
    };
    // The remainder changes nothing, but spares a bounds check.
    usize::from(SYMBOLS[(length - SHORTEST_MATCH) % 256])
}

/// An index into [`DISTANCES`].
#[inline(always)]
pub fn distance_symbol(distance: usize) -> usize {
    // Each power of two has two symbols, told apart by the bit below the top one. The `| 2` lets
    // distances 1 and 2, which have no such bit, go the same way.
    let extra_bits = ((distance - 1) | 2).ilog2() - 1;
    2 * extra_bits as usize + ((distance - 1) >> extra_bits)
}

/// Calls `visit(symbol, length)` in order for the symbols that have a code, and for a few that
/// have none. Passing over the others in groups is what makes small blocks cheap.
#[inline(always)]
pub fn visit_lengths(lengths: &[u8], mut visit: impl FnMut(usize, usize)) {
    let (groups, rest) = lengths.as_chunks::<8>();
    for (first, group) in (0..).step_by(8).zip(groups) {
        if *group != [0; 8] {
            (0..8).for_each(|at| visit(first + at, usize::from(group[at] & 15)));
        }
    }
    for (symbol, length) in (8 * groups.len()..).zip(rest) {
        visit(symbol, usize::from(length & 15));
    }
}

/// A code in the order of the stream, which has its most significant bit first.
#[inline(always)]
pub fn reversed(code: u32, length: usize) -> u32 {
    // x86 has no instruction for this.
    const BYTES: [u8; 256] = {
        let mut bytes = [0; 256];
        let mut at = 0;
        while at < 256 {
            bytes[at] = (at as u8).reverse_bits();
            at += 1;
        }
        bytes
    };
    let [low, high, ..] = code.to_le_bytes().map(|byte| u32::from(BYTES[usize::from(byte)]));
    (low << 8 | high) >> (16 - length)
}
