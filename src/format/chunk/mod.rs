//! Chunks: the independent pieces in which a part's pixels are stored.
//!
//! A chunk is a few scan lines or one tile. It starts with a small leader that says where it belongs
//! and how long it is. Each part has a table of its chunks' positions in the file.

mod grid;
mod leader;
mod table;

use std::fmt;

pub(crate) use grid::{Grid, LevelGrid};
pub(crate) use leader::{Leader, LeaderFormat, Sizes};
pub(crate) use table::{Directory, PartChunks, Table};

use crate::format::header::Header;

/// A chunk as it is stored, for moving pixels between files without decoding them.
#[derive(Clone)]
pub struct Chunk {
    pub(crate) index: usize,
    pub(crate) sizes: Sizes,
    pub(crate) bytes: Vec<u8>,
    /// That of the part that it was read from.
    pub(crate) origin: Option<Header>,
}

impl Chunk {
    /// A chunk of a flat part, from its place in the offset table and its compressed bytes. A
    /// writer takes them on trust.
    pub fn new(index: usize, bytes: Vec<u8>) -> Self {
        Self { index, sizes: Sizes::flat(bytes.len()), bytes, origin: None }
    }

    /// Its place in the part's offset table: level by level, row by row, from left to right.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The compressed bytes. Those of a deep chunk start with its table of sample counts.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl PartialEq for Chunk {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.sizes, &self.bytes) == (other.index, other.sizes, &other.bytes)
    }
}

impl Eq for Chunk {}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Chunk({}, {} bytes)", self.index, self.bytes.len())
    }
}
