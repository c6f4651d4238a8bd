//! What channels mean, as far as their names and the attributes tell.

use std::collections::{BTreeMap, HashSet};

use super::{Attribute, ChannelInfo, Header, split_at_last_dot};
use crate::{SampleType, Text};

const ALPHAS: [&str; 5] = ["A", "a", "alpha", "Alpha", "ALPHA"];
/// Those of red, green and blue.
const OWN_ALPHAS: [[&str; 2]; 3] = [["AR", "ar"], ["AG", "ag"], ["AB", "ab"]];

impl ChannelInfo {
    /// Whether the name ends in one of these, in any letter case.
    pub(crate) fn is_one_of(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.split_name().1.eq_ignore_ascii_case(name.as_bytes()))
    }

    /// 0 for red, 1 for green and 2 for blue.
    pub(crate) fn primary(&self) -> Option<usize> {
        [["r", "red"], ["g", "green"], ["b", "blue"]].iter().position(|names| self.is_one_of(names))
    }

    pub(crate) fn is_alpha(&self) -> bool {
        let mut names = ALPHAS.iter().chain(OWN_ALPHAS.as_flattened());
        names.any(|name| self.split_name().1 == name.as_bytes())
    }
}

/// How the names of Cryptomatte attributes start.
pub(super) const SETS: &[u8] = b"cryptomatte/";

/// The key of an attribute that names a Cryptomatte set.
pub(super) fn set_key(name: &Text) -> Option<&[u8]> {
    name.as_bytes().strip_prefix(SETS)?.strip_suffix(b"/name")
}

/// The Cryptomatte set that a channel of this name would be in, and the rest of the name: `00.R`.
pub(super) fn rank_of(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let [set @ .., b'0'..=b'9', b'0'..=b'9'] = split_at_last_dot(name).0 else { return None };
    Some(name.split_at(set.len()))
}

impl Header {
    /// The indices of each group's channels.
    pub(crate) fn members(&self) -> BTreeMap<Text, Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (at, channel) in self.channels.iter().enumerate() {
            groups.entry(channel.group()).or_default().push(at);
        }
        groups
    }

    /// The channel with this base name in a group.
    fn find_in(&self, group: &[u8], base: &str) -> Option<usize> {
        self.find_channel(&[group, &b"."[..group.len().min(1)], base.as_bytes()].concat())
    }

    /// Whether a channel is red, green, blue, or a `Y` that is not one of `X Y Z`.
    pub(crate) fn is_colour(&self, channel: &ChannelInfo) -> bool {
        let has = |base| self.find_in(channel.split_name().0, base).is_some();
        channel.primary().is_some() || (channel.is_one_of(&["y"]) && !has("X") && !has("x"))
    }

    /// The alpha that a channel is premultiplied by: that of its group, or else of the nearest
    /// enclosing one. Red, green and blue prefer alphas of their own.
    pub(crate) fn alpha_of(&self, channel: &ChannelInfo) -> Option<usize> {
        let own = channel.primary().map(|primary| OWN_ALPHAS[primary]);
        let mut group = channel.split_name().0;
        loop {
            let found =
                own.into_iter().flatten().chain(ALPHAS).find_map(|base| self.find_in(group, base));
            if found.is_some() || group.is_empty() {
                return found;
            }
            group = split_at_last_dot(group).0;
        }
    }

    /// Takes back a promise about the order of deep samples, if `name` is that of a depth.
    pub(crate) fn samples_replaced(&mut self, name: &[u8]) {
        if matches!(name, b"Z" | b"ZBack") {
            self.forget("deepImageState");
        }
    }

    /// The attributes that name Cryptomatte sets, each with the key between its slashes.
    pub(crate) fn cryptomatte_sets(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let attributes = self.attributes.iter();
        attributes.filter_map(|Attribute { name, bytes, .. }| Some((set_key(name)?, &bytes[..])))
    }

    /// For each channel, whether it is a rank of a Cryptomatte set.
    pub(crate) fn cryptomatte_channels(&self) -> impl Iterator<Item = bool> {
        let sets: HashSet<&[u8]> = self.cryptomatte_sets().map(|(_, name)| name).collect();
        let ranks = self.channels.iter().map(|channel| rank_of(channel.name.as_bytes()));
        ranks.map(move |rank| rank.is_some_and(|(set, _)| sets.contains(set)))
    }

    /// For each channel, whether it holds ids, which must not be blended, graded or rounded.
    pub(crate) fn id_channels(&self) -> impl Iterator<Item = bool> {
        let channels = self.channels.iter().zip(self.cryptomatte_channels());
        channels.map(|(channel, rank)| rank || channel.sample_type == SampleType::U32)
    }
}
