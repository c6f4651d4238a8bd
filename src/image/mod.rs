//! Whole files in memory.

pub(crate) mod assemble;
mod buffers;
mod builder;
mod channel;
pub(crate) mod convert;
mod deep;
pub(crate) mod floats;
mod iterate;
pub(crate) mod layer;
mod load;
mod loader;
mod part_data;
pub(crate) mod pixels;
pub(crate) mod resample;
pub(crate) mod rows;
pub(crate) mod save;
mod spares;
mod update;
pub(crate) mod view;
mod view_mut;

pub use builder::DeepBuilder;
pub use channel::Channel;
pub use deep::{DeepLayer, DeepSamples};
pub use iterate::{EnumeratePixels, Pixels};
pub use layer::Layer;
pub use part_data::HeaderMut;
pub(crate) use part_data::PartData;
pub use pixels::{Row, Rows, Samples};
pub(crate) use spares::Spares;
pub use view::View;
pub use view_mut::ViewMut;

use crate::base::error::{Result, error};
use crate::base::geometry::Rect;
use crate::base::warning::Warning;
use crate::format::header::meaning::{find_pass, link_each};
use crate::format::header::{Compression, Header, find_part, part_at};
use crate::io::Source;
use crate::read::Reader;
use crate::transfer::options::ReadOptions;

/// One part of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub enum Part {
    /// One sample per pixel and channel.
    Flat(Layer),
    /// Any number of samples per pixel.
    Deep(DeepLayer),
}

impl Part {
    /// The header.
    pub fn header(&self) -> &Header {
        &self.data().header
    }

    /// The header, to set attributes, the codec or tiles.
    pub fn header_mut(&mut self) -> HeaderMut<'_> {
        self.data_mut().header_mut()
    }

    /// Adds the next smaller level, from a part of the same kind that has only that.
    pub(crate) fn push_level(&mut self, mut level: Part) {
        self.data_mut().smaller.push(std::mem::take(&mut level.data_mut().channels));
        if let (Self::Deep(whole), Self::Deep(level)) = (self, level) {
            whole.offsets.extend(level.offsets);
        }
    }

    pub(crate) fn data(&self) -> &PartData {
        match self {
            Self::Flat(layer) => &layer.0,
            Self::Deep(layer) => &layer.data,
        }
    }

    pub(crate) fn data_mut(&mut self) -> &mut PartData {
        match self {
            Self::Flat(layer) => &mut layer.0,
            Self::Deep(layer) => &mut layer.data,
        }
    }
}

impl From<Layer> for Part {
    fn from(layer: Layer) -> Self {
        Self::Flat(layer)
    }
}

impl From<DeepLayer> for Part {
    fn from(layer: DeepLayer) -> Self {
        Self::Deep(layer)
    }
}

/// A whole file in memory: its parts, in order. Cloning shares the pixels.
///
/// ```
/// use exrkit::{Compression, Image};
///
/// let mut image = Image::read("test-images/scene-zip.exr")?;
/// image.set_compression(Compression::Piz);
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("out.exr");
/// image.write(&path)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Image {
    parts: Vec<Part>,
}

/// Defines the accessor for one kind of part.
macro_rules! part_of_kind {
    ($(#[$doc:meta])* $name:ident, $kind:ident, $layer:ty, $iter:ident, $other:literal $(, $mutable:tt)?) => {
        $(#[$doc])*
        ///
        /// # Errors
        #[doc = concat!("If there is no such part, or it is ", $other, ".")]
        pub fn $name(&$($mutable)? self, index: usize) -> Result<&$($mutable)? $layer> {
            match part_at(self.parts.$iter(), index)? {
                Part::$kind(layer) => Ok(layer),
                other => Err(error!(Argument, "{} is {}", other.header().label(index), $other)),
            }
        }
    };
}

impl Image {
    /// Reads every part, level and channel, in parallel, from a path, bytes or a [`Source`].
    ///
    /// # Errors
    /// If the source cannot be read, or the file is broken or above the default limits.
    pub fn read<'a>(source: impl Into<Source<'a>>) -> Result<Self> {
        Self::read_with(source, &ReadOptions::new()).map(|(image, _)| image)
    }

    /// The same with options, and with the warnings that `read` does not show.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_with<'a>(
        source: impl Into<Source<'a>>,
        options: &ReadOptions,
    ) -> Result<(Self, Vec<Warning>)> {
        let reader = Reader::open_for_one_read(source.into(), options)?;
        Ok((reader.read_image()?, reader.take_warnings()))
    }

    /// The parts.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The parts, to change, add or remove.
    pub fn parts_mut(&mut self) -> &mut Vec<Part> {
        &mut self.parts
    }

    /// Takes the image apart.
    pub fn into_parts(self) -> Vec<Part> {
        self.parts
    }

    part_of_kind!(
        /// A flat part.
        layer, Flat, Layer, iter, "deep"
    );
    part_of_kind!(
        /// A flat part, to change.
        layer_mut, Flat, Layer, iter_mut, "deep", mut
    );
    part_of_kind!(
        /// A deep part.
        deep_layer, Deep, DeepLayer, iter, "flat"
    );
    part_of_kind!(
        /// A deep part, to change.
        deep_layer_mut, Deep, DeepLayer, iter_mut, "flat", mut
    );

    /// The flat parts, in order.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = &Layer> + Clone {
        self.parts.iter().filter_map(|part| match part {
            Part::Flat(layer) => Some(layer),
            Part::Deep(_) => None,
        })
    }

    /// The same, to change.
    pub fn layers_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Layer> {
        self.parts.iter_mut().filter_map(|part| match part {
            Part::Flat(layer) => Some(layer),
            Part::Deep(_) => None,
        })
    }

    /// The index of the part with this name.
    ///
    /// # Errors
    /// If there is none. The message lists the names.
    pub fn find_part(&self, name: impl AsRef<[u8]>) -> Result<usize> {
        find_part(self.parts.iter().map(Part::header), name.as_ref())
    }

    /// The flat part with this name. [`pass`](Self::pass) also finds a group of channels.
    ///
    /// # Errors
    /// If there is no such part, or it is deep.
    pub fn layer_named(&self, name: impl AsRef<[u8]>) -> Result<&Layer> {
        self.layer(self.find_part(name)?)
    }

    /// A view of a render pass, whether it is a part or a group of channels in one, with its channels in their
    /// natural order; see [`Reader::pass`].
    ///
    /// # Errors
    /// As for that, and if the pass is deep.
    pub fn pass(&self, name: impl AsRef<[u8]>) -> Result<View<'_>> {
        let (part, channels) = find_pass(self.parts.iter().map(Part::header), name.as_ref())?;
        self.layer(part)?.view().with_channels(channels)
    }

    /// The same as a view that can be written.
    ///
    /// # Errors
    /// As for [`pass`](Self::pass), and if there is no memory to copy a shared channel.
    pub fn pass_mut(&mut self, name: impl AsRef<[u8]>) -> Result<ViewMut<'_>> {
        let (part, channels) = find_pass(self.parts.iter().map(Part::header), name.as_ref())?;
        self.layer_mut(part)?.view_channels_mut(channels)
    }

    /// Gives every part this display window. A file needs one for all, and a new layer has its data window as such.
    ///
    /// # Errors
    /// As for [`Header::set_display_window`]. No part is then changed.
    pub fn set_display_window(&mut self, window: Rect) -> Result<()> {
        self.parts.iter_mut().try_for_each(|part| part.header_mut().set_display_window(window))
    }

    /// Lets each part know what the others say about it.
    pub(crate) fn link_parts(&mut self) {
        link_each(self.parts_mut().iter_mut().map(|part| &mut part.data_mut().header));
    }

    /// Sets the codec of every part, except deep ones that cannot take it.
    pub fn set_compression(&mut self, compression: Compression) {
        for part in &mut self.parts {
            // The only error is that of a deep part, which is then left as it was.
            part.header_mut().set_compression(compression).ok();
        }
    }
}

impl From<Part> for Image {
    fn from(part: Part) -> Self {
        Self::from_iter([part])
    }
}

impl From<Layer> for Image {
    fn from(layer: Layer) -> Self {
        Self::from_iter([layer])
    }
}

impl From<DeepLayer> for Image {
    fn from(layer: DeepLayer) -> Self {
        Self::from_iter([layer])
    }
}

impl<P: Into<Part>> FromIterator<P> for Image {
    fn from_iter<I: IntoIterator<Item = P>>(parts: I) -> Self {
        Self { parts: parts.into_iter().map(Into::into).collect() }
    }
}
