//! Bounds on what a file may ask for.

use crate::base::error::{Result, ensure};

/// Bounds on what a file may ask of a reader. The defaults admit anything that a studio makes; a
/// service that takes uploads should lower `memory`.
///
/// ```
/// let mut limits = exrkit::Limits::default();
/// limits.memory = 1 << 30;
/// let options = exrkit::ReadOptions::new().limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes in all headers together. The default is 1 GiB.
    pub header_bytes: u64,
    /// The bytes in one attribute. The default is 512 MiB.
    pub attribute_bytes: u64,
    /// The parts in a file. The default is 65,536.
    pub parts: u64,
    /// The channels in a part. The default is 32,767, the most that can be written.
    pub channels: u64,
    /// The width and the height of a data window. The default is 1,048,576.
    pub dimension: u64,
    /// The deep samples in the chunks of one level that one call reads. The default is 2³².
    pub deep_samples: u64,
    /// The bytes of pixels that one call allocates, and that one chunk holds; and the bytes of a stream
    /// that are kept in memory. The default is 64 GiB.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            header_bytes: 1 << 30,
            attribute_bytes: 512 << 20,
            parts: 1 << 16,
            channels: 32_767,
            dimension: 1 << 20,
            deep_samples: 1 << 32,
            memory: 64 << 30,
        }
    }
}

pub(crate) fn within(found: u64, limit: u64, what: &str) -> Result<()> {
    ensure!(found <= limit, Limit, "too large: {found} {what}, but the limit is {limit}");
    Ok(())
}
