//! Keeping a header true through an edit, by comparing it with what it was.

use super::changes::{Change, is_deep_depth};
use super::{Meaning, ROLES, Role};
use crate::format::header::Header;

impl Header {
    /// Updates or drops the attributes that are untrue since it was `old`. A channel that has kept its
    /// name has kept its samples.
    pub(crate) fn follow_edit(&mut self, old: &Header) {
        // A part's name gives roles and ranks to its channels, as a group's does.
        let is_renamed = self.stored(b"name") != old.stored(b"name");
        let (new_names, old_names) = (self.channels.iter(), old.channels.iter());
        if !is_renamed && new_names.map(|new| &new.name).eq(old_names.map(|old| &old.name)) {
            return self.outdate_since(old, None);
        }
        let sources = self.channels.iter().map(|channel| old.find_channel(channel.name.as_bytes()));
        self.follow_channels(old, &sources.collect::<Vec<_>>());
    }

    /// The same after an operation of which nothing is known but that it has made new samples.
    pub(crate) fn follow_new_samples(&mut self, old: &Header) {
        self.follow_edit(old);
        self.outdate_unedited(old, &[Change::Values, Change::Depths, Change::SampleCounts], None);
    }

    /// The same where `sources` has, for each channel, the index of the one in `old` that it is a copy of.
    ///
    /// Once `old` has been asked, this takes time for the new channels only: a part may be split into
    /// thousands.
    pub(crate) fn follow_channels(&mut self, old: &Header, sources: &[Option<usize>]) {
        let mut changes = self.changes_since(old);
        changes.extend(self.channel_changes(old, sources));
        self.outdate_unedited(old, &changes, None);
        if !changes.contains(&Change::Channels) && self.stored(b"name") == old.stored(b"name") {
            return;
        }
        // Each of these changes what the next finds: a view is no part of a rank's name, and a rank
        // needs no declared role.
        self.follow_views(old, sources);
        self.follow_sets(old, sources);
        self.follow_manifest(old, sources);
        if self.stored(ROLES.as_bytes()) == old.stored(ROLES.as_bytes()) {
            self.keep_roles(sources.iter().map(|source| source.map(|at| &old.meanings()[at])));
        }
    }

    fn channel_changes(&self, old: &Header, sources: &[Option<usize>]) -> Vec<Change> {
        let pairs = || {
            let sources = sources.iter().map(|source| source.map(|at| (at, &old.channels[at])));
            self.channels.iter().zip(sources)
        };
        let mut replaced = pairs()
            .filter(|(new, source)| source.is_none_or(|(_, old)| old.name != new.name))
            .map(|(new, _)| new.name.as_bytes())
            .peekable();
        if replaced.peek().is_none() && self.channels.len() == old.channels.len() {
            return Vec::new();
        }
        let mut changes = vec![Change::Channels];

        // Without their ends, volumes become points, which may coincide.
        let has = |header: &Header, name: &[u8]| header.find_channel(name).is_some();
        let lost_ends = has(old, b"ZBack") && !has(self, b"ZBack") && has(self, b"Z");
        if lost_ends || replaced.any(is_deep_depth) {
            changes.push(Change::Depths);
        }
        if old.stored(b"preview").is_some() {
            let shown = old.thumbnail_channels();
            let mut kept: Vec<usize> = pairs()
                .filter_map(|(new, source)| {
                    source.filter(|(_, old)| old.split_name().1 == new.split_name().1)
                })
                .filter_map(|(at, _)| shown.binary_search(&at).ok())
                .collect();
            kept.sort_unstable();
            kept.dedup();
            changes.extend((kept.len() < shown.len()).then_some(Change::Values));
        }
        changes
    }

    /// The indices of the channels that a thumbnail is taken to show: the colours of the main picture.
    fn thumbnail_channels(&self) -> &[usize] {
        self.worked_out().thumbnail_channels.get_or_init(|| {
            let default_view = self.default_view();
            let rank = |meaning: &Meaning| {
                let other_view = meaning.view.is_some() && meaning.view != default_view;
                (meaning.role != Role::Colour, meaning.beauty(), other_view)
            };
            let best = self.meanings().iter().map(rank).min();
            (0..self.channels.len())
                .filter(|&at| Some(rank(&self.meanings()[at])) == best)
                .collect()
        })
    }
}
