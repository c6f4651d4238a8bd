//! The operations. Each has one file, with its [`Operation`](crate::Operation) or measurement, the method of
//! [`Rewrite`](crate::Rewrite) that plans it, and the short forms that run it on layers in memory.

pub(crate) mod channels;
pub(crate) mod colour;
pub(crate) mod composite;
pub(crate) mod deep;
pub(crate) mod geometry;
mod map;
pub(crate) mod measure;

pub use channels::shuffle::Shuffle;
pub use composite::cryptomatte::Cryptomatte;
pub use geometry::auto_crop::CropWindow;
pub use measure::compare::{ChannelDifference, Comparison};
pub use measure::statistics::Statistics;
