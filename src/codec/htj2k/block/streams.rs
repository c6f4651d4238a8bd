//! The MagSgn and VLC streams as plain bits, and as the stuffed bytes in a file.
//!
//! So that no two bytes look like a marker, some bytes carry only seven bits. Taking those gaps out
//! or putting them in is a pass of its own, which leaves the coder's loops free of it.
//!
//! ```text
//! MagSgn, with the lowest bit of each byte on the left
//! plain     11111111 abcdefgh ijk...
//! stuffed   11111111 abcdefg0 hijk...
//! ```

use fearless_simd::{Simd, prelude::*, u8x32, u64x4};

/// More than a block's longest stream: 4096 values of 38 bits, at 7.5 bits a byte.
const CAPACITY: usize = 1 << 15;

/// The bytes that one vector moves.
const STRIDE: usize = 32;

/// Room for a stream. Positions wrap around, which spares the loops a bounds check.
pub(super) struct StreamBuffer(pub [u8; CAPACITY + 2 * STRIDE]);

impl StreamBuffer {
    pub const EMPTY: Self = Self([0; _]);

    #[inline(always)]
    pub fn word(&self, byte: usize) -> u64 {
        u64::from_le_bytes(*self.0[byte % CAPACITY..].first_chunk().expect("there is slack"))
    }

    /// At least 57 bits from this one on.
    #[inline(always)]
    pub fn window(&self, bit: usize) -> u64 {
        self.word(bit / 8) >> (bit % 8)
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, byte: usize) -> u8x32<S> {
        u8x32::from_slice(simd, &self.0[byte % CAPACITY..][..STRIDE])
    }

    /// The 256 bits from this one on.
    #[inline(always)]
    fn bits<S: Simd>(&self, simd: S, bit: usize) -> u8x32<S> {
        let shift = bit as u32 % 8;
        let low: u64x4<S> = self.vector(simd, bit / 8).bitcast();
        let high: u64x4<S> = self.vector(simd, bit / 8 + 1).bitcast();
        (low >> shift | high << (8 - shift)).bitcast()
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, byte: usize, bytes: u8x32<S>) {
        bytes.store_slice(&mut self.0[byte % CAPACITY..][..STRIDE]);
    }

    /// Takes as much of a stream as a block can use. Returns its length.
    #[inline(always)]
    pub fn load(&mut self, bytes: &[u8]) -> usize {
        let length = bytes.len().min(CAPACITY - 2 * STRIDE);
        self.0[..length].copy_from_slice(&bytes[..length]);
        length
    }
}

/// Appends bits to a buffer, lowest first.
#[derive(Clone, Copy, Default)]
pub(super) struct BitWriter {
    byte: usize,
    pending: u64,
    count: u32,
}

impl BitWriter {
    /// `length` is at most 56, and `bits` has no others.
    #[inline(always)]
    pub fn put(&mut self, buffer: &mut StreamBuffer, bits: u64, length: u32) {
        self.pending |= bits << self.count;
        buffer.0[self.byte % CAPACITY..][..8].copy_from_slice(&self.pending.to_le_bytes());
        self.count += length;
        self.byte += self.count as usize / 8;
        // The mask rounds down to whole bytes.
        self.pending >>= self.count & 56;
        self.count %= 8;
    }

    #[inline(always)]
    pub fn position(self) -> usize {
        self.byte * 8 + self.count as usize
    }
}

/// The two streams differ in which bytes are short.
#[derive(Clone, Copy)]
pub(super) enum Stuffing {
    /// The byte after an `FF`.
    MagSgn,
    /// A byte that starts with seven ones, after one above `8F`.
    Vlc,
}

impl Stuffing {
    /// How many of `bytes` come before the first short one; `before` are their predecessors.
    #[inline(always)]
    fn full_bytes<S: Simd>(self, before: u8x32<S>, bytes: u8x32<S>) -> usize {
        let short = match self {
            Self::MagSgn => before.simd_eq(0xFF),
            Self::Vlc => before.simd_gt(0x8F) & (bytes & 0x7F).simd_eq(0x7F),
        };
        (short.to_bitmask() as u32).trailing_zeros() as usize
    }

    /// Takes the gaps out of `length` bytes, of which the first is full. Returns the bits left.
    #[inline(always)]
    pub fn unstuff<S: Simd>(
        self,
        simd: S,
        stuffed: &StreamBuffer,
        length: usize,
        plain: &mut StreamBuffer,
    ) -> usize {
        // Each round copies from the byte `next` up to a gap. It starts with the bits that share
        // a plain byte with that one, and then restores those, since a gap may lie among them.
        let mut next = 1;
        let mut bits = 8;
        plain.0[0] = stuffed.0[0];
        while next < length {
            let seam = bits / 8 % CAPACITY;
            let kept = bits % 8;
            let old = plain.0[seam];
            let mut from = next * 8 - kept;
            let mut to = seam;
            let start = next;
            let gap = loop {
                plain.store(to, stuffed.bits(simd, from));
                let full =
                    self.full_bytes(stuffed.vector(simd, next - 1), stuffed.vector(simd, next));
                if full < STRIDE || next + STRIDE >= length {
                    break next + full;
                }
                next += STRIDE;
                from += 8 * STRIDE;
                to += STRIDE;
            };
            plain.store(to + STRIDE, stuffed.bits(simd, from + 8 * STRIDE));
            let new = (stuffed.0[start % CAPACITY] as u32) << kept;
            plain.0[seam] = old & ((1 << kept) - 1) | new as u8;
            next = length.min(gap + 1);
            bits += (next - start) * 8 - usize::from(gap < length);
        }
        bits.min(length * 8)
    }

    /// Cuts `bits` plain bits into bytes, of which the first is full. Returns the number of whole
    /// bytes, and of the bits that are left over.
    #[inline(always)]
    pub fn stuff<S: Simd>(
        self,
        simd: S,
        plain: &StreamBuffer,
        bits: usize,
        stuffed: &mut StreamBuffer,
    ) -> (usize, usize) {
        if bits < 8 {
            return (0, bits);
        }
        // The last byte so far is always the eight plain bits before `at`, unless it was short.
        let mut length = 1;
        let mut at = 8;
        let mut after_short = false;
        stuffed.0[0] = plain.0[0];
        loop {
            let bytes = plain.bits(simd, at);
            stuffed.store(length, bytes);
            let mut before = plain.bits(simd, at - 8);
            if after_short {
                before &= u8x32::from_fn(simd, |lane| if lane == 0 { 0 } else { 0xFF });
            }
            let full = self.full_bytes(before, bytes);
            let left = bits - at;
            after_short = full < STRIDE;
            if !after_short && left >= 8 * STRIDE {
                length += STRIDE;
                at += 8 * STRIDE;
            } else if after_short && left >= 8 * full + 7 {
                stuffed.0[(length + full) % CAPACITY] = plain.window(at + 8 * full) as u8 & 0x7F;
                (length, at) = (length + full + 1, at + 8 * full + 7);
            } else {
                return (length + left / 8, left % 8);
            }
        }
    }
}
