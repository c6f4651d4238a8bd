//! Which channel of one image is compared with which of the other.

use std::collections::{BTreeMap, BTreeSet};

use super::report::Comparison;
use crate::base::text::Text;
use crate::format::header::meaning::ROLES;
use crate::format::header::{Attribute, Header, Meaning};

/// How the channels of two images find each other; see [`CompareOptions::matching`](crate::CompareOptions::matching).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matching {
    /// Parts go by their position, and channels by their name in those.
    #[default]
    Parts,
    /// Channels go by their view, group and base name, whatever part they are in. So a file equals its split. A
    /// channel without a group also matches one whose group is named as its part. The attributes of all parts are
    /// compared together, less those that tell parts apart. Colour spaces are compared channel by channel.
    Channels,
}

/// A part of each image, and the channels that are compared in them.
pub(super) struct Match {
    pub parts: [usize; 2],
    pub channels: Vec<[usize; 2]>,
    /// What messages start with.
    pub place: String,
}

impl Matching {
    /// Also notes what has no counterpart, and how attributes differ.
    pub(super) fn find(self, sides: [&[&Header]; 2], found: &mut Comparison) -> Vec<Match> {
        match self {
            Self::Parts => by_position(sides, found),
            Self::Channels => by_channel(sides, found),
        }
    }
}

fn place([ours, theirs]: [&[&Header]; 2], part: usize) -> String {
    match (ours.len(), theirs.len()) {
        (1, 1) => String::new(),
        _ => format!("{}: ", ours[part].label(part)),
    }
}

fn by_position(sides: [&[&Header]; 2], found: &mut Comparison) -> Vec<Match> {
    let [ours, theirs] = sides;
    if ours.len() != theirs.len() {
        found.mismatches.push(format!("{} parts against {}", ours.len(), theirs.len()));
    }
    let mut matches = Vec::new();
    for (index, (a, b)) in ours.iter().zip(theirs).enumerate() {
        let place = place(sides, index);
        found.add_attributes(&place, [a, b].map(|header| header.attributes()));
        let mut channels = Vec::new();
        // Deep and flat pixels cannot be compared, which says enough.
        if a.is_deep() == b.is_deep() {
            for info in
                b.channels().iter().filter(|info| a.find_channel(info.name.as_bytes()).is_none())
            {
                found.add_unmatched(&place, 1, &info.name);
            }
            for (at, info) in a.channels().iter().enumerate() {
                match b.find_channel(info.name.as_bytes()) {
                    Some(other) => channels.push([at, other]),
                    None => found.add_unmatched(&place, 0, &info.name),
                }
            }
        }
        matches.push(Match { parts: [index; 2], channels, place });
    }
    matches
}

/// The index of a part, and that of a channel in it.
type Location = (usize, usize);

/// A view, a group and a base name.
type Key = (Option<Text>, Text, Text);

fn key_in_group(header: &Header, at: usize) -> Key {
    let meaning = &header.meanings()[at];
    (meaning.view().cloned(), meaning.group().clone(), meaning.base_name().clone())
}

fn key_in_pass(header: &Header, at: usize) -> Key {
    let (view, _, base_name) = key_in_group(header, at);
    (view, header.meanings()[at].pass().clone(), base_name)
}

/// Names both spaces, unless they are the same or neither channel is colour.
fn difference_of_spaces(ours: &Meaning, theirs: &Meaning) -> Option<String> {
    let agree = match (ours.colour_space(), theirs.colour_space()) {
        (Some(a), Some(b)) => {
            a.matches(b) && a.chromaticities().is_some() == b.chromaticities().is_some()
        }
        (a, b) => a.is_none() && b.is_none(),
    };
    let name =
        |meaning: &Meaning| meaning.colour_space().map_or("none".into(), ToString::to_string);
    (!agree).then(|| format!("{} against {}", name(ours), name(theirs)))
}

fn by_channel(sides: [&[&Header]; 2], found: &mut Comparison) -> Vec<Match> {
    const OF_ONE_PART: [&str; 8] = [
        "name",
        "view",
        "multiView",
        "type",
        "chunkCount",
        ROLES,
        "colorInteropID",
        "chromaticities",
    ];
    let is_shared = |found: &Attribute| !OF_ONE_PART.iter().any(|name| found.name() == name);
    let attributes =
        sides.map(|parts| parts.iter().flat_map(|part| part.attributes()).filter(is_shared));
    found.add_attributes("", attributes);

    let mut unmatched = sides.map(|parts| -> BTreeSet<Location> {
        let of_part = |part: usize| (0..parts[part].channels().len()).map(move |at| (part, at));
        (0..parts.len()).flat_map(of_part).collect()
    });
    let mut pairs = BTreeMap::<[usize; 2], Vec<[usize; 2]>>::new();
    // The part's name tells two `R` apart where it can. It is not held against one that has no rival.
    for key in [key_in_pass, key_in_group] {
        let mut alike = BTreeMap::<Key, [Vec<Location>; 2]>::new();
        for (side, locations) in unmatched.iter().enumerate() {
            for &(part, at) in locations {
                alike.entry(key(sides[side][part], at)).or_default()[side].push((part, at));
            }
        }
        for (ours, theirs) in
            alike.into_values().flat_map(|[ours, theirs]| ours.into_iter().zip(theirs))
        {
            unmatched[0].remove(&ours);
            unmatched[1].remove(&theirs);
            pairs.entry([ours.0, theirs.0]).or_default().push([ours.1, theirs.1]);
        }
    }
    for (side, locations) in unmatched.iter().enumerate() {
        for &(part, at) in locations {
            found.add_unmatched("", side, &sides[side][part].channels()[at].name);
        }
    }
    let matches = pairs.into_iter().map(|(parts, mut channels)| {
        channels.sort_unstable();
        let place = place(sides, parts[0]);
        let difference = channels.iter().find_map(|indices| {
            let meaning = |side: usize| &sides[side][parts[side]].meanings()[indices[side]];
            difference_of_spaces(meaning(0), meaning(1))
        });
        found
            .attributes
            .extend(difference.map(|words| format!("{place}the colour space: {words}")));
        Match { parts, channels, place }
    });
    matches.collect()
}
