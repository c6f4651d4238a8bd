//! `parts merge`: the parts of several files in one.

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{Compression, Header, Rewrite};

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::note;
use crate::error::Result;
use crate::flags::{By, Codec};
use crate::job::Job;
use crate::part_names::{given_name, name_from_file};

/// Writes the parts of all inputs to one file; with `--by group`, to one part
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit parts merge beauty.exr depth.exr --out all.exr")]
pub struct Merge {
    /// The files to read
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write
    // A flag, because a forgotten last argument would make the output of the last input.
    #[arg(long = "out", short, value_name = "OUT")]
    output: PathBuf,
    /// What each input part becomes
    #[arg(long, value_enum, default_value = "part")]
    by: By,
    #[command(flatten)]
    codec: Codec,
}

impl Action for Merge {
    fn paths(&self) -> Paths<'_> {
        Paths::reading(&self.inputs).writing(&self.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let inputs = self
            .inputs
            .iter()
            .map(|path| job.open(path, &job.read_options()))
            .collect::<Result<Vec<_>>>()?;
        let mut merged = Rewrite::default();
        for (input, pattern) in inputs.iter().zip(&self.inputs) {
            let mut parts = Rewrite::new(input);
            parts.edit_headers(|header| name_if_unnamed(header, job, pattern))?;
            merged.append(parts);
        }
        if self.by == By::Group {
            merged.merge_parts()?;
            if self.codec.compression.is_none() {
                avoid_lossy_codec(&mut merged)?;
            }
        }
        self.codec.apply(&mut merged)?;
        job.write(&merged, &self.output)?;
        Ok(Outcome::Success)
    }
}

/// Names a part after its file, unless it has a name.
fn name_if_unnamed(header: &mut Header, job: &Job, pattern: &Path) -> exrkit::Result<()> {
    match (given_name(header), name_from_file(job, pattern)) {
        (None, Some(name)) => header.set("name", name),
        _ => Ok(()),
    }
}

/// The one merged part keeps the first input's codec only if that loses nothing.
fn avoid_lossy_codec(merged: &mut Rewrite) -> exrkit::Result<()> {
    merged.edit_headers(|header| {
        let codec = header.compression();
        if !header.channels().iter().any(|channel| codec.is_lossy_for(channel)) {
            return Ok(());
        }
        note(format_args!("{codec} is lossy, so the merged part is zip; see --compression"));
        header.set_compression(Compression::Zip)
    })
}
