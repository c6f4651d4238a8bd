//! Steps: the commands that make an image of an image, without their paths.
//!
//! A step changes a plan, and no pixel is made until the last has had its turn. Alone or in a chain, steps are run by
//! an [`Edit`].

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::Rewrite;

use crate::action::{Action, Outcome, Paths};
use crate::console::printable;
use crate::error::Result;
use crate::flags::{InAndOutFlag, InOut};
use crate::format::Format;
use crate::input::Input;
use crate::job::Job;
use crate::part_names;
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
    others: &'r [(&'r Path, Input<'r>)],
    /// That of `--from`, until an input or a step has used it.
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

    /// What is to be written where.
    fn files(&self, output: &Path) -> Result<Vec<(Rewrite<'r>, PathBuf)>> {
        let mut files = match self.splits && part_names::is_template(output) {
            true => part_names::file_per_part(&self.plan, output)?,
            false => vec![(self.plan.clone(), output.into())],
        };
        files.retain(|(_, path)| !self.job.skips(path));
        Ok(files)
    }
}

/// Some steps between an input and an output.
pub struct Edit<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub steps: Vec<&'a dyn Step>,
    /// For messages, the name of each step. A command that is its only step has none.
    pub names: &'a [String],
}

impl<'a> Edit<'a> {
    pub fn single(input: &'a Path, output: &'a Path, step: &'a dyn Step) -> Self {
        Self { input, output, steps: vec![step], names: &[] }
    }

    pub fn paths(&self) -> Paths<'a> {
        let formats = self.steps.last().map_or(&[][..], |step| step.formats());
        Paths::together([self.input].into_iter().chain(self.other_inputs()))
            .writing(self.output, formats)
    }

    fn other_inputs(&self) -> impl Iterator<Item = &'a Path> {
        self.steps.iter().flat_map(|step| step.other_inputs())
    }

    fn in_step(&self, index: usize, message: impl std::fmt::Display) -> String {
        match self.names.get(index) {
            Some(name) => format!("step {} ({name}): {message}", index + 1),
            None => message.to_string(),
        }
    }

    pub fn misuse(&self) -> Option<String> {
        self.steps.iter().enumerate().find_map(|(index, step)| {
            let ends_early = index + 1 < self.steps.len() && step.formats() != [Format::Exr];
            let message = if ends_early {
                Some("it makes no OpenEXR image, so it must be the last")
            } else {
                step.misuse(self.output)
            };
            message.map(|message| self.in_step(index, message))
        })
    }

    /// The indices of the steps that need a survey.
    pub fn surveyors(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(|&index| self.steps[index].needs_survey())
    }

    pub fn survey(&self, round: usize, job: &Job) -> Result<()> {
        let index = self.surveyors().nth(round).expect("each round has its step");
        self.after_steps(job, index, |stage| self.steps[index].survey(stage))
    }

    /// Writes to `output`, which is the path of this job's file.
    pub fn run(&self, job: &Job, output: &Path) -> Result<Outcome> {
        if job.skips(output) {
            if job.path(self.input).canonicalize().ok() == output.canonicalize().ok() {
                let name = printable(output);
                return Err(format!(
                    "{name} is the input too, so --skip-existing cannot tell whether it is done"
                )
                .into());
            }
            return Ok(Outcome::Success);
        }
        self.after_steps(job, self.steps.len(), |stage| {
            if stage.source_space.is_some() {
                let name = stage.input_name();
                return Err(format!("--from does nothing here: {name} is an OpenEXR file, and only `colour` converts those").into());
            }
            self.steps.last().map_or(Ok(()), |step| step.write(stage, stage.files(output)?))?;
            stage.last_words.iter().filter_map(|note| note()).for_each(|note| job.log.note(note));
            Ok(())
        })?;
        Ok(Outcome::Success)
    }

    /// Opens the inputs, applies the first `count` steps, and hands over the result.
    fn after_steps(
        &self,
        job: &Job,
        count: usize,
        finish: impl FnOnce(&mut Stage) -> Result<()>,
    ) -> Result<()> {
        // An OpenEXR output tells the progress itself, and more truly.
        let writes_exr = self.steps.iter().all(|step| step.formats() == [Format::Exr]);
        let options = if writes_exr { job.read_options() } else { job.read_options_with_bar() };
        let input = Input::open(job, self.input, &options)?;
        let open = |typed| Ok((typed, Input::open(job, typed, &job.read_options())?));
        let others = self.other_inputs().map(open).collect::<Result<Vec<_>>>()?;
        let mut inputs = others.iter().map(|(_, other)| other).chain([&input]);
        let all_are_exr = inputs.all(|input| matches!(input, Input::Exr(_)));

        let mut stage = Stage {
            job,
            plan: input.plan(),
            input: self.input,
            others: &others,
            source_space: job.common.from.as_ref().filter(|_| all_are_exr),
            clamps: false,
            has_named_codec: false,
            splits: false,
            last_words: Vec::new(),
        };
        for (index, step) in self.steps[..count].iter().enumerate() {
            step.apply(&mut stage).map_err(|error| self.in_step(index, error))?;
        }
        finish(&mut stage)
    }
}

/// A command that does nothing but an [`Edit`].
pub trait Editing: Sync {
    fn edit(&self) -> Edit<'_>;
}

impl<T: Editing> Action for T {
    fn paths(&self) -> Paths<'_> {
        self.edit().paths()
    }

    fn misuse(&self) -> Option<String> {
        self.edit().misuse()
    }

    fn surveys(&self) -> usize {
        self.edit().surveyors().count()
    }

    fn survey(&self, round: usize, job: &Job) -> Result<()> {
        self.edit().survey(round, job)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        self.edit().run(job, &job.output_path())
    }
}

// A step as a command of its own, with paths. The step's doc comment is its help, so this has none.
#[derive(Args)]
pub struct Alone<S: Args, P: Args = InOut> {
    #[command(flatten)]
    paths: P,
    #[command(flatten)]
    step: S,
}

impl<S: Args + Step> Editing for Alone<S> {
    fn edit(&self) -> Edit<'_> {
        Edit::single(&self.paths.input, &self.paths.output, &self.step)
    }
}

impl<S: Args + Step> Editing for Alone<S, InAndOutFlag> {
    fn edit(&self) -> Edit<'_> {
        Edit::single(&self.paths.input, &self.paths.output, &self.step)
    }
}
