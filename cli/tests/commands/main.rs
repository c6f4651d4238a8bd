//! Each command through the binary, with good and bad input.

mod edits;
mod meaning;
mod parts;
mod paths;
mod reports;
mod shell;
