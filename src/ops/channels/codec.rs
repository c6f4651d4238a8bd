//! Choosing codecs by the channels that parts hold.

use super::patterns::Patterns;
use crate::base::error::Result;
use crate::format::header::{Compression, Header};
use crate::pipeline::Rewrite;

impl Rewrite<'_> {
    /// [`set_compression`](Self::set_compression) for the parts with a channel that matches a pattern of
    /// [`Layer::select`](crate::Layer::select).
    ///
    /// A part has one codec for all its channels. So it keeps its own if the new one would lose something of a
    /// channel that no pattern matches, or cannot hold its deep pixels. The indices of such parts are returned.
    ///
    /// ```
    /// use exrkit::{Compression, Reader, Rewrite, SampleType};
    ///
    /// let reader = Reader::open("test-images/passes.exr")?;
    /// let mut plan = Rewrite::new(&reader);
    /// plan.split_groups()?;
    /// plan.convert_channels(["@colour"], SampleType::F16)?;
    /// plan.set_channel_compression(["@colour"], Compression::Dwaa, None)?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a pattern matches nothing in any part, or the codec has no such level.
    pub fn set_channel_compression(
        &mut self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        compression: Compression,
        level: Option<f32>,
    ) -> Result<Vec<usize>> {
        let patterns = Patterns::new(patterns, self.planned())?;
        let mut kept = Vec::new();
        let mut index = 0;
        self.update(|part| {
            let chosen = patterns.channels(&part.recipe.header, true);
            if !chosen.is_empty() {
                match harms_only(&chosen, &part.recipe.header, compression) {
                    true => part.set_compression(compression, level)?,
                    false => kept.push(index),
                }
            }
            index += 1;
            Ok(())
        })?;
        Ok(kept)
    }
}

/// Whether a part can have a codec, which then keeps all but the chosen channels exact.
fn harms_only(chosen: &[usize], header: &Header, compression: Compression) -> bool {
    let mut header = header.clone();
    header.set_compression(compression).is_ok()
        && header.lossy_channels().all(|at| chosen.binary_search(&at).is_ok())
}
