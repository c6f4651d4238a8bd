//! The AC stream: for each block, coefficients 1 to 63 in zigzag order, with runs of zeros shortened.
//!
//! A word is a coefficient, unless it is one of the NaNs from `0xFF00` up. Then its low byte is a
//! number of zeros, and 0 means all that are left. A block ends when it is full.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, prelude::*, u16x16};

use super::transform::Coefficients;

const END: u16 = 0xFF00;

/// The place in [`Coefficients`] of each zigzag position: to and fro along the diagonals.
pub(super) const ZIGZAG: [u8; 64] = {
    let mut places = [0; 64];
    let (mut position, mut walked) = (0, 0);
    while position < 64 {
        let (diagonal, step) = (walked / 8, walked % 8);
        if step <= diagonal && diagonal - step < 8 {
            let across = diagonal - step;
            places[position] =
                if diagonal % 2 == 0 { 8 * step + across } else { 8 * across + step };
            position += 1;
        }
        walked += 1;
    }
    places
};

/// Moves past a block that has no AC coefficients, if that comes next.
#[inline(always)]
pub(super) fn skip_empty(words: &mut &[u16]) -> bool {
    let [END | 0xFF3F.., rest @ ..] = words else { return false };
    *words = rest;
    true
}

/// Reads one block's words into `block`, which must be zeros. `None` if the words run out.
#[inline(always)]
pub(super) fn read(words: &mut &[u16], block: &mut Coefficients) -> Option<()> {
    let (mut rest, mut position) = (words.iter(), 1);
    while position < 64 {
        let word = *rest.next()?;
        let is_run = word >= END;
        block[usize::from(ZIGZAG[position] & 63)] = select_unpredictable(is_run, 0, word);
        position += 1 + select_unpredictable(is_run, usize::from((word as u8).wrapping_sub(1)), 0);
    }
    *words = rest.as_slice();
    Some(())
}

/// Writes the words of a block with no NaNs, and returns their number.
#[inline(always)]
pub(super) fn write<S: Simd>(simd: S, block: &Coefficients, words: &mut [u16; 64]) -> usize {
    let mut ordered = [0; 64];
    for (value, place) in ordered.iter_mut().zip(ZIGZAG) {
        *value = block[usize::from(place)];
    }
    let mut zeros = 1;
    for (part, values) in ordered.as_chunks().0.iter().enumerate() {
        zeros |= u16x16::load_array_ref(simd, values).simd_eq(0).to_bitmask() << (16 * part);
    }
    // A single zero is written as itself.
    let others = zeros & !1;
    let mut literals = !zeros | others & !(others << 1) & !(others >> 1);
    let (mut count, mut next) = (0, 1);
    while literals != 0 {
        let position = literals.trailing_zeros() as usize;
        words[count & 63] = END | (position - next) as u16;
        count += usize::from(position > next);
        words[count & 63] = ordered[position];
        (count, next, literals) = (count + 1, position + 1, literals & (literals - 1));
    }
    words[count & 63] = END;
    count + usize::from(next < 64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::testing::Random;
    use crate::simd::{dispatch, every_cpu};

    #[test]
    fn the_zigzag_is_that_of_jpeg() {
        let position = |place: u8| ZIGZAG.iter().position(|&other| other == place).unwrap();
        assert_eq!([0, 8, 16, 24, 32, 40, 48, 56].map(position), [0, 1, 5, 6, 14, 15, 27, 28]);
        assert_eq!([7, 15, 23, 31, 39, 47, 55, 63].map(position), [35, 36, 48, 49, 57, 58, 62, 63]);
    }

    #[test]
    fn blocks_of_any_density_give_the_words_of_a_plain_loop_and_are_read_back() {
        let random = &mut Random(1);
        for density in (0..=64).cycle().take(500) {
            let mut block = [0; 64];
            block[1..].fill_with(|| {
                if random.below(64) < density { random.pick(&[1, 0x8000, 0xFBFF]) } else { 0 }
            });
            let ordered = ZIGZAG.map(|place| block[usize::from(place)]);
            let groups: Vec<_> = ordered[1..].chunk_by(|a, b| a | b == 0).collect();
            let expected = groups.iter().enumerate().map(|(at, group)| match group {
                [word] => *word,
                _ if at + 1 == groups.len() => END,
                _ => END | group.len() as u16,
            });
            let expected: Vec<_> = expected.collect();
            for cpu in every_cpu() {
                let mut words = [0; 64];
                let count = dispatch!(cpu, simd => write(simd, &block, &mut words));
                assert_eq!(words[..count], expected);
            }
            let (mut words, mut back) = (&expected[..], [0; 64]);
            assert_eq!(read(&mut &words[..words.len() - 1], &mut [0; 64]), None);
            read(&mut words, &mut back).unwrap();
            assert_eq!((words.len(), back), (0, block));
        }
    }
}
