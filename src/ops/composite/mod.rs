//! Operations that make one layer of several, several of one, or a matte of many channels.

pub(crate) mod cryptomatte;
pub(crate) mod merge;
pub(crate) mod split;
