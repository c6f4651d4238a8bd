//! Operations on deep samples.

pub(crate) mod flatten;
mod fog;
pub(crate) mod merge;
pub(crate) mod samples;
mod sweep;
pub(crate) mod tidy;
