//! The blocks of B44, sixteen at a time: each block takes one lane of every vector.
//!
//! Samples are first put in *ordered form*, an unsigned number that grows with the half's value. A
//! block is then one big-endian string of bits: its first sample (16 bits), a shift (6 bits), and
//! fifteen [`STEPS`] (6 bits each, biased by 32), which are differences between neighbours in units
//! of `1 << shift`. A shift of 13 or more marks the short form, which ends after three bytes and
//! gives all samples the first one's value.
//!
//! ```text
//! Samples, and the steps between them        The block, as seven 16-bit words
//!
//!  0 ->  1 ->  2 ->  3                       0  ssss ssss ssss ssss   the first sample
//!  v                                         1  aaaa aabb bbbb cccc   a is the shift,
//!  4 ->  5 ->  6 ->  7                       2  ccdd dddd eeee eeff   b to h are seven steps
//!  v                                         3  ffff gggg gghh hhhh
//!  8 ->  9 -> 10 -> 11                       4 to 6: eight more steps, packed like 1 to 3
//!  v
//! 12 -> 13 -> 14 -> 15
//! ```

use bytemuck::{cast, cast_ref};
use fearless_simd::{Simd, i16x16, prelude::*, u16x16};

use crate::base::simd::{riffle, unriffle};
use crate::pixels::sample::halves::{HALF_INFINITY, HALF_SIGN};

/// The blocks that are worked on at once.
pub(super) const GROUP: usize = 16;
/// The columns of samples that they cover.
pub(super) const WIDTH: usize = 4 * GROUP;

/// The bytes in a block of each form.
pub(super) const LONG: usize = 14;
const SHORT: usize = 3;
const SHORT_SHIFT: u8 = 13;
/// The second word of a short block as it is written: a shift of 63.
const SHORT_MARK: u16 = 0xFC00;
/// The largest field of six bits, and the field that stands for a step of 0.
const FIELD_MAX: u16 = 63;
const STEP_BIAS: u16 = 32;
/// Finite halves in ordered form are less than 31 units of this shift apart.
const LARGEST_SHIFT: u32 = 11;

/// A block, followed by bytes that do not matter.
pub(super) type PaddedBlock = [u8; 16];

/// The two samples of each difference, numbered `4 * row + column`: down the first column, and from
/// there along the rows.
#[rustfmt::skip]
pub(super) const STEPS: [(usize, usize); 15] = [
    (0, 4), (4, 8), (8, 12),
    (0, 1), (4, 5), (8, 9), (12, 13),
    (1, 2), (5, 6), (9, 10), (13, 14),
    (2, 3), (6, 7), (10, 11), (14, 15),
];

#[inline(always)]
pub(super) fn size(slot: &PaddedBlock) -> usize {
    // The shift is the top six bits of this byte.
    if slot[2] >= SHORT_SHIFT << 2 { SHORT } else { LONG }
}

/// Moves the first block into `slot`. Returns the bytes after it, or `None` if it is cut short.
#[inline(always)]
pub(super) fn take<'a>(bytes: &'a [u8], slot: &mut PaddedBlock) -> Option<&'a [u8]> {
    let Some(whole) = bytes.first_chunk() else {
        std::hint::cold_path();
        slot[..bytes.len()].copy_from_slice(bytes);
        return bytes.get(size(slot)..);
    };
    *slot = *whole;
    Some(&bytes[size(whole)..])
}

/// Four lines of halves from blocks that lie side by side.
#[inline(always)]
pub(super) fn unpack<S: Simd>(simd: S, slots: &[PaddedBlock; GROUP]) -> [[u16; WIDTH]; 4] {
    let zero = u16x16::splat(simd, 0);
    let mut words = [zero; 8];
    for (word, pair) in words.iter_mut().zip(slots.as_chunks::<2>().0) {
        *word = u16x16::load_array(simd, cast(*pair)).swap_bytes();
    }
    // A transposition: from two blocks in each vector to one word of all sixteen.
    let words = riffle(riffle(riffle(riffle(words))));
    let mut fields = [zero; 16];
    for half in 0..2 {
        // Three words hold eight fields, two of which straddle words; see the picture at the top.
        let [one, two, three] = [words[3 * half + 1], words[3 * half + 2], words[3 * half + 3]];
        let eight = [
            one >> 10,
            one >> 4,
            one << 2 | two >> 14,
            two >> 8,
            two >> 2,
            two << 4 | three >> 12,
            three >> 6,
            three,
        ];
        for (field, bits) in fields[8 * half..].iter_mut().zip(eight) {
            *field = bits & FIELD_MAX;
        }
    }

    // Few processors can shift 16-bit lanes by different amounts, so this multiplies.
    // A short block gets the unit 0, which cancels whatever bytes follow it in its slot.
    let shift = fields[0];
    let mut unit = shift.simd_lt(u16::from(SHORT_SHIFT)).select(zero + 1, zero);
    for bit in [1, 2, 4, 8] {
        unit = (shift & bit).simd_eq(0).select(unit, unit << u32::from(bit));
    }
    let mut samples = [words[0]; 16];
    for (step, &(from, to)) in STEPS.iter().enumerate() {
        samples[to] = samples[from] + (fields[step + 1] - STEP_BIAS) * unit;
    }

    let mut lines = [[0; WIDTH]; 4];
    for (line, row) in lines.iter_mut().zip(samples.as_chunks_mut::<4>().0) {
        for sample in &mut *row {
            // Undoes `ordered`.
            *sample ^= !sign(*sample) | HALF_SIGN;
        }
        for (part, vector) in line.as_chunks_mut().0.iter_mut().zip(riffle(riffle(*row))) {
            vector.store_array(part);
        }
    }
    lines
}

/// Blocks from four lines of halves. Infinities and NaNs become zero. No sample will decode to less
/// than the half `lowest`, which must not be above any of them.
#[inline(always)]
pub(super) fn pack<S: Simd>(
    simd: S,
    lines: &[[u16; WIDTH]; 4],
    lowest: u16,
    shorten: bool,
) -> [PaddedBlock; GROUP] {
    let zero = u16x16::splat(simd, 0);
    let mut samples = [zero; 16];
    for (row, line) in samples.as_chunks_mut::<4>().0.iter_mut().zip(lines) {
        for (vector, part) in row.iter_mut().zip(cast_ref::<_, [[u16; 16]; 4]>(line)) {
            let halves = u16x16::load_array_ref(simd, part);
            *vector = ordered((halves & HALF_INFINITY).simd_eq(HALF_INFINITY).select(zero, halves));
        }
        *row = unriffle(unriffle(*row));
    }
    let mut top = samples[0];
    let mut steepest = zero;
    for &(from, to) in &STEPS {
        let (from, to) = (samples[from], samples[to]);
        top = top.max(to);
        steepest = steepest.max(from.max(to) - from.min(to));
    }

    // Rounding moves a difference by one unit at most, so no smaller shift than this can fit.
    let mut scale = Scale::one(simd);
    for shift in 0..LARGEST_SHIFT {
        scale.double_where(steepest.simd_gt((STEP_BIAS + 1) << shift));
    }
    // Samples are measured down from the largest, which therefore stays exact.
    let mut depths = [zero; 16];
    let mut fields = [zero; 16];
    loop {
        let deepest = scale.divide(top - ordered(zero + lowest));
        for (depth, &sample) in depths.iter_mut().zip(&samples) {
            *depth = scale.divide_to_nearest(top - sample).min(deepest);
        }
        let mut all_bits = zero;
        for (field, &(from, to)) in fields[1..].iter_mut().zip(&STEPS) {
            *field = depths[from] - depths[to] + STEP_BIAS;
            all_bits |= *field;
        }
        let too_steep = all_bits.simd_gt(FIELD_MAX);
        if too_steep.all_false() {
            break;
        }
        scale.double_where(too_steep);
    }
    fields[0] = scale.shift;

    let mut words = [top - depths[0] * scale.unit; 8];
    for (three, &[a, b, c, d, e, f, g, h]) in
        words[1..].as_chunks_mut().0.iter_mut().zip(fields.as_chunks().0)
    {
        *three =
            [a << 10 | b << 4 | c >> 2, c << 14 | d << 8 | e << 2 | f >> 4, f << 12 | g << 6 | h];
    }
    if shorten {
        words[1] = steepest.simd_eq(0).select(zero + SHORT_MARK, words[1]);
    }
    let mut pairs = [[0; 16]; 8];
    for (pair, vector) in pairs.iter_mut().zip(riffle(riffle(riffle(words)))) {
        vector.swap_bytes().store_array(pair);
    }
    cast(pairs)
}

/// A power of two for each lane.
struct Scale<S: Simd> {
    shift: u16x16<S>,
    /// `1 << shift`.
    unit: u16x16<S>,
    /// `65536 >> shift`, which wraps to zero for no shift.
    reciprocal: u16x16<S>,
}

impl<S: Simd> Scale<S> {
    #[inline(always)]
    fn one(simd: S) -> Self {
        let zero = u16x16::splat(simd, 0);
        Self { shift: zero, unit: zero + 1, reciprocal: zero }
    }

    #[inline(always)]
    fn double_where(&mut self, lanes: fearless_simd::mask16x16<S>) {
        self.shift = lanes.select(self.shift + 1, self.shift);
        self.unit = lanes.select(self.unit << 1, self.unit);
        self.reciprocal = lanes.select(((self.reciprocal - 1) >> 1) + 1, self.reciprocal);
    }

    #[inline(always)]
    fn divide(&self, value: u16x16<S>) -> u16x16<S> {
        // The compiler makes this one instruction, the high half of a product.
        let mut quotient = value.to_array();
        for (lane, factor) in quotient.iter_mut().zip(self.reciprocal.to_array()) {
            *lane = ((u32::from(*lane) * u32::from(factor)) >> 16) as u16;
        }
        self.shift.simd_eq(0).select(value, quotient.simd_into(value.simd))
    }

    /// Ties go to even.
    #[inline(always)]
    fn divide_to_nearest(&self, value: u16x16<S>) -> u16x16<S> {
        let quotient = self.divide(value);
        let fraction = value * self.reciprocal;
        // `fraction` counts 65536ths. An odd quotient tips an exact half over the threshold.
        (fraction | quotient & 1).simd_gt(0x8000).select(quotient + 1, quotient)
    }
}

/// Sets the top bit of positive halves, and inverts all bits of negative ones.
#[inline(always)]
fn ordered<S: Simd>(halves: u16x16<S>) -> u16x16<S> {
    halves ^ (sign(halves) | HALF_SIGN)
}

/// Copies the top bit of each lane to all of its bits.
#[inline(always)]
fn sign<S: Simd>(lanes: u16x16<S>) -> u16x16<S> {
    (lanes.bitcast::<i16x16<S>>() >> 15).bitcast()
}
