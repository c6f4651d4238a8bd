//! Making a band of pixels follow a header that was edited.

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::format::header::{ChannelInfo, Header};
use crate::image::{DeepBuilder, Layer, Part};
use crate::ops::geometry::crop::corner;
use crate::pixels::sample::overflow::Overflows;

/// What the edits of a header between two steps make of the pixels.
#[derive(Clone)]
pub(super) struct Form {
    pub header: Header,
    /// If the window has changed, the pixels that were inside every one. All others are zero.
    pub kept: Option<Rect>,
}

impl Form {
    /// The band in this form.
    pub fn impose(&self, band: &Part, overflows: &Overflows) -> Result<Part> {
        let (band, window) = (conform(band, &self.header, overflows)?, band.header().data_window());
        match self.kept.map_or(Some(window), |kept| kept.intersection(window)) {
            Some(inside) if inside == window => Ok(band),
            Some(inside) => band.reframe(inside)?.reframe(window),
            None => blank_corner(band.header())?.reframe(window),
        }
    }
}

/// The smallest band of a part, with zeros or no samples.
pub(super) fn blank_corner(header: &Header) -> Result<Part> {
    let tiny = header.for_cut(corner(header))?;
    if !tiny.is_deep() {
        return Layer::zeroed(tiny).map(Part::Flat);
    }
    let mut builder = DeepBuilder::new(&tiny)?;
    builder.push_pixel::<f32>(&[])?;
    builder.finish().map(Part::Deep)
}

/// The band with the channels, the types and the attributes of `header`.
pub(super) fn conform(band: &Part, header: &Header, overflows: &Overflows) -> Result<Part> {
    band.with_data(|data| {
        let channel = |info: &ChannelInfo| {
            data.channel(info.name.as_bytes())?.convert_counting(info.sample_type, overflows)
        };
        let mut new = data.map_levels(|_, _| header.channels().iter().map(channel).collect())?;
        new.header = header.with_deep(data.header.is_deep())?.for_cut(data.header.data_window())?;
        Ok(new)
    })
}
