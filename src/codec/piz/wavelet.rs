//! PIZ's wavelet, which works in place on one channel.
//!
//! A level replaces each pair of samples by their mean and their difference: first along the rows,
//! then down the columns. An odd last column or row takes part only in the step that it has pairs
//! for. The next level does the same to the top left samples of the 2 by 2 squares, for as long as
//! there is a square. The two words of a 32-bit sample are separate pictures, interleaved.
//!
//! ```text
//! samples    along the rows    down the columns    the next level takes
//! s s s s      m d m d           mm dm mm dm          mm .  mm .
//! s s s s      m d m d           md dd md dd          .  .  .  .
//! ```
//!
//! In the picture `m` is a mean and `d` a difference.
//!
//! Here each level's samples are gathered into a dense grid, so that one kernel serves them all.

use fearless_simd::{Simd, i16x16, prelude::*, u16x16, u32x8};

use super::ChannelSize;
use crate::base::simd::{Cpu, dispatch};

/// Ranks below this leave the two bits that a difference of differences needs in an `i16`.
const SIGNED_RANKS: u16 = 1 << 14;
/// The words of a row that a kernel takes at once.
const SPAN: usize = 32;

type SpanWords = [u16; SPAN];

#[derive(Clone, Copy)]
pub(super) struct Wavelet {
    cpu: Cpu,
    /// While ranks fit in 14 bits, differences are signed and this is 0. Otherwise they are
    /// unsigned, and biased by this top bit.
    bias: u16,
}

impl Wavelet {
    pub fn new(cpu: Cpu, highest_rank: u16) -> Self {
        Self { cpu, bias: if highest_rank < SIGNED_RANKS { 0 } else { 1 << 15 } }
    }

    /// `scratch` must be a third of the size of `plane`.
    pub fn forward(self, channel_size: ChannelSize, plane: &mut [u16], scratch: &mut [u16]) {
        // Each level puts a quarter of its samples there, and 1/4 + 1/16 + ... stays below 1/3.
        if channel_size.columns.min(channel_size.rows) >= 2 {
            dispatch!(self.cpu, simd => self.kernels(simd, channel_size).level::<true>(plane));
            self.transform_corners(channel_size, plane, scratch, Self::forward);
        }
    }

    /// `scratch` must be a third of the size of `plane`.
    pub fn inverse(self, channel_size: ChannelSize, plane: &mut [u16], scratch: &mut [u16]) {
        if channel_size.columns.min(channel_size.rows) >= 2 {
            self.transform_corners(channel_size, plane, scratch, Self::inverse);
            dispatch!(self.cpu, simd => self.kernels(simd, channel_size).level::<false>(plane));
        }
    }

    /// Transforms the top left samples of the squares.
    fn transform_corners(
        self,
        channel_size: ChannelSize,
        plane: &mut [u16],
        scratch: &mut [u16],
        transform: fn(Self, ChannelSize, &mut [u16], &mut [u16]),
    ) {
        let coarser = ChannelSize {
            columns: channel_size.columns / 2,
            rows: channel_size.rows / 2,
            ..channel_size
        };
        let (coarse, scratch) = scratch.split_at_mut(coarser.words());
        dispatch!(self.cpu, simd => {
            self.kernels(simd, channel_size).copy_corners::<true>(plane, coarse)
        });
        transform(self, coarser, coarse, scratch);
        dispatch!(self.cpu, simd => {
            self.kernels(simd, channel_size).copy_corners::<false>(plane, coarse)
        });
    }

    #[inline(always)]
    fn kernels<S: Simd>(self, simd: S, channel_size: ChannelSize) -> LevelKernels<S> {
        LevelKernels { simd, channel_size, bias: u16x16::splat(simd, self.bias) }
    }
}

/// The kernels for one level.
#[derive(Clone, Copy)]
struct LevelKernels<S: Simd> {
    simd: S,
    channel_size: ChannelSize,
    bias: u16x16<S>,
}

type Pair<S> = (u16x16<S>, u16x16<S>);

impl<S: Simd> LevelKernels<S> {
    /// Two samples to their mean and difference, or back.
    #[inline(always)]
    fn step<const FORWARD: bool>(self, (first, second): Pair<S>) -> Pair<S> {
        let difference = if FORWARD { (first ^ self.bias) - second } else { second };
        // One formula for both kinds: without a bias the shift keeps the sign, and with one the mask
        // clears it again.
        let half = (difference.bitcast::<i16x16<S>>() >> 1).bitcast::<u16x16<S>>() & !self.bias;
        if FORWARD {
            (second + half, difference)
        } else {
            ((first - half + difference) ^ self.bias, first - half)
        }
    }

    /// The samples in even and in odd columns.
    #[inline(always)]
    fn load(self, span: &SpanWords) -> Pair<S> {
        let left = u16x16::from_slice(self.simd, &span[..SPAN / 2]);
        let right = u16x16::from_slice(self.simd, &span[SPAN / 2..]);
        if self.channel_size.depth == 1 {
            return left.deinterleave(right);
        }
        let (even, odd) = left.bitcast::<u32x8<S>>().deinterleave(right.bitcast::<u32x8<S>>());
        (even.bitcast(), odd.bitcast())
    }

    #[inline(always)]
    fn store(self, (even, odd): Pair<S>, span: &mut SpanWords) {
        let (left, right) = if self.channel_size.depth == 1 {
            even.interleave(odd)
        } else {
            let (left, right) = even.bitcast::<u32x8<S>>().interleave(odd.bitcast::<u32x8<S>>());
            (left.bitcast(), right.bitcast())
        };
        left.store_slice(&mut span[..SPAN / 2]);
        right.store_slice(&mut span[SPAN / 2..]);
    }

    /// The words of a row that are in pairs of columns.
    #[inline(always)]
    fn paired(self) -> usize {
        self.channel_size.columns / 2 * 2 * self.channel_size.depth
    }

    #[inline(always)]
    fn level<const FORWARD: bool>(self, plane: &mut [u16]) {
        let width = self.channel_size.row_words();
        let paired = self.paired();
        let mut row_pairs = plane.chunks_exact_mut(2 * width);
        for rows in &mut row_pairs {
            let (top, bottom) = rows.split_at_mut(width);
            in_spans(
                &mut top[..paired],
                &mut bottom[..paired],
                #[inline(always)]
                |top, bottom| self.squares::<FORWARD>(top, bottom),
            );
            for (top, bottom) in top[paired..].iter_mut().zip(&mut bottom[paired..]) {
                let pair = (u16x16::splat(self.simd, *top), u16x16::splat(self.simd, *bottom));
                let pair = self.step::<FORWARD>(pair);
                (*top, *bottom) = (pair.0[0], pair.1[0]);
            }
        }
        if let Some(last_row) = row_pairs.into_remainder().get_mut(..paired) {
            in_spans::<0>(
                last_row,
                &mut [],
                #[inline(always)]
                |span, _| self.store(self.step::<FORWARD>(self.load(span)), span),
            );
        }
    }

    #[inline(always)]
    fn squares<const FORWARD: bool>(self, top: &mut SpanWords, bottom: &mut SpanWords) {
        let (mut upper, mut lower) = (self.load(top), self.load(bottom));
        if FORWARD {
            (upper, lower) = (self.step::<true>(upper), self.step::<true>(lower));
        }
        let left = self.step::<FORWARD>((upper.0, lower.0));
        let right = self.step::<FORWARD>((upper.1, lower.1));
        (upper, lower) = ((left.0, right.0), (left.1, right.1));
        if !FORWARD {
            (upper, lower) = (self.step::<false>(upper), self.step::<false>(lower));
        }
        self.store(upper, top);
        self.store(lower, bottom);
    }

    /// Copies the top left samples of the squares to `coarse`, or back.
    #[inline(always)]
    fn copy_corners<const GATHER: bool>(self, plane: &mut [u16], coarse: &mut [u16]) {
        let width = self.channel_size.row_words();
        let paired = self.paired();
        for (rows, corners) in
            plane.chunks_exact_mut(2 * width).zip(coarse.chunks_exact_mut(paired / 2))
        {
            in_spans(
                &mut rows[..paired],
                corners,
                #[inline(always)]
                |span, corners| {
                    let (even, odd) = self.load(span);
                    if GATHER {
                        even.store_array(corners);
                    } else {
                        self.store((u16x16::load_array_ref(self.simd, corners), odd), span);
                    }
                },
            );
        }
    }
}

/// Calls `kernel` on each span of `row` with `N` words of `other`. The last ones may be padded.
#[inline(always)]
fn in_spans<const N: usize>(
    row: &mut [u16],
    other: &mut [u16],
    kernel: impl Fn(&mut SpanWords, &mut [u16; N]),
) {
    let (spans, rest) = row.as_chunks_mut();
    let (others, other_rest) = other.split_at_mut(spans.len() * N);
    for (at, span) in spans.iter_mut().enumerate() {
        kernel(span, others[at * N..].first_chunk_mut().expect("there are `N` for each span"));
    }
    if !rest.is_empty() {
        let mut span = [0; SPAN];
        let mut other = [0; N];
        span[..rest.len()].copy_from_slice(rest);
        other[..other_rest.len()].copy_from_slice(other_rest);
        kernel(&mut span, &mut other);
        rest.copy_from_slice(&span[..rest.len()]);
        other_rest.copy_from_slice(&other[..other_rest.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;

    fn naive_pair(a: u16, b: u16, wide: bool) -> (u16, u16) {
        if wide {
            let (a, b) = (u32::from(a ^ 0x8000), u32::from(b));
            (((a + b) >> 1) as u16 ^ (u16::from(a < b) << 15), a.wrapping_sub(b) as u16)
        } else {
            let (a, b) = (i32::from(a as i16), i32::from(b as i16));
            (((a + b) >> 1) as u16, (a - b) as u16)
        }
    }

    fn naive_forward(channel_size: ChannelSize, plane: &mut [u16], wide: bool) {
        let steps = (0..).map(|level| 1 << level);
        for step in steps.take_while(|step| 2 * step <= channel_size.columns.min(channel_size.rows))
        {
            let (columns, rows) = (channel_size.columns / step, channel_size.rows / step);
            for (across, down) in [(1, 0), (0, 1)] {
                for y in (0..rows - down).step_by(1 + down) {
                    for x in (0..columns - across).step_by(1 + across) {
                        for word in 0..channel_size.depth {
                            let at = |x, y| {
                                (y * channel_size.columns + x) * step * channel_size.depth + word
                            };
                            let (a, b) = (at(x, y), at(x + across, y + down));
                            (plane[a], plane[b]) = naive_pair(plane[a], plane[b], wide);
                        }
                    }
                }
            }
        }
    }

    #[test]
    fn an_odd_row_and_column_get_one_step() {
        let channel_size = ChannelSize { columns: 3, rows: 3, depth: 1 };
        let mut plane = [1, 2, 3, 5, 9, 4, 7, 7, 0];
        Wavelet::new(Cpu::new(), 9).forward(channel_size, &mut plane, &mut [0; 3]);
        assert_eq!(plane.map(u16::cast_signed), [4, -3, 3, -6, 3, -1, 7, 0, 0]);
    }

    #[test]
    fn agrees_with_its_naive_twin_and_is_undone() {
        for seed in 0..300 {
            let random = &mut Random(seed);
            let (columns, rows) = (1 + random.below(140), 1 + random.below(36));
            let channel_size = ChannelSize { columns, rows, depth: 1 + random.below(2) };
            let highest = random.pick(&[16383, 16384, 65535]);
            let mut rank = |_| {
                let any = random.below(usize::from(highest) + 1) as u16;
                random.pick(&[0, highest, any])
            };
            let ranks: Vec<u16> = (0..channel_size.words()).map(&mut rank).collect();
            let mut expected = ranks.clone();
            naive_forward(channel_size, &mut expected, highest >= 16384);
            for wavelet in every_cpu().map(|cpu| Wavelet::new(cpu, highest)) {
                let mut plane = ranks.clone();
                let mut scratch = vec![0xA5A5; ranks.len() / 3];
                wavelet.forward(channel_size, &mut plane, &mut scratch);
                assert!(plane == expected, "{channel_size:?}");
                wavelet.inverse(channel_size, &mut plane, &mut scratch);
                assert!(plane == ranks, "{channel_size:?}");
            }
        }
    }
}
