//! Which old samples each new one takes, along one axis.

use std::ops::Range;

/// One old sample's share in a new one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tap {
    pub index: u32,
    pub weight: f32,
    /// Whether the old sample lies in the new one, and is not just within the filter's reach.
    pub is_inside: bool,
}

/// The taps of some consecutive new samples.
#[derive(Clone, Debug)]
pub(crate) struct Taps {
    all: Vec<Tap>,
    /// Where those of each new sample start, and then the total.
    starts: Vec<usize>,
    /// The old sample at the centre of each, for what cannot be blended.
    nearest: Vec<u32>,
}

impl Taps {
    pub(super) fn new() -> Self {
        Self { all: Vec::new(), starts: vec![0], nearest: Vec::new() }
    }

    /// Adds the next new sample.
    pub(super) fn push(&mut self, taps: impl IntoIterator<Item = Tap>, nearest: usize) {
        self.all.extend(taps);
        self.starts.push(self.all.len());
        self.nearest.push(nearest as u32);
    }

    /// The number of new samples.
    pub fn len(&self) -> usize {
        self.nearest.len()
    }

    #[inline(always)]
    pub fn of(&self, at: usize) -> &[Tap] {
        &self.all[self.starts[at]..self.starts[at + 1]]
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &[Tap]> {
        self.starts.windows(2).map(|ends| &self.all[ends[0]..ends[1]])
    }

    pub fn nearest(&self) -> &[u32] {
        &self.nearest
    }

    /// Those of some of the new samples, with the old ones counted from `first`.
    pub fn cut(&self, new: Range<usize>, first: usize) -> Self {
        let (start, end) = (self.starts[new.start], self.starts[new.end]);
        let first = first as u32;
        let moved = |tap: &Tap| Tap { index: tap.index - first, ..*tap };
        Self {
            all: self.all[start..end].iter().map(moved).collect(),
            starts: self.starts[new.start..=new.end].iter().map(|at| at - start).collect(),
            nearest: self.nearest[new].iter().map(|index| index - first).collect(),
        }
    }

    /// The most that a new sample has.
    pub(super) fn most(&self) -> usize {
        self.iter().map(<[Tap]>::len).max().unwrap_or(0)
    }

    /// Whether each new sample is the plain mean of the next `count` old ones, from the first on.
    pub(super) fn are_means_of(&self, count: usize) -> bool {
        let is_next =
            |(index, tap): (u32, &Tap)| (tap.index, tap.weight) == (index, 1.0 / count as f32);
        self.iter().all(|taps| taps.len() == count) && (0..).zip(&self.all).all(is_next)
    }
}
