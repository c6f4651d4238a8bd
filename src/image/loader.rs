//! The decode path with planes as its targets: new ones, or those of an earlier frame.

use std::collections::VecDeque;
use std::sync::Arc;

use super::assemble::{BandRef, concatenate};
use super::{Channel, DeepLayer, Layer, Part, PartData, Spares};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::base::parallel::{self, TASK_BYTES};
use crate::base::progress::Meter;
use crate::base::sort::sort_by;
use crate::codec::Shape;
use crate::format::header::{ChannelInfo, Compression, Header};
use crate::pixels::buffer::Buffer;
use crate::read::{Selection, StoredPart, deep, flat};
use crate::transfer::target::{Target, TargetChannel};

/// Allocators return larger frames to the system, so their planes are always fresh pages.
const LARGEST_RECYCLED_FRAME: usize = 64 << 20;

/// Rows that were just cleared are still in the L2 cache if they are no more than this.
const BAND_IN_CACHE: u64 = 1 << 20;

/// Keeps count of one call's progress and memory.
pub(super) struct Loader<'s> {
    meter: Meter,
    allocated: u64,
    /// The memory of an earlier frame, in the order in which a frame like it asks for memory.
    spare_planes: VecDeque<Buffer>,
    spare_offsets: VecDeque<Vec<usize>>,
    /// For a band of a pass, where all its planes come from instead.
    spares_of_pass: Option<&'s Spares>,
}

impl<'s> Loader<'s> {
    pub fn new(meter: Meter) -> Self {
        Self {
            meter,
            allocated: 0,
            spare_planes: VecDeque::new(),
            spare_offsets: VecDeque::new(),
            spares_of_pass: None,
        }
    }

    /// For a band of a pass, which reports the progress itself.
    pub fn for_band(spares: &'s Spares) -> Self {
        Self { spares_of_pass: Some(spares), ..Self::new(Meter::default()) }
    }

    /// Takes the memory of these parts for what it reads.
    pub fn reusing(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        for mut part in parts {
            let channels = part.data_mut().levels_mut().flat_map(std::mem::take);
            let planes = channels.map(Channel::into_buffer).filter(|plane| !plane.is_read_only());
            self.spare_planes.extend(planes);
            if let Part::Deep(layer) = part {
                self.spare_offsets.extend(layer.offsets.into_iter().filter_map(Arc::into_inner));
            }
        }
        self
    }

    /// The next spare plane, with this many samples of any value, if it is unshared, large enough and has
    /// words of their size.
    fn spare_plane(&mut self, info: &ChannelInfo, samples: usize) -> Option<Buffer> {
        if let Some(spares) = self.spares_of_pass {
            return spares.buffer(info.sample_type, samples).ok();
        }
        let mut plane = self.spare_planes.pop_front()?;
        let suits = plane.word_size() == info.sample_type.size();
        (suits && plane.resize_in_place(info.sample_type, samples)).then_some(plane)
    }

    /// Counts bytes that are about to be allocated, and fails if they are too many.
    fn account_for(&mut self, selection: &Selection, bytes: usize) -> Result<()> {
        self.allocated = self.allocated.saturating_add(bytes as u64);
        selection.check_allocation(self.allocated)
    }

    pub fn part(&mut self, selection: &Selection) -> Result<Part> {
        if selection.header().is_deep() {
            self.deep(selection).map(Part::Deep)
        } else {
            self.flat(selection).map(Part::Flat)
        }
    }

    pub fn all_levels(&mut self, stored: StoredPart) -> Result<Part> {
        let mut whole = self.part(&Selection::new(stored))?;
        for (level, _) in stored.header.levels().skip(1) {
            whole.push_level(self.part(&Selection::new(stored).level(level))?);
        }
        whole.data_mut().header = stored.header.clone();
        Ok(whole)
    }

    pub fn flat(&mut self, selection: &Selection) -> Result<Layer> {
        let _threads = selection.part.enter_threads();
        selection.part.expect_deep(false)?;
        let (level, rect) = selection.resolve()?;
        let (header, target_channels) = selection.cut()?;
        // A caller who hands in memory wants the pixels there.
        if self.spare_planes.is_empty()
            && let Some(channels) = view_in_place(selection.part, rect, &target_channels)
        {
            self.meter.advance(rect.area())?;
            return Ok(Layer(PartData::new(header, channels)));
        }
        self.account_for(selection, Shape::flat(header.channels(), rect).raw_size())?;
        let channels = self.decode(selection, level, &header, &target_channels)?;
        Ok(Layer(PartData::new(header, channels)))
    }

    /// Finds memory for the channels of `header`, and fills it.
    ///
    /// Safe Rust hands out no memory before it is cleared. Fresh pages are zero for nothing, but an
    /// allocator clears those that it recycles in one pass on this thread, and nothing tells which kind
    /// will come. So new planes are cleared here: a plane per thread or, on one thread, a band ahead of
    /// the codec, which then finds the rows in the cache. With more threads than planes that would leave
    /// some idle while the others take the page faults, so the allocator is left to it.
    fn decode(
        &mut self,
        selection: &Selection,
        level: usize,
        header: &Header,
        target_channels: &[TargetChannel],
    ) -> Result<Vec<Channel>> {
        let infos = header.channels();
        let rect = header.data_window();
        let bytes = Shape::flat(infos, rect).raw_size();
        let threads = parallel::workers(bytes / TASK_BYTES);
        let clears_here = self.spare_planes.is_empty()
            && self.spares_of_pass.is_none()
            && bytes <= LARGEST_RECYCLED_FRAME
            && threads <= infos.len();
        let allocate = if clears_here { Buffer::with_capacity } else { Buffer::zeroed };
        let planes = infos.iter().enumerate().map(|(index, info)| {
            let samples = rect.sampled(info.sampling).area();
            self.spare_plane(info, samples)
                .map_or_else(|| allocate(index, info.sample_type, samples), Ok)
        });
        let mut planes = planes.collect::<Result<Vec<_>>>()?;

        // Each band of a costly source would be a request.
        let in_bands = clears_here && threads == 1 && !selection.part.reader.input.is_costly();
        let bands = selection.bands()?.without_releasing().top_down();
        let batch = selection.part.chunks_in_a_batch(level)?;
        for band in bands.in_batches(batch, if in_bands { BAND_IN_CACHE } else { u64::MAX }) {
            let band = band.rect();
            let so_far = Rect::spanning(rect.xs(), rect.ys().start..band.ys().end);
            if clears_here {
                parallel::for_each(threads, planes.iter_mut().zip(infos), |(plane, info)| {
                    let samples = so_far.sampled(info.sampling).area();
                    assert!(plane.resize_in_place(info.sample_type, samples), "it has the room");
                });
            }
            let targets = planes.iter_mut().zip(infos).zip(target_channels).map(
                |((plane, info), target_channel)| {
                    let bytes = plane.unique_bytes().expect("nobody shares it");
                    let mut target = Target::plane(bytes, info, target_channel, so_far);
                    target.take_above(band.ys().start);
                    target
                },
            );
            let mut targets: Vec<_> = targets.collect();
            flat::decode(selection.part, level, band, &mut targets, &mut self.meter)?;
        }
        let channels = planes.into_iter().zip(infos).map(|(plane, info)| {
            let grid = rect.sampled(info.sampling);
            Channel::dense(info.clone(), plane, grid.width(), grid.height())
        });
        Ok(channels.collect())
    }

    pub fn deep(&mut self, selection: &Selection) -> Result<DeepLayer> {
        let part = selection.part;
        let _threads = part.enter_threads();
        part.expect_deep(true)?;
        let (level, rect) = selection.resolve()?;
        let (header, target_channels) = selection.cut()?;
        self.account_for(selection, rect.area().saturating_mul(size_of::<usize>()))?;
        // Counts and samples are two passes over the same chunks.
        let chunks = part.chunks.grid.levels[level].touched_by(rect);
        part.with_chunks(chunks, |part| {
            let mut selection = selection.clone();
            selection.part = part;
            self.decode_deep(&selection, level, header.clone(), &target_channels)
        })
    }

    fn decode_deep(
        &mut self,
        selection: &Selection,
        level: usize,
        header: Header,
        target_channels: &[TargetChannel],
    ) -> Result<DeepLayer> {
        let part = selection.part;
        let rect = header.data_window();
        let offsets = self.spare_offsets.pop_front().unwrap_or_default();
        let counts = deep::counts(part, level, rect, offsets, &mut Meter::default())?;
        let total = counts.total();
        within(total as u64, part.reader.options.limits.deep_samples, "deep samples")
            .map_err(|error| part.error_here(error))?;
        self.account_for(selection, total.saturating_mul(header.pixel_size()))?;
        let channels =
            header.channels().iter().zip(target_channels).map(|(info, target_channel)| {
                match target_channel.stored {
                    Some(_) => match self.spare_plane(info, total) {
                        Some(plane) => Ok(Channel::dense(info.clone(), plane, total, 1)),
                        None => Channel::zeroed(info.clone(), total, 1),
                    },
                    None => Channel::constant(&info.name, total, 1, target_channel.missing),
                }
            });
        let mut channels = channels.collect::<Result<Vec<_>>>()?;
        let mut planes: Vec<_> = part.header.channels().iter().map(|_| None).collect();
        for (channel, target_channel) in channels.iter_mut().zip(target_channels) {
            if let Some(index) = target_channel.stored {
                planes[index] = Some(channel.bytes_mut()?);
            }
        }
        if planes.iter().any(Option::is_some) {
            deep::samples(part, level, &counts, planes, &mut self.meter)?;
        } else {
            self.meter.advance(counts.rect.intersection(rect).map_or(0, Rect::area))?;
        }
        if counts.rect == rect {
            return Ok(DeepLayer::from_offsets(header, counts.offsets, channels));
        }
        let chunks = BandRef { rect: counts.rect, offsets: &counts.offsets, channels: &channels };
        let unpooled = Spares::default();
        let spares = self.spares_of_pass.unwrap_or(&unpooled);
        let layer = concatenate(header.clone(), rect, &[chunks], spares)?;
        spares.take_back(DeepLayer::from_offsets(header, counts.offsets, channels).into());
        Ok(layer)
    }
}

impl Selection<'_> {
    /// The header of what is selected, and where each of its channels comes from.
    pub(crate) fn cut(&self) -> Result<(Header, Vec<TargetChannel>)> {
        let mut target_channels = self.target_channels()?;
        let header = self.header();
        sort_by(&mut target_channels, |a, b| a.0.cmp(&b.0));
        let channels =
            target_channels.iter().map(|(name, target_channel)| match target_channel.stored {
                Some(index) => header.channels()[index].clone(),
                None => ChannelInfo::new(name, target_channel.missing.sample_type()),
            });
        let cut = header.with_channels(channels)?.for_cut(self.resolve()?.1)?;
        Ok((cut, target_channels.into_iter().map(|(_, target_channel)| target_channel).collect()))
    }
}

/// The channels as strided views of a shared file, if it is uncompressed scan lines that are sound,
/// evenly placed and aligned.
fn view_in_place(
    part: StoredPart,
    rect: Rect,
    target_channels: &[TargetChannel],
) -> Option<Vec<Channel>> {
    let file = part.reader.input.as_shared()?;
    let header = part.header;
    let window = header.data_window();
    let plain = header.compression() == Compression::None
        && header.tiles().is_none()
        && header.sampling_cell() == (1, 1);
    if !plain || !window.contains(rect) {
        return None;
    }
    let (x, y) = window.offset_of(rect);
    let line = window.width().checked_mul(header.pixel_size())?;
    let (first, stride) = part.even_spacing(y..y + rect.height(), line)?;
    let mut start = first;
    let starts: Vec<usize> = (header.channels().iter())
        .map(|info| {
            let own = start;
            let size = info.sample_type.size();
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
    target_channels.iter().map(|target_channel| view(target_channel.stored?)).collect()
}
