//! Operations on deep samples.

pub(crate) mod merge;
pub(crate) mod tidy;
