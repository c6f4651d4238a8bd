//! Bytes that have to be kept for a while: in memory, and in a temporary file once they are many.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use crate::base::error::{Error, Result, ensure};
use crate::base::memory::reserve;

/// How many bytes stay in memory where there is a file to move them to.
const IN_MEMORY: u64 = 24 << 20;

pub(crate) struct Stash {
    /// The older bytes, and their number.
    file: Option<File>,
    in_file: u64,
    /// The newer bytes.
    memory: Vec<u8>,
    /// The most bytes in memory where no file can be made.
    limit: u64,
}

impl Stash {
    pub fn new(limit: u64) -> Self {
        Self { file: None, in_file: 0, memory: Vec::new(), limit }
    }

    pub fn len(&self) -> u64 {
        self.in_file + self.memory.len() as u64
    }

    /// Appends the next `count` bytes of a reader, or as many as it has, and returns their number.
    pub fn append(&mut self, reader: impl Read, count: usize) -> Result<usize> {
        // What was refused once must not grow when the caller tries again.
        self.make_room()?;
        reserve(&mut self.memory, count)?;
        let count = reader.take(count as u64).read_to_end(&mut self.memory)?;
        self.make_room().map(|()| count)
    }

    /// Moves the bytes in memory to the file, if they are too many.
    fn make_room(&mut self) -> Result<()> {
        let (held, limit) = (self.memory.len() as u64, self.limit);
        if held <= IN_MEMORY.min(limit) {
            return Ok(());
        }
        // On WebAssembly, even asking for the folder of temporary files panics.
        if self.file.is_none() && !cfg!(target_family = "wasm") {
            self.file = tempfile::tempfile().ok();
        }
        let Some(file) = &mut self.file else {
            ensure!(
                held <= limit,
                Limit,
                "too large: {held} bytes of a stream must stay in memory, since no temporary file can be made, but the limit is {limit}"
            );
            return Ok(());
        };
        let stored =
            file.seek(SeekFrom::Start(self.in_file)).and_then(|_| file.write_all(&self.memory));
        stored.map_err(|error| {
            let folder = std::env::temp_dir();
            Error::from(error).at(format_args!("a temporary file in {}", folder.display()))
        })?;
        self.in_file += held;
        self.memory.clear();
        Ok(())
    }

    pub fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let older = self.in_file.saturating_sub(offset).min(buffer.len() as u64);
        let (older, newer) = buffer.split_at_mut(older as usize);
        if let Some(file) = self.file.as_mut().filter(|_| !older.is_empty()) {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(older)?;
        }
        self.memory_from(offset).read_exact(newer)
    }

    /// Writes out all bytes from `offset` on.
    pub fn copy_to(&mut self, offset: u64, writer: &mut dyn Write) -> io::Result<()> {
        if let Some(file) = &mut self.file {
            file.seek(SeekFrom::Start(offset))?;
            let older = file.take(self.in_file.saturating_sub(offset));
            io::copy(&mut BufReader::with_capacity(1 << 18, older), writer)?;
        }
        writer.write_all(self.memory_from(offset))
    }

    /// Those of the bytes from `offset` on that are in memory.
    fn memory_from(&self, offset: u64) -> &[u8] {
        self.memory.get(offset.saturating_sub(self.in_file) as usize..).unwrap_or_default()
    }

    /// Forgets the first `count` bytes and returns `true`, unless some in the file would be left.
    pub fn discard(&mut self, count: u64) -> bool {
        let Some(from_memory) = count.checked_sub(self.in_file) else { return false };
        self.memory.drain(..from_memory as usize);
        self.in_file = 0;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_in_the_file_are_discarded_only_all_at_once_and_the_file_is_used_again() {
        let rest = |stash: &mut Stash| {
            let mut bytes = Vec::new();
            stash.copy_to(0, &mut bytes).map(|()| bytes).unwrap()
        };
        let mut stash = Stash::new(3);
        stash.append(&b"abcde"[..], 5).and(stash.append(&b"fg"[..], 2)).unwrap();
        assert!(!stash.discard(4));
        assert_eq!(rest(&mut stash), b"abcdefg");
        assert!(stash.discard(6));
        assert_eq!(rest(&mut stash), b"g");
        stash.append(&b"hij"[..], 3).unwrap();
        assert_eq!(rest(&mut stash), b"ghij");
    }
}
