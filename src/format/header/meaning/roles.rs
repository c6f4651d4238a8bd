//! Roles: guessed from names, or declared in the attribute `exrkitRoles`.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use super::Meaning;
use super::names::{Component, ParsedName, Siblings, role_of_pass};
use crate::base::error::{Error, Result, error, listing};
use crate::base::text::Text;
use crate::format::header::{Attribute, Header, Value};

/// The attribute that overrides guesses: a list of `NAME=ROLE`, for channels or groups.
pub(crate) const ROLES: &str = "exrkitRoles";

/// What a channel's samples are. It parses and prints as the variant's name, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Red, green, blue, luminance or chroma. Only colour is graded, or transformed by DWA and LJ2K.
    Colour,
    /// The alpha of colour.
    Alpha,
    /// A distance from the camera.
    Depth,
    /// A coordinate of a normal, a position, a motion or a place in a texture.
    Vector,
    /// A number that names something: an integer, an index pass or a Cryptomatte hash.
    Id,
    /// How much of a pixel the Cryptomatte id beside it covers.
    Coverage,
    /// Anything else.
    Data,
}

impl Role {
    const NAMES: [(Self, &str); 7] = [
        (Self::Colour, "colour"),
        (Self::Alpha, "alpha"),
        (Self::Depth, "depth"),
        (Self::Vector, "vector"),
        (Self::Id, "id"),
        (Self::Coverage, "coverage"),
        (Self::Data, "data"),
    ];

    /// Whether it is an id or its coverage, which are never blended or rounded.
    pub(crate) fn is_id(self) -> bool {
        matches!(self, Self::Id | Self::Coverage)
    }

    pub(crate) fn is_colour_or_alpha(self) -> bool {
        matches!(self, Self::Colour | Self::Alpha)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Role {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut names = Self::NAMES.into_iter().chain([(Self::Colour, "color"), (Self::Id, "ids")]);
        let found = names.find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        found.map(|(role, _)| role).ok_or_else(|| {
            let known = listing(Self::NAMES.map(|(_, name)| name));
            error!(Argument, "unknown role {text:?}; choose from {known}")
        })
    }
}

/// The role of a float channel that is no Cryptomatte rank, from its name and those beside it.
pub(super) fn guess(parsed: &ParsedName, siblings: Siblings) -> Role {
    use Component::*;
    let Siblings { colour, x, y, z, u, v, other } = siblings;
    // A part called `rgba_depth` holds a picture and a depth, and not one pass.
    let is_mixed_part = parsed.group.is_empty() && colour && (z || other);
    let of_pass = role_of_pass(parsed.pass).filter(|_| !is_mixed_part);
    // An ungrouped alpha beside `X` and `Y` still serves the colours in groups.
    let beside_vector = (u && v) || (x && y && !parsed.group.is_empty());
    match (parsed.component, of_pass) {
        (Other, _) => role_of_pass(parsed.base).or(of_pass).unwrap_or(Role::Data),
        (_, Some(Role::Id)) => Role::Id,
        (Alpha | AlphaOf(_), Some(_)) => Role::Data,
        (_, Some(role)) => role,
        (Alpha | AlphaOf(_), _) if beside_vector && !colour => Role::Data,
        (Alpha | AlphaOf(_), _) => Role::Alpha,
        (Primary(_) | Chroma, _) => Role::Colour,
        (X | W, _) if x && y => Role::Vector,
        (Y | Z, _) if x => Role::Vector,
        (U | V | W, _) if u && v => Role::Vector,
        (Y, _) => Role::Colour,
        // Blender's name for grey.
        (V, _) if !(colour || x || y || other) => Role::Colour,
        (Z, _) => Role::Depth,
        _ => Role::Data,
    }
}

fn parse_declaration(entry: &Text) -> Result<(&[u8], Role)> {
    let bytes = entry.as_bytes();
    let at = bytes.iter().rposition(|&byte| byte == b'=');
    let at = at.ok_or_else(|| error!(Argument, "{entry:?} is not NAME=ROLE"))?;
    Ok((bytes[..at].trim_ascii(), Text::from(&bytes[at + 1..]).to_string().parse()?))
}

/// Fails unless every entry of a value for [`ROLES`] is understood.
pub(in crate::format::header) fn check_declarations(value: &Value) -> Result<()> {
    let Value::Texts(entries) = value else { return Ok(()) };
    let mut entries = entries.iter();
    entries
        .try_for_each(|entry| parse_declaration(entry).map(drop).map_err(|error| error.at(ROLES)))
}

impl Header {
    fn declarations(&self) -> Vec<Text> {
        if let Some(Value::Texts(entries)) = self.get(ROLES) { entries } else { Vec::new() }
    }

    /// The roles that were declared, by the name of a channel or a group. Entries that are not
    /// understood may be those of a later release, and are passed over.
    pub(super) fn declared_roles(&self) -> HashMap<Vec<u8>, Role> {
        let entries = self.declarations();
        let parsed = entries.iter().flat_map(parse_declaration);
        parsed.map(|(name, role)| (name.to_vec(), role)).collect()
    }

    /// Declares the roles of the channels with these indices, and keeps the other declarations.
    pub(crate) fn declare_roles(&mut self, roles: impl IntoIterator<Item = (usize, Role)>) {
        let roles: HashMap<usize, Role> = roles.into_iter().collect();
        if roles.is_empty() {
            return;
        }
        let mut entries = self.declarations();
        entries.retain(|entry| {
            let channel =
                parse_declaration(entry).ok().and_then(|(name, _)| self.find_channel(name));
            channel.is_none_or(|at| !roles.contains_key(&at))
        });
        entries.extend(self.channels.iter().enumerate().filter_map(|(at, channel)| {
            let role = format!("={}", roles.get(&at)?);
            Some(Text::from([channel.name.as_bytes(), role.as_bytes()].concat()))
        }));
        self.store(Attribute::new(ROLES, &entries.into()));
    }

    /// Declares the roles that an edit would otherwise lose. `before` has what each channel meant.
    ///
    /// An id stays an id under any name. Other data stays data as long as it keeps its base name, so
    /// `N.Y` is no luminance once `N.X` is dropped, while `R=Z` makes red of a depth. A declared role
    /// also stays under a new name that says nothing else.
    pub(super) fn keep_roles<'m>(&mut self, before: impl IntoIterator<Item = Option<&'m Meaning>>) {
        self.forget(ROLES);
        let pairs = before.into_iter().zip(self.meanings()).enumerate();
        let lost = pairs.filter_map(|(at, (was, now))| {
            let keeps_name = |was: &Meaning| {
                was.base_name == now.base_name
                    || (was.declared && (was.component == now.component || now.role == Role::Data))
            };
            let was = was.filter(|was| was.role == Role::Id || keeps_name(was))?;
            let exposed = (was.role.is_id() && !now.role.is_id())
                || (!was.role.is_colour_or_alpha() && now.role.is_colour_or_alpha());
            (exposed || (was.declared && was.role != now.role)).then_some((at, was.role))
        });
        self.declare_roles(lost.collect::<Vec<_>>());
    }
}
