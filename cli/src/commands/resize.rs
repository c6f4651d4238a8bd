//! `resize`: the picture at another size.

use clap::{ArgGroup, Args};
use exrkit::Filter;

use crate::error::Result;
use crate::flags::{Codecs, OnlyPart};
use crate::step::{Stage, Step};
use crate::values;

/// Changes the size; colour is filtered, while depths and ids keep values that were rendered
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit resize in.exr proxy.exr --scale 0.5 --filter lanczos3
  exrkit resize in.exr out.exr --fit 1920x1080")]
#[command(group(ArgGroup::new("new_size").required(true)))]
pub struct Resize {
    /// Multiplies the width and the height: 0.5, 50% or 1/2
    #[arg(long, group = "new_size", value_name = "FACTOR", value_parser = values::scale)]
    scale: Option<f64>,
    /// Just this size; if its proportions are others, the pixel aspect ratio makes up for it
    #[arg(long, group = "new_size", value_name = "WxH", value_parser = values::size)]
    size: Option<(usize, usize)>,
    /// The largest size with the same proportions that fits into this one
    #[arg(long, group = "new_size", value_name = "WxH", value_parser = values::size)]
    fit: Option<(usize, usize)>,
    /// box, triangle, mitchell or lanczos3; the last two leave a dark ring around highlights
    #[arg(long, value_name = "NAME", default_value = "triangle")]
    filter: Filter,
    /// Filters these channels, groups, globs or roles, instead of colour and its alpha
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    channels: Vec<String>,
    #[command(flatten)]
    part: OnlyPart,
    #[command(flatten)]
    codecs: Codecs,
}

impl Step for Resize {
    fn apply(&self, stage: &mut Stage) -> Result<()> {
        let mut resize = match (self.size, self.fit) {
            (Some((width, height)), _) => exrkit::Resize::size(width, height),
            (_, Some((width, height))) => exrkit::Resize::fit(width, height),
            // clap demands one of the three.
            _ => exrkit::Resize::scale(self.scale.unwrap_or(1.0)),
        };
        if !self.channels.is_empty() {
            resize = resize.channels(&self.channels);
        }
        self.part.apply(&mut stage.plan)?;
        stage.plan.resize(&resize.filter(self.filter))?;
        self.codecs.apply(stage)
    }
}
