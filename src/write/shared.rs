//! A writer that threads share. Each compresses its own tiles, and takes the lock only to announce them
//! and to append their bytes.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::channels::source_planes;
use super::encode::{ChunkJob, ChunkPixels, PartFormat};
use super::source::DeepSource;
use super::task::Encoder;
use super::{ChannelData, Writer};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::parallel::lock;
use crate::base::warning::Warning;
use crate::format::header::part_at;

/// A [`Writer`] of tiles that threads and rayon tasks share, from [`Writer::into_shared`].
///
/// Tiles may come in any order. Each is compressed on the thread that hands it over, and no other thread
/// is started.
///
/// ```
/// use exrkit::{ChannelData, ChannelInfo, Header, Layout, Level, Rect, SampleType, Tiles, Writer};
/// use rayon::prelude::*;
///
/// let mut header = Header::new(Rect::from_size(640, 480), [ChannelInfo::new("Y", SampleType::F16)])?;
/// header.set_tiles(Some(Tiles::new(64, 64)))?;
/// let tiles: Vec<Rect> = header.chunk_rects(Level::FULL)?.collect();
/// let mut file = Vec::new();
/// let writer = Writer::create(&mut file, [header])?.into_shared()?;
/// tiles.par_iter().try_for_each(|&tile| {
///     let grey = vec![0.18f32; tile.area()];
///     writer.write_tile(0, Level::FULL, tile, [ChannelData::new(["Y"], &grey, Layout::Planar)])
/// })?;
/// writer.finish()?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[must_use = "the file is not complete before `finish`"]
pub struct SharedWriter<'a> {
    encoder: Arc<Encoder>,
    writer: Mutex<Writer<'a>>,
}

impl<'a> Writer<'a> {
    /// Makes it a writer that takes tiles through `&self`, from many threads at once.
    ///
    /// # Errors
    /// If an earlier write failed, or the chunks that were waiting cannot be written.
    pub fn into_shared(mut self) -> Result<SharedWriter<'a>> {
        // They could not wait: compressing them under the lock might run rayon tasks that want it.
        self.guarded(Self::write_queue)?;
        Ok(SharedWriter { encoder: self.encoder.clone(), writer: Mutex::new(self) })
    }
}

impl<'a> SharedWriter<'a> {
    /// Compresses and writes a tile of a part and a level, or a rectangle of whole tiles. The buffers are
    /// as for [`Writer::write_channels`].
    ///
    /// # Errors
    /// As for that; if there is no such part or level, or the part has no tiles; or if the rectangle cuts
    /// through one.
    pub fn write_tile<'d>(
        &self,
        part: usize,
        level: Level,
        rect: Rect,
        buffers: impl IntoIterator<Item = ChannelData<'d>>,
    ) -> Result<()> {
        let format = self.format(part)?;
        format.expect_deep(false)?;
        let sources = source_planes(&format.header, rect, buffers)?;
        self.write(part, level, rect, || ChunkPixels::Flat(&sources))
    }

    /// Has every tile whose `write_tile` has returned reach the sink; see [`Writer::flush`].
    ///
    /// # Errors
    /// As for that.
    pub fn flush(&self) -> Result<()> {
        lock(&self.writer).flush()
    }

    /// The writer again, for scan lines and [late attributes](Writer::edit_header).
    pub fn into_inner(self) -> Writer<'a> {
        self.writer.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Completes the file; see [`Writer::finish`].
    ///
    /// # Errors
    /// As for that.
    pub fn finish(self) -> Result<Vec<Warning>> {
        self.into_inner().finish()
    }

    pub(crate) fn format(&self, part: usize) -> Result<&PartFormat> {
        part_at(self.encoder.formats.iter(), part)
    }

    pub(crate) fn write_deep_source(
        &self,
        part: usize,
        level: Level,
        source: &DeepSource,
    ) -> Result<()> {
        self.format(part)?.expect_deep(true)?;
        self.write(part, level, source.rect, || ChunkPixels::Deep(source))
    }

    fn write<'j>(
        &self,
        part: usize,
        level: Level,
        rect: Rect,
        pixels: impl Fn() -> ChunkPixels<'j>,
    ) -> Result<()> {
        let format = self.format(part)?;
        let label = || format.header.label(part);
        ensure!(
            format.grid.tiled,
            Argument,
            "{} has scan lines, which must come in order: give it tiles, or write it through a `Writer`",
            label()
        );
        let (level, _) = format.header.find_level(level)?;
        let claimed = lock(&self.writer).trackers[part].claim_tiles(format, level, rect);
        let indices = claimed.map_err(|error| error.at(label()))?;

        let mut task = self.encoder.empty_task();
        task.jobs.extend(indices.map(|index| ChunkJob { part, index, pixels: pixels() }));
        let encoded =
            self.encoder.scratch.workers().lend(|worker| self.encoder.encode(worker, task));
        lock(&self.writer).guarded(|writer| writer.append(encoded?))
    }
}

impl fmt::Debug for SharedWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SharedWriter").finish_non_exhaustive()
    }
}
