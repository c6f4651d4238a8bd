//! Writing: from the caller's memory to chunks in order, and then the offset tables.

mod encode;
pub(crate) mod feed;
mod ledger;

use std::fmt;
use std::sync::Arc;

use encode::{Format, Job, Pixels};
use feed::{DeepFeed, Feed};
use ledger::{Ledger, Partial};

use crate::error::{Result, ensure, error};
use crate::header::{encode as preamble, meaning, part_at};
use crate::io::Output;
use crate::limits::within;
use crate::memory::recycle;
use crate::parallel::{self, Pool, TASK_BYTES, Threads, Width};
use crate::progress::Meter;
use crate::sample::overflow::Overflows;
use crate::warning::Warnings;
use crate::worker::Staging;
use crate::{
    Chunk, Header, Layout, Level, LineOrder, Rect, Scalar, Scratch, Sink, Warning, WarningKind,
    WriteOptions,
};

/// A file that is being written piece by piece, in bounded memory, compressing in parallel.
///
/// Scan lines must come in the header's line order, in bands of any height. Tiles may come in any
/// order; the file then declares a random one. Nothing reaches a path or a stream before
/// [`finish`](Self::finish).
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
    output: Output<'a>,
    formats: Vec<Format>,
    ledgers: Vec<Ledger>,
    /// The indices of the part and the level that pixels go to.
    current: (usize, usize),
    /// Whole chunks that wait for enough company to be compressed in parallel, and their bytes.
    queue: Vec<Job<'static>>,
    queued_bytes: usize,
    spare_staging: Vec<Staging>,
    spare_tasks: Pool<Task<'static>>,
    scratch: Scratch,
    budget: usize,
    threads: Threads,
    meter: Meter,
    warnings: Warnings,
    failed: bool,
}

/// Some chunks for one worker and, once they are encoded, their bytes and where each ends.
#[derive(Default)]
struct Task<'a> {
    jobs: Vec<Job<'a>>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Task<'_> {
    fn recycle<'b>(mut self) -> Task<'b> {
        self.bytes.clear();
        self.ends.clear();
        Task { jobs: recycle(self.jobs), bytes: self.bytes, ends: self.ends }
    }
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
        Self::start(sink.into(), headers, &|_| false, options)
    }

    /// Starts a file with parts that exist already, and so have a colour space even without a label.
    pub(crate) fn start(
        sink: Sink<'a>,
        mut headers: Vec<Header>,
        is_copied: &dyn Fn(usize) -> bool,
        options: &WriteOptions,
    ) -> Result<Self> {
        let (clamp, options, name) = (options.clamp, &options.common, sink.name());
        let mut warnings =
            Warnings { list: Vec::new(), strict: options.strict, place: name.clone() };
        preamble::prepare(&mut headers, is_copied, &mut warnings)
            .map_err(|error| error.in_file(&name))?;
        let mut output = Output::open(sink)?;
        output.append(&preamble::preamble(&headers))?;
        let pixels = headers.iter().flat_map(Header::levels).map(|(_, window)| window.area());
        let (meter, multi_part) = (Meter::new(&options.progress, pixels), headers.len() > 1);
        let formats: Vec<_> = (0..)
            .zip(headers)
            .map(|(at, header)| Format::new(header, at, multi_part, clamp))
            .collect();
        let ledgers: Vec<_> = formats.iter().map(Ledger::new).collect();
        ledgers
            .iter()
            .try_for_each(|ledger| output.append(bytemuck::cast_slice(&ledger.offsets)))?;
        Ok(Self {
            output,
            formats,
            ledgers,
            current: (0, 0),
            queue: Vec::new(),
            queued_bytes: 0,
            spare_staging: Vec::new(),
            spare_tasks: Pool::default(),
            scratch: options.scratch.clone().unwrap_or_default(),
            budget: options.bytes_in_flight,
            threads: options.threads.clone(),
            meter,
            warnings,
            failed: false,
        })
    }

    /// Sends what follows to a part and one of its levels. At first that is all of part 0.
    ///
    /// # Errors
    /// If there is no such part or level.
    pub fn switch_to(&mut self, part: usize, level: Level) -> Result<()> {
        self.current = (part, part_at(self.formats.iter(), part)?.header.find_level(level)?.0);
        Ok(())
    }

    /// The header of the current part, as it is written.
    pub fn header(&self) -> &Header {
        &self.formats[self.current.0].header
    }

    /// Writes a rectangle of flat pixels, converting their type. `names` says which channels
    /// `samples` holds, and must include all of the part's; others are passed over. Of a subsampled
    /// channel, the pixels that have a sample are used.
    ///
    /// # Errors
    /// If the rectangle is not as wide as the window or as whole tiles, comes out of turn or came
    /// before; if a channel is not named once or the buffer has the wrong size; or if the sink fails.
    pub fn write_pixels<T: Scalar>(
        &mut self,
        rect: Rect,
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
        samples: &[T],
        layout: Layout,
    ) -> Result<()> {
        let header = self.header();
        let places: Vec<_> =
            names.into_iter().map(|name| header.find_channel(name.as_ref())).collect();
        let strides = layout.resolve((rect.width(), rect.height(), places.len()), samples.len())?;
        let mut feeds = vec![None; header.channels().len()];
        for (nth, place) in
            places.into_iter().enumerate().filter_map(|(nth, place)| Some((nth, place?)))
        {
            let bytes = bytemuck::cast_slice(
                samples.get(nth.saturating_mul(strides.channel)..).unwrap_or_default(),
            );
            let name = &header.channels()[place].name;
            ensure!(feeds[place].is_none(), Argument, "channel {name:?} is named twice");
            feeds[place] =
                Some(Feed { bytes, sample_type: T::TYPE, strides, rect, sampling: (1, 1) });
        }
        let feeds = feeds.into_iter().zip(header.channels()).map(|(feed, channel)| {
            feed.ok_or_else(|| {
                error!(Argument, "no samples were given for channel {:?}", channel.name)
            })
        });
        self.write_feeds(rect, &feeds.collect::<Result<Vec<_>>>()?)
    }

    /// Writes a chunk of the current part as it is. It must come from a part with the same
    /// channels, data window, codec and tiles.
    ///
    /// # Errors
    /// If the part has no such chunk, is of the other kind or is unlike the one that the chunk was read
    /// from; if the chunk comes out of turn or came before; or if the sink fails.
    pub fn write_chunk(&mut self, chunk: &Chunk) -> Result<()> {
        let (part, index) = (self.current.0, chunk.index);
        let Format { header, grid, .. } = &self.formats[part];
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
        let (level, rect) = (header.find_level(grid.level_of(index).level)?.0, grid.rect(index));
        self.admit(level, rect).map(drop)?;
        self.guarded(|writer| {
            writer.flush(0, 0, &mut std::iter::empty())?;
            let mut frame = Vec::new();
            writer.formats[part].write_frame(index, chunk.sizes, &mut frame);
            writer.ledgers[part].complete[index] = true;
            writer.ledgers[part].record(&writer.formats[part], index, writer.output.length());
            writer.output.append(&frame)?;
            writer.output.append(&chunk.bytes)?;
            writer.meter.advance(rect.area())
        })
    }

    /// Completes the file, and returns the warnings about its headers and about samples that overflowed.
    ///
    /// # Errors
    /// If pixels are missing, which the message names; if an earlier write failed; or if the sink
    /// fails. A file that was at the path is then left as it was.
    pub fn finish(mut self) -> Result<Vec<Warning>> {
        self.guarded(|writer| writer.flush(0, 0, &mut std::iter::empty()))?;
        let mut headers = Vec::new();
        for (index, (format, ledger)) in self.formats.iter().zip(&self.ledgers).enumerate() {
            ledger.check_finished(format).map_err(|error| error.at(format.header.label(index)))?;
            for message in format.overflows.messages() {
                let label = format.header.label(index);
                self.warnings.advise(WarningKind::Overflow, format_args!("{label}: {message}"));
            }
            let mut header = format.header.clone();
            if !ledger.in_order {
                header.set_line_order(LineOrder::Random);
            }
            headers.push(header);
        }
        let preamble = preamble::preamble(&headers);
        let tables = self.ledgers.iter().map(|ledger| bytemuck::cast_slice(&ledger.offsets));
        self.output.commit([&preamble[..]].into_iter().chain(tables))?;
        Ok(self.warnings.list)
    }

    /// Writes a rectangle from a feed for each of the part's channels.
    pub(crate) fn write_feeds(&mut self, rect: Rect, feeds: &[Feed]) -> Result<()> {
        ensure!(!self.header().is_deep(), Argument, "flat pixels cannot go into a deep part");
        let (part, level) = self.current;
        let chunks = self.admit(level, rect)?;
        let (window, chunk_bytes) =
            (self.formats[part].grid.levels[level].window, self.chunk_bytes());
        let level_bytes = window.area().saturating_mul(self.header().pixel_size());
        let threads = self.threads.run(|| parallel::workers(level_bytes / TASK_BYTES));
        let enough = if threads == 1 {
            0
        } else {
            chunk_bytes.max(TASK_BYTES).saturating_mul(4 * threads).min(self.budget / 4)
        };
        let bytes = rect.area().saturating_mul(self.header().pixel_size());
        // Whatever is not compressed in this call has to be copied.
        let now = bytes + self.queued_bytes >= enough || rect == window;
        self.guarded(|writer| {
            let mut whole = 0;
            for index in chunks.clone() {
                if now && rect.contains(writer.formats[part].grid.rect(index)) {
                    whole += 1;
                } else {
                    writer.stage(index, rect, feeds)?;
                }
            }
            if !now {
                return Ok(());
            }
            let grid = writer.formats[part].grid.clone();
            let chunks = chunks.filter(|&index| rect.contains(grid.rect(index)));
            writer.flush(
                whole,
                chunk_bytes,
                &mut chunks.map(|index| Job { part, index, pixels: Pixels::Flat(feeds) }),
            )
        })
    }

    pub(crate) fn write_deep_feed(&mut self, feed: &DeepFeed) -> Result<()> {
        ensure!(self.header().is_deep(), Argument, "deep pixels cannot go into a flat part");
        let (part, level) = self.current;
        let chunks = self.admit(level, feed.rect)?;
        let (count, bytes) =
            (chunks.clone().count(), feed.planes.iter().map(|plane| plane.len()).sum::<usize>());
        let mut jobs = chunks.map(|index| Job { part, index, pixels: Pixels::Deep(feed) });
        self.guarded(|writer| writer.flush(count, bytes / count, &mut jobs))
    }

    /// The count for the current part, to which those who convert samples for it add.
    pub(crate) fn overflows(&self) -> Arc<Overflows> {
        self.formats[self.current.0].overflows.clone()
    }

    /// Puts this thread's work on the threads of the options, until the result is dropped.
    pub(crate) fn enter_threads(&self) -> Option<parallel::Entered> {
        self.threads.enter()
    }

    fn chunk_bytes(&self) -> usize {
        self.formats[self.current.0].shape(0).raw_size()
    }

    fn admit(
        &mut self,
        level: usize,
        rect: Rect,
    ) -> Result<impl Iterator<Item = usize> + Clone + use<>> {
        let (part, format) = (self.current.0, &self.formats[self.current.0]);
        self.ledgers[part]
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

    /// Copies the lines that `rect` has of a chunk, and queues the chunk if that completes it.
    fn stage(&mut self, index: usize, rect: Rect, feeds: &[Feed]) -> Result<()> {
        let part = self.current.0;
        let (shape, ledger) = (self.formats[part].shape(index), &mut self.ledgers[part]);
        let new = rect.intersection(shape.rect).unwrap_or_default().ys();
        let mut partial = match ledger.partial.remove(&index) {
            Some(partial) => partial,
            None => {
                let mut staging = self.spare_staging.pop().unwrap_or_default();
                staging.arrange(&shape, |_| true)?;
                Partial { lines: new.clone(), staging }
            }
        };
        self.formats[part].stage(&mut partial.staging, &shape, feeds);
        partial.lines = partial.lines.start.min(new.start)..partial.lines.end.max(new.end);
        if partial.lines == shape.rect.ys() {
            ledger.complete[index] = true;
            self.queued_bytes += shape.raw_size() + size_of::<Job>();
            self.queue.push(Job { part, index, pixels: Pixels::Staged(partial.staging) });
        } else {
            ledger.partial.insert(index, partial);
        }
        Ok(())
    }

    /// Compresses and writes the queued chunks, and then `count` more of about `chunk_bytes` each.
    fn flush<'j>(
        &mut self,
        count: usize,
        chunk_bytes: usize,
        more: &mut (dyn Iterator<Item = Job<'j>> + Send),
    ) -> Result<()> {
        let Self { output, formats, ledgers, queue, spare_staging, spare_tasks, meter, .. } = self;
        let bytes = std::mem::take(&mut self.queued_bytes) + count.saturating_mul(chunk_bytes);
        let count = count + queue.len();
        if count == 0 {
            return Ok(());
        }
        let _threads = self.threads.enter();
        let task_bytes = TASK_BYTES.max(bytes / count);
        let mut jobs = (queue.drain(..) as std::vec::Drain<Job<'j>>).chain(more);
        parallel::pipeline(
            &self.scratch.0,
            Width::within(self.budget, task_bytes, bytes / task_bytes),
            |_| {
                let (mut task, mut weight) = (spare_tasks.take().recycle(), 0);
                while let Some(job) = (weight < TASK_BYTES * 3 / 4).then(|| jobs.next()).flatten() {
                    weight += formats[job.part].weight(&job) + size_of::<Job>();
                    task.jobs.push(job);
                }
                if task.jobs.is_empty() {
                    spare_tasks.put(task.recycle());
                    return None;
                }
                Some(task)
            },
            |worker, mut task| {
                for job in &task.jobs {
                    let format = &formats[job.part];
                    let place = |error: crate::Error| {
                        error.at(format_args!(
                            "{}, chunk {}",
                            format.header.label(job.part),
                            job.index
                        ))
                    };
                    format.encode(worker, job, &mut task.bytes).map_err(place)?;
                    task.ends.push(task.bytes.len());
                }
                Ok(task)
            },
            |mut task| {
                let (start, mut pixels) = (output.length(), 0);
                output.append(&task.bytes)?;
                for (job, &offset) in task.jobs.drain(..).zip([0].iter().chain(&task.ends)) {
                    let (format, ledger) = (&formats[job.part], &mut ledgers[job.part]);
                    ledger.complete[job.index] = true;
                    ledger.record(format, job.index, start + offset as u64);
                    pixels += format.grid.rect(job.index).area();
                    if let Pixels::Staged(staging) = job.pixels {
                        spare_staging.push(staging);
                    }
                }
                spare_tasks.put(task.recycle());
                meter.advance(pixels)
            },
        )
    }
}

impl fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Writer").field("header", self.header()).finish_non_exhaustive()
    }
}
