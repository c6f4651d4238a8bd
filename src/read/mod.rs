//! Reading: from a source to headers, and from chunks to the caller's memory.

mod bands;
pub(crate) mod deep;
mod destination;
mod fetch;
pub(crate) mod flat;
mod owned;
pub(crate) mod prefix;
mod ranges;
mod selection;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock};

pub use bands::Bands;
pub use destination::Destination;
pub(crate) use flat::Failures;
pub use owned::OwnedSelection;
pub use prefix::Opening;
pub use selection::Selection;

use crate::base::error::{Error, ErrorKind, Result, ensure, error};
use crate::base::limits::Allowance;
use crate::base::parallel::{Entered, lock};
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::format::chunk::{Chunk, Directory, PartChunks, Table};
use crate::format::header::{Header, find_part, meaning, parse, part_at};
use crate::io::{Cursor, Fetched, FileUse, Input, Source};
use crate::transfer::options::{ReadOptions, Scratch};

/// An open file. Opening reads the headers only; pixels are read on demand, from any thread.
///
/// One that borrows nothing, such as that of a path, is a `Reader<'static>`: it can be kept in a struct,
/// sent and shared. So can an [`OwnedSelection`] of it.
///
/// ```
/// use exrkit::{Layout, Reader, Rect};
///
/// let reader = Reader::open("test-images/scene-zip.exr")?;
/// let corner = reader.part(0)?.region(Rect::new(0, 0, 16, 16)).channels(["R", "G", "B"]);
/// let mut pixels = [0.0f32; 16 * 16 * 3];
/// corner.read_into(&mut pixels, Layout::Interleaved)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
pub struct Reader<'a> {
    pub(crate) input: Arc<dyn Input + 'a>,
    pub(crate) options: ReadOptions,
    /// What is left of the limit on the pixels of all calls.
    pub(crate) pixels: Arc<Allowance>,
    pub(crate) path: String,
    headers: Vec<Header>,
    directory: Arc<Directory>,
    table: Arc<OnceLock<Table>>,
    scratch: Scratch,
    warnings: Mutex<Warnings>,
}

/// The bytes of a part's pixels; see [`Reader::part_size`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PartSize {
    /// In the file, without the fields at the start of each chunk.
    pub stored: u64,
    /// Uncompressed.
    pub raw: u64,
}

impl<'a> Reader<'a> {
    /// Opens a path, bytes or a [`Source`] with the default options.
    ///
    /// # Errors
    /// If the source cannot be read or its headers are broken.
    pub fn open(source: impl Into<Source<'a>>) -> Result<Self> {
        Self::open_with(source, &ReadOptions::new())
    }

    /// Opens a path, bytes or a [`Source`].
    ///
    /// # Errors
    /// If the source cannot be read, or its headers are broken or above the limits.
    pub fn open_with(source: impl Into<Source<'a>>, options: &ReadOptions) -> Result<Self> {
        Self::open_for(source.into(), options, false)
    }

    /// The same for a call that reads all of the file, or most, and then closes it.
    pub(crate) fn open_for_one_read(source: Source<'a>, options: &ReadOptions) -> Result<Self> {
        Self::open_for(source, options, true)
    }

    fn open_for(source: Source<'a>, options: &ReadOptions, needs_all: bool) -> Result<Self> {
        let usage = FileUse { keep_open: options.keep_open, needs_all };
        let (input, path) = source.open(&options.limits, usage)?;
        Self::from_input(input, path, options)
    }

    fn from_input(input: Box<dyn Input + 'a>, path: String, options: &ReadOptions) -> Result<Self> {
        let mut warnings =
            Warnings { list: Vec::new(), strict: options.common.strict, place: path.clone() };
        let mut cursor = Cursor::new(&*input);
        let parsed = parse::headers(&mut cursor, &options.limits, &mut warnings);
        let (directory, mut headers) =
            Directory::new(parsed.map_err(|error| error.in_file(&path))?, cursor.position());
        meaning::tie_to_new_file(&mut headers, options.limits.memory);
        Ok(Self {
            input: input.into(),
            options: options.clone(),
            pixels: Arc::new(options.limits.for_pixels()),
            path,
            headers,
            directory: Arc::new(directory),
            table: Arc::default(),
            scratch: options.common.scratch.clone().unwrap_or_default(),
            warnings: Mutex::new(warnings),
        })
    }

    /// Another reader of the same open file, for one of several jobs that use it at once. It has its own
    /// [warnings](Self::take_warnings), and reports its [progress](ReadOptions::progress) to `report`, which cancels
    /// only that job. Nothing is read again, and the limit on pixels stays one for all.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// let shared = exrkit::Reader::open("test-images/scene-zip.exr")?;
    /// assert!(shared.for_job(|_| ControlFlow::Break(())).read_image().is_err());
    /// assert!(shared.read_image().is_ok());
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    #[must_use]
    pub fn for_job(&self, report: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        let common = &self.options.common;
        let warnings =
            Warnings { list: Vec::new(), strict: common.strict, place: self.path.clone() };
        Self {
            input: self.input.clone(),
            options: self.options.clone().progress(report),
            pixels: self.pixels.clone(),
            path: self.path.clone(),
            headers: self.headers.clone(),
            directory: self.directory.clone(),
            table: self.table.clone(),
            scratch: common.scratch.clone().unwrap_or_default(),
            warnings: Mutex::new(warnings),
        }
    }

    /// The parts' headers. There is at least one.
    pub fn headers(&self) -> &[Header] {
        &self.headers
    }

    /// Selects all of a part, at full resolution.
    ///
    /// # Errors
    /// If there is no such part.
    pub fn part(&self, index: usize) -> Result<Selection<'_>> {
        self.stored_part(index).map(Selection::new)
    }

    /// The index of the part with this name.
    ///
    /// # Errors
    /// If there is none. The message lists the names.
    pub fn find_part(&self, name: impl AsRef<[u8]>) -> Result<usize> {
        find_part(self.headers.iter(), name.as_ref())
    }

    /// Selects a render pass, whether it is a part or a group of channels in one. Its channels come in their
    /// natural order: `R G B A`, `X Y Z W`, `U V W`, and then any others by name, with numbers by value.
    ///
    /// The name is that of a group, or else of a part, or else of a single channel. It stands for the default
    /// view, unless it ends in another: `ViewLayer.Normal.right`. The group of channels without a dot is `""`.
    ///
    /// ```
    /// use exrkit::{Layout, Reader};
    ///
    /// for path in ["test-images/passes.exr", "test-images/stereo-parts.exr"] {
    ///     let reader = Reader::open(path)?;
    ///     let normals = reader.pass("ViewLayer.Normal")?;
    ///     assert_eq!(normals.channel_names()[0], "ViewLayer.Normal.X");
    ///     let mut vectors = vec![[0.0f32; 3]; normals.rect().area()];
    ///     normals.read_into(&mut vectors, Layout::Interleaved)?;
    /// }
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is none, or several fit equally well. The message lists them.
    pub fn pass(&self, name: impl AsRef<[u8]>) -> Result<Selection<'_>> {
        let found = meaning::find_pass(&self.headers, name.as_ref());
        let (part, channels) = found.map_err(|error| error.in_file(&self.path))?;
        Ok(self.part(part)?.channels(channels))
    }

    /// Reads a chunk without decoding it. Indices run up to [`Header::chunk_count`].
    ///
    /// # Errors
    /// If there is no such chunk, or it is missing or declares a wrong place or size.
    pub fn read_chunk(&self, part: usize, index: usize) -> Result<Chunk> {
        let part = self.stored_part(part)?;
        let count = part.chunks.grid.count;
        ensure!(index < count, Argument, "there is no chunk {index}: the part has {count}");
        part.with_chunks([index].into_iter(), |part| part.read_chunk(index))
    }

    /// The bytes that a part's chunks take in the file, and would take uncompressed. From a
    /// [costly](crate::ReadAt::is_costly) source, it fetches all of them to find out.
    ///
    /// # Errors
    /// If there is no such part, or a chunk is missing or declares a wrong place or size.
    pub fn part_size(&self, part: usize) -> Result<PartSize> {
        let part = self.stored_part(part)?;
        let mut size = PartSize::default();
        part.in_batches(
            self.batch_for_decoding(),
            0..part.chunks.grid.count,
            std::iter::once,
            |part, indices| {
                for index in indices {
                    let (_, sizes) =
                        part.locate(index).map_err(|error| part.error_in_chunk(index, error))?;
                    size.stored = size.stored.saturating_add(sizes.stored());
                    size.raw = size.raw.saturating_add(part.raw_size(index) + sizes.raw);
                }
                Ok(())
            },
        )?;
        Ok(size)
    }

    /// Hands over the warnings that have arisen since the last call: from opening, and from reading.
    pub fn take_warnings(&self) -> Vec<Warning> {
        std::mem::take(&mut lock(&self.warnings).list)
    }

    /// Puts this thread's work on the threads of the options, until the result is dropped.
    pub(crate) fn enter_threads(&self) -> Option<Entered> {
        self.options.common.threads.enter()
    }

    pub(crate) fn stored_part(&self, index: usize) -> Result<StoredPart<'_>> {
        let (header, chunks) = part_at(self.headers.iter().zip(&self.directory.parts), index)?;
        Ok(StoredPart {
            reader: self,
            index,
            header,
            chunks,
            fetched: None,
            failures_of_pass: None,
        })
    }

    #[inline]
    fn table(&self) -> Result<&Table> {
        self.table.get().map_or_else(|| self.load_table(), Ok)
    }

    fn load_table(&self) -> Result<&Table> {
        // Holding the lock lets one thread load the table, and warn, for all.
        let mut warnings = lock(&self.warnings);
        if let Some(table) = self.table.get() {
            return Ok(table);
        }
        let table = self.directory.load(&*self.input, self.options.recover)?;
        if table.rebuilt {
            warnings.add(
                WarningKind::Repaired,
                "the offset table is broken and was rebuilt from the chunks",
            )?;
        }
        Ok(self.table.get_or_init(|| table))
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path).field("headers", &self.headers).finish()
    }
}

/// One part of an open file.
#[derive(Clone, Copy)]
pub(crate) struct StoredPart<'r> {
    pub reader: &'r Reader<'r>,
    pub index: usize,
    pub header: &'r Header,
    pub chunks: &'r PartChunks,
    /// Bytes that need not be asked of the source.
    pub fetched: Option<&'r Fetched>,
    /// Set while a pass of the pipeline reads it. A pass decodes bands in any order, so it collects the
    /// chunks that recovery replaces, and warns of them in order.
    pub failures_of_pass: Option<&'r Mutex<Failures>>,
}

impl<'r> StoredPart<'r> {
    #[inline]
    pub fn table(self) -> Result<&'r Table> {
        self.reader.table().map_err(|error| error.in_file(&self.reader.path))
    }

    /// Puts this thread's work on the reader's threads, unless a pass has chosen them already.
    pub fn enter_threads(self) -> Option<Entered> {
        self.failures_of_pass.is_none().then(|| self.reader.enter_threads()).flatten()
    }

    /// Puts the file and the part in front of a message.
    pub fn error_here(self, error: Error) -> Error {
        error.at(self.header.label(self.index)).in_file(&self.reader.path)
    }

    /// Counts some pixels towards the reader's limit.
    pub fn spend_pixels(self, pixels: u64) -> Result<()> {
        self.reader.pixels.spend(pixels).map_err(|error| self.error_here(error))
    }

    /// Fails if they would exceed it, so that a job is refused before its work and not at the end.
    pub fn check_pixels(self, pixels: u64) -> Result<()> {
        self.reader.pixels.check(pixels).map_err(|error| self.error_here(error))
    }

    /// Fails unless the part is of the kind that the caller can handle.
    pub fn expect_deep(self, deep: bool) -> Result<()> {
        match (self.header.is_deep(), deep) {
            (true, false) => {
                Err(self.error_here(error!(Argument, "it holds deep data, not flat pixels")))
            }
            (false, true) => {
                Err(self.error_here(error!(Argument, "it holds flat pixels, not deep data")))
            }
            _ => Ok(()),
        }
    }

    fn error_in_chunk(self, chunk: usize, error: Error) -> Error {
        let error = error.at(format_args!("{}, chunk {chunk}", self.header.label(self.index)));
        self.reader.advise_recovery(error).in_file(&self.reader.path)
    }

    /// Turns the failure of a chunk into a warning if recovery is on and the file is at fault.
    pub fn recover_or_fail(self, chunk: usize, error: Error) -> Result<()> {
        if !(self.reader.options.recover && is_damage(&error)) {
            return Err(self.error_in_chunk(chunk, error));
        }
        if let Some(failures) = self.failures_of_pass {
            lock(failures).push((chunk, error));
            return Ok(());
        }
        let grid = &self.chunks.grid;
        let kind = WarningKind::Missing {
            part: self.index,
            level: grid.level_of(chunk).level,
            rect: grid.rect(chunk),
        };
        let cause = format_args!("{}, chunk {chunk}: {error}", self.header.label(self.index));
        lock(&self.reader.warnings)
            .add(kind, cause)
            .map_err(|error| error.in_file(&self.reader.path))
    }
}

impl Reader<'_> {
    fn advise_recovery(&self, error: Error) -> Error {
        match is_damage(&error) && !self.options.recover {
            true => error.advise("recovery (--recover) keeps the good chunks"),
            false => error,
        }
    }
}

/// Whether a chunk's own bytes are at fault. A flipped bit can look like a feature of a codestream. A codec that
/// was not built is refused before any chunk is read.
fn is_damage(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported)
}
