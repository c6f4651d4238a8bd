//! Reading by position from a stream that cannot seek.

use std::io::{self, Read};
use std::sync::Mutex;

use super::Input;
use super::stash::Stash;
use crate::base::error::Result;
use crate::base::parallel::lock;

/// The most bytes that are read before the stash may move them to its file.
const STEP: u64 = 1 << 20;

/// A stream, and those of its bytes that were read and not yet released.
pub(super) struct Spool<R>(Mutex<SpoolState<R>>);

struct SpoolState<R> {
    /// `None` after its end.
    stream: Option<R>,
    /// The position of the first byte that is kept.
    start: u64,
    kept: Stash,
}

impl<R> Spool<R> {
    /// `limit` bounds the bytes in memory.
    pub fn new(stream: R, limit: u64) -> Self {
        Self(Mutex::new(SpoolState { stream: Some(stream), start: 0, kept: Stash::new(limit) }))
    }
}

impl<R: Read> SpoolState<R> {
    fn end(&self) -> u64 {
        self.start + self.kept.len()
    }

    /// Reads no more than is asked for, since a socket may have no more to give yet.
    fn pull(&mut self, wanted_end: u64) -> Result<()> {
        while let (missing @ 1.., Some(stream)) =
            (wanted_end.saturating_sub(self.end()), &mut self.stream)
        {
            if self.kept.append(stream, missing.min(STEP) as usize)? == 0 {
                self.stream = None;
            }
        }
        Ok(())
    }
}

impl<R: Read + Send> Input for Spool<R> {
    fn length_up_to(&self, end: u64) -> Result<u64> {
        let mut state = lock(&self.0);
        state.pull(end)?;
        Ok(end.min(state.end()))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> Result<()> {
        let state = &mut *lock(&self.0);
        let offset = position.checked_sub(state.start).ok_or_else(|| {
            let advice = "to read a stream twice, set `ReadOptions::keep_stream`";
            io::Error::other(format!("the stream has moved past byte {position}; {advice}"))
        })?;
        Ok(state.kept.read_at(offset, buffer)?)
    }

    fn read_ahead(&self) -> usize {
        0
    }

    fn is_stream(&self) -> bool {
        true
    }

    fn release(&self, position: u64) {
        let state = &mut *lock(&self.0);
        let count = position.min(state.end()).saturating_sub(state.start);
        if state.kept.discard(count) {
            state.start += count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_from_the_file_and_from_memory_until_they_are_released() {
        const MEMORY: usize = 4 << 20;
        let bytes: Vec<u8> = (0..MEMORY + (3 << 20)).map(|at| (at % 251) as u8).collect();
        let spool = Spool::new(&bytes[..], MEMORY as u64);
        let mut buffer = vec![0; 2 << 20];
        assert_eq!(spool.length_up_to(u64::MAX).unwrap(), bytes.len() as u64);
        for start in [7, MEMORY, MEMORY + (1 << 20)] {
            spool.read_at(start as u64, &mut buffer).unwrap();
            assert!(buffer == bytes[start..][..buffer.len()]);
        }
        let last = bytes.len() - 1;
        spool.release(last as u64);
        spool.read_at(last as u64, &mut buffer[..1]).unwrap();
        assert_eq!(buffer[0], bytes[last]);
        assert!(spool.read_at(7, &mut buffer).unwrap_err().to_string().contains("moved past"));
    }
}
