//! The codecs. Each turns the rows of one chunk into bytes and back, and knows nothing of files,
//! threads or images.
//!
//! A chunk that a codec fails to shrink is stored raw, and a reader knows it by its size. That rule
//! is applied outside the codecs: none is ever handed a raw or an empty chunk.

mod b44;
mod dwa;
#[cfg(feature = "htj2k")]
mod htj2k;
mod piz;
mod pxr24;
pub(crate) mod raw;
mod rle;
mod shape;
#[cfg(test)]
pub(crate) mod testing;
mod zip;
#[cfg(feature = "zstd")]
mod zstd;

// Stages that several codecs share.
pub(crate) mod deflate;
mod filter;
mod huffman;
mod planes;

pub(crate) use shape::{RowInfo, Rows, RowsMut, Shape, Spacing};

use crate::base::error::{Error, Result, error};
use crate::base::simd::Cpu;
use crate::format::header::Compression;

/// A compressed chunk. Its raw size is below 2 GiB.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    pub shape: Shape<'a>,
    pub payload: &'a [u8],
}

/// What the writer of a part chose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings<'a> {
    /// Within [`Compression::level_range`]; `None` for the codec's default.
    pub level: Option<f32>,
    /// The indices of channels that are not colour, ascending. A lossy codec spares them if it can.
    pub exact: &'a [usize],
}

/// The most chunks in one call of [`Decode::prepare`].
pub(crate) const MAX_BATCH: usize = 4;

/// One worker's decoder, with the scratch that it keeps from chunk to chunk. It may serve chunks of
/// different parts and files in turn, and goes on after an error.
pub(crate) trait Decode: Send {
    /// How many chunks like this one `prepare` would like at once, up to [`MAX_BATCH`].
    fn batch_size(&self, _shape: &Shape) -> usize {
        1
    }

    /// Announces the chunks that the next calls of `decode` will bring, in order, so that their
    /// entropy coding can be undone in one interleaved loop. A fault in one of them is reported
    /// when it is decoded, and does not harm the others. `is_wanted` tells which channels they will ask for.
    fn prepare(&mut self, _batch: &[Packed], _is_wanted: &dyn Fn(usize) -> bool) {}

    /// Fills every row of the channels that are `Some`. `chunk` is number `slot` of the batch.
    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()>;
}

/// The same for encoding. The two are apart so that a program that only reads links no encoder.
pub(crate) trait Encode: Send {
    /// Appends the payload for these rows to `out`. It depends on nothing but the arguments: not on
    /// earlier chunks, nor on the processor. `false` has them stored raw, whatever was appended.
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool>;
}

/// A fresh decoder. It is cheap: scratch is allocated on first use.
pub(crate) fn decoder(compression: Compression, cpu: Cpu) -> Result<Box<dyn Decode>> {
    use Compression::*;
    Ok(match compression {
        None => Box::new(raw::Uncompressed),
        Rle => Box::new(rle::RleDecoder::new(cpu)),
        Zips | Zip => Box::new(zip::ZipDecoder::new(cpu)),
        Piz => Box::new(piz::PizDecoder::new(cpu)),
        Pxr24 => Box::new(pxr24::Pxr24Decoder::new(cpu)),
        B44 | B44a => Box::new(b44::B44Decoder::new(cpu)),
        Dwaa | Dwab => Box::new(dwa::DwaDecoder::new(cpu)),
        #[cfg(feature = "htj2k")]
        Htj2k256 | Htj2k32 | Lj2k => Box::new(htj2k::Htj2kDecoder::new(compression, cpu)),
        #[cfg(feature = "zstd")]
        Zstd => Box::new(zstd::ZstdDecoder::new(cpu)),
        #[allow(unreachable_patterns, reason = "reached when a feature is off")]
        _ => return Err(not_built(compression)),
    })
}

/// A fresh encoder, which is as cheap.
pub(crate) fn encoder(compression: Compression, cpu: Cpu) -> Result<Box<dyn Encode>> {
    use Compression::*;
    Ok(match compression {
        None => Box::new(raw::Uncompressed),
        Rle => Box::new(rle::RleEncoder::new(cpu)),
        Zips | Zip => Box::new(zip::ZipEncoder::new(cpu)),
        Piz => Box::new(piz::PizEncoder::new(cpu)),
        Pxr24 => Box::new(pxr24::Pxr24Encoder::new(cpu)),
        B44 | B44a => Box::new(b44::B44Encoder::new(compression, cpu)),
        Dwaa | Dwab => Box::new(dwa::DwaEncoder::new(cpu)),
        #[cfg(feature = "htj2k")]
        Htj2k256 | Htj2k32 | Lj2k => Box::new(htj2k::Htj2kEncoder::new(compression, cpu)),
        #[cfg(feature = "zstd")]
        Zstd => Box::new(zstd::ZstdEncoder::new(cpu)),
        #[allow(unreachable_patterns, reason = "reached when a feature is off")]
        _ => return Err(not_built(compression)),
    })
}

fn not_built(compression: Compression) -> Error {
    let feature = if compression == Compression::Zstd { "zstd" } else { "htj2k" };
    error!(
        Unsupported,
        "{compression} is unsupported: exrkit was built without the feature `{feature}`"
    )
}
