//! Filling the rows of channels, on all threads.

use std::ops::Range;

use super::Channel;
use crate::base::error::Result;
use crate::base::parallel;

/// Calls `fill(channel, y, row)` for every row of the channels, in parallel.
pub(crate) fn fill_rows(
    channels: &mut [Channel],
    fill: impl Fn(usize, usize, &mut [u8]) + Sync,
) -> Result<()> {
    let fill = &fill;
    fill_rows_with(channels, |at| move |y, row| fill(at, y, row))
}

/// The same, where `prepare(channel)` settles what its rows have in common and gives `fill(y, row)`.
pub(crate) fn fill_rows_with<F: FnMut(usize, &mut [u8])>(
    channels: &mut [Channel],
    prepare: impl Fn(usize) -> F + Sync,
) -> Result<()> {
    let rows = |channel: &Channel| parallel::band_height(channel.width());
    fill_bands(channels, 1, rows, |index, mut band| {
        let mut fill = prepare(index);
        band.rows.clone().for_each(|y| fill(y, band.row(y)));
        Ok(())
    })
}

/// Some rows of a channel, for one thread to fill.
pub(crate) struct BandMut<'a> {
    pub rows: Range<usize>,
    bytes: &'a mut [u8],
    stride: usize,
    length: usize,
}

impl BandMut<'_> {
    /// `y` counts from the top of the channel.
    #[inline]
    pub fn row(&mut self, y: usize) -> &mut [u8] {
        &mut self.bytes[(y - self.rows.start) * self.stride..][..self.length]
    }
}

/// Cuts a channel that has been made writable.
fn bands_of(channel: &mut Channel, rows: usize) -> impl Iterator<Item = BandMut<'_>> {
    let stride = channel.stride().max(1);
    let length = channel.row_bytes();
    let height = channel.height();
    let bytes = channel.bytes_mut().expect("it was made writable");
    let pieces = bytes.chunks_mut(rows.saturating_mul(stride)).zip((0..).step_by(rows));
    pieces.map(move |(bytes, top)| BandMut {
        rows: top..height.min(top + rows),
        bytes,
        stride,
        length,
    })
}

/// How many threads it is worth to fill channels, where a sample costs as much as copying `cost` of them.
fn workers_for(channels: &[Channel], cost: usize) -> usize {
    let bytes: usize = channels.iter().map(|channel| channel.bytes().len()).sum();
    bytes.saturating_mul(cost) / parallel::TASK_BYTES
}

/// Calls `fill(channel, band)` for bands of the height that `rows` gives for each channel, in parallel.
pub(crate) fn fill_bands(
    channels: &mut [Channel],
    cost: usize,
    rows: impl Fn(&Channel) -> usize + Sync,
    fill: impl Fn(usize, BandMut) -> Result<()> + Sync,
) -> Result<()> {
    channels.iter_mut().try_for_each(Channel::make_writable)?;
    let workers = workers_for(channels, cost);
    let bands = channels.iter_mut().enumerate().flat_map(|(index, channel)| {
        let rows = rows(channel);
        bands_of(channel, rows).map(move |band| (index, band))
    });
    parallel::try_for_each(workers, bands, |(index, band)| fill(index, band))
}

/// The same for channels of one size that are made together. `fill` gets the same rows of each.
#[cfg(any(feature = "processing", feature = "image"))]
pub(crate) fn fill_together(
    channels: &mut [Channel],
    cost: usize,
    fill: impl Fn(&mut [BandMut]) -> Result<()> + Sync,
) -> Result<()> {
    /// Each band has some setup, however costly its rows are.
    const FEWEST_ROWS: usize = 8;
    let Some(first) = channels.first() else { return Ok(()) };
    let rows = parallel::band_height(first.width().saturating_mul(cost)).max(FEWEST_ROWS);
    channels.iter_mut().try_for_each(Channel::make_writable)?;
    let workers = workers_for(channels, cost);
    let mut each: Vec<_> = channels.iter_mut().map(|channel| bands_of(channel, rows)).collect();
    let bands =
        std::iter::from_fn(|| each.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>());
    parallel::try_for_each(workers, bands, |mut bands| fill(&mut bands))
}
