//! Parses a codestream's frame, and holds it to the chunk's shape.

use super::*;
use crate::base::error::{Error, error};
use crate::base::memory;
use crate::codec::Shape;
use crate::codec::htj2k::curve::MAX_ENTRIES;
use crate::codec::htj2k::layout::{
    CodestreamLayout, CodingStyle, Component, Depth, PacketOrder, QuantiserStep, Transfer,
    is_padding_modest, padded,
};
use crate::codec::htj2k::wrapper::Wrapper;

/// Fails, naming a legal feature that this decoder lacks, unless the condition holds.
macro_rules! supported {
    ($condition:expr, $($feature:tt)+) => {
        ensure!(
            $condition,
            Unsupported,
            "JPEG 2000 with {} is unsupported",
            format_args!($($feature)+)
        )
    };
}

/// Where the bodies of the segments that describe a component are.
#[derive(Clone, Default)]
struct MarkerSegments {
    style: Option<Range<usize>>,
    steps: Option<Range<usize>>,
    transfer: Option<Range<usize>>,
}

#[derive(Default)]
pub(in crate::codec::htj2k) struct HeaderReader {
    /// For each component, and then the defaults.
    segments: Vec<MarkerSegments>,
}

impl HeaderReader {
    /// Reads up to the first tile-part.
    pub fn read(
        &mut self,
        stream: &mut BigEndianFields,
        shape: &Shape,
        wrapper: &Wrapper,
        layout: &mut CodestreamLayout,
    ) -> Result<()> {
        expect(stream, SOC, "SOC")?;
        expect(stream, SIZ, "SIZ")?;
        let mut siz = segment(stream)?;
        let count = shape.channels.len();
        let size = read_size(&mut siz, count)?;
        let (mixed, order) = self.find_segments(stream, count)?;

        let defaults = &self.segments[count];
        let body = |own: &Option<Range<usize>>, default: &Option<Range<usize>>| {
            let unread = own.clone().or(default.clone())?;
            Some(BigEndianFields { bytes: stream.bytes, unread, name: "a marker segment" })
        };
        let missing = |name| error!(Invalid, "the codestream has no {name} marker");
        let style = read_style(body(&None, &defaults.style).ok_or_else(|| missing("COD"))?)?;
        check_size(size, style, shape)?;
        layout.restart(size, mixed, order);
        for (index, own) in self.segments[..count].iter().enumerate() {
            let channel = wrapper.channel(index);
            let style = body(&own.style, &None).map_or(Ok(style), read_style)?;
            let mut steps = body(&own.steps, &defaults.steps).ok_or_else(|| missing("QCD"))?;
            let transfer = body(&own.transfer, &defaults.transfer);
            read_component(&mut siz, shape, channel, size, style)
                .and_then(|mut component| {
                    if let Some(transfer) = transfer {
                        component.transfer = read_transfer(transfer, component.depth)?;
                    }
                    read_steps(&mut steps, component, layout)
                })
                .map_err(|error| {
                    error.at(format_args!("channel \"{}\"", shape.channels[channel].name))
                })?;
        }
        check_mixing(layout)
    }

    /// Returns what COD says about the whole stream: the colour transform and the packets' order.
    fn find_segments(
        &mut self,
        stream: &mut BigEndianFields,
        count: usize,
    ) -> Result<(bool, PacketOrder)> {
        self.segments.clear();
        memory::reserve(&mut self.segments, count + 1)?;
        self.segments.resize(count + 1, MarkerSegments::default());
        let mut general = Default::default();
        while stream.clone().u16()? != SOT {
            let marker = stream.u16()?;
            let mut body = segment(stream)?;
            let index = match marker {
                COD | QCD => None,
                COC | QCC => Some(body.number(index_size(count))?),
                NLT => Some(body.u16()?).filter(|&index| index != ALL_COMPONENTS),
                _ => {
                    pass_over(marker)?;
                    continue;
                }
            };
            if let Some(index) = index {
                ensure!(
                    index < count,
                    Invalid,
                    "marker {marker:04X} is for component {index}, but there are {count}"
                );
            }
            if matches!(marker, COD | COC) {
                let flags = body.u8()?;
                supported!(flags & 1 == 0, "explicit precincts");
                supported!(flags & 6 == 0, "SOP or EPH markers around packet headers");
                supported!(flags == 0, "the coding style {flags:#04X}");
            }
            if marker == COD {
                general = read_general(&mut body)?;
            }
            let segments = &mut self.segments[index.unwrap_or(count)];
            let slot = match marker {
                COD | COC => &mut segments.style,
                QCD | QCC => &mut segments.steps,
                _ => &mut segments.transfer,
            };
            ensure!(
                slot.replace(body.unread).is_none(),
                Invalid,
                "marker {marker:04X} appears twice for the same components"
            );
        }
        Ok(general)
    }
}

fn expect(stream: &mut BigEndianFields, marker: usize, name: &str) -> Result<()> {
    let at = stream.unread.start;
    let found = stream.u16()?;
    ensure!(found == marker, Invalid, "byte {at} has {found:04X}, not the marker {name}");
    Ok(())
}

fn segment<'a>(stream: &mut BigEndianFields<'a>) -> Result<BigEndianFields<'a>> {
    let at = stream.unread.start;
    let length = stream.u16()?;
    ensure!(length >= 2, Invalid, "a marker segment at byte {at} has length {length}, below 2");
    stream.part(length - 2, "a marker segment")
}

/// Succeeds for the segments that have no bearing on the samples.
fn pass_over(marker: usize) -> Result<()> {
    let feature = match marker {
        // Profiles, indices of tile-parts and packets, registration and comments.
        CAP | 0xFF55..=0xFF59 | 0xFF63 | 0xFF64 => return Ok(()),
        COD | COC | QCD | QCC | NLT => "coding parameters in a tile-part's header",
        0xFF5E => "a region of interest",
        0xFF5F => "changes of packet order",
        0xFF60 | 0xFF61 => "packed packet headers",
        0xFF5A | 0xFF5B | 0xFF70..=0xFF79 => "extensions from part 2 of the standard",
        _ => return Err(error!(Invalid, "found {marker:04X} where a header's marker should be")),
    };
    Err(error!(Unsupported, "JPEG 2000 with {feature} (marker {marker:04X}) is unsupported"))
}

/// The part of SIZ before the components.
fn read_size(siz: &mut BigEndianFields, channels: usize) -> Result<(usize, usize)> {
    supported!(siz.u16()? & HT_CAPABLE != 0, "the classic block coder");
    let mut pair = || Ok::<_, Error>((siz.u32()?, siz.u32()?));
    let size = pair()?;
    let origin = pair()?;
    let tile = pair()?;
    let tile_origin = pair()?;
    supported!(origin == (0, 0) && tile_origin == (0, 0), "an origin other than 0");
    supported!(tile.0 >= size.0 && tile.1 >= size.1, "several tiles");
    let count = siz.u16()?;
    ensure!(
        count == channels,
        Invalid,
        "the codestream has {count} components, but the part has {channels} channels"
    );
    Ok(size)
}

fn check_size(size: (usize, usize), style: CodingStyle, shape: &Shape) -> Result<()> {
    let own = (shape.rect.width(), shape.rect.height());
    let may_pad = style.lossy
        && style.levels <= 5
        && shape.channels.iter().all(|channel| channel.sampling == (1, 1));
    ensure!(
        size == own || (may_pad && size == padded(own, style.levels)),
        Invalid,
        "the codestream is {} x {}, but the chunk is {} x {}",
        size.0,
        size.1,
        own.0,
        own.1
    );
    ensure!(
        is_padding_modest(own, size),
        Limit,
        "too large: the codestream pads {own:?} columns and rows to {size:?}, over 8 times as much"
    );
    Ok(())
}

fn read_general(cod: &mut BigEndianFields) -> Result<(bool, PacketOrder)> {
    let order = match cod.u8()? {
        0 | 1 => PacketOrder::ResolutionComponentPosition,
        2 => PacketOrder::ResolutionPositionComponent,
        3 => PacketOrder::PositionComponentResolution,
        4 => PacketOrder::ComponentPositionResolution,
        other => return Err(error!(Invalid, "the packet order is {other}, not one of 0 to 4")),
    };
    let layers = cod.u16()?;
    let transform = cod.u8()?;
    ensure!(layers > 0, Invalid, "the codestream has 0 quality layers, not 1 or more");
    supported!(layers == 1, "{layers} quality layers");
    supported!(transform <= 1, "the component transform {transform}");
    Ok((transform == 1, order))
}

fn read_style(mut body: BigEndianFields) -> Result<CodingStyle> {
    let levels = body.u8()?;
    let across = body.u8()?;
    let down = body.u8()?;
    let blocks = body.u8()?;
    let wavelet = body.u8()?;
    ensure!(levels <= 32, Invalid, "the wavelet has {levels} levels, but at most 32 are allowed");
    // Each side is stored as its logarithm less 2.
    let area = 4 + u32::from(across) + u32::from(down);
    ensure!(area <= 12, Invalid, "blocks have 2^{area} samples, but at most 4096 are allowed");
    // The flag 8 only concerns passes after the first.
    supported!(blocks & !8 == HT_BLOCKS, "the block style {blocks:#04X}");
    supported!(wavelet <= 1, "the wavelet {wavelet}");
    Ok(CodingStyle { levels: levels.into(), block: (4 << across, 4 << down), lossy: wavelet == 0 })
}

/// The next component in SIZ.
fn read_component(
    siz: &mut BigEndianFields,
    shape: &Shape,
    channel: usize,
    size: (usize, usize),
    style: CodingStyle,
) -> Result<Component> {
    let depth = read_depth(siz)?;
    let sampling = (siz.u8()?.into(), siz.u8()?.into());
    let info = &shape.channels[channel];
    supported!(
        usize::from(depth.bits) == 8 * info.sample_type.size(),
        "a {}-bit component for {} samples",
        depth.bits,
        info.sample_type
    );
    ensure!(
        sampling == info.sampling,
        Invalid,
        "the codestream has the sampling {sampling:?}, but the header has {:?}",
        info.sampling
    );
    let size = (size.0.div_ceil(sampling.0), size.1.div_ceil(sampling.1));
    let grid = shape.grid(channel);
    ensure!(
        sampling == (1, 1) || size == grid,
        Invalid,
        "the codestream has {size:?} columns and rows, but the chunk has {grid:?}"
    );
    let transfer = Transfer::Identity;
    Ok(Component { channel, depth, sampling, size, style, transfer, guard_bits: 0, bands: 0..0 })
}

fn read_depth(fields: &mut BigEndianFields) -> Result<Depth> {
    fields.u8().map(|byte| Depth { bits: (byte & 0x7F) + 1, signed: byte >= 0x80 })
}

fn read_transfer(mut nlt: BigEndianFields, own: Depth) -> Result<Transfer> {
    let depth = read_depth(&mut nlt)?;
    let kind = nlt.u8()?;
    if kind == 0 {
        return Ok(Transfer::Identity);
    }
    supported!(matches!(kind, NLT_ORDERED | NLT_TABLE), "the non-linear transform {kind}");
    supported!(depth == own, "a non-linear transform that changes the depth or the sign");
    if kind == NLT_ORDERED {
        return Ok(if depth.signed { Transfer::Ordered } else { Transfer::Identity });
    }
    let entries = nlt.u16()? + 1;
    let range = (nlt.u32()?, nlt.u32()?);
    let bits = nlt.u8()?;
    ensure!(
        (2..=MAX_ENTRIES).contains(&entries),
        Invalid,
        "the transfer table has {entries} entries, not 2 to {MAX_ENTRIES}"
    );
    supported!(range == (0, 0xFFFF_FFFF), "a transfer table for part of the range");
    supported!(bits == depth.bits && depth.signed, "a transfer table in another number format");
    Ok(Transfer::Table(nlt.part(entries * usize::from(bits / 8), "")?.unread))
}

/// Completes the component and adds it to the layout.
fn read_steps(
    body: &mut BigEndianFields,
    mut component: Component,
    layout: &mut CodestreamLayout,
) -> Result<()> {
    let flags = body.u8()?;
    let lossy = component.style.lossy;
    let (style, size) = if lossy { (EXPOUNDED, 2) } else { (UNQUANTISED, 1) };
    supported!(
        flags & 31 == style,
        "the quantising style {} for the {} wavelet",
        flags & 31,
        if lossy { "9/7" } else { "5/3" }
    );
    // The flags have the guard bits above five bits of style. A step has five bits of exponent on
    // top and, if it is lossy, eleven of mantissa below.
    component.guard_bits = flags >> 5;
    let steps = body.take(size * (1 + 3 * component.style.levels))?;
    layout.push(component, |band| {
        let step = &steps[band * size..][..size];
        let mantissa = if lossy { big_endian(step) as u16 & 0x7FF } else { 0 };
        QuantiserStep { exponent: step[0] >> 3, mantissa }
    })
}

fn check_mixing(layout: &CodestreamLayout) -> Result<()> {
    if layout.mixed {
        let triple = layout.components.get(..3).unwrap_or_default();
        let alike = |c: &Component| (c.sampling, c.depth.bits, c.style.lossy);
        ensure!(
            triple.len() == 3 && triple.iter().all(|c| alike(c) == alike(&triple[0])),
            Invalid,
            "the colour transform is on, but needs three components of one size, depth and wavelet"
        );
    }
    Ok(())
}

/// The tile-parts after the header. No packet straddles two.
pub(in crate::codec::htj2k) struct TileParts<'a> {
    stream: BigEndianFields<'a>,
    data: BigEndianFields<'a>,
    count: usize,
}

impl<'a> TileParts<'a> {
    pub fn new(stream: BigEndianFields<'a>) -> Self {
        Self { data: BigEndianFields { unread: 0..0, ..stream }, stream, count: 0 }
    }

    /// The rest of the tile-part that has the next packet.
    pub fn data(&mut self) -> Result<&mut BigEndianFields<'a>> {
        while self.data.unread.is_empty() {
            self.advance()?;
        }
        Ok(&mut self.data)
    }

    /// Checks that only the end is left.
    pub fn finish(mut self) -> Result<()> {
        while self.data.unread.is_empty() && self.stream.clone().u16()? == SOT {
            self.advance()?;
        }
        let left = self.data.unread.len();
        ensure!(left == 0, Invalid, "{left} bytes follow the last packet in its tile-part");
        expect(&mut self.stream, EOC, "EOC")
    }

    fn advance(&mut self) -> Result<()> {
        let start = self.stream.unread.start;
        expect(&mut self.stream, SOT, "SOT")?;
        let mut sot = segment(&mut self.stream)?;
        let tile = sot.u16()?;
        let length = sot.u32()?;
        let index = usize::from(sot.u8()?);
        ensure!(
            (tile, index) == (0, self.count),
            Invalid,
            "found part {index} of tile {tile}, but part {} of tile 0 is next",
            self.count
        );
        self.count += 1;
        // The length counts from the marker. If it is 0, the part reaches up to EOC.
        let length = match length {
            0 => self.stream.unread.len().saturating_sub(2),
            _ => length.saturating_sub(self.stream.unread.start - start),
        };
        self.data = self.stream.part(length, "a tile-part")?;
        loop {
            match self.data.u16()? {
                SOD => return Ok(()),
                marker => pass_over(marker)?,
            }
            segment(&mut self.data)?;
        }
    }
}
