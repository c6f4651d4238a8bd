//! An open sink. The headers and the offset tables come before the chunks but are known last, so every
//! file is written with a provisional head, which is replaced when it is committed.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::sink::{Sink, SinkKind, WriteSeek};
use super::stash::Stash;
use crate::base::error::{Error, Result};
use crate::base::memory;

/// Dropped before `commit`, it leaves a path or a stream untouched.
pub(crate) struct OpenSink<'a> {
    store: Store<'a>,
    length: u64,
    name: String,
}

/// `start` is where the file begins among other bytes.
enum Store<'a> {
    Temporary(Temporary),
    Seekable { writer: BufWriter<Box<dyn WriteSeek + 'a>>, start: u64 },
    Memory { bytes: &'a mut Vec<u8>, start: usize },
    Held(Stash, Box<dyn Write + Send + 'a>),
}

impl<'a> Store<'a> {
    fn open(target: SinkKind<'a>) -> io::Result<Self> {
        // A writer has no limits, so only a failed allocation bounds what a stream holds.
        let held = |stream| Self::Held(Stash::new(u64::MAX), stream);
        Ok(match target {
            SinkKind::Stream(stream) => held(stream),
            SinkKind::Memory(bytes) => Self::Memory { start: bytes.len(), bytes },
            SinkKind::Seekable(mut writer) => {
                Self::Seekable { start: writer.stream_position()?, writer: BufWriter::new(writer) }
            }
            // Opening it also refuses a folder, and a file that may not be written.
            SinkKind::Path(path) => match File::options().write(true).open(&path) {
                Ok(file) if !file.metadata()?.is_file() => held(Box::new(file)),
                Ok(file) => {
                    Self::Temporary(Temporary::beside(path, Some(file.metadata()?.permissions()))?)
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    Self::Temporary(Temporary::beside(path, None)?)
                }
                Err(error) => return Err(error),
            },
        })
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

/// A file that will take the place of `destination`, and is removed if it is dropped before.
struct Temporary {
    file: BufWriter<File>,
    path: TempPath,
    destination: PathBuf,
    permissions: Option<Permissions>,
}

impl Temporary {
    fn beside(mut destination: PathBuf, permissions: Option<Permissions>) -> io::Result<Self> {
        // A loop of links has failed when the destination was opened.
        while let Ok(link) = fs::read_link(&destination) {
            destination = destination.parent().unwrap_or(Path::new("")).join(link);
        }
        // Created like any other file, so that the umask decides rather than `tempfile`'s 0600.
        let create =
            |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let folder = destination.parent().unwrap_or(Path::new(""));
        let made =
            tempfile::Builder::new().prefix(".exrkit-").suffix(".tmp").make_in(folder, create);
        let (file, path) = made?.into_parts();
        permissions.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(Self { file: BufWriter::new(file), path, destination, permissions })
    }

    fn commit(mut self, old_head: u64, head: &[u8]) -> io::Result<()> {
        if old_head == head.len() as u64 {
            self.file.rewind()?;
            self.file.write_all(head)?;
            return self.rename();
        }
        let mut moved = Self::beside(self.destination, self.permissions)?;
        moved.file.write_all(head)?;
        self.file.seek(SeekFrom::Start(old_head))?;
        io::copy(self.file.get_mut(), &mut moved.file)?;
        moved.rename()
    }

    fn rename(mut self) -> io::Result<()> {
        self.file.flush()?;
        self.path.persist(self.destination).map_err(|failed| failed.error)
    }
}

impl<'a> OpenSink<'a> {
    pub fn open(sink: Sink<'a>) -> Result<Self> {
        let name = sink.name();
        let store = Store::open(sink.0).map_err(|error| Error::from(error).in_file(&name))?;
        Ok(Self { store, length: 0, name })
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
        self.store.append(bytes).map_err(|error| error.in_file(&self.name))
    }

    /// Hands on what is buffered, if the sink can take it before the end.
    pub fn flush(&mut self) -> Result<()> {
        let flushed = match &mut self.store {
            Store::Temporary(temporary) => temporary.file.flush(),
            Store::Seekable { writer, .. } => writer.flush(),
            Store::Memory { .. } | Store::Held(..) => Ok(()),
        };
        flushed.map_err(|error| Error::from(error).in_file(&self.name))
    }

    /// Replaces the first `old_head` bytes by `head`, and puts the file in its place.
    pub fn commit(self, old_head: u64, head: &[u8]) -> Result<()> {
        self.store.commit(old_head, head, self.length).map_err(|error| error.in_file(&self.name))
    }
}
