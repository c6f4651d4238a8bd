//! `attr`: changes to the headers alone, and one attribute's value for a script.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use exrkit::{Header, Rewrite, Role, TimeCode, Value};

use crate::action::{Action, Outcome, Paths};
use crate::console::{is_standard_stream, printable};
use crate::edit::Edit;
use crate::error::Result;
use crate::flags::{InPart, as_strs, part_index};
use crate::input::ExrFile;
use crate::job::Job;
use crate::sequence::folder::frame_in_name;
use crate::sequence::frames::Start;
use crate::step::{Stage, Step};
use crate::values;

/// Copies, removes and sets attributes, in that order and without recompressing
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit attr in.exr out.exr --set framesPerSecond=23.976 --set take:int=3 --remove 'cycles.*'
  exrkit attr --in-place shot.####.exr --copy-from plate.####.exr
  exrkit attr shot.####.exr new/shot.####.exr --create-dirs --timecode-start 01:00:00:00
  exrkit attr in.exr --get owner")]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Attr {
    /// Copies the attributes that tell of the shot from this file
    #[arg(long, group = "change", value_name = "FILE")]
    copy_from: Option<PathBuf>,
    /// Copies just these attributes, in which * and ? are wildcards
    #[arg(long, requires = "copy_from", value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    copy: Vec<String>,
    /// Removes these attributes, in which * and ? are wildcards
    #[arg(long, group = "change", value_name = "GLOBS")]
    remove: Vec<String>,
    /// Sets an attribute; the type is the standard one for its name, or else string
    #[arg(long, group = "change", value_name = "NAME[:TYPE]=VALUE", value_parser = values::attribute)]
    set: Vec<(String, Value)>,
    /// Gives the first frame this time code, or the frame named; the others count on at framesPerSecond
    #[arg(long, group = "change", conflicts_with = "part", value_name = "[FRAME=]HH:MM:SS:FF", value_parser = values::time_code_start, allow_hyphen_values = true)]
    timecode_start: Option<Start<TimeCode>>,
    /// Overrides a guess: colour, alpha, depth, vector, id, coverage or data
    #[arg(long, group = "change", conflicts_with = "part", value_name = "CHANNELS=ROLE,...", value_delimiter = ',', value_parser = values::role)]
    role: Vec<(String, Role)>,
    #[command(flatten)]
    part: InPart,
}

impl Step for Attr {
    fn other_inputs(&self) -> Vec<&Path> {
        self.copy_from.iter().map(PathBuf::as_path).collect()
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        self.part.edit(stage, |stage| {
            self.copy(stage)?;
            self.remove(stage)?;
            let set = |header: &mut Header| {
                self.set.iter().try_for_each(|(name, value)| header.set(name, value.clone()))
            };
            Ok(stage.plan.edit_headers(set)?)
        })?;
        if let Some(start) = self.timecode_start {
            stamp_time_code(stage, start)?;
        }
        for (pattern, role) in &self.role {
            stage.plan.set_role([pattern], *role)?;
        }
        if self.set.iter().any(|(name, _)| name == "chromaticities") {
            note_superseded_chromaticities(stage);
        }
        Ok(())
    }
}

impl Attr {
    /// Every part gets those of the source's first, which speaks for its file. With `--part`, its namesake does.
    fn copy(&self, stage: &mut Stage) -> Result<()> {
        let Some(typed) = &self.copy_from else { return Ok(()) };
        let source = stage.other(typed);
        // With `--part`, the plan has only that part here.
        let name = stage.plan.headers().next().and_then(Header::name);
        let name = name.filter(|_| self.part.part.is_some());
        let namesake = name.and_then(|name| source.find_part(name).ok());
        let from = source.headers().nth(namesake.unwrap_or(0)).expect("a file has a part");
        let copied =
            stage.plan.edit_headers(|header| header.copy_attributes(from, &as_strs(&self.copy)));
        Ok(copied
            .map_err(|error| format!("from {}: {error}", printable(&stage.job.path(typed))))?)
    }

    fn remove(&self, stage: &mut Stage) -> Result<()> {
        for list in &self.remove {
            // A name may have a comma of its own.
            let is_one_name = stage.plan.headers().any(|header| header.get(list).is_some());
            for pattern in list.split(|character| character == ',' && !is_one_name) {
                let mut was_found = false;
                stage.plan.edit_headers(|header| {
                    was_found |= !header.remove_matching(pattern)?.is_empty();
                    Ok(())
                })?;
                // The error for looking it up has the nearest names.
                if !was_found
                    && let Some(Err(absence)) =
                        stage.plan.headers().next().map(|first| first.attribute(pattern))
                {
                    stage.job.log.note(format_args!("nothing is removed: {absence}"));
                }
            }
        }
        Ok(())
    }
}

fn stamp_time_code(stage: &mut Stage, start: Start<TimeCode>) -> Result<()> {
    let job = stage.job;
    let Some(Value::Rational(above, below)) =
        stage.plan.headers().find_map(|header| header.get("framesPerSecond"))
    else {
        let name = stage.input_name();
        return Err(format!("{name} has no rate for the time code to count at; add one, as in --set framesPerSecond=24").into());
    };
    if job.frame == job.batch.first_frame()
        && let Some(note) = job.batch.note_on_late_start("--timecode-start", start.frame)
    {
        job.log.note(note);
    }
    let frames = match (job.frame, start.frame) {
        (Some(frame), first) => job.batch.frames_since(first, frame),
        (None, None) => 0,
        (None, first) => {
            let frame = frame_in_name(&job.path(stage.input));
            let frame = frame
                .ok_or(format!("{} has no frame in its name to count to", stage.input_name()))?;
            job.batch.frames_since(first, frame)
        }
    };
    let code = start.value.after(frames, (above, below))?;
    Ok(stage.plan.edit_headers(|header| header.set("timeCode", code))?)
}

/// Setting `chromaticities` has no effect on a part whose `colorInteropID` names other ones.
fn note_superseded_chromaticities(stage: &Stage) {
    let superseding = stage.plan.headers().find_map(|header| {
        let space = header.colour_space();
        (space.chromaticities()? != header.chromaticities()?).then_some(space)
    });
    if let Some(space) = superseding {
        stage.job.log.note(format_args!(
            "colorInteropID is {space}, which supersedes chromaticities; set or remove it too"
        ));
    }
}

// The command, which can also take many files or print. The step's doc comment is its help, so this has none.
#[derive(Args)]
#[command(override_usage = "\
exrkit attr [OPTIONS] <IN> <OUT>
       exrkit attr [OPTIONS] --in-place <FILE>...
       exrkit attr [OPTIONS] --get <NAME> <FILE>...")]
pub struct AttrCommand {
    /// Files, patterns such as shot.####.exr, or folders
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Replaces each of the files
    #[arg(long, conflicts_with_all = ["renumber", "skip_existing"])]
    in_place: bool,
    /// Prints the value of an attribute, from the first part that has it; for several files, after each one's path
    #[arg(long, group = "change", value_name = "NAME", conflicts_with_all = ["in_place", "copy_from", "remove", "set", "timecode_start", "role"])]
    get: Option<String>,
    #[command(flatten)]
    step: Attr,
}

impl Action for AttrCommand {
    fn paths(&self) -> Paths<'_> {
        match &self.files[..] {
            [input, output] if !self.in_place && self.get.is_none() => {
                Edit::single(input, output, &self.step).paths()
            }
            files => Paths {
                is_in_place: self.in_place,
                ..Paths::each_of(files).each_with(self.step.other_inputs())
            },
        }
    }

    fn misuse(&self) -> Option<String> {
        let starts_anywhere = self.step.timecode_start.is_some_and(|start| start.frame.is_none());
        let message = match (self.in_place, &self.get) {
            (true, _)
                if starts_anywhere
                    && self.files.iter().filter(|path| path.is_file()).count() > 1 =>
            {
                "single files have no first frame; give a pattern, or name the frame as in --timecode-start 1001=01:00:00:00"
            }
            (true, _) if self.files.iter().any(|path| is_standard_stream(path)) => {
                "standard input cannot be changed in place"
            }
            (false, None) if self.files.len() != 2 => {
                "give IN and OUT, or --in-place for any number of files"
            }
            _ => return None,
        };
        Some(message.into())
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        if !self.in_place && self.get.is_none() {
            return Edit::single(&self.files[0], &self.files[1], &self.step)
                .run(job, &job.output_path());
        }
        let typed = job.first_input();
        match &self.get {
            Some(name) => self.print(job, typed, name),
            None => Edit::single(typed, typed, &self.step).run(job, &job.path(typed)),
        }
    }
}

impl AttrCommand {
    fn print(&self, job: &Job, typed: &Path, name: &str) -> Result<Outcome> {
        let file = ExrFile::open(job, typed, &job.read_options())?;
        let headers = file.headers();
        let index = match &self.step.part.part {
            Some(part) => part_index(&Rewrite::new(&file), part)?,
            None => headers.iter().position(|header| header.get(name).is_some()).unwrap_or(0),
        };
        let path = printable(&job.path(typed));
        let value =
            headers[index].attribute(name).map_err(|error| format!("{path}: {error}"))?.value();
        let has_company = self.files.len() > 1 || job.is_one_of_many(typed);
        job.log.report(if has_company {
            format!("{path}: {value}\n")
        } else {
            format!("{value}\n")
        });
        Ok(Outcome::Success)
    }
}
