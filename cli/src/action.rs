//! What `main` needs to know of a command in order to check its arguments and run it.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::job::Job;

/// A command with its flags parsed.
pub trait Action: Sync {
    /// The paths that are read and written, for the rules of misuse that all commands share.
    fn paths(&self) -> Paths<'_>;

    /// What is wrong with the flags by this command's own rules, where clap cannot express them.
    fn misuse(&self) -> Option<&'static str> {
        None
    }

    /// The exit status when [`run`](Self::run) returns an error.
    fn error_status(&self) -> u8 {
        1
    }

    /// Runs for one frame.
    fn run(&self, job: &Job) -> Result<Outcome>;
}

/// How a run ended, if not with an error that is still to be printed.
pub enum Outcome {
    Success,
    /// The command has printed bad news itself, such as that the files differ.
    Failure,
}

impl Outcome {
    pub fn success_if(condition: bool) -> Self {
        if condition { Self::Success } else { Self::Failure }
    }

    pub fn exit_status(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
        }
    }
}

/// A command's paths as they were typed, before a frame's number is put in.
#[derive(Default)]
pub struct Paths<'a> {
    pub inputs: Vec<&'a Path>,
    pub output: Option<(&'a Path, Format)>,
}

impl<'a> Paths<'a> {
    pub fn reading(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self { inputs: inputs.into_iter().map(PathBuf::as_path).collect(), output: None }
    }

    pub fn writing(self, output: &'a Path, format: Format) -> Self {
        Self { output: Some((output, format)), ..self }
    }
}

/// The kind of file that a command writes.
#[derive(Clone, Copy)]
pub enum Format {
    Exr,
    Png,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Exr => "exr",
            Self::Png => "png",
        }
    }
}
