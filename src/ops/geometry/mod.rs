//! Operations that move pixels.

pub(crate) mod auto_crop;
pub(crate) mod crop;
pub(crate) mod flip;
mod translate;
