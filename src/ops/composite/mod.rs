//! Operations that make one layer of several, or several of one.

#[cfg(feature = "processing")]
mod blend;
pub(crate) mod merge;
#[cfg(feature = "processing")]
mod pairing;
pub(crate) mod split;
