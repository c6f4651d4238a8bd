//! One run of a command, for one frame: its files, its options and its messages.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use exrkit::{Limits, ReadOptions, Reader, Rewrite, Scratch, Sink, Source, Text, WriteOptions};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::args::Common;
use crate::{Result, frames};

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub common: &'a Common,
    pub frame: Option<i32>,
    pub scratch: &'a Scratch,
    /// See [`WriteOptions::clamp`].
    pub clamp: bool,
}

/// Prints to standard error. If that is closed, there is nobody to tell.
pub fn say(label: &str, message: impl Display) {
    writeln!(io::stderr(), "{label}: {message}").ok();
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
fn progress_bar(path: &Path) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + use<> {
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

impl Job<'_> {
    pub fn path(&self, pattern: &Path) -> PathBuf {
        self.frame.map_or(pattern.into(), |frame| frames::numbered(pattern, frame))
    }

    pub fn read_options(&self) -> ReadOptions {
        let mut limits = Limits::default();
        self.common.limit.iter().for_each(|&(field, value)| *field(&mut limits) = value);
        ReadOptions::new()
            .limits(limits)
            .recover(self.common.recover)
            .strict(self.common.strict)
            .scratch(self.scratch.clone())
    }

    /// The options for a command whose work is reading.
    pub fn read_options_with_bar(&self, pattern: &Path) -> ReadOptions {
        self.read_options().progress(progress_bar(&self.path(pattern)))
    }

    pub fn write_options(&self, pattern: &Path) -> WriteOptions {
        WriteOptions::new()
            .strict(self.common.strict)
            .clamp(self.clamp)
            .progress(progress_bar(&self.path(pattern)))
    }

    pub fn open(&self, pattern: &Path, options: &ReadOptions) -> Result<Input> {
        let path = self.path(pattern);
        if is_standard(&path) && io::stdin().is_terminal() {
            return Err("standard input is a terminal, not an image".into());
        }
        if self.frame.is_none() && frames::is_sequence(&path) && !path.exists() {
            return Err(format!("{}: no such file; a sequence needs --frames", shown(&path)).into());
        }
        let source = if is_standard(&path) { Source::stream(io::stdin()) } else { path.into() };
        Ok(Input(Reader::open_with(source, options)?))
    }

    pub fn sink(&self, pattern: &Path) -> Result<Sink<'static>> {
        match is_standard(pattern) {
            true if io::stdout().is_terminal() => {
                Err("standard output is a terminal; redirect it".into())
            }
            true => Ok(Sink::stream(io::stdout())),
            false => Ok(self.path(pattern).into()),
        }
    }

    pub fn write(&self, rewrite: &Rewrite, pattern: &Path) -> Result<()> {
        warn(rewrite.write_with(self.sink(pattern)?, &self.write_options(pattern))?);
        Ok(())
    }
}

pub fn warn(warnings: Vec<exrkit::Warning>) {
    const SHOWN: usize = 50;
    warnings.iter().take(SHOWN).for_each(|warning| say("warning", warning));
    if warnings.len() > SHOWN {
        say("warning", format_args!("and {} more", warnings.len() - SHOWN));
    }
}

/// An open file, whose warnings are printed however the command ends.
pub struct Input(pub Reader<'static>);

impl std::ops::Deref for Input {
    type Target = Reader<'static>;

    fn deref(&self) -> &Reader<'static> {
        &self.0
    }
}

impl Input {
    /// A part's index from its name or, failing that, its number.
    pub fn find(&self, part: &str) -> Result<usize> {
        let index = self.find_part(part).or_else(|error| part.parse().map_err(|_| error))?;
        Ok(self.part(index).map(|_| index)?)
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        warn(self.take_warnings());
    }
}
