//! The one decode path for flat pixels: chunks, through a codec, into strided targets.

use std::ops::Range;

use smallvec::SmallVec;

use super::StoredPart;
use super::fetch::{MAX_RUN, Pieces};
use crate::base::error::{Error, Result};
use crate::base::geometry::Rect;
use crate::base::memory::recycle;
use crate::base::parallel::{self, Concurrency, TASK_BYTES};
use crate::base::progress::Meter;
use crate::codec::{Decode, MAX_BATCH, Packed, RowsMut, raw};
use crate::format::chunk::LevelGrid;
use crate::transfer::target::Target;
use crate::transfer::worker::{Staging, Worker};

/// The chunks that could not be decoded, and why.
pub(crate) type Failures = Vec<(usize, Error)>;

impl StoredPart<'_> {
    /// How many chunks of a level the codec likes to decode at once.
    pub fn chunks_in_a_batch(self, level: usize) -> Result<usize> {
        let shape = self.shape(self.chunks.grid.levels[level].first);
        let batch = self.reader.scratch.workers().lend(|worker| {
            worker.codecs.decoder(self.header.compression()).map(|codec| codec.batch_size(&shape))
        });
        Ok(batch.map_err(|error| self.error_here(error))?.clamp(1, MAX_BATCH))
    }
}

/// The chunks of one level that a region touches, cut into tasks of whole rows of chunks.
#[derive(Clone)]
pub(super) struct DecodePlan<'r> {
    pub part: StoredPart<'r>,
    pub grid: &'r LevelGrid,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    region: Rect,
    /// How many chunks the codec likes to decode at once.
    batch: usize,
    chunk_bytes: usize,
    /// About what all the chunks take uncompressed.
    pub bytes: usize,
}

impl<'r> DecodePlan<'r> {
    pub fn new(part: StoredPart<'r>, level: usize, region: Rect) -> Result<Self> {
        let grid = &part.chunks.grid.levels[level];
        let (columns, rows) = grid.touching(region);
        let batch = part.chunks_in_a_batch(level)?;
        part.table()?;
        let chunk_bytes = part.shape(grid.first).raw_size().max(1);
        let bytes = chunk_bytes.saturating_mul(columns.len() * rows.len());
        Ok(Self { part, grid, columns, rows, region, batch, chunk_bytes, bytes })
    }

    pub fn indices(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        self.grid.block(self.columns.clone(), rows)
    }

    /// Runs `work` on each task's rows of chunks, with the memory that `split` sets aside for the
    /// pixels of those rows. Failures are then recovered from or reported in the order of the chunks.
    pub fn run<T>(
        &self,
        meter: &mut Meter,
        mut split: impl FnMut(&mut Worker, Rect) -> T + Send,
        work: impl Fn(&DecodePlan, &mut Worker, T, Range<usize>, &mut Failures) + Sync,
    ) -> Result<()> {
        let chunks_of = |row| self.indices(row..row + 1);
        self.part.in_batches(
            self.part.reader.batch_for_decoding(),
            self.rows.clone(),
            chunks_of,
            |part, rows| {
                DecodePlan { part, rows, ..self.clone() }.run_batch(meter, &mut split, &work)
            },
        )
    }

    fn run_batch<T>(
        &self,
        meter: &mut Meter,
        mut split: impl FnMut(&mut Worker, Rect) -> T + Send,
        work: impl Fn(&DecodePlan, &mut Worker, T, Range<usize>, &mut Failures) + Sync,
    ) -> Result<()> {
        let reader = self.part.reader;
        let _threads = self.part.enter_threads();
        let threads = parallel::workers(self.rows.len().min(self.bytes / TASK_BYTES));
        let budget = reader.options.common.bytes_in_flight.for_threads(threads);
        // A task is whole batches, unless those of all threads would not fit the budget.
        let chunks = (TASK_BYTES / self.chunk_bytes).max(1).next_multiple_of(self.batch);
        let chunks = chunks.min(budget / threads / self.chunk_bytes).max(1);
        let rows_per_task = chunks.div_ceil(self.columns.len().max(1));
        let task_bytes = chunks.saturating_mul(self.chunk_bytes);
        let mut left = self.rows.clone();
        let workers = Concurrency::within(budget, task_bytes, threads).workers;
        parallel::run_in_order(
            reader.scratch.workers(),
            // Pixels go straight to their targets, so a task that is done holds no memory.
            Concurrency { workers, window: usize::MAX },
            |worker| {
                // The last tasks shrink, so that the workers finish together.
                let count = Some(rows_per_task.min(left.len().div_ceil(2 * workers - 1)))
                    .filter(|&count| count > 0)?;
                let rows = left.start..left.start + count;
                left.start = rows.end;
                let rect = self.grid.rect(self.columns.clone(), rows.clone());
                Some((split(worker, rect), rows, rect))
            },
            |worker, (memory, rows, rect)| {
                let mut failures = Failures::new();
                work(self, worker, memory, rows, &mut failures);
                Ok((failures, rect.intersection(self.region).map_or(0, Rect::area)))
            },
            |(failures, pixels)| {
                failures
                    .into_iter()
                    .try_for_each(|(index, error)| self.part.recover_or_fail(index, error))?;
                meter.advance(pixels)
            },
        )
    }
}

/// Fills targets that all cover `region`. Those of subsampled channels must have their sampling.
pub(crate) fn decode(
    part: StoredPart,
    level: usize,
    region: Rect,
    targets: &mut [Target],
    meter: &mut Meter,
) -> Result<()> {
    let plan = DecodePlan::new(part, level, region)?;
    part.spend_pixels(part.counted_pixels(plan.grid, region))?;
    let mut uses: SmallVec<[u8; 64]> = smallvec::smallvec![0; part.header.channels().len()];
    for target in targets.iter_mut() {
        target.fill_outside(plan.grid.window);
        for index in
            target.target_channels.iter().filter_map(|target_channel| target_channel.stored)
        {
            uses[index] = uses[index].saturating_add(1);
        }
    }
    plan.run(
        meter,
        |worker, rect| {
            let mut band: Vec<Target> = recycle(std::mem::take(&mut worker.targets));
            band.extend(targets.iter_mut().map(|target| target.take_above(rect.ys().end)));
            band
        },
        |plan, worker, mut band, rows, failures| {
            DecodeTask { plan, uses: &uses, targets: &mut band, failures }
                .decode_rows(worker, rows);
            worker.targets = recycle(band);
        },
    )
}

struct DecodeTask<'a, 't> {
    plan: &'a DecodePlan<'a>,
    /// How many target channels take each channel.
    uses: &'a [u8],
    targets: &'a mut [Target<'t>],
    failures: &'a mut Failures,
}

impl DecodeTask<'_, '_> {
    fn decode_rows(&mut self, worker: &mut Worker, rows: Range<usize>) {
        let plan = self.plan;
        let length =
            (TASK_BYTES / plan.chunk_bytes).max(1).next_multiple_of(plan.batch).min(MAX_RUN);
        let mut indices = plan.indices(rows).peekable();
        while indices.peek().is_some()
            && (self.failures.is_empty() || plan.part.reader.options.recover)
        {
            let run: SmallVec<[usize; MAX_RUN]> = indices.by_ref().take(length).collect();
            self.decode_run(worker, &run);
        }
    }

    fn decode_run(&mut self, worker: &mut Worker, run: &[usize]) {
        let part = self.plan.part;
        let Worker { codecs, stored, staging, rows_mut, .. } = worker;
        let codec = codecs.decoder(part.header.compression()).expect("the plan made this codec");
        let mut pieces = Pieces::new(part, stored);
        let mut payloads = pieces.add_run(run, self.uses).into_iter();
        let bytes = pieces.bytes();
        for indices in run.chunks(self.plan.batch) {
            // The codec is shown neither the chunks that are raw nor those that could not be fetched.
            let mut batch: SmallVec<[Packed; MAX_BATCH]> = SmallVec::new();
            let mut batch_indices = [0; MAX_BATCH];
            for (&index, payload) in indices.iter().zip(&mut payloads) {
                let done = payload.and_then(|range| {
                    let chunk = Packed { shape: part.shape(index), payload: &bytes[range] };
                    if is_raw(&chunk) {
                        return self.decode_chunk(codec, None, &chunk, staging, rows_mut);
                    }
                    batch_indices[batch.len()] = index;
                    batch.push(chunk);
                    Ok(())
                });
                done.unwrap_or_else(|error| self.fail(index, error));
            }
            if !batch.is_empty() {
                codec.prepare(&batch, &|channel| self.uses[channel] > 0);
            }
            for (slot, (chunk, index)) in batch.iter().zip(batch_indices).enumerate() {
                let done = self.decode_chunk(codec, Some(slot), chunk, staging, rows_mut);
                done.unwrap_or_else(|error| self.fail(index, error));
            }
        }
    }

    /// Notes a failure. They stay in the order of the chunks, which is not always that in which they are found.
    fn fail(&mut self, index: usize, error: Error) {
        let part = self.plan.part;
        if part.reader.options.recover {
            let rect = part.chunks.grid.rect(index);
            self.targets.iter_mut().for_each(|target| target.clear(rect));
        }
        let place = self.failures.partition_point(|&(earlier, _)| earlier < index);
        self.failures.insert(place, (index, error));
    }

    /// Decodes straight into the targets that allow it, and through `staging` into the others.
    fn decode_chunk(
        &mut self,
        codec: &mut dyn Decode,
        slot: Option<usize>,
        chunk: &Packed,
        staging: &mut Staging,
        spare: &mut Vec<Option<RowsMut<'static>>>,
    ) -> Result<()> {
        let shape = &chunk.shape;
        let uses = self.uses;
        // A codec writes each channel to one place, so one that two targets take goes through staging.
        let direct = |target: &Target| {
            target.direct_channel(shape.channels, shape.rect).filter(|&channel| uses[channel] == 1)
        };
        let mut rows: Vec<Option<RowsMut>> = recycle(std::mem::take(spare));
        rows.resize_with(uses.len(), || None);
        let mut any_staged = false;
        for target in self.targets.iter_mut() {
            match direct(target) {
                Some(channel) => rows[channel] = Some(target.rows(shape.rect)),
                None => any_staged = true,
            }
        }
        if any_staged {
            staging.arrange(shape, |channel| uses[channel] > 0 && rows[channel].is_none())?;
            for (rows, plane) in rows.iter_mut().zip(staging.planes_mut()) {
                *rows = rows.take().or(plane);
            }
        }
        match slot {
            Some(slot) => codec.decode(slot, chunk, &mut rows)?,
            None => raw::unpack(shape, chunk.payload, &mut rows),
        }
        *spare = recycle(rows);
        for target in
            self.targets.iter_mut().filter(|target| any_staged && direct(target).is_none())
        {
            target.store(shape.rect, shape.channels, &|channel| staging.plane(channel));
        }
        Ok(())
    }
}

/// A chunk that its codec failed to shrink is stored as it is, and only its size tells.
pub(super) fn is_raw(chunk: &Packed) -> bool {
    chunk.payload.len() == chunk.shape.raw_size()
}
