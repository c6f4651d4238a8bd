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

use self::reader::DwaReader;
use self::writer::DwaWriter;
use super::{Codec, MAX_BATCH, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::Result;
use crate::base::simd::Cpu;
use crate::format::header::Compression;

/// The blocks of a row that go through each stage together: as many as a vector has lanes.
const SPAN: usize = 8;

/// One channel's samples in a span of blocks: by line, block and column.
type SpanLines = [[[u16; 8]; SPAN]; 8];

/// The most scratch for a batch of several chunks, in bytes.
const BATCH_SCRATCH: usize = 8 << 20;

pub(super) fn new(cpu: Cpu) -> Box<dyn Codec> {
    Box::new(Dwa { reader: DwaReader::new(cpu), writer: DwaWriter::new(cpu) })
}

struct Dwa {
    reader: DwaReader,
    writer: DwaWriter,
}

impl Codec for Dwa {
    fn batch_size(&self, shape: &Shape) -> usize {
        // A lossy sample takes a word at most, and under half of one in all but noise.
        let sizes = shape.channels.iter().map(|channel| {
            if Compression::Dwaa.is_lossy_for(channel) { 1 } else { channel.sample_type.size() }
        });
        (BATCH_SCRATCH / shape.rect.area().saturating_mul(sizes.sum())).clamp(1, MAX_BATCH)
    }

    fn prepare(&mut self, batch: &[Packed]) {
        self.reader.prepare(batch);
    }

    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        self.reader.decode(slot, chunk, rows)
    }

    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        self.writer.encode(shape, rows, settings, out)
    }
}
