//! Cropping to the content.

use super::crop::{corner, padded_window};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::{Header, Role};
use crate::ops::channels::patterns::Patterns;
use crate::ops::measure::bounds::{Criterion, check_threshold};
use crate::pipeline::Rewrite;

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

/// How an automatic crop finds its window; see [`Image::auto_crop_with`](crate::Image::auto_crop_with).
#[derive(Clone, Debug, Default)]
pub struct CropOptions {
    windows: CropWindow,
    threshold: f32,
    margin: usize,
}

impl CropOptions {
    /// The defaults: one window for all parts, just around all that is not zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the parts share one window.
    #[must_use]
    pub fn windows(self, windows: CropWindow) -> Self {
        Self { windows, ..self }
    }

    /// Samples that are no further from zero than this count as empty, so that faint noise is cut away. NaN and any
    /// id but 0 still count. A deep pixel then counts only if one of its samples does.
    #[must_use]
    pub fn threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// Keeps this many more pixels on each side of the content, as far as the data windows have them.
    #[must_use]
    pub fn margin(self, margin: usize) -> Self {
        Self { margin, ..self }
    }

    /// The content with its margin, inside a window that holds the content.
    fn around(&self, content: Rect, window: Rect) -> Option<Rect> {
        content.padded(self.margin, self.margin).intersection(window)
    }
}

/// One channel, by the index of its part and its own.
type ChannelIndex = (usize, usize);

/// The outcome of the search for an automatic crop.
pub(crate) struct AutoWindows {
    /// The union of the parts' contents.
    pub content: Option<Rect>,
    /// Each part's new window.
    pub windows: Vec<Rect>,
    /// If nothing is cut, the channels that are the cause.
    filling: Vec<ChannelIndex>,
}

/// Plans an automatic crop. `bounds` gets some criteria for each part, and finds the content by each.
pub(crate) fn auto_windows(
    headers: &[&Header],
    patterns: &[&str],
    options: &CropOptions,
    bounds: impl FnOnce(&[Vec<Criterion>]) -> Result<Vec<Vec<Rect>>>,
) -> Result<AutoWindows> {
    check_threshold(options.threshold)?;
    let patterns = match (headers, patterns) {
        ([], _) => &[][..],
        (_, []) => &["*"],
        _ => patterns,
    };
    let patterns = Patterns::new(patterns, headers.iter().copied())?;
    let criteria = |header: &&Header| {
        let channels = patterns.channels(header, true).into_iter();
        channels.map(|at| Criterion::new(header, at, options.threshold)).collect()
    };
    let chosen: Vec<Vec<_>> = headers.iter().map(criteria).collect();
    let mut union = Rect::default();
    let mut own = Vec::new();
    let mut found = Vec::new();
    for (index, (each, criteria)) in bounds(&chosen)?.into_iter().zip(chosen).enumerate() {
        let header = headers[index];
        // A part with none of the channels has no say, and on its own is left as it is.
        if criteria.is_empty() {
            own.push(header.data_window());
            continue;
        }
        let cell = header.sampling_cell();
        let content = each.iter().copied().fold(Rect::default(), Rect::union).grown_to(cell);
        union = union.union(content);
        let kept = options.around(content, header.data_window());
        own.push(kept.map_or(corner(header), |kept| kept.grown_to(cell)));
        let channels = criteria.iter().map(|criterion| (index, criterion.channel));
        found.extend(channels.zip(each));
    }
    let content = (!union.is_empty()).then_some(union);
    if let (CropWindow::Shared, Some(first)) = (options.windows, headers.first()) {
        let all = headers.iter().fold(Rect::default(), |all, part| all.union(part.data_window()));
        let kept = options.around(union, all).unwrap_or(corner(first));
        own.fill(padded_window(kept, headers.iter().copied())?);
    }
    let cuts = own.iter().zip(headers).any(|(new, header)| !new.contains(header.data_window()));
    let filling = if cuts { Vec::new() } else { filling_channels(headers, &found) };
    Ok(AutoWindows { content, windows: own, filling })
}

/// The channels whose content fills their part or, if only several do together, reaches an edge of it.
fn filling_channels(headers: &[&Header], found: &[(ChannelIndex, Rect)]) -> Vec<ChannelIndex> {
    let edges_reached = |&((part, _), rect): &(ChannelIndex, Rect)| {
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

impl Rewrite<'_> {
    /// Reads the pixels as they are planned so far, and plans the crop of
    /// [`Image::auto_crop`](crate::Image::auto_crop). Returns the bounds of the content. If there is
    /// none, the parts keep one pixel.
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or a chunk cannot be read.
    pub fn auto_crop(&mut self, patterns: &[&str], windows: CropWindow) -> Result<Option<Rect>> {
        self.auto_crop_with(patterns, &CropOptions::new().windows(windows))
    }

    /// The same with a threshold or a margin. The bounds that it returns are without the margin.
    ///
    /// # Errors
    /// As for [`auto_crop`](Self::auto_crop), and if the threshold is negative or NaN.
    pub fn auto_crop_with(
        &mut self,
        patterns: &[&str],
        options: &CropOptions,
    ) -> Result<Option<Rect>> {
        let headers: Vec<_> = self.planned().collect();
        let found =
            auto_windows(&headers, patterns, options, |chosen| self.content_bounds(chosen))?;
        let describe = |&(part, at): &ChannelIndex| {
            let header: &Header = headers[part];
            (header.channels()[at].name.clone(), header.meanings()[at].role())
        };
        self.filling = found.filling.iter().map(describe).collect();
        let mut windows = found.windows.into_iter();
        self.edit_headers(|header| {
            header.reframed(windows.next().unwrap_or_default()).map(|cut| *header = cut)
        })?;
        Ok(found.content)
    }

    /// If the last [`auto_crop`](Self::auto_crop) found nothing to cut, the channels that fill the frame,
    /// with their roles. A far depth usually does; the pattern `@alpha` passes over it.
    pub fn filling_channels(&self) -> impl ExactSizeIterator<Item = (&Text, Role)> + Clone {
        self.filling.iter().map(|(name, role)| (name, *role))
    }
}
