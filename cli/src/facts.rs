//! What `info` finds out about a part, whether it prints text or JSON.

use exrkit::{Header, PartSize, Statistics};

use crate::error::Result;
use crate::job::{Input, Job};

/// What is known about a part.
pub struct PartFacts<'a> {
    pub header: &'a Header,
    /// The part's size, or what is wrong with one of its chunks.
    pub size: exrkit::Result<PartSize>,
    /// One for each channel, if they were asked for.
    pub statistics: Option<Vec<Statistics>>,
}

/// The facts of every part. A size that cannot be found is an error only with `--strict`.
pub fn gather_facts<'a>(
    job: &Job,
    input: &'a Input,
    with_statistics: bool,
) -> Result<Vec<PartFacts<'a>>> {
    let parts = input.headers().iter().enumerate().map(|(index, header)| {
        let statistics =
            with_statistics.then(|| input.part(index)?.read_statistics()).transpose()?;
        match input.part_size(index) {
            Err(error) if job.common.strict => Err(error.into()),
            size => Ok(PartFacts { header, size, statistics }),
        }
    });
    parts.collect()
}
