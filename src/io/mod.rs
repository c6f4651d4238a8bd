//! Where a file's bytes come from and go to.

mod cursor;
mod fetched;
mod input;
mod open_sink;
mod path;
mod read_at;
mod sink;
mod source;
mod spool;
mod stash;
mod temporary;

pub(crate) use cursor::Cursor;
pub use fetched::Fetched;
pub(crate) use input::{Input, WORTH_A_REQUEST, WORTH_A_SYSTEM_CALL};
pub(crate) use open_sink::OpenSink;
pub use read_at::ReadAt;
pub use sink::Sink;
pub(crate) use source::FileUse;
pub use source::Source;
pub(crate) use stash::Stash;
pub use temporary::TemporaryFiles;

/// Implements `From` for the ways to spell a path.
macro_rules! from_paths {
    ($target:ident, $make:expr) => {
        $crate::io::from_paths!($target, $make, &str, &String, String, &Path, &PathBuf, PathBuf);
    };
    ($target:ident, $make:expr, $($path:ty),+) => {$(
        impl From<$path> for $target<'_> {
            fn from(path: $path) -> Self {
                Self(($make)(PathBuf::from(path)))
            }
        }
    )+};
}
use from_paths;
