//! Inflating one stream, or a batch of them in turns.

use fearless_simd::Simd;
use simd_adler32::Adler32;
use smallvec::SmallVec;

use super::lookup::BlockTables;
use super::repeat::SLACK;
use super::stream::{Ending, ZlibStream};
use crate::base::error::{Result, ensure};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};
use crate::codec::MAX_BATCH;

/// Two bits can stand for a match of 258 bytes.
const HIGHEST_RATIO: usize = 1032;
/// The most bytes to inflate at once, unless one stream has more.
const BATCH_BYTES: usize = 16 << 20;
/// A stream that has shrunk by this factor is taken to be mostly long matches.
const LONG_MATCH_RATIO: usize = 8;

/// A zlib stream, and the size that its content must have.
#[derive(Clone, Copy)]
pub(crate) struct Deflated<'a> {
    pub payload: &'a [u8],
    pub size: usize,
    /// How many bytes may follow those. They are dropped.
    pub surplus: usize,
}

/// Unpacks zlib streams into scratch of its own.
pub(crate) struct Inflater {
    cpu: Cpu,
    slots: Vec<Slot>,
}

struct Slot {
    tables: BlockTables,
    content: Vec<u8>,
    /// Until it is taken.
    outcome: Option<Result<Ending>>,
}

/// A stream, and where its outcome goes.
type Lane<'a> = (ZlibStream<'a>, &'a mut Option<Result<Ending>>);

impl Inflater {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, slots: Vec::new() }
    }

    /// How many streams of this size to prepare at once. Huge ones go singly, to bound the scratch.
    pub fn batch_size(size: usize) -> usize {
        (BATCH_BYTES / size.max(1)).clamp(1, MAX_BATCH)
    }

    /// The `size` bytes that `payload` holds. Another size, a wrong checksum or anything after the
    /// stream is an error. A size that the payload cannot reach is refused before allocating.
    pub fn inflate(&mut self, payload: &[u8], size: usize) -> Result<&[u8]> {
        let stream = Deflated { payload, size, surplus: 0 };
        self.prepare([stream]);
        self.take(0, stream)
    }

    /// Inflates several streams together, which is faster than one by one.
    pub fn prepare<'a>(&mut self, batch: impl IntoIterator<Item = Deflated<'a>>) {
        let batch: SmallVec<[_; MAX_BATCH]> = batch.into_iter().collect();
        self.slots.iter_mut().for_each(|slot| slot.outcome = None);
        // Those that are mostly long matches gain more from going one by one through the cache.
        if batch.iter().any(|stream| stream.payload.len() > stream.size / LONG_MATCH_RATIO) {
            self.inflate_in_turns(&batch);
        }
    }

    /// The content of stream number `slot` of the batch, which is inflated now if it was not
    /// prepared.
    pub fn take(&mut self, slot: usize, stream: Deflated) -> Result<&[u8]> {
        self.take_in_pieces(slot, stream, usize::MAX, &mut |_| ())
    }

    /// The same, but `visit` sees the content in pieces of `piece_size` bytes, as the checksum brings each into the cache.
    pub fn take_in_pieces(
        &mut self,
        mut slot: usize,
        stream: Deflated,
        piece_size: usize,
        visit: &mut dyn FnMut(&[u8]),
    ) -> Result<&[u8]> {
        if self.slots.get(slot).is_none_or(|slot| slot.outcome.is_none()) {
            self.inflate_in_turns(&[stream]);
            slot = 0;
        }
        let Slot { content, outcome, .. } = &mut self.slots[slot];
        let Ending { length, checksum } = outcome.take().expect("the stream has been run")?;
        let mut adler = Adler32::new();
        for piece in content[..length].chunks(piece_size) {
            adler.write(piece);
            visit(piece);
        }
        let found = adler.finish();
        ensure!(
            found == checksum,
            Invalid,
            "deflated data: its checksum is {found:#010x}, but should be {checksum:#010x}"
        );
        let size = stream.size;
        ensure!(
            length >= size,
            Invalid,
            "deflated data: it holds {length} bytes, but {size} are needed"
        );
        Ok(&content[..size])
    }

    fn inflate_in_turns(&mut self, batch: &[Deflated]) {
        while self.slots.len() < batch.len() {
            self.slots.push(Slot {
                tables: BlockTables::EMPTY,
                content: Vec::new(),
                outcome: None,
            });
        }
        let mut lanes = SmallVec::<[Lane; MAX_BATCH]>::new();
        for (slot, deflated) in self.slots.iter_mut().zip(batch) {
            match open(deflated, &mut slot.content, &mut slot.tables) {
                Ok(stream) => lanes.push((stream, &mut slot.outcome)),
                Err(error) => slot.outcome = Some(Err(error.at("deflated data"))),
            }
        }
        while !lanes.is_empty() {
            let all = &mut lanes[..];
            let (lane, outcome) = dispatch!(self.cpu, simd => take_turns(simd, all));
            let (stream, place) = lanes.swap_remove(lane);
            let offset = stream.offset();
            *place = Some(
                outcome.map_err(|error| error.at(format_args!("deflated data, byte {offset}"))),
            );
        }
    }
}

fn open<'a>(
    deflated: &Deflated<'a>,
    content: &'a mut Vec<u8>,
    tables: &'a mut BlockTables,
) -> Result<ZlibStream<'a>> {
    let stored = deflated.payload.len();
    let size = deflated.size;
    ensure!(
        size / HIGHEST_RATIO <= stored,
        Invalid,
        "{stored} bytes cannot hold the {size} needed"
    );
    let output = memory::scratch(content, size.saturating_add(deflated.surplus + SLACK))?;
    ZlibStream::new(deflated.payload, output, tables)
}

/// Steps each stream in turn until one of them ends, and tells which and how.
#[inline(always)]
fn take_turns<S: Simd>(simd: S, lanes: &mut [Lane]) -> (usize, Result<Ending>) {
    loop {
        let lane = simd.vectorize(
            #[inline(always)]
            || quick_turns(simd, lanes),
        );
        if let Some(outcome) = lanes[lane].0.careful_step(simd).transpose() {
            return (lane, outcome);
        }
    }
}

/// Gives the first lane that needs a careful step.
#[inline(always)]
fn quick_turns<S: Simd>(simd: S, lanes: &mut [Lane]) -> usize {
    // Two streams that take turns gain a little on literals, and can lose much on matches.
    if let [(stream, _)] | [(stream, _), _] = lanes {
        stream.quick_steps_alone(simd);
        return 0;
    }
    loop {
        for (lane, (stream, _)) in lanes.iter_mut().enumerate() {
            if stream.quick_step(simd).is_none() {
                return lane;
            }
        }
    }
}
