//! Names of files made from those of parts, and the reverse.

use std::collections::HashSet;
use std::path::Path;

use exrkit::{Header, Text};

use crate::console::is_standard_stream;
use crate::frames::unnumbered;
use crate::job::Job;

/// File systems commonly allow 255 bytes. This leaves about half for the rest of the file's name.
const MAX_NAME_BYTES: usize = 120;

/// A part's name. An empty one counts as none.
pub fn given_name(header: &Header) -> Option<Text> {
    header.name().filter(|name| *name != "")
}

/// A part's name as one harmless component of a path, unlike any that is `taken` in any letter case.
pub fn unique_file_name(name: Option<Text>, index: usize, taken: &mut HashSet<String>) -> String {
    let name = name.map_or(format!("part{index}"), |name| name.to_string());
    // A leading dot would hide the file or make `..`, and a leading dash would look like a flag.
    let harmless = |(at, c): (usize, char)| {
        if c.is_alphanumeric() || (at > 0 && ".-".contains(c)) { c } else { '_' }
    };
    let mut name: String =
        name.char_indices().take_while(|&(at, _)| at < MAX_NAME_BYTES).map(harmless).collect();
    // Some file systems ignore case.
    while !taken.insert(name.to_lowercase()) {
        name += &format!("_{index}");
    }
    name
}

/// What a part without a name is called: its file's name, less the extension and the frame number.
pub fn name_from_file(job: &Job, pattern: &Path) -> Option<Text> {
    let stem = pattern.file_stem().filter(|_| !is_standard_stream(pattern))?.to_string_lossy();
    Some(unnumbered(&stem, job.frame.is_some()).into()).filter(|name| *name != "")
}
