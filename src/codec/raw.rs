//! Raw chunks: rows one after another, line by line and within a line channel by channel.

use super::{Decode, Encode, Packed, Rows, RowsMut, Settings, Shape};
use crate::base::error::{Result, error};

/// Copies the wanted rows out of exactly `shape.raw_size()` bytes.
pub(crate) fn unpack(shape: &Shape, mut raw: &[u8], rows: &mut [Option<RowsMut>]) {
    for row in shape.rows() {
        let bytes;
        (bytes, raw) = raw.split_at(row.bytes());
        if let Some(rows) = &mut rows[row.channel] {
            rows.row(row.index).copy_from_slice(bytes);
        }
    }
}

/// Appends the rows to `raw`.
pub(crate) fn pack(shape: &Shape, rows: &[Rows], raw: &mut Vec<u8>) {
    for row in shape.rows() {
        raw.extend_from_slice(rows[row.channel].row(row.index));
    }
}

/// The codec that never shrinks a chunk, so that all of them are raw.
pub(super) struct Uncompressed;

impl Decode for Uncompressed {
    fn decode(&mut self, _: usize, chunk: &Packed, _: &mut [Option<RowsMut>]) -> Result<()> {
        let found = chunk.payload.len();
        let needed = chunk.shape.raw_size();
        Err(error!(Invalid, "{found} bytes stored, but its uncompressed pixels take {needed}"))
    }
}

impl Encode for Uncompressed {
    fn encode(&mut self, _: &Shape, _: &[Rows], _: &Settings, _: &mut Vec<u8>) -> Result<bool> {
        Ok(false)
    }
}
