//! The result of a comparison, and what goes into it from the headers.

use std::collections::BTreeMap;

use crate::base::error::listing;
use crate::base::sort::sort_by;
use crate::base::text::Text;
use crate::format::header::{Attribute, Header};

/// Attributes that say how pixels are stored, rather than what they are.
const STORAGE: [&str; 8] = [
    "channels",
    "compression",
    "lineOrder",
    "tiles",
    "type",
    "chunkCount",
    "version",
    "dwaCompressionLevel",
];

/// How far a channel is from its namesake. Two NaNs are equal; a NaN and a number are infinitely far
/// apart.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChannelDifference {
    /// The index of its part in the first image.
    pub part: usize,
    /// Its name there.
    pub name: Text,
    /// The largest absolute difference.
    pub max: f64,
    /// The root of the mean squared difference.
    pub rms: f64,
    /// How many samples differ by more than the tolerance.
    pub differing: u64,
    /// How many samples were compared, in all levels.
    pub samples: u64,
}

impl ChannelDifference {
    /// The peak signal-to-noise ratio in decibels, for a peak of 1. It is infinite for equal channels.
    pub fn psnr(&self) -> f64 {
        psnr(self.rms)
    }
}

pub(super) fn psnr(rms: f64) -> f64 {
    -20.0 * rms.log10()
}

/// What tells two images or layers apart. Texts are for people, and may change.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The error of each channel that both have. Outside its data window a layer counts as zero.
    pub channels: Vec<ChannelDifference>,
    /// Why some pixels cannot be compared: parts, channels or levels that only one has.
    pub mismatches: Vec<String>,
    /// The attributes that differ, except those in `storage`.
    pub attributes: Vec<String>,
    /// Differences in how the pixels are stored, such as the codec or a sample type.
    pub storage: Vec<String>,
    /// The share of the pixels in which a sample differs by more than the tolerance, from 0 to 1. Of several parts it
    /// is that of the worst. In a deep part, each sample counts as a pixel.
    pub differing_share: f64,
    /// The [PSNR](ChannelDifference::psnr) of all colour channels together, if there are any.
    pub colour_psnr: Option<f64>,
}

impl Comparison {
    /// Whether both have the same channels, and no sample differs by more than the tolerance.
    pub fn same_pixels(&self) -> bool {
        self.mismatches.is_empty() && self.channels.iter().all(|channel| channel.differing == 0)
    }
}

impl Comparison {
    /// Notes how the attributes of one side differ from those of the other. Where a side has several with one name,
    /// their values count, but not how often each comes.
    pub(super) fn add_attributes(
        &mut self,
        place: &str,
        sides: [impl Iterator<Item = Attribute>; 2],
    ) {
        let mut pairs = BTreeMap::<Text, [Vec<Attribute>; 2]>::new();
        for (side, attributes) in sides.into_iter().enumerate() {
            for attribute in attributes.filter(|attribute| attribute.name() != "channels") {
                pairs.entry(attribute.name().clone()).or_default()[side].push(attribute);
            }
        }
        for values in pairs.values_mut().flatten() {
            // Most parts repeat the one before, perhaps with megabytes, which sorting would read.
            values.dedup();
            sort_by(values, |a, b| a.as_bytes().cmp(b.as_bytes()));
            values.dedup();
        }
        for (name, pair) in pairs.into_iter().filter(|(_, [a, b])| a != b) {
            let show =
                |found: &Attribute| format!("{:.100} ({})", found.value(), found.type_name());
            let [a, b] = pair.map(|values| match values.is_empty() {
                true => "absent".into(),
                false => listing(values.iter().map(show)),
            });
            let list = if STORAGE.iter().any(|known| name == *known) {
                &mut self.storage
            } else {
                &mut self.attributes
            };
            list.push(format!("{place}{name}: {a} against {b}"));
        }
    }

    /// Notes a channel of the first image, whose `side` is 0, or of the second, that has no counterpart.
    pub(super) fn add_unmatched(&mut self, place: &str, side: usize, name: &Text) {
        let which = ["first", "second"][side];
        self.mismatches.push(format!("{place}only the {which} has channel {name:?}"));
    }

    /// Notes how two matched channels are stored differently. Returns whether their samples can be compared.
    pub(super) fn add_formats(
        &mut self,
        place: &str,
        headers: [&Header; 2],
        indices: [usize; 2],
    ) -> bool {
        let [ours, theirs] = [0, 1].map(|side| &headers[side].channels()[indices[side]]);
        let place = format_args!("{place}channel {:?}", ours.name);
        if ours.sampling != theirs.sampling {
            self.mismatches.push(format!(
                "{place}: sampling {:?} against {:?}",
                ours.sampling, theirs.sampling
            ));
            return false;
        }
        if ours.sample_type != theirs.sample_type {
            self.storage
                .push(format!("{place}: {} against {}", ours.sample_type, theirs.sample_type));
        }
        true
    }

    pub(super) fn append(&mut self, other: Self) {
        self.channels.extend(other.channels);
        self.mismatches.extend(other.mismatches);
        self.attributes.extend(other.attributes);
        self.storage.extend(other.storage);
    }
}
