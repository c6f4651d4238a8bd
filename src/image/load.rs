//! Reading into images and layers.

use super::loader::Loader;
use super::{DeepLayer, Image, Layer, Part, Spares};
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::progress::Meter;
use crate::format::header::Header;
use crate::format::header::meaning::Change;
use crate::read::{Reader, Selection, StoredPart};

impl Reader<'_> {
    /// Reads every part, level and channel.
    ///
    /// # Errors
    /// If a chunk cannot be read, or the pixels are above the limits.
    pub fn read_image(&self) -> Result<Image> {
        let mut image = Image::default();
        self.read_image_into(&mut image).map(|()| image)
    }

    /// The same into the memory of an existing image, which becomes this one. With a
    /// [`Scratch`](crate::Scratch) too, no frame of a sequence but the first allocates memory for pixels.
    ///
    /// ```
    /// # let frames = ["test-images/scene-zip.exr", "test-images/scene-piz.exr"];
    /// use exrkit::{Image, ReadOptions, Reader, Scratch};
    ///
    /// let options = ReadOptions::new().scratch(Scratch::new());
    /// let mut image = Image::default();
    /// for frame in frames {
    ///     Reader::open_with(frame, &options)?.read_image_into(&mut image)?;
    /// }
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// A channel gets new memory if it has outgrown the old, if its samples have another size, or if a clone of the image shares that.
    ///
    /// # Errors
    /// As for [`read_image`](Self::read_image). The image is then left without parts.
    pub fn read_image_into(&self, image: &mut Image) -> Result<()> {
        let windows =
            self.headers().iter().flat_map(Header::levels).map(|(_, window)| window.area());
        let meter = Meter::new(&self.options.common.progress, windows);
        let mut loader = Loader::new(meter).reusing(image.parts.drain(..));
        let stored = (0..self.headers().len()).map(|index| self.stored_part(index));
        let stored = stored.collect::<Result<Vec<_>>>()?;
        let extents = |index: usize| stored[index].extents(0..stored[index].chunks.grid.count);
        let loaded = self.in_batches(
            self.batch_for_decoding(),
            0..stored.len(),
            extents,
            |batch, fetched| {
                for &part in &stored[batch] {
                    image.parts.push(loader.all_levels(StoredPart { fetched, ..part })?);
                }
                Ok(())
            },
        );
        loaded.inspect_err(|_| image.parts.clear())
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
        self.load_layer(None)
    }

    /// The same into the memory of an existing layer, which becomes this one, header and all; see
    /// [`Reader::read_image_into`].
    ///
    /// # Errors
    /// As for [`read_layer`](Self::read_layer). A mistake in the selection leaves the layer as it was;
    /// after any other error it is one black pixel.
    pub fn read_layer_into(&self, layer: &mut Layer) -> Result<()> {
        self.part.expect_deep(false)?;
        self.cut().map(drop)?;
        let old = std::mem::replace(layer, Layer::one_pixel()?);
        self.load_layer(Some(old.into())).map(|new| *layer = new)
    }

    fn load_layer(&self, old: Option<Part>) -> Result<Layer> {
        let mut layer = Loader::new(self.meter()).reusing(old).flat(self)?;
        self.keep_true(&mut layer.0.header).map(|()| layer)
    }

    /// Reads deep pixels into a new layer with one level. Those outside the data window are empty.
    ///
    /// # Errors
    /// If the part is flat, or lacks the level or a channel; if the region is empty; or if a chunk
    /// cannot be read.
    pub fn read_deep_layer(&self) -> Result<DeepLayer> {
        let mut layer = Loader::new(self.meter()).deep(self)?;
        self.keep_true(&mut layer.data.header).map(|()| layer)
    }

    /// Reads a layer of whichever kind the part is.
    ///
    /// # Errors
    /// As for [`read_layer`](Self::read_layer) and [`read_deep_layer`](Self::read_deep_layer).
    pub fn read_part(&self) -> Result<Part> {
        let mut part = Loader::new(self.meter()).part(self)?;
        self.keep_true(&mut part.data_mut().header).map(|()| part)
    }

    /// The same for a band of a pass. The attributes are those of the whole part.
    pub(crate) fn read_band(&self, spares: &Spares) -> Result<Part> {
        Loader::for_band(spares).part(self)
    }

    /// Reading some of a part is an edit like any other.
    fn keep_true(&self, header: &mut Header) -> Result<()> {
        if self.choices.level == Level::FULL {
            header.follow_edit(self.header());
        } else {
            header.outdate(Change::Scale);
            header.follow_edit(&self.header().for_level(self.choices.level)?);
        }
        Ok(())
    }
}
