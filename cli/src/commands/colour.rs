//! `colour`: another colour space, or another exposure.

use clap::{ArgGroup, Args};
use exrkit::{ColourConversion, ColourSpace};

use crate::error::Result;
use crate::flags::{Codecs, InPart, Overflow};
use crate::step::{Stage, Step};
use crate::values::{self, Encoding};

/// Converts colours to another space, or brightens them; data and ids are left alone
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit colour in.exr out.exr --to acescg
  exrkit colour unlabelled.exr out.exr --from acescg --to rec709 --exposure 1")]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Colour {
    /// acescg, aces2065-1, rec709, rec2020, p3d65, adobergb, xyz, srgb, displayp3 or an id such as g22_rec709
    #[arg(long, group = "change", value_name = "SPACE")]
    to: Option<ColourSpace>,
    /// Brightens by this many stops
    #[arg(long, group = "change", value_name = "STOPS", value_parser = values::stops, allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// Converts these channels, groups, globs or roles, instead of all colours
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    channels: Vec<String>,
    #[command(flatten)]
    overflow: Overflow,
    #[command(flatten)]
    part: InPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Colour {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        stage.clamps |= self.overflow.clamp;
        let source = match stage.source_space.take() {
            Some(Encoding::Colour(space)) => Some(space),
            Some(Encoding::Data) => return Err("--from data leaves no colour to convert".into()),
            None => None,
        };
        self.part.edit(stage, |stage| {
            let conversion =
                self.to.clone().map_or_else(ColourConversion::in_own_space, ColourConversion::to);
            let mut conversion = conversion.exposure(self.exposure.unwrap_or_default());
            if let Some(source) = source {
                conversion = conversion.source(source.clone());
            }
            if !self.channels.is_empty() {
                conversion = conversion.channels(&self.channels);
            }
            stage.plan.convert_colour(&conversion)?;
            self.codecs.apply(stage)
        })
    }
}
