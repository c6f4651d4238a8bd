//! Images as recipes: a graph of files, layers in memory and operations.

use std::collections::HashSet;
use std::sync::Arc;

use super::budget::ImageLimits;
use super::{Inputs, Operation, Output};
use crate::base::error::{Error, Result};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header, Tiles};
use crate::image::Part;
use crate::read::{Selection, StoredPart};

/// The pixels of a node, seen through a header. Cloning shares the node, and a pass makes a node's pixels
/// once for all who share it.
///
/// Cutting, padding, leaving channels out and changing attributes need no node of their own: they are the
/// difference between this header and the node's.
#[derive(Clone)]
pub(crate) struct Recipe<'r> {
    pub(super) node: Arc<Node<'r>>,
    /// Its channels are among the node's, but may have other types.
    pub header: Header,
    /// If the window has changed, the pixels that were inside every one. All others are zero.
    pub(super) kept: Option<Rect>,
}

pub(super) struct Node<'r> {
    pub header: Header,
    /// Tiles with the levels that it can give, if those are more than the full one.
    pub levels: Option<Tiles>,
    pub source: NodeSource<'r>,
    /// Only a part in memory may have them. A file's are its reader's.
    pub image_limits: Option<Arc<ImageLimits>>,
}

pub(super) enum NodeSource<'r> {
    /// A selection of all the node's channels, with or without a region.
    File(Selection<'r>),
    Memory(Part),
    /// The inputs have the types of their nodes.
    Operation(Box<dyn Operation + 'r>, Vec<Recipe<'r>>),
}

impl<'r> Node<'r> {
    pub fn inputs(&self) -> &[Recipe<'r>] {
        if let NodeSource::Operation(_, inputs) = &self.source { inputs } else { &[] }
    }

    pub fn selection(&self) -> Option<&Selection<'r>> {
        if let NodeSource::File(selection) = &self.source { Some(selection) } else { None }
    }

    pub fn levels(&self) -> impl ExactSizeIterator<Item = (Level, Rect)> + use<> {
        self.levels.unwrap_or(Tiles::new(1, 1)).levels(self.header.data_window())
    }
}

/// A chain of steps may be thousands long, which would overflow the stack if each node dropped the next.
impl Drop for Node<'_> {
    fn drop(&mut self) {
        let take_inputs = |node: &mut Self| match &mut node.source {
            NodeSource::Operation(_, inputs) => std::mem::take(inputs),
            _ => Vec::new(),
        };
        let mut to_drop = take_inputs(self);
        while let Some(recipe) = to_drop.pop() {
            to_drop.extend(Arc::into_inner(recipe.node).iter_mut().flat_map(take_inputs));
        }
    }
}

/// The files and layers that some recipes come from, each once, in the order of their first use.
pub(super) fn origins<'g, 'r: 'g>(
    recipes: impl DoubleEndedIterator<Item = &'g Recipe<'r>>,
) -> Vec<&'g Node<'r>> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut to_visit: Vec<_> = recipes.rev().collect();
    while let Some(recipe) = to_visit.pop() {
        if seen.insert(Arc::as_ptr(&recipe.node).addr()) {
            found.extend(recipe.node.inputs().is_empty().then_some(&*recipe.node));
            to_visit.extend(recipe.node.inputs().iter().rev());
        }
    }
    found
}

impl<'r> Recipe<'r> {
    /// All of a part of a file, with its levels.
    pub fn of_part(part: StoredPart<'r>) -> Self {
        Self::new(part.header.clone(), part.header.tiles(), NodeSource::File(Selection::new(part)))
    }

    /// The pixels that a selection would read.
    pub fn of_selection(selection: &Selection<'r>) -> Result<Self> {
        let (header, _) = selection.cut()?;
        let selection = selection.clone().region(header.data_window());
        Ok(Self::new(header, None, NodeSource::File(selection)))
    }

    pub fn of_memory(part: Part) -> Self {
        let levels = part.header().tiles().filter(|_| !part.data().smaller.is_empty());
        Self::new(part.header().clone(), levels, NodeSource::Memory(part))
    }

    pub fn of_operation<'i>(
        mut operation: impl Operation + 'r,
        inputs: impl IntoIterator<Item = &'i Self>,
    ) -> Result<Self>
    where
        'r: 'i,
    {
        let inputs = inputs.into_iter().map(Self::converted).collect::<Result<Vec<_>>>()?;
        let headers: Vec<_> = inputs.iter().map(|input| &input.header).collect();
        let header = operation.prepare(&headers)?;
        let passes_on = |tiles: &Tiles| {
            let levels = tiles.levels(header.data_window());
            let has_them =
                |input: &Self| input.kept.is_none() && input.node.levels().eq(levels.clone());
            operation.is_per_pixel() && inputs.iter().all(has_them)
        };
        let levels = inputs.first().and_then(|input| input.node.levels).filter(passes_on);
        Ok(Self::new(header, levels, NodeSource::Operation(Box::new(operation), inputs)))
    }

    fn new(header: Header, levels: Option<Tiles>, source: NodeSource<'r>) -> Self {
        let node = Node { header: header.clone(), levels, source, image_limits: None };
        Self { node: Arc::new(node), header, kept: None }
    }

    /// The same pixels under an edited header, which has no new channel. They are cut or padded to its window.
    pub fn with_header(&self, header: Header) -> Self {
        let (old, new) = (self.header.data_window(), header.data_window());
        let still_kept = || self.kept.unwrap_or(old).intersection(new).unwrap_or_default();
        let kept = if old == new { self.kept } else { Some(still_kept()) };
        Self { node: self.node.clone(), header, kept }
    }

    /// The same with the full level only, so that any others that its header declares are made anew.
    #[cfg(feature = "processing")]
    pub fn without_levels(&self) -> Self {
        Self { kept: self.kept.or(Some(self.header.data_window())), ..self.clone() }
    }

    /// The same with only these channels.
    pub fn with_only(&self, names: &[Text]) -> Result<Self> {
        Ok(self.with_header(self.header.with_only(names)?))
    }

    /// For a deep part, the cheapest recipe with the same numbers of samples.
    pub fn sample_counts(&self) -> Result<Self> {
        let NodeSource::File(selection) = &self.node.source else {
            return self.with_only(&self.header.channel_names()[..1]);
        };
        // A channel that the file lacks is filled in, so no sample is decoded.
        let selection = selection.clone().channels(["no samples"]).fill(0.0f32);
        let (counts, _) = selection.cut()?;
        let header = self.header.with_channels(counts.channels().to_vec())?;
        Ok(Self { header, kept: self.kept, ..Self::new(counts, None, NodeSource::File(selection)) })
    }

    /// The same with the types that the node gives, for a taker who converts them itself.
    pub fn unconverted(&self) -> Result<Self> {
        let node = &self.node.header;
        let as_made = |info: &ChannelInfo| {
            let sample_type =
                node.channels()[node.channel_index(info.name.as_bytes())?].sample_type;
            Ok(ChannelInfo { sample_type, ..info.clone() })
        };
        let channels = self.header.channels().iter().map(as_made).collect::<Result<Vec<_>>>()?;
        if channels == self.header.channels() {
            return Ok(self.clone());
        }
        Ok(self.with_header(self.header.with_channels(channels)?))
    }

    /// The same with a node that gives the header's types.
    pub fn converted(&self) -> Result<Self> {
        let input = self.unconverted()?;
        if input.header.channels() == self.header.channels() {
            return Ok(input);
        }
        Self::of_operation(Convert(self.header.clone()), [&input])
    }

    /// The same with a last step that only hands its samples on.
    #[cfg(feature = "processing")]
    pub fn copied(&self) -> Result<Self> {
        Self::of_operation(Convert(self.header.clone()), [self])
    }

    /// Whether the node gives every level that the header declares. If not, they have to be generated.
    pub fn has_its_levels(&self) -> bool {
        let declared = self.header.levels();
        declared.len() == 1 || (self.kept.is_none() && self.node.levels().eq(declared))
    }

    /// Puts the file and the part that it comes from in front of a message, or else its own place in a plan.
    pub fn error_here(&self, error: Error, index: usize) -> Error {
        match &self.node.source {
            NodeSource::File(selection) => selection.part.error_here(error),
            _ => error.at(self.header.label(index)),
        }
    }

    /// The part of a file whose pixels these are, neither cut nor changed.
    pub fn stored_part(&self) -> Option<StoredPart<'r>> {
        match &self.node.source {
            NodeSource::File(selection) if self.kept.is_none() => Some(selection.part),
            _ => None,
        }
    }
}

/// Gives a band the types of a header.
struct Convert(Header);

impl Operation for Convert {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.0.clone())
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        output.set_part(inputs.take(0)?)
    }
}
