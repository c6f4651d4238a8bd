//! Where a file's bytes come from and go to.

mod cursor;
mod sink;
mod source;
mod spool;

pub(crate) use cursor::Cursor;
pub(crate) use sink::Output;
pub use sink::Sink;
pub(crate) use source::Input;
pub use source::Source;

/// Implements `From` for the ways to spell a path.
macro_rules! from_paths {
    ($target:ident, $make:expr) => {
        $crate::io::from_paths!($target, $make, &str, &String, String, &Path, &PathBuf, PathBuf);
    };
    ($target:ident, $make:expr, $($path:ty),+) => {$(
        impl From<$path> for $target<'_> {
            fn from(path: $path) -> Self {
                Self($make(PathBuf::from(path)))
            }
        }
    )+};
}
use from_paths;
