//! The container: headers and what they mean, chunks and the offset tables that find them.

pub(crate) mod chunk;
pub(crate) mod header;
