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
    if cfg!(windows) {
        name = allowed_on_windows(&name);
    }
    // Some file systems ignore case.
    while !taken.insert(name.to_lowercase()) {
        name += &format!("_{index}");
    }
    name
}

/// Windows drops a dot at the end of a name, and takes `NUL` or `com1.exr` for a device.
fn allowed_on_windows(name: &str) -> String {
    let stem = name.split('.').next().unwrap_or_default().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = port
        .is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    let is_device = is_port || ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str());
    let before = if is_device { "_" } else { "" };
    let after = if name.ends_with('.') { "_" } else { "" };
    format!("{before}{name}{after}")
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

#[cfg(test)]
mod tests {
    use super::allowed_on_windows;

    #[test]
    fn names_of_devices_and_final_dots_are_avoided_on_windows() {
        let names = ["aux", "Con.left", "COM1", "lpt²", "end.", "auxiliary", "COM10", "a.nul"];
        let allowed =
            ["_aux", "_Con.left", "_COM1", "_lpt²", "end._", "auxiliary", "COM10", "a.nul"];
        assert_eq!(names.map(allowed_on_windows), allowed);
    }
}
