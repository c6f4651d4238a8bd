//! Words to a block.
//!
//! The reference weighs symbols as if there were no runs. Here the runs are found first, and the
//! code is made for what is really sent, which is both faster and smaller.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask, u16x16, u32x8};

use super::lengths::LengthChooser;
use super::{HEADER_SIZE, LONG_GAP, LONG_GAP_BIAS, LONGEST_RUN, SHORT_GAP, WORDS, lowest_codes};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};

/// Encodes blocks, and keeps its scratch from one to the next.
pub(crate) struct Encoder {
    cpu: Cpu,
    /// For each word its count, then `256 * code + length`. All but those in `symbols` are 0.
    by_word: Vec<u32>,
    /// The words that occur, ascending, then the run symbol.
    symbols: Vec<u32>,
    /// For each of `symbols` its count, then its length.
    weights: Vec<u32>,
    /// Stretches of words that repeat the one before them.
    runs: Vec<Range<usize>>,
    lengths: LengthChooser,
}

impl Encoder {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            by_word: Vec::new(),
            symbols: Vec::new(),
            weights: Vec::new(),
            runs: Vec::new(),
            lengths: LengthChooser::default(),
        }
    }

    /// Appends the block for 1 to 2^31 words to `output`. Returns `false`, having appended nothing,
    /// if it would take more bits than a block can count.
    pub fn encode(&mut self, words: &[u16], output: &mut Vec<u8>) -> Result<bool> {
        dispatch!(self.cpu, simd => self.encode_with(simd, words, output))
    }

    #[inline(always)]
    fn encode_with<S: Simd>(&mut self, simd: S, words: &[u16], out: &mut Vec<u8>) -> Result<bool> {
        let Self { by_word, symbols, weights, runs, lengths, .. } = self;
        let by_word: &mut [u32; WORDS] =
            memory::scratch(by_word, WORDS)?.try_into().expect("the size was asked for");
        for symbol in symbols.drain(..) {
            by_word[symbol as usize % WORDS] = 0;
        }
        let most_symbols = words.len().min(WORDS) + 1;
        memory::reserve(symbols, most_symbols + 8)?;
        let weights = memory::scratch(weights, most_symbols)?;

        find_runs(simd, words, runs)?;
        let mut start = 0;
        let mut run_codes = 0;
        for run in runs.iter() {
            for &word in &words[start..run.start] {
                by_word[usize::from(word)] += 1;
            }
            run_codes += run.len().div_ceil(LONGEST_RUN) as u32;
            start = run.end;
        }
        list_symbols(simd, by_word, symbols);
        let plain = symbols.len();
        symbols.push(symbols.last().expect("there is at least one word") + 1);

        let weights = &mut weights[..=plain];
        for (weight, &symbol) in weights.iter_mut().zip(&symbols[..plain]) {
            *weight = by_word[symbol as usize % WORDS];
        }
        weights[plain] = run_codes;
        let counts = lengths.choose(weights)?;
        let lengths = &*weights;

        let mut next_codes = lowest_codes(&counts).expect("Huffman's codes are complete");
        let mut bits = u64::from(run_codes) * u64::from(lengths[plain] + 8);
        for (&symbol, &length) in symbols[..plain].iter().zip(lengths) {
            let entry = &mut by_word[symbol as usize % WORDS];
            let code = &mut next_codes[length as usize % 64];
            bits += u64::from(*entry) * u64::from(length);
            *entry = 256 * *code + length;
            *code += 1;
        }
        let run_code = (next_codes[lengths[plain] as usize], lengths[plain]);
        let Ok(bits) = u32::try_from(bits) else { return Ok(false) };

        // A symbol takes at most 20 bits with the gap before it, and the longest gaps 14 bits each.
        let table_room = 3 * symbols.len() + WORDS / 128;
        let start = out.len();
        let room = HEADER_SIZE + table_room + bits as usize / 8 + 16;
        memory::reserve(out, room)?;
        out.resize(start + room, 0);
        let (header, rest) = out[start..].split_at_mut(HEADER_SIZE);
        let table_size = write_table(symbols, lengths, BitWriter::new(rest));
        let data = BitWriter::new(&mut rest[table_size..]);
        let data_size = write_data(words, runs, by_word, run_code, data);
        let fields = [symbols[0], symbols[plain], table_size as u32, bits, 0];
        header.copy_from_slice(bytemuck::bytes_of(&fields));
        out.truncate(start + HEADER_SIZE + table_size + data_size);
        Ok(true)
    }
}

/// Finds the runs that cover a whole vector; shorter ones save little or nothing. The list ends
/// with an empty run, so that every other word comes before one.
#[inline(always)]
fn find_runs<S: Simd>(simd: S, words: &[u16], runs: &mut Vec<Range<usize>>) -> Result<()> {
    runs.clear();
    let mut at = 0;
    // A word, and a vector of the 16 that might repeat it.
    while let Some(next) = words.get(at..at + 17) {
        let word = next[0];
        if !u16x16::from_slice(simd, &next[1..]).simd_eq(word).all_true() {
            at += 16;
            continue;
        }
        let start = at + 1 - words[..at].iter().rev().take_while(|&&other| other == word).count();
        at += 17;
        while let Some(next) = words.get(at..at + 16)
            && u16x16::from_slice(simd, next).simd_eq(word).all_true()
        {
            at += 16;
        }
        at += words[at..].iter().take_while(|&&other| other == word).count();
        memory::reserve(runs, 1)?;
        runs.push(start..at);
    }
    memory::reserve(runs, 1)?;
    runs.push(words.len()..words.len());
    Ok(())
}

#[inline(always)]
fn list_symbols<S: Simd>(simd: S, counts: &[u32; WORDS], symbols: &mut Vec<u32>) {
    for (group, counts) in counts.as_chunks::<64>().0.iter().enumerate() {
        let mut absent = 0;
        for (at, counts) in counts.as_chunks().0.iter().enumerate() {
            absent |= u32x8::load_array_ref(simd, counts).simd_eq(0).to_bitmask() << (8 * at);
        }
        let mut present = !absent;
        symbols.extend((0..present.count_ones()).map(|_| {
            let symbol = 64 * group as u32 + present.trailing_zeros();
            present &= present - 1;
            symbol
        }));
    }
}

#[inline(always)]
fn write_table(symbols: &[u32], lengths: &[u32], mut writer: BitWriter) -> usize {
    const LONGEST_GAP: u32 = LONG_GAP_BIAS + 255;
    let mut next = symbols[0];
    for (&symbol, &length) in symbols.iter().zip(lengths) {
        let mut gap = symbol - next;
        while gap >= LONG_GAP_BIAS {
            let part = gap.min(LONGEST_GAP);
            writer.put(LONG_GAP << 8 | (part - LONG_GAP_BIAS), 14);
            writer.flush();
            gap -= part;
        }
        // One unused symbol is just a length of 0. With no gap, the item is left out.
        let item = if gap < 2 { 0 } else { SHORT_GAP + gap - 2 };
        writer.put(item << 6 | length, if gap == 0 { 6 } else { 12 });
        writer.flush();
        next = symbol + 1;
    }
    writer.size()
}

#[inline(always)]
fn write_data(
    words: &[u16],
    runs: &[Range<usize>],
    codes: &[u32; WORDS],
    (run_code, run_length): (u32, u32),
    mut writer: BitWriter,
) -> usize {
    let mut start = 0;
    for run in runs {
        let (triples, rest) = words[start..run.start].as_chunks::<3>();
        for triple in triples {
            writer.put_words(triple, codes);
        }
        if !rest.is_empty() {
            writer.put_words(rest, codes);
        }
        for at in run.clone().step_by(LONGEST_RUN) {
            writer.put(run_code << 8 | LONGEST_RUN.min(run.end - at) as u32, run_length + 8);
            writer.flush();
        }
        start = run.end;
    }
    writer.size()
}

/// Writes bits into a buffer that has 8 bytes to spare.
struct BitWriter<'a> {
    bytes: &'a mut [u8],
    full_bytes: usize,
    /// The low `count` bits belong after the full bytes.
    pending: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    #[inline(always)]
    fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, full_bytes: 0, pending: 0, count: 0 }
    }

    /// Between two flushes, 1 to 57 bits must be put.
    #[inline(always)]
    fn put(&mut self, bits: u32, count: u32) {
        self.pending = self.pending.wrapping_shl(count) | u64::from(bits);
        self.count += count;
    }

    /// Puts and flushes the codes of one to three words.
    #[inline(always)]
    fn put_words(&mut self, words: &[u16], codes: &[u32; WORDS]) {
        // Joined on the side, so that the chain from one call to the next is short, and with the
        // lengths summed in the low bytes of whole entries.
        let mut joined = 0u64;
        let mut sum = 0u32;
        for &word in words {
            let entry = codes[usize::from(word)];
            joined = joined.wrapping_shl(entry) | u64::from(entry >> 8);
            sum += entry;
        }
        self.pending = self.pending.wrapping_shl(sum) | joined;
        self.count += sum % 256;
        self.flush();
    }

    #[inline(always)]
    fn flush(&mut self) {
        // A shift by `64 - count`, which drops the bits that were written before.
        let top = self.pending.wrapping_shl(self.count.wrapping_neg());
        self.bytes[self.full_bytes..self.full_bytes + 8].copy_from_slice(&top.to_be_bytes());
        self.full_bytes += self.count as usize / 8;
        self.count %= 8;
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.full_bytes + usize::from(self.count > 0)
    }
}
