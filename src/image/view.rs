//! Borrowed views of a layer: a rectangle, and channels in the caller's order.

use std::borrow::Cow;
use std::fmt;

use super::pixels::{Region, find};
use super::{Channel, Layer, PartData};
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::sort::sort_by_key;
use crate::base::text::Text;
use crate::format::header::Header;
use crate::pixels::plane::Plane;
use crate::pixels::sample::{Sample, Scalar};

/// A rectangle and some channels of a layer, with the same accessors. No pixel is copied.
///
/// ```
/// use exrkit::{Image, Rect};
///
/// let image = Image::read("test-images/scene-zip.exr")?;
/// let view = image.layer(0)?.view().region(Rect::new(40, 20, 8, 8))?.with_channels(["R", "G", "B"])?;
/// let red: f32 = view.pixels::<f32, 3>()?.map(|[r, _, _]| r).sum();
/// # Ok::<(), exrkit::Error>(())
/// ```
///
/// [`Layer::rgb`], [`Layer::rgba`] and [`Layer::pass`] give views without your naming each channel.
#[derive(Clone)]
#[must_use]
pub struct View<'a> {
    layer: &'a Layer,
    /// Each covers the layer's whole window. They are borrowed as long as they are just the layer's.
    channels: Cow<'a, [Channel]>,
    /// Once they are not, the [`source`](ViewChannel::source) of each.
    sources: Vec<Option<usize>>,
    rect: Rect,
}

/// A channel under the name that a view gives it.
pub(crate) struct ViewChannel {
    pub channel: Channel,
    /// Its index in the layer, unless it was made for the view.
    pub source: Option<usize>,
}

pub(crate) fn check_inside(rect: Rect, window: Rect) -> Result<()> {
    ensure!(
        !rect.is_empty(),
        Argument,
        "the rectangle {rect} is empty; it must hold a pixel of {window}"
    );
    ensure!(
        window.contains(rect),
        Argument,
        "the rectangle {rect} leaves the data window {window}; `reframe` (--pad) fills what lies outside with zeros"
    );
    Ok(())
}

impl<'a> View<'a> {
    pub(super) fn new(layer: &'a Layer) -> Self {
        let channels = Cow::Borrowed(layer.channels());
        Self { layer, channels, sources: Vec::new(), rect: layer.rect() }
    }

    /// Narrows it to a rectangle in the file's space. Offsets then count from that one's corner.
    ///
    /// # Errors
    /// If the rectangle is empty or not inside. [`Layer::reframe`] pads a layer to any rectangle.
    pub fn region(self, rect: Rect) -> Result<Self> {
        check_inside(rect, self.rect).map(|()| Self { rect, ..self })
    }

    /// Narrows it to these channels, in this order. One may come several times.
    ///
    /// # Errors
    /// If one does not exist.
    pub fn with_channels(self, names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self> {
        let chosen = names.into_iter().map(|name| self.named(name.as_ref()));
        Ok(self.showing(chosen.collect::<Result<Vec<_>>>()?))
    }

    /// Makes sure that it has a channel, for [`with_channels`](Self::with_channels) to name afterwards:
    /// `fill_channel("mask", 1.0)`. If it has not, it gets the layer's channel of just that name after the others or,
    /// failing that, one with this value. For a picture's alpha, whatever that is called, use [`rgba`](Layer::rgba).
    ///
    /// # Errors
    /// If there is no memory for one row.
    pub fn fill_channel(self, name: impl Into<Text>, value: impl Into<Sample>) -> Result<Self> {
        let name = name.into();
        if self.channels.iter().any(|channel| *channel.name() == name) {
            return Ok(self);
        }
        let stored = self.layer.view().named(name.as_bytes());
        let filled = stored.or_else(|_| self.constant(name, value.into()))?;
        Ok(self.showing((0..self.channels.len()).map(|at| self.nth(at)).chain([filled])))
    }

    /// One channel as a typed plane. That of a subsampled channel is smaller. It borrows from the layer, and
    /// so outlives the view.
    ///
    /// # Errors
    /// If there is no such channel, or it has another type. A channel that the view has filled in or computed
    /// is not in the layer; [`to_layer`](Self::to_layer) gives it a plane.
    pub fn plane<T: Scalar>(&self, name: impl AsRef<[u8]>) -> Result<Plane<'a, T>> {
        let at = self.index_of(name.as_ref())?;
        let source = self.source(at).ok_or_else(|| {
            let name = self.channels[at].name();
            error!(
                Argument,
                "channel {name:?} is not stored in the layer; `to_layer` gives it a plane"
            )
        })?;
        self.as_region().plane_of(&self.layer.channels()[source])
    }

    /// A layer of its own, with one level and the attributes that are still true of it.
    ///
    /// It shares the memory until either layer is written, and so keeps all of that alive. [`Layer::crop`]
    /// copies instead.
    ///
    /// # Errors
    /// If the view has no channel, or its rectangle does not fit their sampling.
    pub fn to_layer(&self) -> Result<Layer> {
        let whole = self.header()?;
        let mut header = whole.for_cut(self.rect)?;
        header.outdate_since(&whole, None);
        let cut = |at: usize| {
            let channel = &self.channels[at];
            let (xs, ys) = self.as_region().grid(channel);
            channel.cut(xs.start, ys.start, xs.len(), ys.len())
        };
        Ok(Layer(PartData::new(header, self.sorted().into_iter().map(cut).collect())))
    }

    /// The layer's header with the view's channels, which tells what they mean.
    pub(crate) fn header(&self) -> Result<Header> {
        let old = self.layer.header();
        if let Cow::Borrowed(_) = self.channels {
            return Ok(old.clone());
        }
        let sorted = self.sorted();
        let mut header =
            old.with_channels(sorted.iter().map(|&at| self.channels[at].info.clone()))?;
        header.follow_channels(old, &sorted.iter().map(|&at| self.source(at)).collect::<Vec<_>>());
        Ok(header)
    }

    /// The same rectangle of other channels.
    pub(crate) fn showing(&self, channels: impl IntoIterator<Item = ViewChannel>) -> Self {
        let (channels, sources) =
            channels.into_iter().map(|shown| (shown.channel, shown.source)).unzip();
        Self { layer: self.layer, channels: Cow::Owned(channels), sources, rect: self.rect }
    }

    pub(crate) fn nth(&self, at: usize) -> ViewChannel {
        ViewChannel { channel: self.channels[at].clone(), source: self.source(at) }
    }

    pub(crate) fn named(&self, name: &[u8]) -> Result<ViewChannel> {
        self.index_of(name).map(|at| self.nth(at))
    }

    pub(crate) fn constant(&self, name: Text, value: Sample) -> Result<ViewChannel> {
        let channel = Channel::constant(name, self.layer.width(), self.layer.height(), value)?;
        Ok(ViewChannel { channel, source: None })
    }

    /// The same channels in the layer's whole window.
    pub(crate) fn uncut(&self) -> Self {
        Self { rect: self.layer.rect(), ..self.clone() }
    }

    pub(crate) fn index_of(&self, name: &[u8]) -> Result<usize> {
        match self.channels {
            Cow::Borrowed(_) => self.layer.header().channel_index(name),
            Cow::Owned(_) => find(self.channels.iter().map(Channel::name), name),
        }
    }

    fn source(&self, at: usize) -> Option<usize> {
        self.sources.get(at).copied().unwrap_or(Some(at))
    }

    /// The indices of its channels in the order of a header: sorted by name, and each name once.
    fn sorted(&self) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..self.channels.len()).collect();
        sort_by_key(&mut indices, |&at| self.channels[at].name());
        indices.dedup_by_key(|&mut at| self.channels[at].name());
        indices
    }

    #[inline(always)]
    pub(crate) fn as_region(&self) -> Region<'_> {
        let (x, y) = self.layer.rect().offset_of(self.rect);
        Region { channels: &self.channels, rect: self.rect, x, y }
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("View").field("rect", &self.rect).field("channels", &self.channels).finish()
    }
}
