//! Splitting, merging and compositing the samples of deep pixels, for tidying and flattening.
//!
//! A sample is a point at depth `Z`, or a uniform volume from `Z` to `ZBack`. The formulas work with optical
//! depth, through `ln_1p` and `exp_m1`, which stay accurate when alpha is tiny.

use crate::format::header::{Header, Role};
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::{Sample, SampleType};

/// What splitting, merging and compositing do with a channel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    Front,
    Back,
    Alpha,
    /// Premultiplied by that channel, or else opaque.
    Colour(Option<usize>),
    /// Cannot be blended. The bits of an integer travel in a float that is only ever moved.
    Id(SampleType),
}

pub(super) const INTEGER: Treatment = Treatment::Id(SampleType::U32);

#[cfg(test)]
thread_local! {
    /// How many pieces this thread has merged.
    pub(super) static MERGES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// What becomes of points at the very same depth.
#[derive(PartialEq)]
pub(super) enum Points {
    Merged,
    InStoredOrder,
}

/// What each value of a sample means.
#[derive(Clone, Default)]
pub(super) struct SampleLayout {
    pub(super) treatments: Vec<Treatment>,
    pub(super) front: Option<usize>,
    back: Option<usize>,
    /// The alpha that decides which sample is seen first.
    pub(super) alpha: Option<usize>,
    pub(super) merge_points: bool,
}

fn split_factor(alpha: f32, fraction: f32) -> f32 {
    if alpha >= 1.0 {
        1.0
    } else if alpha <= f32::MIN_POSITIVE {
        fraction
    } else {
        -(fraction * (-alpha).ln_1p()).exp_m1() / alpha
    }
}

fn merged_alpha(a: f32, b: f32) -> f32 {
    // Rounding must not leave an opaque sample a little clear.
    if a >= 1.0 || b >= 1.0 { 1.0 } else { a + b - a * b }
}

fn merged_colour((alpha_a, a): (f32, f32), (alpha_b, b): (f32, f32)) -> f32 {
    let quotient = |above: f32, below: f32| {
        Some(above / below).filter(|value| value.is_finite()).unwrap_or(1.0)
    };
    match (alpha_a >= 1.0, alpha_b >= 1.0) {
        (true, true) => (a + b) / 2.0,
        (true, false) => a,
        (false, true) => b,
        (false, false) => {
            let (depth_a, depth_b) = (-(-alpha_a).ln_1p(), -(-alpha_b).ln_1p());
            let light = a * quotient(depth_a, alpha_a) + b * quotient(depth_b, alpha_b);
            light * quotient(merged_alpha(alpha_a, alpha_b), depth_a + depth_b)
        }
    }
}

pub(super) fn opacity(sample: &[f32], alpha: Option<usize>) -> f32 {
    alpha.map_or(1.0, |at| sample[at].clamp(0.0, 1.0))
}

/// Counts or clamps the values in some samples that are too large for their channel's `f16`.
pub(super) fn check_overflows(header: &Header, samples: &mut [f32], overflows: &Overflows) {
    for (value, channel) in samples.iter_mut().zip(header.channels().iter().cycle()) {
        if channel.sample_type == SampleType::F16 {
            overflows.check_value(&channel.name, value);
        }
    }
}

impl SampleLayout {
    pub(super) fn new(header: &Header, points: Points) -> Self {
        let (front, back) = (header.find_channel(b"Z"), header.find_channel(b"ZBack"));
        let channels = header.channels().iter().zip(header.meanings()).enumerate();
        let treatments = channels.map(|(at, (channel, meaning))| match meaning.role() {
            _ if Some(at) == front => Treatment::Front,
            _ if Some(at) == back => Treatment::Back,
            role if role.is_id() => Treatment::Id(channel.sample_type),
            Role::Alpha => Treatment::Alpha,
            _ => Treatment::Colour(meaning.alpha()),
        });
        let treatments: Vec<_> = treatments.collect();
        let is_alpha = |at: &usize| treatments[*at] == Treatment::Alpha;
        let alpha =
            header.find_channel(b"A").filter(is_alpha).or((0..treatments.len()).find(is_alpha));
        Self { treatments, front, back, alpha, merge_points: points == Points::Merged }
    }

    /// Without depths, samples stay in their order.
    pub(super) fn extent(&self, sample: &[f32]) -> (f32, f32) {
        // Adding zero makes negative zero positive.
        let front = self.front.map_or(f32::NAN, |at| sample[at] + 0.0);
        let back = self.back.map(|at| sample[at] + 0.0);
        (front, back.filter(|&back| back > front || self.front.is_none()).unwrap_or(front))
    }

    /// Sets `piece` to the part of a sample between two depths.
    pub(super) fn split(&self, sample: &[f32], (from, to): (f32, f32), piece: &mut [f32]) {
        let (front, back) = self.extent(sample);
        let whole = (from, to) == (front, back) || front.is_nan();
        // A volume without an end puts all of itself into its endless piece.
        let fraction =
            Some((to - from) / (back - front)).filter(|fraction| !fraction.is_nan()).unwrap_or(1.0);
        for (at, (value, &treatment)) in piece.iter_mut().zip(&self.treatments).enumerate() {
            *value = match treatment {
                Treatment::Front => from,
                Treatment::Back => to,
                _ if whole => sample[at],
                Treatment::Id(_) => sample[at],
                Treatment::Alpha => {
                    opacity(sample, Some(at)) * split_factor(opacity(sample, Some(at)), fraction)
                }
                Treatment::Colour(alpha) => {
                    sample[at] * split_factor(opacity(sample, alpha), fraction)
                }
            };
        }
    }

    /// Merges a piece into another with the same extent. The more opaque one keeps its ids.
    pub(super) fn merge(&self, into: &mut [f32], piece: &[f32]) {
        #[cfg(test)]
        MERGES.set(MERGES.get() + 1);
        for (at, &treatment) in self.treatments.iter().enumerate() {
            match treatment {
                Treatment::Colour(alpha) => {
                    into[at] = merged_colour(
                        (opacity(into, alpha), into[at]),
                        (opacity(piece, alpha), piece[at]),
                    )
                }
                Treatment::Id(_) if opacity(piece, self.alpha) > opacity(into, self.alpha) => {
                    into[at] = piece[at]
                }
                _ => {}
            }
        }
        for at in (0..self.treatments.len()).filter(|&at| self.treatments[at] == Treatment::Alpha) {
            into[at] = merged_alpha(opacity(into, Some(at)), opacity(piece, Some(at)));
        }
    }

    /// Composites tidy samples from front to back.
    pub(super) fn flatten(&self, samples: &[f32], pixel: &mut [f32]) {
        pixel.fill(0.0);
        let mut seen = false;
        for (nth, sample) in samples.chunks_exact(self.treatments.len()).enumerate() {
            let visible = opacity(sample, self.alpha) > 0.0;
            let clear = |pixel: &[f32], alpha: Option<usize>| {
                alpha.map_or(f32::from(nth == 0), |at| 1.0 - pixel[at])
            };
            for (at, &treatment) in self.treatments.iter().enumerate() {
                match treatment {
                    // What is hidden adds nothing, even if it is infinite.
                    Treatment::Colour(alpha) if clear(pixel, alpha) > 0.0 => {
                        pixel[at] += clear(pixel, alpha) * sample[at]
                    }
                    Treatment::Front | Treatment::Id(_) if nth == 0 || (visible && !seen) => {
                        pixel[at] = sample[at]
                    }
                    Treatment::Back if nth == 0 || (visible && clear(pixel, self.alpha) > 0.0) => {
                        pixel[at] = self.extent(sample).1
                    }
                    _ => {}
                }
            }
            for at in
                (0..self.treatments.len()).filter(|&at| self.treatments[at] == Treatment::Alpha)
            {
                pixel[at] += (1.0 - pixel[at]) * opacity(sample, Some(at));
            }
            seen |= visible;
        }
    }

    pub(super) fn has_integers(&self) -> bool {
        self.treatments.contains(&INTEGER)
    }

    /// The values with their ids as integers again.
    pub(super) fn typed<'a>(&'a self, values: &'a [f32]) -> impl Iterator<Item = Sample> {
        let typed = |(&value, &treatment): (&f32, _)| {
            if treatment == INTEGER { Sample::U32(value.to_bits()) } else { Sample::F32(value) }
        };
        values.iter().zip(self.treatments.iter().cycle()).map(typed)
    }
}
