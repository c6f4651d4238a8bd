//! The attributes of Cryptomatte sets, which go where the ranks go.
//!
//! A set has the attributes `cryptomatte/<key>/<field>`, and its field `name` says how its groups start.
//! They may stand in any part; Blender puts them in part 0, which has no rank.

use std::collections::{HashMap, HashSet};

use super::names::{folded, split_rank_number};
use crate::base::sort::sort_by_key;
use crate::base::text::Text;
use crate::format::header::attribute::are_same_bytes;
use crate::format::header::{Attribute, Header};

const PREFIX: &[u8] = b"cryptomatte/";

/// A part inherits no more fields of a set than this. Five are in use, and a file could otherwise have
/// thousands copied into each of its parts as it is opened.
const MOST_INHERITED_FIELDS: usize = 16;

/// The key and the field in the name of a set's attribute.
pub(super) fn key_and_field(name: &Text) -> Option<(&[u8], &[u8])> {
    let rest = name.as_bytes().strip_prefix(PREFIX)?;
    let slash = rest.iter().rposition(|&byte| byte == b'/')?;
    Some((&rest[..slash], &rest[slash + 1..]))
}

/// The attributes of one set.
#[derive(Clone)]
pub(crate) struct MatteSet {
    key: Text,
    pub name: Text,
    attributes: Vec<Attribute>,
}

impl MatteSet {
    pub fn field(&self, field: &str) -> Option<&[u8]> {
        let is_it = |found: &&Attribute| {
            key_and_field(&found.name).is_some_and(|(_, name)| name == field.as_bytes())
        };
        self.attributes.iter().find(is_it).map(Attribute::as_bytes)
    }

    fn has_manifest_of(&self, other: &Self) -> bool {
        match (self.field("manifest"), other.field("manifest")) {
            (Some(ours), Some(theirs)) => are_same_bytes(ours, theirs),
            (ours, theirs) => ours == theirs,
        }
    }

    fn folded_name(&self) -> Text {
        folded(&self.name)
    }
}

/// The key and the name of each set in a list of attributes.
fn declarations(list: &[Attribute]) -> impl Iterator<Item = (&[u8], &[u8])> {
    list.iter().filter_map(|attribute| match key_and_field(&attribute.name)? {
        (key, b"name") => Some((key, attribute.as_bytes())),
        _ => None,
    })
}

fn sets_in(list: &[Attribute]) -> Vec<MatteSet> {
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for attribute in list {
        if let Some((key, _)) = key_and_field(&attribute.name) {
            by_key.entry(key).or_default().push(attribute.clone());
        }
    }
    let set = |(key, name): (&[u8], &[u8])| {
        let attributes = by_key.remove(key).unwrap_or_default();
        MatteSet { key: key.into(), name: name.into(), attributes }
    };
    declarations(list).map(set).collect()
}

pub(super) fn remove_sets(list: &mut Vec<Attribute>, keys: &HashSet<Text>) {
    list.retain(|found| {
        key_and_field(&found.name).is_none_or(|(key, _)| !keys.contains(&key.into()))
    });
}

/// Appends sets under their present names. One whose key is taken gets another.
fn add_sets(list: &mut Vec<Attribute>, sets: impl IntoIterator<Item = MatteSet>) {
    let keys = list.iter().filter_map(|found| key_and_field(&found.name));
    let mut taken: HashSet<Text> = keys.map(|(key, _)| key.into()).collect();
    let mut spare_keys = (0u32..).map(|number| Text::from(format!("{number:07x}")));
    for set in sets {
        let mut candidates = [set.key].into_iter().chain(&mut spare_keys);
        let key = candidates.find(|key| taken.insert(key.clone())).expect("keys never run out");
        list.extend(set.attributes.iter().filter_map(|attribute| {
            let (_, field) = key_and_field(&attribute.name)?;
            let name = [PREFIX, key.as_bytes(), b"/", field].concat().into();
            let bytes = match field {
                b"name" => set.name.as_bytes().to_vec().into(),
                _ => attribute.bytes.clone(),
            };
            Some(Attribute { name, bytes, ..attribute.clone() })
        }));
    }
}

/// One JSON object with the members of all that differ, or `None` if some text is no object. A name may
/// come twice, which does no harm: its value is its hash, and so the same.
fn join_objects<'t>(texts: impl Iterator<Item = &'t [u8]>) -> Option<Vec<u8>> {
    let mut seen = HashSet::new();
    let distinct: Vec<_> = texts.filter(|text| seen.insert(*text)).collect();
    if distinct.len() < 2 {
        return distinct.first().map(|only| only.to_vec());
    }
    let inside = |text: &'t [u8]| {
        Some(text.trim_ascii().strip_prefix(b"{")?.strip_suffix(b"}")?.trim_ascii())
    };
    let mut members = distinct.into_iter().map(inside).collect::<Option<Vec<_>>>()?;
    members.retain(|members| !members.is_empty());
    Some([b"{", &members.join(&b',')[..], b"}"].concat())
}

/// Where an edit sent the ranks of each set. All names but the new ones are [`folded`].
struct Moves<'h> {
    /// The sets of which the part had ranks.
    had: &'h HashSet<Text>,
    new_names: HashMap<Text, Vec<Text>>,
    /// The sets of which it has ranks now.
    has: HashSet<Text>,
}

impl Moves<'_> {
    fn apply(&self, list: &mut Vec<Attribute>) {
        let mut gone = HashSet::new();
        let mut renamed = HashMap::new();
        let mut copies = Vec::new();
        for set in sets_in(list) {
            let old = set.folded_name();
            let Some(names) = self.new_names.get(&old) else {
                // A set that only other parts have ranks of stays, unless its name is now another's.
                if self.had.contains(&old) || self.has.contains(&old) {
                    gone.insert(set.key);
                }
                continue;
            };
            let mut others = names.iter().filter(|name| folded(name) != old).cloned();
            if names.iter().all(|name| folded(name) != old) {
                renamed.extend(others.next().map(|name| (set.key.clone(), name)));
            }
            copies.extend(others.map(|name| MatteSet { name, ..set.clone() }));
        }
        remove_sets(list, &gone);
        for attribute in list.iter_mut() {
            if let Some((key, b"name")) = key_and_field(&attribute.name)
                && let Some(name) = renamed.get(&key.into())
            {
                attribute.bytes = name.as_bytes().to_vec().into();
            }
        }
        add_sets(list, copies);
    }
}

impl Header {
    /// The sets that the part declares, and then those that it inherits.
    pub(crate) fn matte_sets(&self) -> Vec<MatteSet> {
        let own = self.own_set_names();
        let mut sets = sets_in(&self.attributes);
        let inherited = sets_in(&self.ties.inherited).into_iter();
        sets.extend(inherited.filter(|set| !own.contains(&set.folded_name())));
        sets
    }

    fn has_rank_of(&self, folded_name: &Text) -> bool {
        self.worked_out().ranked_sets.contains(folded_name)
    }

    fn own_set_names(&self) -> HashSet<Text> {
        declarations(&self.attributes).map(|(_, name)| folded(name)).collect()
    }

    /// The [`folded`] names of the sets that it declares or inherits.
    pub(super) fn known_set_names(&self) -> HashSet<Text> {
        let mut names = self.own_set_names();
        names.extend(declarations(&self.ties.inherited).map(|(_, name)| folded(name)));
        names
    }

    /// Whether some channel is in a group `<set>NN` of a set that this very part declares.
    pub(crate) fn declares_own_rank(&self, channels: impl IntoIterator<Item = usize>) -> bool {
        let sets: HashSet<_> = declarations(&self.attributes).map(|(_, name)| name).collect();
        let groups = channels.into_iter().map(|at| self.channels[at].split_name().0);
        groups.filter_map(split_rank_number).any(|(set, _)| sets.contains(set))
    }

    /// Declares those of these sets whose names it does not declare yet.
    pub(super) fn declare_sets(&mut self, mut sets: Vec<MatteSet>) {
        let mut known = self.own_set_names();
        sets.retain(|set| known.insert(set.folded_name()));
        if !sets.is_empty() {
            add_sets(self.attributes_mut(), sets);
        }
    }

    /// Takes out the sets that it has ranks of, by their [`folded`] names.
    pub(super) fn take_ranked_sets(&mut self) -> HashMap<Text, MatteSet> {
        let mut sets = sets_in(&self.attributes);
        sets.retain(|set| self.has_rank_of(&set.folded_name()));
        if !sets.is_empty() {
            remove_sets(self.attributes_mut(), &sets.iter().map(|set| set.key.clone()).collect());
            let taken: HashSet<_> = sets.iter().map(MatteSet::folded_name).collect();
            self.ties_mut().used_sets.retain(|name| !taken.contains(name));
            // Each group gets a clone, which would have the room of all.
            self.ties_mut().used_sets.shrink_to_fit();
        }
        sets.into_iter().rev().map(|set| (set.folded_name(), set)).collect()
    }

    /// Declares these sets too. Where two have one name, as the eyes of a stereo pair do, its manifest
    /// lists the objects of both.
    pub(super) fn merge_sets(&mut self, sets: Vec<MatteSet>) {
        self.declare_sets(sets.clone());
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for set in &sets {
            by_name.entry(set.folded_name()).or_default().extend(set.field("manifest"));
        }
        for set in sets_in(&self.attributes) {
            let others = by_name.remove(&set.folded_name()).unwrap_or_default();
            // Thousands of parts may share a manifest of megabytes, which is not read for each.
            let mut seen = HashSet::new();
            let all = set.field("manifest").into_iter().chain(others);
            let all: Vec<_> = all.filter(|text| seen.insert((text.as_ptr(), text.len()))).collect();
            if all.len() == 1 && set.field("manifest").is_some() {
                continue;
            }
            if let Some(joined) =
                join_objects(all.into_iter()).filter(|all| Some(&all[..]) != set.field("manifest"))
            {
                let name = [PREFIX, set.key.as_bytes(), b"/manifest"].concat();
                self.store(Attribute::new(name, &Text::from(joined).into()));
            }
        }
    }

    /// Renames, copies and drops sets to fit the channels, each of which comes from that of `old` in
    /// `sources`.
    pub(super) fn follow_sets(&mut self, old: &Header, sources: &[Option<usize>]) {
        let had = &old.worked_out().ranked_sets;
        if had.is_empty() {
            return;
        }
        let mut moves = Moves { had, new_names: HashMap::new(), has: HashSet::new() };
        for (parsed, source) in self.parsed_names().iter().zip(sources) {
            let was = source.and_then(|at| old.meanings()[at].cryptomatte_rank());
            if let (Some((from, _)), Some((to, _))) = (was, parsed.rank())
                && moves.has.insert(folded(to))
            {
                moves.new_names.entry(folded(from)).or_default().push(to.into());
            }
        }
        moves.apply(self.attributes_mut());
        moves.apply(&mut self.ties_mut().inherited);
    }
}

/// Lets each part inherit the sets that it has ranks of, from whichever part declares them first.
pub(super) fn lend_sets(headers: &mut [Header]) {
    let mut declared = HashMap::new();
    for mut set in headers.iter().flat_map(|header| sets_in(&header.attributes)) {
        let mut fields = 0..MOST_INHERITED_FIELDS;
        let is_name = |found: &Attribute| found.name.as_bytes().ends_with(b"/name");
        set.attributes.retain(|found| fields.next().is_some() || is_name(found));
        declared.entry(set.folded_name()).or_insert(set);
    }
    if declared.is_empty() {
        return;
    }
    let mut in_use = HashSet::new();
    for header in headers.iter_mut() {
        let possible = header.possible_sets();
        let known = header.known_set_names();
        let mut missing: Vec<_> =
            possible.difference(&known).filter_map(|n| declared.get(n)).collect();
        // The order of a hash set must not reach the file.
        sort_by_key(&mut missing, |set| &set.name);
        if !missing.is_empty() {
            add_sets(&mut header.ties_mut().inherited, missing.into_iter().cloned());
        }
        in_use.extend(possible);
    }
    for header in headers {
        let used: Vec<_> = header.own_set_names().intersection(&in_use).cloned().collect();
        if used.iter().any(|name| !header.ties.used_sets.contains(name)) {
            header.ties_mut().used_sets.extend(used);
        }
    }
}

/// Drops the sets that have lost their last rank, and declares those that only are inherited.
pub(super) fn settle_sets(headers: &mut [Header]) {
    let inherits = |header: &Header| declarations(&header.ties.inherited).next().is_some();
    if !headers.iter().any(|header| inherits(header) || !header.ties.used_sets.is_empty()) {
        return;
    }
    let in_use: HashSet<Text> = headers.iter().flat_map(Header::possible_sets).collect();
    let borrowed: Vec<Vec<MatteSet>> = headers.iter().map(borrowed_sets).collect();
    // A part that renames its ranks renames what it inherited, while the key still tells which it was.
    let mut names_of_key = HashMap::<_, HashSet<_>>::new();
    for (header, sets) in headers.iter().zip(&borrowed) {
        for set in sets {
            names_of_key.entry((header.file(), &set.key)).or_default().insert(set.folded_name());
        }
    }
    let mut declared = HashMap::new();
    for header in headers.iter_mut() {
        let mut gone = HashSet::new();
        for set in sets_in(&header.attributes) {
            let name = set.folded_name();
            let names = names_of_key.get(&(header.file(), &set.key));
            let renamed = names.is_some_and(|names| !names.contains(&name));
            let unused = !in_use.contains(&name) || (renamed && !header.has_rank_of(&name));
            if unused && header.ties.used_sets.contains(&name) {
                gone.insert(set.key);
            } else {
                declared.entry(name).or_insert((header.file(), set));
            }
        }
        if !gone.is_empty() {
            remove_sets(header.attributes_mut(), &gone);
        }
    }

    // What is for the whole file goes into part 0. But another file's set of that name has another
    // manifest, so beside it a part needs its own.
    let mut for_file = Vec::new();
    for (header, sets) in headers.iter_mut().zip(borrowed.iter().cloned()) {
        let mut for_part = Vec::new();
        for set in sets {
            match declared.get(&set.folded_name()) {
                Some((file, _)) if file.is_some() && *file == header.file() => {}
                Some((_, known)) if known.has_manifest_of(&set) => {}
                Some(_) => for_part.push(set),
                None => {
                    declared.insert(set.folded_name(), (header.file(), set.clone()));
                    for_file.push(set);
                }
            }
        }
        header.declare_sets(for_part);
    }
    headers[0].declare_sets(for_file);
    // A reader will take any part's channels for ranks of these too, so the codecs must spare them.
    lend_sets(headers);
}

/// The sets that a part has ranks of, but does not declare.
fn borrowed_sets(header: &Header) -> Vec<MatteSet> {
    let own = header.own_set_names();
    let mut sets = sets_in(&header.ties.inherited);
    sets.retain(|set| !own.contains(&set.folded_name()) && header.has_rank_of(&set.folded_name()));
    sets
}
