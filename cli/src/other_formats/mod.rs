//! Reading PNG, JPEG, TIFF and Radiance HDR, which the `image` crate decodes.

mod tiff_file;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use exrkit::{ImportOptions, Layer, Rewrite, Text};
use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::console::printable;
use crate::error::Result;
use crate::job::Job;
use crate::values::{Encoding, within};

/// These formats are decoded whole, and a small file may declare any size. This admits a sky of 16K.
const USUAL_MEMORY_LIMIT: u64 = 2 << 30;

/// `None` unless the file's first bytes are those of one of these formats. `from` overrides what that implies.
pub fn read(job: &Job, path: &Path, from: Option<&Encoding>) -> Option<Result<Rewrite<'static>>> {
    // Opening a pipe a second time could wait for ever.
    let mut file = path.is_file().then(|| File::open(path))?.map(BufReader::new).ok()?;
    let format = match file.fill_buf().ok()? {
        // The name of the program that wrote it follows.
        [b'#', b'?', ..] => ImageFormat::Hdr,
        start => image::guess_format(start).ok().filter(ImageFormat::reading_enabled)?,
    };
    let picture = OtherFile { job, path, from };
    // Those decoders are not held to this project's rule against panics.
    let outcome = catch_unwind(AssertUnwindSafe(|| picture.import(file, format)));
    let outcome = outcome.unwrap_or_else(|_| Err("the decoder for its format has failed".into()));
    Some(outcome.map_err(|error| {
        // Its name may well say EXR. And a decoder's message may quote the file.
        let (name, cause) = (printable(path), Text::from(error.to_string()));
        let format = format!("{format:?}").to_uppercase();
        format!("{name}: not an OpenEXR file, and as {format} it cannot be read: {cause}").into()
    }))
}

struct OtherFile<'a> {
    job: &'a Job<'a>,
    path: &'a Path,
    from: Option<&'a Encoding>,
}

/// A picture, and what its type does not say of it.
struct Decoded {
    picture: DynamicImage,
    is_premultiplied: bool,
    /// Whether red, green and blue are copies of one channel.
    is_spread_grey: bool,
}

impl From<DynamicImage> for Decoded {
    fn from(picture: DynamicImage) -> Self {
        Self { picture, is_premultiplied: false, is_spread_grey: false }
    }
}

impl OtherFile<'_> {
    fn import(&self, file: BufReader<File>, format: ImageFormat) -> Result<Rewrite<'static>> {
        let decoded = match format {
            ImageFormat::Tiff => self.decode_tiff(file)?,
            ImageFormat::Hdr => self.decode_radiance(file)?.into(),
            _ => self.decode(file, format)?.into(),
        };
        match format {
            ImageFormat::Png => self.check_png()?,
            ImageFormat::Jpeg => self.check_jpeg(&decoded.picture)?,
            _ => {}
        }
        let options = match self.from {
            Some(Encoding::Colour(space)) => ImportOptions::new().source(space.clone()),
            Some(Encoding::Data) => ImportOptions::new().data(true),
            None => ImportOptions::new(),
        };
        let options = options.premultiplied(decoded.is_premultiplied);
        let layer = Layer::from_dynamic_image(&decoded.picture, &options)?;
        let mut plan = Rewrite::limited(layer, self.job.common.limits());
        if decoded.is_spread_grey {
            plan.without(["G", "B"])?;
            plan.rename([("R", "Y")])?;
        }
        Ok(plan)
    }

    fn decode(&self, file: BufReader<File>, format: ImageFormat) -> Result<DynamicImage> {
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(self.memory_limit());
        let mut reader = ImageReader::with_format(file, format);
        reader.limits(limits);
        self.decode_with(reader.into_decoder()?)
    }

    fn decode_with(&self, mut decoder: impl ImageDecoder) -> Result<DynamicImage> {
        self.check_size(decoder.dimensions(), decoder.color_type().bytes_per_pixel().into())?;
        self.note_profile(decoder.icc_profile()?);
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture)
    }

    fn memory_limit(&self) -> u64 {
        self.job.common.memory_limit_or(USUAL_MEMORY_LIMIT)
    }

    fn check_size(&self, (width, height): (u32, u32), bytes_per_pixel: u64) -> Result<()> {
        let (width, height) = (u64::from(width), u64::from(height));
        let limits = self.job.common.limits();
        within(width.max(height), limits.dimension, "pixels on a side")?;
        within(width * height, limits.pixels, "pixels in the job")?;
        within(
            (width * height).saturating_mul(bytes_per_pixel),
            self.memory_limit(),
            "bytes of pixels",
        )
    }

    /// Tells of something in the file that names its colour space, unless `--from` has done so.
    fn note_unread(&self, what: &str) {
        if self.from.is_none() {
            let name = printable(self.path);
            self.job
                .log
                .note(format_args!("{name} has {what}, which is not read; --from names its space"));
        }
    }

    fn note_profile(&self, profile: Option<Vec<u8>>) {
        if profile.is_some_and(|profile| !is_named_srgb(&profile)) {
            self.note_unread("a colour profile");
        }
    }

    fn reopen(&self) -> Result<BufReader<File>> {
        Ok(BufReader::new(File::open(self.path)?))
    }

    fn decode_radiance(&self, file: BufReader<File>) -> Result<DynamicImage> {
        let decoder = HdrDecoder::new_nonstrict(file)?;
        if decoder.metadata().custom_attributes.iter().any(|(name, _)| name == "PRIMARIES") {
            self.note_unread("a line of primaries");
        }
        self.decode_with(decoder)
    }

    /// Tells of what `image` has passed over.
    fn check_png(&self) -> Result<()> {
        /// The primaries and the curve of sRGB, as ITU-T H.273 numbers them.
        const SRGB_CODES: (u8, u8) = (1, 13);
        let png = png::Decoder::new(self.reopen()?).read_info()?;
        let info = png.info();
        let codes = info.coding_independent_code_points;
        if codes.is_some_and(|codes| (codes.color_primaries, codes.transfer_function) != SRGB_CODES)
        {
            self.note_unread("a code for another colour space than sRGB");
        }
        // That of sRGB is stored as about 1 / 2.2.
        if info.gamma().is_some_and(|gamma| !(0.44..0.47).contains(&gamma.into_value())) {
            self.note_unread("a gamma that is not that of sRGB");
        }
        if info.is_animated() {
            let name = printable(self.path);
            self.job
                .warn(format_args!("{name} has more frames than the first, which are left out"))?;
        }
        Ok(())
    }

    /// `image` makes up the rest of a JPEG that is cut short, and has no way to ask its decoder to be strict.
    fn check_jpeg(&self, picture: &DynamicImage) -> Result<()> {
        let side = picture.width().max(picture.height()) as usize;
        let options = DecoderOptions::default().set_max_width(side).set_max_height(side);
        let mut decoder = JpegDecoder::new_with_options(self.reopen()?, options);
        // Stray bytes between the headers are common, and harm no pixel.
        decoder.decode_headers()?;
        decoder.set_options(options.set_strict_mode(true));
        match decoder.decode() {
            Ok(_) => Ok(()),
            Err(error) if self.job.common.recover => {
                let cause = Text::from(error.to_string());
                self.job.warn(format_args!("{} is damaged: {cause}", printable(self.path)))
            }
            Err(error) => Err(format!("{error}; --recover reads what is left").into()),
        }
    }
}

/// A profile has its name in ASCII or in UTF-16.
fn is_named_srgb(profile: &[u8]) -> bool {
    [&b"sRGB"[..], b"s\0R\0G\0B"]
        .iter()
        .any(|name| profile.windows(name.len()).any(|text| text == *name))
}
