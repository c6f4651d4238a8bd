//! Filling the rows of channels, on all threads.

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
    channels.iter_mut().try_for_each(Channel::make_writable)?;
    let bytes: usize = channels.iter().map(|channel| channel.bytes().len()).sum();
    let shares = channels.iter_mut().enumerate().flat_map(|(index, channel)| {
        let stride = channel.stride().max(1);
        let length = channel.row_bytes();
        let rows = parallel::band_height(channel.width());
        let bands = channel
            .bytes_mut()
            .expect("it was made writable")
            .chunks_mut(rows.saturating_mul(stride));
        bands
            .enumerate()
            .map(move |(band, bytes)| (index, band * rows, bytes.chunks_mut(stride), length))
    });
    parallel::for_each(bytes / parallel::TASK_BYTES, shares, |(index, top, rows, length)| {
        let mut fill = prepare(index);
        (top..).zip(rows).for_each(|(y, row)| fill(y, &mut row[..length]));
    });
    Ok(())
}
