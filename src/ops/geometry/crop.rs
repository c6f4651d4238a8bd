//! Moving the data window: cutting pixels away, and adding empty ones.
//!
//! That needs no operation: whatever takes a rectangle of a part gets it cut and padded, by
//! [`assemble`](crate::image::assemble). The forms in memory call that directly.

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::format::header::{ChannelInfo, Header};
use crate::image::assemble::{concatenate, copy_flat};
use crate::image::view::check_inside;
use crate::image::{DeepLayer, Image, Layer, Part, Spares};
use crate::pipeline::Rewrite;

/// Small parts that lie far apart would make a vast window around them. It may hold this many pixels more than
/// four times theirs, which is a frame of 8192 x 8192.
const MOST_PADDING: u64 = 1 << 26;

/// Samplings without a common factor multiply. No real frame has a side this long.
const LARGEST_SAMPLING_CELL: u64 = 1 << 20;

/// Fails unless a part can be cut to `rect`.
pub(crate) fn check_crop(header: &Header, rect: Rect) -> Result<()> {
    check_inside(rect, header.data_window())?;
    let (x, y) = header.sampling_cell();
    let fitting = rect.grown_to((x, y));
    ensure!(
        fitting == rect,
        Argument,
        "the rectangle {rect} does not fit the {x} x {y} sampling in the data window {}; {fitting} would",
        header.data_window()
    );
    Ok(())
}

/// The smallest window that a part can have, at its top left corner.
pub(crate) fn corner(header: &Header) -> Rect {
    let (width, height) = header.sampling_cell();
    header.data_window().part(0..width, 0..height)
}

/// Grows `window` to the sampling of the parts that will be padded to it. It fails if that is vast.
pub(crate) fn padded_window<'a>(
    window: Rect,
    headers: impl IntoIterator<Item = &'a Header> + Clone,
) -> Result<Rect> {
    let (across, down) =
        ChannelInfo::sampling_cell(headers.clone().into_iter().flat_map(Header::channels));
    within(across.max(down) as u64, LARGEST_SAMPLING_CELL, "pixels in the parts' common sampling")?;
    let own = headers
        .into_iter()
        .fold(0u64, |sum, header| sum.saturating_add(header.data_window().area() as u64));
    let window = window.grown_to((across, down));
    within(
        window.area() as u64,
        own.saturating_mul(4).saturating_add(MOST_PADDING),
        "pixels in a window for parts so far apart",
    )
    .map(|()| window)
}

/// The same around all of these parts.
pub(crate) fn common_window<'a>(
    headers: impl IntoIterator<Item = &'a Header> + Clone,
) -> Result<Rect> {
    padded_window(
        headers.clone().into_iter().map(Header::data_window).fold(Rect::default(), Rect::union),
        headers,
    )
}

impl Layer {
    /// A copy of a rectangle, with one level. The data window moves. The display window stays, as
    /// do the attributes that are still true.
    ///
    /// ```
    /// let image = exrkit::Image::read("test-images/scene-zip.exr")?;
    /// let layer = image.layer(0)?;
    /// let bounds = layer.nonzero_bounds(&["A"])?.expect("something is opaque");
    /// assert!(layer.crop(bounds)?.width() < layer.width());
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rectangle is empty, leaves the data window or does not fit the sampling.
    pub fn crop(&self, rect: Rect) -> Result<Layer> {
        check_crop(self.header(), rect).and_then(|()| self.reframe(rect))
    }

    /// The same into another layer, whose memory is reused. If it fits, nothing is allocated.
    ///
    /// # Errors
    /// As for [`crop`](Self::crop).
    pub fn crop_into(&self, rect: Rect, output: &mut Layer) -> Result<()> {
        check_crop(self.header(), rect).and_then(|()| self.reframe_into(rect, output))
    }

    /// Like [`crop`](Self::crop) for any window: pixels that the layer lacks are zero.
    ///
    /// # Errors
    /// If the window is empty or does not fit the sampling.
    pub fn reframe(&self, window: Rect) -> Result<Layer> {
        let mut output = self.hollow();
        self.reframe_into(window, &mut output).map(|()| output)
    }

    /// The same into another layer, whose memory is reused.
    ///
    /// # Errors
    /// As for [`reframe`](Self::reframe).
    pub fn reframe_into(&self, window: Rect, output: &mut Layer) -> Result<()> {
        let mut header = self.header().for_cut(window)?;
        header.outdate_since(self.header(), Some(output.header()));
        output.reuse(header, 1)?;
        let header = &output.0.header;
        copy_flat(header, window, &[self.as_band()], &mut output.0.channels)
    }
}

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
}

impl Part {
    pub(crate) fn reframe(&self, window: Rect) -> Result<Part> {
        match self {
            Part::Flat(layer) => layer.reframe(window).map(Part::Flat),
            Part::Deep(layer) => layer.reframe(window).map(Part::Deep),
        }
    }
}

impl Image {
    /// Crops every part; see [`Layer::crop`].
    ///
    /// # Errors
    /// If the rectangle does not suit one of them.
    pub fn crop(&self, rect: Rect) -> Result<Image> {
        for (index, header) in self.parts().iter().map(Part::header).enumerate() {
            check_crop(header, rect).map_err(|error| error.at(header.label(index)))?;
        }
        self.reframe(rect)
    }

    /// Gives every part this window; see [`Layer::reframe`].
    ///
    /// # Errors
    /// If the window does not suit one of them.
    pub fn reframe(&self, window: Rect) -> Result<Image> {
        let reframe = |(index, part): (usize, &Part)| {
            part.reframe(window).map_err(|error| error.at(part.header().label(index)))
        };
        self.parts().iter().enumerate().map(reframe).collect()
    }
}

impl Rewrite<'_> {
    /// Crops every part; see [`Layer::crop`].
    ///
    /// # Errors
    /// If the rectangle does not suit one of them.
    pub fn crop(&mut self, rect: Rect) -> Result<()> {
        self.edit_headers(|header| check_crop(header, rect))?;
        self.reframe(rect)
    }

    /// Gives every part this window; see [`Layer::reframe`].
    ///
    /// # Errors
    /// If the window does not suit one of them.
    pub fn reframe(&mut self, window: Rect) -> Result<()> {
        self.edit_headers(|header| header.for_cut(window).map(|cut| *header = cut))
    }
}
