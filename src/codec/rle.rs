//! RLE: the byte filter, then packets. DWA uses the packets alone.
//!
//! A packet starts with a signed byte `c`. From 0 up, the next byte is repeated `c + 1` times.
//! Below 0, the next `-c` bytes are copied.
//!
//! In real pictures most packets are short, and their kinds and lengths follow no pattern. So both
//! directions move whole vectors whatever the length, and let the next packet overwrite the excess.

use fearless_simd::{Simd, i8x32, prelude::*, u8x32};

use super::filter::Milestones;
use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape, filter};
use crate::base::error::{Result, ensure, error};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};

/// The most bytes that one packet gives.
const LONGEST: usize = 128;

/// Like the reference, we never write a packet that starts with -128.
const LONGEST_LITERAL: usize = 127;

const VECTOR: usize = 32;

pub(super) struct RleDecoder {
    cpu: Cpu,
    filtered: Vec<u8>,
}

impl RleDecoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, filtered: Vec::new() }
    }
}

impl Decode for RleDecoder {
    fn decode(&mut self, _: usize, chunk: &Packed, rows: &mut [Option<RowsMut>]) -> Result<()> {
        let filtered = expand(self.cpu, chunk.payload, chunk.shape.raw_size(), &mut self.filtered)?;
        filter::undo(self.cpu, &chunk.shape, filtered, &Milestones::NONE, rows);
        Ok(())
    }
}

pub(super) struct RleEncoder {
    cpu: Cpu,
    filtered: Vec<u8>,
    packets: Vec<u8>,
}

impl RleEncoder {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, filtered: Vec::new(), packets: Vec::new() }
    }
}

impl Encode for RleEncoder {
    fn encode(
        &mut self,
        shape: &Shape,
        rows: &[Rows],
        _: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        let filtered = memory::scratch(&mut self.filtered, shape.raw_size())?;
        filter::apply(self.cpu, shape, rows, filtered);
        memory::append(out, pack(self.cpu, filtered, &mut self.packets)?).map(|_| true)
    }
}

/// The `size` bytes that the packets must give, in `scratch`. That grows only if they might.
pub(super) fn expand<'a>(
    cpu: Cpu,
    packets: &[u8],
    size: usize,
    scratch: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let stored = packets.len();
    let most = (packets.len() / 2).saturating_mul(LONGEST);
    ensure!(
        size <= most,
        Invalid,
        "{stored} bytes of RLE packets give at most {most} bytes, but {size} are needed"
    );
    let bytes = memory::scratch(scratch, size.saturating_add(LONGEST))?;
    let (read, written) = dispatch!(cpu, simd => expand_most(simd, packets, bytes));
    ensure!(written <= size, Invalid, "the RLE packets give more than the {size} bytes needed");
    expand_rest(&packets[read..], written, &mut bytes[..size])?;
    Ok(&bytes[..size])
}

/// Expands packets while the longest would fit, and says how many bytes were read and written.
#[inline(always)]
fn expand_most<S: Simd>(simd: S, packets: &[u8], bytes: &mut [u8]) -> (usize, usize) {
    let mut read = 0;
    let mut written = 0;
    while let Some([lead, source @ ..]) = packets.get(read..read + 1 + LONGEST)
        && let Some(target) = bytes.get_mut(written..written + LONGEST)
    {
        let lead = lead.cast_signed();
        let is_literal = i8x32::splat(simd, lead).simd_lt(0);
        let repeated = u8x32::splat(simd, source[0]);
        let lead = isize::from(lead);
        // `lead + 1` for a run and `-lead` for a literal, without a branch: the shift gives all ones
        // for a negative number, and inverting that is `-lead - 1`.
        let count = (lead ^ (lead >> 7)).cast_unsigned() + 1;
        // One vector or all four: a finer choice is too hard to predict.
        for start in (0..LONGEST).step_by(VECTOR) {
            if start == VECTOR && count <= VECTOR {
                break;
            }
            let literal = u8x32::from_slice(simd, &source[start..][..VECTOR]);
            is_literal.select(literal, repeated).store_slice(&mut target[start..][..VECTOR]);
        }
        // 2 for a run, and `1 + count` for a literal.
        read += (1 - lead.min(-1)).cast_unsigned();
        written += count;
    }
    (read, written)
}

fn expand_rest(mut packets: &[u8], mut written: usize, bytes: &mut [u8]) -> Result<()> {
    let size = bytes.len();
    while let [lead, rest @ ..] = packets {
        let lead = lead.cast_signed();
        let count = usize::from(lead.unsigned_abs()) + usize::from(lead >= 0);
        let stored = if lead < 0 { count } else { 1 };
        let left = rest.len();
        ensure!(stored <= left, Invalid, "an RLE packet holds {stored} bytes, but {left} are left");
        let target = bytes.get_mut(written..written + count).ok_or_else(|| {
            error!(Invalid, "the RLE packets give more than the {size} bytes needed")
        })?;
        if lead < 0 {
            target.copy_from_slice(&rest[..count]);
        } else {
            target.fill(rest[0]);
        }
        packets = &rest[stored..];
        written += count;
    }
    ensure!(
        written == size,
        Invalid,
        "the RLE packets give {written} bytes, but {size} are needed"
    );
    Ok(())
}

/// The packets for these bytes, in `scratch`. Three or more equal bytes make a run.
pub(super) fn pack<'a>(cpu: Cpu, bytes: &[u8], scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    // A run saves at least the byte that the literal before it costs.
    let room = bytes.len().saturating_add(bytes.len() / LONGEST_LITERAL + 2 + VECTOR);
    let packets = memory::scratch(scratch, room)?;
    let size = dispatch!(cpu, simd => pack_into(simd, bytes, packets));
    Ok(&packets[..size])
}

#[inline(always)]
fn pack_into<S: Simd>(simd: S, bytes: &[u8], packets: &mut [u8]) -> usize {
    let mut packer = Packer { bytes, packets, read: 0, written: 0 };
    let mut carry = 0;
    let mut open_start = 0;
    for base in (0..bytes.len()).step_by(64) {
        // A run begins with its first triple, and ends two bytes after its last one begins.
        //
        //   bytes     a b b b b c d
        //   triples   0 1 1 0 0 0 0
        //   starts    0 1 0 0 0 0 0
        //   ends      0 0 0 1 0 0 0    the run stops short of this place plus 2
        let triples = triples(simd, &bytes[base..]);
        let after_triple = triples << 1 | carry;
        let starts = triples & !after_triple;
        let mut ends = after_triple & !triples;
        let latest = |starts: u64| {
            let here = (base + 63).wrapping_sub(starts.leading_zeros() as usize);
            std::hint::select_unpredictable(starts == 0, open_start, here)
        };
        while ends != 0 {
            // `ends ^ (ends - 1)` covers the places up to the first end.
            packer.literal_until(latest(starts & (ends ^ (ends - 1))));
            packer.run_until(base + ends.trailing_zeros() as usize + 2);
            ends &= ends - 1;
        }
        carry = triples >> 63;
        open_start = latest(starts);
    }
    packer.literal_until(bytes.len());
    packer.written
}

/// A bit for each of the first 64 places, set if three equal bytes begin there.
#[inline(always)]
fn triples<S: Simd>(simd: S, bytes: &[u8]) -> u64 {
    let mut padded = [0; 66];
    let (window, valid) = match bytes.first_chunk::<66>() {
        Some(window) => (window, u64::MAX),
        None => {
            padded[..bytes.len()].copy_from_slice(bytes);
            (&padded, (1 << bytes.len().saturating_sub(2)) - 1)
        }
    };
    let mut bits = 0;
    for start in [0, VECTOR] {
        let first = u8x32::from_slice(simd, &window[start..][..VECTOR]);
        let second = u8x32::from_slice(simd, &window[start + 1..][..VECTOR]);
        let third = u8x32::from_slice(simd, &window[start + 2..][..VECTOR]);
        bits |= (first.simd_eq(second) & first.simd_eq(third)).to_bitmask() << start;
    }
    bits & valid
}

struct Packer<'a> {
    bytes: &'a [u8],
    packets: &'a mut [u8],
    read: usize,
    written: usize,
}

impl Packer<'_> {
    #[inline(always)]
    fn literal_until(&mut self, end: usize) {
        let count = end - self.read;
        if count <= VECTOR
            && let Some(source) = self.bytes.get(self.read..self.read + VECTOR)
        {
            let packet = &mut self.packets[self.written..self.written + 1 + VECTOR];
            packet[0] = (count as u8).wrapping_neg();
            packet[1..].copy_from_slice(source);
            // An empty literal is stored too, but the next packet overwrites it.
            self.written += count + usize::from(count > 0);
        } else {
            for literal in self.bytes[self.read..end].chunks(LONGEST_LITERAL) {
                let packet = &mut self.packets[self.written..][..1 + literal.len()];
                packet[0] = (literal.len() as u8).wrapping_neg();
                packet[1..].copy_from_slice(literal);
                self.written += packet.len();
            }
        }
        self.read = end;
    }

    #[inline(always)]
    fn run_until(&mut self, end: usize) {
        let byte = self.bytes[self.read];
        while self.read < end {
            let count = LONGEST.min(end - self.read);
            self.packets[self.written..self.written + 2].copy_from_slice(&[count as u8 - 1, byte]);
            (self.read, self.written) = (self.read + count, self.written + 2);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::geometry::Rect;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;
    use crate::codec::testing::{Codec, TestChunk};
    use crate::format::header::{ChannelInfo, Compression};
    use crate::pixels::sample::SampleType;

    fn naive_pack(bytes: &[u8]) -> Vec<u8> {
        let groups: Vec<_> = bytes.chunk_by(|a, b| a == b).collect();
        let mut packets = Vec::new();
        for groups in groups.chunk_by(|a, b| a.len() < 3 && b.len() < 3) {
            let bytes = groups.concat();
            if groups[0].len() >= 3 {
                packets.extend(bytes.chunks(128).flat_map(|run| [run.len() as u8 - 1, run[0]]));
            } else {
                for literal in bytes.chunks(127) {
                    packets.push((literal.len() as u8).wrapping_neg());
                    packets.extend(literal);
                }
            }
        }
        packets
    }

    fn naive_expand(mut packets: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(&lead) = packets.split_off_first() {
            match usize::from(lead) {
                lead @ ..128 => bytes.extend(vec![*packets.split_off_first()?; lead + 1]),
                lead => bytes.extend(packets.split_off(..256 - lead)?),
            }
        }
        Some(bytes)
    }

    fn random_bytes(random: &mut Random) -> Vec<u8> {
        let size = random.below(900);
        let values = random.pick(&[2, 256]);
        let rarity = random.pick(&[2, 9, 400]);
        let mut bytes = Vec::new();
        while bytes.len() < size {
            let longest = if random.below(rarity) == 0 { random.pick(&[4, 4, 300]) } else { 1 };
            bytes.extend(vec![random.below(values) as u8; 1 + random.below(longest)]);
        }
        bytes
    }

    #[test]
    fn matches_the_reference_on_four_ones() {
        let channels = vec![ChannelInfo::new("Y", SampleType::F16)];
        let chunk = TestChunk::new(channels, Rect::new(0, 0, 4, 1), |_, _, _| 0x3C00);
        let payload = [0xFF, 0x00, 0x02, 0x80, 0xFF, 0xBC, 0x02, 0x80];
        let codec = &mut Codec::new(Compression::Rle, Cpu::new());
        assert_eq!(chunk.encode(codec, &Settings::default()).unwrap(), payload);
        assert_eq!(chunk.decode(codec, &payload).unwrap(), chunk);
    }

    #[test]
    fn packing_agrees_with_its_naive_twin() {
        for seed in 0..1500 {
            let bytes = random_bytes(&mut Random(seed));
            for cpu in every_cpu() {
                assert_eq!(pack(cpu, &bytes, &mut Vec::new()).unwrap(), naive_pack(&bytes));
            }
        }
    }

    #[test]
    fn any_bytes_expand_as_the_naive_twin_says_and_to_no_other_size() {
        for seed in 0..1500 {
            let random = &mut Random(seed);
            let bytes = random_bytes(random);
            let packets = if seed % 3 == 0 { naive_pack(&bytes) } else { bytes };
            let expected = naive_expand(&packets);
            let right = expected.as_ref().map_or(3000, Vec::len);
            for size in [right, right + 1, right.saturating_sub(1), random.below(right + 1)] {
                for cpu in every_cpu() {
                    let found = expand(cpu, &packets, size, &mut Vec::new()).map(<[u8]>::to_vec);
                    assert_eq!(found.ok(), expected.clone().filter(|_| size == right));
                }
            }
        }
    }

    #[test]
    fn an_impossible_size_allocates_nothing() {
        let mut scratch = Vec::new();
        let error = expand(Cpu::new(), &[127, 0], 1 << 30, &mut scratch).unwrap_err();
        assert!(error.to_string().contains("at most 128 bytes"), "{error}");
        assert_eq!(scratch.capacity(), 0);
    }

    #[test]
    fn chunks_survive() {
        let codec = &mut Codec::new(Compression::Rle, Cpu::new());
        for chunk in (0..60).map(TestChunk::random) {
            if let Some(payload) = chunk.encode(codec, &Settings::default()) {
                assert_eq!(chunk.decode(codec, &payload).unwrap(), chunk);
            }
        }
    }
}
