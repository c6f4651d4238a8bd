//! Operations that choose, name and retype channels.

pub(crate) mod arrange;
#[cfg(feature = "processing")]
pub(crate) mod choice;
mod codec;
pub(crate) mod convert;
pub(crate) mod patterns;
pub(crate) mod rename;
pub(crate) mod select;
pub(crate) mod shuffle;
