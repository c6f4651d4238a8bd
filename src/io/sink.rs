//! Sinks for bytes. Offset tables come before the chunks that they locate, so every sink is written
//! as if it could seek, and then committed.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, SpooledTempFile};

use crate::error::{Error, Result};

/// Where a file goes. Paths and `&mut Vec<u8>` convert to it, so functions that take
/// `impl Into<Sink>` take those. A `Vec` is appended to like a [`seekable`](Self::seekable) writer, so
/// after a failure it ends in part of a file.
///
/// A path is written as a temporary file beside it, which is renamed at the end: a failure leaves
/// the old file whole, and the input may be the output. An existing file keeps its permissions, a
/// symbolic link is followed, and a device or a pipe is written like a [`stream`](Self::stream).
pub struct Sink<'a>(Target<'a>);

enum Target<'a> {
    Path(PathBuf),
    Seekable(Box<dyn WriteSeek + 'a>),
    Stream(Box<dyn Write + Send + 'a>),
}

trait WriteSeek: Write + Seek + Send {}
impl<W: Write + Seek + Send> WriteSeek for W {}

impl<'a> Sink<'a> {
    /// A writer that can seek. The file starts at its current position.
    ///
    /// Chunks reach it as they are finished, so a file that is cut short can be recovered.
    pub fn seekable(writer: impl Write + Seek + Send + 'a) -> Self {
        Self(Target::Seekable(Box::new(writer)))
    }

    /// A writer that cannot seek, such as standard output. It gets the whole file at the end. Until
    /// then the compressed chunks are held in memory or, beyond 16 MiB, in a temporary file.
    pub fn stream(writer: impl Write + Send + 'a) -> Self {
        Self(Target::Stream(Box::new(writer)))
    }

    /// Stores bytes of any format with the same care as an image.
    ///
    /// # Errors
    /// If the sink cannot be written.
    pub fn write_all(self, bytes: &[u8]) -> Result<()> {
        let mut output = Output::open(self)?;
        output.append(bytes)?;
        output.commit([])
    }

    /// The path for messages, or nothing.
    pub(crate) fn name(&self) -> String {
        let Target::Path(path) = &self.0 else { return String::new() };
        crate::Text::from(path.as_os_str().as_encoded_bytes()).to_string()
    }
}

super::from_paths!(Sink, Target::Path);

impl<'a> From<&'a mut Vec<u8>> for Sink<'a> {
    fn from(bytes: &'a mut Vec<u8>) -> Self {
        let end = bytes.len() as u64;
        let mut cursor = io::Cursor::new(bytes);
        cursor.set_position(end);
        Self::seekable(cursor)
    }
}

impl fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Sink").field(&self.name()).finish()
    }
}

/// An open sink. Dropped before `commit`, it leaves a path or a stream untouched.
pub(crate) struct Output<'a> {
    writer: BufWriter<Store<'a>>,
    start: u64,
    length: u64,
    name: String,
}

enum Store<'a> {
    Temporary(NamedTempFile, PathBuf),
    Direct(Box<dyn WriteSeek + 'a>),
    Held(SpooledTempFile, Box<dyn Write + Send + 'a>),
}

impl<'a> Store<'a> {
    fn held(stream: Box<dyn Write + Send + 'a>) -> Self {
        Self::Held(tempfile::spooled_tempfile(16 << 20), stream)
    }

    fn for_path(mut path: PathBuf) -> io::Result<Self> {
        // Opening it also refuses a folder, and a file that may not be written.
        let permissions = match File::options().write(true).open(&path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self::held(Box::new(file))),
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // A loop of links has failed above.
        while let Ok(link) = fs::read_link(&path) {
            path = path.parent().unwrap_or(Path::new("")).join(link);
        }
        // Created like any other file, so that the umask decides rather than `tempfile`'s 0600.
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let folder = path.parent().unwrap_or(Path::new(""));
        let file =
            tempfile::Builder::new().prefix(".exrkit-").suffix(".tmp").make_in(folder, create)?;
        permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
        Ok(Self::Temporary(file, path))
    }

    fn file(&mut self) -> &mut dyn WriteSeek {
        match self {
            Self::Temporary(file, _) => file.as_file_mut(),
            Self::Direct(writer) => writer,
            Self::Held(file, _) => file,
        }
    }
}

impl Write for Store<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

impl<'a> Output<'a> {
    pub fn open(sink: Sink<'a>) -> Result<Self> {
        let name = sink.name();
        let failed = |error| Error::from(error).in_file(&name);
        let mut store = match sink.0 {
            Target::Path(path) => Store::for_path(path).map_err(failed)?,
            Target::Seekable(writer) => Store::Direct(writer),
            Target::Stream(writer) => Store::held(writer),
        };
        let start = store.file().stream_position().map_err(failed)?;
        Ok(Self { writer: BufWriter::new(store), start, length: 0, name })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        self.writer.write_all(bytes).map_err(|error| Error::from(error).in_file(&self.name))
    }

    /// Overwrites the start of the file with the pieces of `head`, and puts the file in its place.
    pub fn commit<'h>(self, head: impl IntoIterator<Item = &'h [u8]>) -> Result<()> {
        let Self { writer, start, length, name } = self;
        let finish = || {
            let mut store = writer.into_inner()?;
            store.file().seek(SeekFrom::Start(start))?;
            head.into_iter().try_for_each(|piece| store.write_all(piece))?;
            store.file().seek(SeekFrom::Start(start + length))?;
            match store {
                Store::Temporary(file, path) => {
                    file.persist(path).map(drop).map_err(|failed| failed.error)
                }
                Store::Direct(mut writer) => writer.flush(),
                Store::Held(mut file, mut stream) => {
                    file.rewind()?;
                    io::copy(&mut io::BufReader::with_capacity(1 << 18, file), &mut stream)?;
                    stream.flush()
                }
            }
        };
        finish().map_err(|error: io::Error| Error::from(error).in_file(&name))
    }
}
