//! Sequences: ranges of frames, and paths with a place for the number.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The frames that `--frames` lists, in the order given.
#[derive(Clone, Debug)]
pub struct Frames(Vec<FrameRange>);

impl Frames {
    pub fn iter(&self) -> impl Iterator<Item = i32> {
        self.0.iter().flat_map(|range| (range.first..=range.last).step_by(range.step))
    }
}

impl FromStr for Frames {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ranges = text.split(',').map(|text| {
            FrameRange::parse(text.trim()).ok_or_else(|| {
                format!("{text:?} is not N, FIRST-LAST or FIRST-LASTxSTEP, ascending")
            })
        });
        ranges.collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Clone, Debug)]
struct FrameRange {
    first: i32,
    last: i32,
    step: usize,
}

impl FrameRange {
    fn parse(text: &str) -> Option<Self> {
        let (span, step) = text.split_once(['x', 'X']).unwrap_or((text, "1"));
        // A dash at the start is a sign. The second dash is an en dash, as pasted from a document.
        let dash = span.char_indices().skip(1).find(|(_, c)| ['-', '–'].contains(c));
        let (first, last) = match dash {
            Some((at, dash)) => (&span[..at], &span[at + dash.len_utf8()..]),
            None => (span, span),
        };
        let first = first.trim().parse().ok()?;
        let last = last.trim().parse().ok()?;
        let step = step.trim().parse().ok()?;
        (first <= last && step > 0).then_some(Self { first, last, step })
    }
}

/// The place for a frame's number in a path.
struct Placeholder {
    bytes: Range<usize>,
    /// The number is padded with zeros to this many digits.
    width: usize,
}

/// The last `####` or `%04d`.
fn placeholder(path: &str) -> Option<Placeholder> {
    let hashes = path.rfind('#').map(|last| {
        let start = path[..last].trim_end_matches('#').len();
        let bytes = start..last + 1;
        Placeholder { width: bytes.len(), bytes }
    });
    let printf = path.rmatch_indices('%').find_map(|(start, _)| {
        let (digits, _) = path[start + 1..].split_once('d')?;
        let width = if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? };
        let end = start + "%d".len() + digits.len();
        Some(Placeholder { bytes: start..end, width: width.into() })
    });
    hashes.into_iter().chain(printf).max_by_key(|place| place.bytes.start)
}

pub fn is_sequence(path: &Path) -> bool {
    path.to_str().and_then(placeholder).is_some()
}

/// Whether a file's name can hardly be meant as it stands, unlike `take#2.exr` or `a%20depth.exr`.
pub fn is_padded_sequence(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = placeholder(&name).map_or("", |place| &name[place.bytes]);
    text.starts_with("##") || text.starts_with("%0")
}

/// A name less its placeholder if it is that of a sequence, or else a number after its last dot.
pub fn unnumbered(name: &str, is_sequence: bool) -> String {
    const SEPARATORS: [char; 3] = ['.', '_', '-'];
    if is_sequence && let Some(Placeholder { bytes, .. }) = placeholder(name) {
        let before = name[..bytes.start].trim_end_matches(SEPARATORS);
        let after = &name[bytes.end..];
        return format!("{before}{after}").trim_start_matches(SEPARATORS).into();
    }
    match name.rsplit_once('.') {
        Some((rest, number)) if number.parse::<i32>().is_ok() => rest.into(),
        _ => name.into(),
    }
}

/// The path of one frame. One that is no sequence stands for every frame.
pub fn numbered(path: &Path, frame: i32) -> PathBuf {
    let Some(text) = path.to_str() else { return path.into() };
    let Some(Placeholder { bytes, width }) = placeholder(text) else { return path.into() };
    format!("{}{frame:0width$}{}", &text[..bytes.start], &text[bytes.end..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_take_steps_signs_and_spaces() {
        let frames: Frames = "-3--2, 7,10 - 15x2".parse().unwrap();
        assert!(frames.iter().eq([-3, -2, 7, 10, 12, 14]));
        assert!(["", "5-1", "1-5x0", "1-", "a"].iter().all(|text| text.parse::<Frames>().is_err()));
    }

    #[test]
    fn a_name_loses_its_frame_and_nothing_else() {
        let names = ["r.####.spec", "c_%04d", "####", "##_a", "a.b.0007", "light_2"];
        assert_eq!(
            names.map(|name| unnumbered(name, true)),
            ["r.spec", "c", "", "a", "a.b", "light_2"]
        );
        assert_eq!(unnumbered("take#2", false), "take#2");
        let paths = ["a.##.exr", "a%04d.exr", "a##/b.exr", "a%20depth.exr", "take#2.exr"];
        assert_eq!(
            paths.map(|path| is_padded_sequence(path.as_ref())),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn the_last_placeholder_gets_the_number() {
        for (pattern, expected) in [
            ("take#2/a.####.exr", "take#2/a.0042.exr"),
            ("a%03d.exr", "a042.exr"),
            ("%d", "42"),
            ("5% d.exr", "5% d.exr"),
        ] {
            assert_eq!(numbered(pattern.as_ref(), 42), Path::new(expected));
        }
    }
}
