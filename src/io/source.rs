//! Where a file comes from.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::input::{Input, Memory, Positioned};
use super::read_at::{self, ClosedFile, Locked, ReadAt};
use super::spool::Spool;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::text::Text;

/// Reading the headers, the table and the chunks of a smaller file one after another takes about as long as decoding it.
const MOST_TO_READ_AT_ONCE: u64 = 256 << 10;

/// How the file at a path is going to be used.
#[derive(Clone, Copy)]
pub(crate) struct FileUse {
    /// See [`ReadOptions::keep_open`](crate::ReadOptions::keep_open).
    pub keep_open: bool,
    /// Whether all or most of it is about to be read.
    pub needs_all: bool,
}

/// Where a file comes from. Paths, `&[u8]`, `Vec<u8>` and [`Bytes`] convert to it, so functions that
/// take `impl Into<Source>` take those.
///
/// With a `Vec<u8>` or `Bytes`, which may wrap a file mapping, an uncompressed image can be opened
/// without copying its pixels; see [`Layer::is_zero_copy`](crate::Layer::is_zero_copy).
pub struct Source<'a>(SourceKind<'a>);

enum SourceKind<'a> {
    Path(PathBuf),
    Seekable(Box<dyn ReadSeek + 'a>),
    Positioned(Box<dyn ReadAt + 'a>),
    Stream(Box<dyn Read + Send + 'a>),
    Memory(Box<dyn Input + 'a>),
}

trait ReadSeek: Read + Seek + Send {}
impl<R: Read + Seek + Send> ReadSeek for R {}

impl<'a> Source<'a> {
    /// Anything that can be [read by position](ReadAt).
    pub fn positioned(source: impl ReadAt + 'a) -> Self {
        Self(SourceKind::Positioned(Box::new(source)))
    }

    /// A reader that can seek. The file starts at its current position. Threads take turns with it.
    pub fn seekable(reader: impl Read + Seek + Send + 'a) -> Self {
        Self(SourceKind::Seekable(Box::new(reader)))
    }

    /// A reader that cannot seek, such as standard input or a socket.
    ///
    /// Bytes that may still be needed are kept: the first 24 MiB in memory, more in a temporary file.
    /// Where no such file can be made, as on WebAssembly, they stay in memory, up to [`Limits::memory`].
    /// [`Selection::bands`](crate::Selection::bands) lets go of them as it moves on.
    pub fn stream(reader: impl Read + Send + 'a) -> Self {
        Self(SourceKind::Stream(Box::new(reader)))
    }

    /// The bytes, and the path for messages if there is one.
    pub(crate) fn open(
        self,
        limits: &Limits,
        usage: FileUse,
    ) -> Result<(Box<dyn Input + 'a>, String)> {
        let input: Box<dyn Input> = match self.0 {
            SourceKind::Memory(input) => input,
            SourceKind::Stream(reader) => Box::new(Spool::new(reader, limits.memory)),
            SourceKind::Positioned(source) => Box::new(Positioned::new(source)?),
            SourceKind::Seekable(reader) => Box::new(Positioned::new(Locked::new(reader)?)?),
            SourceKind::Path(path) => {
                let name = Text::from(path.as_os_str().as_encoded_bytes()).to_string();
                let input =
                    open_file(&path, limits, usage).map_err(|e| Error::from(e).in_file(&name))?;
                return Ok((input, name));
            }
        };
        Ok((input, String::new()))
    }
}

fn open_file(path: &Path, limits: &Limits, usage: FileUse) -> io::Result<Box<dyn Input>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(Box::new(Spool::new(file, limits.memory)));
    }
    if usage.needs_all && metadata.len() <= MOST_TO_READ_AT_ONCE {
        let mut bytes = vec![0; metadata.len() as usize];
        read_at::of_file(file)?.read_exact_at(&mut bytes, 0)?;
        return Ok(Box::new(Memory(bytes, None)));
    }
    if !usage.keep_open {
        return Ok(Box::new(Positioned::new(ClosedFile::new(path, &file)?)?));
    }
    Ok(Box::new(Positioned::new(read_at::of_file(file)?)?))
}

super::from_paths!(Source, SourceKind::Path);

impl<'a> From<&'a [u8]> for Source<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(SourceKind::Memory(Box::new(Memory(bytes, None))))
    }
}

impl<'a> From<&'a Vec<u8>> for Source<'a> {
    fn from(bytes: &'a Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl From<Bytes> for Source<'_> {
    fn from(bytes: Bytes) -> Self {
        Self(SourceKind::Memory(Box::new(Memory(bytes.clone(), Some(bytes)))))
    }
}

impl From<Vec<u8>> for Source<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            SourceKind::Path(path) => f.debug_tuple("Source").field(path).finish(),
            _ => f.debug_tuple("Source").finish_non_exhaustive(),
        }
    }
}
