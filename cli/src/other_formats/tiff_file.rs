//! What the `image` crate leaves out of TIFF: the kind of alpha, and the floats and greys that textures come in.

use std::fs::File;
use std::io::{BufReader, Seek};

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageFormat, Pixel};
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::{
    ExtraSamples, PhotometricInterpretation, PlanarConfiguration, Predictor, SampleFormat, Tag,
};

use super::{Decoded, OtherFile};
use crate::console::printable;
use crate::error::Result;

type TiffDecoder<'a> = Decoder<&'a mut BufReader<File>>;

const WHAT_IS_READ: &str =
    "a TIFF may be grey or RGB, with alpha, in 8 or 16 bits or in half or full floats";

impl OtherFile<'_> {
    pub(super) fn decode_tiff(&self, mut file: BufReader<File>) -> Result<Decoded> {
        let mut limits = Limits::default();
        limits.decoding_buffer_size = self.memory_limit().try_into().unwrap_or(usize::MAX);
        let mut decoder = Decoder::new(&mut file)?.with_limits(limits);
        let samples = tag(&mut decoder, Tag::SamplesPerPixel)?.unwrap_or(1);
        let is_planar = tag(&mut decoder, Tag::PlanarConfiguration)?
            == Some(PlanarConfiguration::Planar.to_u16())
            && samples > 1;
        if is_planar && decoder.get_chunk_type() == ChunkType::Tile {
            return Err("it has tiles of separate planes, which are not read; save it with interleaved samples".into());
        }
        let first_extra = tag(&mut decoder, Tag::ExtraSamples)?;
        let is_premultiplied = first_extra == Some(ExtraSamples::AssociatedAlpha.to_u16());
        let may_have_alpha = first_extra != Some(ExtraSamples::Unspecified.to_u16());
        let extra_samples =
            decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default().len();
        let has_more_pages = decoder.more_images();

        let is_float = tag(&mut decoder, Tag::SampleFormat)? == Some(SampleFormat::IEEEFP.to_u16());
        let photometric = tag(&mut decoder, Tag::PhotometricInterpretation)?;
        let is_grey = photometric == Some(PhotometricInterpretation::BlackIsZero.to_u16());
        let is_rgb = photometric == Some(PhotometricInterpretation::RGB.to_u16());
        // The `tiff` crate gives wrong colours for these.
        let has_predictor =
            tag(&mut decoder, Tag::Predictor)?.is_some_and(|code| code != Predictor::None.to_u16());
        if is_rgb && !is_planar && has_predictor && samples > 3 + u16::from(may_have_alpha) {
            return Err("it has a predictor and channels besides colour and alpha, which are not read together; save it without one of those".into());
        }
        let is_beyond_image =
            !is_planar && ((is_float && (is_grey || is_rgb)) || (is_grey && samples > 1));
        let picture = if is_beyond_image {
            let colours = if is_grey { 1 } else { 3 };
            self.read_samples(decoder, samples.min(colours + u16::from(may_have_alpha)).into())
        } else {
            file.rewind()?;
            self.decode(file, ImageFormat::Tiff)
        };
        let picture = picture.map_err(|error| match error.downcast_ref() {
            Some(image::ImageError::Unsupported(_)) => format!("{error}; {WHAT_IS_READ}").into(),
            _ => error,
        })?;

        let name = printable(self.path);
        if extra_samples > usize::from(picture.color().has_alpha()) {
            self.job.warn(format_args!(
                "{name} has channels besides colour and alpha, which are left out"
            ))?;
        }
        if has_more_pages {
            self.job.warn(format_args!(
                "{name} has more pages or levels than the first, which are left out"
            ))?;
        }
        Ok(Decoded {
            picture,
            is_premultiplied,
            is_spread_grey: is_beyond_image && is_float && is_grey,
        })
    }

    /// Reads the first `count` samples of each pixel: grey or RGB, and perhaps alpha.
    fn read_samples(&self, mut decoder: TiffDecoder, count: usize) -> Result<DynamicImage> {
        let (width, height) = decoder.dimensions()?;
        self.check_size((width, height), size_of::<[f32; 4]>() as u64)?;
        self.note_profile(decoder.get_tag_u8_vec(Tag::IccProfile).ok());
        let orientation = tag(&mut decoder, Tag::Orientation)?
            .and_then(|code| Orientation::from_exif(code.try_into().ok()?));
        let shape = Shape { width, height, count };
        let picture = match (decoder.read_image()?, count) {
            (DecodingResult::U8(bytes), 1) => shape.buffer(bytes).map(DynamicImage::ImageLuma8),
            (DecodingResult::U8(bytes), _) => shape.buffer(bytes).map(DynamicImage::ImageLumaA8),
            (DecodingResult::U16(words), 1) => shape.buffer(words).map(DynamicImage::ImageLuma16),
            (DecodingResult::U16(words), _) => shape.buffer(words).map(DynamicImage::ImageLumaA16),
            (DecodingResult::F16(halves), _) => {
                shape.of_floats(halves.into_iter().map(f32::from).collect())
            }
            (DecodingResult::F32(floats), _) => shape.of_floats(floats),
            _ => None,
        };
        let mut picture =
            picture.ok_or(format!("its samples are of another kind; {WHAT_IS_READ}"))?;
        picture.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        Ok(picture)
    }
}

/// Its first value.
fn tag(decoder: &mut TiffDecoder, tag: Tag) -> Result<Option<u16>> {
    Ok(decoder.find_tag_unsigned_vec(tag)?.and_then(|values| values.first().copied()))
}

/// The size of a picture, and how many samples of each pixel are wanted.
#[derive(Clone, Copy)]
struct Shape {
    width: u32,
    height: u32,
    count: usize,
}

impl Shape {
    fn without_extras<T: Copy>(self, samples: Vec<T>) -> Option<Vec<T>> {
        let stored = samples.len().checked_div(self.width as usize * self.height as usize)?;
        (stored >= self.count).then(|| match stored == self.count {
            true => samples,
            false => {
                samples.chunks(stored).flat_map(|pixel| &pixel[..self.count]).copied().collect()
            }
        })
    }

    fn buffer<P: Pixel>(
        self,
        samples: Vec<P::Subpixel>,
    ) -> Option<ImageBuffer<P, Vec<P::Subpixel>>> {
        ImageBuffer::from_vec(self.width, self.height, self.without_extras(samples)?)
    }

    /// The `image` crate has no grey floats, so those become red, green and blue.
    fn of_floats(self, samples: Vec<f32>) -> Option<DynamicImage> {
        let Self { width, height, count } = self;
        let samples = self.without_extras(samples)?;
        let samples = match count {
            1 => samples.iter().flat_map(|&grey| [grey; 3]).collect(),
            2 => {
                let pairs = samples.as_chunks().0.iter();
                pairs.flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect()
            }
            _ => samples,
        };
        match count {
            1 | 3 => ImageBuffer::from_vec(width, height, samples).map(DynamicImage::ImageRgb32F),
            _ => ImageBuffer::from_vec(width, height, samples).map(DynamicImage::ImageRgba32F),
        }
    }
}
