//! `preview`: a picture or a contact sheet as a PNG.

use std::num::NonZeroUsize;

use clap::Args;
use exrkit::PreviewOptions;

use crate::action::{Action, Format, Outcome, Paths};
use crate::error::Result;
use crate::flags::InOut;
use crate::job::Job;
use crate::sheet::contact_sheet;
use crate::{png_file, values};

/// The default `--size`, at which pictures up to 8K keep every pixel. The help repeats it.
const PICTURE_SIZE: usize = 8192;

/// The default `--size` with `--sheet`, at which dozens of pictures fit a screen. The help repeats it.
const SHEET_PICTURE_SIZE: usize = 320;

/// Renders the display window as an sRGB PNG
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit preview in.exr out.png --exposure -1 --size 1024
  exrkit preview in.exr passes.png --sheet")]
pub struct Preview {
    #[command(flatten)]
    files: InOut,
    /// Shows this group, part or channel instead of the main picture
    #[arg(long, value_name = "NAME", conflicts_with = "sheet")]
    group: Option<String>,
    /// Brightens colours by this many stops
    #[arg(long, value_name = "STOPS", default_value = "0", value_parser = values::stops, allow_negative_numbers = true)]
    exposure: f32,
    /// Lets highlights roll off towards white instead of clipping them
    #[arg(long)]
    tone_curve: bool,
    /// The longest side in pixels; nothing is enlarged [default: 8192, or 320 for each picture of a sheet]
    #[arg(long, value_name = "N")]
    size: Option<NonZeroUsize>,
    /// Makes a labelled contact sheet of all groups
    #[arg(long)]
    sheet: bool,
}

impl Action for Preview {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Png)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let input = job.open(&self.files.input, &job.read_options())?;
        let usual_size = if self.sheet { SHEET_PICTURE_SIZE } else { PICTURE_SIZE };
        let size = self.size.map_or(usual_size, usize::from);
        let options = PreviewOptions::new(size).exposure(self.exposure).tone_curve(self.tone_curve);
        let picture = match &self.group {
            _ if self.sheet => contact_sheet(&input.pictures(), size, &options)?,
            Some(name) => input.picture_named(name)?.preview_with(&options)?,
            None => input.picture().preview_with(&options)?,
        };
        png_file::save(job, &picture, &self.files.output)?;
        Ok(Outcome::Success)
    }
}
