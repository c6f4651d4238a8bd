//! Which channels a change of type applies to.
//!
//! A [`Rewrite`](crate::Rewrite) needs no more: it converts to the types of the header that is planned.

use super::patterns::Patterns;
use crate::base::error::{Result, ensure};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::pixels::sample::SampleType;

impl Header {
    /// The same header with another type for every channel that holds values. Ids are never narrowed,
    /// and `u32` and Cryptomatte channels keep their types. What rounding makes untrue is dropped.
    pub fn with_sample_type(&self, sample_type: SampleType) -> Self {
        let mut header =
            self.with_channels(self.retyped(sample_type)).expect("only types have changed");
        header.outdate_since(self, None);
        header
    }

    /// [`with_sample_type`](Self::with_sample_type) for only the channels that match a pattern of
    /// [`Layer::select`](crate::Layer::select).
    ///
    /// # Errors
    /// If a pattern matches nothing, or only ids that keep another type.
    /// [`Channel::convert`](crate::Channel::convert) converts anything.
    pub fn with_channel_types(
        &self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        sample_type: SampleType,
    ) -> Result<Self> {
        let retyped: Vec<_> = self.retyped(sample_type).collect();
        let mut channels = self.channels().to_vec();
        for pattern in patterns {
            let pattern = Text::from(pattern.as_ref());
            let chosen = Patterns::new([&pattern], [self])?.channels(self, true);
            ensure!(
                chosen.iter().any(|&at| retyped[at].sample_type == sample_type),
                Argument,
                "{pattern:?} matches only ids, which would not survive as {sample_type}"
            );
            chosen.into_iter().for_each(|at| channels[at] = retyped[at].clone());
        }
        let mut header = self.with_channels(channels)?;
        header.outdate_since(self, None);
        Ok(header)
    }

    pub(crate) fn retyped(&self, sample_type: SampleType) -> impl Iterator<Item = ChannelInfo> {
        self.channels().iter().zip(self.meanings()).map(move |(info, meaning)| {
            let widens = (info.sample_type, sample_type) == (SampleType::F16, SampleType::F32);
            let may_change =
                !meaning.role().is_id() || (widens && meaning.cryptomatte_rank().is_none());
            ChannelInfo {
                sample_type: if may_change { sample_type } else { info.sample_type },
                ..info.clone()
            }
        })
    }
}
