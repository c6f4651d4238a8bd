//! Borrowed views of a layer: a rectangle, and channels in the caller's order.

use std::borrow::Cow;
use std::fmt;

use super::Channel;
use super::pixels::{Region, check_length, covering, find};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::simd::Cpu;
use crate::format::header::ChannelInfo;
use crate::pixels::plane::{PlaneMut, check_index};
use crate::pixels::sample::rows::{fill, gather};
use crate::pixels::sample::{Sample, SampleValue, Scalar};

/// A rectangle and some channels of a layer, with the same accessors. No pixel is copied.
///
/// ```
/// use exrkit::{Image, Rect};
///
/// let image = Image::read("test-images/scene-zip.exr")?;
/// let view = image.layer(0)?.view().region(Rect::new(40, 20, 8, 8))?.with_channels(["R", "G", "B"])?;
/// let mut rgb = [0.0f32; 3];
/// view.write_samples_into(0, 0, &mut rgb);
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct View<'a> {
    channels: Cow<'a, [Channel]>,
    window: Rect,
    rect: Rect,
}

pub(crate) fn check_inside(rect: Rect, window: Rect) -> Result<()> {
    ensure!(
        !rect.is_empty(),
        Argument,
        "the rectangle {rect} is empty; it must hold a pixel of {window}"
    );
    ensure!(
        window.contains(rect),
        Argument,
        "the rectangle {rect} leaves the data window {window}"
    );
    Ok(())
}

impl<'a> View<'a> {
    pub(super) fn new(channels: &'a [Channel], window: Rect) -> Self {
        Self { channels: Cow::Borrowed(channels), window, rect: window }
    }

    /// Narrows it to a rectangle in the file's space. Offsets then count from that one's corner.
    ///
    /// # Errors
    /// If the rectangle is empty or not inside.
    pub fn region(self, rect: Rect) -> Result<Self> {
        check_inside(rect, self.rect).map(|()| Self { rect, ..self })
    }

    /// Narrows it to these channels, in this order. One may come several times.
    ///
    /// # Errors
    /// If one does not exist.
    pub fn with_channels(self, names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self> {
        let channels =
            names.into_iter().map(|name| self.as_region().channel(name.as_ref()).cloned());
        Ok(Self { channels: Cow::Owned(channels.collect::<Result<_>>()?), ..self })
    }

    #[inline(always)]
    pub(crate) fn as_region(&self) -> Region<'_> {
        let (x, y) = self.window.offset_of(self.rect);
        Region { channels: &self.channels, rect: self.rect, x, y }
    }
}

/// A [`View`] that can be written, from [`Layer::view_mut`](crate::Layer::view_mut). Values are
/// converted to each channel's type. A subsampled channel takes only those of the pixels at which it
/// has a sample. Taking one drops the layer's smaller levels.
///
/// ```
/// let mut image = exrkit::Image::read("test-images/scene-zip.exr")?;
/// let mut colour = image.layer_mut(0)?.view_channels_mut(["R", "G", "B"])?;
/// colour.set_samples_at(3, 4, &[1.0f32, 0.5, 0.0]);
/// # Ok::<(), exrkit::Error>(())
/// ```
pub struct ViewMut<'a> {
    channels: Vec<ChannelMut<'a>>,
    window: Rect,
    rect: Rect,
}

struct ChannelMut<'a> {
    info: ChannelInfo,
    bytes: &'a mut [u8],
    stride: usize,
}

impl ChannelMut<'_> {
    /// The samples of `count` pixels from `x`, `y` on, and the first of those pixels that has one.
    #[inline(always)]
    fn run(&mut self, x: usize, y: usize, count: usize) -> Option<(&mut [u8], usize)> {
        let (across, down) = self.info.sampling;
        let size = self.info.sample_type.size();
        let (start, end, row) = match (across, down) {
            (1, 1) => (x, x + count, y),
            _ if y.is_multiple_of(down) => {
                (x.div_ceil(across), (x + count).div_ceil(across), y / down)
            }
            _ => return None,
        };
        (start < end).then(|| {
            (&mut self.bytes[row * self.stride..][start * size..end * size], start * across - x)
        })
    }

    fn plane<T: Scalar>(&mut self, (x, y): (usize, usize), rect: Rect) -> Result<PlaneMut<'_, T>> {
        self.info.expect_type(T::TYPE)?;
        let (across, down) = self.info.sampling;
        let stride = self.stride / size_of::<T>();
        let (xs, ys) = (covering(x, rect.width(), across), covering(y, rect.height(), down));
        let samples = &mut bytemuck::cast_slice_mut(self.bytes)[ys.start * stride + xs.start..];
        PlaneMut::with_stride(samples, xs.len(), ys.len(), stride)
    }
}

impl<'a> ViewMut<'a> {
    pub(crate) fn new(
        window: Rect,
        channels: impl IntoIterator<Item = &'a mut Channel>,
    ) -> Result<Self> {
        let channels = channels.into_iter().map(|channel| {
            channel.make_writable()?;
            Ok(ChannelMut {
                info: channel.info.clone(),
                stride: channel.stride(),
                bytes: channel.bytes_mut()?,
            })
        });
        Ok(Self { channels: channels.collect::<Result<_>>()?, window, rect: window })
    }

    /// Narrows it to a rectangle in the file's space. Offsets then count from that one's corner.
    ///
    /// # Errors
    /// If the rectangle is empty or not inside.
    pub fn region(self, rect: Rect) -> Result<Self> {
        check_inside(rect, self.rect).map(|()| Self { rect, ..self })
    }

    /// The pixels' place in the file's space.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// Sets the samples of one pixel.
    ///
    /// # Panics
    /// If `x` or `y` is out of range, or `pixel` does not have one element per channel.
    #[track_caller]
    #[inline]
    pub fn set_samples_at<T: SampleValue>(&mut self, x: usize, y: usize, pixel: &[T]) {
        check_index(x, self.rect.width(), "x");
        check_index(y, self.rect.height(), "y");
        check_length(pixel.len(), self.channels.len());
        let (left, top) = self.window.offset_of(self.rect);
        for (channel, &value) in self.channels.iter_mut().zip(pixel) {
            let sample_type = channel.info.sample_type;
            if let Some((sample, _)) = channel.run(left + x, top + y, 1) {
                fill(value.into(), sample_type, sample);
            }
        }
    }

    /// Sets one row of pixels, each with all its channels.
    ///
    /// # Panics
    /// If `y` is out of range, or `row` does not have one element per channel and column.
    #[track_caller]
    pub fn set_row<T: SampleValue>(&mut self, y: usize, row: &[T]) {
        let count = self.channels.len();
        let width = self.rect.width();
        check_index(y, self.rect.height(), "y");
        check_length(row.len(), width * count);
        let Some((from, bytes)) = T::as_bytes(row) else {
            return row
                .chunks(count.max(1))
                .enumerate()
                .for_each(|(x, pixel)| self.set_samples_at(x, y, pixel));
        };
        let (left, top) = self.window.offset_of(self.rect);
        for (at, channel) in self.channels.iter_mut().enumerate() {
            let to = channel.info.sample_type;
            let stride = count * channel.info.sampling.0;
            if let Some((samples, x)) = channel.run(left, top + y, width) {
                gather(
                    Cpu::new(),
                    (from, &bytes[(x * count + at) * from.size()..], stride),
                    to,
                    samples,
                );
            }
        }
    }

    /// Sets every sample to one value.
    pub fn fill(&mut self, value: impl Into<Sample>) {
        let value = value.into();
        let (left, top) = self.window.offset_of(self.rect);
        for channel in &mut self.channels {
            let sample_type = channel.info.sample_type;
            for y in top..top + self.rect.height() {
                channel
                    .run(left, y, self.rect.width())
                    .into_iter()
                    .for_each(|(samples, _)| fill(value, sample_type, samples));
            }
        }
    }

    /// One channel as a typed plane. Of a subsampled one, it holds every sample that covers a pixel
    /// of the view, even if that sample covers others too.
    ///
    /// # Errors
    /// If there is no such channel, or it has another type.
    pub fn plane_mut<T: Scalar>(&mut self, name: impl AsRef<[u8]>) -> Result<PlaneMut<'_, T>> {
        let index = find(self.channels.iter().map(|channel| &channel.info.name), name.as_ref())?;
        self.channels[index].plane(self.window.offset_of(self.rect), self.rect)
    }

    /// All channels as typed planes at once, in the view's order.
    ///
    /// # Errors
    /// If there are not `N`, or one has another type.
    pub fn planes_mut<T: Scalar, const N: usize>(&mut self) -> Result<[PlaneMut<'_, T>; N]> {
        let count = self.channels.len();
        let corner = self.window.offset_of(self.rect);
        ensure!(
            count == N,
            Argument,
            "{N} planes were asked for, but the view has {count} channels"
        );
        self.channels.iter().try_for_each(|channel| channel.info.expect_type(T::TYPE))?;
        let mut planes =
            self.channels.iter_mut().flat_map(|channel| channel.plane(corner, self.rect));
        Ok(std::array::from_fn(|_| planes.next().expect("their number and types were checked")))
    }
}

impl fmt::Debug for ViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.channels.iter().map(|channel| &channel.info.name).collect();
        f.debug_struct("ViewMut").field("rect", &self.rect).field("channels", &names).finish()
    }
}
