//! What a chunk holds, and the rows in memory that it is made from or decoded into.

use std::ops::Range;

use bytemuck::Pod;

use crate::base::geometry::Rect;
use crate::format::header::ChannelInfo;

/// The channels and the rectangle of one chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape<'a> {
    /// Sorted by name; at least one.
    pub channels: &'a [ChannelInfo],
    /// Never empty. In the file's pixel space, which decides the lines of subsampled channels.
    pub rect: Rect,
    /// For deep sample data, where each line's samples lie in a channel's memory. Such lines differ
    /// in length and may be empty, so only [`Shape::rows`] and [`Shape::raw_size`] describe them.
    pub deep_lines: Option<&'a [Range<usize>]>,
}

/// The samples of one channel on one line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowInfo {
    pub channel: usize,
    /// Counts this channel's rows in the chunk.
    pub index: usize,
    pub samples: usize,
    pub sample_size: usize,
}

impl RowInfo {
    #[inline]
    pub fn bytes(self) -> usize {
        self.samples * self.sample_size
    }
}

impl<'a> Shape<'a> {
    pub fn flat(channels: &'a [ChannelInfo], rect: Rect) -> Self {
        Self { channels, rect, deep_lines: None }
    }

    /// The columns and rows of samples that a channel has. There may be no rows.
    #[inline]
    pub fn grid(&self, channel: usize) -> (usize, usize) {
        let grid = self.rect.sampled(self.channels[channel].sampling);
        (grid.width(), grid.height())
    }

    /// The bytes that the chunk takes uncompressed, saturating.
    pub fn raw_size(&self) -> usize {
        let deep = |lines: &[Range<usize>]| lines.iter().map(Range::len).sum();
        let whole = self.deep_lines.map_or(self.rect.area(), deep);
        self.channels.iter().fold(0, |total: usize, channel| {
            let samples = match channel.sampling {
                (1, 1) => whole,
                sampling => self.rect.sampled(sampling).area(),
            };
            total.saturating_add(samples.saturating_mul(channel.sample_type.size()))
        })
    }

    /// The rows in raw order: line by line, and within a line channel by channel.
    #[inline]
    pub fn rows(&self) -> RawOrder<'a> {
        RawOrder { shape: *self, line: 0, channel: 0 }
    }
}

/// See [`Shape::rows`].
#[derive(Clone)]
pub(crate) struct RawOrder<'a> {
    shape: Shape<'a>,
    line: usize,
    channel: usize,
}

impl Iterator for RawOrder<'_> {
    type Item = RowInfo;

    #[inline(always)]
    fn next(&mut self) -> Option<RowInfo> {
        let Shape { channels, rect, deep_lines } = self.shape;
        while self.line < rect.height() {
            let line = self.line;
            let channel = self.channel;
            self.channel += 1;
            if self.channel == channels.len() {
                (self.line, self.channel) = (line + 1, 0);
            }
            let ChannelInfo { sampling, sample_type, .. } = channels[channel];
            let samples = deep_lines.map_or(rect.width(), |lines| lines[line].len());
            let row = RowInfo { channel, index: line, samples, sample_size: sample_type.size() };
            if sampling == (1, 1) {
                return Some(row);
            }
            if (rect.ys().start + line as i64) % sampling.1 as i64 == 0 {
                return Some(RowInfo {
                    index: line / sampling.1,
                    samples: samples / sampling.0,
                    ..row
                });
            }
        }
        None
    }
}

/// Where rows lie in a run of bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spacing<'a> {
    /// In bytes. For reading, the stride may be 0.
    Even { length: usize, stride: usize },
    /// In samples.
    Deep { lines: &'a [Range<usize>], sample_size: usize },
}

impl Spacing<'_> {
    #[inline(always)]
    fn span(self, row: usize) -> Range<usize> {
        match self {
            Self::Even { length, stride } => row * stride..row * stride + length,
            Self::Deep { lines, sample_size } => {
                lines[row].start * sample_size..lines[row].end * sample_size
            }
        }
    }
}

/// One channel's rows of a chunk, to encode. Rows are aligned to their sample size.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub bytes: &'a [u8],
    pub spacing: Spacing<'a>,
}

impl<'a> Rows<'a> {
    /// A row as bytes, or as words no wider than its samples.
    #[inline(always)]
    pub fn row<T: Pod>(&self, index: usize) -> &'a [T] {
        let bytes = &self.bytes[self.spacing.span(index)];
        // An empty slice need not be aligned.
        if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
    }
}

/// One channel's rows of a chunk, to decode into. Rows are aligned to their sample size, and hold
/// left-overs. They are often the caller's own memory: the bytes between them must not be touched.
pub(crate) struct RowsMut<'a> {
    pub bytes: &'a mut [u8],
    pub spacing: Spacing<'a>,
}

impl RowsMut<'_> {
    /// A row as bytes, or as words no wider than its samples.
    #[inline(always)]
    pub fn row<T: Pod>(&mut self, index: usize) -> &mut [T] {
        let bytes = &mut self.bytes[self.spacing.span(index)];
        if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
    }
}
