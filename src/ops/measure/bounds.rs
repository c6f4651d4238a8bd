//! Finding the smallest rectangle around some pixels.
//!
//! Once a rectangle is known, only the pixels outside it can widen it, so no others are looked at.
//!
//! ```text
//! ................    1. rows from the top, until one has a match
//! ......###.......
//! ...##      .....    3. of the rows between, only the columns outside the bounds so far
//! .....#..........
//! ................    2. rows from the bottom
//! ```

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::cast_slice;

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::parallel::{self, TASK_BYTES, lock};
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::{ChannelInfo, Header, Role};
use crate::image::pixels::Region;
use crate::image::{Channel, DeepLayer, Part, View};
use crate::ops::channels::patterns::Patterns;
use crate::pipeline::Rewrite;
use crate::pipeline::pass::{Demand, Pass};
use crate::pixels::sample::halves::HALF_MAGNITUDE;
use crate::pixels::sample::{Sample, SampleType};

/// Which end of a run of pixels a search starts from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    Left,
    Right,
}

/// The columns and rows around the pixels that `find` accepts, in `rows` of `width` pixels. It is
/// given a row and some columns, and returns the match that is nearest to one end.
fn search(
    width: usize,
    mut rows: Range<usize>,
    mut find: impl FnMut(usize, Range<usize>, End) -> Option<usize>,
) -> Option<(Range<usize>, Range<usize>)> {
    let (top, x) = rows.find_map(|y| Some((y, find(y, 0..width, End::Left)?)))?;
    let mut xs = x..find(top, x + 1..width, End::Right).unwrap_or(x) + 1;
    let mut bottom = top;
    if let Some((y, x)) = rows.by_ref().rev().find_map(|y| Some((y, find(y, 0..width, End::Left)?)))
    {
        let end = xs.end.max(x + 1);
        (bottom, xs) = (y, xs.start.min(x)..find(y, end..width, End::Right).map_or(end, |x| x + 1));
    }
    for y in rows {
        xs.start = find(y, 0..xs.start, End::Left).unwrap_or(xs.start);
        xs.end = find(y, xs.end..width, End::Right).map_or(xs.end, |x| x + 1);
    }
    Some((xs, top..bottom + 1))
}

/// A channel that has a say in the bounds, and the magnitude up to which its samples count as zero.
#[derive(Clone, Copy)]
pub(crate) struct Criterion {
    pub channel: usize,
    threshold: f32,
}

impl Criterion {
    /// Any id but 0 counts, since its size means nothing.
    pub fn new(header: &Header, channel: usize, threshold: f32) -> Self {
        let applies = threshold > 0.0 && header.meanings()[channel].role() != Role::Id;
        Self { channel, threshold: if applies { threshold } else { 0.0 } }
    }
}

pub(crate) fn check_threshold(threshold: f32) -> Result<()> {
    ensure!(threshold >= 0.0, Argument, "the threshold is {threshold}, but must be 0 or above");
    Ok(())
}

/// The word nearest to one end whose bits of `mask` are above `limit`.
#[inline(always)]
fn find_word<W>(words: &[W], mask: W, limit: W, end: End) -> Option<usize>
where
    W: Copy + Default + Ord + std::ops::BitAnd<Output = W>,
{
    const STEP: usize = 128;
    let is_above = |word: &W| *word & mask > limit;
    // Folding a whole block has no early exit, so it vectorises.
    let largest =
        |block: &[W]| block.iter().fold(W::default(), |most, &word| most.max(word & mask));
    let mut blocks = words.chunks(STEP).enumerate();
    let (nth, block) = loop {
        let (nth, block) = if end == End::Left { blocks.next() } else { blocks.next_back() }?;
        if largest(block) > limit {
            break (nth, block);
        }
    };
    let mut block = block.iter();
    let at = if end == End::Left { block.position(is_above) } else { block.rposition(is_above) };
    Some(nth * STEP + at?)
}

/// Finds samples that are further from zero than a threshold. Without their sign, the bits of floats ascend as
/// their magnitudes do, and those of NaN come last.
#[derive(Clone, Copy)]
pub(crate) struct Finder {
    sample_type: SampleType,
    /// The bits of the largest sample that is not found.
    limit: u32,
}

impl Finder {
    pub fn new(sample_type: SampleType, threshold: f32) -> Self {
        let nearest = Sample::F32(threshold).bits_as(sample_type);
        let is_rounded_up = Sample::from_bits(sample_type, nearest).to_f32() > threshold;
        Self { sample_type, limit: nearest - u32::from(is_rounded_up) }
    }

    /// The index of the one that is nearest to one end.
    pub fn find(self, cpu: Cpu, bytes: &[u8], end: End) -> Option<usize> {
        let limit = self.limit;
        if self.sample_type == SampleType::F16 {
            return dispatch!(cpu, _ => find_word(cast_slice(bytes), HALF_MAGNITUDE, limit as u16, end));
        }
        let mask = u32::MAX >> u32::from(self.sample_type == SampleType::F32);
        dispatch!(cpu, _ => find_word(cast_slice(bytes), mask, limit, end))
    }
}

/// The bounds of the samples above a threshold in the channels that match some pattern, or else in all.
pub(crate) fn bounds_above(view: &View, patterns: &[&str], threshold: f32) -> Result<Option<Rect>> {
    check_threshold(threshold)?;
    if view.channels().is_empty() && patterns.is_empty() {
        return Ok(None);
    }
    let header = &view.header()?;
    // A channel's name has always stood for it alone here, though a group may have the same.
    let named = |pattern: &&str| header.find_channel(pattern.as_bytes());
    let others = patterns.iter().filter(|pattern| named(pattern).is_none());
    let mut chosen = Patterns::new(others, [header])?.channels(header, !patterns.is_empty());
    chosen.extend(patterns.iter().filter_map(named));

    let in_view = |at: usize| {
        let channel = view.index_of(header.channels()[at].name.as_bytes())?;
        Ok(Criterion { channel, ..Criterion::new(header, at, threshold) })
    };
    let criteria = chosen.into_iter().map(in_view).collect::<Result<Vec<_>>>()?;
    let region = view.as_region();
    let bounds = region.bounds_of_each(&criteria).into_iter().fold(Rect::default(), Rect::union);
    Ok((!bounds.is_empty()).then(|| region.fitted(bounds)))
}

impl Region<'_> {
    /// Grows a rectangle to the sampling of all channels, as far as there are pixels.
    fn fitted(self, rect: Rect) -> Rect {
        let cell = ChannelInfo::sampling_cell(self.channels.iter().map(Channel::info));
        rect.grown_to(cell).intersection(self.rect).unwrap_or(rect)
    }

    pub(crate) fn bounds_where(self, mut keep: impl FnMut(&[Sample]) -> bool) -> Option<Rect> {
        // Fetching a few pixels at once lets each channel's type be settled outside the loop.
        let channels = self.channels.len();
        /// 16 KiB of them, which stay in the first-level cache.
        const SAMPLES_AT_A_TIME: usize = 2048;
        let step = (SAMPLES_AT_A_TIME / channels.max(1)).max(1);
        let mut buffer = vec![Sample::default(); step * channels];
        // Most pixels that are looked at are background, and so like those that were fetched before.
        let mut held = vec![&[][..]; channels];
        let (xs, ys) = search(self.rect.width(), 0..self.rect.height(), |y, mut xs, end| {
            while !xs.is_empty() {
                let count = step.min(xs.len());
                let start = if end == End::Left { xs.start } else { xs.end - count };
                self.rewrite_run(start, y, &mut buffer[..count * channels], &mut held);
                let accept = |&at: &usize| keep(&buffer[at * channels..][..channels]);
                if let Some(at) = if end == End::Left {
                    (0..count).find(accept)
                } else {
                    (0..count).rfind(accept)
                } {
                    return Some(start + at);
                }
                xs = if end == End::Left { start + count..xs.end } else { xs.start..start };
            }
            None
        })?;
        Some(self.fitted(self.rect.part(xs, ys)))
    }

    /// The rectangle around the samples that meet each criterion. It is empty if none does.
    fn bounds_of_each(self, criteria: &[Criterion]) -> Vec<Rect> {
        let bounds = Mutex::new(vec![Rect::default(); criteria.len()]);
        let channels = criteria.iter().map(|criterion| &self.channels[criterion.channel]);
        let pixel_bytes: usize = channels.clone().map(|channel| channel.sample_type().size()).sum();
        let workers = parallel::workers(self.rect.area().saturating_mul(pixel_bytes) / TASK_BYTES);
        let share =
            self.rect.height().div_ceil(workers).max(parallel::band_height(self.rect.width()));
        let tasks = channels.enumerate().flat_map(|(nth, channel)| {
            let (xs, ys) = self.grid(channel);
            ys.clone()
                .step_by(share)
                .map(move |top| (nth, channel, xs.clone(), top..ys.end.min(top + share)))
        });
        parallel::for_each(
            tasks.clone().count().min(workers),
            tasks,
            |(nth, channel, columns, rows)| {
                let finder = Finder::new(channel.sample_type(), criteria[nth].threshold);
                let size = channel.sample_type().size();
                let cpu = Cpu::new();
                let found = search(columns.len(), rows, |y, xs, end| {
                    let bytes = &channel.row(y)
                        [(columns.start + xs.start) * size..(columns.start + xs.end) * size];
                    Some(xs.start + finder.find(cpu, bytes, end)?)
                });
                if let Some((xs, ys)) = found {
                    let (across, down) = channel.info.sampling;
                    let pixels = |samples: Range<usize>, step: usize, corner: usize| {
                        (samples.start * step).saturating_sub(corner)..samples.end * step - corner
                    };
                    let xs =
                        pixels(columns.start + xs.start..columns.start + xs.end, across, self.x);
                    let bounds = &mut lock(&bounds)[nth];
                    *bounds = bounds.union(self.rect.part(xs, pixels(ys, down, self.y)));
                }
            },
        );
        std::mem::take(&mut lock(&bounds))
    }
}

/// The smallest rectangle around the pixels that `keep` accepts, given where their samples lie.
pub(crate) fn deep_bounds(layer: &DeepLayer, keep: impl Fn(Range<usize>) -> bool) -> Option<Rect> {
    let (xs, ys) = search(layer.width(), 0..layer.height(), |y, mut xs, end| {
        let offsets = &layer.offsets()[y * layer.width()..];
        let is_kept = |&x: &usize| offsets[x] < offsets[x + 1] && keep(offsets[x]..offsets[x + 1]);
        if end == End::Left { xs.find(is_kept) } else { xs.rfind(is_kept) }
    })?;
    Some(layer.rect().part(xs, ys))
}

impl Part {
    /// The bounds that an automatic crop keeps by each criterion. They may be empty. Without a threshold, any
    /// deep sample counts.
    pub(crate) fn content_bounds(&self, criteria: &[Criterion]) -> Vec<Rect> {
        let layer = match self {
            Part::Flat(layer) => return layer.as_region().bounds_of_each(criteria),
            Part::Deep(layer) => layer,
        };
        let of_any_sample = layer.sample_bounds();
        let bounds = |&Criterion { channel, threshold }: &Criterion| {
            if threshold == 0.0 {
                return of_any_sample;
            }
            let channel = &layer.channels()[channel];
            let size = channel.sample_type().size();
            let finder = Finder::new(channel.sample_type(), threshold);
            deep_bounds(layer, |samples| {
                let bytes = &channel.bytes()[samples.start * size..samples.end * size];
                finder.find(Cpu::new(), bytes, End::Left).is_some()
            })
        };
        criteria.iter().map(bounds).map(Option::unwrap_or_default).collect()
    }
}

impl Rewrite<'_> {
    /// The same for the planned pixels, given criteria for each part in the order of its channels.
    pub(crate) fn content_bounds(&self, chosen: &[Vec<Criterion>]) -> Result<Vec<Vec<Rect>>> {
        let mut demands = Vec::new();
        let mut parts = Vec::new();
        for (index, (recipe, criteria)) in self.recipes().zip(chosen).enumerate() {
            let header = &recipe.header;
            let name = |criterion: &Criterion| header.channels()[criterion.channel].name.clone();
            let names: Vec<_> = criteria.iter().map(name).collect();
            let has_threshold = criteria.iter().any(|criterion| criterion.threshold > 0.0);
            let needed = match header.is_deep() && !has_threshold {
                _ if names.is_empty() => continue,
                true => recipe.sample_counts()?,
                false => recipe.with_only(&names)?,
            };
            demands
                .push(Demand::new(&[&needed], Level::FULL, header.data_window())?.in_line_order());
            parts.push(index);
        }
        let mut bounds: Vec<_> =
            chosen.iter().map(|criteria| vec![Rect::default(); criteria.len()]).collect();
        Pass::new(&demands)?.run(
            |piece| {
                // A piece has only the chosen channels.
                let criteria = chosen[parts[piece.demand]].iter().enumerate();
                let criteria = criteria.map(|(channel, &all)| Criterion { channel, ..all });
                Ok(piece.parts[0].content_bounds(&criteria.collect::<Vec<_>>()))
            },
            |demand, found| {
                bounds[parts[demand]]
                    .iter_mut()
                    .zip(found)
                    .for_each(|(all, piece)| *all = all.union(piece));
                Ok(())
            },
        )?;
        Ok(bounds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::simd::every_cpu;

    fn find_nonzero(cpu: Cpu, sample_type: SampleType, bytes: &[u8], end: End) -> Option<usize> {
        Finder::new(sample_type, 0.0).find(cpu, bytes, end)
    }

    #[test]
    fn every_level_finds_what_comparing_the_values_does() {
        let thresholds = [0.0, 1e-9, 0.01, 0.1, 0.5, 3.0, 65504.0, 1e6, f32::INFINITY];
        for (seed, cpu) in (0..2000).zip(every_cpu().into_iter().cycle()) {
            let random = &mut Random(seed);
            let sample_type = random.pick(&[SampleType::F16, SampleType::F32]);
            let threshold = random.pick(&thresholds);
            let mut values = vec![Sample::F32(0.0); 1 + random.below(300)];
            for _ in 0..3 {
                let near = Sample::F32(threshold * random.pick(&[1.0, -1.0])).bits_as(sample_type);
                let bits = near.saturating_add_signed(random.pick(&[-1, 0, 1]));
                let at = random.below(values.len());
                values[at] = Sample::from_bits(sample_type, bits);
            }
            let mut words = vec![0u32; values.len()];
            let size = sample_type.size();
            let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..values.len() * size];
            for (slot, value) in bytes.chunks_mut(size).zip(&values) {
                slot.copy_from_slice(&value.bits_as(sample_type).to_le_bytes()[..size]);
            }
            let counts =
                |value: &Sample| value.to_f32().is_nan() || value.to_f32().abs() > threshold;
            let found = [End::Left, End::Right]
                .map(|end| Finder::new(sample_type, threshold).find(cpu, bytes, end));
            let expected = [values.iter().position(counts), values.iter().rposition(counts)];
            assert_eq!(found, expected, "seed {seed}");
        }
    }

    #[test]
    fn every_level_finds_a_lone_word_from_either_end_and_ignores_the_sign() {
        for (cpu, length) in
            every_cpu().into_iter().flat_map(|cpu| [1, 127, 128, 300].map(|length| (cpu, length)))
        {
            for at in 0..length {
                let (mut halves, mut floats) =
                    (vec![0x8000u16; length], vec![0x8000_0000u32; length]);
                (halves[at], floats[at]) = (1, 1);
                let (halves, floats) =
                    (bytemuck::cast_slice(&halves), bytemuck::cast_slice(&floats));
                for end in [End::Left, End::Right] {
                    assert_eq!(find_nonzero(cpu, SampleType::F16, halves, end), Some(at));
                    assert_eq!(find_nonzero(cpu, SampleType::F32, floats, end), Some(at));
                }
                assert_eq!(
                    find_nonzero(cpu, SampleType::U32, floats, End::Right),
                    Some(length - 1)
                );
            }
        }
    }
}
