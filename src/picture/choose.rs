//! Which channels make a picture, whatever a renderer called them.

use super::PictureKind;
use crate::header::split_at_last_dot;
use crate::{ChannelInfo, Header, Text, Value};

const BEAUTY: [&str; 11] = [
    "rgba",
    "rgb",
    "beauty",
    "combined",
    "composite",
    "color",
    "colour",
    "ci",
    "image",
    "main",
    "final",
];

/// Some channels of a part, seen as a picture.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    /// The name of a group, or of a channel that is shown alone.
    pub name: Text,
    pub kind: PictureKind,
    /// The sources of red, green, blue and alpha; for luminance and chroma, `Y RY BY A`.
    pub channels: [Option<usize>; 4],
    /// Whether it is a channel that its group's picture leaves out.
    pub left_over: bool,
}

fn of_group(header: &Header, name: Text, members: &[usize]) -> Choice {
    let info = |at: usize| &header.channels()[at];
    let find =
        |test: &dyn Fn(&ChannelInfo) -> bool| members.iter().copied().find(|&at| test(info(at)));
    let named = |base: &str| find(&|channel| channel.is_one_of(&[base]));
    let alpha = named("a").or(named("alpha"));
    let others: Vec<usize> = members.iter().copied().filter(|&at| Some(at) != alpha).collect();
    let rgb = [0, 1, 2].map(|primary| find(&|channel| channel.primary() == Some(primary)));
    let (kind, [red, green, blue]) = match (named("x"), named("y"), &others[..]) {
        _ if rgb.iter().flatten().count() > 1 => (PictureKind::Colour, rgb),
        (_, luminance, _) if named("ry").or(named("by")).is_some() => {
            (PictureKind::LuminanceChroma, [luminance, named("ry"), named("by")])
        }
        (None, Some(luminance), _) => (PictureKind::Grey, [Some(luminance); 3]),
        (Some(x), Some(y), _) => (PictureKind::Vector, [Some(x), Some(y), named("z")]),
        (.., []) => {
            return Choice {
                name,
                kind: PictureKind::Data,
                channels: [alpha, alpha, alpha, None],
                left_over: false,
            };
        }
        (.., &[only]) => (PictureKind::Data, [Some(only); 3]),
        _ if rgb != [None; 3] => (PictureKind::Colour, rgb),
        _ if named("u").and(named("v")).is_some() => {
            (PictureKind::Vector, [named("u"), named("v"), named("w")])
        }
        (.., &[first, ..]) => (PictureKind::Data, [named("z").or(Some(first)); 3]),
    };
    Choice { name, kind, channels: [red, green, blue, alpha], left_over: false }
}

/// A picture for each group, each followed by one for every channel that it does not show in colour.
pub(super) fn choices(header: &Header) -> Vec<Choice> {
    let mut choices = Vec::new();
    let ids: Vec<bool> = header.id_channels().collect();
    for (group, members) in header.members() {
        let mut choice = of_group(header, group, &members);
        if choice.channels[..3].iter().flatten().any(|&at| ids[at]) {
            choice.kind = PictureKind::Ids;
        }
        // A Cryptomatte group's "alpha" is the coverage of another rank, and no picture.
        let shown =
            if choice.kind == PictureKind::Ids && choice.channels[3].is_some_and(|at| ids[at]) {
                4
            } else {
                3
            };
        let rest = members.into_iter().filter(|&at| !choice.channels[..shown].contains(&Some(at)));
        let alone = rest.map(|at| alone(header, at, ids[at]));
        choices.extend([choice.clone()].into_iter().chain(alone));
    }
    choices
}

pub(super) fn alone(header: &Header, at: usize, id: bool) -> Choice {
    let (name, kind) = (
        header.channels()[at].name().clone(),
        if id { PictureKind::Ids } else { PictureKind::Data },
    );
    Choice { name, kind, channels: [Some(at), Some(at), Some(at), None], left_over: true }
}

fn is_beauty(name: &[u8]) -> bool {
    BEAUTY.iter().any(|word| split_at_last_dot(name).1.eq_ignore_ascii_case(word.as_bytes()))
}

/// Ranks the choices of a part: the least is the file's picture. `first` is the file's first header.
pub(super) fn ranking(first: &Header, header: &Header) -> impl Fn(&Choice) -> [bool; 7] + use<> {
    let views = match header.get("multiView") {
        Some(Value::Texts(views)) => views,
        _ => Vec::new(),
    };
    let (default_view, views) =
        (views.first().cloned(), views.into_iter().collect::<std::collections::HashSet<_>>());
    let other_part = header.get("view").is_some_and(|view| Some(view) != first.get("view"));
    let beauty_part = header
        .name()
        .is_some_and(|name| name.as_bytes().split(|byte| b"._".contains(byte)).any(is_beauty));
    let deep = header.is_deep();
    move |choice| {
        let (before, last) = split_at_last_dot(choice.name.as_bytes());
        let view = views.get(&Text::from(last));
        let group = if view.is_some() { before } else { choice.name.as_bytes() };
        let colour = matches!(
            choice.kind,
            PictureKind::Colour | PictureKind::LuminanceChroma | PictureKind::Grey
        );
        let other_view = other_part || (view.is_some() && view != default_view.as_ref());
        let (root, beauty) = (group.is_empty(), is_beauty(group));
        [choice.left_over, !colour, other_view, deep, !root, !beauty, !beauty_part]
    }
}
