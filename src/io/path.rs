//! What a path that is written to leads to.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Systems give up on a chain of links before this many.
const MOST_LINKS: usize = 64;

/// The path, and each that its symbolic links lead to in turn. The last need not exist.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS)
}

/// The path of the file itself, and not of a link to it.
pub(super) fn followed(path: &Path) -> PathBuf {
    links_from(path).last().expect("there is the path itself")
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// One spelling for all paths that would replace the same file.
///
/// A folder that is missing may be made before the write, so `missing/../a.exr` counts as `a.exr`.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let path = followed(path);
    let Ok(absolute) = std::path::absolute(&path) else { return path };
    let split_at =
        |start: &Path| Some((start.canonicalize().ok()?, absolute.strip_prefix(start).ok()?));
    let Some((mut real, missing)) = absolute.ancestors().find_map(split_at) else {
        return absolute;
    };
    for component in missing.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            // After a `..`, the path may be back among things that exist.
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// The number of the open descriptor that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
pub(super) fn descriptor(path: &Path) -> Option<u32> {
    links_from(path).find_map(|path| {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
        (folder_of(&path).canonicalize().ok()? == descriptors).then_some(number)
    })
}
