//! The AC stream: for each block, coefficients 1 to 63 in zigzag order, with runs of zeros
//! shortened.
//!
//! A word is a coefficient, unless it is one of the NaNs from `0xFF00` up. Then its low byte is a
//! number of zeros, and 0 means all that are left. A block ends when it is full.
//!
//! ```text
//! coefficients   a 0 b 0 0 0 c 0 0 0 ... 0
//! words          a 0 b FF03  c FF00
//! ```

use fearless_simd::{Simd, i16x16, prelude::*, u16x16};

use super::transform::Coefficients;

const END: u16 = 0xFF00;
/// A run of 63 zeros. It and the longer ones leave a block as empty as [`END`] does.
const ALL_ZEROS: u16 = END | 63;

/// The place in [`Coefficients`] of each zigzag position: to and fro along the diagonals.
pub(super) const ZIGZAG: [u8; 64] = {
    let mut places = [0; 64];
    let mut position = 0;
    let mut walked = 0;
    while position < 64 {
        let diagonal = walked / 8;
        let step = walked % 8;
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

/// The AC coefficients in zigzag order, and room for a vector that starts at the last of them.
pub(super) type ZigzagAc = [u16; 80];

/// Reads one block's words, and tells whether it has any AC coefficients. `None` if they run out.
///
/// Runs are few, so this goes from one to the next and copies the coefficients between as vectors.
#[inline(always)]
pub(super) fn read<S: Simd>(simd: S, words: &mut &[u16], ordered: &mut ZigzagAc) -> Option<bool> {
    if let [END | ALL_ZEROS.., rest @ ..] = words {
        ordered[..64].fill(0);
        *words = rest;
        return Some(false);
    }
    let mut padded;
    let window: &[u16; 80] = match words.first_chunk() {
        Some(window) => window,
        None => {
            std::hint::cold_path();
            padded = [END; 80];
            padded[..words.len()].copy_from_slice(words);
            &padded
        }
    };
    let mut runs = 0;
    for (part, sixteen) in window[..64].as_chunks().0.iter().enumerate() {
        runs |= u16x16::load_array_ref(simd, sixteen).simd_ge(END).to_bitmask() << (16 * part);
    }
    // The first stretch is often long, and copying it at full length also clears the block.
    let mut at = runs.trailing_zeros() as usize;
    for offset in [0, 16, 32, 48] {
        copy_some(simd, &window[offset..], at as i16 - offset as i16, &mut ordered[offset..]);
    }
    let mut filled = at;
    while filled < 63 {
        // Wrapping makes the 0 of `END` count as 256, which fills any block. The masks with 63
        // spare bounds checks.
        let zeros = usize::from((window[at & 63] as u8).wrapping_sub(1)) + 1;
        at += 1;
        filled = (filled + zeros).min(63);
        runs &= runs - 1;
        let next = runs.trailing_zeros() as usize;
        while filled < 63 && at < next {
            let count = (next - at).min(16);
            copy_some(simd, &window[at & 63..], count as i16, &mut ordered[filled..]);
            at += count;
            filled += count;
        }
    }
    // The last stretch may have gone on into the next block.
    *words = words.get(at - (filled - 63)..)?;
    Some(true)
}

/// Sets 16 words: up to `count` of them from `source`, and the rest to zero.
#[inline(always)]
fn copy_some<S: Simd>(simd: S, source: &[u16], count: i16, target: &mut [u16]) {
    let copied = i16x16::from_fn(simd, |lane| lane as i16).simd_lt(count);
    let words = copied.select(u16x16::from_slice(simd, &source[..16]), u16x16::splat(simd, 0));
    words.store_slice(&mut target[..16]);
}

/// Writes the words of a block with no NaNs, and returns their number.
#[inline(always)]
pub(super) fn write<S: Simd>(simd: S, block: &Coefficients, words: &mut [u16; 64]) -> usize {
    let mut ordered = [0; 64];
    for (value, place) in ordered.iter_mut().zip(ZIGZAG) {
        *value = block[usize::from(place)];
    }
    // A bit for each position. That of the DC coefficient is set so that it is never written.
    let mut zeros = 1;
    for (part, values) in ordered.as_chunks().0.iter().enumerate() {
        zeros |= u16x16::load_array_ref(simd, values).simd_eq(0).to_bitmask() << (16 * part);
    }
    // A single zero is written as itself.
    let others = zeros & !1;
    let mut literals = !zeros | others & !(others << 1) & !(others >> 1);
    let mut count = 0;
    let mut next = 1;
    while literals != 0 {
        let position = literals.trailing_zeros() as usize;
        // The run is always stored, but the next word overwrites it if it is empty.
        words[count & 63] = END | (position - next) as u16;
        count += usize::from(position > next);
        words[count & 63] = ordered[position];
        count += 1;
        next = position + 1;
        literals &= literals - 1;
    }
    words[count & 63] = END;
    count + usize::from(next < 64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::{dispatch, every_cpu};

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
                let mut back = [1; 80];
                assert_eq!(
                    dispatch!(cpu, simd => read(simd, &mut &words[..count - 1], &mut back)),
                    None
                );
                for after in [&[][..], &[7; 99], &[END; 99]] {
                    let mut words = &[&expected[..], after].concat()[..];
                    let any = dispatch!(cpu, simd => read(simd, &mut words, &mut back));
                    assert_eq!(
                        (any, words, &back[..63]),
                        (Some(block != [0; 64]), after, &ordered[1..])
                    );
                }
            }
        }
    }
}
