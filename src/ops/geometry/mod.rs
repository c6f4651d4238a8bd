//! Operations that move pixels.

pub(crate) mod auto_crop;
pub(crate) mod crop;
pub(crate) mod flip;
#[cfg(feature = "processing")]
mod place;
#[cfg(feature = "processing")]
pub(crate) mod resize;
mod translate;
#[cfg(feature = "processing")]
pub(crate) mod turn;
