//! The operations of a [`DeepLayer`]. Those on its list of channels are in [`channels`](super::channels).

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::image::assemble::concatenate;
use crate::image::{DeepLayer, Layer, Spares};
use crate::ops::deep::flatten::Flatten;
use crate::ops::deep::merge::DeepMerge;
use crate::ops::deep::tidy::Tidy;
use crate::ops::geometry::crop::check_crop;
use crate::ops::measure::bounds::deep_bounds;
use crate::pipeline::whole;

impl DeepLayer {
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
        let mut header = self.header().for_cut(window)?;
        header.outdate_since(self.header(), None);
        concatenate(header, window, &[self.as_band()], &Spares::default())
    }

    /// Moves it to the right and down; see [`Layer::translate`].
    ///
    /// # Errors
    /// If the new window reaches beyond ±1,073,741,822.
    pub fn translate(&mut self, right: i32, down: i32) -> Result<()> {
        self.header().translated(right, down).map(|header| self.data.header = header)
    }

    /// The deep merge: each pixel in the union of the windows gets this layer's samples and then the
    /// other's. The result has this layer's attributes, the names of both layers' ids and the wider type
    /// of each channel. It is not [tidy](Self::tidy).
    ///
    /// If only one of them has `ZBack`, the other's samples are points.
    ///
    /// # Errors
    /// If their channels' names differ otherwise, a channel is `u32` in one only, their colour spaces
    /// differ, or their ID manifests name one id differently.
    pub fn merge(&self, other: &DeepLayer) -> Result<Self> {
        whole::apply(DeepMerge::default(), &[&self.clone().into(), &other.clone().into()])
    }

    /// Splits, merges and sorts the samples of the full level, so that in each pixel they ascend and
    /// do not overlap. Of merged samples, the more opaque one keeps its ids.
    ///
    /// # Errors
    /// If there is no channel `Z`, or no memory.
    pub fn tidy(&self) -> Result<DeepLayer> {
        whole::apply(Tidy::default(), &[&self.level(Level::FULL)?.into()])
    }

    /// Tidies the full level and composites each pixel from front to back, into the same channels.
    ///
    /// Points at the very same depth go over each other in their stored order, as in OpenImageIO; call
    /// [`tidy`](Self::tidy) first to have them merged.
    ///
    /// `Z` and ids are those of the first sample that is not clear, and `ZBack` that of the last
    /// one that is seen. A pixel without samples is zero. Without an alpha, samples are opaque.
    ///
    /// ```
    /// let image = exrkit::Image::read("test-images/deep-zips.exr")?;
    /// let flat = image.deep_layer(0)?.flatten()?;
    /// assert!(flat.channel("A")?.statistics().max() <= Some(1.0));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no channel `Z` and `deepImageState` does not say that the samples are tidy or
    /// sorted, or if there is no memory.
    pub fn flatten(&self) -> Result<Layer> {
        whole::apply(Flatten::default(), &[&self.level(Level::FULL)?.into()])
    }

    /// The smallest rectangle around the pixels that have samples, or `None` if none has.
    pub fn sample_bounds(&self) -> Option<Rect> {
        deep_bounds(self, |_| true)
    }
}
