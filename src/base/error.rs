//! The one error type: a kind that tells a program what to do, and a message for a person.

use std::{fmt, io};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who or what is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system failed to read or write.
    Io,
    /// The file is damaged, or is not OpenEXR.
    Invalid,
    /// The file is legal, but needs something that this build lacks.
    Unsupported,
    /// A size is above a limit, or memory ran out.
    Limit,
    /// The caller asked for something impossible, such as a channel that does not exist.
    Argument,
    /// The progress callback asked to stop.
    Cancelled,
}

/// A failure. Its message says where, what was found and what was allowed.
///
/// ```text
/// part "beauty", chunk 12: 9000 bytes declared, but the file ends after 412
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    io: Option<io::Error>,
}

impl Error {
    /// Who or what is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operating system's error, if the kind is [`ErrorKind::Io`].
    pub fn as_io(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), io: None }))
    }

    /// Puts the place where it happened in front of the message.
    #[cold]
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// The same, with the path of the file in front if it has one.
    pub(crate) fn in_file(self, path: &str) -> Self {
        if path.is_empty() || self.kind() == ErrorKind::Cancelled { self } else { self.at(path) }
    }

    /// For a rule that files and callers share, when it is the caller who broke it.
    pub(crate) fn into_argument_error(mut self) -> Self {
        if self.0.kind == ErrorKind::Invalid {
            self.0.kind = ErrorKind::Argument;
        }
        self
    }

    /// Puts advice after the message.
    #[cold]
    pub(crate) fn advise(mut self, advice: &str) -> Self {
        self.0.message = format!("{}; {advice}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// The message already holds the text of the I/O error, so it is not a `source` as well.
impl std::error::Error for Error {}

impl From<io::Error> for Error {
    #[cold]
    fn from(error: io::Error) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Io, message: error.to_string(), io: Some(error) }))
    }
}

/// Keeps the message, and the kind of an error of the operating system.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Invalid | ErrorKind::Limit => io::ErrorKind::InvalidData,
            ErrorKind::Unsupported => io::ErrorKind::Unsupported,
            ErrorKind::Argument => io::ErrorKind::InvalidInput,
            _ => error.as_io().map_or(io::ErrorKind::Other, io::Error::kind),
        };
        Self::new(kind, error)
    }
}

/// Makes an [`Error`] of the named kind: `error!(Invalid, "found {n}, but at most 3 fit")`.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::error::Error::new($crate::base::error::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] of the named kind unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::base::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};

/// Names for a message: the first few, separated by commas.
pub(crate) fn listing<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const MOST_SHOWN: usize = 64;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(MOST_SHOWN).map(|item| item.to_string()).collect();
    match (shown.is_empty(), items.count()) {
        (true, _) => "none".into(),
        (false, 0) => shown.join(", "),
        (false, more) => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_one_word_and_gains_context() {
        assert_eq!(size_of::<Result<()>>(), size_of::<usize>());
        let error = error!(Invalid, "{} bytes", 3).at("chunk 1").advise("try again");
        assert_eq!(error.to_string(), "chunk 1: 3 bytes; try again");
        assert_eq!(error.kind(), ErrorKind::Invalid);
    }
}
