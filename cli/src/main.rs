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
use console::{is_standard_stream, print_message, printable};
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

/// What is wrong with a command's paths, by the rules that hold for all commands.
fn misuse_of_paths(paths: Paths, has_frames: bool) -> Option<String> {
    let Paths { inputs, output } = paths;
    let standard_inputs = inputs.iter().filter(|path| is_standard_stream(path)).count();
    // With --frames, each frame would read it again.
    if standard_inputs > 1 || (has_frames && standard_inputs > 0) {
        return Some("standard input can be read only once".into());
    }
    if has_frames && !inputs.iter().any(|path| frames::is_sequence(path)) {
        return Some("--frames needs an input with #### or %04d".into());
    }

    let (output, format) = output?;
    let name = printable(output);
    let expected = format.extension();
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != expected && IMAGE_EXTENSIONS.iter().any(|known| extension == *known) {
        return Some(format!("{name} names another format, but this command writes .{expected}"));
    }
    // A file that really has such a name may still be changed in place.
    if !has_frames && frames::is_padded_sequence(output) && !inputs.contains(&output) {
        return Some(format!("{name} is a sequence, which needs --frames"));
    }
    if has_frames && !frames::is_sequence(output) {
        return Some(format!(
            "with --frames, {name} needs #### or %04d, or each frame would replace it"
        ));
    }
    None
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let action = command.action();
    let misuse = misuse_of_paths(action.paths(), common.frames.is_some())
        .or_else(|| action.misuse().map(String::from));
    if let Some(message) = misuse {
        Cli::command().error(ErrorKind::ArgumentConflict, message).exit();
    }

    let scratch = &exrkit::Scratch::new();
    // The library's operations in memory take no options, so the choice is made around everything.
    // A count of 0 stands for the default.
    let threads = exrkit::Threads::new(common.threads.map_or(0, usize::from));
    let run_frame = |frame| {
        let job = Job { common: &common, frame, scratch, clamp: false, command_line: Cli::command };
        match threads.run(|| action.run(&job)) {
            Ok(outcome) => outcome.exit_status(),
            Err(error) => {
                let label = frame.map_or("error".into(), |frame| format!("error in frame {frame}"));
                print_message(&label, error);
                action.error_status()
            }
        }
    };
    let status = match &common.frames {
        // A frame that fails does not stop the others, and the worst status counts.
        Some(frames) => frames.iter().map(|frame| run_frame(Some(frame))).max().unwrap_or(0),
        None => run_frame(None),
    };
    status.into()
}
