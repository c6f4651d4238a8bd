//! Operations that give numbers instead of pixels.

pub(crate) mod bounds;
pub(crate) mod compare;
pub(crate) mod statistics;
