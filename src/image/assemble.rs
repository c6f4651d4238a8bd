//! Making a rectangle of pixels out of bands. This is the one place where pixels are cut and padded.
//!
//! ```text
//!       +-----------------+
//!       |   band 0  +-----|---+
//!       +-----------|#####|   |     # is copied: it lies in a band, in the window and in `kept`
//!       |   band 1  |#####| 0 |     0 is zero, or has no deep samples
//!       +-----------|-----+   |
//!                   +- window +
//! ```

use std::ops::Range;

use smallvec::SmallVec;

use super::rows::fill_rows_with;
use super::{Channel, DeepLayer, Layer, Part, PartData, Spares};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::memory::zeroed;
use crate::base::parallel::{self, TASK_BYTES};
use crate::base::simd::{Cpu, copy_row};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header, no_channel};

/// Some rows of one level of a part, or all of them.
#[derive(Clone, Copy)]
pub(crate) struct BandRef<'a> {
    pub rect: Rect,
    /// Sorted by name.
    pub channels: &'a [Channel],
    /// For deep pixels, the number of samples before each, and then the total. Otherwise empty.
    pub offsets: &'a [usize],
}

impl<'a> BandRef<'a> {
    pub fn channel(self, name: &[u8]) -> Result<&'a Channel> {
        let found = self.channels.binary_search_by(|channel| channel.name().as_bytes().cmp(name));
        let missing = |_| no_channel(name, self.channels.iter().map(Channel::name));
        found.map(|at| &self.channels[at]).map_err(missing)
    }

    /// The channel of this name, which it has, and most often at this index.
    fn channel_like(self, at: usize, name: &Text) -> &'a Channel {
        let guess = self.channels.get(at).filter(|channel| channel.name() == name);
        guess.unwrap_or_else(|| self.channel(name.as_bytes()).expect("it has the channel"))
    }

    /// The samples that cover `rect`, which it contains, in the same memory.
    pub fn share(self, name: &[u8], rect: Rect) -> Result<Channel> {
        let channel = self.channel(name)?;
        if rect == self.rect {
            return Ok(channel.clone());
        }
        let grid = rect.sampled(channel.info.sampling);
        let (x, y) = self.rect.sampled(channel.info.sampling).offset_of(grid);
        Ok(channel.cut(x, y, grid.width(), grid.height()))
    }

    /// The offsets of the deep pixels in these columns of a row, and the one after. It has them all.
    fn offsets_in(self, xs: Range<i64>, y: i64) -> &'a [usize] {
        let line = Rect::spanning(xs, y..y + 1);
        let (x, y) = self.rect.offset_of(line);
        &self.offsets[y * self.rect.width() + x..][..=line.width()]
    }
}

impl Layer {
    pub(crate) fn as_band(&self) -> BandRef<'_> {
        BandRef { rect: self.rect(), channels: self.channels(), offsets: &[] }
    }
}

impl DeepLayer {
    pub(crate) fn as_band(&self) -> BandRef<'_> {
        BandRef { rect: self.rect(), channels: self.channels(), offsets: self.offsets() }
    }
}

impl Part {
    /// The level with this index and window, which it holds.
    pub(crate) fn level_as_band(&self, index: usize, rect: Rect) -> BandRef<'_> {
        let channels = self.data().levels().nth(index).expect("the part holds this level");
        match self {
            Part::Flat(_) => BandRef { rect, channels, offsets: &[] },
            Part::Deep(layer) => BandRef { rect, channels, offsets: &layer.offsets[index] },
        }
    }

    pub(crate) fn as_band(&self) -> BandRef<'_> {
        self.level_as_band(0, self.header().data_window())
    }

    /// A part of one level with these channels. A deep one has the sample counts of this part.
    pub(crate) fn with_level(&self, index: usize, header: Header, channels: Vec<Channel>) -> Part {
        let data = PartData::new(header, channels);
        match self {
            Part::Flat(_) => Part::Flat(Layer(data)),
            Part::Deep(layer) => {
                Part::Deep(DeepLayer { data, offsets: vec![layer.offsets[index].clone()] })
            }
        }
    }
}

/// The window and the channels of `header`, from a level of each of some parts that share no row. Each comes
/// with that level's index and window. Memory is shared if one of them has all that is needed.
pub(crate) fn assemble(
    header: Header,
    kept: Rect,
    sources: &[(&Part, usize, Rect)],
    spares: &Spares,
) -> Result<Part> {
    let window = header.data_window();
    if let [(part, level, rect)] = *sources
        && kept.contains(window)
        // The samples of a part of a deep band do not lie side by side.
        && (rect == window || (rect.contains(window) && !header.is_deep()))
    {
        let band = part.level_as_band(level, rect);
        let share = |info: &ChannelInfo| {
            let mut channel = band.share(info.name.as_bytes(), window)?;
            channel.info.clone_from(info);
            Ok(channel)
        };
        let channels = header.channels().iter().map(share).collect::<Result<_>>()?;
        return Ok(part.with_level(level, header, channels));
    }
    let bands = sources.iter().map(|&(part, level, rect)| part.level_as_band(level, rect));
    let bands: Vec<_> = bands.collect();
    if header.is_deep() {
        return concatenate(header, kept, &bands, spares).map(Part::Deep);
    }
    let plane = |info: &ChannelInfo| {
        let grid = window.sampled(info.sampling);
        spares.channel(info.clone(), grid.width(), grid.height())
    };
    let mut channels = header.channels().iter().map(plane).collect::<Result<Vec<_>>>()?;
    copy_flat(&header, kept, &bands, &mut channels)?;
    Ok(Part::Flat(Layer(PartData::new(header, channels))))
}

/// Fills the channels of `header` from flat bands that have them, and that go from the top down.
pub(crate) fn copy_flat(
    header: &Header,
    kept: Rect,
    bands: &[BandRef],
    channels: &mut [Channel],
) -> Result<()> {
    let window = header.data_window();
    let kept = kept.intersection(window).unwrap_or_default();
    let cpu = Cpu::new();
    fill_rows_with(channels, |at| {
        let name = &header.channels()[at].name;
        let copies: SmallVec<[RowCopy; 2]> = bands
            .iter()
            .filter_map(|band| RowCopy::new(band.rect, band.channel_like(at, name), kept, window))
            .collect();
        move |y, row| match copies.get(copies.partition_point(|copy| copy.rows.end <= y)) {
            Some(copy) if copy.rows.start <= y => copy.fill(cpu, y, row),
            _ => row.fill(0),
        }
    })
}

/// What one band gives one channel of a window.
struct RowCopy<'a> {
    /// From the first sample that is copied.
    source: &'a [u8],
    stride: usize,
    /// The window's rows of samples, and the bytes in each, that are copied to.
    rows: Range<usize>,
    bytes: Range<usize>,
}

impl<'a> RowCopy<'a> {
    fn new(band: Rect, channel: &'a Channel, kept: Rect, window: Rect) -> Option<Self> {
        let sampling = channel.info.sampling;
        let size = channel.sample_type().size();
        let grid = band.intersection(kept)?.sampled(sampling);
        let (from_x, from_y) = band.sampled(sampling).offset_of(grid);
        let (to_x, to_y) = window.sampled(sampling).offset_of(grid);
        Some(Self {
            source: &channel.bytes()[from_y * channel.stride() + from_x * size..],
            stride: channel.stride(),
            rows: to_y..to_y + grid.height(),
            bytes: to_x * size..(to_x + grid.width()) * size,
        })
    }

    #[inline]
    fn fill(&self, cpu: Cpu, y: usize, row: &mut [u8]) {
        let (before, rest) = row.split_at_mut(self.bytes.start);
        let (inside, after) = rest.split_at_mut(self.bytes.len());
        let source = &self.source[(y - self.rows.start) * self.stride..][..inside.len()];
        copy_row(cpu, source, self.stride, inside);
        // Filling nothing would still be a call for each row.
        [before, after].into_iter().filter(|pad| !pad.is_empty()).for_each(|pad| pad.fill(0));
    }
}

/// A deep layer whose pixels hold the samples of all bands that have them, in the order of the bands.
pub(crate) fn concatenate(
    header: Header,
    kept: Rect,
    bands: &[BandRef],
    spares: &Spares,
) -> Result<DeepLayer> {
    let window = header.data_window();
    let kept = kept.intersection(window).unwrap_or_default();
    let mut offsets: Vec<usize> = zeroed(window.area().saturating_add(1))?;
    // First each pixel's count goes where its end will be.
    for (_, first, from) in deep_rows(window, kept, bands) {
        let counts = from.windows(2).map(|pair| pair[1] - pair[0]);
        offsets[first + 1..].iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }
    let mut total = 0;
    for offset in &mut offsets {
        total += *offset;
        *offset = total;
    }

    let channels = header.channels().iter().map(|info| spares.channel(info.clone(), total, 1));
    let mut channels = channels.collect::<Result<Vec<_>>>()?;
    let workers = channels.len().min(total * header.pixel_size() / TASK_BYTES);
    parallel::for_each(workers, channels.iter_mut().enumerate(), |(at, channel)| {
        let name = channel.name().clone();
        let size = channel.sample_type().size();
        let target = channel.bytes_mut().expect("it is new");
        for (band, first, from) in deep_rows(window, kept, bands) {
            let source = bands[band].channel_like(at, &name).bytes();
            let mut copy = |samples: Range<usize>, to: usize| {
                let bytes = &source[samples.start * size..samples.end * size];
                target[to * size..][..bytes.len()].copy_from_slice(bytes);
            };
            let to = &offsets[first..];
            let last = from.len() - 1;
            if to[last] - to[0] == from[last] - from[0] {
                // No other band has a sample here, so the row is one run.
                copy(from[0]..from[last], to[0]);
                continue;
            }
            for (nth, pair) in from.windows(2).enumerate() {
                let earlier = samples_at(&bands[..band], window, first + nth);
                copy(pair[0]..pair[1], to[nth] + earlier);
            }
        }
    });
    Ok(DeepLayer::from_offsets(header, offsets, channels))
}

/// For each row that a band has inside `kept`: the band's index, the index of the row's first pixel in the
/// window, and the band's offsets from that pixel on.
fn deep_rows<'a>(
    window: Rect,
    kept: Rect,
    bands: &'a [BandRef],
) -> impl Iterator<Item = (usize, usize, &'a [usize])> {
    bands.iter().enumerate().flat_map(move |(index, band)| {
        let common = band.rect.intersection(kept).unwrap_or_default();
        let (x, top) = window.offset_of(common);
        let firsts = (top..).map(move |y| y * window.width() + x);
        common
            .ys()
            .zip(firsts)
            .map(move |(y, first)| (index, first, band.offsets_in(common.xs(), y)))
    })
}

/// How many samples these bands have at the window's pixel with this index.
fn samples_at(bands: &[BandRef], window: Rect, pixel: usize) -> usize {
    let x = window.xs().start + (pixel % window.width()) as i64;
    let y = window.ys().start + (pixel / window.width()) as i64;
    let covering =
        bands.iter().filter(|band| band.rect.xs().contains(&x) && band.rect.ys().contains(&y));
    covering.map(|band| band.offsets_in(x..x + 1, y)).map(|pair| pair[1] - pair[0]).sum()
}
