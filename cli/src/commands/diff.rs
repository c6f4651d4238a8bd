//! `diff`: how two files differ, in words and as a picture.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use exrkit::{CompareOptions, Comparison, Layer, Matching};

use crate::action::{Action, Outcome, Paths};
use crate::console::{is_standard_stream, printable};
use crate::error::Result;
use crate::flags::OnlyPart;
use crate::format::Format;
use crate::input::Input;
use crate::job::Job;
use crate::picture_file::{PictureFile, Samples, USUAL_QUALITY};
use crate::{json, values};

/// Compares two files; exits with 0 if they are equal, 1 if not, 2 for trouble
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit diff old.exr new.exr --tolerance 0.001 --allow 0.1% --out diff.png
  exrkit diff render.exr split.exr --match channels --pixels-only
  exrkit diff old/ new/ --json")]
pub struct Diff {
    a: PathBuf,
    b: PathBuf,
    /// The largest absolute difference that counts as equal
    #[arg(long, value_name = "T", default_value = "0", value_parser = values::tolerance, allow_negative_numbers = true)]
    tolerance: f64,
    /// The share of each part's pixels that may differ by more
    #[arg(long, value_name = "PERCENT%", default_value = "0%", value_parser = values::percentage)]
    allow: f64,
    /// What is compared with what
    #[arg(long = "match", value_enum, value_name = "WHAT", default_value = "parts")]
    matching: Match,
    /// Does not count differing attributes
    #[arg(long)]
    pixels_only: bool,
    /// Writes a picture of the differences in the part that differs most, stretched to white
    #[arg(long, short, value_name = "DIFF.png")]
    out: Option<PathBuf>,
    /// Prints one line of JSON per pair of files
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    part: OnlyPart,
}

#[derive(Clone, Copy, ValueEnum)]
enum Match {
    /// Parts by their position, and the channels in those by name
    #[value(alias = "part")]
    Parts,
    /// Channels by name, whatever part they are in
    #[value(alias = "channel")]
    Channels,
}

impl Action for Diff {
    fn paths(&self) -> Paths<'_> {
        let paths = Paths::together([self.a.as_path(), &self.b]);
        match &self.out {
            Some(out) => paths.writing(out, &[Format::Png]),
            None => paths,
        }
    }

    fn misuse(&self) -> Option<String> {
        let is_shared = self.out.as_deref().is_some_and(is_standard_stream);
        is_shared.then(|| "the report goes to standard output, so --out cannot".into())
    }

    /// As with `diff` and `cmp`, 1 means that the files differ.
    fn error_status(&self) -> u8 {
        2
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let [a, b] = [&self.a, &self.b].map(|typed| job.path(typed));
        let (comparison, has_several_parts) = self.compare(job).inspect_err(|error| {
            if self.json {
                job.log.report(json::comparison([&a, &b], Err(error.to_string())));
            }
        })?;
        let are_equal = comparison.mismatches.is_empty()
            && comparison.differing_share <= self.allow
            && (self.pixels_only || comparison.attributes.is_empty());

        if self.json {
            job.log.report(json::comparison([&a, &b], Ok((&comparison, are_equal))));
        } else {
            let verdict = if are_equal { "are equal" } else { "differ" };
            job.log.report(list_differences(&comparison, has_several_parts)?);
            job.log.report(format!("{} and {} {verdict}\n", printable(&a), printable(&b)));
        }
        Ok(Outcome::success_if(are_equal))
    }
}

impl Diff {
    /// Also returns whether the first has several parts.
    fn compare(&self, job: &Job) -> Result<(Comparison, bool)> {
        // The second file is opened, and its warnings printed, even if the first one fails. Both are read side by
        // side, so one tells the progress.
        let a = Input::open(job, &self.a, &job.read_options_with_bar(), job.common.from.as_ref());
        let b = Input::open(job, &self.b, &job.read_options(), job.common.from.as_ref());
        let (a, b) = (a?, b?);
        let (mut ours, mut theirs) = (a.plan(), b.plan());
        self.part.apply_to_both(&mut ours, &mut theirs)?;
        let options =
            CompareOptions::new().tolerance(self.tolerance).matching(match self.matching {
                Match::Parts => Matching::Parts,
                Match::Channels => Matching::Channels,
            });
        let comparison = match self
            .out
            .as_ref()
            .map(|_| job.output_path())
            .filter(|path| !job.common.skips(path))
        {
            Some(path) => {
                let (comparison, difference) = ours.compare_with_difference(&theirs, &options)?;
                difference_picture(&difference)?.save(
                    job,
                    &path,
                    Format::Png,
                    USUAL_QUALITY,
                    &mut 0,
                )?;
                comparison
            }
            None => ours.compare_with(&theirs, &options)?,
        };
        for input in [&a, &b] {
            let Input::Exr(file) = input else { continue };
            // A part that is read a second time repeats its warnings.
            let mut seen = HashSet::new();
            let mut warnings = file.take_warnings();
            warnings.retain(|warning| seen.insert(warning.to_string()));
            job.log.warn(warnings);
        }
        Ok((comparison, ours.headers().len() > 1))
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
            "channel {}{part}: max {:.3e}, rms {:.3e}, {} of {} samples beyond the tolerance, PSNR {:.1} dB",
            channel.name,
            channel.max,
            channel.rms,
            channel.differing,
            channel.samples,
            channel.psnr()
        )?;
    }
    if comparison.channels.iter().any(|channel| channel.max > 0.0) {
        let worst = if several_parts { " of the worst part" } else { "" };
        let psnr = comparison.colour_psnr.map(|psnr| format!("; PSNR of the colours {psnr:.1} dB"));
        let percent = 100.0 * comparison.differing_share;
        writeln!(
            report,
            "pixels{worst}: {percent:.4}% beyond the tolerance{}",
            psnr.unwrap_or_default()
        )?;
    }
    Ok(report)
}

/// Black where there is no difference, and white at the largest.
fn difference_picture(differences: &Layer) -> Result<PictureFile> {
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
    let mut pixels = Vec::new();
    pixels.try_reserve_exact(differences.rect().area())?;
    pixels.extend(differences.plane::<f32>("Y")?.rows().flatten().map(shade));
    PictureFile::new(differences.width(), &pixels, false, Samples::Bytes)
}
