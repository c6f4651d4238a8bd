//! A closure of the caller's as an operation.

use std::sync::Arc;

use crate::base::error::Result;
use crate::format::header::Header;
use crate::image::{DeepBuilder, Layer, Part};
use crate::ops::geometry::crop::corner;
use crate::pipeline::{Inputs, Operation, Output, Rewrite, check_window_is_kept};

impl<'r> Rewrite<'r> {
    /// Passes the pixels through `step`, which gets a band of rows at a time. It may change the
    /// channels and flatten, but must keep the band's window and treat all bands alike. For more,
    /// see [`apply`](Self::apply).
    ///
    /// It is called at once on a tiny empty band of each part, to learn the new header.
    ///
    /// ```
    /// # let reader = exrkit::Reader::open("test-images/scene-zip.exr")?;
    /// let mut rewrite = exrkit::Rewrite::new(&reader);
    /// rewrite.map(|part| part.rename([("A", "mask")]))?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The first that `step` returns. The plan is then unchanged.
    pub fn map(&mut self, step: impl Fn(Part) -> Result<Part> + Send + Sync + 'r) -> Result<()> {
        self.apply_where(|_| true, Map(Arc::new(step)))
    }
}

#[derive(Clone)]
struct Map<'r>(Arc<dyn Fn(Part) -> Result<Part> + Send + Sync + 'r>);

impl Operation for Map<'_> {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let blank = blank_corner(inputs[0])?;
        let shown = blank.header().clone();
        let made = self.0(blank)?;
        check_window_is_kept(shown.data_window(), made.header().data_window())?;
        let mut header = made.header().with_data_window(inputs[0].data_window())?;
        // A band has one level, whatever the part has. So only other tiles are the step's own doing.
        if header.tiles() == shown.tiles() {
            header.set_tiles(inputs[0].tiles())?;
        }
        Ok(header)
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        output.set_part(self.0(inputs.take(0)?)?)
    }
}

/// The smallest band of a part, with zeros or no samples.
fn blank_corner(header: &Header) -> Result<Part> {
    let tiny = header.for_cut(corner(header))?;
    if !tiny.is_deep() {
        return Layer::zeroed(tiny).map(Part::Flat);
    }
    let mut builder = DeepBuilder::new(&tiny)?;
    builder.push_pixel::<f32>(&[])?;
    builder.finish().map(Part::Deep)
}
