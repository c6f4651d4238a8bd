//! Reads the header and the table of a block, and arranges them for look-up.
//!
//! In a canonical code the first few bits nearly always settle the length, even of a code that is
//! longer than they are. So a small table gives the length, which is all that the next code waits
//! for, and the word is fetched on the side. Long codes, which make up half of a chunk of floats,
//! then cost no more than short ones.

use super::{
    HEADER_SIZE, LONG_GAP, LONG_GAP_BIAS, LONGEST, LONGEST_FAST, PerLength, SHORT_GAP, WORDS,
    lowest_codes,
};
use crate::base::error::{Result, ensure, error};
use crate::base::memory;

/// How many bits index [`CodeTable::lengths`].
pub(super) const PEEK: usize = 12;

/// The 57 or more bits from `position` on, at the top of a number, unless the end is near.
#[inline(always)]
pub(super) fn window(bytes: &[u8], position: u64) -> Option<u64> {
    let start = (position / 8) as u32 as usize;
    Some(u64::from_be_bytes(*bytes.get(start..start + 8)?.first_chunk()?) << (position % 8))
}

/// The 64 bits from `position` on, with zeros after the end.
#[inline(always)]
pub(super) fn padded_window(bytes: &[u8], position: u64) -> u64 {
    let rest = bytes.get((position / 8) as usize..).unwrap_or_default();
    let wide = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    (u128::from_be_bytes(wide) << (position % 8) >> 64) as u64
}

/// The coded words of a block.
#[derive(Clone, Copy)]
pub(super) struct CodedWords<'a> {
    pub bytes: &'a [u8],
    pub bits: u64,
}

/// A block's code.
pub(super) struct CodeTable {
    /// The length of the codes that start with these bits. It is 0 where they differ in length, are
    /// longer than [`LONGEST_FAST`] or include the run code.
    pub lengths: [u8; 1 << PEEK],
    /// By length, what to add to a code to get its place in `words`. Any byte is a valid index.
    pub offsets: [u16; 256],
    pub lowest: PerLength,
    /// The run code and its length, if there is one.
    pub run: Option<(u64, u32)>,
    /// Sorted by the length of their codes, then by value.
    pub words: Vec<u16>,
}

impl Default for CodeTable {
    fn default() -> Self {
        Self { lengths: [0; _], offsets: [0; _], lowest: [0; _], run: None, words: Vec::new() }
    }
}

impl CodeTable {
    /// Takes on the code of a block. `used` is scratch.
    #[inline(always)]
    pub fn read<'a>(&mut self, block: &'a [u8], used: &mut Vec<u32>) -> Result<CodedWords<'a>> {
        let (header, rest) = block.split_first_chunk::<HEADER_SIZE>().ok_or_else(|| {
            let size = block.len();
            error!(
                Invalid,
                "the Huffman block has {size} bytes, but its header takes {HEADER_SIZE}"
            )
        })?;
        let [first, last, _, bits, _] = bytemuck::cast::<_, [u32; 5]>(*header);
        ensure!(
            first <= last && last as usize <= WORDS,
            Invalid,
            "the Huffman symbols go from {first} to {last}, but must ascend to at most {WORDS}"
        );
        let (used, size) = read_lengths(rest, first, last, memory::scratch(used, WORDS + 1)?)?;
        let bytes = &rest[size..];
        let bits = u64::from(bits);
        ensure!(
            bits.div_ceil(8) <= bytes.len() as u64,
            Invalid,
            "{bits} bits of Huffman data declared, but the block ends after {} bytes of them",
            bytes.len()
        );
        self.arrange(used, last)?;
        Ok(CodedWords { bytes, bits })
    }

    /// Where in `words` the word for a code is, given the code's low 16 bits.
    #[inline(always)]
    pub fn place(&self, code: u16, length: u8) -> usize {
        code.wrapping_add(self.offsets[usize::from(length)]).into()
    }

    #[inline(always)]
    fn arrange(&mut self, mut used: &[u32], run_symbol: u32) -> Result<()> {
        let mut counts = [0; 64];
        for &entry in used {
            counts[entry as usize % 64] += 1;
        }
        self.lowest = lowest_codes(&counts).ok_or_else(|| {
            let symbols = used.len();
            error!(Invalid, "the lengths of {symbols} Huffman codes make no complete prefix code")
        })?;

        // As the highest symbol, the run has the last code of its length.
        self.run = None;
        if let [others @ .., entry] = used
            && entry / 64 == run_symbol
        {
            let length = *entry as usize % 64;
            counts[length] -= 1;
            self.run = Some(((self.lowest[length] + counts[length]).into(), length as u32));
            used = others;
        }

        self.lengths.fill(0);
        let mut places = [0u16; 64];
        let mut place = 0u16;
        for length in 1..=LONGEST {
            let low = self.lowest[length] as usize;
            let count = counts[length] as usize;
            places[length] = place;
            self.offsets[length] = place.wrapping_sub(low as u16);
            place = place.wrapping_add(count as u16);
            if length <= LONGEST_FAST {
                let [start, end] = [low, low + count].map(|code| code << (LONGEST_FAST - length));
                // Rounded inwards: a prefix that these codes share with others keeps its 0.
                let step = 1 << (LONGEST_FAST - PEEK);
                if let Some(prefixes) = self.lengths.get_mut(start.div_ceil(step)..end / step) {
                    prefixes.fill(length as u8);
                }
            }
        }

        let words = memory::scratch(&mut self.words, WORDS)?;
        for &entry in used {
            let place = &mut places[entry as usize % 64];
            words[usize::from(*place)] = (entry / 64) as u16;
            *place = place.wrapping_add(1);
        }
        Ok(())
    }
}

/// Lists `64 * symbol + length` for the symbols that have a code, and gives the table's size.
#[inline(always)]
fn read_lengths<'a>(
    table: &[u8],
    first: u32,
    last: u32,
    used: &'a mut [u32],
) -> Result<(&'a [u32], usize)> {
    let mut symbol = first;
    let mut position = 0;
    let mut count = 0;
    while symbol <= last {
        let mut bits = window(table, position).unwrap_or_else(|| padded_window(table, position));
        // Eight items and the 8 bits of a long gap fit in a window.
        for _ in 0..8 {
            let item = (bits >> 58) as u32;
            bits <<= 6;
            position += 6;
            if item == LONG_GAP {
                symbol += (bits >> 56) as u32 + LONG_GAP_BIAS;
                position += 8;
                break;
            }
            // Lengths and gaps alternate at random among rare symbols, so this has no branch.
            used[count] = 64 * symbol + item;
            count += usize::from((1..SHORT_GAP).contains(&item));
            // 1 for a length, and 2 to 5 for a short gap.
            symbol += item.max(SHORT_GAP - 1) - (SHORT_GAP - 2);
            if symbol > last {
                break;
            }
        }
    }
    let size = position.div_ceil(8) as usize;
    let room = table.len();
    ensure!(size <= room, Invalid, "the Huffman table goes on after the {room} bytes left for it");
    let end = symbol - 1;
    ensure!(end == last, Invalid, "a gap in the Huffman table ends at {end}, past symbol {last}");
    Ok((&used[..count], size))
}
