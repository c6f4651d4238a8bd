//! Scaling colours: by their alpha, or by an exposure.

use std::slice;

use crate::base::error::{Result, ensure, listing};
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::Header;
use crate::format::header::meaning::Change;
use crate::image::Channel;
use crate::image::floats::{BLOCK, update};
use crate::image::rows::fill_rows;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::overflow::Overflows;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Factor {
    Alpha,
    InverseAlpha,
    Gain(f32),
}

#[derive(Clone)]
pub(crate) struct Grade {
    factor: Factor,
    /// The indices of the channels that it changes, each with that of its alpha.
    colours: Vec<(usize, Option<usize>)>,
}

/// The channels that hold light, each with its alpha if it has one.
fn colours(header: &Header) -> impl Iterator<Item = (usize, Option<usize>)> {
    let light = header.meanings().iter().enumerate().filter(|(_, meaning)| meaning.is_light());
    light.map(|(at, meaning)| (at, meaning.alpha()))
}

fn has_colour_with_alpha(header: &Header) -> bool {
    colours(header).any(|(_, alpha)| alpha.is_some())
}

/// Fails unless a colour channel of one of the parts has an alpha.
fn check_alpha<'a>(mut headers: impl Iterator<Item = &'a Header> + Clone) -> Result<()> {
    let names = headers.clone().flat_map(Header::channels).map(|channel| channel.name());
    let found = headers.any(has_colour_with_alpha);
    ensure!(found, Argument, "no colour channel has an alpha; the channels are {}", listing(names));
    Ok(())
}

impl Operation for Grade {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let mut header = inputs[0].clone();
        if !matches!(self.factor, Factor::Gain(_)) {
            check_alpha([&header].into_iter())?;
        }
        self.colours = colours(&header).collect();
        if self.factor != Factor::Gain(1.0) && !self.colours.is_empty() {
            header.outdate(Change::Values);
        }
        Ok(header)
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let mut band = inputs.take(0)?;
        self.change(&mut band.data_mut().channels, output.overflows())?;
        output.set_part(band)
    }
}

impl Grade {
    pub(crate) fn new(factor: Factor) -> Self {
        Self { factor, colours: Vec::new() }
    }

    pub(crate) fn change(&self, channels: &mut [Channel], overflows: &Overflows) -> Result<()> {
        for &(at, alpha) in &self.colours {
            let alpha = alpha.map(|alpha| channels[alpha].clone());
            let colour = &mut channels[at];
            match (self.factor, &alpha) {
                (Factor::Gain(gain), _) => multiply(colour, gain, overflows)?,
                (Factor::Alpha, Some(alpha)) => {
                    combine(colour, alpha, overflows, |colour, alpha| colour * alpha)?
                }
                (Factor::InverseAlpha, Some(alpha)) => {
                    let divide = |colour, alpha| colour / if alpha == 0.0 { 1.0 } else { alpha };
                    combine(colour, alpha, overflows, divide)?;
                }
                (_, None) => {}
            }
        }
        Ok(())
    }
}

fn multiply(colour: &mut Channel, gain: f32, overflows: &Overflows) -> Result<()> {
    let info = &colour.info.clone();
    let cpu = Cpu::new();
    fill_rows(slice::from_mut(colour), |_, _, row| {
        dispatch!(cpu, _ => update(cpu, info, row, overflows, #[inline(always)] |_, values| {
            values.iter_mut().for_each(|value| *value *= gain);
        }));
    })
}

fn combine(
    colour: &mut Channel,
    alpha: &Channel,
    overflows: &Overflows,
    combine: impl Fn(f32, f32) -> f32 + Sync,
) -> Result<()> {
    let info = &colour.info.clone();
    let (across, down) = info.sampling;
    let cpu = Cpu::new();
    fill_rows(slice::from_mut(colour), |_, y, row| {
        let mut alphas = [0f32; BLOCK];
        dispatch!(cpu, _ => update(cpu, info, row, overflows, #[inline(always)] |x, values| {
            let alphas = &mut alphas[..values.len()];
            if across == 1 {
                alpha.load(x, y * down, alphas);
            } else {
                (x..).zip(&mut *alphas).for_each(|(x, value)| *value = alpha.sample(x * across, y * down));
            }
            values.iter_mut().zip(alphas).for_each(|(value, alpha)| *value = combine(*value, *alpha));
        }));
    })
}

impl Rewrite<'_> {
    /// Applies [`Layer::premultiply`](crate::Layer::premultiply) to the flat parts that have colour and alpha.
    ///
    /// # Errors
    /// If none has.
    pub fn premultiply(&mut self) -> Result<()> {
        self.use_alpha(Factor::Alpha)
    }

    /// Applies [`Layer::unpremultiply`](crate::Layer::unpremultiply) to the flat parts that have colour and alpha.
    ///
    /// # Errors
    /// If none has.
    pub fn unpremultiply(&mut self) -> Result<()> {
        self.use_alpha(Factor::InverseAlpha)
    }

    /// Applies [`Layer::expose`](crate::Layer::expose) to the flat parts that have colour.
    ///
    /// # Errors
    /// If none has.
    pub fn expose(&mut self, stops: f32) -> Result<()> {
        let has_colour = |header: &Header| colours(header).next().is_some();
        self.apply_to_flat_parts(
            "a colour channel",
            has_colour,
            Grade::new(Factor::Gain(stops.exp2())),
        )
    }

    fn use_alpha(&mut self, factor: Factor) -> Result<()> {
        let flat = self.planned().filter(|header| !header.is_deep());
        ensure!(
            flat.clone().count() > 0,
            Argument,
            "there is no flat part; flatten deep ones first"
        );
        check_alpha(flat)?;
        let has_alpha = |header: &Header| !header.is_deep() && has_colour_with_alpha(header);
        self.apply_where(has_alpha, Grade::new(factor))
    }
}
