//! Where a file goes.

use std::fmt;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use super::OpenSink;
use super::path::{descriptor, resolved};
use super::temporary::{FileOptions, TemporaryFiles};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::text::Text;

/// Where a file goes. Paths and `&mut Vec<u8>` convert to it, so functions that take
/// `impl Into<Sink>` take those. A `Vec` is appended to like a [`seekable`](Self::seekable) writer, so
/// after a failure it ends in part of a file.
///
/// A path is written as a temporary file beside it, which is renamed at the end: a failure leaves
/// the old file whole, and the input may be the output. A file that replaces another reaches the disk first, so a
/// power cut leaves one of the two whole. It keeps the permissions, and the owner and group as far as the process
/// may set them. Other hard links keep the old file, and extended attributes stay with that.
///
/// A symbolic link is followed. A device, a pipe, and a descriptor such as `/dev/stdout` are written like a
/// [`stream`](Self::stream).
pub struct Sink<'a>(pub(super) SinkKind<'a>);

pub(super) enum SinkKind<'a> {
    Path(PathBuf, FileOptions),
    Memory(&'a mut Vec<u8>),
    Seekable(Box<dyn WriteSeek + 'a>),
    Stream(Box<dyn Write + Send + 'a>),
}

pub(super) trait WriteSeek: Write + Seek + Send {}
impl<W: Write + Seek + Send> WriteSeek for W {}

impl<'a> Sink<'a> {
    /// A writer that can seek. The file starts at its current position.
    ///
    /// Chunks reach it as they are finished, and at the latest with [`Writer::flush`](crate::Writer::flush),
    /// so a file that is cut short can be recovered.
    pub fn seekable(writer: impl Write + Seek + Send + 'a) -> Self {
        Self(SinkKind::Seekable(Box::new(writer)))
    }

    /// A writer that cannot seek, such as standard output. It gets the whole file at the end. Until
    /// then the compressed chunks are held in memory or, beyond 24 MiB, in a temporary file if one
    /// can be made.
    pub fn stream(writer: impl Write + Send + 'a) -> Self {
        Self(SinkKind::Stream(Box::new(writer)))
    }

    /// Whether a new file, too, must have reached the disk before the job succeeds. This is for paths only.
    #[must_use]
    pub fn synced(mut self, is_synced: bool) -> Self {
        if let SinkKind::Path(_, options) = &mut self.0 {
            options.is_synced = is_synced;
        }
        self
    }

    /// Lets another thread remove the temporary file of a path.
    #[must_use]
    pub fn tracked_by(mut self, tracker: &TemporaryFiles) -> Self {
        if let SinkKind::Path(_, options) = &mut self.0 {
            options.tracker = tracker.clone();
        }
        self
    }

    /// The file that it would make or replace, spelled the same for all paths that lead there. It is `None`
    /// for a writer, a device, a pipe and a descriptor.
    pub fn destination(&self) -> Option<PathBuf> {
        let SinkKind::Path(path, _) = &self.0 else { return None };
        (!self.is_pipe_or_device() && descriptor(path).is_none()).then(|| resolved(path))
    }

    /// Stores bytes of any format with the same care as an image.
    ///
    /// # Errors
    /// If the sink cannot be written.
    pub fn write_all(self, bytes: &[u8]) -> Result<()> {
        let mut output = OpenSink::open(self, Limits::default().for_output())?;
        output.append(bytes)?;
        output.commit(0, &[])
    }

    pub(crate) fn is_pipe_or_device(&self) -> bool {
        matches!(&self.0, SinkKind::Path(path, _) if path.metadata().is_ok_and(|found| !found.is_file()))
    }

    /// The path for messages, or nothing.
    pub(crate) fn name(&self) -> String {
        let SinkKind::Path(path, _) = &self.0 else { return String::new() };
        Text::from(path.as_os_str().as_encoded_bytes()).to_string()
    }
}

super::from_paths!(Sink, |path| SinkKind::Path(path, FileOptions::default()));

impl<'a> From<&'a mut Vec<u8>> for Sink<'a> {
    fn from(bytes: &'a mut Vec<u8>) -> Self {
        Self(SinkKind::Memory(bytes))
    }
}

impl fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Sink").field(&self.name()).finish()
    }
}
