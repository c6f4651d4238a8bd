//! The standard streams: reports and messages.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use exrkit::Text;

use crate::error::Result;

/// A badly damaged file can give a warning for every chunk; those past this many are only counted.
const MAX_WARNINGS: usize = 50;

/// Prints to standard error. If that is closed, there is nobody to tell.
pub fn print_message(label: &str, message: impl Display) {
    writeln!(io::stderr(), "{label}: {message}").ok();
}

/// What one job has to say. It is printed when the job and all before it have ended, so frames that run at once are
/// reported in order.
#[derive(Default)]
pub struct Log(Mutex<Vec<Entry>>);

enum Entry {
    /// For standard output.
    Report(String),
    /// For standard error, with its label.
    Message(String, String),
}

impl Log {
    pub fn report(&self, text: impl Into<String>) {
        lock(&self.0).push(Entry::Report(text.into()));
    }

    pub fn message(&self, label: &str, message: impl Display) {
        lock(&self.0).push(Entry::Message(label.into(), message.to_string()));
    }

    /// Tells of something that may surprise, but that `--strict` lets pass.
    pub fn note(&self, message: impl Display) {
        self.message("note", message);
    }

    pub fn warn(&self, warnings: Vec<exrkit::Warning>) {
        warnings.iter().take(MAX_WARNINGS).for_each(|warning| self.message("warning", warning));
        if warnings.len() > MAX_WARNINGS {
            self.message("warning", format_args!("and {} more", warnings.len() - MAX_WARNINGS));
        }
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn print(&self) -> Result<()> {
        let mut out = io::stdout();
        for entry in lock(&self.0).drain(..) {
            match entry {
                Entry::Message(label, message) => print_message(&label, message),
                Entry::Report(text) => out
                    .write_all(text.as_bytes())
                    .and_then(|()| out.flush())
                    .map_err(|error| format!("standard output: {error}"))?,
            }
        }
        Ok(())
    }
}

/// A thread that panics ends the program anyway, so the others need not panic too.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A path with its control characters escaped.
pub fn printable(path: &Path) -> Text {
    path.as_os_str().as_encoded_bytes().into()
}

/// Whether a path stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}
