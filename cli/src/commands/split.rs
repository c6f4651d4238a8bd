//! `parts split`: a file or a part for each part or group.

use std::path::Path;

use clap::Args;

use crate::error::Result;
use crate::flags::{By, Codecs, OnlyPart};
use crate::part_names::is_template;
use crate::step::{Stage, Step};

/// Writes a file per part or group, with `{part}` or `{group}` in OUT replaced by its name
///
/// With `--by group` and neither, it writes one file with a part per group.
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit parts split in.exr 'out.{part}.exr'
  exrkit parts split in.exr multi-part.exr --by group")]
pub struct Split {
    /// What is split apart
    #[arg(long, value_enum, default_value = "part")]
    by: By,
    #[command(flatten)]
    part: OnlyPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Split {
    fn misuse(&self, output: &Path) -> Option<&'static str> {
        (self.by == By::Part && !is_template(output))
            .then_some("OUT needs {part}, which is replaced by each part's name")
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        self.part.apply(&mut stage.plan)?;
        if self.by == By::Group {
            stage.plan.split_groups()?;
        }
        stage.splits = true;
        self.codecs.apply(stage)
    }
}
