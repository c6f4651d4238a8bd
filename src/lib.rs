//! Reads, writes and processes OpenEXR images: all 14 codecs, tiles and levels, multi-part files and
//! deep data, with SIMD and threads and no `unsafe`.
//!
//! **The caller owns the memory, and rows are the unit of work.** Every way to reach pixels has a form
//! that borrows them or fills your buffer.
//!
//! ```
//! use exrkit::Image;
//!
//! let mut image = Image::read("test-images/scene-zip.exr")?;
//! let brightest = image.rgb()?.pixels::<f32, 3>()?.flatten().fold(0.0, f32::max);
//! image.rgb_mut()?.update_pixels(|rgb: [f32; 3]| rgb.map(|value| value / brightest))?;
//!
//! let layer = image.layer(0)?;
//! let bounds = layer.nonzero_bounds(&["@alpha"])?.expect("something is opaque");
//! let mut file = Vec::new();
//! Image::from(layer.crop(bounds)?).write(&mut file)?;
//! # Ok::<(), exrkit::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | get or store a plain picture | [`read_rgba`], [`write_rgba`], [`write_rgba_from_fn`] |
//! | hold a whole file and work on it | [`Image`], [`Layer`], [`DeepLayer`], [`Channel`] |
//! | go over pixels, change them, or copy them to and from your buffers | [`Image::rgb`], [`Image::pass`], [`View`], [`ViewMut`], [`Layer::from_pixels`] |
//! | decode a region or some channels into your own buffer | [`Reader`], [`Selection`], [`Picture`] |
//! | decode channels of several parts, by name or role, into one buffer | [`Reader::stack`] |
//! | play frame after frame in the same memory | [`Reader::read_image_into`], [`Scratch`] |
//! | read from an object store, or in async code | [`ReadAt`], [`Reader::from_prefix`] |
//! | write rows or tiles as they are made | [`Writer`], [`SharedWriter`] |
//! | choose the threads | [`Threads`] |
//! | change a file that does not fit in memory, or only its attributes | [`Rewrite`] |
//! | resize, convert colours, composite, make textures or get mattes | `Layer::resize`, `convert_colour`, `over`, `texture`, `Image::matte` |
//! | stream pixels through code of your own | [`Operation`] |
//! | tell colour from ids and data; find views and colour spaces | [`Header::meanings`], [`Role`], [`ColourSpace`] |
//! | read files that are damaged or untrusted | [`ReadOptions`], [`Limits`], [`Warning`] |
//!
//! **Channels are sorted by name, as in the file, so RGBA is `A B G R`** unless you name them or ask for
//! [`rgba`](Layer::rgba).
//!
//! Positions in a file are [`Rect`]s, which may be negative. Pixel accessors take `usize` offsets from
//! a layer's corner. Whatever a file or a name can get wrong is an [`Error`]; only an offset out of
//! range or a buffer of the wrong length in those accessors panics.
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `rayon` | yes | by default as many threads as the caller's rayon pool has, rather than one; work on such a pool |
//! | `zstd` | yes | the ZSTD codec, through the only C code |
//! | `htj2k` | yes | HTJ2K256, HTJ2K32 and LJ2K |
//! | `processing` | yes | resizing, colour conversion, compositing, turns, repair, textures, mattes of whole files and writing chroma |
//! | `image` | no | `ExrDecoder`, `ExrEncoder`, `register_with_image` and `Layer::from_dynamic_image` for the `image` crate |
//! | `ndarray` | no | planes as `ArrayView2`, and `Channel::from_array` |
//!
//! The last two stay with `image` 0.25 and `ndarray` 0.17. Support for a later version of either
//! would be a new feature.

#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations, clippy::missing_errors_doc)]

#[cfg(target_endian = "big")]
compile_error!("exrkit views file bytes as samples, which needs a little-endian target");

// Each folder uses only those above it here; see `docs/architecture.md`.
mod base;

mod pixels;

mod io;

mod format;

mod codec;

mod transfer;

mod read;

mod write;

mod image;

mod pipeline;

mod ops;

mod picture;

mod interop;

pub use bytes::Bytes;
pub use half::f16;
pub use smallvec::SmallVec;

pub use crate::base::error::{Error, ErrorKind, Result};
pub use crate::base::geometry::Rect;
pub use crate::base::level::Level;
pub use crate::base::limits::Limits;
pub use crate::base::parallel::Threads;
pub use crate::base::text::Text;
pub use crate::base::warning::{Warning, WarningKind};
pub use crate::format::chunk::Chunk;
pub use crate::format::header::meaning::Curve;
pub use crate::format::header::{
    Attribute, ChannelInfo, Chromaticities, ColourSpace, Compression, DeepState, EnvironmentMap,
    Header, IdGroup, IdLifetime, IdManifest, KeyCode, LevelMode, LineOrder, Meaning, Role,
    Rounding, Thumbnail, Tiles, TimeCode, Value,
};
pub use crate::image::{
    Channel, DeepBuilder, DeepLayer, DeepSamples, EnumeratePixels, HeaderMut, Image, Layer, Part,
    Pixels, Row, Rows, Samples, View, ViewMut,
};
#[cfg(feature = "image")]
pub use crate::interop::{ExrDecoder, ExrEncoder, ImportOptions, register_with_image};
pub use crate::io::{Fetched, ReadAt, Sink, Source, TemporaryFiles};
pub use crate::ops::{
    ChannelDifference, CompareOptions, Comparison, CropOptions, CropWindow, Cryptomatte, Matching,
    Shuffle, Statistics,
};
#[cfg(feature = "processing")]
pub use crate::ops::{
    ColourConversion, CryptomatteBuilder, Matte, MatteObject, Repair, Repairs, Resize, Texture,
    Turn,
};
pub use crate::picture::{
    ChannelStack, Content, Picture, PictureKind, Preview, PreviewOptions, PreviewSample, Rgba,
    read_rgba, write_rgb, write_rgb_from_fn, write_rgba, write_rgba_from_fn,
};
pub use crate::pipeline::{Inputs, Operation, Output, Rewrite};
pub use crate::pixels::buffer::Buffer;
pub use crate::pixels::filter::{Filter, Wrap};
pub use crate::pixels::layout::Layout;
pub use crate::pixels::plane::{Plane, PlaneMut, PlaneRows, PlaneRowsMut};
pub use crate::pixels::sample::{Element, Sample, SampleOrPixel, SampleType, SampleValue, Scalar};
pub use crate::read::{Bands, Destination, Opening, OwnedSelection, PartSize, Reader, Selection};
pub use crate::transfer::options::{ConvertOptions, ReadOptions, Scratch, WriteOptions};
pub use crate::write::{ChannelData, SharedWriter, Writer};

/// Runs the code in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/memory.md")]
#[doc = include_str!("../docs/codecs.md")]
#[doc = include_str!("../docs/robustness.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/operations.md")]
#[doc = include_str!("../docs/deep.md")]
#[doc = include_str!("../docs/meaning.md")]
#[cfg_attr(feature = "processing", doc = include_str!("../docs/processing.md"))]
struct Manual;
