//! Sources of pixels to encode: shared slices with strides.

use crate::base::geometry::Rect;
use crate::base::simd::Cpu;
use crate::codec::{Rows, RowsMut, Spacing};
use crate::format::header::ChannelInfo;
use crate::pixels::layout::Strides;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::rows::gather;

/// One channel of a rectangle, somewhere in memory.
#[derive(Clone, Copy)]
pub(crate) struct SourcePlane<'a> {
    /// Starts with the channel's first sample.
    pub bytes: &'a [u8],
    pub sample_type: SampleType,
    pub strides: Strides,
    pub rect: Rect,
    /// That of the channel, or `(1, 1)` if there is a sample for every pixel, of which some are used.
    pub sampling: (usize, usize),
}

impl<'a> SourcePlane<'a> {
    /// The bytes from the channel's sample in row `line` of `grid` that comes first in memory.
    fn row_start(&self, channel: &ChannelInfo, grid: Rect, line: usize) -> &'a [u8] {
        let whole = self.rect.sampled(self.sampling);
        let (across, down) = self.steps(channel);
        let x = (grid.xs().start * across as i64 - whole.xs().start) as usize;
        let y = ((grid.ys().start + line as i64) * down as i64 - whole.ys().start) as usize;
        // In a mirrored buffer it is the rightmost pixel that comes first in memory.
        let last = x + (grid.width() - 1) * across;
        let x = if self.strides.right_to_left { whole.width() - 1 - last } else { x };
        let y = if self.strides.bottom_up { whole.height() - 1 - y } else { y };
        &self.bytes[(y * self.strides.row + x * self.strides.pixel) * self.sample_type.size()..]
    }

    /// How many of this source's samples lie between two of the channel's.
    fn steps(&self, channel: &ChannelInfo) -> (usize, usize) {
        if self.sampling == channel.sampling { (1, 1) } else { channel.sampling }
    }

    /// Whether a codec can read the rows where they lie.
    pub fn is_direct(&self, channel: &ChannelInfo) -> bool {
        (self.sample_type, self.sampling) == (channel.sample_type, channel.sampling)
            && self.strides.pixel == 1
            && !self.strides.right_to_left
            && !self.strides.bottom_up
    }

    /// The rows of a chunk, if `is_direct`.
    pub fn rows(&self, channel: &ChannelInfo, rect: Rect) -> Rows<'a> {
        let grid = rect.sampled(channel.sampling);
        let size = self.sample_type.size();
        let spacing =
            Spacing::Even { length: grid.width() * size, stride: self.strides.row * size };
        Rows {
            bytes: if grid.is_empty() { &[] } else { self.row_start(channel, grid, 0) },
            spacing,
        }
    }

    /// Converts the lines that it has of the chunk at `rect` into that chunk's rows.
    pub fn copy_to(
        &self,
        channel: &ChannelInfo,
        rect: Rect,
        rows: &mut RowsMut,
        overflows: &Overflows,
    ) {
        let Some(common) = self.rect.intersection(rect) else { return };
        let grid = common.sampled(channel.sampling);
        let first = rect.sampled(channel.sampling).offset_of(grid).1;
        for line in 0..grid.height() {
            self.copy_line(channel, grid, line, rows.row(first + line), overflows);
        }
    }

    /// Converts one line of a rectangle of the channel's samples.
    pub fn copy_line(
        &self,
        channel: &ChannelInfo,
        grid: Rect,
        line: usize,
        row: &mut [u8],
        overflows: &Overflows,
    ) {
        let stride = self.strides.pixel * self.steps(channel).0;
        let source = (self.sample_type, self.row_start(channel, grid, line), stride);
        let cpu = Cpu::new();
        gather(cpu, source, channel.sample_type, row);
        overflows.check_row(cpu, &channel.name, source, (channel.sample_type, row));
        match (self.strides.right_to_left, channel.sample_type.size()) {
            (false, _) => {}
            (true, 2) => row.as_chunks_mut::<2>().0.reverse(),
            (true, _) => row.as_chunks_mut::<4>().0.reverse(),
        }
    }
}

/// A rectangle of deep pixels.
pub(crate) struct DeepSource<'a> {
    pub rect: Rect,
    /// The number of samples before each pixel, in row order, and then the total.
    pub offsets: &'a [usize],
    /// The samples of each channel.
    pub planes: Vec<&'a [u8]>,
}

impl DeepSource<'_> {
    /// For each line of a chunk, the offsets of its pixels and the one after.
    pub fn lines(&self, rect: Rect) -> impl Iterator<Item = &[usize]> {
        let (x, y) = self.rect.offset_of(rect);
        (y..y + rect.height())
            .map(move |y| &self.offsets[y * self.rect.width() + x..][..=rect.width()])
    }
}
