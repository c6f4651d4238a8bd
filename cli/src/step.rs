//! Steps: the commands that make an image of an image, without their paths.
//!
//! A step changes a plan, and no pixel is made until the last has had its turn. Alone or in a chain, steps are run by
//! an [`Edit`](crate::edit::Edit).

use std::path::{Path, PathBuf};

use exrkit::Rewrite;

use crate::console::printable;
use crate::error::Result;
use crate::format::Format;
use crate::input::Input;
use crate::job::Job;
use crate::values::Encoding;

pub trait Step: Sync {
    /// The paths that it reads besides the image that it gets.
    fn other_inputs(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// What is wrong with its flags, where clap cannot express it.
    fn misuse(&self, output: &Path) -> Option<&'static str> {
        let _ = output;
        None
    }

    /// Whether it has to [look](Self::survey) at all frames of a sequence before it changes any.
    fn needs_survey(&self) -> bool {
        false
    }

    fn survey(&self, stage: &mut Stage) -> Result<()> {
        let _ = stage;
        Ok(())
    }

    fn apply(&self, stage: &mut Stage) -> Result<()>;

    /// The formats that it can [write](Self::write). A step that has others than OpenEXR must be the last.
    fn formats(&self) -> &[Format] {
        &[Format::Exr]
    }

    /// Writes each plan to its path. Only the last step does.
    fn write(&self, stage: &Stage, files: Vec<(Rewrite, PathBuf)>) -> Result<()> {
        let job = stage.job;
        let sinks = files.into_iter().map(|(plan, path)| Ok((plan, job.sink(&path)?)));
        let sinks = sinks.collect::<Result<Vec<_>>>()?;
        job.log.warn(Rewrite::write_many(sinks, &job.write_options().clamp(stage.clamps))?);
        Ok(())
    }
}

/// What is handed from step to step.
pub struct Stage<'r> {
    pub job: &'r Job<'r>,
    pub plan: Rewrite<'r>,
    /// The typed path of the image that the first step got.
    pub input: &'r Path,
    /// The current step's other inputs.
    pub others: &'r [(&'r Path, Input<'r>)],
    /// The current step's `--from`, unless an input in another format has used it. A step that uses it takes it.
    pub source_space: Option<&'r Encoding>,
    /// See [`exrkit::WriteOptions::clamp`].
    pub clamps: bool,
    /// Whether a step has named a codec for all parts.
    pub has_named_codec: bool,
    /// Whether `{part}` in the output's path makes a file of each part.
    pub splits: bool,
    /// Notes whose words are known only once the pixels have been made.
    pub last_words: Vec<Box<dyn Fn() -> Option<String>>>,
}

impl<'r> Stage<'r> {
    /// The plan of one of a step's [other inputs](Step::other_inputs).
    pub fn other(&self, typed: &Path) -> Rewrite<'r> {
        let found = self.others.iter().find(|(own, _)| own.as_os_str() == typed.as_os_str());
        found.expect("a step reads only the paths that it declares").1.plan()
    }

    /// For messages.
    pub fn input_name(&self) -> exrkit::Text {
        printable(&self.job.path(self.input))
    }
}
