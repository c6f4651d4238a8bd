//! Writing what the steps of an `exrkit.Rewrite` make of its files.

use exrkit::{Result, Rewrite, WriteOptions};
use pyo3::prelude::*;

use crate::attributes::Setting;
use crate::call::{Call, Interrupt};
use crate::error::{warn, warn_of_all};
use crate::file_object::Output;
use crate::reader::Reader;
use crate::steps::Step;
use crate::storage::{Codec, Tiling, changes};
use crate::values::Name;

/// A file, and steps that each may have a second input.
#[derive(FromPyObject)]
pub struct Plan(Py<Reader>, Vec<(Py<Step>, Option<Plan>)>);

impl Plan {
    fn build(&self) -> Result<Rewrite<'_>> {
        let Self(file, steps) = self;
        let mut plan = Rewrite::new(&file.get().reader);
        for (step, other) in steps {
            let other = other.as_ref().map(Self::build).transpose()?;
            step.get().0(&mut plan, other.unwrap_or_default())?;
        }
        Ok(plan)
    }

    fn files(&self) -> Vec<&Reader> {
        let Self(file, steps) = self;
        let others = steps.iter().flat_map(|(_, other)| other).flat_map(Self::files);
        others.chain([file.get()]).collect()
    }
}

/// How the result is stored.
#[derive(FromPyObject)]
pub struct Storage {
    /// In turn, each for the parts with a channel that matches a pattern, or for all.
    codecs: Vec<(Option<Name>, Codec)>,
    tiling: Tiling,
    attributes: Vec<Setting>,
}

/// Returns a note for each part that cannot have the codec.
fn set_codec(plan: &mut Rewrite, pattern: &Option<Name>, codec: &Codec) -> Result<Vec<String>> {
    let compression = codec.compression()?;
    let level = codec.level;
    let keeping = match pattern {
        Some(pattern) => plan.set_channel_compression([pattern], compression, level)?,
        None => plan.set_compression(compression, level)?,
    };
    let headers: Vec<_> = plan.headers().collect();
    let note = |index: usize| {
        let why = match headers[index].is_deep() {
            true => format!("is deep, which {compression} cannot hold"),
            false => format!(
                "has other channels, which {compression} would change; split_groups() parts them"
            ),
        };
        format!("part {index} keeps {}: it {why}", headers[index].compression())
    };
    Ok(keeping.into_iter().map(note).collect())
}

#[pyfunction]
pub fn write_plan(
    py: Python,
    target: Output,
    plan: Plan,
    storage: Storage,
    clamp: bool,
    threads: Option<usize>,
) -> PyResult<()> {
    let changes = changes(py, &storage.attributes)?;
    let files = plan.files();
    let interrupt = Interrupt::default();
    let options = WriteOptions::new().clamp(clamp).progress(interrupt.progress());
    let interrupts = files.iter().map(|file| file.interrupt.clone()).chain([interrupt]);

    let (notes, warnings) = Call::new(threads, interrupts).run(py, || {
        let mut rewrite = plan.build()?;
        rewrite.edit_headers(|header| {
            storage.tiling.apply(header)?;
            changes.iter().try_for_each(|change| change.apply(header))
        })?;
        let mut notes = Vec::new();
        for (pattern, codec) in &storage.codecs {
            notes.extend(set_codec(&mut rewrite, pattern, codec)?);
        }
        Ok((notes, rewrite.write_with(target.sink(), &options)?))
    })?;

    files.iter().try_for_each(|file| warn_of_all(py, file.reader.take_warnings()))?;
    notes.iter().try_for_each(|note| warn(py, note))?;
    warn_of_all(py, warnings)
}
