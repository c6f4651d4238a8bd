//! Which pixels of a part a writer has been given, and where its chunks went.

use std::collections::HashMap;
use std::ops::Range;

use super::encode::PartFormat;
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::memory::zeroed;
use crate::format::header::LineOrder;
use crate::transfer::worker::Staging;

/// A chunk of which some lines have come.
pub(super) struct Partial {
    pub lines: Range<i64>,
    pub staging: Staging,
}

pub(super) struct ChunkTracker {
    /// 0 for a chunk that has not reached the file.
    pub offsets: Vec<u64>,
    /// Whether all of a chunk has come.
    pub complete: Vec<bool>,
    pub partial: HashMap<usize, Partial>,
    pub decreasing: bool,
    /// For scan lines, the rows that have not come.
    rows_left: Range<i64>,
    written: usize,
    /// Whether the chunks lie in the order that the header declares.
    pub in_order: bool,
}

impl ChunkTracker {
    pub fn new(format: &PartFormat) -> Result<Self> {
        Ok(Self {
            offsets: zeroed(format.grid.count)?,
            complete: zeroed(format.grid.count)?,
            partial: HashMap::new(),
            decreasing: format.header.line_order() == LineOrder::Decreasing,
            rows_left: format.header.data_window().ys(),
            written: 0,
            in_order: true,
        })
    }

    /// Takes note of a rectangle if it may come now, and returns its chunks in the file's order.
    pub fn admit(
        &mut self,
        format: &PartFormat,
        level: usize,
        rect: Rect,
    ) -> Result<impl Iterator<Item = usize> + Clone + use<>> {
        let grid = format.grid.levels[level];
        let (columns, rows) = grid.touching(rect);
        let window = grid.window;
        let touched = grid.rect(columns.clone(), rows.clone());
        ensure!(
            !rect.is_empty() && window.contains(rect),
            Argument,
            "{rect} is empty or leaves the window {window}"
        );
        ensure!(
            touched.xs() == rect.xs() && (touched == rect || !format.header.is_deep()),
            Argument,
            "{rect} cuts through chunks: the nearest that does not is {touched}"
        );
        let decreasing = self.decreasing;
        let chunks = rows.clone().flat_map(move |row| {
            let row = if decreasing { rows.end - 1 - (row - rows.start) } else { row };
            grid.index(columns.start, row)..grid.index(columns.end, row)
        });
        if !format.grid.tiled {
            return self.admit_rows(rect.ys()).map(|()| chunks);
        }
        for index in chunks.clone() {
            let tile = format.grid.rect(index);
            ensure!(!self.complete[index], Argument, "the tile {tile} has been written already");
            if let Some(Partial { lines, .. }) = self.partial.get(&index) {
                ensure!(
                    rect.ys().start == lines.end || rect.ys().end == lines.start,
                    Argument,
                    "{rect} does not adjoin rows {} to {}, which the tile {tile} has",
                    lines.start,
                    lines.end - 1
                );
            }
        }
        Ok(chunks)
    }

    /// The same for whole tiles that a thread is about to encode, which no other may then claim.
    pub fn claim_tiles(
        &mut self,
        format: &PartFormat,
        level: usize,
        rect: Rect,
    ) -> Result<impl Iterator<Item = usize> + use<>> {
        let tiles = self.admit(format, level, rect)?;
        for index in tiles.clone() {
            let tile = format.grid.rect(index);
            ensure!(rect.contains(tile), Argument, "{rect} cuts through the tile {tile}");
        }
        tiles.clone().for_each(|index| self.complete[index] = true);
        Ok(tiles)
    }

    fn admit_rows(&mut self, rows: Range<i64>) -> Result<()> {
        let left = &mut self.rows_left;
        ensure!(!left.is_empty(), Argument, "all rows have been written already");
        let (found, next, order) = match self.decreasing {
            true => (rows.end - 1, left.end - 1, "from the bottom up"),
            false => (rows.start, left.start, "from the top down"),
        };
        ensure!(
            found == next,
            Argument,
            "row {found} was given, but scan lines go {order} and row {next} is next"
        );
        *left = if self.decreasing { left.start..rows.start } else { rows.end..left.end };
        Ok(())
    }

    pub fn record(&mut self, format: &PartFormat, index: usize, position: u64) {
        self.in_order &= index == format.nth_in_file(self.written);
        self.complete[index] = true;
        self.offsets[index] = position;
        self.written += 1;
    }

    pub fn check_finished(&self, format: &PartFormat) -> Result<()> {
        let mut missing = (0..self.offsets.len()).filter(|&index| self.offsets[index] == 0);
        let Some(first) = missing.next() else { return Ok(()) };
        let Range { start, end } = self.rows_left;
        ensure!(format.grid.tiled, Argument, "rows {start} to {} are missing", end - 1);
        let level = format.grid.level_of(first).level;
        let rect = format.grid.rect(first);
        let of_level =
            if level == Level::FULL { String::new() } else { format!(" of level {level}") };
        let count = missing.count() + 1;
        let all = self.offsets.len();
        Err(error!(
            Argument,
            "{count} of {all} tiles are missing, the first being {rect}{of_level}"
        ))
    }
}
