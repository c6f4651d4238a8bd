//! Opening a command's inputs.

use std::io::{self, IsTerminal};
use std::path::Path;

use exrkit::{ReadOptions, Reader, Rewrite, Source};

use crate::console::{Log, is_standard_stream};
use crate::error::Result;
use crate::job::Job;
use crate::other_formats;
use crate::sequence::place::Place;
use crate::values::Encoding;

/// An open OpenEXR file, whose warnings are printed however the command ends.
pub struct ExrFile<'a> {
    reader: Reader<'static>,
    log: &'a Log,
}

impl<'a> ExrFile<'a> {
    pub fn open(job: &Job<'a>, typed: &Path, options: &ReadOptions) -> Result<Self> {
        if let Place::Nothing(_, message) = job.batch.input(typed) {
            return Err(message.as_str().into());
        }
        let path = job.path(typed);
        if is_standard_stream(&path) && io::stdin().is_terminal() {
            return Err("standard input is a terminal, not an image".into());
        }
        let source =
            if is_standard_stream(&path) { Source::stream(io::stdin()) } else { path.into() };
        Ok(Self { reader: Reader::open_with(source, options)?, log: job.log })
    }
}

impl std::ops::Deref for ExrFile<'_> {
    type Target = Reader<'static>;

    fn deref(&self) -> &Reader<'static> {
        &self.reader
    }
}

impl Drop for ExrFile<'_> {
    fn drop(&mut self) {
        self.log.warn(self.take_warnings());
    }
}

/// An image in any format that can be read.
pub enum Input<'a> {
    Exr(Box<ExrFile<'a>>),
    Other(Rewrite<'static>),
}

impl<'a> Input<'a> {
    /// `from` says what the samples of another format are.
    pub fn open(
        job: &Job<'a>,
        typed: &Path,
        options: &ReadOptions,
        from: Option<&Encoding>,
    ) -> Result<Self> {
        match ExrFile::open(job, typed, options) {
            Ok(file) => Ok(Self::Exr(file.into())),
            Err(not_exr) => match other_formats::read(job, &job.path(typed), from) {
                Some(plan) => plan.map(Self::Other),
                None => Err(not_exr),
            },
        }
    }

    pub fn plan(&self) -> Rewrite<'_> {
        match self {
            Self::Exr(file) => Rewrite::new(file),
            Self::Other(plan) => plan.clone(),
        }
    }

    pub fn is_exr(&self) -> bool {
        matches!(self, Self::Exr(_))
    }
}
