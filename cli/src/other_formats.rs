//! Reading PNG, JPEG, TIFF and Radiance HDR, which the `image` crate decodes.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use exrkit::{ImportOptions, Layer};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use tiff::tags::{ExtraSamples, Tag};

use crate::console::printable;
use crate::error::Result;
use crate::job::Job;
use crate::values::Encoding;

/// These formats are decoded whole, and a small file may declare any size. This admits a sky of 16K.
const USUAL_MEMORY_LIMIT: u64 = 2 << 30;

/// `None` unless the file's first bytes are those of one of these formats.
pub fn read(job: &Job, path: &Path) -> Option<Result<Layer>> {
    // Opening a pipe a second time could wait for ever.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let reader = ImageReader::new(BufReader::new(file)).with_guessed_format().ok()?;
    let format = reader.format().filter(ImageFormat::reading_enabled)?;
    // A decoder's message may quote the file.
    let in_file = |error: Box<_>| {
        format!("{}: {}", printable(path), exrkit::Text::from(format!("{error}"))).into()
    };
    Some(decode(job, path, reader, format).map_err(in_file))
}

fn decode(
    job: &Job,
    path: &Path,
    mut reader: ImageReader<BufReader<File>>,
    format: ImageFormat,
) -> Result<Layer> {
    let memory = job.common.memory_limit().unwrap_or(USUAL_MEMORY_LIMIT);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(memory);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let sizes = [
        (width.max(height).into(), job.common.limits().dimension, "pixels on a side"),
        (decoder.total_bytes(), memory, "bytes of pixels"),
    ];
    if let Some((found, limit, what)) = sizes.into_iter().find(|(found, limit, _)| found > limit) {
        return Err(format!("too large: {found} {what}, but the limit is {limit}").into());
    }

    let options = match &job.common.from {
        Some(Encoding::Colour(space)) => ImportOptions::new().space(space.clone()),
        Some(Encoding::Data) => ImportOptions::new().data(true),
        None => {
            if decoder.icc_profile()?.is_some_and(|profile| !is_named_srgb(&profile)) {
                let name = printable(path);
                job.log.note(format_args!(
                    "{name} has a colour profile, which is not read; --from names its space"
                ));
            }
            ImportOptions::new()
        }
    };
    let is_premultiplied = format == ImageFormat::Tiff && has_associated_alpha(path)?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(Layer::from_dynamic_image(&picture, &options.premultiplied(is_premultiplied))?)
}

/// A profile has its name in ASCII or in UTF-16.
fn is_named_srgb(profile: &[u8]) -> bool {
    [&b"sRGB"[..], b"s\0R\0G\0B"]
        .iter()
        .any(|name| profile.windows(name.len()).any(|text| text == *name))
}

/// That is TIFF's word for premultiplied. The `image` crate does not pass it on.
fn has_associated_alpha(path: &Path) -> Result<bool> {
    let mut decoder = tiff::decoder::Decoder::new(BufReader::new(File::open(path)?))?;
    let kinds: Vec<u16> = decoder.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or_default();
    Ok(kinds.first() == Some(&ExtraSamples::AssociatedAlpha.to_u16()))
}
