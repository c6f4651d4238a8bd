//! `crop`: a new data window, given or found.

use std::collections::HashSet;

use clap::{ArgGroup, Args};
use exrkit::{CropOptions, CropWindow, Header, Rect, Rewrite, Role};

use crate::error::Result;
use crate::flags::{Codecs, InPart, as_strs};
use crate::job::Findings;
use crate::step::{Stage, Step};
use crate::values;

/// Shrinks the data window
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit crop in.exr out.exr --auto --by @alpha
  exrkit crop in.exr out.exr --auto --threshold 0.001 --margin 8
  exrkit crop in.####.exr out.####.exr --auto --per-sequence
  exrkit crop in.exr out.exr --rect 100,50,640,480")]
#[command(group(ArgGroup::new("window").required(true)))]
pub struct Crop {
    /// The new data window, in the file's pixel coordinates and inside that of every part
    #[arg(long, group = "window", value_name = "X,Y,W,H|WxH+X+Y", value_parser = values::rect, allow_hyphen_values = true)]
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
    /// Gives all frames of a sequence one window, which holds the content of each
    #[arg(long, conflicts_with_all = ["rect", "per_part"])]
    per_sequence: bool,
    /// Makes the new data window the display window too
    #[arg(long, conflicts_with_all = ["per_part", "part"])]
    cut: bool,
    #[command(flatten)]
    part: InPart,
    #[command(flatten)]
    codecs: Codecs,
    #[arg(skip)]
    of_sequences: Findings<Survey>,
}

/// What `--per-sequence` has seen.
#[derive(Default)]
struct Survey {
    window: Rect,
    frames: HashSet<Option<i32>>,
}

impl Step for Crop {
    fn needs_survey(&self) -> bool {
        self.per_sequence
    }

    fn survey(&self, stage: &mut Stage) -> Result<()> {
        self.part.edit(stage, |stage| {
            let has_content = self.crop_to_content(&mut stage.plan)?;
            let own = if has_content { first_window(&stage.plan) } else { Rect::default() };
            self.of_sequences.with(stage.job, |survey| {
                survey.window = survey.window.union(own);
                survey.frames.insert(stage.job.frame);
            });
            Ok(())
        })
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        self.part.edit(stage, |stage| {
            match self.rect {
                Some(rect) if self.pad => stage.plan.reframe(rect)?,
                Some(rect) => stage.plan.crop(rect)?,
                // clap demands --rect or --auto.
                None => self.crop_automatically(stage)?,
            }
            if self.cut {
                stage.plan.cut(first_window(&stage.plan))?;
            }
            self.codecs.apply(stage)
        })
    }
}

impl Crop {
    fn threshold(&self) -> f32 {
        self.threshold.unwrap_or_default() as f32
    }

    /// Returns whether there is any.
    fn crop_to_content(&self, plan: &mut Rewrite) -> exrkit::Result<bool> {
        let windows = if self.per_part { CropWindow::PerPart } else { CropWindow::Shared };
        let margin = self.margin.unwrap_or_default();
        let options =
            CropOptions::new().windows(windows).threshold(self.threshold()).margin(margin);
        Ok(plan.auto_crop_with(&as_strs(&self.by), &options)?.is_some())
    }

    fn crop_to_shared(&self, window: Rect, was_seen: bool, stage: &mut Stage) -> Result<()> {
        let job = stage.job;
        if !was_seen {
            // If it is broken, this says how. If not, it has just been finished, and may have content elsewhere.
            self.crop_to_content(&mut stage.plan)?;
            return Err(format!(
                "{} could not be read when the window was found; run again",
                stage.input_name()
            )
            .into());
        }
        if job.frame.is_some_and(|frame| job.batch.frames_since(None, frame) == 0) {
            let (x, y, width, height) = (window.x(), window.y(), window.width(), window.height());
            job.log.note(format_args!("every frame gets --rect {x},{y},{width},{height} --pad"));
        }
        Ok(stage.plan.reframe(window)?)
    }

    fn crop_automatically(&self, stage: &mut Stage) -> Result<()> {
        let job = stage.job;
        let of_sequence = |survey: &mut Survey| (survey.window, survey.frames.contains(&job.frame));
        let (window, was_seen) = self.of_sequences.with(job, of_sequence);
        if !window.is_empty() {
            return self.crop_to_shared(window, was_seen, stage);
        }
        let path = stage.input_name();
        if !self.crop_to_content(&mut stage.plan)? {
            let what =
                if self.threshold() > 0.0 { "has nothing above the threshold" } else { "is empty" };
            job.log.note(format_args!("{path} {what}; one pixel is kept"));
        } else if let Some(reason) = why_nothing_is_cut(&stage.plan) {
            job.log.note(format_args!("nothing is cut from {path}: {reason}"));
        }
        Ok(())
    }
}

/// Without `--per-part`, it is that of all parts.
fn first_window(plan: &Rewrite) -> Rect {
    plan.headers().next().map(Header::data_window).unwrap_or_default()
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
