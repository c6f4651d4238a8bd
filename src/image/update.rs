//! Changing all pixels of a view in place, on all threads: by a closure, or to those of another view.

use super::iterate::{Block, RUN, check_count};
use super::pixels::sorted_order;
use super::view_mut::ChannelMut;
use super::{Channel, View, ViewMut};
use crate::base::error::{Result, ensure};
use crate::base::parallel;
use crate::base::simd::{Cpu, copy_row};
use crate::pixels::sample::rows::{convert, fill};
use crate::pixels::sample::{Sample, SampleType, SampleValue};

impl ViewMut<'_> {
    /// Replaces each pixel by what `update` makes of it, on the threads of [`par_zip`](crate::Plane::par_zip) and
    /// in no fixed order.
    ///
    /// Samples are converted to `T` and back. An integer that is returned as it came keeps its value even if `T`
    /// cannot hold that, so ids can pass through as `f32`.
    ///
    #[doc = sorted_order!(mut)]
    ///
    /// ```
    /// let mut image = exrkit::Image::read("test-images/passes.exr")?;
    /// let mut picture = image.rgba_mut()?;
    /// picture.update_pixels(|[r, g, b, a]: [f32; 4]| [r, g, b + 0.1 * (1.0 - a), 1.0])?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there are `N` channels.
    pub fn update_pixels<T: SampleValue, const N: usize>(
        &mut self,
        update: impl Fn([T; N]) -> [T; N] + Sync,
    ) -> Result<()> {
        check_count(self.channels.iter().map(|channel| &channel.info.name), N)?;
        let (workers, bands) = self.bands();
        parallel::for_each_with_closure(workers, bands, |mut band| band.update_band(&update));
        Ok(())
    }

    /// Copies the pixels of a view of the same size, row by row. Each channel takes the one of its name, converted
    /// to its own type; the source may have more. Nothing else of the layer changes.
    ///
    /// ```
    /// use exrkit::{Image, Layer, Layout, Rect};
    ///
    /// let image = Image::read("test-images/scene-zip.exr")?;
    /// let (sheet, slot) = (Rect::from_size(128, 128), image.layer(0)?.rect().translated(16, 32));
    /// let blank = vec![[0.0f32; 3]; sheet.area()];
    /// let mut atlas = Layer::from_pixels(sheet, ["R", "G", "B"], &blank, Layout::Interleaved)?;
    /// atlas.view_mut()?.region(slot)?.copy_from(&image.rgb()?)?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the sizes differ, or the source lacks a channel. No pixel is then changed.
    pub fn copy_from(&mut self, source: &View) -> Result<()> {
        let rect = self.rect();
        ensure!(
            (source.width(), source.height()) == (rect.width(), rect.height()),
            Argument,
            "the source has {} x {} pixels, but must have the size of {rect}",
            source.width(),
            source.height()
        );
        let region = source.as_region();
        let namesakes = self.channels.iter().map(|channel| {
            source.index_of(channel.info.name.as_bytes()).map(|at| &region.channels[at])
        });
        let namesakes: Vec<&Channel> = namesakes.collect::<Result<_>>().map_err(|error| {
            error.at("the source").advise("`view_channels_mut` leaves channels out of the target")
        })?;

        let (workers, bands) = self.bands();
        parallel::for_each(workers, bands, |mut band| {
            let (left, top) = band.corner();
            let source_top = region.y + rect.offset_of(band.rect()).1;
            let rows = 0..band.height();
            for (channel, namesake) in band.channels.iter_mut().zip(&namesakes) {
                for y in rows.clone() {
                    let from = (region.x, source_top + y);
                    channel.copy_run((left, top + y), rect.width(), namesake, from);
                }
            }
        });
        Ok(())
    }

    fn update_band<T: SampleValue, const N: usize>(&mut self, update: &impl Fn([T; N]) -> [T; N]) {
        let cpu = Cpu::new();
        let (left, top) = self.corner();
        let width = self.width();
        let runs_per_row = width.div_ceil(RUN);
        let runs = runs_per_row * self.height();
        // A subsampled channel takes its new sample from the first of the pixels that it covers. So that the
        // others still see the old one, they have their turn before.
        let backwards = self.sampling_cell() != (1, 1);
        let mut block = Block::<T, N>::new();
        for nth in (0..runs).map(|nth| if backwards { runs - 1 - nth } else { nth }) {
            let start = nth % runs_per_row * RUN;
            let (x, y) = (left + start, top + nth / runs_per_row);
            let length = RUN.min(width - start);
            for (channel, values) in self.channels.iter().zip(&mut *block.0) {
                channel.run(x, y).load(cpu, &mut values[..length]);
            }
            update_block(&mut block.0, length, update);
            for (channel, values) in self.channels.iter_mut().zip(&*block.0) {
                channel.store_changes(cpu, x, y, &values[..length]);
            }
        }
    }
}

/// The block is an argument, which tells the compiler that the closure cannot reach it. It can then vectorise.
#[inline(never)]
fn update_block<T: Copy, const N: usize>(
    runs: &mut [[T; RUN]; N],
    length: usize,
    update: &impl Fn([T; N]) -> [T; N],
) {
    for at in 0..length.min(RUN) {
        let pixel = update(std::array::from_fn(|channel| runs[channel][at]));
        runs.iter_mut().zip(pixel).for_each(|(values, value)| values[at] = value);
    }
}

impl ChannelMut<'_> {
    /// Takes back the values that were loaded from `x`, `y` on, and may have been changed.
    fn store_changes<T: SampleValue>(&mut self, cpu: Cpu, x: usize, y: usize, values: &[T]) {
        let own = self.info.sample_type;
        let across = self.info.sampling.0;
        let Some((samples, first)) = self.run_mut(x, y, values.len()) else { return };
        let is_rounded_id = |from| own == SampleType::U32 && from != own;
        if let Some((from, bytes)) = T::as_bytes(values).filter(|&(from, _)| !is_rounded_id(from))
            && across == 1
        {
            return convert(cpu, from, bytes, own, samples);
        }
        let values = values[first..].iter().step_by(across);
        for (sample, &value) in samples.chunks_exact_mut(own.size()).zip(values) {
            let loaded: Sample = T::from_sample(Sample::load(own, sample, 0, 0)).into();
            if own != SampleType::U32 || !loaded.is_identical_to(value.into()) {
                fill(value.into(), own, sample);
            }
        }
    }

    /// Sets `count` pixels from `x`, `y` on to those of another channel.
    fn copy_run(
        &mut self,
        (x, y): (usize, usize),
        count: usize,
        source: &Channel,
        (source_x, source_y): (usize, usize),
    ) {
        let (from, to) = (source.sample_type(), self.info.sample_type);
        let across = self.info.sampling.0;
        let Some((samples, first)) = self.run_mut(x, y, count) else { return };
        if across > 1 || source.info.sampling != (1, 1) {
            let run = source.run(source_x + first, source_y);
            for (nth, sample) in samples.chunks_exact_mut(to.size()).enumerate() {
                fill(run.sample(nth * across), to, sample);
            }
            return;
        }
        let row = &source.row(source_y)[source_x * from.size()..][..count * from.size()];
        match from == to {
            true => copy_row(Cpu::new(), row, source.stride(), samples),
            false => convert(Cpu::new(), from, row, to, samples),
        }
    }
}
