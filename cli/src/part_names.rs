//! Names of files made from those of parts, and the reverse.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use exrkit::{Header, Rewrite, Text};

use crate::console::is_standard_stream;
use crate::error::Result;
use crate::sequence::place::Place;

/// Either stands for the name of what is written, whatever `--by` says.
const PLACEHOLDERS: [&str; 2] = ["{part}", "{group}"];

/// File systems commonly allow 255 bytes. This leaves about half for the rest of the file's name.
const MAX_NAME_BYTES: usize = 120;

/// A part's name. An empty one counts as none.
pub fn given_name(header: &Header) -> Option<Text> {
    header.name().filter(|name| *name != "")
}

/// A part's name as one harmless component of a path, unlike any that is `taken` in any letter case.
fn unique_file_name(name: Option<Text>, index: usize, taken: &mut HashSet<String>) -> String {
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

pub fn is_template(path: &Path) -> bool {
    path.to_str().is_some_and(|path| PLACEHOLDERS.iter().any(|place| path.contains(place)))
}

/// Each part as a plan of its own, with the path that a template gives it.
pub fn file_per_part<'r>(
    plan: &Rewrite<'r>,
    template: &Path,
) -> Result<Vec<(Rewrite<'r>, PathBuf)>> {
    let template = template.to_string_lossy();
    let mut taken = HashSet::new();
    let files = plan.headers().enumerate().map(|(index, header)| {
        let name = unique_file_name(given_name(header), index, &mut taken);
        let path = PLACEHOLDERS
            .iter()
            .fold(template.to_string(), |path, place| path.replace(place, &name));
        Ok((plan.part(index)?, path.into()))
    });
    files.collect()
}

/// What a part without a name is called: its file's name, less the extension and the frame number.
pub fn name_from_file(place: &Place) -> Option<Text> {
    let name = match place {
        Place::Sequence(pattern, _) => pattern.stem(),
        Place::File(path) | Place::Nothing(path, _) => {
            let stem = path.file_stem().filter(|_| !is_standard_stream(path))?.to_string_lossy();
            match stem.rsplit_once('.') {
                Some((rest, number)) if number.parse::<i32>().is_ok() => rest.into(),
                _ => stem.into(),
            }
        }
    };
    Some(name.into()).filter(|name| *name != "")
}
