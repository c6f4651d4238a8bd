//! Writing what the steps of an `exrkit.Rewrite` make of its files.

use exrkit::{Result, Rewrite, Warning, WriteOptions};
use pyo3::prelude::*;

use crate::attributes::Setting;
use crate::call::Call;
use crate::error::{warn, warn_of_all};
use crate::file_object::Output;
use crate::reader::Reader;
use crate::steps::Step;
use crate::storage::{Codec, Tiling, changes};
use crate::values::Name;

/// A file, and steps that each may have a second input.
#[derive(FromPyObject)]
pub struct Plan(Py<Reader>, Vec<(Py<Step>, Option<Plan>)>);

/// The same with readers that belong to one call.
struct Job<'p> {
    reader: exrkit::Reader<'static>,
    steps: Vec<(&'p Step, Option<Job<'p>>)>,
}

impl<'p> Job<'p> {
    fn new(Plan(file, steps): &'p Plan, call: &Call) -> Self {
        let steps = steps
            .iter()
            .map(|(step, other)| (step.get(), other.as_ref().map(|other| Self::new(other, call))));
        Self { reader: file.get().reader.for_job(call.progress()), steps: steps.collect() }
    }

    fn rewrite(&self) -> Result<Rewrite<'_>> {
        let mut plan = Rewrite::new(&self.reader);
        for (Step(change), other) in &self.steps {
            let other = other.as_ref().map(Self::rewrite).transpose()?;
            change(&mut plan, other.unwrap_or_default())?;
        }
        Ok(plan)
    }

    fn take_warnings(&self) -> Vec<Warning> {
        let others = self.steps.iter().flat_map(|(_, other)| other).flat_map(Self::take_warnings);
        self.reader.take_warnings().into_iter().chain(others).collect()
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
    let call = Call::new(py, threads)?;
    let job = Job::new(&plan, &call);
    let options = WriteOptions::new().clamp(clamp).progress(call.progress());

    let (notes, warnings) = call.run(py, || {
        let mut rewrite = job.rewrite()?;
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

    warn_of_all(py, job.take_warnings())?;
    notes.iter().try_for_each(|note| warn(py, note))?;
    warn_of_all(py, warnings)
}
