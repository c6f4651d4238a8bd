//! Bounds on what a file may ask for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::error::{Result, ensure};

/// Bounds on what a file may ask of a reader, and of all that is made from it. The defaults admit anything
/// that a studio makes; a service that takes uploads should start from [`untrusted`](Self::untrusted).
///
/// ```
/// let mut limits = exrkit::Limits::untrusted();
/// limits.dimension = 4096;
/// let options = exrkit::ReadOptions::new().limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes in all headers together, and in the copies of attributes that a job writes. The default is 1 GiB.
    pub header_bytes: u64,
    /// The bytes in one attribute. The default is 512 MiB.
    pub attribute_bytes: u64,
    /// The parts in a file. The default is 65,536.
    pub parts: u64,
    /// The channels in a part. The default is 32,767, the most that can be written.
    pub channels: u64,
    /// The width and the height of a data window that is read or made, and of a preview. The default is 1,048,576.
    pub dimension: u64,
    /// The deep samples in the chunks of one level that one call reads. The default is 2³².
    pub deep_samples: u64,
    /// The bytes of pixels that one call allocates, that one chunk holds, and that a job adds by padding or enlarging.
    /// It also bounds a stream that is kept in memory, expanded ID manifests, copies of attributes, and the
    /// pieces of a deep pixel. The default is 64 GiB.
    pub memory: u64,
    /// The pixels that are decoded or added in all calls on one [`Reader`](crate::Reader), with those of
    /// other files that go into the same pass. A pixel counts once for
    /// every 16 bytes that its channels take, a deep sample as eight pixels, and a chunk as at
    /// least 64. By default there is no limit.
    pub pixels: u64,
    /// The bytes that one call writes, to all its files together. By default there is no limit.
    pub output_bytes: u64,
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
            pixels: u64::MAX,
            output_bytes: u64::MAX,
        }
    }
}

impl Limits {
    /// Limits for files from strangers, under which any file is done or refused within seconds. They admit
    /// RGBA of 4K in floats.
    ///
    /// | `memory` | `pixels` | `output_bytes` | `dimension` | `parts` | `channels` | `deep_samples` | `header_bytes`, `attribute_bytes` |
    /// |---|---|---|---|---|---|---|---|
    /// | 256 MiB | 2²⁵ | 512 MiB | 16,384 | 256 | 1,024 | 2²² | 8 MiB |
    pub fn untrusted() -> Self {
        Self {
            header_bytes: 8 << 20,
            attribute_bytes: 8 << 20,
            parts: 256,
            channels: 1024,
            dimension: 1 << 14,
            deep_samples: 1 << 22,
            memory: 256 << 20,
            pixels: 1 << 25,
            output_bytes: 512 << 20,
        }
    }

    /// What all calls on one source share.
    pub(crate) fn for_pixels(&self) -> Allowance {
        Allowance::new(self.pixels, "pixels in the job")
    }

    /// What the files of one job share.
    pub(crate) fn for_output(&self) -> Arc<Allowance> {
        Arc::new(Allowance::new(self.output_bytes, "bytes of output"))
    }

    /// The lower of each.
    pub(crate) fn lower(self, other: Self) -> Self {
        Self {
            header_bytes: self.header_bytes.min(other.header_bytes),
            attribute_bytes: self.attribute_bytes.min(other.attribute_bytes),
            parts: self.parts.min(other.parts),
            channels: self.channels.min(other.channels),
            dimension: self.dimension.min(other.dimension),
            deep_samples: self.deep_samples.min(other.deep_samples),
            memory: self.memory.min(other.memory),
            pixels: self.pixels.min(other.pixels),
            output_bytes: self.output_bytes.min(other.output_bytes),
        }
    }
}

/// What counts as one pixel towards [`Limits::pixels`]: four floats.
const BYTES_OF_A_PIXEL: u64 = 16;

/// Deep samples are sorted, split and merged.
pub(crate) const PIXELS_OF_A_DEEP_SAMPLE: u64 = 8;

/// Setting up a chunk takes at least as long as this many pixels do.
const LEAST_PIXELS_OF_A_CHUNK: u64 = 64;

/// What some pixels of this many bytes each, in some chunks, count towards [`Limits::pixels`].
pub(crate) fn counted_pixels(pixels: u64, pixel_bytes: usize, chunks: u64) -> u64 {
    let by_bytes = pixels.saturating_mul((pixel_bytes as u64).div_ceil(BYTES_OF_A_PIXEL));
    by_bytes.max(chunks.saturating_mul(LEAST_PIXELS_OF_A_CHUNK))
}

/// A limit on a total, which threads draw on.
#[derive(Debug)]
pub(crate) struct Allowance {
    limit: u64,
    spent: AtomicU64,
    /// The unit, for messages.
    what: &'static str,
}

impl Allowance {
    pub fn new(limit: u64, what: &'static str) -> Self {
        Self { limit, spent: AtomicU64::new(0), what }
    }

    /// Fails if this much more could not be spent.
    pub fn check(&self, more: u64) -> Result<()> {
        within(self.spent.load(Relaxed).saturating_add(more), self.limit, self.what)
    }

    /// What is refused is not spent.
    pub fn spend(&self, more: u64) -> Result<()> {
        let total = |spent: u64| spent.saturating_add(more);
        let fitting = |spent| Some(total(spent)).filter(|&total| total <= self.limit);
        let (Ok(before) | Err(before)) = self.spent.fetch_update(Relaxed, Relaxed, fitting);
        within(total(before), self.limit, self.what)
    }
}

pub(crate) fn within(found: u64, limit: u64, what: &str) -> Result<()> {
    ensure!(found <= limit, Limit, "too large: {found} {what}, but the limit is {limit}");
    Ok(())
}
