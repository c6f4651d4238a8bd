//! What `main` needs to know of a command in order to check its arguments and run it.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::format::Format;
use crate::job::Job;

/// A command with its flags parsed.
pub trait Action: Sync {
    /// The paths that are read and written.
    fn paths(&self) -> Paths<'_>;

    /// What is wrong with the flags by this command's own rules, where clap cannot express them.
    fn misuse(&self) -> Option<String> {
        None
    }

    /// The exit status when [`run`](Self::run) returns an error.
    fn error_status(&self) -> u8 {
        1
    }

    /// What it runs for, of a sequence whose frames were found on disk.
    fn visits(&self) -> Visits {
        Visits::Frames
    }

    /// How often it has to [look](Self::survey) at all frames of a sequence before it runs for any.
    fn surveys(&self) -> usize {
        0
    }

    /// Looks at one frame. Errors and messages are dropped, since the run will repeat them.
    fn survey(&self, round: usize, job: &Job) -> Result<()> {
        let _ = (round, job);
        Ok(())
    }

    /// Runs for one frame.
    fn run(&self, job: &Job) -> Result<Outcome>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visits {
    /// Each frame that exists. A note tells of the gaps.
    Frames,
    FramesAndGaps,
    /// The whole sequence, in a job without a frame.
    Once,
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
    /// Lists of the inputs that are read together.
    pub inputs: Vec<Vec<&'a Path>>,
    /// Whether there may be any number of lists, so that one without files is no reason to stop.
    pub are_independent: bool,
    /// With the formats that it may have, of which the first is the default.
    pub output: Option<(&'a Path, &'a [Format])>,
    /// Whether the first input of each list is written instead.
    pub is_in_place: bool,
}

impl<'a> Paths<'a> {
    pub fn together(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { inputs: vec![inputs.into_iter().collect()], ..Self::default() }
    }

    /// Each is dealt with on its own.
    pub fn each_of(inputs: &'a [PathBuf]) -> Self {
        let inputs = inputs.iter().map(|input| vec![input.as_path()]).collect();
        Self { inputs, are_independent: true, ..Self::default() }
    }

    /// These are read together with each.
    pub fn each_with(mut self, others: Vec<&'a Path>) -> Self {
        self.inputs.iter_mut().for_each(|inputs| inputs.extend(&others));
        self
    }

    pub fn writing(self, output: &'a Path, formats: &'a [Format]) -> Self {
        Self { output: Some((output, formats)), ..self }
    }
}
