//! Writing: from the caller's memory to chunks in order, and then the offset tables.

pub(crate) mod channels;
pub(crate) mod encode;
mod head;
mod queue;
pub(crate) mod runs;
mod shared;
pub(crate) mod source;
pub(crate) mod task;
mod tracker;

use std::fmt;
use std::sync::Arc;

pub use channels::ChannelData;
use encode::{ChunkJob, PartFormat};
use head::HeaderSpace;
pub use shared::SharedWriter;
use task::Encoder;
use tracker::ChunkTracker;

use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::limits::{Allowance, within};
use crate::base::memory::reserve;
use crate::base::parallel::{Entered, Threads};
use crate::base::progress::Meter;
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::format::chunk::Chunk;
use crate::format::header::encode::{check_copies, prepare};
use crate::format::header::{Header, LineOrder, meaning, part_at};
use crate::io::{OpenSink, Sink};
use crate::pixels::layout::Layout;
use crate::pixels::sample::{SampleOrPixel, Scalar};
use crate::transfer::options::{BytesInFlight, WriteOptions};
use crate::transfer::worker::Staging;

/// Half of what a reader with the default limits takes in one attribute.
const MOST_HEADER_ROOM: u64 = 256 << 20;

/// A file that is being written piece by piece, in bounded memory, compressing in parallel.
///
/// Scan lines must come in the header's line order, in bands of any height. Tiles may come in any
/// order; the file then declares a random one. Nothing reaches a path or a stream before
/// [`finish`](Self::finish).
///
/// Threads and rayon tasks can share it behind a mutex, or better as a [`SharedWriter`], which lets each
/// compress its own tiles.
///
/// ```
/// use exrkit::{ChannelInfo, Header, Layout, Rect, SampleType, Writer};
///
/// let channels = ["R", "G", "B"].map(|name| ChannelInfo::new(name, SampleType::F16));
/// let header = Header::new(Rect::from_size(640, 480), channels)?;
/// let mut file = Vec::new();
/// let mut writer = Writer::create(&mut file, [header])?;
/// for y in 0..480 {
///     let row = vec![y as f32 / 480.0; 640 * 3];
///     writer.write_pixels(Rect::new(0, y, 640, 1), ["R", "G", "B"], &row, Layout::Interleaved)?;
/// }
/// writer.finish()?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[must_use = "the file is not complete before `finish`"]
pub struct Writer<'a> {
    output: OpenSink<'a>,
    encoder: Arc<Encoder>,
    /// With any late edits, which the encoder's lack.
    headers: Vec<Header>,
    header_space: HeaderSpace,
    trackers: Vec<ChunkTracker>,
    /// The indices of the part and the level that pixels go to.
    current: (usize, usize),
    /// Whole chunks that wait for enough company to be compressed in parallel, and their bytes.
    queue: Vec<ChunkJob<'static>>,
    queued_bytes: usize,
    spare_staging: Vec<Staging>,
    bytes_in_flight: BytesInFlight,
    threads: Threads,
    meter: Meter,
    warnings: Warnings,
    failed: bool,
}

impl<'a> Writer<'a> {
    /// Starts a file with these parts and the default options.
    ///
    /// # Errors
    /// As for [`create_with`](Self::create_with).
    pub fn create(
        sink: impl Into<Sink<'a>>,
        headers: impl IntoIterator<Item = Header>,
    ) -> Result<Self> {
        Self::create_with(sink, headers, &WriteOptions::new())
    }

    /// Starts a file with these parts. Where there are several, those without a name get one. A
    /// new header that names no colour space has that of the first, as it will when the file is read.
    ///
    /// # Errors
    /// If the headers would make a file that the reference library refuses or that mislabels colours,
    /// which is found before the sink is touched, or if the sink cannot be written.
    pub fn create_with(
        sink: impl Into<Sink<'a>>,
        headers: impl IntoIterator<Item = Header>,
        options: &WriteOptions,
    ) -> Result<Self> {
        let mut headers: Vec<_> = headers.into_iter().collect();
        meaning::adopt_unlabelled(&mut headers);
        Self::start(sink.into(), headers, &|_| false, options, options.limits.for_output())
    }

    /// Starts a file with parts that exist already, and so have a colour space even without a label.
    pub(crate) fn start(
        sink: Sink<'a>,
        mut headers: Vec<Header>,
        is_copied: &dyn Fn(usize) -> bool,
        options: &WriteOptions,
        allowance: Arc<Allowance>,
    ) -> Result<Self> {
        let common = &options.common;
        let name = sink.name();
        let mut warnings =
            Warnings { list: Vec::new(), strict: common.strict, place: name.clone() };
        // Preparing looks at every copy, and may make more of what parts have inherited.
        check_copies([&headers], &options.limits)
            .and_then(|()| prepare(&mut headers, is_copied, &mut warnings))
            .and_then(|()| check_copies([&headers], &options.limits))
            .map_err(|error| error.in_file(&name))?;
        within(options.header_room as u64, MOST_HEADER_ROOM, "bytes of room for the headers")?;
        let mut output = OpenSink::open(sink, allowance)?;
        let (header_space, bytes) = HeaderSpace::new(&headers, options, output.can_move_chunks())?;
        output.append(&bytes)?;
        let pixels = headers.iter().flat_map(Header::levels).map(|(_, window)| window.area());
        let multi_part = headers.len() > 1;
        let formats: Vec<_> = (0..)
            .zip(&headers)
            .map(|(at, header)| PartFormat::new(header.clone(), at, multi_part, options.clamp))
            .collect();
        let chunks = formats.iter().map(|format| format.grid.count as u64).sum::<u64>();
        output.check_room(chunks * size_of::<u64>() as u64)?;
        let trackers = formats.iter().map(ChunkTracker::new).collect::<Result<Vec<_>>>()?;
        trackers
            .iter()
            .try_for_each(|tracker| output.append(bytemuck::cast_slice(&tracker.offsets)))?;
        Ok(Self {
            output,
            encoder: Arc::new(Encoder::new(formats, common.scratch.clone().unwrap_or_default())),
            meter: Meter::new(&common.progress, pixels),
            headers,
            header_space,
            trackers,
            current: (0, 0),
            queue: Vec::new(),
            queued_bytes: 0,
            spare_staging: Vec::new(),
            bytes_in_flight: common.bytes_in_flight,
            threads: common.threads.clone(),
            warnings,
            failed: false,
        })
    }

    /// Sends what follows to a part and one of its levels. At first that is all of part 0.
    ///
    /// # Errors
    /// If there is no such part or level.
    pub fn switch_to(&mut self, part: usize, level: Level) -> Result<()> {
        self.current = (part, part_at(self.headers.iter(), part)?.find_level(level)?.0);
        Ok(())
    }

    /// The header of the current part, as it is written.
    pub fn header(&self) -> &Header {
        &self.headers[self.current.0]
    }

    /// Writes a rectangle of flat pixels, converting their type. `names` says which channels
    /// `samples` holds, and must include all of the part's; others are passed over. Of a subsampled
    /// channel, the pixels that have a sample are used.
    ///
    /// # Errors
    /// If the rectangle is not as wide as the window or as whole tiles, comes out of turn or came
    /// before; if a channel is not named once or the buffer has the wrong size; or if the sink fails.
    pub fn write_pixels<T: SampleOrPixel<Sample: Scalar>>(
        &mut self,
        rect: Rect,
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
        samples: &[T],
        layout: Layout,
    ) -> Result<()> {
        self.write_channels(rect, [ChannelData::new(names, samples, layout)])
    }

    /// The same from several buffers, each with its own channels, type and layout.
    ///
    /// ```
    /// use exrkit::{ChannelData, ChannelInfo, Header, Layout, Rect, SampleType, Writer};
    ///
    /// let rect = Rect::from_size(2, 1);
    /// let channels = [ChannelInfo::new("Z", SampleType::F32), ChannelInfo::new("id", SampleType::U32)];
    /// let mut file = Vec::new();
    /// let mut writer = Writer::create(&mut file, [Header::new(rect, channels)?])?;
    /// writer.write_channels(rect, [
    ///     ChannelData::new(["Z"], &[0.5f32, 80.0], Layout::Planar),
    ///     ChannelData::new(["id"], &[7u32, 4_000_000_001], Layout::Planar),
    /// ])?;
    /// writer.finish()?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`write_pixels`](Self::write_pixels).
    pub fn write_channels<'d>(
        &mut self,
        rect: Rect,
        buffers: impl IntoIterator<Item = ChannelData<'d>>,
    ) -> Result<()> {
        self.write_planes(rect, &channels::source_planes(self.header(), rect, buffers)?)
    }

    /// Writes a chunk of the current part as it is. It must come from a part with the same
    /// channels, data window, codec and tiles.
    ///
    /// # Errors
    /// If the part has no such chunk, is of the other kind or is unlike the one that the chunk was read
    /// from; if the chunk comes out of turn or came before; or if the sink fails.
    pub fn write_chunk(&mut self, chunk: &Chunk) -> Result<()> {
        let part = self.current.0;
        let index = chunk.index;
        let PartFormat { header, grid, .. } = self.format();
        ensure!(
            index < grid.count,
            Argument,
            "there is no chunk {index}: the part has {}",
            grid.count
        );
        let fits = if header.is_deep() {
            chunk.sizes.table > 0 || chunk.bytes.is_empty()
        } else {
            chunk.sizes.table == 0
        };
        ensure!(
            fits,
            Argument,
            "a flat chunk cannot go into a deep part, nor a deep one into a flat part"
        );
        if let Some(what) = chunk.origin.as_ref().and_then(|origin| header.chunks_differ(origin)) {
            let label = header.label(part);
            return Err(error!(
                Argument,
                "{label}: chunk {index} was read from a part that differs in {what}"
            ));
        }
        within(chunk.sizes.data, i32::MAX as u64, "bytes in a chunk")?;
        let level = header.find_level(grid.level_of(index).level)?.0;
        let rect = grid.rect(index);
        self.admit(level, rect).map(drop)?;
        self.guarded(|writer| {
            writer.write_queue()?;
            let format = &writer.encoder.formats[part];
            let mut leader = Vec::new();
            format.write_leader(index, chunk.sizes, &mut leader);
            writer.trackers[part].record(format, index, writer.output.length());
            writer.output.append(&leader)?;
            writer.output.append(&chunk.bytes)?;
            writer.meter.advance(rect.area())
        })
    }

    /// Has every chunk whose pixels have all come reach a [seekable](Sink::seekable) sink, and flushes that.
    /// If the program is killed afterwards, [recovery](crate::ReadOptions::recover) finds all of them.
    ///
    /// For a path they reach the temporary file, and a stream gets nothing before the end. Nothing is synced
    /// to the disk.
    ///
    /// # Errors
    /// If an earlier write failed, or the sink fails.
    pub fn flush(&mut self) -> Result<()> {
        self.guarded(|writer| writer.write_queue().and_then(|()| writer.output.flush()))
    }

    /// Completes the file, and returns the warnings about its headers and about samples that overflowed.
    ///
    /// # Errors
    /// If pixels are missing, which the message names; if an earlier write failed; or if the sink
    /// fails. A file that was at the path is then left as it was.
    pub fn finish(mut self) -> Result<Vec<Warning>> {
        self.guarded(Self::write_queue)?;
        let parts = self.headers.iter_mut().zip(&self.encoder.formats).zip(&self.trackers);
        for (index, ((header, format), tracker)) in parts.enumerate() {
            let label = header.label(index);
            tracker.check_finished(format).map_err(|error| error.at(&label))?;
            for message in format.overflow_messages() {
                self.warnings.advise(WarningKind::Overflow, format_args!("{label}: {message}"));
            }
            if !tracker.in_order {
                header.set_line_order(LineOrder::Random);
            }
        }
        let mut head = self.header_space.encode(&self.headers)?;
        let old_length = self.header_space.length as u64;
        let new_length = head.len() as u64;
        let chunks: usize = self.trackers.iter().map(|tracker| tracker.offsets.len()).sum();
        reserve(&mut head, chunks.saturating_mul(size_of::<u64>()))?;
        // The chunks move by as much as the headers have grown.
        for offset in self.trackers.iter().flat_map(|tracker| &tracker.offsets) {
            head.extend((offset - old_length + new_length).to_le_bytes());
        }
        self.output.commit(head.len() as u64 - new_length + old_length, &head)?;
        Ok(self.warnings.list)
    }

    /// That of the current part.
    pub(crate) fn format(&self) -> &PartFormat {
        &self.encoder.formats[self.current.0]
    }

    /// Puts this thread's work on the threads of the options, until the result is dropped.
    pub(crate) fn enter_threads(&self) -> Option<Entered> {
        self.threads.enter()
    }

    fn admit(
        &mut self,
        level: usize,
        rect: Rect,
    ) -> Result<impl Iterator<Item = usize> + Clone + use<>> {
        let part = self.current.0;
        let format = &self.encoder.formats[self.current.0];
        self.trackers[part]
            .admit(format, level, rect)
            .map_err(|error| error.at(format.header.label(part)))
    }

    /// Runs a step after whose failure the file cannot be completed.
    fn guarded(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        ensure!(
            !self.failed,
            Argument,
            "the file cannot be completed, since an earlier write failed"
        );
        step(self).inspect_err(|_| self.failed = true)
    }
}

impl fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Writer").field("header", self.header()).finish_non_exhaustive()
    }
}
