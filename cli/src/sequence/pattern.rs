//! Paths with a place for a frame's number: `####`, `%04d`, `@@@@` or `$F4`.

use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf, is_separator};

use super::frames::Frames;
use crate::console::{print_message, printable};

/// What people put around the number in a name.
const SEPARATORS: [char; 3] = ['.', '_', '-'];

/// The paths of a sequence: `folder/prefix0001suffix`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub folder: PathBuf,
    pub prefix: String,
    /// The number is padded with zeros to this many digits.
    pub width: usize,
    /// It has separators if each frame has a folder of its own.
    pub suffix: String,
}

impl Pattern {
    /// `None` if the path is meant as it stands.
    pub fn of(path: &Path, has_frames: bool) -> Option<Self> {
        if has_frames { Self::at_last_placeholder(path) } else { Self::beyond_what_exists(path) }
    }

    /// With `--frames`, the last placeholder counts. Only `@` and `$F` may be meant as they stand.
    fn at_last_placeholder(path: &Path) -> Option<Self> {
        let text = path.to_str()?;
        Some(Self::around(text, last_placeholder(text, existing_bytes(path))?))
    }

    /// Without `--frames`, as much of a path as exists is meant as it stands. So is a new folder such as `take#2`.
    fn beyond_what_exists(path: &Path) -> Option<Self> {
        let text = path.to_str()?;
        let existing = existing_bytes(path);
        let place =
            last_placeholder(text, existing).filter(|place| place.bytes.start >= existing)?;
        let (own, after) = (&text[place.bytes.clone()], &text[place.bytes.end..]);
        let numbers_a_folder = own == "#"
            && after.starts_with(|next: char| next.is_ascii_digit())
            && after.contains(is_separator);
        (!numbers_a_folder).then(|| Self::around(text, place))
    }

    fn around(text: &str, Placeholder { bytes, width }: Placeholder) -> Self {
        let before = &text[..bytes.start];
        let (folder, prefix) = before.split_at(before.rfind(is_separator).map_or(0, |at| at + 1));
        Self {
            folder: folder.into(),
            prefix: prefix.into(),
            width,
            suffix: text[bytes.end..].into(),
        }
    }

    pub fn path(&self, frame: i64) -> PathBuf {
        self.with(&self.digits(frame))
    }

    /// The path with a `#` for each digit.
    pub fn as_typed(&self) -> PathBuf {
        self.with(&"#".repeat(self.width.max(1)))
    }

    fn with(&self, number: &str) -> PathBuf {
        self.folder.join(format!("{}{number}{}", self.prefix, self.suffix))
    }

    pub fn digits(&self, frame: i64) -> String {
        format!("{frame:0width$}", width = self.width)
    }

    /// The file's name, less its extension and its number.
    pub fn stem(&self) -> String {
        let name = match self.suffix.rsplit_once(is_separator) {
            Some((_, name)) => name.into(),
            None => format!("{}{}", self.prefix.trim_end_matches(SEPARATORS), self.suffix),
        };
        let stem = name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem);
        stem.trim_start_matches(SEPARATORS).into()
    }

    /// The frames on disk that are padded in any way, each with its digits.
    pub fn numbers_on_disk(&self) -> std::io::Result<Vec<(i32, String)>> {
        let own_suffix = self.suffix.split(is_separator).next().unwrap_or_default();
        let number_in = |name: OsString| {
            let digits = name.to_str()?.strip_prefix(&self.prefix)?.strip_suffix(own_suffix)?;
            let frame = digits.parse().ok()?;
            self.with(digits).exists().then(|| (frame, digits.into()))
        };
        Ok(names_in(&self.folder)?.into_iter().filter_map(number_in).collect())
    }

    /// The frames that are on disk, or why there is none. A note tells of frames that another padding leaves out.
    pub fn find_frames(&self) -> Result<Frames, String> {
        let name = printable(&self.as_typed());
        let numbers = self.numbers_on_disk().map_err(|error| format!("{name}: {error}"))?;
        let (fitting, others): (Vec<_>, Vec<_>) = numbers
            .into_iter()
            .partition(|(frame, digits)| self.digits((*frame).into()) == *digits);
        if let Some((_, other)) = others.first() {
            let cause = format!(
                "{} has {} digits, and each # stands for one",
                printable(&self.with(other)),
                other.len()
            );
            // If they are all of one sequence, this is only a part of it.
            if fitting
                .iter()
                .all(|(_, digits)| digits.len() >= other.len() && self.width < other.len())
            {
                return Err(format!("{name}: {cause}"));
            }
            print_message("note", format_args!("{name} leaves files out: {cause}"));
        }
        if fitting.is_empty() {
            return Err(format!("{name}: no such file, and no frame of that name"));
        }
        Ok(fitting.into_iter().map(|(frame, _)| frame).collect())
    }
}

/// The names in a folder, sorted. An empty path stands for the current one.
pub fn names_in(folder: &Path) -> std::io::Result<Vec<OsString>> {
    let entries = fs::read_dir(Path::new(".").join(folder))?;
    let mut names =
        entries.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// The length of the longest beginning of a path that exists.
fn existing_bytes(path: &Path) -> usize {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
    existing.map_or(0, |ancestor| ancestor.as_os_str().len())
}

/// The place for a frame's number in a path.
struct Placeholder {
    bytes: Range<usize>,
    width: usize,
}

/// `@` and `$F` count only from the byte `start` on, and not in the same name as a `#` or a `%d`, or before that.
fn last_placeholder(text: &str, start: usize) -> Option<Placeholder> {
    let usual = later(hashes(text), printf(text));
    let end_of_name = |place: &Placeholder| {
        text[place.bytes.end..]
            .find(is_separator)
            .map_or(text.len(), |length| place.bytes.end + length)
    };
    let start = start.max(usual.as_ref().map_or(0, end_of_name));
    later(at_signs(text), dollar(text)).filter(|place| place.bytes.start >= start).or(usual)
}

fn later(a: Option<Placeholder>, b: Option<Placeholder>) -> Option<Placeholder> {
    a.into_iter().chain(b).max_by_key(|place| place.bytes.start)
}

/// The last run of a character, each of which is a digit.
fn last_run(text: &str, character: char) -> Option<Placeholder> {
    let last = text.rfind(character)?;
    let bytes = text[..last].trim_end_matches(character).len()..last + 1;
    Some(Placeholder { width: bytes.len(), bytes })
}

fn hashes(text: &str) -> Option<Placeholder> {
    last_run(text, '#')
}

/// A single one must stand alone, unlike that of `logo@2x.png`.
fn at_signs(text: &str) -> Option<Placeholder> {
    last_run(text, '@').filter(|Placeholder { bytes, width }| {
        *width > 1
            || (text[..bytes.start].ends_with(SEPARATORS) && text[bytes.end..].starts_with('.'))
    })
}

fn printf(text: &str) -> Option<Placeholder> {
    text.rmatch_indices('%').find_map(|(start, _)| {
        let (digits, _) = text[start + 1..].split_once('d')?;
        let width = if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? };
        let end = start + "%d".len() + digits.len();
        Some(Placeholder { bytes: start..end, width: width.into() })
    })
}

/// Houdini's `$F`, `$F4` or `${F4}`, but not `$FOLDER`.
fn dollar(text: &str) -> Option<Placeholder> {
    text.rmatch_indices('$').find_map(|(start, _)| {
        let rest = &text[start + 1..];
        let (name, length) = match rest.strip_prefix('{') {
            Some(inner) => {
                inner.split_once('}').map(|(name, _)| (name, name.len() + "{}".len()))?
            }
            None => rest
                .split(|c: char| !c.is_ascii_alphanumeric())
                .next()
                .map(|name| (name, name.len()))?,
        };
        let digits = name.strip_prefix('F')?;
        let width = if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? };
        Some(Placeholder { bytes: start..start + 1 + length, width: width.into() })
    })
}

/// Whether a file's name can hardly be meant as it stands, unlike `take#2.exr` or `a%20depth.exr`.
pub fn is_padded_sequence(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let place = later(hashes(&name), printf(&name));
    let text = place.map_or("", |place| &name[place.bytes]);
    text.starts_with("##") || text.starts_with("%0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_frame_and_nothing_else() {
        let names =
            ["r.####.spec.exr", "c_%04d.exr", "####.exr", "##_a.exr", "a/##/b.exr", "d.$F4"];
        let stems = names.map(|name| Pattern::at_last_placeholder(name.as_ref()).unwrap().stem());
        assert_eq!(stems, ["r.spec", "c", "", "a", "b", "d"]);
        let paths = ["a.##.exr", "a%04d.exr", "a##/b.exr", "a%20depth.exr", "take#2.exr"];
        assert_eq!(
            paths.map(|path| is_padded_sequence(path.as_ref())),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn the_last_placeholder_gets_the_number() {
        for (typed, expected) in [
            ("take#2/a.####.exr", Some("take#2/a.0042.exr")),
            ("a%03d.exr", Some("a042.exr")),
            ("%d", Some("42")),
            ("a.@@@@.exr", Some("a.0042.exr")),
            ("a.@.exr", Some("a.42.exr")),
            ("a.###@2x.exr", Some("a.042@2x.exr")),
            ("a.##_$F.@.exr", Some("a.42_$F.@.exr")),
            ("take#2/a.@@@.exr", Some("take#2/a.042.exr")),
            ("a.$F4.exr", Some("a.0042.exr")),
            ("a${F3}b.exr", Some("a042b.exr")),
            ("a_$F_b.exr", Some("a_42_b.exr")),
            ("5% d.exr", None),
            ("$FOLDER/me@home.exr", None),
        ] {
            let path = Pattern::at_last_placeholder(typed.as_ref()).map(|pattern| pattern.path(42));
            assert_eq!(path, expected.map(PathBuf::from), "{typed}");
        }
    }
}
