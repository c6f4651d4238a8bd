//! The two codes of a block, as the inflater looks them up.

use fearless_simd::Simd;

use super::alphabet::*;
use super::bits::{BitReader, lowest};
use super::table::DecodeTable;
use crate::base::error::{Result, ensure};

/// The codes of the current block.
pub struct BlockTables {
    pub main: DecodeTable<1024>,
    pub distance: DecodeTable<256>,
}

impl BlockTables {
    pub const EMPTY: Self = Self { main: DecodeTable::EMPTY, distance: DecodeTable::EMPTY };

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, main: &[u8], distance: &[u8]) -> Result<()> {
        self.main.fill(simd, main, main_entry)?;
        self.distance.fill(simd, distance, distance_entry)
    }

    /// The match that `bits` start with, given their entry in the main table. It takes at most 36 of
    /// them. `None` if a code is too long for its table, or is none of a match.
    #[inline(always)]
    pub fn read_match(&self, entry: u32, bits: u64) -> Option<DecodedMatch> {
        let length_bits = entry >> 22;
        // The fields are those of `main_entry` and `distance_entry`. A wrapping shift heeds only the
        // low six bits of its count, so a field that serves as one needs no mask.
        let extra = lowest(bits, length_bits).wrapping_shr(entry >> 16) as usize;
        let length = SHORTEST_MATCH + usize::from((entry >> 8) as u8) + extra;
        let bits = bits >> length_bits;
        let found = self.distance.look_up(bits);
        let extra = lowest(bits, found).wrapping_shr(found >> 8) as usize;
        let distance = (found >> 16) as usize + extra;
        let size = length_bits + (found & 0xFF);
        if entry == 0 || found == 0 {
            return None;
        }
        Some(DecodedMatch { length, distance, size, rest: bits.wrapping_shr(found) })
    }
}

pub struct DecodedMatch {
    pub length: usize,
    pub distance: usize,
    /// In bits.
    pub size: u32,
    /// The bits after it.
    pub rest: u64,
}

/// Set in the entry of a literal. The sum of a burst's entries counts its literals here.
pub const LITERAL: u32 = 1 << 29;

/// | Bits | Literal | Length |
/// |---|---|---|
/// | 0..8 | code length | 0, so that a burst of literals stops advancing |
/// | 8..16 | the byte | the first length, less 3 |
/// | 16..22 | | code length |
/// | 22..26 | | code length plus extra bits |
#[inline(always)]
fn main_entry(symbol: usize, length: u32) -> u32 {
    if symbol < END_OF_BLOCK {
        return LITERAL | (symbol as u32) << 8 | length;
    }
    LENGTHS.get(symbol.wrapping_sub(FIRST_LENGTH)).map_or(0, |span| {
        let first = u32::from(span.first) - SHORTEST_MATCH as u32;
        (length + u32::from(span.extra_bits)) << 22 | length << 16 | first << 8
    })
}

/// From the lowest byte up: code length plus extra bits, code length, the first distance.
#[inline(always)]
fn distance_entry(symbol: usize, length: u32) -> u32 {
    DISTANCES.get(symbol).map_or(0, |span| {
        u32::from(span.first) << 16 | length << 8 | (length + u32::from(span.extra_bits))
    })
}

/// Reads the code lengths of a dynamic block into zeros, and gives the position after them.
#[inline(always)]
pub fn read_lengths<'a, S: Simd>(
    simd: S,
    mut bits: BitReader<'a>,
    lengths: &mut [u8],
) -> Result<BitReader<'a>> {
    let mut header_lengths = [0; HEADER_SYMBOLS];
    for &symbol in &HEADER_ORDER[..4 + bits.take(4)] {
        header_lengths[symbol] = bits.take(3) as u8;
    }
    let mut table = DecodeTable::<128>::EMPTY;
    table.fill(simd, &header_lengths, |symbol, length| (symbol as u32) << 8 | length)?;
    let mut done = 0;
    let total = lengths.len();
    while done < total {
        let mut ahead = bits.peek();
        // Eight codes of up to 7 bits fit one load.
        for _ in 0..(total - done).min(8) {
            let entry = table.look_up(ahead);
            ensure!(entry != 0, Invalid, "bits that are no code of their block's header");
            ahead = ahead.wrapping_shr(entry);
            bits.position += u64::from(entry & 0xFF);
            let symbol = (entry >> 8) as usize;
            if symbol < REPEAT {
                lengths[done] = symbol as u8;
                done += 1;
                continue;
            }
            let end = done + bits.value_in(REPEATS[symbol - REPEAT]);
            ensure!(end <= total, Invalid, "{end} code lengths, but {total} were announced");
            if symbol == REPEAT {
                ensure!(done > 0, Invalid, "a code length is repeated before any is given");
                let last = lengths[done - 1];
                lengths[done..end].fill(last);
            }
            done = end;
            break;
        }
    }
    Ok(bits)
}
