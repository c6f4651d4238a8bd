//! Writing one block, in whichever of the three kinds suits it.

use fearless_simd::Simd;

use super::alphabet::*;
use super::codebook::Code;
use super::counts::SymbolCounts;
use super::matcher::Match;
use super::tuning::{BYTES_PER_SAVED_BIT, SMALL_BYTES_PER_SAVED_BIT, SMALL_MOST_SAVED_BITS};

/// The most bytes in a stored block.
const MOST_STORED: usize = 0xFFFF;
/// A stored block starts with its length, and that again with every bit inverted.
const STORED_HEADER_BITS: u64 = 32;

/// One less than the format allows, so that four literals fit in one write.
const LONGEST_MAIN_CODE: usize = 14;
/// The header code's own lengths have three bits each.
const LONGEST_HEADER_CODE: usize = 7;
/// The most code lengths that one header symbol stands for: repeats of the last, zeros by the
/// shorter symbol, and zeros by the longer. These are the ends of the ranges in [`REPEATS`].
const MOST_REPEATS: usize = 6;
const MOST_FEW_ZEROS: usize = 10;
const MOST_ZEROS: usize = 138;

/// Appends bits to a buffer that has room for them and eight bytes more.
pub struct BitWriter<'a> {
    bytes: &'a mut [u8],
    written: usize,
    pending: u64,
    /// Below 8 after a flush.
    pending_count: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, written: 0, pending: 0, pending_count: 0 }
    }

    /// At most 56 bits fit between flushes.
    #[inline(always)]
    fn push(&mut self, bits: u64, count: u32) {
        self.pending |= bits << self.pending_count;
        self.pending_count += count;
    }

    #[inline(always)]
    fn flush(&mut self) {
        self.bytes[self.written..self.written + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.written += (self.pending_count / 8) as usize;
        // The mask rounds down to whole bytes.
        self.pending >>= self.pending_count & 56;
        self.pending_count %= 8;
    }

    #[inline(always)]
    fn put(&mut self, bits: usize, count: u32) {
        self.push(bits as u64, count);
        self.flush();
    }

    /// Pads to a whole byte first.
    #[inline(always)]
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.put(0, (8 - self.pending_count) % 8);
        self.bytes[self.written..][..bytes.len()].copy_from_slice(bytes);
        self.written += bytes.len();
    }

    pub fn written(&self) -> usize {
        self.written
    }
}

/// Bytes, the matches found in them, and the symbols that these make.
pub struct Block<'a> {
    /// The stream's content up to the end of the block.
    pub bytes: &'a [u8],
    pub start: usize,
    pub matches: &'a [Match],
    pub counts: SymbolCounts,
    /// What [`SymbolCounts::estimate`] gives.
    pub estimate: u32,
    pub last: bool,
}

impl Block<'_> {
    /// Takes no more room than storing the bytes would.
    #[inline(always)]
    pub fn write<S: Simd>(mut self, simd: S, writer: &mut BitWriter) {
        let counts = &mut self.counts;
        counts.main[END_OF_BLOCK] = 1;
        let size = (self.bytes.len() - self.start) as u64;
        let least_saving = (size / BYTES_PER_SAVED_BIT)
            .max((size / SMALL_BYTES_PER_SAVED_BIT).min(SMALL_MOST_SAVED_BITS));
        // Not the true cost of storing, but the one that a code has to beat.
        let stored = 8 * size - least_saving + STORED_HEADER_BITS;
        let extra_bits = counts.extra_bits();
        if size > 0 && stored <= u64::from(self.estimate) + extra_bits as u64 {
            return self.store(writer);
        }
        let cost = |(main, distance): &(Code<_>, Code<_>)| {
            (main.cost(&counts.main) + distance.cost(&counts.distance) + extra_bits) as u64
        };
        let fixed = (Code { lengths: FIXED_MAIN }, Code { lengths: FIXED_DISTANCE });
        let fitted = (
            Code::fitted(&counts.main, LONGEST_MAIN_CODE),
            Code::fitted(&counts.distance, LONGEST_CODE),
        );
        let header = DynamicHeader::new(&fitted.0, &fitted.1);
        let as_fixed = cost(&fixed);
        let as_dynamic = cost(&fitted) + header.cost as u64;
        if stored <= as_fixed.min(as_dynamic) {
            return self.store(writer);
        }
        let (kind, codes) =
            if as_fixed <= as_dynamic { (FIXED, &fixed) } else { (DYNAMIC, &fitted) };
        writer.put((kind as usize) << 1 | usize::from(self.last), 3);
        if kind == DYNAMIC {
            header.write(writer);
        }
        simd.vectorize(
            #[inline(always)]
            || self.write_symbols(&codes.0, &codes.1, writer),
        );
    }

    fn store(&self, writer: &mut BitWriter) {
        let mut parts = self.bytes[self.start..].chunks(MOST_STORED).peekable();
        while let Some(part) = parts.next() {
            writer
                .put((STORED as usize) << 1 | usize::from(self.last && parts.peek().is_none()), 3);
            let length = part.len() as u32;
            writer.put_bytes(&(!length << 16 | length).to_le_bytes());
            writer.put_bytes(part);
        }
    }

    #[inline(always)]
    fn write_symbols(
        &self,
        main: &Code<MAIN_SYMBOLS>,
        distance: &Code<DISTANCE_SYMBOLS>,
        to: &mut BitWriter,
    ) {
        let main_words = main.words();
        let distance_words = distance.words();
        // A local copy stays in registers.
        let mut writer = BitWriter { bytes: &mut *to.bytes, ..*to };
        let push_main = |writer: &mut BitWriter, symbol: usize| {
            writer.push(main_words[symbol].into(), main.lengths[symbol].into());
        };
        let mut at = self.start;
        let mut matches = self.matches.iter();
        loop {
            let found = matches.next();
            let literals = &self.bytes[at..found.map_or(self.bytes.len(), Match::start)];
            let (fours, rest) = literals.as_chunks::<4>();
            for four in fours {
                four.iter().for_each(|&byte| push_main(&mut writer, byte.into()));
                writer.flush();
            }
            rest.iter().for_each(|&byte| push_main(&mut writer, byte.into()));
            writer.flush();
            let Some(found) = found else { break };
            let push_extra = |writer: &mut BitWriter, value: usize, span: ValueRange| {
                writer.push((value - usize::from(span.first)) as u64, span.extra_bits.into());
            };
            let symbol = length_symbol(found.length());
            push_main(&mut writer, FIRST_LENGTH + symbol);
            push_extra(&mut writer, found.length(), LENGTHS[symbol]);
            let symbol = distance_symbol(found.distance());
            writer.push(distance_words[symbol].into(), distance.lengths[symbol].into());
            push_extra(&mut writer, found.distance(), DISTANCES[symbol]);
            writer.flush();
            at = found.start() + found.length();
        }
        push_main(&mut writer, END_OF_BLOCK);
        writer.flush();
        (to.written, to.pending, to.pending_count) =
            (writer.written, writer.pending, writer.pending_count);
    }
}

/// The code lengths of a dynamic block, with their runs shortened and coded in turn.
struct DynamicHeader {
    /// How many lengths of the main, distance and header codes are listed.
    listed: [usize; 3],
    /// Header symbols, and the values of their extra bits.
    items: [[u8; 2]; MAIN_SYMBOLS + DISTANCE_SYMBOLS],
    item_count: usize,
    code: Code<HEADER_SYMBOLS>,
    /// In bits.
    cost: usize,
}

impl DynamicHeader {
    fn new(main: &Code<MAIN_SYMBOLS>, distance: &Code<DISTANCE_SYMBOLS>) -> Self {
        let used =
            |lengths: &[u8]| lengths.iter().rposition(|&length| length > 0).map_or(0, |at| at + 1);
        let mains = used(&main.lengths);
        let distances = used(&distance.lengths);
        let mut lengths = [0; MAIN_SYMBOLS + DISTANCE_SYMBOLS];
        lengths[..MAIN_SYMBOLS].copy_from_slice(&main.lengths);
        lengths[mains..][..DISTANCE_SYMBOLS].copy_from_slice(&distance.lengths);

        let mut items = [[0; 2]; MAIN_SYMBOLS + DISTANCE_SYMBOLS];
        let mut item_count = 0;
        let mut counts = [0; HEADER_SYMBOLS];
        let mut extra_bits = 0;
        let mut rest = &lengths[..mains + distances];
        let mut previous = 0;
        while let Some(&length) = rest.first() {
            let mut symbol = usize::from(length);
            let mut extra = 0;
            let mut taken = 1;
            if rest.first_chunk() == Some(&[length; 3]) && (length == 0 || length == previous) {
                let most = if length == 0 { MOST_ZEROS } else { MOST_REPEATS };
                let groups =
                    rest.as_chunks::<8>().0.iter().take_while(|&&group| group == [length; 8]);
                let whole = 8 * groups.count();
                let more = rest[whole..].iter().take_while(|&&next| next == length).count();
                taken = (whole + more).min(most);
                // The three symbols in order: repeats, few zeros, many zeros.
                symbol = REPEAT + usize::from(length == 0) + usize::from(taken > MOST_FEW_ZEROS);
                extra = taken - usize::from(REPEATS[symbol - REPEAT].first);
                extra_bits += usize::from(REPEATS[symbol - REPEAT].extra_bits);
            }
            items[item_count] = [symbol as u8, extra as u8];
            item_count += 1;
            counts[symbol] += 1;
            rest = &rest[taken..];
            previous = length;
        }
        let code = Code::fitted(&counts, LONGEST_HEADER_CODE);
        let headers = used(&HEADER_ORDER.map(|symbol| code.lengths[symbol])).max(4);
        // The three counts and the header code's lengths, as `write` puts them.
        let cost = 5 + 5 + 4 + 3 * headers + code.cost(&counts) + extra_bits;
        Self { listed: [mains, distances, headers], items, item_count, code, cost }
    }

    #[inline(always)]
    fn write(&self, writer: &mut BitWriter) {
        let [mains, distances, headers] = self.listed;
        // Each count is stored less the least that it can be.
        writer.put(mains - FIRST_LENGTH, 5);
        writer.put(distances - 1, 5);
        writer.put(headers - 4, 4);
        for &symbol in &HEADER_ORDER[..headers] {
            writer.put(self.code.lengths[symbol].into(), 3);
        }
        let words = self.code.words();
        let mut extra_bits = [0; HEADER_SYMBOLS];
        extra_bits[REPEAT..].copy_from_slice(&REPEATS.map(|span| span.extra_bits));
        for four in self.items[..self.item_count].chunks(4) {
            for &[symbol, extra] in four {
                let symbol = usize::from(symbol);
                writer.push(words[symbol].into(), self.code.lengths[symbol].into());
                writer.push(extra.into(), extra_bits[symbol].into());
            }
            writer.flush();
        }
    }
}
