//! Where each batch is written to.

use std::path::{Path, is_separator};

use super::batch::Batch;
use super::clashes::check_no_frame_is_replaced;
use super::frames::Frames;
use super::pattern::{Pattern, is_padded_sequence};
use super::place::{Place, is_folder};
use crate::console::{is_standard_stream, print_message, printable};
use crate::flags::Common;
use crate::format::Format;

/// The first of `formats` is the default.
pub fn add_outputs(
    batches: &mut [Batch],
    typed: &Path,
    formats: &[Format],
    has_frames: bool,
) -> Result<(), String> {
    let name = printable(typed);
    if is_folder(typed) || typed.to_string_lossy().ends_with(is_separator) {
        for batch in batches {
            let input =
                batch.leading_input().filter(|input| !is_standard_stream(&input.as_typed()));
            let input =
                input.ok_or(format!("{name} is a folder, and standard input has no name"))?;
            batch.output = Some(input.in_folder(typed).for_format(formats[0]));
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
        let pattern = Pattern::of(typed, has_frames);
        let pattern = pattern.ok_or(format!(
            "for a sequence, {name} needs #### or, as a folder, a / at its end; else each frame would replace it"
        ))?;
        Place::Sequence(pattern, Frames::default())
    } else if is_padded_sequence(typed) && !batch.inputs.iter().any(|(input, _)| input == typed) {
        // A file that really has such a name may still be changed in place.
        return Err(format!("{name} is a sequence, which needs --frames or a sequence to read"));
    } else {
        if Pattern::of(typed, false).is_some_and(|pattern| (2..10).contains(&pattern.width)) {
            print_message(
                "note",
                format_args!("no input is a sequence, so {name} is written under just that name"),
            );
        }
        Place::File(typed.into())
    };
    batch.output = Some(output);
    Ok(())
}

pub fn renumber(batches: &mut [Batch], common: &Common) -> Result<(), String> {
    let Some(start) = common.renumber else { return Ok(()) };
    if !batches.iter().any(|batch| batch.output.as_ref().is_some_and(Place::is_sequence)) {
        return Err("--renumber needs a sequence to read, and another to write".into());
    }
    for batch in batches {
        batch.renumbering = i64::from(start.value) + batch.frames_since(start.frame, 0);
        if let Some(note) = batch.note_on_late_start("--renumber", start.frame) {
            print_message("note", note);
        }
        if batch.renumbering != 0 {
            check_no_frame_is_replaced(batch)?;
        }
    }
    Ok(())
}
