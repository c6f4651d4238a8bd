//! Running steps, from opening their inputs to writing the result.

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
use crate::outputs::existing_file;
use crate::part_names::{file_per_part, is_template};
use crate::step::{Stage, Step};
use crate::values::Encoding;

/// Some steps between an input and an output.
pub struct Edit<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    /// There is at least one.
    pub links: Vec<Link<'a>>,
}

/// A step in its place.
pub struct Link<'a> {
    pub step: &'a dyn Step,
    /// For messages. A command that is its only step has none.
    pub name: Option<&'a str>,
    /// The `--from` that stands among its flags in a chain.
    pub from: Option<&'a Encoding>,
}

impl<'a> Edit<'a> {
    pub fn single(input: &'a Path, output: &'a Path, step: &'a dyn Step) -> Self {
        Self { input, output, links: vec![Link { step, name: None, from: None }] }
    }

    fn last_step(&self) -> &'a dyn Step {
        self.links[self.links.len() - 1].step
    }

    pub fn paths(&self) -> Paths<'a> {
        let others = self.links.iter().flat_map(|link| link.step.other_inputs());
        Paths::together([self.input].into_iter().chain(others))
            .writing(self.output, self.last_step().formats())
    }

    fn in_step(&self, index: usize, message: impl std::fmt::Display) -> String {
        match self.links[index].name {
            Some(name) => format!("step {} ({name}): {message}", index + 1),
            None => message.to_string(),
        }
    }

    fn misuse(&self) -> Option<String> {
        self.links.iter().enumerate().find_map(|(index, Link { step, .. })| {
            let ends_early = index + 1 < self.links.len() && step.formats() != [Format::Exr];
            let message = ends_early.then_some("it makes no OpenEXR image, so it must be the last");
            message.or(step.misuse(self.output)).map(|message| self.in_step(index, message))
        })
    }

    /// The indices of the steps that need a survey.
    fn surveyors(&self) -> impl Iterator<Item = usize> {
        (0..self.links.len()).filter(|&index| self.links[index].step.needs_survey())
    }

    fn survey(&self, round: usize, job: &Job) -> Result<()> {
        let index = self.surveyors().nth(round).expect("each round has its step");
        self.after_steps(job, index, None, |stage| self.links[index].step.survey(stage))
    }

    /// Writes to `output`, which is the path of this job's file.
    pub fn run(&self, job: &Job, output: &Path) -> Result<Outcome> {
        if job.common.skips(output) {
            if is_same_file(&job.path(self.input), output) {
                let name = printable(output);
                return Err(format!(
                    "{name} is the input too, so --skip-existing cannot tell whether it is done"
                )
                .into());
            }
            return Ok(Outcome::Success);
        }
        self.after_steps(job, self.links.len(), Some(output), |stage| {
            self.last_step().write(stage, files_to_write(stage, output)?)?;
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
        output: Option<&Path>,
        finish: impl FnOnce(&mut Stage) -> Result<()>,
    ) -> Result<()> {
        // A `--from` before all steps belongs to the first, which is the one that reads the input.
        let from_of = |index: usize| {
            self.links[index].from.or(job.common.from.as_ref().filter(|_| index == 0))
        };
        let open = |typed: &Path, options, index| -> Result<Input> {
            let input = Input::open(job, typed, options, from_of(index))?;
            if let Some(output) =
                output.filter(|output| !input.is_exr() && is_same_file(&job.path(typed), output))
            {
                return Err(format!(
                    "{} is no OpenEXR file, so it cannot be changed in place",
                    printable(output)
                )
                .into());
            }
            Ok(input)
        };
        // An OpenEXR output tells the progress itself, and more truly.
        let writes_exr = self.last_step().formats() == [Format::Exr];
        let (quiet, with_bar) = (job.read_options(), job.read_options_with_bar());
        let input = open(self.input, if writes_exr { &quiet } else { &with_bar }, 0)?;
        let mut others_of_steps = Vec::new();
        for (index, link) in self.links[..count].iter().enumerate() {
            let others = link
                .step
                .other_inputs()
                .into_iter()
                .map(|typed| Ok((typed, open(typed, &quiet, index)?)));
            others_of_steps.push(others.collect::<Result<Vec<_>>>()?);
        }

        let mut stage = Stage {
            job,
            plan: input.plan(),
            input: self.input,
            others: &[],
            source_space: None,
            clamps: false,
            has_named_codec: false,
            splits: false,
            last_words: Vec::new(),
        };
        for (index, others) in others_of_steps.iter().enumerate() {
            let reads_only_exr =
                others.iter().all(|(_, other)| other.is_exr()) && (index > 0 || input.is_exr());
            stage.others = others;
            stage.source_space = from_of(index).filter(|_| reads_only_exr);
            self.links[index].step.apply(&mut stage).map_err(|error| self.in_step(index, error))?;
            if stage.source_space.is_some() {
                return Err(self.in_step(index, UNUSED_FROM).into());
            }
        }
        finish(&mut stage)
    }
}

const UNUSED_FROM: &str =
    "--from does nothing here; it is for `colour`, and for what reads a file that is not OpenEXR";

fn is_same_file(a: &Path, b: &Path) -> bool {
    existing_file(a).is_some_and(|file| existing_file(b) == Some(file))
}

fn files_to_write<'r>(stage: &Stage<'r>, output: &Path) -> Result<Vec<(Rewrite<'r>, PathBuf)>> {
    let mut files = match stage.splits && is_template(output) {
        true => file_per_part(&stage.plan, output)?,
        false => vec![(stage.plan.clone(), output.into())],
    };
    files.retain(|(_, path)| !stage.job.common.skips(path));
    Ok(files)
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
