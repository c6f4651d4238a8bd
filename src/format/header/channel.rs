//! What a header says about a channel.

use crate::base::error::{Result, ensure};
use crate::base::geometry::common_multiple;
use crate::base::text::Text;
use crate::pixels::sample::SampleType;

/// A channel's name, sample type and sampling: all of it but the samples.
///
/// Channels that share a name up to the last dot, such as `diffuse.R` and `diffuse.G`, form a
/// *group*. Compositors call that a layer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChannelInfo {
    pub(crate) name: Text,
    pub(crate) sample_type: SampleType,
    pub(crate) sampling: (usize, usize),
    pub(crate) linear: bool,
}

impl ChannelInfo {
    /// A channel with a sample at every pixel.
    pub fn new(name: impl Into<Text>, sample_type: SampleType) -> Self {
        Self { name: name.into(), sample_type, sampling: (1, 1), linear: false }
    }

    /// The same channel with a sample only at every `x`th column and `y`th row.
    #[must_use]
    pub fn with_sampling(self, x: usize, y: usize) -> Self {
        Self { sampling: (x, y), ..self }
    }

    /// The same channel with the hint that [`is_linear`](Self::is_linear) reports.
    #[must_use]
    pub fn with_linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// The whole name.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// The name before its last dot; empty if there is no dot.
    pub fn group(&self) -> Text {
        self.split_name().0.into()
    }

    /// The name after its last dot.
    pub fn base_name(&self) -> Text {
        self.split_name().1.into()
    }

    /// How the values are stored.
    pub fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    /// The distance between samples in pixels, across and down. Usually `(1, 1)`.
    pub fn sampling(&self) -> (usize, usize) {
        self.sampling
    }

    /// Whether lossy codecs are told that the values are perceptually linear (`pLinear`).
    pub fn is_linear(&self) -> bool {
        self.linear
    }

    pub(crate) fn expect_type(&self, wanted: SampleType) -> Result<()> {
        let Self { name, sample_type, .. } = self;
        ensure!(
            *sample_type == wanted,
            Argument,
            "channel {name:?} holds {sample_type}, not {wanted}"
        );
        Ok(())
    }

    /// The smallest steps across and down that are multiples of every channel's sampling.
    pub(crate) fn sampling_cell<'a>(
        channels: impl IntoIterator<Item = &'a Self>,
    ) -> (usize, usize) {
        channels.into_iter().fold((1, 1), |(x, y), channel| match channel.sampling {
            (1, 1) => (x, y),
            (across, down) => (common_multiple(x, across), common_multiple(y, down)),
        })
    }

    /// The name before and after its last dot.
    pub(crate) fn split_name(&self) -> (&[u8], &[u8]) {
        split_at_last_dot(self.name.as_bytes())
    }
}

/// With no dot, the part before it is empty.
pub(crate) fn split_at_last_dot(name: &[u8]) -> (&[u8], &[u8]) {
    let dot = name.iter().rposition(|&byte| byte == b'.');
    dot.map_or((&[], name), |dot| (&name[..dot], &name[dot + 1..]))
}
