//! The folders of `src` show the architecture: each uses only those above it.

use std::path::{Path, PathBuf};

/// From the top down. Folders of one entry may not use each other.
const LAYERS: [&[&str]; 12] = [
    &["base"],
    &["pixels"],
    &["io"],
    &["format"],
    &["codec"],
    &["transfer"],
    &["read", "write"],
    &["image"],
    &["pipeline"],
    &["ops"],
    &["picture"],
    &["interop"],
];

fn layer_of(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&folder))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The paths that a module names against the rules. `depth` is 1 for a folder's `mod.rs`. Documentation may
/// link to anything.
fn offences(folder: &str, mut depth: usize, source: &str) -> Vec<String> {
    let mut found = Vec::new();
    let is_prose = |line: &str| line.trim_start().starts_with("//") || line.contains("](crate::");
    for line in source.lines().filter(|line| !is_prose(line)) {
        depth += usize::from(line == "mod tests {");
        let mut through_root =
            line.split("crate::").skip(1).map(|path| path.split("::").next().unwrap());
        let is_wrong = |used: &str| {
            used != folder && layer_of(used).is_none_or(|layer| Some(layer) >= layer_of(folder))
        };
        if through_root.any(is_wrong) || line.contains(&"super::".repeat(depth)) {
            found.push(line.trim().into());
        }
    }
    found
}

#[test]
fn each_folder_uses_only_those_above_it_and_nothing_goes_through_the_root() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in sources(&root).into_iter().filter(|path| *path != root.join("lib.rs")) {
        let inside = path.strip_prefix(&root).unwrap();
        let folder = inside.iter().next().unwrap().to_str().unwrap();
        assert!(layer_of(folder).is_some(), "{inside:?} is in no folder of the architecture");
        let depth = inside.iter().count() - usize::from(path.ends_with("mod.rs"));
        let source = std::fs::read_to_string(&path).unwrap();
        assert_eq!(offences(folder, depth, &source), [""; 0], "in {inside:?}");
    }
}

#[test]
fn every_way_to_break_the_layout_is_found() {
    let wrong = [
        "use crate::image::Layer;",
        "use crate::write::Writer;",
        "use crate::Header;",
        "use crate::{base::error, ops};",
        "let x = crate::ops::geometry::crop::corner(header);",
        "use super::super::ops::Shuffle;",
    ];
    for line in wrong {
        assert_eq!(offences("read", 2, line), [line]);
    }
    let right = "use crate::base::error::Result;\nuse crate::read::Reader;\nuse super::Bands;\n/// [`crate::Layer`]";
    assert_eq!(offences("read", 2, right), [""; 0]);
}
