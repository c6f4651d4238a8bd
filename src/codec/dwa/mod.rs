//! DWAA and DWAB: a lossy cosine transform for colour, much like JPEG's, and deflate for the rest.
//! The two differ only in the lines of a chunk.
//!
//! [`rules`] sort the channels by name into three schemes, which fill four [`sections`]:
//!
//! | Section | Holds | Compressed with |
//! |---|---|---|
//! | plain | the [`lossless`] channels that match no rule | deflate |
//! | AC | the [`runs`] of each block's other coefficients | Huffman codes; deflate is read too |
//! | DC | the first coefficient of each block | the byte filter, then deflate |
//! | RLE | the byte planes of alpha and some floats | RLE packets, then deflate |
//!
//! A lossy channel is rounded to half, bent by a transfer curve ([`curves`]) and cut into blocks of
//! 8 by 8 samples, which are [`transform`]ed and then [`quantise`]d. The DC stream has all blocks
//! of one component together; the AC stream has all components of one block together.
//!
//! ```text
//! DC   Y0 Y1 Y2 ...  Cb0 Cb1 Cb2 ...  Cr0 Cr1 Cr2 ...  then the next set or lone channel
//! AC   Y0 Cb0 Cr0  Y1 Cb1 Cr1  Y2 Cb2 Cr2 ...          then the next set or lone channel
//! ```

mod curves;
mod decode;
mod encode;
mod lossless;
mod quantise;
mod reader;
mod rules;
mod runs;
mod sections;
#[cfg(test)]
mod tests;
mod transform;
mod writer;

pub(super) use self::reader::DwaDecoder;
pub(super) use self::writer::DwaEncoder;

/// The blocks of a row that go through each stage together: as many as a vector has lanes.
const SPAN: usize = 8;

/// One channel's samples in a span of blocks: by line, block and column.
type SpanLines = [[[u16; 8]; SPAN]; 8];
