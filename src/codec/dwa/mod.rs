//! DWAA and DWAB: a lossy cosine transform for colour, much like JPEG's, and deflate for the rest.
//! The two differ only in the lines of a chunk.
//!
//! [`rules`] sort the channels by name into three schemes, which fill four [`sections`]:
//!
//! | Section | Holds | Compressed with |
//! |---|---|---|
//! | plain | the [`planes`] of channels that match no rule | deflate |
//! | AC | the [`runs`] of each block's other coefficients | Huffman codes, or deflate |
//! | DC | the first coefficient of each block | the byte filter, then deflate |
//! | RLE | the byte [`planes`] of alpha channels | RLE packets, then deflate |
//!
//! A lossy channel is rounded to half, bent by a transfer curve ([`curves`]) and cut into blocks of
//! 8 by 8 samples, which are [`transform`]ed and then [`quantise`]d. The DC stream has all blocks of
//! one component together; the AC stream has all components of one block together.

mod curves;
mod decode;
mod encode;
mod planes;
mod quantise;
mod rules;
mod runs;
mod sections;
#[cfg(test)]
mod tests;
mod transform;

use self::planes::Order;
use self::rules::Plan;
use self::sections::{Counts, HEADER_SIZE, Method, Sections};
use super::deflate::{Deflated, Deflater, Inflater};
use super::{Codec, MAX_BATCH, Packed, Rows, RowsMut, Settings, Shape, filter, huffman, rle};
use crate::error::Result;
use crate::simd::Cpu;
use crate::{ChannelInfo, Compression, memory};

const DEFAULT_LEVEL: f32 = 45.0;

/// The blocks of a row that go through each stage together: as many as a vector has lanes.
const SPAN: usize = 8;

/// One channel's samples in a span of blocks: by line, block and column.
type Lines = [[[u16; 8]; SPAN]; 8];

/// The most scratch for a batch of several chunks, in bytes.
const BATCH_SCRATCH: usize = 8 << 20;

/// Up to this many AC words, a Huffman table can cost more than it saves, so deflate is tried too.
const FEW_WORDS: usize = 4096;

/// The deflate level for lossless channels. The reference uses 9, and anything below this makes
/// renders more than 2% larger than it does.
const THOROUGH: Option<u8> = Some(6);

pub(super) fn new(cpu: Cpu) -> Result<Box<dyn Codec>> {
    Ok(Box::new(Dwa { reader: Reader::new(cpu), writer: Writer::new(cpu) }))
}

struct Dwa {
    reader: Reader,
    writer: Writer,
}

impl Codec for Dwa {
    fn batch_size(&self, shape: &Shape) -> usize {
        // A lossy sample takes a word at most.
        let sizes = shape.channels.iter().map(|channel| {
            if Compression::Dwaa.is_lossy_for(channel) { 2 } else { channel.sample_type.size() }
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
    ) -> Result<Option<&[u8]>> {
        self.writer.encode(shape, rows, settings).map(Some)
    }
}

struct Reader {
    cpu: Cpu,
    plan: Plan,
    huffman: huffman::Decoder,
    /// Holds the plain sections of a batch.
    plain: Inflater,
    /// For the other sections, which are small.
    inflater: Inflater,
    /// What was wanted of the last chunk. A batch is unpacked before it is known of its own.
    wants_lossy: bool,
    wants_plain: bool,
    dc: Vec<u16>,
    /// AC words that were deflated. The Huffman decoder holds its own.
    ac: Vec<u16>,
    expanded: Vec<u8>,
}

impl Reader {
    fn new(cpu: Cpu) -> Self {
        let (plan, dc, ac, expanded) = Default::default();
        let (huffman, plain, inflater) =
            (huffman::Decoder::new(cpu), Inflater::new(cpu), Inflater::new(cpu));
        Self {
            cpu,
            plan,
            huffman,
            plain,
            inflater,
            wants_lossy: true,
            wants_plain: true,
            dc,
            ac,
            expanded,
        }
    }

    /// Cuts a chunk up, takes on its rules, and checks its counts against them.
    fn open<'a>(plan: &mut Plan, chunk: &Packed<'a>) -> Result<Sections<'a>> {
        let sections = Sections::parse(chunk.payload)?;
        plan.obey(chunk.shape.channels, sections.rules)?;
        sections.counts.check(&plan.counts(&chunk.shape))?;
        Ok(sections)
    }

    fn prepare(&mut self, batch: &[Packed]) {
        let opened: [_; MAX_BATCH] =
            std::array::from_fn(|slot| Self::open(&mut self.plan, batch.get(slot)?).ok());
        self.huffman.prepare(opened.iter().map(|sections| {
            let Sections { ac, counts, .. } = sections.as_ref()?;
            let words = counts.ac_words as usize;
            (self.wants_lossy && words > 0 && counts.method == Method::Huffman)
                .then_some(huffman::Block { bytes: ac, words })
        }));
        self.plain.prepare(opened.iter().map_while(|sections| {
            Some(plain_stream(sections.as_ref()?))
                .filter(|stream| self.wants_plain && stream.size > 0)
        }));
    }

    fn decode(&mut self, slot: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let sections = Self::open(&mut self.plan, chunk)?;
        let (cpu, shape, counts, plan) = (self.cpu, &chunk.shape, sections.counts, &self.plan);
        let wanted = |channels: &[usize]| channels.iter().any(|&index| rows[index].is_some());
        let wants_rle = wanted(&plan.rle);
        let last_unit = plan.units.iter().rposition(|unit| wanted(unit.members()));
        (self.wants_lossy, self.wants_plain) = (last_unit.is_some(), wanted(&plan.plain));

        if let Some(last) = last_unit.filter(|_| counts.dc_words > 0) {
            let (dc_words, ac_words) = (counts.dc_words as usize, counts.ac_words as usize);
            let filtered = self.inflater.inflate(sections.dc, 2 * dc_words);
            let filtered = filtered.map_err(|error| error.at("DWA DC section"))?;
            let dc = memory::scratch(&mut self.dc, dc_words)?;
            filter::undo_to_words(cpu, filtered, dc);
            let ac = match counts.method {
                Method::Huffman => self
                    .huffman
                    .decode(slot, huffman::Block { bytes: sections.ac, words: ac_words }),
                Method::Deflate => {
                    self.inflater.inflate(sections.ac, 2 * ac_words).and_then(|bytes| {
                        let words = memory::scratch(&mut self.ac, ac_words)?;
                        bytemuck::cast_slice_mut(words).copy_from_slice(bytes);
                        Ok(words)
                    })
                }
            };
            let ac = ac.map_err(|error| error.at("DWA AC section"))?;
            decode::units(cpu, shape, &plan.units[..=last], (dc, ac), rows)?;
        }
        if self.wants_plain && counts.plain_bytes > 0 {
            let bytes = self.plain.take(slot, plain_stream(&sections));
            let bytes = bytes.map_err(|error| error.at("DWA plain section"))?;
            planes::scatter(cpu, shape, (&plan.plain, Order::Samples), bytes, rows);
        }
        if wants_rle && counts.rle_bytes > 0 {
            let size = counts.rle_bytes as usize;
            let bytes = (self.inflater.inflate(sections.rle, counts.packet_bytes as usize))
                .and_then(|packets| rle::expand(cpu, packets, size, &mut self.expanded))
                .map_err(|error| error.at("DWA RLE section"))?;
            planes::scatter(cpu, shape, (&plan.rle, Order::Bytes), bytes, rows);
        }
        Ok(())
    }
}

fn plain_stream<'a>(sections: &Sections<'a>) -> Deflated<'a> {
    Deflated { payload: sections.plain, size: sections.counts.plain_bytes as usize, surplus: 0 }
}

struct Writer {
    cpu: Cpu,
    plan: Plan,
    huffman: huffman::Encoder,
    deflater: Deflater,
    exact: Vec<usize>,
    dc: Vec<u16>,
    ac: Vec<u16>,
    /// Each section in turn, before it is compressed.
    section: Vec<u8>,
    packets: Vec<u8>,
    payload: Vec<u8>,
}

impl Writer {
    fn new(cpu: Cpu) -> Self {
        let (plan, exact, dc, ac, section, packets, payload) = Default::default();
        let (huffman, deflater) = (huffman::Encoder::new(cpu), Deflater::new(cpu));
        Self { cpu, plan, huffman, deflater, exact, dc, ac, section, packets, payload }
    }

    fn encode(&mut self, shape: &Shape, rows: &[Rows], settings: &Settings) -> Result<&[u8]> {
        self.choose_rules(shape, rows, settings)?;
        let (cpu, mut counts) = (self.cpu, self.plan.counts(shape));
        let table = self.plan.table.as_deref().unwrap_or_default();
        self.payload.clear();
        self.payload.extend([0; HEADER_SIZE]);
        self.payload.extend((table.len() as u16 + 2).to_le_bytes());
        self.payload.extend(table);
        let [mut plain, mut ac, mut dc, mut rle] = [0; 4];

        if counts.plain_bytes > 0 {
            let bytes = memory::scratch(&mut self.section, counts.plain_bytes as usize)?;
            let channels = (&self.plan.plain[..], Order::Samples);
            planes::gather(cpu, shape, channels, rows, bytes);
            plain = append(&mut self.payload, self.deflater.deflate(bytes, &[], THOROUGH)?)?;
        }
        if counts.dc_words > 0 {
            let (level, blocks) =
                (settings.level.unwrap_or(DEFAULT_LEVEL), counts.dc_words as usize);
            self.ac.clear();
            let streams = (memory::scratch(&mut self.dc, blocks)?, &mut self.ac);
            encode::units(cpu, shape, &self.plan.units, rows, level, streams)?;
            ac = self.append_ac(&mut counts)?;

            let filtered = memory::scratch(&mut self.section, 2 * blocks)?;
            filter::apply_to_words(cpu, &self.dc[..blocks], filtered);
            dc = append(&mut self.payload, self.deflater.deflate(filtered, &[blocks], None)?)?;
        }
        if counts.rle_bytes > 0 {
            let bytes = memory::scratch(&mut self.section, counts.rle_bytes as usize)?;
            planes::gather(cpu, shape, (&self.plan.rle, Order::Bytes), rows, bytes);
            let packets = rle::pack(cpu, bytes, &mut self.packets)?;
            counts.packet_bytes = packets.len() as u64;
            // Other floats gain far more from being in this section than a search would add.
            let is_alpha = |&index: &usize| shape.channels[index].split_name().1 == b"A";
            let level = THOROUGH.filter(|_| self.plan.rle.iter().all(is_alpha));
            rle = append(&mut self.payload, self.deflater.deflate(packets, &[], level)?)?;
        }
        self.payload[..HEADER_SIZE].copy_from_slice(&counts.header([plain, ac, dc, rle]));
        Ok(&self.payload)
    }

    /// Spares the channels that hold ids, and for this chunk those that the transform would spoil.
    fn choose_rules(&mut self, shape: &Shape, rows: &[Rows], settings: &Settings) -> Result<()> {
        let at_risk =
            |channel: &ChannelInfo| channel.linear && Compression::Dwaa.is_lossy_for(channel);
        self.exact.clear();
        self.exact.extend(settings.exact);
        self.exact.extend((0..rows.len()).filter(|&index| {
            at_risk(&shape.channels[index]) && !encode::fits_uncurved(shape, index, &rows[index])
        }));
        self.plan.choose(shape.channels, &self.exact)
    }

    /// Returns the section's size.
    fn append_ac(&mut self, counts: &mut Counts) -> Result<usize> {
        let (words, start) = (&self.ac[..], self.payload.len());
        counts.ac_words = words.len() as u64;
        let coded = words.len() <= 1 << 31 && self.huffman.encode(words, &mut self.payload)?;
        if !coded || words.len() <= FEW_WORDS {
            let deflated = self.deflater.deflate(bytemuck::cast_slice(words), &[], None)?;
            if !coded || deflated.len() < self.payload.len() - start {
                counts.method = Method::Deflate;
                self.payload.truncate(start);
                append(&mut self.payload, deflated)?;
            }
        }
        Ok(self.payload.len() - start)
    }
}

/// Returns the section's size.
fn append(payload: &mut Vec<u8>, section: &[u8]) -> Result<usize> {
    memory::reserve(payload, section.len())?;
    payload.extend_from_slice(section);
    Ok(section.len())
}
