//! Making a deep layer pixel by pixel.

use std::fmt;

use super::{Channel, DeepLayer};
use crate::base::error::{Result, ensure};
use crate::base::memory::reserve;
use crate::format::header::Header;
use crate::pixels::buffer::Buffer;
use crate::pixels::sample::{Sample, SampleOrPixel, SampleType};

/// Builds a [`DeepLayer`] pixel by pixel, in row order.
///
/// ```
/// use exrkit::{ChannelInfo, DeepBuilder, Header, Rect, SampleType};
///
/// let channels = ["A", "Z"].map(|name| ChannelInfo::new(name, SampleType::F32));
/// let mut builder = DeepBuilder::new(&Header::new(Rect::from_size(2, 1), channels)?)?;
/// builder.push_pixel(&[[0.5f32, 10.0], [1.0, 12.0]])?; // A and Z, as their names sort
/// builder.push_pixel::<f32>(&[])?;
/// assert_eq!(builder.finish()?.slice_at::<f32>("Z", 0, 0)?, [10.0, 12.0]);
/// # Ok::<(), exrkit::Error>(())
/// ```
pub struct DeepBuilder {
    header: Header,
    offsets: Vec<usize>,
    /// Each channel uses the one that has its width.
    columns: Vec<(Vec<u16>, Vec<u32>)>,
}

impl DeepBuilder {
    /// Starts a layer with this header, made [deep](Header::with_deep), and one level.
    ///
    /// # Errors
    /// If a channel is subsampled, or there is no memory.
    pub fn new(header: &Header) -> Result<Self> {
        let header = header.with_deep(true)?.for_cut(header.data_window())?;
        let mut offsets = vec![0];
        reserve(&mut offsets, header.data_window().area())?;
        Ok(Self { columns: vec![Default::default(); header.channels().len()], header, offsets })
    }

    /// Adds the next pixel: any number of samples, each with a value for every channel.
    ///
    /// **The channels are sorted by name, whatever order they were declared in: `A B G R Z`.**
    ///
    /// # Errors
    /// If the values are no whole number of samples, the layer is full, or there is no memory.
    pub fn push_pixel<T: SampleOrPixel>(&mut self, samples: &[T]) -> Result<()> {
        let samples = T::samples(samples);
        let channels = self.header.channels();
        let window = self.header.data_window();
        let values = samples.len();
        ensure!(
            values.is_multiple_of(channels.len()),
            Argument,
            "{values} values are no whole samples of {} channels",
            channels.len()
        );
        ensure!(
            self.offsets.len() <= window.area(),
            Argument,
            "the window {window} has all its pixels"
        );
        let count = values / channels.len();
        for ((narrow, wide), info) in self.columns.iter_mut().zip(channels) {
            if info.sample_type == SampleType::F16 {
                reserve(narrow, count)
            } else {
                reserve(wide, count)
            }?;
        }
        for (at, ((narrow, wide), info)) in self.columns.iter_mut().zip(channels).enumerate() {
            let bits = samples
                .chunks_exact(channels.len())
                .map(|sample| Into::<Sample>::into(sample[at]).bits_as(info.sample_type));
            match info.sample_type {
                SampleType::F16 => narrow.extend(bits.map(|bits| bits as u16)),
                _ => wide.extend(bits),
            }
        }
        self.offsets.push(self.offsets[self.offsets.len() - 1] + count);
        Ok(())
    }

    /// The layer.
    ///
    /// # Errors
    /// If pixels are missing.
    pub fn finish(self) -> Result<DeepLayer> {
        let pixels = self.offsets.len() - 1;
        let window = self.header.data_window();
        ensure!(
            pixels == window.area(),
            Argument,
            "{pixels} pixels were pushed, but the window is {window}"
        );
        let channels =
            self.columns.into_iter().zip(self.header.channels()).map(|((narrow, wide), info)| {
                let buffer = if info.sample_type == SampleType::F16 {
                    Buffer::from(narrow)
                } else {
                    wide.into()
                };
                Channel::dense(info.clone(), buffer, self.offsets[pixels], 1)
            });
        let channels = channels.collect();
        Ok(DeepLayer::from_offsets(self.header, self.offsets, channels))
    }
}

impl fmt::Debug for DeepBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "DeepBuilder({} pixels of {})", self.offsets.len() - 1, self.header.data_window())
    }
}
