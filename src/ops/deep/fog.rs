//! The sum of many overlapping volumes, as they start and end.
//!
//! Merging pieces adds their optical depths, and the light that they give off. For a uniform volume both grow in
//! proportion to a piece's thickness. So the sums of the volumes' densities give any merged sample at once, without
//! making the pieces.
//!
//! Taking a volume that ends away from a running sum would leave the rounding errors of a dense one to drown
//! a thin one. The volumes are therefore the leaves of a binary tree, in which each node is the sum of its two
//! children, and the sums above a leaf are worked out anew when it changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::samples::{SampleLayout, Treatment, opacity};
use super::sweep::Extent;
use crate::base::error::Result;
use crate::base::memory::{reserve, with_capacity};

/// One channel of some volumes.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// Of those that are not opaque, per unit of depth: for an alpha the optical depth, for a colour the light.
    density: f64,
    /// Of the opaque ones: for an alpha their number, for a colour the sum of their values.
    opaque: f64,
}

/// The root is node 1, and the children of node `n` are `2n` and `2n + 1`.
#[derive(Default)]
pub(super) struct Fog {
    /// For each node, one for each channel.
    sums: Vec<Sum>,
    /// For each node, the density of its densest volume and the index of that sample, if it has a volume.
    densest: Vec<Option<(f64, usize)>>,
    channels: usize,
    /// Those that have been added, in the order of their leaves.
    added: Vec<Extent>,
    /// Of those that are still there: the key of the end, and the place in `added`.
    ends: BinaryHeap<Reverse<(i32, usize)>>,
}

/// An integer that sorts as the depth does.
fn key_of(depth: f32) -> i32 {
    let bits = depth.to_bits().cast_signed();
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

/// The optical depth of a volume that is not opaque, for each unit of its alpha.
fn depth_per_alpha(alpha: f64) -> f64 {
    if alpha == 0.0 { 1.0 } else { -(-alpha).ln_1p() / alpha }
}

impl Fog {
    /// About what it takes for this many volumes.
    pub fn bytes_for(volumes: usize, channels: usize) -> u64 {
        const BESIDES_SUMS: usize = 80;
        (volumes as u64).saturating_mul((2 * channels * size_of::<Sum>() + BESIDES_SUMS) as u64)
    }

    /// Empties it, and makes room for this many volumes in all.
    pub fn restart(&mut self, volumes: usize, channels: usize) -> Result<()> {
        let nodes = 2 * volumes;
        self.channels = channels;
        self.sums.clear();
        self.densest.clear();
        self.added.clear();
        reserve(&mut self.sums, nodes.saturating_mul(channels))?;
        reserve(&mut self.densest, nodes)?;
        reserve(&mut self.added, volumes)?;
        self.sums.resize(nodes * channels, Sum::default());
        self.densest.resize(nodes, None);
        self.ends = with_capacity(volumes)?.into();
        Ok(())
    }

    /// The number of volumes that are there.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Those volumes, in the order in which they were added.
    pub fn volumes(&self) -> Result<Vec<Extent>> {
        let mut places = with_capacity(self.len())?;
        places.extend(self.ends.iter().map(|&Reverse((_, place))| place));
        places.sort_unstable();
        let mut volumes = with_capacity(self.len())?;
        volumes.extend(places.into_iter().map(|place| self.added[place]));
        Ok(volumes)
    }

    pub fn nearest_end(&self) -> Option<f32> {
        self.ends.peek().map(|&Reverse((_, place))| self.added[place].1)
    }

    pub fn add(&mut self, layout: &SampleLayout, volume: Extent, sample: &[f32]) {
        let (front, back, index) = volume;
        let thickness = f64::from(back) - f64::from(front);
        let sum_of = |value: f32, alpha: f32| match alpha >= 1.0 {
            true => Sum { density: 0.0, opaque: value.into() },
            false => {
                let density = f64::from(value) * depth_per_alpha(alpha.into()) / thickness;
                Sum { density, opaque: 0.0 }
            }
        };
        let place = self.added.len();
        let leaf = self.leaf_of(place);
        for (at, &treatment) in layout.treatments.iter().enumerate() {
            self.sums[leaf * self.channels + at] = match treatment {
                Treatment::Alpha => sum_of(opacity(sample, Some(at)), opacity(sample, Some(at))),
                Treatment::Colour(alpha) => sum_of(sample[at], opacity(sample, alpha)),
                _ => Sum::default(),
            };
        }
        let alpha = opacity(sample, layout.alpha);
        let density = if alpha >= 1.0 { f64::INFINITY } else { sum_of(alpha, alpha).density };
        self.densest[leaf] = Some((density, index));
        self.added.push(volume);
        self.ends.push(Reverse((key_of(back), place)));
        self.update_above(leaf);
    }

    pub fn remove_those_ending_at(&mut self, depth: f32) {
        while let Some(&Reverse((_, place))) =
            self.ends.peek().filter(|end| end.0.0 <= key_of(depth))
        {
            self.ends.pop();
            let leaf = self.leaf_of(place);
            self.sums[leaf * self.channels..][..self.channels].fill(Sum::default());
            self.densest[leaf] = None;
            self.update_above(leaf);
        }
    }

    /// Appends the merged sample between two finite depths. The colours of opaque volumes are averaged, and the densest
    /// volume gives the ids. `samples` are those that the volumes' indices count.
    pub fn push_sample(
        &self,
        layout: &SampleLayout,
        (from, to): (f32, f32),
        samples: &[f32],
        tidy: &mut Vec<f32>,
    ) {
        let thickness = f64::from(to) - f64::from(from);
        let root = &self.sums[self.channels..][..self.channels];
        let (_, densest) = self.densest[1].expect("it has a volume");
        let alpha_of = |sum: Sum| -(-sum.density * thickness).exp_m1();
        let colour_of = |colour: Sum, alpha: Option<usize>| {
            let Some(alpha) = alpha.map(|at| root[at]) else {
                return colour.opaque / self.len() as f64;
            };
            if alpha.opaque > 0.0 {
                colour.opaque / alpha.opaque
            } else if alpha.density == 0.0 {
                colour.density * thickness
            } else {
                colour.density * alpha_of(alpha) / alpha.density
            }
        };
        tidy.extend(layout.treatments.iter().enumerate().map(|(at, &treatment)| match treatment {
            Treatment::Front => from,
            Treatment::Back => to,
            Treatment::Id(_) => samples[densest * self.channels + at],
            Treatment::Alpha if root[at].opaque > 0.0 => 1.0,
            Treatment::Alpha => alpha_of(root[at]) as f32,
            Treatment::Colour(alpha) => colour_of(root[at], alpha) as f32,
        }));
    }

    fn leaf_of(&self, place: usize) -> usize {
        self.densest.len() / 2 + place
    }

    fn update_above(&mut self, mut node: usize) {
        let channels = self.channels;
        while node > 1 {
            node /= 2;
            let (parents, children) = self.sums.split_at_mut(2 * node * channels);
            let (left, right) = children.split_at(channels);
            for ((sum, left), right) in parents[node * channels..].iter_mut().zip(left).zip(right) {
                *sum = Sum {
                    density: left.density + right.density,
                    opaque: left.opaque + right.opaque,
                };
            }
            // Of two that are as dense, the one that is stored first wins.
            let rank = |&(density, index): &(f64, usize)| (density, Reverse(index));
            self.densest[node] = match [self.densest[2 * node], self.densest[2 * node + 1]] {
                [Some(left), Some(right)] if rank(&right) > rank(&left) => Some(right),
                [left, right] => left.or(right),
            };
        }
    }
}
