//! Cutting a selection into bands of rows.

use std::ops::Range;

use super::Selection;
use crate::base::error::Result;
use crate::base::geometry::{Rect, common_multiple};
use crate::base::parallel;
use crate::base::progress::PlaceInJob;
use crate::format::chunk::LevelGrid;
use crate::format::header::LineOrder;
use crate::transfer::options::BytesInFlight;

/// The iterator of [`Selection::bands`]. Each item is the selection, narrowed to some rows.
#[derive(Clone, Debug)]
pub struct Bands<'r> {
    whole: Selection<'r>,
    grid: &'r LevelGrid,
    columns: Range<i64>,
    /// The rows that have not been handed out.
    rest: Range<i64>,
    /// Bands meet at `origin` plus multiples of `step`, so that no chunk is decoded twice.
    origin: i64,
    step: i64,
    /// A band ends once it has this many bytes.
    budget: u64,
    upwards: bool,
    release: bool,
    /// That of the next band. Only pixels inside the window count.
    place_in_job: PlaceInJob,
}

impl<'r> Bands<'r> {
    pub(super) fn new(whole: &Selection<'r>) -> Result<Self> {
        let (level, rect) = whole.resolve()?;
        let part = whole.part;
        part.table()?;
        let grid = &part.chunks.grid.levels[level];
        part.check_pixels(part.counted_pixels(grid, rect))?;
        let _threads = part.enter_threads();
        let bytes = rect.area().saturating_mul(part.header.pixel_size());
        let threads = parallel::workers(bytes / BytesInFlight::PER_THREAD);
        Ok(Self {
            whole: whole.clone(),
            grid,
            columns: rect.xs(),
            rest: if rect.is_empty() { 0..0 } else { rect.ys() },
            origin: grid.window.y().into(),
            step: common_multiple(grid.chunk_height, part.header.sampling_cell().1) as i64,
            // A band is one of several things in flight: a caller may convert it, and a writer queue it.
            budget: part.reader.options.common.bytes_in_flight.for_threads(threads) as u64 / 4,
            upwards: part.header.line_order() == LineOrder::Decreasing,
            release: true,
            place_in_job: whole.place_in_job(),
        })
    }

    /// The same bands, without letting a stream forget them.
    pub(crate) fn without_releasing(self) -> Self {
        Self { release: false, ..self }
    }

    /// The same bands from the top down, whatever the order of the file.
    pub(crate) fn top_down(self) -> Self {
        Self { upwards: false, ..self }
    }

    /// Bands of at least `budget` bytes, which cut no batch of this many chunks short.
    pub(crate) fn in_batches(self, chunks: usize, budget: u64) -> Self {
        Self { budget, step: self.step * chunks as i64, ..self }
    }

    /// Takes the rows up to the next place where bands may meet.
    ///
    /// ```text
    /// origin    +step     +2 step   +3 step
    ///   |    start|.........|.........|end       downwards it takes `start` to +step, upwards +3 step to `end`
    /// ```
    fn take_step(&mut self) -> Range<i64> {
        let Range { start, end } = self.rest;
        let meeting_above = |row: i64| row - (row - self.origin).rem_euclid(self.step);
        if self.upwards {
            self.rest.end = meeting_above(end - 1).max(start);
            self.rest.end..end
        } else {
            self.rest.start = (meeting_above(start) + self.step).min(end);
            start..self.rest.start
        }
    }

    fn rect(&self, rows: Range<i64>) -> Rect {
        Rect::spanning(self.columns.clone(), rows)
    }
}

impl<'r> Iterator for Bands<'r> {
    type Item = Selection<'r>;

    fn next(&mut self) -> Option<Selection<'r>> {
        if self.rest.is_empty() {
            return None;
        }
        let part = self.whole.part;
        let before = self.rest.clone();
        if self.release {
            // The chunks of the rows that are left, and of all smaller levels.
            let (_, rows) = self.grid.touching(self.rect(before.clone()));
            let left = self.grid.index(0, rows.start)..self.grid.index(0, rows.end);
            part.release_all_but(left.chain(self.grid.indices().end..part.chunks.grid.count));
        }
        let mut bytes = 0u64;
        // A band has at least one step, even if the budget is 0.
        while !self.rest.is_empty() && bytes < self.budget.max(1) {
            let rows = self.take_step();
            bytes = bytes.saturating_add(part.decoded_bytes(self.grid, self.rect(rows)));
        }
        let rows =
            if self.upwards { self.rest.end..before.end } else { before.start..self.rest.start };
        let rect = self.rect(rows);
        let mut band = self.whole.clone().region(rect);
        band.place_in_job = Some(self.place_in_job);
        self.place_in_job.advance(self.grid.window.intersection(rect).map_or(0, Rect::area));
        Some(band)
    }
}

impl std::iter::FusedIterator for Bands<'_> {}
