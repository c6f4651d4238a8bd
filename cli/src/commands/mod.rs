//! The commands, one to a file.
//!
//! A command is a struct of flags, whose doc comment is its help text. One that makes an image of an image implements
//! [`Step`], and has a variant in both [`Command`] and [`StepCommand`]. Any other implements [`Action`], and has one
//! in [`Command`] only. The help lists the commands in the order of the variants.

mod attr;
mod chain;
mod channels;
mod check;
mod colour;
mod completions;
mod convert;
mod crop;
mod diff;
mod flatten;
mod info;
mod matte;
mod merge;
mod over;
mod preview;
mod repair;
mod resize;
mod split;
mod texture;

use clap::Subcommand;

use crate::action::Action;
use crate::edit::Alone;
use crate::flags::InAndOutFlag;
use crate::step::Step;

#[derive(Subcommand)]
pub enum Command {
    Info(info::Info),
    Chain(chain::Chain),
    Convert(Alone<convert::Convert>),
    Crop(Alone<crop::Crop>),
    Resize(Alone<resize::Resize>),
    #[command(visible_alias = "color")]
    Colour(Alone<colour::Colour>),
    Over(Alone<over::Over, InAndOutFlag>),
    Repair(Alone<repair::Repair>),
    Texture(Alone<texture::Texture>),
    Matte(matte::MatteCommand),
    Flatten(Alone<flatten::Flatten>),
    Channels(Alone<channels::Channels>),
    Attr(attr::AttrCommand),
    /// Splits and merges parts
    #[command(subcommand)]
    Parts(PartsCommand),
    Preview(Alone<preview::Preview>),
    Diff(diff::Diff),
    Check(check::Check),
    Completions(completions::Completions),
}

#[derive(Subcommand)]
pub enum PartsCommand {
    Split(Alone<split::Split>),
    Merge(Alone<merge::Merge, InAndOutFlag>),
}

impl Command {
    pub fn action(&self) -> &dyn Action {
        match self {
            Self::Info(info) => info,
            Self::Chain(chain) => chain,
            Self::Convert(convert) => convert,
            Self::Crop(crop) => crop,
            Self::Resize(resize) => resize,
            Self::Colour(colour) => colour,
            Self::Over(over) => over,
            Self::Repair(repair) => repair,
            Self::Texture(texture) => texture,
            Self::Matte(matte) => matte,
            Self::Flatten(flatten) => flatten,
            Self::Channels(channels) => channels,
            Self::Attr(attr) => attr,
            Self::Parts(PartsCommand::Split(split)) => split,
            Self::Parts(PartsCommand::Merge(merge)) => merge,
            Self::Preview(preview) => preview,
            Self::Diff(diff) => diff,
            Self::Check(check) => check,
            Self::Completions(completions) => completions,
        }
    }
}

#[derive(Subcommand)]
pub enum StepCommand {
    Convert(convert::Convert),
    Crop(crop::Crop),
    Resize(resize::Resize),
    #[command(visible_alias = "color")]
    Colour(colour::Colour),
    Over(over::Over),
    Repair(repair::Repair),
    Texture(texture::Texture),
    Matte(matte::Matte),
    Flatten(flatten::Flatten),
    Channels(channels::Channels),
    Attr(attr::Attr),
    /// Splits and merges parts
    #[command(subcommand)]
    Parts(PartsStep),
    Preview(preview::Preview),
}

#[derive(Subcommand)]
pub enum PartsStep {
    Split(split::Split),
    Merge(merge::Merge),
}

impl StepCommand {
    fn step(&self) -> &dyn Step {
        match self {
            Self::Convert(convert) => convert,
            Self::Crop(crop) => crop,
            Self::Resize(resize) => resize,
            Self::Colour(colour) => colour,
            Self::Over(over) => over,
            Self::Repair(repair) => repair,
            Self::Texture(texture) => texture,
            Self::Matte(matte) => matte,
            Self::Flatten(flatten) => flatten,
            Self::Channels(channels) => channels,
            Self::Attr(attr) => attr,
            Self::Parts(PartsStep::Split(split)) => split,
            Self::Parts(PartsStep::Merge(merge)) => merge,
            Self::Preview(preview) => preview,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_a_step_with_the_same_flags_unless_it_makes_no_image() {
        let commands = Command::augment_subcommands(clap::Command::new("exrkit"));
        let steps = StepCommand::augment_subcommands(clap::Command::new("step"));
        let mut only_alone = Vec::new();
        for command in commands.get_subcommands() {
            let Some(step) = steps.find_subcommand(command.get_name()) else {
                only_alone.push(command.get_name().to_string());
                continue;
            };
            assert_eq!(command.get_about(), step.get_about());
            let is_in_step =
                |flag: &clap::Arg| step.get_arguments().any(|own| own.get_id() == flag.get_id());
            let flags = command.get_arguments().filter(|flag| !is_in_step(flag));
            only_alone.extend(flags.filter_map(|flag| Some(format!("--{}", flag.get_long()?))));
        }
        assert_eq!(
            only_alone.join(" "),
            "info chain --out --list --at --in-place --get diff check completions"
        );
    }
}
