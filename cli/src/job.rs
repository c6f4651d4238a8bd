//! One run of a command, for one frame: its files and its options.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use exrkit::{ReadOptions, Scratch, Sink, WriteOptions};

use crate::console::{Log, is_standard_stream, lock, printable};
use crate::error::Result;
use crate::flags::Common;
use crate::outputs::Outputs;
use crate::progress::Share;
use crate::sequence::batch::Batch;

/// Some systems let a process have only 256 files open, and several frames run at once.
const MOST_OPEN_INPUTS: usize = 8;

/// What a command runs with.
///
/// A `typed` path is one of the command's inputs as it was typed, which may be a pattern or a folder.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub common: &'a Common,
    pub batch: &'a Batch,
    /// `None` unless it is for one frame of a sequence.
    pub frame: Option<i32>,
    pub scratch: &'a Scratch,
    pub outputs: &'a Outputs,
    pub log: &'a Log,
    pub progress: &'a Arc<Share>,
    /// Describes every command and flag. It is handed in so that no command depends on the others.
    pub command_line: fn() -> clap::Command,
}

impl<'a> Job<'a> {
    /// The typed paths that it is for.
    pub fn inputs(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.batch.inputs.iter().map(|(typed, _)| typed.as_path())
    }

    /// Of [paths that are dealt with each on its own](crate::action::Paths::each_of), the one that it is for.
    pub fn first_input(&self) -> &'a Path {
        &self.batch.inputs[0].0
    }

    /// The path of this frame's file.
    pub fn path(&self, typed: &Path) -> PathBuf {
        self.batch.input(typed).path(self.frame.map(i64::from))
    }

    /// Whether a typed path stands for other files too.
    pub fn is_one_of_many(&self, typed: &Path) -> bool {
        self.path(typed) != typed
    }

    /// The path that this frame is written to.
    pub fn output_path(&self) -> PathBuf {
        self.batch.output_path(self.frame).expect("a command writes only the path that it declares")
    }

    pub fn read_options(&self) -> ReadOptions {
        ReadOptions::new()
            .limits(self.common.limits())
            .recover(self.common.recover)
            .strict(self.common.strict)
            .scratch(self.scratch.clone())
            .keep_open(self.batch.inputs.len() <= MOST_OPEN_INPUTS)
    }

    /// The options for a command whose work is reading.
    pub fn read_options_with_bar(&self) -> ReadOptions {
        self.read_options().progress(self.progress.callback())
    }

    pub fn write_options(&self) -> WriteOptions {
        WriteOptions::new()
            .limits(self.common.limits())
            .strict(self.common.strict)
            .progress(self.progress.callback())
    }

    /// With `--strict`, it is an error.
    pub fn warn(&self, message: impl Display) -> Result<()> {
        if self.common.strict {
            return Err(format!("{message} (strict mode)").into());
        }
        self.log.message("warning", message);
        Ok(())
    }

    pub fn sink(&self, output: &Path) -> Result<Sink<'static>> {
        if is_standard_stream(output) {
            if io::stdout().is_terminal() {
                return Err("standard output is a terminal; redirect it".into());
            }
            return Ok(Sink::stream(io::stdout()));
        }
        if let Some(folder) = output.parent().filter(|folder| *folder != "" && !folder.exists()) {
            let name = printable(folder);
            if !self.common.create_dirs {
                let output = printable(output);
                return Err(
                    format!("{output}: there is no folder {name}; --create-dirs makes it").into()
                );
            }
            fs::create_dir_all(folder).map_err(|error| format!("{name}: {error}"))?;
        }
        self.outputs.sink(output).map(|sink| sink.synced(self.common.sync))
    }
}

/// What a command has found out about each sequence in a [survey](crate::action::Action::survey).
#[derive(Default)]
pub struct Findings<T>(Mutex<HashMap<usize, T>>);

impl<T: Default> Findings<T> {
    /// Reads or changes those about a job's batch.
    pub fn with<R>(&self, job: &Job, access: impl FnOnce(&mut T) -> R) -> R {
        access(lock(&self.0).entry(job.batch.index).or_default())
    }
}
