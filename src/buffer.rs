//! Storage without a sample type.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use bytemuck::allocation::try_cast_vec;
use bytes::Bytes;

use crate::error::{Result, ensure};
use crate::memory::{with_capacity, zeroed};
use crate::{Element, SampleType};

/// Memory that channels share. It has no sample type: each [`Channel`](crate::Channel) has its own.
///
/// It is either a `Vec`, which goes in and out without a copy, or read-only [`Bytes`] that belong to
/// someone else, such as a file mapping. Cloning shares it.
///
/// ```
/// let motion = exrkit::Buffer::from(vec![0.5f32, -1.0, 2.0, 0.0]);
/// assert_eq!(motion.as_slice::<[f32; 2]>()?, [[0.5, -1.0], [2.0, 0.0]]);
/// assert!(motion.as_slice::<[f32; 3]>().is_err());
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer(Storage);

/// A `Vec` can only become one with the same alignment, hence two kinds of words.
#[derive(Clone)]
enum Storage {
    Narrow(Arc<Vec<u16>>),
    Wide(Arc<Vec<u32>>),
    ReadOnly(Bytes),
}

impl Buffer {
    /// All of it.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Storage::Narrow(words) => bytemuck::cast_slice(words),
            Storage::Wide(words) => bytemuck::cast_slice(words),
            Storage::ReadOnly(bytes) => bytes,
        }
    }

    /// The same bytes as other elements. This never copies.
    ///
    /// # Errors
    /// If its size or its address does not suit `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        cast(self.as_bytes())
    }

    /// Whether it is someone else's bytes, so that any write copies.
    pub fn is_read_only(&self) -> bool {
        matches!(self.0, Storage::ReadOnly(_))
    }

    /// Gives the allocation away without a copy.
    ///
    /// # Errors
    /// Returns the buffer intact if it is shared or read-only, or `T` has another alignment or does
    /// not divide it.
    pub fn try_into_vec<T: Element>(self) -> Result<Vec<T>, Self> {
        fn take<W: Pod, T: Pod>(words: Arc<Vec<W>>) -> Result<Vec<T>, Arc<Vec<W>>> {
            try_cast_vec(Arc::try_unwrap(words)?).map_err(|(_, words)| Arc::new(words))
        }
        match self.0 {
            Storage::Narrow(words) => take(words).map_err(Storage::Narrow),
            Storage::Wide(words) => take(words).map_err(Storage::Wide),
            read_only => Err(read_only),
        }
        .map_err(Self)
    }

    /// Gives the allocation away, or a copy where it must.
    ///
    /// # Errors
    /// If the size of `T` does not divide it.
    pub fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        self.try_into_vec().or_else(|buffer| {
            let mut copy: Vec<T> = zeroed(count::<T>(buffer.as_bytes())?)?;
            bytemuck::cast_slice_mut(&mut copy).copy_from_slice(buffer.as_bytes());
            Ok(copy)
        })
    }

    pub(crate) fn zeroed(sample_type: SampleType, samples: usize) -> Result<Self> {
        Ok(Self(match sample_type.size() {
            2 => Storage::Narrow(zeroed(samples)?.into()),
            _ => Storage::Wide(zeroed(samples)?.into()),
        }))
    }

    /// An empty one that can [grow](Self::resize_in_place) to this many samples.
    pub(crate) fn with_capacity(sample_type: SampleType, samples: usize) -> Result<Self> {
        Ok(Self(match sample_type.size() {
            2 => Storage::Narrow(with_capacity(samples)?.into()),
            _ => Storage::Wide(with_capacity(samples)?.into()),
        }))
    }

    pub(crate) fn word_size(&self) -> usize {
        match self.0 {
            Storage::Narrow(_) => 2,
            Storage::Wide(_) => 4,
            Storage::ReadOnly(_) => 1,
        }
    }

    /// The words, if it owns 16-bit ones; otherwise none.
    #[inline(always)]
    pub(crate) fn narrow_words(&self) -> &[u16] {
        if let Storage::Narrow(words) = &self.0 { words } else { &[] }
    }

    /// The same for 32 bits.
    #[inline(always)]
    pub(crate) fn wide_words(&self) -> &[u32] {
        if let Storage::Wide(words) = &self.0 { words } else { &[] }
    }

    /// The bytes, if nobody else can see them.
    pub(crate) fn unique_bytes(&mut self) -> Option<&mut [u8]> {
        match &mut self.0 {
            Storage::Narrow(words) => Some(bytemuck::cast_slice_mut(Arc::get_mut(words)?)),
            Storage::Wide(words) => Some(bytemuck::cast_slice_mut(Arc::get_mut(words)?)),
            Storage::ReadOnly(_) => None,
        }
    }

    /// Becomes unique and holds this many samples. If they fit its memory, it keeps those that it has.
    pub(crate) fn reuse(&mut self, sample_type: SampleType, samples: usize) -> Result<()> {
        if !self.resize_in_place(sample_type, samples) {
            *self = Self::zeroed(sample_type, samples)?;
        }
        Ok(())
    }

    /// Adds zeros or drops samples, if the memory is its own and has the room.
    pub(crate) fn resize_in_place(&mut self, sample_type: SampleType, samples: usize) -> bool {
        fn resize<W: Pod>(words: &mut Arc<Vec<W>>, bytes: usize) -> bool {
            let length = bytes.div_ceil(size_of::<W>());
            let fitting = Arc::get_mut(words).filter(|words| length <= words.capacity());
            fitting.map(|words| words.resize(length, W::zeroed())).is_some()
        }
        let bytes = samples.saturating_mul(sample_type.size());
        match &mut self.0 {
            Storage::Narrow(words) if sample_type.size() == 2 => resize(words, bytes),
            Storage::Wide(words) => resize(words, bytes),
            _ => false,
        }
    }
}

fn count<T>(bytes: &[u8]) -> Result<usize> {
    let (length, size) = (bytes.len(), size_of::<T>());
    ensure!(
        size > 0 && length.is_multiple_of(size),
        Argument,
        "{length} bytes are no whole number of {size}-byte elements"
    );
    Ok(length / size)
}

/// A checked view of bytes as other elements.
pub(crate) fn cast<T: Pod>(bytes: &[u8]) -> Result<&[T]> {
    if count::<T>(bytes)? == 0 {
        return Ok(&[]);
    }
    let alignment = align_of::<T>();
    let past = bytes.as_ptr().addr() % alignment;
    ensure!(
        past == 0,
        Argument,
        "the address is {past} past a multiple of {alignment}, but must be on one"
    );
    Ok(bytemuck::cast_slice(bytes))
}

impl Default for Buffer {
    fn default() -> Self {
        Bytes::new().into()
    }
}

impl From<Bytes> for Buffer {
    fn from(bytes: Bytes) -> Self {
        Self(Storage::ReadOnly(bytes))
    }
}

/// Never copies. A `Vec<u8>` becomes read-only, since its alignment is a matter of luck.
impl<T: Element> From<Vec<T>> for Buffer {
    fn from(elements: Vec<T>) -> Self {
        use bytemuck::allocation::cast_vec;
        Self(match align_of::<T>() {
            1 => Storage::ReadOnly(cast_vec::<T, u8>(elements).into()),
            2 => Storage::Narrow(cast_vec(elements).into()),
            _ => Storage::Wide(cast_vec(elements).into()),
        })
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.is_read_only() { "read-only " } else { "" };
        write!(f, "Buffer({} {kind}bytes)", self.as_bytes().len())
    }
}
