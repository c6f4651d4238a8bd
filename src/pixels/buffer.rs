//! Storage without a sample type.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use bytemuck::allocation::try_cast_vec;
use bytes::Bytes;

use crate::base::error::{Result, ensure};
use crate::base::memory::{with_capacity, zeroed};
use crate::pixels::sample::{Element, SampleType};

/// Memory that channels share. It has no sample type: each [`Channel`](crate::Channel) has its own.
///
/// It is either a `Vec`, whose allocation moves in and [out](Self::try_into_vec), or read-only [`Bytes`]
/// that belong to someone else, such as a file mapping. Cloning shares it.
///
/// ```
/// let motion = exrkit::Buffer::from(vec![0.5f32, -1.0, 2.0, 0.0]);
/// assert_eq!(motion.as_slice::<[f32; 2]>()?, [[0.5, -1.0], [2.0, 0.0]]);
/// assert!(motion.as_slice::<[f32; 3]>().is_err());
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer {
    storage: Storage,
    /// The bytes at the start of a `Vec` that are not part of the buffer; see [`lead`].
    lead: usize,
}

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
        match &self.storage {
            Storage::Narrow(words) => &bytemuck::cast_slice(words)[self.lead..],
            Storage::Wide(words) => &bytemuck::cast_slice(words)[self.lead..],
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
        matches!(self.storage, Storage::ReadOnly(_))
    }

    /// Gives the allocation away, and makes no other.
    ///
    /// Large planes after a layer's eighth start a little way into their allocation, for the sake of
    /// the processor's cache. Their samples are moved to its start. All others stay where they are.
    ///
    /// # Errors
    /// Returns the buffer intact if it is shared or read-only, or `T` has another alignment or does
    /// not divide it.
    pub fn try_into_vec<T: Element>(self) -> Result<Vec<T>, Self> {
        fn take<W: Pod, T: Pod>(words: Arc<Vec<W>>, lead: usize) -> Result<Vec<T>, Arc<Vec<W>>> {
            let words = Arc::try_unwrap(words)?;
            let mut elements = try_cast_vec(words).map_err(|(_, words)| Arc::new(words))?;
            elements.drain(..lead.checked_div(size_of::<T>()).unwrap_or(0));
            Ok(elements)
        }
        let Self { storage, lead } = self;
        match storage {
            other if !lead.is_multiple_of(size_of::<T>()) => Err(other),
            Storage::Narrow(words) => take(words, lead).map_err(Storage::Narrow),
            Storage::Wide(words) => take(words, lead).map_err(Storage::Wide),
            read_only => Err(read_only),
        }
        .map_err(|storage| Self { storage, lead })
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

    /// Zeros for the channel with this index in its layer.
    pub(crate) fn zeroed(index: usize, sample_type: SampleType, samples: usize) -> Result<Self> {
        let lead = lead(index, sample_type, samples);
        let words = samples.saturating_add(lead / sample_type.size());
        let storage = match sample_type.size() {
            2 => Storage::Narrow(zeroed(words)?.into()),
            _ => Storage::Wide(zeroed(words)?.into()),
        };
        Ok(Self { storage, lead })
    }

    /// The same, but empty, with room to [grow](Self::resize_in_place) to this many samples.
    pub(crate) fn with_capacity(
        index: usize,
        sample_type: SampleType,
        samples: usize,
    ) -> Result<Self> {
        let lead = lead(index, sample_type, samples);
        let words = samples.saturating_add(lead / sample_type.size());
        let storage = match sample_type.size() {
            2 => Storage::Narrow(with_capacity(words)?.into()),
            _ => Storage::Wide(with_capacity(words)?.into()),
        };
        let mut buffer = Self { storage, lead };
        buffer.resize_in_place(sample_type, 0);
        Ok(buffer)
    }

    /// Where a byte of the buffer lies among its words, in bytes.
    pub(crate) fn offset_in_words(&self, offset: usize) -> usize {
        self.lead + offset
    }

    pub(crate) fn word_size(&self) -> usize {
        match self.storage {
            Storage::Narrow(_) => 2,
            Storage::Wide(_) => 4,
            Storage::ReadOnly(_) => 1,
        }
    }

    /// The words with their lead, if it owns 16-bit ones; otherwise none.
    #[inline(always)]
    pub(crate) fn narrow_words(&self) -> &[u16] {
        if let Storage::Narrow(words) = &self.storage { words } else { &[] }
    }

    /// The same for 32 bits.
    #[inline(always)]
    pub(crate) fn wide_words(&self) -> &[u32] {
        if let Storage::Wide(words) = &self.storage { words } else { &[] }
    }

    /// The bytes, if nobody else can see them.
    pub(crate) fn unique_bytes(&mut self) -> Option<&mut [u8]> {
        let bytes: &mut [u8] = match &mut self.storage {
            Storage::Narrow(words) => bytemuck::cast_slice_mut(Arc::get_mut(words)?),
            Storage::Wide(words) => bytemuck::cast_slice_mut(Arc::get_mut(words)?),
            Storage::ReadOnly(_) => return None,
        };
        Some(&mut bytes[self.lead..])
    }

    /// The bytes that it has room for, if it is a `Vec`.
    pub(crate) fn capacity(&self) -> usize {
        match &self.storage {
            Storage::Narrow(words) => words.capacity() * size_of::<u16>() - self.lead,
            Storage::Wide(words) => words.capacity() * size_of::<u32>() - self.lead,
            Storage::ReadOnly(_) => 0,
        }
    }

    /// The buffer, if this was the last share of a `Vec`. Of threads that give up their shares at the same
    /// time, exactly one gets it.
    pub(crate) fn into_last_share(self) -> Option<Self> {
        let storage = match self.storage {
            Storage::Narrow(words) => Storage::Narrow(Arc::into_inner(words)?.into()),
            Storage::Wide(words) => Storage::Wide(Arc::into_inner(words)?.into()),
            Storage::ReadOnly(_) => return None,
        };
        Some(Self { storage, ..self })
    }

    /// Adds zeros or drops samples, if the memory is its own and has the room.
    pub(crate) fn resize_in_place(&mut self, sample_type: SampleType, samples: usize) -> bool {
        fn resize<W: Pod>(words: &mut Arc<Vec<W>>, bytes: usize) -> bool {
            let length = bytes.div_ceil(size_of::<W>());
            let fitting = Arc::get_mut(words).filter(|words| length <= words.capacity());
            fitting.map(|words| words.resize(length, W::zeroed())).is_some()
        }
        let bytes = samples.saturating_mul(sample_type.size()).saturating_add(self.lead);
        match &mut self.storage {
            Storage::Narrow(words) if sample_type.size() == 2 => resize(words, bytes),
            Storage::Wide(words) => resize(words, bytes),
            _ => false,
        }
    }
}

/// The bytes to leave unused before the samples of the channel with this index in its layer.
///
/// Allocators start every large block at the same place in a page, so the samples of one pixel would
/// all fall into one set of the processor's cache, which has eight lines. With 20 channels that
/// makes going pixel by pixel 60% slower. So later planes start some lines further on.
fn lead(index: usize, sample_type: SampleType, samples: usize) -> usize {
    const LINES_IN_A_SET: usize = 8;
    const LARGE: usize = 128 << 10;
    const PAGE: usize = 4096;
    /// Three lines, so that those which the processor fetches ahead do not collide either.
    const STEP: usize = 3 * 64;
    if index < LINES_IN_A_SET || samples < LARGE / sample_type.size() {
        return 0;
    }
    STEP * (1 + index % (PAGE / STEP))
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
        Self { storage: Storage::ReadOnly(bytes), lead: 0 }
    }
}

/// Never copies. A `Vec<u8>` becomes read-only, since its alignment is a matter of luck.
impl<T: Element> From<Vec<T>> for Buffer {
    fn from(elements: Vec<T>) -> Self {
        use bytemuck::allocation::cast_vec;
        let storage = match align_of::<T>() {
            1 => Storage::ReadOnly(cast_vec::<T, u8>(elements).into()),
            2 => Storage::Narrow(cast_vec(elements).into()),
            _ => Storage::Wide(cast_vec(elements).into()),
        };
        Self { storage, lead: 0 }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.is_read_only() { "read-only " } else { "" };
        write!(f, "Buffer({} {kind}bytes)", self.as_bytes().len())
    }
}
