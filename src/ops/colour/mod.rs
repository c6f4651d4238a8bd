//! Operations that change colours.

pub(crate) mod grade;
