//! Operations on layers. Each streams rows into an output that was allocated once.

pub(crate) mod channels;
pub(crate) mod colour;
pub(crate) mod composite;
pub(crate) mod deep;
pub(crate) mod geometry;
pub(crate) mod measure;

pub use channels::shuffle::Shuffle;
pub use composite::cryptomatte::Cryptomatte;
pub(crate) use deep::merge::occupied_bounds;
pub use geometry::crop::CropWindow;
pub use measure::compare::{ChannelDifference, Comparison};
pub use measure::statistics::Statistics;

use crate::base::error::Result;
use crate::base::parallel;
use crate::format::header::Header;
use crate::image::layer::reuse_channels;
use crate::image::{Channel, Layer, PartData};

/// Calls `fill(channel, y, row)` for every row of the channels, in parallel.
fn fill_rows(
    channels: &mut [Channel],
    fill: impl Fn(usize, usize, &mut [u8]) + Sync,
) -> Result<()> {
    let fill = &fill;
    fill_rows_with(channels, |at| move |y, row| fill(at, y, row))
}

/// The same, where `prepare(channel)` settles what its rows have in common and gives `fill(y, row)`.
fn fill_rows_with<F: Fn(usize, &mut [u8])>(
    channels: &mut [Channel],
    prepare: impl Fn(usize) -> F + Sync,
) -> Result<()> {
    channels.iter_mut().try_for_each(Channel::make_writable)?;
    let bytes: usize = channels.iter().map(|channel| channel.bytes().len()).sum();
    let shares = channels.iter_mut().enumerate().flat_map(|(index, channel)| {
        let (stride, length, rows) =
            (channel.stride().max(1), channel.row_bytes(), parallel::band_height(channel.width()));
        let bands = channel
            .bytes_mut()
            .expect("it was made writable")
            .chunks_mut(rows.saturating_mul(stride));
        bands
            .enumerate()
            .map(move |(band, bytes)| (index, band * rows, bytes.chunks_mut(stride), length))
    });
    parallel::for_each(bytes / parallel::TASK_BYTES, shares, |(index, top, rows, length)| {
        let fill = prepare(index);
        (top..).zip(rows).for_each(|(y, row)| fill(y, &mut row[..length]));
    });
    Ok(())
}

impl Layer {
    /// A layer without channels, for an `_into` form to fill.
    fn hollow(&self) -> Self {
        Self(PartData::new(self.header().clone(), Vec::new()))
    }

    /// Becomes a layer with this header, its first `levels` levels, and any values.
    fn reuse(&mut self, header: Header, levels: usize) -> Result<()> {
        self.0.smaller.resize_with(levels - 1, Vec::new);
        let mut windows = header.levels().map(|(_, window)| window);
        let made = self.0.levels_mut().try_for_each(|channels| {
            reuse_channels(
                channels,
                header.channels(),
                windows.next().expect("the header has these levels"),
            )
        });
        match made {
            Ok(()) => self.0.header = header,
            // Half-made channels would contradict any header.
            Err(_) => *self = Self::one_pixel()?,
        }
        made
    }
}
