//! Splitting, merging and compositing the samples of deep pixels, for tidying and flattening.
//!
//! A sample is a point at depth `Z`, or a uniform volume from `Z` to `ZBack`. A pixel is tidy when its
//! samples ascend and do not overlap. To get there, volumes are split at every depth where another
//! sample starts or ends, and pieces with the same extent are merged. The formulas work with optical
//! depth, through `ln_1p` and `exp_m1`, which stay accurate when alpha is tiny.

use std::ops::Range;

use crate::base::error::Result;
use crate::base::limits::within;
use crate::base::memory::reserve;
use crate::base::parallel::{self, Concurrency, Pool};
use crate::format::header::{Header, Role};
use crate::image::DeepLayer;
use crate::pixels::sample::{Sample, SampleType};

/// Overlapping volumes split into a number of pieces that grows with their square.
const MAX_PIECES: u64 = 1 << 22;

/// What splitting, merging and compositing do with a channel.
#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Front,
    Back,
    Alpha,
    /// Premultiplied by that channel, or else opaque.
    Colour(Option<usize>),
    /// Cannot be blended. The bits of an integer travel in a float that is only ever moved.
    Id(SampleType),
}

const INTEGER: Treatment = Treatment::Id(SampleType::U32);

/// What becomes of points at the very same depth.
#[derive(PartialEq)]
pub(super) enum Points {
    Merged,
    InStoredOrder,
}

/// What each value of a sample means.
#[derive(Clone, Default)]
pub(super) struct SampleLayout {
    treatments: Vec<Treatment>,
    front: Option<usize>,
    back: Option<usize>,
    /// The alpha that decides which sample is seen first.
    alpha: Option<usize>,
    merge_points: bool,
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
    a + b - a * b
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

fn opacity(sample: &[f32], alpha: Option<usize>) -> f32 {
    alpha.map_or(1.0, |at| sample[at].clamp(0.0, 1.0))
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
    fn extent(&self, sample: &[f32]) -> (f32, f32) {
        // Adding zero makes negative zero positive.
        let front = self.front.map_or(f32::NAN, |at| sample[at] + 0.0);
        (front, self.back.map(|at| sample[at] + 0.0).filter(|&back| back > front).unwrap_or(front))
    }

    /// Sets `piece` to the part of a sample between two depths.
    fn split(&self, sample: &[f32], (from, to): (f32, f32), piece: &mut [f32]) {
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
    fn merge(&self, into: &mut [f32], piece: &[f32]) {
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

/// One worker's scratch. Samples lie one after another, each with a value per channel.
#[derive(Default)]
struct Tidier {
    samples: Vec<f32>,
    tidy: Vec<f32>,
    piece: Vec<f32>,
    /// The front, the back and the index of each sample.
    order: Vec<(f32, f32, usize)>,
    /// The volumes that reach past the current depth, with their ends.
    open: Vec<(f32, usize)>,
}

impl Tidier {
    fn tidy(
        &mut self,
        layer: &DeepLayer,
        layout: &SampleLayout,
        range: Range<usize>,
    ) -> Result<&[f32]> {
        let Self { samples, tidy, piece, order, open } = self;
        let size = layout.treatments.len();
        samples.clear();
        reserve(samples, range.len().saturating_mul(size))?;
        for at in range {
            samples.extend(layer.channels().iter().zip(&layout.treatments).map(
                |(channel, &treatment)| {
                    if treatment == INTEGER {
                        f32::from_bits(channel.sample(at, 0))
                    } else {
                        channel.sample(at, 0)
                    }
                },
            ));
        }
        order.clear();
        order.extend(
            samples
                .chunks_exact(size)
                .map(|sample| layout.extent(sample))
                .zip(0..)
                .map(|((front, back), at)| (front, back, at)),
        );
        let lies_before = |&(front, back, _): &(f32, f32, _), &(next_front, next_back, _): &_| {
            let are_one_point = front == next_back;
            back < next_front || (back == next_front && !(are_one_point && layout.merge_points))
        };
        if layout.front.is_none() || order.is_sorted_by(lies_before) {
            return Ok(samples);
        }
        order.sort_unstable_by(|a, b| {
            a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2))
        });
        tidy.clear();
        open.clear();
        piece.resize(size, 0.0);

        // Sweep from depth to depth. At each, the points make one sample and the open volumes another.
        let mut emit = |members: &mut dyn Iterator<Item = usize>, extent| {
            let start = tidy.len();
            for at in members {
                layout.split(&samples[at * size..][..size], extent, piece);
                if tidy.len() == start {
                    tidy.extend_from_slice(piece)
                } else {
                    layout.merge(&mut tidy[start..], piece)
                }
            }
        };
        let mut rest = &order[..];
        let mut depth = order[0].0;
        let mut pieces = 0;
        loop {
            let here;
            (here, rest) = rest.split_at(
                rest.iter().take_while(|sample| sample.0.total_cmp(&depth).is_eq()).count(),
            );
            let (points, volumes) = here.split_at(
                here.iter().position(|&(front, back, _)| back > front).unwrap_or(here.len()),
            );
            for together in points.chunk_by(|_, _| layout.merge_points) {
                emit(&mut together.iter().map(|&(.., at)| at), (depth, depth));
            }
            open.extend(volumes.iter().map(|&(_, back, at)| (back, at)));
            let ends = open.iter().map(|&(back, _)| back);
            let Some(next) = ends.chain(rest.first().map(|sample| sample.0)).min_by(f32::total_cmp)
            else {
                return Ok(tidy);
            };
            pieces += open.len() as u64;
            within(pieces, MAX_PIECES, "pieces of overlapping volumes in one pixel")?;
            emit(&mut open.iter().map(|&(_, at)| at), (depth, next));
            open.retain(|&(back, _)| back > next);
            depth = next;
        }
    }
}

impl DeepLayer {
    /// Tidies each pixel in parallel, lets `digest` add it to its row's result, and hands the rows to
    /// `deliver` in order.
    pub(super) fn tidy_rows<R: Default + Send>(
        &self,
        layout: &SampleLayout,
        digest: impl Fn(&[f32], &mut R) + Sync,
        mut deliver: impl FnMut(usize, R) -> Result<()> + Send,
    ) -> Result<()> {
        const SAMPLES_WORTH_A_THREAD: usize = 8192;
        let mut rows = 0..self.height();
        let workers = parallel::workers(self.total_samples() / SAMPLES_WORTH_A_THREAD);
        parallel::run_in_order(
            &Pool::<Tidier>::default(),
            Concurrency { workers, window: 8 * workers },
            |_| rows.next(),
            |tidier, y| {
                let mut row = R::default();
                for x in 0..self.width() {
                    digest(tidier.tidy(self, layout, self.sample_range(x, y))?, &mut row);
                }
                Ok((y, row))
            },
            |(y, row)| deliver(y, row),
        )
    }
}
