//! B44 and B44A: half channels in blocks of 4 by 4 samples, at a fixed rate.
//!
//! The payload is the channels one after another, with no header and no entropy coder. Channels of
//! 32 bits are copied. A half channel is a series of [`blocks`], left to right and top to bottom;
//! those that hang over an edge repeat the last column and row. B44A adds a short form for blocks
//! of one value. A reader accepts it under either name.
//!
//! A channel marked perceptually linear is stored as `exp(x / 8)`, since the blocks work on the
//! bits of a half, which are a logarithm of its value.

mod blocks;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use fearless_simd::Simd;

use self::blocks::{GROUP, LONG, PaddedBlock, WIDTH};
use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::{Result, error};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::Compression;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::halves::{HALF_SIGN, narrow, widen};

pub(super) struct B44Decoder {
    cpu: Cpu,
}

impl B44Decoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu }
    }
}

impl Decode for B44Decoder {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let mut rest = chunk.payload;
        for (index, (channel, rows)) in chunk.shape.channels.iter().zip(rows).enumerate() {
            let grid = chunk.shape.grid(index);
            let after = match (channel.sample_type, rows) {
                (SampleType::F16, Some(rows)) => {
                    let curve = channel.linear.then(|| &**LOGARITHM);
                    dispatch!(self.cpu, simd => decode_halves(simd, rest, grid, curve, rows))
                }
                (SampleType::F16, None) => {
                    let count = grid.0.div_ceil(4) * grid.1.div_ceil(4);
                    (0..count)
                        .try_fold(rest, |rest, _| blocks::take(rest, &mut PaddedBlock::default()))
                }
                (_, rows) => decode_words(rest, grid, rows.as_mut()),
            };
            rest = after.ok_or_else(|| {
                let size = chunk.payload.len();
                let name = &channel.name;
                error!(Invalid, "the {size} bytes of B44 data end before channel \"{name}\" does")
            })?;
        }
        Ok(())
    }
}

pub(super) struct B44Encoder {
    cpu: Cpu,
    /// Whether blocks of one value are written in the short form.
    shorten: bool,
    payload: Vec<u8>,
}

impl B44Encoder {
    pub fn new(compression: Compression, cpu: Cpu) -> Self {
        Self { cpu, shorten: compression == Compression::B44a, payload: Vec::new() }
    }
}

impl Encode for B44Encoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        _: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        if shape.channels.iter().all(|channel| channel.sample_type != SampleType::F16) {
            return Ok(false);
        }
        // Blocks are stored a whole slot at a time.
        let mut room = size_of::<PaddedBlock>();
        for (index, channel) in shape.channels.iter().enumerate() {
            let (width, height) = shape.grid(index);
            room = room.saturating_add(match channel.sample_type {
                SampleType::F16 => (width.div_ceil(4) * height.div_ceil(4)).saturating_mul(LONG),
                _ => width * height * 4,
            });
        }
        let payload = memory::scratch(&mut self.payload, room)?;
        let mut size = 0;
        for (index, (channel, rows)) in shape.channels.iter().zip(rows).enumerate() {
            let grid = shape.grid(index);
            if channel.sample_type == SampleType::F16 {
                let curve = channel.linear.then(|| &**EXPONENTIAL);
                let room = &mut payload[size..];
                size += dispatch!(self.cpu, simd => {
                    encode_halves(simd, rows, grid, curve, self.shorten, room)
                });
            } else {
                for row in (0..grid.1).map(|y| rows.row(y)) {
                    payload[size..][..row.len()].copy_from_slice(row);
                    size += row.len();
                }
            }
        }
        memory::append(out, &payload[..size]).map(|_| true)
    }
}

/// A function from halves to halves.
type HalfTable = [u16; 1 << 16];

/// As the bits of halves: 1, and the ends of the positive finite range.
const ONE: u16 = 0x3C00;
const SMALLEST: u16 = 0x0001;
const LARGEST: u16 = 0x7BFF;

/// The writer's curve. It never gives zero, which would come back as minus infinity.
static EXPONENTIAL: LazyLock<Box<HalfTable>> = LazyLock::new(|| {
    tabulate(|x| match x.is_finite() {
        true => narrow(f64::from(x / 8.0).exp() as f32).clamp(SMALLEST, LARGEST),
        false => ONE,
    })
});

/// The reader's curve. Rounding to `f32` on the way is part of its definition.
static LOGARITHM: LazyLock<Box<HalfTable>> = LazyLock::new(|| {
    tabulate(|x| if x.is_finite() && x >= 0.0 { narrow(8.0 * f64::from(x).ln() as f32) } else { 0 })
});

fn tabulate(function: impl Fn(f32) -> u16) -> Box<HalfTable> {
    let values: Box<[u16]> = (0..=u16::MAX).map(|bits| function(widen(bits))).collect();
    values.try_into().expect("one value for each half")
}

#[inline(always)]
fn apply(curve: Option<&HalfTable>, samples: &mut [u16]) {
    if let Some(curve) = curve {
        for sample in samples {
            *sample = curve[usize::from(*sample)];
        }
    }
}

/// Copies a channel of 32 bits. Returns the bytes after it, or `None` if there are too few.
fn decode_words<'a>(
    bytes: &'a [u8],
    (width, height): (usize, usize),
    rows: Option<&mut RowsMut>,
) -> Option<&'a [u8]> {
    let (plane, rest) = bytes.split_at_checked(width * height * 4)?;
    if let Some(rows) = rows {
        for y in 0..height {
            rows.row(y).copy_from_slice(&plane[y * width * 4..][..width * 4]);
        }
    }
    Some(rest)
}

/// Decodes a half channel. Returns the bytes after it, or `None` if there are too few.
#[inline(always)]
fn decode_halves<'a, S: Simd>(
    simd: S,
    mut bytes: &'a [u8],
    (width, height): (usize, usize),
    curve: Option<&HalfTable>,
    rows: &mut RowsMut,
) -> Option<&'a [u8]> {
    let mut slots = [PaddedBlock::default(); GROUP];
    for top in (0..height).step_by(4) {
        for left in (0..width).step_by(WIDTH) {
            let columns = WIDTH.min(width - left);
            for slot in &mut slots[..columns.div_ceil(4)] {
                bytes = blocks::take(bytes, slot)?;
            }
            for (y, line) in (top..height).zip(&blocks::unpack(simd, &slots)) {
                let target = &mut rows.row(y)[left..];
                match target.first_chunk_mut() {
                    Some(whole) => *whole = *line,
                    None => target.copy_from_slice(&line[..columns]),
                }
                apply(curve, &mut target[..columns]);
            }
        }
    }
    Some(bytes)
}

/// Encodes a half channel, and returns its size.
#[inline(always)]
fn encode_halves<S: Simd>(
    simd: S,
    rows: &Rows,
    (width, height): (usize, usize),
    curve: Option<&HalfTable>,
    shorten: bool,
    out: &mut [u8],
) -> usize {
    let lowest = if curve.is_some() { SMALLEST } else { LARGEST | HALF_SIGN };
    let mut lines = [[0; WIDTH]; 4];
    let mut size = 0;
    for top in (0..height).step_by(4) {
        for left in (0..width).step_by(WIDTH) {
            let columns = WIDTH.min(width - left);
            for (y, line) in (top..).zip(&mut lines) {
                let source = &rows.row(y.min(height - 1))[left..];
                if let Some(whole) = source.first_chunk() {
                    *line = *whole;
                } else {
                    *line = [source[columns - 1]; WIDTH];
                    line[..columns].copy_from_slice(source);
                }
                apply(curve, line);
            }
            for slot in &blocks::pack(simd, &lines, lowest, shorten)[..columns.div_ceil(4)] {
                out[size..][..slot.len()].copy_from_slice(slot);
                size += blocks::size(slot);
            }
        }
    }
    size
}
