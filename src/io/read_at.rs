//! The trait for sources that are read by position, and its forms for files and seekable readers.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::base::parallel::lock;

/// A file that is read by position, by several threads at once: in an object store, an archive or a
/// virtual file system. [`Source::positioned`](crate::Source::positioned) opens it.
///
/// ```
/// use exrkit::{Image, ReadAt, Source};
///
/// /// A file inside an archive that is in memory.
/// struct Entry<'a> { archive: &'a [u8], start: usize, size: usize }
///
/// impl ReadAt for Entry<'_> {
///     fn size(&self) -> std::io::Result<u64> {
///         Ok(self.size as u64)
///     }
///
///     fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> std::io::Result<()> {
///         buffer.copy_from_slice(&self.archive[self.start + position as usize..][..buffer.len()]);
///         Ok(())
///     }
/// }
///
/// let archive = [&b"index"[..], &std::fs::read("test-images/scene-zip.exr")?].concat();
/// let image = Image::read(Source::positioned(Entry { archive: &archive, start: 5, size: archive.len() - 5 }))?;
/// # Ok::<(), exrkit::Error>(())
/// ```
pub trait ReadAt: Send + Sync {
    /// The file's length in bytes. It is asked for once, when the file is opened.
    ///
    /// # Errors
    /// Any error fails the opening.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` with the bytes from `position` on. The range is never empty, and never
    /// reaches beyond the size.
    ///
    /// # Errors
    /// Any error fails the read, even with recovery. Nothing is tried again.
    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()>;

    /// Whether each request costs far more than a system call, as one over a network does. Chunks are
    /// then fetched before they are decoded, in requests of up to a quarter of
    /// [`bytes_in_flight`](crate::ReadOptions::bytes_in_flight), several at once.
    fn is_costly(&self) -> bool {
        false
    }
}

macro_rules! forward {
    ($($pointer:ty),+) => {$(
        impl<T: ReadAt + ?Sized> ReadAt for $pointer {
            fn size(&self) -> io::Result<u64> {
                T::size(self)
            }

            fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
                T::read_exact_at(self, buffer, position)
            }

            fn is_costly(&self) -> bool {
                T::is_costly(self)
            }
        }
    )+};
}
forward!(&T, Box<T>, Arc<T>);

/// A regular file, as a source that threads can share.
pub(super) fn of_file(file: File) -> io::Result<impl ReadAt> {
    #[cfg(any(unix, windows))]
    return Ok(OpenFile(file));
    #[cfg(not(any(unix, windows)))]
    Locked::new(file)
}

#[cfg(any(unix, windows))]
struct OpenFile(File);

#[cfg(any(unix, windows))]
impl ReadAt for OpenFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    #[cfg(unix)]
    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.0, buffer, position)
            .map_err(explain_shrinking)
    }

    #[cfg(windows)]
    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        /// Windows has no exact form of the call, so this borrows that of `Read`.
        struct At<'a>(&'a File, u64);
        impl Read for At<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                let count = std::os::windows::fs::FileExt::seek_read(self.0, buffer, self.1)?;
                self.1 += count as u64;
                Ok(count)
            }
        }
        At(&self.0, position).read_exact(buffer).map_err(explain_shrinking)
    }
}

/// A regular file that is opened for each read.
pub(super) struct ClosedFile {
    path: PathBuf,
    /// Its length and the time of its last change, when it was first opened.
    stamp: (u64, Option<SystemTime>),
}

impl ClosedFile {
    pub fn new(path: &Path, file: &File) -> io::Result<Self> {
        // The process may change its folder.
        Ok(Self { path: std::path::absolute(path)?, stamp: Self::stamp_of(file)? })
    }

    fn stamp_of(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
        file.metadata().map(|found| (found.len(), found.modified().ok()))
    }
}

impl ReadAt for ClosedFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.stamp.0)
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        let file = File::open(&self.path)?;
        if Self::stamp_of(&file)? != self.stamp {
            return Err(io::Error::other("the file changed while it was read"));
        }
        of_file(file)?.read_exact_at(buffer, position)
    }
}

/// A reader that threads take turns with. The file starts where the reader was.
pub(super) struct Locked<R> {
    reader: Mutex<R>,
    start: u64,
}

impl<R: Seek> Locked<R> {
    pub fn new(mut reader: R) -> io::Result<Self> {
        Ok(Self { start: reader.stream_position()?, reader: Mutex::new(reader) })
    }
}

impl<R: Read + Seek + Send> ReadAt for Locked<R> {
    fn size(&self) -> io::Result<u64> {
        Ok(lock(&self.reader).seek(SeekFrom::End(0))?.saturating_sub(self.start))
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        let mut reader = lock(&self.reader);
        reader.seek(SeekFrom::Start(self.start + position))?;
        reader.read_exact(buffer).map_err(explain_shrinking)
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
