//! `over`: one image in front of another.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::Result;
use crate::flags::{Codecs, OnlyPart, Overflow, as_strs};
use crate::step::{Stage, Step};
use crate::values;

/// Puts the image over another image, pass by pass
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit over front.exr back.exr --out out.exr
  exrkit over key.####.exr fill.####.exr --add --out lit.####.exr")]
pub struct Over {
    /// The image behind it
    #[arg(value_name = "BACK")]
    back: PathBuf,
    /// Adds the light of both, so that nothing is covered
    #[arg(long)]
    add: bool,
    /// Blends these channels, groups, globs or roles, instead of colour and its alpha
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    channels: Vec<String>,
    #[command(flatten)]
    overflow: Overflow,
    #[command(flatten)]
    part: OnlyPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Over {
    fn other_inputs(&self) -> Vec<&Path> {
        vec![&self.back]
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        stage.clamps |= self.overflow.clamp;
        let mut back = stage.other(&self.back);
        self.part.apply_to_both(&mut stage.plan, &mut back)?;
        match self.add {
            true => stage.plan.add(&back, &as_strs(&self.channels))?,
            false => stage.plan.over(&back, &as_strs(&self.channels))?,
        }
        self.codecs.apply(stage)
    }
}
