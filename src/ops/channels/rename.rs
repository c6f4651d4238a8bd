//! From pairs of old and new names to the new name of each channel.

use std::collections::{HashMap, HashSet};

use super::patterns::Pattern;
use crate::base::error::{Result, ensure};
use crate::base::glob::glob;
use crate::base::text::Text;
use crate::format::header::meaning::{Regrouped, in_group};
use crate::format::header::{Header, split_at_last_dot};

fn is_wildcard(byte: &u8) -> bool {
    b"*?".contains(byte)
}

fn wildcards(name: &Text) -> usize {
    name.as_bytes().iter().filter(|byte| is_wildcard(byte)).count()
}

/// `new` with what the wildcards of `old` stand for in `name`. If it has fewer, it gets the last ones,
/// which hold the base name.
fn substitute(old: &Text, new: &Text, name: &[u8]) -> Option<Text> {
    let spans = glob(old.as_bytes(), name)?;
    let mut spans = spans[spans.len() - wildcards(new)..].iter().cloned();
    let pieces = new.as_bytes().iter().map(|byte| match is_wildcard(byte) {
        true => &name[spans.next().expect("they were counted")],
        false => std::slice::from_ref(byte),
    });
    Some(pieces.collect::<Vec<_>>().concat().into())
}

/// The new name that one pair gives a channel, if the pair is about it or its group.
fn apply(old: &Text, new: &Text, name: &Text) -> Option<Text> {
    let (group, base) = split_at_last_dot(name.as_bytes());
    let as_channel = || substitute(old, new, name.as_bytes());
    let as_group = || Some(in_group(substitute(old, new, group)?, base));
    // `Diffuse*=diffuse` fits whole names too, but would give them all the same one.
    match wildcards(new) < wildcards(old) && !group.is_empty() {
        true => as_group().or_else(as_channel),
        false => as_channel().or_else(as_group),
    }
}

/// Pairs of which each finds a channel.
pub(crate) struct Renaming {
    /// The channels and groups that are named as they are. These come first.
    exact: HashMap<Text, Text>,
    others: Vec<(Pattern, Text)>,
}

impl Renaming {
    /// Fails if an old name is repeated, or matches nothing in any of the parts.
    pub fn new<'h>(
        pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
        headers: impl IntoIterator<Item = &'h Header, IntoIter: Clone>,
    ) -> Result<Self> {
        let headers = headers.into_iter();
        let channels = headers.clone().flat_map(Header::channels);
        let existing: HashSet<&[u8]> = channels
            .flat_map(|channel| [channel.name.as_bytes(), channel.split_name().0])
            .collect();
        let mut exact = HashMap::new();
        let mut others = Vec::new();
        let mut seen = HashSet::new();
        for (old, new) in pairs {
            let (old, new) = (Text::from(old.as_ref()), Text::from(new.as_ref()));
            ensure!(seen.insert(old.clone()), Argument, "{old:?} is renamed twice");
            if existing.contains(old.as_bytes()) {
                exact.insert(old, new);
                continue;
            }
            let pattern = Self::resolve(&old, headers.clone())?;
            let available = if let Pattern::Role(_) = pattern { 1 } else { wildcards(&old) };
            ensure!(
                wildcards(&new) <= available,
                Argument,
                "{new:?} has {} wildcards, but {old:?} gives it {available}",
                wildcards(&new)
            );
            let new = if let Pattern::Parent(_) = pattern { in_group(new, "*") } else { new };
            others.push((pattern, new));
        }
        Ok(Self { exact, others })
    }

    /// Here a glob may fit groups too, as in `*.Combined=beauty`.
    fn resolve<'h>(
        old: &Text,
        headers: impl Iterator<Item = &'h Header> + Clone,
    ) -> Result<Pattern> {
        let fits = |group: &[u8]| glob(old.as_bytes(), group).is_some();
        if headers.clone().flat_map(Header::channels).any(|channel| fits(channel.split_name().0)) {
            return Ok(Pattern::Name(old.clone()));
        }
        let mut meanings = headers.clone().flat_map(Header::meanings);
        match Pattern::resolve(old, headers) {
            Ok(Pattern::Parent(_)) | Err(_)
                if meanings.any(|meaning| fits(meaning.group().as_bytes())) =>
            {
                Ok(Pattern::InEveryView(old.clone()))
            }
            resolved => resolved,
        }
    }

    /// The part with its new names.
    pub fn apply_to(&self, header: &Header) -> Result<Regrouped> {
        let channels = header.channels();
        let mut names: Vec<Text> = (0..channels.len())
            .map(|at| self.new_name(header, at).unwrap_or_else(|| channels[at].name.clone()))
            .collect();
        // A name that was given whole is meant as it stands.
        header.keep_views_in(&mut names, |at| !self.exact.contains_key(&channels[at].name));
        Regrouped::new(header, header, names.into_iter().zip(0..).collect())
    }

    fn new_name(&self, header: &Header, at: usize) -> Option<Text> {
        let channel = &header.channels()[at];
        let (group, base) = channel.split_name();
        let of_group = || Some(in_group(self.exact.get(&group.into())?, base));
        let of_other = |(pattern, new): &(Pattern, Text)| match pattern {
            Pattern::Name(old) | Pattern::Parent(old) => apply(old, new, &channel.name),
            Pattern::InEveryView(old) => {
                let meaning = &header.meanings()[at];
                let renamed = apply(old, new, &in_group(meaning.group(), base))?;
                let (outer, base) = split_at_last_dot(renamed.as_bytes());
                Some(match meaning.view().filter(|_| meaning.group().as_bytes() != group) {
                    Some(view) => in_group(in_group(outer, view), base),
                    None => renamed.clone(),
                })
            }
            Pattern::Role(_) if pattern.matches(header, at) => {
                substitute(&"*".into(), new, channel.name.as_bytes())
            }
            Pattern::Role(_) => None,
        };
        let whole = self.exact.get(&channel.name).cloned();
        whole.or_else(of_group).or_else(|| self.others.iter().find_map(of_other))
    }
}
