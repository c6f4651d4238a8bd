//! Operations that make one layer of several, or several of one.

#[cfg(feature = "processing")]
mod blend;
pub(crate) mod merge;
#[cfg(feature = "processing")]
mod pairing;
#[cfg(feature = "processing")]
mod side;
pub(crate) mod split;
