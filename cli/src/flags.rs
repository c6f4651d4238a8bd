//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use exrkit::{Header, Limits, Rewrite, SampleType};

use crate::error::Result;
use crate::input::part_index;
use crate::sequence::frames::{Frames, Start};
use crate::step::Stage;
use crate::values::{self, ByPattern, Encoding, LimitSetting};

// The types here have no doc comments, since clap would take those for help text.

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
    /// Bounds memory, header-bytes, attribute-bytes, parts, channels, dimension or deep-samples: memory=2G
    #[arg(long, global = true, value_name = "NAME=N", value_parser = values::limit)]
    pub limit: Vec<LimitSetting>,
}

impl Common {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        self.limit.iter().for_each(|setting| setting.apply(&mut limits));
        limits
    }

    /// `None` unless it was given.
    pub fn memory_limit(&self) -> Option<u64> {
        self.limit.iter().filter_map(LimitSetting::memory).next_back()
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

#[derive(Args)]
pub struct Codecs {
    /// none, rle, zips, zip, piz, pxr24, b44, b44a, dwaa, dwab, htj2k256, htj2k32, lj2k or zstd; for the parts with some channels, as in @colour=dwaa
    #[arg(long, value_name = "[GLOBS=]NAME[:LEVEL]", value_parser = values::by_pattern(values::compression))]
    compression: Vec<ByPattern<values::Codec>>,
}

impl Codecs {
    pub fn has_default(&self) -> bool {
        ByPattern::for_the_rest(&self.compression).is_some()
    }

    /// Sets the codec of every part that can have it, with a note for each that cannot.
    pub fn apply(&self, stage: &mut Stage) -> Result<()> {
        let (plan, log) = (&mut stage.plan, stage.job.log);
        let codec_of = |plan: &Rewrite, index| {
            plan.headers().nth(index).map(Header::compression).unwrap_or_default()
        };
        let mut named = Vec::new();
        if let Some((compression, level)) = ByPattern::for_the_rest(&self.compression) {
            for index in plan.set_compression(compression, level)? {
                let kept = codec_of(plan, index);
                log.note(format_args!(
                    "part {index} is deep, which {compression} cannot hold; it keeps {kept}"
                ));
            }
            stage.has_named_codec = true;
        }
        for (patterns, (compression, level)) in ByPattern::with_patterns(&self.compression) {
            let keeping = plan.set_channel_compression(patterns, compression, level)?;
            for &index in &keeping {
                let why = match plan.headers().nth(index).is_some_and(Header::is_deep) {
                    true => format!("is deep, which {compression} cannot hold"),
                    false => {
                        format!("has other channels, which {compression} would change; {SPLIT}")
                    }
                };
                log.note(format_args!("part {index} keeps {}: it {why}", codec_of(plan, index)));
            }
            named.extend(keeping.is_empty().then_some(compression));
        }
        for compression in named {
            if plan.headers().all(|header| header.compression() != compression) {
                log.note(format_args!(
                    "no part gets {compression}: a part has one codec, and the last counts; {SPLIT}"
                ));
            }
        }
        Ok(())
    }
}

const SPLIT: &str = "`parts split --by group` gives each pass its own";

#[derive(Args)]
pub struct Types {
    /// Converts the samples, or those of some channels, as in @colour=f16; ids are left alone
    #[arg(long = "type", value_name = "[GLOBS=]f16|f32", value_parser = values::by_pattern(values::sample_type))]
    types: Vec<ByPattern<SampleType>>,
}

impl Types {
    pub fn apply(&self, plan: &mut Rewrite) -> exrkit::Result<()> {
        if let Some(sample_type) = ByPattern::for_the_rest(&self.types) {
            plan.edit_headers(|header| {
                *header = header.with_sample_type(sample_type);
                Ok(())
            })?;
        }
        let mut settings = ByPattern::with_patterns(&self.types);
        settings
            .try_for_each(|(patterns, sample_type)| plan.set_channel_types(patterns, sample_type))
    }
}

#[derive(Args)]
pub struct OnlyPart {
    /// Takes only this part, and leaves the others out
    #[arg(long, value_name = "NAME|INDEX")]
    pub part: Option<String>,
}

impl OnlyPart {
    pub fn apply(&self, plan: &mut Rewrite) -> Result<()> {
        if let Some(part) = &self.part {
            *plan = plan.part(part_index(plan, part)?)?;
        }
        Ok(())
    }

    /// For two inputs. One that has only one part is taken whole, unless the other has too.
    pub fn apply_to_both<'r>(
        &self,
        first: &mut Rewrite<'r>,
        second: &mut Rewrite<'r>,
    ) -> Result<()> {
        let most_parts = first.headers().len().max(second.headers().len());
        let has_a_choice = |plan: &&mut Rewrite| plan.headers().len() > 1 || most_parts == 1;
        [first, second].into_iter().filter(has_a_choice).try_for_each(|plan| self.apply(plan))
    }
}

#[derive(Args)]
pub struct InPart {
    /// Changes only this part, and copies the others
    #[arg(long, value_name = "NAME|INDEX")]
    pub part: Option<String>,
}

impl InPart {
    /// `edit` finds a plan of just that part on the stage.
    pub fn edit<'r>(
        &self,
        stage: &mut Stage<'r>,
        edit: impl FnOnce(&mut Stage<'r>) -> Result<()>,
    ) -> Result<()> {
        let Some(part) = &self.part else { return edit(stage) };
        let mut whole = std::mem::take(&mut stage.plan);
        let mut outcome = Ok(());
        whole.edit_parts([part_index(&whole, part)?], |one| {
            std::mem::swap(one, &mut stage.plan);
            outcome = edit(stage);
            std::mem::swap(one, &mut stage.plan);
            Ok(())
        })?;
        stage.plan = whole;
        outcome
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

/// Patterns as the library takes them.
pub fn as_strs(patterns: &[String]) -> Vec<&str> {
    patterns.iter().map(String::as_str).collect()
}
