//! Telling the sequences in a folder apart.
//!
//! A name such as `sh010_v2.1001.crypto00.exr` has several numbers. The frame is one that looks like a frame,
//! if there is any, and of those the one in which most other names differ from it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::pattern::{Pattern, names_in};
use super::place::Place;

/// The other two are for files with several views.
const EXR_EXTENSIONS: [&str; 3] = ["exr", "sxr", "mxr"];

/// Read only from a folder without OpenEXR files, since beside those they are usually previews.
const OTHER_EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "tif", "tiff", "hdr"];

/// The sequences and single images in a folder, but not in those below it. Hidden files are left out.
pub fn images_in(folder: &Path) -> io::Result<Vec<Place>> {
    let mut names = names_in(folder)?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b".") && !folder.join(name).is_dir());
    let with_extension = |extensions: &[&str]| -> Vec<OsString> {
        let has_one = |name: &&OsString| {
            Path::new(name)
                .extension()
                .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        names.iter().filter(has_one).cloned().collect()
    };
    let exr = with_extension(&EXR_EXTENSIONS);
    Ok(group(folder, &if exr.is_empty() { with_extension(&OTHER_EXTENSIONS) } else { exr }))
}

/// A number in a name.
#[derive(Clone, Copy)]
struct Field<'a> {
    /// What comes before and after it.
    around: (&'a str, &'a str),
    digits: &'a str,
}

impl Field<'_> {
    /// Whether it is long, and stands between dots or last.
    fn looks_like_frame(&self) -> bool {
        let (before, after) = self.around;
        self.digits.len() >= 3
            && (after.rfind('.') == Some(0) || (before.ends_with('.') && after.starts_with('.')))
    }

    /// Whether it is a frame even if no other file has such a name, as in `shot.1001.exr` and unlike `sky_4096.exr`.
    fn is_surely_frame(&self) -> bool {
        self.looks_like_frame() && (self.around.0.is_empty() || self.around.0.ends_with('.'))
    }
}

/// The frame of a file that is named on its own.
pub fn frame_in_name(path: &Path) -> Option<i32> {
    let fields = fields(path.file_name()?.to_str()?);
    fields.into_iter().rfind(Field::looks_like_frame)?.digits.parse().ok()
}

/// The numbers in a name that could be its frame. That of a version or a size, as in `shot_v002` and `sky_2k`, cannot.
fn fields(name: &str) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    let mut end = 0;
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let mut start = end;
        end += run.len();
        if !run[0].is_ascii_digit() {
            continue;
        }
        let before = &name[..start];
        let is_version = before
            .strip_suffix(['v', 'V'])
            .is_some_and(|rest| !rest.ends_with(char::is_alphabetic));
        let has_sign = before.ends_with(".-") || before.ends_with("_-");
        start -= usize::from(has_sign);
        let has_unit = name[end..].starts_with(char::is_alphabetic);
        if !is_version && !has_unit && name[start..end].parse::<i32>().is_ok() {
            fields
                .push(Field { around: (&name[..start], &name[end..]), digits: &name[start..end] });
        }
    }
    fields
}

fn group(folder: &Path, names: &[OsString]) -> Vec<Place> {
    let fields: Vec<_> =
        names.iter().map(|name| name.to_str().map(fields).unwrap_or_default()).collect();
    let mut counts = HashMap::<_, usize>::new();
    fields.iter().flatten().for_each(|field| *counts.entry(field.around).or_default() += 1);

    let single = |name: &Path| Place::File(folder.join(name));
    let mut places = Vec::new();
    let mut sequences = BTreeMap::<_, Vec<&str>>::new();
    for (name, fields) in names.iter().zip(&fields) {
        // Of equals, this is the last.
        let frame =
            fields.iter().max_by_key(|field| (field.looks_like_frame(), counts[&field.around]));
        match frame.filter(|field| counts[&field.around] > 1 || field.is_surely_frame()) {
            Some(field) => sequences.entry(field.around).or_default().push(field.digits),
            None => places.push(single(name.as_ref())),
        }
    }
    for ((prefix, suffix), numbers) in sequences {
        let width = numbers.iter().map(|digits| digits.len()).min().unwrap_or_default();
        let pattern =
            Pattern { folder: folder.into(), prefix: prefix.into(), width, suffix: suffix.into() };
        let mut frames = Vec::new();
        for digits in numbers {
            match digits.parse().ok().filter(|&frame: &i32| pattern.digits(frame.into()) == digits)
            {
                Some(frame) => frames.push(frame),
                // It is padded in another way than the rest.
                None => places.push(single(format!("{prefix}{digits}{suffix}").as_ref())),
            }
        }
        if !frames.is_empty() {
            places.push(Place::Sequence(pattern, frames.into_iter().collect()));
        }
    }
    places.sort_by_key(Place::as_typed);
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grouped(names: &str) -> String {
        let names: Vec<OsString> = names.split(' ').map(Into::into).collect();
        let describe = |place: Place| match &place {
            Place::Sequence(_, frames) => format!("{}={frames}", place.as_typed().display()),
            _ => place.as_typed().display().to_string(),
        };
        group("".as_ref(), &names).into_iter().map(describe).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_frame_is_the_number_that_joins_most_files() {
        for (names, expected) in [
            ("a.0009.exr a.0010.exr a.0012.exr sky.exr", "a.####.exr=9-10,12 sky.exr"),
            ("9.exr 10.exr 007.exr", "#.exr=9-10 007.exr"),
            (
                "s1.07.c0.exr s1.07.c1.exr s1.08.c0.exr s1.08.c1.exr s1.09.c0.exr s1.09.c1.exr",
                "s1.##.c0.exr=7-9 s1.##.c1.exr=7-9",
            ),
            ("a_v001.exr a_v003.exr env001.exr", "a_v001.exr a_v003.exr env001.exr"),
            ("sh010.1001.exr sh020.1001.exr", "sh010.####.exr=1001 sh020.####.exr=1001"),
            ("s.1001.c00.exr s.1001.c01.exr", "s.####.c00.exr=1001 s.####.c01.exr=1001"),
            ("sky_2k.exr sky_4096.exr sky_8k.exr", "sky_2k.exr sky_4096.exr sky_8k.exr"),
            ("a.-001.exr a.0000.exr b-01.exr b-02.exr", "a.####.exr=-1-0 b-##.exr=1-2"),
            ("logo2.exr né.99999999999.exr", "logo2.exr né.99999999999.exr"),
        ] {
            assert_eq!(grouped(names), expected);
        }
    }
}
