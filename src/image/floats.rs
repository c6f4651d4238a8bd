//! Rows of any type as blocks of `f32`, on the stack.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Channel;
use crate::base::simd::Cpu;
use crate::format::header::ChannelInfo;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::rows::convert;

pub(crate) const BLOCK: usize = 1024;

impl Channel {
    /// The values of the pixels from `x`, `y` on.
    pub(crate) fn load(&self, x: usize, y: usize, values: &mut [f32]) {
        self.run(x, y).load(Cpu::new(), values);
    }

    /// The values of the samples from column `x` of row `y` on.
    pub(crate) fn load_samples(&self, x: usize, y: usize, values: &mut [f32]) {
        let size = self.sample_type().size();
        let bytes = &self.row(y)[x * size..][..values.len() * size];
        convert(Cpu::new(), self.sample_type(), bytes, SampleType::F32, cast_slice_mut(values));
    }
}

/// Changes a row in place: `change` gets each block and the column at which it starts.
#[inline(always)]
pub(crate) fn update(
    cpu: Cpu,
    channel: &ChannelInfo,
    row: &mut [u8],
    overflows: &Overflows,
    mut change: impl FnMut(usize, &mut [f32]),
) {
    let sample_type = channel.sample_type;
    let mut block = [0f32; BLOCK];
    for (nth, bytes) in row.chunks_mut(BLOCK * sample_type.size()).enumerate() {
        let values = &mut block[..bytes.len() / sample_type.size()];
        convert(cpu, sample_type, bytes, SampleType::F32, cast_slice_mut(values));
        change(nth * BLOCK, values);
        store(cpu, channel, values, bytes, 0, overflows);
    }
}

/// Sets the samples of a row from column `x` on.
#[inline]
pub(crate) fn store(
    cpu: Cpu,
    channel: &ChannelInfo,
    values: &[f32],
    row: &mut [u8],
    x: usize,
    overflows: &Overflows,
) {
    let sample_type = channel.sample_type;
    let bytes = &mut row[x * sample_type.size()..][..values.len() * sample_type.size()];
    convert(cpu, SampleType::F32, cast_slice(values), sample_type, bytes);
    let floats = (SampleType::F32, cast_slice(values), 1);
    overflows.check_row(cpu, &channel.name, floats, (sample_type, bytes));
}
