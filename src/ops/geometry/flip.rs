//! Mirroring. The data window is mirrored in the display window.

use bytemuck::cast_slice_mut;

use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::parallel::{self, TASK_BYTES};
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::Header;
use crate::image::Channel;
use crate::image::rows::fill_rows;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};

/// The coordinate that is reversed, in the order of a vector's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Axis {
    X,
    Y,
}

#[derive(Clone)]
pub(crate) struct Flip {
    axis: Axis,
    /// The display window.
    frame: Rect,
}

impl Flip {
    pub(crate) fn new(axis: Axis) -> Self {
        Self { axis, frame: Rect::default() }
    }

    /// The mirror image of a rectangle, if it has coordinates.
    fn mirrored(&self, rect: Rect) -> Option<Rect> {
        let start = |frame: std::ops::Range<i64>, end: i64| {
            i32::try_from(frame.start + frame.end - end).ok()
        };
        let (x, y) = match self.axis {
            Axis::X => (start(self.frame.xs(), rect.xs().end)?, rect.y()),
            Axis::Y => (rect.x(), start(self.frame.ys(), rect.ys().end)?),
        };
        Some(Rect::new(x, y, rect.width(), rect.height()))
    }

    pub(crate) fn reverse(&self, channels: &mut [Channel]) -> Result<()> {
        channels.iter_mut().try_for_each(Channel::make_writable)?;
        if self.axis == Axis::X {
            let cpu = Cpu::new();
            let sizes: Vec<_> =
                channels.iter().map(|channel| channel.sample_type().size()).collect();
            return fill_rows(channels, |at, _, row| match sizes[at] {
                2 => dispatch!(cpu, _ => cast_slice_mut::<_, u16>(row).reverse()),
                _ => dispatch!(cpu, _ => cast_slice_mut::<_, u32>(row).reverse()),
            });
        }
        let bytes: usize = channels.iter().map(|channel| channel.bytes().len()).sum();
        parallel::for_each(
            channels.len().min(bytes / TASK_BYTES),
            channels.iter_mut(),
            |channel| {
                let mut rows = channel.rows_mut().expect("it was made writable");
                while let (Some(upper), Some(lower)) = (rows.next(), rows.next_back()) {
                    upper.swap_with_slice(lower);
                }
            },
        );
        Ok(())
    }
}

impl Operation for Flip {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        ensure!(
            !inputs[0].is_deep(),
            Argument,
            "deep pixels cannot be flipped; flatten them first"
        );
        self.frame = inputs[0].display_window();
        let window = inputs[0].data_window();
        let mirrored = self.mirrored(window).ok_or_else(|| {
            error!(Argument, "the mirror image of {window} lies beyond any coordinate")
        })?;
        let mut header = inputs[0].with_data_window(mirrored)?;
        header.outdate_mirrored(self.axis as usize);
        Ok(header)
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        self.mirrored(band).expect("it lies in the input's window")
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let mut channels = std::mem::take(&mut inputs.take(0)?.data_mut().channels);
        self.reverse(&mut channels)?;
        channels.iter().enumerate().try_for_each(|(at, channel)| output.set_channel(at, channel))
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::flip_horizontally`](crate::Layer::flip_horizontally) to every part. Smaller levels are made anew.
    ///
    /// # Errors
    /// If a part is deep, or its new window does not fit the sampling.
    pub fn flip_horizontally(&mut self) -> Result<()> {
        self.update(|part| part.push_rearranging(Flip::new(Axis::X), &[]))
    }

    /// Applies [`Layer::flip_vertically`](crate::Layer::flip_vertically) to every part. Smaller levels are made anew.
    ///
    /// # Errors
    /// As for [`flip_horizontally`](Self::flip_horizontally).
    pub fn flip_vertically(&mut self) -> Result<()> {
        self.update(|part| part.push_rearranging(Flip::new(Axis::Y), &[]))
    }
}
