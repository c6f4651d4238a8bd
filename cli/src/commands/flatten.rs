//! `flatten`: deep parts as flat ones.

use clap::Args;
use exrkit::Header;

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::{note, printable};
use crate::error::Result;
use crate::flags::{Codec, InOut};
use crate::job::Job;

/// Composites deep parts into flat ones
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit flatten deep.exr flat.exr --compression piz")]
pub struct Flatten {
    #[command(flatten)]
    files: InOut,
    #[command(flatten)]
    codec: Codec,
}

impl Action for Flatten {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        job.rewrite(&self.files, Some(&self.codec), |_, rewrite| {
            if !rewrite.headers().any(Header::is_deep) {
                note(format_args!("{} has no deep part", printable(&job.path(&self.files.input))));
            }
            Ok(rewrite.flatten()?)
        })?;
        Ok(Outcome::Success)
    }
}
