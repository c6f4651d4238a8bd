//! Bridges to other crates, each behind the feature of its name.

#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;

#[cfg(feature = "image")]
pub use self::image::{ExrDecoder, ExrEncoder, ImportOptions, register_with_image};
