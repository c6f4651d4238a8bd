//! Views that can be written, a pixel or a row at a time. [`update`](super::update) changes whole ones.

use std::fmt;

use super::Channel;
use super::pixels::{check_length, covering, find, sorted_order};
use super::view::check_inside;
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::parallel::{self, TASK_BYTES};
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::format::header::ChannelInfo;
use crate::pixels::plane::{PlaneMut, check_index};
use crate::pixels::sample::rows::{Interleaved, Run, fill, gather};
use crate::pixels::sample::sealed::Value;
use crate::pixels::sample::{Sample, SampleOrPixel, SampleValue, Scalar};

/// A [`View`](crate::View) that can be written, from [`Layer::rgb_mut`](crate::Layer::rgb_mut) or
/// [`Layer::view_channels_mut`](crate::Layer::view_channels_mut). Values are converted to each channel's
/// type, as [`Sample`] describes. A subsampled channel takes only those of the pixels at which it has a sample.
///
/// ```
/// let mut image = exrkit::Image::read("test-images/scene-zip.exr")?;
/// let mut colour = image.layer_mut(0)?.view_channels_mut(["R", "G", "B"])?;
/// colour.update_pixels(|[r, g, b]: [f32; 3]| [b, g, r])?;
/// colour.set_samples_at(3, 4, &[1.0f32, 0.5, 0.0]);
/// # Ok::<(), exrkit::Error>(())
/// ```
pub struct ViewMut<'a> {
    pub(super) channels: Vec<ChannelMut<'a>>,
    /// The pixels that the channels cover.
    window: Rect,
    rect: Rect,
}

/// Its methods count pixels from the corner of the view's window.
pub(super) struct ChannelMut<'a> {
    pub info: ChannelInfo,
    bytes: &'a mut [u8],
    stride: usize,
}

impl ChannelMut<'_> {
    /// The samples that cover a row of pixels from `x` on.
    #[inline]
    pub fn run(&self, x: usize, y: usize) -> Run<'_> {
        let ChannelInfo { sample_type, sampling: (repeat, down), .. } = self.info;
        Run::Samples { bytes: &self.bytes[y / down * self.stride..], sample_type, first: x, repeat }
    }

    /// The samples of `count` pixels from `x`, `y` on, and the first of those pixels that has one.
    #[inline(always)]
    pub fn run_mut(&mut self, x: usize, y: usize, count: usize) -> Option<(&mut [u8], usize)> {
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

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.rect.width()
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.rect.height()
    }

    /// The names of the channels, in the order in which the accessors take their samples.
    pub fn channel_names(&self) -> Vec<Text> {
        self.channels.iter().map(|channel| channel.info.name.clone()).collect()
    }

    /// The samples of one pixel. A subsampled channel gives the one that covers it.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// # Panics
    /// If `x` or `y` is out of range.
    #[track_caller]
    #[inline]
    pub fn samples_at(
        &self,
        x: usize,
        y: usize,
    ) -> impl ExactSizeIterator<Item = Sample> + DoubleEndedIterator + Clone {
        check_index(x, self.width(), "x");
        check_index(y, self.height(), "y");
        let (left, top) = self.corner();
        self.channels.iter().map(move |channel| channel.run(left + x, top + y).sample(0))
    }

    /// Fills `pixel` with the samples of one pixel, converted to its element type.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// # Panics
    /// If `x` or `y` is out of range, or `pixel` does not have one element per channel.
    #[track_caller]
    #[inline]
    pub fn write_samples_into<T: SampleValue>(&self, x: usize, y: usize, pixel: &mut [T]) {
        let samples = self.samples_at(x, y);
        check_length(pixel.len(), samples.len());
        pixel.iter_mut().zip(samples).for_each(|(slot, sample)| *slot = T::from_sample(sample));
    }

    /// Fills `row` with one row of pixels, each with all its channels.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// # Panics
    /// If `y` is out of range, or `row` does not have one sample per channel and column.
    #[track_caller]
    pub fn write_row_into<T: SampleOrPixel>(&self, y: usize, row: &mut [T]) {
        let row = T::samples_mut(row);
        let channels = self.channels.len();
        let width = self.width();
        check_index(y, self.height(), "y");
        check_length(row.len(), width * channels);
        let (left, top) = self.corner();
        match T::Sample::as_bytes_mut(row) {
            _ if channels == 0 => {}
            Some((sample_type, bytes)) => {
                Interleaved { bytes, sample_type, width, channels, stride: channels }
                    .fill(Cpu::new(), &|at| self.channels[at].run(left, top + y));
            }
            None => {
                let pixels = row.chunks_mut(channels).enumerate();
                pixels.for_each(|(x, pixel)| self.write_samples_into(x, y, pixel));
            }
        }
    }

    /// Sets the samples of one pixel.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// # Panics
    /// If `x` or `y` is out of range, or `pixel` does not have one element per channel.
    #[track_caller]
    #[inline]
    pub fn set_samples_at<T: SampleValue>(&mut self, x: usize, y: usize, pixel: &[T]) {
        check_index(x, self.rect.width(), "x");
        check_index(y, self.rect.height(), "y");
        check_length(pixel.len(), self.channels.len());
        let (left, top) = self.corner();
        for (channel, &value) in self.channels.iter_mut().zip(pixel) {
            let sample_type = channel.info.sample_type;
            if let Some((sample, _)) = channel.run_mut(left + x, top + y, 1) {
                fill(value.into(), sample_type, sample);
            }
        }
    }

    /// Sets one row of pixels, each with all its channels.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// # Panics
    /// If `y` is out of range, or `row` does not have one sample per channel and column.
    #[track_caller]
    pub fn set_row<T: SampleOrPixel>(&mut self, y: usize, row: &[T]) {
        let row = T::samples(row);
        let count = self.channels.len();
        let width = self.rect.width();
        check_index(y, self.rect.height(), "y");
        check_length(row.len(), width * count);
        let Some((from, bytes)) = T::Sample::as_bytes(row) else {
            return row
                .chunks(count.max(1))
                .enumerate()
                .for_each(|(x, pixel)| self.set_samples_at(x, y, pixel));
        };
        let (left, top) = self.corner();
        for (at, channel) in self.channels.iter_mut().enumerate() {
            let to = channel.info.sample_type;
            let stride = count * channel.info.sampling.0;
            if let Some((samples, x)) = channel.run_mut(left, top + y, width) {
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
        let (left, top) = self.corner();
        for channel in &mut self.channels {
            let sample_type = channel.info.sample_type;
            for y in top..top + self.rect.height() {
                channel
                    .run_mut(left, y, self.rect.width())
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
        let corner = self.corner();
        self.channels[index].plane(corner, self.rect)
    }

    /// All channels as typed planes at once, in the view's order.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// # Errors
    /// If there are not `N`, or one has another type.
    pub fn planes_mut<T: Scalar, const N: usize>(&mut self) -> Result<[PlaneMut<'_, T>; N]> {
        let count = self.channels.len();
        let corner = self.corner();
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

    /// The same with other names for its channels.
    pub(crate) fn renamed(mut self, names: &[&str]) -> Self {
        for (channel, &name) in self.channels.iter_mut().zip(names) {
            channel.info.name = name.into();
        }
        self
    }

    /// Where the rectangle starts in the channels, in pixels.
    #[inline]
    pub(super) fn corner(&self) -> (usize, usize) {
        self.window.offset_of(self.rect)
    }

    /// The steps across and down at which every channel has a sample.
    pub(super) fn sampling_cell(&self) -> (usize, usize) {
        ChannelInfo::sampling_cell(self.channels.iter().map(|channel| &channel.info))
    }

    /// Cuts it into bands that share no sample, and says how many threads they are worth. For one thread there
    /// is one band.
    pub(super) fn bands(&mut self) -> (usize, impl Iterator<Item = ViewMut<'_>> + Send) {
        let (window, rect) = (self.window, self.rect);
        let pixel_bytes: usize =
            self.channels.iter().map(|channel| channel.info.sample_type.size()).sum();
        let workers = parallel::workers(rect.area().saturating_mul(pixel_bytes) / TASK_BYTES);
        let rows = if workers == 1 { window.height() } else { parallel::band_height(rect.width()) };
        let rows = rows.next_multiple_of(self.sampling_cell().1);

        let pieces = self.channels.iter_mut().map(|ChannelMut { info, bytes, stride }| {
            let (info, stride) = (&*info, *stride);
            let pieces = bytes.chunks_mut((rows / info.sampling.1).saturating_mul(stride));
            pieces.map(move |bytes| ChannelMut { info: info.clone(), bytes, stride })
        });
        let mut pieces: Vec<_> = pieces.collect();
        let bands = (0..window.height()).step_by(rows).filter_map(move |top| {
            let window = window.part(0..window.width(), top..window.height().min(top + rows));
            let channels = pieces.iter_mut().filter_map(Iterator::next).collect();
            Some(ViewMut { channels, window, rect: rect.intersection(window)? })
        });
        (workers, bands)
    }
}

impl fmt::Debug for ViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.channels.iter().map(|channel| &channel.info.name).collect();
        f.debug_struct("ViewMut").field("rect", &self.rect).field("channels", &names).finish()
    }
}
