//! Holding samples to a range.

use std::ops::RangeInclusive;

use half::f16;

use crate::base::error::{Result, ensure};
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::{Header, Meaning};
use crate::image::floats::update;
use crate::image::rows::fill_rows;
use crate::ops::channels::choice::{Choice, Chosen};
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;

#[derive(Clone)]
struct Clamp {
    low: f32,
    high: f32,
    chosen: Chosen,
    /// Sorted.
    names: Vec<Text>,
}

/// The smallest half that is not below a value.
fn half_above(value: f32) -> f32 {
    let nearest = f16::from_f32(value);
    if nearest.to_f32() >= value {
        return nearest.to_f32();
    }
    // Bits ascend with the magnitude. A zero that is too small is positive, as the value is.
    let step = if nearest.is_sign_negative() { -1 } else { 1 };
    f16::from_bits(nearest.to_bits().wrapping_add_signed(step)).to_f32()
}

impl Clamp {
    /// Rounding must not take a sample out of the range again, if the type has any value inside.
    fn bounds(&self, sample_type: SampleType) -> (f32, f32) {
        let (low, high) = (half_above(self.low), -half_above(-self.high));
        if sample_type == SampleType::F16 && low <= high {
            (low, high)
        } else {
            (self.low, self.high)
        }
    }
}

impl Operation for Clamp {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        self.names = self.chosen.names(inputs[0]);
        Ok(inputs[0].clone())
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        output.copy_channels(inputs.part(0)?)?;
        let cpu = Cpu::new();
        let overflows = &Overflows::uncounted(false);
        let sources = inputs.part(0)?.as_band().channels.iter().enumerate();
        for (at, source) in
            sources.filter(|(_, source)| self.names.binary_search(source.name()).is_ok())
        {
            let (low, high) = self.bounds(source.sample_type());
            let clamp_row = |_, y, row: &mut [u8]| {
                row.copy_from_slice(source.row(y));
                dispatch!(cpu, _ => update(cpu, &source.info, row, overflows, #[inline(always)] |_, values| {
                    values.iter_mut().for_each(|value| *value = value.clamp(low, high));
                }));
            };
            output.fill_some(&[at], |channels| fill_rows(channels, clamp_row))?;
        }
        Ok(())
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::clamp`](crate::Layer::clamp) to the flat parts that have such channels.
    ///
    /// # Errors
    /// As for that. A pattern need only match in one part.
    pub fn clamp(&mut self, range: RangeInclusive<f32>, patterns: &[&str]) -> Result<()> {
        let (low, high) = range.into_inner();
        ensure!(low <= high, Argument, "the range is from {low} to {high}, but must not be empty");
        let choice = Choice::of_any(patterns);
        let mut plan = self.clone();
        // A range for colours says nothing about chroma, which is a ratio.
        if patterns.is_empty() {
            plan.expand_chroma()?;
        }
        let chosen = choice.resolve(plan.planned(), Meaning::is_light)?;
        let operation = Clamp { low, high, chosen: chosen.clone(), names: Vec::new() };
        plan.apply_to_flat_parts(
            "colours or other floats to clamp",
            |header| !chosen.indices(header).is_empty(),
            operation,
        )?;
        *self = plan;
        Ok(())
    }
}
