//! One zlib stream being inflated, a small step at a time.
//!
//! Finding a symbol has to wait for the length of the one before, so a single stream leaves most of
//! the processor idle. When several streams take turns, it overlaps their steps by itself.
//!
//! [`Stream::quick_step`] handles the common cases and does nothing in any other.
//! [`Stream::careful_step`] handles everything, and is the one that finds faults.

use fearless_simd::Simd;

use super::alphabet::*;
use super::repeat::{SLACK, repeat};
use super::table::Table;
use crate::error::{Result, ensure, error};

/// The literals in one step. Five look-ups fit the 57 bits of one load.
const BURST: usize = 5;

/// The codes of the current block.
pub struct Tables {
    main: Table<1024>,
    distance: Table<256>,
}

impl Tables {
    pub const EMPTY: Self = Self { main: Table::EMPTY, distance: Table::EMPTY };

    #[inline(always)]
    fn fill(&mut self, main: &[u8], distance: &[u8]) -> Result<()> {
        self.main.fill(main, main_entry)?;
        self.distance.fill(distance, distance_entry)
    }
}

/// Set in the entry of a literal. The sum of a burst's entries counts its literals here.
const LITERAL: u32 = 1 << 29;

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

/// The lowest `count` bits. Only the low 6 bits of `count` matter.
#[inline(always)]
fn lowest(bits: u64, count: u32) -> u64 {
    bits & !u64::MAX.wrapping_shl(count)
}

/// A position in the stream's bits.
#[derive(Clone, Copy)]
struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl Bits<'_> {
    /// At least 57 bits from `ahead` bits on, unless the end is near.
    #[inline(always)]
    fn load(&self, ahead: u32) -> Option<u64> {
        let position = self.position + u64::from(ahead);
        let start = (position / 8) as usize;
        Some(
            u64::from_le_bytes(*self.bytes.get(start..start + 8)?.first_chunk()?) >> (position % 8),
        )
    }

    /// At least 57 bits, with zeros past the end.
    #[inline(always)]
    fn peek(&self) -> u64 {
        self.load(0).unwrap_or_else(|| {
            let rest = self.bytes.iter().skip((self.position / 8) as usize);
            rest.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> (self.position % 8)
        })
    }

    #[inline(always)]
    fn take(&mut self, count: u32) -> usize {
        let value = lowest(self.peek(), count);
        self.position += u64::from(count);
        value as usize
    }

    #[inline(always)]
    fn value_in(&mut self, span: Span) -> usize {
        usize::from(span.first) + self.take(span.extra_bits.into())
    }

    #[inline(always)]
    fn symbol<const SIZE: usize>(&mut self, table: &Table<SIZE>) -> Result<usize> {
        let (symbol, length) = (table.search(self.peek()))
            .ok_or_else(|| error!(Invalid, "bits that are no code of their block"))?;
        self.position += u64::from(length);
        Ok(symbol)
    }
}

impl<'a> Bits<'a> {
    /// Skips to a whole byte, and takes `count` bytes.
    fn take_bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let start = self.position.div_ceil(8) as usize;
        self.position = 8 * (start + count) as u64;
        self.bytes.get(start..start + count).ok_or_else(|| error!(Invalid, "it ends too soon"))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    BeforeBlock,
    InBlock,
}

pub struct Stream<'a> {
    bits: Bits<'a>,
    /// Room for the content, and [`SLACK`].
    output: &'a mut [u8],
    written: usize,
    /// The main table's entry for the next bits, or 0 to ask for a careful step. It is looked up a
    /// turn ahead, so that a wrong guess about its kind is found out at once.
    next: u32,
    tables: &'a mut Tables,
    place: Place,
    last_block: bool,
}

impl<'a> Stream<'a> {
    pub fn new(payload: &'a [u8], output: &'a mut [u8], tables: &'a mut Tables) -> Result<Self> {
        let mut bits = Bits { bytes: payload, position: 0 };
        let header = (bits.take(8) << 8) | bits.take(8);
        // The method must be deflate, the window at most 32 KiB, and there is no preset dictionary.
        let valid = header & 0x8F20 == 0x0800 && header.is_multiple_of(31);
        ensure!(valid, Invalid, "it starts with {header:#06x}, which is not a zlib header");
        let place = Place::BeforeBlock;
        Ok(Self { bits, output, written: 0, next: 0, tables, place, last_block: false })
    }

    /// The byte of the payload that has been reached.
    pub fn offset(&self) -> usize {
        self.bits.bytes.len().min((self.bits.position / 8) as usize)
    }

    /// Decodes a few literals or one match, or does nothing and returns `None`.
    #[inline(always)]
    pub fn quick_step<S: Simd>(&mut self, simd: S) -> Option<()> {
        if self.next >= LITERAL { self.quick_literals() } else { self.quick_match(simd) }
    }

    /// Has no branches: at anything but a literal, the remaining look-ups mark time. Running the
    /// bursts of two streams in one loop was no faster than taking turns.
    #[inline(always)]
    fn quick_literals(&mut self) -> Option<()> {
        let (mut entry, mut sum) = (self.next, 0);
        let mut bits = self.bits.load(entry & 0xFF)?;
        let (table, written) = (&self.tables.main, self.written);
        for (count, byte) in self.output.get_mut(written..written + BURST)?.iter_mut().enumerate() {
            *byte = (entry >> 8) as u8;
            sum += entry;
            if count > 0 {
                bits = bits.wrapping_shr(entry);
            }
            entry = table.look_up(bits);
        }
        self.bits.position += u64::from(sum & 0xFF);
        self.written = written + (sum / LITERAL) as usize;
        self.next = entry;
        Some(())
    }

    #[inline(always)]
    fn quick_match<S: Simd>(&mut self, simd: S) -> Option<()> {
        let (entry, bits) = (self.next, self.bits.load(0)?);
        let length_bits = entry >> 22;
        let extra = lowest(bits, length_bits).wrapping_shr(entry >> 16) as usize;
        let length = SHORTEST_MATCH + usize::from((entry >> 8) as u8) + extra;
        let bits = bits >> length_bits;
        let found = self.tables.distance.look_up(bits);
        let distance =
            (found >> 16) as usize + lowest(bits, found).wrapping_shr(found >> 8) as usize;
        if entry == 0 || found == 0 {
            return None;
        }
        let next = self.tables.main.look_up(bits.wrapping_shr(found));
        let written = self.written;
        repeat(simd, self.output, written, distance, length)?;
        self.bits.position += u64::from(length_bits + (found & 0xFF));
        (self.written, self.next) = (written + length, next);
        Some(())
    }

    /// Decodes one symbol or block header. At the end of the stream, gives the content's length.
    #[inline(always)]
    pub fn careful_step<S: Simd>(&mut self, simd: S) -> Result<Option<usize>> {
        ensure!(self.offset() < self.bits.bytes.len(), Invalid, "it ends too soon");
        self.check_room(0)?;
        match self.place {
            Place::InBlock => self.careful_symbol(simd)?,
            Place::BeforeBlock if self.last_block => return self.finish().map(Some),
            Place::BeforeBlock => self.start_block()?,
        }
        self.next = match self.place {
            Place::InBlock => self.tables.main.look_up(self.bits.peek()),
            Place::BeforeBlock => 0,
        };
        Ok(None)
    }

    #[inline(always)]
    fn check_room(&self, more: usize) -> Result<()> {
        let room = self.output.len() - SLACK;
        ensure!(
            self.written + more <= room,
            Invalid,
            "it holds more than the {room} bytes expected"
        );
        Ok(())
    }

    #[inline(always)]
    fn careful_symbol<S: Simd>(&mut self, simd: S) -> Result<()> {
        match self.bits.symbol(&self.tables.main)? {
            literal @ ..END_OF_BLOCK => {
                self.output[self.written] = literal as u8;
                self.written += 1;
            }
            END_OF_BLOCK => self.place = Place::BeforeBlock,
            symbol => {
                let span = (LENGTHS.get(symbol - FIRST_LENGTH)).ok_or_else(|| {
                    error!(Invalid, "length symbol {symbol}, but the last is 285")
                })?;
                let length = self.bits.value_in(*span);
                let symbol = self.bits.symbol(&self.tables.distance)?;
                let span = (DISTANCES.get(symbol)).ok_or_else(|| {
                    error!(Invalid, "distance symbol {symbol}, but the last is 29")
                })?;
                let (distance, written) = (self.bits.value_in(*span), self.written);
                repeat(simd, self.output, written, distance, length).ok_or_else(|| {
                    error!(Invalid, "a match {distance} bytes back, but only {written} came before")
                })?;
                self.written += length;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn start_block(&mut self) -> Result<()> {
        self.last_block = self.bits.take(1) == 1;
        let mut lengths = [0; MAIN_SYMBOLS + DISTANCE_SYMBOLS];
        let (main, distance) = match self.bits.take(2) as u32 {
            STORED => return self.copy_stored(),
            FIXED => (&FIXED_MAIN[..], &FIXED_DISTANCE[..]),
            DYNAMIC => {
                let (main, distance) = (FIRST_LENGTH + self.bits.take(5), 1 + self.bits.take(5));
                self.bits = read_lengths(self.bits, &mut lengths[..main + distance])?;
                lengths[..main + distance].split_at(main)
            }
            kind => return Err(error!(Invalid, "a block of kind {kind}, but the last kind is 2")),
        };
        self.place = Place::InBlock;
        self.tables.fill(main, distance)
    }

    fn copy_stored(&mut self) -> Result<()> {
        let header = self.bits.take_bytes(4)?;
        let [length, check] = [0, 2].map(|at| u16::from_le_bytes([header[at], header[at + 1]]));
        ensure!(length == !check, Invalid, "a stored block of both {length} and {} bytes", !check);
        let bytes = self.bits.take_bytes(length.into())?;
        self.check_room(bytes.len())?;
        self.output[self.written..][..bytes.len()].copy_from_slice(bytes);
        self.written += bytes.len();
        Ok(())
    }

    fn finish(&mut self) -> Result<usize> {
        let stored =
            self.bits.take_bytes(4)?.iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
        let found = simd_adler32::adler32(&&self.output[..self.written]);
        ensure!(
            found == stored,
            Invalid,
            "its checksum is {found:#010x}, but should be {stored:#010x}"
        );
        let surplus = self.bits.bytes.len() - self.offset();
        ensure!(surplus == 0, Invalid, "{surplus} bytes follow its end");
        Ok(self.written)
    }
}

/// Reads the code lengths of a dynamic block into zeros, and gives the position after them.
#[inline(always)]
fn read_lengths<'a>(mut bits: Bits<'a>, lengths: &mut [u8]) -> Result<Bits<'a>> {
    let mut header_lengths = [0; HEADER_SYMBOLS];
    for &symbol in &HEADER_ORDER[..4 + bits.take(4)] {
        header_lengths[symbol] = bits.take(3) as u8;
    }
    let mut table = Table::<128>::EMPTY;
    table.fill(&header_lengths, |symbol, length| (symbol as u32) << 8 | length)?;
    let (mut done, total) = (0, lengths.len());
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
