//! Sources and sinks: paths, `bytes`, and the wrappers that `exrkit._io` puts around buffers and file objects.

use std::io;
use std::path::PathBuf;

use exrkit::{Bytes, ReadAt, Sink, Source};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::shutdown::run_python;

#[derive(FromPyObject)]
pub enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
    Positioned {
        /// Takes a position and a length, and returns just so many bytes.
        read_at: Py<PyAny>,
        size: u64,
    },
    Stream {
        /// Takes a length, and returns up to so many bytes.
        read: Py<PyAny>,
    },
}

impl Input {
    pub fn into_source(self) -> Source<'static> {
        match self {
            Self::Bytes(bytes) => Bytes::from_owner(bytes).into(),
            Self::Path(path) => path.into(),
            Self::Positioned { read_at, size } => Source::positioned(Positioned { read_at, size }),
            Self::Stream { read } => Source::stream(Stream(read)),
        }
    }
}

#[derive(FromPyObject)]
pub enum Output {
    Path(PathBuf),
    Stream {
        /// Takes bytes, and writes them all.
        write: Py<PyAny>,
    },
}

impl Output {
    /// A file object gets the file at the end. It need not seek, and a job that fails leaves nothing in it.
    pub fn sink(&self) -> Sink<'_> {
        match self {
            Self::Path(path) => path.into(),
            Self::Stream { write } => Sink::stream(Write(write)),
        }
    }
}

/// Calls into Python from any of the library's threads. An exception travels inside the error.
fn in_python<T>(call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    let outcome = Python::try_attach(|py| run_python(py, || call(py)).map_err(io::Error::other));
    outcome.unwrap_or_else(|| Err(io::Error::other("the interpreter is shutting down")))
}

struct Positioned {
    read_at: Py<PyAny>,
    size: u64,
}

impl ReadAt for Positioned {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        let bytes = returned_bytes(|py| self.read_at.call1(py, (position, buffer.len())))?;
        io::Read::read_exact(&mut &bytes[..], buffer)
    }

    /// Every request has to wait for the GIL, and may go over a network.
    fn is_costly(&self) -> bool {
        true
    }
}

struct Stream(Py<PyAny>);

impl io::Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = returned_bytes(|py| self.0.call1(py, (buffer.len(),)))?;
        io::Read::read(&mut &bytes[..], buffer)
    }
}

fn returned_bytes(call: impl FnOnce(Python) -> PyResult<Py<PyAny>>) -> io::Result<PyBackedBytes> {
    in_python(|py| Ok(call(py)?.extract(py)?))
}

struct Write<'a>(&'a Py<PyAny>);

impl io::Write for Write<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        in_python(|py| self.0.call1(py, (PyBytes::new(py, bytes),)).map(|_| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
