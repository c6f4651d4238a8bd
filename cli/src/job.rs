//! One run of a command, for one frame: its files and its options.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use exrkit::{Limits, ReadOptions, Reader, Rewrite, Scratch, Sink, Source, WriteOptions};

use crate::console::{is_standard_stream, printable, progress_bar, warn};
use crate::error::Result;
use crate::flags::{Codec, Common, InOut};
use crate::frames;

/// What a command runs with.
///
/// Its methods take a `pattern`: a path as it was typed, which may hold `####` or `%04d`.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub common: &'a Common,
    /// `None` without `--frames`.
    pub frame: Option<i32>,
    pub scratch: &'a Scratch,
    /// See [`WriteOptions::clamp`].
    pub clamp: bool,
    /// Describes every command and flag. It is handed in so that no command depends on the others.
    pub command_line: fn() -> clap::Command,
}

impl Job<'_> {
    /// The path of this frame's file.
    pub fn path(&self, pattern: &Path) -> PathBuf {
        self.frame.map_or(pattern.into(), |frame| frames::numbered(pattern, frame))
    }

    pub fn read_options(&self) -> ReadOptions {
        let mut limits = Limits::default();
        for setting in &self.common.limit {
            setting.apply(&mut limits);
        }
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
        if is_standard_stream(&path) && io::stdin().is_terminal() {
            return Err("standard input is a terminal, not an image".into());
        }
        if self.frame.is_none() && frames::is_sequence(&path) && !path.exists() {
            return Err(
                format!("{}: no such file; a sequence needs --frames", printable(&path)).into()
            );
        }
        let source =
            if is_standard_stream(&path) { Source::stream(io::stdin()) } else { path.into() };
        Ok(Input(Reader::open_with(source, options)?))
    }

    pub fn sink(&self, pattern: &Path) -> Result<Sink<'static>> {
        if !is_standard_stream(pattern) {
            return Ok(self.path(pattern).into());
        }
        if io::stdout().is_terminal() {
            return Err("standard output is a terminal; redirect it".into());
        }
        Ok(Sink::stream(io::stdout()))
    }

    pub fn write(&self, rewrite: &Rewrite, pattern: &Path) -> Result<()> {
        warn(rewrite.write_with(self.sink(pattern)?, &self.write_options(pattern))?);
        Ok(())
    }

    /// Opens the input, lets `plan` change it, and writes the output.
    pub fn rewrite(
        &self,
        files: &InOut,
        codec: Option<&Codec>,
        plan: impl FnOnce(&Input, &mut Rewrite) -> Result<()>,
    ) -> Result<()> {
        let input = self.open(&files.input, &self.read_options())?;
        let mut rewrite = Rewrite::new(&input);
        plan(&input, &mut rewrite)?;
        if let Some(codec) = codec {
            codec.apply(&mut rewrite)?;
        }
        self.write(&rewrite, &files.output)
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
    pub fn part_index(&self, part: &str) -> Result<usize> {
        let index = self.find_part(part).or_else(|error| part.parse().map_err(|_| error))?;
        // A number may be out of range, which the library reports in its own words.
        let _ = self.part(index)?;
        Ok(index)
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        warn(self.take_warnings());
    }
}
