//! From a command's paths to its batches. A batch is one run of it, or one for each frame of a sequence.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf, is_separator};

use super::folder::images_in;
use super::frames::Frames;
use super::pattern::{Pattern, is_padded_sequence};
use crate::action::Paths;
use crate::console::{is_standard_stream, printable};
use crate::flags::Common;
use crate::format::{Format, has_image_extension};

/// What a path stands for in one batch.
#[derive(Clone)]
pub enum Place {
    /// The same file for every frame.
    File(PathBuf),
    /// With the frames that were found on disk, if they were looked for.
    Sequence(Pattern, Frames),
    /// A pattern or a folder without a file, and the message that says so.
    Nothing(PathBuf, String),
}

impl Place {
    pub fn path(&self, frame: Option<i64>) -> PathBuf {
        match (self, frame) {
            (Self::Sequence(pattern, _), Some(frame)) => pattern.path(frame),
            _ => self.as_typed(),
        }
    }

    pub fn as_typed(&self) -> PathBuf {
        match self {
            Self::File(path) | Self::Nothing(path, _) => path.clone(),
            Self::Sequence(pattern, _) => pattern.as_typed(),
        }
    }

    fn is_sequence(&self) -> bool {
        matches!(self, Self::Sequence(..))
    }

    /// What has the same name in another folder.
    fn in_folder(&self, folder: &Path) -> Self {
        match self {
            Self::Sequence(pattern, _) => Self::Sequence(
                Pattern { folder: folder.into(), ..pattern.clone() },
                Frames::default(),
            ),
            _ => Self::File(folder.join(self.as_typed().file_name().unwrap_or_default())),
        }
    }

    /// The same with the extension of an output, unless it has one of that format or of none.
    fn for_format(mut self, format: Format) -> Self {
        let path = self.as_typed();
        if format == Format::Exr && !has_image_extension(&path)
            || Format::of_extension(&path) == Some(format)
        {
            return self;
        }
        let extension = format.extension();
        match &mut self {
            Self::Sequence(Pattern { suffix, .. }, _) => {
                let stem = suffix.rsplit_once('.').map_or(&suffix[..], |(stem, _)| stem);
                *suffix = format!("{stem}.{extension}");
            }
            Self::File(path) | Self::Nothing(path, _) => drop(path.set_extension(extension)),
        }
        self
    }
}

pub struct Batch {
    /// Its place among the command's batches.
    pub index: usize,
    /// Each path as it was typed, and what it stands for.
    pub inputs: Vec<(PathBuf, Place)>,
    pub output: Option<Place>,
    /// Those of `--frames`, or else those on disk if an input is a sequence.
    pub frames: Option<Frames>,
    /// What `--renumber` adds to the frame in the output's path.
    pub renumbering: i64,
}

impl Batch {
    pub fn input(&self, typed: &Path) -> &Place {
        let found = self.inputs.iter().find(|(own, _)| own.as_os_str() == typed.as_os_str());
        &found.expect("a command reads only the paths that it declares").1
    }

    /// The first input that is a sequence, or else the first.
    pub fn leading_input(&self) -> Option<&Place> {
        let mut places = self.inputs.iter().map(|(_, place)| place);
        places.clone().find(|place| place.is_sequence()).or(places.next())
    }

    /// How many frames lie between `start`, or else the first, and this one.
    pub fn frames_since(&self, start: Option<i32>, frame: i32) -> i64 {
        let first = self.frames.iter().flat_map(Frames::iter).next();
        i64::from(frame) - i64::from(start.or(first).unwrap_or(frame))
    }

    pub fn output_path(&self, frame: Option<i32>) -> Option<PathBuf> {
        Some(self.output.as_ref()?.path(frame.map(|frame| i64::from(frame) + self.renumbering)))
    }
}

/// Why a command cannot start.
pub enum Refusal {
    /// Its arguments contradict each other.
    Misuse(String),
    NoInput(String),
}

type Inputs = Vec<(PathBuf, Place)>;

pub fn batches(paths: &Paths, common: &Common) -> Result<Vec<Batch>, Refusal> {
    let has_frames = common.frames.is_some();
    let mut groups = Vec::new();
    for together in &paths.inputs {
        groups.extend(side_by_side(
            together.iter().map(|&typed| (typed, places(typed, has_frames))).collect(),
        ));
    }
    let inputs = || groups.iter().flatten();
    for (_, place) in inputs().filter(|_| !paths.are_independent) {
        if let Place::Nothing(_, message) = place {
            return Err(Refusal::NoInput(message.clone()));
        }
    }
    let has_sequence = |inputs: &Inputs| inputs.iter().any(|(_, place)| place.is_sequence());
    let standard_inputs =
        |inputs: &Inputs| inputs.iter().filter(|(typed, _)| is_standard_stream(typed)).count();
    let is_reread =
        |inputs: &Inputs| standard_inputs(inputs) > 0 && (has_frames || has_sequence(inputs));
    if groups.iter().map(standard_inputs).sum::<usize>() > 1 || groups.iter().any(is_reread) {
        return Err(Refusal::Misuse("standard input can be read only once".into()));
    }
    if has_frames && inputs().all(|(_, place)| matches!(place, Place::File(_))) {
        return Err(Refusal::Misuse("--frames needs an input with #### or %04d".into()));
    }

    let mut batches: Vec<_> = groups
        .into_iter()
        .enumerate()
        .map(|(index, inputs)| batch(index, inputs, common))
        .collect();
    if let Some((typed, formats)) = paths.output {
        add_outputs(&mut batches, typed, formats, has_frames).map_err(Refusal::Misuse)?;
    }
    renumber(&mut batches, common).map_err(Refusal::Misuse)?;
    Ok(batches)
}

fn is_folder(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_dir()
}

/// What an input stands for: one thing, unless it is a folder.
fn places(typed: &Path, has_frames: bool) -> Vec<Place> {
    let nothing = |message: String| vec![Place::Nothing(typed.into(), message)];
    if is_folder(typed) {
        let wanted = if has_frames { "sequence" } else { "image" };
        let mut found = match images_in(typed) {
            Ok(found) => found,
            Err(error) => return nothing(format!("{}: {error}", printable(typed))),
        };
        found.retain(|place| place.is_sequence() || !has_frames);
        return if found.is_empty() {
            nothing(format!("{}: the folder has no {wanted}", printable(typed)))
        } else {
            found
        };
    }
    let pattern = if has_frames {
        Pattern::at_last_placeholder(typed)
    } else {
        Pattern::beyond_what_exists(typed)
    };
    match pattern {
        None => vec![Place::File(typed.into())],
        Some(pattern) if has_frames => vec![Place::Sequence(pattern, Frames::default())],
        Some(pattern) => pattern
            .find_frames()
            .map_or_else(nothing, |frames| vec![Place::Sequence(pattern, frames)]),
    }
}

/// Matches inputs that are read together. If a folder holds several things, folders are matched name by name.
fn side_by_side(found: Vec<(&Path, Vec<Place>)>) -> Vec<Inputs> {
    if found.iter().all(|(_, places)| places.len() == 1) {
        return vec![
            found.into_iter().map(|(typed, mut places)| (typed.into(), places.remove(0))).collect(),
        ];
    }

    let name = |place: &Place| place.in_folder("".as_ref()).as_typed();
    let by_name: Vec<Option<BTreeMap<_, _>>> = (found.iter())
        .map(|(typed, places)| {
            (is_folder(typed) && !matches!(places[0], Place::Nothing(..)))
                .then(|| places.iter().map(|place| (name(place), place)).collect())
        })
        .collect();
    let all_names: BTreeMap<_, _> = by_name.iter().flatten().flatten().collect();
    let inputs_named = |(name, example): (&PathBuf, &&Place)| {
        let input = |((typed, places), by_name): (
            &(&Path, Vec<Place>),
            &Option<BTreeMap<PathBuf, &Place>>,
        )| {
            let place = match by_name {
                Some(own) => {
                    own.get(name).map_or_else(|| example.in_folder(typed), |&own| own.clone())
                }
                None => places[0].clone(),
            };
            (typed.to_path_buf(), place)
        };
        found.iter().zip(&by_name).map(input).collect()
    };
    all_names.into_iter().map(inputs_named).collect()
}

/// A frame that only one of the inputs has is run too, so that it is missed in the others.
fn batch(index: usize, inputs: Inputs, common: &Common) -> Batch {
    let on_disk = inputs.iter().filter_map(|(_, place)| match place {
        Place::Sequence(_, frames) => Some(frames),
        _ => None,
    });
    let is_sequence = on_disk.clone().next().is_some();
    let frames = common
        .frames
        .clone()
        .or_else(|| is_sequence.then(|| on_disk.flat_map(Frames::iter).collect()));
    Batch { index, inputs, output: None, frames, renumbering: 0 }
}

/// The first of `formats` is the default.
fn add_outputs(
    batches: &mut [Batch],
    typed: &Path,
    formats: &[Format],
    has_frames: bool,
) -> Result<(), String> {
    let name = printable(typed);
    if is_folder(typed) || typed.to_string_lossy().ends_with(is_separator) {
        let mut taken = HashSet::new();
        for batch in batches {
            let input =
                batch.leading_input().filter(|input| !is_standard_stream(&input.as_typed()));
            let input =
                input.ok_or(format!("{name} is a folder, and standard input has no name"))?;
            let output = input.in_folder(typed).for_format(formats[0]);
            if !taken.insert(output.as_typed()) {
                return Err(format!(
                    "two inputs would be written to {}",
                    printable(&output.as_typed())
                ));
            }
            batch.output = Some(output);
        }
        return Ok(());
    }

    let [batch] = batches else {
        const MOST_NAMED: usize = 4;
        let inputs = batches.iter().filter_map(Batch::leading_input).take(MOST_NAMED);
        let names: Vec<_> = inputs.map(|input| printable(&input.as_typed()).to_string()).collect();
        return Err(format!(
            "there are {} inputs, such as {}; name one of them, or end {name} with / to make it a folder",
            batches.len(),
            names.join(", ")
        ));
    };
    Format::check_extension(typed, formats)?;
    let output = if batch.frames.is_some() {
        let pattern = if has_frames {
            Pattern::at_last_placeholder(typed)
        } else {
            Pattern::beyond_what_exists(typed)
        };
        let pattern = pattern.ok_or(format!(
            "for a sequence, {name} needs #### or, as a folder, a / at its end; else each frame would replace it"
        ))?;
        Place::Sequence(pattern, Frames::default())
    } else if is_padded_sequence(typed) && !batch.inputs.iter().any(|(input, _)| input == typed) {
        // A file that really has such a name may still be changed in place.
        return Err(format!("{name} is a sequence, which needs --frames or a sequence to read"));
    } else {
        Place::File(typed.into())
    };
    batch.output = Some(output);
    Ok(())
}

fn renumber(batches: &mut [Batch], common: &Common) -> Result<(), String> {
    let Some(start) = common.renumber else { return Ok(()) };
    if !batches.iter().any(|batch| batch.output.as_ref().is_some_and(Place::is_sequence)) {
        return Err("--renumber needs a sequence to read, and another to write".into());
    }
    for batch in batches {
        batch.renumbering = i64::from(start.value) + batch.frames_since(start.frame, 0);
        if batch.renumbering != 0 {
            check_no_frame_is_replaced(batch)?;
        }
    }
    Ok(())
}

/// A frame that is renumbered in its own folder could replace another, which would be lost.
fn check_no_frame_is_replaced(batch: &Batch) -> Result<(), String> {
    let mut frames_of_inputs = HashSet::new();
    for (_, place) in &batch.inputs {
        let Place::Sequence(pattern, _) = place else { continue };
        let frames = pattern.find_frames().unwrap_or_default();
        frames_of_inputs
            .extend(frames.iter().flat_map(|frame| pattern.path(frame.into()).canonicalize()));
    }
    let mut outputs = batch
        .frames
        .iter()
        .flat_map(Frames::iter)
        .filter_map(|frame| batch.output_path(Some(frame)));
    match outputs
        .find(|path| path.canonicalize().is_ok_and(|real| frames_of_inputs.contains(&real)))
    {
        Some(path) => Err(format!(
            "--renumber would replace {}, a frame of the input; write elsewhere",
            printable(&path)
        )),
        None => Ok(()),
    }
}
