//! The fields at the start of each chunk.
//!
//! | Field | Bytes | Present |
//! |---|---|---|
//! | the part's number | 4 | in a multi-part file |
//! | the top row | 4 | for scan lines |
//! | the tile's column and row, the level's x and y | 4 each | for tiles |
//! | the size of the data | 4 | in a flat part |
//! | the three [`Sizes`] | 8 each | in a deep part |

use crate::base::error::Result;
use crate::format::header::Header;
use crate::format::header::fields::{Fields, put};

/// The sizes that a leader declares. Only deep chunks have `table` and `raw`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sizes {
    /// The stored table of sample counts.
    pub table: u64,
    /// The stored samples.
    pub data: u64,
    /// The samples once decoded.
    pub raw: u64,
}

impl Sizes {
    pub fn flat(data: usize) -> Self {
        Self { data: data as u64, ..Self::default() }
    }

    /// The bytes that follow the leader.
    pub fn stored(self) -> u64 {
        self.table.saturating_add(self.data)
    }
}

pub(crate) struct Leader {
    /// Counts all parts of the file, those of unknown types too.
    pub part: u32,
    /// See [`Grid::place`](super::Grid::place).
    pub place: [i32; 4],
    pub sizes: Sizes,
}

/// Which fields the leaders of a part have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LeaderFormat {
    multi_part: bool,
    coordinates: usize,
    deep: bool,
}

impl LeaderFormat {
    /// That of a deep tile in a multi-part file.
    pub const LONGEST: usize = 44;

    pub fn new(header: &Header, multi_part: bool) -> Self {
        Self {
            multi_part,
            coordinates: if header.tiles().is_some() { 4 } else { 1 },
            deep: header.is_deep(),
        }
    }

    pub fn length(self) -> usize {
        4 * (usize::from(self.multi_part) + self.coordinates) + if self.deep { 24 } else { 4 }
    }

    pub fn parse(self, bytes: &[u8]) -> Result<Leader> {
        let mut fields = Fields(bytes);
        let part = if self.multi_part { fields.get()? } else { 0 };
        let mut place = [0; 4];
        for coordinate in &mut place[..self.coordinates] {
            *coordinate = fields.get()?;
        }
        let [table, data, raw] =
            if self.deep { fields.get()? } else { [0, fields.get::<u32>()?.into(), 0] };
        Ok(Leader { part, place, sizes: Sizes { table, data, raw } })
    }

    pub fn write(self, leader: &Leader, out: &mut Vec<u8>) {
        if self.multi_part {
            put(out, leader.part);
        }
        leader.place[..self.coordinates].iter().for_each(|&coordinate| put(out, coordinate));
        let Sizes { table, data, raw } = leader.sizes;
        if self.deep { put(out, [table, data, raw]) } else { put(out, data as u32) }
    }

    /// How messages name a place.
    pub fn describe(self, leader: &Leader) -> String {
        let [x, y, level_x, level_y] = leader.place;
        let place = match self.coordinates {
            1 => format!("row {x}"),
            _ => format!("tile ({x}, {y}) of level ({level_x}, {level_y})"),
        };
        if self.multi_part { format!("{place} of part {}", leader.part) } else { place }
    }
}
