//! A channel in memory: a description, and rows somewhere in a buffer.

use std::fmt;

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::ChannelInfo;
use crate::pixels::buffer::{Buffer, cast};
use crate::pixels::layout::{Strides, span};
use crate::pixels::plane::{Plane, PlaneMut};
use crate::pixels::sample::rows::{Run, fill};
use crate::pixels::sample::{Sample, SampleType, SampleValue, Scalar};
use crate::write::source::SourcePlane;

/// One channel's samples: a name and a type, and an offset and a row stride into a [`Buffer`].
///
/// Cloning shares the buffer. The first write to a shared one copies this channel's rows, no more.
///
/// ```
/// use exrkit::{Channel, SampleType};
///
/// let ids = Channel::new("CryptoObject00.R", 2, 1, vec![1.0f32, 2.0])?;
/// assert_eq!(ids.reinterpret(SampleType::U32)?.plane::<u32>()?.row(0), [0x3F80_0000, 0x4000_0000]);
/// assert_eq!(ids.convert(SampleType::U32)?.plane::<u32>()?.row(0), [1, 2]);
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Channel {
    pub(crate) info: ChannelInfo,
    buffer: Buffer,
    /// In bytes, like the stride. Every row is aligned to the sample size.
    offset: usize,
    stride: usize,
    width: usize,
    height: usize,
    /// The offset and the stride in the buffer's words, for the fast path of `sample`. Where that
    /// does not apply, the offset is out of range.
    in_words: (usize, usize),
}

impl Channel {
    /// Takes samples, row after row, without copying them.
    ///
    /// # Errors
    /// If there are not `width * height`.
    pub fn new<T: Scalar>(
        name: impl Into<Text>,
        width: usize,
        height: usize,
        samples: Vec<T>,
    ) -> Result<Self> {
        let name = name.into();
        let count = samples.len();
        ensure!(
            Some(count) == width.checked_mul(height),
            Argument,
            "channel {name:?} has {count} samples, not {width} x {height}"
        );
        Ok(Self::dense(ChannelInfo::new(name, T::TYPE), samples.into(), width, height))
    }

    /// A channel with one value everywhere. It stores a single row until it is written.
    ///
    /// # Errors
    /// If there is no memory for a row.
    pub fn constant(
        name: impl Into<Text>,
        width: usize,
        height: usize,
        value: impl Into<Sample>,
    ) -> Result<Self> {
        let value = value.into();
        let mut row = Self::zeroed(ChannelInfo::new(name, value.sample_type()), width, 1)?;
        fill(value, value.sample_type(), row.bytes_mut()?);
        Ok(Self { stride: 0, height, ..row }.indexed())
    }

    /// Views part of a buffer. `offset` and `stride` are in bytes; `width` and `height` count samples,
    /// of which a subsampled channel has fewer than its layer has pixels.
    ///
    /// # Errors
    /// If the rows leave the buffer, or are not aligned to the sample size.
    pub fn from_buffer(
        info: ChannelInfo,
        width: usize,
        height: usize,
        buffer: Buffer,
        offset: usize,
        stride: usize,
    ) -> Result<Self> {
        let name = &info.name;
        let size = info.sample_type.size();
        let bytes = buffer.as_bytes();
        let end = offset.saturating_add(span(height, stride, width.saturating_mul(size)));
        ensure!(
            end <= bytes.len(),
            Argument,
            "channel {name:?} needs {end} bytes, but its buffer has {}",
            bytes.len()
        );
        if end == offset {
            return Self::zeroed(info, width, height);
        }
        ensure!(
            ((bytes.as_ptr().addr() + offset) | stride).is_multiple_of(size),
            Argument,
            "the rows of channel {name:?} (offset {offset}, stride {stride}) are not aligned to {size} bytes"
        );
        let stride = if height > 1 && width > 0 { stride } else { width * size };
        Ok(Self { info, buffer, offset, stride, width, height, in_words: (0, 0) }.indexed())
    }

    /// The name, type and sampling.
    pub fn info(&self) -> &ChannelInfo {
        &self.info
    }

    /// The whole name.
    pub fn name(&self) -> &Text {
        &self.info.name
    }

    /// How the values are stored.
    pub fn sample_type(&self) -> SampleType {
        self.info.sample_type
    }

    /// The samples in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The rows of samples.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The storage, which may hold more than this channel.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The same samples under another name.
    pub fn with_name(mut self, name: impl Into<Text>) -> Self {
        self.info.name = name.into();
        self
    }

    /// The same samples, each covering `x` by `y` pixels of a layer.
    pub fn with_sampling(mut self, x: usize, y: usize) -> Self {
        self.info.sampling = (x, y);
        self.indexed()
    }

    /// The same **bits** as another type, in the same buffer. [`convert`](Self::convert) keeps values.
    ///
    /// # Errors
    /// If the types differ in size.
    pub fn reinterpret(&self, sample_type: SampleType) -> Result<Self> {
        let name = self.name();
        let own = self.sample_type();
        ensure!(
            own.size() == sample_type.size(),
            Argument,
            "channel {name:?} has {}-byte {own} samples, which cannot be seen as {}-byte {sample_type}",
            own.size(),
            sample_type.size()
        );
        Ok(Self { info: ChannelInfo { sample_type, ..self.info.clone() }, ..self.clone() })
    }

    /// The samples as a typed plane.
    ///
    /// # Errors
    /// If the channel has another type.
    pub fn plane<T: Scalar>(&self) -> Result<Plane<'_, T>> {
        self.info.expect_type(T::TYPE)?;
        Plane::with_stride(
            cast(self.bytes())?,
            self.width,
            self.height,
            self.stride / size_of::<T>(),
        )
    }

    /// The samples as a typed plane that can be written. Shared rows are copied first.
    ///
    /// # Errors
    /// If the channel has another type, or there is no memory for the copy.
    pub fn plane_mut<T: Scalar>(&mut self) -> Result<PlaneMut<'_, T>> {
        self.info.expect_type(T::TYPE)?;
        self.make_writable()?;
        let width = self.width;
        let height = self.height;
        let stride = self.stride / size_of::<T>();
        PlaneMut::with_stride(bytemuck::cast_slice_mut(self.bytes_mut()?), width, height, stride)
    }

    /// Gives the samples away, row after row, in their own allocation; see [`Buffer::try_into_vec`].
    ///
    /// # Errors
    /// Returns the channel intact if it has another type, its buffer is shared or read-only, or its
    /// rows have gaps or do not start the buffer.
    #[expect(clippy::result_large_err, reason = "the error is the argument, handed back")]
    pub fn try_into_vec<T: Scalar>(mut self) -> Result<Vec<T>, Self> {
        if T::TYPE != self.sample_type() || self.offset != 0 || self.stride != self.row_bytes() {
            return Err(self);
        }
        match std::mem::take(&mut self.buffer).try_into_vec() {
            Ok(mut samples) => {
                samples.truncate(self.width * self.height);
                Ok(samples)
            }
            Err(buffer) => Err(Self { buffer, ..self }),
        }
    }

    /// Gives the samples away, row after row, or a copy where it must.
    ///
    /// # Errors
    /// If the channel has another type, or there is no memory for the copy.
    pub fn into_vec<T: Scalar>(self) -> Result<Vec<T>> {
        self.info.expect_type(T::TYPE)?;
        self.try_into_vec().or_else(|channel| channel.copied()?.buffer.into_vec())
    }

    pub(crate) fn dense(info: ChannelInfo, buffer: Buffer, width: usize, height: usize) -> Self {
        let stride = width * info.sample_type.size();
        Self { info, buffer, offset: 0, stride, width, height, in_words: (0, 0) }.indexed()
    }

    fn indexed(self) -> Self {
        let size = self.sample_type().size();
        let plain = self.info.sampling == (1, 1) && self.buffer.word_size() == size;
        let offset = self.buffer.offset_in_words(self.offset);
        let in_words =
            if plain { (offset / size, self.stride / size) } else { (isize::MAX as usize, 0) };
        Self { in_words, ..self }
    }

    pub(crate) fn zeroed(info: ChannelInfo, width: usize, height: usize) -> Result<Self> {
        Self::zeroed_at(0, info, width, height)
    }

    /// The same for the channel with this index in its layer.
    pub(crate) fn zeroed_at(
        index: usize,
        info: ChannelInfo,
        width: usize,
        height: usize,
    ) -> Result<Self> {
        let buffer = Buffer::zeroed(index, info.sample_type, width.saturating_mul(height))?;
        Ok(Self::dense(info, buffer, width, height))
    }

    /// Becomes a dense, writable channel with samples of any value, in its own memory if that fits.
    pub(crate) fn reuse(
        &mut self,
        index: usize,
        info: &ChannelInfo,
        width: usize,
        height: usize,
    ) -> Result<()> {
        *self = if self.buffer.resize_in_place(info.sample_type, width.saturating_mul(height)) {
            Self::dense(info.clone(), std::mem::take(&mut self.buffer), width, height)
        } else {
            Self::zeroed_at(index, info.clone(), width, height)?
        };
        Ok(())
    }

    /// A rectangle of its samples, in the same memory.
    pub(crate) fn cut(&self, x: usize, y: usize, width: usize, height: usize) -> Self {
        let offset = self.offset + y * self.stride + x * self.sample_type().size();
        Self { offset, width, height, ..self.clone() }.indexed()
    }

    pub(crate) fn into_buffer(self) -> Buffer {
        self.buffer
    }

    fn copied(&self) -> Result<Self> {
        let mut copy = Self::zeroed(self.info.clone(), self.width, self.height)?;
        copy.rows_mut()?.enumerate().for_each(|(y, row)| row.copy_from_slice(self.row(y)));
        Ok(copy)
    }

    pub(crate) fn make_writable(&mut self) -> Result<()> {
        if self.buffer.unique_bytes().is_none() || self.stride < self.row_bytes() {
            *self = self.copied()?;
        }
        Ok(())
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.width * self.sample_type().size()
    }

    /// In bytes.
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    /// From the first sample to the last.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer.as_bytes()[self.offset..][..span(self.height, self.stride, self.row_bytes())]
    }

    /// The same, after copying if they are shared, which may change the stride.
    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        self.make_writable()?;
        let offset = self.offset;
        let length = self.bytes().len();
        Ok(&mut self.buffer.unique_bytes().expect("it was made writable")[offset..][..length])
    }

    #[inline]
    pub(crate) fn row(&self, y: usize) -> &[u8] {
        &self.buffer.as_bytes()[self.offset + y * self.stride..][..self.row_bytes()]
    }

    pub(crate) fn rows_mut(
        &mut self,
    ) -> Result<impl DoubleEndedIterator<Item = &mut [u8]> + ExactSizeIterator> {
        self.make_writable()?;
        let stride = self.stride.max(1);
        let length = self.row_bytes();
        Ok(self.bytes_mut()?.chunks_mut(stride).map(move |row| &mut row[..length]))
    }

    /// The sample that covers a pixel.
    #[inline(always)]
    pub(crate) fn sample<T: SampleValue>(&self, x: usize, y: usize) -> T {
        // One bounds check also rules out subsampling, and words of another size. Each arm converts
        // on its own, or the compiler packs a `Sample` only to unpack it.
        let index = self.in_words.0 + y * self.in_words.1 + x;
        if let Some(&bits) = self.buffer.narrow_words().get(index) {
            return T::from_sample(Sample::from_bits(SampleType::F16, bits.into()));
        }
        let bits = self
            .buffer
            .wide_words()
            .get(index)
            .copied()
            .unwrap_or_else(|| self.bits_from_bytes(x, y));
        T::from_sample(Sample::from_bits(self.info.sample_type, bits))
    }

    #[cold]
    #[inline(never)]
    fn bits_from_bytes(&self, x: usize, y: usize) -> u32 {
        let ChannelInfo { sample_type, sampling: (across, down), .. } = self.info;
        let (x, y) = if across | down == 1 { (x, y) } else { (x / across, y / down) };
        Sample::load(sample_type, self.buffer.as_bytes(), self.offset + y * self.stride, x)
            .bits_as(sample_type)
    }

    /// The samples that cover a row of pixels from `x` on.
    #[inline]
    pub(crate) fn run(&self, x: usize, y: usize) -> Run<'_> {
        let (repeat, down) = self.info.sampling;
        let bytes = self.row(if down == 1 { y } else { y / down });
        Run::Samples { bytes, sample_type: self.sample_type(), first: x, repeat }
    }

    /// The channel as the pixels of `rect`, for a writer.
    pub(crate) fn as_source(&self, rect: Rect) -> SourcePlane<'_> {
        let ChannelInfo { sample_type, sampling, .. } = self.info;
        let strides = Strides::of_plane(self.stride / sample_type.size());
        SourcePlane { bytes: self.bytes(), sample_type, strides, rect, sampling }
    }
}

/// Equal descriptions and equal bits, wherever they lie.
impl PartialEq for Channel {
    fn eq(&self, other: &Self) -> bool {
        (&self.info, self.width, self.height) == (&other.info, other.width, other.height)
            && (0..self.height).all(|y| self.row(y) == other.row(y))
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Channel({:?}, {}, {} x {})",
            self.name(),
            self.sample_type(),
            self.width,
            self.height
        )
    }
}
