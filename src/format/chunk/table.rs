//! Offset tables, and how to rebuild them.
//!
//! A writer fills the tables in last, so those of an unfinished file are zero. The chunks can still
//! be found, since each says which it is and how long.
//!
//! ```text
//! | headers | table of part 0 | table of part 1 | leader, data | leader, data | ...
//!           ^ start                             ^ end()
//! ```
//!
//! An entry is 8 bytes: the position in the file of a chunk's leader. The entries are in the order of
//! the chunks' indices, whatever the order of the chunks themselves.

use super::{Grid, Leader, LeaderFormat};
use crate::base::error::{Result, ensure};
use crate::base::memory::{reserve, zeroed};
use crate::format::header::Header;
use crate::format::header::parse::{Declared, Headers};
use crate::io::{Cursor, Input};

/// A readable part, as the tables and the leaders know it.
pub(crate) struct PartChunks {
    /// Counts all parts of the file, those of unknown types too.
    pub number: u32,
    pub grid: Grid,
    pub leader_format: LeaderFormat,
    /// Where its entries start among those of all parts.
    pub first: usize,
}

/// What the headers say about the chunks.
pub(crate) struct Directory {
    pub parts: Vec<PartChunks>,
    multi_part: bool,
    /// The position of the first table.
    start: u64,
    entries: u64,
}

/// The positions of the chunks of all parts. That of a chunk that was not found is 0.
pub(crate) struct Table {
    pub offsets: Vec<u64>,
    /// The same, sorted.
    ascending: Vec<u64>,
    /// Not known for a stream, unless that ends before some chunk.
    file_size: Option<u64>,
    pub rebuilt: bool,
}

impl Table {
    /// The position of whichever chunk comes next in the file.
    pub fn after(&self, position: u64) -> Option<u64> {
        self.ascending.get(self.ascending.partition_point(|&offset| offset <= position)).copied()
    }

    /// Whether several chunks are said to be at `position`.
    pub fn is_repeated(&self, position: u64) -> bool {
        let first = self.ascending.partition_point(|&offset| offset < position);
        self.ascending.get(first + 1) == Some(&position)
    }

    /// Where a chunk at `position` ends at the latest.
    pub fn end_of(&self, position: u64) -> Option<u64> {
        self.after(position).into_iter().chain(self.file_size).min()
    }

    fn new(offsets: Vec<u64>, file_size: Option<u64>, rebuilt: bool) -> Result<Self> {
        let mut ascending = Vec::new();
        reserve(&mut ascending, offsets.len())?;
        ascending.extend(&offsets);
        ascending.sort_unstable();
        Ok(Self { offsets, ascending, file_size, rebuilt })
    }
}

impl Directory {
    pub fn new(
        Headers { parts: declared, multi_part }: Headers,
        start: u64,
    ) -> (Self, Vec<Header>) {
        let mut parts = Vec::new();
        let mut headers = Vec::new();
        let mut entries = 0u64;
        for (number, part) in (0..).zip(declared) {
            match part {
                Declared::Unknown { chunks } => entries += chunks as u64,
                Declared::Known(header) => {
                    let grid = Grid::new(&header);
                    let leader_format = LeaderFormat::new(&header, multi_part);
                    let first = entries as usize;
                    entries += grid.count as u64;
                    parts.push(PartChunks { number, grid, leader_format, first });
                    headers.push(header);
                }
            }
        }
        (Self { parts, multi_part, start, entries }, headers)
    }

    /// The position after the last table.
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.entries.saturating_mul(8))
    }

    /// Reads the tables, and rebuilds them if an entry cannot be right.
    pub fn load(&self, input: &dyn Input, expects_damage: bool) -> Result<Table> {
        input
            .require(self.start, self.end() - self.start)
            .map_err(|error| error.at("offset table"))?;
        let mut offsets: Vec<u64> = zeroed(usize::try_from(self.entries).unwrap_or(usize::MAX))?;
        input.read_at(self.start, bytemuck::cast_slice_mut(&mut offsets))?;
        let file_size = match input.is_stream() {
            false => Some(input.length_up_to(u64::MAX)?),
            // A stream is read ahead only for a reason, since it then has to be kept.
            true if !expects_damage && self.are_in_order(&offsets) => None,
            // Its last chunk is far enough, and a socket may stay open after that.
            true => {
                let last = offsets.iter().copied().max().unwrap_or(0);
                Some(input.length_up_to(last.saturating_add(1))?).filter(|&size| size <= last)
            }
        };
        let body = self.end()..file_size.unwrap_or(u64::MAX);
        if offsets.iter().all(|offset| body.contains(offset)) {
            return Table::new(offsets, file_size, false);
        }
        // Entries past the end are kept, since they may be right for a file that was cut short.
        offsets.iter_mut().filter(|offset| **offset < body.start).for_each(|offset| *offset = 0);
        let old = Table::new(offsets, file_size, false)?;
        let mut found = self.walk(input, body.start, &old)?;
        for (found, &old) in found.iter_mut().zip(&old.offsets).filter(|(found, _)| **found == 0) {
            *found = old;
        }
        let rebuilt = found != old.offsets;
        Table::new(found, file_size, rebuilt)
    }

    /// Whether each part's chunks are said to lie in increasing or in decreasing line order.
    fn are_in_order(&self, offsets: &[u64]) -> bool {
        self.parts.iter().all(|PartChunks { grid, first, .. }| {
            let ascends = |decreasing| {
                let indices = (0..grid.count).map(|nth| grid.nth_in_file(nth, decreasing));
                indices.map(|index| offsets[first + index]).is_sorted()
            };
            ascends(false) || ascends(true)
        })
    }

    /// Steps from chunk to chunk and files each under its own leader. Old entries bridge any gaps.
    fn walk(&self, input: &dyn Input, start: u64, old: &Table) -> Result<Vec<u64>> {
        let mut found: Vec<u64> = zeroed(old.offsets.len())?;
        let mut cursor = Cursor::new(input);
        let mut next = Some(start);
        while let Some(position) = next {
            cursor.seek(position);
            let end = match self.identify(cursor.peek(LeaderFormat::LONGEST)?) {
                Some((entry, length)) if found[entry] == 0 => {
                    found[entry] = position;
                    position.checked_add(length)
                }
                _ => None,
            };
            next = end.or_else(|| old.after(position));
        }
        Ok(found)
    }

    /// The entry and the length of the chunk that starts with these bytes.
    pub fn identify(&self, bytes: &[u8]) -> Option<(usize, u64)> {
        let number = if self.multi_part { u32::from_le_bytes(*bytes.first_chunk()?) } else { 0 };
        let part =
            &self.parts[self.parts.binary_search_by_key(&number, |part| part.number).ok()?];
        let leader = part.leader_format.parse(bytes).ok()?;
        let length = leader.sizes.stored().checked_add(part.leader_format.length() as u64)?;
        Some((part.first + part.grid.index_at(leader.place)?, length))
    }
}

impl PartChunks {
    /// The leader at the start of `bytes`, which must be that of chunk `index`.
    pub fn leader(&self, index: usize, bytes: &[u8]) -> Result<Leader> {
        let found = self.leader_format.parse(bytes)?;
        let expected =
            Leader { part: self.number, place: self.grid.place(index), sizes: found.sizes };
        ensure!(
            (found.part, found.place) == (expected.part, expected.place),
            Invalid,
            "it claims to be {}, but should be {}",
            self.leader_format.describe(&found),
            self.leader_format.describe(&expected)
        );
        Ok(found)
    }
}
