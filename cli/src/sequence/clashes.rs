//! Refusing a command whose outputs would replace each other, or files that it still has to read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use exrkit::Sink;

use super::batch::Batch;
use super::frames::Frames;
use super::place::Place;
use crate::action::Paths;
use crate::console::{is_standard_stream, printable};
use crate::flags::Common;
use crate::format::Format;
use crate::outputs::existing_file;

/// One run of a command that writes a file.
struct Writing<'a> {
    batch: &'a Batch,
    frame: Option<i32>,
    /// Its leading input.
    source: PathBuf,
    output: PathBuf,
    /// Where the output leads, however its path is spelled.
    file: PathBuf,
}

fn writings<'a>(batches: &'a [Batch], common: &Common) -> Vec<Writing<'a>> {
    let writing = |batch: &'a Batch, frame: Option<i32>| {
        let output = batch.output_path(frame)?;
        let source = batch.leading_input()?.path(frame.map(i64::from));
        // A frame that is missing or skipped writes nothing.
        let writes = !is_standard_stream(&output) && source.exists() && !common.skips(&output);
        let file = writes.then(|| Sink::from(&output).destination())??;
        Some(Writing { batch, frame, source, output, file })
    };
    let mut found = Vec::new();
    for batch in batches.iter().filter(|batch| batch.output.is_some()) {
        let once = batch.frames.is_none().then_some(None);
        let frames = batch.frames.iter().flat_map(Frames::iter).map(Some).chain(once);
        found.extend(frames.filter_map(|frame| writing(batch, frame)));
    }
    found
}

/// Fails if writing the outputs would lose a file.
pub fn check_outputs(batches: &[Batch], paths: &Paths, common: &Common) -> Result<(), String> {
    let writings = writings(batches, common);
    let writers = check_distinct(&writings)?;
    // An edit in place takes only attributes from its other input, so that may be one of its files.
    let Some((_, formats)) = paths.output else { return Ok(()) };
    check_inputs_survive(&writings, &writers, formats == [Format::Exr])
}

/// Fails if two frames or inputs would be written to one file. Returns who writes each.
fn check_distinct<'w>(
    writings: &'w [Writing<'w>],
) -> Result<HashMap<&'w Path, &'w Writing<'w>>, String> {
    let mut writers = HashMap::new();
    for later in writings {
        if let Some(earlier) = writers.insert(later.file.as_path(), later) {
            let has_link = later.output != earlier.output
                && (later.output.is_symlink() || earlier.output.is_symlink());
            let how = if has_link { " through a link" } else { "" };
            let [output, earlier, later] =
                [&later.output, &earlier.source, &later.source].map(|path| printable(path));
            return Err(format!(
                "two inputs would be written to {output}{how}: {earlier} and {later}"
            ));
        }
    }
    Ok(writers)
}

/// An output may replace an input only if it is OpenEXR, and no other frame reads that input.
fn check_inputs_survive(
    writings: &[Writing],
    writers: &HashMap<&Path, &Writing>,
    writes_exr: bool,
) -> Result<(), String> {
    for reader in writings {
        for (_, input) in &reader.batch.inputs {
            let path = input.path(reader.frame.map(i64::from));
            let writer = existing_file(&path).and_then(|file| writers.get(file.as_path()));
            let Some(&writer) = writer else { continue };
            let name = printable(&path);
            if !writes_exr {
                return Err(format!("the picture would replace the input {name}; write elsewhere"));
            }
            if !std::ptr::eq(reader, writer) {
                return Err(format!(
                    "{name} is read for {}, but would be replaced by the result for {}; write elsewhere",
                    printable(&reader.output),
                    printable(&writer.source)
                ));
            }
        }
    }
    Ok(())
}

/// A frame that is renumbered in its own folder could replace another, which would be lost.
///
/// Unlike [`check_outputs`], this also looks at the frames that `--frames` leaves out, and at the outputs that
/// `--skip-existing` would take for finished.
pub fn check_no_frame_is_replaced(batch: &Batch) -> Result<(), String> {
    let mut frames_of_inputs = HashSet::new();
    for (_, place) in &batch.inputs {
        let Place::Sequence(pattern, _) = place else { continue };
        let frames = pattern.numbers_on_disk().unwrap_or_default();
        frames_of_inputs.extend(
            frames.iter().flat_map(|&(frame, _)| existing_file(&pattern.path(frame.into()))),
        );
    }
    let mut outputs = batch
        .frames
        .iter()
        .flat_map(Frames::iter)
        .filter_map(|frame| batch.output_path(Some(frame)));
    match outputs
        .find(|path| existing_file(path).is_some_and(|file| frames_of_inputs.contains(&file)))
    {
        Some(path) => Err(format!(
            "--renumber would replace {}, a frame of the input; write elsewhere",
            printable(&path)
        )),
        None => Ok(()),
    }
}
