//! Luminance and chroma, bit for bit as the reference library treats them.
//!
//! `RY` and `BY` are `(R - Y) / Y` and `(B - Y) / Y` at every second pixel each way. Every stage rounds to `f16`.

#[cfg(feature = "processing")]
mod expand;
pub(crate) mod reconstruct;
#[cfg(feature = "processing")]
mod subsample;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::base::simd::{Cpu, dispatch};
use crate::format::header::Chromaticities;
use crate::pixels::sample::rows::convert;
use crate::pixels::sample::{SampleType, halves};

/// The luminance of each primary, solved in `f32` in the order that gives the reference's bits.
fn weights(space: Chromaticities) -> [f32; 3] {
    let [[rx, ry], [gx, gy], [bx, by]] = space.primaries();
    let [wx, wy] = space.white();
    let (x, z) = (wx / wy, (1.0 - wx - wy) / wy);
    let q = |y: f32| (y - 1.0) + y * (x + z);
    let determinant = rx * (by - gy) + bx * (gy - ry) + gx * (ry - by);
    let row = [
        (x * (by - gy) - gx * q(by) + bx * q(gy)) / determinant * ry,
        (x * (ry - by) + rx * q(by) - bx * q(ry)) / determinant * gy,
        (x * (gy - ry) - rx * q(gy) + gx * q(ry)) / determinant * by,
    ];
    row.map(|weight| weight / (row[0] + row[1] + row[2]))
}

fn round(value: f32) -> f32 {
    halves::widen(halves::narrow(value))
}

fn round_all(values: &mut [f32]) {
    let mut block = [0u16; 512];
    for values in values.chunks_mut(block.len()) {
        let halves = cast_slice_mut(&mut block[..values.len()]);
        convert(Cpu::new(), SampleType::F32, cast_slice(values), SampleType::F16, halves);
        convert(Cpu::new(), SampleType::F16, halves, SampleType::F32, cast_slice_mut(values));
    }
}

/// Sets `sums` to a filter over the rows that `row` gives, one for each tap.
fn filter<'a>(taps: &[f32], sums: &mut [f32], row: impl Fn(usize) -> &'a [f32]) {
    sums.fill(-0.0);
    for (nth, &tap) in taps.iter().enumerate() {
        let row = row(nth);
        dispatch!(Cpu::new(), _ => sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * tap));
    }
    round_all(sums);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_of_rec_709_have_the_references_bits() {
        assert_eq!(
            weights(Chromaticities::REC_709).map(f32::to_bits),
            [0x3E59_BE0A, 0x3F37_154C, 0x3D93_D98D]
        );
    }
}
