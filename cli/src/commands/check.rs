//! `check`: whether each of several files decodes.

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::WarningKind;

use crate::action::{Action, Outcome, Paths};
use crate::console::{print, printable, warn};
use crate::error::Result;
use crate::job::Job;

/// Decodes everything and reports on each file
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit check shot.####.exr --frames 1001-1100")]
pub struct Check {
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Action for Check {
    fn paths(&self) -> Paths<'_> {
        Paths::reading(&self.files)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let mut all_ok = true;
        for pattern in &self.files {
            let path = printable(&job.path(pattern));
            match check_file(job, pattern) {
                Ok(()) => print(&format!("{path}: ok\n"))?,
                Err(error) => {
                    all_ok = false;
                    // An error may start with the path, which the line has already.
                    let message = error.to_string();
                    let reason = message.strip_prefix(&format!("{path}: ")).unwrap_or(&message);
                    print(&format!("{path}: FAILED: {reason}\n"))?;
                }
            }
        }
        Ok(Outcome::success_if(all_ok))
    }
}

fn check_file(job: &Job, pattern: &Path) -> Result<()> {
    let input = job.open(pattern, &job.read_options_with_bar(pattern))?;
    input.check()?;
    // With --recover a lost chunk is only a warning, but the file still fails.
    let warnings = input.take_warnings();
    let missing =
        warnings.iter().any(|warning| matches!(warning.kind(), WarningKind::Missing { .. }));
    warn(warnings);
    if missing { Err("pixels are missing".into()) } else { Ok(()) }
}
