//! Buffered reading of many small fields.

use bytes::Bytes;

use super::Input;
use crate::base::error::Result;
use crate::base::memory::zeroed;

pub(crate) struct Cursor<'a> {
    input: &'a dyn Input,
    position: u64,
    buffer: Vec<u8>,
    buffer_start: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(input: &'a dyn Input) -> Self {
        Self { input, position: 0, buffer: Vec::new(), buffer_start: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn seek(&mut self, position: u64) {
        self.position = position;
    }

    /// The next `count` bytes, or as many as the file has.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        let buffered = self.buffer_start..self.buffer_start + self.buffer.len() as u64;
        if self.position < buffered.start
            || self.position.saturating_add(count as u64) > buffered.end
        {
            let ahead = count.max(self.input.read_ahead());
            let end = self.input.length_up_to(self.position.saturating_add(ahead as u64))?;
            self.buffer_start = self.position.min(end);
            self.buffer.resize((end - self.buffer_start) as usize, 0);
            self.input.read_at(self.buffer_start, &mut self.buffer)?;
        }
        let skipped = (self.position - self.buffer_start).min(self.buffer.len() as u64);
        let ahead = &self.buffer[skipped as usize..];
        Ok(&ahead[..count.min(ahead.len())])
    }

    /// The next `count` bytes, which must be few.
    pub fn take(&mut self, count: usize) -> Result<&[u8]> {
        self.input.require(self.position, count as u64)?;
        self.peek(count)?;
        let skipped = (self.position - self.buffer_start) as usize;
        self.position += count as u64;
        Ok(&self.buffer[skipped..][..count])
    }

    /// The next `count` bytes, allocated only once the file is known to hold them.
    pub fn take_owned(&mut self, count: usize) -> Result<Bytes> {
        if count <= self.input.read_ahead() {
            return self.take(count).map(Bytes::copy_from_slice);
        }
        self.input.require(self.position, count as u64)?;
        let mut bytes = zeroed(count)?;
        self.input.read_at(self.position, &mut bytes)?;
        self.position += count as u64;
        Ok(bytes.into())
    }
}
