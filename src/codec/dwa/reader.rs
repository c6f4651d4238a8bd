//! Unpacks the sections of a chunk, or only those that wanted channels need.

use super::decode;
use super::lossless::{self, Arrangement};
use super::rules::Routing;
use super::sections::{AcMethod, Sections};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::Cpu;
use crate::codec::deflate::{Deflated, Inflater};
use crate::codec::{Decode, MAX_BATCH, Packed, RowsMut, Shape, filter, huffman, rle};
use crate::format::header::Compression;

/// The most scratch for a batch of several chunks, in bytes.
const BATCH_SCRATCH: usize = 8 << 20;

pub(crate) struct DwaDecoder {
    cpu: Cpu,
    /// The current routing and the one before it, since writers switch between two.
    routings: [Routing; 2],
    huffman: huffman::Decoder,
    /// Holds the plain sections of a batch.
    plain: Inflater,
    /// For the other sections, which are small.
    inflater: Inflater,
    dc: Vec<u16>,
    /// AC words that were deflated. The Huffman decoder holds its own.
    ac: Vec<u16>,
    expanded: Vec<u8>,
}

impl DwaDecoder {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            routings: Default::default(),
            huffman: huffman::Decoder::new(cpu),
            plain: Inflater::new(cpu),
            inflater: Inflater::new(cpu),
            dc: Vec::new(),
            ac: Vec::new(),
            expanded: Vec::new(),
        }
    }

    /// Cuts a chunk up, takes on its rules, and checks its counts against them.
    fn open<'a>(routings: &mut [Routing; 2], chunk: &Packed<'a>) -> Result<Sections<'a>> {
        let sections = Sections::parse(chunk.payload)?;
        let channels = chunk.shape.channels;
        let table = sections.rules;
        if !routings[0].follows(channels, table) {
            routings.swap(0, 1);
        }
        if !routings[0].follows(channels, table) {
            routings[0] = Routing::new(channels, table.map(<[u8]>::to_vec))?;
        }
        sections.counts.check(&routings[0].counts(&chunk.shape))?;
        Ok(sections)
    }
}

impl Decode for DwaDecoder {
    fn batch_size(&self, shape: &Shape) -> usize {
        // A lossy sample takes a word at most, and under half of one in all but noise.
        let sizes = shape.channels.iter().map(|channel| {
            if Compression::Dwaa.is_lossy_for(channel) { 1 } else { channel.sample_type.size() }
        });
        (BATCH_SCRATCH / shape.rect.area().saturating_mul(sizes.sum())).clamp(1, MAX_BATCH)
    }

    fn prepare(&mut self, batch: &[Packed], is_wanted: &dyn Fn(usize) -> bool) {
        let mut blocks = [None; MAX_BATCH];
        let mut streams = [None; MAX_BATCH];
        let has_wanted = |channels: &[usize]| channels.iter().copied().any(is_wanted);
        for (slot, chunk) in batch.iter().enumerate() {
            let Ok(sections) = Self::open(&mut self.routings, chunk) else { continue };
            let Routing { units, plain, .. } = &self.routings[0];
            let counts = sections.counts;
            let has_block = counts.ac_words > 0 && counts.method == AcMethod::Huffman;
            if has_block && units.iter().any(|unit| has_wanted(unit.members())) {
                blocks[slot] = Some(huffman::Block::whole(sections.ac, counts.ac_words as usize));
            }
            if counts.plain_bytes > 0 && has_wanted(plain) {
                streams[slot] = Some(plain_stream(&sections));
            }
        }
        self.huffman.prepare(blocks);
        self.plain.prepare(streams.into_iter().map_while(|stream| stream));
    }

    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let sections = Self::open(&mut self.routings, chunk)?;
        let cpu = self.cpu;
        let shape = &chunk.shape;
        let counts = sections.counts;
        let routing = &self.routings[0];
        let wanted = |channels: &[usize]| channels.iter().any(|&index| rows[index].is_some());
        let wants_rle = wanted(&routing.rle);
        let last_unit = routing.units.iter().rposition(|unit| wanted(unit.members()));
        let wants_plain = wanted(&routing.plain);

        if let Some(last) = last_unit.filter(|_| counts.dc_words > 0) {
            let dc_words = counts.dc_words as usize;
            let ac_words = counts.ac_words as usize;
            let filtered = self.inflater.inflate(sections.dc, 2 * dc_words);
            let filtered = filtered.map_err(|error| error.at("DWA DC section"))?;
            let dc = memory::scratch(&mut self.dc, dc_words)?;
            filter::undo_to_words(cpu, filtered, dc);
            let ac = match counts.method {
                AcMethod::Huffman => {
                    self.huffman.decode(slot, huffman::Block::whole(sections.ac, ac_words))
                }
                AcMethod::Deflate => {
                    self.inflater.inflate(sections.ac, 2 * ac_words).and_then(|bytes| {
                        let words = memory::scratch(&mut self.ac, ac_words)?;
                        bytemuck::cast_slice_mut(words).copy_from_slice(bytes);
                        Ok(words)
                    })
                }
            };
            let ac = ac.map_err(|error| error.at("DWA AC section"))?;
            decode::decode_units(cpu, shape, &routing.units[..=last], (dc, ac), rows)?;
        }
        if wants_plain && counts.plain_bytes > 0 {
            let bytes = self.plain.take(slot, plain_stream(&sections));
            let bytes = bytes.map_err(|error| error.at("DWA plain section"))?;
            lossless::scatter(cpu, shape, (&routing.plain, Arrangement::Samples), bytes, rows);
        }
        if wants_rle && counts.rle_bytes > 0 {
            let size = counts.rle_bytes as usize;
            let bytes = (self.inflater.inflate(sections.rle, counts.packet_bytes as usize))
                .and_then(|packets| rle::expand(cpu, packets, size, &mut self.expanded))
                .map_err(|error| error.at("DWA RLE section"))?;
            lossless::scatter(cpu, shape, (&routing.rle, Arrangement::Bytes), bytes, rows);
        }
        Ok(())
    }
}

fn plain_stream<'a>(sections: &Sections<'a>) -> Deflated<'a> {
    Deflated { payload: sections.plain, size: sections.counts.plain_bytes as usize, surplus: 0 }
}
