//! `flatten`: deep parts as flat ones.

use clap::Args;
use exrkit::Header;

use crate::error::Result;
use crate::flags::{Codecs, InPart};
use crate::step::{Stage, Step};

/// Composites deep parts into flat ones
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit flatten deep.exr flat.exr --compression piz")]
pub struct Flatten {
    #[command(flatten)]
    part: InPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Flatten {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        self.part.edit(stage, |stage| {
            if !stage.plan.headers().any(Header::is_deep) {
                let which =
                    self.part.part.as_ref().map(|part| format!(" {part}")).unwrap_or_default();
                stage.job.log.note(format_args!("{} has no deep part{which}", stage.input_name()));
            }
            stage.plan.flatten()?;
            self.codecs.apply(stage)
        })
    }
}
