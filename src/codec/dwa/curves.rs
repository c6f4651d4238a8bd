//! The transfer curves between linear values and the coded ones that are transformed: a gamma of
//! 2.2 up to 1, and a logarithm above. Both are odd, and take infinities and NaNs to zero.
//!
//! The constants, and the results before they are rounded to half, are `f32` by definition. The
//! functions themselves are evaluated in `f64`, so no platform's last bit can reach the tables.

use std::sync::LazyLock;

use crate::pixels::sample::halves::{
    HALF_INFINITY, HALF_MAGNITUDE, HALF_QUIET_NAN, HALF_SIGN, narrow, widen,
};

/// A function from halves to halves.
pub(super) type HalfTable = [u16; 1 << 16];

const GAMMA: f32 = 2.2;
/// The base of the logarithm, which gives both parts of a curve the same slope at 1.
const E_TO_THE_GAMMA: f32 = 9.025_013;

/// Coded values up to this decode as finite. It leaves room for decoders that round otherwise:
/// the half 6.0390625 is the last that does, and values up to 6.041 round to it.
pub(super) const HIGHEST_CODED: f32 = 6.04;

pub(super) static TO_CODED: LazyLock<Box<HalfTable>> = LazyLock::new(|| {
    tabulate(
        |v| if v <= 1.0 { power(v, 1.0 / GAMMA) } else { f64::from(v).ln() as f32 / GAMMA + 1.0 },
    )
});

pub(super) static TO_LINEAR: LazyLock<Box<HalfTable>> = LazyLock::new(|| {
    tabulate(|v| if v <= 1.0 { power(v, GAMMA) } else { power(E_TO_THE_GAMMA, v - 1.0) })
});

/// For channels without a curve. NaNs become one NaN, as their bits depend on the processor.
pub(super) static UNCHANGED: LazyLock<Box<HalfTable>> = LazyLock::new(|| {
    let values = (0..=u16::MAX)
        .map(|bits| if bits & HALF_MAGNITUDE > HALF_INFINITY { HALF_QUIET_NAN } else { bits });
    values.collect::<Box<[u16]>>().try_into().expect("one value for each half")
});

fn power(base: f32, exponent: f32) -> f32 {
    f64::from(base).powf(exponent.into()) as f32
}

fn tabulate(function: impl Fn(f32) -> f32) -> Box<HalfTable> {
    let mut curve: Box<HalfTable> = bytemuck::zeroed_box();
    for bits in 1..HALF_INFINITY {
        let value = narrow(function(widen(bits)));
        curve[usize::from(bits)] = value;
        curve[usize::from(bits | HALF_SIGN)] = value | HALF_SIGN;
    }
    curve
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_those_of_the_reference() {
        for (curve, sum) in [(&TO_CODED, 0x623A_3A3D), (&TO_LINEAR, 0xFEF3_FF96)] {
            let mut crc = flate2::Crc::new();
            crc.update(bytemuck::cast_slice(&curve[..]));
            assert_eq!(crc.sum(), sum);
        }
        let highest = usize::from(narrow(HIGHEST_CODED));
        assert!(widen(TO_LINEAR[highest]).is_finite() && TO_LINEAR[highest + 1] == 0x7C00);
    }
}
