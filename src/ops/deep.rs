//! Cropping and merging deep layers, which moves runs of samples and changes none.

use super::bounds::{End, search};
use super::crop::{check_crop, common_window};
use crate::error::{Result, ensure, listing};
use crate::memory::reserve;
use crate::{Channel, DeepLayer, Header, Rect, parallel};

/// A rectangle of deep pixels.
#[derive(Clone, Copy)]
struct Pixels<'a> {
    rect: Rect,
    offsets: &'a [usize],
    channels: &'a [Channel],
}

impl Pixels<'_> {
    /// The samples of the pixels that it has in part of one row.
    fn samples(self, xs: std::ops::Range<i64>, y: i64) -> std::ops::Range<usize> {
        let Some(common) = self.rect.intersection(Rect::spanning(xs, y..y + 1)) else {
            return 0..0;
        };
        let (x, y) = self.rect.offset_of(common);
        let pixel = y * self.rect.width() + x;
        self.offsets[pixel]..self.offsets[pixel + common.width()]
    }
}

/// A layer whose pixels hold the samples of all the sources, which have the header's channels.
fn concatenate(header: Header, sources: &[Pixels]) -> Result<DeepLayer> {
    let (window, mut offsets, mut total) = (header.data_window(), vec![0], 0);
    reserve(&mut offsets, window.area())?;
    for y in window.ys() {
        offsets.extend(window.xs().map(|x| {
            total += sources.iter().map(|source| source.samples(x..x + 1, y).len()).sum::<usize>();
            total
        }));
    }
    let channels = header.channels().iter().map(|info| Channel::zeroed(info.clone(), total, 1));
    let mut channels = channels.collect::<Result<Vec<_>>>()?;
    // A lone source is copied row by row, several pixel by pixel.
    let step = if sources.len() == 1 { window.width() } else { 1 };
    parallel::for_each(
        channels.len().min(total / 4096),
        channels.iter_mut().enumerate(),
        |(at, channel)| {
            let size = channel.sample_type().size();
            let mut rest = channel.bytes_mut().expect("it is new");
            for (y, x) in window.ys().flat_map(|y| window.xs().step_by(step).map(move |x| (y, x))) {
                for source in sources {
                    let samples = source.samples(x..x + step as i64, y);
                    let bytes =
                        &source.channels[at].bytes()[samples.start * size..samples.end * size];
                    rest.split_off_mut(..bytes.len())
                        .expect("they were counted")
                        .copy_from_slice(bytes);
                }
            }
        },
    );
    Ok(DeepLayer::from_offsets(header, offsets, channels))
}

/// The smallest rectangle around the pixels of `rect` that `occupied(index)` accepts.
pub(crate) fn occupied_bounds(rect: Rect, occupied: impl Fn(usize) -> bool) -> Option<Rect> {
    let (xs, ys) = search(rect.width(), 0..rect.height(), |y, mut xs, end| {
        let occupied = |x: &usize| occupied(y * rect.width() + x);
        if end == End::Left { xs.find(occupied) } else { xs.rfind(occupied) }
    })?;
    Some(rect.part(xs, ys))
}

impl DeepLayer {
    fn pixels(&self) -> Pixels<'_> {
        Pixels { rect: self.rect(), offsets: self.offsets(), channels: self.channels() }
    }

    /// The header's window, from the pixels of another rectangle.
    pub(crate) fn gather(
        header: Header,
        rect: Rect,
        offsets: &[usize],
        channels: &[Channel],
    ) -> Result<Self> {
        concatenate(header, &[Pixels { rect, offsets, channels }])
    }

    /// The smallest rectangle around the pixels that have samples, or `None` if none has.
    pub fn sample_bounds(&self) -> Option<Rect> {
        occupied_bounds(self.rect(), |pixel| self.offsets()[pixel] < self.offsets()[pixel + 1])
    }

    /// A copy of a rectangle, with one level.
    ///
    /// # Errors
    /// If the rectangle is empty or leaves the data window.
    pub fn crop(&self, rect: Rect) -> Result<Self> {
        check_crop(self.header(), rect).and_then(|()| self.reframe(rect))
    }

    /// Like [`crop`](Self::crop) for any window: pixels that the layer lacks have no samples.
    ///
    /// # Errors
    /// If the window is empty.
    pub fn reframe(&self, window: Rect) -> Result<Self> {
        concatenate(self.header().for_cut(window)?, &[self.pixels()])
    }

    /// The deep merge: each pixel in the union of the windows gets this layer's samples and then the
    /// other's. The result has this layer's attributes and types, and is not [tidy](Self::tidy).
    ///
    /// If only one of them has `ZBack`, the other's samples are points.
    ///
    /// # Errors
    /// If their channels' names differ otherwise.
    pub fn merge(&self, other: &DeepLayer) -> Result<Self> {
        let (own, other) = (self.with_back_like(other)?, other.with_back_like(self)?);
        let names = |layer: &DeepLayer| {
            layer.channels().iter().map(|channel| channel.name().clone()).collect::<Vec<_>>()
        };
        ensure!(
            names(&own) == names(&other),
            Argument,
            "deep layers need the same channels to merge, but one has {} and the other {}",
            listing(names(&own)),
            listing(names(&other))
        );
        let converted = other
            .channels()
            .iter()
            .zip(own.channels())
            .map(|(theirs, ours)| theirs.convert(ours.sample_type()));
        let channels = &converted.collect::<Result<Vec<_>>>()?;
        let mut header = own.header().for_cut(common_window([own.header(), other.header()])?)?;
        header.remove("deepImageState")?;
        concatenate(header, &[own.pixels(), Pixels { channels, ..other.pixels() }])
    }

    /// The full level, with a `ZBack` equal to `Z` if only the other layer has one.
    fn with_back_like(&self, other: &DeepLayer) -> Result<Self> {
        let mut layer = self.level(crate::Level::FULL)?;
        if let (Ok(front), Err(_), Ok(_)) =
            (self.stack.channel(b"Z"), self.stack.channel(b"ZBack"), other.stack.channel(b"ZBack"))
        {
            layer.stack = layer.stack.map_levels(|_, channels| {
                Ok([channels, &[front.clone().with_name("ZBack")]].concat())
            })?;
        }
        Ok(layer)
    }
}
