//! Choosing channels: by name, by group, with a glob or by role.

use crate::base::error::{Error, Result, error, listing};
use crate::base::glob::glob;
use crate::base::suggest::nearest_or_all_with_groups;
use crate::base::text::Text;
use crate::format::header::meaning::in_group;
use crate::format::header::{ChannelInfo, Header, Role};

type RoleTest = fn(Role) -> bool;

/// The first three divide all channels between them.
const ROLE_PATTERNS: [(&str, RoleTest); 6] = [
    ("@colour", Role::is_colour_or_alpha),
    ("@ids", Role::is_id),
    ("@data", |role| !role.is_colour_or_alpha() && !role.is_id()),
    ("@alpha", |role| role == Role::Alpha),
    ("@depth", |role| role == Role::Depth),
    ("@color", Role::is_colour_or_alpha),
];

/// What some text stands for in one file.
#[derive(Clone)]
pub(crate) enum Pattern {
    /// A channel's name, a group's name or a glob.
    Name(Text),
    /// The same for names without their view: `diffuse` for `diffuse.left.R` and `diffuse.right.R`.
    InEveryView(Text),
    Role(RoleTest),
    /// A name or a glob for a group of groups, with `.*` after it: `ViewLayer.*`.
    Parent(Text),
}

impl Pattern {
    /// The first reading of `text` that finds a channel in one of the parts.
    pub fn resolve<'h>(
        text: &Text,
        headers: impl Iterator<Item = &'h Header> + Clone,
    ) -> Result<Self> {
        let is_called =
            |(name, _): &(&str, _)| name.as_bytes().eq_ignore_ascii_case(text.as_bytes());
        let role = ROLE_PATTERNS.into_iter().find(is_called).map(|(_, test)| Self::Role(test));
        let by_name = [Self::Name(text.clone()), Self::InEveryView(text.clone())];
        let finds_one = |pattern: &Self| {
            let in_part = |header: &Header| {
                (0..header.channels().len()).any(|at| pattern.matches(header, at))
            };
            headers.clone().any(in_part)
        };
        let is_role = role.is_some();
        let parent = (*text != "").then(|| Self::Parent(in_group(text, "*")));
        by_name
            .into_iter()
            .chain(role)
            .chain(parent)
            .find(finds_one)
            .ok_or_else(|| no_match(text, is_role, headers))
    }

    pub fn matches(&self, header: &Header, at: usize) -> bool {
        let fits = |pattern: &Text, group: &[u8], name: &Text| {
            group == pattern.as_bytes() || glob(pattern.as_bytes(), name.as_bytes()).is_some()
        };
        match self {
            Self::Name(pattern) | Self::Parent(pattern) => {
                let channel = &header.channels()[at];
                fits(pattern, channel.split_name().0, &channel.name)
            }
            Self::InEveryView(pattern) => {
                let meaning = &header.meanings()[at];
                let name = in_group(meaning.group(), meaning.base_name());
                fits(pattern, meaning.group().as_bytes(), &name)
            }
            Self::Role(test) => test(header.meanings()[at].role()),
        }
    }
}

fn no_match<'h>(text: &Text, is_role: bool, headers: impl Iterator<Item = &'h Header>) -> Error {
    let known = headers.flat_map(Header::channels).map(ChannelInfo::name);
    let advice = nearest_or_all_with_groups(text, "the channels are", known);
    let error = error!(Argument, "{text:?} matches no channel; {advice}");
    if is_role || !text.as_bytes().starts_with(b"@") {
        return error;
    }
    error.advise(&format!("the roles are {}", listing(ROLE_PATTERNS.map(|(name, _)| name))))
}

/// Patterns of which each finds a channel.
#[derive(Clone)]
pub(crate) struct Patterns(Vec<Pattern>);

impl Patterns {
    /// Fails if a pattern matches nothing in any of the parts.
    pub fn new<'h>(
        texts: impl IntoIterator<Item = impl AsRef<[u8]>>,
        headers: impl IntoIterator<Item = &'h Header, IntoIter: Clone>,
    ) -> Result<Self> {
        let headers = headers.into_iter();
        let resolve = |text: Text| Pattern::resolve(&text, headers.clone());
        texts.into_iter().map(|text| resolve(text.as_ref().into())).collect::<Result<_>>().map(Self)
    }

    /// The indices of the channels that some pattern matches or, unless `matching`, that none does.
    pub fn channels(&self, header: &Header, matching: bool) -> Vec<usize> {
        let matches = |at| self.0.iter().any(|pattern| pattern.matches(header, at));
        (0..header.channels().len()).filter(|&at| matches(at) == matching).collect()
    }
}

impl Header {
    /// Overrides the role that is guessed for the channels that match a pattern of
    /// [`Layer::select`](crate::Layer::select). That is recorded in the attribute `exrkitRoles`. Channels of
    /// `u32` are ids whatever it says.
    ///
    /// ```
    /// use exrkit::{ChannelInfo, Header, Rect, Role, SampleType};
    ///
    /// let channels = ["bent.R", "bent.G", "bent.B"].map(|name| ChannelInfo::new(name, SampleType::F16));
    /// let mut header = Header::new(Rect::from_size(4, 4), channels)?;
    /// header.set_role(["bent"], Role::Vector)?;
    /// assert_eq!(header.meaning("bent.G")?.role(), Role::Vector);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a pattern matches nothing.
    pub fn set_role(
        &mut self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        role: Role,
    ) -> Result<()> {
        let chosen = Patterns::new(patterns, [&*self])?.channels(self, true);
        self.declare_roles(chosen.into_iter().map(|at| (at, role)));
        Ok(())
    }
}
