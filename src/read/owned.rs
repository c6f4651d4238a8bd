//! A selection that keeps its reader alive.

use std::fmt;
use std::sync::Arc;

use super::selection::Choices;
use super::{Reader, Selection};
use crate::base::error::{Result, ensure};

/// A [`Selection`] that owns a share of its reader, so that it can be kept in a struct, sent to a
/// thread and shared. A texture cache would keep one for each texture.
///
/// ```
/// use exrkit::{Layout, OwnedSelection, Reader, Rect};
///
/// let reader = Reader::open("test-images/scene-zip.exr")?;
/// let colour = OwnedSelection::new(reader, |reader| Ok(reader.part(0)?.channels(["R", "G", "B"])))?;
/// let loader = std::thread::spawn(move || {
///     let mut tile = [0.0f32; 16 * 16 * 3];
///     colour.selection().region(Rect::new(32, 16, 16, 16)).read_into(&mut tile, Layout::Interleaved)
/// });
/// loader.join().unwrap()?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
pub struct OwnedSelection {
    reader: Arc<Reader<'static>>,
    part: usize,
    choices: Choices,
}

impl OwnedSelection {
    /// Keeps what `select` selects of a `Reader`, or of an `Arc` of one that others share. Bytes from
    /// [`with_fetched`](Selection::with_fetched) are not kept.
    ///
    /// # Errors
    /// If `select` fails, or returns a selection of another reader.
    pub fn new(
        reader: impl Into<Arc<Reader<'static>>>,
        select: impl for<'r> FnOnce(&'r Reader<'static>) -> Result<Selection<'r>>,
    ) -> Result<Self> {
        let reader = reader.into();
        let Selection { part, choices, .. } = select(&reader)?;
        ensure!(
            std::ptr::eq(part.reader, &*reader),
            Argument,
            "the selection is of another reader"
        );
        Ok(Self { part: part.index, choices, reader })
    }

    /// The selection, to read or to narrow further.
    pub fn selection(&self) -> Selection<'_> {
        let part = self.reader.stored_part(self.part).expect("it was selected before");
        Selection { part, choices: self.choices.clone(), place_in_job: None }
    }

    /// The reader, for its other parts and its warnings.
    pub fn reader(&self) -> &Arc<Reader<'static>> {
        &self.reader
    }
}

impl fmt::Debug for OwnedSelection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("OwnedSelection").field(&self.selection()).finish()
    }
}
