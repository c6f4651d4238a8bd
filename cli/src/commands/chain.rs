//! `chain`: several steps in one pass.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser};

use super::StepCommand;
use crate::edit::{Edit, Editing, Link};
use crate::flags::{Common, InOut};

/// Does several steps in one pass, with one encoding at the end
///
/// A step is a command without its paths. Of two settings for the output, the later wins.
#[derive(Args)]
#[command(after_help = help())]
pub struct Chain {
    #[command(flatten)]
    files: InOut,
    /// The steps, with a + between them
    #[arg(value_name = "STEP", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
    #[arg(skip)]
    steps: Vec<(String, OneStep)>,
}

// The words between two plus signs.
#[derive(Parser)]
#[command(
    name = "exrkit",
    bin_name = "exrkit chain IN OUT",
    no_binary_name = true,
    disable_help_subcommand = true
)]
struct OneStep {
    #[command(subcommand)]
    step: StepCommand,
    #[command(flatten, next_help_heading = "Common options")]
    common: Common,
}

fn step_names() -> String {
    OneStep::command().get_subcommands().map(clap::Command::get_name).collect::<Vec<_>>().join(", ")
}

fn help() -> String {
    format!(
        "\
Steps:
  {}

Examples:
  exrkit chain in.exr out.exr crop --auto --by @alpha + parts split --by group + convert --compression @colour=dwaa
  exrkit chain front.exr daily.jpg over back.exr + preview --size 1920",
        step_names()
    )
}

impl Chain {
    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// Returns the common flags that were among the steps, and that hold for the whole chain.
    pub fn parse_steps(&mut self) -> Result<Vec<OsString>, clap::Error> {
        let mut common_flags = Vec::new();
        for (index, words) in self.words.split(|word| word == "+").enumerate() {
            let matches = OneStep::command()
                .try_get_matches_from(words)
                .map_err(|error| in_step(index, words, error))?;
            let name = matches.subcommand_name().unwrap_or_default().into();
            self.steps.push((name, OneStep::from_arg_matches(&matches)?));
            common_flags.extend(common_flags_in(&matches));
        }
        Ok(common_flags)
    }
}

/// Puts the step's position in front of clap's message.
fn in_step(index: usize, words: &[OsString], error: clap::Error) -> clap::Error {
    let rendered = error.to_string();
    let message = match (error.kind(), words.first()) {
        (ErrorKind::DisplayHelp, _) => return error,
        (_, None) => "it is empty; a + stands between two steps\n".into(),
        (ErrorKind::InvalidSubcommand, Some(name))
            if OneStep::command().find_subcommand(name).is_none() =>
        {
            format!("there is no step {name:?}; the steps are {}\n", step_names())
        }
        _ => rendered.trim_start_matches("error: ").to_string(),
    };
    clap::Error::raw(ErrorKind::InvalidValue, format!("step {}: {message}", index + 1))
}

/// Each as one word, such as `--threads=2`.
fn common_flags_in(matches: &ArgMatches) -> Vec<OsString> {
    let mut words = Vec::new();
    for flag in Common::augment_args(clap::Command::new("common")).get_arguments() {
        let id = flag.get_id().as_str();
        // That one belongs to its step.
        if id == "from" || matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            let mut word = OsString::from(format!("--{}", flag.get_long().unwrap_or(id)));
            if flag.get_action().takes_values() {
                word.extend(["=".as_ref(), value]);
            }
            words.push(word);
        }
    }
    words
}

impl Editing for Chain {
    fn edit(&self) -> Edit<'_> {
        let links = self.steps.iter().map(|(name, OneStep { step, common })| Link {
            step: step.step(),
            name: Some(name),
            from: common.from.as_ref(),
        });
        Edit { input: &self.files.input, output: &self.files.output, links: links.collect() }
    }
}
