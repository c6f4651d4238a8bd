//! Little-endian fields, taken from the front of a slice.

use bytemuck::Pod;

use crate::base::error::{Result, ensure, error};

pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let left = self.0.len();
        let taken = self.0.split_off(..count);
        taken.ok_or_else(|| error!(Invalid, "{count} bytes are needed where {left} are left"))
    }

    pub fn get<T: Pod>(&mut self) -> Result<T> {
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// The one value that takes all that is left.
    pub fn only<T: Pod>(&mut self) -> Result<T> {
        let found = self.0.len();
        let needed = size_of::<T>();
        ensure!(found == needed, Invalid, "it has {found} bytes, but its type has {needed}");
        self.get()
    }

    /// Bytes that follow their count.
    pub fn counted(&mut self) -> Result<&'a [u8]> {
        let count = self.get::<u32>()?;
        self.bytes(count as usize)
    }

    /// Bytes that a zero ends.
    pub fn terminated(&mut self) -> Result<&'a [u8]> {
        let end = self.0.iter().position(|&byte| byte == 0);
        let text = self.bytes(end.ok_or_else(|| error!(Invalid, "a name has no end"))?)?;
        self.bytes(1).map(|_| text)
    }
}

pub(crate) fn put<T: Pod>(out: &mut Vec<u8>, value: T) {
    out.extend_from_slice(bytemuck::bytes_of(&value));
}

pub(crate) fn put_counted(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u32);
    out.extend_from_slice(bytes);
}

pub(crate) fn put_terminated(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(bytes);
    out.push(0);
}
