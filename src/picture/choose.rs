//! Which channels make a picture, whatever a renderer called them.

use super::PictureKind;
use crate::base::text::Text;
use crate::format::header::meaning::{Beauty, Component};
use crate::format::header::{Header, Role};

/// Some channels of a part, seen as a picture.
#[derive(Clone, Debug)]
pub(super) struct PictureChannels {
    /// The name of a group, or of a channel that is shown alone.
    pub name: Text,
    pub kind: PictureKind,
    /// The sources of red, green, blue and alpha; for luminance and chroma, `Y RY BY A`.
    pub channels: [Option<usize>; 4],
    /// Whether it is a channel that its group's picture leaves out.
    pub left_over: bool,
}

impl PictureChannels {
    /// The channels that are shown as red, green and blue.
    pub fn shown(&self) -> impl Iterator<Item = usize> {
        self.channels[..3].iter().flatten().copied()
    }
}

fn of_group(header: &Header, name: Text, members: &[usize]) -> PictureChannels {
    use Component::*;
    let meaning = |at: usize| &header.meanings()[at];
    let find = |wanted| members.iter().copied().find(|&at| meaning(at).component == wanted);
    let chroma = [b"ry", b"by"].map(|base| {
        let is_it = |&at: &usize| meaning(at).base_name().as_bytes().eq_ignore_ascii_case(base);
        members.iter().copied().find(is_it)
    });
    let alpha = find(Alpha);
    let others: Vec<usize> = members.iter().copied().filter(|&at| Some(at) != alpha).collect();
    let rgb = [0, 1, 2].map(|primary| find(Primary(primary)));
    let is_primary = |at: usize| rgb.contains(&Some(at));
    let grey = others.iter().copied().find(|&at| meaning(at).is_light() && !is_primary(at));
    let (kind, [red, green, blue]) = match (grey, &others[..]) {
        _ if rgb.iter().flatten().count() > 1 => (PictureKind::Colour, rgb),
        _ if chroma != [None; 2] => (PictureKind::LuminanceChroma, [find(Y), chroma[0], chroma[1]]),
        (Some(_), _) => (PictureKind::Grey, [grey; 3]),
        _ if find(X).and(find(Y)).is_some() => (PictureKind::Vector, [X, Y, Z].map(find)),
        (_, []) => (PictureKind::Data, [alpha; 3]),
        (_, &[only]) => (PictureKind::Data, [Some(only); 3]),
        _ if rgb != [None; 3] => (PictureKind::Colour, rgb),
        _ if find(U).and(find(V)).is_some() => (PictureKind::Vector, [U, V, W].map(find)),
        (_, &[first, ..]) => (PictureKind::Data, [find(Y).or(find(Z)).or(Some(first)); 3]),
    };
    let channels = [red, green, blue, alpha.filter(|_| !others.is_empty())];
    let mut choice = PictureChannels { name, kind, channels, left_over: false };
    // Normals and ids are often stored under the names of colours.
    let roles: Vec<Role> = choice.shown().map(|at| meaning(at).role()).collect();
    if roles.iter().any(|role| role.is_id()) {
        choice.kind = PictureKind::Ids;
    } else if kind == PictureKind::Colour && !roles.contains(&Role::Colour) {
        choice.kind = PictureKind::Vector;
    }
    choice
}

/// A picture for each group, each followed by one for every channel that it does not show in colour.
pub(super) fn choices(header: &Header) -> Vec<PictureChannels> {
    let mut choices = Vec::new();
    for (group, members) in header.members() {
        let choice = of_group(header, group, &members);
        // A Cryptomatte group's "alpha" is the coverage of another rank, and no picture.
        let is_id = |at: usize| header.meanings()[at].role().is_id();
        let shown = if choice.kind == PictureKind::Ids && choice.channels[3].is_some_and(is_id) {
            4
        } else {
            3
        };
        let rest = members.into_iter().filter(|&at| !choice.channels[..shown].contains(&Some(at)));
        choices.extend([choice.clone()].into_iter().chain(rest.map(|at| alone(header, at))));
    }
    choices
}

pub(super) fn alone(header: &Header, at: usize) -> PictureChannels {
    let name = header.channels()[at].name().clone();
    let kind =
        if header.meanings()[at].role().is_id() { PictureKind::Ids } else { PictureKind::Data };
    PictureChannels { name, kind, channels: [Some(at), Some(at), Some(at), None], left_over: true }
}

/// How far a choice is from being the file's main picture. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    left_over: bool,
    not_light: bool,
    deep: bool,
    beauty: Beauty,
    other_view: bool,
    in_group: bool,
    opaque: bool,
}

impl Distance {
    pub fn new(header: &Header, choice: &PictureChannels, default_view: Option<&Text>) -> Self {
        let meaning = &header.meanings()[choice.shown().next().expect("a picture shows something")];
        let beauty = match meaning.beauty() {
            // An ungrouped grey beside a named beauty is rather a mask than the picture.
            Beauty::Unnamed if choice.kind == PictureKind::Grey => Beauty::Vaguely,
            // Nor is a pass in a group the picture because its name holds a word such as `rgb`.
            Beauty::InPassing if *meaning.group() != "" => Beauty::Not,
            beauty => beauty,
        };
        Self {
            left_over: choice.left_over,
            not_light: !choice.kind.is_light(),
            deep: header.is_deep(),
            beauty,
            other_view: meaning.view().is_some_and(|view| Some(view) != default_view),
            in_group: *meaning.group() != "",
            opaque: choice.channels[3].is_none(),
        }
    }
}
