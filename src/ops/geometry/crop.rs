//! Moving the data window: cutting pixels away, and adding empty ones.

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::base::simd::{Cpu, copy_row};
use crate::format::header::{ChannelInfo, Header};
use crate::image::view::check_inside;
use crate::image::{Image, Layer, Part};
use crate::ops::channels::patterns::Patterns;
use crate::ops::fill_rows_with;

/// Whether the parts of an automatic crop get one data window or each their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CropWindow {
    /// All get the union of those that are not empty, padded where a part was smaller.
    #[default]
    Shared,
    /// Each gets its own bounds. An empty part keeps one pixel.
    PerPart,
}

/// Fails unless a part can be cut to `rect`.
pub(crate) fn check_crop(header: &Header, rect: Rect) -> Result<()> {
    check_inside(rect, header.data_window())?;
    let (x, y) = header.sampling_cell();
    let fitting = rect.grown_to((x, y));
    ensure!(
        fitting == rect,
        Argument,
        "the rectangle {rect} does not fit the {x} x {y} sampling in the data window {}; {fitting} would",
        header.data_window()
    );
    Ok(())
}

/// The smallest window that a part can have, at its top left corner.
pub(crate) fn corner(header: &Header) -> Rect {
    let (width, height) = header.sampling_cell();
    header.data_window().part(0..width, 0..height)
}

/// Grows `window` to the sampling of the parts that will be padded to it. Small parts that lie far
/// apart would make it vast, so it may hold only 2²⁶ pixels more than four times theirs.
pub(crate) fn padded_window<'a>(
    window: Rect,
    headers: impl IntoIterator<Item = &'a Header> + Clone,
) -> Result<Rect> {
    let (across, down) =
        ChannelInfo::sampling_cell(headers.clone().into_iter().flat_map(Header::channels));
    within(across.max(down) as u64, 1 << 20, "pixels in the parts' common sampling")?;
    let own = headers
        .into_iter()
        .fold(0u64, |sum, header| sum.saturating_add(header.data_window().area() as u64));
    let window = window.grown_to((across, down));
    within(
        window.area() as u64,
        own.saturating_mul(4).saturating_add(1 << 26),
        "pixels in a window for parts so far apart",
    )
    .map(|()| window)
}

/// The same around all of these parts.
pub(crate) fn common_window<'a>(
    headers: impl IntoIterator<Item = &'a Header> + Clone,
) -> Result<Rect> {
    padded_window(
        headers.clone().into_iter().map(Header::data_window).fold(Rect::default(), Rect::union),
        headers,
    )
}

/// The outcome of the search for an automatic crop.
pub(crate) struct AutoWindows {
    /// The union of the parts' contents.
    pub content: Option<Rect>,
    /// Each part's new window.
    pub windows: Vec<Rect>,
    /// If nothing is cut, the channels that are the cause, by the indices of their parts and their own.
    pub filling: Vec<(usize, usize)>,
}

/// Plans an automatic crop. `bounds` finds the content of some channels of a part, each on its own.
pub(crate) fn auto_windows(
    headers: &[&Header],
    patterns: &[&str],
    windows: CropWindow,
    mut bounds: impl FnMut(usize, &[usize]) -> Result<Vec<Rect>>,
) -> Result<AutoWindows> {
    let patterns = match (headers, patterns) {
        ([], _) => &[][..],
        (_, []) => &["*"],
        _ => patterns,
    };
    let patterns = Patterns::new(patterns, headers.iter().copied())?;
    let (mut union, mut own, mut found) = (Rect::default(), Vec::new(), Vec::new());
    for (index, header) in headers.iter().enumerate() {
        let channels = patterns.channels(header, true);
        // A part with none of the channels has no say, and on its own is left as it is.
        if channels.is_empty() {
            own.push(header.data_window());
            continue;
        }
        let each = bounds(index, &channels)?;
        let content = each.iter().copied().fold(Rect::default(), Rect::union);
        let content = (!content.is_empty()).then(|| content.grown_to(header.sampling_cell()));
        union = union.union(content.unwrap_or_default());
        own.push(content.unwrap_or(corner(header)));
        found.extend(channels.into_iter().zip(each).map(|(at, rect)| ((index, at), rect)));
    }
    let content = (!union.is_empty()).then_some(union);
    if let (CropWindow::Shared, Some(first)) = (windows, headers.first()) {
        own.fill(padded_window(content.unwrap_or(corner(first)), headers.iter().copied())?);
    }
    let cuts = own.iter().zip(headers).any(|(new, header)| !new.contains(header.data_window()));
    let filling = if cuts { Vec::new() } else { filling_channels(headers, &found) };
    Ok(AutoWindows { content, windows: own, filling })
}

/// The channels whose content fills their part or, if only several do together, reaches an edge of it.
fn filling_channels(headers: &[&Header], found: &[((usize, usize), Rect)]) -> Vec<(usize, usize)> {
    let edges_reached = |&((part, _), rect): &((usize, usize), Rect)| {
        let window = headers[part].data_window();
        let edges = |rect: Rect| [rect.xs().start, rect.xs().end, rect.ys().start, rect.ys().end];
        let pairs = edges(rect).into_iter().zip(edges(window));
        pairs.filter(|(own, edge)| own == edge && !rect.is_empty()).count()
    };
    let needed = if found.iter().any(|channel| edges_reached(channel) == 4) { 4 } else { 1 };
    found
        .iter()
        .filter(|channel| edges_reached(channel) >= needed)
        .map(|channel| channel.0)
        .collect()
}

impl Layer {
    /// A copy of a rectangle, with one level. The data window moves. The display window stays, as
    /// do the attributes that are still true.
    ///
    /// ```
    /// let image = exrkit::Image::read("test-images/scene-zip.exr")?;
    /// let layer = image.layer(0)?;
    /// let bounds = layer.nonzero_bounds(&["A"])?.expect("something is opaque");
    /// assert!(layer.crop(bounds)?.width() < layer.width());
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rectangle is empty, leaves the data window or does not fit the sampling.
    pub fn crop(&self, rect: Rect) -> Result<Layer> {
        check_crop(self.header(), rect).and_then(|()| self.reframe(rect))
    }

    /// The same into another layer, whose memory is reused. If it fits, nothing is allocated.
    ///
    /// # Errors
    /// As for [`crop`](Self::crop).
    pub fn crop_into(&self, rect: Rect, output: &mut Layer) -> Result<()> {
        check_crop(self.header(), rect).and_then(|()| self.reframe_into(rect, output))
    }

    /// Like [`crop`](Self::crop) for any window: pixels that the layer lacks are zero.
    ///
    /// # Errors
    /// If the window is empty or does not fit the sampling.
    pub fn reframe(&self, window: Rect) -> Result<Layer> {
        let mut output = self.hollow();
        self.reframe_into(window, &mut output).map(|()| output)
    }

    /// The same into another layer, whose memory is reused.
    ///
    /// # Errors
    /// As for [`reframe`](Self::reframe).
    pub fn reframe_into(&self, window: Rect, output: &mut Layer) -> Result<()> {
        let mut header = self.header().for_cut(window)?;
        header.outdate_since(self.header(), Some(output.header()));
        output.reuse(header, 1)?;
        let (common, cpu) = (self.rect().intersection(window).unwrap_or_default(), Cpu::new());
        fill_rows_with(&mut output.0.channels, |at| {
            let source = &self.channels()[at];
            let (sampling, size) = (source.info.sampling, source.sample_type().size());
            let grid = common.sampled(sampling);
            let ((to_x, to_y), (x, from_y)) = (
                window.sampled(sampling).offset_of(grid),
                self.rect().sampled(sampling).offset_of(grid),
            );
            let (bytes, stride) = (source.bytes(), source.stride());
            move |y, row| {
                if !(to_y..to_y + grid.height()).contains(&y) {
                    return row.fill(0);
                }
                let (before, rest) = row.split_at_mut(to_x * size);
                let (inside, after) = rest.split_at_mut(grid.width() * size);
                let start = (from_y + y - to_y) * stride + x * size;
                copy_row(cpu, &bytes[start..][..inside.len()], stride, inside);
                [before, after]
                    .into_iter()
                    .filter(|pad| !pad.is_empty())
                    .for_each(|pad| pad.fill(0));
            }
        })
    }
}

impl Part {
    /// The bounds that an automatic crop keeps of each of these channels. They may be empty.
    pub(crate) fn content_bounds(&self, channels: &[usize]) -> Vec<Rect> {
        match self {
            Part::Flat(layer) => {
                let chosen: Vec<_> = channels.iter().map(|&at| &layer.channels()[at]).collect();
                layer.as_region().bounds_of_each(&chosen)
            }
            Part::Deep(layer) => vec![layer.sample_bounds().unwrap_or_default(); channels.len()],
        }
    }

    pub(crate) fn reframe(&self, window: Rect) -> Result<Part> {
        match self {
            Part::Flat(layer) => layer.reframe(window).map(Part::Flat),
            Part::Deep(layer) => layer.reframe(window).map(Part::Deep),
        }
    }
}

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
        let mut linked = self.clone();
        linked.link_parts();
        let parts = linked.parts();
        let headers: Vec<_> = parts.iter().map(Part::header).collect();
        let found = auto_windows(&headers, patterns, windows, |index, channels| {
            Ok(parts[index].content_bounds(channels))
        })?;
        let cropped = parts.iter().zip(found.windows).map(|(part, window)| part.reframe(window));
        found.content.map(|_| cropped.collect()).transpose()
    }
}
