//! The few sums that vectors get wrong: those with a sample that is not finite, and those that overflow.

use half::f16;

use super::taps::{Tap, Taps};
use crate::base::simd::{Cpu, dispatch};
use crate::image::Channel;
use crate::pixels::sample::{Sample, SampleType};

/// Goes over a new row, and replaces the sums that the channel's type cannot hold.
pub(super) fn mend(cpu: Cpu, source: &Channel, across: &Taps, down: &[Tap], row: &mut [f32]) {
    let largest =
        if source.sample_type() == SampleType::F16 { f16::MAX.to_f32() } else { f32::MAX };
    // A fold has no early exit, so it vectorises.
    if dispatch!(cpu, _ => row.iter().fold(true, |fit, sum| fit & (sum.abs() <= largest))) {
        return;
    }
    for (x, value) in row.iter_mut().enumerate() {
        let sum = match value.is_finite() {
            true => f64::from(*value),
            false => careful_sum(source, across.of(x), down),
        };
        *value = if sum.is_finite() { (sum as f32).clamp(-largest, largest) } else { sum as f32 };
    }
}

/// One new sample, where the mean of the finite samples stands in for each of the others.
pub(super) fn careful_sum(source: &Channel, across: &[Tap], down: &[Tap]) -> f64 {
    let mut sum = 0.0;
    let mut missing_weight = 0.0;
    let mut missing = None;
    // For the mean. With the signs of the weights, it could be far outside the samples.
    let (mut unsigned_sum, mut unsigned_weight) = (0.0, 0.0);
    for (row, column) in down.iter().flat_map(|row| across.iter().map(move |column| (row, column)))
    {
        let samples = source.row(row.index as usize);
        let value = Sample::load(source.sample_type(), samples, 0, column.index as usize);
        let value = f64::from(value.to_f32());
        let weight = f64::from(row.weight) * f64::from(column.weight);
        if value.is_finite() {
            sum += value * weight;
            unsigned_sum += value * weight.abs();
            unsigned_weight += weight.abs();
        } else if value.is_infinite() && row.is_inside && column.is_inside {
            return value;
        } else {
            missing_weight += weight;
            missing = Some(value);
        }
    }
    match missing {
        Some(_) if unsigned_weight > 0.0 => sum + missing_weight * unsigned_sum / unsigned_weight,
        Some(value) => value,
        None => sum,
    }
}
