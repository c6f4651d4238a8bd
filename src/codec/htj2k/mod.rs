//! HTJ2K256, HTJ2K32 and LJ2K: each chunk is a High-Throughput JPEG 2000 codestream.
//!
//! Every channel is a *component* of the codestream, and goes through these stages:
//!
//! | Stage | Turns | Into |
//! |---|---|---|
//! | [`colour`], [`curve`] | samples | numbers; for an RGB triple, luma and chroma |
//! | [`wavelet`] | those | *subbands* of coefficients, most of them small |
//! | [`block`] | rectangles of a subband | bytes |
//! | [`packet`] | the blocks of one resolution | a packet that lists their lengths |
//! | [`codestream`], [`wrapper`] | the packets and their [`layout`] | the chunk |
//!
//! The first two codecs are lossless, and differ only in the height of a chunk. LJ2K quantises one
//! RGB triple and keeps the rest exact; [`plan`] makes the writer's choices.
//!
//! Rows stream through the first three stages, so the scratch holds one row of blocks from each
//! subband of at most three components, never a whole chunk.
//!
//! This is the part of JPEG 2000 (ITU-T T.800, T.801 and T.814) that OpenEXR writes: one tile, one
//! quality layer, default precincts and one coding pass. The rest is reported as unsupported.

mod block;
mod codestream;
mod coefficient;
mod colour;
mod curve;
mod decode;
mod encode;
mod lanes;
mod layout;
mod packet;
mod plan;
#[cfg(test)]
mod tests;
mod wavelet;
mod wrapper;

use self::decode::ChunkDecoder;
use self::encode::ChunkEncoder;
use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::Result;
use crate::base::simd::Cpu;
use crate::format::header::Compression;

pub(super) type Htj2kDecoder = Htj2k<ChunkDecoder>;
pub(super) type Htj2kEncoder = Htj2k<ChunkEncoder>;

pub(super) struct Htj2k<Coder> {
    lj2k: bool,
    cpu: Cpu,
    coder: Coder,
}

impl<Coder: Default> Htj2k<Coder> {
    pub fn new(compression: Compression, cpu: Cpu) -> Self {
        Self { lj2k: compression == Compression::Lj2k, cpu, coder: Coder::default() }
    }
}

impl Decode for Htj2kDecoder {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        self.coder.decode(self.cpu, self.lj2k, chunk, rows)
    }
}

impl Encode for Htj2kEncoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        self.coder.encode(self.cpu, self.lj2k, shape, rows, settings, out)
    }
}
