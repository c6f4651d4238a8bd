//! Operations on deep samples.

pub(crate) mod flatten;
pub(crate) mod merge;
pub(crate) mod samples;
pub(crate) mod tidy;
