//! Adding up the differences between the samples of two bands.

use crate::base::error::Result;
use crate::base::memory::zeroed;
use crate::base::text::Text;
use crate::image::floats::BLOCK;
use crate::image::{Channel, Part};
use crate::ops::measure::difference::{distances, have_the_same_row};

/// Two channels that are compared.
pub(super) struct ChannelPair {
    pub names: [Text; 2],
    pub tolerance: f64,
    pub is_colour: bool,
}

/// The differences in some samples of a channel.
#[derive(Clone, Copy, Default)]
pub(super) struct ChannelTally {
    pub max: f32,
    pub sum_of_squares: f64,
    pub differing: u64,
    pub samples: u64,
}

impl ChannelTally {
    /// Of two channels of one size. `marks` gets the pixels that differ.
    fn of(a: &Channel, b: &Channel, tolerance: f64, marks: &mut Marks) -> Self {
        let mut tally = Self { samples: (a.width() * a.height()) as u64, ..Self::default() };
        let mut block = [0f32; BLOCK];
        for y in (0..a.height()).filter(|&y| !have_the_same_row(a, b, y)) {
            for x in (0..a.width()).step_by(BLOCK) {
                let gaps = &mut block[..BLOCK.min(a.width() - x)];
                distances(a, b, x, y, gaps);
                // The bits of floats that are not negative sort like their values.
                let max = f32::from_bits(gaps.iter().fold(0, |max, gap| max.max(gap.to_bits())));
                tally.max = tally.max.max(max);
                tally.sum_of_squares += gaps.iter().map(|&gap| f64::from(gap).powi(2)).sum::<f64>();
                if f64::from(max) > tolerance {
                    let beyond = gaps.iter().map(|&gap| f64::from(gap) > tolerance);
                    tally.differing += beyond.clone().filter(|&is_beyond| is_beyond).count() as u64;
                    marks.set(a.info.sampling, (x, y), beyond);
                }
            }
        }
        tally
    }

    pub fn add(&mut self, other: Self) {
        self.max = self.max.max(other.max);
        self.sum_of_squares += other.sum_of_squares;
        self.differing += other.differing;
        self.samples += other.samples;
    }

    pub fn rms(&self) -> f64 {
        (self.sum_of_squares / self.samples.max(1) as f64).sqrt()
    }
}

/// A byte for each pixel of a band, which is 1 if that differs in any channel.
struct Marks {
    width: usize,
    bytes: Vec<u8>,
}

impl Marks {
    /// Marks the pixels that some samples cover, from column `x` of row `y` of their channel on.
    fn set(
        &mut self,
        (across, down): (usize, usize),
        (x, y): (usize, usize),
        differs: impl Iterator<Item = bool> + Clone,
    ) {
        for row in self.bytes.chunks_mut(self.width).skip(y * down).take(down) {
            let row = &mut row[x * across..];
            // Apart, since only this loop vectorises.
            if across == 1 {
                row.iter_mut()
                    .zip(differs.clone())
                    .for_each(|(mark, differs)| *mark |= u8::from(differs));
            } else {
                let covered = row.chunks_mut(across).zip(differs.clone());
                covered.filter(|&(_, differs)| differs).for_each(|(marks, _)| marks.fill(1));
            }
        }
    }
}

/// The differences in some pixels of two parts.
#[derive(Clone, Default)]
pub(super) struct PartTally {
    /// One for each pair of channels.
    pub channels: Vec<ChannelTally>,
    pub differing_pixels: u64,
    pub pixels: u64,
}

impl PartTally {
    pub fn empty(pairs: &[ChannelPair]) -> Self {
        Self { channels: vec![ChannelTally::default(); pairs.len()], ..Self::default() }
    }

    /// Of two bands of one rectangle, or `None` if deep pixels have other numbers of samples.
    pub fn of(a: &Part, b: &Part, pairs: &[ChannelPair]) -> Result<Option<Self>> {
        if a.as_band().offsets != b.as_band().offsets {
            return Ok(None);
        }
        // That of the band's rectangle or, if it is deep, of its samples.
        let first = &a.data().channels[0];
        let (across, down) = first.info.sampling;
        let (width, height) = (first.width() * across, first.height() * down);
        let mut marks = Marks { width, bytes: zeroed(width * height)? };
        let mut channels = Vec::with_capacity(pairs.len());
        for ChannelPair { names: [ours, theirs], tolerance, .. } in pairs {
            let ours = a.data().channel(ours.as_bytes())?;
            let theirs = b.data().channel(theirs.as_bytes())?;
            channels.push(ChannelTally::of(ours, theirs, *tolerance, &mut marks));
        }
        let differing_pixels = marks.bytes.iter().map(|&mark| u64::from(mark)).sum();
        Ok(Some(Self { channels, differing_pixels, pixels: marks.bytes.len() as u64 }))
    }

    pub fn add(mut self, other: Self) -> Self {
        self.channels.iter_mut().zip(other.channels).for_each(|(all, own)| all.add(own));
        self.differing_pixels += other.differing_pixels;
        self.pixels += other.pixels;
        self
    }
}
