//! One part of a plan.

use super::Operation;
use super::recipe::Recipe;
use crate::base::error::{Result, ensure};
use crate::format::header::{ChannelInfo, Compression, Header};
use crate::image::Part;
use crate::pixels::sample::SampleType;
use crate::read::StoredPart;

/// One part of a [`Rewrite`](crate::Rewrite): its recipe, and what is needed to tell whether writing it loses anything.
#[derive(Clone)]
pub(crate) struct PlannedPart<'r> {
    pub recipe: Recipe<'r>,
    /// The codec of the file that it comes from, until the caller names one, even if that is the same.
    pub(super) inherited_codec: Option<Compression>,
    /// Whether a step may have done more than move samples and rename channels.
    changes_samples: bool,
    /// Which smaller levels the caller can expect in the result, so that a warning tells of any others.
    pub expected_levels: ExpectedLevels,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ExpectedLevels {
    None,
    /// New ones, which a step has asked for.
    New,
    /// Those of its source.
    Own,
}

impl ExpectedLevels {
    fn if_declared_by(self, header: &Header) -> Self {
        if header.levels().len() > 1 { self } else { Self::None }
    }
}

impl<'r> PlannedPart<'r> {
    pub(super) fn of_file(part: StoredPart<'r>) -> Self {
        let inherited_codec = part.header.inherited_codec();
        Self {
            recipe: Recipe::of_part(part),
            inherited_codec,
            changes_samples: false,
            expected_levels: ExpectedLevels::Own.if_declared_by(part.header),
        }
    }

    pub(super) fn of_memory(part: Part) -> Self {
        let inherited_codec = part.header().inherited_codec();
        // Nothing records the edits of a layer, but its samples show whether PXR24 would change them.
        let changes_samples =
            inherited_codec != Some(Compression::Pxr24) || has_floats_beyond_24_bits(&part);
        let expected_levels = ExpectedLevels::Own.if_declared_by(part.header());
        Self { recipe: Recipe::of_memory(part), inherited_codec, changes_samples, expected_levels }
    }

    /// Adds a step, whose first input is this part.
    pub fn push(&mut self, operation: impl Operation + 'r, others: &[&Self]) -> Result<()> {
        self.push_rearranging(operation, others)?;
        self.changes_samples = true;
        Ok(())
    }

    /// The same for a step that leaves it to the driver to drop the attributes that it makes untrue.
    pub fn push_and_outdate(
        &mut self,
        operation: impl Operation + 'r,
        others: &[&Self],
    ) -> Result<()> {
        let before = self.recipe.header.clone();
        self.push(operation, others).map(|()| self.recipe.header.follow_new_samples(&before))
    }

    /// Like [`push`](Self::push), for a step that only moves samples, or gives them other names.
    pub fn push_rearranging(
        &mut self,
        operation: impl Operation + 'r,
        others: &[&Self],
    ) -> Result<()> {
        let inputs = [&self.recipe].into_iter().chain(others.iter().map(|other| &other.recipe));
        self.recipe = Recipe::of_operation(operation, inputs)?;
        // Another input may not have been through this part's codec.
        self.changes_samples |= !others.is_empty();
        Ok(())
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut Header) -> Result<()>) -> Result<()> {
        let before = &self.recipe.header;
        let mut header = before.clone();
        edit(&mut header)?;
        ensure!(
            header.is_deep() == before.is_deep(),
            Argument,
            "a header cannot make pixels deep or flat; that takes `map` or `flatten`"
        );
        for ChannelInfo { name, sampling, .. } in header.channels() {
            let old = before.channels()[before.channel_index(name.as_bytes())?].sampling;
            ensure!(
                old == *sampling,
                Argument,
                "channel {name:?} has sampling {old:?}, which cannot become {sampling:?}"
            );
        }
        header.follow_edit(before);
        // With another window, other levels are a side effect. With the same, they are what the edit is for.
        let removes_tiles = before.tiles().is_some() && header.tiles().is_none();
        let sets_levels = removes_tiles || header.levels().ne(before.levels());
        if sets_levels && header.data_window() == before.data_window() {
            self.expected_levels = ExpectedLevels::New.if_declared_by(&header);
        }
        self.recipe = self.recipe.with_header(header);
        Ok(())
    }

    pub fn set_compression(&mut self, compression: Compression, level: Option<f32>) -> Result<()> {
        self.inherited_codec = None;
        self.edit(|header| {
            header.set_compression(compression)?;
            level.map_or(Ok(()), |level| header.set_compression_level(level))
        })
    }

    /// The part of a file whose chunks it can take as they are.
    pub(super) fn copied(&self) -> Option<StoredPart<'r>> {
        // Only decoding finds every chunk that recovery has to replace.
        let source = self.recipe.stored_part().filter(|source| !source.reader.options.recover)?;
        self.recipe.header.takes_chunks_of(source.header).then_some(source)
    }

    /// What becomes of its smaller levels, if that is not what the caller can expect.
    pub(super) fn surprise_in_levels(&self) -> Option<String> {
        let header = &self.recipe.header;
        let has_levels = header.levels().len() > 1;
        match self.expected_levels {
            ExpectedLevels::New | ExpectedLevels::Own if !has_levels => {
                Some("the smaller levels are dropped, since they do not fit the edit".into())
            }
            ExpectedLevels::Own if !self.recipe.has_its_levels() => Some(format!(
                "the smaller levels were missing or out of date, and were made with a {} filter",
                header.level_filter()
            )),
            _ => None,
        }
    }

    /// A channel that the source's codec would degrade once more, though nobody asked for that codec.
    pub(super) fn degraded_unasked(&self) -> Option<&ChannelInfo> {
        let header = &self.recipe.header;
        let codec = header.compression();
        // What PXR24 has rounded once stays as it is, unless a step changes it.
        let is_harmless =
            self.copied().is_some() || (codec == Compression::Pxr24 && !self.changes_samples);
        let is_unasked = self.inherited_codec == Some(codec) && !is_harmless;
        let at = is_unasked.then(|| header.lossy_channels().next()).flatten()?;
        Some(&header.channels()[at])
    }
}

fn has_floats_beyond_24_bits(part: &Part) -> bool {
    let channels = part.data().levels().flatten();
    let floats = channels.filter(|channel| channel.sample_type() == SampleType::F32);
    let mut rows = floats.flat_map(|channel| (0..channel.height()).map(|y| channel.row(y)));
    // A fold has no early exit, so it vectorises.
    rows.any(|row| row.as_chunks().0.iter().fold(0, |low, [byte, _, _, _]| low | byte) != 0)
}

/// The place of a part's index in the list of an operation's inputs, to which it is added if it is new.
#[cfg(feature = "processing")]
pub(crate) fn input_of(part: usize, inputs: &mut Vec<usize>) -> usize {
    inputs.iter().position(|&known| known == part).unwrap_or_else(|| {
        inputs.push(part);
        inputs.len() - 1
    })
}
