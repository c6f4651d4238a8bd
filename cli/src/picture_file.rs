//! Saving a picture in sRGB as PNG, JPEG or TIFF.

use std::io::Cursor;
use std::path::Path;

use tiff::encoder::{Compression, DeflateLevel, Predictor, TiffEncoder, colortype};
use tiff::tags::{ExtraSamples, Tag};

use crate::console::printable;
use crate::error::Result;
use crate::format::Format;
use crate::job::Job;
use crate::values::within;

/// The default of `preview --quality`, at which the eye finds no fault. The help repeats it.
pub const USUAL_QUALITY: u8 = 95;

/// The samples of a picture, pixel after pixel.
pub enum Samples {
    Bytes(Vec<u8>),
    Words(Vec<u16>),
}

pub struct PictureFile {
    width: u32,
    height: u32,
    has_alpha: bool,
    samples: Samples,
}

impl PictureFile {
    /// `wrap` is the variant of [`Samples`] for the type.
    pub fn new<T: Copy>(
        width: usize,
        pixels: &[[T; 4]],
        has_alpha: bool,
        wrap: fn(Vec<T>) -> Samples,
    ) -> Result<Self> {
        let mut samples = Vec::new();
        if has_alpha {
            samples.try_reserve_exact(4 * pixels.len())?;
            samples.extend_from_slice(pixels.as_flattened());
        } else {
            let mut colours = Vec::new();
            colours.try_reserve_exact(pixels.len())?;
            colours.extend(pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]));
            samples = colours.into_flattened();
        }
        Ok(Self {
            width: width.try_into()?,
            height: (pixels.len() / width).try_into()?,
            has_alpha,
            samples: wrap(samples),
        })
    }

    /// Only JPEG has a `quality`. `written` counts the bytes of all the job's pictures.
    pub fn save(
        &self,
        job: &Job,
        path: &Path,
        format: Format,
        quality: u8,
        written: &mut u64,
    ) -> Result<()> {
        let file = match format {
            Format::Jpeg => self.jpeg(quality),
            Format::Tiff => self.tiff(),
            _ => self.png(),
        }?;
        *written += file.len() as u64;
        within(*written, job.common.limits().output_bytes, "bytes of output")
            .map_err(|error| format!("{}: {error}", printable(path)))?;
        Ok(job.sink(path)?.write_all(&file)?)
    }

    /// The `image` crate could not mark it as sRGB.
    fn png(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(if self.has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        let mut swapped = Vec::new();
        let bytes = match &self.samples {
            Samples::Bytes(bytes) => bytes,
            Samples::Words(words) => {
                encoder.set_depth(png::BitDepth::Sixteen);
                swapped.try_reserve_exact(2 * words.len())?;
                swapped.extend(words.iter().flat_map(|word| word.to_be_bytes()));
                &swapped
            }
        };
        let mut writer = encoder.write_header()?;
        writer.write_image_data(bytes)?;
        writer.finish()?;
        Ok(file)
    }

    fn jpeg(&self, quality: u8) -> Result<Vec<u8>> {
        let (Samples::Bytes(bytes), false) = (&self.samples, self.has_alpha) else {
            return Err("a JPEG has neither alpha nor 16 bits".into());
        };
        let mut file = Vec::new();
        let (Ok(width), Ok(height)) = (self.width.try_into(), self.height.try_into()) else {
            return Err(
                format!("a JPEG has at most {} pixels on a side; lower --size", u16::MAX).into()
            );
        };
        jpeg_encoder::Encoder::new(&mut file, quality).encode(
            bytes,
            width,
            height,
            jpeg_encoder::ColorType::Rgb,
        )?;
        Ok(file)
    }

    /// The `image` crate could not compress it, or say that its alpha is not multiplied in.
    fn tiff(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut file)?
            .with_compression(Compression::Deflate(DeflateLevel::Fast))
            .with_predictor(Predictor::Horizontal);
        macro_rules! write_as {
            ($colour:ident, $samples:expr) => {{
                let mut image = encoder.new_image::<colortype::$colour>(self.width, self.height)?;
                if self.has_alpha {
                    image
                        .encoder()
                        .write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
                }
                image.write_data($samples)?
            }};
        }
        match (&self.samples, self.has_alpha) {
            (Samples::Bytes(bytes), false) => write_as!(RGB8, bytes),
            (Samples::Bytes(bytes), true) => write_as!(RGBA8, bytes),
            (Samples::Words(words), false) => write_as!(RGB16, words),
            (Samples::Words(words), true) => write_as!(RGBA16, words),
        }
        Ok(file.into_inner())
    }
}
