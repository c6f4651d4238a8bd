//! Changing colours in place.

use std::slice;

use crate::base::error::{Result, ensure, listing};
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::Header;
use crate::format::header::meaning::Change;
use crate::image::Layer;
use crate::image::floats::{BLOCK, update};
use crate::ops::fill_rows;
use crate::pixels::sample::overflow::Overflows;

/// The channels that hold light, each with its alpha if it has one.
fn colours(header: &Header) -> impl Iterator<Item = (usize, Option<usize>)> {
    let light = header.meanings().iter().enumerate().filter(|(_, meaning)| meaning.is_light());
    light.map(|(at, meaning)| (at, meaning.alpha()))
}

/// Fails unless a colour channel of one of the parts has an alpha.
pub(crate) fn check_alpha<'a>(mut headers: impl Iterator<Item = &'a Header> + Clone) -> Result<()> {
    let names = headers.clone().flat_map(Header::channels).map(|channel| channel.name());
    let found = headers.any(|header| colours(header).any(|(_, alpha)| alpha.is_some()));
    ensure!(found, Argument, "no colour channel has an alpha; the channels are {}", listing(names));
    Ok(())
}

impl Layer {
    /// Multiplies colours by their alpha, in every level.
    ///
    /// The header's [meanings](Header::meanings) say which channels are colours, and which alpha each has.
    /// Ids and other data are left alone. A result that is too large for `f16` fares as in
    /// [`convert`](Self::convert).
    ///
    /// # Errors
    /// If no colour has an alpha, or there is no memory to copy a shared channel.
    pub fn premultiply(&mut self) -> Result<()> {
        self.premultiply_counting(&self.overflows())
    }

    /// Divides colours by their alpha. Where that is zero, the colour is kept.
    ///
    /// # Errors
    /// As for [`premultiply`](Self::premultiply).
    pub fn unpremultiply(&mut self) -> Result<()> {
        self.unpremultiply_counting(&self.overflows())
    }

    /// Multiplies the colours of [`premultiply`](Self::premultiply) by two to the power of `stops`.
    ///
    /// # Errors
    /// If there is no memory to copy a shared channel.
    pub fn expose(&mut self, stops: f32) -> Result<()> {
        let (header, gain, cpu) = (self.header().clone(), stops.exp2(), Cpu::new());
        let overflows = &self.overflows();
        if gain != 1.0 && colours(&header).next().is_some() {
            self.0.header.outdate(Change::Values);
        }
        for channels in self.0.levels_mut() {
            for (at, _) in colours(&header) {
                let info = &header.channels()[at];
                fill_rows(slice::from_mut(&mut channels[at]), |_, _, row| {
                    dispatch!(cpu, _ => update(cpu, info, row, overflows, #[inline(always)] |_, values| {
                        values.iter_mut().for_each(|value| *value *= gain);
                    }));
                })?;
            }
        }
        Ok(())
    }

    pub(crate) fn premultiply_counting(&mut self, overflows: &Overflows) -> Result<()> {
        self.combine_with_alpha(overflows, |colour, alpha| colour * alpha)
    }

    pub(crate) fn unpremultiply_counting(&mut self, overflows: &Overflows) -> Result<()> {
        let divide = |colour, alpha| colour / if alpha == 0.0 { 1.0 } else { alpha };
        self.combine_with_alpha(overflows, divide)
    }

    fn overflows(&self) -> Overflows {
        Overflows::uncounted(self.header().implies_clamping())
    }

    fn combine_with_alpha(
        &mut self,
        overflows: &Overflows,
        combine: impl Fn(f32, f32) -> f32 + Sync,
    ) -> Result<()> {
        let (header, cpu) = (self.header().clone(), Cpu::new());
        check_alpha([&header].into_iter())?;
        self.0.header.outdate(Change::Values);
        for channels in self.0.levels_mut() {
            for (at, alpha) in colours(&header).filter_map(|(at, alpha)| Some((at, alpha?))) {
                let alpha = channels[alpha].clone();
                let info = &header.channels()[at];
                let (across, down) = info.sampling;
                fill_rows(slice::from_mut(&mut channels[at]), |_, y, row| {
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
                })?;
            }
        }
        Ok(())
    }
}
