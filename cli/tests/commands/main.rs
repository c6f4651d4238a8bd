//! Each command through the binary, with good and bad input.

mod chains;
mod edits;
mod formats;
mod hosts;
mod meaning;
mod metadata;
mod parts;
mod paths;
mod processing;
mod quality;
mod recipes;
mod reports;
mod sequences;
mod shell;
