//! The frame of a JPEG 2000 codestream: a header of marker segments, then packets in *tile-parts*.
//!
//! A marker is two bytes. All but SOC, SOD and EOC begin a segment, whose 16-bit length counts
//! itself and the body. Numbers are big-endian.
//!
//! ```text
//! SOC SIZ CAP COD [COC] QCD [QCC] [NLT]    SOT SOD packets    [SOT SOD packets]    EOC
//! ```
//!
//! OpenEXR 3.4 writes one tile-part, as we do, and 3.5 one for each resolution.

mod read;
mod write;

use std::ops::Range;

use crate::base::error::{Result, ensure};

pub(super) use read::{HeaderReader, TileParts};
pub(super) use write::{END, write_header};

/// Start of the codestream.
const SOC: usize = 0xFF4F;
/// Capabilities beyond the first part of the standard.
const CAP: usize = 0xFF50;
/// Sizes of the image and its components.
const SIZ: usize = 0xFF51;
/// Coding style, by default and for one component.
const COD: usize = 0xFF52;
const COC: usize = 0xFF53;
/// Quantising, by default and for one component.
const QCD: usize = 0xFF5C;
const QCC: usize = 0xFF5D;
/// A non-linear transform of one component, or of all.
const NLT: usize = 0xFF76;
/// Start of a tile-part, and of its data.
const SOT: usize = 0xFF90;
const SOD: usize = 0xFF93;
/// End of the codestream.
const EOC: usize = 0xFFD9;

/// The flag in SIZ, and the block style in COD, that stand for the High-Throughput block coder.
const HT_CAPABLE: usize = 0x4000;
const HT_BLOCKS: u8 = 0x40;
/// The flags in SIZ for the extensions of the standard's part 2, which an NLT marker needs.
const NLT_CAPABLE: usize = 0x8200;
/// In place of a component's index in NLT.
const ALL_COMPONENTS: usize = 0xFFFF;

/// The kinds of NLT for [`Transfer::Ordered`](super::layout::Transfer::Ordered) and for a table.
const NLT_ORDERED: u8 = 3;
const NLT_TABLE: u8 = 4;

/// The styles of quantising: none, and a step for each subband.
const UNQUANTISED: u8 = 0;
const EXPOUNDED: u8 = 2;

/// The bytes of a component's index in COC and QCC.
fn index_size(components: usize) -> usize {
    if components > 256 { 2 } else { 1 }
}

/// Reads fields from a stretch of the payload.
#[derive(Clone)]
pub(super) struct BigEndianFields<'a> {
    /// The whole payload.
    bytes: &'a [u8],
    pub unread: Range<usize>,
    /// What the stretch is, for messages.
    name: &'static str,
}

impl<'a> BigEndianFields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, unread: 0..bytes.len(), name: "the data" }
    }

    /// Splits off the next `length` bytes.
    #[inline]
    pub fn part(&mut self, length: usize, name: &'static str) -> Result<Self> {
        let Range { start, end } = self.unread;
        ensure!(
            length <= end - start,
            Invalid,
            "{} ends at byte {end}, but {length} bytes are needed from byte {start}",
            self.name
        );
        self.unread.start += length;
        Ok(Self { bytes: self.bytes, unread: start..start + length, name })
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        Ok(&self.bytes[self.part(length, "")?.unread])
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn u16(&mut self) -> Result<usize> {
        self.number(2)
    }

    pub fn u32(&mut self) -> Result<usize> {
        self.number(4)
    }

    fn number(&mut self, size: usize) -> Result<usize> {
        Ok(big_endian(self.take(size)?) as usize)
    }
}

/// A number of up to four bytes.
pub(super) fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
