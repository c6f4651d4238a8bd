//! Keeping the attributes that name ids true as channels are renamed and merged.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::roles::{SETS, rank_of, set_key};
use super::{Attribute, ChannelInfo, Header};
use crate::error::{Result, ensure};
use crate::{SampleType, Text};

impl Header {
    /// Makes the attributes follow `old`'s channels to the names that `rename` gives them. A
    /// Cryptomatte set follows if all its channels go to one other.
    pub(crate) fn rename_ids(
        &mut self,
        old: &Header,
        rename: impl Fn(&ChannelInfo) -> Text,
    ) -> Result<()> {
        let (mut sets, mut integers) = (HashMap::new(), HashMap::new());
        for channel in old.channels() {
            let new = rename(channel);
            if let Some((set, rank)) = rank_of(channel.name.as_bytes()) {
                let to =
                    rank_of(new.as_bytes()).filter(|to| to.1 == rank).map(|to| Text::from(to.0));
                let agreed = sets.entry(set).or_insert_with(|| to.clone());
                agreed.take_if(|agreed| Some(&*agreed) != to.as_ref());
            }
            if channel.sample_type == SampleType::U32 && new != channel.name {
                integers.insert(&channel.name, new);
            }
        }
        for Attribute { name, bytes, .. } in Arc::make_mut(&mut self.attributes) {
            if let (Some(_), Some(Some(new))) = (set_key(name), sets.get(&bytes[..])) {
                *bytes = new.as_bytes().to_vec().into();
            }
        }
        // A broken manifest is passed on like any attribute that is not understood.
        if !integers.is_empty()
            && let Ok(Some(mut manifest)) = old.id_manifest()
        {
            for name in manifest.groups.iter_mut().flat_map(|group| &mut group.channels) {
                *name = integers.get(&*name).unwrap_or(name).clone();
            }
            self.set_id_manifest(&manifest)?;
        }
        Ok(())
    }

    /// Adds what another part says about its ids.
    pub(crate) fn merge_ids(&mut self, other: &Header) -> Result<()> {
        self.merge_cryptomattes(other);
        self.merge_manifests(other)
    }

    /// A set that is known stays as it is. Another whose key is taken gets a new one.
    fn merge_cryptomattes(&mut self, other: &Header) {
        let (mut taken, mut known): (HashSet<Text>, HashSet<Text>) =
            self.cryptomatte_sets().map(|(key, set)| (key.into(), set.into())).unzip();
        let (mut keys, mut spare) = (HashMap::new(), (0..).map(|n| Text::from(format!("{n:07x}"))));
        for (key, _) in other.cryptomatte_sets().filter(|&(_, set)| known.insert(set.into())) {
            let mut candidates = [Text::from(key)].into_iter().chain(&mut spare);
            keys.extend(candidates.find(|key| taken.insert(key.clone())).map(|free| (key, free)));
        }
        let mut names: HashSet<Text> = self.attributes.iter().map(|own| own.name.clone()).collect();
        for attribute in other.attributes.iter() {
            let Some(rest) = attribute.name.as_bytes().strip_prefix(SETS) else { continue };
            let (key, field) = rest.split_at(rest.iter().rposition(|&c| c == b'/').unwrap_or(0));
            let name = keys.get(key).map(|key| Text::from([SETS, key.as_bytes(), field].concat()));
            if let Some(name) = name.filter(|name| names.insert(name.clone())) {
                Arc::make_mut(&mut self.attributes).push(Attribute { name, ..attribute.clone() });
            }
        }
    }

    fn merge_manifests(&mut self, other: &Header) -> Result<()> {
        let (own, Some(theirs)) = (self.stored(b"idManifest"), other.stored(b"idManifest")) else {
            return Ok(());
        };
        if own.is_none_or(|own| own == theirs) {
            self.store(theirs.clone());
            return Ok(());
        }
        let mut manifest = self.id_manifest()?.unwrap_or_default();
        let places: HashMap<_, _> = manifest
            .groups
            .iter()
            .zip(0..)
            .map(|(group, at)| (group.channels.clone(), at))
            .collect();
        for group in other.id_manifest()?.unwrap_or_default().groups {
            let Some(&at) = places.get(&group.channels) else {
                manifest.groups.push(group);
                continue;
            };
            let own = &mut manifest.groups[at];
            let (ours, others) = (&own.components, &group.components);
            ensure!(
                ours == others,
                Argument,
                "one idManifest names {ours:?} and the other {others:?}; remove one to merge"
            );
            for (id, texts) in group.entries {
                let known = own.entries.entry(id).or_insert_with(|| texts.clone());
                ensure!(
                    *known == texts,
                    Argument,
                    "id {id} is {known:?} in one idManifest and {texts:?} in the other; remove one to merge"
                );
            }
        }
        self.set_id_manifest(&manifest)
    }
}
