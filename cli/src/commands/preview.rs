//! `preview`: a picture or a contact sheet, in a format that anything can show.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use exrkit::{ErrorKind, PreviewOptions, PreviewSample, Rewrite};

use crate::console::printable;
use crate::error::Result;
use crate::flags::OnlyPart;
use crate::format::Format;
use crate::job::Job;
use crate::picture_file::{PictureFile, Samples, USUAL_QUALITY};
use crate::sheet::contact_sheet;
use crate::step::{Stage, Step};
use crate::values;

/// The default `--size`, at which pictures up to 8K keep every pixel. The help repeats it.
const PICTURE_SIZE: usize = 8192;

/// The default `--size` with `--sheet`, at which dozens of pictures fit a screen. The help repeats it.
const SHEET_PICTURE_SIZE: usize = 320;

/// Renders the display window in sRGB, as PNG, JPEG or TIFF
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit preview in.exr out.jpg --exposure -1 --size 1024
  exrkit preview in.exr out.png --alpha --bits 16
  exrkit preview in.exr passes.png --sheet")]
pub struct Preview {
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
    #[arg(long, conflicts_with_all = ["alpha", "bits"])]
    sheet: bool,
    /// Keeps alpha, instead of putting the picture over black
    #[arg(long)]
    alpha: bool,
    /// The bits of each sample [default: 8]
    #[arg(long, value_enum)]
    bits: Option<Bits>,
    /// The quality of a JPEG, from 1 to 100 [default: 95]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// The format, for a folder or standard output [default: that of OUT's extension, or else png]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    part: OnlyPart,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Bits {
    #[value(name = "8")]
    Eight,
    #[value(name = "16")]
    Sixteen,
}

impl Step for Preview {
    fn misuse(&self, output: &Path) -> Option<&'static str> {
        match self.format_of(output) {
            Format::Jpeg => (self.alpha || self.bits == Some(Bits::Sixteen))
                .then_some("a JPEG has neither alpha nor 16 bits; PNG and TIFF have both"),
            _ => self.quality.map(|_| "only a JPEG has a --quality"),
        }
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        self.part.apply(&mut stage.plan)
    }

    fn formats(&self) -> &[Format] {
        if self.format.is_some() { self.format.as_slice() } else { Format::value_variants() }
    }

    fn write(&self, stage: &Stage, files: Vec<(Rewrite, PathBuf)>) -> Result<()> {
        let mut complete = Vec::new();
        let mut written = 0;
        for (plan, path) in files {
            self.save(stage.job, &plan, &path, &mut written).map_err(|error| {
                match complete.is_empty() {
                    true => error,
                    false => format!("{error}; complete are {}", complete.join(", ")).into(),
                }
            })?;
            complete.push(printable(&path).to_string());
        }
        Ok(())
    }
}

impl Preview {
    fn save(&self, job: &Job, plan: &Rewrite, path: &Path, written: &mut u64) -> Result<()> {
        let file = match self.bits {
            _ if self.sheet => self.sheet(job, plan),
            Some(Bits::Sixteen) => self.picture(plan, Samples::Words),
            _ => self.picture(plan, Samples::Bytes),
        }?;
        file.save(job, path, self.format_of(path), self.quality.unwrap_or(USUAL_QUALITY), written)
    }

    fn format_of(&self, output: &Path) -> Format {
        self.format.or(Format::of_extension(output)).unwrap_or(Format::Png)
    }

    fn options(&self, usual_size: usize) -> PreviewOptions {
        let size = self.size.map_or(usual_size, usize::from);
        PreviewOptions::new(size)
            .exposure(self.exposure)
            .tone_curve(self.tone_curve)
            .alpha(self.alpha)
    }

    fn picture<T: PreviewSample>(
        &self,
        plan: &Rewrite,
        wrap: fn(Vec<T>) -> Samples,
    ) -> Result<PictureFile> {
        let options = self.options(PICTURE_SIZE);
        let picture = match &self.group {
            Some(name) => plan.preview_named(name, &options)?,
            None => plan.preview(&options)?,
        };
        PictureFile::new(picture.width(), picture.pixels(), self.alpha, wrap)
    }

    fn sheet(&self, job: &Job, plan: &Rewrite) -> Result<PictureFile> {
        let pictures = plan.preview_all(&self.options(SHEET_PICTURE_SIZE)).map_err(|error| {
            match error.kind() {
                ErrorKind::Limit => format!("{error}; a lower --size may help"),
                _ => error.to_string(),
            }
        })?;
        let sheet = contact_sheet(&pictures, job.common.limits().memory)?;
        PictureFile::new(sheet.width(), sheet.pixels(), false, Samples::Bytes)
    }
}
