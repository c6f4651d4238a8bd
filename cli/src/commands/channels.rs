//! `channels`: which channels a file has, and what they are called.

use clap::{ArgGroup, Args};
use exrkit::{Rewrite, Shuffle};

use crate::error::Result;
use crate::flags::{Codecs, InPart, Overflow};
use crate::step::{Stage, Step};
use crate::values;

/// Keeps, drops, renames, shuffles and premultiplies channels, in that order
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit channels in.exr out.exr --keep 'diffuse,spec*' --rename diffuse=albedo
  exrkit channels in.exr out.exr --shuffle R=B,G,B=R,A=1.0")]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Channels {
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
    part: InPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Channels {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        stage.clamps |= self.overflow.clamp;
        self.part.edit(stage, |stage| {
            self.change(&mut stage.plan)?;
            self.codecs.apply(stage)
        })
    }
}

impl Channels {
    fn change(&self, plan: &mut Rewrite) -> exrkit::Result<()> {
        if !self.keep.is_empty() {
            plan.select(&self.keep)?;
        }
        plan.without(&self.drop)?;
        plan.rename(self.rename.iter().cloned())?;
        if let Some(shuffle) = &self.shuffle {
            plan.shuffle(shuffle)?;
        }
        if self.premultiply {
            plan.premultiply()?;
        }
        if self.unpremultiply {
            plan.unpremultiply()?;
        }
        Ok(())
    }
}
