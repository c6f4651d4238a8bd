//! Headers.

mod channel;
mod compression;

pub use channel::ChannelInfo;
pub use compression::Compression;
