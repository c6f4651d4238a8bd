//! What follows from a header: chunks, cuts, and the places of things.

use std::collections::BTreeSet;

use super::meaning::Change;
use super::{ChannelInfo, Header, LevelMode};
use crate::base::error::{Error, Result, error, listing};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::suggest::nearest_or_all;
use crate::base::text::Text;

impl Header {
    /// The pixels of each tile, or run of scan lines, in a level: row by row, from left to right.
    ///
    /// # Errors
    /// If there is no such level.
    pub fn chunk_rects(&self, level: Level) -> Result<impl Iterator<Item = Rect> + Clone + use<>> {
        let ((_, window), (width, height)) = (self.find_level(level)?, self.chunk_size());
        let spans = |size: usize, step: usize| {
            (0..size).step_by(step).map(move |at| at..size.min(at + step))
        };
        Ok(spans(window.height(), height).flat_map(move |ys| {
            spans(window.width(), width).map(move |xs| window.part(xs, ys.clone()))
        }))
    }

    /// The width and height of a chunk that no edge cuts.
    pub(crate) fn chunk_size(&self) -> (usize, usize) {
        let lines = (self.data_window.width(), self.compression.lines_per_chunk());
        self.tiles.map_or(lines, |tiles| (tiles.width(), tiles.height()))
    }

    /// Whether a part with this header can take the chunks of a part with `other` as they are.
    pub(crate) fn takes_chunks_of(&self, other: &Header) -> bool {
        self.level.is_none() && self.chunks_differ(other).is_none()
    }

    /// An attribute that would make the chunks of one part mean something else in the other.
    pub(crate) fn chunks_differ(&self, other: &Header) -> Option<&'static str> {
        let alike = [
            ("type", self.deep == other.deep),
            ("channels", self.channels == other.channels),
            ("dataWindow", self.data_window == other.data_window),
            ("compression", self.compression == other.compression),
            ("tiles", self.tiles == other.tiles),
        ];
        alike.into_iter().find_map(|(name, alike)| (!alike).then_some(name))
    }

    /// The header of a cut of one level, with all its attributes, as a band needs it. It allocates nothing.
    pub(crate) fn for_cut(&self, data_window: Rect) -> Result<Self> {
        let tiles = self.tiles.map(|tiles| tiles.with_levels(LevelMode::One, tiles.rounding()));
        Self { data_window, tiles, ..self.clone() }.checked()
    }

    /// The same for a step of a plan. If nothing is cut or padded, the levels stay.
    pub(crate) fn reframed(&self, data_window: Rect) -> Result<Self> {
        if data_window == self.data_window { Ok(self.clone()) } else { self.for_cut(data_window) }
    }

    /// The header of one level as a part of its own.
    pub(crate) fn for_level(&self, level: Level) -> Result<Self> {
        let mut header = self.for_cut(self.find_level(level)?.1)?;
        match level {
            Level::FULL => header.outdate_since(self, None),
            _ => header.outdate(Change::Scale),
        }
        Ok(header)
    }

    /// Takes back the fields that only a layer's own operations may change.
    pub(crate) fn restore_pixels_of(&mut self, original: &Header) {
        let Header { channels, data_window, deep, .. } = original;
        if (&self.channels, self.data_window, self.deep) == (channels, *data_window, *deep) {
            return;
        }
        (self.channels, self.data_window) = (channels.clone(), *data_window);
        self.meanings = Default::default();
        if self.sampling_cell() != (1, 1) {
            self.tiles = None;
            self.forget("tiles");
        }
        *self = self.with_deep(*deep).expect("the original had these channels in this window");
    }

    /// The smallest steps across and down that are multiples of every channel's sampling.
    pub(crate) fn sampling_cell(&self) -> (usize, usize) {
        ChannelInfo::sampling_cell(self.channels())
    }

    /// Whether samples that are too large for `f16` must be clamped: a lossy codec or a filter would make
    /// black or NaN of an infinity.
    pub(crate) fn implies_clamping(&self) -> bool {
        self.compression.is_lossy() || self.levels().len() > 1
    }

    /// The bytes of one sample of each channel.
    pub(crate) fn pixel_size(&self) -> usize {
        self.channels.iter().map(|channel| channel.sample_type.size()).sum()
    }

    /// The same header with another's channels, which differ in float types at most. It allocates nothing.
    pub(crate) fn with_channels_of(&self, other: &Header) -> Self {
        Self { channels: other.channels.clone(), ..self.clone() }
    }

    /// The same header with only the channels of these names, which may come in any order and several times. It
    /// changes no attribute.
    pub(crate) fn with_only(&self, names: &[Text]) -> Result<Self> {
        let indices = names.iter().map(|name| self.channel_index(name.as_bytes()));
        let indices = indices.collect::<Result<BTreeSet<_>>>()?;
        if indices.len() == self.channels.len() {
            return Ok(self.clone());
        }
        self.with_channels(indices.into_iter().map(|at| self.channels[at].clone()))
    }

    pub(crate) fn channel_names(&self) -> Vec<Text> {
        self.channels.iter().map(|channel| channel.name.clone()).collect()
    }

    pub(crate) fn find_channel(&self, name: &[u8]) -> Option<usize> {
        self.channels.binary_search_by(|channel| channel.name.as_bytes().cmp(name)).ok()
    }

    pub(crate) fn channel_index(&self, name: &[u8]) -> Result<usize> {
        self.find_channel(name)
            .ok_or_else(|| no_channel(name, self.channels.iter().map(ChannelInfo::name)))
    }

    /// The place of a level among [`levels`](Self::levels), and its window.
    pub(crate) fn find_level(&self, level: Level) -> Result<(usize, Rect)> {
        let found = self.levels().enumerate().find(|(_, (known, _))| *known == level);
        found.map(|(index, (_, window))| (index, window)).ok_or_else(|| {
            let levels = listing(self.levels().map(|(level, _)| level));
            error!(Argument, "there is no level {level}; the levels are {levels}")
        })
    }

    /// The part's name. An empty one counts as none.
    pub(super) fn given_name(&self) -> Option<Text> {
        self.name().filter(|name| *name != "")
    }

    /// How messages name this part.
    pub(crate) fn label(&self, index: usize) -> String {
        self.given_name().map_or_else(|| format!("part {index}"), |name| format!("part {name:?}"))
    }
}

pub(crate) fn no_channel<'a>(name: &[u8], known: impl Iterator<Item = &'a Text>) -> Error {
    let name = Text::from(name);
    let advice = nearest_or_all(&name, "the channels are", known);
    error!(Argument, "there is no channel {name:?}; {advice}")
}

/// The item for part `index`, or an error that says how many parts there are.
pub(crate) fn part_at<T>(mut parts: impl ExactSizeIterator<Item = T>, index: usize) -> Result<T> {
    let count = parts.len();
    parts.nth(index).ok_or_else(|| {
        error!(Argument, "there is no part {index}: they count from 0, and there are {count}")
    })
}

/// The index of the part with this name, or an error that lists the names.
pub(crate) fn find_part<'h>(
    headers: impl Iterator<Item = &'h Header> + Clone,
    name: &[u8],
) -> Result<usize> {
    let name = Text::from(name);
    headers.clone().position(|header| header.name().as_ref() == Some(&name)).ok_or_else(|| {
        let advice =
            nearest_or_all(&name, "the named parts are:", headers.filter_map(Header::name));
        error!(Argument, "there is no part {name:?}; {advice}")
    })
}
