//! Reading the bits of a stream.

use super::alphabet::ValueRange;
use super::table::DecodeTable;
use crate::base::error::{Result, error};

/// The lowest `count` bits. Only the low 6 bits of `count` matter.
#[inline(always)]
pub fn lowest(bits: u64, count: u32) -> u64 {
    bits & !u64::MAX.wrapping_shl(count)
}

/// A position in the stream's bits.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    pub bytes: &'a [u8],
    pub position: u64,
}

impl BitReader<'_> {
    /// At least 57 bits from `ahead` bits on, unless the end is near.
    #[inline(always)]
    pub fn load(&self, ahead: u32) -> Option<u64> {
        let position = self.position + u64::from(ahead);
        let start = (position / 8) as usize;
        Some(
            u64::from_le_bytes(*self.bytes.get(start..start + 8)?.first_chunk()?) >> (position % 8),
        )
    }

    /// At least 57 bits, with zeros past the end.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.load(0).unwrap_or_else(|| {
            let rest = self.bytes.iter().skip((self.position / 8) as usize);
            rest.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> (self.position % 8)
        })
    }

    #[inline(always)]
    pub fn take(&mut self, count: u32) -> usize {
        let value = lowest(self.peek(), count);
        self.position += u64::from(count);
        value as usize
    }

    #[inline(always)]
    pub fn value_in(&mut self, span: ValueRange) -> usize {
        usize::from(span.first) + self.take(span.extra_bits.into())
    }

    #[inline(always)]
    pub fn symbol<const SIZE: usize>(&mut self, table: &DecodeTable<SIZE>) -> Result<usize> {
        let (symbol, length) = (table.search(self.peek()))
            .ok_or_else(|| error!(Invalid, "bits that are no code of their block"))?;
        self.position += u64::from(length);
        Ok(symbol)
    }
}

impl<'a> BitReader<'a> {
    /// Skips to a whole byte, and takes `count` bytes.
    pub fn take_bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let start = self.position.div_ceil(8) as usize;
        self.position = 8 * (start + count) as u64;
        self.bytes.get(start..start + count).ok_or_else(|| error!(Invalid, "it ends too soon"))
    }
}

/// The bits at a position, held in a number so that the next code need not wait for a load.
pub struct HeldBits<'a> {
    bytes: &'a [u8],
    /// The first byte that is not counted in `count`.
    ahead: usize,
    pub bits: u64,
    /// Only its low 6 bits matter, so that whole table entries can be subtracted.
    count: u32,
}

impl<'a> HeldBits<'a> {
    /// `None` if the end is near.
    #[inline(always)]
    pub fn at(place: BitReader<'a>) -> Option<Self> {
        let (byte, bit) = ((place.position / 8) as usize, (place.position % 8) as u32);
        Some(Self { bytes: place.bytes, ahead: byte + 7, bits: place.load(0)?, count: 56 - bit })
    }

    /// Makes all 64 bits right and lets 56 be used, unless the end is near.
    #[inline(always)]
    pub fn refill(&mut self) -> bool {
        let word = self.bytes.get(self.ahead..self.ahead + 8).and_then(<[u8]>::first_chunk);
        let Some(&word) = word else { return false };
        self.bits |= u64::from_le_bytes(word).wrapping_shl(self.count);
        // As many whole bytes as fit below 64 bits, which brings the count to between 56 and 63. The
        // part of a byte above them is loaded again next time, onto the same bits.
        self.ahead += (!self.count % 64 / 8) as usize;
        self.count |= 56;
        true
    }

    /// Passes `count` bits, after which come `rest`.
    #[inline(always)]
    pub fn advance(&mut self, rest: u64, count: u32) {
        (self.bits, self.count) = (rest, self.count.wrapping_sub(count));
    }

    #[inline(always)]
    pub fn position(&self) -> u64 {
        8 * self.ahead as u64 - u64::from(self.count % 64)
    }
}
