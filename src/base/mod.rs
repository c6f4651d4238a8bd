//! Small tools that know nothing of pixels or files.

pub(crate) mod error;
pub(crate) mod geometry;
pub(crate) mod glob;
pub(crate) mod level;
pub(crate) mod limits;
pub(crate) mod memory;
pub(crate) mod parallel;
pub(crate) mod progress;
#[cfg(test)]
pub(crate) mod random;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod suggest;
pub(crate) mod text;
pub(crate) mod warning;
