//! The decoder that `image::open` and its kin get.
//!
//! `image` lends it a reader that threads cannot share, and tells it the limits only after it is made. So
//! it does the fetching itself, like an asynchronous caller: the headers when it is made, and the picture's
//! chunks once it knows how many it may hold.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use image::hooks::{GenericReader, register_decoding_hook, register_format_detection_hook};
use image::{ColorType, ImageDecoder, ImageResult};

use super::{ExrDecoder, decoding};
use bytes::Bytes;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::within;
use crate::base::memory::zeroed;
use crate::format::header::MAGIC;
use crate::io::Fetched;
use crate::picture::Picture;
use crate::pixels::layout::Layout;
use crate::read::prefix::{self, Extent};
use crate::read::{Opening, Reader};
use crate::transfer::options::ReadOptions;

/// Makes `image::open`, `load_from_memory` and `ImageReader` read EXR files through exrkit, whether or not
/// `image` has its own feature `exr`. Returns `false` if another decoder was registered for the extension
/// first.
///
/// ```
/// exrkit::register_with_image();
/// let picture = image::open("test-images/luminance-chroma.exr")?.into_rgba32f();
/// # Ok::<(), image::ImageError>(())
/// ```
///
/// `image` passes over all hooks where the caller names `ImageFormat::OpenExr`, as in `with_format`.
/// Guess the format instead, or use an [`ExrDecoder`].
pub fn register_with_image() -> bool {
    let register = |extension: &str| {
        register_decoding_hook(
            extension.into(),
            Box::new(|reader| Ok(Box::new(HookDecoder::new(reader)?))),
        )
    };
    let registered = register("exr");
    if registered {
        // The usual extensions of stereo and multi-view files.
        register("sxr");
        register("mxr");
        register_format_detection_hook("exr".into(), &MAGIC, None);
    }
    registered
}

struct HookDecoder<'a> {
    file: File<'a>,
    /// Knows the headers and the limits, but has no offset table.
    headers: ExrDecoder<'static>,
}

impl<'a> HookDecoder<'a> {
    fn new(reader: GenericReader<'a>) -> ImageResult<Self> {
        let mut file = File::new(reader)?;
        let reader = file.open(&ReadOptions::new(), Extent::Headers).map_err(failure)?;
        Ok(Self { file, headers: reader.try_into().map_err(failure)? })
    }
}

/// The caller's own I/O errors reach it as such.
fn failure(error: Error) -> image::ImageError {
    if error.as_io().is_some() { io::Error::from(error).into() } else { decoding(error) }
}

impl ImageDecoder for HookDecoder<'_> {
    fn dimensions(&self) -> (u32, u32) {
        self.headers.dimensions()
    }

    fn color_type(&self) -> ColorType {
        self.headers.color_type()
    }

    fn set_limits(&mut self, limits: image::Limits) -> ImageResult<()> {
        self.headers.set_limits(limits)
    }

    fn read_image(mut self, bytes: &mut [u8]) -> ImageResult<()> {
        let file = &mut self.file;
        let options = &self.headers.0.options;
        let decoded = file.decode(options, bytes).or_else(|error| {
            // A wrong entry anywhere in the offset tables can cut the range of a sound chunk short.
            let has_more =
                error.kind() == ErrorKind::Invalid && (file.prefix.len() as u64) < file.size;
            let has_all = has_more && file.extend_prefix(file.size, options).is_ok();
            if has_all { file.decode(options, bytes) } else { Err(error) }
        });
        decoded.map_err(failure)
    }

    fn read_image_boxed(self: Box<Self>, bytes: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(bytes)
    }
}

struct File<'a> {
    reader: GenericReader<'a>,
    /// Where the file starts in the reader.
    start: u64,
    size: u64,
    prefix: Bytes,
}

impl<'a> File<'a> {
    fn new(mut reader: GenericReader<'a>) -> io::Result<Self> {
        let mut prefix = Vec::new();
        let (start, size) = match reader.stream_position() {
            Ok(start) => (start, reader.seek(SeekFrom::End(0))?.saturating_sub(start)),
            // A named pipe cannot seek, so all of it is the prefix.
            Err(_) => (0, reader.read_to_end(&mut prefix)? as u64),
        };
        Ok(Self { reader, start, size, prefix: prefix.into() })
    }

    fn open(&mut self, options: &ReadOptions, extent: Extent) -> Result<Reader<'static>> {
        loop {
            let more = match prefix::open(self.prefix.clone(), self.size, options, extent)? {
                Opening::Ready(reader) => return Ok(reader),
                Opening::Wants(more) => more,
            };
            self.extend_prefix((self.prefix.len() as u64).saturating_add(more as u64), options)?;
        }
    }

    fn extend_prefix(&mut self, length: u64, options: &ReadOptions) -> Result<()> {
        within(length, options.limits.memory, "bytes to find the chunks in")?;
        // It is read again from the start, so that it is never there twice.
        self.prefix = Bytes::new();
        self.prefix = self.fetch(0..length)?.into();
        Ok(())
    }

    fn fetch(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = zeroed(usize::try_from(range.end - range.start).unwrap_or(usize::MAX))?;
        self.reader.seek(SeekFrom::Start(self.start + range.start))?;
        self.reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads a picture, in pieces whose chunks take at most `most` bytes.
    fn read(&mut self, picture: Picture, samples: &mut [f32], most: u64) -> Result<()> {
        let mut ranges = picture.byte_ranges()?;
        ranges.retain(|range| range.end > self.prefix.len() as u64);
        let bytes = ranges.iter().map(|range| range.end - range.start).sum();
        let rect = picture.rect();
        let width = rect.width();
        let half = rect.height() / 2;
        if bytes > most && half > 0 {
            let (upper, lower) = samples.split_at_mut(half * width * 4);
            self.read(picture.clone().region(rect.part(0..width, 0..half)), upper, most)?;
            return self.read(
                picture.region(rect.part(0..width, half..rect.height())),
                lower,
                most,
            );
        }
        within(bytes, most, "compressed bytes in a row of chunks")?;
        let fetched = ranges.into_iter().map(|range| Ok((range.start, self.fetch(range)?)));
        let fetched: Fetched = fetched.collect::<Result<_>>()?;
        picture.with_fetched(&fetched).read_into(samples, Layout::Interleaved)
    }

    /// Opens it, and reads its picture into `image`'s bytes.
    fn decode(&mut self, options: &ReadOptions, bytes: &mut [u8]) -> Result<()> {
        let reader = self.open(options, Extent::Tables)?;
        // The other half is for decoding.
        let most = options.limits.memory / 2;
        super::read_display_window(&reader, bytes, |picture, samples| {
            self.read(picture, samples, most)
        })
    }
}
