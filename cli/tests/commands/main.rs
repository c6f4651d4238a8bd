//! Each command through the binary, with good and bad input.

mod edits;
mod hosts;
mod meaning;
mod parts;
mod paths;
mod reports;
mod shell;
