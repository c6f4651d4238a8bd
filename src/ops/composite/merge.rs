//! From several parts to one with all their channels.

use crate::base::error::{Result, ensure};
use crate::format::header::meaning::{Clashes, check_one_space, link, merged_names};
use crate::format::header::{Header, part_at};
use crate::image::{Layer, Part};
use crate::ops::channels::arrange::{Arrange, copies_of};
use crate::ops::geometry::crop::common_window;
use crate::pipeline::{Rewrite, whole};

/// Fails unless there are parts, all are flat, and they show the same frame.
pub(crate) fn check_one_frame(parts: &[&Header]) -> Result<()> {
    let first = part_at(parts.iter(), 0)?;
    for (index, header) in parts.iter().enumerate() {
        ensure!(!header.is_deep(), Argument, "{} is deep", header.label(index));
    }
    for (index, header) in parts.iter().enumerate() {
        for name in ["displayWindow", "pixelAspectRatio"] {
            let (Some(own), Some(shared)) = (header.get(name), first.get(name)) else { continue };
            let label = header.label(index);
            let first = first.label(0);
            ensure!(
                own == shared,
                Argument,
                "{label}: {name} is {own}, but must be {shared} as in {first}"
            );
        }
    }
    Ok(())
}

/// The operation that merges these parts. If their windows or levels differ, the result has one level and the union of
/// the windows.
fn merging(parts: &[&Header], clashes: Clashes) -> Result<Arrange> {
    let mut linked: Vec<Header> = parts.iter().map(|&header| header.clone()).collect();
    link(&mut linked);
    check_one_space(&linked)?;
    let renamed = merged_names(&linked, clashes)?;
    let copies = parts.iter().zip(&renamed).map(|(old, new)| copies_of(old, new)).collect();

    let mut headers: Vec<Header> = renamed.into_iter().map(|part| part.header).collect();
    if headers.iter().any(|header| header.levels().ne(headers[0].levels())) {
        let window = common_window(&headers)?;
        for header in &mut headers {
            let mut padded = header.for_cut(window)?;
            padded.outdate_since(header, None);
            *header = padded;
        }
    }
    let mut header =
        headers[0].with_channels(headers.iter().flat_map(Header::channels).cloned())?;
    header.merge_attributes(&headers.iter().collect::<Vec<_>>())?;
    Ok(Arrange { header, copies, constants: Vec::new() })
}

pub(crate) fn merge_in_memory(parts: &[&Part], clashes: Clashes) -> Result<Layer> {
    let headers: Vec<_> = parts.iter().map(|part| part.header()).collect();
    whole::apply(merging(&headers, clashes)?, parts)
}

impl Rewrite<'_> {
    /// Makes one part of all, as [`Image::merge_parts`](crate::Image::merge_parts) does. [`append`](Self::append) brings those of other files.
    ///
    /// # Errors
    /// As for that.
    pub fn merge_parts(&mut self) -> Result<()> {
        let headers: Vec<_> = self.planned().collect();
        check_one_frame(&headers)?;
        let mut merged = self.parts[0].clone();
        let others: Vec<_> = self.parts[1..].iter().collect();
        for other in &others {
            merged.expected_levels = merged.expected_levels.max(other.expected_levels);
        }
        merged.push_rearranging(merging(&headers, Clashes::Regroup)?, &others)?;
        self.replace(vec![merged]);
        Ok(())
    }
}
