//! The command `exrkit`: argument parsing and printing over the library's public API.

#![forbid(unsafe_code)]

mod args;
mod diff;
mod edit;
mod frames;
mod info;
mod job;
mod json;
mod parts;
mod preview;
mod values;

use std::path::Path;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use args::{By, Cli, Command, Parts};
use job::{Job, is_standard, print, say, shown};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl Command {
    /// The paths that are read, and the one that is written.
    fn paths(&self) -> (Vec<&Path>, Option<&Path>) {
        let (inputs, output) = match self {
            Self::Convert(args::Convert { files, .. })
            | Self::Crop(args::Crop { files, .. })
            | Self::Flatten(args::Flatten { files, .. })
            | Self::Channels(args::Channels { files, .. })
            | Self::Attr(args::Attr { files, .. })
            | Self::Preview(args::Preview { files, .. })
            | Self::Parts(Parts::Split(args::Split { files, .. })) => {
                (vec![&files.input], Some(&files.output))
            }
            Self::Parts(Parts::Merge(merge)) => {
                (merge.inputs.iter().collect(), Some(&merge.output))
            }
            Self::Diff(diff) => (vec![&diff.a, &diff.b], diff.out.as_ref()),
            Self::Info(args::Info { files, .. }) | Self::Check(args::Check { files }) => {
                (files.iter().collect(), None)
            }
            Self::Completions { .. } => (Vec::new(), None),
        };
        (inputs.into_iter().map(|path| &**path).collect(), output.map(|path| &**path))
    }

    /// Runs for one frame. `false` is an answer that has been printed, such as "they differ".
    fn run(&self, job: &Job) -> Result<bool> {
        match self {
            Self::Info(info) => return info::run(job, info),
            Self::Check(check) => return info::check(job, check),
            Self::Diff(diff) => return diff::run(job, diff),
            Self::Convert(convert) => edit::convert(job, convert)?,
            Self::Crop(crop) => edit::crop(job, crop)?,
            Self::Flatten(flatten) => edit::flatten(job, flatten)?,
            Self::Channels(channels) => edit::channels(job, channels)?,
            Self::Attr(attr) => edit::attr(job, attr)?,
            Self::Parts(Parts::Split(split)) => parts::split(job, split)?,
            Self::Parts(Parts::Merge(merge)) => parts::merge(job, merge)?,
            Self::Preview(preview) => preview::run(job, preview)?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "exrkit", &mut script);
                print(&String::from_utf8(script)?)?;
            }
        }
        Ok(true)
    }
}

/// An output that has one of these must be in that format.
const IMAGE_EXTENSIONS: [&str; 14] = [
    "exr", "png", "jpg", "jpeg", "tif", "tiff", "hdr", "dpx", "tga", "bmp", "webp", "gif", "jxl",
    "avif",
];

/// What is wrong with the arguments as a whole.
fn misuse(cli: &Cli) -> Option<String> {
    let ((inputs, output), sequence) = (cli.command.paths(), cli.common.frames.is_some());
    if inputs.iter().filter(|path| is_standard(path)).count() > usize::from(!sequence) {
        return Some("standard input can be read only once".into());
    }
    if sequence && !inputs.iter().any(|path| frames::is_sequence(path)) {
        return Some("--frames needs an input with #### or %04d".into());
    }
    let (output, format) = match cli.command {
        Command::Preview(_) | Command::Diff(_) => (output?, "png"),
        _ => (output?, "exr"),
    };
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
        Command::Parts(Parts::Split(split))
            if split.by == By::Part && !parts::is_template(output) =>
        {
            Some("OUT needs {part}, which is replaced by each part's name".into())
        }
        Command::Diff(_) if is_standard(output) => {
            Some("the report goes to standard output, so --out cannot".into())
        }
        _ => None,
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Some(message) = misuse(&cli) {
        Cli::command().error(ErrorKind::ArgumentConflict, message).exit();
    }
    let trouble = if matches!(cli.command, Command::Diff(_)) { 2 } else { 1 };
    let scratch = &exrkit::Scratch::new();
    let job = |frame| Job { common: &cli.common, frame, scratch, clamp: false };
    // The library's operations in memory take no options, so the choice is made around everything.
    let threads = exrkit::Threads::new(cli.common.threads.map_or(0, usize::from));
    let run = |frame| match threads.run(|| cli.command.run(&job(frame))) {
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
