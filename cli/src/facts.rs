//! What `info` finds out about a part, whether it prints text or JSON.

use exrkit::{Header, PartSize, Statistics};

use crate::error::Result;
use crate::input::ExrFile;
use crate::job::Job;

/// What is known about a part.
pub struct PartFacts<'a> {
    pub index: usize,
    pub header: &'a Header,
    /// The part's size, or what is wrong with one of its chunks.
    pub size: exrkit::Result<PartSize>,
    /// One for each channel, if they were asked for.
    pub statistics: Option<Vec<Statistics>>,
}

/// The facts of every part, or of one. A size that cannot be found is an error only with `--strict`.
pub fn gather_facts<'a>(
    job: &Job,
    input: &'a ExrFile,
    only_part: Option<usize>,
    with_statistics: bool,
) -> Result<Vec<PartFacts<'a>>> {
    let is_wanted = |&(index, _): &(usize, _)| only_part.is_none_or(|only| only == index);
    let parts = input.headers().iter().enumerate().filter(is_wanted).map(|(index, header)| {
        let statistics =
            with_statistics.then(|| input.part(index)?.read_statistics()).transpose()?;
        match input.part_size(index) {
            Err(error) if job.common.strict => Err(error.into()),
            size => Ok(PartFacts { index, header, size, statistics }),
        }
    });
    parts.collect()
}
