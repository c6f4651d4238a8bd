//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use exrkit::{Compression, Header, Rewrite};

use crate::console::note;
use crate::error::Result;
use crate::frames::Frames;
use crate::values::{self, LimitSetting};

// The types here have no doc comments, since clap would take those for help text.

#[derive(Args)]
pub struct Common {
    /// Runs once per frame, with `####` or `%04d` in paths replaced: 1001-1100, 1-99x2 or 1,5,9
    #[arg(long, global = true, value_name = "RANGES", allow_hyphen_values = true)]
    pub frames: Option<Frames>,
    /// The number of threads [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Reads what is left of a damaged file, with zeros for the rest
    #[arg(long, global = true, conflicts_with = "strict")]
    pub recover: bool,
    /// Fails on anything that would be a warning
    #[arg(long, global = true)]
    pub strict: bool,
    /// Bounds memory, header-bytes, attribute-bytes, parts, channels, dimension or deep-samples: memory=2G
    #[arg(long, global = true, value_name = "NAME=N", value_parser = values::limit)]
    pub limit: Vec<LimitSetting>,
}

#[derive(Args)]
pub struct InOut {
    /// The file to read
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Codec {
    /// none, rle, zips, zip, piz, pxr24, b44, b44a, dwaa, dwab, htj2k256, htj2k32, lj2k or zstd
    #[arg(long, value_name = "NAME[:LEVEL]", value_parser = values::compression)]
    pub compression: Option<(Compression, Option<f32>)>,
}

impl Codec {
    /// Sets the codec of every part that can have it, with a note for each that cannot.
    pub fn apply(&self, rewrite: &mut Rewrite) -> Result<()> {
        let Some((compression, level)) = self.compression else { return Ok(()) };
        for index in rewrite.set_compression(compression, level)? {
            let kept = rewrite.headers().nth(index).map(Header::compression).unwrap_or_default();
            note(format_args!(
                "part {index} is deep, which {compression} cannot hold; it keeps {kept}"
            ));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Overflow {
    /// Makes samples that are too large for f16 65504, not infinite; a lossy codec or levels imply it
    #[arg(long)]
    pub clamp: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum By {
    Part,
    Group,
}
