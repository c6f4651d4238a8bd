//! The fourteen codecs, as a header names them.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::ChannelInfo;
use crate::base::error::{Error, Result, ensure, error, listing};
use crate::pixels::sample::SampleType;

/// How a part's chunks are compressed. It parses and prints as the variant's name, in any case.
///
/// The level is a separate setting of a part's header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// Uncompressed.
    None,
    /// Run lengths. Lossless.
    Rle,
    /// Deflate, one line at a time. Lossless.
    Zips,
    /// Deflate, 16 lines at a time. Lossless, and opened by every program.
    #[default]
    Zip,
    /// A wavelet and Huffman codes. Lossless, and good on grainy photographs.
    Piz,
    /// Deflate after rounding `f32` to 24 bits. Other types are exact.
    Pxr24,
    /// Blocks of `f16` at a fixed rate. Other types are stored uncompressed.
    B44,
    /// B44 with shorter flat blocks.
    B44a,
    /// A lossy cosine transform of colour channels, 32 lines at a time.
    Dwaa,
    /// DWAA with 256 lines at a time.
    Dwab,
    /// High-Throughput JPEG 2000, 256 lines at a time. Lossless. Since OpenEXR 3.4.
    Htj2k256,
    /// High-Throughput JPEG 2000, 32 lines at a time. Lossless. Since OpenEXR 3.4.
    Htj2k32,
    /// High-Throughput JPEG 2000 with one lossy RGB triple. Since OpenEXR 3.5.
    Lj2k,
    /// Zstandard, one line at a time. Lossless. Since OpenEXR 3.5.
    Zstd,
}

impl Compression {
    /// Every codec, in the order of their numbers in a file.
    pub const ALL: &[Self] = {
        use Compression::*;
        &[None, Rle, Zips, Zip, Piz, Pxr24, B44, B44a, Dwaa, Dwab, Htj2k256, Htj2k32, Lj2k, Zstd]
    };

    /// The number of rows in a chunk of scan lines.
    pub fn lines_per_chunk(self) -> usize {
        match self {
            Self::None | Self::Rle | Self::Zips | Self::Zstd => 1,
            Self::Zip | Self::Pxr24 => 16,
            Self::Piz | Self::B44 | Self::B44a | Self::Dwaa | Self::Htj2k32 => 32,
            Self::Dwab | Self::Htj2k256 | Self::Lj2k => 256,
        }
    }

    /// Whether a deep part can use it.
    pub fn supports_deep(self) -> bool {
        matches!(self, Self::None | Self::Rle | Self::Zips | Self::Zstd)
    }

    /// Whether writing can change the samples of such a channel.
    ///
    /// LJ2K changes only one RGB triple of a part, and both it and DWA spare channels whose
    /// [role](crate::Role) is not colour; this answers `true` for any channel that could be chosen.
    pub fn is_lossy_for(self, channel: &ChannelInfo) -> bool {
        let base = channel.split_name().1;
        let floating = channel.sample_type != SampleType::U32;
        match self {
            Self::Pxr24 => channel.sample_type == SampleType::F32,
            Self::B44 | Self::B44a => channel.sample_type == SampleType::F16,
            Self::Dwaa | Self::Dwab => {
                floating && matches!(base, b"R" | b"G" | b"B" | b"Y" | b"RY" | b"BY")
            }
            Self::Lj2k => {
                let colour = ["r", "g", "b", "red", "green", "blue"]
                    .iter()
                    .any(|name| base.eq_ignore_ascii_case(name.as_bytes()));
                floating && colour && channel.sampling == (1, 1)
            }
            _ => false,
        }
    }

    /// Whether it is lossy for any kind of channel.
    pub(crate) fn is_lossy(self) -> bool {
        self.can_spare() || matches!(self, Self::Pxr24 | Self::B44 | Self::B44a)
    }

    /// Whether it is lossy, but can be told to keep some channels exact.
    pub(crate) fn can_spare(self) -> bool {
        matches!(self, Self::Dwaa | Self::Dwab | Self::Lj2k)
    }

    /// The levels that can be set, if the codec has any.
    ///
    /// For deflate and Zstandard, higher is smaller and slower. For DWA, higher is smaller and
    /// coarser. For LJ2K it is a quality: higher is larger and finer.
    pub fn level_range(self) -> Option<RangeInclusive<f32>> {
        match self {
            Self::Zips | Self::Zip | Self::Pxr24 => Some(0.0..=9.0),
            Self::Dwaa | Self::Dwab => Some(0.0..=100_000.0),
            Self::Lj2k => Some(1.0..=150.0),
            Self::Zstd => Some(1.0..=22.0),
            _ => None,
        }
    }

    /// No chunk decodes to more than this many times its stored bytes.
    pub(crate) fn max_ratio(self) -> u64 {
        match self {
            Self::None => 1,
            // 32 bytes from a block of 3.
            Self::B44 | Self::B44a => 11,
            // 128 bytes from a packet of 2.
            Self::Rle => 64,
            // 255 words from a run of 9 bits, rounded up.
            Self::Piz => 512,
            // 258 bytes from a match of 2 bits.
            Self::Zips | Self::Zip => 1032,
            // The same, with each float from 3 bytes.
            Self::Pxr24 => 1376,
            // 128 KiB from a block of 4 bytes.
            Self::Zstd => 1 << 15,
            // A block of 64 floats from two bytes, deflated.
            Self::Dwaa | Self::Dwab => 128 * 1032,
            // An empty packet is one byte for 256 lines of 32768 floats, or more in a tall tile.
            Self::Htj2k256 | Self::Htj2k32 | Self::Lj2k => 1 << 25,
        }
    }

    /// Whether a level can be set.
    ///
    /// # Errors
    /// If it cannot. The message gives the range.
    pub fn check_level(self, level: f32) -> Result<()> {
        let range = self.level_range().ok_or_else(|| error!(Argument, "{self} has no levels"))?;
        let whole = !matches!(self, Self::Dwaa | Self::Dwab | Self::Lj2k);
        ensure!(
            range.contains(&level) && (!whole || level.fract() == 0.0),
            Argument,
            "the level is {level}, but {self} takes {} from {} to {}",
            if whole { "whole numbers" } else { "numbers" },
            range.start(),
            range.end()
        );
        Ok(())
    }

    fn name(self) -> &'static str {
        [
            "none", "rle", "zips", "zip", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab",
            "htj2k256", "htj2k32", "lj2k", "zstd",
        ][self as usize]
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|codec| codec.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            error!(Argument, "unknown compression {name:?}; choose from {}", listing(Self::ALL))
        })
    }
}
