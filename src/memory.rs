//! Allocation that fails with an error instead of an abort.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Zeroable;

use crate::error::{Error, Result, error};

#[cold]
fn exhausted<T>(len: usize) -> Error {
    error!(Limit, "too large: cannot allocate {} bytes", len as u128 * size_of::<T>() as u128)
}

/// `len` zeros. Large ones are fresh pages, which cost nothing until they are written.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| exhausted::<T>(len))
}

/// Tells the allocator that blocks of this many bytes in all are about to be taken, and will be
/// freed together.
///
/// glibc keeps as much freed memory as twice the largest block that it has seen freed, up to 64 MiB,
/// and returns the rest to the system. A frame of several planes exceeds that, so each frame of a
/// sequence would pay a page fault per 4 KiB, which costs more than most codecs. Freeing one block
/// of the frame's size, never touched, gets the planes treated like one interleaved buffer.
///
/// Returns whether they are likely to be such memory, because a frame as large has come before.
pub(crate) fn announce(bytes: usize) -> bool {
    const LARGEST_HEEDED: usize = (32 << 20) - (64 << 10);
    static LARGEST_SO_FAR: AtomicUsize = AtomicUsize::new(1 << 20);
    if !cfg!(target_env = "gnu") {
        return false;
    }
    let heeded = bytes.min(LARGEST_HEEDED);
    if LARGEST_SO_FAR.fetch_max(heeded, Ordering::Relaxed) >= heeded {
        return bytes <= 2 * LARGEST_HEEDED;
    }
    std::hint::black_box(with_capacity::<u8>(heeded).ok());
    false
}

/// An empty list with room for exactly `len` elements.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    vec.try_reserve_exact(len).map_err(|_| exhausted::<T>(len)).map(|()| vec)
}

/// Makes room for `more` elements.
pub(crate) fn reserve<T>(vec: &mut Vec<T>, more: usize) -> Result<()> {
    vec.try_reserve(more).map_err(|_| exhausted::<T>(more))
}

/// Appends bytes, and gives their number.
pub(crate) fn append(vec: &mut Vec<u8>, bytes: &[u8]) -> Result<usize> {
    reserve(vec, bytes.len())?;
    vec.extend_from_slice(bytes);
    Ok(bytes.len())
}

/// `len` elements of a buffer that is kept from call to call. Their values are left-overs.
#[inline]
pub(crate) fn scratch<T: Zeroable>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        // Headroom, so that sizes that creep upwards do not allocate each time.
        let room = len.max(buffer.len() + buffer.len() / 2);
        *buffer = Vec::new();
        *buffer = zeroed(room)?;
    }
    Ok(&mut buffer[..len])
}

/// Empties a list of borrows and hands its allocation to a list with another lifetime.
pub(crate) fn recycle<A, B>(mut list: Vec<A>) -> Vec<B> {
    const { assert!(size_of::<A>() == size_of::<B>() && align_of::<A>() == align_of::<B>()) };
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}
