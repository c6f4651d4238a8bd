//! The frame of a chunk: eleven 64-bit counts, the rule table, and four sections.

use crate::base::error::{Result, ensure, error};

/// The version that stores its rules. Versions 0 and 1 have them built in.
pub(super) const VERSION: u64 = 2;
pub(super) const HEADER_SIZE: usize = 88;

/// How the AC stream is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum AcMethod {
    #[default]
    Huffman,
    Deflate,
}

/// What the sections hold once they are unpacked.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SectionCounts {
    pub plain_bytes: u64,
    /// The RLE section after inflating.
    pub packet_bytes: u64,
    /// The RLE section after its packets are expanded too.
    pub rle_bytes: u64,
    pub ac_words: u64,
    pub dc_words: u64,
    pub method: AcMethod,
}

impl SectionCounts {
    /// The header for sections of these stored sizes, in their order in the chunk.
    pub fn header(&self, stored: [usize; 4]) -> [u8; HEADER_SIZE] {
        let [plain, ac, dc, rle] = stored.map(|size| size as u64);
        let Self { plain_bytes, packet_bytes, rle_bytes, ac_words, dc_words, method } = *self;
        #[rustfmt::skip]
        let fields = [
            VERSION, plain_bytes, plain, ac, dc, rle,
            packet_bytes, rle_bytes, ac_words, dc_words, method as u64,
        ];
        bytemuck::cast(fields)
    }

    /// Holds the counts to those that follow from the channels, which bounds every allocation.
    pub fn check(&self, needed: &Self) -> Result<()> {
        for (what, found, needed) in [
            ("bytes of plain channels", self.plain_bytes, needed.plain_bytes),
            ("bytes of RLE channels", self.rle_bytes, needed.rle_bytes),
            ("DC words", self.dc_words, needed.dc_words),
        ] {
            ensure!(
                found == needed,
                Invalid,
                "the DWA header declares {found} {what}, but the channels have {needed}"
            );
        }
        // A block has 1 to 63 AC words. A packet of two bytes gives 1 to 128.
        for (what, found, least, most) in [
            ("AC words", self.ac_words, self.dc_words, 63 * self.dc_words),
            ("bytes of RLE packets", self.packet_bytes, self.rle_bytes / 64, 2 * self.rle_bytes),
        ] {
            let most = most.min(isize::MAX as u64);
            ensure!(
                (least..=most).contains(&found),
                Invalid,
                "the DWA header declares {found} {what}, but the channels take {least} to {most}"
            );
        }
        Ok(())
    }
}

/// A payload, cut up.
pub(super) struct Sections<'a> {
    pub counts: SectionCounts,
    /// Without its size; `None` before version 2.
    pub rules: Option<&'a [u8]>,
    pub plain: &'a [u8],
    pub ac: &'a [u8],
    pub dc: &'a [u8],
    pub rle: &'a [u8],
}

impl<'a> Sections<'a> {
    /// Bytes after the last section are ignored: some writers leave one there.
    pub fn parse(mut rest: &'a [u8]) -> Result<Self> {
        let mut take = |size: u64, what: &str| {
            let left = rest.len();
            usize::try_from(size).ok().and_then(|size| rest.split_off(..size)).ok_or_else(|| {
                error!(Invalid, "the DWA {what} takes {size} bytes, but only {left} are left")
            })
        };
        let fields: [u64; 11] = bytemuck::pod_read_unaligned(take(HEADER_SIZE as u64, "header")?);
        let [version, plain_bytes, plain, ac, dc, rle, counts @ ..] = fields;
        let [packet_bytes, rle_bytes, ac_words, dc_words, method] = counts;
        ensure!(version <= VERSION, Invalid, "DWA version {version}, but the last is {VERSION}");
        let method = match method {
            0 => AcMethod::Huffman,
            1 => AcMethod::Deflate,
            _ => return Err(error!(Invalid, "DWA AC method {method}, but only 0 and 1 exist")),
        };
        let mut rules = None;
        if version == VERSION {
            // The size counts its own two bytes.
            let size: u16 = bytemuck::pod_read_unaligned(take(2, "rule table's size")?);
            ensure!(
                size >= 2,
                Invalid,
                "a DWA rule table of {size} bytes, but it takes at least 2"
            );
            rules = Some(take(u64::from(size) - 2, "rule table")?);
        }
        Ok(Self {
            counts: SectionCounts {
                plain_bytes,
                packet_bytes,
                rle_bytes,
                ac_words,
                dc_words,
                method,
            },
            rules,
            plain: take(plain, "plain section")?,
            ac: take(ac, "AC section")?,
            dc: take(dc, "DC section")?,
            rle: take(rle, "RLE section")?,
        })
    }
}
