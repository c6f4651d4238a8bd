//! Each command through the binary, with good and bad input.

mod chains;
mod edits;
mod formats;
mod hosts;
mod limits;
mod meaning;
mod metadata;
mod outputs;
mod parts;
mod paths;
mod processing;
mod quality;
mod recipes;
mod reports;
mod sequences;
mod shell;
