//! The command `exrkit`: argument parsing and printing over the library's public API.

#![forbid(unsafe_code)]

mod action;
mod commands;
mod console;
mod edit;
mod error;
mod facts;
mod flags;
mod format;
mod input;
mod job;
mod json;
mod memory;
mod other_formats;
mod outputs;
mod part_names;
mod picture_file;
mod progress;
mod runner;
mod sequence;
mod sheet;
mod signals;
mod step;
mod summary;
mod values;
mod wildcards;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use commands::{Command, StepCommand};
use console::print_message;
use flags::Common;
use outputs::Outputs;
use runner::Runner;
use sequence::batch::{Refusal, batches};

/// Inspects, converts, crops, resizes, composites and compares OpenEXR images.
///
/// `-` stands for standard input or output. An output replaces an existing file only once it is
/// complete, so it may be the input. A folder, or a path with `####`, `%04d`, `@@@@` or `$F4`, stands
/// for all frames of a sequence.
#[derive(Parser)]
#[command(
    name = "exrkit",
    version,
    after_help = "\
Examples:
  exrkit info render.exr
  exrkit crop render.exr small.exr --auto
  exrkit convert shot.####.exr review.####.exr --compression dwaa
  exrkit chain render.exr proxy.exr resize --scale 0.5 + colour --to acescg
  exrkit preview render.exr passes.png --sheet"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Common options")]
    common: Common,
}

/// Exits if the arguments are wrong.
fn parse(mut arguments: Vec<OsString>) -> Cli {
    if cfg!(windows) {
        arguments = wildcards::expand(arguments, &command_line());
    }
    let mut cli = Cli::parse_from(&arguments);
    if let Command::Chain(chain) = &mut cli.command {
        // The common flags that are among the steps count as if they stood before them.
        let start = arguments.len() - chain.word_count();
        let common_flags = chain.parse_steps().unwrap_or_else(|error| error.exit());
        arguments.splice(start..start, common_flags);
        cli.common = Cli::parse_from(&arguments).common;
    }
    cli
}

/// For completions. `chain` parses its steps itself, so only here are they its subcommands.
fn command_line() -> clap::Command {
    Cli::command().mut_subcommand("chain", StepCommand::augment_subcommands)
}

fn main() -> ExitCode {
    let Cli { command, common } = parse(std::env::args_os().collect());
    // Each frame that runs may have dozens of outputs open, and the usual allowance is as low as 256.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let action = command.action();
    let batches = match action.misuse() {
        Some(message) => Err(Refusal::Misuse(message)),
        None => batches(&action.paths(), &common),
    };
    match batches {
        Ok(batches) => Runner { action, common: &common, outputs: Outputs::new(), command_line }
            .run(&batches)
            .into(),
        Err(Refusal::Misuse(message)) => {
            Cli::command().error(ErrorKind::ArgumentConflict, message).exit()
        }
        Err(Refusal::NoInput(message)) => {
            print_message("error", message);
            action.error_status().into()
        }
    }
}
