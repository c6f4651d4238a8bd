//! The operations of an [`Image`].

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::format::header::meaning::Clashes;
use crate::image::{Image, Layer, Part};
use crate::ops::composite::merge::{check_one_frame, merge_in_memory};
use crate::ops::geometry::auto_crop::{CropOptions, CropWindow, auto_windows};
use crate::ops::geometry::crop::check_crop;
use crate::ops::measure::compare::{CompareOptions, Comparing, Comparison};
use crate::pipeline::recipe::Recipe;

impl Image {
    /// Crops every part; see [`Layer::crop`].
    ///
    /// # Errors
    /// If the rectangle does not suit one of them.
    pub fn crop(&self, rect: Rect) -> Result<Image> {
        for (index, header) in self.parts().iter().map(Part::header).enumerate() {
            check_crop(header, rect).map_err(|error| error.at(header.label(index)))?;
        }
        self.reframe(rect)
    }

    /// Gives every part this window; see [`Layer::reframe`].
    ///
    /// # Errors
    /// If the window does not suit one of them.
    pub fn reframe(&self, window: Rect) -> Result<Image> {
        let reframe = |(index, part): (usize, &Part)| {
            part.reframe(window).map_err(|error| error.at(part.header().label(index)))
        };
        self.parts().iter().enumerate().map(reframe).collect()
    }

    /// Crops to the pixels in which any channel that matches a pattern of [`Layer::select`] is not
    /// zero; with no patterns, any channel. A deep pixel counts if it has a sample. `None` means that
    /// there is no such pixel.
    ///
    /// A part with none of those channels has no say: it is cut to a shared window, or else left whole.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or a shared window would be vastly larger than the
    /// parts.
    pub fn auto_crop(&self, patterns: &[&str], windows: CropWindow) -> Result<Option<Image>> {
        self.auto_crop_with(patterns, &CropOptions::new().windows(windows))
    }

    /// The same with a threshold or a margin.
    ///
    /// ```
    /// use exrkit::{CropOptions, Image};
    ///
    /// let image = Image::read("test-images/passes.exr")?;
    /// let cropped = image.auto_crop_with(&["@alpha"], &CropOptions::new().threshold(0.01).margin(2))?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`auto_crop`](Self::auto_crop), and if the threshold is negative or NaN.
    pub fn auto_crop_with(
        &self,
        patterns: &[&str],
        options: &CropOptions,
    ) -> Result<Option<Image>> {
        let mut linked = self.clone();
        linked.link_parts();
        let parts = linked.parts();
        let headers: Vec<_> = parts.iter().map(Part::header).collect();
        let found = auto_windows(&headers, patterns, options, |chosen| {
            Ok(parts
                .iter()
                .zip(chosen)
                .map(|(part, criteria)| part.content_bounds(criteria))
                .collect())
        })?;
        let cropped = parts.iter().zip(found.windows).map(|(part, window)| part.reframe(window));
        found.content.map(|_| cropped.collect()).transpose()
    }

    /// One layer with the channels of all parts, and the codec of the first, be that lossy; see
    /// [`Layer::merge_channels`]. Each attribute comes from the first part that has it. A part whose
    /// names clash with earlier ones becomes a group of its name.
    ///
    /// # Errors
    /// If there is no part or a deep one; if parts differ in display window or pixel aspect ratio, or
    /// have colours of different spaces; or if names clash all the same.
    pub fn merge_parts(&self) -> Result<Layer> {
        check_one_frame(&self.parts().iter().map(Part::header).collect::<Vec<_>>())?;
        merge_in_memory(&self.parts().iter().collect::<Vec<_>>(), Clashes::Regroup)
    }

    /// Compares the parts in order, flat or deep; see [`Layer::compare`].
    ///
    /// # Errors
    /// As for [`Layer::compare`].
    pub fn compare(&self, other: &Image, tolerance: f64) -> Result<Comparison> {
        let [ours, theirs] = [self, other]
            .map(|image| image.parts().iter().cloned().map(Recipe::of_memory).collect::<Vec<_>>());
        Comparing::new([&ours, &theirs], &CompareOptions::new().tolerance(tolerance))?.finish()
    }
}

impl Part {
    fn reframe(&self, window: Rect) -> Result<Part> {
        match self {
            Part::Flat(layer) => layer.reframe(window).map(Part::Flat),
            Part::Deep(layer) => layer.reframe(window).map(Part::Deep),
        }
    }
}
