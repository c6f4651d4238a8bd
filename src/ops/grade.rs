//! Changing colours in place.

use std::slice;

use super::fill_rows;
use super::floats::{BLOCK, update};
use crate::error::{Result, ensure, listing};
use crate::simd::{Cpu, dispatch};
use crate::{Header, Layer};

/// The colour channels that are no ids, each with its alpha if it has one.
fn colours(header: &Header) -> impl Iterator<Item = (usize, Option<usize>)> {
    let channels = header.channels().iter().zip(header.id_channels()).enumerate();
    channels
        .filter(|(_, (channel, id))| !id && header.is_colour(channel))
        .map(|(at, (channel, _))| (at, header.alpha_of(channel)))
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
    /// Colours are the channels `R`, `G`, `B` and a `Y` that is no coordinate, in any group and letter
    /// case, unless they hold ids. Their alpha is the `A` of their group or of an enclosing one.
    ///
    /// # Errors
    /// If no colour has an alpha, or there is no memory to copy a shared channel.
    pub fn premultiply(&mut self) -> Result<()> {
        self.combine_with_alpha(|colour, alpha| colour * alpha)
    }

    /// Divides colours by their alpha. Where that is zero, the colour is kept.
    ///
    /// # Errors
    /// As for [`premultiply`](Self::premultiply).
    pub fn unpremultiply(&mut self) -> Result<()> {
        self.combine_with_alpha(|colour, alpha| colour / if alpha == 0.0 { 1.0 } else { alpha })
    }

    /// Multiplies the colours of [`premultiply`](Self::premultiply) by two to the power of `stops`.
    ///
    /// # Errors
    /// If there is no memory to copy a shared channel.
    pub fn expose(&mut self, stops: f32) -> Result<()> {
        let (header, gain, cpu) = (self.header().clone(), stops.exp2(), Cpu::new());
        for channels in self.0.levels_mut() {
            for (at, _) in colours(&header) {
                let sample_type = channels[at].sample_type();
                fill_rows(slice::from_mut(&mut channels[at]), |_, _, row| {
                    dispatch!(cpu, _ => update(cpu, sample_type, row, #[inline(always)] |_, values| {
                        values.iter_mut().for_each(|value| *value *= gain);
                    }));
                })?;
            }
        }
        Ok(())
    }

    fn combine_with_alpha(&mut self, combine: impl Fn(f32, f32) -> f32 + Sync) -> Result<()> {
        let (header, cpu) = (self.header().clone(), Cpu::new());
        check_alpha([&header].into_iter())?;
        for channels in self.0.levels_mut() {
            for (at, alpha) in colours(&header).filter_map(|(at, alpha)| Some((at, alpha?))) {
                let (alpha, sample_type, (across, down)) = (
                    channels[alpha].clone(),
                    channels[at].sample_type(),
                    channels[at].info.sampling,
                );
                fill_rows(slice::from_mut(&mut channels[at]), |_, y, row| {
                    let mut alphas = [0f32; BLOCK];
                    dispatch!(cpu, _ => update(cpu, sample_type, row, #[inline(always)] |x, values| {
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
