//! The pipeline's public face: a recipe for each part of a file that is yet to be made.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::budget::{ImageLimits, budgets};
use super::recipe::Recipe;
use super::{Operation, PlannedPart};
use crate::base::error::{Error, Result, ensure};
use crate::base::limits::Limits;
use crate::base::text::Text;
use crate::format::header::encode::check_copied_bytes;
use crate::format::header::{Compression, Header, Role, find_part, meaning, part_at};
use crate::image::{DeepLayer, Image, Layer, Part};
use crate::read::Reader;

/// A plan to make a file from the parts of open files and layers in memory, with changes, in bounded memory.
///
/// Steps apply in the order in which they are given, and nothing is done before the plan is
/// [written](Self::write) or [read](Self::read_image). Then each chunk is decoded once, and bands of rows stream
/// through all steps on all threads. [`apply`](Self::apply) adds an [`Operation`] of your own.
///
/// A part whose pixels and encoding stay as they are is copied chunk by chunk, without decoding, so
/// editing attributes and splitting or merging parts is fast and loses nothing.
///
/// A part that streams keeps its codec. If that is lossy, it may lose again, and there is a warning
/// unless [`set_compression`](Self::set_compression) was called.
///
/// ```
/// use exrkit::{Reader, Rewrite};
///
/// let reader = Reader::open("test-images/scene-dwaa.exr")?;
/// let mut rewrite = Rewrite::new(&reader);
/// rewrite.edit_headers(|header| header.set("owner", "Zoë"))?;
/// let mut file = Vec::new();
/// rewrite.write(&mut file)?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "nothing happens before `write`"]
pub struct Rewrite<'r> {
    pub(crate) parts: Vec<PlannedPart<'r>>,
    /// See [`filling_channels`](Self::filling_channels).
    pub(crate) filling: Vec<(Text, Role)>,
}

impl<'r> Rewrite<'r> {
    /// All parts of a file, unchanged. [`From`] does the same for an [`Image`] or a layer in memory.
    pub fn new(reader: &'r Reader) -> Self {
        let parts = (0..reader.headers().len()).flat_map(|index| reader.stored_part(index));
        Self { parts: parts.map(PlannedPart::of_file).collect(), ..Self::default() }
    }

    /// The same for an image from a stranger. All that is made of it keeps to these limits, as what is made of a file
    /// keeps to its reader's.
    pub fn limited(image: impl Into<Image>, limits: Limits) -> Self {
        let limits = Arc::new(ImageLimits::new(limits));
        let mut plan = Self::from(image.into());
        for part in &mut plan.parts {
            let node = Arc::get_mut(&mut part.recipe.node).expect("it has just been made");
            node.image_limits = Some(limits.clone());
        }
        plan
    }

    /// The headers as they are planned. What they inherit, and the attributes of ids that have left the
    /// file, are settled when it is written.
    pub fn headers(&self) -> impl ExactSizeIterator<Item = &Header> {
        self.planned()
    }

    /// One of the parts, as a plan of its own. It takes along the colour space, the Cryptomatte sets
    /// and the ID manifest that it has from the others.
    ///
    /// # Errors
    /// If there is no such part.
    pub fn part(&self, index: usize) -> Result<Self> {
        let mut one = Self::default();
        one.replace(vec![part_at(self.parts.iter(), index)?.clone()]);
        Ok(one)
    }

    /// The index of the part with this name.
    ///
    /// # Errors
    /// If there is none. The message lists the names.
    pub fn find_part(&self, name: impl AsRef<[u8]>) -> Result<usize> {
        find_part(self.planned(), name.as_ref())
    }

    /// Adds the parts of another plan after these.
    pub fn append(&mut self, other: Rewrite<'r>) {
        self.parts.extend(other.parts);
    }

    /// Changes each header. The pixels follow: they are recompressed, retiled, converted to other
    /// types, cut or padded to another window, and given the levels that the header declares.
    /// Channels may be left out, but not added; that takes [`map`](Self::map) or [`apply`](Self::apply).
    /// Attributes that the
    /// change makes untrue are updated or dropped, unless `edit` has set them itself.
    ///
    /// Windows apply in turn. Types are converted once before each step and once at the end, and
    /// levels are made last, unless the source's still fit.
    ///
    /// # Errors
    /// If `edit` fails, adds a channel or changes its sampling, or turns deep to flat or back. The plan is
    /// then unchanged.
    pub fn edit_headers(&mut self, mut edit: impl FnMut(&mut Header) -> Result<()>) -> Result<()> {
        let limits = self.limits();
        // What one part gains is the caller's own. That of all others may be copies of it.
        let (mut gained, mut largest_gain) = (0, 0);
        self.update(|part| {
            let before = part.recipe.header.attribute_bytes();
            part.edit(&mut edit)?;
            let gain = part.recipe.header.attribute_bytes().saturating_sub(before);
            gained += gain;
            largest_gain = gain.max(largest_gain);
            check_copied_bytes(gained - largest_gain, &limits)
        })
    }

    /// Sets the codec, and its level if one is given, of every part that can take it. Returns the
    /// indices of the deep parts that keep their own.
    ///
    /// # Errors
    /// If the codec has no such level, or no part can take it.
    pub fn set_compression(
        &mut self,
        compression: Compression,
        level: Option<f32>,
    ) -> Result<Vec<usize>> {
        let refuses = |header: &Header| header.is_deep() && !compression.supports_deep();
        let kept: Vec<usize> = (0..self.parts.len())
            .filter(|&index| refuses(&self.parts[index].recipe.header))
            .collect();
        let some_take_it = kept.len() < self.parts.len();
        self.update(|part| {
            if refuses(&part.recipe.header) && some_take_it {
                return Ok(());
            }
            part.set_compression(compression, level)
        })?;
        Ok(kept)
    }

    /// Limits steps to the parts with these indices. `edit` gets a plan of just those, in the order that they have
    /// here, and the others stay as they are. If it changes the number of parts, all that it leaves take the place of the first.
    ///
    /// ```
    /// # let reader = exrkit::Reader::open("test-images/stereo-parts.exr")?;
    /// let mut rewrite = exrkit::Rewrite::new(&reader);
    /// rewrite.edit_parts([0], |beauty| beauty.expose(1.0))?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such part, or `edit` fails. The plan is then unchanged.
    pub fn edit_parts(
        &mut self,
        indices: impl IntoIterator<Item = usize>,
        edit: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let indices: BTreeSet<usize> = indices.into_iter().collect();
        let chosen = indices.iter().map(|&index| part_at(self.parts.iter(), index).cloned());
        let mut plan =
            Self { parts: chosen.collect::<Result<_>>()?, filling: self.filling.clone() };
        edit(&mut plan)?;
        plan.parts.iter_mut().for_each(|part| part.recipe.header.rejoin());

        let per_place = if plan.parts.len() == indices.len() { 1 } else { usize::MAX };
        let mut edited = plan.parts.into_iter();
        let mut parts = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            match indices.contains(&index) {
                true => parts.extend(edited.by_ref().take(per_place)),
                false => parts.push(part.clone()),
            }
        }
        // With no index, there was no place for what `edit` has appended.
        parts.extend(edited);
        self.filling = plan.filling;
        self.replace(parts);
        Ok(())
    }

    /// Passes each part through a clone of an operation. Attributes that its new pixels make untrue are dropped,
    /// unless it has set them itself.
    ///
    /// # Errors
    /// The first that [`Operation::prepare`] returns. The plan is then unchanged.
    pub fn apply(&mut self, operation: impl Operation + Clone + 'r) -> Result<()> {
        self.combine(&[], operation)
    }

    /// The same for an operation with more inputs, one from each of the other plans: its part with the same
    /// index, or its only one. They may be of different files, windows and codecs.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply), and if another plan has neither one part nor as many as this.
    pub fn combine(
        &mut self,
        others: &[&Self],
        operation: impl Operation + Clone + 'r,
    ) -> Result<()> {
        self.update_with(others, |part, others| part.push_and_outdate(operation.clone(), others))
    }

    pub(crate) fn recipes(&self) -> impl ExactSizeIterator<Item = &Recipe<'r>> + Clone {
        self.parts.iter().map(|part| &part.recipe)
    }

    pub(crate) fn planned(&self) -> impl ExactSizeIterator<Item = &Header> + Clone {
        self.recipes().map(|recipe| &recipe.header)
    }

    /// The lowest limits among its sources, or else the defaults.
    pub(crate) fn limits(&self) -> Limits {
        self.limits_of_sources().unwrap_or_default()
    }

    pub(super) fn limits_of_sources(&self) -> Option<Limits> {
        let budgets = budgets(self.recipes().collect::<Vec<_>>().into_iter());
        budgets.map(|budget| *budget.limits).reduce(Limits::lower)
    }

    /// Fails if a part is deep. `done` says what cannot be done to it, such as "resized".
    #[cfg(feature = "processing")]
    pub(crate) fn refuse_deep(&self, done: &str) -> Result<()> {
        self.planned().enumerate().try_for_each(|(index, header)| {
            let label = header.label(index);
            ensure!(
                !header.is_deep(),
                Argument,
                "{label} is deep and cannot be {done}; flatten it first"
            );
            Ok(())
        })
    }

    /// [`apply`](Self::apply) for the flat parts that `suits` accepts. If there is none, it fails and says that no
    /// flat part has what is `needed`.
    pub(crate) fn apply_to_flat_parts(
        &mut self,
        needed: &str,
        suits: impl Fn(&Header) -> bool,
        operation: impl Operation + Clone + 'r,
    ) -> Result<()> {
        let suits = |header: &Header| !header.is_deep() && suits(header);
        let advice =
            if self.planned().any(Header::is_deep) { "; flatten deep ones first" } else { "" };
        ensure!(self.planned().any(suits), Argument, "no flat part has {needed}{advice}");
        self.update(|part| {
            if suits(&part.recipe.header) {
                part.push_and_outdate(operation.clone(), &[])
            } else {
                Ok(())
            }
        })
    }

    /// Passes the parts that `suits` accepts through one of the library's own operations, which keep the
    /// attributes true themselves.
    pub(crate) fn apply_where(
        &mut self,
        suits: impl Fn(&Header) -> bool,
        operation: impl Operation + Clone + 'r,
    ) -> Result<()> {
        self.update(|part| {
            if suits(&part.recipe.header) { part.push(operation.clone(), &[]) } else { Ok(()) }
        })
    }

    /// Changes every part, or none if that fails for one.
    pub(crate) fn update(
        &mut self,
        mut change: impl FnMut(&mut PlannedPart<'r>) -> Result<()>,
    ) -> Result<()> {
        self.update_with(&[], |part, _| change(part))
    }

    /// The same with each part's counterpart in the other plans.
    pub(crate) fn update_with(
        &mut self,
        others: &[&Self],
        mut change: impl FnMut(&mut PlannedPart<'r>, &[&PlannedPart<'r>]) -> Result<()>,
    ) -> Result<()> {
        let count = self.parts.len();
        for found in others.iter().map(|other| other.parts.len()) {
            ensure!(
                found == count || found == 1,
                Argument,
                "an input has {found} parts, but must have 1 or, like the first, {count}"
            );
        }
        let mut parts = self.parts.clone();
        for (index, part) in parts.iter_mut().enumerate() {
            let others: Vec<_> =
                others.iter().map(|other| &other.parts[index % other.parts.len()]).collect();
            let label = (count > 1).then(|| part.recipe.header.label(index));
            change(part, &others).map_err(|error| label.into_iter().fold(error, Error::at))?;
        }
        self.replace(parts);
        Ok(())
    }

    /// Takes these parts, and brings up to date what they inherit from each other.
    pub(crate) fn replace(&mut self, mut parts: Vec<PlannedPart<'r>>) {
        meaning::link_each(parts.iter_mut().map(|part| &mut part.recipe.header));
        self.parts = parts;
    }
}

/// The parts of an image in memory, whose pixels it shares. Levels that a header declares and its layer lacks
/// are generated.
impl From<Image> for Rewrite<'_> {
    fn from(image: Image) -> Self {
        let mut plan = Self::default();
        plan.replace(image.into_parts().into_iter().map(PlannedPart::of_memory).collect());
        plan
    }
}

impl From<Part> for Rewrite<'_> {
    fn from(part: Part) -> Self {
        Image::from(part).into()
    }
}

impl From<Layer> for Rewrite<'_> {
    fn from(layer: Layer) -> Self {
        Image::from(layer).into()
    }
}

impl From<DeepLayer> for Rewrite<'_> {
    fn from(layer: DeepLayer) -> Self {
        Image::from(layer).into()
    }
}

impl fmt::Debug for Rewrite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.headers()).finish()
    }
}
