//! An open source. All kinds are read by position, so that threads can share them.

use std::io::{self, Read};

use bytes::Bytes;

use super::ReadAt;
use crate::base::error::{Result, error};

/// Reading this many bytes costs about as much as making one more system call.
pub(crate) const WORTH_A_SYSTEM_CALL: usize = 4096;

/// The same for a request over a network. It holds the headers of nearly every file.
pub(crate) const WORTH_A_REQUEST: usize = 64 << 10;

pub(crate) trait Input: Send + Sync {
    /// The file's length, or `end` if that is less.
    fn length_up_to(&self, end: u64) -> Result<u64>;

    /// Fills the buffer from a range that `length_up_to` has shown to exist.
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> Result<()>;

    /// The whole file, if it is in memory.
    fn as_slice(&self) -> Option<&[u8]> {
        None
    }

    /// The same, if it can outlive the reader.
    fn as_shared(&self) -> Option<&Bytes> {
        None
    }

    /// How many bytes to take at once while reading small fields. With 0, only those that are needed.
    fn read_ahead(&self) -> usize {
        WORTH_A_SYSTEM_CALL
    }

    /// See [`ReadAt::is_costly`].
    fn is_costly(&self) -> bool {
        false
    }

    /// Whether looking far ahead costs time and space.
    fn is_stream(&self) -> bool {
        false
    }

    /// Promises that nothing before `position` will be read again.
    fn release(&self, _position: u64) {}
}

impl dyn Input + '_ {
    /// Fails unless the file holds `count` bytes at `position`.
    pub(crate) fn require(&self, position: u64, count: u64) -> Result<()> {
        let length = self.length_up_to(position.saturating_add(count))?;
        match length.checked_sub(position) {
            Some(left) if left >= count => Ok(()),
            Some(left) => Err(error!(
                Invalid,
                "{count} bytes are needed at byte {position}, but the file ends {left} bytes after that"
            )),
            None => Err(error!(
                Invalid,
                "it should be at byte {position}, but the file ends at {length}"
            )),
        }
    }
}

/// A whole file in memory, and the same bytes again if they can be shared.
pub(super) struct Memory<B>(pub B, pub Option<Bytes>);

impl<B: AsRef<[u8]> + Send + Sync> Input for Memory<B> {
    fn length_up_to(&self, end: u64) -> Result<u64> {
        Ok(end.min(self.0.as_ref().len() as u64))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> Result<()> {
        Ok(self.0.as_ref().get(position as usize..).unwrap_or_default().read_exact(buffer)?)
    }

    fn as_slice(&self) -> Option<&[u8]> {
        Some(self.0.as_ref())
    }

    fn as_shared(&self) -> Option<&Bytes> {
        self.1.as_ref()
    }
}

/// A [`ReadAt`], with the answers that it gives once.
pub(super) struct Positioned<R> {
    source: R,
    size: u64,
    is_costly: bool,
}

impl<R: ReadAt> Positioned<R> {
    pub fn new(source: R) -> io::Result<Self> {
        Ok(Self { size: source.size()?, is_costly: source.is_costly(), source })
    }
}

impl<R: ReadAt> Input for Positioned<R> {
    fn length_up_to(&self, end: u64) -> Result<u64> {
        Ok(end.min(self.size))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> Result<()> {
        if buffer.is_empty() { Ok(()) } else { Ok(self.source.read_exact_at(buffer, position)?) }
    }

    fn read_ahead(&self) -> usize {
        if self.is_costly { WORTH_A_REQUEST } else { WORTH_A_SYSTEM_CALL }
    }

    fn is_costly(&self) -> bool {
        self.is_costly
    }
}
