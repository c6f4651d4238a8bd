//! Copying a match. One that overlaps its source repeats it in cycles.
//!
//! With a distance of 3, and pieces of 8 bytes instead of 32:
//!
//! ```text
//! source   a b c ? ? ? ? ?
//! cycle    0 1 2 0 1 2 0 1
//! piece    a b c a b c a b
//! again                a b c a b c a b    a stride of 6 further on
//! ```

use fearless_simd::{Simd, prelude::*, u8x32};

use super::alphabet::LONGEST_MATCH;

/// Matches are copied in pieces of this size.
const PIECE: usize = 32;

/// Bytes that the output needs after its content, so that steps can write whole pieces.
pub const SLACK: usize = LONGEST_MATCH + 2 * PIECE;

/// By distance: where in the first piece each byte of a match comes from.
static CYCLES: [[u8; PIECE]; PIECE + 1] = {
    let mut cycles = [[0; PIECE]; PIECE + 1];
    let mut at = PIECE;
    while at < PIECE * (PIECE + 1) {
        cycles[at / PIECE][at % PIECE] = (at % PIECE % (at / PIECE)) as u8;
        at += 1;
    }
    cycles
};

/// By distance: the bytes of the whole cycles that fit in a piece.
static STRIDES: [u8; PIECE + 1] = {
    let mut strides = [0; PIECE + 1];
    let mut distance = 1;
    while distance <= PIECE {
        strides[distance] = (PIECE - PIECE % distance) as u8;
        distance += 1;
    }
    strides
};

/// Copies a match to `at`, and spoils up to a piece after it. Gives `None` if the source or the room
/// is lacking. Most matches take one piece, which needs no branch on the distance.
#[inline(always)]
pub fn repeat<S: Simd>(
    simd: S,
    output: &mut [u8],
    at: usize,
    distance: usize,
    length: usize,
) -> Option<()> {
    // This one comparison lets the compiler drop the checks of the first piece.
    if at > output.len().checked_sub(SLACK)? {
        return None;
    }
    let from = at.checked_sub(distance)?;
    let source = u8x32::load_array_ref(simd, output.get(from..)?.first_chunk()?);
    let target: &mut [u8; SLACK] = output.get_mut(at..)?.first_chunk_mut()?;
    let piece = source.swizzle_dyn(u8x32::load_array_ref(simd, &CYCLES[distance.min(PIECE)]));
    piece.store_slice(&mut target[..PIECE]);
    if length <= PIECE {
        return Some(());
    }
    // Lengths are hard to predict, so there are only two: up to three pieces, and the longest.
    let pieces = if length <= 3 * PIECE { 3 } else { LONGEST_MATCH.div_ceil(PIECE) };
    if let Some(&stride) = STRIDES.get(distance) {
        let stride = usize::from(stride);
        let mut done = 0;
        while done < length {
            piece.store_slice(&mut target[done..done + PIECE]);
            piece.store_slice(&mut target[done + stride..][..PIECE]);
            done += 2 * stride;
        }
    } else {
        let span = &mut output[from..at + SLACK];
        for done in (1..pieces).map(|piece| piece * PIECE) {
            span.copy_within(done..done + PIECE, done + distance);
        }
    }
    Some(())
}
