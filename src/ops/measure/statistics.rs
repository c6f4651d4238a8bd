//! The range and the mean of a channel.

use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::parallel;
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::image::Channel;
use crate::image::floats::BLOCK;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::pixels::sample::SampleType;
use crate::read::Selection;

/// Sums are kept in this many lanes on every processor, so that they come out the same.
const LANES: usize = 8;

/// What a channel's samples are like. The range and the mean are those of the finite ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    min: f64,
    max: f64,
    sum: f64,
    samples: u64,
    nans: u64,
    infinities: u64,
}

impl Default for Statistics {
    fn default() -> Self {
        Self {
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            sum: 0.0,
            samples: 0,
            nans: 0,
            infinities: 0,
        }
    }
}

impl Statistics {
    /// The least finite value, if there is one.
    pub fn min(&self) -> Option<f64> {
        self.mean().map(|_| self.min)
    }

    /// The greatest finite value, if there is one.
    pub fn max(&self) -> Option<f64> {
        self.mean().map(|_| self.max)
    }

    /// The mean of the finite values, if there are any.
    pub fn mean(&self) -> Option<f64> {
        let finite = self.samples - self.nans - self.infinities;
        (finite > 0).then(|| self.sum / finite as f64)
    }

    /// The number of all samples.
    pub fn sample_count(&self) -> u64 {
        self.samples
    }

    /// The number of NaNs.
    pub fn nan_count(&self) -> u64 {
        self.nans
    }

    /// The number of infinities of either sign.
    pub fn infinity_count(&self) -> u64 {
        self.infinities
    }

    pub(crate) fn add(&mut self, other: Self) {
        (self.min, self.max, self.sum) =
            (self.min.min(other.min), self.max.max(other.max), self.sum + other.sum);
        self.samples += other.samples;
        self.nans += other.nans;
        self.infinities += other.infinities;
    }

    fn of_integers(values: &[u32]) -> Self {
        let (min, max, sum) = values.iter().fold((u32::MAX, 0, 0u64), |(min, max, sum), &value| {
            (min.min(value), max.max(value), sum + u64::from(value))
        });
        Self {
            min: min.into(),
            max: max.into(),
            sum: sum as f64,
            samples: values.len() as u64,
            ..Self::default()
        }
    }

    /// `block` is padded with NaN after the values.
    #[inline(always)]
    fn of_floats(block: &mut [f32; BLOCK], count: usize) -> Self {
        let padded = count.next_multiple_of(LANES);
        block[count..padded].fill(f32::NAN);
        let mut min = [f32::INFINITY; LANES];
        let mut max = [f32::NEG_INFINITY; LANES];
        let mut sum = [0f64; LANES];
        for values in block[..padded].as_chunks::<LANES>().0 {
            for (lane, &value) in values.iter().enumerate() {
                let finite = value.abs() < f32::INFINITY;
                min[lane] = if finite & (value < min[lane]) { value } else { min[lane] };
                max[lane] = if finite & (value > max[lane]) { value } else { max[lane] };
                sum[lane] += f64::from(if finite { value } else { 0.0 });
            }
        }
        let values = block[..count].iter();
        Self {
            min: min.into_iter().fold(f32::INFINITY, f32::min).into(),
            max: max.into_iter().fold(f32::NEG_INFINITY, f32::max).into(),
            sum: sum.iter().sum(),
            samples: count as u64,
            nans: values.clone().map(|value| u32::from(value.is_nan())).sum::<u32>().into(),
            infinities: values.map(|value| u32::from(value.is_infinite())).sum::<u32>().into(),
        }
    }
}

impl Channel {
    /// The range and the mean of the samples, and how many are not finite.
    pub fn statistics(&self) -> Statistics {
        let mut total = Statistics::default();
        let of_band = |rows: std::ops::Range<usize>| {
            let mut found = Statistics::default();
            let mut block = [0f32; BLOCK];
            for (y, x) in rows.flat_map(|y| (0..self.width()).step_by(BLOCK).map(move |x| (y, x))) {
                let count = BLOCK.min(self.width() - x);
                found.add(if self.sample_type() == SampleType::U32 {
                    Statistics::of_integers(&bytemuck::cast_slice(self.row(y))[x..x + count])
                } else {
                    self.load_samples(x, y, &mut block[..count]);
                    dispatch!(Cpu::new(), _ => Statistics::of_floats(&mut block, count))
                });
            }
            found
        };
        let bands = parallel::bands(self.width(), self.height());
        parallel::map_in_order(
            self.bytes().len() / parallel::TASK_BYTES,
            bands,
            of_band,
            |found| total.add(found),
        );
        total
    }
}

impl Selection<'_> {
    /// The statistics of each selected channel, flat or deep, in the order of the selection. The
    /// pixels are read band by band.
    ///
    /// # Errors
    /// As for [`read_part`](Self::read_part).
    pub fn read_statistics(&self) -> Result<Vec<Statistics>> {
        let selected = self.target_channels()?;
        let mut totals = vec![Statistics::default(); selected.len()];
        self.part.check_listed()?;
        let (_, rect) = self.resolve()?;
        if rect.is_empty() {
            return Ok(totals);
        }
        let demand = Demand::new(&[&Recipe::of_selection(self)?], Level::FULL, rect)?;
        Pass::new(&[demand.in_line_order()])?.run(
            |piece| {
                let of_channel = |(name, _): &(Text, _)| {
                    piece.parts[0].data().channel(name.as_bytes()).map(Channel::statistics)
                };
                selected.iter().map(of_channel).collect::<Result<Vec<_>>>()
            },
            |_, found| {
                totals.iter_mut().zip(found).for_each(|(total, piece)| total.add(piece));
                Ok(())
            },
        )?;
        Ok(totals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::simd::every_cpu;

    #[test]
    fn every_level_leaves_nan_and_infinity_out_of_the_range() {
        for cpu in every_cpu() {
            let mut block = [7.0; BLOCK];
            block[..11].copy_from_slice(&[
                1.0,
                f32::NAN,
                -2.0,
                f32::INFINITY,
                4.0,
                0.0,
                0.0,
                0.0,
                0.0,
                f32::NEG_INFINITY,
                5.0,
            ]);
            let found = dispatch!(cpu, _ => Statistics::of_floats(&mut block, 11));
            assert_eq!(
                (found.min(), found.max(), found.mean()),
                (Some(-2.0), Some(5.0), Some(1.0))
            );
            assert_eq!((found.nan_count(), found.infinity_count()), (1, 2));
        }
    }
}
