//! Cutting a selection into bands of rows.

use std::ops::Range;

use super::Selection;
use crate::base::error::Result;
use crate::base::geometry::{Rect, common_multiple};
use crate::base::parallel;
use crate::codec::MAX_BATCH;
use crate::format::chunk::LevelGrid;
use crate::format::header::LineOrder;
use crate::transfer::options::BytesInFlight;

/// The iterator of [`Selection::bands`]. Each item is the selection, narrowed to some rows.
#[derive(Clone, Debug)]
pub struct Bands<'r> {
    whole: Selection<'r>,
    grid: &'r LevelGrid,
    /// The rows that have not been handed out.
    rest: Range<i64>,
    /// Bands meet at `origin` plus multiples of `step`, so that no chunk is decoded twice.
    origin: i64,
    step: i64,
    /// A band ends once it has this many bytes.
    budget: u64,
    upwards: bool,
    release: bool,
    /// Pixels inside the window: those handed out, and all.
    share: (usize, usize),
}

impl<'r> Bands<'r> {
    pub(super) fn new(whole: &Selection<'r>) -> Result<Self> {
        let ((level, rect), part) = (whole.resolve()?, whole.part);
        part.table()?;
        let grid = &part.chunks.grid.levels[level];
        let _threads = part.enter_threads();
        let bytes = rect.area().saturating_mul(part.header.pixel_size());
        let threads = parallel::workers(bytes / BytesInFlight::PER_THREAD);
        Ok(Self {
            whole: whole.clone(),
            grid,
            rest: if rect.is_empty() { 0..0 } else { rect.ys() },
            origin: grid.window.y().into(),
            step: common_multiple(grid.chunk_height, part.header.sampling_cell().1) as i64,
            budget: part.reader.options.common.bytes_in_flight.for_threads(threads) as u64 / 4,
            upwards: part.header.line_order() == LineOrder::Decreasing,
            release: true,
            share: whole.share.unwrap_or((0, whole.stored_pixels())),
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

    /// Bands of at least this many bytes, which cut no batch of chunks short.
    pub(crate) fn in_batches(self, budget: u64) -> Self {
        Self { budget, step: self.step * MAX_BATCH as i64, ..self }
    }

    fn rect(&self, rows: Range<i64>) -> Rect {
        Rect::spanning(self.whole.rect().xs(), rows)
    }
}

impl<'r> Iterator for Bands<'r> {
    type Item = Selection<'r>;

    fn next(&mut self) -> Option<Selection<'r>> {
        if self.rest.is_empty() {
            return None;
        }
        let (part, before) = (self.whole.part, self.rest.clone());
        let whole = self.rect(before.clone());
        if self.release {
            let (rows, later) =
                (self.grid.touching(whole).1, self.grid.indices().end..part.chunks.grid.count);
            part.release_all_but(
                (self.grid.index(0, rows.start)..self.grid.index(0, rows.end)).chain(later),
            );
        }
        let mut bytes = 0u64;
        while !self.rest.is_empty() && (bytes < self.budget || bytes == 0) {
            let Range { start, end } = self.rest;
            let rows = if self.upwards {
                self.rest.end =
                    (end - 1 - (end - 1 - self.origin).rem_euclid(self.step)).max(start);
                self.rest.end..end
            } else {
                self.rest.start =
                    (start + self.step - (start - self.origin).rem_euclid(self.step)).min(end);
                start..self.rest.start
            };
            bytes = bytes
                .saturating_add(part.decoded_bytes(self.grid, Rect::spanning(whole.xs(), rows)));
        }
        let rect = self.rect(if self.upwards {
            self.rest.end..before.end
        } else {
            before.start..self.rest.start
        });
        let mut band = self.whole.clone().region(rect);
        band.share = Some(self.share);
        self.share.0 =
            self.share.0.saturating_add(self.grid.window.intersection(rect).map_or(0, Rect::area));
        Some(band)
    }
}

impl std::iter::FusedIterator for Bands<'_> {}
