//! Going over all pixels of a layer or a view, as arrays.
//!
//! A run of each channel is converted into a [`Block`], side by side and not interleaved. A pixel is then
//! one load from each, and a loop over the block vectorises without shuffles.

use std::fmt;
use std::iter::FusedIterator;

use super::pixels::{Region, sorted_order};
use super::{Channel, Layer, View};
use crate::base::error::{Result, ensure, listing};
use crate::base::parallel;
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::pixels::sample::{Sample, SampleValue};

/// The most pixels in a block, which then stays in the first-level cache. It is a little under a power of two,
/// so that the channels of a pixel fall into different sets of that cache.
pub(super) const RUN: usize = 496;

/// Some pixels of one row, channel by channel.
#[derive(Clone)]
pub(super) struct Block<T, const N: usize>(pub Box<[[T; RUN]; N]>);

impl<T: SampleValue, const N: usize> Block<T, N> {
    pub fn new() -> Self {
        // Made on the heap at once, since hundreds of channels could overflow the stack.
        let runs = vec![[T::from_sample(Sample::default()); RUN]; N];
        Self(runs.try_into().unwrap_or_else(|_| unreachable!("there are N")))
    }

    #[inline(always)]
    pub fn pixel(&self, at: usize) -> [T; N] {
        std::array::from_fn(|channel| self.0[channel][at])
    }
}

/// Fails unless there are as many channels as a pixel has samples.
pub(super) fn check_count<'n>(
    names: impl ExactSizeIterator<Item = &'n Text>,
    samples: usize,
) -> Result<()> {
    let count = names.len();
    ensure!(
        count == samples,
        Argument,
        "pixels of {samples} samples were asked for, but there are {count} channels: {}",
        listing(names)
    );
    Ok(())
}

/// The iterator of [`View::pixels`] and [`Layer::pixels`].
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Pixels<'a, T, const N: usize> {
    region: Region<'a>,
    block: Block<T, N>,
    /// Where the block's pixels start in the region, and how many there are.
    x: usize,
    y: usize,
    length: usize,
    /// How many of them have been given out.
    taken: usize,
}

impl<'a, T: SampleValue, const N: usize> Pixels<'a, T, N> {
    /// The region has `N` channels.
    fn new(region: Region<'a>) -> Self {
        Self { region, block: Block::new(), x: 0, y: 0, length: 0, taken: 0 }
    }

    /// Moves the block on to the next pixels, if there are any.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        let width = self.region.rect.width();
        let end = self.x + self.length;
        let (x, y) = if end < width { (end, self.y) } else { (0, self.y + 1) };
        if y == self.region.rect.height() {
            return None;
        }
        (self.x, self.y) = (x, y);
        self.length = RUN.min(width - x);
        self.taken = 0;
        // It is not handed `self`, which can therefore stay in registers.
        let (left, top) = (self.region.x + x, self.region.y + y);
        load(self.region.channels, left, top, self.length, &mut *self.block.0);
        Some(())
    }

    #[inline(always)]
    fn next_with_offsets(&mut self) -> Option<(usize, usize, [T; N])> {
        if self.taken == self.length {
            self.advance()?;
        }
        let at = self.taken;
        self.taken += 1;
        Some((self.x + at, self.y, self.block.pixel(at)))
    }

    /// Has a plain loop for each block, which the compiler can vectorise.
    #[inline]
    fn fold_with_offsets<A>(
        mut self,
        mut total: A,
        mut step: impl FnMut(A, (usize, usize, [T; N])) -> A,
    ) -> A {
        loop {
            for at in self.taken..self.length.min(RUN) {
                total = step(total, (self.x + at, self.y, self.block.pixel(at)));
            }
            if self.advance().is_none() {
                return total;
            }
        }
    }
}

#[inline(never)]
fn load<T: SampleValue>(
    channels: &[Channel],
    x: usize,
    y: usize,
    length: usize,
    runs: &mut [[T; RUN]],
) {
    let cpu = Cpu::new();
    for (channel, values) in channels.iter().zip(runs) {
        channel.run(x, y).load(cpu, &mut values[..length]);
    }
}

impl<T: SampleValue, const N: usize> Iterator for Pixels<'_, T, N> {
    type Item = [T; N];

    #[inline(always)]
    fn next(&mut self) -> Option<[T; N]> {
        self.next_with_offsets().map(|(_, _, pixel)| pixel)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let rect = self.region.rect;
        let left = rect.area() - (self.y * rect.width() + self.x + self.taken);
        (left, Some(left))
    }

    #[inline]
    fn fold<A, F: FnMut(A, [T; N]) -> A>(self, start: A, mut step: F) -> A {
        self.fold_with_offsets(start, |total, (_, _, pixel)| step(total, pixel))
    }
}

impl<T: SampleValue, const N: usize> ExactSizeIterator for Pixels<'_, T, N> {}
impl<T: SampleValue, const N: usize> FusedIterator for Pixels<'_, T, N> {}

impl<T, const N: usize> fmt::Debug for Pixels<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pixels").field("rect", &self.region.rect).finish_non_exhaustive()
    }
}

/// The iterator of [`View::enumerate_pixels`] and [`Layer::enumerate_pixels`].
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy"]
pub struct EnumeratePixels<'a, T, const N: usize>(Pixels<'a, T, N>);

impl<T: SampleValue, const N: usize> Iterator for EnumeratePixels<'_, T, N> {
    type Item = (usize, usize, [T; N]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next_with_offsets()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn fold<A, F: FnMut(A, Self::Item) -> A>(self, start: A, step: F) -> A {
        self.0.fold_with_offsets(start, step)
    }
}

impl<T: SampleValue, const N: usize> ExactSizeIterator for EnumeratePixels<'_, T, N> {}
impl<T: SampleValue, const N: usize> FusedIterator for EnumeratePixels<'_, T, N> {}

fn fold_in_bands<T: SampleValue, const N: usize, A: Send>(
    region: Region,
    start: impl Fn() -> A + Sync,
    add: impl Fn(&mut A, [T; N]) + Sync,
    mut merge: impl FnMut(&mut A, A) + Send,
) -> A {
    let bands = parallel::bands(region.rect.width(), region.rect.height());
    let fold_band = |rows| {
        let mut total = start();
        Pixels::new(region.band(rows)).for_each(|pixel| add(&mut total, pixel));
        total
    };
    let mut total = None;
    parallel::map_in_order_with_closure(bands.len(), bands, fold_band, |band| match &mut total {
        Some(total) => merge(total, band),
        None => total = Some(band),
    });
    total.expect("there is a row")
}

macro_rules! pixel_iterators {
    ($type:ty) => {
        impl $type {
            /// All pixels, row by row, as arrays of `N` samples that are converted to `T`. This is the fast way
            /// to go over them. It allocates once, 496 pixels in all.
            ///
            #[doc = sorted_order!()]
            ///
            /// ```
            /// let image = exrkit::Image::read("test-images/passes.exr")?;
            /// let mut brightest = 0.0f32;
            /// for [r, g, b] in image.rgb()?.pixels::<f32, 3>()? {
            ///     brightest = brightest.max(0.2126 * r + 0.7152 * g + 0.0722 * b);
            /// }
            /// # Ok::<(), exrkit::Error>(())
            /// ```
            ///
            /// # Errors
            /// Unless there are `N` channels.
            pub fn pixels<T: SampleValue, const N: usize>(&self) -> Result<Pixels<'_, T, N>> {
                check_count(self.channels().iter().map(Channel::name), N)?;
                Ok(Pixels::new(self.as_region()))
            }

            /// The [`pixels`](Self::pixels) with their offsets from the top left corner, as `(x, y, pixel)`.
            ///
            #[doc = sorted_order!()]
            ///
            /// # Errors
            /// Unless there are `N` channels.
            pub fn enumerate_pixels<T: SampleValue, const N: usize>(
                &self,
            ) -> Result<EnumeratePixels<'_, T, N>> {
                self.pixels().map(EnumeratePixels)
            }

            /// Sums up the [`pixels`](Self::pixels) on the threads of [`par_zip`](crate::Plane::par_zip).
            ///
            /// Each band of rows gets a total from `start`, and `add` is given its pixels in order. Then `merge`
            /// adds each band's total to that of the first, from the top down. The bands depend on the width
            /// alone, so even a sum of floats is the same for any threads.
            ///
            #[doc = sorted_order!()]
            ///
            /// ```
            /// let image = exrkit::Image::read("test-images/passes.exr")?;
            /// let coverage = image.rgba()?.fold_pixels(
            ///     || 0.0,
            ///     |sum, [_, _, _, a]: [f32; 4]| *sum += f64::from(a),
            ///     |sum, band| *sum += band,
            /// )?;
            /// # Ok::<(), exrkit::Error>(())
            /// ```
            ///
            /// # Errors
            /// Unless there are `N` channels.
            pub fn fold_pixels<T: SampleValue, const N: usize, A: Send>(
                &self,
                start: impl Fn() -> A + Sync,
                add: impl Fn(&mut A, [T; N]) + Sync,
                merge: impl FnMut(&mut A, A) + Send,
            ) -> Result<A> {
                check_count(self.channels().iter().map(Channel::name), N)?;
                Ok(fold_in_bands(self.as_region(), start, add, merge))
            }
        }
    };
}
pixel_iterators!(Layer);
pixel_iterators!(View<'_>);
