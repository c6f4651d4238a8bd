//! How pixels lie in the caller's memory.

use crate::error::{Result, ensure};

/// How the samples of a rectangle of pixels lie in a slice. That must have exactly their number, which
/// catches a miscounted channel; only with strides may it be longer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Pixel after pixel, each with all its channels: `RGBRGB…`.
    #[default]
    Interleaved,
    /// Channel after channel, each a whole plane: `RR…GG…BB…`.
    Planar,
    /// Any other arrangement in rows. Distances count elements of the slice, and what lies between
    /// the samples is not touched.
    Strided {
        /// From a sample to that of the next pixel.
        pixel: usize,
        /// From a sample to that of the row below. If negative, the slice starts with the bottom row.
        row: isize,
        /// From a sample to that of the next channel.
        channel: usize,
    },
}

/// A layout that is known to fit its slice. Distances count samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strides {
    pub pixel: usize,
    pub row: usize,
    pub channel: usize,
    pub bottom_up: bool,
}

/// The length from the first to the last of `count` runs that start `stride` apart.
pub(crate) fn span(count: usize, stride: usize, run: usize) -> usize {
    if count == 0 || run == 0 { 0 } else { (count - 1).saturating_mul(stride).saturating_add(run) }
}

impl Layout {
    pub(crate) fn resolve(
        self,
        (width, height, channels): (usize, usize, usize),
        length: usize,
    ) -> Result<Strides> {
        let (pixel, row, channel) = match self {
            Self::Interleaved => (channels, width.saturating_mul(channels), 1),
            Self::Planar => (1, width, width.saturating_mul(height)),
            Self::Strided { pixel, row, channel } => (pixel, row.unsigned_abs(), channel),
        };
        let needed = span(channels, channel, span(height, row, span(width, pixel, 1)));
        ensure!(
            needed == length || (needed < length && matches!(self, Self::Strided { .. })),
            Argument,
            "the buffer has {length} samples, but {width} x {height} pixels of {channels} channels need {needed}"
        );
        // A stride that is never taken may be anything, even too large to multiply.
        let taken =
            |count: usize, stride: usize, unused: usize| if count > 1 { stride } else { unused };
        Ok(Strides {
            pixel: taken(width, pixel, if channel == 1 { channels } else { 1 }),
            row: taken(height, row, length),
            channel: taken(channels, channel, length),
            bottom_up: matches!(self, Self::Strided { row: ..0, .. }),
        })
    }
}
