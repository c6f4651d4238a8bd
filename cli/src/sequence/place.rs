//! What a typed path stands for: a file, a sequence, or each of the things in a folder.

use std::path::{Path, PathBuf};

use super::folder::images_in;
use super::frames::Frames;
use super::pattern::Pattern;
use crate::console::{is_standard_stream, printable};
use crate::format::{Format, has_image_extension};

/// What a path stands for in one batch.
#[derive(Clone)]
pub enum Place {
    /// The same file for every frame.
    File(PathBuf),
    /// With the frames that were found on disk, if they were looked for.
    Sequence(Pattern, Frames),
    /// A pattern or a folder without a file, and the message that says so.
    Nothing(PathBuf, String),
}

impl Place {
    /// What an input stands for: one thing, unless it is a folder with several.
    pub fn all_at(typed: &Path, has_frames: bool) -> Vec<Self> {
        let found = match Pattern::of(typed, has_frames) {
            _ if is_folder(typed) => Self::all_in(typed, has_frames),
            None => Ok(vec![Self::File(typed.into())]),
            Some(pattern) if has_frames => Ok(vec![Self::Sequence(pattern, Frames::default())]),
            Some(pattern) => {
                pattern.find_frames().map(|frames| vec![Self::Sequence(pattern, frames)])
            }
        };
        found.unwrap_or_else(|message| vec![Self::Nothing(typed.into(), message)])
    }

    fn all_in(folder: &Path, only_sequences: bool) -> Result<Vec<Self>, String> {
        let name = printable(folder);
        let mut found = images_in(folder).map_err(|error| format!("{name}: {error}"))?;
        found.retain(|place| place.is_sequence() || !only_sequences);
        let wanted = if only_sequences { "sequence" } else { "image" };
        if found.is_empty() {
            Err(format!("{name}: the folder has no {wanted}"))
        } else {
            Ok(found)
        }
    }

    pub fn path(&self, frame: Option<i64>) -> PathBuf {
        match (self, frame) {
            (Self::Sequence(pattern, _), Some(frame)) => pattern.path(frame),
            _ => self.as_typed(),
        }
    }

    pub fn as_typed(&self) -> PathBuf {
        match self {
            Self::File(path) | Self::Nothing(path, _) => path.clone(),
            Self::Sequence(pattern, _) => pattern.as_typed(),
        }
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Sequence(..))
    }

    /// What has the same name in another folder.
    pub fn in_folder(&self, folder: &Path) -> Self {
        match self {
            Self::Sequence(pattern, _) => Self::Sequence(
                Pattern { folder: folder.into(), ..pattern.clone() },
                Frames::default(),
            ),
            _ => Self::File(folder.join(self.as_typed().file_name().unwrap_or_default())),
        }
    }

    /// The same with the extension of an output, unless it has one of that format or of none.
    pub fn for_format(mut self, format: Format) -> Self {
        let path = self.as_typed();
        if format == Format::Exr && !has_image_extension(&path)
            || Format::of_extension(&path) == Some(format)
        {
            return self;
        }
        let extension = format.extension();
        match &mut self {
            Self::Sequence(Pattern { suffix, .. }, _) => {
                let stem = suffix.rsplit_once('.').map_or(&suffix[..], |(stem, _)| stem);
                *suffix = format!("{stem}.{extension}");
            }
            Self::File(path) | Self::Nothing(path, _) => drop(path.set_extension(extension)),
        }
        self
    }
}

pub fn is_folder(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_dir()
}
