//! Moving the data window: cutting pixels away, and adding empty ones.
//!
//! That needs no operation: whatever takes a rectangle of a part gets it cut and padded, by
//! [`assemble`](crate::image::assemble). The forms in memory call that directly.

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::format::header::{ChannelInfo, Header};
use crate::image::view::check_inside;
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
        .fold(0u64, |sum, header| sum.saturating_add(header.data_window().wide_area()));
    let window = window.grown_to((across, down));
    check_proportion(window, own, "pixels in a window for parts so far apart").map(|()| window)
}

/// Fails if a window is vastly larger than the pixels that give a reason for it.
pub(crate) fn check_proportion(window: Rect, pixels: u64, what: &str) -> Result<()> {
    within(window.wide_area(), pixels.saturating_mul(4).saturating_add(MOST_PADDING), what)
}

/// A [`padded_window`] around all of these parts.
pub(crate) fn common_window<'a>(
    headers: impl IntoIterator<Item = &'a Header> + Clone,
) -> Result<Rect> {
    padded_window(
        headers.clone().into_iter().map(Header::data_window).fold(Rect::default(), Rect::union),
        headers,
    )
}

impl Rewrite<'_> {
    /// Crops every part; see [`Layer::crop`](crate::Layer::crop).
    ///
    /// # Errors
    /// If the rectangle does not suit one of them.
    pub fn crop(&mut self, rect: Rect) -> Result<()> {
        self.edit_headers(|header| check_crop(header, rect))?;
        self.reframe(rect)
    }

    /// Gives every part this window; see [`Layer::reframe`](crate::Layer::reframe).
    ///
    /// # Errors
    /// If the window does not suit one of them.
    pub fn reframe(&mut self, window: Rect) -> Result<()> {
        self.edit_headers(|header| header.reframed(window).map(|cut| *header = cut))
    }
}
