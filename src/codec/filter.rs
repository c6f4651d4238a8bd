//! The byte filter of RLE, ZIP and DWA's DC section.
//!
//! It reads a chunk's raw bytes as 16-bit words, whatever their type. The low bytes of all words go
//! first and the high bytes second. Then each byte is replaced by its difference from the one
//! before, plus 128. The difference runs on from the first half into the second, and the very first
//! byte stays as it is.
//!
//! ```text
//! raw        a A b B c C              three words, with the high bytes as capitals
//! split      a   b    c    A    B    C
//! filtered   a  b-a  c-b  A-c  B-A  C-B    each difference plus 128
//! ```
//!
//! Both directions work on the two halves side by side, so that rows are touched only once.

use fearless_simd::{Simd, prelude::*, u8x16, u8x32, u16x16};

use super::planes::RunningSums;
use super::{Rows, RowsMut, Shape};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};

/// Adding it and subtracting it both just flip the top bit, so the code uses `^`.
const BIAS: u8 = 128;

/// Filters the rows of a chunk into exactly `shape.raw_size()` bytes.
pub(super) fn apply(cpu: Cpu, shape: &Shape, rows: &[Rows], filtered: &mut [u8]) {
    let mut filter = Filter::new(cpu, filtered);
    shape.rows().for_each(|row| filter.push(rows[row.channel].row(row.index)));
    filter.finish();
}

/// Filters words into exactly twice as many bytes.
pub(super) fn apply_to_words(cpu: Cpu, words: &[u16], filtered: &mut [u8]) {
    let mut filter = Filter::new(cpu, filtered);
    filter.push(bytemuck::cast_slice(words));
    filter.finish();
}

/// Fills the wanted rows from exactly `shape.raw_size()` filtered bytes.
pub(super) fn undo(
    cpu: Cpu,
    shape: &Shape,
    filtered: &[u8],
    milestones: &Milestones,
    rows: &mut [Option<RowsMut>],
) {
    let mut unfilter = Unfilter::new(cpu, filtered, milestones);
    let mut start = 0;
    for row in shape.rows() {
        if let Some(rows) = &mut rows[row.channel] {
            unfilter.fill(start, rows.row(row.index));
        }
        start += row.bytes() / 2;
    }
}

/// Fills words from exactly twice as many filtered bytes.
pub(super) fn undo_to_words(cpu: Cpu, filtered: &[u8], words: &mut [u16]) {
    Unfilter::new(cpu, filtered, &Milestones::NONE).fill(0, bytemuck::cast_slice_mut(words));
}

/// The bytes that the differences lead to, at the end of each of a chunk's first so many pieces.
///
/// Each byte depends on all before it, so reaching the high half or passing an unwanted row takes a sum. Whoever has
/// the bytes in the cache can note these, and spare the filter a pass through memory.
pub(super) struct Milestones(Vec<u8>);

impl Milestones {
    pub const NONE: Self = Self(Vec::new());
    /// The bytes in a piece.
    pub const SPACING: usize = 4096;

    /// Forgets them, and makes room for those of a chunk of this size.
    pub fn restart(&mut self, size: usize) -> Result<()> {
        self.0.clear();
        memory::reserve(&mut self.0, size.div_ceil(Self::SPACING))
    }

    pub fn add_piece(&mut self, cpu: Cpu, piece: &[u8]) {
        if piece.len() == Self::SPACING {
            self.0.push(advance(cpu, *self.0.last().unwrap_or(&BIAS), piece));
        }
    }

    /// The last one up to a position: where it is, and the byte before that.
    fn last_up_to(&self, position: usize) -> (usize, u8) {
        let passed = &self.0[..self.0.len().min(position / Self::SPACING)];
        (passed.len() * Self::SPACING, *passed.last().unwrap_or(&BIAS))
    }
}

/// The filter, part of the way through a chunk.
struct Filter<'a> {
    cpu: Cpu,
    low: &'a mut [u8],
    high: &'a mut [u8],
    done: usize,
    previous: [u8; 2],
}

impl<'a> Filter<'a> {
    fn new(cpu: Cpu, filtered: &'a mut [u8]) -> Self {
        let (low, high) = filtered.split_at_mut(filtered.len() / 2);
        // This leaves the first low byte unchanged, and `finish` completes the first high one.
        Self { cpu, low, high, done: 0, previous: [BIAS, 0] }
    }

    fn push(&mut self, words: &[[u8; 2]]) {
        let low = &mut self.low[self.done..][..words.len()];
        let high = &mut self.high[self.done..][..words.len()];
        dispatch!(self.cpu, simd => differences(simd, self.previous, words, low, high));
        self.previous = *words.last().unwrap_or(&self.previous);
        self.done += words.len();
    }

    /// The first high byte follows the last low byte, which is known only now.
    fn finish(self) {
        if let Some(first) = self.high.first_mut() {
            *first = first.wrapping_sub(self.previous[0]);
        }
    }
}

#[inline(always)]
fn differences<S: Simd>(
    simd: S,
    mut previous: [u8; 2],
    words: &[[u8; 2]],
    low: &mut [u8],
    high: &mut [u8],
) {
    const STEP: usize = 32;
    // A step reads the word before its first, so word 0 cannot be part of one.
    let scalar_count = if words.len() > STEP { 1 } else { words.len() };
    for ((&word, low), high) in words[..scalar_count].iter().zip(&mut *low).zip(&mut *high) {
        *low = word[0].wrapping_sub(previous[0]) ^ BIAS;
        *high = word[1].wrapping_sub(previous[1]) ^ BIAS;
        previous = word;
    }
    let bytes = words.as_flattened();
    for start in (scalar_count..words.len()).step_by(STEP) {
        // The last step overlaps the one before it.
        let start = start.min(words.len() - STEP);
        let window = &bytes[2 * start - 2..][..2 * STEP + 2];
        let first =
            u8x32::from_slice(simd, &window[2..34]) - u8x32::from_slice(simd, &window[..32]);
        let second =
            u8x32::from_slice(simd, &window[34..]) - u8x32::from_slice(simd, &window[32..64]);
        let (even, odd) = first.deinterleave(second);
        (even ^ BIAS).store_slice(&mut low[start..][..STEP]);
        (odd ^ BIAS).store_slice(&mut high[start..][..STEP]);
    }
}

/// The inverse, part of the way through a chunk.
struct Unfilter<'a> {
    cpu: Cpu,
    filtered: &'a [u8],
    milestones: &'a Milestones,
    /// The words that have been filled or passed, and the last of them.
    done: usize,
    previous: [u8; 2],
}

impl<'a> Unfilter<'a> {
    fn new(cpu: Cpu, filtered: &'a [u8], milestones: &'a Milestones) -> Self {
        let mut unfilter = Self { cpu, filtered, milestones, done: 0, previous: [BIAS; 2] };
        // The high bytes go on from the last low byte, so that is summed up ahead.
        unfilter.previous[1] = unfilter.byte_before(filtered.len() / 2, (0, BIAS));
        unfilter
    }

    /// `known` is an earlier position, and the byte before it.
    fn byte_before(&self, position: usize, known: (usize, u8)) -> u8 {
        let (start, byte) = known.max(self.milestones.last_up_to(position));
        advance(self.cpu, byte, &self.filtered[start..position])
    }

    /// Fills the words from number `start` on. Those since the last call are passed over.
    fn fill(&mut self, start: usize, words: &mut [[u8; 2]]) {
        let halves = [0, self.filtered.len() / 2];
        if start > self.done {
            for (half, offset) in halves.into_iter().enumerate() {
                let known = (offset + self.done, self.previous[half]);
                self.previous[half] = self.byte_before(offset + start, known);
            }
        }
        let [low, high] = halves.map(|offset| &self.filtered[offset + start..][..words.len()]);
        dispatch!(self.cpu, simd => running_sums(simd, self.previous, low, high, words));
        self.previous = *words.last().unwrap_or(&self.previous);
        self.done = start + words.len();
    }
}

/// The byte that these differences lead to from `start`.
fn advance(cpu: Cpu, start: u8, differences: &[u8]) -> u8 {
    dispatch!(cpu, _ => differences.iter().fold(start, |sum, &byte| sum.wrapping_add(byte ^ BIAS)))
}

#[inline(always)]
fn running_sums<S: Simd>(
    simd: S,
    mut previous: [u8; 2],
    low: &[u8],
    high: &[u8],
    words: &mut [[u8; 2]],
) {
    let (low_steps, low_rest) = low.as_chunks::<16>();
    let (high_steps, high_rest) = high.as_chunks::<16>();
    let (word_steps, word_rest) = words.as_chunks_mut::<16>();
    let mut sums = RunningSums::after(u16x16::splat(simd, u16::from_le_bytes(previous)).bitcast());
    for ((low, high), words) in low_steps.iter().zip(high_steps).zip(&mut *word_steps) {
        let (left, right) =
            u8x16::load_array_ref(simd, low).interleave(u8x16::load_array_ref(simd, high));
        sums.next::<1>(left.combine(right) ^ BIAS).store_slice(words.as_flattened_mut());
    }
    previous = word_steps.last().map_or(previous, |words| words[15]);
    for ((low, high), word) in low_rest.iter().zip(high_rest).zip(word_rest) {
        previous = [previous[0].wrapping_add(low ^ BIAS), previous[1].wrapping_add(high ^ BIAS)];
        *word = previous;
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;

    /// The filter as the format defines it.
    pub fn naive(raw: &[u8]) -> Vec<u8> {
        let split: Vec<u8> =
            raw.iter().step_by(2).chain(raw.iter().skip(1).step_by(2)).copied().collect();
        let rest = split.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]).wrapping_add(128));
        split.first().copied().into_iter().chain(rest).collect()
    }

    #[test]
    fn words_of_every_length_match_the_definition() {
        assert_eq!(naive(&[0, 0x3C].repeat(4)), [0, 0x80, 0x80, 0x80, 0xBC, 0x80, 0x80, 0x80]);
        let random = &mut Random(1);
        for cpu in every_cpu() {
            for length in 0..140 {
                let words: Vec<u16> = (0..length).map(|_| random.next() as u16).collect();
                let mut filtered = vec![7; 2 * length];
                let mut back = vec![7; length];
                apply_to_words(cpu, &words, &mut filtered);
                assert_eq!(filtered, naive(bytemuck::cast_slice(&words)));
                undo_to_words(cpu, &filtered, &mut back);
                assert_eq!(back, words);
            }
        }
    }

    #[test]
    fn any_words_can_be_reached_with_and_without_milestones() {
        let random = &mut Random(2);
        let raw: Vec<u8> =
            (0..10 * Milestones::SPACING + 22).map(|_| random.next() as u8).collect();
        let filtered = naive(&raw);
        for cpu in every_cpu() {
            let mut noted = Milestones::NONE;
            filtered.chunks(Milestones::SPACING).for_each(|piece| noted.add_piece(cpu, piece));
            for milestones in [&noted, &Milestones::NONE].into_iter().cycle().take(40) {
                let mut unfilter = Unfilter::new(cpu, &filtered, milestones);
                let mut start = random.pick(&[0, 1, Milestones::SPACING]);
                while let Some(expected) = raw.as_chunks().0.get(start..start + random.below(99)) {
                    let mut words = vec![[7; 2]; expected.len()];
                    unfilter.fill(start, &mut words);
                    assert_eq!(words, expected);
                    start += words.len() + random.pick(&[0, 1, 700, 5000]);
                }
            }
        }
    }
}
