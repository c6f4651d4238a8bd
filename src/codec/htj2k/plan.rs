//! The writer's choices: the RGB triple, the style of each component and the quantiser's steps.
//! They are OpenEXR's, so that a quality means the same here as there.

use super::curve::{USUAL_TOP, compress};
use super::layout::{
    CodestreamLayout, CodingStyle, Component, Depth, PacketOrder, QuantiserStep, Transfer,
    is_padding_modest, padded, place_of_band,
};
use super::packet::PRECINCT;
use crate::base::error::Result;
use crate::codec::Shape;
use crate::format::header::ChannelInfo;
use crate::pixels::sample::SampleType;

pub(super) const LEVELS: usize = 5;

pub(super) const DEFAULT_QUALITY: f32 = 110.0;

/// The most components in a codestream.
const MAX_COMPONENTS: usize = 16384;
/// The width and height of blocks, and of those of the exact components in a lossy chunk.
const BLOCK: (usize, usize) = (128, 32);
const BLOCK_BESIDE_LOSSY: (usize, usize) = (64, 64);
/// The quality at which one formula for the step gives way to the other.
const HIGH_QUALITY: f64 = 97.0;

/// How the triple is quantised.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    pub quality: f32,
    /// The largest value in the transfer table.
    pub top: f32,
}

/// Whether OpenEXR would read such a chunk as a codestream.
pub(super) fn is_codable(shape: &Shape) -> bool {
    let fits = |sampling: usize, length: usize| {
        sampling.is_power_of_two() && sampling < 256 && length.is_multiple_of(sampling)
    };
    let (width, height) = (shape.rect.width(), shape.rect.height());
    shape.channels.len() <= MAX_COMPONENTS
        && shape.channels.iter().all(|c| fits(c.sampling.0, width) && fits(c.sampling.1, height))
}

/// The channels that become the first three components. Only the group of the first channel with a
/// colour's name is searched, and short names come before long ones.
pub(super) fn find_triple(channels: &[ChannelInfo]) -> Option<[usize; 3]> {
    [["r", "g", "b"], ["red", "green", "blue"]].into_iter().find_map(|colours| {
        let is = |channel: &ChannelInfo, colour: &str| {
            channel.split_name().1.eq_ignore_ascii_case(colour.as_bytes())
        };
        let first = channels.iter().find(|c| colours.iter().any(|colour| is(c, colour)))?;
        let [r, g, b] = colours.map(|colour| {
            channels.iter().position(|c| is(c, colour) && c.split_name().0 == first.split_name().0)
        });
        let triple = [r?, g?, b?];
        let alike = |c: &ChannelInfo| (c.sample_type, c.sampling);
        triple.iter().all(|&index| alike(&channels[index]) == alike(first)).then_some(triple)
    })
}

/// Describes the codestream for a chunk. `loss` needs a triple.
pub(super) fn lay_out(
    shape: &Shape,
    triple: Option<[usize; 3]>,
    loss: Option<Loss>,
    layout: &mut CodestreamLayout,
) -> Result<()> {
    let whole = shape.channels.iter().all(|channel| channel.sampling == (1, 1));
    let own = (shape.rect.width(), shape.rect.height());
    let larger = padded(own, LEVELS);
    let size = if whole && loss.is_some() && is_padding_modest(own, larger) { larger } else { own };
    // The encoder finishes a component before it starts the next. With one precinct to a
    // resolution, that is OpenEXR's order too.
    let order = match size.0.max(size.1) {
        ..=PRECINCT => PacketOrder::ResolutionPositionComponent,
        _ => PacketOrder::ResolutionComponentPosition,
    };
    layout.restart(size, whole && triple.is_some(), order);

    let first = triple.as_slice().as_flattened();
    let others = (0..shape.channels.len()).filter(|channel| !first.contains(channel));
    for (index, channel) in first.iter().copied().chain(others).enumerate() {
        let ChannelInfo { sample_type, sampling, .. } = shape.channels[channel];
        let depth =
            Depth { bits: 8 * sample_type.size() as u8, signed: sample_type != SampleType::U32 };
        let mut component = Component {
            channel,
            depth,
            sampling,
            size: (size.0 / sampling.0, size.1 / sampling.1),
            style: CodingStyle { levels: LEVELS, block: BLOCK, lossy: false },
            transfer: if depth.signed { Transfer::Ordered } else { Transfer::Identity },
            guard_bits: 1,
            bands: 0..0,
        };
        if let Some(loss) = loss.filter(|_| index < 3) {
            (component.style.lossy, component.transfer) = (true, Transfer::Table(0..0));
            let (base, emphasis) = base_step(loss, index, depth.bits);
            layout.push(component, |band| lossy_step(base, emphasis, index, band))?;
            continue;
        }
        if loss.is_some() {
            component.style.block = BLOCK_BESIDE_LOSSY;
        }
        // Colour differences need a bit more. Other components like them share their marker.
        let like_first = layout.components.first().is_none_or(|first| first.depth == depth);
        let bits = depth.bits + u8::from(layout.mixed && loss.is_none() && like_first);
        // The exponent has five bits in the marker, so guard bits take what would exceed 31.
        let guard_bits = bits.saturating_sub(28).max(1);
        layout.push(Component { guard_bits, ..component }, |band| {
            // The bits that the wavelet can add: fewer in LL and on the finest level.
            let growth = if matches!(place_of_band(band).0, 0 | LEVELS) { 2 } else { 3 };
            QuantiserStep { exponent: bits + growth - guard_bits, mantissa: 0 }
        })?;
    }
    Ok(())
}

/// The step of a component before the weights of subbands, and the power to which those are raised.
///
/// The format prescribes none of these numbers. They are OpenEXR's, and define what a quality means.
fn base_step(Loss { quality, top }: Loss, component: usize, bits: u8) -> (f64, f64) {
    let quality = f64::from(quality);
    if quality >= HIGH_QUALITY {
        // From 0 here to 1 at the highest quality, 150.
        let excess = (quality - HIGH_QUALITY) / 53.0;
        let step = 0.005 * (-28.478 * excess).exp2() + 0.001 * (-10.534 * excess).exp2();
        // How much an error in Y, Cb or Cr adds to the squared errors of R, G and B together.
        let energy: f64 = [3.0, 3.2584, 2.4756][component];
        return (step * compress(USUAL_TOP) / compress(top) / (energy / 3.0).sqrt(), 0.0);
    }
    // Below that, the scale is JPEG's.
    let quality = quality.round();
    let factor = if quality < 50.0 { 50.0 / quality } else { 2.0 - quality / 50.0 };
    let emphasis = if quality <= 65.0 { 1.0 } else { (factor / 0.06).log(0.7 / 0.06) };
    let step = 0.1 * 0.4f64.powf(emphasis) * factor + (-0.5 - f64::from(bits)).exp2();
    // These are the square roots of the energies above.
    (step * 1.7321 / [1.7321, 1.8051, 1.5734][component], emphasis)
}

/// How much the low-pass and the high-pass filter amplify an error, by level from the finest.
const GAINS: [[f64; 2]; LEVELS] =
    [[1.4021, 1.4425], [2.0304, 1.9669], [2.9012, 2.8839], [4.1153, 4.1475], [5.8245, 5.8946]];

/// How well the eye sees HL and LH, and HH: by component, and by level from the finest.
const VISIBILITY: [[[f64; 2]; LEVELS]; 3] = [
    [[0.2758, 0.0901], [0.8378, 0.7018], [1.0, 1.0], [1.0, 1.0], [1.0, 1.0]],
    [[0.0863, 0.0263], [0.2564, 0.1362], [0.4691, 0.3346], [0.6523, 0.5444], [0.7797, 0.7078]],
    [[0.1835, 0.0773], [0.4130, 0.2598], [0.6464, 0.5040], [0.8254, 0.7220], [0.9424, 0.8769]],
];

fn lossy_step(base: f64, emphasis: f64, component: usize, band: usize) -> QuantiserStep {
    let (resolution, kind) = place_of_band(band);
    let level = LEVELS - resolution.max(1);
    // Kinds 0 to 3 are LL, HL, LH and HH: bit 0 says high-pass across, and bit 1 high-pass down.
    let visibility = if kind == 0 { 1.0 } else { VISIBILITY[component][level][kind / 3] };
    let gain = GAINS[level][kind % 2] * GAINS[level][kind / 2];
    let mut step = base / (gain * visibility.powf(emphasis));
    let mut exponent = 0;
    while step < 1.0 && exponent < 31 {
        step *= 2.0;
        exponent += 1;
    }
    QuantiserStep {
        exponent,
        mantissa: ((2048.0 * step).round() - 2048.0).clamp(0.0, 2047.0) as u16,
    }
}
