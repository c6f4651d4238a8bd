//! Blocks to words.
//!
//! A code cannot be read until the length of the one before is known, which leaves most of a
//! processor idle. So two blocks take turns, a few codes at a time. Three or four are no faster:
//! they run out of registers and of cache.

use super::groups::{GROUP, Groups};
use super::table::{CodeTable, CodedWords, PEEK, padded_window, window};
use super::{LONGEST, LONGEST_RUN, WORDS};
use crate::base::error::{Result, ensure, error};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::codec::MAX_BATCH;

/// A Huffman block, and the number of words that it must hold.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub bytes: &'a [u8],
    pub words: usize,
    /// Decoding may stop after this many, and then finds no fault in the rest.
    pub wanted: usize,
}

impl<'a> Block<'a> {
    pub fn whole(bytes: &'a [u8], words: usize) -> Self {
        Self { bytes, words, wanted: words }
    }

    /// The words to make room for: a run may pass the last that is wanted.
    fn room(&self) -> usize {
        self.words.min(self.wanted + LONGEST_RUN)
    }
}

/// Decodes blocks into buffers of its own, one for each slot of a batch.
pub(crate) struct Decoder {
    cpu: Cpu,
    slots: [Slot; MAX_BATCH],
    used: Vec<u32>,
}

#[derive(Default)]
struct Slot {
    table: CodeTable,
    groups: Option<Box<Groups>>,
    words: Vec<u16>,
    /// The room for words, from when a block is decoded until its outcome is handed over.
    outcome: Option<Result<usize>>,
}

impl Decoder {
    /// How many blocks are decoded together. A larger batch works, but gains nothing.
    pub const BATCH: usize = 2;

    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, slots: Default::default(), used: Vec::new() }
    }

    /// Decodes up to [`MAX_BATCH`] blocks together, for [`Decoder::decode`] to hand over. `None`
    /// holds the slot of a chunk that has no block.
    pub fn prepare<'a>(&mut self, batch: impl IntoIterator<Item = Option<Block<'a>>>) {
        let mut batch = batch.into_iter().fuse();
        let blocks: [_; MAX_BATCH] = std::array::from_fn(|_| batch.next().flatten());
        for (blocks, slots) in blocks.chunks(Self::BATCH).zip(self.slots.chunks_mut(Self::BATCH)) {
            decode_together(self.cpu, blocks, slots, &mut self.used);
        }
    }

    /// The wanted words of the block in this slot of the batch, which the caller may overwrite. If the
    /// slot holds nothing, the block is decoded now. Nothing is allocated for words that a block
    /// is too short to hold.
    pub fn decode(&mut self, slot: usize, block: Block) -> Result<&mut [u16]> {
        let slots = &mut self.slots[slot..=slot];
        if !matches!(slots[0].outcome, Some(Ok(words)) if words == block.room()) {
            decode_together(self.cpu, &[Some(block)], slots, &mut self.used);
        }
        slots[0].outcome.take().expect("every block gets an outcome")?;
        Ok(&mut slots[0].words[..block.wanted])
    }
}

/// Gives each of one or two blocks an outcome.
fn decode_together(cpu: Cpu, blocks: &[Option<Block>], slots: &mut [Slot], used: &mut Vec<u32>) {
    let mut open = [None, None];
    let grouped = blocks
        .iter()
        .flatten()
        .all(|block| Groups::are_worth_filling(block.bytes.len(), block.words));
    for ((block, slot), open) in blocks.iter().zip(slots).zip(&mut open) {
        let Slot { table, groups, words, outcome } = slot;
        *outcome = None;
        let groups = grouped.then(|| &mut **groups.get_or_insert_with(|| Box::new(Groups::EMPTY)));
        match block.map(|block| OpenBlock::open(cpu, block, table, groups, words, used)) {
            Some(Ok(stream)) => *open = Some((stream, outcome)),
            Some(Err(error)) => *outcome = Some(Err(error)),
            None => {}
        }
    }
    loop {
        let (ended, result) = match &mut open {
            [Some((a, _)), Some((b, _))] => run(cpu, [a, b], grouped),
            [Some((only, _)), None] | [None, Some((only, _))] => run(cpu, [only], grouped),
            [None, None] => return,
        };
        let ended = open.iter_mut().filter(|open| open.is_some()).nth(ended);
        if let Some((_, outcome)) = ended.and_then(Option::take) {
            *outcome = Some(result);
        }
    }
}

/// Advances all streams until one ends, and says which and how.
fn run<const N: usize>(
    cpu: Cpu,
    streams: [&mut OpenBlock; N],
    grouped: bool,
) -> (usize, Result<usize>) {
    match grouped {
        true => dispatch!(cpu, _ => take_turns::<N, true>(streams)),
        false => dispatch!(cpu, _ => take_turns::<N, false>(streams)),
    }
}

#[inline(always)]
fn take_turns<const N: usize, const GROUPED: bool>(
    streams: [&mut OpenBlock; N],
) -> (usize, Result<usize>) {
    loop {
        // Copies, which can stay in registers.
        let mut positions: [Progress; N] = std::array::from_fn(|at| streams[at].progress);
        let stuck = 'fast: loop {
            for at in 0..N {
                if !streams[at].quick_step::<GROUPED>(&mut positions[at]) {
                    break 'fast at;
                }
            }
        };
        for at in 0..N {
            streams[at].progress = positions[at];
        }
        match streams[stuck].careful_step() {
            Ok(true) => {}
            ended => return (stuck, ended.map(|_| streams[stuck].output.len())),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// In bits.
    read: u64,
    written: usize,
}

/// The word for the code in the low `length` bits.
#[inline(always)]
fn word_for(table: &CodeTable, words: &[u16; WORDS], bits: u64, length: u8) -> u16 {
    let code = (bits & (1u64.wrapping_shl(length.into()) - 1)) as u16;
    words[table.place(code, length)]
}

/// A block that is being decoded.
struct OpenBlock<'a> {
    table: &'a CodeTable,
    groups: &'a Groups,
    /// The table's, with a size that needs no check.
    words: &'a [u16; WORDS],
    data: CodedWords<'a>,
    output: &'a mut [u16],
    /// Where to stop, if that is before the end.
    early_end: Option<usize>,
    progress: Progress,
}

impl<'a> OpenBlock<'a> {
    fn open(
        cpu: Cpu,
        block: Block<'a>,
        table: &'a mut CodeTable,
        groups: Option<&'a mut Groups>,
        output: &'a mut Vec<u16>,
        used: &mut Vec<u32>,
    ) -> Result<Self> {
        let data = dispatch!(cpu, _ => table.read(block.bytes, used))?;
        let bits = data.bits;
        let needed = block.words;
        /// A code of one bit, and the count.
        const LEAST_RUN_BITS: u64 = 1 + 8;
        let most = bits * LONGEST_RUN as u64 / LEAST_RUN_BITS;
        ensure!(
            needed as u64 <= most,
            Invalid,
            "{bits} bits of Huffman data hold at most {most} words, but {needed} are needed"
        );
        let words = table.words.first_chunk().expect("the table has room for every word");
        let output = memory::scratch(output, block.room())?;
        let early_end = (block.room() < needed).then_some(block.wanted);
        let groups = groups.map_or(&Groups::EMPTY, |groups| {
            groups.fill(table);
            groups
        });
        Ok(Self { table, groups, words, data, output, early_end, progress: Progress::default() })
    }

    /// Decodes what one window is sure to hold: three codes, or three groups and a code, which gets
    /// past one that is too long for a group. Returns `false` on stopping early, at an unusual code
    /// or near either end.
    #[inline(always)]
    fn quick_step<const GROUPED: bool>(&mut self, progress: &mut Progress) -> bool {
        let (groups, codes, room) = if GROUPED { (3, 1, 4 * GROUP + 1) } else { (0, 3, 3) };
        let Some(mut window) = window(self.data.bytes, progress.read) else { return false };
        let start = progress.written;
        let Some(output) = self.output.get_mut(start..start + room) else { return false };
        // Each size is 64 times the words plus the bits, so one sum counts both. A wrapping shift
        // heeds only the bits. The room allows for the padding of each group's words.
        let mut sizes = 0;
        for _ in 0..groups {
            let prefix = (window >> (64 - PEEK)) as usize;
            output[sizes / 64..][..=GROUP].copy_from_slice(&self.groups.words[prefix]);
            window = window.wrapping_shl(self.groups.sizes[prefix].into());
            sizes += usize::from(self.groups.sizes[prefix]);
        }
        progress.read += sizes as u64 % 64;
        progress.written += sizes / 64;
        for word in &mut output[sizes / 64..][..codes] {
            let length = self.table.lengths[(window >> (64 - PEEK)) as usize];
            if length == 0 {
                return false;
            }
            // Rotating brings the next code to the top, and this one to the bottom.
            window = window.rotate_left(length.into());
            *word = word_for(self.table, self.words, window, length);
            progress.read += u64::from(length);
            progress.written += 1;
        }
        true
    }

    /// Decodes one code with every check. Returns `false` at the end.
    #[inline(always)]
    fn careful_step(&mut self) -> Result<bool> {
        let Progress { read, written } = self.progress;
        let CodedWords { bytes, bits } = self.data;
        let needed = self.output.len();
        if self.early_end.is_some_and(|end| written >= end) && read <= bits {
            return Ok(false);
        }
        if read >= bits || written == needed {
            ensure!(
                read >= bits,
                Invalid,
                "{} bits of Huffman data are left after the {needed} words needed",
                bits - read
            );
            ensure!(
                read == bits && written == needed,
                Invalid,
                "the {bits} bits of Huffman data end before the {needed} words needed"
            );
            return Ok(false);
        }

        let window = padded_window(bytes, read);
        if let Some((code, length)) = self.table.run
            && window >> (64 - length) == code
        {
            let read = read + u64::from(length);
            let count = (padded_window(bytes, read) >> 56) as usize;
            let (before, after) = self.output.split_at_mut(written);
            let word = *before.last().ok_or_else(|| {
                error!(Invalid, "the Huffman data starts with a run, but a word must come first")
            })?;
            let room = after.len();
            ensure!(count <= room, Invalid, "a Huffman run of {count} words, but only {room} fit");
            after[..count].fill(word);
            self.progress = Progress { read: read + 8, written: written + count };
        } else {
            let mut length = usize::from(self.table.lengths[(window >> (64 - PEEK)) as usize]);
            if length == 0 {
                let is_code =
                    |&length: &usize| window >> (64 - length) >= self.table.lowest[length].into();
                length = (PEEK + 1..LONGEST).find(is_code).unwrap_or(LONGEST);
            }
            self.output[written] =
                word_for(self.table, self.words, window >> (64 - length), length as u8);
            self.progress = Progress { read: read + length as u64, written: written + 1 };
        }
        Ok(true)
    }
}
