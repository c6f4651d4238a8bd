//! Saving a picture as a PNG.

use std::path::Path;

use exrkit::Thumbnail;

use crate::error::Result;
use crate::job::Job;

/// Writes 8-bit sRGB, without alpha.
pub fn save(job: &Job, picture: &Thumbnail, pattern: &Path) -> Result<()> {
    let mut file = Vec::new();
    let mut encoder =
        png::Encoder::new(&mut file, picture.width().try_into()?, picture.height().try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let colours: Vec<[u8; 3]> =
        picture.pixels().iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(colours.as_flattened())?;
    writer.finish()?;
    Ok(job.sink(pattern)?.write_all(&file)?)
}
