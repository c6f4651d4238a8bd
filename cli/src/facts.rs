//! What `info` finds out about a part, whether it prints text or JSON.

use exrkit::{Header, PartSize, Statistics};

use crate::error::Result;
use crate::job::{Input, Job};

/// What is known about a part.
pub struct Facts<'a> {
    pub header: &'a Header,
    /// Or what is wrong with a chunk.
    pub size: exrkit::Result<PartSize>,
    pub statistics: Option<Vec<Statistics>>,
}

pub fn facts<'a>(job: &Job, input: &'a Input, statistics: bool) -> Result<Vec<Facts<'a>>> {
    let parts = input.headers().iter().enumerate().map(|(index, header)| {
        let statistics = statistics.then(|| input.part(index)?.read_statistics()).transpose()?;
        match input.part_size(index) {
            Err(error) if job.common.strict => Err(error.into()),
            size => Ok(Facts { header, size, statistics }),
        }
    });
    parts.collect()
}
