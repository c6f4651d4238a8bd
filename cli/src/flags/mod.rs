//! The flags that several commands share.

mod part;
mod storage;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use exrkit::Limits;
pub use part::{InPart, OnlyPart, part_index};
pub use storage::{Codecs, Overflow, Types};

use crate::console::is_standard_stream;
use crate::outputs::existing_file;
use crate::sequence::frames::{Frames, Start};
use crate::values::{self, Encoding, LimitSetting};

// The types in this folder have no doc comments, since clap would take those for help text.

#[derive(Args)]
pub struct Common {
    /// Runs for these frames of a sequence, and not for all on disk: 1001-1100, 1-99x2 or 1,5,9
    #[arg(long, global = true, value_name = "RANGES", allow_hyphen_values = true)]
    pub frames: Option<Frames>,
    /// Writes the first frame under the number NEW, or the frame OLD; the others follow
    #[arg(long, global = true, value_name = "[OLD=]NEW", value_parser = values::renumbering, allow_hyphen_values = true)]
    pub renumber: Option<Start<i32>>,
    /// Makes the folders of outputs
    #[arg(long, global = true)]
    pub create_dirs: bool,
    /// Leaves outputs that exist as they are, to go on with a job that was cut short
    #[arg(long, global = true)]
    pub skip_existing: bool,
    /// Waits until new files have reached the disk, as those that replace another always do
    #[arg(long, global = true)]
    pub sync: bool,
    /// The colour space of a PNG, JPEG, TIFF or HDR input, or `data`; for `colour`, also that of an EXR
    #[arg(long, global = true, value_name = "SPACE", value_parser = values::encoding)]
    pub from: Option<Encoding>,
    /// The number of threads [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Reads what is left of a damaged file, with zeros for the rest
    #[arg(long, global = true, conflicts_with = "strict")]
    pub recover: bool,
    /// Fails on anything that would be a warning
    #[arg(long, global = true)]
    pub strict: bool,
    /// Sets all limits for files from strangers; --limit changes single ones
    #[arg(long, global = true)]
    pub untrusted: bool,
    /// Bounds memory, pixels, output-bytes, header-bytes, attribute-bytes, parts, channels, dimension or deep-samples: memory=2G
    #[arg(long, global = true, value_name = "NAME=N", value_parser = values::limit)]
    pub limit: Vec<LimitSetting>,
}

impl Common {
    /// Whether `--skip-existing` applies to an output. A file appears only when it is whole, but without `--sync` a
    /// power cut can leave it empty.
    pub fn skips(&self, output: &Path) -> bool {
        let size = || Some(existing_file(output)?.metadata().ok()?.len());
        self.skip_existing && !is_standard_stream(output) && size().is_some_and(|size| size > 0)
    }

    pub fn limits(&self) -> Limits {
        self.limits_over(Limits::default())
    }

    /// That of `--limit memory` or `--untrusted`, for a use that has another default than the library.
    pub fn memory_limit_or(&self, default: u64) -> u64 {
        let mut defaults = Limits::default();
        defaults.memory = default;
        self.limits_over(defaults).memory
    }

    fn limits_over(&self, defaults: Limits) -> Limits {
        let mut limits = if self.untrusted { Limits::untrusted() } else { defaults };
        self.limit.iter().for_each(|setting| setting.apply(&mut limits));
        limits
    }
}

#[derive(Args)]
pub struct InOut {
    /// The file to read, a pattern such as shot.####.exr, or a folder
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write, a pattern, or a folder
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct InAndOutFlag {
    /// The first file to read
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write
    // A flag, because a forgotten last argument would make the output of the last input.
    #[arg(long = "out", short, value_name = "OUT")]
    pub output: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum By {
    Part,
    Group,
}

/// Patterns as the library takes them.
pub fn as_strs(patterns: &[String]) -> Vec<&str> {
    patterns.iter().map(String::as_str).collect()
}
