//! `parts split`: a file or a part for each part or group.

use std::collections::HashSet;
use std::path::Path;

use clap::Args;
use exrkit::Rewrite;

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::warn;
use crate::error::Result;
use crate::flags::{By, Codec, InOut};
use crate::job::Job;
use crate::part_names::{given_name, unique_file_name};

/// Writes a file per part or group, with `{part}` or `{group}` in OUT replaced by its name
///
/// With `--by group` and neither, it writes one file with a part per group.
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit parts split in.exr 'out.{part}.exr'
  exrkit parts split in.exr multi-part.exr --by group")]
pub struct Split {
    #[command(flatten)]
    files: InOut,
    /// What is split apart
    #[arg(long, value_enum, default_value = "part")]
    by: By,
    #[command(flatten)]
    codec: Codec,
}

impl Action for Split {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Exr)
    }

    fn misuse(&self) -> Option<&'static str> {
        (self.by == By::Part && !is_template(&self.files.output))
            .then_some("OUT needs {part}, which is replaced by each part's name")
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let Self { files, by, codec } = self;
        let input = job.open(&files.input, &job.read_options())?;
        let mut rewrite = Rewrite::new(&input);
        if *by == By::Group {
            rewrite.split_groups()?;
        }
        codec.apply(&mut rewrite)?;
        if !is_template(&files.output) {
            job.write(&rewrite, &files.output)?;
            return Ok(Outcome::Success);
        }
        let template = files.output.to_string_lossy();
        let mut taken = HashSet::new();
        let mut outputs = Vec::new();
        for (index, header) in rewrite.headers().enumerate() {
            let name = unique_file_name(given_name(header), index, &mut taken);
            let path = PLACEHOLDERS
                .iter()
                .fold(template.to_string(), |path, place| path.replace(place, &name));
            outputs.push((rewrite.part(index)?, job.sink(path.as_ref())?));
        }
        warn(Rewrite::write_many(outputs, &job.write_options(&files.output))?);
        Ok(Outcome::Success)
    }
}

/// Either stands for the name of what is written, whatever `--by` says.
const PLACEHOLDERS: [&str; 2] = ["{part}", "{group}"];

fn is_template(path: &Path) -> bool {
    path.to_str().is_some_and(|path| PLACEHOLDERS.iter().any(|place| path.contains(place)))
}
