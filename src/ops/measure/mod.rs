//! Operations that give numbers instead of pixels.

pub(crate) mod bounds;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod difference;
pub(crate) mod statistics;
