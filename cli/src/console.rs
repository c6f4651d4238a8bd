//! The standard streams: reports, messages and the progress bar.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use exrkit::Text;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Result;

/// A badly damaged file can give a warning for every chunk; those past this many are only counted.
const MAX_WARNINGS: usize = 50;

/// Work that ends sooner shows no bar, which would only flicker.
const BAR_DELAY: Duration = Duration::from_millis(400);

/// The bar counts in whole steps. This many are finer than a terminal's columns.
const BAR_STEPS: u64 = 1000;

/// Prints to standard error. If that is closed, there is nobody to tell.
pub fn print_message(label: &str, message: impl Display) {
    writeln!(io::stderr(), "{label}: {message}").ok();
}

/// Tells of something that may surprise, but that `--strict` lets pass.
pub fn note(message: impl Display) {
    print_message("note", message);
}

pub fn warn(warnings: Vec<exrkit::Warning>) {
    warnings.iter().take(MAX_WARNINGS).for_each(|warning| print_message("warning", warning));
    if warnings.len() > MAX_WARNINGS {
        print_message("warning", format_args!("and {} more", warnings.len() - MAX_WARNINGS));
    }
}

/// Prints to standard output.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|error| format!("standard output: {error}").into())
}

/// A path with its control characters escaped.
pub fn printable(path: &Path) -> Text {
    path.as_os_str().as_encoded_bytes().into()
}

/// Whether a path stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}

/// Draws a bar once the work has lasted a moment, and only on a terminal.
pub fn progress_bar(path: &Path) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + use<> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
        .expect("the template is valid");
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(style)
        .with_message(printable(path).to_string())
        .with_finish(ProgressFinish::AndClear);
    move |fraction| {
        if fraction >= 1.0 {
            bar.finish_and_clear();
        } else if bar.elapsed() > BAR_DELAY {
            bar.set_position((fraction * BAR_STEPS as f64) as u64);
        }
        ControlFlow::Continue(())
    }
}
