//! How pixels lie in the caller's memory.

use crate::base::error::{Result, ensure};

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
    /// Any other arrangement. Distances count samples, and what lies between the samples
    /// is not touched. Planes in column-major order have `pixel: height, row: 1`.
    Strided {
        /// From a sample to that of the next pixel.
        pixel: usize,
        /// From a sample to that of the row below. If negative, the slice starts with the bottom row.
        row: isize,
        /// From a sample to that of the next channel.
        channel: usize,
    },
    /// [`Strided`](Self::Strided) where any distance may be negative, as in a view of a numpy array.
    /// The slice starts with the sample at the lowest address.
    SignedStrides {
        /// From a sample to that of the next pixel.
        pixel: isize,
        /// From a sample to that of the row below.
        row: isize,
        /// From a sample to that of the next channel.
        channel: isize,
    },
}

/// A layout that is known to fit its slice. Distances count samples.
///
/// Two rows of two pixels:
///
/// ```text
///                                             pixel  row  channel
/// interleaved   R G B R G B R G B R G B         3     6      1
/// planar        R R R R G G G G B B B B         1     2      4
/// ```
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strides {
    pub pixel: usize,
    pub row: usize,
    pub channel: usize,
    pub right_to_left: bool,
    pub bottom_up: bool,
    pub last_channel_first: bool,
}

impl Strides {
    /// Those of one channel whose rows start `row` samples apart.
    pub fn of_plane(row: usize) -> Self {
        Self {
            pixel: 1,
            row,
            channel: 1,
            right_to_left: false,
            bottom_up: false,
            last_channel_first: false,
        }
    }
}

/// The length from the first to the last of `count` runs that start `stride` apart.
///
/// ```text
/// | run | gap | run | gap | run |      no gap follows the last
/// |< stride ->|
/// ```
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
            Self::SignedStrides { pixel, row, channel } => {
                (pixel.unsigned_abs(), row.unsigned_abs(), channel.unsigned_abs())
            }
        };
        let needed = span(channels, channel, span(height, row, span(width, pixel, 1)));
        ensure!(
            needed == length
                || (needed < length && !matches!(self, Self::Interleaved | Self::Planar)),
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
            right_to_left: width > 1 && matches!(self, Self::SignedStrides { pixel: ..0, .. }),
            bottom_up: matches!(
                self,
                Self::Strided { row: ..0, .. } | Self::SignedStrides { row: ..0, .. }
            ),
            last_channel_first: channels > 1
                && matches!(self, Self::SignedStrides { channel: ..0, .. }),
        })
    }
}
