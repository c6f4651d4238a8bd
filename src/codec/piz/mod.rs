//! PIZ: ranks, a wavelet and Huffman codes.
//!
//! A chunk is taken as 16-bit words, one whole channel after another. Each word is replaced by its
//! rank among the values in the chunk, each channel goes through the wavelet, and the result is one
//! Huffman block.
//!
//! | Bytes | Field |
//! |---|---|
//! | 2 + 2 | the first and the last byte of the bitmap that are stored; none if the first is higher |
//! | | those bytes; the bitmap has a bit for each value that occurs |
//! | 4 | the size of the Huffman block |
//! | | the Huffman block |

mod ranks;
#[cfg(test)]
mod tests;
mod wavelet;

use self::ranks::{Bitmap, Ranks};
use self::wavelet::Wavelet;
use super::huffman::{Block, Decoder, Encoder};
use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::{Result, error};
use crate::base::memory;
use crate::base::simd::Cpu;

/// The most raw bytes to decode at once, unless one chunk has more.
const BATCH_BYTES: usize = 16 << 20;

/// The size of one channel of a chunk.
#[derive(Clone, Copy, Debug)]
struct ChannelSize {
    columns: usize,
    rows: usize,
    /// The words in a sample: 1 or 2.
    depth: usize,
}

impl ChannelSize {
    fn of(shape: &Shape, channel: usize) -> Self {
        let (columns, rows) = shape.grid(channel);
        Self { columns, rows, depth: shape.channels[channel].sample_type.size() / 2 }
    }

    fn row_words(self) -> usize {
        self.columns * self.depth
    }

    fn words(self) -> usize {
        self.row_words() * self.rows
    }
}

/// Each channel that has samples, as far as the words go: its index, its size and its share of them.
fn planes<'a>(
    shape: &Shape,
    mut words: &'a mut [u16],
) -> impl Iterator<Item = (usize, ChannelSize, &'a mut [u16])> {
    let all = (0..shape.channels.len()).map_while(move |channel| {
        let channel_size = ChannelSize::of(shape, channel);
        Some((channel, channel_size, words.split_off_mut(..channel_size.words())?))
    });
    all.filter(|(.., plane)| !plane.is_empty())
}

/// The block is to be decoded up to the end of the last channel that is wanted.
fn parse<'a>(
    chunk: &Packed<'a>,
    is_wanted: &dyn Fn(usize) -> bool,
) -> Result<(Bitmap<'a>, Block<'a>)> {
    let (bitmap, rest) = Bitmap::parse(chunk.payload)?;
    let (size, rest) = rest.split_first_chunk().ok_or_else(|| {
        error!(Invalid, "{} bytes follow the PIZ bitmap, but a size takes 4", rest.len())
    })?;
    let size = u32::from_le_bytes(*size);
    let left = rest.len();
    let bytes = rest.get(..size as usize).ok_or_else(|| {
        error!(Invalid, "a Huffman block of {size} bytes declared, but the chunk ends after {left}")
    })?;
    let shape = &chunk.shape;
    let channels = (0..shape.channels.len()).rfind(|&at| is_wanted(at)).map_or(0, |last| last + 1);
    let wanted = (0..channels).map(|at| ChannelSize::of(shape, at).words()).sum();
    Ok((bitmap, Block { bytes, words: shape.raw_size() / 2, wanted }))
}

pub(super) struct PizDecoder {
    cpu: Cpu,
    decoder: Decoder,
    ranks: Ranks,
    /// The wavelet's scratch.
    coarse: Vec<u16>,
}

impl PizDecoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, decoder: Decoder::new(cpu), ranks: Ranks::new(cpu), coarse: Vec::new() }
    }
}

impl Decode for PizDecoder {
    fn batch_size(&self, shape: &Shape) -> usize {
        (BATCH_BYTES / shape.raw_size().max(1)).clamp(1, Decoder::BATCH)
    }

    fn prepare(&mut self, batch: &[Packed], is_wanted: &dyn Fn(usize) -> bool) {
        self.decoder.prepare(batch.iter().map(|chunk| Some(parse(chunk, is_wanted).ok()?.1)));
    }

    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let (bitmap, block) = parse(chunk, &|channel| rows[channel].is_some())?;
        let words = self.decoder.decode(slot, block)?;
        let values = self.ranks.values(bitmap)?;
        let wavelet = Wavelet::new(self.cpu, values.highest_rank);
        for (channel, channel_size, plane) in planes(&chunk.shape, words) {
            let Some(rows) = &mut rows[channel] else { continue };
            wavelet.inverse(
                channel_size,
                plane,
                memory::scratch(&mut self.coarse, plane.len() / 3)?,
            );
            for (index, ranks) in plane.chunks_exact(channel_size.row_words()).enumerate() {
                values.translate(ranks, rows.row(index));
            }
        }
        Ok(())
    }
}

pub(super) struct PizEncoder {
    cpu: Cpu,
    encoder: Encoder,
    ranks: Ranks,
    words: Vec<u16>,
    /// The wavelet's scratch.
    coarse: Vec<u16>,
}

impl PizEncoder {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            encoder: Encoder::new(cpu),
            ranks: Ranks::new(cpu),
            words: Vec::new(),
            coarse: Vec::new(),
        }
    }
}

impl Encode for PizEncoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        _: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let all_rows = shape.rows().map(|row| rows[row.channel].row(row.index));
        let ranks = self.ranks.survey(all_rows, out)?;

        let words = memory::scratch(&mut self.words, shape.raw_size() / 2)?;
        let wavelet = Wavelet::new(self.cpu, ranks.highest_rank);
        for (channel, channel_size, plane) in planes(shape, words) {
            for (index, target) in plane.chunks_exact_mut(channel_size.row_words()).enumerate() {
                ranks.translate(rows[channel].row(index), target);
            }
            wavelet.forward(
                channel_size,
                plane,
                memory::scratch(&mut self.coarse, plane.len() / 3)?,
            );
        }

        memory::append(out, &[0; 4])?;
        let start = out.len();
        let coded = self.encoder.encode(words, out)?;
        let size = (out.len() - start) as u32;
        out[start - 4..start].copy_from_slice(&size.to_le_bytes());
        Ok(coded)
    }
}
