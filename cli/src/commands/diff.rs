//! `diff`: how two files differ, in words and as a picture.

use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use exrkit::{Comparison, Image, Layer, Part, Thumbnail};

use crate::action::{Action, Format, Paths};
use crate::console::{is_standard, print, shown};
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
            .is_some_and(is_standard)
            .then_some("the report goes to standard output, so --out cannot")
    }

    fn error_status(&self) -> u8 {
        2
    }

    fn run(&self, job: &Job) -> Result<bool> {
        let read = |path| Ok(job.open(path, &job.read_options_with_bar(path))?.read_image()?);
        let (a, b): (Result<Image>, Result<Image>) = (read(&self.a), read(&self.b));
        let (a, b) = (a?, b?);
        let found = a.compare(&b, self.tolerance)?;
        let equal = found.same_pixels() && (self.pixels_only || found.attributes.is_empty());
        if let Some(path) = &self.out {
            png_file::save(job, &picture(&a, &b, &found)?, path)?;
        }

        let mut report = String::new();
        for (kind, lines) in [
            ("mismatch", &found.mismatches),
            ("attribute", &found.attributes),
            ("storage", &found.storage),
        ] {
            lines.iter().try_for_each(|line| writeln!(report, "{kind}: {line}"))?;
        }
        for channel in found.channels.iter().filter(|channel| channel.max > 0.0) {
            let part = if a.parts().len() > 1 {
                format!(" of part {}", channel.part)
            } else {
                String::new()
            };
            writeln!(
                report,
                "channel {}{part}: max {:.3e}, rms {:.3e}, {} of {} samples beyond the tolerance",
                channel.name, channel.max, channel.rms, channel.differing, channel.samples
            )?;
        }
        let verdict = if equal { "are equal" } else { "differ" };
        writeln!(
            report,
            "{} and {} {verdict}",
            shown(&job.path(&self.a)),
            shown(&job.path(&self.b))
        )?;
        print(&report).map(|()| equal)
    }
}

/// The differences in the part that has the largest: black where there is none, white at the largest.
fn picture(a: &Image, b: &Image, found: &Comparison) -> Result<Thumbnail> {
    let worst = found
        .channels
        .iter()
        .max_by(|a, b| a.max.total_cmp(&b.max))
        .map_or(0, |channel| channel.part);
    let flat = |image: &Image| -> exrkit::Result<Layer> {
        if let Part::Deep(layer) = &image.parts()[worst] {
            layer.flatten()
        } else {
            image.layer(worst).cloned()
        }
    };
    let map = flat(a)?.difference(&flat(b)?)?;
    let largest =
        map.channel("Y")?.statistics().max().unwrap_or(0.0).max(f32::MIN_POSITIVE.into()) as f32;
    let shade = |&gap: &f32| {
        // The root, and a floor, keep small differences visible beside large ones.
        let grey = if gap > 0.0 { (32.0 + 223.0 * (gap / largest).sqrt()) as u8 } else { 0 };
        [grey, grey, grey, 255]
    };
    let pixels = map.plane::<f32>("Y")?.rows().flatten().map(shade).collect();
    Ok(Thumbnail::new(map.width(), map.height(), pixels)?)
}
