//! Putting one image over another, or adding them: the pixels. [`pairing`](super::pairing) says which go together.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::image::Channel;
use crate::image::floats::{BLOCK, store};
use crate::image::rows::fill_rows_with;
use crate::pipeline::{Inputs, Operation, Output};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;

/// Where some values come from. They are zero outside its pixels.
#[derive(Clone)]
pub(super) enum Operand {
    Zero,
    /// The alpha of an image without one, whose data window this is.
    Opaque(Rect),
    Channel {
        input: usize,
        name: Text,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blend {
    Over,
    Add,
    /// The front's sample where it covers at all, or where there is no back.
    Pick,
}

/// How one channel of the result is made.
#[derive(Clone)]
pub(super) struct Rule {
    pub blend: Blend,
    pub front: Operand,
    pub back: Operand,
    /// How much of a pixel the front covers.
    pub cover: Operand,
}

pub(super) struct Composite {
    pub header: Header,
    /// One for each of the header's channels.
    pub rules: Vec<Rule>,
    /// The data window of each input.
    pub windows: Vec<Rect>,
}

/// An operand in one band: the pixels that it has, and their samples unless those are 1.
#[derive(Clone, Copy)]
struct Loaded<'a> {
    rect: Rect,
    channel: Option<&'a Channel>,
}

impl<'a> Loaded<'a> {
    fn new(operand: &Operand, inputs: &'a Inputs) -> Result<Self> {
        Ok(match operand {
            Operand::Opaque(rect) => Self { rect: *rect, channel: None },
            Operand::Channel { input, name } if inputs.has(*input) => {
                let band = inputs.part(*input)?.as_band();
                Self { rect: band.rect, channel: Some(band.channel(name.as_bytes())?) }
            }
            _ => Self { rect: Rect::default(), channel: None },
        })
    }

    /// Fills `values` for a run of pixels in one row, and returns those that it has. Integers keep their bits if
    /// they are `as_bits`.
    fn load(self, run: Rect, values: &mut [f32], as_bits: bool) -> Range<usize> {
        let common = run.intersection(self.rect).unwrap_or(run.part(0..0, 0..0));
        let start = run.offset_of(common).0;
        let own = start..start + common.width();
        values[..own.start].fill(0.0);
        values[own.end..].fill(0.0);
        let (x, y) = self.rect.offset_of(common);
        let values = &mut values[own.clone()];
        match self.channel.filter(|_| !own.is_empty()) {
            Some(channel) if as_bits => {
                channel.run(x, y).load::<u32>(Cpu::new(), cast_slice_mut(values))
            }
            Some(channel) => channel.load(x, y, values),
            None => values.fill(1.0),
        }
        own
    }
}

/// Fills one row of a channel, which has these pixels.
fn blend_row(
    blend: Blend,
    [front, back, cover]: [Loaded; 3],
    (info, line, row): (&ChannelInfo, Rect, &mut [u8]),
    block: &mut [[f32; BLOCK]; 3],
    overflows: &Overflows,
) {
    let cpu = Cpu::new();
    let is_integer = info.sample_type == SampleType::U32;
    for x in (0..line.width()).step_by(BLOCK) {
        let run = line.part(x..line.width().min(x + BLOCK), 0..1);
        let [values, behind, alphas] = block.each_mut().map(|values| &mut values[..run.width()]);
        front.load(run, values, is_integer);
        // Elsewhere the front is the result.
        let with_back = back.load(run, behind, is_integer);
        if blend != Blend::Add {
            cover.load(run, alphas, false);
        }
        let behind = behind[with_back.clone()].iter().zip(&alphas[with_back.clone()]);
        let samples = values[with_back].iter_mut().zip(behind);
        dispatch!(cpu, _ => match blend {
            // What is hidden may be infinite or NaN, which a factor of zero would not remove.
            Blend::Over => samples.for_each(|(value, (&back, &alpha))| {
                *value += if alpha == 1.0 { 0.0 } else { (1.0 - alpha) * back };
            }),
            Blend::Add => samples.for_each(|(value, (&back, _))| *value += back),
            Blend::Pick => samples.for_each(|(value, (&back, &alpha))| {
                *value = if alpha > 0.0 { *value } else { back };
            }),
        });
        match is_integer {
            true => row[size_of::<u32>() * x..][..size_of_val(values)]
                .copy_from_slice(cast_slice(values)),
            false => store(cpu, info, values, row, x, overflows),
        }
    }
}

impl Composite {
    fn rule(&self, name: &Text) -> &Rule {
        &self.rules
            [self.header.find_channel(name.as_bytes()).expect("it is a channel of the result")]
    }
}

impl Operation for Composite {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.header.clone())
    }

    /// Padding is not asked for, since the driver would have to copy the rest.
    fn needed_rect(&self, input: usize, band: Rect) -> Rect {
        band.intersection(self.windows[input]).unwrap_or_default()
    }

    fn needed_channels(&self, input: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        let rules = wanted.iter().map(|name| self.rule(name));
        let operands = rules.flat_map(|rule| [&rule.front, &rule.back, &rule.cover]);
        let of_input = |operand: &Operand| match operand {
            Operand::Channel { input: own, name } if *own == input => Some(name.clone()),
            _ => None,
        };
        Some(operands.filter_map(of_input).collect())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let band = output.rect();
        let overflows = output.overflows();
        output.fill_all(|header, channels| {
            let load = |info: &ChannelInfo| {
                let Rule { blend, front, back, cover } = self.rule(&info.name);
                let [front, back, cover] =
                    [front, back, cover].map(|operand| Loaded::new(operand, inputs));
                Ok((*blend, [front?, back?, cover?]))
            };
            let loaded = header.channels().iter().map(load).collect::<Result<Vec<_>>>()?;
            fill_rows_with(channels, |at| {
                let (blend, operands) = loaded[at];
                let mut block = [[0.0; BLOCK]; 3];
                move |y, row| {
                    let line = band.part(0..band.width(), y..y + 1);
                    blend_row(
                        blend,
                        operands,
                        (&header.channels()[at], line, row),
                        &mut block,
                        overflows,
                    );
                }
            })
        })
    }
}
