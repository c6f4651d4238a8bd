//! Reads, writes and processes OpenEXR images.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("exrkit views file bytes as samples, which needs a little-endian target");

mod buffer;
mod chunk;
mod codec;
mod error;
mod geometry;
mod header;
mod ids;
mod image;
mod interop;
mod io;
mod layout;
mod limits;
mod memory;
mod ops;
mod options;
mod parallel;
mod picture;
mod plane;
mod progress;
mod read;
mod rewrite;
mod sample;
mod simd;
mod target;
mod text;
mod warning;
mod worker;
mod write;

pub use bytes::Bytes;
pub use half::f16;
pub use smallvec::SmallVec;

pub use crate::buffer::Buffer;
pub use crate::chunk::Chunk;
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::geometry::Rect;
pub use crate::header::{
    Attribute, ChannelInfo, Chromaticities, Compression, DeepState, EnvironmentMap, Header,
    KeyCode, Level, LevelMode, LineOrder, Rounding, Thumbnail, Tiles, TimeCode, Value,
};
pub use crate::ids::{Cryptomatte, IdGroup, IdLifetime, IdManifest};
pub use crate::image::{
    Channel, DeepBuilder, DeepLayer, DeepSamples, HeaderMut, Image, Layer, Part, Row, Rows,
    Samples, View, ViewMut,
};
#[cfg(feature = "image")]
pub use crate::interop::{ExrDecoder, ExrEncoder, register_with_image};
pub use crate::io::{Sink, Source};
pub use crate::layout::Layout;
pub use crate::limits::Limits;
pub use crate::ops::{ChannelError, Comparison, Shuffle, Statistics, Windows};
pub use crate::options::{ReadOptions, Scratch, WriteOptions};
pub use crate::picture::{
    Picture, PictureKind, Rgba, read_rgba, write_rgb, write_rgb_with, write_rgba, write_rgba_with,
};
pub use crate::plane::{Plane, PlaneMut, PlaneRows, PlaneRowsMut};
pub use crate::read::{Bands, Reader, Selection};
pub use crate::rewrite::Rewrite;
pub use crate::sample::{Element, Sample, SampleType, SampleValue, Scalar};
pub use crate::text::Text;
pub use crate::warning::{Warning, WarningKind};
pub use crate::write::Writer;
