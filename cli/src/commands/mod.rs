//! The commands, one to a file.
//!
//! A command is a struct of flags, whose doc comment is its help text, and which implements
//! [`Action`]. To add one, declare its module here, and give it a variant of [`Command`] and an arm
//! in [`Command::action`]. The help lists the commands in the order of the variants.

mod attr;
mod channels;
mod check;
mod completions;
mod convert;
mod crop;
mod diff;
mod flatten;
mod info;
mod merge;
mod preview;
mod split;

use clap::Subcommand;

use crate::action::Action;

#[derive(Subcommand)]
pub enum Command {
    Info(info::Info),
    Convert(convert::Convert),
    Crop(crop::Crop),
    Flatten(flatten::Flatten),
    Channels(channels::Channels),
    Attr(attr::Attr),
    /// Splits and merges parts
    #[command(subcommand)]
    Parts(Parts),
    Preview(preview::Preview),
    Diff(diff::Diff),
    Check(check::Check),
    Completions(completions::Completions),
}

#[derive(Subcommand)]
pub enum Parts {
    Split(split::Split),
    Merge(merge::Merge),
}

impl Command {
    pub fn action(&self) -> &dyn Action {
        match self {
            Self::Info(info) => info,
            Self::Convert(convert) => convert,
            Self::Crop(crop) => crop,
            Self::Flatten(flatten) => flatten,
            Self::Channels(channels) => channels,
            Self::Attr(attr) => attr,
            Self::Parts(Parts::Split(split)) => split,
            Self::Parts(Parts::Merge(merge)) => merge,
            Self::Preview(preview) => preview,
            Self::Diff(diff) => diff,
            Self::Check(check) => check,
            Self::Completions(completions) => completions,
        }
    }
}
