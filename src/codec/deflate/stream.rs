//! One zlib stream being inflated, a small step at a time.
//!
//! Finding a symbol has to wait for the length of the one before, so a single stream leaves most of
//! the processor idle. When several streams take turns, it overlaps their steps by itself.
//!
//! [`ZlibStream::quick_step`] handles the common cases and does nothing in any other.
//! [`ZlibStream::quick_steps_alone`] does the same for a stream that does not take turns.
//! [`ZlibStream::careful_step`] handles everything, and is the one that finds faults.

use fearless_simd::Simd;

use super::alphabet::*;
use super::bits::{BitReader, HeldBits};
use super::lookup::{BlockTables, LITERAL, read_lengths};
use super::repeat::{SLACK, repeat};
use crate::base::error::{Result, ensure, error};

/// The literals in one step. Five look-ups fit the 57 bits of one load.
const BURST: usize = 5;

/// What a stream has come to.
pub struct Ending {
    pub length: usize,
    /// The one that it states. It has not been verified.
    pub checksum: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum BlockState {
    BeforeBlock,
    InBlock,
}

pub struct ZlibStream<'a> {
    bits: BitReader<'a>,
    /// Room for the content, and [`SLACK`].
    output: &'a mut [u8],
    written: usize,
    /// The main table's entry for the next bits, or 0 to ask for a careful step. It is looked up a
    /// turn ahead, so that a wrong guess about its kind is found out at once.
    next: u32,
    tables: &'a mut BlockTables,
    state: BlockState,
    last_block: bool,
}

impl<'a> ZlibStream<'a> {
    pub fn new(
        payload: &'a [u8],
        output: &'a mut [u8],
        tables: &'a mut BlockTables,
    ) -> Result<Self> {
        let mut bits = BitReader { bytes: payload, position: 0 };
        let header = (bits.take(8) << 8) | bits.take(8);
        // The method must be deflate, the window at most 32 KiB, and there is no preset dictionary.
        let valid = header & 0x8F20 == 0x0800 && header.is_multiple_of(31);
        ensure!(valid, Invalid, "it starts with {header:#06x}, which is not a zlib header");
        let state = BlockState::BeforeBlock;
        Ok(Self { bits, output, written: 0, next: 0, tables, state, last_block: false })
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
        let mut entry = self.next;
        let mut sum = 0;
        let mut bits = self.bits.load(entry & 0xFF)?;
        let table = &self.tables.main;
        let written = self.written;
        for (count, byte) in self.output.get_mut(written..written + BURST)?.iter_mut().enumerate() {
            *byte = (entry >> 8) as u8;
            sum += entry;
            // The load above has already passed the first code.
            if count > 0 {
                bits = bits.wrapping_shr(entry);
            }
            entry = table.look_up(bits);
        }
        // One sum of whole entries gives both the bits and the literals; see `main_entry`.
        self.bits.position += u64::from(sum & 0xFF);
        self.written = written + (sum / LITERAL) as usize;
        self.next = entry;
        Some(())
    }

    #[inline(always)]
    fn quick_match<S: Simd>(&mut self, simd: S) -> Option<()> {
        let found = self.tables.read_match(self.next, self.bits.load(0)?)?;
        let next = self.tables.main.look_up(found.rest);
        let written = self.written;
        repeat(simd, self.output, written, found.distance, found.length)?;
        self.bits.position += u64::from(found.size);
        (self.written, self.next) = (written + found.length, next);
        Some(())
    }

    /// Does the work of quick steps until a careful one is needed. With no other stream to fill the
    /// waits, it pays to hold the bits in a register and to guess at the end of each literal.
    #[inline(always)]
    pub fn quick_steps_alone<S: Simd>(&mut self, simd: S) {
        let Some(mut held) = HeldBits::at(self.bits) else { return };
        let output = &mut *self.output;
        let tables = &*self.tables;
        let mut written = self.written;
        let mut entry = self.next;
        while let (Some(room), true) = (output.get_mut(written..written + 3), held.refill()) {
            // Marks time at anything else, as in a burst.
            let mut literal = |byte: &mut u8, entry: u32| {
                *byte = (entry >> 8) as u8;
                written += (entry / LITERAL) as usize;
                held.advance(held.bits.wrapping_shr(entry), entry);
                tables.main.look_up(held.bits)
            };
            if entry >= LITERAL {
                entry = literal(&mut room[0], entry);
                if entry >= LITERAL {
                    entry = literal(&mut room[1], entry);
                    entry = literal(&mut room[2], entry);
                    continue;
                }
            }
            let Some(found) = tables.read_match(entry, held.bits) else { break };
            let Some(()) = repeat(simd, output, written, found.distance, found.length) else {
                break;
            };
            held.advance(found.rest, found.size);
            written += found.length;
            entry = tables.main.look_up(found.rest);
        }
        (self.bits.position, self.written, self.next) = (held.position(), written, entry);
    }

    /// Decodes one symbol or block header. It gives `None` until the stream ends.
    #[inline(always)]
    pub fn careful_step<S: Simd>(&mut self, simd: S) -> Result<Option<Ending>> {
        ensure!(self.offset() < self.bits.bytes.len(), Invalid, "it ends too soon");
        self.check_room(0)?;
        match self.state {
            BlockState::InBlock => self.careful_symbol(simd)?,
            BlockState::BeforeBlock if self.last_block => return self.finish().map(Some),
            BlockState::BeforeBlock => self.start_block(simd)?,
        }
        self.next = match self.state {
            BlockState::InBlock => self.tables.main.look_up(self.bits.peek()),
            BlockState::BeforeBlock => 0,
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
            END_OF_BLOCK => self.state = BlockState::BeforeBlock,
            symbol => {
                let span = (LENGTHS.get(symbol - FIRST_LENGTH)).ok_or_else(|| {
                    error!(Invalid, "length symbol {symbol}, but the last is 285")
                })?;
                let length = self.bits.value_in(*span);
                let symbol = self.bits.symbol(&self.tables.distance)?;
                let span = (DISTANCES.get(symbol)).ok_or_else(|| {
                    error!(Invalid, "distance symbol {symbol}, but the last is 29")
                })?;
                let distance = self.bits.value_in(*span);
                let written = self.written;
                repeat(simd, self.output, written, distance, length).ok_or_else(|| {
                    error!(Invalid, "a match {distance} bytes back, but only {written} came before")
                })?;
                self.written += length;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn start_block<S: Simd>(&mut self, simd: S) -> Result<()> {
        self.last_block = self.bits.take(1) == 1;
        let mut lengths = [0; MAIN_SYMBOLS + DISTANCE_SYMBOLS];
        let (main, distance) = match self.bits.take(2) as u32 {
            STORED => return self.copy_stored(),
            FIXED => (&FIXED_MAIN[..], &FIXED_DISTANCE[..]),
            DYNAMIC => {
                let main = FIRST_LENGTH + self.bits.take(5);
                let distance = 1 + self.bits.take(5);
                self.bits = read_lengths(simd, self.bits, &mut lengths[..main + distance])?;
                lengths[..main + distance].split_at(main)
            }
            kind => return Err(error!(Invalid, "a block of kind {kind}, but the last kind is 2")),
        };
        self.state = BlockState::InBlock;
        self.tables.fill(simd, main, distance)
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

    fn finish(&mut self) -> Result<Ending> {
        let checksum =
            self.bits.take_bytes(4)?.iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
        let surplus = self.bits.bytes.len() - self.offset();
        ensure!(surplus == 0, Invalid, "{surplus} bytes follow its end");
        Ok(Ending { length: self.written, checksum })
    }
}
