//! One deep part in memory.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::pixels::check_length;
use super::{Channel, HeaderMut, PartData, Samples};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::sort::sort_by;
use crate::format::header::Header;
use crate::pixels::buffer::cast;
use crate::pixels::plane::{check_index, mapped_iterator};
use crate::pixels::sample::sealed::Value;
use crate::pixels::sample::{SampleOrPixel, Scalar};

/// One deep part, whose pixels hold any number of samples.
///
/// Each channel is one row with the samples of all pixels, and one table of offsets says where each
/// pixel's start. Cloning shares both.
///
/// ```
/// let image = exrkit::Image::read("test-images/deep-zips.exr")?;
/// let deep = image.deep_layer(0)?;
/// let depths: &[f32] = deep.slice_at("Z", 20, 12)?;
/// assert_eq!(depths.len(), deep.sample_count(20, 12));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct DeepLayer {
    pub(crate) data: PartData,
    /// For each level: the number of samples before each pixel, and then the total.
    pub(crate) offsets: Vec<Arc<Vec<usize>>>,
}

impl DeepLayer {
    /// A layer from the number of samples in each pixel, row after row, and a channel of one row
    /// with all samples for each name. It is stored as ZIPS scan lines.
    ///
    /// # Errors
    /// If the counts do not fit the window or the channels, or as for [`Header::new`].
    pub fn new(
        window: Rect,
        counts: &[u32],
        channels: impl IntoIterator<Item = Channel>,
    ) -> Result<Self> {
        let mut channels: Vec<_> = channels.into_iter().collect();
        sort_by(&mut channels, |a, b| a.name().cmp(b.name()));
        let header = Header::new(window, channels.iter().map(|channel| channel.info.clone()))?
            .with_deep(true)?;
        ensure!(
            counts.len() == window.area(),
            Argument,
            "there are {} counts for the window {window}",
            counts.len()
        );
        let mut total = 0usize;
        let ends = counts.iter().map(|&count| {
            total = total.saturating_add(count as usize);
            total
        });
        let offsets = [0].into_iter().chain(ends).collect();
        for channel in &channels {
            let name = channel.name();
            let width = channel.width();
            let height = channel.height();
            ensure!(
                (width, height) == (total, 1),
                Argument,
                "channel {name:?} has {width} x {height} samples, but the counts call for {total} x 1"
            );
        }
        Ok(Self::from_offsets(header, offsets, channels))
    }

    pub(crate) fn from_offsets(
        header: Header,
        offsets: Vec<usize>,
        channels: Vec<Channel>,
    ) -> Self {
        Self { data: PartData::new(header, channels), offsets: vec![offsets.into()] }
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.data.header
    }

    /// The header, to set attributes, the codec or tiles.
    pub fn header_mut(&mut self) -> HeaderMut<'_> {
        self.data.header_mut()
    }

    /// The data window.
    pub fn rect(&self) -> Rect {
        self.header().data_window()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.rect().width()
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.rect().height()
    }

    /// The channels, sorted by name. Each is one row of [`total_samples`](Self::total_samples).
    pub fn channels(&self) -> &[Channel] {
        &self.data.channels
    }

    /// The channel with this name.
    ///
    /// # Errors
    /// If there is none. The message lists those there are.
    pub fn channel(&self, name: impl AsRef<[u8]>) -> Result<&Channel> {
        self.data.channel(name.as_ref())
    }

    /// Takes the layer apart, so that each channel's memory can be [given away](Channel::into_vec).
    pub fn into_channels(self) -> Vec<Channel> {
        self.data.channels
    }

    /// One level as a layer of its own, sharing the memory.
    ///
    /// # Errors
    /// If there is no such level.
    pub fn level(&self, level: Level) -> Result<Self> {
        let (index, data) = self.data.level(level)?;
        Ok(Self { data, offsets: vec![self.offsets[index].clone()] })
    }

    /// The number of samples before each pixel, row after row, and then the total.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets[0]
    }

    /// The number of samples in all pixels.
    pub fn total_samples(&self) -> usize {
        self.channels()[0].width()
    }

    /// Where a pixel's samples lie in each channel's [`as_slice`](Self::as_slice).
    ///
    /// # Panics
    /// If `x` or `y` is out of range.
    #[track_caller]
    #[inline]
    pub fn sample_range(&self, x: usize, y: usize) -> Range<usize> {
        check_index(x, self.width(), "x");
        check_index(y, self.height(), "y");
        let pixel = y * self.width() + x;
        self.offsets()[pixel]..self.offsets()[pixel + 1]
    }

    /// The number of samples in a pixel.
    ///
    /// # Panics
    /// If `x` or `y` is out of range.
    #[track_caller]
    #[inline]
    pub fn sample_count(&self, x: usize, y: usize) -> usize {
        self.sample_range(x, y).len()
    }

    /// One channel's samples in all pixels.
    ///
    /// # Errors
    /// If there is no such channel, or it has another type.
    pub fn as_slice<T: Scalar>(&self, name: impl AsRef<[u8]>) -> Result<&[T]> {
        let channel = self.channel(name)?;
        channel.info.expect_type(T::TYPE).and_then(|()| cast(channel.bytes()))
    }

    /// The same for writing. A shared channel is copied first. What would be out of date is dropped:
    /// any smaller levels, summaries of the pixels and, for a depth, the attribute `deepImageState`.
    ///
    /// # Errors
    /// If there is no such channel, it has another type, or there is no memory for the copy.
    pub fn as_mut_slice<T: Scalar>(&mut self, name: impl AsRef<[u8]>) -> Result<&mut [T]> {
        self.channel(&name)?.info.expect_type(T::TYPE)?;
        Ok(self.data.plane_mut(name.as_ref())?.values)
    }

    /// One channel's samples in one pixel.
    ///
    /// # Errors
    /// If there is no such channel, or it has another type.
    ///
    /// # Panics
    /// If `x` or `y` is out of range.
    #[track_caller]
    pub fn slice_at<T: Scalar>(&self, name: impl AsRef<[u8]>, x: usize, y: usize) -> Result<&[T]> {
        let range = self.sample_range(x, y);
        self.as_slice(name).map(|samples| &samples[range])
    }

    /// The samples of one pixel. Each is an iterator with a value per channel.
    ///
    /// **The channels are sorted by name: `A B G R Z`.** [`slice_at`](Self::slice_at) takes one by its name.
    ///
    /// # Panics
    /// If `x` or `y` is out of range.
    #[track_caller]
    #[inline]
    pub fn samples_at(&self, x: usize, y: usize) -> DeepSamples<'_> {
        DeepSamples { channels: self.channels(), rest: self.sample_range(x, y) }
    }

    /// Fills `samples` with those of one pixel, each with all its channels.
    ///
    /// **The channels are sorted by name: `A B G R Z`.**
    ///
    /// # Panics
    /// If `x` or `y` is out of range, or there is not one element per channel and sample.
    #[track_caller]
    #[inline]
    pub fn write_samples_into<T: SampleOrPixel>(&self, x: usize, y: usize, samples: &mut [T]) {
        let samples = T::samples_mut(samples);
        let found = self.samples_at(x, y);
        check_length(samples.len(), found.len() * self.channels().len());
        for (slots, values) in samples.chunks_exact_mut(self.channels().len()).zip(found) {
            slots
                .iter_mut()
                .zip(values)
                .for_each(|(slot, value)| *slot = T::Sample::from_sample(value));
        }
    }
}

impl PartialEq for DeepLayer {
    fn eq(&self, other: &Self) -> bool {
        let levels = 1 + self.data.smaller.len();
        self.data == other.data && self.offsets[..levels] == other.offsets[..levels]
    }
}

impl fmt::Debug for DeepLayer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("DeepLayer")
            .field("window", &self.rect())
            .field("channels", &self.channels())
            .finish_non_exhaustive()
    }
}

/// The iterator of [`DeepLayer::samples_at`].
#[derive(Clone, Debug)]
pub struct DeepSamples<'a> {
    channels: &'a [Channel],
    rest: Range<usize>,
}
mapped_iterator!(['a] DeepSamples<'a>, Samples<'a>, rest, |this, at| Samples::new(this.channels, at, 0));
