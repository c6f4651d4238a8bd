//! Pieces of a file that were fetched before they are decoded.

use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;

/// Pieces of a file that the caller has fetched, for a selection to decode; see
/// [`Selection::byte_ranges`](crate::Selection::byte_ranges). Cloning shares the bytes.
#[derive(Clone, Default)]
pub struct Fetched(
    /// By their positions. None lies inside another, so their ends ascend too.
    BTreeMap<u64, Bytes>,
);

impl Fetched {
    /// No pieces.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the bytes that start at `position` in the file. Pieces may be cut in any way, come in any
    /// order and overlap.
    pub fn insert(&mut self, position: u64, bytes: impl Into<Bytes>) {
        let bytes = bytes.into();
        if self.bytes_from(position).len() >= bytes.len() {
            return;
        }
        let end_of = |start: u64, piece: &Bytes| start.saturating_add(piece.len() as u64);
        let end = end_of(position, &bytes);
        self.0
            .extract_if(position..end, |&start, piece| end_of(start, piece) <= end)
            .for_each(drop);
        self.0.insert(position, bytes);
    }

    /// The most bytes from `position` on that one piece has.
    fn bytes_from(&self, position: u64) -> &[u8] {
        let piece = self.0.range(..=position).next_back();
        let rest =
            piece.and_then(|(&start, piece)| piece.get(usize::try_from(position - start).ok()?..));
        rest.unwrap_or_default()
    }

    /// Fills the buffer from `position` on, if the pieces have all of that.
    pub(crate) fn copy_to(&self, mut position: u64, mut buffer: &mut [u8]) -> bool {
        while !buffer.is_empty() {
            let bytes = self.bytes_from(position);
            if bytes.is_empty() {
                return false;
            }
            let count = bytes.len().min(buffer.len());
            buffer[..count].copy_from_slice(&bytes[..count]);
            buffer = &mut buffer[count..];
            position += count as u64;
        }
        true
    }
}

/// From pairs of a position and the bytes that start there.
impl<B: Into<Bytes>> FromIterator<(u64, B)> for Fetched {
    fn from_iter<I: IntoIterator<Item = (u64, B)>>(pieces: I) -> Self {
        let mut fetched = Self::new();
        pieces.into_iter().for_each(|(position, bytes)| fetched.insert(position, bytes));
        fetched
    }
}

impl fmt::Debug for Fetched {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bytes: usize = self.0.values().map(Bytes::len).sum();
        write!(f, "Fetched({} pieces, {bytes} bytes)", self.0.len())
    }
}
