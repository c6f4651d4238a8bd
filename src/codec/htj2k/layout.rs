//! What a codestream's header says: its components, and how they are cut into subbands and blocks.
//!
//! Each level of the wavelet splits what the last one left, LL, into a smaller LL and the subbands
//! HL (high-pass across), LH (high-pass down) and HH. *Resolution* 0 is the last LL, and each
//! further resolution adds the three subbands of one level.
//!
//! With two levels, the subbands have these indices:
//!
//! ```text
//! +------+------+-------------+
//! | 0 LL | 1 HL |             |    resolution 0: subband 0
//! +------+------+    4 HL     |    resolution 1: subbands 1 to 3
//! | 2 LH | 3 HH |             |    resolution 2: subbands 4 to 6
//! +------+------+-------------+
//! |             |             |
//! |    5 LH     |    6 HH     |
//! |             |             |
//! +-------------+-------------+
//! ```

use std::ops::Range;

use crate::base::error::Result;
use crate::base::memory;

#[derive(Default)]
pub(super) struct CodestreamLayout {
    /// The chunk's size, or more if it is [`padded`].
    pub size: (usize, usize),
    /// Whether the first three components went through the colour transform.
    pub mixed: bool,
    pub order: PacketOrder,
    pub components: Vec<Component>,
    pub bands: Vec<Band>,
    /// The number of blocks in all subbands.
    pub blocks: usize,
}

/// The order of packets, outermost first. With one layer, two of the five orders coincide.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum PacketOrder {
    ResolutionComponentPosition = 0,
    #[default]
    ResolutionPositionComponent = 2,
    PositionComponentResolution = 3,
    ComponentPositionResolution = 4,
}

#[derive(Clone, Debug)]
pub(super) struct Component {
    /// Its index in the chunk's sorted channels.
    pub channel: usize,
    pub depth: Depth,
    pub sampling: (usize, usize),
    pub size: (usize, usize),
    pub style: CodingStyle,
    pub transfer: Transfer,
    pub guard_bits: u8,
    /// In [`CodestreamLayout::bands`]: LL, then HL, LH and HH of each level from the coarsest.
    pub bands: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Depth {
    /// 16 or 32.
    pub bits: u8,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CodingStyle {
    pub levels: usize,
    /// Powers of two.
    pub block: (usize, usize),
    /// The 9/7 wavelet and quantising, rather than the 5/3 wavelet.
    pub lossy: bool,
}

/// How a component's numbers stand for the bits of samples.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Transfer {
    Identity,
    /// Negative numbers have all bits but the sign inverted, so they are in the order of floats.
    Ordered,
    /// A curve, and then `Ordered`. When reading, this is where the payload has its entries.
    Table(Range<usize>),
}

/// A subband's quantiser step is `(1 + mantissa / 2048) / 2^exponent`. Exact subbands have only the
/// exponent, which gives their range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct QuantiserStep {
    pub exponent: u8,
    pub mantissa: u16,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Band {
    pub size: (usize, usize),
    pub step: QuantiserStep,
    /// The most bits in a coded magnitude.
    pub planes: u8,
    /// The number of its first block. The others follow row by row.
    pub first_block: usize,
    /// The blocks across and down.
    pub grid: (usize, usize),
}

/// Where the bytes of a block are. A block of zeros has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct BlockSpan {
    pub start: usize,
    pub length: usize,
}

impl BlockSpan {
    pub fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..][..self.length]
    }
}

/// Lossy chunks repeat their last column and row up to this size, which puts a low-pass sample of
/// every level on each edge.
pub(super) fn padded(size: (usize, usize), levels: usize) -> (usize, usize) {
    let pad = |length: usize| (length - 1).next_multiple_of(1 << levels) + 1;
    (pad(size.0), pad(size.1))
}

/// The factor by which padding may grow a chunk, and the area up to which any factor is allowed.
const MOST_GROWTH: u64 = 8;
const ALWAYS_MODEST_AREA: u64 = 1 << 24;

/// Whether padding leaves the work and the scratch in proportion to the chunk. It makes 33 lines of
/// two, however long.
pub(super) fn is_padding_modest(own: (usize, usize), padded: (usize, usize)) -> bool {
    let area = |(width, height): (usize, usize)| width as u64 * height as u64;
    area(padded) <= (MOST_GROWTH * area(own)).max(ALWAYS_MODEST_AREA)
}

/// The resolution and the kind of a component's subband. Kinds 0 to 3 are LL, HL, LH and HH.
pub(super) fn place_of_band(index: usize) -> (usize, usize) {
    if index == 0 { (0, 0) } else { (index.div_ceil(3), (index - 1) % 3 + 1) }
}

impl Component {
    pub fn resolution_size(&self, resolution: usize) -> (usize, usize) {
        let halvings = self.style.levels - resolution;
        let halve = |length: usize| ((length as u64 - 1) >> halvings) as usize + 1;
        (halve(self.size.0), halve(self.size.1))
    }
}

impl CodestreamLayout {
    pub fn restart(&mut self, size: (usize, usize), mixed: bool, order: PacketOrder) {
        (self.size, self.mixed, self.order, self.blocks) = (size, mixed, order, 0);
        self.components.clear();
        self.bands.clear();
    }

    /// Adds a component, and works out its `bands` from their steps.
    pub fn push(
        &mut self,
        mut component: Component,
        step: impl Fn(usize) -> QuantiserStep,
    ) -> Result<()> {
        let count = 1 + 3 * component.style.levels;
        let block = component.style.block;
        memory::reserve(&mut self.bands, count)?;
        memory::reserve(&mut self.components, 1)?;
        component.bands = self.bands.len()..self.bands.len() + count;
        for index in 0..count {
            let (resolution, kind) = place_of_band(index);
            let mut size = component.resolution_size(resolution);
            if resolution > 0 {
                // Bit 0 of the kind says high-pass across, and bit 1 high-pass down. Of an odd
                // length, the low-pass half gets the extra sample.
                size = ((size.0 + 1 - kind % 2) / 2, (size.1 + 1 - kind / 2) / 2);
            }
            let step = step(index);
            let grid = (size.0.div_ceil(block.0), size.1.div_ceil(block.1));
            let planes = (step.exponent + component.guard_bits).saturating_sub(1);
            self.bands.push(Band { size, step, planes, first_block: self.blocks, grid });
            self.blocks += grid.0 * grid.1;
        }
        self.components.push(component);
        Ok(())
    }

    pub fn bands_of(&self, component: &Component) -> &[Band] {
        &self.bands[component.bands.clone()]
    }

    /// Makes `spans` hold an empty span for each block.
    pub fn clear_spans(&self, spans: &mut Vec<BlockSpan>) -> Result<()> {
        spans.clear();
        memory::reserve(spans, self.blocks)?;
        spans.resize(self.blocks, BlockSpan::default());
        Ok(())
    }
}
