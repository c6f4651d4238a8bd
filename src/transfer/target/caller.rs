//! A buffer of the caller's, with any strides, as targets.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Target, TargetChannel};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::parallel::{self, TASK_BYTES};
use crate::pixels::layout::{Layout, Strides, span};
use crate::pixels::sample::SampleType;

/// Memory that has a place of its own for each sample of some target channels of a rectangle.
pub(crate) struct CallerBuffer<'a> {
    bytes: &'a mut [u8],
    sample_type: SampleType,
    strides: Strides,
    target_channels: Vec<TargetChannel>,
    rect: Rect,
}

impl<'a> CallerBuffer<'a> {
    pub fn new(
        bytes: &'a mut [u8],
        sample_type: SampleType,
        layout: Layout,
        target_channels: Vec<TargetChannel>,
        rect: Rect,
    ) -> Result<Self> {
        let width = rect.width();
        let height = rect.height();
        let channels = target_channels.len();
        let strides =
            layout.resolve((width, height, channels), bytes.len() / sample_type.size())?;
        let buffer = Self { bytes, sample_type, strides, target_channels, rect };
        // From the smallest stride up, each must step over all that the smaller ones cover.
        let mut axes = [(strides.pixel, width), (strides.row, height), (strides.channel, channels)];
        axes.sort_unstable();
        let covered = axes.into_iter().try_fold(1, |covered, (stride, count)| {
            (count <= 1 || stride >= covered).then(|| span(count, stride, covered))
        });
        ensure!(
            covered.is_some() || buffer.is_empty(),
            Argument,
            "with {layout:?}, the samples or rows of {width} x {height} pixels of {channels} channels overlap or interleave"
        );
        Ok(buffer)
    }

    /// The same memory as a buffer for only some of its channels.
    pub fn channels(&mut self, range: Range<usize>) -> CallerBuffer<'_> {
        let before = match self.strides.last_channel_first {
            true => self.target_channels.len() - range.end,
            false => range.start,
        };
        // An empty buffer may have any strides, and no memory.
        let skipped = if self.is_empty() { 0 } else { before * self.strides.channel };
        CallerBuffer {
            bytes: &mut self.bytes[skipped * self.sample_type.size()..],
            target_channels: self.target_channels[range].to_vec(),
            ..*self
        }
    }

    fn is_empty(&self) -> bool {
        self.rect.is_empty() || self.target_channels.is_empty()
    }

    /// The samples from the first of a channel's row to the last.
    fn line(&self) -> usize {
        span(self.rect.width(), self.strides.pixel, 1)
    }

    /// Whether each channel is a stretch of the memory in which its rows follow each other.
    fn lies_in_planes(&self) -> bool {
        let Strides { row, channel, .. } = self.strides;
        row >= self.line() && channel >= span(self.rect.height(), row, self.line())
    }

    /// Whether it can be cut between any two rows, and these run from left to right.
    pub fn lies_in_rows(&self) -> bool {
        let Strides { row, channel, right_to_left, last_channel_first, .. } = self.strides;
        let in_rows =
            self.lies_in_planes() || row >= span(self.target_channels.len(), channel, self.line());
        self.is_empty() || (in_rows && !right_to_left && !last_channel_first)
    }

    /// If it `lies_in_rows`: a target per channel if the channels lie apart, otherwise one for all.
    pub fn targets(&mut self) -> Vec<Target<'_>> {
        let is_empty = self.is_empty();
        let in_planes = self.lies_in_planes();
        let &mut Self { ref mut bytes, sample_type, strides, ref target_channels, rect } = self;
        let target = |(bytes, target_channels)| Target {
            bytes,
            sample_type,
            strides,
            target_channels,
            rect,
            sampling: (1, 1),
        };
        if is_empty {
            Vec::new()
        } else if in_planes {
            let planes = bytes.chunks_mut(strides.channel * sample_type.size());
            planes.zip(target_channels.chunks(1)).map(target).collect()
        } else {
            vec![target((bytes, target_channels))]
        }
    }

    /// The strides of planes that can stand in for a band of it.
    fn stand_in_strides(band: Rect) -> Strides {
        // A column of rows that start a multiple of a page apart would fall into one set of the cache.
        const SAMPLES_THAT_COLLIDE: usize = 256;
        /// A cache line of halves.
        const PADDING: usize = 32;
        let row = band.width()
            + if band.width().is_multiple_of(SAMPLES_THAT_COLLIDE) { PADDING } else { 0 };
        Strides { channel: row * band.height(), ..Strides::of_plane(row) }
    }

    pub fn words_for_stand_in(&self, band: Rect) -> usize {
        let samples = Self::stand_in_strides(band).channel * self.target_channels.len();
        (samples * self.sample_type.size()).div_ceil(4)
    }

    /// Planes for some of its rows, which [`take_from`](Self::take_from) puts in their places.
    pub fn stand_in<'s>(&self, band: Rect, words: &'s mut [u32]) -> CallerBuffer<'s> {
        CallerBuffer {
            bytes: cast_slice_mut(words),
            sample_type: self.sample_type,
            strides: Self::stand_in_strides(band),
            target_channels: self.target_channels.clone(),
            rect: band,
        }
    }

    pub fn take_from(&mut self, stand_in: &CallerBuffer) {
        let to = self.strides;
        let from = stand_in.strides;
        let band = stand_in.rect;
        let top = self.rect.offset_of(band).1;
        let first_row = if to.bottom_up { self.rect.height() - top - band.height() } else { top };
        let axes = [
            Axis {
                count: band.width(),
                to: to.pixel,
                from: from.pixel,
                reversed: to.right_to_left,
            },
            Axis { count: band.height(), to: to.row, from: from.row, reversed: to.bottom_up },
            Axis {
                count: self.target_channels.len(),
                to: to.channel,
                from: from.channel,
                reversed: to.last_channel_first,
            },
        ];
        let target = &mut self.bytes[first_row * to.row * self.sample_type.size()..];
        match self.sample_type.size() {
            2 => scatter::<u16>(cast_slice(stand_in.bytes), cast_slice_mut(target), axes),
            _ => scatter::<u32>(cast_slice(stand_in.bytes), cast_slice_mut(target), axes),
        }
    }
}

/// One direction of a block of samples, with its strides in the target and in the source.
#[derive(Clone, Copy)]
struct Axis {
    count: usize,
    to: usize,
    from: usize,
    /// Whether the source's last comes first in the target.
    reversed: bool,
}

impl Axis {
    /// Where in the source the target's `nth` lies.
    #[inline(always)]
    fn source_of(self, nth: usize) -> usize {
        self.from * if self.reversed { self.count - 1 - nth } else { nth }
    }
}

/// Copies a block of samples in the order of the target, which threads share by its largest stride.
fn scatter<W: Pod + Send + Sync>(source: &[W], target: &mut [W], mut axes: [Axis; 3]) {
    /// An innermost loop that is shorter than this, such as one over channels, is mostly overhead.
    const SHORT: usize = 8;
    /// A column of the source is followed for this many rows at a time, so that the next column finds
    /// them in the cache. With 16 or with all, transposing took up to twice as long.
    const ROWS_AT_A_TIME: usize = 64;
    axes.sort_unstable_by_key(|axis| std::cmp::Reverse((axis.count > 1, axis.to)));
    let [outer, mut middle, mut inner] = axes;
    if inner.count < SHORT.min(middle.count) {
        (middle, inner) = (inner, middle);
    }
    let run = if inner.from == 1 { inner.count } else { ROWS_AT_A_TIME };
    let slab_bytes = middle.count * inner.count * size_of::<W>();
    let slabs_per_task = (TASK_BYTES / slab_bytes).clamp(1, outer.count);
    let shares = target.chunks_mut(slabs_per_task * outer.to);
    let tasks = (0..outer.count).step_by(slabs_per_task).zip(shares);
    parallel::for_each(outer.count / slabs_per_task, tasks, |(first, share)| {
        for start in (0..inner.count).step_by(run) {
            let along = Axis { count: run.min(inner.count - start), ..inner };
            for (nth, slab) in (first..outer.count).zip(share.chunks_mut(outer.to)) {
                for line in 0..middle.count {
                    let from =
                        outer.source_of(nth) + middle.source_of(line) + inner.source_of(start);
                    copy_run(source, from, &mut slab[line * middle.to + start * inner.to..], along);
                }
            }
        }
    });
}

/// Copies samples along one axis, from `source[from]` on.
#[inline(never)]
fn copy_run<W: Copy>(source: &[W], mut from: usize, target: &mut [W], axis: Axis) {
    let step = if axis.reversed { axis.from.wrapping_neg() } else { axis.from };
    for at in 0..axis.count {
        target[at * axis.to] = source[from];
        from = from.wrapping_add(step);
    }
}
