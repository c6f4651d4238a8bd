//! From rectangles of pixels to chunks in the file. Pixels that come a few at a time are copied and
//! queued, until there are enough to keep the threads busy.

use super::Writer;
use super::encode::{ChunkJob, ChunkPixels};
use super::source::{DeepSource, SourcePlane};
use super::task::EncodeTask;
use super::tracker::Partial;
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::parallel::{self, Concurrency, TASK_BYTES};

/// A task takes chunks until it has this many bytes. It is below `TASK_BYTES`, so that a chunk of nearly that size
/// is a task of its own.
const ENOUGH_FOR_A_TASK: usize = TASK_BYTES * 3 / 4;

impl Writer<'_> {
    /// Writes a rectangle from a source for each of the part's channels.
    pub(crate) fn write_planes(&mut self, rect: Rect, sources: &[SourcePlane]) -> Result<()> {
        let (part, level) = self.current;
        let encoder = self.encoder.clone();
        let format = &encoder.formats[part];
        format.expect_deep(false)?;
        let chunks = self.admit(level, rect)?;
        let window = format.grid.levels[level].window;
        let chunk_bytes = format.shape(0).raw_size();
        let bytes_of = |rect: Rect| rect.area().saturating_mul(format.header.pixel_size());
        // The bytes that keep all threads busy. With one thread, nothing is gained by waiting.
        let enough = match self.threads.run(|| parallel::workers(bytes_of(window) / TASK_BYTES)) {
            1 => 0,
            threads => {
                let four_tasks_each = chunk_bytes.max(TASK_BYTES).saturating_mul(4 * threads);
                four_tasks_each.min(self.bytes_in_flight.for_threads(threads) / 4)
            }
        };
        // Whatever is not compressed in this call has to be copied.
        let compresses_now = bytes_of(rect) + self.queued_bytes >= enough || rect == window;
        let is_whole = |&index: &usize| compresses_now && rect.contains(format.grid.rect(index));
        self.guarded(|writer| {
            let mut whole = 0;
            for index in chunks.clone() {
                if is_whole(&index) {
                    whole += 1;
                } else {
                    writer.stage(index, rect, sources)?;
                }
            }
            if !compresses_now {
                return Ok(());
            }
            let mut jobs = chunks.filter(is_whole).map(|index| ChunkJob {
                part,
                index,
                pixels: ChunkPixels::Flat(sources),
            });
            writer.write_queue_and(whole, chunk_bytes, &mut jobs)
        })
    }

    pub(crate) fn write_deep_source(&mut self, source: &DeepSource) -> Result<()> {
        let (part, level) = self.current;
        self.format().expect_deep(true)?;
        let chunks = self.admit(level, source.rect)?;
        let count = chunks.clone().count();
        let bytes: usize = source.planes.iter().map(|plane| plane.len()).sum();
        let mut jobs =
            chunks.map(|index| ChunkJob { part, index, pixels: ChunkPixels::Deep(source) });
        self.guarded(|writer| writer.write_queue_and(count, bytes / count, &mut jobs))
    }

    /// Copies the lines that `rect` has of a chunk, and queues the chunk if that completes it.
    fn stage(&mut self, index: usize, rect: Rect, sources: &[SourcePlane]) -> Result<()> {
        let part = self.current.0;
        let format = &self.encoder.formats[part];
        let tracker = &mut self.trackers[part];
        let shape = format.shape(index);
        let new = rect.intersection(shape.rect).unwrap_or_default().ys();
        let mut partial = match tracker.partial.remove(&index) {
            Some(partial) => partial,
            None => {
                let mut staging = self.spare_staging.pop().unwrap_or_default();
                staging.arrange(&shape, |_| true)?;
                Partial { lines: new.clone(), staging }
            }
        };
        format.stage(&mut partial.staging, &shape, sources);
        partial.lines = partial.lines.start.min(new.start)..partial.lines.end.max(new.end);
        if partial.lines == shape.rect.ys() {
            tracker.complete[index] = true;
            self.queued_bytes += shape.raw_size() + size_of::<ChunkJob>();
            self.queue.push(ChunkJob { part, index, pixels: ChunkPixels::Staged(partial.staging) });
        } else {
            tracker.partial.insert(index, partial);
        }
        Ok(())
    }

    /// Compresses and writes the queued chunks.
    pub(super) fn write_queue(&mut self) -> Result<()> {
        self.write_queue_and(0, 0, &mut std::iter::empty())
    }

    /// The same, followed by `count` more of about `chunk_bytes` each.
    fn write_queue_and<'j>(
        &mut self,
        count: usize,
        chunk_bytes: usize,
        more: &mut (dyn Iterator<Item = ChunkJob<'j>> + Send),
    ) -> Result<()> {
        let bytes = std::mem::take(&mut self.queued_bytes) + count.saturating_mul(chunk_bytes);
        let count = count + self.queue.len();
        if count == 0 {
            return Ok(());
        }
        let _threads = self.enter_threads();
        let encoder = self.encoder.clone();
        let task_bytes = TASK_BYTES.max(bytes / count);
        let tasks = bytes / task_bytes;
        let budget = self.bytes_in_flight.for_threads(parallel::workers(tasks));
        let mut queue = std::mem::take(&mut self.queue);
        // The cast shortens the lifetime of the queued jobs to that of the others, so that they can be chained.
        let mut jobs = (queue.drain(..) as std::vec::Drain<ChunkJob<'j>>).chain(more).peekable();
        let written = parallel::run_in_order(
            encoder.scratch.workers(),
            Concurrency::within(budget, task_bytes, tasks),
            |_| {
                jobs.peek()?;
                let mut task = encoder.empty_task();
                let mut weight = 0;
                while let Some(job) = jobs.next_if(|_| weight < ENOUGH_FOR_A_TASK) {
                    weight += encoder.formats[job.part].weight(&job) + size_of::<ChunkJob>();
                    task.jobs.push(job);
                }
                Some(task)
            },
            |worker, task| encoder.encode(worker, task),
            |task| self.append(task),
        );
        drop(jobs);
        self.queue = queue;
        written
    }

    /// Puts encoded chunks at the end of the file.
    pub(super) fn append(&mut self, mut task: EncodeTask) -> Result<()> {
        let start = self.output.length();
        let mut pixels = 0;
        self.output.append(&task.bytes)?;
        for (job, &offset) in task.jobs.drain(..).zip([0].iter().chain(&task.ends)) {
            let format = &self.encoder.formats[job.part];
            self.trackers[job.part].record(format, job.index, start + offset as u64);
            pixels += format.grid.rect(job.index).area();
            if let ChunkPixels::Staged(staging) = job.pixels {
                self.spare_staging.push(staging);
            }
        }
        self.encoder.take_back(task);
        self.meter.advance(pixels)
    }
}
