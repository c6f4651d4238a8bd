//! Whole files in memory.

pub(crate) mod assemble;
mod builder;
mod channel;
pub(crate) mod convert;
mod deep;
pub(crate) mod floats;
pub(crate) mod layer;
mod load;
mod loader;
mod part_data;
pub(crate) mod pixels;
pub(crate) mod rows;
pub(crate) mod save;
mod spares;
pub(crate) mod view;

pub use builder::DeepBuilder;
pub use channel::Channel;
pub use deep::{DeepLayer, DeepSamples};
pub use layer::Layer;
pub use part_data::HeaderMut;
pub(crate) use part_data::PartData;
pub use pixels::{Row, Rows, Samples};
pub(crate) use spares::Spares;
pub use view::{View, ViewMut};

use crate::base::error::{Result, error};
use crate::base::warning::Warning;
use crate::format::header::meaning::link_each;
use crate::format::header::{Compression, Header, part_at};
use crate::io::{Sink, Source};
use crate::read::Reader;
use crate::transfer::options::{ReadOptions, WriteOptions};
use crate::write::Writer;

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
        Reader::open(source)?.read_image()
    }

    /// The same with options, and with the warnings that `read` does not show.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_with<'a>(
        source: impl Into<Source<'a>>,
        options: &ReadOptions,
    ) -> Result<(Self, Vec<Warning>)> {
        let reader = Reader::open_with(source, options)?;
        Ok((reader.read_image()?, reader.take_warnings()))
    }

    /// Writes it, in parallel, to a path, a `&mut Vec<u8>` or a [`Sink`]. A path never holds a
    /// half-written file.
    ///
    /// Optional attributes that the reference library would refuse are dropped. A part of another colour
    /// space than the first gets a `colorInteropID`; one without any label is Rec. 709, unless it was read
    /// from a file that had one. [`write_with`](Self::write_with) tells of both.
    ///
    /// # Errors
    /// If the parts cannot share a file, a layer lacks levels that its header declares, or the sink
    /// fails.
    pub fn write<'a>(&self, sink: impl Into<Sink<'a>>) -> Result<()> {
        self.write_with(sink, &WriteOptions::new()).map(drop)
    }

    /// The same with options, and with the warnings that `write` does not show.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    pub fn write_with<'a>(
        &self,
        sink: impl Into<Sink<'a>>,
        options: &WriteOptions,
    ) -> Result<Vec<Warning>> {
        let mut headers: Vec<_> = self.parts.iter().map(|part| part.header().clone()).collect();
        headers.iter_mut().for_each(Header::outdate_if_lossy);
        let mut writer = Writer::start(sink.into(), headers, &|_| false, options)?;
        self.parts
            .iter()
            .enumerate()
            .try_for_each(|(index, part)| writer.write_levels(index, part))?;
        writer.finish()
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
