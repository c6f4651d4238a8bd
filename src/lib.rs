//! Reads, writes and processes OpenEXR images.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("exrkit views file bytes as samples, which needs a little-endian target");

mod codec;
mod error;
mod geometry;
mod header;
mod memory;
mod sample;
mod simd;
mod text;

pub use error::{Error, ErrorKind, Result};
pub use geometry::Rect;
pub use half::f16;
pub use header::{ChannelInfo, Compression};
pub use sample::SampleType;
pub use text::Text;
