//! Destinations of decoded pixels: exclusive slices with strides.

mod caller;

pub(crate) use caller::CallerBuffer;

use crate::base::geometry::Rect;
use crate::base::simd::Cpu;
use crate::codec::{Rows, RowsMut, Spacing};
use crate::format::header::ChannelInfo;
use crate::pixels::layout::Strides;
use crate::pixels::sample::rows::{Interleaved, Run};
use crate::pixels::sample::{Sample, SampleType};

/// One channel of a destination.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TargetChannel {
    /// The index of the part's channel that it gets, or else it gets `missing`.
    pub stored: Option<usize>,
    pub missing: Sample,
    /// What it gets outside the data window.
    pub outside: Sample,
}

impl TargetChannel {
    pub fn of(channel: usize) -> Self {
        Self { stored: Some(channel), missing: Sample::default(), outside: Sample::default() }
    }
}

/// A slice that takes one or more channels of a rectangle, in rows from left to right.
pub(crate) struct Target<'a> {
    pub bytes: &'a mut [u8],
    pub sample_type: SampleType,
    pub strides: Strides,
    pub target_channels: &'a [TargetChannel],
    pub rect: Rect,
    /// That of its channel, or `(1, 1)` to have subsampled channels repeated.
    pub sampling: (usize, usize),
}

impl<'a> Target<'a> {
    /// A dense plane with one channel.
    pub fn plane(
        bytes: &'a mut [u8],
        info: &ChannelInfo,
        target_channel: &'a TargetChannel,
        rect: Rect,
    ) -> Self {
        let strides = Strides::of_plane(rect.sampled(info.sampling).width());
        let target_channels = std::slice::from_ref(target_channel);
        Self {
            bytes,
            sample_type: info.sample_type,
            strides,
            target_channels,
            rect,
            sampling: info.sampling,
        }
    }

    /// Splits off the rows above `end`, for another thread to fill.
    pub fn take_above(&mut self, end: i64) -> Self {
        let (xs, ys) = (self.rect.xs(), self.rect.ys());
        let end = end.clamp(ys.start, ys.end);
        let above = Rect::spanning(xs.clone(), ys.start..end);
        self.rect = Rect::spanning(xs, end..ys.end);
        let first_in_memory = if self.strides.bottom_up { self.rect } else { above };
        let rows = first_in_memory.sampled(self.sampling).height();
        let at = (rows * self.strides.row * self.sample_type.size()).min(self.bytes.len());
        let (front, back) = std::mem::take(&mut self.bytes).split_at_mut(at);
        let bytes;
        (bytes, self.bytes) = if self.strides.bottom_up { (back, front) } else { (front, back) };
        Self { bytes, rect: above, ..*self }
    }

    /// The channel that a codec could decode straight into this target, for a chunk at `rect`.
    #[inline(always)]
    pub fn direct_channel(&self, channels: &[ChannelInfo], rect: Rect) -> Option<usize> {
        let [TargetChannel { stored: Some(index), .. }] = *self.target_channels else {
            return None;
        };
        let alike = (channels[index].sample_type, channels[index].sampling)
            == (self.sample_type, self.sampling);
        let plain = self.strides.pixel == 1 && !self.strides.bottom_up;
        (alike && plain && self.rect.contains(rect)).then_some(index)
    }

    /// The rows of a chunk for which there is a `direct_channel`.
    pub fn rows(&mut self, rect: Rect) -> RowsMut<'_> {
        let grid = rect.sampled(self.sampling);
        let size = self.sample_type.size();
        let (x, y) = self.rect.sampled(self.sampling).offset_of(grid);
        let start = ((y * self.strides.row + x) * size).min(self.bytes.len());
        let spacing =
            Spacing::Even { length: grid.width() * size, stride: self.strides.row * size };
        RowsMut { bytes: &mut self.bytes[start..], spacing }
    }

    /// Takes what it wants of the planes that cover `area`.
    pub fn store<'p>(
        &mut self,
        area: Rect,
        channels: &[ChannelInfo],
        plane: &dyn Fn(usize) -> Rows<'p>,
    ) {
        let own = self.sampling;
        self.write(area, &|target_channel, x, y| {
            let Some(index) = target_channel.stored else {
                return Run::Constant(target_channel.missing);
            };
            let ChannelInfo { sample_type, sampling, .. } = channels[index];
            let (repeat, y) = if sampling == own { (1, y) } else { (sampling.0, y / sampling.1) };
            Run::Samples { bytes: plane(index).row(y), sample_type, first: x, repeat }
        });
    }

    /// Makes `area` zero in the target channels that come from the file.
    pub fn clear(&mut self, area: Rect) {
        self.write(area, &|target_channel, _, _| {
            Run::Constant(
                target_channel.stored.map_or(target_channel.missing, |_| Sample::default()),
            )
        });
    }

    /// Fills whatever lies outside the window.
    pub fn fill_outside(&mut self, window: Rect) {
        let (xs, ys) = (self.rect.xs(), self.rect.ys());
        let borders = match self.rect.intersection(window) {
            None => [self.rect, Rect::default(), Rect::default(), Rect::default()],
            Some(inside) => [
                Rect::spanning(xs.clone(), ys.start..inside.ys().start),
                Rect::spanning(xs.start..inside.xs().start, inside.ys()),
                Rect::spanning(inside.xs().end..xs.end, inside.ys()),
                Rect::spanning(xs, inside.ys().end..ys.end),
            ],
        };
        for border in borders {
            self.write(border, &|target_channel, _, _| Run::Constant(target_channel.outside));
        }
    }

    /// `run(target channel, x, y)` gives the samples from a column and a row of `area` on.
    pub fn write<'r>(&mut self, area: Rect, run: &dyn Fn(&TargetChannel, usize, usize) -> Run<'r>) {
        let Some(common) = self.rect.intersection(area) else { return };
        let whole = self.rect.sampled(self.sampling);
        let grid = common.sampled(self.sampling);
        let (x, y) = whole.offset_of(grid);
        let (from_x, from_y) = area.sampled(self.sampling).offset_of(grid);
        let Strides { pixel, row, channel, bottom_up, .. } = self.strides;
        let sample_type = self.sample_type;
        let width = grid.width();
        let cpu = Cpu::new();
        // Channels that lie side by side are written in one pass.
        let together = if channel == 1 { self.target_channels.len() } else { 1 };
        for line in (0..grid.height()).filter(|_| width > 0) {
            let place = if bottom_up { whole.height() - 1 - (y + line) } else { y + line };
            for (nth, target_channels) in self.target_channels.chunks(together).enumerate() {
                let bytes = &mut self.bytes
                    [(place * row + x * pixel + nth * channel) * sample_type.size()..];
                Interleaved {
                    bytes,
                    sample_type,
                    width,
                    channels: target_channels.len(),
                    stride: pixel,
                }
                .fill(cpu, &|at| run(&target_channels[at], from_x, from_y + line));
            }
        }
    }
}
