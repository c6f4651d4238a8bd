//! An open sink. The headers and the offset tables come before the chunks but are known last, so every
//! file is written with a provisional head, which is replaced when it is committed.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use super::path::descriptor;
use super::sink::{Sink, SinkKind, WriteSeek};
use super::stash::Stash;
use super::temporary::{FileOptions, Temporary};
use crate::base::error::{Error, Result};
use crate::base::limits::Allowance;
use crate::base::memory;

/// Dropped before `commit`, it leaves a path or a stream untouched.
pub(crate) struct OpenSink<'a> {
    store: Store<'a>,
    length: u64,
    name: String,
    /// The bytes that all files of the job may still take.
    allowance: Arc<Allowance>,
}

/// `start` is where the file begins among other bytes.
enum Store<'a> {
    Temporary(Box<Temporary>),
    Seekable { writer: BufWriter<Box<dyn WriteSeek + 'a>>, start: u64 },
    Memory { bytes: &'a mut Vec<u8>, start: usize },
    Held(Stash, Box<dyn Write + Send + 'a>),
}

impl<'a> Store<'a> {
    fn open(target: SinkKind<'a>) -> io::Result<Self> {
        Ok(match target {
            SinkKind::Stream(stream) => Self::held(stream),
            SinkKind::Memory(bytes) => Self::Memory { start: bytes.len(), bytes },
            SinkKind::Seekable(mut writer) => {
                Self::Seekable { start: writer.stream_position()?, writer: BufWriter::new(writer) }
            }
            SinkKind::Path(path, options) => Self::at_path(&path, options)?,
        })
    }

    fn at_path(path: &Path, options: FileOptions) -> io::Result<Self> {
        // Whoever holds a descriptor would not see a file that was renamed over the one that it leads to.
        let descriptor = descriptor(path);
        match descriptor {
            Some(1) => return Ok(Self::held(Box::new(io::stdout()))),
            Some(2) => return Ok(Self::held(Box::new(io::stderr()))),
            _ => {}
        }
        // Opening it also refuses a folder, a loop of links, and a file that may not be written.
        let replaced = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self::held(Box::new(file))),
            Ok(file) if descriptor.is_some() => {
                return Ok(Self::held(Box::new(Overwritten(file))));
            }
            Ok(file) => Some(file.metadata()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        Temporary::beside(path, replaced, options).map(|file| Self::Temporary(file.into()))
    }

    /// The limit on the output bounds what a stream holds.
    fn held(stream: Box<dyn Write + Send + 'a>) -> Self {
        Self::Held(Stash::new(u64::MAX), stream)
    }

    fn append(&mut self, more: &[u8]) -> Result<()> {
        match self {
            Self::Temporary(temporary) => Ok(temporary.file.write_all(more)?),
            Self::Seekable { writer, .. } => Ok(writer.write_all(more)?),
            Self::Memory { bytes, .. } => memory::append(bytes, more).map(drop),
            Self::Held(stash, _) => stash.append(more, more.len()).map(drop),
        }
    }

    fn commit(self, old_head: u64, head: &[u8], length: u64) -> Result<()> {
        match self {
            Self::Temporary(temporary) => temporary.commit(old_head, head)?,
            Self::Seekable { mut writer, start } => {
                assert_eq!(old_head, head.len() as u64, "these chunks cannot be moved");
                writer.seek(SeekFrom::Start(start))?;
                writer.write_all(head)?;
                writer.seek(SeekFrom::Start(start + length))?;
                writer.flush()?;
            }
            Self::Memory { bytes, start } => {
                memory::reserve(bytes, head.len().saturating_sub(old_head as usize))?;
                bytes.splice(start..start + old_head as usize, head.iter().copied());
            }
            Self::Held(mut stash, mut stream) => {
                stream.write_all(head)?;
                stash.copy_to(old_head, &mut stream)?;
                stream.flush()?;
            }
        }
        Ok(())
    }
}

/// A regular file that is written from its start, and loses what is left of its old bytes at the end.
struct Overwritten(File);

impl Write for Overwritten {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let end = self.0.stream_position()?;
        self.0.set_len(end)
    }
}

impl<'a> OpenSink<'a> {
    pub fn open(sink: Sink<'a>, allowance: Arc<Allowance>) -> Result<Self> {
        let name = sink.name();
        let store = Store::open(sink.0).map_err(|error| Error::from(error).in_file(&name))?;
        Ok(Self { store, length: 0, name, allowance })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// Whether the head may change its length. A caller's seekable writer cannot be read back.
    pub fn can_move_chunks(&self) -> bool {
        !matches!(self.store, Store::Seekable { .. })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        let spent = self.allowance.spend(bytes.len() as u64);
        spent.and_then(|()| self.store.append(bytes)).map_err(|error| self.error_here(error))
    }

    /// Fails if this many more bytes would be above the limit.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        self.allowance.check(bytes).map_err(|error| self.error_here(error))
    }

    /// Puts the path in front of a message.
    pub fn error_here(&self, error: Error) -> Error {
        error.in_file(&self.name)
    }

    /// Hands on what is buffered, if the sink can take it before the end.
    pub fn flush(&mut self) -> Result<()> {
        let flushed = match &mut self.store {
            Store::Temporary(temporary) => temporary.file.flush(),
            Store::Seekable { writer, .. } => writer.flush(),
            Store::Memory { .. } | Store::Held(..) => Ok(()),
        };
        flushed.map_err(|error| self.error_here(error.into()))
    }

    /// Replaces the first `old_head` bytes by `head`, and puts the file in its place.
    pub fn commit(self, old_head: u64, head: &[u8]) -> Result<()> {
        self.store.commit(old_head, head, self.length).map_err(|error| error.in_file(&self.name))
    }
}
