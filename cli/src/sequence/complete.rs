//! Telling which outputs are complete, when others have failed.

use std::collections::BTreeMap;

use super::batch::Batch;
use super::frames::Frames;
use super::layout::list;
use crate::console::{print_message, printable};
use crate::job::Job;

#[derive(Default)]
pub struct Complete {
    /// For each batch that has written anything, the numbers of those frames.
    frames: BTreeMap<usize, Vec<i32>>,
    pub has_failure: bool,
}

impl Complete {
    /// Takes note of a job that has run to its end.
    pub fn add(&mut self, job: &Job) {
        if job.batch.output.is_some() {
            let renumbered = |frame| i32::try_from(i64::from(frame) + job.batch.renumbering).ok();
            self.frames.entry(job.batch.index).or_default().extend(job.frame.and_then(renumbered));
        }
    }

    pub fn report(&self, batches: &[Batch]) {
        let describe = |(&index, frames): (&usize, &Vec<i32>)| {
            let output = printable(&batches[index].output.as_ref()?.as_typed());
            let frames: Frames = frames.iter().copied().collect();
            Some(if frames.is_empty() {
                output.to_string()
            } else {
                format!("{output} for the frames {frames}")
            })
        };
        let outputs = self.frames.iter().filter(|_| self.has_failure).filter_map(describe);
        if let Some(message) = list("complete are ", outputs.collect()) {
            print_message("note", message);
        }
    }
}
