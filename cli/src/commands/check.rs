//! `check`: whether each of several files decodes, and whether it looks like a good frame.

use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{Content, Text, WarningKind};

use crate::action::{Action, Outcome, Paths, Visits};
use crate::console::{is_standard_stream, printable};
use crate::error::Result;
use crate::input::ExrFile;
use crate::job::{Findings, Job};
use crate::json;
use crate::sequence::layout::{Census, Layout, list};
use crate::sequence::place::Place;

/// Decodes everything and reports on each file, and on each frame that is missing
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit check shot.####.exr --frames 1001-1100
  exrkit check renders/ --content --json")]
pub struct Check {
    /// Files, patterns such as shot.####.exr, or folders
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Also fails a frame that is black, has NaN or infinity, or has other channels, types or another display window than most
    #[arg(long)]
    content: bool,
    /// Prints one line of JSON per file
    #[arg(long)]
    json: bool,
    #[arg(skip)]
    layouts: Findings<Census>,
}

/// A word for programs, and a sentence for people.
type Problem = (&'static str, String);

impl Action for Check {
    fn paths(&self) -> Paths<'_> {
        Paths::each_of(&self.files)
    }

    fn visits(&self) -> Visits {
        Visits::FramesAndGaps
    }

    fn surveys(&self) -> usize {
        usize::from(self.content)
    }

    fn survey(&self, _: usize, job: &Job) -> Result<()> {
        let typed = job.first_input();
        // Looking at a pipe would use it up.
        if let Some(frame) = job.frame.filter(|_| job.path(typed).is_file()) {
            let layout = Layout::of(ExrFile::open(job, typed, &job.read_options())?.headers());
            self.layouts.with(job, |census| census.add(frame, layout));
        }
        Ok(())
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let typed = job.first_input();
        let path = job.path(typed);
        let name = printable(&path);
        let problems = self.problems(job, typed).unwrap_or_else(|error| {
            let is_nothing = matches!(job.batch.input(typed), Place::Nothing(..));
            let is_missing = is_nothing || !is_standard_stream(&path) && !path.exists();
            // An error may start with the path, which the line has already.
            let message = error.to_string();
            let reason = message.strip_prefix(&format!("{name}: ")).unwrap_or(&message);
            vec![(if is_missing { "missing" } else { "unreadable" }, reason.into())]
        });
        let reasons: Vec<&str> = problems.iter().map(|(_, reason)| reason.as_str()).collect();
        job.log.report(match &reasons[..] {
            _ if self.json => {
                json::verdict(&path, job.frame.filter(|_| job.is_one_of_many(typed)), &problems)
            }
            [] => format!("{name}: ok\n"),
            _ => format!("{name}: FAILED: {}\n", reasons.join("; ")),
        });
        Ok(Outcome::success_if(problems.is_empty()))
    }
}

impl Check {
    fn problems(&self, job: &Job, typed: &Path) -> Result<Vec<Problem>> {
        let file = ExrFile::open(job, typed, &job.read_options_with_bar())?;
        let mut problems = Vec::new();
        if self.content {
            problems = content_problems(file.check_content()?);
            let differences = self.layouts.with(job, |census| {
                census
                    .layouts()
                    .first()
                    .map(|(usual, _)| Layout::of(file.headers()).differences(usual))
            });
            let differences = differences.filter(|found| !found.is_empty());
            problems.extend(
                differences
                    .map(|found| ("differs", format!("unlike most frames, {}", found.join("; ")))),
            );
        } else {
            file.check()?;
        }
        // With --recover a lost chunk is only a warning, but the file still fails.
        let warnings = file.take_warnings();
        if warnings.iter().any(|warning| matches!(warning.kind(), WarningKind::Missing { .. })) {
            problems.insert(0, ("unreadable", "pixels are missing".into()));
        }
        job.log.warn(warnings);
        Ok(problems)
    }
}

fn content_problems(content: Content) -> Vec<Problem> {
    let counted = |word, intro, channels: Vec<(Text, u64)>| {
        let items = channels.iter().map(|(name, count)| format!("{name} ({count})"));
        list(intro, items.collect()).map(|sentence| (word, sentence))
    };
    let black = content.is_black.then(|| ("black", "the picture is black".into()));
    let nans = counted("nan", "NaN in ", content.nans);
    let infinities = counted("infinite", "infinity in ", content.infinities);
    [black, nans, infinities].into_iter().flatten().collect()
}
