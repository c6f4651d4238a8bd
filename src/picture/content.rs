//! What is wrong with a frame whose file is sound: the signs of a failed render.

use super::subject::Subject;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::Role;
use crate::image::{Channel, Part};
use crate::ops::Statistics;
use crate::read::Reader;

/// What [`Reader::check_content`] has found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Content {
    /// Whether the [main picture](Reader::picture) is of colours, and none is above zero.
    pub is_black: bool,
    /// The channels with NaN, each with the number of such samples. Ids are left out, since any bits may be one.
    pub nans: Vec<(Text, u64)>,
    /// The same for infinities. Depths are left out too, since there it says that nothing was hit.
    pub infinities: Vec<(Text, u64)>,
}

impl Reader<'_> {
    /// Like [`check`](Self::check), and looks at the samples of the full levels in the same pass.
    ///
    /// ```
    /// let content = exrkit::Reader::open("test-images/scene-zip.exr")?.check_content()?;
    /// assert!(!content.is_black && content.nans.is_empty());
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a chunk cannot be read.
    pub fn check_content(&self) -> Result<Content> {
        let headers = self.headers();
        let mut totals: Vec<_> = headers
            .iter()
            .map(|header| vec![Statistics::default(); header.channels().len()])
            .collect();
        self.check_and_measure(
            |band: &Part| band.data().channels.iter().map(Channel::statistics).collect::<Vec<_>>(),
            |part, found| {
                totals[part].iter_mut().zip(found).for_each(|(total, own)| total.add(own))
            },
        )?;

        let mut content = Content::default();
        for (header, totals) in headers.iter().zip(&totals) {
            for ((channel, meaning), found) in
                header.channels().iter().zip(header.meanings()).zip(totals)
            {
                let counted = |count: u64| (count > 0).then(|| (channel.name().clone(), count));
                if meaning.role() != Role::Id {
                    content.nans.extend(counted(found.nan_count()));
                }
                if !matches!(meaning.role(), Role::Id | Role::Depth) {
                    content.infinities.extend(counted(found.infinity_count()));
                }
            }
        }
        content.is_black =
            Subject::main(headers.iter()).is_some_and(|main| is_black(&main, &totals[main.part]));
        Ok(content)
    }
}

/// A channel that is all NaN or infinite is not black, but a deep one without samples is.
fn is_black(picture: &Subject, of_channels: &[Statistics]) -> bool {
    let is_dark =
        |found: &Statistics| found.max().map_or(found.sample_count() == 0, |max| max <= 0.0);
    let lights = picture.choice.shown().filter(|&at| picture.header.meanings()[at].is_light());
    picture.choice.kind.is_light() && lights.map(|at| &of_channels[at]).all(is_dark)
}
