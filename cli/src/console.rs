//! The standard streams: reports, messages and the progress bar.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use exrkit::Text;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Result;

/// Prints to standard error. If that is closed, there is nobody to tell.
pub fn say(label: &str, message: impl Display) {
    writeln!(io::stderr(), "{label}: {message}").ok();
}

pub fn warn(warnings: Vec<exrkit::Warning>) {
    const SHOWN: usize = 50;
    warnings.iter().take(SHOWN).for_each(|warning| say("warning", warning));
    if warnings.len() > SHOWN {
        say("warning", format_args!("and {} more", warnings.len() - SHOWN));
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
pub fn shown(path: &Path) -> Text {
    path.as_os_str().as_encoded_bytes().into()
}

pub fn is_standard(path: &Path) -> bool {
    path == "-"
}

/// Draws a bar once the work has lasted a moment, and only on a terminal.
pub fn progress_bar(path: &Path) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + use<> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
        .expect("the template is valid");
    let bar = ProgressBar::new(1000)
        .with_style(style)
        .with_message(shown(path).to_string())
        .with_finish(ProgressFinish::AndClear);
    move |fraction| {
        if fraction >= 1.0 {
            bar.finish_and_clear();
        } else if bar.elapsed() > Duration::from_millis(400) {
            bar.set_position((fraction * 1000.0) as u64);
        }
        ControlFlow::Continue(())
    }
}
