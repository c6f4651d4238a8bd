//! The attribute `idManifest`, whose groups go where the channels that they name go.
//!
//! A manifest can take megabytes, so it is decoded only when one of those channels moves. A broken
//! one is passed on like any attribute that is not understood. One that is too large to decode is passed on
//! while no ids move; after that, writing it is an error.

use std::cmp::min_by_key;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter::zip;

use crate::base::error::{ErrorKind, Result, ensure};
use crate::base::limits::within;
use crate::base::text::Text;
use crate::format::header::manifest::MAX_BYTES;
use crate::format::header::{Attribute, Header, IdGroup, IdManifest, Role};

pub(super) const MANIFEST: &str = "idManifest";

/// What a header keeps of its manifest, so that it need not decode that again.
pub(super) struct ManifestSummary {
    /// Those of each group.
    channels: Vec<Vec<Text>>,
    bytes: u64,
    /// Then nothing else is known of it.
    is_above_limit: bool,
}

impl Header {
    /// Decodes the attribute `idManifest`, if there is one. A part without it gets the groups that name
    /// its channels from that of the file that it was read from.
    ///
    /// # Errors
    /// If it is broken, or expands to more than 256 MiB, or than the part's share of the
    /// [limit on memory](crate::Limits::memory) that its file was opened with.
    pub fn id_manifest(&self) -> Result<Option<IdManifest>> {
        let Some(attribute) = self.own_or_inherited(MANIFEST) else { return Ok(None) };
        let mut manifest =
            IdManifest::from_value(&attribute.value(), self.manifest_limit().min(MAX_BYTES))?;
        if let (Some(inherited), None) = (&mut manifest, self.own_manifest()) {
            for group in &mut inherited.groups {
                group.channels.retain(|name| self.find_channel(name.as_bytes()).is_some());
            }
            inherited.groups.retain(|group| !group.channels.is_empty());
            manifest.take_if(|inherited| inherited.groups.is_empty());
        }
        Ok(manifest)
    }

    /// Sets the attribute `idManifest`.
    ///
    /// # Errors
    /// If an entry does not have one text per component.
    pub fn set_id_manifest(&mut self, manifest: &IdManifest) -> Result<()> {
        self.set(MANIFEST, manifest.to_value()?)
    }

    fn own_manifest(&self) -> Option<&Attribute> {
        self.stored(MANIFEST.as_bytes())
    }

    /// Makes a manifest that was decoded the part's own or, if it has no group, leaves it with none.
    fn replace_manifest(&mut self, manifest: &IdManifest) {
        self.disinherit(MANIFEST);
        if manifest.groups.is_empty() {
            return self.forget(MANIFEST);
        }
        let value = manifest.to_value().expect("a decoded entry has a text per component");
        self.store(Attribute::new(MANIFEST, &value));
    }

    /// The manifest, which is empty if the part has none, unless it is broken. Only a limit is an error.
    fn sound_manifest(&self) -> Result<Option<IdManifest>> {
        match self.id_manifest() {
            Ok(manifest) => Ok(Some(manifest.unwrap_or_default())),
            Err(error) if error.kind() == ErrorKind::Limit => Err(error),
            Err(_) => Ok(None),
        }
    }

    fn manifest_summary(&self) -> &ManifestSummary {
        self.worked_out().manifest.get_or_init(|| {
            let manifest = self.sound_manifest();
            let is_above_limit = manifest.is_err();
            let manifest = manifest.ok().flatten().unwrap_or_default();
            let bytes = manifest.bytes();
            let channels = manifest.groups.into_iter().map(|group| group.channels).collect();
            ManifestSummary { channels, bytes, is_above_limit }
        })
    }

    /// Fails if ids have moved and the manifest, which the part still has, was too large to follow them.
    fn check_manifest_followed(&self) -> Result<()> {
        if self.ties.manifest_lags {
            self.sound_manifest()?;
        }
        Ok(())
    }

    /// Fails if it is too much to decode and encode the manifest for each of these groups of channels that it names.
    pub(super) fn check_manifest_copies<'g>(
        &self,
        groups: impl Iterator<Item = &'g Vec<usize>>,
    ) -> Result<()> {
        let summary = self.manifest_summary();
        let named: HashSet<&Text> = summary.channels.iter().flatten().collect();
        let is_named = |&at: &usize| named.contains(&self.channels[at].name);
        let copies = groups.filter(|members| members.iter().any(is_named)).count();
        let bytes = summary.bytes.saturating_mul(copies as u64);
        within(bytes, self.manifest_limit(), "bytes in copies of the idManifest")
    }

    /// Replaces each channel in the manifest of `old` by any number of others. A group goes with its
    /// last channel.
    fn map_manifest(&mut self, old: &Header, new_names: impl Fn(&Text) -> Vec<Text>) {
        let summary = old.manifest_summary();
        if summary.is_above_limit {
            let mut ids = old.id_channel_names().chain(&old.ties.lent_ids);
            if ids.any(|name| new_names(name) != [name.clone()]) {
                self.ties_mut().manifest_lags = true;
            }
            return;
        }
        let before = &summary.channels;
        let after: Vec<Vec<Text>> =
            before.iter().map(|names| names.iter().flat_map(&new_names).collect()).collect();
        if after == *before {
            return;
        }
        let mut manifest = IdManifest::default();
        if after.iter().any(|names| !names.is_empty()) {
            let groups = old.id_manifest().ok().flatten().unwrap_or_default().groups;
            for (group, channels) in groups.into_iter().zip(after) {
                let channels = match group.channels.as_chunks() {
                    // Half of a 64-bit id names nothing.
                    (pairs, []) if group.encoding_scheme == "id2" => {
                        let whole = |[low, high]: &[Text; 2]| zip(new_names(low), new_names(high));
                        pairs.iter().flat_map(whole).flat_map(<[Text; 2]>::from).collect()
                    }
                    _ => channels,
                };
                if !channels.is_empty() || group.channels.is_empty() {
                    manifest.groups.push(IdGroup { channels, ..group });
                }
            }
        }
        self.replace_manifest(&manifest);
    }

    /// Makes the manifest fit the channels, each of which comes from that of `old` in `sources`.
    pub(super) fn follow_manifest(&mut self, old: &Header, sources: &[Option<usize>]) {
        let manifest = self.own_or_inherited(MANIFEST);
        if manifest.is_none() || manifest != old.own_or_inherited(MANIFEST) {
            return;
        }
        let mut copies = HashMap::<usize, Vec<Text>>::new();
        for (channel, &source) in self.channels.iter().zip(sources) {
            if let Some(at) = source {
                copies.entry(at).or_default().push(channel.name.clone());
            }
        }
        let edited = self.clone();
        self.map_manifest(old, |name| match old.find_channel(name.as_bytes()) {
            Some(at) => copies.get(&at).cloned().unwrap_or_default(),
            // A new channel has taken the name of one in another part, which then gets a manifest of its own.
            None if edited.find_channel(name.as_bytes()).is_some()
                && old.ties.lent_ids.contains(name) =>
            {
                Vec::new()
            }
            // It may be a channel of another part.
            None => vec![name.clone()],
        });
    }

    /// Adds what another part's manifest says.
    pub(super) fn merge_manifests(&mut self, other: &Header) -> Result<()> {
        other.check_manifest_followed()?;
        match (self.own_or_inherited(MANIFEST), other.own_or_inherited(MANIFEST)) {
            (_, None) => return Ok(()),
            (Some(ours), Some(theirs)) if ours == theirs && self.own_manifest().is_some() => {
                return Ok(());
            }
            (None, Some(theirs)) if other.own_manifest().is_some() => {
                self.store(theirs.clone());
                return Ok(());
            }
            _ => {}
        }
        let mut manifest = self.id_manifest()?.unwrap_or_default();
        let groups = manifest.groups.iter().enumerate();
        let names = groups
            .flat_map(|(at, group)| group.channels.iter().map(move |name| (name.clone(), at)));
        let places: HashMap<Text, usize> = names.collect();
        for group in other.id_manifest()?.unwrap_or_default().groups {
            let sharing: BTreeSet<usize> =
                group.channels.iter().filter_map(|name| places.get(name).copied()).collect();
            sharing.iter().try_for_each(|&at| check_agreement(&manifest.groups[at], &group))?;
            match sharing.into_iter().find(|&at| manifest.groups[at].channels == group.channels) {
                Some(at) => merge_groups(&mut manifest.groups[at], group),
                None => manifest.groups.push(group),
            }
        }
        self.replace_manifest(&manifest);
        Ok(())
    }

    /// The names of the channels that a manifest could speak of.
    fn id_channel_names(&self) -> impl Iterator<Item = &Text> {
        let pairs = self.channels.iter().zip(self.meanings());
        let ids = pairs.filter(|(_, meaning)| meaning.role == Role::Id && meaning.rank.is_none());
        ids.map(|(channel, _)| &channel.name)
    }
}

/// Fails unless two groups can speak of one channel.
fn check_agreement(own: &IdGroup, other: &IdGroup) -> Result<()> {
    let [ours, theirs] = [own, other].map(|group| (&group.components, &group.encoding_scheme));
    ensure!(
        ours == theirs,
        Argument,
        "one idManifest names {ours:?} and the other {theirs:?}; remove one to merge"
    );
    // Many ids may share a long text, so each pair is compared only once.
    let mut found_equal = HashSet::new();
    let mut are_equal = |(ours, theirs): (&Text, &Text)| {
        !found_equal.insert((ours.address(), theirs.address())) || ours == theirs
    };
    let fewer = if own.entries.len() < other.entries.len() { own } else { other };
    for id in fewer.entries.keys() {
        let Some((ours, theirs)) = own.entries.get(id).zip(other.entries.get(id)) else { continue };
        ensure!(
            zip(ours, theirs).all(&mut are_equal),
            Argument,
            "id {id} is {ours:?} in one idManifest and {theirs:?} in the other; remove one to merge"
        );
    }
    Ok(())
}

/// The result promises only what holds for the ids of both.
fn merge_groups(own: &mut IdGroup, other: IdGroup) {
    own.entries.extend(other.entries);
    own.lifetime = min_by_key(own.lifetime, other.lifetime, |&lifetime| lifetime as u8);
    if own.hash_scheme != other.hash_scheme {
        own.hash_scheme = "unknown".into();
    }
}

/// The part whose manifest is for the whole file: part 0, or else one with no ids to use it for.
fn lender(headers: &[Header]) -> Option<usize> {
    headers.iter().enumerate().position(|(index, header)| {
        header.own_manifest().is_some()
            && (index == 0 || header.id_channel_names().next().is_none())
    })
}

/// Lets the parts that have ids but no manifest inherit that of their file.
pub(super) fn lend_manifest(headers: &mut [Header]) {
    let Some(at) = lender(headers) else { return };
    let owner = headers[at].heritable();
    let mut lent = Vec::new();
    for header in headers.iter_mut().filter(|header| header.file() == owner.file()) {
        if header.own_or_inherited(MANIFEST).is_none() && header.id_channel_names().next().is_some()
        {
            lent.extend(header.id_channel_names().cloned());
            header.ties_mut().inherited.extend(owner.own_manifest().cloned());
        }
    }
    if !lent.is_empty() {
        headers[at].ties_mut().lent_ids.extend(lent);
    }
}

/// Takes the channels that have left out of the file's manifest, and gives a manifest of its own to
/// each part that can no longer inherit one.
pub(super) fn settle_manifests(headers: &mut [Header]) -> Result<()> {
    let borrows_from = |header: &Header, owner: Option<&Header>| {
        let inherited = header.inherited(MANIFEST).filter(|_| header.own_manifest().is_none());
        inherited.map(|manifest| Some(manifest) == owner.and_then(Header::own_manifest))
    };
    let at = lender(headers);
    let owner = at.map(|at| headers[at].heritable());
    let served = headers.iter().filter(|part| borrows_from(part, owner.as_ref()) == Some(true));
    let served: HashSet<Text> = served.flat_map(Header::id_channel_names).cloned().collect();
    for (index, header) in headers.iter_mut().enumerate() {
        let old = header.clone();
        let has_left = |name: &Text| {
            old.ties.lent_ids.contains(name)
                && old.find_channel(name.as_bytes()).is_none()
                && !(at == Some(index) && served.contains(name))
        };
        if old.ties.lent_ids.iter().any(has_left) {
            header.map_manifest(
                &old,
                |name| if has_left(name) { vec![] } else { vec![name.clone()] },
            );
        }
    }
    let give_own_copies = |headers: &mut [Header], count: usize| {
        let owner = lender(headers).map(|at| headers[at].heritable());
        headers[..count].iter_mut().try_for_each(|header| -> Result<()> {
            header.check_manifest_followed()?;
            if borrows_from(header, owner.as_ref()) == Some(false)
                && let Some(manifest) = header.sound_manifest()?
            {
                header.replace_manifest(&manifest);
            }
            Ok(())
        })
    };
    // A manifest that part 0 gets becomes the file's, so the others can learn only then whether they still inherit.
    give_own_copies(headers, 1)?;
    keep_strangers_unnamed(headers)?;
    give_own_copies(headers, headers.len())
}

/// Gives an empty manifest to each part from another file whose ids would get the names of this file's.
fn keep_strangers_unnamed(headers: &mut [Header]) -> Result<()> {
    let Some(owner) = lender(headers).map(|at| headers[at].heritable()) else { return Ok(()) };
    let is_stranger = |header: &&mut Header| {
        header.file().is_some() && !header.has_origin_of(&owner) && header.own_manifest().is_none()
    };
    let mut named: Option<HashSet<&Text>> = None;
    for header in headers.iter_mut().filter(is_stranger) {
        let is_named = |name: &Text| {
            let channels = || owner.manifest_summary().channels.iter().flatten().collect();
            named.get_or_insert_with(channels).contains(name)
        };
        // One that brings names from its own file gets those later.
        if header.id_channel_names().any(is_named) && matches!(header.id_manifest(), Ok(None)) {
            header.disinherit(MANIFEST);
            header.store(Attribute::new(MANIFEST, &IdManifest::default().to_value()?));
        }
    }
    Ok(())
}
