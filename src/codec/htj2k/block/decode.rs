//! Decodes a block: first the words of all its quads, then their values, row by row.

use fearless_simd::{Simd, i32x8, prelude::*, u32x8};

use super::mel::MelReader;
use super::quads::{QuadReader, context_from_above};
use super::streams::{StreamBuffer, Stuffing};
use super::tables::field;
use super::{BlockExtent, EdgeExponents, GROUP, NARROW, WINDOW, bit_lengths, flag, predict};
use crate::base::error::{Result, ensure};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::codec::htj2k::coefficient::{Coefficient, Quantiser};
use crate::codec::htj2k::lanes::WideLanes;

/// The groups in a row of the widest legal block.
const MAX_GROUPS: usize = 1024 / GROUP;
/// The most bytes of MEL and VLC. One more would end the block in `FF`, the start of a marker.
const MAX_TAIL: usize = 0xFEF;

/// Where the values of a group's quads are in the MagSgn stream.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct ValuePositions {
    /// In bits.
    starts: [i32; 8],
    /// By sample.
    lengths: [[i32; 8]; 4],
    bounds: [i32; 8],
}

pub(in crate::codec::htj2k) struct BlockDecoder {
    stuffed: StreamBuffer,
    plain: StreamBuffer,
    /// The words of the block's quads, with a group of zeros before and after each row. Rows share
    /// those, so the quads at their ends need no special case for their neighbours:
    ///
    /// ```text
    /// | zeros | row 0 ... | zeros | row 1 ... | zeros |
    ///         |<----- pitch ----->|
    /// ```
    words: Vec<[u32; 8]>,
    edge: EdgeExponents<{ MAX_GROUPS + 2 }>,
    places: [ValuePositions; MAX_GROUPS],
}

impl Default for Box<BlockDecoder> {
    fn default() -> Self {
        Box::new(BlockDecoder {
            stuffed: StreamBuffer::EMPTY,
            plain: StreamBuffer::EMPTY,
            words: Vec::new(),
            edge: EdgeExponents::EMPTY,
            places: [ValuePositions { starts: [0; 8], lengths: [[0; 8]; 4], bounds: [0; 8] }; _],
        })
    }
}

impl BlockDecoder {
    /// A block without bytes is all zero.
    pub fn decode<T: Coefficient>(
        &mut self,
        cpu: Cpu,
        bytes: &[u8],
        quantiser: Quantiser,
        extent: BlockExtent,
        out: &mut [T],
    ) -> Result<()> {
        if bytes.is_empty() {
            for line in out.chunks_mut(extent.stride).take(extent.height) {
                line[..extent.width].fill(T::zeroed());
            }
            return Ok(());
        }
        let size = bytes.len();
        let tail = bytes
            .last_chunk()
            .map_or(0, |&[low, high]: &[u8; 2]| usize::from(high) << 4 | usize::from(low & 15));
        ensure!(
            (2..=size.min(MAX_TAIL)).contains(&tail),
            Invalid,
            "a block of {size} bytes gives {tail} to MEL and VLC, but they take 2 to {MAX_TAIL}"
        );
        let (values, tail) = bytes.split_at(size - tail);
        self.read_words(cpu, tail, extent)?;
        let stored = self.unstuff_values(cpu, values);
        let used = dispatch!(cpu, simd => self.read_values(simd, quantiser, extent, out))?;
        // Writers drop a last byte of ones, and pad the one before.
        ensure!(
            used <= stored + 8 && stored < used + 16,
            Invalid,
            "a block has {stored} bits of values, but its quads call for {used}"
        );
        Ok(())
    }

    fn read_words(&mut self, cpu: Cpu, tail: &[u8], extent: BlockExtent) -> Result<()> {
        let quads = extent.width.div_ceil(2);
        let pitch = extent.width.div_ceil(GROUP) + 1;
        let words = memory::scratch(&mut self.words, extent.height.div_ceil(2) * pitch + 1)?;
        let stuffed = &mut self.stuffed;
        let plain = &mut self.plain;
        let (stored, used) = dispatch!(cpu, simd => {
            for (to, &from) in stuffed.0.iter_mut().zip(tail.iter().rev()) {
                *to = from;
            }
            // Both streams see ones in place of the twelve bits of their length.
            stuffed.0[0] = 0xFF;
            stuffed.0[1] |= 15;
            let stored = Stuffing::Vlc.unstuff(simd, stuffed, tail.len(), plain);
            let mut reader = QuadReader::new(plain, 12, MelReader::new(&stuffed.0[..tail.len()]));

            words.fill([0; 8]);
            let (even, odd) = (quads.next_multiple_of(2), quads % 2 == 1);
            reader.row::<true>(&mut words[1..].as_flattened_mut()[..even], odd);
            for row in 1..extent.height.div_ceil(2) {
                let (above, below) = words[(row - 1) * pitch..].split_at_mut(pitch + 1);
                let above = above.as_flattened();
                let below = &mut below.as_flattened_mut()[..even];
                // `above` starts with eight zeros, so these are above left, above and above right.
                let neighbours = above[7..].iter().zip(&above[8..]).zip(&above[9..]);
                for (word, ((&left, &middle), &right)) in below.iter_mut().zip(neighbours) {
                    *word = context_from_above(left, middle, right);
                }
                reader.row::<false>(below, odd);
            }
            (stored, reader.position)
        });
        ensure!(
            used <= stored,
            Invalid,
            "a block has {stored} bits for its quads, but their codes take more"
        );
        Ok(())
    }

    /// Returns the number of bits. Ones follow them.
    fn unstuff_values(&mut self, cpu: Cpu, values: &[u8]) -> usize {
        let length = self.stuffed.load(values);
        let bits = dispatch!(cpu, simd => {
            Stuffing::MagSgn.unstuff(simd, &self.stuffed, length, &mut self.plain)
        });
        self.plain.0[bits / 8] |= 0xFF << (bits % 8);
        self.plain.0[bits / 8 + 1] = 0xFF;
        bits
    }

    /// Returns the number of bits read.
    #[inline(always)]
    fn read_values<S: Simd, T: Coefficient>(
        &mut self,
        simd: S,
        quantiser: Quantiser,
        extent: BlockExtent,
        out: &mut [T],
    ) -> Result<usize> {
        let groups = extent.width.div_ceil(GROUP).min(MAX_GROUPS);
        let mut position = i32x8::splat(simd, 0);
        self.edge.clear(groups);
        for row in 0..extent.height.div_ceil(2) {
            let words = &self.words[1 + row * (groups + 1)..][..groups];
            let mut highest = i32x8::splat(simd, 0);
            for (group, (words, places)) in words.iter().zip(&mut self.places).enumerate() {
                let words: i32x8<S> = u32x8::load_array_ref(simd, words).bitcast();
                if words.simd_ne(0).any_true() {
                    let corners = self.edge.corners(simd, group);
                    highest = highest.max(places.find(words, corners, &mut position));
                }
            }
            let limit = i32::from(quantiser.planes) + 1;
            ensure!(
                !highest.simd_gt(limit).any_true(),
                Invalid,
                "a block has values of more than the {limit} bits that its subband allows"
            );

            let (top, bottom) = out[2 * row * extent.stride..].split_at_mut(extent.stride);
            let top = &mut top.as_chunks_mut::<GROUP>().0[..groups];
            let bottom = &mut bottom.as_chunks_mut::<GROUP>().0[..groups];
            for group in 0..groups {
                let places = &self.places[group];
                let out = [&mut top[group], &mut bottom[group]];
                let lanes: i32x8<S> = u32x8::load_array_ref(simd, &words[group]).bitcast();
                let [left, right] = if !lanes.simd_ne(0).any_true() {
                    (*out[0], *out[1]) = ([T::zeroed(); GROUP], [T::zeroed(); GROUP]);
                    [[0; 8]; 2]
                } else if i32x8::load_array(simd, places.bounds).simd_gt(NARROW).any_true() {
                    places.read_singly(&self.plain, &words[group], quantiser, out)
                } else {
                    places.read(simd, &self.plain, lanes, quantiser, out)
                };
                self.edge.set(group, left, right);
            }
        }
        Ok(position[0] as usize)
    }
}

impl ValuePositions {
    /// Advances `position`, whose lanes are all the same. Returns the bounds.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        words: i32x8<S>,
        corners: (i32x8<S>, i32x8<S>),
        position: &mut i32x8<S>,
    ) -> i32x8<S> {
        let bounds = predict(corners, flag(words, field::CROWDED)) + (words >> field::OFFSET);
        let mut totals = i32x8::splat(words.simd, 0);
        for (sample, stored) in (0..4).zip(&mut self.lengths) {
            let known = flag(words, field::E_K + sample);
            // A flag is -1 where it is set, so this is one bit less where the top bit is known.
            let lengths = (bounds + known) & flag(words, field::RHO + sample);
            lengths.store_array(stored);
            totals += lengths;
        }
        let mut ends = totals + totals.shift_elements_right::<1>(0);
        ends += ends.shift_elements_right::<2>(0);
        ends += ends.shift_elements_right::<4>(0);
        (*position + ends - totals).store_array(&mut self.starts);
        *position += ends[7];
        bounds.store_array(&mut self.bounds);
        bounds
    }

    /// Fills the group's two rows, and returns the exponents of its bottom left and right samples.
    #[inline(always)]
    fn read<S: Simd, T: Coefficient>(
        &self,
        simd: S,
        plain: &StreamBuffer,
        words: i32x8<S>,
        quantiser: Quantiser,
        [top, bottom]: [&mut [T; GROUP]; 2],
    ) -> [[i32; 8]; 2] {
        let starts = i32x8::load_array(simd, self.starts);
        let lengths = [
            i32x8::load_array(simd, self.lengths[0]),
            i32x8::load_array(simd, self.lengths[1]),
            i32x8::load_array(simd, self.lengths[2]),
            i32x8::load_array(simd, self.lengths[3]),
        ];
        let left_length = lengths[0] + lengths[1];
        let left = windows(simd, plain, &self.starts) >> (starts & 7);
        let right = if (left_length + lengths[2] + lengths[3]).simd_gt(WINDOW).any_true() {
            let starts = starts + left_length;
            windows(simd, plain, starts.as_array()) >> (starts & 7)
        } else {
            left >> left_length
        };
        let (top_left, _) = sample(words, 0, left.low(), lengths[0]);
        let (bottom_left, odd_left) = sample(words, 1, (left >> lengths[0]).low(), lengths[1]);
        let (top_right, _) = sample(words, 2, right.low(), lengths[2]);
        let (bottom_right, odd_right) = sample(words, 3, (right >> lengths[2]).low(), lengths[3]);
        T::store(top_left, top_right, quantiser, top);
        T::store(bottom_left, bottom_right, quantiser, bottom);
        [bit_lengths(odd_left).to_array(), bit_lengths(odd_right).to_array()]
    }

    /// As [`Self::read`], for values of any length.
    #[inline(never)]
    fn read_singly<T: Coefficient>(
        &self,
        plain: &StreamBuffer,
        words: &[u32; 8],
        quantiser: Quantiser,
        out: [&mut [T; GROUP]; 2],
    ) -> [[i32; 8]; 2] {
        let mut exponents = [[0; 8]; 2];
        let mut position = self.starts[0] as usize;
        for (quad, &word) in words.iter().enumerate() {
            for sample in 0..4 {
                let length = self.lengths[sample][quad];
                let nonzero = i64::from(word >> (field::RHO + sample as u32) & 1);
                let known = i64::from(word >> (field::E_1 + sample as u32) & 1);
                let value = plain.window(position) as i64 & ((1 << length) - 1) | known << length;
                position += length as usize;
                let sign = -(value & 1);
                // `(value >> 1) + 1`, negated if the lowest bit is set, without a branch.
                out[sample % 2][2 * quad + sample / 2] =
                    T::from_integer((value >> 1 ^ sign) + sign + nonzero, quantiser);
                // Each column's bottom sample comes last.
                exponents[sample / 2][quad] = 64 - (value | nonzero).leading_zeros() as i32;
            }
        }
        exponents
    }
}

/// The eight bytes that hold each of these bits first.
#[inline(always)]
fn windows<S: Simd>(simd: S, plain: &StreamBuffer, bits: &[i32; 8]) -> WideLanes<S> {
    WideLanes::gather(
        simd,
        #[inline(always)]
        |lane| plain.word(bits[lane] as u32 as usize / 8),
    )
}

/// One sample of each quad, from the stream's bits on: the coefficient `c`, and `2 |c| - 1` or 0.
#[inline(always)]
fn sample<S: Simd>(
    words: i32x8<S>,
    sample: u32,
    bits: i32x8<S>,
    lengths: i32x8<S>,
) -> (i32x8<S>, i32x8<S>) {
    let top = i32x8::splat(words.simd, 1) << lengths;
    let values = bits & (top - 1) | top & flag(words, field::E_1 + sample);
    let signs = flag(values, 0);
    let nonzero = words >> (field::RHO + sample) & 1;
    // `(values >> 1) + 1`, negated where `signs` is -1, and 0 for the samples that are zero.
    ((values >> 1 ^ signs) + signs + nonzero, values | nonzero)
}
