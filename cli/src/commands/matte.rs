//! `matte`: the coverage of some Cryptomatte objects, and what objects there are.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{Cryptomatte, Rewrite};

use crate::action::{Action, Outcome, Paths};
use crate::console::{is_standard_stream, printable};
use crate::edit::Edit;
use crate::error::Result;
use crate::flags::Codecs;
use crate::input::ExrFile;
use crate::job::Job;
use crate::step::{Stage, Step};
use crate::values;

/// Writes the matte of some Cryptomatte objects as the channel A
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit matte in.exr --list
  exrkit matte in.exr --at 320,180
  exrkit matte in.exr out.exr --name 'Pebble.*' --name Ground")]
pub struct Matte {
    /// An object, in which * and ? are wildcards; give it once for each
    #[arg(long, required = true, value_name = "NAME")]
    name: Vec<String>,
    /// The set, or the end of its name [default: the first that has all names, objects before materials]
    #[arg(long, value_name = "NAME")]
    cryptomatte: Option<String>,
    /// Only this view, instead of a channel for each
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Matte {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        let sets = self.sets(&stage.plan, stage.job, stage.input)?;
        let mut matte = exrkit::Matte::find(&sets, &self.name)?;
        if let Some(view) = &self.view {
            matte = matte.view(view);
        }
        stage.plan.matte(&matte)?;
        self.codecs.apply(stage)
    }
}

impl Matte {
    /// Those that `--cryptomatte` allows, with the manifests of their sidecars. There is at least one.
    fn sets(&self, plan: &Rewrite, job: &Job, typed: &Path) -> Result<Vec<Cryptomatte>> {
        let path = job.path(typed);
        let mut sets = plan.cryptomattes();
        if sets.is_empty() {
            return Err(format!("{} has no Cryptomatte set", printable(&path)).into());
        }
        if let Some(name) = &self.cryptomatte {
            sets = Cryptomatte::find(&sets, name)?;
        }
        for set in sets.iter_mut().filter(|_| !is_standard_stream(&path)) {
            // A name without a wildcard needs no manifest.
            set.read_sidecar(&path, &job.common.limits()).or_else(|error| job.warn(error))?;
        }
        Ok(sets)
    }
}

// The command, which can also print. The step's doc comment is its help, so this has none.
#[derive(Args)]
#[command(mut_arg("name", |name| name.required(false).required_unless_present_any(["list", "at"])))]
pub struct MatteCommand {
    /// The file to read, a pattern such as shot.####.exr, or a folder
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, a pattern, or a folder
    #[arg(value_name = "OUT", required_unless_present_any = ["list", "at"])]
    output: Option<PathBuf>,
    /// Prints the sets and their objects instead
    #[arg(long, conflicts_with_all = ["output", "name", "view", "compression"])]
    list: bool,
    /// Prints the objects in this pixel instead, with how much of it each covers
    #[arg(long, conflicts_with_all = ["output", "name", "view", "compression", "list"], value_name = "X,Y", value_parser = values::offset, allow_hyphen_values = true)]
    at: Option<(i32, i32)>,
    #[command(flatten)]
    step: Matte,
}

impl Action for MatteCommand {
    fn paths(&self) -> Paths<'_> {
        self.edit().map_or(Paths::together([self.input.as_path()]), |edit| edit.paths())
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        if let Some(edit) = self.edit() {
            return edit.run(job, &job.output_path());
        }
        let file = ExrFile::open(job, &self.input, &job.read_options())?;
        let plan = Rewrite::new(&file);
        let mut report = String::new();
        if job.is_one_of_many(&self.input) {
            writeln!(report, "{}:", printable(&job.path(&self.input)))?;
        }
        for set in self.step.sets(&plan, job, &self.input)? {
            writeln!(report, "{}", set.name())?;
            match self.at {
                Some((x, y)) => write_objects_at(&mut report, &plan, &set, (x, y))?,
                None if set.manifest().is_none() => {
                    job.log.note(format_args!("{} has no manifest", set.name()))
                }
                None => {
                    set.objects()?.iter().try_for_each(|(name, _)| writeln!(report, "  {name}"))?
                }
            }
        }
        job.log.report(report);
        Ok(Outcome::Success)
    }
}

impl MatteCommand {
    fn edit(&self) -> Option<Edit<'_>> {
        Some(Edit::single(&self.input, self.output.as_ref()?, &self.step))
    }
}

fn write_objects_at(
    out: &mut String,
    plan: &Rewrite,
    set: &Cryptomatte,
    (x, y): (i32, i32),
) -> Result<()> {
    for object in plan.objects_at(set, x, y)? {
        let name = object.name.map_or(format!("<{:08x}>", object.id), |name| name.to_string());
        let view = object.view.map(|view| format!(" in the view {view}")).unwrap_or_default();
        writeln!(out, "  {name}: {:.1}%{view}", 100.0 * object.coverage)?;
    }
    Ok(())
}
