//! Which channels a change of type applies to.
//!
//! A [`Rewrite`] needs no more: it converts to the types of the header that is planned.

use super::patterns::Patterns;
use crate::base::error::{Result, ensure};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::pipeline::Rewrite;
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

    /// The same for only the channels that match a pattern. It fails if one matches nothing, or only ids.
    pub(crate) fn with_channel_types(
        &self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        sample_type: SampleType,
    ) -> Result<Self> {
        self.with_chosen_types(&retypable(patterns, [self].into_iter(), sample_type)?, sample_type)
    }

    fn with_chosen_types(&self, patterns: &[Patterns], sample_type: SampleType) -> Result<Self> {
        let retyped: Vec<_> = self.retyped(sample_type).collect();
        let mut channels = self.channels().to_vec();
        for at in patterns.iter().flat_map(|pattern| pattern.channels(self, true)) {
            channels[at] = retyped[at].clone();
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

/// Fails unless each pattern matches a channel that can have this type.
fn retypable<'h>(
    texts: impl IntoIterator<Item = impl AsRef<[u8]>>,
    headers: impl Iterator<Item = &'h Header> + Clone,
    sample_type: SampleType,
) -> Result<Vec<Patterns>> {
    let resolve = |text: Text| {
        let pattern = Patterns::new([&text], headers.clone())?;
        let has_one = |header: &Header| {
            let retyped: Vec<_> = header.retyped(sample_type).collect();
            pattern.channels(header, true).iter().any(|&at| retyped[at].sample_type == sample_type)
        };
        ensure!(
            headers.clone().any(has_one),
            Argument,
            "{text:?} matches only ids, which would not survive as {sample_type}"
        );
        Ok(pattern)
    };
    texts.into_iter().map(|text| resolve(text.as_ref().into())).collect()
}

impl Rewrite<'_> {
    /// Applies [`Layer::convert`](crate::Layer::convert) to every part, flat or deep.
    ///
    /// # Errors
    /// If the new headers are above the limits.
    pub fn convert(&mut self, sample_type: SampleType) -> Result<()> {
        self.edit_headers(|header| {
            *header = header.with_sample_type(sample_type);
            Ok(())
        })
    }

    /// Applies [`Layer::convert_channels`](crate::Layer::convert_channels) to every part, flat or deep.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn convert_channels(
        &mut self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        sample_type: SampleType,
    ) -> Result<()> {
        let patterns = retypable(patterns, self.planned(), sample_type)?;
        self.edit_headers(|header| {
            header.with_chosen_types(&patterns, sample_type).map(|retyped| *header = retyped)
        })
    }
}
