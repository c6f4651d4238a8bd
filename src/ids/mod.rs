//! The names behind numeric ids: ID manifests and Cryptomatte.

mod cryptomatte;
mod manifest;

pub use cryptomatte::Cryptomatte;
pub use manifest::{IdGroup, IdLifetime, IdManifest};
