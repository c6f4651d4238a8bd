//! Reading by position from a stream that cannot seek.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use super::Input;
use crate::parallel::lock;

const MEMORY: usize = 24 << 20;
const STEP: u64 = 1 << 20;

/// A stream, and those of its bytes that were read and not yet released.
pub(super) struct Spool<R>(Mutex<State<R>>);

struct State<R> {
    /// `None` after its end.
    stream: Option<R>,
    /// The position of the first byte that is kept.
    start: u64,
    /// The older bytes, if there were too many for memory, and their number.
    file: Option<File>,
    in_file: u64,
    /// The newer bytes.
    memory: Vec<u8>,
}

impl<R> Spool<R> {
    pub fn new(stream: R) -> Self {
        Self(Mutex::new(State {
            stream: Some(stream),
            start: 0,
            file: None,
            in_file: 0,
            memory: Vec::new(),
        }))
    }
}

impl<R: Read> State<R> {
    fn end(&self) -> u64 {
        self.start + self.in_file + self.memory.len() as u64
    }

    /// Reads no more than is asked for, since a socket may have no more to give yet.
    fn pull(&mut self, wanted_end: u64) -> io::Result<()> {
        while let (missing @ 1.., Some(stream)) =
            (wanted_end.saturating_sub(self.end()), &mut self.stream)
        {
            if stream.take(missing.min(STEP)).read_to_end(&mut self.memory)? == 0 {
                self.stream = None;
            }
            if self.memory.len() > MEMORY {
                let file = match &mut self.file {
                    Some(file) => file,
                    none => none.insert(tempfile::tempfile()?),
                };
                file.seek(SeekFrom::Start(self.in_file))?;
                file.write_all(&self.memory)?;
                self.in_file += self.memory.len() as u64;
                self.memory.clear();
            }
        }
        Ok(())
    }
}

impl<R: Read + Send> Input for Spool<R> {
    fn length_up_to(&self, end: u64) -> io::Result<u64> {
        let mut state = lock(&self.0);
        state.pull(end)?;
        Ok(end.min(state.end()))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        let state = &mut *lock(&self.0);
        let offset = position.checked_sub(state.start).ok_or_else(|| {
            let advice = "to read a stream twice, set `ReadOptions::keep_stream`";
            io::Error::other(format!("the stream has moved past byte {position}; {advice}"))
        })?;
        let older = state.in_file.saturating_sub(offset).min(buffer.len() as u64);
        let (older, newer) = buffer.split_at_mut(older as usize);
        if let Some(file) = state.file.as_mut().filter(|_| !older.is_empty()) {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(older)?;
        }
        let skipped = offset.saturating_sub(state.in_file) as usize;
        state.memory.get(skipped..).unwrap_or_default().read_exact(newer)
    }

    fn is_stream(&self) -> bool {
        true
    }

    fn release(&self, position: u64) {
        let state = &mut *lock(&self.0);
        if let Some(count) = position.min(state.end()).checked_sub(state.start + state.in_file) {
            state.memory.drain(..count as usize);
            state.start += state.in_file + count;
            state.in_file = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_from_the_file_and_from_memory_until_they_are_released() {
        let bytes: Vec<u8> = (0..MEMORY + (3 << 20)).map(|at| (at % 251) as u8).collect();
        let (spool, mut buffer) = (Spool::new(&bytes[..]), vec![0; 2 << 20]);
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
