//! Sources of bytes, all read by position so that threads can share them.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;

use super::spool::Spool;
use crate::error::{Error, Result, error};
use crate::parallel::lock;

/// Where a file comes from. Paths, `&[u8]`, `Vec<u8>` and [`Bytes`] convert to it, so functions that
/// take `impl Into<Source>` take those.
///
/// With a `Vec<u8>` or `Bytes`, which may wrap a file mapping, an uncompressed image can be opened
/// without copying its pixels; see [`Layer::is_zero_copy`](crate::Layer::is_zero_copy).
pub struct Source<'a>(Origin<'a>);

enum Origin<'a> {
    Path(PathBuf),
    Seekable(Box<dyn ReadSeek + 'a>),
    Ready(Box<dyn Input + 'a>),
}

trait ReadSeek: Read + Seek + Send {}
impl<R: Read + Seek + Send> ReadSeek for R {}

impl<'a> Source<'a> {
    /// A reader that can seek. The file starts at its current position.
    pub fn seekable(reader: impl Read + Seek + Send + 'a) -> Self {
        Self(Origin::Seekable(Box::new(reader)))
    }

    /// A reader that cannot seek, such as standard input or a socket.
    ///
    /// Bytes that may still be needed are kept: the first 24 MiB in memory, more in a temporary file.
    /// [`Selection::bands`](crate::Selection::bands) lets go of them as it moves on.
    pub fn stream(reader: impl Read + Send + 'a) -> Self {
        Self(Origin::Ready(Box::new(Spool::new(reader))))
    }

    /// The bytes, and the path for messages if there is one.
    pub(crate) fn open(self) -> Result<(Box<dyn Input + 'a>, String)> {
        match self.0 {
            Origin::Ready(input) => Ok((input, String::new())),
            Origin::Seekable(reader) => Ok((Box::new(Locked::new(reader)?), String::new())),
            Origin::Path(path) => {
                let name = crate::Text::from(path.as_os_str().as_encoded_bytes()).to_string();
                let input = open_file(&path).map_err(|error| Error::from(error).in_file(&name))?;
                Ok((input, name))
            }
        }
    }
}

fn open_file(path: &Path) -> io::Result<Box<dyn Input>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(Box::new(Spool::new(file)));
    }
    #[cfg(unix)]
    return Ok(Box::new(Positioned { file, length: metadata.len() }));
    #[cfg(not(unix))]
    Ok(Box::new(Locked::new(Box::new(file))?))
}

super::from_paths!(Source, Origin::Path);

impl<'a> From<&'a [u8]> for Source<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(Origin::Ready(Box::new(Memory(bytes, None))))
    }
}

impl<'a> From<&'a Vec<u8>> for Source<'a> {
    fn from(bytes: &'a Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl From<Bytes> for Source<'_> {
    fn from(bytes: Bytes) -> Self {
        Self(Origin::Ready(Box::new(Memory(bytes.clone(), Some(bytes)))))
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
            Origin::Path(path) => f.debug_tuple("Source").field(path).finish(),
            _ => f.debug_tuple("Source").finish_non_exhaustive(),
        }
    }
}

/// An open source.
pub(crate) trait Input: Send + Sync {
    /// The file's length, or `end` if that is less.
    fn length_up_to(&self, end: u64) -> io::Result<u64>;

    /// Fills the buffer from a range that `length_up_to` has shown to exist.
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// The whole file, if it is in memory.
    fn as_slice(&self) -> Option<&[u8]> {
        None
    }

    /// The same, if it can outlive the reader.
    fn as_shared(&self) -> Option<&Bytes> {
        None
    }

    /// Whether looking far ahead costs time and space.
    fn is_stream(&self) -> bool {
        false
    }

    /// Promises that nothing before `position` will be read again.
    fn release(&self, _position: u64) {}
}

impl dyn Input + '_ {
    /// Fails unless the file holds `count` bytes at `position`.
    pub(crate) fn require(&self, position: u64, count: u64) -> Result<()> {
        let length = self.length_up_to(position.saturating_add(count))?;
        match length.checked_sub(position) {
            Some(left) if left >= count => Ok(()),
            Some(left) => Err(error!(
                Invalid,
                "{count} bytes are needed at byte {position}, but the file ends after {left}"
            )),
            None => Err(error!(
                Invalid,
                "it should be at byte {position}, but the file ends at {length}"
            )),
        }
    }
}

fn explain_shrinking(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            io::Error::new(error.kind(), "the file shrank while it was read")
        }
        _ => error,
    }
}

struct Memory<B>(B, Option<Bytes>);

impl<B: AsRef<[u8]> + Send + Sync> Input for Memory<B> {
    fn length_up_to(&self, end: u64) -> io::Result<u64> {
        Ok(end.min(self.0.as_ref().len() as u64))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.as_ref().get(position as usize..).unwrap_or_default().read_exact(buffer)
    }

    fn as_slice(&self) -> Option<&[u8]> {
        Some(self.0.as_ref())
    }

    fn as_shared(&self) -> Option<&Bytes> {
        self.1.as_ref()
    }
}

#[cfg(unix)]
struct Positioned {
    file: File,
    length: u64,
}

#[cfg(unix)]
impl Input for Positioned {
    fn length_up_to(&self, end: u64) -> io::Result<u64> {
        Ok(end.min(self.length))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, buffer, position)
            .map_err(explain_shrinking)
    }
}

struct Locked<'a> {
    reader: Mutex<Box<dyn ReadSeek + 'a>>,
    start: u64,
    length: u64,
}

impl<'a> Locked<'a> {
    fn new(mut reader: Box<dyn ReadSeek + 'a>) -> io::Result<Self> {
        let start = reader.stream_position()?;
        let length = reader.seek(SeekFrom::End(0))?.saturating_sub(start);
        Ok(Self { reader: Mutex::new(reader), start, length })
    }
}

impl Input for Locked<'_> {
    fn length_up_to(&self, end: u64) -> io::Result<u64> {
        Ok(end.min(self.length))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut reader = lock(&self.reader);
        reader.seek(SeekFrom::Start(self.start + position))?;
        reader.read_exact(buffer).map_err(explain_shrinking)
    }
}
