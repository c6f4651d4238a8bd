//! The wavelet transform of a component, a line at a time.
//!
//! Each level transforms the columns and then the rows of the LL subband that the level before it
//! left. A lifting step down the columns needs only the lines above and below, so a level keeps a
//! *ring* of the last few lines, each one step further along than the next. A subband keeps a
//! *strip*, one row of blocks, which is coded when it is full or decoded when it is used up.
//!
//! Rings and strips hold lines of this form, and line `y` takes the place of line `y - count`:
//!
//! ```text
//! | MARGIN | width samples | garbage | MARGIN |
//!          |<--- padded(width) ----->|
//! |<---------------- stride ----------------->|
//! ```

mod lifting;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use super::block::{BlockExtent, GROUP};
use super::coefficient::Quantiser;
use super::layout::{Band, CodestreamLayout, Component, QuantiserStep, place_of_band};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::simd::Cpu;

pub(super) use lifting::Lifting;

/// The cells on either side of a line's samples. They hold mirrored neighbours.
const MARGIN: usize = 8;

/// Kernels run over this many cells, so that they have no ragged ends. The excess is garbage.
pub(super) fn padded(width: usize) -> usize {
    width.next_multiple_of(GROUP)
}

/// A block in a strip.
pub(super) struct Block<'a, T> {
    /// In the layout.
    pub number: usize,
    /// From the top left corner on.
    pub cells: &'a mut [T],
    pub extent: BlockExtent,
    pub quantiser: Quantiser,
}

/// Decodes a block into its cells, or encodes it from them.
pub(super) type BlockHandler<'a, T> = dyn FnMut(Block<T>) -> Result<()> + 'a;

/// Lines that are reused in turn.
struct ReusedLines<'a, T> {
    cells: &'a mut [T],
    stride: usize,
    count: usize,
}

impl<T> ReusedLines<'_, T> {
    /// The cells that lines take. A narrow block in the last one may be written past its end.
    fn size(width: usize, count: usize) -> usize {
        (padded(width) + 2 * MARGIN).saturating_mul(count).saturating_add(GROUP)
    }

    /// With its margins.
    fn line(&mut self, y: usize) -> &mut [T] {
        &mut self.cells[y % self.count * self.stride..][..self.stride]
    }
}

struct Strip<'a, T> {
    lines: ReusedLines<'a, T>,
    band: &'a Band,
    block: (usize, usize),
    quantiser: Quantiser,
}

impl<T: Lifting> Strip<'_, T> {
    /// Codes the row of blocks that has line `y`.
    fn code(&mut self, y: usize, coder: &mut BlockHandler<T>) -> Result<()> {
        let Band { size, grid, first_block, .. } = *self.band;
        let row = y / self.block.1;
        let height = self.block.1.min(size.1 - row * self.block.1);
        for column in 0..grid.0 {
            let x = column * self.block.0;
            let width = self.block.0.min(size.0 - x);
            coder(Block {
                number: first_block + row * grid.0 + column,
                cells: &mut self.lines.cells[MARGIN + x..],
                extent: BlockExtent { width, height, stride: self.lines.stride },
                quantiser: self.quantiser,
            })?;
        }
        Ok(())
    }

    fn pull(&mut self, y: usize, coder: &mut BlockHandler<T>) -> Result<&mut [T]> {
        if y & (self.block.1 - 1) == 0 {
            self.code(y, coder)?;
        }
        Ok(self.lines.line(y))
    }

    /// Takes note that line `y` is filled in.
    fn push(&mut self, y: usize, coder: &mut BlockHandler<T>) -> Result<()> {
        let (width, height) = self.band.size;
        self.lines.line(y)[MARGIN + width..MARGIN + padded(width)].fill(T::zeroed());
        if y + 1 == height && height % 2 == 1 {
            self.lines.line(y + 1).fill(T::zeroed());
        }
        if y + 1 == height || (y + 1) & (self.block.1 - 1) == 0 {
            self.code(y, coder)?;
        }
        Ok(())
    }
}

struct WaveletLevel<'a, T> {
    /// Of what the level splits.
    size: (usize, usize),
    ring: ReusedLines<'a, T>,
    /// HL, LH and HH.
    strips: [Strip<'a, T>; 3],
    /// When decoding, the pairs of lines that have entered the ring.
    pairs: usize,
}

impl<T: Lifting> WaveletLevel<'_, T> {
    /// Lifts the lines from `newest` upwards, each by one step more than the one below it.
    fn lift<const FORWARD: bool>(&mut self, cpu: Cpu, newest: usize) {
        let (width, height) = self.size;
        let ReusedLines { ref mut cells, stride, count } = self.ring;
        let samples = |y: usize| {
            let start = y % count * stride + MARGIN;
            start..start + padded(width)
        };
        for age in (0..T::STEPS).filter(|_| height > 1) {
            let Some(y) = newest.checked_sub(age).filter(|&y| y < height) else { continue };
            // Mirrored at the edges: the line above line 0 is line 1.
            let (above, below) = (y.abs_diff(1), if y + 1 < height { y + 1 } else { y - 1 });
            let (start, end) = (samples(y).start, samples(y).end);
            let (front, rest) = cells.split_at_mut(start);
            let (target, back) = rest.split_at_mut(end - start);
            let neighbour = |y| match samples(y) {
                cells if cells.start < start => &front[cells],
                cells => &back[cells.start - end..cells.end - end],
            };
            let step = if FORWARD { age } else { T::STEPS - 1 - age };
            lifting::lift_line::<T, FORWARD>(cpu, step, target, neighbour(above), neighbour(below));
        }
    }
}

/// The transform of one component, in one direction.
pub(super) struct Wavelet<'a, T> {
    cpu: Cpu,
    ll: Strip<'a, T>,
    /// From the coarsest.
    levels: SmallVec<[WaveletLevel<'a, T>; 5]>,
    spare: &'a mut [T],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Inverse,
}

/// `length` cells of scratch that start on a cache line.
pub(super) fn aligned<T: Lifting>(scratch: &mut Vec<u64>, length: usize) -> Result<&mut [T]> {
    // Eight more words leave room to skip to a multiple of 64 bytes.
    let words = length.div_ceil(8 / size_of::<T>()).saturating_add(8);
    let words = memory::scratch(scratch, words)?;
    let skip = words.as_ptr().align_offset(64).min(7);
    Ok(&mut bytemuck::cast_slice_mut(&mut words[skip..])[..length])
}

impl<'a, T: Lifting> Wavelet<'a, T> {
    pub fn new(
        cpu: Cpu,
        layout: &'a CodestreamLayout,
        component: &Component,
        direction: Direction,
        scratch: &'a mut Vec<u64>,
    ) -> Result<Self> {
        let bands = layout.bands_of(component);
        let style = component.style;
        // Widths and counts of lines. Strips have room for whole quads.
        let strip = |band: &Band| (band.size.0, style.block.1.min(band.size.1.next_multiple_of(2)));
        let ring = |(width, height): (usize, usize)| (width, height.min(T::STEPS + 2));
        let spare = (component.size.0.div_ceil(2), 1);
        let rings = (1..=style.levels).map(|level| ring(component.resolution_size(level)));
        let sizes = bands.iter().map(strip).chain(rings).chain([spare]);
        let total = sizes
            .map(|(width, count)| ReusedLines::<T>::size(width, count))
            .fold(0, usize::saturating_add);

        let mut free = aligned(scratch, total)?;
        let mut lines = |(width, count)| ReusedLines {
            cells: free
                .split_off_mut(..ReusedLines::<T>::size(width, count))
                .expect("it was counted"),
            stride: padded(width) + 2 * MARGIN,
            count,
        };
        let strip = |index: usize, lines: &mut dyn FnMut((usize, usize)) -> ReusedLines<'a, T>| {
            let band = &bands[index];
            let scale =
                if style.lossy { scale(component, index, band.step, direction) } else { 1.0 };
            let quantiser = Quantiser { planes: band.planes, scale };
            Strip { lines: lines(strip(band)), band, block: style.block, quantiser }
        };
        let ll = strip(0, &mut lines);
        let levels = (1..=style.levels).map(|level| {
            let size = component.resolution_size(level);
            // HL, LH and HH are the subbands from `3 * level - 2` to `3 * level`.
            let strips = [2, 1, 0].map(|back| strip(3 * level - back, &mut lines));
            WaveletLevel { size, ring: lines(ring(size)), strips, pairs: 0 }
        });
        Ok(Self { cpu, ll, levels: levels.collect(), spare: lines(spare).cells })
    }

    /// Line `y` of the component, [`padded`]. Lines must be pulled in order.
    pub fn pull(&mut self, y: usize, coder: &mut BlockHandler<T>) -> Result<&[T]> {
        let line = pull(self.cpu, &mut self.levels, &mut self.ll, self.spare, y, coder)?;
        Ok(&line[MARGIN..line.len() - MARGIN])
    }

    /// Where line `y` of the component is to be put, [`padded`].
    pub fn slot(&mut self, y: usize) -> &mut [T] {
        let line = slot(&mut self.levels, &mut self.ll, y);
        let end = line.len() - MARGIN;
        &mut line[MARGIN..end]
    }

    /// Takes the line in the [`slot`](Self::slot). After the last one, all blocks are coded.
    pub fn push(&mut self, y: usize, coder: &mut BlockHandler<T>) -> Result<()> {
        push(self.cpu, &mut self.levels, &mut self.ll, y, coder)
    }
}

/// What a lossy subband's integers are multiplied by, or its coefficients to give them.
fn scale(component: &Component, band: usize, step: QuantiserStep, direction: Direction) -> f32 {
    let (resolution, kind) = place_of_band(band);
    // The step doubles for each direction in which the subband is high-pass.
    let step = (1.0 + f32::from(step.mantissa) / 2048.0) * [1.0, 2.0, 2.0, 4.0][kind]
        / (1u32 << step.exponent) as f32;
    if direction == Direction::Inverse {
        return step;
    }
    // The forward transform skips its scaling, on this level and on the finer ones.
    let skipped = (resolution.max(1)..=component.style.levels).map(|level| {
        let (width, height) = component.resolution_size(level);
        let kind = if level == resolution { kind } else { 0 };
        lifting::unscaling(width)[kind % 2] * lifting::unscaling(height)[kind / 2]
    });
    1.0 / (step * skipped.product::<f32>())
}

fn pull<'b, T: Lifting>(
    cpu: Cpu,
    levels: &'b mut [WaveletLevel<T>],
    ll: &'b mut Strip<T>,
    spare: &mut [T],
    y: usize,
    coder: &mut BlockHandler<T>,
) -> Result<&'b [T]> {
    let Some((level, coarser)) = levels.split_last_mut() else { return Ok(ll.pull(y, coder)?) };
    let (width, height) = level.size;
    let factors = lifting::unscaling(height);
    while 2 * level.pairs < y + T::STEPS {
        let pair = level.pairs;
        let [hl, lh, hh] = &mut level.strips;
        if 2 * pair < height {
            let halves = (pull(cpu, coarser, ll, spare, pair, coder)?, hl.pull(pair, coder)?);
            lifting::merge(cpu, halves, spare, width, factors[0], level.ring.line(2 * pair));
        }
        if 2 * pair + 1 < height {
            let halves = (&*lh.pull(pair, coder)?, hh.pull(pair, coder)?);
            lifting::merge(cpu, halves, spare, width, factors[1], level.ring.line(2 * pair + 1));
        }
        level.lift::<false>(cpu, 2 * pair);
        level.pairs += 1;
    }
    Ok(level.ring.line(y))
}

fn slot<'b, T>(levels: &'b mut [WaveletLevel<T>], ll: &'b mut Strip<T>, y: usize) -> &'b mut [T] {
    match levels.last_mut() {
        Some(level) => level.ring.line(y),
        None => ll.lines.line(y),
    }
}

fn push<T: Lifting>(
    cpu: Cpu,
    levels: &mut [WaveletLevel<T>],
    ll: &mut Strip<T>,
    y: usize,
    coder: &mut BlockHandler<T>,
) -> Result<()> {
    let Some((level, coarser)) = levels.split_last_mut() else { return ll.push(y, coder) };
    let (width, height) = level.size;
    // Each even line lets the steps advance. After the last line they run on without new ones.
    let last = if y + 1 == height { y + T::STEPS } else { y };
    for newest in (y.max(1)..=last).filter(|newest| newest.is_multiple_of(2)) {
        level.lift::<true>(cpu, newest - 1);
        let Some(even) = newest.checked_sub(T::STEPS) else { continue };
        let pair = even / 2;
        let [hl, lh, hh] = &mut level.strips;
        let low = slot(coarser, ll, pair);
        lifting::split(cpu, level.ring.line(even), width, low, hl.lines.line(pair));
        hl.push(pair, coder)?;
        push(cpu, coarser, ll, pair, coder)?;
        if even + 1 < height {
            let line = level.ring.line(even + 1);
            lifting::split(cpu, line, width, lh.lines.line(pair), hh.lines.line(pair));
            lh.push(pair, coder)?;
            hh.push(pair, coder)?;
        }
    }
    Ok(())
}
