//! Holding a size that a caller asks for to the limits, before anything is allocated.

use super::stages::least_pixel_bytes;
use crate::base::error::Result;
use crate::base::limits::{Limits, within};
use crate::format::header::Header;

/// Fails if a part is above the limits.
pub(crate) fn check_size(header: &Header, limits: &Limits) -> Result<()> {
    let window = header.data_window();
    within(window.width().max(window.height()) as u64, limits.dimension, "pixels on a side")?;
    let bytes = window.wide_area().saturating_mul(least_pixel_bytes(header) as u64);
    within(bytes, limits.memory, "bytes of pixels")
}

/// The same for a part that is made from another. With no more pixels, it streams as that does, whatever its bytes.
pub(crate) fn check_growth(old: &Header, new: &Header, limits: &Limits) -> Result<()> {
    let grows = new.data_window().area() > old.data_window().area();
    check_size(new, &Limits { memory: if grows { limits.memory } else { u64::MAX }, ..*limits })
}
