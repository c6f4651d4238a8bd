//! Packets. Each holds the blocks of one resolution of one component: first a header that says
//! which are present and how long they are, then their bytes.
//!
//! A resolution that is more than 32768 wide or high is cut into *precincts* with a packet each.
//!
//! The header is a string of bits. It starts with 0 if no block is present. Otherwise each block of
//! each subband has:
//!
//! 1. whether it is present, and if so
//! 2. the number of its subband's bit-planes that lie above those of its one coding pass,
//! 3. the number of passes, and
//! 4. `k` ones, a zero, and its length in `3 + k` bits.
//!
//! The first two are coded in *tag trees*: quadtrees over the subband's blocks, whose nodes speak
//! for all blocks below them. A node is coded when a walk from the root to a block first meets it.
//!
//! The nodes for 3 x 2 blocks, by their places in the list. The walk to block 5 is 8, 7, 5.
//!
//! ```text
//! blocks     halved    root
//! 0 1 | 2    6 | 7     8
//! 3 4 | 5
//! ```

use std::ops::Range;

use super::codestream::{BigEndianFields, TileParts};
use super::layout::{Band, BlockSpan, CodestreamLayout, Component, PacketOrder};
use crate::base::error::{Result, ensure};
use crate::base::memory;

/// The width and height of a precinct.
pub(super) const PRECINCT: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Packet {
    component: usize,
    resolution: usize,
    /// Its column and row.
    precinct: (usize, usize),
}

/// The blocks that one subband has in one packet.
struct Patch<'a> {
    band: &'a Band,
    columns: Range<usize>,
    rows: Range<usize>,
}

fn packets(
    layout: &CodestreamLayout,
    component: usize,
    resolution: usize,
) -> impl Iterator<Item = Packet> {
    let (width, height) = layout.components[component].resolution_size(resolution);
    (0..height.div_ceil(PRECINCT)).flat_map(move |y| {
        (0..width.div_ceil(PRECINCT)).map(move |x| Packet {
            component,
            resolution,
            precinct: (x, y),
        })
    })
}

impl Packet {
    fn patches(self, layout: &CodestreamLayout) -> impl Iterator<Item = Patch<'_>> {
        let component = &layout.components[self.component];
        let (bands, reach) = match self.resolution {
            0 => (0..1, PRECINCT),
            resolution => (3 * resolution - 2..3 * resolution + 1, PRECINCT / 2),
        };
        let cut = move |precinct: usize, block: usize, blocks: usize| {
            precinct * (reach / block)..blocks.min((precinct + 1) * (reach / block))
        };
        let block = component.style.block;
        let patches = layout.bands_of(component)[bands].iter().map(move |band| Patch {
            band,
            columns: cut(self.precinct.0, block.0, band.grid.0),
            rows: cut(self.precinct.1, block.1, band.grid.1),
        });
        patches.filter(|patch| !patch.columns.is_empty() && !patch.rows.is_empty())
    }

    fn blocks(self, layout: &CodestreamLayout) -> impl Iterator<Item = usize> {
        self.patches(layout).flat_map(|patch| patch.blocks().map(|(block, _)| block))
    }

    /// Packets are in the order of these keys.
    fn key(self, layout: &CodestreamLayout) -> [u64; 4] {
        let Component { sampling, style, .. } = layout.components[self.component];
        let place = |precinct: usize, sampling: usize| {
            ((precinct * sampling) as u64) << (style.levels - self.resolution)
        };
        let (x, y) = (place(self.precinct.0, sampling.0), place(self.precinct.1, sampling.1));
        let component = self.component as u64;
        let resolution = self.resolution as u64;
        match layout.order {
            PacketOrder::ResolutionComponentPosition => [resolution, component, y, x],
            PacketOrder::ResolutionPositionComponent => [resolution, y, x, component],
            PacketOrder::PositionComponentResolution => [y, x, component, resolution],
            PacketOrder::ComponentPositionResolution => [component, y, x, resolution],
        }
    }
}

impl Patch<'_> {
    /// Each block's number, and its column and row in the patch.
    fn blocks(&self) -> impl Iterator<Item = (usize, (usize, usize))> + use<> {
        let first = self.band.first_block;
        let across = self.band.grid.0;
        let columns = self.columns.clone();
        self.rows.clone().enumerate().flat_map(move |(y, row)| {
            let columns = columns.clone().enumerate();
            columns.map(move |(x, column)| (first + row * across + column, (x, y)))
        })
    }
}

/// A node of both tag trees.
#[derive(Clone, Copy, Default)]
struct Node {
    /// Whether any block below is present.
    present: bool,
    presence_coded: bool,
    planes_coded: bool,
    /// The least number of missing bit-planes below.
    missing: u8,
}

#[derive(Default)]
struct TagTree {
    nodes: Vec<Node>,
    /// From the leaves up: each level's first node and width.
    levels: Vec<(usize, usize)>,
}

impl TagTree {
    fn restart(&mut self, patch: &Patch) -> Result<()> {
        let mut width = patch.columns.len();
        let mut height = patch.rows.len();
        let mut count = 0;
        self.levels.clear();
        loop {
            self.levels.push((count, width));
            count += width * height;
            if width * height == 1 {
                break;
            }
            (width, height) = (width.div_ceil(2), height.div_ceil(2));
        }
        self.nodes.clear();
        memory::reserve(&mut self.nodes, count)?;
        self.nodes.resize(count, Node::default());
        Ok(())
    }

    /// Visits the nodes from the root to a block, while `visit` returns true. Returns the last.
    fn walk(
        &mut self,
        (x, y): (usize, usize),
        mut visit: impl FnMut(&mut Node) -> Result<bool>,
    ) -> Result<bool> {
        for (level, &(first, width)) in self.levels.iter().enumerate().rev() {
            if !visit(&mut self.nodes[first + (y >> level) * width + (x >> level)])? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Header bits fill bytes from the top. The byte after an `FF` has only seven.
struct HeaderBits<'a, 'b> {
    data: &'b mut BigEndianFields<'a>,
    byte: u8,
    unread: u32,
}

impl HeaderBits<'_, '_> {
    fn bit(&mut self) -> Result<bool> {
        if self.unread == 0 {
            self.unread = if self.byte == 0xFF { 7 } else { 8 };
            self.byte = self.data.u8()?;
        }
        self.unread -= 1;
        Ok(self.byte >> self.unread & 1 == 1)
    }

    /// Counts bits of this value, and takes the other one that ends them.
    fn run(&mut self, of: bool) -> Result<usize> {
        let mut count = 0;
        while self.bit()? == of {
            count = 1usize.saturating_add(count);
        }
        Ok(count)
    }
}

#[derive(Default)]
pub(super) struct PacketReader {
    packets: Vec<([u64; 4], Packet)>,
    tree: TagTree,
}

impl PacketReader {
    /// Finds every block in the payload. `spans` must start out empty.
    pub fn read(
        &mut self,
        layout: &CodestreamLayout,
        mut parts: TileParts,
        spans: &mut [BlockSpan],
    ) -> Result<()> {
        self.packets.clear();
        for (index, component) in layout.components.iter().enumerate() {
            for packet in (0..=component.style.levels).flat_map(|r| packets(layout, index, r)) {
                memory::reserve(&mut self.packets, 1)?;
                self.packets.push((packet.key(layout), packet));
            }
        }
        self.packets.sort_unstable_by_key(|(key, _)| *key);
        for &(_, packet) in &self.packets {
            read_packet(layout, packet, &mut parts, &mut self.tree, spans).map_err(|error| {
                let Packet { component, resolution, .. } = packet;
                error.at(format_args!("component {component}, resolution {resolution}"))
            })?;
        }
        parts.finish()
    }
}

fn read_packet(
    layout: &CodestreamLayout,
    packet: Packet,
    parts: &mut TileParts,
    tree: &mut TagTree,
    spans: &mut [BlockSpan],
) -> Result<()> {
    let mut bits = HeaderBits { data: parts.data()?, byte: 0, unread: 0 };
    if !bits.bit()? {
        return Ok(());
    }
    for patch in packet.patches(layout) {
        tree.restart(&patch)?;
        for (block, place) in patch.blocks() {
            spans[block].length = read_length(&mut bits, tree, place, patch.band.planes)?;
        }
    }
    // A header never ends in `FF`: a byte of padding follows.
    if bits.byte == 0xFF {
        bits.data.u8()?;
    }
    for block in packet.blocks(layout) {
        spans[block].start = bits.data.part(spans[block].length, "")?.unread.start;
    }
    Ok(())
}

/// The length of a block, or 0 if it is absent.
fn read_length(
    bits: &mut HeaderBits,
    tree: &mut TagTree,
    place: (usize, usize),
    planes: u8,
) -> Result<usize> {
    let present = tree.walk(place, |node| {
        if !node.presence_coded {
            (node.present, node.presence_coded) = (bits.bit()?, true);
        }
        Ok(node.present)
    })?;
    if !present {
        return Ok(0);
    }
    let mut missing = 0;
    tree.walk(place, |node| {
        if !node.planes_coded {
            let least = bits.run(false)?.saturating_add(missing.into());
            ensure!(
                least < planes.into(),
                Invalid,
                "a block lacks {least} bit-planes, but its subband has {planes}"
            );
            (node.missing, node.planes_coded) = (least as u8, true);
        }
        missing = node.missing;
        Ok(true)
    })?;
    ensure!(!bits.bit()?, Unsupported, "JPEG 2000 with several coding passes is unsupported");
    ensure!(
        missing + 1 == planes,
        Unsupported,
        "JPEG 2000 with blocks that omit their lowest bit-planes is unsupported"
    );
    let mut length = 0usize;
    for _ in 0..bits.run(true)?.saturating_add(3) {
        length = length.saturating_mul(2) | usize::from(bits.bit()?);
    }
    ensure!((2..65535).contains(&length), Invalid, "a block has {length} bytes, not 2 to 65534");
    Ok(length)
}

/// The writing side of [`HeaderBits`].
struct HeaderWriter<'a> {
    out: &'a mut Vec<u8>,
    /// The unused bits in the last byte.
    free: u32,
    last: u8,
}

impl HeaderWriter<'_> {
    fn put(&mut self, bits: u64, count: u32) {
        for bit in (0..count).rev() {
            if self.free == 0 {
                self.free = if self.last == 0xFF { 7 } else { 8 };
                self.out.push(std::mem::take(&mut self.last));
            }
            self.free -= 1;
            self.last |= ((bits >> bit) as u8 & 1) << self.free;
        }
    }

    fn finish(self) {
        self.out.push(self.last);
        if self.last == 0xFF {
            self.out.push(0);
        }
    }
}

#[derive(Default)]
pub(super) struct PacketWriter {
    tree: TagTree,
}

impl PacketWriter {
    /// Appends the packets of one resolution of a component, whose blocks are in `bytes`.
    pub fn write(
        &mut self,
        layout: &CodestreamLayout,
        (component, resolution): (usize, usize),
        spans: &[BlockSpan],
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        for packet in packets(layout, component, resolution) {
            let length: usize = packet.blocks(layout).map(|block| spans[block].length).sum();
            // A block has at most 74 bits in the header.
            memory::reserve(out, length + 11 * packet.blocks(layout).count() + 2)?;
            let mut header = HeaderWriter { out, free: 8, last: 0 };
            header.put((length > 0).into(), 1);
            if length > 0 {
                for patch in packet.patches(layout) {
                    self.describe(&patch, spans, &mut header)?;
                }
            }
            header.finish();
            packet.blocks(layout).for_each(|block| out.extend_from_slice(spans[block].of(bytes)));
        }
        Ok(())
    }

    fn describe(
        &mut self,
        patch: &Patch,
        spans: &[BlockSpan],
        header: &mut HeaderWriter,
    ) -> Result<()> {
        self.tree.restart(patch)?;
        for (_, place) in patch.blocks().filter(|&(block, _)| spans[block].length > 0) {
            self.tree.walk(place, |node| {
                node.present = true;
                Ok(true)
            })?;
        }
        // The pass codes all bit-planes down to the last, so only the root has any to count.
        let mut missing = u32::from(patch.band.planes.saturating_sub(1));
        for (block, place) in patch.blocks() {
            let present = self.tree.walk(place, |node| {
                if !std::mem::replace(&mut node.presence_coded, true) {
                    header.put(node.present.into(), 1);
                }
                Ok(node.present)
            })?;
            if present {
                self.tree.walk(place, |node| {
                    if !std::mem::replace(&mut node.planes_coded, true) {
                        header.put(1, 1 + std::mem::take(&mut missing));
                    }
                    Ok(true)
                })?;
                let length = spans[block].length as u64;
                let extra = length.ilog2().saturating_sub(2);
                // One pass; then `extra` ones and a zero; then the length.
                header.put(0, 1);
                header.put(u64::MAX << 1, extra + 1);
                header.put(length, 3 + extra);
            }
        }
        Ok(())
    }
}
