//! The names and attributes of channels as a part is split into groups, or parts are merged.

use std::collections::{BTreeMap, HashSet};

use super::ROLES;
use super::changes::{Change, is_outdated};
use super::colour::COLOUR_ATTRIBUTES;
use super::cryptomatte::key_and_field;
use super::manifests::MANIFEST;
use super::names::{folded, in_group, split_rank_number};
use super::views::Views;
use crate::base::error::Result;
use crate::base::sort::sort_by;
use crate::base::text::Text;
use crate::format::header::{Attribute, ChannelInfo, Header, LAYOUT};

/// A header with some channels of another, under new names.
pub(crate) struct Regrouped {
    pub header: Header,
    /// For each of its channels, the index in the other.
    pub sources: Vec<usize>,
}

impl Regrouped {
    /// Gives `base`, which is `old` with edited attributes, the channels of `old` with these indices.
    pub fn new(old: &Header, base: &Header, mut picks: Vec<(Text, usize)>) -> Result<Self> {
        sort_by(&mut picks, Ord::cmp);
        let info =
            |(name, at): &(Text, usize)| ChannelInfo { name: name.clone(), ..old.channels[*at] };
        let mut header = base.with_channels(picks.iter().map(info))?;
        header.follow_channels(old, &picks.iter().map(|&(_, at)| Some(at)).collect::<Vec<_>>());
        Ok(Self { header, sources: picks.into_iter().map(|(_, at)| at).collect() })
    }
}

/// What a merge does with a part that has a channel name of an earlier one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clashes {
    Fail,
    /// All its channels go into a group of the part's name, and the result has no name.
    Regroup,
}

impl Header {
    /// The indices of each group's channels. A view counts as a group here.
    pub(crate) fn members(&self) -> BTreeMap<Text, Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (at, channel) in self.channels.iter().enumerate() {
            groups.entry(channel.group()).or_default().push(at);
        }
        groups
    }

    /// The same part with only the channels of these indices.
    pub(crate) fn keeping(&self, indices: Vec<usize>) -> Result<Regrouped> {
        let picks = indices.into_iter().map(|at| (self.channels[at].name.clone(), at));
        Regrouped::new(self, self, picks.collect())
    }

    /// The bytes of the attributes that a split into groups copies.
    pub(crate) fn bytes_copied_by_split(&self) -> u64 {
        let is_for_all = |found: &&Attribute| !has_own_rule(found);
        let bytes: usize =
            self.attributes.iter().filter(is_for_all).map(Attribute::size_in_file).sum();
        bytes as u64 * (self.members().len() as u64 - 1)
    }

    /// A part for each group and view. Its name keeps the view, while its channels' names lose it.
    pub(crate) fn split_groups(&self, one_of_several: bool) -> Result<Vec<Regrouped>> {
        let views = self.views();
        let groups = self.members();
        if groups.len() > 1 {
            self.check_manifest_copies(groups.values())?;
        }
        let view_of = |members: &[usize]| self.meanings()[members[0]].view.clone();
        // What only some groups need is taken out once and handed to those, which keeps this linear.
        let mut common = self.clone();
        let sets = common.take_ranked_sets();
        if views.are_in_names() {
            common.set_views(&Views::default());
        }
        let mut parts = Vec::new();
        for (group, members) in &groups {
            let name = match self.name() {
                Some(part) if *group == "" || groups.len() == 1 => part,
                Some(part) if one_of_several => in_group(&part, group),
                _ if *group == "" => "rgba".into(),
                _ => group.clone(),
            };
            let mut base = common.clone();
            let rank = members.iter().find_map(|&at| self.meanings()[at].cryptomatte_rank());
            base.declare_sets(
                rank.and_then(|(set, _)| sets.get(&folded(set))).into_iter().cloned().collect(),
            );
            base.store(Attribute::new("name", &name.into()));
            if views.are_in_names() {
                base.set_views(&Views::new(view_of(members), Vec::new()));
            }
            let pick = |&at: &usize| {
                let meaning = &self.meanings()[at];
                let bare = in_group(&meaning.group, &meaning.base_name);
                // A channel that is called `left.` has no name without its view.
                let loses_view = views.are_in_names() && meaning.group != *group && bare != "";
                (if loses_view { bare } else { self.channels[at].name.clone() }, at)
            };
            parts.push(Regrouped::new(self, &base, members.iter().map(pick).collect())?);
        }
        // The view of part 0 is the default one.
        let default_view = self.default_view();
        let first = groups.values().position(|members| view_of(members) == default_view);
        parts[..=first.unwrap_or(0)].rotate_right(1);
        // Some programs look for Cryptomatte sets in part 0 only.
        if !one_of_several {
            parts[0].header.declare_sets(self.matte_sets());
        }
        Ok(parts)
    }

    /// Completes the header of a merged part, which has the attributes of the first of `parts` and the
    /// channels of all. Those come from [`merged_names`], and have its window.
    pub(crate) fn merge_attributes(&mut self, parts: &[&Header]) -> Result<()> {
        let [first, later @ ..] = parts else { return Ok(()) };
        if later.is_empty() {
            return Ok(());
        }
        let mut changes = self.changes_since(first);
        changes.push(Change::Channels);
        self.outdate_unedited(first, &changes, None);

        // Only a part with colours can speak for them.
        let lead = parts.iter().position(|part| part.has_colour());
        let mut taken: HashSet<Text> = self.attributes.iter().map(|own| own.name.clone()).collect();
        let mut added = Vec::new();
        for (index, part) in parts.iter().enumerate().skip(1) {
            let mut changes = vec![Change::Channels, Change::AcesRule];
            changes.extend((lead != Some(index)).then_some(Change::Values));
            changes.extend((self.tiles != part.tiles).then_some(Change::Tiles));
            let is_wanted =
                |found: &&Attribute| !has_own_rule(found) && !is_outdated(found, &changes);
            let wanted = part.attributes.iter().filter(is_wanted);
            added.extend(wanted.filter(|found| taken.insert(found.name.clone())).cloned());
        }
        self.attributes_mut().extend(added);
        self.take_time_code();
        self.set_views(&Views::merged(parts.iter().copied()));
        self.merge_colours(parts);
        self.merge_ids(parts)?;

        let mut before = vec![None; self.channels.len()];
        for part in parts {
            for (channel, meaning) in part.channels.iter().zip(part.meanings()) {
                before[self.channel_index(channel.name.as_bytes())?] = Some(meaning);
            }
        }
        self.keep_roles(before);
        Ok(())
    }

    /// Adds what these parts say about their ids.
    pub(crate) fn merge_ids(&mut self, parts: &[&Header]) -> Result<()> {
        self.merge_sets(parts.iter().flat_map(|part| part.matte_sets()).collect());
        for part in parts {
            self.merge_manifests(part)?;
            // What was for parts that are not among these is dropped when the result is written.
            let ties = self.ties_mut();
            ties.used_sets.extend(part.ties.used_sets.iter().cloned());
            ties.lent_ids.extend(part.ties.lent_ids.iter().cloned());
        }
        Ok(())
    }

    /// The group that the channels of part `index` go into if their names are taken.
    fn merged_group(&self, index: usize, views: &Views) -> Text {
        let Some(name) = self.given_name() else {
            return format!("part{index}").into();
        };
        let only_ranks = self.meanings().iter().all(|meaning| meaning.rank.is_some());
        match split_rank_number(self.pass_name()) {
            // The parts of one set must get one group, or each would be a set of its own.
            Some((set, _)) if only_ranks => set.into(),
            // The view is spelled out after the group, and need not be in it too.
            _ if views.are_in_names() && self.own_view().is_some() => self.pass_name().into(),
            _ => name,
        }
    }

    /// Takes each attribute about colour from the first part that has both it and colours.
    fn merge_colours(&mut self, parts: &[&Header]) {
        let coloured = parts.iter().filter(|part| part.has_colour());
        let found: Vec<_> = coloured.clone().flat_map(|part| part.colour_attributes()).collect();
        // Data parts may keep their label only among themselves, or an alpha would become data.
        if coloured.count() == 0 && (!self.is_data() || parts.iter().all(|part| part.is_data())) {
            return;
        }
        COLOUR_ATTRIBUTES.iter().for_each(|name| self.take_label(name, &found));
    }
}

/// Whether a merge has more to do with an attribute than to take it from the first part that has it.
fn has_own_rule(attribute: &Attribute) -> bool {
    let special = ["name", "view", "multiView", "dwaCompressionLevel", MANIFEST, ROLES];
    let mut names = LAYOUT.iter().chain(&COLOUR_ATTRIBUTES).chain(&special);
    names.any(|name| attribute.name == *name) || key_and_field(&attribute.name).is_some()
}

/// These [linked](super::link) parts with the names that their channels have in one merged part.
pub(crate) fn merged_names(headers: &[Header], clashes: Clashes) -> Result<Vec<Regrouped>> {
    let views = Views::merged(headers.iter());
    let mut taken = HashSet::new();
    let regroup = |(index, header): (usize, &Header)| {
        let several = headers.len() > 1;
        let name_in = |group: &[u8], at: usize| {
            let name = &header.channels[at].name;
            let meaning = &header.meanings()[at];
            // A rank that only its part's name makes one needs that name as its group.
            let name = match meaning.rank.is_some() && meaning.group == "" && several {
                true => in_group(&meaning.pass, name),
                false => name.clone(),
            };
            (views.name_in(meaning.view(), in_group(group, name)), at)
        };
        let names_in =
            |group: &[u8]| (0..header.channels.len()).map(|at| name_in(group, at)).collect();
        let mut picks: Vec<_> = names_in(b"");
        if clashes == Clashes::Regroup && picks.iter().any(|(name, _)| taken.contains(name)) {
            let group = header.merged_group(index, &views);
            picks = names_in(group.as_bytes());
        }
        taken.extend(picks.iter().map(|(name, _)| name.clone()));

        let mut base = header.clone();
        base.set_views(&views.as_needed_by(header));
        if clashes == Clashes::Regroup && several {
            base.forget("name");
        }
        Regrouped::new(header, &base, picks)
    };
    headers.iter().enumerate().map(regroup).collect()
}
