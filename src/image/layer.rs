//! One flat part in memory.

use std::fmt;

use super::pixels::Region;
use super::{Channel, HeaderMut, PartData, View, ViewMut};
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::sort::sort_by;
use crate::format::header::meaning::{Change, find_pass};
use crate::format::header::{ChannelInfo, Header};
use crate::pixels::plane::{Plane, PlaneMut};
use crate::pixels::sample::Scalar;

/// One flat part: a header and its channels, sorted by name. A tiled one may have smaller levels.
///
/// Pixels are addressed by offsets from the top left corner of the data window. Cloning shares the
/// channels' buffers.
///
/// **Whatever order they were given in, the channels are sorted by name, so RGBA is `A B G R`.** Reach
/// pixels through [`rgb`](Self::rgb), [`rgba`](Self::rgba), their `_mut` forms, or a [`View`] that names them.
///
/// ```
/// let mut image = exrkit::Image::read("test-images/passes.exr")?;
/// let layer = image.layer_mut(0)?;
/// let brightest = layer.rgb()?.pixels::<f32, 3>()?.flatten().fold(0.0, f32::max);
/// layer.rgb_mut()?.update_pixels(|pixel: [f32; 3]| pixel.map(|value| value / brightest))?;
/// # Ok::<(), exrkit::Error>(())
/// ```
///
/// Taking a mutable view or plane drops the thumbnail and summaries such as `oiio:SHA-1`.
///
/// # Levels
/// An edit of pixels or channels keeps the levels that the header declares. If it cannot apply to them, as when you
/// set a pixel or add a channel, their pixels are dropped, and [`Image::write`](crate::Image::write) or
/// [`generate_levels`](Self::generate_levels) makes them anew. Cropping, padding and resizing give one level.
#[derive(Clone, PartialEq)]
#[must_use]
pub struct Layer(pub(crate) PartData);

impl Layer {
    /// A layer of these channels, with the defaults of [`Header::new`]. It sorts them by name.
    /// [`from_pixels`](Self::from_pixels) makes one from a single buffer.
    ///
    /// # Errors
    /// If a channel has another size than the window, or as for `Header::new`.
    pub fn new(window: Rect, channels: impl IntoIterator<Item = Channel>) -> Result<Self> {
        let mut channels: Vec<_> = channels.into_iter().collect();
        sort_by(&mut channels, |a, b| a.name().cmp(b.name()));
        let header = Header::new(window, channels.iter().map(|channel| channel.info.clone()))?;
        Self(PartData::new(header, channels)).checked()
    }

    /// A layer of zeros, with the full level only.
    ///
    /// # Errors
    /// If the header is that of a deep part, or there is no memory.
    pub fn zeroed(header: Header) -> Result<Self> {
        ensure!(!header.is_deep(), Argument, "a flat layer cannot have the header of a deep part");
        let channels = zeroed_channels(&header, header.data_window())?;
        Ok(Self(PartData::new(header, channels)))
    }

    /// What is left of a layer whose memory was being reused when something failed.
    pub(crate) fn one_pixel() -> Result<Self> {
        Self::new(Rect::from_size(1, 1), [Channel::constant("Y", 1, 1, 0.0)?])
    }

    /// A layer without channels, for an `_into` form to fill.
    pub(crate) fn hollow(&self) -> Self {
        Self(PartData::new(self.header().clone(), Vec::new()))
    }

    /// Becomes a layer with this header, its first `levels` levels, and any values.
    pub(crate) fn reuse(&mut self, header: Header, levels: usize) -> Result<()> {
        self.0.smaller.resize_with(levels - 1, Vec::new);
        let mut windows = header.levels().map(|(_, window)| window);
        let made = self.0.levels_mut().try_for_each(|channels| {
            reuse_channels(
                channels,
                header.channels(),
                windows.next().expect("the header has these levels"),
            )
        });
        match made {
            Ok(()) => self.0.header = header,
            // Half-made channels would contradict any header.
            Err(_) => *self = Self::one_pixel()?,
        }
        made
    }

    pub(crate) fn checked(self) -> Result<Self> {
        for channel in self.channels() {
            let name = channel.name();
            let grid = self.rect().sampled(channel.info.sampling);
            ensure!(
                (channel.width(), channel.height()) == (grid.width(), grid.height()),
                Argument,
                "channel {name:?} has {} x {} samples, but needs {} x {} in the window {}",
                channel.width(),
                channel.height(),
                grid.width(),
                grid.height(),
                self.rect()
            );
        }
        Ok(self)
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.0.header
    }

    /// The header, to set attributes, the codec or tiles.
    pub fn header_mut(&mut self) -> HeaderMut<'_> {
        self.0.header_mut()
    }

    /// The channel with this name.
    ///
    /// # Errors
    /// If there is none. The message lists those there are.
    pub fn channel(&self, name: impl AsRef<[u8]>) -> Result<&Channel> {
        self.0.channel(name.as_ref())
    }

    /// Takes the layer apart, so that each channel's memory can be [given away](Channel::into_vec).
    /// **They are sorted by name: `A B G R`.**
    pub fn into_channels(self) -> Vec<Channel> {
        self.0.channels
    }

    /// Whether every channel is a view of read-only bytes, as after reading an uncompressed,
    /// aligned scan-line file from [`Bytes`](crate::Bytes).
    pub fn is_zero_copy(&self) -> bool {
        self.channels().iter().all(|channel| channel.buffer().is_read_only())
    }

    /// One channel as a typed plane. That of a subsampled channel is smaller.
    ///
    /// # Errors
    /// If there is no such channel, or it has another type.
    pub fn plane<T: Scalar>(&self, name: impl AsRef<[u8]>) -> Result<Plane<'_, T>> {
        self.channel(name)?.plane()
    }

    /// A view of all of it, to be narrowed. Until it is, its channels are sorted by name.
    pub fn view(&self) -> View<'_> {
        View::new(self)
    }

    /// A view of a render pass, with its channels in their natural order; see [`Reader::pass`](crate::Reader::pass).
    ///
    /// # Errors
    /// As for that.
    pub fn pass(&self, name: impl AsRef<[u8]>) -> Result<View<'_>> {
        let (_, channels) = find_pass([self.header()], name.as_ref())?;
        self.view().with_channels(channels)
    }

    /// The same as a view that can be written.
    ///
    /// # Errors
    /// As for [`pass`](Self::pass), and if there is no memory to copy a shared channel.
    pub fn pass_mut(&mut self, name: impl AsRef<[u8]>) -> Result<ViewMut<'_>> {
        let (_, channels) = find_pass([self.header()], name.as_ref())?;
        self.view_channels_mut(channels)
    }

    /// One level as a layer of its own, sharing the memory.
    ///
    /// # Errors
    /// If the header has no such level, or the levels have not been
    /// [generated](Self::generate_levels).
    pub fn level(&self, level: Level) -> Result<Self> {
        self.0.level(level).map(|(_, data)| Self(data))
    }

    /// A view of all of the full level that can be written. Shared channels are copied first; to
    /// copy fewer, name them in [`view_channels_mut`](Self::view_channels_mut).
    ///
    /// **Its channels are sorted by name, so its RGBA goes as `A B G R`.** [`rgba_mut`](Self::rgba_mut) has them
    /// as `R G B A`.
    ///
    /// # Errors
    /// If there is no memory for the copies.
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        let PartData { header, channels, smaller } = &mut self.0;
        ViewMut::new(header.data_window(), channels).inspect(|_| about_to_write(header, smaller))
    }

    /// The same with only these channels, in this order.
    ///
    /// # Errors
    /// If one does not exist or is named twice, or there is no memory for the copies.
    pub fn view_channels_mut(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<ViewMut<'_>> {
        let PartData { header, channels, smaller } = &mut self.0;
        let mut free: Vec<_> = channels.iter_mut().map(Some).collect();
        let picked = names.into_iter().map(|name| {
            let index = header.channel_index(name.as_ref())?;
            free[index].take().ok_or_else(|| {
                error!(Argument, "channel {:?} is named twice", header.channels()[index].name)
            })
        });
        ViewMut::new(header.data_window(), picked.collect::<Result<Vec<_>>>()?)
            .inspect(|_| about_to_write(header, smaller))
    }

    /// One channel of the full level as a typed plane that can be written. If it is shared, it is
    /// copied first.
    ///
    /// # Errors
    /// If there is no such channel, it has another type, or there is no memory for the copy.
    pub fn plane_mut<T: Scalar>(&mut self, name: impl AsRef<[u8]>) -> Result<PlaneMut<'_, T>> {
        self.0.plane_mut(name.as_ref())
    }

    #[inline(always)]
    pub(crate) fn as_region(&self) -> Region<'_> {
        Region { channels: &self.0.channels, rect: self.0.header.data_window(), x: 0, y: 0 }
    }
}

/// Drops what new samples would make untrue.
fn about_to_write(header: &mut Header, smaller: &mut Vec<Vec<Channel>>) {
    header.outdate(Change::Values);
    smaller.clear();
}

pub(crate) fn zeroed_channels(header: &Header, window: Rect) -> Result<Vec<Channel>> {
    let mut channels = Vec::with_capacity(header.channels().len());
    reuse_channels(&mut channels, header.channels(), window).map(|()| channels)
}

/// Makes `channels` dense planes for a window. Those that fit their own memory have any values, and
/// new ones are zero.
pub(crate) fn reuse_channels(
    channels: &mut Vec<Channel>,
    infos: &[ChannelInfo],
    window: Rect,
) -> Result<()> {
    channels.truncate(infos.len());
    for (index, info) in infos.iter().enumerate() {
        let grid = window.sampled(info.sampling);
        match channels.get_mut(index) {
            Some(channel) => channel.reuse(index, info, grid.width(), grid.height())?,
            None => {
                channels.push(Channel::zeroed_at(index, info.clone(), grid.width(), grid.height())?)
            }
        }
    }
    Ok(())
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Layer")
            .field("window", &self.rect())
            .field("channels", &self.0.channels)
            .finish_non_exhaustive()
    }
}
