//! The operations. Each has one file, with its [`Operation`](crate::Operation) or measurement and the method of
//! [`Rewrite`](crate::Rewrite) that plans it. Their short forms on layers are together in [`in_memory`].

pub(crate) mod channels;
pub(crate) mod colour;
pub(crate) mod composite;
pub(crate) mod deep;
pub(crate) mod geometry;
mod in_memory;
mod map;
pub(crate) mod matte;
pub(crate) mod measure;
#[cfg(feature = "processing")]
mod texture;

pub use channels::shuffle::Shuffle;
pub use geometry::auto_crop::{CropOptions, CropWindow};
pub use matte::Cryptomatte;
pub use measure::compare::{ChannelDifference, CompareOptions, Comparison, Matching};
pub use measure::statistics::Statistics;
#[cfg(feature = "processing")]
pub use {
    colour::convert::ColourConversion,
    colour::repair::{Repair, Repairs},
    geometry::resize::Resize,
    geometry::turn::Turn,
    matte::builder::CryptomatteBuilder,
    matte::extract::{Matte, MatteObject},
    texture::Texture,
};
