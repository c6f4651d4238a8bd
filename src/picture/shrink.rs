//! The steps from a picture's channels to the pixels of its preview.
//!
//! ```text
//! channels -> shades, as f32 -> shrunk across -> shrunk down -> integers
//! ```
//!
//! Shrinking across first leaves little of the rows that the last step has to hold, however many go into one.

use bytemuck::cast_slice_mut;

use super::derive::MISSING;
use super::preview::PreviewSample;
use super::render::Shading;
use super::shade::id_colour;
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::meaning::Curve;
use crate::format::header::{ChannelInfo, Header};
use crate::image::Channel;
use crate::image::floats::BLOCK;
use crate::image::rows::fill_rows;
use crate::ops::colour::curve::{decode, encode};
use crate::ops::colour::matrix::transform;
use crate::pipeline::recipe::Recipe;
use crate::pipeline::resample::{Mapping, Resample};
use crate::pipeline::{Inputs, Operation, Output};
use crate::pixels::filter::Filter;
use crate::pixels::sample::SampleType;

/// Light is held to this, so that a filter never meets an infinity.
const BRIGHTEST: f32 = 1e30;

/// The tone curve leaves light up to this alone, which is well above middle grey.
const KNEE: f32 = 0.5;

/// The index of alpha among the channels.
const ALPHA: usize = 3;

/// Where a preview's pixels lie in a part's.
pub(super) struct Framing {
    /// The pixels that are shown, and those of them that are stored. All others are zero.
    pub frame: Rect,
    pub inside: Rect,
    /// Those of the preview.
    pub size: Rect,
}

impl Framing {
    /// The pixels of the preview that show any stored one.
    pub fn covered(&self) -> Rect {
        let [xs, ys] = Mapping::covering([self.frame, self.size], self.inside);
        Rect::spanning(xs, ys)
    }

    /// The shades of the [`covered`](Self::covered) pixels: `count` channels, in the order of red, green, blue and alpha.
    pub fn shrunk<'r>(
        &self,
        channels: &[Option<Recipe<'r>>; 4],
        shading: Shading,
        count: usize,
        filter: Filter,
    ) -> Result<Recipe<'r>> {
        let mut next = 0..;
        let inputs = channels.each_ref().map(|recipe| recipe.as_ref().and_then(|_| next.next()));
        let names = ["0", "1", "2", "3"].map(|name| ChannelInfo::new(name, SampleType::F32));
        let header = Header::new(self.inside, names.into_iter().take(count))?;
        let mut shades =
            Recipe::of_operation(Shade { shading, inputs, header }, channels.iter().flatten())?;

        let narrowed = Rect::spanning(self.size.xs(), self.frame.ys());
        for frames in [[self.frame, narrowed], [narrowed, self.size]] {
            if frames[0] == frames[1] {
                continue;
            }
            let from = shades.header.data_window();
            let [xs, ys] = Mapping::covering(frames, from);
            let mapping = Mapping::in_frames(filter, frames, from, Rect::spanning(xs, ys));
            let shrink = Resample::new(mapping, shades.header.channel_names());
            shades = Recipe::of_operation(shrink, [&shades])?;
        }
        Ok(shades)
    }
}

/// Makes light or a shade of each sample, which can then be averaged.
struct Shade {
    shading: Shading,
    /// For red, green, blue and alpha, the input with its one channel, unless that is missing.
    inputs: [Option<usize>; 4],
    header: Header,
}

impl Operation for Shade {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.header.clone())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let views = self.inputs.iter().map(|input| input.map(|at| inputs.view(at)).transpose());
        let views = views.collect::<Result<Vec<_>>>()?;
        let cpu = Cpu::new();
        let shade_row = |at: usize, y: usize, row: &mut [u8]| {
            let values: &mut [f32] = cast_slice_mut(row);
            // All three primaries of an id's colour come from the first channel.
            match &views[if let Shading::Ids = self.shading { 0 } else { at }] {
                Some(view) => {
                    let region = view.as_region();
                    region.channels[0].load(region.x, region.y + y, values);
                }
                None => values.fill(MISSING[at]),
            }
            let shading = if at == ALPHA { Shading::Light(Curve::Linear) } else { self.shading };
            shading.apply(cpu, at, values);
        };
        output.fill_all(|_, channels| fill_rows(channels, shade_row))
    }
}

impl Shading {
    fn apply(self, cpu: Cpu, primary: usize, values: &mut [f32]) {
        match self {
            Self::Light(curve) => {
                decode(cpu, curve, values);
                dispatch!(cpu, _ => for light in values {
                    *light = if light.is_nan() { 0.0 } else { light.clamp(-BRIGHTEST, BRIGHTEST) };
                });
            }
            Self::Ids => dispatch!(cpu, _ => for id in values {
                *id = id_colour(id.to_bits(), primary);
            }),
            Self::Stretched(stretch) => {
                let of_zero = stretch.shade(0.0);
                dispatch!(cpu, _ => for value in values {
                    *value = stretch.shade(*value) - of_zero;
                });
            }
        }
    }
}

/// How averaged shades become the samples of a preview.
pub(super) struct Display {
    pub shading: Shading,
    /// From the light of the picture's space to that of Rec. 709, if they differ.
    pub matrix: Option<[[f32; 3]; 3]>,
    pub gain: f32,
    pub has_tone_curve: bool,
    pub has_alpha: bool,
}

impl Display {
    /// The pixels of a row of one, three or four channels. Of none, they are those of zeros.
    pub fn show_row<T: PreviewSample>(
        &self,
        channels: &[Channel],
        y: usize,
        pixels: &mut [[T; 4]],
    ) {
        let cpu = Cpu::new();
        let mut block = [[0f32; BLOCK]; 3];
        let mut alphas = [if self.has_alpha { 0f32 } else { 1.0 }; BLOCK];
        for (x, pixels) in (0..).step_by(BLOCK).zip(pixels.chunks_mut(BLOCK)) {
            let mut colours = block.each_mut().map(|values| &mut values[..pixels.len()]);
            let alphas = &mut alphas[..pixels.len()];
            for (at, values) in colours.iter_mut().enumerate() {
                match channels.get(at).or(channels.first()) {
                    Some(channel) => channel.load(x, y, values),
                    None => values.fill(0.0),
                }
            }
            if let Some(alpha) = channels.get(ALPHA) {
                alpha.load(x, y, alphas);
                colours.iter_mut().for_each(|values| unpremultiply(cpu, values, alphas));
            }
            if let (Some(matrix), [red, green, blue]) = (&self.matrix, &mut colours) {
                dispatch!(cpu, _ => for ((red, green), blue) in red.iter_mut().zip(&mut **green).zip(&mut **blue) {
                    [*red, *green, *blue] = transform(matrix, [*red, *green, *blue]);
                });
            }
            colours.iter_mut().for_each(|values| self.finish(cpu, values));
            let [red, green, blue] = colours;
            dispatch!(cpu, _ => interleave([red, green, blue, alphas], pixels));
        }
    }

    /// From averaged shades to what is shown, from 0 to 1.
    fn finish(&self, cpu: Cpu, values: &mut [f32]) {
        let of_zero =
            if let Shading::Stretched(stretch) = self.shading { stretch.shade(0.0) } else { 0.0 };
        values.iter_mut().for_each(|value| *value = (*value + of_zero) * self.gain);
        if let Shading::Light(_) = self.shading {
            if self.has_tone_curve {
                values.iter_mut().for_each(|light| *light = roll_off(*light));
            }
            encode(cpu, Curve::Srgb, values);
        }
    }
}

fn unpremultiply(cpu: Cpu, values: &mut [f32], alphas: &[f32]) {
    dispatch!(cpu, _ => for (value, &alpha) in values.iter_mut().zip(alphas) {
        *value /= if alpha > 0.0 { alpha.min(1.0) } else { 1.0 };
    });
}

#[inline(always)]
fn interleave<T: PreviewSample>([red, green, blue, alpha]: [&[f32]; 4], pixels: &mut [[T; 4]]) {
    let shades = red.iter().zip(green).zip(blue).zip(alpha);
    for (pixel, (((&red, &green), &blue), &alpha)) in pixels.iter_mut().zip(shades) {
        *pixel =
            [T::from_shade(red), T::from_shade(green), T::from_shade(blue), T::from_shade(alpha)];
    }
}

/// Above the knee, a hyperbola that starts with the same slope and never reaches 1.
fn roll_off(light: f32) -> f32 {
    const ROOM: f32 = 1.0 - KNEE;
    if light <= KNEE { light } else { 1.0 - ROOM * ROOM / (light - KNEE + ROOM) }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;
    use crate::base::simd::every_cpu;

    #[test]
    fn every_level_rounds_every_half_as_a_cast_does() {
        let shades: Vec<f32> =
            (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f32()).chain([0.3]).collect();
        let reversed: Vec<f32> = shades.iter().rev().copied().collect();
        let planes = [&shades[..], &reversed, &reversed, &shades];
        for cpu in every_cpu() {
            let mut bytes = vec![[0u8; 4]; shades.len()];
            let mut words = vec![[0u16; 4]; shades.len()];
            dispatch!(cpu, _ => interleave(planes, &mut bytes));
            dispatch!(cpu, _ => interleave(planes, &mut words));
            for at in 0..shades.len() {
                assert_eq!(bytes[at], planes.map(|plane| (plane[at] * 255.0 + 0.5) as u8));
                assert_eq!(words[at], planes.map(|plane| (plane[at] * 65535.0 + 0.5) as u16));
            }
        }
    }
}
