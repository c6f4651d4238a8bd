//! Moving the pixels in their frame, and the frame around the pixels.

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::Header;
use crate::format::header::meaning::Change;
use crate::pipeline::sizes::check_growth;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};

struct Translate {
    right: i32,
    down: i32,
}

impl Operation for Translate {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        inputs[0].translated(self.right, self.down)
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        // Both windows have coordinates within ±2³⁰, so the distance has a negative.
        band.translated(-self.right, -self.down)
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let mut band = inputs.take(0)?;
        band.data_mut().header = band.header().with_data_window(output.rect())?;
        output.set_part(band)
    }
}

impl Header {
    /// Makes its data window, which has been cut, the display window.
    pub(crate) fn frame_the_pixels(&mut self) -> Result<()> {
        if self.display_window() != self.data_window() {
            self.set_display_window(self.data_window())?;
            self.outdate(Change::Frame);
        }
        Ok(())
    }
}

impl Rewrite<'_> {
    /// Applies [`Layer::translate`](crate::Layer::translate) to every part. Smaller levels are made anew, which
    /// those of a deep part cannot be.
    ///
    /// # Errors
    /// As for that.
    pub fn translate(&mut self, right: i32, down: i32) -> Result<()> {
        self.update(|part| part.push_rearranging(Translate { right, down }, &[]))
    }

    /// Applies [`Layer::cut`](crate::Layer::cut) to every part.
    ///
    /// # Errors
    /// As for that.
    pub fn cut(&mut self, rect: Rect) -> Result<()> {
        let limits = self.limits();
        self.edit_headers(|header| {
            let cut = header.reframed(rect)?;
            check_growth(header, &cut, &limits)?;
            *header = cut;
            header.frame_the_pixels()
        })
    }
}
