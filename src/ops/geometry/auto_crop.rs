//! Cropping to the content.

use super::crop::{corner, padded_window};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::{Header, Role};
use crate::ops::channels::patterns::Patterns;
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

/// Plans an automatic crop. `bounds` gets the indices of some channels for each part, and finds the content of
/// each of those.
pub(crate) fn auto_windows(
    headers: &[&Header],
    patterns: &[&str],
    windows: CropWindow,
    bounds: impl FnOnce(&[Vec<usize>]) -> Result<Vec<Vec<Rect>>>,
) -> Result<AutoWindows> {
    let patterns = match (headers, patterns) {
        ([], _) => &[][..],
        (_, []) => &["*"],
        _ => patterns,
    };
    let patterns = Patterns::new(patterns, headers.iter().copied())?;
    let chosen: Vec<_> = headers.iter().map(|header| patterns.channels(header, true)).collect();
    let mut union = Rect::default();
    let mut own = Vec::new();
    let mut found = Vec::new();
    for (index, (each, channels)) in bounds(&chosen)?.into_iter().zip(chosen).enumerate() {
        let header = headers[index];
        // A part with none of the channels has no say, and on its own is left as it is.
        if channels.is_empty() {
            own.push(header.data_window());
            continue;
        }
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
        let headers: Vec<_> = self.planned().collect();
        let found =
            auto_windows(&headers, patterns, windows, |chosen| self.content_bounds(chosen))?;
        let describe = |&(part, at): &ChannelIndex| {
            let header: &Header = headers[part];
            (header.channels()[at].name.clone(), header.meanings()[at].role())
        };
        self.filling = found.filling.iter().map(describe).collect();
        let mut windows = found.windows.into_iter();
        self.edit_headers(|header| {
            header.for_cut(windows.next().unwrap_or_default()).map(|cut| *header = cut)
        })?;
        Ok(found.content)
    }

    /// If the last [`auto_crop`](Self::auto_crop) found nothing to cut, the channels that fill the frame,
    /// with their roles. A far depth usually does; the pattern `@alpha` passes over it.
    pub fn filling_channels(&self) -> impl ExactSizeIterator<Item = (&Text, Role)> + Clone {
        self.filling.iter().map(|(name, role)| (name, *role))
    }
}
