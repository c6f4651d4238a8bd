//! Which attributes each kind of edit makes untrue.
//!
//! An edit declares what it changed, and the attributes in [`OUTDATED_BY`] are dropped. Those about
//! views, colours and ids are updated instead, by their own modules. Every other standard attribute
//! tells of the camera, the lens, the time, the place or the owner, and no edit changes that. So it is
//! with `dwaCompressionLevel`, which is a setting. Resizing and turning update `xDensity` themselves.

use std::sync::Arc;

use smallvec::SmallVec;

use super::colour::COLOUR_ATTRIBUTES;
use super::{Component, Meaning};
use crate::format::header::{Attribute, Compression, EnvironmentMap, Header, Value};
use crate::pixels::sample::SampleType;

/// One way in which an edit changes a part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    /// The picture has other samples.
    Values,
    /// Samples were rounded, by a narrower type or a lossy codec.
    Rounding,
    /// Channels were added, dropped, renamed or replaced.
    Channels,
    /// The depths of deep samples were changed or rounded.
    Depths,
    /// Deep pixels have other numbers of samples.
    SampleCounts,
    /// The data window was cut or padded.
    Window,
    /// The display window is another.
    Frame,
    /// The pixels were moved in the display window.
    Position,
    /// A smaller level became the full one.
    Scale,
    /// The picture and its frame were resampled to another size.
    Size,
    /// The pixels were flipped or turned.
    Mirror,
    /// The faces of a cube map no longer meet.
    CubeFaces,
    /// The tiles or the smaller levels are gone.
    Tiles,
    /// A rule for ACES containers is newly broken.
    AcesRule,
}

use Change::*;

const OUTDATED_BY: [(&[&str], &[Change]); 13] = [
    // Summaries of the pixels, as OpenImageIO writes them.
    (&["oiio:SHA-1"], &[Values, Rounding, Channels, Window, Scale, Size, Mirror]),
    (&["oiio:AverageColor", "oiio:ConstantColor"], &[Values, Rounding, Channels, Window, Size]),
    (&["preview"], &[Values, Window, Mirror]),
    // Maps that have to be whole, and what marks a file as ready for a renderer's texture system.
    (&["envmap", "oiio:updirection", "oiio:sampleborder"], &[Window, CubeFaces]),
    (&["wrapmodes"], &[Window]),
    (&["textureformat", "fovcot", "uvslopes_scale"], &[Window, Scale, Size, Tiles, CubeFaces]),
    // Where things are in the picture. A crop moves no pixel, so these outlive it.
    (&["worldToCamera"], &[Mirror]),
    (&["worldToNDC", "worldToScreen"], &[Frame, Position, Scale, Mirror]),
    (&["ascFramingDecisionList"], &[Frame, Position, Scale, Size, Mirror]),
    (&["originalDataWindow"], &[Position, Scale, Size, Mirror]),
    // Promises.
    (&["deepImageState"], &[Depths]),
    (&["maxSamplesPerPixel"], &[SampleCounts, Window, Scale]),
    (&[ACES_FLAG], &[AcesRule]),
];

const ACES_FLAG: &str = "acesImageContainerFlag";

/// It has room for every kind, so that finding changes allocates nothing.
pub(super) type Changes = SmallVec<[Change; 16]>;

pub(super) fn is_outdated(attribute: &Attribute, changes: &[Change]) -> bool {
    OUTDATED_BY.iter().any(|(names, causes)| {
        changes.iter().any(|change| causes.contains(change))
            && names.iter().any(|name| attribute.name == *name)
    })
}

/// Whether an attribute is true only of its own part's pixels, or says how to read them. All others tell of the shot.
pub(crate) fn describes_pixels(attribute: &Attribute) -> bool {
    const LABELS: [&str; 8] = [
        "idManifest",
        "dwaCompressionLevel",
        "originalDataWindow",
        "oiio:ColorSpace",
        "oiio:subimagename",
        "oiio:subimages",
        "renderingTransform",
        super::ROLES,
    ];
    let name = &attribute.name;
    // A new picture of the same shot has the same camera, so the changes of position are left out.
    is_outdated(attribute, &[Values, Window, Depths, AcesRule])
        || LABELS.iter().chain(&COLOUR_ATTRIBUTES).any(|label| name == label)
        || name.as_bytes().starts_with(b"cryptomatte/")
}

/// Whether a channel of a deep part places its samples. In a group, `Z` is ordinary data.
pub(super) fn is_deep_depth(name: &[u8]) -> bool {
    matches!(name, b"Z" | b"ZBack")
}

impl Header {
    /// Drops the attributes that a change makes untrue.
    pub(crate) fn outdate(&mut self, change: Change) {
        self.drop_outdated(|attribute| is_outdated(attribute, &[change]), None);
    }

    /// The same for a caller who is about to write samples of this channel.
    pub(crate) fn outdate_samples_of(&mut self, name: &[u8]) {
        self.outdate(Values);
        if is_deep_depth(name) {
            self.outdate(Depths);
        }
    }

    /// The same for pixels that are about to go through the part's codec.
    pub(crate) fn outdate_if_lossy(&mut self) {
        if self.lossy_channels().next().is_some() {
            self.outdate(Rounding);
        }
    }

    /// The same for a flip, which also moves the centre of the projection.
    pub(crate) fn outdate_mirrored(&mut self, axis: usize) {
        if self.get("envmap") == Some(EnvironmentMap::Cube.into()) {
            self.outdate(CubeFaces);
        }
        self.outdate(Mirror);
        if let Some(Value::V2f(mut centre)) = self.get("screenWindowCenter")
            && centre[axis] != 0.0
        {
            centre[axis] = -centre[axis];
            self.store(Attribute::new("screenWindowCenter", &Value::V2f(centre)));
        }
    }

    /// Drops what is untrue since it was `old`, which had channels of the same names. It allocates
    /// nothing if `spare` has the attributes that are left, as an output that is being reused does.
    pub(crate) fn outdate_since(&mut self, old: &Header, spare: Option<&Header>) {
        self.outdate_unedited(old, &self.changes_since(old), spare);
    }

    /// An attribute that the edit has set itself is meant for the result, and stays.
    pub(super) fn outdate_unedited(
        &mut self,
        old: &Header,
        changes: &[Change],
        spare: Option<&Header>,
    ) {
        if !changes.is_empty() {
            let unedited = |found: &Attribute| old.stored(found.name.as_bytes()) == Some(found);
            self.drop_outdated(|found| is_outdated(found, changes) && unedited(found), spare);
        }
    }

    /// No meaning depends on the attributes in the table, so what was worked out is kept.
    fn drop_outdated(&mut self, outdated: impl Fn(&Attribute) -> bool, spare: Option<&Header>) {
        if !self.attributes.iter().any(&outdated) {
            return;
        }
        let left = self.attributes.iter().filter(|attribute| !outdated(attribute));
        self.attributes = match spare {
            Some(spare) if left.clone().eq(spare.attributes.iter()) => spare.attributes.clone(),
            _ => Arc::new(left.cloned().collect()),
        };
    }

    /// The changes that show in the layout, and in the types of channels that have kept their names.
    pub(super) fn changes_since(&self, old: &Header) -> Changes {
        let retyped = !Arc::ptr_eq(&self.channels, &old.channels);
        let mut rounded = self.channels.iter().filter(|channel| {
            let was = retyped.then(|| old.find_channel(channel.name.as_bytes())).flatten();
            was.is_some_and(|at| match (old.channels[at].sample_type, channel.sample_type) {
                (SampleType::F16, SampleType::F32) => false,
                (from, to) => from != to,
            })
        });
        let has_levels = |header: &Header| header.levels().len() > 1;
        let lost_tiles = old.tiles.is_some() && self.tiles.is_none();
        let happened = [
            (Rounding, rounded.clone().next().is_some()),
            (Depths, rounded.any(|channel| is_deep_depth(channel.name.as_bytes()))),
            (Window, self.data_window != old.data_window),
            // A new header gets its frame and its camera in any order.
            (Frame, self.display_window != old.display_window && self.file().is_some()),
            (Tiles, lost_tiles || (has_levels(old) && !has_levels(self))),
            (AcesRule, self.stored(ACES_FLAG.as_bytes()).is_some() && self.breaks_aces_rule(old)),
        ];
        happened.into_iter().filter_map(|(change, happened)| happened.then_some(change)).collect()
    }

    /// An ACES container (SMPTE ST 2065-4) is uncompressed scan lines of half RGB or RGBA in AP0, in one
    /// or two views. Only what has changed is judged, since a header is made to conform step by step.
    fn breaks_aces_rule(&self, old: &Header) -> bool {
        let is_rgba = |meaning: &Meaning| {
            let name_fits = matches!(meaning.base_name.as_bytes(), b"R" | b"G" | b"B" | b"A");
            name_fits && meaning.group == ""
        };
        let has =
            |primary| self.meanings().iter().any(|m| m.component == Component::Primary(primary));
        let channels_conform = || {
            self.channels.iter().all(|channel| channel.sample_type == SampleType::F16)
                && self.meanings().iter().all(is_rgba)
                && (0..3).all(has)
        };
        let relabelled = ["chromaticities", "colorInteropID"]
            .iter()
            .any(|name| self.stored(name.as_bytes()) != old.stored(name.as_bytes()));
        (self.compression != old.compression && self.compression != Compression::None)
            || (self.tiles != old.tiles && self.tiles.is_some())
            || (self.channels != old.channels && !channels_conform())
            || (relabelled && (self.is_data() || !self.is_aces_2065()))
    }
}
