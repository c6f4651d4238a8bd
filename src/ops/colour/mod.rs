//! Operations that change colours and other values.

pub(crate) mod chroma;
#[cfg(feature = "processing")]
mod clamp;
#[cfg(feature = "processing")]
pub(crate) mod convert;
pub(crate) mod curve;
pub(crate) mod grade;
pub(crate) mod matrix;
#[cfg(feature = "processing")]
pub(crate) mod repair;
