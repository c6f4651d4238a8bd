//! A decoder and an encoder for the `image` crate.

use std::io::Read;

use image::error::{
    DecodingError, EncodingError, LimitError, LimitErrorKind, UnsupportedError,
    UnsupportedErrorKind,
};
use image::{
    ColorType, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageResult,
};

use crate::error::{Error, ErrorKind, Result};
use crate::limits::within;
use crate::{Layout, Reader, Sink, Source};

/// Makes `image::open` and its kin read EXR files through exrkit. Returns `false` if another decoder
/// was registered for the extension first.
///
/// ```
/// exrkit::register_with_image();
/// let picture = image::open("test-images/luminance-chroma.exr")?.into_rgba32f();
/// # Ok::<(), image::ImageError>(())
/// ```
pub fn register_with_image() -> bool {
    let registered = image::hooks::register_decoding_hook(
        "exr".into(),
        Box::new(|mut reader| {
            // This reader cannot be shared between threads.
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes)?;
            Ok(Box::new(ExrDecoder::new(bytes).map_err(decoding)?))
        }),
    );
    if registered {
        image::hooks::register_format_detection_hook("exr".into(), &crate::header::MAGIC, None);
    }
    registered
}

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
        let (frame, limits) = (reader.headers()[0].display_window(), &reader.options.limits);
        let side = frame.width().max(frame.height()) as u64;
        within(side, limits.dimension, "pixels along the display window")?;
        within(
            (frame.area() as u64).saturating_mul(16),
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

    fn read_image(self, bytes: &mut [u8]) -> ImageResult<()> {
        let picture = self.0.picture().region(self.0.headers()[0].display_window());
        match bytemuck::try_cast_slice_mut::<u8, f32>(bytes) {
            Ok(samples) => picture.read_into(samples, Layout::Interleaved),
            Err(_) => picture
                .read::<f32>()
                .map(|rgba| bytes.copy_from_slice(bytemuck::cast_slice(&rgba.samples))),
        }
        .map_err(decoding)
    }

    fn read_image_boxed(self: Box<Self>, bytes: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(bytes)
    }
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
            ExtendedColorType::Rgb32F => crate::write_rgb::<f32>,
            ExtendedColorType::Rgba32F => crate::write_rgba::<f32>,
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
