//! Changing the type of a channel's samples while keeping their values.

use super::rows::fill_rows;
use super::{Channel, Spares};
use crate::base::error::Result;
use crate::base::simd::Cpu;
use crate::format::header::ChannelInfo;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::rows::convert;

/// Fills `to`, whose channels have these types.
pub(crate) fn convert_rows(
    from: &[Channel],
    to: &mut [Channel],
    types: &[ChannelInfo],
    overflows: &Overflows,
) -> Result<()> {
    fill_rows(to, |at, y, row| {
        let cpu = Cpu::new();
        let source = &from[at];
        let to = types[at].sample_type;
        convert(cpu, source.sample_type(), source.row(y), to, row);
        overflows.check_row(
            cpu,
            source.name(),
            (source.sample_type(), source.row(y), 1),
            (to, row),
        );
    })
}

impl Channel {
    /// The same **values** as another type, rounded as [`Sample`](crate::Sample) describes.
    /// [`reinterpret`](Self::reinterpret) keeps bits. If it has that type, the buffer is shared.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert(&self, sample_type: SampleType) -> Result<Self> {
        self.convert_counting(sample_type, &Overflows::uncounted(false), &Spares::default())
    }

    /// The same, counting the samples that overflow.
    pub(crate) fn convert_counting(
        &self,
        sample_type: SampleType,
        overflows: &Overflows,
        spares: &Spares,
    ) -> Result<Self> {
        if sample_type == self.sample_type() {
            return Ok(self.clone());
        }
        let info = [ChannelInfo { sample_type, ..self.info.clone() }];
        let mut converted = [spares.channel(info[0].clone(), self.width(), self.height())?];
        convert_rows(std::slice::from_ref(self), &mut converted, &info, overflows)?;
        let [converted] = converted;
        Ok(converted)
    }
}
