//! A file that gets runs of finished chunks in any order, and stores them in the order of the format.
//!
//! One pass makes the chunks of all parts and levels that come from the same rows at the same time. But
//! readers expect each part's chunks together, so those that come too early wait, compressed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::Writer;
use super::encode::{ChunkJob, ChunkPixels, PartFormat};
use super::task::Encoder;
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::warning::Warning;
use crate::io::Stash;
use crate::pixels::sample::overflow::Overflows;

/// Chunks of one part that follow each other in the file, with their leaders.
#[derive(Default)]
pub(crate) struct ChunkRun {
    part: usize,
    /// How many of the part's chunks come before it in the file.
    first: usize,
    bytes: Vec<u8>,
    /// Where each chunk ends in `bytes`.
    ends: Vec<usize>,
}

impl ChunkRun {
    /// Empties it, and makes it start at this place among a part's chunks in the file.
    pub fn restart(&mut self, part: usize, first: usize) {
        (self.part, self.first) = (part, first);
        self.bytes.clear();
        self.ends.clear();
    }

    /// Adds the next chunk, which `append` puts after the bytes with its leader.
    pub fn push(&mut self, append: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        append(&mut self.bytes).map(|()| self.ends.push(self.bytes.len()))
    }

    /// Becomes the chunks of a rectangle, which is whole rows of them or some of one row.
    pub fn encode<'p>(
        &mut self,
        encoder: &Encoder,
        (part, level): (usize, usize),
        rect: Rect,
        pixels: impl Fn() -> ChunkPixels<'p>,
    ) -> Result<()> {
        let format = &encoder.formats[part];
        let indices = format.grid.levels[level].touched_by(rect);
        // `nth_in_file` only mirrors rows, so it is its own inverse.
        let first = indices.clone().map(|index| format.nth_in_file(index)).min().unwrap_or(0);
        self.restart(part, first);
        encoder.scratch.workers().lend(|worker| {
            (first..first + indices.count()).try_for_each(|place| {
                let job = ChunkJob { part, index: format.nth_in_file(place), pixels: pixels() };
                self.push(|out| format.encode(worker, &job, out))
            })
        })
    }
}

/// A [`Writer`] that takes [`ChunkRun`]s.
pub(crate) struct RunWriter<'a> {
    writer: Writer<'a>,
    /// The part and the place of the chunk that the file needs next.
    next: (usize, usize),
    /// The runs that came too early, by part and place: where each starts in `stash`, and its `ends`.
    early: BTreeMap<(usize, usize), (u64, Vec<usize>)>,
    stash: Stash,
    /// The bytes of those runs.
    waiting: u64,
}

impl<'a> RunWriter<'a> {
    /// `overflows` has each part's count, which the operations before the writer share with it.
    pub fn new(mut writer: Writer<'a>, overflows: &[Arc<Overflows>]) -> Self {
        let encoder = Arc::get_mut(&mut writer.encoder).expect("the writer is new");
        for (format, shared) in encoder.formats.iter_mut().zip(overflows) {
            format.overflows = shared.clone();
        }
        // The limit on the output bounds what waits.
        Self {
            writer,
            next: (0, 0),
            early: BTreeMap::new(),
            stash: Stash::new(u64::MAX),
            waiting: 0,
        }
    }

    pub fn encoder(&self) -> Arc<Encoder> {
        self.writer.encoder.clone()
    }

    /// Takes the chunks of a run, and returns how many pixels they have. Its memory is left with any bytes.
    pub fn append(&mut self, run: &mut ChunkRun) -> Result<usize> {
        let format = &self.writer.encoder.formats[run.part];
        let pixels = pixels_in(format, run.first..run.first + run.ends.len());
        if (run.part, run.first) == self.next {
            self.write_next(&run.bytes, &run.ends)?;
            while let Some((start, ends)) = self.early.remove(&self.next) {
                run.bytes.resize(ends[ends.len() - 1], 0);
                let read = self.stash.read_at(start, &mut run.bytes);
                read.map_err(|error| self.writer.output.error_here(error.into()))?;
                self.waiting -= run.bytes.len() as u64;
                self.write_next(&run.bytes, &ends)?;
            }
            if self.early.is_empty() {
                self.stash.discard(self.stash.len());
            }
        } else {
            self.early.insert((run.part, run.first), (self.stash.len(), run.ends.clone()));
            let output = &self.writer.output;
            self.waiting += run.bytes.len() as u64;
            output.check_room(self.waiting)?;
            let stashed = self.stash.append(&run.bytes[..], run.bytes.len());
            stashed.map_err(|error| output.error_here(error))?;
        }
        Ok(pixels)
    }

    fn write_next(&mut self, bytes: &[u8], ends: &[usize]) -> Result<()> {
        let (part, first) = self.next;
        let Writer { output, encoder, trackers, .. } = &mut self.writer;
        let format = &encoder.formats[part];
        let starts = [0].iter().chain(ends).take(ends.len());
        for (place, &start) in (first..).zip(starts) {
            trackers[part].record(
                format,
                format.nth_in_file(place),
                output.length() + start as u64,
            );
        }
        let end = first + ends.len();
        self.next = if end == format.grid.count { (part + 1, 0) } else { (part, end) };
        output.append(bytes)
    }

    pub fn finish(self) -> Result<Vec<Warning>> {
        self.writer.finish()
    }
}

fn pixels_in(format: &PartFormat, places: Range<usize>) -> usize {
    places.map(|place| format.grid.rect(format.nth_in_file(place)).area()).sum()
}
