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

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::parallel::{self, TASK_BYTES, lock};
use crate::base::simd::{Cpu, dispatch};
use crate::format::header::ChannelInfo;
use crate::image::pixels::Region;
use crate::image::{Channel, DeepLayer, Part};
use crate::pipeline::Rewrite;
use crate::pipeline::pass::{Demand, Pass};
use crate::pixels::sample::{Sample, SampleType};

/// Which end of a run of pixels a search starts from.
#[derive(Clone, Copy, PartialEq)]
enum End {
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

/// The word nearest to one end that has a bit of `mask`.
#[inline(always)]
fn find_word<W>(words: &[W], mask: W, end: End) -> Option<usize>
where
    W: Copy + Default + PartialEq + std::ops::BitOr<Output = W> + std::ops::BitAnd<Output = W>,
{
    const STEP: usize = 128;
    let set = |word: &W| *word & mask != W::default();
    // Folding a whole block has no early exit, so it vectorises.
    let any = |block: &[W]| set(&block.iter().fold(W::default(), |all, &word| all | word));
    let mut blocks = words.chunks(STEP).enumerate();
    let (nth, block) = loop {
        let (nth, block) = if end == End::Left { blocks.next() } else { blocks.next_back() }?;
        if any(block) {
            break (nth, block);
        }
    };
    let at =
        if end == End::Left { block.iter().position(set) } else { block.iter().rposition(set) };
    Some(nth * STEP + at?)
}

fn find_nonzero(cpu: Cpu, sample_type: SampleType, bytes: &[u8], end: End) -> Option<usize> {
    use bytemuck::cast_slice;
    // The mask of a float leaves out its sign.
    match sample_type {
        SampleType::F16 => {
            dispatch!(cpu, _ => find_word::<u16>(cast_slice(bytes), u16::MAX >> 1, end))
        }
        _ => {
            let mask = u32::MAX >> u32::from(sample_type == SampleType::F32);
            dispatch!(cpu, _ => find_word::<u32>(cast_slice(bytes), mask, end))
        }
    }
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

    pub(crate) fn nonzero_bounds(self, names: &[&str]) -> Result<Option<Rect>> {
        names.iter().try_for_each(|name| self.channel(name.as_bytes()).map(drop))?;
        let named = |channel: &&Channel| {
            names.is_empty() || names.iter().any(|name| channel.name() == name)
        };
        let each = self.bounds_of_each(&self.channels.iter().filter(named).collect::<Vec<_>>());
        let bounds = each.into_iter().fold(Rect::default(), Rect::union);
        Ok((!bounds.is_empty()).then(|| self.fitted(bounds)))
    }

    /// The rectangle around the samples of each channel that are not zero. It is empty if none is.
    fn bounds_of_each(self, channels: &[&Channel]) -> Vec<Rect> {
        let bounds = Mutex::new(vec![Rect::default(); channels.len()]);
        let pixel_bytes: usize = channels.iter().map(|channel| channel.sample_type().size()).sum();
        let workers = parallel::workers(self.rect.area().saturating_mul(pixel_bytes) / TASK_BYTES);
        let share =
            self.rect.height().div_ceil(workers).max(parallel::band_height(self.rect.width()));
        let tasks = channels.iter().enumerate().flat_map(|(nth, &channel)| {
            let (xs, ys) = self.grid(channel);
            ys.clone()
                .step_by(share)
                .map(move |top| (nth, channel, xs.clone(), top..ys.end.min(top + share)))
        });
        parallel::for_each(
            tasks.clone().count().min(workers),
            tasks,
            |(nth, channel, columns, rows)| {
                let sample_type = channel.sample_type();
                let size = channel.sample_type().size();
                let cpu = Cpu::new();
                let found = search(columns.len(), rows, |y, xs, end| {
                    let bytes = &channel.row(y)
                        [(columns.start + xs.start) * size..(columns.start + xs.end) * size];
                    Some(xs.start + find_nonzero(cpu, sample_type, bytes, end)?)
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

/// The smallest rectangle around the pixels that have samples.
pub(crate) fn deep_bounds(layer: &DeepLayer) -> Option<Rect> {
    let (xs, ys) = search(layer.width(), 0..layer.height(), |y, mut xs, end| {
        let offsets = &layer.offsets()[y * layer.width()..];
        let has_samples = |&x: &usize| offsets[x] < offsets[x + 1];
        if end == End::Left { xs.find(has_samples) } else { xs.rfind(has_samples) }
    })?;
    Some(layer.rect().part(xs, ys))
}

impl Part {
    /// The bounds that an automatic crop keeps of each of these channels. They may be empty.
    pub(crate) fn content_bounds(&self, channels: &[usize]) -> Vec<Rect> {
        match self {
            Part::Flat(layer) => {
                let chosen: Vec<_> = channels.iter().map(|&at| &layer.channels()[at]).collect();
                layer.as_region().bounds_of_each(&chosen)
            }
            Part::Deep(layer) => vec![layer.sample_bounds().unwrap_or_default(); channels.len()],
        }
    }
}

impl Rewrite<'_> {
    /// The same for the planned pixels, given the ascending indices of some channels for each part.
    pub(crate) fn content_bounds(&self, chosen: &[Vec<usize>]) -> Result<Vec<Vec<Rect>>> {
        let mut demands = Vec::new();
        let mut parts = Vec::new();
        for (index, (recipe, channels)) in self.recipes().zip(chosen).enumerate() {
            let header = &recipe.header;
            let names: Vec<_> =
                channels.iter().map(|&at| header.channels()[at].name.clone()).collect();
            let needed = match header.is_deep() {
                _ if names.is_empty() => continue,
                true => recipe.sample_counts()?,
                false => recipe.with_only(&names)?,
            };
            demands
                .push(Demand::new(&[&needed], Level::FULL, header.data_window())?.in_line_order());
            parts.push(index);
        }
        let mut bounds: Vec<_> =
            chosen.iter().map(|channels| vec![Rect::default(); channels.len()]).collect();
        Pass::new(&demands)?.run(
            |piece| {
                let all: Vec<usize> = (0..chosen[parts[piece.demand]].len()).collect();
                Ok(piece.parts[0].content_bounds(&all))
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
    use crate::base::simd::every_cpu;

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
