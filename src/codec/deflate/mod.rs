//! zlib streams (RFC 1950 around RFC 1951), which ZIP, PXR24 and DWA store.
//!
//! A stream is two header bytes, a series of blocks and the Adler-32 checksum of its content. A
//! block is either stored as it is, or is a series of Huffman-coded *literals* (single bytes) and
//! *matches* (a length, and a distance back to bytes to repeat). Bits fill each byte from the least
//! significant up.
//!
//! Both directions are written here because pixels differ from the text that general libraries are
//! tuned for: they alternate between noise and runs, and come as many independent streams.

mod alphabet;
mod bits;
mod block;
mod codebook;
mod counts;
mod deflater;
mod history;
mod inflater;
mod lookup;
mod matcher;
mod repeat;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod tuning;

pub(crate) use deflater::Deflater;
pub(crate) use inflater::{Deflated, Inflater};
