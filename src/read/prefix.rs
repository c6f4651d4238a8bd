//! Opening a file from its first bytes, for callers that do all fetching themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Reader;
use bytes::Bytes;

use crate::base::error::{Result, ensure, error};
use crate::base::memory::append;
use crate::io::{Input, WORTH_A_REQUEST};
use crate::transfer::options::ReadOptions;

/// How far [`Reader::from_prefix`] got.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
#[must_use]
pub enum Opening {
    /// The prefix holds the headers and the offset tables.
    Ready(Reader<'static>),
    /// Append this many more bytes of the file to the prefix, and try again.
    Wants(usize),
}

impl Reader<'static> {
    /// Opens a file of `file_size` bytes from its first ones, without any input or output. This suits
    /// asynchronous code, under any runtime.
    ///
    /// The reader keeps a copy of the prefix. For pixels beyond it, fetch a selection's
    /// [`byte_ranges`](crate::Selection::byte_ranges).
    ///
    /// ```
    /// use exrkit::{Fetched, Layer, Opening, ReadOptions, Reader, Rect};
    /// # async fn get(range: std::ops::Range<u64>) -> Vec<u8> { unimplemented!() }
    ///
    /// async fn load(file_size: u64, region: Rect) -> exrkit::Result<Layer> {
    ///     let mut prefix = Vec::new();
    ///     let reader = loop {
    ///         let end = prefix.len() as u64;
    ///         match Reader::from_prefix(&prefix, file_size, &ReadOptions::new())? {
    ///             Opening::Ready(reader) => break reader,
    ///             Opening::Wants(more) => prefix.extend(get(end..end + more as u64).await),
    ///         }
    ///     };
    ///     let selection = reader.part(0)?.region(region);
    ///     let mut fetched = Fetched::new();
    ///     for range in selection.byte_ranges()? {
    ///         fetched.insert(range.start, get(range).await);
    ///     }
    ///     selection.with_fetched(&fetched).read_layer()
    /// }
    /// ```
    ///
    /// Headers do not say how long they are, so until their end it wants 64 KiB or as much again as it
    /// has. A broken offset table is rebuilt from the chunks, which takes the whole file.
    ///
    /// # Errors
    /// As for [`open_with`](Self::open_with), and if the prefix is longer than the file.
    pub fn from_prefix(prefix: &[u8], file_size: u64, options: &ReadOptions) -> Result<Opening> {
        let mut copy = Vec::new();
        append(&mut copy, prefix)?;
        open(copy.into(), file_size, options, Extent::Tables)
    }
}

/// How much of a file makes a reader ready.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    #[cfg_attr(not(feature = "image"), expect(dead_code, reason = "only that hook stops here"))]
    Headers,
    Tables,
}

pub(crate) fn open(
    prefix: Bytes,
    file_size: u64,
    options: &ReadOptions,
    extent: Extent,
) -> Result<Opening> {
    let length = prefix.len() as u64;
    ensure!(
        length <= file_size,
        Argument,
        "the prefix has {length} bytes, but the file only {file_size}"
    );
    let wanted_end = Arc::<AtomicU64>::default();
    let input = Prefix { bytes: prefix, file_size, wanted_end: wanted_end.clone() };

    let mut end_of_tables = None;
    let opened = Reader::from_input(Box::new(input), String::new(), options).and_then(|reader| {
        end_of_tables = Some(reader.directory.end());
        if extent == Extent::Tables {
            reader.table()?;
        }
        Ok(reader)
    });
    let wanted_end = wanted_end.load(Relaxed);
    if wanted_end == 0 {
        return opened.map(Opening::Ready);
    }
    // Doubling keeps the rounds few, and the parsing that they repeat linear.
    let guess = length.saturating_add(length.max(WORTH_A_REQUEST as u64)).min(file_size);
    let end = if end_of_tables == Some(wanted_end) { wanted_end } else { wanted_end.max(guess) };
    Ok(Opening::Wants(usize::try_from(end - length).unwrap_or(usize::MAX)))
}

/// A file of which only the start can be read.
struct Prefix {
    bytes: Bytes,
    file_size: u64,
    /// The end of the last read that went beyond the bytes, or 0.
    wanted_end: Arc<AtomicU64>,
}

impl Input for Prefix {
    fn length_up_to(&self, end: u64) -> Result<u64> {
        Ok(end.min(self.file_size))
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> Result<()> {
        let end = position + buffer.len() as u64;
        if end <= self.bytes.len() as u64 {
            buffer.copy_from_slice(&self.bytes[position as usize..end as usize]);
        } else if !buffer.is_empty() {
            self.wanted_end.store(end, Relaxed);
            return Err(error!(
                Argument,
                "bytes {position} to {} have not been fetched; pass those of `byte_ranges` to `with_fetched`",
                end - 1
            ));
        }
        Ok(())
    }

    fn read_ahead(&self) -> usize {
        0
    }
}
