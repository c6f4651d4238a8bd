//! PXR24: floats rounded to 24 bits, differences along each row, then deflate.
//!
//! Each sample becomes an integer of two bytes (`f16`), three (`f32`) or four (`u32`), from which
//! the one to its left is subtracted. A row of those is stored as [`planes`], the most significant
//! first. The rows follow each other in raw order, and are deflated together.

use super::deflate::{Deflated, Deflater, Inflater};
use super::{Decode, Encode, Packed, RowInfo, Rows, RowsMut, Settings, Shape, planes};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::pixels::sample::SampleType;

pub(super) struct Pxr24Decoder {
    cpu: Cpu,
    inflater: Inflater,
}

impl Pxr24Decoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, inflater: Inflater::new(cpu) }
    }
}

impl Decode for Pxr24Decoder {
    fn batch_size(&self, shape: &Shape) -> usize {
        Inflater::batch_size(shape.raw_size())
    }

    fn prepare(&mut self, batch: &[Packed], _: &dyn Fn(usize) -> bool) {
        self.inflater.prepare(batch.iter().map(deflated));
    }

    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let shape = &chunk.shape;
        let mut rest = self.inflater.take(slot, deflated(chunk))?;
        for row in shape.rows() {
            let bytes;
            (bytes, rest) = rest.split_at(row.samples * plane_count(shape, row));
            if let Some(rows) = &mut rows[row.channel] {
                let plane_rows = bytes.chunks_exact(row.samples).rev();
                planes::join(self.cpu, plane_rows, true, row.sample_size, rows.row(row.index));
            }
        }
        Ok(())
    }
}

pub(super) struct Pxr24Encoder {
    cpu: Cpu,
    deflater: Deflater,
    rounded: Vec<u32>,
    planes: Vec<u8>,
    seams: Vec<usize>,
}

impl Pxr24Encoder {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            deflater: Deflater::new(cpu),
            rounded: Vec::new(),
            planes: Vec::new(),
            seams: Vec::new(),
        }
    }
}

impl Encode for Pxr24Encoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let all = memory::scratch(&mut self.planes, planes_size(shape))?;
        let mut start = 0;
        self.seams.clear();
        for row in shape.rows() {
            let rows = &rows[row.channel];
            let count = plane_count(shape, row);
            let mut source = rows.row(row.index);
            let bytes = &mut all[start..][..row.samples * count];
            if shape.channels[row.channel].sample_type == SampleType::F32 {
                let rounded = memory::scratch(&mut self.rounded, row.samples)?;
                dispatch!(self.cpu, _ => for (to, &bits) in rounded.iter_mut().zip(rows.row(row.index)) {
                    *to = round_to_24_bits(bits) << 8;
                });
                source = bytemuck::cast_slice(rounded);
            }
            planes::split(
                self.cpu,
                source,
                row.sample_size,
                true,
                bytes.chunks_exact_mut(row.samples).rev(),
            );
            memory::reserve(&mut self.seams, count)?;
            self.seams.extend((0..count).map(|plane| start + plane * row.samples));
            start += bytes.len();
        }
        let level = settings.level.map(|level| level as u8);
        memory::append(out, self.deflater.deflate(all, &self.seams, level)?).map(|_| true)
    }
}

/// The reference ignores bytes after the last row, so as many as the raw size has room for may follow.
fn deflated<'a>(chunk: &Packed<'a>) -> Deflated<'a> {
    let size = planes_size(&chunk.shape);
    Deflated { payload: chunk.payload, size, surplus: chunk.shape.raw_size() - size }
}

fn plane_count(shape: &Shape, row: RowInfo) -> usize {
    match shape.channels[row.channel].sample_type {
        SampleType::F32 => 3,
        _ => row.sample_size,
    }
}

/// The size of a chunk before deflate.
fn planes_size(shape: &Shape) -> usize {
    shape.rows().map(|row| row.samples * plane_count(shape, row)).sum()
}

/// Ties go away from zero. Finite values stay finite, and NaNs stay NaNs.
#[inline(always)]
fn round_to_24_bits(bits: u32) -> u32 {
    /// In 24 bits.
    const INFINITY: u32 = 0x7F_8000;
    let magnitude = bits & 0x7FFF_FFFF;
    let rounded = if magnitude < INFINITY << 8 {
        ((magnitude + 0x80) >> 8).min(INFINITY - 1)
    } else {
        // A NaN whose mantissa lay only in the dropped byte would become infinity, so it gets a 1.
        (magnitude >> 8).max(INFINITY + u32::from(magnitude > INFINITY << 8))
    };
    (bits >> 31) << 23 | rounded
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::geometry::Rect;
    use crate::base::simd::every_cpu;
    use crate::codec::testing::{Codec, TestChunk};
    use crate::format::header::{ChannelInfo, Compression};

    fn inflated(payload: &[u8]) -> Vec<u8> {
        zune_inflate::DeflateDecoder::new(payload).decode_zlib().unwrap()
    }

    fn rounded(chunk: &TestChunk) -> TestChunk {
        let mut chunk = chunk.clone();
        for (plane, channel) in chunk.planes.iter_mut().zip(&chunk.channels) {
            if channel.sample_type == SampleType::F32 {
                plane.iter_mut().for_each(|bits| *bits = round_to_24_bits(*bits) << 8);
            }
        }
        chunk
    }

    /// A chunk, and the payload that OpenEXR 3.5.5 makes of it.
    fn known() -> (TestChunk, Vec<u8>) {
        let types = [("A", SampleType::F16), ("Z", SampleType::F32), ("id", SampleType::U32)];
        let channels = types.map(|(name, sample_type)| ChannelInfo::new(name, sample_type));
        let chunk = TestChunk::new(channels.into(), Rect::new(0, 0, 24, 3), |channel, x, y| {
            let (x, y) = (x as u32, y as u32);
            let id = 0xFFFF_FFF0u32.wrapping_add(x / 3 * 5 + y);
            [0x3C00 + x * x / 8 + y, 0x3F80_0000 + x * 0x80 + y * 0x1_0000, id][channel]
        });
        let hex = "785eb58fb90d80301004f79ea52a4bb406540c3400d2c5ebe0028f1d8d36b819986266e6ee1e1191\
                   994992db2e8600700857987e9f980240d7df00d51f628b3aa7d7750a572cee7a9a5ddeecba842b16\
                   77bd93ae1fe4d21015";
        let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16));
        (chunk, bytes.map(Result::unwrap).collect())
    }

    #[test]
    fn floats_round_away_from_zero_and_keep_their_class() {
        for (bits, expected) in [
            (0x3F80_0080, 0x3F_8001),
            (0x3F80_007F, 0x3F_8000),
            (0x8000_0080, 0x80_0001),
            (0x7F7F_FFFF, 0x7F_7FFF),
            (0xFF80_0000, 0xFF_8000),
            (0x7F80_0001, 0x7F_8001),
            (0xFFFF_FFFF, 0xFF_FFFF),
        ] {
            assert_eq!(round_to_24_bits(bits), expected, "{bits:#x}");
        }
    }

    #[test]
    fn planes_are_those_of_the_reference() {
        let (chunk, payload) = known();
        for cpu in every_cpu() {
            let codec = &mut Codec::new(Compression::Pxr24, cpu);
            assert_eq!(chunk.decode(codec, &payload).unwrap(), rounded(&chunk));
            let ours = chunk.encode(codec, &Settings::default()).unwrap();
            assert_eq!(inflated(&ours), inflated(&payload));
        }
    }

    #[test]
    fn surplus_bytes_are_ignored_but_missing_ones_are_not() {
        let (chunk, payload) = known();
        let codec = &mut Codec::new(Compression::Pxr24, Cpu::new());
        let mut planes = inflated(&payload);
        let mut decode = |planes: &[u8]| {
            chunk.decode(codec, Deflater::new(Cpu::new()).deflate(planes, &[], None).unwrap())
        };
        let message = decode(&planes[1..]).unwrap_err().to_string();
        assert!(message.contains("647 bytes, but 648 are needed"), "{message}");
        planes.resize(chunk.shape().raw_size(), 9);
        assert_eq!(decode(&planes).unwrap(), rounded(&chunk));
    }

    #[test]
    fn chunks_of_any_shape_lose_only_the_low_bits_of_floats() {
        let channels = vec![ChannelInfo::new("Z", SampleType::F32)];
        let wide =
            TestChunk::new(channels, Rect::new(0, 0, 777, 2), |_, x, _| (x * x * 999) as u32);
        let mut codecs = every_cpu().map(|cpu| Codec::new(Compression::Pxr24, cpu));
        for chunk in (0..50).map(TestChunk::random).chain([wide]) {
            let Some(payload) = chunk.encode(&mut codecs[0], &Settings::default()) else {
                continue;
            };
            assert_eq!(chunk.encode(&mut codecs[1], &Settings::default()).unwrap(), payload);
            for codec in &mut codecs {
                assert_eq!(chunk.decode(codec, &payload).unwrap(), rounded(&chunk));
            }
            let last = chunk.channels.len() - 1;
            let alone = chunk.decode_slot(&mut codecs[1], 0, &payload, |at| at == last).unwrap();
            assert_eq!(alone.planes[last], rounded(&chunk).planes[last]);
        }
    }
}
