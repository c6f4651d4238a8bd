//! What the names of channels, groups and parts say. Letter case never matters.
//!
//! ```text
//! ViewLayer.Diffuse . left . R
//! └──── group ────┘  view   base name, which gives the component
//! ```

use std::collections::HashSet;

use super::Role;
use crate::base::text::Text;
use crate::format::header::rules::MAX_NAME;
use crate::format::header::{Attribute, Header, split_at_last_dot};

/// A name in lower case, for looking it up.
pub(super) fn folded(name: impl AsRef<[u8]>) -> Text {
    name.as_ref().to_ascii_lowercase().into()
}

/// The text of an attribute that names something, or nothing. Every channel is given such names, so one
/// that is longer than a channel's own could be is not taken for a name.
pub(super) fn as_name(attribute: &Attribute) -> &[u8] {
    let is_name = attribute.type_name == "string" && attribute.bytes.len() <= MAX_NAME;
    if is_name { &attribute.bytes } else { &[] }
}

/// A name with a group in front, unless that is empty.
pub(crate) fn in_group(group: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Text {
    match (group.as_ref(), name.as_ref()) {
        (b"", name) => name.into(),
        (group, name) => [group, b".", name].concat().into(),
    }
}

/// What a base name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Component {
    /// 0 for red, 1 for green and 2 for blue.
    Primary(u8),
    Alpha,
    /// The alpha of one primary.
    AlphaOf(u8),
    /// `RY` or `BY`.
    Chroma,
    X,
    Y,
    /// `Z` or `ZBack`.
    Z,
    W,
    U,
    V,
    Other,
}

impl Component {
    fn of(base: &[u8]) -> Self {
        match &base.to_ascii_lowercase()[..] {
            b"r" | b"red" => Self::Primary(0),
            b"g" | b"green" => Self::Primary(1),
            b"b" | b"blue" => Self::Primary(2),
            b"a" | b"alpha" => Self::Alpha,
            b"ar" | b"ra" => Self::AlphaOf(0),
            b"ag" | b"ga" => Self::AlphaOf(1),
            b"ab" | b"ba" => Self::AlphaOf(2),
            b"ry" | b"by" => Self::Chroma,
            b"x" => Self::X,
            b"y" => Self::Y,
            b"z" | b"zback" => Self::Z,
            b"w" => Self::W,
            b"u" => Self::U,
            b"v" => Self::V,
            _ => Self::Other,
        }
    }

    pub fn is_alpha(self) -> bool {
        matches!(self, Self::Alpha | Self::AlphaOf(_))
    }

    /// A Cryptomatte group holds two ranks: id and coverage as red and green, then as blue and alpha.
    pub(super) fn is_coverage(self) -> bool {
        matches!(self, Self::Primary(1) | Self::Alpha)
    }
}

/// The kinds of component that a group has in one view.
#[derive(Clone, Copy, Default)]
pub(super) struct Siblings {
    /// A primary or chroma.
    pub colour: bool,
    pub x: bool,
    pub y: bool,
    pub z: bool,
    pub u: bool,
    pub v: bool,
    pub other: bool,
}

impl Siblings {
    pub fn add(&mut self, component: Component) {
        match component {
            Component::Primary(_) | Component::Chroma => self.colour = true,
            Component::X => self.x = true,
            Component::Y => self.y = true,
            Component::Z => self.z = true,
            Component::U => self.u = true,
            Component::V => self.v = true,
            Component::W | Component::Other => self.other = true,
            Component::Alpha | Component::AlphaOf(_) => {}
        }
    }
}

/// A channel's name, taken apart.
pub(super) struct ParsedName<'h> {
    pub view: Option<Text>,
    /// Without the view.
    pub group: &'h [u8],
    pub base: &'h [u8],
    pub component: Component,
    /// The name of the render pass: that of the group or, for a channel in none, of the part.
    pub pass: &'h [u8],
}

impl<'h> ParsedName<'h> {
    /// The Cryptomatte set and rank that the name would stand for, if there were such a set.
    pub fn rank(&self) -> Option<(&'h [u8], usize)> {
        let (set, number) = split_rank_number(self.pass)?;
        let second = matches!(self.component, Component::Primary(2) | Component::Alpha);
        Some((set, 2 * number + usize::from(second)))
    }
}

impl Header {
    /// The name of each channel, taken apart.
    pub(super) fn parsed_names(&self) -> Vec<ParsedName<'_>> {
        let views = self.views();
        let parsed_names = self.channels.iter().map(|channel| {
            let (view, group, base) = views.take_apart(channel.name.as_bytes());
            // A tool may have stripped `multiView`, and left the views in the names.
            let pass = without_view(group, None, b".");
            ParsedName { view, group, base, component: Component::of(base), pass }
        });
        let mut parsed_names: Vec<_> = parsed_names.collect();
        // If a group has the part's name, that name does not speak of the other channels.
        let part = self.pass_name();
        if parsed_names.iter().all(|parsed| parsed.pass != part) {
            let ungrouped = parsed_names.iter_mut().filter(|parsed| parsed.group.is_empty());
            ungrouped.for_each(|parsed| parsed.pass = part);
        }
        parsed_names
    }

    /// The part's name without a view at its end. It is empty if there is none.
    pub(super) fn pass_name(&self) -> &[u8] {
        let name = self.stored(b"name").map_or(&[][..], as_name);
        let view = self.own_view();
        let is_only_view = view.as_ref().is_some_and(|view| view.as_bytes() == name);
        if is_only_view { &[] } else { without_view(name, view.as_ref(), b".-_ ") }
    }

    /// The [`folded`] names of the Cryptomatte sets that its channels would be ranks of.
    pub(super) fn possible_sets(&self) -> HashSet<Text> {
        self.parsed_names()
            .iter()
            .filter_map(ParsedName::rank)
            .map(|(set, _)| folded(set))
            .collect()
    }
}

/// The name of a Cryptomatte set and the number of a group, from such a name as `CryptoObject01`.
pub(super) fn split_rank_number(name: &[u8]) -> Option<(&[u8], usize)> {
    let [set @ .., tens @ b'0'..=b'9', ones @ b'0'..=b'9'] = name else { return None };
    Some((set, usize::from((tens - b'0') * 10 + (ones - b'0'))))
}

/// A name less a separator and a view at its end: `view`, or one of the usual ones.
fn without_view<'n>(name: &'n [u8], view: Option<&Text>, separators: &[u8]) -> &'n [u8] {
    let usual = ["left", "right", "main"].map(str::as_bytes);
    let mut views = view.map(Text::as_bytes).into_iter().chain(usual);
    let stripped = views.find_map(|view| {
        let (separator, rest) = name.strip_suffix(view)?.split_last()?;
        separators.contains(separator).then_some(rest)
    });
    stripped.unwrap_or(name)
}

/// Whether renderers call a Cryptomatte set so, as in `CryptoObject` and `crypto_material`.
pub(super) fn is_usual_set_name(set: &[u8]) -> bool {
    let last = split_at_last_dot(set).1;
    last.windows("crypto".len()).any(|word| word.eq_ignore_ascii_case(b"crypto"))
}

/// The words after a name's last dot, in lower case: `worldNormal_2` has `world` and `normal`.
fn words(name: &[u8]) -> impl Iterator<Item = String> {
    let runs = split_at_last_dot(name).1.split(|byte| !byte.is_ascii_alphabetic());
    let words = runs.flat_map(|run| {
        run.chunk_by(|before, after| !(before.is_ascii_lowercase() && after.is_ascii_uppercase()))
    });
    words.map(|word| word.iter().map(|&byte| char::from(byte.to_ascii_lowercase())).collect())
}

/// The words that name a pass of data, if they come last. They may be plural.
const DATA_WORDS: [(Role, &str); 3] = [
    (Role::Id, "id index"),
    (Role::Depth, "depth zdepth mist"),
    (Role::Vector, "normal position pos vector velocity motion uv uvw tangent disparity"),
];

/// These are too short to mean anything beside another word: `P` is a position, but `light_p` is not.
const DATA_INITIALS: [(Role, &str); 2] =
    [(Role::Depth, "z pz"), (Role::Vector, "n nn ng ns nw p pw st mv")];

/// The words that only say which id, normal or position it is. They are passed over. Blender's older
/// index passes are `IndexOB` and `IndexMA`.
const QUALIFIERS: &str = "world camera cam screen space object obj ob material mat ma instance \
    particle prim shading geometric smooth bump motion ref map pass aov";

/// The role that the name of a pass gives its channels, if it is one that renderers use for data.
pub(super) fn role_of_pass(name: &[u8]) -> Option<Role> {
    let qualifiers = || QUALIFIERS.split(' ');
    let mut words: Vec<String> = words(name).collect();
    while words.len() > 1 && qualifiers().any(|known| words[words.len() - 1] == known) {
        words.pop();
    }
    let (last, before) = words.split_last()?;
    let alone = before.iter().all(|word| qualifiers().any(|known| word == known));
    // In one letter case, a qualifier is not told from the word: `objectid`, `Pworld`.
    // A word as short as `map` or `man` is no such pair.
    let glued = qualifiers().filter(|_| last.len() > 3);
    let unglued = glued.flat_map(|known| [last.strip_prefix(known), last.strip_suffix(known)]);
    unglued.flatten().chain([&last[..]]).find_map(|word| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        let has = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let spelled = DATA_WORDS.iter().find(|(_, list)| has(list, word) || has(list, singular));
        let initial = || DATA_INITIALS.iter().find(|(_, list)| alone && has(list, word));
        spelled.or_else(initial).map(|&(role, _)| role)
    })
}

/// How strongly the name of a pass says that it is the finished picture. The least says so most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Beauty {
    /// Neither a group nor the part has a name.
    Unnamed,
    /// As in `beauty` and `ViewLayer.Combined`.
    Named,
    /// By a word that ends other names too, as in `main` and `diffuse.color`.
    Vaguely,
    /// By one word among others, as in `beauty_denoised`.
    InPassing,
    Not,
}

impl Beauty {
    pub(super) fn of(pass: &[u8]) -> Self {
        const CLEAR: [&str; 7] = ["rgba", "rgb", "beauty", "combined", "composite", "final", "ci"];
        const VAGUE: [&str; 4] = ["color", "colour", "image", "main"];
        let last = split_at_last_dot(pass).1;
        let is = |word: &&str| last.eq_ignore_ascii_case(word.as_bytes());
        let mut every_word = pass.split(|&byte| byte == b'.').flat_map(words);
        // A writer calls parts without a name `part0`, `part1` and so on.
        let numbered = pass.strip_prefix(b"part").is_some_and(|n| n.iter().all(u8::is_ascii_digit));
        if pass.is_empty() || numbered {
            Self::Unnamed
        } else if CLEAR.iter().any(is) {
            Self::Named
        } else if VAGUE.iter().any(is) {
            Self::Vaguely
        } else if every_word.any(|word| CLEAR.contains(&&word[..])) {
            Self::InPassing
        } else {
            Self::Not
        }
    }
}
