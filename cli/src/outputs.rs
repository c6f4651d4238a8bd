//! The files that one run of the command writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

use exrkit::{Sink, TemporaryFiles};

use crate::console::{lock, printable};
use crate::error::Result;
use crate::signals;

pub struct Outputs {
    /// Names that come from parts are known only when their frame runs, so they could not be compared beforehand.
    taken: Mutex<HashSet<PathBuf>>,
    temporary_files: TemporaryFiles,
    watches_signals: Once,
}

impl Outputs {
    pub fn new() -> Self {
        Self {
            taken: Mutex::default(),
            temporary_files: TemporaryFiles::new(),
            watches_signals: Once::new(),
        }
    }

    /// A sink that leaves nothing behind on a signal. No file gets a second one.
    pub fn sink(&self, path: &Path) -> Result<Sink<'static>> {
        let sink = Sink::from(path).tracked_by(&self.temporary_files);
        if sink.destination().is_some_and(|file| !lock(&self.taken).insert(file)) {
            return Err(
                format!("{} is written by another frame or part too", printable(path)).into()
            );
        }
        // Until there is a file to remove, a signal can end the command as it ends any.
        self.watches_signals.call_once(|| signals::remove_on_exit(self.temporary_files.clone()));
        Ok(sink)
    }
}

/// The file that is at a path now, however that is spelled. It is found even through a folder that `--create-dirs`
/// has yet to make.
pub fn existing_file(path: &Path) -> Option<PathBuf> {
    // A descriptor such as `/dev/stdin` is no destination, but may stand for a file.
    let file = Sink::from(path).destination().or_else(|| path.canonicalize().ok())?;
    file.is_file().then_some(file)
}
