//! Choosing what to read, and reading it into the caller's memory.

use std::fmt;

use super::{Bands, StoredPart, flat};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::limits::within;
use crate::base::memory::zeroed;
use crate::base::progress::{Meter, PlaceInJob};
use crate::base::text::Text;
use crate::codec::Shape;
use crate::format::header::Header;
use crate::pixels::layout::Layout;
use crate::pixels::sample::{Sample, SampleOrPixel, Scalar, untyped_mut};
use crate::transfer::target::{Target, TargetChannel};
use crate::transfer::worker::Staging;

/// A level, a region and channels of one part of an open file. Only the chunks that touch the
/// region are read.
///
/// It starts as the whole part, from [`Reader::part`](crate::Reader::part). Narrowing it cannot fail;
/// a level or a channel that does not exist is an error when it is read.
///
/// ```
/// use exrkit::{Layout, Reader};
///
/// let reader = Reader::open("test-images/scene-zip.exr")?;
/// let selection = reader.part(0)?.channels(["A", "mask"]).fill_channel("mask", 1.0);
/// let mut planes = vec![0.0f32; selection.rect().area() * 2];
/// selection.read_into(&mut planes, Layout::Planar)?;
/// assert_eq!(planes.last(), Some(&1.0));
/// assert_eq!(selection.read_layer()?.channels().len(), 2);
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a selection reads nothing until it is asked to"]
pub struct Selection<'r> {
    pub(crate) part: StoredPart<'r>,
    pub(crate) choices: Choices,
    /// Set for a band, or one of several reads in a call.
    pub(crate) place_in_job: Option<PlaceInJob>,
}

/// What a selection has chosen of its part.
#[derive(Clone)]
pub(crate) struct Choices {
    pub level: Level,
    pub region: Option<Rect>,
    names: Option<Vec<Text>>,
    fill: Option<Sample>,
    channel_fills: Vec<(Text, Sample)>,
}

impl<'r> Selection<'r> {
    pub(crate) fn new(part: StoredPart<'r>) -> Self {
        let choices = Choices {
            level: Level::FULL,
            region: None,
            names: None,
            fill: None,
            channel_fills: Vec::new(),
        };
        Self { part, choices, place_in_job: None }
    }

    /// Another level of a mip or rip map.
    pub fn level(mut self, level: Level) -> Self {
        self.choices.level = level;
        self
    }

    /// A rectangle instead of the data window. It may reach outside, as the display window can.
    pub fn region(mut self, region: Rect) -> Self {
        self.choices.region = Some(region);
        self
    }

    /// These channels, in this order, instead of all in the order of their names.
    pub fn channels(mut self, names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.choices.names = Some(names.into_iter().map(|name| name.as_ref().into()).collect());
        self
    }

    /// The value of channels that the part lacks, and of pixels outside the data window. Without
    /// it, a missing channel is an error and those pixels are zero.
    pub fn fill(mut self, value: impl Into<Sample>) -> Self {
        self.choices.fill = Some(value.into());
        self
    }

    /// The same as [`fill`](Self::fill) for one channel: `fill_channel("A", 1.0)`. It does not select that channel;
    /// [`channels`](Self::channels) does.
    pub fn fill_channel(mut self, name: impl Into<Text>, value: impl Into<Sample>) -> Self {
        self.choices.channel_fills.push((name.into(), value.into()));
        self
    }

    /// The header of the whole part.
    pub fn header(&self) -> &'r Header {
        self.part.header
    }

    /// The pixels that are selected: the region, or else the level's window. It is empty if there
    /// is no such level.
    pub fn rect(&self) -> Rect {
        self.resolve().map_or(Rect::default(), |(_, rect)| rect)
    }

    /// The names of the channels that are selected, in the order in which they are read.
    pub fn channel_names(&self) -> Vec<Text> {
        self.choices.names.clone().unwrap_or_else(|| self.header().channel_names())
    }

    /// Decodes flat pixels into the caller's memory, converting their type. A subsampled channel
    /// gives each pixel the sample that covers it. [`Reader::read_into`](crate::Reader::read_into) fills
    /// several buffers in one pass.
    ///
    /// **Unless you have named the [`channels`](Self::channels), they come sorted by name: `A B G R`.** For
    /// RGBA, take a [`picture`](crate::Reader::picture).
    ///
    /// # Errors
    /// If the buffer has the wrong size or its samples overlap; if the part is deep, or lacks the
    /// level or a channel; or if a chunk cannot be read. Part of the buffer may then be written.
    pub fn read_into<T: SampleOrPixel<Sample: Scalar>>(
        &self,
        buffer: &mut [T],
        layout: Layout,
    ) -> Result<()> {
        let (sample_type, bytes) = untyped_mut(buffer);
        let buffer = self.caller_buffer(bytes, sample_type, layout)?;
        self.fill_buffers(&mut [buffer], |band, targets| band.read_targets(targets))
    }

    /// The number of samples in each pixel of a deep part, row after row. No samples are decoded.
    ///
    /// # Errors
    /// If the part is flat or lacks the level, or a chunk cannot be read.
    pub fn read_sample_counts(&self) -> Result<Vec<u32>> {
        self.part.expect_deep(true)?;
        let (level, rect) = self.resolve()?;
        self.check_memory(rect.wide_area().saturating_mul(4))?;
        let found = super::deep::counts(self.part, level, rect, Vec::new(), &mut self.meter())?;
        let mut counts = zeroed(rect.area())?;
        let Some(common) = rect.intersection(found.rect) else { return Ok(counts) };
        let (x, y) = rect.offset_of(common);
        let (from_x, from_y) = found.rect.offset_of(common);
        for line in 0..common.height() {
            let row = &mut counts[(y + line) * rect.width() + x..][..common.width()];
            let offsets = &found.offsets[(from_y + line) * found.rect.width() + from_x..];
            row.iter_mut()
                .zip(offsets.windows(2))
                .for_each(|(count, pair)| *count = (pair[1] - pair[0]) as u32);
        }
        Ok(counts)
    }

    /// Cuts the selection into bands of rows that take a few MiB each, in the order of the file.
    /// Reading them one by one needs little memory, however large the image is.
    ///
    /// ```
    /// use exrkit::{Layout, Reader, Source};
    ///
    /// # let socket = std::fs::File::open("test-images/scene-zip.exr")?;
    /// let reader = Reader::open(Source::stream(socket))?;
    /// let mut red = Vec::<f32>::new();
    /// for band in reader.part(0)?.channels(["R"]).bands()? {
    ///     red.resize(band.rect().area(), 0.0);
    ///     band.read_into(&mut red, Layout::Planar)?;
    /// }
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// For deep data from a [costly](crate::ReadAt::is_costly) source, their size is a guess from the stored bytes.
    /// A stream forgets a band, and any earlier level or part, when the next band is taken.
    ///
    /// # Errors
    /// If there is no such level, or the offset table cannot be read.
    pub fn bands(&self) -> Result<Bands<'r>> {
        Bands::new(self)
    }

    /// The same at a smaller level, or at the level that it has.
    pub(crate) fn level_unless_full(self, level: Level) -> Self {
        if level == Level::FULL { self } else { self.level(level) }
    }

    /// The level's index and the selected pixels.
    pub(crate) fn resolve(&self) -> Result<(usize, Rect)> {
        let (index, window) = self
            .part
            .header
            .find_level(self.choices.level)
            .map_err(|error| self.part.error_here(error))?;
        let rect = self.choices.region.unwrap_or(window);
        let fits = rect.xs().end.max(rect.ys().end) <= i32::MAX.into();
        ensure!(fits, Argument, "the region {rect} reaches beyond {}", i32::MAX);
        Ok((index, rect))
    }

    /// The selected channels, in the caller's order.
    pub(crate) fn target_channels(&self) -> Result<Vec<(Text, TargetChannel)>> {
        let header = self.part.header;
        let target_channel = |name: &Text| {
            let own = self.choices.channel_fills.iter().rev().find(|(known, _)| known == name);
            let fill = own.map(|&(_, value)| value).or(self.choices.fill);
            let channel = match header.channel_index(name.as_bytes()) {
                Err(error) if fill.is_none() => return Err(self.part.error_here(error)),
                found => found.ok(),
            };
            let fill = fill.unwrap_or_default();
            Ok((name.clone(), TargetChannel { stored: channel, missing: fill, outside: fill }))
        };
        match &self.choices.names {
            Some(names) => names.iter().map(target_channel).collect(),
            None => header.channels().iter().map(|channel| target_channel(&channel.name)).collect(),
        }
    }

    /// How many of the selected pixels are inside the level's window.
    pub(crate) fn stored_pixels(&self) -> usize {
        let level = self.part.header.find_level(self.choices.level);
        level.ok().and_then(|(_, window)| window.intersection(self.rect())).map_or(0, Rect::area)
    }

    pub(crate) fn meter(&self) -> Meter {
        self.place_in_job().meter(&self.part.reader.options.common.progress)
    }

    pub(super) fn place_in_job(&self) -> PlaceInJob {
        self.place_in_job.unwrap_or_else(|| PlaceInJob::alone(self.stored_pixels()))
    }

    pub(crate) fn check_memory(&self, bytes: u64) -> Result<()> {
        within(bytes, self.part.reader.options.limits.memory, "bytes of pixels")
            .map_err(|error| self.part.error_here(error))
    }

    /// Fails unless the file could hold the selected pixels, and `bytes` may be allocated for them.
    pub(crate) fn check_allocation(&self, bytes: u64) -> Result<()> {
        let (level, rect) = self.resolve()?;
        self.check_memory(bytes)?;
        self.part.check_backing(
            self.part.chunks.grid.levels[level].window.intersection(rect).unwrap_or_default(),
        )
    }

    /// Fills targets that cover the selection and have a sample for every pixel.
    pub(crate) fn read_targets(&self, targets: &mut [Target]) -> Result<()> {
        self.part.expect_deep(false)?;
        let (level, rect) = self.resolve()?;
        let channels = self.part.header.channels();
        let mut wanted = vec![false; channels.len()];
        let target_channels = targets.iter().flat_map(|target| target.target_channels);
        target_channels
            .filter_map(|target_channel| target_channel.stored)
            .for_each(|index| wanted[index] = true);
        if channels
            .iter()
            .zip(&wanted)
            .all(|(channel, wanted)| !wanted || channel.sampling == (1, 1))
        {
            return flat::decode(self.part, level, rect, targets, &mut self.meter());
        }

        // The sample that covers a pixel may lie in an earlier chunk, so these go through planes.
        let window = self.part.header.data_window();
        targets.iter_mut().for_each(|target| target.fill_outside(window));
        let Some(inside) = window.intersection(rect) else { return Ok(()) };
        let target_channels: Vec<TargetChannel> =
            (0..channels.len()).map(TargetChannel::of).collect();
        let mut staging = Staging::default();
        for band in self
            .clone()
            .region(inside.grown_to(self.part.header.sampling_cell()))
            .bands()?
            .without_releasing()
        {
            let area = band.rect();
            let shape = Shape::flat(channels, area);
            band.check_allocation(shape.raw_size() as u64)?;
            staging.arrange(&shape, |index| wanted[index])?;
            let planes = staging.planes_mut().zip(channels.iter().zip(&target_channels));
            let mut planes: Vec<_> = planes
                .filter_map(|(plane, (info, target_channel))| {
                    Some(Target::plane(plane?.bytes, info, target_channel, area))
                })
                .collect();
            flat::decode(self.part, level, area, &mut planes, &mut band.meter())?;
            targets
                .iter_mut()
                .for_each(|target| target.store(area, channels, &|index| staging.plane(index)));
        }
        Ok(())
    }
}

impl fmt::Debug for Selection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Selection")
            .field("part", &self.part.index)
            .field("level", &self.choices.level)
            .field("rect", &self.rect())
            .field("channels", &self.choices.names)
            .finish_non_exhaustive()
    }
}
