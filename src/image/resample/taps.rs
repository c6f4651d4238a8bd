//! Which old samples each new one takes, along one axis.

use std::borrow::Cow;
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
    /// See [`mirrored`](Self::mirrored).
    are_mirrored: Vec<bool>,
    most: usize,
    /// See [`plain_mean`](Self::plain_mean).
    are_plain_means: bool,
}

impl Taps {
    pub(super) fn new() -> Self {
        Self {
            all: Vec::new(),
            starts: vec![0],
            nearest: Vec::new(),
            are_mirrored: Vec::new(),
            most: 0,
            are_plain_means: true,
        }
    }

    /// Adds the next new sample.
    pub(super) fn push(&mut self, taps: impl IntoIterator<Item = Tap>, nearest: usize) {
        let start = self.all.len();
        self.all.extend(taps);
        let own = &self.all[start..];
        let is_next = |(index, tap): (usize, &Tap)| {
            (tap.index as usize, tap.weight) == (index, 1.0 / own.len() as f32)
        };
        self.are_plain_means &=
            (self.len() == 0 || own.len() == self.most) && (start..).zip(own).all(is_next);
        let are_neighbours = own.windows(2).all(|pair| pair[0].index + 1 == pair[1].index);
        let is_symmetric = own.iter().zip(own.iter().rev()).all(|(a, b)| a.weight == b.weight);
        self.are_mirrored
            .push(are_neighbours && is_symmetric && !own.is_empty() && own.len().is_multiple_of(2));
        self.most = self.most.max(own.len());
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

    /// The first half of a new sample's taps, if the second half follows on without a gap and has the same weights
    /// backwards, as when shrinking by an even number. Adding each such pair first saves half of the products.
    #[inline(always)]
    pub fn mirrored(&self, at: usize) -> Option<&[Tap]> {
        let taps = self.of(at);
        self.are_mirrored[at].then_some(&taps[..taps.len() / 2])
    }

    pub fn nearest(&self) -> &[u32] {
        &self.nearest
    }

    /// Those of some of the new samples, with the old ones counted from `first`. They are summed just as they are
    /// here, so that a result does not depend on the band that it is in.
    pub fn cut(&self, new: Range<usize>, first: usize) -> Cow<'_, Self> {
        if new.len() == self.len() && first == 0 {
            return Cow::Borrowed(self);
        }
        let (start, end) = (self.starts[new.start], self.starts[new.end]);
        let are_plain_means = self.are_plain_means && first == start;
        let first = first as u32;
        let moved = |tap: &Tap| Tap { index: tap.index - first, ..*tap };
        Cow::Owned(Self {
            all: self.all[start..end].iter().map(moved).collect(),
            starts: self.starts[new.start..=new.end].iter().map(|at| at - start).collect(),
            are_mirrored: self.are_mirrored[new.clone()].to_vec(),
            nearest: self.nearest[new].iter().map(|index| index - first).collect(),
            most: self.most,
            are_plain_means,
        })
    }

    /// The most that a new sample has.
    pub(super) fn most(&self) -> usize {
        self.most
    }

    /// If each new sample is the plain mean of the next few old ones, from the first on, how many those are.
    pub(super) fn plain_mean(&self) -> Option<usize> {
        self.are_plain_means.then_some(self.most)
    }
}
