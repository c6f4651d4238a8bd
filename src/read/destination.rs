//! Reading into the caller's buffers: several in one pass, and with any strides.

use std::collections::BTreeMap;
use std::fmt;

use super::{Reader, Selection};
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::scratch;
use crate::base::progress::PlaceInJob;
use crate::pixels::layout::Layout;
use crate::pixels::sample::{SampleOrPixel, SampleType, Scalar, untyped_mut};
use crate::transfer::target::{CallerBuffer, Target};

/// Selected channels and the buffer that they go to, for [`Reader::read_into`].
pub struct Destination<'a> {
    selection: Selection<'a>,
    bytes: &'a mut [u8],
    sample_type: SampleType,
    layout: Layout,
}

impl<'a> Destination<'a> {
    /// The buffer is to be filled as by [`Selection::read_into`].
    pub fn new<T: SampleOrPixel<Sample: Scalar>>(
        selection: Selection<'a>,
        buffer: &'a mut [T],
        layout: Layout,
    ) -> Self {
        let (sample_type, bytes) = untyped_mut(buffer);
        Self { selection, bytes, sample_type, layout }
    }
}

impl fmt::Debug for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Destination")
            .field(&self.selection)
            .field(&self.sample_type)
            .field(&self.layout)
            .finish()
    }
}

impl Reader<'_> {
    /// Fills several buffers, each with its own channels, type and layout. They may be of different
    /// parts. Those of the same part, level and rectangle share one pass over its chunks.
    ///
    /// ```
    /// use exrkit::{Destination, Layout, Reader, f16};
    ///
    /// let reader = Reader::open("test-images/scene-zip.exr")?;
    /// let part = reader.part(0)?;
    /// let pixels = part.rect().area();
    /// let (mut colour, mut alpha) = (vec![f16::ZERO; pixels * 3], vec![0.0f32; pixels]);
    /// reader.read_into([
    ///     Destination::new(part.clone().channels(["R", "G", "B"]), &mut colour, Layout::Interleaved),
    ///     Destination::new(part.channels(["A"]), &mut alpha, Layout::Planar),
    /// ])?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Selection::read_into`], and if a selection is of another reader. A mistake in any
    /// destination is found before a buffer is touched.
    pub fn read_into<'a>(
        &self,
        destinations: impl IntoIterator<Item = Destination<'a>>,
    ) -> Result<()> {
        // Sorted like the chunks of a file, so that a source is read from front to back.
        let mut passes = BTreeMap::<_, (Selection, Vec<CallerBuffer>)>::new();
        for (nth, Destination { selection, bytes, sample_type, layout }) in
            destinations.into_iter().enumerate()
        {
            let part = selection.part;
            ensure!(
                std::ptr::addr_eq(part.reader, self),
                Argument,
                "destination {nth} is of another reader"
            );
            let place = |error: Error| error.at(format_args!("destination {nth}"));
            let buffer = selection.caller_buffer(bytes, sample_type, layout).map_err(place)?;
            part.expect_deep(false).map_err(place)?;
            let (level, rect) = selection.resolve()?;
            let key = (part.index, level, rect.y(), rect.x(), rect.height(), rect.width());
            let (pass, buffers) = passes.entry(key).or_insert((selection, Vec::new()));
            pass.part.fetched = pass.part.fetched.or(part.fetched);
            buffers.push(buffer);
        }
        let pixels = passes.values().map(|(selection, _)| selection.stored_pixels());
        let mut place = PlaceInJob::alone(pixels.fold(0, usize::saturating_add));
        for (mut selection, mut buffers) in passes.into_values() {
            selection.place_in_job = Some(place);
            selection.fill_buffers(&mut buffers, |band, targets| band.read_targets(targets))?;
            place.advance(selection.stored_pixels());
        }
        Ok(())
    }
}

impl Selection<'_> {
    /// A buffer that is known to suit the selected channels and pixels.
    pub(super) fn caller_buffer<'b>(
        &self,
        bytes: &'b mut [u8],
        sample_type: SampleType,
        layout: Layout,
    ) -> Result<CallerBuffer<'b>> {
        let target_channels =
            self.target_channels()?.into_iter().map(|(_, target_channel)| target_channel).collect();
        CallerBuffer::new(bytes, sample_type, layout, target_channels, self.resolve()?.1)
    }

    /// Has `read` fill buffers that cover this selection. It is given a selection, and targets that
    /// cover that.
    ///
    /// Threads share a target by its rows. A buffer that does not lie in rows is therefore filled band
    /// by band, from a stand-in that does.
    pub(crate) fn fill_buffers(
        &self,
        buffers: &mut [CallerBuffer],
        read: impl Fn(&Selection, &mut [Target]) -> Result<()>,
    ) -> Result<()> {
        let (in_rows, mut others): (Vec<_>, Vec<_>) =
            buffers.iter_mut().partition(|buffer| buffer.lies_in_rows());
        let mut targets: Vec<Target> =
            in_rows.into_iter().flat_map(CallerBuffer::targets).collect();
        if others.is_empty() {
            return read(self, &mut targets);
        }
        let reader = self.part.reader;
        let _threads = reader.enter_threads();
        reader.scratch.stand_ins().lend(|memory| {
            memory.resize_with(memory.len().max(others.len()), Vec::new);
            for band in self.bands()?.without_releasing().top_down() {
                let rect = band.rect();
                let stand_ins = others.iter().zip(&mut *memory).map(|(buffer, words)| {
                    Ok(buffer.stand_in(rect, scratch(words, buffer.words_for_stand_in(rect))?))
                });
                let mut stand_ins = stand_ins.collect::<Result<Vec<_>>>()?;
                let mut of_band: Vec<Target> =
                    targets.iter_mut().map(|target| target.take_above(rect.ys().end)).collect();
                of_band.extend(stand_ins.iter_mut().flat_map(CallerBuffer::targets));
                read(&band, &mut of_band)?;
                others
                    .iter_mut()
                    .zip(&stand_ins)
                    .for_each(|(buffer, stand_in)| buffer.take_from(stand_in));
            }
            Ok(())
        })
    }
}
