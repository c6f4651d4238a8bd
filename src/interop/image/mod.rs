//! A decoder and an encoder for the `image` crate, and layers from its pictures.

mod hook;
mod import;

use image::error::{
    DecodingError, EncodingError, LimitError, LimitErrorKind, UnsupportedError,
    UnsupportedErrorKind,
};
use image::{
    ColorType, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageResult,
};

pub use self::hook::register_with_image;
pub use self::import::ImportOptions;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::within;
use crate::base::memory::zeroed;
use crate::io::{Sink, Source};
use crate::picture::{Picture, write_rgb, write_rgba};
use crate::pixels::layout::Layout;
use crate::read::Reader;

fn decoding(error: Error) -> ImageError {
    match error.kind() {
        ErrorKind::Limit => {
            ImageError::Limits(LimitError::from_kind(LimitErrorKind::InsufficientMemory))
        }
        _ => ImageError::Decoding(DecodingError::new(ImageFormat::OpenExr.into(), error)),
    }
}

/// An [`ImageDecoder`] that gives the display window of the [main picture](Reader::picture) as `f32`
/// RGBA.
///
/// Of `image`'s limits, `max_alloc` becomes [`Limits::memory`](crate::Limits::memory) and bounds the bytes
/// in flight. A quarter of the picture's own size is always allowed.
#[derive(Debug)]
pub struct ExrDecoder<'a>(Reader<'a>);

impl<'a> ExrDecoder<'a> {
    /// Opens a path, bytes or a [`Source`].
    ///
    /// # Errors
    /// As for [`Reader::open`], and if the display window is above the limits. To set those, convert
    /// a [`Reader`].
    pub fn new(source: impl Into<Source<'a>>) -> Result<Self> {
        Reader::open(source)?.try_into()
    }
}

impl<'a> TryFrom<Reader<'a>> for ExrDecoder<'a> {
    type Error = Error;

    /// The caller will allocate the display window, which no pixels in the file need to back.
    fn try_from(reader: Reader<'a>) -> Result<Self> {
        let frame = reader.headers()[0].display_window();
        let limits = &reader.options.limits;
        let side = frame.width().max(frame.height()) as u64;
        within(side, limits.dimension, "pixels along the display window")?;
        within(
            frame.wide_area().saturating_mul(size_of::<[f32; 4]>() as u64),
            limits.memory,
            "bytes in the display window",
        )?;
        Ok(Self(reader))
    }
}

impl ImageDecoder for ExrDecoder<'_> {
    fn dimensions(&self) -> (u32, u32) {
        let frame = self.0.headers()[0].display_window();
        (frame.width() as u32, frame.height() as u32)
    }

    fn color_type(&self) -> ColorType {
        ColorType::Rgba32F
    }

    fn set_limits(&mut self, limits: image::Limits) -> ImageResult<()> {
        limits.check_support(&image::LimitSupport::default())?;
        let (width, height) = self.dimensions();
        limits.check_dimensions(width, height)?;
        // `image` passes what is left beside the picture, and of its default an 8K sky leaves nothing.
        let most = limits.max_alloc.unwrap_or(u64::MAX).max(self.total_bytes() / 4);
        let options = &mut self.0.options;
        options.limits.memory = options.limits.memory.min(most);
        // A chunk in work is there several times: stored, inside the codec, and before its conversion.
        let in_flight = usize::try_from(most / 8).unwrap_or(usize::MAX);
        let bound = &mut options.common.bytes_in_flight;
        bound.0 = Some(bound.fixed().min(in_flight));
        Ok(())
    }

    fn read_image(self, bytes: &mut [u8]) -> ImageResult<()> {
        let read =
            |picture: Picture, samples: &mut [f32]| picture.read_into(samples, Layout::Interleaved);
        read_display_window(&self.0, bytes, read).map_err(decoding)
    }

    fn read_image_boxed(self: Box<Self>, bytes: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(bytes)
    }
}

/// Has `read` fill `image`'s bytes, which need not be aligned, with the main picture.
fn read_display_window(
    reader: &Reader,
    bytes: &mut [u8],
    read: impl FnOnce(Picture, &mut [f32]) -> Result<()>,
) -> Result<()> {
    let picture = reader.picture().region(reader.headers()[0].display_window());
    if let Ok(samples) = bytemuck::try_cast_slice_mut(bytes) {
        return read(picture, samples);
    }
    within(bytes.len() as u64, reader.options.limits.memory, "bytes of pixels")?;
    let mut samples = zeroed(bytes.len().div_ceil(4))?;
    read(picture, &mut samples)?;
    bytes.copy_from_slice(&bytemuck::cast_slice(&samples)[..bytes.len()]);
    Ok(())
}

/// An [`ImageEncoder`] for `Rgb32F` and `Rgba32F`, which writes as [`write_rgb`](crate::write_rgb) does.
#[derive(Debug)]
pub struct ExrEncoder<'a>(Sink<'a>);

impl<'a> ExrEncoder<'a> {
    /// An encoder to a path, a `&mut Vec<u8>` or a [`Sink`].
    pub fn new(sink: impl Into<Sink<'a>>) -> Self {
        Self(sink.into())
    }
}

impl ImageEncoder for ExrEncoder<'_> {
    fn write_image(
        self,
        bytes: &[u8],
        width: u32,
        height: u32,
        colour: ExtendedColorType,
    ) -> ImageResult<()> {
        let write = match colour {
            ExtendedColorType::Rgb32F => write_rgb::<f32>,
            ExtendedColorType::Rgba32F => write_rgba::<f32>,
            other => {
                let kind = UnsupportedErrorKind::Color(other);
                return Err(ImageError::Unsupported(UnsupportedError::from_format_and_kind(
                    ImageFormat::OpenExr.into(),
                    kind,
                )));
            }
        };
        let samples = bytemuck::try_cast_slice(bytes).map_or_else(
            |_| bytemuck::allocation::pod_collect_to_vec(bytes).into(),
            std::borrow::Cow::Borrowed,
        );
        write(self.0, width as usize, height as usize, &samples).map_err(|error| {
            ImageError::Encoding(EncodingError::new(ImageFormat::OpenExr.into(), error))
        })
    }
}
