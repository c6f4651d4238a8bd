//! Samples in memory: their three types, untyped storage, and strided borrows of it.

pub(crate) mod buffer;
pub(crate) mod filter;
pub(crate) mod layout;
pub(crate) mod plane;
pub(crate) mod sample;
