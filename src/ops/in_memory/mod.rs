//! The short forms that run an operation on layers in memory.
//!
//! Most hand it to [`whole::apply`](crate::pipeline::whole::apply). Those that work in place or into the caller's
//! memory call its kernel directly, so that they allocate nothing.

mod channels;
mod deep_layer;
mod image;
mod layer;
#[cfg(feature = "processing")]
mod processing;
mod write;
