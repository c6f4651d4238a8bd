//! `check`: whether each of several files decodes.

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::WarningKind;

use crate::action::{Action, Paths};
use crate::console::{print, shown, warn};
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

    fn run(&self, job: &Job) -> Result<bool> {
        let check = |pattern: &Path| -> Result<()> {
            let input = job.open(pattern, &job.read_options_with_bar(pattern))?;
            input.check()?;
            let warnings = input.take_warnings();
            let missing = warnings
                .iter()
                .any(|warning| matches!(warning.kind(), WarningKind::Missing { .. }));
            warn(warnings);
            if missing { Err("pixels are missing".into()) } else { Ok(()) }
        };
        let mut all = true;
        for pattern in &self.files {
            let (outcome, path) = (check(pattern), shown(&job.path(pattern)));
            all &= outcome.is_ok();
            print(&match outcome.map_err(|error| error.to_string()) {
                Ok(()) => format!("{path}: ok\n"),
                Err(error) => format!(
                    "{path}: FAILED: {}\n",
                    error.strip_prefix(&format!("{path}: ")).unwrap_or(&error)
                ),
            })?;
        }
        Ok(all)
    }
}
