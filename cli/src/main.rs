//! The command `exrkit`: argument parsing and printing over the library's public API.

#![forbid(unsafe_code)]

mod action;
mod commands;
mod console;
mod error;
mod facts;
mod flags;
mod frames;
mod job;
mod json;
mod part_names;
mod png_file;
mod sheet;
mod values;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use action::Paths;
use commands::Command;
use console::{is_standard, say, shown};
use flags::Common;
use job::Job;

/// Inspects, converts, crops and compares OpenEXR images.
///
/// `-` stands for standard input or output. An output replaces an existing file only once it is
/// complete, so it may be the input.
#[derive(Parser)]
#[command(
    name = "exrkit",
    version,
    after_help = "\
Examples:
  exrkit info render.exr
  exrkit crop render.exr small.exr --auto
  exrkit convert shot.####.exr review.####.exr --frames 1001-1100 --compression dwaa
  exrkit preview render.exr passes.png --sheet"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Common options")]
    common: Common,
}

/// An output that has one of these must be in that format.
const IMAGE_EXTENSIONS: [&str; 14] = [
    "exr", "png", "jpg", "jpeg", "tif", "tiff", "hdr", "dpx", "tga", "bmp", "webp", "gif", "jxl",
    "avif",
];

/// What is wrong with the arguments as a whole.
fn misuse(cli: &Cli) -> Option<String> {
    let (Paths { inputs, output }, sequence) =
        (cli.command.action().paths(), cli.common.frames.is_some());
    if inputs.iter().filter(|path| is_standard(path)).count() > usize::from(!sequence) {
        return Some("standard input can be read only once".into());
    }
    if sequence && !inputs.iter().any(|path| frames::is_sequence(path)) {
        return Some("--frames needs an input with #### or %04d".into());
    }
    let (output, format) = output?;
    let format = format.extension();
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    match &cli.command {
        _ if extension != format && IMAGE_EXTENSIONS.iter().any(|known| extension == *known) => {
            Some(format!(
                "{} names another format, but this command writes .{format}",
                shown(output)
            ))
        }
        _ if !sequence && frames::is_padded_sequence(output) && !inputs.contains(&output) => {
            Some(format!("{} is a sequence, which needs --frames", shown(output)))
        }
        _ if sequence && !frames::is_sequence(output) => Some(format!(
            "with --frames, {} needs #### or %04d, or each frame would replace it",
            shown(output)
        )),
        _ => None,
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let action = cli.command.action();
    if let Some(message) = misuse(&cli).or_else(|| action.misuse().map(String::from)) {
        Cli::command().error(ErrorKind::ArgumentConflict, message).exit();
    }
    let trouble = action.error_status();
    let scratch = &exrkit::Scratch::new();
    let job = |frame| Job {
        common: &cli.common,
        frame,
        scratch,
        clamp: false,
        command_line: Cli::command,
    };
    // The library's operations in memory take no options, so the choice is made around everything.
    let threads = exrkit::Threads::new(cli.common.threads.map_or(0, usize::from));
    let run = |frame| match threads.run(|| action.run(&job(frame))) {
        Ok(yes) => u8::from(!yes),
        Err(error) => {
            say(&frame.map_or("error".into(), |frame| format!("error in frame {frame}")), error);
            trouble
        }
    };
    match &cli.common.frames {
        Some(frames) => frames.iter().map(Some).map(run).max().unwrap_or(0),
        None => run(None),
    }
    .into()
}
