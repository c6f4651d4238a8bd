//! Writes a codestream's frame. The first component sets the defaults.

use super::*;
use crate::codec::htj2k::layout::{
    CodestreamLayout, CodingStyle, Component, Depth, Transfer, place_of_band,
};

/// What follows the packets.
pub(in crate::codec::htj2k) const END: [u8; 2] = (EOC as u16).to_be_bytes();

/// Writes all that precedes `packets` bytes of packets. `table` has the lossy components' entries.
pub(in crate::codec::htj2k) fn write_header(
    layout: &CodestreamLayout,
    table: &[u8],
    packets: usize,
    out: &mut Vec<u8>,
) {
    let components = &layout.components;
    let first = &layout.components[0];
    put(out, SOC, 2);
    segment(out, SIZ, |out| {
        let non_linear = components.iter().any(|c| c.transfer != Transfer::Identity);
        put(out, HT_CAPABLE | if non_linear { NLT_CAPABLE } else { 0 }, 2);
        // The image and its one tile, each with its origin.
        for number in [[layout.size.0, layout.size.1, 0, 0]; 2].as_flattened() {
            put(out, *number, 4);
        }
        put(out, components.len(), 2);
        for Component { depth, sampling, .. } in components {
            out.extend([depth_byte(*depth), sampling.0 as u8, sampling.1 as u8]);
        }
    });
    segment(out, CAP, |out| {
        // The flag for part 15 of the standard, and then that part's word.
        put(out, 1 << (32 - 15), 4);
        put(out, capabilities(layout), 2);
    });
    segment(out, COD, |out| {
        // No flags, the order, one quality layer in 16 bits, and the colour transform.
        out.extend([0, layout.order as u8, 0, 1, layout.mixed.into()]);
        write_style(first.style, out);
    });
    let index_size = index_size(components.len());
    for (index, component) in components.iter().enumerate() {
        if component.style != first.style {
            segment(out, COC, |out| {
                put(out, index, index_size);
                out.push(0);
                write_style(component.style, out);
            });
        }
    }
    segment(out, QCD, |out| write_steps(layout, first, out));
    let steps = |component| layout.bands_of(component).iter().map(|band| (band.step, band.planes));
    for (index, component) in components.iter().enumerate() {
        if component.style.lossy != first.style.lossy || !steps(component).eq(steps(first)) {
            segment(out, QCC, |out| {
                put(out, index, index_size);
                write_steps(layout, component, out);
            });
        }
    }
    for (index, component) in components.iter().enumerate() {
        if component.transfer != Transfer::Identity {
            segment(out, NLT, |out| {
                put(out, index, 2);
                write_transfer(component, table, out);
            });
        }
    }
    segment(out, SOT, |out| {
        put(out, 0, 2);
        // The length includes SOT and SOD. This is part 0 of 1.
        put(out, 14 + packets, 4);
        out.extend([0, 1]);
    });
    put(out, SOD, 2);
}

fn put(out: &mut Vec<u8>, number: usize, size: usize) {
    out.extend_from_slice(&(number as u32).to_be_bytes()[4 - size..]);
}

fn segment(out: &mut Vec<u8>, marker: usize, body: impl FnOnce(&mut Vec<u8>)) {
    put(out, marker, 2);
    let start = out.len();
    put(out, 0, 2);
    body(out);
    let length = (out.len() - start) as u16;
    out[start..start + 2].copy_from_slice(&length.to_be_bytes());
}

fn depth_byte(depth: Depth) -> u8 {
    u8::from(depth.signed) << 7 | (depth.bits - 1)
}

/// Whether anything is lossy, and a bound on the bits in any magnitude.
fn capabilities(layout: &CodestreamLayout) -> usize {
    let planes = layout.components.iter().flat_map(|component| {
        let CodingStyle { levels, lossy, .. } = component.style;
        layout.bands_of(component).iter().enumerate().map(move |(index, band)| {
            let coarseness = if lossy { levels - place_of_band(index).0.max(1) } else { 0 };
            usize::from(band.planes).saturating_sub(coarseness)
        })
    });
    // The marker's code for that bound, which is coarser from 28 bits up.
    let bound = match planes.max().unwrap_or(0) {
        planes @ ..28 => planes.saturating_sub(8),
        planes => 13 + planes / 4,
    };
    usize::from(layout.components[0].style.lossy) << 5 | bound
}

fn write_style(CodingStyle { levels, block, lossy }: CodingStyle, out: &mut Vec<u8>) {
    let code = |length: usize| length.ilog2() as u8 - 2;
    out.extend([levels as u8, code(block.0), code(block.1), HT_BLOCKS, u8::from(!lossy)]);
}

fn write_steps(layout: &CodestreamLayout, component: &Component, out: &mut Vec<u8>) {
    let (style, size) = if component.style.lossy { (EXPOUNDED, 2) } else { (UNQUANTISED, 1) };
    out.push(component.guard_bits << 5 | style);
    for band in layout.bands_of(component) {
        let step = u16::from(band.step.exponent) << 11 | band.step.mantissa;
        out.extend_from_slice(&step.to_be_bytes()[..size]);
    }
}

fn write_transfer(component: &Component, table: &[u8], out: &mut Vec<u8>) {
    let Component { depth, transfer, .. } = component;
    out.push(depth_byte(*depth));
    if *transfer == Transfer::Ordered {
        return out.push(NLT_ORDERED);
    }
    out.push(NLT_TABLE);
    put(out, table.len() / usize::from(depth.bits / 8) - 1, 2);
    // The table covers the whole range of its input.
    put(out, 0, 4);
    put(out, 0xFFFF_FFFF, 4);
    out.push(depth.bits);
    out.extend_from_slice(table);
}
