//! `diff`: how two files differ, in words and as a picture.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use exrkit::{Comparison, Layer, Rewrite, Thumbnail};

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::{is_standard_stream, print, printable, warn};
use crate::error::Result;
use crate::job::Job;
use crate::{png_file, values};

/// Compares two files; exits with 0 if they are equal, 1 if not, 2 for trouble
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit diff old.exr new.exr --tolerance 0.001 --out diff.png")]
pub struct Diff {
    a: PathBuf,
    b: PathBuf,
    /// The largest absolute difference that counts as equal
    #[arg(long, value_name = "T", default_value = "0", value_parser = values::tolerance, allow_negative_numbers = true)]
    tolerance: f64,
    /// Does not count differing attributes
    #[arg(long)]
    pixels_only: bool,
    /// Writes a picture of the differences in the part that differs most, stretched to white
    #[arg(long, short, value_name = "DIFF.png")]
    out: Option<PathBuf>,
}

impl Action for Diff {
    fn paths(&self) -> Paths<'_> {
        let paths = Paths::reading([&self.a, &self.b]);
        match &self.out {
            Some(out) => paths.writing(out, Format::Png),
            None => paths,
        }
    }

    fn misuse(&self) -> Option<&'static str> {
        self.out
            .as_deref()
            .is_some_and(is_standard_stream)
            .then_some("the report goes to standard output, so --out cannot")
    }

    /// As with `diff` and `cmp`, 1 means that the files differ.
    fn error_status(&self) -> u8 {
        2
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        // The second file is opened, and its warnings printed, even if the first one fails. Both are read side by
        // side, so one bar tells the progress.
        let a = job.open(&self.a, &job.read_options_with_bar(&self.a));
        let b = job.open(&self.b, &job.read_options());
        let (a, b) = (a?, b?);
        let (ours, theirs) = (Rewrite::new(&a), Rewrite::new(&b));
        let comparison = match &self.out {
            Some(pattern) => {
                let (comparison, difference) =
                    ours.compare_with_difference(&theirs, self.tolerance)?;
                png_file::save(job, &difference_picture(&difference)?, pattern)?;
                comparison
            }
            None => ours.compare(&theirs, self.tolerance)?,
        };
        for input in [&a, &b] {
            // A part that is read a second time repeats its warnings.
            let mut seen = HashSet::new();
            warn(
                input
                    .take_warnings()
                    .into_iter()
                    .filter(|warning| seen.insert(warning.to_string()))
                    .collect(),
            );
        }
        let equal =
            comparison.same_pixels() && (self.pixels_only || comparison.attributes.is_empty());

        let mut report = list_differences(&comparison, a.headers().len() > 1)?;
        let path_a = printable(&job.path(&self.a));
        let path_b = printable(&job.path(&self.b));
        let verdict = if equal { "are equal" } else { "differ" };
        writeln!(report, "{path_a} and {path_b} {verdict}")?;
        print(&report)?;
        Ok(Outcome::success_if(equal))
    }
}

/// A line for each difference, also for those within the tolerance.
fn list_differences(comparison: &Comparison, several_parts: bool) -> Result<String> {
    let mut report = String::new();
    for (kind, lines) in [
        ("mismatch", &comparison.mismatches),
        ("attribute", &comparison.attributes),
        ("storage", &comparison.storage),
    ] {
        for line in lines {
            writeln!(report, "{kind}: {line}")?;
        }
    }
    for channel in comparison.channels.iter().filter(|channel| channel.max > 0.0) {
        let part = if several_parts { format!(" of part {}", channel.part) } else { String::new() };
        writeln!(
            report,
            "channel {}{part}: max {:.3e}, rms {:.3e}, {} of {} samples beyond the tolerance",
            channel.name, channel.max, channel.rms, channel.differing, channel.samples
        )?;
    }
    Ok(report)
}

/// Black where there is no difference, and white at the largest.
fn difference_picture(differences: &Layer) -> Result<Thumbnail> {
    /// The grey of the smallest difference, which can still be told from black.
    const FAINTEST: f32 = 32.0;
    const WHITE: f32 = 255.0;

    // Its one channel, Y, holds each pixel's largest difference in any channel.
    let largest = differences.channel("Y")?.statistics().max().unwrap_or(0.0);
    // It is a divisor below.
    let largest = largest.max(f32::MIN_POSITIVE.into()) as f32;
    let shade = |&difference: &f32| {
        // The root keeps small differences visible beside large ones.
        let grey = if difference > 0.0 {
            (FAINTEST + (WHITE - FAINTEST) * (difference / largest).sqrt()) as u8
        } else {
            0
        };
        [grey, grey, grey, u8::MAX]
    };
    let pixels = differences.plane::<f32>("Y")?.rows().flatten().map(shade).collect();
    Ok(Thumbnail::new(differences.width(), differences.height(), pixels)?)
}
