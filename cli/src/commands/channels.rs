//! `channels`: which channels a file has, and what they are called.

use clap::{ArgGroup, Args};
use exrkit::Shuffle;

use crate::action::{Action, Format, Outcome, Paths};
use crate::error::Result;
use crate::flags::{Codec, InOut, Overflow};
use crate::job::Job;
use crate::values;

/// Keeps, drops, renames, shuffles and premultiplies channels, in that order
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit channels in.exr out.exr --keep 'diffuse,spec*' --rename diffuse=albedo
  exrkit channels in.exr out.exr --shuffle R=B,G,B=R,A=1.0")]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Channels {
    #[command(flatten)]
    files: InOut,
    /// Keeps only these channels, groups, globs or roles: @colour, @ids, @data, @alpha or @depth
    #[arg(long, group = "change", value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    keep: Vec<String>,
    /// Leaves out these channels, groups, globs or roles
    #[arg(long, group = "change", value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    drop: Vec<String>,
    /// Renames channels or groups, also with wildcards: 'ViewLayer.*=*'
    #[arg(long, group = "change", value_name = "OLD=NEW,...", value_delimiter = ',', value_parser = values::renaming)]
    rename: Vec<(String, String)>,
    /// Lists the output's channels, each as NAME, NAME=CHANNEL or NAME=NUMBER
    #[arg(long, group = "change", value_name = "LIST")]
    shuffle: Option<Shuffle>,
    /// Multiplies colours by alpha
    #[arg(long, group = "change", conflicts_with = "unpremultiply")]
    premultiply: bool,
    /// Divides colours by alpha, where that is not zero
    #[arg(long, group = "change")]
    unpremultiply: bool,
    #[command(flatten)]
    overflow: Overflow,
    #[command(flatten)]
    codec: Codec,
}

impl Action for Channels {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let job = &Job { clamp: self.overflow.clamp, ..*job };
        job.rewrite(&self.files, Some(&self.codec), |_, rewrite| {
            if !self.keep.is_empty() {
                rewrite.select(&self.keep)?;
            }
            rewrite.without(&self.drop)?;
            rewrite.rename(self.rename.iter().cloned())?;
            if let Some(shuffle) = &self.shuffle {
                rewrite.shuffle(shuffle)?;
            }
            if self.premultiply {
                rewrite.premultiply()?;
            }
            if self.unpremultiply {
                rewrite.unpremultiply()?;
            }
            Ok(())
        })?;
        Ok(Outcome::Success)
    }
}
