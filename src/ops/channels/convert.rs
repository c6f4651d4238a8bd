//! Which channels a change of type applies to.
//!
//! A [`Rewrite`](crate::Rewrite) needs no more: it converts to the types of the header that is planned.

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
