//! The library's errors and warnings as those of `exrkit._errors`.

use std::{fmt, io};

use exrkit::{Error, ErrorKind, Warning, WarningKind};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::shutdown::run_python;
use crate::values::region_of;

/// Turns a result of the library into one for Python.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for exrkit::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| exception(py, &error)))
    }
}

/// The error for a mistake of the caller's that the library does not get to see.
pub fn argument_error(message: impl fmt::Display) -> PyErr {
    Python::attach(|py| new_exception(py, "ArgumentError", &message.to_string(), None))
}

/// The library's advice names the flags of the command.
fn in_pythons_words(message: impl fmt::Display) -> String {
    const ARGUMENTS: [(&str, &str); 6] = [
        ("(--recover)", "(recover=True)"),
        ("(--clamp)", "(clamp=True)"),
        ("(--compression, or `set_compression`)", "(compression=...)"),
        ("(--from)", "(source=...)"),
        ("(--role)", "(set_role)"),
        (" (--pad)", ""),
    ];
    ARGUMENTS.iter().fold(message.to_string(), |text, (flag, words)| text.replace(flag, words))
}

fn exception(py: Python, error: &Error) -> PyErr {
    let message = in_pythons_words(error);
    let class = match error.kind() {
        ErrorKind::Io => return file_error(py, &message, error.as_io()),
        ErrorKind::Invalid | ErrorKind::Unsupported => "FormatError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::Argument => "ArgumentError",
        _ => "Error",
    };
    new_exception(py, class, &message, None)
}

fn file_error(py: Python, message: &str, cause: Option<&io::Error>) -> PyErr {
    let raised = cause.and_then(io::Error::get_ref).and_then(|inner| inner.downcast_ref::<PyErr>());
    // `KeyboardInterrupt` and `SystemExit` are no failures of the file object in which they were raised.
    if let Some(raised) = raised.filter(|raised| !raised.is_instance_of::<PyException>(py)) {
        return raised.clone_ref(py);
    }
    let class = match cause.map(io::Error::kind) {
        Some(io::ErrorKind::NotFound) => "_FileNotFoundError",
        Some(io::ErrorKind::PermissionDenied) => "_PermissionError",
        Some(io::ErrorKind::IsADirectory) => "_IsADirectoryError",
        Some(io::ErrorKind::NotADirectory) => "_NotADirectoryError",
        _ => "FileError",
    };
    // The numbers of Windows are not those of `errno`.
    let errno = cause.and_then(io::Error::raw_os_error).filter(|_| cfg!(unix));
    let error = new_exception(py, class, message, errno);
    error.set_cause(py, raised.map(|raised| raised.clone_ref(py)));
    error
}

/// Calls a class or a function of `exrkit._errors`.
fn call<'py>(
    py: Python<'py>,
    name: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    run_python(py, || py.import("exrkit._errors")?.call_method1(name, arguments))
}

fn new_exception(py: Python, class: &str, message: &str, errno: Option<i32>) -> PyErr {
    let made = match errno {
        Some(errno) => call(py, class, (errno, message)),
        None => call(py, class, (message,)),
    };
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// Issues a warning. It fails if the program has turned warnings into errors.
pub fn warn(py: Python, message: impl fmt::Display) -> PyResult<()> {
    call(py, "warn", (in_pythons_words(message),)).map(drop)
}

pub fn warn_of_all(py: Python, warnings: Vec<Warning>) -> PyResult<()> {
    warnings.into_iter().try_for_each(|warning| match warning.kind() {
        WarningKind::Missing { part, level, rect, .. } => {
            let facts = (in_pythons_words(&warning), part, (level.x(), level.y()), region_of(rect));
            call(py, "warn_of_missing_pixels", facts).map(drop)
        }
        _ => warn(py, warning),
    })
}
