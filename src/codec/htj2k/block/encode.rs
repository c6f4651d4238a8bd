//! Encodes a block. Each row of quads is measured, then its codewords and its values are written.

use fearless_simd::{Simd, i32x8, prelude::*};

use super::mel::MelWriter;
use super::streams::{BitWriter, StreamBuffer, Stuffing};
use super::tables::{OFFSET_CODES, OFFSET_PAIRS, QUAD_CODES, join};
use super::{BlockExtent, EdgeExponents, GROUP, NARROW, WINDOW, bit_lengths, flag, predict};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::codec::htj2k::coefficient::{Coefficient, Quantiser};
use crate::codec::htj2k::lanes::WideLanes;

/// The groups in a row of the widest block that is written. Its quads fit the bits of a `u64`.
const MAX_GROUPS: usize = 8;

/// What is known about the quads of a group.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Group {
    /// By sample; meaningless for zeros and where the bound is not narrow.
    values: [[i32; 8]; 4],
    /// `context << 8 | rho << 4 | peaks`.
    keys: [i32; 8],
    bounds: [i32; 8],
    offsets: [i32; 8],
    e_k: [i32; 8],
}

/// Sets of quads in a row.
#[derive(Clone, Copy, Default)]
struct QuadSets {
    nonzero: u64,
    /// Those whose context is 0.
    without_context: u64,
}

pub(in crate::codec::htj2k) struct BlockEncoder {
    values: StreamBuffer,
    vlc: StreamBuffer,
    stuffed: StreamBuffer,
    mel: MelWriter,
    edges: [EdgeExponents<{ MAX_GROUPS + 2 }>; 2],
    groups: [Group; MAX_GROUPS],
}

impl Default for Box<BlockEncoder> {
    fn default() -> Self {
        Box::new(BlockEncoder {
            values: StreamBuffer::EMPTY,
            vlc: StreamBuffer::EMPTY,
            stuffed: StreamBuffer::EMPTY,
            mel: MelWriter::default(),
            edges: [EdgeExponents::EMPTY; 2],
            groups: Default::default(),
        })
    }
}

impl BlockEncoder {
    /// Appends the block to `out`, unless it is all zero. It is at most 128 wide, and zeros must
    /// fill up its groups and quads.
    pub fn encode<T: Coefficient>(
        &mut self,
        cpu: Cpu,
        block: &[T],
        quantiser: Quantiser,
        extent: BlockExtent,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match dispatch!(cpu, simd => self.write_streams(simd, block, quantiser, extent)) {
            Some((values, vlc)) => self.join_streams(cpu, values, vlc, out),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn write_streams<S: Simd, T: Coefficient>(
        &mut self,
        simd: S,
        block: &[T],
        quantiser: Quantiser,
        extent: BlockExtent,
    ) -> Option<(BitWriter, BitWriter)> {
        let groups = extent.width.div_ceil(GROUP);
        let quads = extent.width.div_ceil(2);
        assert!(groups <= MAX_GROUPS);
        let line = |y: usize| &block[y * extent.stride..].as_chunks::<GROUP>().0[..groups];
        let mut any = false;
        for y in 0..extent.height {
            let mut all = i32x8::splat(simd, 0);
            for group in line(y) {
                let (left, right) = T::load(simd, group, quantiser);
                all |= left | right;
            }
            any = all.simd_ne(0).any_true();
            if any {
                break;
            }
        }
        if !any {
            return None;
        }

        let mut values = BitWriter::default();
        let mut vlc = BitWriter::default();
        // The place of the length, which counts as ones.
        vlc.put(&mut self.vlc, 0xFFF, 12);
        self.mel.restart();
        self.edges = [EdgeExponents::EMPTY; 2];
        for row in 0..extent.height.div_ceil(2) {
            let lines = [line(2 * row), line(2 * row + 1)];
            let quad_sets = self.measure(simd, lines, quantiser, row, quads);
            if row == 0 {
                self.write_first_codewords(&mut vlc, quads);
            } else {
                self.mel.events(
                    quad_sets.without_context & u64::MAX >> (64 - quads),
                    quad_sets.nonzero,
                );
                self.write_codewords(
                    &mut vlc,
                    quad_sets.nonzero | !quad_sets.without_context,
                    groups,
                );
            }
            for (index, group) in self.groups[..groups].iter().enumerate() {
                if (quad_sets.nonzero >> (8 * index)) as u8 == 0 {
                    continue;
                }
                if i32x8::load_array(simd, group.bounds).simd_gt(NARROW).any_true() {
                    let samples = [&lines[0][index], &lines[1][index]];
                    values = group.write_singly(samples, quantiser, values, &mut self.values);
                } else {
                    group.write(simd, &mut values, &mut self.values);
                }
            }
        }
        Some((values, vlc))
    }

    /// Fills in the groups of a row, all but `e_k`.
    #[inline(always)]
    fn measure<S: Simd, T: Coefficient>(
        &mut self,
        simd: S,
        [top, bottom]: [&[[T; GROUP]]; 2],
        quantiser: Quantiser,
        row: usize,
        quads: usize,
    ) -> QuadSets {
        let [even, odd] = &mut self.edges;
        let (above, below) = if row.is_multiple_of(2) { (odd, even) } else { (even, odd) };
        let zero = i32x8::splat(simd, 0);
        let mut quad_sets = QuadSets::default();
        let mut last_rho = zero;
        let lines = top.iter().zip(bottom);
        for (index, (group, (top, bottom))) in self.groups.iter_mut().zip(lines).enumerate() {
            let (top_left, top_right) = T::load(simd, top, quantiser);
            let (bottom_left, bottom_right) = T::load(simd, bottom, quantiser);
            let samples = [top_left, bottom_left, top_right, bottom_right];
            let all = top_left.abs() | bottom_left.abs() | top_right.abs() | bottom_right.abs();
            let corners = above.corners(simd, index);
            let mut exponents = [zero; 4];
            let mut rho = zero;
            let mut peaks = zero;
            let mut offsets = zero;
            if all.simd_ne(0).any_true() {
                for (sample, &coefficients) in samples.iter().enumerate() {
                    let odd = ((coefficients.abs() << 1) - 1).max(0);
                    // A true lane is -1, so positive coefficients get the even value below `odd`.
                    (odd + coefficients.simd_gt(0).to_vector())
                        .store_array(&mut group.values[sample]);
                    exponents[sample] = bit_lengths(odd);
                }
                if size_of::<T>() > 4 && (all >> 30).simd_ne(0).any_true() {
                    let singly = exponents_singly([top, bottom], quantiser);
                    for (exponents, singly) in exponents.iter_mut().zip(singly) {
                        *exponents = i32x8::load_array(simd, singly);
                    }
                }
                let largest = exponents[0].max(exponents[1]).max(exponents[2].max(exponents[3]));
                for (sample, exponents) in exponents.iter().enumerate() {
                    rho |= exponents.simd_gt(0).to_vector() & 1 << sample;
                    peaks |= exponents.simd_eq(largest).to_vector() & 1 << sample;
                }
                // Clearing its lowest bit leaves something of `rho` only if it has several.
                let predicted = predict(corners, (rho & (rho - 1)).simd_gt(0).to_vector());
                offsets = (largest - predicted).max(0);
                peaks &= offsets.simd_gt(0).to_vector();
                (predicted + offsets).store_array(&mut group.bounds);
                quad_sets.nonzero |= rho.simd_gt(0).to_bitmask() << (8 * index);
            }
            below.set(index, exponents[1].to_array(), exponents[3].to_array());

            let left = last_rho.slide::<7>(rho);
            // Bit      First row                    Later rows
            // 0        the left quad's left column  above the top left corner
            // 1        its top right sample         the left quad's right column
            // 2        its bottom right sample      above the top right corner
            let contexts = if row == 0 {
                left & 1 | left >> 1
            } else {
                corners.0.simd_gt(0).to_vector() & 1
                    | left.simd_gt(3).to_vector() & 2
                    | corners.1.simd_gt(0).to_vector() & 4
            };
            // Quads outside the block get the key 0, which has no codeword.
            let lanes = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
            let contexts = contexts & lanes.simd_lt((quads - 8 * index) as i32).to_vector();
            quad_sets.without_context |= contexts.simd_eq(0).to_bitmask() << (8 * index);
            (contexts << 8 | rho << 4 | peaks).store_array(&mut group.keys);
            offsets.store_array(&mut group.offsets);
            last_rho = rho;
        }
        quad_sets
    }

    /// The first row has its own codes, and MEL events about offsets among the others.
    #[inline(always)]
    fn write_first_codewords(&mut self, vlc: &mut BitWriter, quads: usize) {
        for quad in (0..quads).step_by(2) {
            let group = &mut self.groups[quad / 8];
            let lane = quad % 8 / 2 * 2;
            for &key in &group.keys[lane..][..2.min(quads - quad)] {
                if key >> 8 == 0 {
                    self.mel.event(key != 0);
                }
            }
            let (first, second) = (group.offsets[lane] as usize, group.offsets[lane + 1] as usize);
            let least = first.min(second);
            if least > 0 {
                self.mel.event(least > 2);
            }
            let offsets = if least > 2 {
                offset_pair(first - 2, second - 2)
            } else if least > 0 && first > 2 {
                join(&OFFSET_CODES[first], &[(second as u8 - 1, 1), (0, 0), (0, 0)])
            } else {
                offset_pair(first, second)
            };
            group.write_pair(0, lane, offsets, vlc, &mut self.vlc);
        }
    }

    /// `coded` is the set of quads that have a codeword.
    #[inline(always)]
    fn write_codewords(&mut self, vlc: &mut BitWriter, coded: u64, groups: usize) {
        for (index, group) in self.groups[..groups].iter_mut().enumerate() {
            if (coded >> (8 * index)) as u8 != 0 {
                for lane in [0, 2, 4, 6] {
                    let (first, second) = (group.offsets[lane], group.offsets[lane + 1]);
                    let offsets = offset_pair(first as u32 as usize, second as u32 as usize);
                    group.write_pair(1, lane, offsets, vlc, &mut self.vlc);
                }
            }
        }
    }

    fn join_streams(
        &mut self,
        cpu: Cpu,
        mut values: BitWriter,
        vlc: BitWriter,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let value_bits = values.position();
        let vlc_bits = vlc.position();
        let (mel_byte, mel_mask) = self.mel.finish();
        // Stuffing leaves each byte at least seven bits.
        memory::reserve(out, (value_bits + vlc_bits) / 7 + self.mel.bytes.len() + 4)?;
        values.put(&mut self.values, 0xFF, 8);
        dispatch!(cpu, simd => {
            // Stuffing these ones too pads the last byte. Readers supply a last byte of ones.
            let stuffed = &mut self.stuffed;
            let (mut length, rest) = Stuffing::MagSgn.stuff(simd, &self.values, value_bits, stuffed);
            if rest > 0 {
                let short = length > 0 && stuffed.0[length - 1] == 0xFF;
                stuffed.0[length] = self.values.window(value_bits - rest) as u8;
                stuffed.0[length] &= 0xFF >> u32::from(short);
                length += 1;
            }
            let bytes = &stuffed.0[..length];
            out.extend_from_slice(bytes.strip_suffix(&[0xFF]).unwrap_or(bytes));

            let start = out.len();
            out.extend_from_slice(&self.mel.bytes);
            let (length, rest) = Stuffing::Vlc.stuff(simd, &self.vlc, vlc_bits, stuffed);
            let vlc_mask = !(0xFF << rest);
            let vlc_byte = self.vlc.window(vlc_bits - rest) as u8 & vlc_mask;
            // Where the two streams meet, they may share a byte.
            let shared = mel_byte | vlc_byte;
            let agree = shared & mel_mask == mel_byte && shared & vlc_mask == vlc_byte;
            if agree && shared != 0xFF && length > 1 {
                out.extend((mel_mask | vlc_mask != 0).then_some(shared));
            } else {
                out.extend([mel_byte, vlc_byte]);
            }
            out.extend(stuffed.0[..length].iter().rev());

            let tail = out.len() - start;
            let end = out.len();
            // The length of MEL and VLC takes the twelve bits that were kept for it.
            out[end - 2] = out[end - 2] & 0xF0 | tail as u8 & 15;
            out[end - 1] = (tail >> 4) as u8;
        });
        Ok(())
    }
}

#[inline(always)]
fn offset_pair(first: usize, second: usize) -> u32 {
    if first | second < 32 {
        OFFSET_PAIRS[(second << 5 | first) % 1024]
    } else {
        std::hint::cold_path();
        join(&OFFSET_CODES[first], &OFFSET_CODES[second])
    }
}

/// The exponents of a group's samples, however large.
#[inline(never)]
fn exponents_singly<T: Coefficient>(
    samples: [&[T; GROUP]; 2],
    quantiser: Quantiser,
) -> [[i32; 8]; 4] {
    std::array::from_fn(|sample| {
        std::array::from_fn(|quad| {
            let coefficient = samples[sample % 2][2 * quad + sample / 2].to_integer(quantiser);
            64 - (2 * coefficient.abs() - 1).max(0).leading_zeros() as i32
        })
    })
}

impl Group {
    /// Writes the codewords and offsets of the quads `lane` and `lane + 1`, and notes their `e_k`.
    #[inline(always)]
    fn write_pair(
        &mut self,
        table: usize,
        lane: usize,
        offsets: u32,
        vlc: &mut BitWriter,
        buffer: &mut StreamBuffer,
    ) {
        let first = &QUAD_CODES[table][self.keys[lane] as usize % 2048];
        let second = &QUAD_CODES[table][self.keys[lane + 1] as usize % 2048];
        (self.e_k[lane], self.e_k[lane + 1]) = (first.e_k.into(), second.e_k.into());
        let bits = u64::from(offsets >> 8) << second.length | u64::from(second.code);
        let length = u32::from(first.length) + u32::from(second.length) + (offsets & 255);
        vlc.put(buffer, bits << first.length | u64::from(first.code), length);
    }

    /// The stored bits of one sample of each quad, and their number.
    #[inline(always)]
    fn sample<S: Simd>(&self, simd: S, sample: u32) -> (WideLanes<S>, i32x8<S>) {
        let known = flag(i32x8::load_array(simd, self.e_k), sample);
        let nonzero = flag(i32x8::load_array(simd, self.keys), 4 + sample);
        // A flag is -1 where it is set, so this is one bit less where the top bit is known.
        let lengths = (i32x8::load_array(simd, self.bounds) + known) & nonzero;
        let values = i32x8::load_array(simd, self.values[sample as usize]);
        (WideLanes::from(values & !(i32x8::splat(simd, -1) << lengths)), lengths)
    }

    /// Writes the values, joined into as few words as will hold them.
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, writer: &mut BitWriter, buffer: &mut StreamBuffer) {
        let (top, bottom) = (self.sample(simd, 0), self.sample(simd, 1));
        let left = top.0 | bottom.0 << top.1;
        let left_lengths = top.1 + bottom.1;
        let (top, bottom) = (self.sample(simd, 2), self.sample(simd, 3));
        let right = top.0 | bottom.0 << top.1;
        let right_lengths = top.1 + bottom.1;
        let lengths = left_lengths + right_lengths;
        if lengths.simd_gt(WINDOW).any_true() {
            for quad in 0..8 {
                writer.put(buffer, left.lane(quad), left_lengths[quad] as u32);
                writer.put(buffer, right.lane(quad), right_lengths[quad] as u32);
            }
        } else {
            let quads = left | right << left_lengths;
            for quad in 0..8 {
                writer.put(buffer, quads.lane(quad), lengths[quad] as u32);
            }
        }
    }

    /// As [`Self::write`], for values of any length.
    #[inline(never)]
    fn write_singly<T: Coefficient>(
        &self,
        samples: [&[T; GROUP]; 2],
        quantiser: Quantiser,
        mut writer: BitWriter,
        buffer: &mut StreamBuffer,
    ) -> BitWriter {
        for quad in 0..8 {
            for sample in 0..4 {
                let coefficient = samples[sample % 2][2 * quad + sample / 2].to_integer(quantiser);
                let value = 2 * (coefficient.abs() - 1) + i64::from(coefficient < 0);
                let length = self.bounds[quad] - (self.e_k[quad] >> sample & 1);
                let length = length as u32 * u32::from(coefficient != 0);
                writer.put(buffer, value as u64 & ((1 << length) - 1), length);
            }
        }
        writer
    }
}
