//! The caller's buffers, as a source for each channel of a part.

use std::fmt;

use super::source::SourcePlane;
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::Header;
use crate::pixels::layout::Layout;
use crate::pixels::sample::{SampleOrPixel, SampleType, Scalar, untyped};

/// A buffer with the samples of some channels, for [`Writer::write_channels`](crate::Writer::write_channels).
#[derive(Clone)]
pub struct ChannelData<'a> {
    names: Vec<Text>,
    bytes: &'a [u8],
    sample_type: SampleType,
    layout: Layout,
}

impl<'a> ChannelData<'a> {
    /// `names` says which channels `samples` holds, in their order there.
    pub fn new<T: SampleOrPixel<Sample: Scalar>>(
        names: impl IntoIterator<Item = impl AsRef<[u8]>>,
        samples: &'a [T],
        layout: Layout,
    ) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().into()).collect();
        let (sample_type, bytes) = untyped(samples);
        Self { names, bytes, sample_type, layout }
    }
}

impl fmt::Debug for ChannelData<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("ChannelData")
            .field(&self.names)
            .field(&self.sample_type)
            .field(&self.layout)
            .finish()
    }
}

/// A source for each of the header's channels, from buffers that cover `rect`.
pub(crate) fn source_planes<'a>(
    header: &Header,
    rect: Rect,
    buffers: impl IntoIterator<Item = ChannelData<'a>>,
) -> Result<Vec<SourcePlane<'a>>> {
    let mut sources = vec![None; header.channels().len()];
    for ChannelData { names, bytes, sample_type, layout } in buffers {
        let size = (rect.width(), rect.height(), names.len());
        let strides = layout.resolve(size, bytes.len() / sample_type.size())?;
        for (nth, name) in names.iter().enumerate() {
            let Some(place) = header.find_channel(name.as_bytes()) else { continue };
            ensure!(sources[place].is_none(), Argument, "channel {name:?} is named twice");
            let nth = if strides.last_channel_first { names.len() - 1 - nth } else { nth };
            let start = nth.saturating_mul(strides.channel).saturating_mul(sample_type.size());
            let bytes = bytes.get(start..).unwrap_or_default();
            sources[place] =
                Some(SourcePlane { bytes, sample_type, strides, rect, sampling: (1, 1) });
        }
    }
    let sources = sources.into_iter().zip(header.channels()).map(|(source, channel)| {
        source
            .ok_or_else(|| error!(Argument, "no samples were given for channel {:?}", channel.name))
    });
    sources.collect()
}
