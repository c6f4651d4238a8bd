//! Options of reading, writing and converting.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::base::limits::Limits;
use crate::base::parallel::{Pool, Threads};
use crate::base::progress::Callback;
use crate::base::text::Text;
use crate::transfer::worker::Worker;

/// The working memory of codecs, which can be kept from frame to frame. Clones share it.
///
/// ```
/// # let frames = ["test-images/scene-zip.exr"];
/// use exrkit::{Layout, ReadOptions, Reader, Scratch};
///
/// let options = ReadOptions::new().scratch(Scratch::new());
/// let mut texture = vec![0.0f32; 96 * 64 * 3];
/// for frame in frames {
///     let reader = Reader::open_with(frame, &options)?;
///     reader.part(0)?.channels(["R", "G", "B"]).read_into(&mut texture, Layout::Interleaved)?;
/// }
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Scratch(Arc<Pools>);

#[derive(Default)]
struct Pools {
    workers: Pool<Worker>,
    stand_ins: Pool<Vec<Vec<u32>>>,
}

impl Scratch {
    /// An empty pool. It grows to what the largest chunk needs, once per thread.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn workers(&self) -> &Pool<Worker> {
        &self.0.workers
    }

    /// Memory for a band of each buffer that cannot be decoded into row by row.
    pub(crate) fn stand_ins(&self) -> &Pool<Vec<Vec<u32>>> {
        &self.0.stand_ins
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scratch").finish_non_exhaustive()
    }
}

/// The bound on the uncompressed bytes that all threads work on at once, if the caller chose one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BytesInFlight(pub Option<usize>);

impl BytesInFlight {
    /// Enough for a thread to hold a few large chunks on their way from one file to another.
    pub const PER_THREAD: usize = 8 << 20;
    const LEAST_DEFAULT: usize = 32 << 20;

    pub fn for_threads(self, threads: usize) -> usize {
        self.0.unwrap_or(Self::LEAST_DEFAULT.max(threads.saturating_mul(Self::PER_THREAD)))
    }

    /// The bound for whatever must not depend on the threads, such as the size of a request.
    pub fn fixed(self) -> usize {
        self.for_threads(1)
    }
}

/// What reading and writing have in common.
#[derive(Clone, Debug, Default)]
pub(crate) struct Common {
    pub strict: bool,
    pub progress: Callback,
    pub scratch: Option<Scratch>,
    pub bytes_in_flight: BytesInFlight,
    pub threads: Threads,
}

/// How a file is read.
///
/// ```
/// use exrkit::{Image, ReadOptions};
///
/// let whole = std::fs::read("test-images/scene-zip.exr")?;
/// let unfinished = &whole[..whole.len() - 100];
/// let (image, warnings) = Image::read_with(unfinished, &ReadOptions::new().recover(true))?;
/// assert!(warnings[0].to_string().starts_with("pixels are missing"));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub(crate) common: Common,
    pub(crate) limits: Limits,
    pub(crate) recover: bool,
    pub(crate) keep_stream: bool,
    pub(crate) keep_open: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            common: Common::default(),
            limits: Limits::default(),
            recover: false,
            keep_stream: false,
            keep_open: true,
        }
    }
}

/// How a file is written. Codecs and tiles are settings of each part's [`Header`](crate::Header).
#[derive(Clone, Debug)]
pub struct WriteOptions {
    pub(crate) common: Common,
    pub(crate) clamp: bool,
    pub(crate) padding: bool,
    pub(crate) header_room: usize,
    pub(crate) limits: Limits,
}

impl Default for WriteOptions {
    fn default() -> Self {
        let limits = Limits::default();
        Self { common: Common::default(), clamp: false, padding: true, header_room: 0, limits }
    }
}

/// How samples in memory are converted; see [`Layer::convert_with`](crate::Layer::convert_with).
#[derive(Clone, Debug, Default)]
pub struct ConvertOptions {
    pub(crate) clamp: bool,
    pub(crate) patterns: Option<Vec<Text>>,
}

macro_rules! common_options {
    ($options:ident) => {
        impl $options {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            /// Whether whatever would be a [`Warning`](crate::Warning) is an error instead. Warnings of
            /// overflow, of colour spaces, of ids that a part does not declare itself, and those of an
            /// [`Image`](crate::Image) about its levels and inherited codecs stay warnings.
            #[must_use]
            pub fn strict(mut self, strict: bool) -> Self {
                self.common.strict = strict;
                self
            }

            /// Calls `report` with the fraction that is done, from 0 to 1, on any thread. If it
            /// returns `Break`, the job fails with [`Cancelled`](crate::ErrorKind::Cancelled).
            ///
            /// A [`Rewrite`](crate::Rewrite) is one job for its writer, but any number for its readers.
            #[must_use]
            pub fn progress(
                mut self,
                report: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static,
            ) -> Self {
                self.common.progress = Callback(Some(Arc::new(report)));
                self
            }

            /// Takes working memory from this pool, and leaves it there for the next file.
            #[must_use]
            pub fn scratch(mut self, scratch: Scratch) -> Self {
                self.common.scratch = Some(scratch);
                self
            }

            /// Chooses the [`Threads`]: a number, such as `threads(1)`, or a rayon pool.
            ///
            /// A [`Rewrite`](crate::Rewrite) does all its work on the threads that its `WriteOptions` chose,
            /// or else on those of the first reader that chose any.
            #[must_use]
            pub fn threads(mut self, threads: impl Into<Threads>) -> Self {
                self.common.threads = threads.into();
                self
            }

            /// Bounds the uncompressed bytes that all threads work on at once, though two chunks
            /// may always be. The default is 8 MiB for each thread, and at least 32 MiB. A
            /// [`Rewrite`](crate::Rewrite) keeps to the smallest bound that its writer or a reader was given.
            #[must_use]
            pub fn bytes_in_flight(mut self, bytes: usize) -> Self {
                self.common.bytes_in_flight = BytesInFlight(Some(bytes));
                self
            }
        }
    };
}
common_options!(ReadOptions);
common_options!(WriteOptions);

impl WriteOptions {
    /// Whether finite samples that are too large for `f16` become ±65504 instead of infinite. In a part
    /// with a lossy codec or with levels they always do. A warning counts them either way.
    #[must_use]
    pub fn clamp(self, clamp: bool) -> Self {
        Self { clamp, ..self }
    }

    /// Whether an uncompressed file of one flat part may get the attribute `exrkitPadding`, which aligns its
    /// pixels so that they can be [viewed in place](crate::Layer::is_zero_copy). By default it may.
    #[must_use]
    pub fn padding(self, padding: bool) -> Self {
        Self { padding, ..self }
    }

    /// Lets the headers grow by this many bytes through [`Writer::edit_header`](crate::Writer::edit_header)
    /// without a chunk being moved. An attribute takes the bytes of its name, its type's name and its value,
    /// and 6 more.
    ///
    /// What is not used stays in the file as `exrkitPadding`, whatever [`padding`](Self::padding) says.
    #[must_use]
    pub fn header_room(self, bytes: usize) -> Self {
        Self { header_room: bytes, ..self }
    }

    /// Bounds the bytes that are written, and those in copies of attributes. A [`Rewrite`](crate::Rewrite) keeps to
    /// the limits of its readers as well.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}

impl ConvertOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`WriteOptions::clamp`].
    #[must_use]
    pub fn clamp(self, clamp: bool) -> Self {
        Self { clamp, ..self }
    }

    /// Converts only the channels that match a pattern of [`Layer::select`](crate::Layer::select).
    #[must_use]
    pub fn channels(self, patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let patterns = patterns.into_iter().map(|pattern| pattern.as_ref().into());
        Self { patterns: Some(patterns.collect()), ..self }
    }
}

impl ReadOptions {
    /// Bounds what the file may ask for.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Whether a missing or corrupt chunk gives zeros and a
    /// [`Missing`](crate::WarningKind::Missing) warning instead of an error.
    #[must_use]
    pub fn recover(self, recover: bool) -> Self {
        Self { recover, ..self }
    }

    /// Whether all of a [stream](crate::Source::stream) is kept, so that it can be read again after
    /// bands or a [`Rewrite`](crate::Rewrite) have passed over it.
    #[must_use]
    pub fn keep_stream(self, keep_stream: bool) -> Self {
        Self { keep_stream, ..self }
    }

    /// Whether a file that is given by its path stays open for as long as the reader lives. By default it does.
    ///
    /// Otherwise it is opened for each read, so that a job can take from more files than a process may have open.
    /// A read then fails if the file has changed in between.
    #[must_use]
    pub fn keep_open(self, keep_open: bool) -> Self {
        Self { keep_open, ..self }
    }
}
