//! Allocation that fails with an error instead of an abort.

use bytemuck::Zeroable;

use crate::base::error::{Error, Result, error};

#[cold]
fn exhausted<T>(len: usize) -> Error {
    error!(Limit, "too large: cannot allocate {} bytes", len as u128 * size_of::<T>() as u128)
}

/// `len` zeros. Large ones are fresh pages, which cost nothing until they are written.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| exhausted::<T>(len))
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
