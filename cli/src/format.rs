//! The kinds of file that commands write, and their extensions.

use std::path::Path;

use clap::ValueEnum;

use crate::console::printable;

/// An output that has one of these must be in that format.
const IMAGE_EXTENSIONS: [&str; 14] = [
    "exr", "png", "jpg", "jpeg", "tif", "tiff", "hdr", "dpx", "tga", "bmp", "webp", "gif", "jxl",
    "avif",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    // Only `preview` has a choice.
    #[value(skip)]
    Exr,
    Png,
    #[value(alias = "jpg")]
    Jpeg,
    #[value(alias = "tif")]
    Tiff,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Exr => "exr",
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Tiff => "tif",
        }
    }

    pub fn of_extension(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        let is_exr = extension.eq_ignore_ascii_case("exr");
        if is_exr { Some(Self::Exr) } else { Self::from_str(extension, true).ok() }
    }

    /// Fails if a path promises a format that is not one of these.
    pub fn check_extension(path: &Path, allowed: &[Self]) -> Result<(), String> {
        if !has_image_extension(path)
            || Self::of_extension(path).is_some_and(|own| allowed.contains(&own))
        {
            return Ok(());
        }
        let extensions: Vec<_> = allowed.iter().map(|format| format.extension()).collect();
        Err(format!(
            "{} names another format, but this command writes .{}",
            printable(path),
            extensions.join(" or .")
        ))
    }
}

pub fn has_image_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| IMAGE_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}
