//! How chunk indices map to rectangles. This is all that tells scan lines from tiles.
//!
//! Chunks are numbered level by level, and row by row within a level. Scan lines are one level with
//! one column.
//!
//! ```text
//! level 0        level 1    level 2
//! 0  1  2  3     8  9       10
//! 4  5  6  7
//! ```

use std::ops::Range;

use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::format::header::Header;

/// The chunks of one level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LevelGrid {
    pub level: Level,
    pub window: Rect,
    pub chunk_width: usize,
    pub chunk_height: usize,
    pub columns: usize,
    pub rows: usize,
    /// The index of its first chunk.
    pub first: usize,
}

impl LevelGrid {
    pub fn indices(&self) -> Range<usize> {
        self.first..self.index(0, self.rows)
    }

    pub fn index(&self, column: usize, row: usize) -> usize {
        self.first + row * self.columns + column
    }

    /// The pixels of a block of chunks.
    pub fn rect(&self, columns: Range<usize>, rows: Range<usize>) -> Rect {
        let scale = |range: Range<usize>, size: usize, limit| {
            range.start * size..(range.end * size).min(limit)
        };
        let xs = scale(columns, self.chunk_width, self.window.width());
        self.window.part(xs, scale(rows, self.chunk_height, self.window.height()))
    }

    /// The columns and rows of the chunks that a region touches.
    pub fn touching(&self, region: Rect) -> (Range<usize>, Range<usize>) {
        let Some(inside) = self.window.intersection(region) else { return (0..0, 0..0) };
        let (x, y) = self.window.offset_of(inside);
        let scale =
            |start: usize, length: usize, size| start / size..(start + length).div_ceil(size);
        (scale(x, inside.width(), self.chunk_width), scale(y, inside.height(), self.chunk_height))
    }

    /// The indices of a block of chunks, row by row.
    pub fn block(
        &self,
        columns: Range<usize>,
        rows: Range<usize>,
    ) -> impl Iterator<Item = usize> + Clone + use<> {
        let grid = *self;
        rows.flat_map(move |row| grid.index(columns.start, row)..grid.index(columns.end, row))
    }

    /// The indices of the chunks that a region touches.
    pub fn touched_by(&self, region: Rect) -> impl Iterator<Item = usize> + Clone + use<> {
        let (columns, rows) = self.touching(region);
        self.block(columns, rows)
    }

    fn column_and_row(&self, index: usize) -> (usize, usize) {
        let nth = index - self.first;
        // This runs several times for each scan line, and a division is slow.
        if self.columns == 1 { (0, nth) } else { (nth % self.columns, nth / self.columns) }
    }
}

/// The chunks of one part.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub levels: Vec<LevelGrid>,
    pub tiled: bool,
    pub count: usize,
}

impl Grid {
    /// The header's chunk count must have been checked.
    pub fn new(header: &Header) -> Self {
        let (chunk_width, chunk_height) = header.chunk_size();
        let mut count = 0;
        let levels = header.levels().map(|(level, window)| {
            let (columns, rows) =
                (window.width().div_ceil(chunk_width), window.height().div_ceil(chunk_height));
            let first = count;
            count += columns * rows;
            LevelGrid { level, window, chunk_width, chunk_height, columns, rows, first }
        });
        Self { levels: levels.collect(), tiled: header.tiles().is_some(), count }
    }

    pub fn level_of(&self, index: usize) -> &LevelGrid {
        &self.levels[self.levels.partition_point(|level| level.first <= index) - 1]
    }

    pub fn rect(&self, index: usize) -> Rect {
        let level = self.level_of(index);
        let (column, row) = level.column_and_row(index);
        level.rect(column..column + 1, row..row + 1)
    }

    /// How a chunk's leader names it: by its top row, or by tile and level.
    pub fn place(&self, index: usize) -> [i32; 4] {
        let grid = self.level_of(index);
        let (column, row) = grid.column_and_row(index);
        match self.tiled {
            true => [column, row, grid.level.x(), grid.level.y()].map(|number| number as i32),
            false => [self.rect(index).y(), 0, 0, 0],
        }
    }

    /// The inverse of `place`.
    pub fn index_at(&self, place: [i32; 4]) -> Option<usize> {
        // A negative number becomes too large for any tile or level.
        let [column, row, x, y] = place.map(|number| number as u32 as usize);
        let (grid, column, row) = if self.tiled {
            (self.levels.iter().find(|grid| grid.level == Level::rip(x, y))?, column, row)
        } else {
            let grid = &self.levels[0];
            (grid, 0, place[0].abs_diff(grid.window.y()) as usize / grid.chunk_height)
        };
        let index = (column < grid.columns && row < grid.rows).then(|| grid.index(column, row));
        // Refuses a row that is above the window, or is not the first of its chunk.
        index.filter(|&index| self.place(index) == place)
    }

    /// The chunk that comes `nth` in the file. Decreasing order reverses the rows of each level.
    pub fn nth_in_file(&self, nth: usize, decreasing: bool) -> usize {
        let level = self.level_of(nth);
        let (column, row) = level.column_and_row(nth);
        level.index(column, if decreasing { level.rows - 1 - row } else { row })
    }
}
