//! What one thread keeps from chunk to chunk.

use std::ops::Range;

use crate::base::error::Result;
use crate::base::memory::scratch;
use crate::base::simd::Cpu;
use crate::codec::{self, Decode, Encode, Rows, RowsMut, Shape, Spacing};
use crate::format::header::Compression;
use crate::transfer::target::Target;

#[derive(Default)]
pub(crate) struct Worker {
    pub codecs: Codecs,
    pub staging: Staging,
    /// Compressed bytes.
    pub stored: Vec<u8>,
    pub deep_lines: Vec<Range<usize>>,
    /// Empty lists that are kept for their allocations; see [`recycle`](crate::base::memory::recycle).
    pub rows: Vec<Rows<'static>>,
    pub rows_mut: Vec<Option<RowsMut<'static>>>,
    pub targets: Vec<Target<'static>>,
}

/// An instance of each codec that was used, since the parts of a frame often differ in theirs.
#[derive(Default)]
pub(crate) struct Codecs {
    decoders: Vec<(Compression, Box<dyn Decode>)>,
    encoders: Vec<(Compression, Box<dyn Encode>)>,
}

impl Codecs {
    pub fn decoder(&mut self, compression: Compression) -> Result<&mut dyn Decode> {
        Ok(&mut **kept_or_new(&mut self.decoders, compression, codec::decoder)?)
    }

    pub fn encoder(&mut self, compression: Compression) -> Result<&mut dyn Encode> {
        Ok(&mut **kept_or_new(&mut self.encoders, compression, codec::encoder)?)
    }
}

fn kept_or_new<T>(
    kept: &mut Vec<(Compression, T)>,
    compression: Compression,
    new: fn(Compression, Cpu) -> Result<T>,
) -> Result<&mut T> {
    let at = kept.iter().position(|(other, _)| *other == compression).unwrap_or(kept.len());
    if at == kept.len() {
        kept.push((compression, new(compression, Cpu::new())?));
    }
    Ok(&mut kept[at].1)
}

/// Planes for those channels of a chunk that a codec cannot reach where they lie.
#[derive(Default)]
pub(crate) struct Staging {
    words: Vec<u32>,
    /// Each channel's words, and the bytes in one of its rows.
    planes: Vec<(Range<usize>, usize)>,
}

impl Staging {
    /// Makes room for the channels that are `needed`.
    pub fn arrange(&mut self, shape: &Shape, needed: impl Fn(usize) -> bool) -> Result<()> {
        let mut end = 0;
        self.planes.clear();
        self.planes.extend(shape.channels.iter().enumerate().map(|(index, channel)| {
            let (width, height) = if needed(index) { shape.grid(index) } else { (0, 0) };
            let start = end;
            let length = width * channel.sample_type.size();
            end += (length * height).div_ceil(4);
            (start..end, length)
        }));
        scratch(&mut self.words, end).map(drop)
    }

    pub fn plane(&self, channel: usize) -> Rows<'_> {
        let (words, length) = self.planes[channel].clone();
        Rows {
            bytes: bytemuck::cast_slice(&self.words[words]),
            spacing: Spacing::Even { length, stride: length },
        }
    }

    /// The planes in channel order; `None` where no room was made.
    pub fn planes_mut(&mut self) -> impl Iterator<Item = Option<RowsMut<'_>>> {
        let mut rest = &mut self.words[..];
        self.planes.iter().map(move |&(ref words, length)| {
            let bytes = bytemuck::cast_slice_mut(rest.split_off_mut(..words.len())?);
            (length > 0)
                .then_some(RowsMut { bytes, spacing: Spacing::Even { length, stride: length } })
        })
    }
}
