//! Finite samples that are too large for `f16`.
//!
//! The format's rule makes them infinite. DWA and B44 then turn infinity into black, and a filter
//! spreads it, so they can be clamped instead. Either way they are counted, for a warning.

use std::collections::BTreeMap;
use std::sync::Mutex;

use bytemuck::cast_slice_mut;

use super::halves::{HALF_INFINITY, HALF_MAGNITUDE};
use super::{Sample, SampleType};
use crate::base::parallel::lock;
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;

#[inline(always)]
fn is_infinite(half: u16) -> bool {
    half & HALF_MAGNITUDE == HALF_INFINITY
}

#[inline(always)]
fn is_too_large(value: f32) -> bool {
    /// Anything less is rounded to 65504.
    const LEAST_TOO_LARGE: f32 = 65520.0;
    (LEAST_TOO_LARGE..f32::INFINITY).contains(&value.abs())
}

/// What to do with samples that overflow, and how many have so far in each channel.
pub(crate) struct Overflows {
    clamp: bool,
    counts: Option<Mutex<BTreeMap<Text, u64>>>,
}

impl Overflows {
    pub fn new(clamp: bool) -> Self {
        Self { clamp, counts: Some(Mutex::default()) }
    }

    /// For a caller who has nobody to tell. It never allocates.
    pub fn uncounted(clamp: bool) -> Self {
        Self { clamp, counts: None }
    }

    pub fn clamps(&self) -> bool {
        self.clamp
    }

    /// Goes over a row that was just converted from every `stride`th sample of `source`.
    pub fn check_row(
        &self,
        cpu: Cpu,
        channel: &Text,
        (from, source, stride): (SampleType, &[u8], usize),
        (to, row): (SampleType, &mut [u8]),
    ) {
        let matters = self.clamp || self.counts.is_some();
        if !matters || to != SampleType::F16 || from == to || row.is_empty() {
            return;
        }
        let halves: &mut [u16] = cast_slice_mut(row);
        // A fold has no early exit, so it vectorises.
        if !dispatch!(cpu, _ => halves.iter().fold(false, |any, &half| any | is_infinite(half))) {
            return;
        }
        let mut count = 0;
        for (x, half) in halves.iter_mut().enumerate().filter(|(_, half)| is_infinite(**half)) {
            if Sample::load(from, source, 0, x * stride).to_f32_without_table().is_finite() {
                count += 1;
                // The bits just below those of infinity are 65504, with the same sign.
                *half -= u16::from(self.clamp);
            }
        }
        self.add(channel, count);
    }

    /// Counts those in a row of `f32` that a codec narrows and clamps.
    pub fn count_in_floats(&self, cpu: Cpu, channel: &Text, row: &[u8]) {
        let floats = row.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
        let count: u32 =
            dispatch!(cpu, _ => floats.map(|float| u32::from(is_too_large(float))).sum());
        self.add(channel, count.into());
    }

    /// Counts or clamps one value that is about to be narrowed.
    pub fn check_value(&self, channel: &Text, value: &mut f32) {
        if is_too_large(*value) {
            self.add(channel, 1);
            if self.clamp {
                *value = half::f16::MAX.to_f32_const().copysign(*value);
            }
        }
    }

    pub fn add(&self, channel: &Text, count: u64) {
        if let (Some(counts), 1..) = (&self.counts, count) {
            *lock(counts).entry(channel.clone()).or_default() += count;
        }
    }

    /// Those of the channels that have overflowed.
    pub fn counts(&self) -> BTreeMap<Text, u64> {
        self.counts.as_ref().map(|counts| lock(counts).clone()).unwrap_or_default()
    }

    /// A sentence for each channel that has overflowed.
    pub fn messages(&self) -> Vec<String> {
        let outcome = match self.clamp {
            true => "clamped to that",
            false => "made infinite; clamping (--clamp) keeps them finite",
        };
        let message = |(channel, &count): (&Text, &u64)| {
            let (samples, were) = if count == 1 { ("sample", "was") } else { ("samples", "were") };
            format!(
                "channel {channel:?} has {count} {samples} beyond ±65504, the most that f16 holds, \
                 which {were} {outcome}"
            )
        };
        self.counts().iter().map(message).collect()
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::cast_slice;
    use half::f16;

    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;
    use crate::pixels::sample::rows::gather;

    #[test]
    fn every_level_counts_and_clamps_what_a_plain_loop_does() {
        let values = [1.0, -2.0, 65504.0, 65519.0, 65520.0, -1e9, f32::INFINITY, f32::NAN];
        for (seed, cpu) in (0..200).zip(every_cpu().into_iter().cycle()) {
            let random = &mut Random(seed);
            let width = 1 + random.below(99);
            let stride = 1 + random.below(3);
            let clamp = seed % 4 < 2;
            let kinds = &values[..1 + random.below(values.len())];
            let floats: Vec<f32> = (0..width * stride).map(|_| random.pick(kinds)).collect();
            let source = (SampleType::F32, cast_slice(&floats), stride);
            let mut row = vec![0u16; width];
            let overflows = Overflows::new(clamp);
            gather(cpu, source, SampleType::F16, cast_slice_mut(&mut row));
            overflows.check_row(
                cpu,
                &"Y".into(),
                source,
                (SampleType::F16, cast_slice_mut(&mut row)),
            );

            let picked = floats.iter().copied().step_by(stride);
            let too_large = |value: &f32| value.is_finite() && value.abs() >= 65520.0;
            let limited = |value: f32| match clamp && too_large(&value) {
                true => 65504f32.copysign(value),
                false => value,
            };
            let expected = picked.clone().map(|value| f16::from_f32(limited(value)).to_bits());
            assert_eq!(row, expected.collect::<Vec<_>>(), "seed {seed}");
            let counted: u64 = lock(overflows.counts.as_ref().unwrap()).values().sum();
            assert_eq!(counted, picked.filter(too_large).count() as u64, "seed {seed}");
        }
    }
}
