//! Chooses the rules of a chunk, and fills and compresses its sections.

use super::encode;
use super::lossless::{self, Arrangement};
use super::rules::Routing;
use super::sections::HEADER_SIZE;
use crate::base::error::Result;
use crate::base::memory::{self, append};
use crate::base::simd::Cpu;
use crate::codec::deflate::Deflater;
use crate::codec::{Encode, Rows, Settings, Shape, filter, huffman, rle};
use crate::format::header::{ChannelInfo, Compression};

const DEFAULT_LEVEL: f32 = 45.0;

/// The deflate level for lossless channels. The reference uses 9, and anything below this makes
/// renders more than 2% larger than it does.
const THOROUGH: Option<u8> = Some(6);

/// For whole samples of 32 bits. The shorter matches of this level matter to them, but not to
/// halves.
const THOROUGH_WIDE: Option<u8> = Some(7);

/// A DC section that takes more than one byte for this many of the AC section is worth the thorough coder. That is
/// so in smooth pictures, where it saves a fifth of it.
const AC_BYTES_PER_DC_BYTE: usize = 12;

/// What one Huffman block holds.
const MOST_AC_WORDS: usize = 1 << 31;

/// One row in this many is compressed both ways to choose a scheme for floats.
const TRIAL_STEP: usize = 16;

pub(crate) struct DwaEncoder {
    cpu: Cpu,
    /// With other floats than alpha in the plain section, and with them in the RLE section.
    routings: [Routing; 2],
    huffman: huffman::Encoder,
    deflater: Deflater,
    /// Indices of channels, while the rules are chosen.
    channel_indices: Vec<usize>,
    dc: Vec<u16>,
    ac: Vec<u16>,
    /// Each section in turn, before it is compressed.
    section: Vec<u8>,
    packets: Vec<u8>,
}

impl DwaEncoder {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            routings: Default::default(),
            huffman: huffman::Encoder::new(cpu),
            deflater: Deflater::new(cpu),
            channel_indices: Vec::new(),
            dc: Vec::new(),
            ac: Vec::new(),
            section: Vec::new(),
            packets: Vec::new(),
        }
    }

    /// Spares the channels that are not colour, and for this chunk those that the transform would spoil.
    fn choose_routings(&mut self, shape: &Shape, rows: &[Rows], settings: &Settings) -> Result<()> {
        let at_risk =
            |channel: &ChannelInfo| channel.linear && Compression::Dwaa.is_lossy_for(channel);
        self.channel_indices.clear();
        self.channel_indices.extend(settings.exact);
        self.channel_indices.extend((0..rows.len()).filter(|&index| {
            at_risk(&shape.channels[index]) && !encode::fits_uncurved(shape, index, &rows[index])
        }));
        self.routings[0].choose(shape.channels, &self.channel_indices, false)?;
        self.routings[1].choose(shape.channels, &self.channel_indices, true)
    }

    /// Floats that use their whole mantissa, such as depth and normals, are smaller as byte planes, even
    /// with the quick coder. Those that repeat a few values, such as ids, are smaller left whole.
    fn splitting_floats_pays(&mut self, shape: &Shape, rows: &[Rows]) -> Result<bool> {
        let [whole, split] = &self.routings;
        self.channel_indices.clear();
        self.channel_indices
            .extend(split.rle.iter().filter(|index| whole.rle.binary_search(index).is_err()));
        let cpu = self.cpu;
        let floats = &self.channel_indices[..];
        let rows = (rows, TRIAL_STEP);
        let bytes =
            lossless::gather(cpu, shape, (floats, Arrangement::Samples), rows, &mut self.section)?;
        if bytes.is_empty() {
            return Ok(false);
        }
        let whole = self.deflater.deflate(bytes, &[], THOROUGH)?.len();
        let bytes =
            lossless::gather(cpu, shape, (floats, Arrangement::Bytes), rows, &mut self.section)?;
        let split =
            self.deflater.deflate(rle::pack(cpu, bytes, &mut self.packets)?, &[], None)?.len();
        // The rows left out would have given whole samples more to match.
        Ok(split + split / 10 < whole)
    }
}

impl Encode for DwaEncoder {
    /// Returns `false` if the chunk has more AC words than a Huffman block can hold.
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        self.choose_routings(shape, rows, settings)?;
        let split = self.splitting_floats_pays(shape, rows)?;
        let choice = usize::from(split);
        let cpu = self.cpu;
        let routing = &self.routings[choice];
        let mut counts = routing.counts(shape);
        let table = routing.table.as_deref().unwrap_or_default();
        let start = out.len();
        // The header is filled in last. The table's size counts its own two bytes.
        for piece in [&[0; HEADER_SIZE][..], &(table.len() as u16 + 2).to_le_bytes(), table] {
            append(out, piece)?;
        }
        let [mut plain, mut ac, mut dc, mut rle] = [0; 4];

        if counts.plain_bytes > 0 {
            let channels = (&routing.plain[..], Arrangement::Samples);
            let bytes = lossless::gather(cpu, shape, channels, (rows, 1), &mut self.section)?;
            let wide =
                routing.plain.iter().any(|&index| shape.channels[index].sample_type.size() == 4);
            let level = if wide { THOROUGH_WIDE } else { THOROUGH };
            plain = append(out, self.deflater.deflate(bytes, &[], level)?)?;
        }
        if counts.dc_words > 0 {
            let level = settings.level.unwrap_or(DEFAULT_LEVEL);
            let blocks = counts.dc_words as usize;
            self.ac.clear();
            let streams = (memory::scratch(&mut self.dc, blocks)?, &mut self.ac);
            encode::encode_units(cpu, shape, &routing.units, rows, level, streams)?;

            // The format also allows deflate here, which can make a repeating pattern ten times
            // smaller. But three.js cannot read such chunks.
            let before = out.len();
            if self.ac.len() > MOST_AC_WORDS || !self.huffman.encode(&self.ac, out)? {
                return Ok(false);
            }
            counts.ac_words = self.ac.len() as u64;
            ac = out.len() - before;

            let filtered = memory::scratch(&mut self.section, 2 * blocks)?;
            filter::apply_to_words(cpu, &self.dc[..blocks], filtered);
            let mut stream = self.deflater.deflate(filtered, &[blocks], None)?;
            if stream.len() > ac / AC_BYTES_PER_DC_BYTE {
                stream = self.deflater.deflate(filtered, &[], THOROUGH)?;
            }
            dc = append(out, stream)?;
        }
        if counts.rle_bytes > 0 {
            let channels = (&self.routings[choice].rle[..], Arrangement::Bytes);
            let bytes = lossless::gather(cpu, shape, channels, (rows, 1), &mut self.section)?;
            let packets = rle::pack(cpu, bytes, &mut self.packets)?;
            counts.packet_bytes = packets.len() as u64;
            let level = if split { None } else { THOROUGH };
            rle = append(out, self.deflater.deflate(packets, &[], level)?)?;
        }
        out[start..][..HEADER_SIZE].copy_from_slice(&counts.header([plain, ac, dc, rle]));
        Ok(true)
    }
}
