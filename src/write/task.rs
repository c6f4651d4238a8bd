//! Some chunks for one thread to encode, and what all threads need for that.

use super::encode::{ChunkJob, PartFormat};
use crate::base::error::Result;
use crate::base::memory::recycle;
use crate::base::parallel::Pool;
use crate::transfer::options::Scratch;
use crate::transfer::worker::Worker;

/// Some chunks and, once they are encoded, their bytes and where each ends.
#[derive(Default)]
pub(super) struct EncodeTask<'a> {
    pub jobs: Vec<ChunkJob<'a>>,
    pub bytes: Vec<u8>,
    pub ends: Vec<usize>,
}

impl EncodeTask<'_> {
    fn recycle<'b>(mut self) -> EncodeTask<'b> {
        self.bytes.clear();
        self.ends.clear();
        EncodeTask { jobs: recycle(self.jobs), bytes: self.bytes, ends: self.ends }
    }
}

/// The side of a writer that any number of threads use at once.
pub(crate) struct Encoder {
    pub formats: Vec<PartFormat>,
    pub scratch: Scratch,
    spare_tasks: Pool<EncodeTask<'static>>,
}

impl Encoder {
    pub fn new(formats: Vec<PartFormat>, scratch: Scratch) -> Self {
        Self { formats, scratch, spare_tasks: Pool::default() }
    }

    pub(super) fn empty_task<'j>(&self) -> EncodeTask<'j> {
        self.spare_tasks.take().recycle()
    }

    /// Keeps a task's memory for the next.
    pub(super) fn take_back(&self, task: EncodeTask) {
        self.spare_tasks.put(task.recycle());
    }

    pub(super) fn encode<'j>(
        &self,
        worker: &mut Worker,
        mut task: EncodeTask<'j>,
    ) -> Result<EncodeTask<'j>> {
        for job in &task.jobs {
            self.formats[job.part].encode(worker, job, &mut task.bytes)?;
            task.ends.push(task.bytes.len());
        }
        Ok(task)
    }
}
