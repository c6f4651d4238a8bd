//! Operations that make one layer of several, or a matte of many channels.

pub(crate) mod cryptomatte;
pub(crate) mod merge;
