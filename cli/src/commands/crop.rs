//! `crop`: a new data window, given or found.

use clap::{ArgGroup, Args};
use exrkit::{CropOptions, CropWindow, Header, Rect, Rewrite, Role};

use crate::action::{Action, Format, Outcome, Paths};
use crate::console::{note, printable};
use crate::error::Result;
use crate::flags::{Codec, InOut};
use crate::job::Job;
use crate::values;

/// Shrinks the data window
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit crop in.exr out.exr --auto --by @alpha
  exrkit crop in.exr out.exr --auto --threshold 0.001 --margin 8
  exrkit crop in.exr out.exr --rect 100,50,640,480")]
#[command(group(ArgGroup::new("window").required(true)))]
pub struct Crop {
    #[command(flatten)]
    files: InOut,
    /// The new data window, in the file's pixel coordinates and inside that of every part
    #[arg(long, group = "window", value_name = "X,Y,W,H", value_parser = values::rect, allow_hyphen_values = true)]
    rect: Option<Rect>,
    /// Lets the rectangle leave a data window, and fills that area with zeros
    #[arg(long, conflicts_with = "auto")]
    pad: bool,
    /// Keeps the pixels in which any channel is not zero, or that have deep samples
    #[arg(long, group = "window")]
    auto: bool,
    /// Looks only at these channels, groups, globs or roles, such as @alpha
    #[arg(long, conflicts_with = "rect", value_name = "CHANNELS", value_delimiter = ',', value_parser = values::name)]
    by: Vec<String>,
    /// Counts samples that are no further from zero than this as empty; ids always count
    #[arg(long, conflicts_with = "rect", value_name = "T", value_parser = values::tolerance, allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Keeps this many more pixels on each side, as far as the data window has them
    #[arg(long, conflicts_with = "rect", value_name = "PIXELS", value_parser = values::pixels, allow_negative_numbers = true)]
    margin: Option<usize>,
    /// Gives each part its own window instead of one for all
    #[arg(long, conflicts_with = "rect")]
    per_part: bool,
    #[command(flatten)]
    codec: Codec,
}

impl Action for Crop {
    fn paths(&self) -> Paths<'_> {
        Paths::reading([&self.files.input]).writing(&self.files.output, Format::Exr)
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        job.rewrite(&self.files, Some(&self.codec), |_, rewrite| {
            if let Some(rect) = self.rect {
                return Ok(if self.pad { rewrite.reframe(rect) } else { rewrite.crop(rect) }?);
            }
            // clap demands --rect or --auto, so this is --auto.
            let names: Vec<&str> = self.by.iter().map(String::as_str).collect();
            let windows = if self.per_part { CropWindow::PerPart } else { CropWindow::Shared };
            let path = printable(&job.path(&self.files.input));
            let threshold = self.threshold.unwrap_or_default() as f32;
            let margin = self.margin.unwrap_or_default();
            let options = CropOptions::new().windows(windows).threshold(threshold).margin(margin);
            if rewrite.auto_crop_with(&names, &options)?.is_none() {
                let what =
                    if threshold > 0.0 { "has nothing above the threshold" } else { "is empty" };
                note(format_args!("{path} {what}; one pixel is kept"));
            } else if let Some(reason) = why_nothing_is_cut(rewrite) {
                note(format_args!("nothing is cut from {path}: {reason}"));
            }
            Ok(())
        })?;
        Ok(Outcome::Success)
    }
}

/// Names the channels that fill the frame and what to try instead, or `None` if something was cut.
fn why_nothing_is_cut(rewrite: &Rewrite) -> Option<String> {
    /// A render can have hundreds of channels, and the note should stay a line or two.
    const MAX_NAMES: usize = 8;
    let mut filling = rewrite.filling_channels();
    let mut names: Vec<_> =
        filling.clone().take(MAX_NAMES).map(|(name, _)| name.to_string()).collect();
    if names.is_empty() {
        return None;
    }
    if filling.len() > MAX_NAMES {
        names.push(format!("and {} more", filling.len() - MAX_NAMES));
    }
    let mut meanings = rewrite.headers().flat_map(Header::meanings);
    let remedy = if filling.any(|(_, role)| role == Role::Alpha) {
        "--by @alpha would keep it all too"
    } else if meanings.any(|meaning| meaning.role() == Role::Alpha) {
        "--by @alpha crops to what is opaque"
    } else {
        "there is no alpha for --by @alpha, but --by takes any channels"
    };
    Some(format!("the frame is filled by {}; {remedy}", names.join(", ")))
}
