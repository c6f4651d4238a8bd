//! The library through its public API. One binary, so that it is linked once.

mod attributes;
mod broadcasting;
mod channels;
mod common;
mod cropping;
mod damage;
mod deep;
mod embedding;
mod fixtures;
mod interop;
mod io;
mod layout;
mod levels;
mod limits;
mod meaning;
mod memory;
mod passes;
mod pictures;
mod pipeline;
mod pixels;
#[cfg(feature = "processing")]
mod processing;
mod promises;
mod raw;
mod recovery;
mod regions;
mod sinks;
mod stacks;
mod views;
mod writer_turns;
mod writing;
