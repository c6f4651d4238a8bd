//! The block coder: the cleanup pass of High-Throughput JPEG 2000 (ITU-T T.814).
//!
//! A block of up to 4096 coefficients is covered with 2 x 2 *quads*, whose samples are numbered
//! down the left column and then down the right. A nonzero coefficient `c` has the *value*
//! `2 (|c| - 1) + sign` and an *exponent*, the bit length of `2 |c| - 1`. Three bit streams share
//! the block's bytes:
//!
//! - **VLC** has a codeword for each quad, chosen by a *context* that tells which neighbours are
//!   nonzero. It gives `rho`, the set of nonzero samples, and the top bits `e_1` of the samples in
//!   the set `e_k`. If its flag `u_off` is set, an *offset* follows, by which the quad's *bound* on
//!   exponents exceeds the prediction from the row above.
//! - **MEL** run-length codes whether quads without nonzero neighbours have a codeword at all.
//! - **MagSgn** has the value of each nonzero sample, in as many bits as the bound, less one if the
//!   top bit is known.
//!
//! ```text
//! | MagSgn ->      | MEL ->   <- VLC | length of MEL and VLC, 12 bits |
//! ```
//!
//! Only VLC and MEL are serial. All else works on *groups* of eight quads, one to a vector lane.
//!
//! A quad's samples, with the neighbours that give its context and its prediction:
//!
//! ```text
//!        a | a  a | a     the bottom samples of the row of quads above
//!     -----+------+---
//!     l  l | 0  2 |
//!     l  l | 1  3 |       l: the quad to the left
//! ```
//!
//! So sample `n` of quad `q` is in line `n % 2` and column `2 * q + n / 2`.

mod codewords;
mod decode;
mod encode;
mod mel;
mod quads;
mod streams;
mod tables;
#[cfg(test)]
mod tests;

use fearless_simd::{Simd, f32x8, i32x8, prelude::*};

pub(super) use decode::BlockDecoder;
pub(super) use encode::BlockEncoder;

/// The columns in a group. Blocks are read and written in whole groups and whole quads, so their
/// rows need room for that.
pub(super) const GROUP: usize = 16;

/// The largest bound for which the two values in a column of a quad fit one unaligned 64-bit word.
/// Groups beyond it, which only 32-bit channels have, are coded sample by sample.
const NARROW: i32 = 28;

/// The most bits that one unaligned 64-bit word is sure to hold.
const WINDOW: i32 = 56;

/// The size of a block, and the distance between its rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockExtent {
    pub width: usize,
    pub height: usize,
    pub stride: usize,
}

/// The bit lengths of numbers that are not negative.
#[inline(always)]
fn bit_lengths<S: Simd>(numbers: i32x8<S>) -> i32x8<S> {
    // With the second bit cleared, the conversion cannot round up to a power of two.
    let floats: f32x8<S> = (numbers & !(numbers >> 1)).to_float();
    // The exponent field is 127 for a number of one bit, and 0 for zero.
    ((floats.bitcast::<i32x8<S>>() >> 23) - 126).max(0)
}

/// All ones in the lanes that have this bit set.
#[inline(always)]
fn flag<S: Simd>(words: i32x8<S>, bit: u32) -> i32x8<S> {
    (words << (31 - bit)) >> 31
}

/// The exponents of the bottom samples of a row of quads, from which the next row is predicted.
#[derive(Clone)]
struct EdgeExponents<const N: usize> {
    /// By quad, with a group of zeros before the first and after the last.
    left: [[i32; 8]; N],
    right: [[i32; 8]; N],
}

impl<const N: usize> EdgeExponents<N> {
    const EMPTY: Self = Self { left: [[0; 8]; N], right: [[0; 8]; N] };

    /// Readies the edge for the first row of a block.
    #[inline(always)]
    fn clear(&mut self, groups: usize) {
        self.left[..groups + 2].fill([0; 8]);
        self.right[..groups + 2].fill([0; 8]);
    }

    #[inline(always)]
    fn set(&mut self, group: usize, left: [i32; 8], right: [i32; 8]) {
        (self.left[group + 1], self.right[group + 1]) = (left, right);
    }

    /// The larger exponent of the two samples that touch each quad's top left corner from above,
    /// and the same for its top right corner.
    #[inline(always)]
    fn corners<S: Simd>(&self, simd: S, group: usize) -> (i32x8<S>, i32x8<S>) {
        let left = self.left[group + 1..group + 3].as_flattened();
        let right = self.right[group..group + 2].as_flattened();
        (
            // `right[7]` belongs to the quad before the group, and `left[8]` to the one after it.
            i32x8::from_slice(simd, &right[7..15]).max(i32x8::from_slice(simd, &left[..8])),
            i32x8::from_slice(simd, &right[8..]).max(i32x8::from_slice(simd, &left[1..9])),
        )
    }
}

/// The predicted bound of each quad. `crowded` is all ones where it has several nonzero samples.
#[inline(always)]
fn predict<S: Simd>(corners: (i32x8<S>, i32x8<S>), crowded: i32x8<S>) -> i32x8<S> {
    ((corners.0.max(corners.1) - 1) & crowded).max(1)
}
