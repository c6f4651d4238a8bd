//! From a command's paths to its batches. A batch is one run of it, or one for each frame of a sequence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::clashes::check_outputs;
use super::frames::Frames;
use super::output::{add_outputs, renumber};
use super::place::{Place, is_folder};
use crate::action::Paths;
use crate::console::{is_standard_stream, printable};
use crate::flags::Common;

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
    /// The first frame of all batches.
    earliest_frame: Option<i32>,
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
        i64::from(frame) - i64::from(start.or(self.first_frame()).unwrap_or(frame))
    }

    pub fn first_frame(&self) -> Option<i32> {
        self.frames.iter().flat_map(Frames::iter).next()
    }

    /// Unless a flag names the `start`, each sequence counts from its own first frame. That suits different shots, but
    /// puts the passes of one out of step.
    pub fn note_on_late_start(&self, flag: &str, start: Option<i32>) -> Option<String> {
        let (first, earliest) = (self.first_frame()?, self.earliest_frame?);
        let name = printable(&self.leading_input()?.as_typed());
        (start.is_none() && first != earliest).then(|| {
            format!(
                "{name} counts from frame {first}, and another sequence from {earliest}; \
                 to keep them in step, put {earliest}= in front of the value of {flag}"
            )
        })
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
    let groups: Vec<Inputs> =
        paths.inputs.iter().flat_map(|together| side_by_side(together, has_frames)).collect();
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
    let earliest_frame = batches.iter().filter_map(Batch::first_frame).min();
    batches.iter_mut().for_each(|batch| batch.earliest_frame = earliest_frame);
    if let Some((typed, formats)) = paths.output {
        add_outputs(&mut batches, typed, formats, has_frames).map_err(Refusal::Misuse)?;
    }
    renumber(&mut batches, common).map_err(Refusal::Misuse)?;
    for batch in batches.iter_mut().filter(|_| paths.is_in_place) {
        batch.output = Some(batch.inputs[0].1.clone());
    }
    check_outputs(&batches, paths, common).map_err(Refusal::Misuse)?;
    Ok(batches)
}

/// Matches inputs that are read together. If a folder holds several things, folders are matched name by name.
fn side_by_side(typed: &[&Path], has_frames: bool) -> Vec<Inputs> {
    let found: Vec<Vec<Place>> =
        typed.iter().map(|typed| Place::all_at(typed, has_frames)).collect();
    let firsts: Inputs = typed
        .iter()
        .zip(&found)
        .map(|(&typed, places)| (typed.into(), places[0].clone()))
        .collect();
    if found.iter().all(|places| places.len() == 1) {
        return vec![firsts];
    }

    let is_full_folder =
        |&at: &usize| is_folder(typed[at]) && !matches!(found[at][0], Place::Nothing(..));
    let folders: Vec<usize> = (0..typed.len()).filter(is_full_folder).collect();
    let mut by_name = BTreeMap::new();
    for &at in &folders {
        for place in &found[at] {
            // Until a folder turns out to have it, it gets the name that it will be missed under.
            let with_namesakes = || {
                let mut inputs = firsts.clone();
                folders
                    .iter()
                    .for_each(|&folder| inputs[folder].1 = place.in_folder(typed[folder]));
                inputs
            };
            let name = place.in_folder("".as_ref()).as_typed();
            by_name.entry(name).or_insert_with(with_namesakes)[at].1 = place.clone();
        }
    }
    by_name.into_values().collect()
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
    Batch { index, inputs, output: None, frames, renumbering: 0, earliest_frame: None }
}
