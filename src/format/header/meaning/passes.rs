//! Finding a render pass by its name, however a file stores it.
//!
//! Blender writes `ViewLayer.Normal` as a group of channels in one part, or as a part of its own. Other
//! renderers name only the part. In stereo, the view is in the channels' names or in the part's.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::Meaning;
use super::names::{Component, in_group};
use crate::base::error::{Result, ensure, error, listing};
use crate::base::sort::sort_by;
use crate::base::suggest::nearest_or_all;
use crate::base::text::Text;
use crate::format::header::Header;

/// What a name can stand for, with or without a view at its end. An earlier reading wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Group,
    Part,
    Channel,
}

/// Some channels of one part that a name could stand for. Of several, the least is meant.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    reading: Reading,
    in_other_view: bool,
    in_part_of_other_name: bool,
    part: usize,
    channels: Vec<usize>,
}

/// The index of the part that has a pass, and the names of its channels in their natural order.
pub(crate) fn find_pass<'h>(
    headers: impl IntoIterator<Item = &'h Header>,
    name: &[u8],
) -> Result<(usize, Vec<Text>)> {
    let headers = &headers.into_iter().collect::<Vec<_>>();
    let name = Text::from(name);
    let (part, channels) = find_pass_if_any(headers, &name)?.ok_or_else(|| {
        let advice = nearest_or_all(&name, "the passes are", passes(headers));
        error!(Argument, "there is no pass {name:?}; {advice}")
    })?;
    Ok((part, channels.into_iter().map(|at| headers[part].channels[at].name.clone()).collect()))
}

/// The same with the channels' indices. It fails only if the name stands for several passes.
pub(crate) fn find_pass_if_any(
    headers: &[&Header],
    name: &Text,
) -> Result<Option<(usize, Vec<usize>)>> {
    let default_view = headers.iter().find_map(|header| header.default_view());
    let mut candidates = Vec::new();
    for (part, header) in headers.iter().enumerate() {
        let meanings = header.meanings();
        let is_it = |bare: &[u8], view: Option<&Text>| {
            bare == name.as_bytes() || view.is_some_and(|view| in_group(bare, view) == *name)
        };
        let has_name = header.name().as_ref() == Some(name)
            || (*name != "" && is_it(header.pass_name(), header.own_view().as_ref()));
        let mut add = |reading, channels: Vec<usize>| {
            let in_other_view = channels.first().map(|&first| {
                meanings[first].view.is_some() && meanings[first].view != default_view
            });
            candidates.extend(in_other_view.map(|in_other_view| Candidate {
                reading,
                in_other_view,
                in_part_of_other_name: !has_name,
                part,
                channels,
            }));
        };
        for (group, members) in header.members() {
            let first = &meanings[members[0]];
            if group == *name || is_it(first.group.as_bytes(), first.view()) {
                add(Reading::Group, members);
            }
        }
        add(Reading::Part, (0..meanings.len()).filter(|_| has_name).collect());
        for (at, meaning) in meanings.iter().enumerate() {
            let bare = in_group(&meaning.group, &meaning.base_name);
            if header.channels[at].name == *name || is_it(bare.as_bytes(), meaning.view()) {
                add(Reading::Channel, vec![at]);
            }
        }
    }

    sort_by(&mut candidates, Ord::cmp);
    let Some(best) = candidates.first() else { return Ok(None) };
    let rank =
        |found: &Candidate| (found.reading, found.in_other_view, found.in_part_of_other_name);
    let ties = candidates.iter().take_while(|found| rank(found) == rank(best));
    let place = |found: &Candidate| {
        let header = headers[found.part];
        format!("{:?} in {}", header.channels[found.channels[0]].name, header.label(found.part))
    };
    ensure!(
        ties.clone().count() == 1,
        Argument,
        "{name:?} stands for several passes, those with {}; name the part or the view",
        listing(ties.map(place))
    );
    Ok(Some((best.part, headers[best.part].in_natural_order(&best.channels))))
}

/// A name for each pass, for a message.
fn passes(headers: &[&Header]) -> BTreeSet<Text> {
    let mut names = BTreeSet::new();
    for header in headers {
        for (channel, meaning) in header.channels.iter().zip(header.meanings()) {
            names
                .insert(if *meaning.pass() == "" { &channel.name } else { meaning.pass() }.clone());
        }
    }
    names
}

impl Header {
    /// These indices of channels, group by group, and in each as people list them.
    pub(crate) fn in_natural_order(&self, channels: &[usize]) -> Vec<usize> {
        let meanings = self.meanings();
        let group = |at: usize| self.channels[at].split_name().0;
        let groups_with = |wanted: fn(Component) -> bool| -> BTreeSet<_> {
            let members = channels.iter().filter(|&&at| wanted(meanings[at].component));
            members.map(|&at| group(at)).collect()
        };
        let coloured = groups_with(|component| matches!(component, Component::Primary(_)));
        let spatial = groups_with(|component| component == Component::X);
        let mut ordered = channels.to_vec();
        let place =
            |at| place(&meanings[at], coloured.contains(group(at)), spatial.contains(group(at)));
        let name = |at: usize| self.channels[at].name.as_bytes();
        sort_by(&mut ordered, |&a, &b| {
            let by_place = || place(a).cmp(&place(b));
            by_numbers(group(a), group(b))
                .then_with(by_place)
                .then_with(|| by_numbers(name(a), name(b)))
        });
        ordered
    }
}

/// Orders names by their bytes, but runs of digits by their value: `band2` comes before `band10`.
fn by_numbers(a: &[u8], b: &[u8]) -> Ordering {
    /// Each run of digits, and each other byte. All numbers sort where `0` does, and then by their length.
    fn pieces(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|piece| {
            let zeros = piece.iter().take_while(|&&byte| byte == b'0').count();
            let first = if piece[0].is_ascii_digit() { b'0' } else { piece[0] };
            (first, piece.len() - zeros, &piece[zeros..])
        })
    }
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

/// A channel's place in its group: `R G B A`, `X Y Z W`, `Y RY BY A`, `U V W A`, and then depths and all others.
fn place(meaning: &Meaning, beside_primary: bool, beside_x: bool) -> (u8, u8) {
    use Component::*;
    match meaning.component {
        Primary(primary) => (0, primary),
        Alpha if beside_primary => (0, 3),
        X => (1, 0),
        Y => (1, 1),
        Z if beside_x => (1, 2),
        Chroma => (2, u8::from(meaning.base_name.as_bytes().eq_ignore_ascii_case(b"by"))),
        U => (3, 0),
        V => (3, 1),
        W => (3, 2),
        Alpha => (4, 0),
        AlphaOf(primary) => (5, primary),
        Z => (6, 0),
        Other => (7, 0),
    }
}
