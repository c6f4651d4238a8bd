//! Reading single pixels and rows, the same on a layer and on a view. Nothing here allocates but `sample_vec_at`.

use std::ops::Range;

use smallvec::SmallVec;

use half::f16;

use super::{Channel, Layer, View};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::simd::{Cpu, prefetch_ahead};
use crate::base::text::Text;
use crate::format::header::no_channel;
use crate::pixels::plane::{Plane, check_index, mapped_iterator};
use crate::pixels::sample::rows::{BLOCK, Interleaved, Run};
use crate::pixels::sample::{Sample, SampleOrPixel, SampleType, SampleValue, Scalar};

/// The warning in the documentation of each call that goes by the order of the channels.
macro_rules! sorted_order {
    () => {
        "**A layer's channels are sorted by name, so its RGBA comes as `A B G R`.** For another order, call \
         this on a view from [`rgba`](crate::Layer::rgba) or [`with_channels`](crate::View::with_channels)."
    };
    (mut) => {
        "**[`Layer::view_mut`](crate::Layer::view_mut) has the channels sorted by name, so its RGBA goes as \
         `A B G R`.** For another order, take the view from [`rgba_mut`](crate::Layer::rgba_mut) or \
         [`view_channels_mut`](crate::Layer::view_channels_mut)."
    };
}
pub(crate) use sorted_order;

/// A rectangle of some channels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    pub channels: &'a [Channel],
    pub rect: Rect,
    /// Where the rectangle starts in the channels, in pixels.
    pub x: usize,
    pub y: usize,
}

#[track_caller]
#[inline(always)]
pub(super) fn check_length(found: usize, needed: usize) {
    #[cold]
    #[track_caller]
    fn fail(found: usize, needed: usize) -> ! {
        panic!("the buffer has {found} samples, but must have {needed}")
    }
    if found != needed {
        fail(found, needed);
    }
}

pub(super) fn find<'n>(
    names: impl Iterator<Item = &'n Text> + Clone,
    name: &[u8],
) -> Result<usize> {
    names.clone().position(|known| known.as_bytes() == name).ok_or_else(|| no_channel(name, names))
}

/// The samples that cover a run of pixels.
pub(crate) fn covering(start: usize, length: usize, step: usize) -> Range<usize> {
    start / step..if length == 0 { start / step } else { (start + length).div_ceil(step) }
}

impl<'a> Region<'a> {
    #[track_caller]
    #[inline(always)]
    fn samples(self, x: usize, y: usize) -> Samples<'a> {
        check_index(x, self.rect.width(), "x");
        check_index(y, self.rect.height(), "y");
        Samples::new(self.channels, self.x + x, self.y + y)
    }

    pub fn channel(self, name: &[u8]) -> Result<&'a Channel> {
        Ok(&self.channels[find(self.channels.iter().map(Channel::name), name)?])
    }

    /// The columns and rows of a channel's samples that cover the rectangle.
    pub fn grid(self, channel: &Channel) -> (Range<usize>, Range<usize>) {
        let (across, down) = channel.info.sampling;
        (covering(self.x, self.rect.width(), across), covering(self.y, self.rect.height(), down))
    }

    /// The samples of a channel that cover the rectangle.
    pub(super) fn plane_of<T: Scalar>(self, channel: &Channel) -> Result<Plane<'_, T>> {
        let (xs, ys) = self.grid(channel);
        channel.plane()?.cut(xs.start, ys.start, xs.len(), ys.len())
    }

    /// Some of its rows.
    pub(super) fn band(self, rows: Range<usize>) -> Self {
        Self { y: self.y + rows.start, rect: self.rect.part(0..self.rect.width(), rows), ..self }
    }

    /// Interleaves as many pixels as `target` has room for, from `x`, `y` on.
    pub fn write_run<T: SampleValue>(self, x: usize, y: usize, target: &mut [T]) {
        let x = self.x + x;
        let y = self.y + y;
        let channels = self.channels.len();
        let Some(width) = target.len().checked_div(channels) else { return };
        if let Some((sample_type, bytes)) = T::as_bytes_mut(target) {
            let row = Interleaved { bytes, sample_type, width, channels, stride: channels };
            return row.fill(Cpu::new(), &|at| self.channels[at].run(x, y));
        }
        for (block, x) in target.chunks_mut(BLOCK * channels).zip((x..).step_by(BLOCK)) {
            (0..channels).for_each(|at| self.write_channel(at, (x, y), block, &mut &[][..]));
        }
    }

    /// Like [`write_run`](Self::write_run) for a target that is filled again and again. `held` has an
    /// entry per channel, empty at first, and lets samples be passed over that it holds already.
    pub fn rewrite_run(self, x: usize, y: usize, target: &mut [Sample], held: &mut [&'a [u8]]) {
        for (at, held) in held.iter_mut().enumerate() {
            self.write_channel(at, (self.x + x, self.y + y), target, held);
        }
    }

    /// `held` is the stored form of the samples that the block starts with, as far as that is known.
    #[inline]
    fn write_channel<T: SampleValue>(
        self,
        at: usize,
        (x, y): (usize, usize),
        block: &mut [T],
        held: &mut &'a [u8],
    ) {
        let channel = &self.channels[at];
        let count = block.len() / self.channels.len();
        let slots = block.chunks_exact_mut(self.channels.len()).map(|pixel| &mut pixel[at]);
        let Run::Samples { bytes, sample_type, repeat: 1, .. } = channel.run(x, y) else {
            return slots.zip(x..).for_each(|(slot, x)| *slot = channel.sample(x, y));
        };
        let bytes = &bytes[x * sample_type.size()..][..count * sample_type.size()];
        prefetch_ahead(Cpu::new(), bytes, 1);
        if held.starts_with(bytes) {
            return;
        }
        *held = bytes;
        match sample_type {
            SampleType::F16 => spread::<f16, T>(bytes, slots),
            SampleType::F32 => spread::<f32, T>(bytes, slots),
            SampleType::U32 => spread::<u32, T>(bytes, slots),
        }
    }
}

#[inline(always)]
fn spread<'t, S: Scalar, T: SampleValue + 't>(row: &[u8], slots: impl Iterator<Item = &'t mut T>) {
    for (slot, &value) in slots.zip(bytemuck::cast_slice::<_, S>(row)) {
        *slot = T::from_sample(value.into());
    }
}

/// The samples of one pixel, one per channel; see [`Layer::samples_at`].
#[derive(Clone, Debug)]
pub struct Samples<'a> {
    channels: std::slice::Iter<'a, Channel>,
    x: usize,
    y: usize,
}

impl<'a> Samples<'a> {
    #[inline(always)]
    pub(super) fn new(channels: &'a [Channel], x: usize, y: usize) -> Self {
        Self { channels: channels.iter(), x, y }
    }
}

mapped_iterator!(['a] Samples<'a>, Sample, channels, |this, channel| channel.sample(this.x, this.y));

/// One row of a layer or a view; see [`Layer::rows`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    region: Region<'a>,
    y: usize,
}

impl<'a> Row<'a> {
    /// Its offset from the top.
    pub fn y(self) -> usize {
        self.y
    }

    /// The samples of one pixel.
    ///
    #[doc = sorted_order!()]
    ///
    /// # Panics
    /// If `x` is out of range.
    #[track_caller]
    #[inline(always)]
    pub fn samples_at(self, x: usize) -> Samples<'a> {
        self.region.samples(x, self.y)
    }

    /// Fills `row` with the pixels, each with all its channels.
    ///
    #[doc = sorted_order!()]
    ///
    /// # Panics
    /// Unless it has one sample per channel and column.
    #[track_caller]
    pub fn write_into<T: SampleOrPixel>(self, row: &mut [T]) {
        let row = T::samples_mut(row);
        check_length(row.len(), self.region.rect.width() * self.region.channels.len());
        self.region.write_run(0, self.y, row);
    }

    /// One channel's samples that cover the row.
    ///
    /// # Errors
    /// If there is no such channel, or it has another type.
    pub fn as_slice<T: Scalar>(self, name: impl AsRef<[u8]>) -> Result<&'a [T]> {
        let line = self.region.band(self.y..self.y + 1);
        Ok(line.plane_of(line.channel(name.as_ref())?)?.row(0))
    }
}

/// The iterator of [`Layer::rows`].
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    region: Region<'a>,
    rest: Range<usize>,
}
mapped_iterator!(['a] Rows<'a>, Row<'a>, rest, |this, y| Row { region: this.region, y });

macro_rules! pixel_access {
    ($type:ty) => {
        impl $type {
            /// The pixels' place in the file's space. For a layer, that is its data window.
            #[inline]
            pub fn rect(&self) -> Rect {
                self.as_region().rect
            }

            /// The number of columns.
            #[inline]
            pub fn width(&self) -> usize {
                self.rect().width()
            }

            /// The number of rows.
            #[inline]
            pub fn height(&self) -> usize {
                self.rect().height()
            }

            /// The channels, in the order in which the accessors give their samples.
            ///
            #[doc = sorted_order!()]
            #[inline]
            pub fn channels(&self) -> &[Channel] {
                self.as_region().channels
            }

            /// The samples of one pixel. A subsampled channel gives the one that covers it.
            ///
            #[doc = sorted_order!()]
            ///
            /// # Panics
            /// If `x` or `y` is out of range.
            #[track_caller]
            #[inline(always)]
            pub fn samples_at(&self, x: usize, y: usize) -> Samples<'_> {
                self.as_region().samples(x, y)
            }

            /// The samples of one pixel, if it is inside.
            ///
            #[doc = sorted_order!()]
            #[inline]
            pub fn get(&self, x: usize, y: usize) -> Option<Samples<'_>> {
                (x < self.width() && y < self.height()).then(|| self.samples_at(x, y))
            }

            /// Fills `pixel` with the samples of one pixel, converted to its element type.
            ///
            #[doc = sorted_order!()]
            ///
            /// # Panics
            /// If `x` or `y` is out of range, or `pixel` does not have one element per channel.
            #[track_caller]
            #[inline(always)]
            pub fn write_samples_into<T: SampleValue>(&self, x: usize, y: usize, pixel: &mut [T]) {
                let Samples { channels, x, y } = self.samples_at(x, y);
                check_length(pixel.len(), channels.len());
                pixel
                    .iter_mut()
                    .zip(channels)
                    .for_each(|(slot, channel)| *slot = channel.sample(x, y));
            }

            /// Fills `row` with one row of pixels, each with all its channels. This is vectorised,
            /// and several times as fast as going pixel by pixel.
            ///
            #[doc = sorted_order!()]
            ///
            /// # Panics
            /// If `y` is out of range, or `row` does not have one sample per channel and column.
            #[track_caller]
            pub fn write_row_into<T: SampleOrPixel>(&self, y: usize, row: &mut [T]) {
                check_index(y, self.height(), "y");
                Row { region: self.as_region(), y }.write_into(row);
            }

            /// The samples of one pixel as an owned list. **This is the slow path.**
            ///
            /// It builds and moves some 70 bytes for each pixel, and with more than 8 channels it
            /// allocates on the heap each time. In a loop, call [`samples_at`](Self::samples_at),
            /// [`write_samples_into`](Self::write_samples_into) or, best, [`pixels`](Self::pixels).
            ///
            #[doc = sorted_order!()]
            ///
            /// # Panics
            /// If `x` or `y` is out of range.
            #[track_caller]
            #[inline]
            pub fn sample_vec_at(&self, x: usize, y: usize) -> SmallVec<[Sample; 8]> {
                self.samples_at(x, y).collect()
            }

            /// The rows from the top down.
            pub fn rows(&self) -> Rows<'_> {
                Rows { region: self.as_region(), rest: 0..self.height() }
            }
        }
    };
}
pixel_access!(Layer);
pixel_access!(View<'_>);
