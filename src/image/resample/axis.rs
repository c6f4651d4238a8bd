//! Where new samples lie among old ones, along one axis.
//!
//! Positions count old samples, of which number `j` reaches from `j` to `j + 1`. The part of them that a new
//! sample covers is its footprint. A box weights each old sample by how much of it lies there, so it keeps the mean:
//!
//! ```text
//! 5 old   |   0   |   1   |   2   |   3   |   4   |
//! 2 new   |  2/5     2/5   1/5|1/5   2/5     2/5  |
//! ```
//!
//! The other filters weight it by the distance between the centres.

use std::ops::Range;

use super::taps::{Tap, Taps};
use crate::pixels::filter::{Filter, Wrap};

/// A weight below this is what rounding has left of zero, as where a sinc crosses it.
const NEGLIGIBLE: f64 = 1e-9;

/// What a filter finds beyond the first and the last sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Edge {
    Wrap(Wrap),
    /// Nothing. The samples that are there share all the weight.
    Cut,
    /// The same, but a new sample is as faint as its footprint is empty, since beyond a data window all is clear.
    Clear,
    /// The mirror image about the outermost centres, which lie on a pole or on the rim of a cube's face.
    Fold,
    /// The other side. The first and the last sample are the same meridian of a latitude-longitude map.
    Seam,
}

/// The extent of the display window before and after, which gives the scale and the place of everything.
pub(crate) struct Frames {
    pub old: Range<i64>,
    pub new: Range<i64>,
}

impl Frames {
    /// The new pixels that cover any of these old ones.
    pub fn covering(&self, old: Range<i64>) -> Range<i64> {
        let (from, to) = (i128::from(length(&self.old)), i128::from(length(&self.new)));
        let scaled = |at: i64| i128::from(at - self.old.start) * to;
        let start = scaled(old.start).div_euclid(from);
        let end = (scaled(old.end) + from - 1).div_euclid(from);
        self.new.start + start as i64..self.new.start + end as i64
    }
}

fn length(range: &Range<i64>) -> i64 {
    range.end - range.start
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    filter: Filter,
    edge: Edge,
    /// The old and the new samples of one face.
    from: usize,
    to: usize,
    /// How many faces follow each other. Each is filtered on its own.
    faces: usize,
    /// The footprint of new sample `i` starts at `(offset + i * step) / divisor`. Dividing last keeps a whole
    /// position whole.
    offset: f64,
    step: f64,
    divisor: f64,
}

impl Axis {
    /// From the pixels of one data window to those of another, as their frames are mapped to each other.
    pub fn in_frames(filter: Filter, frames: &Frames, old: Range<i64>, new: Range<i64>) -> Self {
        let (step, divisor) = (length(&frames.old), length(&frames.new));
        let offset = i128::from(frames.old.start - old.start) * i128::from(divisor)
            + i128::from(new.start - frames.new.start) * i128::from(step);
        Self {
            // At its own size, even a filter that blurs must leave an image alone.
            filter: if step == divisor { Filter::Box } else { filter },
            edge: Edge::Clear,
            from: length(&old) as usize,
            to: length(&new) as usize,
            faces: 1,
            offset: offset as f64,
            step: step as f64,
            divisor: divisor as f64,
        }
    }

    /// From all of some samples to all of others, whose outer edges coincide.
    pub fn edge_to_edge(filter: Filter, from: usize, to: usize, edge: Edge) -> Self {
        let frames = Frames { old: 0..from as i64, new: 0..to as i64 };
        Self { edge, ..Self::in_frames(filter, &frames, frames.old.clone(), frames.new.clone()) }
    }

    /// The same where their outermost centres coincide, as in environment maps.
    pub fn centre_to_centre(filter: Filter, from: usize, to: usize, edge: Edge) -> Self {
        if from == 1 || to == 1 {
            return Self::edge_to_edge(Filter::Box, from, to, Edge::Cut);
        }
        let (step, divisor) = ((from - 1) as f64, (to - 1) as f64);
        let offset = (divisor - step) / 2.0;
        Self { offset, step, divisor, ..Self::edge_to_edge(filter, from, to, edge) }
    }

    pub fn with_faces(self, faces: usize) -> Self {
        Self { faces, ..self }
    }

    /// The same for a channel with a sample at every `sampling`th pixel. That sample lies on the centre of the
    /// first of them, and so its footprint may reach beyond the window.
    pub fn sampled(&self, sampling: usize) -> Self {
        if sampling == 1 {
            return self.clone();
        }
        let shift = (self.step - self.divisor) / 2.0;
        Self {
            edge: Edge::Cut,
            from: (self.from / sampling).max(1),
            to: (self.to / sampling).max(1),
            offset: (self.offset + shift) / sampling as f64 - shift,
            ..*self
        }
    }

    /// How many old samples go into a new one, if that is larger.
    pub fn shrinkage(&self) -> f64 {
        (self.step / self.divisor).max(1.0)
    }

    /// The old samples that it takes to make some new ones. There is at least one.
    pub fn reach(&self, new: Range<usize>) -> Range<usize> {
        let (first_face, first) = self.locate(new.start);
        let (last_face, last) = self.locate(new.end - 1);
        let (mut start, mut end) = (self.span(first).start, self.span(last).end);
        let count = self.from as i64;
        let leaves = start < 0 || end > count;
        match self.edge {
            Edge::Seam => return 0..self.from,
            Edge::Wrap(Wrap::Periodic) if leaves => return 0..self.from,
            // What is mirrored falls on the samples inside, or one beside them.
            Edge::Wrap(Wrap::Mirror) | Edge::Fold => (start, end) = (start - 1, end + 1),
            _ => {}
        }
        first_face + start.clamp(0, count - 1) as usize..last_face + end.clamp(1, count) as usize
    }

    /// The taps of some new samples, with the old ones counted from `first`.
    pub fn taps(&self, new: Range<usize>, first: usize) -> Taps {
        let mut taps = Taps::new();
        let (mut shares, mut known) = (Vec::new(), Vec::new());
        for (face, at) in new.map(|at| self.locate(at)) {
            let scale = self.weigh(at, &mut shares, &mut known);
            let to_tap = |&(index, weight, is_inside): &(usize, f64, bool)| Tap {
                index: (face + index - first) as u32,
                weight: (weight * scale) as f32,
                is_inside,
            };
            let nearest = self.nearest(at).clamp(0, self.from as i64 - 1) as usize;
            taps.push(shares.iter().map(to_tap), face + nearest - first);
        }
        taps
    }

    /// The taps of one new sample that is the mean all round a latitude-longitude map.
    pub fn all_round(&self) -> Taps {
        let steps = (self.from - 1).max(1) as f64;
        let on_seam = |index| self.from > 1 && (index == 0 || index == self.from - 1);
        let tap = |index| Tap {
            index: index as u32,
            weight: (if on_seam(index) { 0.5 } else { 1.0 } / steps) as f32,
            is_inside: false,
        };
        let mut taps = Taps::new();
        taps.push((0..self.from).map(tap), 0);
        taps
    }

    /// The first old sample of a new one's face, and its place in that. Those after the last face repeat its end.
    fn locate(&self, at: usize) -> (usize, usize) {
        let face = (at / self.to).min(self.faces - 1);
        let place = (at - face * self.to).min(self.to - 1);
        // Both sides of a seam are made alike, so that they have the same bits.
        let is_other_side = self.edge == Edge::Seam && place == self.to - 1;
        (face * self.from, if is_other_side { 0 } else { place })
    }

    fn footprint(&self, at: usize) -> (f64, f64) {
        let start = |at: usize| (self.offset + at as f64 * self.step) / self.divisor;
        (start(at), start(at + 1))
    }

    /// The old sample at a new one's centre, or else the one before that.
    fn nearest(&self, at: usize) -> i64 {
        let (left, right) = self.footprint(at);
        left.midpoint(right).ceil() as i64 - 1
    }

    /// The old samples under the filter, as if they went on beyond the edges.
    fn span(&self, at: usize) -> Range<i64> {
        let (mut left, mut right) = self.footprint(at);
        if self.filter != Filter::Box {
            let centre = left.midpoint(right);
            let reach = self.filter.radius() * self.shrinkage() - 0.5;
            (left, right) = (centre - reach, centre + reach);
        }
        left.floor() as i64..right.ceil() as i64
    }

    /// Lists the old samples of a new one, each with its weight and whether it lies inside. Returns what the
    /// weights are to be multiplied by.
    ///
    /// `known` has the distances and weights of the sample before. At a whole ratio they repeat, which spares the sines.
    fn weigh(
        &self,
        at: usize,
        shares: &mut Vec<(usize, f64, bool)>,
        known: &mut Vec<(f64, f64)>,
    ) -> f64 {
        let (left, right) = self.footprint(at);
        let nearest = self.nearest(at);
        let count = self.from as i64;
        let mut span = self.span(at);
        if matches!(self.edge, Edge::Cut | Edge::Clear) {
            span = span.start.max(0)..span.end.min(count);
        }

        shares.clear();
        let mut total = 0.0;
        known.resize(span.clone().count(), (f64::NAN, 0.0));
        for (old, known) in span.zip(known) {
            let centre = old as f64 + 0.5;
            let weight = match self.filter {
                Filter::Box => right.min(centre + 0.5) - left.max(centre - 0.5),
                filter => {
                    let distance = centre - left.midpoint(right);
                    if distance != known.0 {
                        *known = (distance, filter.weight(distance / self.shrinkage()));
                    }
                    known.1
                }
            };
            if weight.abs() < NEGLIGIBLE {
                continue;
            }
            total += weight;
            let is_inside = (left < centre && centre <= right) || old == nearest;
            match self.wrapped(old) {
                Some(0) if self.edge == Edge::Seam => {
                    shares.extend([0, self.from - 1].map(|side| (side, weight / 2.0, is_inside)));
                }
                index => shares.extend(index.map(|index| (index, weight, is_inside))),
            }
        }

        let filled = match self.edge {
            Edge::Clear => (right.min(count as f64) - left.max(0.0)) / (right - left),
            _ => 1.0,
        };
        if filled <= 0.0 {
            shares.clear();
        } else if total < NEGLIGIBLE {
            *shares = vec![(nearest.clamp(0, count - 1) as usize, 1.0, true)];
            total = 1.0;
        }
        filled / total
    }

    /// The old sample that stands for a position, unless that is black.
    fn wrapped(&self, old: i64) -> Option<usize> {
        let count = self.from as i64;
        let index = match self.edge {
            Edge::Wrap(Wrap::Black) => Some(old).filter(|old| (0..count).contains(old))?,
            Edge::Wrap(Wrap::Clamp) | Edge::Cut | Edge::Clear => old.clamp(0, count - 1),
            Edge::Wrap(Wrap::Periodic) => old.rem_euclid(count),
            Edge::Seam => old.rem_euclid(count - 1),
            Edge::Wrap(Wrap::Mirror) => {
                let phase = old.rem_euclid(2 * count);
                phase.min(2 * count - 1 - phase)
            }
            Edge::Fold => {
                let phase = old.rem_euclid(2 * (count - 1));
                phase.min(2 * (count - 1) - phase)
            }
        };
        Some(index as usize)
    }
}
