//! ZIP and ZIPS: the byte filter, then deflate. They differ only in the lines of a chunk.

use super::deflate::{Deflated, Deflater, Inflater};
use super::filter::Milestones;
use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape, filter};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::Cpu;

/// A chunk up to this size stays in the cache, where it is no slower to sum when that is needed.
const MOST_IN_CACHE: usize = 256 << 10;

pub(super) struct ZipDecoder {
    cpu: Cpu,
    inflater: Inflater,
    milestones: Milestones,
}

impl ZipDecoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, inflater: Inflater::new(cpu), milestones: Milestones::NONE }
    }
}

impl Decode for ZipDecoder {
    fn batch_size(&self, shape: &Shape) -> usize {
        Inflater::batch_size(shape.raw_size())
    }

    fn prepare(&mut self, batch: &[Packed], _: &dyn Fn(usize) -> bool) {
        self.inflater.prepare(batch.iter().map(deflated));
    }

    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let Self { cpu, inflater, milestones } = self;
        let stream = deflated(chunk);
        milestones.restart(stream.size)?;
        let filtered = if stream.size > MOST_IN_CACHE {
            let note = &mut |piece: &[u8]| milestones.add_piece(*cpu, piece);
            inflater.take_in_pieces(slot, stream, Milestones::SPACING, note)?
        } else {
            inflater.take(slot, stream)?
        };
        filter::undo(*cpu, &chunk.shape, filtered, milestones, rows);
        Ok(())
    }
}

pub(super) struct ZipEncoder {
    cpu: Cpu,
    deflater: Deflater,
    filtered: Vec<u8>,
    seams: Vec<usize>,
}

impl ZipEncoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, deflater: Deflater::new(cpu), filtered: Vec::new(), seams: Vec::new() }
    }
}

impl Encode for ZipEncoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let filtered = memory::scratch(&mut self.filtered, shape.raw_size())?;
        filter::apply(self.cpu, shape, rows, filtered);
        // Each row has a part in both halves of the filtered bytes.
        self.seams.clear();
        let mut end = 0;
        for row in shape.rows().chain(shape.rows()) {
            end += row.bytes() / 2;
            memory::reserve(&mut self.seams, 1)?;
            self.seams.push(end);
        }
        let level = settings.level.map(|level| level as u8);
        memory::append(out, self.deflater.deflate(filtered, &self.seams, level)?).map(|_| true)
    }
}

fn deflated<'a>(chunk: &Packed<'a>) -> Deflated<'a> {
    Deflated { payload: chunk.payload, size: chunk.shape.raw_size(), surplus: 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::geometry::Rect;
    use crate::base::simd::every_cpu;
    use crate::codec::testing::{Codec, TestChunk};
    use crate::codec::{Spacing, raw};
    use crate::format::header::{ChannelInfo, Compression};
    use crate::pixels::sample::SampleType;

    fn inflated(payload: &[u8]) -> Vec<u8> {
        zune_inflate::DeflateDecoder::new(payload).decode_zlib().unwrap()
    }

    fn filtered(shape: &Shape, rows: &[Rows]) -> Vec<u8> {
        let mut bytes = Vec::new();
        raw::pack(shape, rows, &mut bytes);
        filter::tests::naive(&bytes)
    }

    #[test]
    fn batches_of_any_shape_hold_the_filtered_bytes_and_yield_the_wanted_channels() {
        for cpu in every_cpu() {
            let codec = &mut Codec::new(Compression::Zip, cpu);
            for first in (0..60).step_by(3) {
                let encoded: Vec<_> = ((first..first + 3).map(TestChunk::random))
                    .filter_map(|chunk| Some((chunk.encode(codec, &Settings::default())?, chunk)))
                    .collect();
                let batch: Vec<_> = (encoded.iter())
                    .map(|(payload, chunk)| Packed { shape: chunk.shape(), payload })
                    .collect();
                codec.decoder.prepare(&batch, &|_| true);
                for (slot, (payload, chunk)) in encoded.iter().enumerate() {
                    assert_eq!(inflated(payload), filtered(&chunk.shape(), &chunk.rows()));
                    let wanted = |channel| slot == 0 || channel % 2 == slot % 2;
                    let decoded = chunk.decode_slot(codec, slot, payload, wanted).unwrap();
                    for channel in (0..chunk.channels.len()).filter(|&channel| wanted(channel)) {
                        assert_eq!(decoded.planes[channel], chunk.planes[channel]);
                    }
                }
            }
        }
    }

    #[test]
    fn a_large_chunk_yields_one_channel_and_its_checksum_covers_the_others() {
        let channels = ["B", "G", "R"].map(|name| ChannelInfo::new(name, SampleType::F32));
        let chunk = TestChunk::new(channels.into(), Rect::from_size(3001, 16), |channel, x, y| {
            (x * x * (channel + 1) + 77 * y) as u32
        });
        assert!(chunk.shape().raw_size() > MOST_IN_CACHE);
        let codec = &mut Codec::new(Compression::Zip, Cpu::new());
        let mut payload = chunk.encode(codec, &Settings { level: Some(0.0), exact: &[] }).unwrap();
        for only in 0..3 {
            let decoded = chunk.decode_slot(codec, 0, &payload, |at| at == only).unwrap();
            assert!(decoded.planes[only] == chunk.planes[only]);
        }
        let in_last_row = payload.len() - 100;
        payload[in_last_row] ^= 1;
        let error = chunk.decode_slot(codec, 0, &payload, |at| at == 0).unwrap_err();
        assert!(error.to_string().contains("checksum"), "{error}");
    }

    #[test]
    fn deep_lines_may_differ_in_length_and_be_empty() {
        let channels = [ChannelInfo::new("Z", SampleType::F32)];
        let lines = [0..0, 0..41, 41..41, 50..53, 53..53];
        let shape =
            Shape { channels: &channels, rect: Rect::new(0, 0, 9, 5), deep_lines: Some(&lines) };
        let spacing = Spacing::Deep { lines: &lines, sample_size: 4 };
        let samples: Vec<u32> =
            (0..53).map(|at| if (41..50).contains(&at) { 0 } else { at * 0x0103_0507 }).collect();
        let rows = [Rows { bytes: bytemuck::cast_slice(&samples), spacing }];
        let codec = &mut Codec::new(Compression::Zip, Cpu::new());
        let mut payload = Vec::new();
        assert!(codec.encoder.encode(&shape, &rows, &Settings::default(), &mut payload).unwrap());
        assert_eq!(inflated(&payload), filtered(&shape, &rows));

        let mut decoded = vec![0u32; 53];
        let bytes = bytemuck::cast_slice_mut(&mut decoded);
        let chunk = Packed { shape, payload: &payload };
        codec.decoder.decode(0, &chunk, &mut [Some(RowsMut { bytes, spacing })]).unwrap();
        assert_eq!(decoded, samples);
    }
}
