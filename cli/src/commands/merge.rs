//! `parts merge`: the parts of several files in one.

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{Compression, Rewrite};

use crate::error::Result;
use crate::flags::{By, Codecs};
use crate::job::Job;
use crate::part_names::{given_name, name_from_file};
use crate::step::{Stage, Step};

/// Writes the parts of all inputs to one file; with `--by group`, to one part
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit parts merge beauty.exr depth.exr --out all.exr")]
pub struct Merge {
    /// More files to read
    #[arg(value_name = "MORE")]
    others: Vec<PathBuf>,
    /// What each input part becomes
    #[arg(long, value_enum, default_value = "part")]
    by: By,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Merge {
    fn other_inputs(&self) -> Vec<&Path> {
        self.others.iter().map(PathBuf::as_path).collect()
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        name_after_file(&mut stage.plan, stage.job, stage.input)?;
        for typed in &self.others {
            let mut parts = stage.other(typed);
            name_after_file(&mut parts, stage.job, typed)?;
            stage.plan.append(parts);
        }
        if self.by == By::Group {
            stage.plan.merge_parts()?;
            if !stage.has_named_codec && !self.codecs.has_default() {
                avoid_lossy_codec(stage)?;
            }
        }
        self.codecs.apply(stage)
    }
}

/// Gives the parts that have no name that of their file. A name such as `normal` also gives a role, which a note tells.
fn name_after_file(plan: &mut Rewrite, job: &Job, typed: &Path) -> exrkit::Result<()> {
    let Some(name) = name_from_file(job.batch.input(typed)) else { return Ok(()) };
    plan.edit_headers(|header| {
        if given_name(header).is_some() {
            return Ok(());
        }
        let unnamed = header.clone();
        header.set("name", name.clone())?;
        let mut roles = unnamed.meanings().iter().zip(header.meanings());
        if let Some((_, now)) = roles.find(|(was, now)| was.is_light() && !now.is_light()) {
            job.log.note(format_args!(
                "the part {name:?} is taken for {} and not for colour, by that name; `attr --role` overrides it",
                now.role()
            ));
        }
        Ok(())
    })
}

/// The one merged part keeps the first input's codec only if that loses nothing.
fn avoid_lossy_codec(stage: &mut Stage) -> exrkit::Result<()> {
    stage.plan.edit_headers(|header| {
        let codec = header.compression();
        if !header.channels().iter().any(|channel| codec.is_lossy_for(channel)) {
            return Ok(());
        }
        stage
            .job
            .log
            .note(format_args!("{codec} is lossy, so the merged part is zip; see --compression"));
        header.set_compression(Compression::Zip)
    })
}
