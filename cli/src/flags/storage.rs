//! The flags that say how the output's samples are stored.

use clap::Args;
use exrkit::{Header, Rewrite, SampleType};

use crate::error::Result;
use crate::step::Stage;
use crate::values::{self, ByPattern};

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
            plan.convert(sample_type)?;
        }
        let mut settings = ByPattern::with_patterns(&self.types);
        settings
            .try_for_each(|(patterns, sample_type)| plan.convert_channels(patterns, sample_type))
    }
}

#[derive(Args)]
pub struct Overflow {
    /// Makes samples that are too large for f16 65504, not infinite; a lossy codec or levels imply it
    #[arg(long)]
    pub clamp: bool,
}
