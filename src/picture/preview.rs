//! Pictures as sRGB, for looking at.

use super::Picture;
use super::derive::{flat_pixels, flattened};
use super::render::render;
use super::shrink::Framing;
use super::subject::Subject;
use crate::base::error::{Result, ensure, error};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::limits::{Limits, within};
use crate::format::header::{Header, Thumbnail};
use crate::pipeline::Rewrite;
use crate::pixels::filter::Filter;

/// A pixel has three floats on its way, and then four bytes.
const BYTES_PER_PIXEL: u64 = 16;

/// A small file can have thousands of pictures. This is a gibibyte at four bytes a pixel.
const MOST_PIXELS_OF_ALL: u64 = 1 << 28;

/// How a picture is shown; see [`Rewrite::preview`](crate::Rewrite::preview).
#[derive(Clone, Debug)]
pub struct PreviewOptions {
    longest_side: usize,
    pub(super) exposure: f32,
    pub(super) filter: Filter,
    pub(super) has_tone_curve: bool,
    pub(super) has_alpha: bool,
}

impl PreviewOptions {
    /// A preview that is shrunk with a box filter until no side is above this, and whose highlights are clipped.
    pub fn new(longest_side: usize) -> Self {
        Self {
            longest_side,
            exposure: 0.0,
            filter: Filter::Box,
            has_tone_curve: false,
            has_alpha: false,
        }
    }

    /// Brightens colours by this many stops.
    #[must_use]
    pub fn exposure(self, exposure: f32) -> Self {
        Self { exposure, ..self }
    }

    /// Shrinks with another filter.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Whether highlights roll off towards white instead of being clipped. Light up to 0.5 is left as it is.
    #[must_use]
    pub fn tone_curve(self, has_tone_curve: bool) -> Self {
        Self { has_tone_curve, ..self }
    }

    /// Whether colours keep their alpha, and are divided by it as in a PNG, instead of lying over black. Light that has
    /// no alpha is then not seen. Data and ids stay opaque.
    #[must_use]
    pub fn alpha(self, has_alpha: bool) -> Self {
        Self { has_alpha, ..self }
    }

    /// Where the pixels of a `frame` go, of which those in `window` are stored.
    fn framing(&self, header: &Header, frame: Rect, window: Rect) -> Result<Framing> {
        ensure!(self.longest_side > 0, Argument, "a preview needs a side of at least 1 pixel");
        ensure!(!frame.is_empty(), Argument, "the region {frame} is empty");
        let aspect = header.get("pixelAspectRatio").and_then(|value| value.to_f64());
        let aspect = aspect.filter(|ratio| ratio.is_normal() && *ratio > 0.0).unwrap_or(1.0);
        // Pixels are made square by shrinking one way, since nothing is enlarged.
        let width = frame.width() as f64 * aspect.min(1.0);
        let height = frame.height() as f64 / aspect.max(1.0);
        let scale = (self.longest_side as f64 / width.max(height)).min(1.0);
        let [width, height] = [width, height].map(|side| (side * scale).round().max(1.0) as usize);
        let inside = frame.intersection(window).unwrap_or_default();
        Ok(Framing { frame, inside, size: Rect::from_size(width, height) })
    }
}

/// The pixels of a preview that no stored ones stand behind.
fn added_pixels(framing: &Framing) -> u64 {
    framing.size.wide_area().saturating_sub(framing.inside.wide_area())
}

/// A display window can have any size, however few pixels are stored.
fn check_size(size: Rect, limits: &Limits) -> Result<()> {
    within(
        size.width().max(size.height()) as u64,
        limits.dimension,
        "pixels on a side of a preview",
    )?;
    within(size.wide_area().saturating_mul(BYTES_PER_PIXEL), limits.memory, "bytes of pixels")
}

mod sealed {
    pub trait Shade: bytemuck::Pod + Default + Send + Sync {
        /// The nearest to a shade from 0 to 1. NaN is 0.
        fn from_shade(shade: f32) -> Self;
    }
}

/// The samples of a [`Preview`]: `u8` or `u16`.
pub trait PreviewSample: sealed::Shade {}

macro_rules! preview_sample {
    ($type:ty) => {
        impl PreviewSample for $type {}

        impl sealed::Shade for $type {
            #[inline(always)]
            fn from_shade(shade: f32) -> Self {
                /// Floats of this size are whole numbers, which lie in their low bits. Unlike `as`, that vectorises.
                const ROUNDER: f32 = (1 << (f32::MANTISSA_DIGITS - 1)) as f32;
                let shade = if shade > 0.0 { shade } else { 0.0 };
                let shade = if shade < 1.0 { shade } else { 1.0 };
                ((shade * f32::from(Self::MAX) + 0.5).floor() + ROUNDER).to_bits() as Self
            }
        }
    };
}
preview_sample!(u8);
preview_sample!(u16);

/// A picture as sRGB with alpha, top row first; see [`Rewrite::preview`].
#[derive(Clone, PartialEq, Eq)]
pub struct Preview<T = u8> {
    size: Rect,
    label: String,
    pixels: Vec<[T; 4]>,
}

impl<T> Preview<T> {
    /// The number of columns.
    pub fn width(&self) -> usize {
        self.size.width()
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.size.height()
    }

    /// A caption: the name of its group, part or channels.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The pixels, row after row.
    pub fn pixels(&self) -> &[[T; 4]] {
        &self.pixels
    }
}

impl<T> std::fmt::Debug for Preview<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Preview({:?}, {} x {})", self.label, self.width(), self.height())
    }
}

impl Picture<'_> {
    /// Renders the display window as opaque 8-bit sRGB over black, shrunk with a box filter until no
    /// side is above `longest_side`. If a region or a smaller level was chosen, that is rendered
    /// instead. The pixels are read band by band.
    ///
    /// Colour is converted from the part's [colour space](crate::Header::colour_space), white to white,
    /// brightened by `exposure` stops and clipped. Data and vectors are stretched over their range, less
    /// any background, and ids get arbitrary colours.
    ///
    /// # Errors
    /// If `longest_side` is 0, the region is empty, there is no such level, a chunk cannot be read, or
    /// the result is above the limits.
    pub fn preview(&self, longest_side: usize, exposure: f32) -> Result<Thumbnail> {
        let options = &PreviewOptions::new(longest_side).exposure(exposure);
        let selection = &self.selection;
        let _threads = selection.part.enter_threads();
        let is_whole = selection.choices.region.is_none() && selection.choices.level == Level::FULL;
        let frame = if is_whole { self.header().display_window() } else { selection.resolve()?.1 };
        let window = self.header().find_level(selection.choices.level)?.1;
        let framing = options.framing(self.header(), frame, window)?;
        let Framing { inside, size, .. } = framing;
        let limits = &selection.part.reader.options.limits;
        check_size(size, limits).map_err(|error| selection.part.error_here(error))?;
        selection.part.spend_pixels(added_pixels(&framing))?;
        selection.part.check_listed()?;

        let stored = || flat_pixels(selection, self.subject.sources_of(inside, window));
        let flat = (!inside.is_empty()).then(stored).transpose()?;
        let subjects = std::slice::from_ref(&self.subject);
        let pixels = render(subjects, flat.as_ref(), &framing, limits.memory, options)?.remove(0);
        Thumbnail::new(size.width(), size.height(), pixels)
    }
}

impl Rewrite<'_> {
    /// Renders the [main picture](crate::Reader::picture) of the planned parts, as [`Picture::preview`] does for a
    /// file. Only its channels are made.
    ///
    /// ```
    /// use exrkit::{PreviewOptions, Reader, Rewrite};
    ///
    /// let reader = Reader::open("test-images/scene-zip.exr")?;
    /// let mut plan = Rewrite::new(&reader);
    /// plan.flip_vertically()?;
    /// let preview = plan.preview::<u16>(&PreviewOptions::new(48).alpha(true))?;
    /// assert_eq!((preview.width(), preview.height()), (48, 32));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for that, and if there is no part or an operation fails.
    pub fn preview<T: PreviewSample>(&self, options: &PreviewOptions) -> Result<Preview<T>> {
        let main =
            Subject::main(self.planned()).ok_or_else(|| error!(Argument, "there is no part"))?;
        Ok(self.previews_of(&[main], options)?.remove(0))
    }

    /// The same for a [group, a part or a channel](crate::Reader::picture_named).
    ///
    /// # Errors
    /// As for [`preview`](Self::preview), and if there is none of this name.
    pub fn preview_named<T: PreviewSample>(
        &self,
        name: impl AsRef<[u8]>,
        options: &PreviewOptions,
    ) -> Result<Preview<T>> {
        let subject = Subject::named(self.planned(), name.as_ref())?;
        Ok(self.previews_of(&[subject], options)?.remove(0))
    }

    /// The same for [every picture](crate::Reader::pictures). Those of one part share its decoding.
    ///
    /// # Errors
    /// As for [`preview`](Self::preview), and if they have more than 2²⁸ pixels together, or more bytes than the limit on memory.
    pub fn preview_all<T: PreviewSample>(
        &self,
        options: &PreviewOptions,
    ) -> Result<Vec<Preview<T>>> {
        let subjects: Vec<_> = Subject::all(self.planned()).collect();
        let mut pixels = 0u64;
        for Subject { header, .. } in &subjects {
            let framing = options.framing(header, header.display_window(), header.data_window())?;
            pixels = pixels.saturating_add(framing.size.wide_area());
        }
        let most_pixels = MOST_PIXELS_OF_ALL.min(self.limits().memory / size_of::<[T; 4]>() as u64);
        within(pixels, most_pixels, &format!("pixels in {} pictures", subjects.len()))?;
        self.previews_of(&subjects, options)
    }

    fn previews_of<T: PreviewSample>(
        &self,
        subjects: &[Subject],
        options: &PreviewOptions,
    ) -> Result<Vec<Preview<T>>> {
        let limits = &self.limits();
        let mut previews = Vec::new();
        for of_part in subjects.chunk_by(|a, b| a.part == b.part) {
            let Subject { part, header, .. } = of_part[0];
            let recipe = &self.parts[part].recipe;
            let framing = options.framing(header, header.display_window(), header.data_window())?;
            let size = framing.size;
            let added = added_pixels(&framing).saturating_mul(of_part.len() as u64);
            check_size(size, limits)
                .and_then(|()| recipe.spend_pixels(added))
                .map_err(|error| recipe.error_here(error, part))?;
            let flat =
                (!framing.inside.is_empty()).then(|| flattened(recipe.clone())).transpose()?;
            let rendered = render(of_part, flat.as_ref(), &framing, limits.memory, options)?;
            previews.extend(of_part.iter().zip(rendered).map(|(subject, pixels)| Preview {
                size,
                label: subject.label(self.parts.len() > 1),
                pixels,
            }));
        }
        Ok(previews)
    }
}
