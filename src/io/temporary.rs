//! The file that is written beside a path, and takes its place when it is whole.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::path::{folder_of, followed};
use crate::base::parallel::lock;

/// Knows the temporary files of some [sinks](crate::Sink::tracked_by), for a program that has to end at once, as on a
/// signal. Clones share them.
///
/// A job that fails or is cancelled removes its own temporary files, and needs none of this.
///
/// ```
/// use exrkit::{Sink, TemporaryFiles};
///
/// let temporary_files = TemporaryFiles::new();
/// let sink = Sink::from("never.exr").tracked_by(&temporary_files);
/// temporary_files.remove_all(); // on the thread that waits for signals
/// assert!(sink.write_all(b"too late").is_err());
/// ```
#[derive(Clone, Debug, Default)]
pub struct TemporaryFiles(Arc<Mutex<Tracked>>);

#[derive(Debug, Default)]
struct Tracked {
    paths: HashSet<PathBuf>,
    is_closed: bool,
}

impl TemporaryFiles {
    /// It knows none yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes them all. From then on its sinks make and replace no file, and fail instead.
    pub fn remove_all(&self) {
        let mut tracked = lock(&self.0);
        tracked.is_closed = true;
        for path in tracked.paths.drain() {
            // One that cannot be removed is no reason to leave the others.
            fs::remove_file(path).ok();
        }
    }

    /// Does something that `remove_all` must come wholly before or after.
    fn unless_closed<T>(
        &self,
        change: impl FnOnce(&mut HashSet<PathBuf>) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut tracked = lock(&self.0);
        if tracked.is_closed {
            return Err(io::Error::other("the job was stopped"));
        }
        change(&mut tracked.paths)
    }
}

/// How a path is written.
#[derive(Clone, Default)]
pub(super) struct FileOptions {
    /// Whether to wait for the disk even if no file is replaced.
    pub is_synced: bool,
    pub tracker: TemporaryFiles,
}

/// A file that will take the place of `destination`, and is removed if it is dropped before.
pub(super) struct Temporary {
    pub file: BufWriter<File>,
    path: TrackedPath,
    destination: PathBuf,
    /// That of the file that is there now.
    replaced: Option<Metadata>,
    options: FileOptions,
}

impl Temporary {
    pub fn beside(
        path: &Path,
        replaced: Option<Metadata>,
        options: FileOptions,
    ) -> io::Result<Self> {
        let destination = followed(path);
        let (file, path) = options.tracker.unless_closed(|paths| {
            let (file, path) = new_file_beside(&destination)?;
            paths.insert(path.clone());
            Ok((file, TrackedPath(path, options.tracker.clone())))
        })?;
        if let Some(replaced) = &replaced {
            // A new owner can clear bits of the mode, so that comes second.
            take_owner(&file, replaced);
            file.set_permissions(replaced.permissions())?;
        }
        Ok(Self { file: BufWriter::new(file), path, destination, replaced, options })
    }

    /// Replaces the first `old_head` bytes by `head`, and puts the file in its place.
    pub fn commit(mut self, old_head: u64, head: &[u8]) -> io::Result<()> {
        if old_head == head.len() as u64 {
            self.file.rewind()?;
            self.file.write_all(head)?;
            return self.take_place();
        }
        let mut moved = Self::beside(&self.destination, self.replaced, self.options)?;
        moved.file.write_all(head)?;
        self.file.seek(SeekFrom::Start(old_head))?;
        io::copy(self.file.get_mut(), &mut moved.file)?;
        moved.take_place()
    }

    fn take_place(self) -> io::Result<()> {
        let Self { file, path, destination, options, .. } = self;
        let file = file.into_inner()?;
        // Otherwise the new name could reach the disk before the bytes, and a power cut leave neither version.
        let is_synced = options.is_synced || destination.exists();
        if is_synced {
            unless_unsupported(file.sync_all())?;
        }
        drop(file);
        options
            .tracker
            .unless_closed(|paths| rename(&path.0, &destination).map(|()| paths.remove(&path.0)))?;
        if is_synced { sync_folder(folder_of(&destination)) } else { Ok(()) }
    }
}

/// The path of a temporary file, which is removed with this unless its tracker has let go of it.
struct TrackedPath(PathBuf, TemporaryFiles);

impl Drop for TrackedPath {
    fn drop(&mut self) {
        let Self(path, TemporaryFiles(tracked)) = self;
        let mut tracked = lock(tracked);
        if tracked.paths.remove(path) {
            fs::remove_file(path).ok();
        }
    }
}

fn new_file_beside(destination: &Path) -> io::Result<(File, PathBuf)> {
    // Created like any other file, so that the umask decides rather than `tempfile`'s 0600.
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    let made = tempfile::Builder::new()
        .prefix(".exrkit-")
        .suffix(".tmp")
        .disable_cleanup(true)
        .make_in(folder_of(destination), create);
    made.map(tempfile::NamedTempFile::into_parts).map(|(file, path)| (file, path.to_path_buf()))
}

/// Only root may give a file away, and others only to a group that they are in. What is not allowed stays as it is.
#[cfg(unix)]
fn take_owner(file: &File, replaced: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, None, Some(replaced.gid())).ok();
    fchown(file, Some(replaced.uid()), None).ok();
}

#[cfg(not(unix))]
fn take_owner(_: &File, _: &Metadata) {}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let renamed = fs::rename(from, to);
    if !cfg!(windows) || renamed.is_ok() || !to.is_file() {
        return renamed;
    }
    // On FAT, on network shares and in older versions, Windows replaces no file that is open, as the input of an edit
    // in place is. But it lets such a file be moved away, and deletes it once it is closed.
    let aside = from.with_extension("old");
    fs::rename(to, &aside).or(renamed)?;
    fs::rename(from, to).or_else(|error| fs::rename(&aside, to).and(Err(error)))?;
    fs::remove_file(&aside).ok();
    Ok(())
}

/// Windows cannot open a folder as a file, nor can anyone who may write to it but not list it.
fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder).map_or(Ok(()), |folder| unless_unsupported(folder.sync_all()))
}

/// Some network and virtual file systems cannot sync, and can be written all the same.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    synced.or_else(|error| match error.kind() {
        InvalidInput | Unsupported => Ok(()),
        _ => Err(error),
    })
}
