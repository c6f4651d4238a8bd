//! `completions`: a script that completes commands and flags in a shell.

use clap::Args;
use clap_complete::Shell;

use crate::action::{Action, Outcome, Paths};
use crate::error::Result;
use crate::job::Job;

/// Prints a completion script for a shell
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit completions bash > ~/.local/share/bash-completion/completions/exrkit")]
pub struct Completions {
    shell: Shell,
}

impl Action for Completions {
    fn paths(&self) -> Paths<'_> {
        Paths::together([])
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut (job.command_line)(), "exrkit", &mut script);
        job.log.report(String::from_utf8(script)?);
        Ok(Outcome::Success)
    }
}
