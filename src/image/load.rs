//! Reading into layers: the decode path, with planes that are allocated here.

use super::Stack;
use super::gather::{Pixels, concatenate};
use crate::codec::Shape;
use crate::error::Result;
use crate::header::meaning::Change;
use crate::limits::within;
use crate::parallel::TASK_BYTES;
use crate::progress::Meter;
use crate::read::{StoredPart, deep, flat};
use crate::target::{Lane, Target};
use crate::{
    Buffer, Channel, ChannelInfo, Compression, DeepLayer, Header, Image, Layer, Level, Part,
    Reader, Rect, Selection, parallel,
};

impl Reader<'_> {
    /// Reads every part, level and channel.
    ///
    /// # Errors
    /// If a chunk cannot be read, or the pixels are above the limits.
    pub fn read_image(&self) -> Result<Image> {
        let windows =
            self.headers().iter().flat_map(Header::levels).map(|(_, window)| window.area());
        let mut loader = Loader::new(Meter::new(&self.options.common.progress, windows));
        (0..self.headers().len()).map(|index| loader.all_levels(self.stored_part(index)?)).collect()
    }

    /// Decodes every part, level and channel, band by band, and keeps none of it.
    ///
    /// # Errors
    /// If a chunk cannot be read.
    pub fn check(&self) -> Result<()> {
        let windows = self.headers().iter().flat_map(Header::levels);
        let total = windows.map(|(_, window)| window.area()).fold(0, usize::saturating_add);
        let mut done = 0usize;
        for (index, header) in self.headers().iter().enumerate() {
            self.stored_part(index)?.check_listed()?;
            for (level, window) in header.levels() {
                let mut selection = self.part(index)?.level(level);
                selection.share = Some((done, total));
                selection.bands()?.try_for_each(|band| band.read_band().map(drop))?;
                done = done.saturating_add(window.area());
            }
        }
        Ok(())
    }
}

impl Selection<'_> {
    /// Reads flat pixels into a new layer with one level. Channels keep their types and sampling; a
    /// missing one has the type of its fill value. Attributes that are untrue of it are dropped, as by
    /// a crop.
    ///
    /// # Errors
    /// If the part is deep, or lacks the level or a channel; if the region is empty or does not fit
    /// the sampling; or if a chunk cannot be read.
    pub fn read_layer(&self) -> Result<Layer> {
        let mut layer = Loader::new(self.meter()).flat(self)?;
        self.keep_true(&mut layer.0.header).map(|()| layer)
    }

    /// Reads deep pixels into a new layer with one level. Those outside the data window are empty.
    ///
    /// # Errors
    /// If the part is flat, or lacks the level or a channel; if the region is empty; or if a chunk
    /// cannot be read.
    pub fn read_deep_layer(&self) -> Result<DeepLayer> {
        let mut layer = Loader::new(self.meter()).deep(self)?;
        self.keep_true(&mut layer.stack.header).map(|()| layer)
    }

    /// Reads a layer of whichever kind the part is.
    ///
    /// # Errors
    /// As for [`read_layer`](Self::read_layer) and [`read_deep_layer`](Self::read_deep_layer).
    pub fn read_part(&self) -> Result<Part> {
        let mut part = self.read_band()?;
        self.keep_true(&mut part.stack_mut().header).map(|()| part)
    }

    /// The same for a caller who wants only the pixels: the attributes are those of the whole part.
    pub(crate) fn read_band(&self) -> Result<Part> {
        Loader::new(self.meter()).part(self)
    }

    /// Reading some of a part is an edit like any other.
    fn keep_true(&self, header: &mut Header) -> Result<()> {
        if self.level == Level::FULL {
            header.follow_edit(self.header());
        } else {
            header.outdate(Change::Scale);
            header.follow_edit(&self.header().for_level(self.level)?);
        }
        Ok(())
    }

    /// Reads band after band, so that a stream could be read again.
    pub(crate) fn for_each_band(&self, mut each: impl FnMut(Part) -> Result<()>) -> Result<()> {
        let _threads = self.part.reader.enter_threads();
        self.part.check_listed()?;
        self.bands()?.keeping().try_for_each(|band| each(band.read_band()?))
    }

    /// The header of what is selected, and where each of its channels comes from.
    fn cut(&self) -> Result<(Header, Vec<Lane>)> {
        let (mut lanes, header) = (self.lanes()?, self.header());
        lanes.sort_by(|a, b| a.0.cmp(&b.0));
        let channels = lanes.iter().map(|(name, lane)| match lane.channel {
            Some(index) => header.channels()[index].clone(),
            None => ChannelInfo::new(name, lane.missing.sample_type()),
        });
        let cut = header.with_channels(channels)?.for_cut(self.resolve()?.1)?;
        Ok((cut, lanes.into_iter().map(|(_, lane)| lane).collect()))
    }
}

/// Keeps count of one call's progress and memory.
struct Loader {
    meter: Meter,
    allocated: u64,
}

impl Loader {
    fn new(meter: Meter) -> Self {
        Self { meter, allocated: 0 }
    }

    fn draw(&mut self, selection: &Selection, bytes: usize) -> Result<()> {
        self.allocated = self.allocated.saturating_add(bytes as u64);
        selection.check_allocation(self.allocated)
    }

    fn part(&mut self, selection: &Selection) -> Result<Part> {
        if selection.header().is_deep() {
            self.deep(selection).map(Part::Deep)
        } else {
            self.flat(selection).map(Part::Flat)
        }
    }

    fn all_levels(&mut self, stored: StoredPart) -> Result<Part> {
        let mut whole = self.part(&Selection::new(stored))?;
        for (level, _) in stored.header.levels().skip(1) {
            match (&mut whole, self.part(&Selection::new(stored).level(level))?) {
                (Part::Deep(whole), Part::Deep(level)) => {
                    whole.offsets.extend(level.offsets);
                    whole.stack.smaller.push(level.stack.channels);
                }
                (whole, mut level) => {
                    whole.stack_mut().smaller.push(std::mem::take(&mut level.stack_mut().channels))
                }
            }
        }
        whole.stack_mut().header = stored.header.clone();
        Ok(whole)
    }

    fn flat(&mut self, selection: &Selection) -> Result<Layer> {
        selection.part.expect_deep(false)?;
        let ((level, rect), (header, lanes)) = (selection.resolve()?, selection.cut()?);
        if let Some(channels) = view_in_place(selection.part, rect, &lanes) {
            self.meter.advance(rect.area())?;
            return Ok(Layer(Stack::new(header, channels)));
        }
        self.draw(selection, Shape::flat(header.channels(), rect).raw_size())?;
        let channels = self.decode(selection, level, &header, &lanes)?;
        Ok(Layer(Stack::new(header, channels)))
    }

    /// Allocates and fills the channels of `header`.
    ///
    /// Fresh pages are zero for nothing, but the allocator would clear reused memory in one pass on
    /// this thread. So that is done here: on all threads or, on one, a band ahead of the codec, which
    /// then finds the rows in the cache.
    fn decode(
        &mut self,
        selection: &Selection,
        level: usize,
        header: &Header,
        lanes: &[Lane],
    ) -> Result<Vec<Channel>> {
        let (infos, rect) = (header.channels(), header.data_window());
        let _threads = selection.part.reader.enter_threads();
        let bytes = Shape::flat(infos, rect).raw_size();
        let threads = parallel::workers(bytes / TASK_BYTES);
        let reused = bytes <= 64 << 20 && threads <= infos.len();
        let allocate = if reused { Buffer::with_capacity } else { Buffer::zeroed };
        let buffers =
            infos.iter().map(|info| allocate(info.sample_type, rect.sampled(info.sampling).area()));
        let mut buffers = buffers.collect::<Result<Vec<_>>>()?;

        let band_bytes = if reused && threads == 1 { 1 << 20 } else { u64::MAX };
        for band in
            selection.bands()?.keeping().going(false).in_batches(band_bytes).map(|band| band.rect())
        {
            let so_far = Rect::spanning(rect.xs(), rect.ys().start..band.ys().end);
            let workers = if reused { Shape::flat(infos, band).raw_size() / TASK_BYTES } else { 1 };
            parallel::for_each(workers, buffers.iter_mut().zip(infos), |(buffer, info)| {
                buffer
                    .reuse(info.sample_type, so_far.sampled(info.sampling).area())
                    .expect("it has the room");
            });
            let targets = buffers.iter_mut().zip(infos).zip(lanes).map(|((buffer, info), lane)| {
                let mut target =
                    Target::plane(buffer.unique_bytes().expect("it is new"), info, lane, so_far);
                target.take_above(band.ys().start);
                target
            });
            flat::decode(
                selection.part,
                level,
                band,
                &mut targets.collect::<Vec<_>>(),
                &mut self.meter,
            )?;
        }
        let channels = buffers.into_iter().zip(infos).map(|(buffer, info)| {
            let grid = rect.sampled(info.sampling);
            Channel::dense(info.clone(), buffer, grid.width(), grid.height())
        });
        Ok(channels.collect())
    }

    fn deep(&mut self, selection: &Selection) -> Result<DeepLayer> {
        let part = selection.part;
        let _threads = part.reader.enter_threads();
        part.expect_deep(true)?;
        let ((level, rect), (header, lanes)) = (selection.resolve()?, selection.cut()?);
        self.draw(selection, rect.area().saturating_mul(size_of::<usize>()))?;
        let counts = deep::counts(part, level, rect, &mut Meter::default())?;
        let total = counts.offsets[counts.offsets.len() - 1];
        within(total as u64, part.reader.options.limits.deep_samples, "deep samples")
            .map_err(|error| part.blame(error))?;
        self.draw(selection, total.saturating_mul(header.pixel_size()))?;
        let channels =
            header.channels().iter().zip(&lanes).map(|(info, lane)| match lane.channel {
                Some(_) => Channel::zeroed(info.clone(), total, 1),
                None => Channel::constant(&info.name, total, 1, lane.missing),
            });
        let mut channels = channels.collect::<Result<Vec<_>>>()?;
        let mut planes: Vec<_> = part.header.channels().iter().map(|_| None).collect();
        for (channel, lane) in channels.iter_mut().zip(&lanes) {
            if let Some(index) = lane.channel {
                planes[index] = Some(channel.bytes_mut()?);
            }
        }
        deep::samples(part, level, &counts, planes, &mut self.meter)?;
        if counts.rect == rect {
            return Ok(DeepLayer::from_offsets(header, counts.offsets, channels));
        }
        concatenate(
            header,
            &[Pixels { rect: counts.rect, offsets: &counts.offsets, channels: &channels }],
        )
    }
}

/// The channels as strided views of a shared file, if it is uncompressed scan lines that are sound,
/// evenly placed and aligned.
fn view_in_place(part: StoredPart, rect: Rect, lanes: &[Lane]) -> Option<Vec<Channel>> {
    let (file, header) = (part.reader.input.as_shared()?, part.header);
    let window = header.data_window();
    let plain = header.compression() == Compression::None
        && header.tiles().is_none()
        && header.sampling_cell() == (1, 1);
    if !plain || !window.contains(rect) {
        return None;
    }
    let ((x, y), line) = (window.offset_of(rect), window.width().checked_mul(header.pixel_size())?);
    let (first, stride) = part.even_spacing(y..y + rect.height(), line)?;
    let mut start = first;
    let starts: Vec<usize> = (header.channels().iter())
        .map(|info| {
            let (own, size) = (start, info.sample_type.size());
            start += window.width() * size;
            own + x * size
        })
        .collect();
    let view = |index: usize| {
        let info = header.channels()[index].clone();
        Channel::from_buffer(
            info,
            rect.width(),
            rect.height(),
            Buffer::from(file.clone()),
            starts[index],
            stride,
        )
        .ok()
    };
    lanes.iter().map(|lane| view(lane.channel?)).collect()
}
