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

use super::{Codec, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::Result;
use crate::base::simd::Cpu;
use crate::format::header::Compression;

pub(super) fn new(compression: Compression, cpu: Cpu) -> Box<dyn Codec> {
    let lj2k = compression == Compression::Lj2k;
    Box::new(Htj2k { lj2k, cpu, decoder: None, encoder: None })
}

struct Htj2k {
    lj2k: bool,
    cpu: Cpu,
    decoder: Option<decode::Htj2kDecoder>,
    encoder: Option<encode::Htj2kEncoder>,
}

impl Codec for Htj2k {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        self.decoder.get_or_insert_default().decode(self.cpu, self.lj2k, chunk, rows)
    }

    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        self.encoder.get_or_insert_default().encode(self.cpu, self.lj2k, shape, rows, settings, out)
    }
}
