//! `repair`: no NaN, no infinity, and values within a range.

use std::path::Path;

use clap::Args;

use crate::error::Result;
use crate::flags::{Codecs, InPart, as_strs};
use crate::step::{Stage, Step};
use crate::values;

/// Replaces NaN and infinity by what their neighbours have, and limits values
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit repair in.exr out.exr
  exrkit repair in.exr out.exr --value 0 --min 0 --max 1000")]
pub struct Repair {
    /// Replaces them by this number instead
    #[arg(long, value_name = "N", value_parser = values::finite, allow_negative_numbers = true)]
    value: Option<f32>,
    /// Then raises colours to at least this
    #[arg(long, value_name = "N", value_parser = values::finite, allow_negative_numbers = true)]
    min: Option<f32>,
    /// Then lowers colours to at most this
    #[arg(long, value_name = "N", value_parser = values::finite, allow_negative_numbers = true)]
    max: Option<f32>,
    /// Changes just these channels, groups, globs or roles, even their infinite depths
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    channels: Vec<String>,
    #[command(flatten)]
    part: InPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Repair {
    fn misuse(&self, _: &Path) -> Option<&'static str> {
        self.min.zip(self.max).is_some_and(|(min, max)| min > max).then_some("--min is above --max")
    }

    fn apply(&self, stage: &mut Stage) -> Result<()> {
        let mut repair =
            self.value.map_or_else(exrkit::Repair::from_neighbours, exrkit::Repair::with_value);
        if !self.channels.is_empty() {
            repair = repair.channels(&self.channels);
        }
        self.part.edit(stage, |stage| {
            let repairs = stage.plan.repair(&repair)?;
            let name = stage.input_name();
            stage.last_words.push(Box::new(move || {
                let (nans, infinities) = (repairs.nan_count(), repairs.infinity_count());
                (nans + infinities > 0).then(|| {
                    format!("{name}: {nans} NaN and {infinities} infinite samples were replaced")
                })
            }));
            if self.min.or(self.max).is_some() {
                let range =
                    self.min.unwrap_or(f32::NEG_INFINITY)..=self.max.unwrap_or(f32::INFINITY);
                stage.plan.clamp(range, &as_strs(&self.channels))?;
            }
            self.codecs.apply(stage)
        })
    }
}
