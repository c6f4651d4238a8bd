//! Making deep pixels tidy.
//!
//! A pixel is tidy when its samples ascend and do not overlap. To get there, volumes are split at every depth
//! where another sample starts or ends, and pieces with the same extent are merged.

use std::ops::Range;

use super::fog::Fog;
use super::samples::{INTEGER, SampleLayout};
use crate::base::error::Result;
use crate::base::limits::within;
use crate::base::memory::reserve;
use crate::base::parallel::{self, Concurrency, Pool};
use crate::image::DeepLayer;
use crate::pixels::sample::{Sample, SampleType};

/// Where up to this many volumes overlap, they are split and merged piece by piece. The pieces grow with their
/// square, so where more overlap, a [`Fog`] sums them.
const FEW_VOLUMES: usize = 8;

/// For messages.
const PIECES: &str = "bytes for the pieces of a deep pixel";

/// The front, the back and the index of a sample.
pub(super) type Extent = (f32, f32, usize);

/// One worker's scratch. Samples lie one after another, each with a value per channel.
#[derive(Default)]
struct Tidier {
    samples: Vec<f32>,
    tidy: Vec<f32>,
    piece: Vec<f32>,
    order: Vec<Extent>,
    /// The volumes that reach past the current depth, unless they are in the fog.
    open: Vec<Extent>,
    fog: Fog,
}

fn is_volume(&(front, back, _): &Extent) -> bool {
    back > front
}

impl Tidier {
    fn tidy(
        &mut self,
        layer: &DeepLayer,
        layout: &SampleLayout,
        range: Range<usize>,
        memory_limit: u64,
    ) -> Result<&[f32]> {
        let Self { samples, order, .. } = self;
        let size = layout.treatments.len();
        // The samples as floats, each with its extent and up to two pieces.
        let bytes = (range.len() as u64)
            .saturating_mul((size_of::<Extent>() + 3 * size * size_of::<f32>()) as u64);
        within(bytes, memory_limit, PIECES)?;
        samples.clear();
        order.clear();
        reserve(samples, range.len().saturating_mul(size))?;
        reserve(order, range.len())?;
        for at in range {
            samples.extend(layer.channels().iter().zip(&layout.treatments).map(
                |(channel, &treatment)| {
                    let kept_as =
                        if treatment == INTEGER { SampleType::U32 } else { SampleType::F32 };
                    f32::from_bits(channel.sample::<Sample>(at, 0).bits_as(kept_as))
                },
            ));
        }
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
            return Ok(&self.samples);
        }
        order.sort_unstable_by(|a, b| {
            a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2))
        });
        if !self.sweep(layout, false)? {
            let volumes = self.order.iter().filter(|extent| is_volume(extent)).count();
            within(bytes.saturating_add(Fog::bytes_for(volumes, size)), memory_limit, PIECES)?;
            self.fog.restart(volumes, size)?;
            self.sweep(layout, true)?;
        }
        Ok(&self.tidy)
    }

    /// Goes from depth to depth through the sorted samples. At each, the points make one sample and the open
    /// volumes another. Without the fog, it gives up and returns `false` where too many overlap.
    fn sweep(&mut self, layout: &SampleLayout, uses_fog: bool) -> Result<bool> {
        let Self { samples, tidy, piece, order, open, fog } = self;
        let size = layout.treatments.len();
        let sample = |at: usize| &samples[at * size..][..size];
        tidy.clear();
        open.clear();
        piece.resize(size, 0.0);
        // Each sample starts and ends at most one stretch of depth.
        reserve(tidy, samples.len().saturating_mul(2))?;
        let mut merge_pieces = |members: &[Extent], extent, tidy: &mut Vec<f32>| {
            let start = tidy.len();
            for &(.., at) in members {
                layout.split(sample(at), extent, piece);
                if tidy.len() == start {
                    tidy.extend_from_slice(piece)
                } else {
                    layout.merge(&mut tidy[start..], piece)
                }
            }
        };
        let mut rest = &order[..];
        let mut depth = order[0].0;
        loop {
            let here;
            (here, rest) = rest.split_at(
                rest.iter().take_while(|sample| sample.0.total_cmp(&depth).is_eq()).count(),
            );
            let (points, volumes) =
                here.split_at(here.iter().position(is_volume).unwrap_or(here.len()));
            for together in points.chunk_by(|_, _| layout.merge_points) {
                merge_pieces(together, (depth, depth), tidy);
            }
            match uses_fog {
                true => {
                    volumes.iter().for_each(|&volume| fog.add(layout, volume, sample(volume.2)))
                }
                false if open.len() + volumes.len() > FEW_VOLUMES => return Ok(false),
                false => open.extend(volumes),
            }
            let ends = open.iter().map(|&(_, back, _)| back).chain(fog.nearest_end());
            let Some(next) = ends.chain(rest.first().map(|sample| sample.0)).min_by(f32::total_cmp)
            else {
                return Ok(true);
            };
            // A few volumes give the same whatever else the pixel holds, and one without an end has no density.
            if fog.len() > FEW_VOLUMES && depth.is_finite() && next.is_finite() {
                fog.push_sample(layout, (depth, next), samples, tidy);
            } else if uses_fog {
                merge_pieces(&fog.volumes()?, (depth, next), tidy);
            } else {
                merge_pieces(open, (depth, next), tidy);
            }
            open.retain(|&(_, back, _)| back > next);
            fog.remove_those_ending_at(next);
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
        memory_limit: u64,
        digest: impl Fn(&[f32], &mut R) -> Result<()> + Sync,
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
                    let range = self.sample_range(x, y);
                    digest(tidier.tidy(self, layout, range, memory_limit)?, &mut row)?;
                }
                Ok((y, row))
            },
            |(y, row)| deliver(y, row),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::geometry::Rect;
    use crate::base::random::Random;
    use crate::image::Channel;
    use crate::ops::deep::samples::{MERGES, Points};

    /// One pixel, with the channels `A`, `R`, `Z` and `ZBack`.
    fn pixel(samples: &[[f32; 4]]) -> (DeepLayer, SampleLayout) {
        let channels = ["A", "R", "Z", "ZBack"].into_iter().enumerate().map(|(at, name)| {
            let values: Vec<f32> = samples.iter().map(|sample| sample[at]).collect();
            Channel::new(name, samples.len(), 1, values).unwrap()
        });
        let layer =
            DeepLayer::new(Rect::from_size(1, 1), &[samples.len() as u32], channels).unwrap();
        let layout = SampleLayout::new(layer.header(), Points::Merged);
        (layer, layout)
    }

    fn tidied(samples: &[[f32; 4]]) -> Vec<[f32; 4]> {
        let (layer, layout) = pixel(samples);
        let mut tidier = Tidier::default();
        tidier.tidy(&layer, &layout, 0..samples.len(), u64::MAX).unwrap().as_chunks().0.to_vec()
    }

    /// Splits every volume at every depth, and merges the pieces one by one.
    fn naive(volumes: &[[f32; 4]]) -> Vec<[f32; 4]> {
        let (_, layout) = pixel(volumes);
        let mut depths: Vec<f32> =
            volumes.iter().flat_map(|volume| [volume[2], volume[3]]).collect();
        depths.sort_by(f32::total_cmp);
        depths.dedup();
        let between = |pair: &[f32]| {
            let covering =
                volumes.iter().filter(|volume| volume[2] <= pair[0] && pair[1] <= volume[3]);
            let pieces = covering.map(|volume| {
                let mut piece = [0.0; 4];
                layout.split(volume, (pair[0], pair[1]), &mut piece);
                piece
            });
            pieces.reduce(|mut merged, piece| {
                layout.merge(&mut merged, &piece);
                merged
            })
        };
        depths.windows(2).filter_map(between).collect()
    }

    #[test]
    fn many_volumes_give_what_merging_their_pieces_does() {
        for seed in 0..100 {
            let random = &mut Random(seed);
            let mut volumes: Vec<_> = (0..20 + random.below(80))
                .map(|_| {
                    let alpha = random.pick(&[0.0, 1e-12, 1e-3, 0.01, 0.1]);
                    let front = random.below(50) as f32 - 20.0;
                    [
                        alpha,
                        random.below(100) as f32 / 50.0,
                        front,
                        front + 1.0 + random.below(60) as f32,
                    ]
                })
                .collect();
            // Two that are opaque, two without an end, and a dense one that ends before the others.
            volumes[0][0] = 1.0;
            volumes[1][0] = 1.0;
            volumes[2][3] = f32::INFINITY;
            volumes[3][3] = f32::INFINITY;
            volumes[4] = [0.9, 1e9, -1e-20, 1e-20];
            let (found, expected) = (tidied(&volumes), naive(&volumes));
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.as_flattened().iter().zip(expected.as_flattened()) {
                let is_close =
                    found == expected || (found - expected).abs() <= 1e-4 * expected.abs();
                assert!(is_close, "seed {seed}: {found} against {expected}");
            }
        }
    }

    #[test]
    fn a_crowd_of_volumes_changes_nothing_in_front_of_it() {
        let front = [0.0, 0.0, 1.0].map(|red| [1.0, red, 1.0, 2.0]);
        let crowd = [[0.1, 0.1, 100.0, 200.0]; FEW_VOLUMES + 1];
        assert_eq!(tidied(&[&front[..], &crowd].concat())[0], [1.0, 0.5, 1.0, 2.0]);
    }

    #[test]
    fn the_merges_of_pieces_do_not_grow_with_the_square_of_the_volumes() {
        for count in [300, 3000] {
            let volumes: Vec<_> = (0..count).map(|nth| [0.001, 0.5, nth as f32, 1e4]).collect();
            MERGES.set(0);
            assert_eq!(tidied(&volumes).len(), count);
            assert!((1..count).contains(&MERGES.get()), "{} for {count}", MERGES.get());
        }
    }
}
