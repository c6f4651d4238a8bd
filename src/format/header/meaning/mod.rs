//! What channels mean: their roles, views and colour spaces.
//!
//! A channel's name and type do not say how it may be treated. `Y` is luminance alone but a
//! coordinate beside `X`, and `R` may be red, a normal or the bits of a hash. Nor does its part's
//! header suffice, since attributes for the whole file stand in part 0 only. This module works it
//! out once, and operations, lossy codecs and previews ask it instead of looking at names. In doubt
//! it says data: treating colour as data costs bytes, while treating ids as colour destroys them.
//!
//! | Module | Job |
//! |---|---|
//! | [`names`], [`roles`] | what a name says; the role that follows from it, or that a user declared |
//! | [`views`], [`colour`], [`cryptomatte`], [`manifests`] | one family of attributes each |
//! | [`passes`], [`space_names`] | finding a render pass, and a colour space, by its name |
//! | [`file`] | what a part inherits when it is read, and takes along when it is written |
//! | [`changes`] | the table of the attributes that each kind of edit outdates |
//! | [`follow`], [`regroup`] | keeping all of that true through an edit, a split or a merge |

mod changes;
mod colour;
mod cryptomatte;
mod file;
mod follow;
mod manifests;
mod names;
mod passes;
mod regroup;
mod roles;
mod space_names;
mod views;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::OnceLock;

pub(crate) use changes::{Change, describes_pixels};
pub use colour::ColourSpace;
pub use colour::Curve;
pub(crate) use colour::check_one_space;
pub(super) use colour::chromaticities_in;
pub(crate) use cryptomatte::MatteSet;
pub(super) use file::Ties;
pub(crate) use file::{adopt_unlabelled, link, link_each, settle, tie_to_new_file};
pub(crate) use names::{Beauty, Component, in_group};
pub(crate) use passes::{find_pass, find_pass_if_any};
pub(crate) use regroup::{Clashes, Regrouped, merged_names};
pub(crate) use roles::ROLES;
pub use roles::Role;
pub(super) use roles::check_declarations;

use self::names::{ParsedName, Siblings, folded};
use super::{Header, split_at_last_dot};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::pixels::sample::SampleType;

/// What one channel means; see [`Header::meanings`].
///
/// ```
/// use exrkit::{Reader, Role};
///
/// let reader = Reader::open("test-images/stereo-parts.exr")?;
/// let header = &reader.headers()[reader.find_part("ViewLayer.Things00-right")?];
/// let meaning = header.meaning("ViewLayer.Things00.b")?;
/// assert_eq!(meaning.role(), Role::Id);
/// assert_eq!(meaning.view().unwrap(), "right");
/// assert_eq!(meaning.cryptomatte_rank(), Some((&"ViewLayer.Things".into(), 1)));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Meaning {
    role: Role,
    view: Option<Text>,
    group: Text,
    base_name: Text,
    colour_space: Option<ColourSpace>,
    rank: Option<(Text, usize)>,
    alpha: Option<usize>,
    pub(crate) component: Component,
    /// See [`ParsedName::pass`].
    pass: Text,
    /// Whether a user set the role.
    declared: bool,
}

impl Meaning {
    /// What the samples are.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The view that the channel belongs to, such as `left`.
    pub fn view(&self) -> Option<&Text> {
        self.view.as_ref()
    }

    /// The group without the view: `diffuse` for `diffuse.left.R`.
    pub fn group(&self) -> &Text {
        &self.group
    }

    /// The name after its last dot.
    pub fn base_name(&self) -> &Text {
        &self.base_name
    }

    /// The colour space, if the role is [`Role::Colour`].
    pub fn colour_space(&self) -> Option<&ColourSpace> {
        self.colour_space.as_ref()
    }

    /// The name of the channel's Cryptomatte set, and its rank. Rank 0 is the object that covers
    /// most of a pixel.
    pub fn cryptomatte_rank(&self) -> Option<(&Text, usize)> {
        self.rank.as_ref().map(|(set, rank)| (set, *rank))
    }

    /// The index of the alpha that the channel is premultiplied by, among those of its part.
    ///
    /// That is the alpha of its group and view, or else of the nearest enclosing group. In a flat
    /// part only colours have one; in a deep part data has too.
    pub fn alpha(&self) -> Option<usize> {
        self.alpha
    }

    /// Whether the samples are amounts of light, which a grade may scale. Chroma is colour too, but a ratio.
    pub fn is_light(&self) -> bool {
        self.role == Role::Colour && self.component != Component::Chroma
    }

    pub(crate) fn is_chroma(&self) -> bool {
        self.role == Role::Colour && self.component == Component::Chroma
    }

    /// The name of its group or, if it has none, of its part.
    pub(crate) fn pass(&self) -> &Text {
        &self.pass
    }

    /// How strongly the name of its group or part says that this is the finished picture.
    pub(crate) fn beauty(&self) -> Beauty {
        Beauty::of(self.pass.as_bytes())
    }
}

/// All that is worked out for a part. A header keeps it until it is edited.
#[derive(Default)]
pub(super) struct Meanings {
    channels: Vec<Meaning>,
    /// The [`folded`] names of the Cryptomatte sets of which it has a rank.
    ranked_sets: HashSet<Text>,
    // The rest is asked for once per group in a split, and is too costly to work out each time.
    thumbnail_channels: OnceLock<Vec<usize>>,
    manifest: OnceLock<manifests::ManifestSummary>,
}

impl Header {
    /// What each of the [`channels`](Self::channels) means, in their order.
    ///
    /// A header that was read from a file knows what its part inherits from the others: the colour
    /// space of part 0, and the Cryptomatte sets that any part declares. Those do not show among its
    /// [`attributes`](Self::attributes), but are written with it if the new file lacks them.
    pub fn meanings(&self) -> &[Meaning] {
        &self.worked_out().channels
    }

    /// What the channel with this name means.
    ///
    /// # Errors
    /// If there is none. The message lists those there are.
    pub fn meaning(&self, name: impl AsRef<[u8]>) -> Result<&Meaning> {
        Ok(&self.meanings()[self.channel_index(name.as_ref())?])
    }

    /// The indices of red, green and blue in each group and view that has all three as colour.
    ///
    /// ```
    /// let reader = exrkit::Reader::open("test-images/scene-zip.exr")?;
    /// assert_eq!(reader.headers()[0].rgb_groups(), [[3, 2, 1]]); // of A B G R
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    pub fn rgb_groups(&self) -> Vec<[usize; 3]> {
        let mut groups = BTreeMap::<_, [Option<usize>; 3]>::new();
        for (at, meaning) in self.meanings().iter().enumerate() {
            if let (Role::Colour, Component::Primary(primary)) = (meaning.role, meaning.component) {
                let found = groups.entry((&meaning.group, &meaning.view)).or_default();
                found[usize::from(primary)].get_or_insert(at);
            }
        }
        groups.into_values().filter_map(|[red, green, blue]| Some([red?, green?, blue?])).collect()
    }

    /// The indices of the channels whose samples the part's codec can change. DWA and LJ2K are told
    /// to spare all but colour; the other lossy codecs cannot be.
    pub(crate) fn lossy_channels(&self) -> impl Iterator<Item = usize> {
        (0..self.channels.len()).filter(|&at| {
            self.compression.is_lossy_for(&self.channels[at])
                && (!self.compression.can_spare() || self.meanings()[at].role == Role::Colour)
        })
    }

    fn worked_out(&self) -> &Meanings {
        self.meanings.get_or_init(|| Meanings::new(self))
    }
}

impl Meanings {
    fn new(header: &Header) -> Self {
        let parsed_names = header.parsed_names();
        let mut groups = HashMap::<_, Siblings>::new();
        for parsed in &parsed_names {
            groups.entry((&parsed.view, parsed.group)).or_default().add(parsed.component);
        }
        let declared_sets = header.known_set_names();
        let declared_roles = header.declared_roles();
        let colour_space = header.colour_space();
        let is_data = header.is_data();

        let mut channels = Vec::with_capacity(parsed_names.len());
        for (info, parsed) in header.channels.iter().zip(&parsed_names) {
            let rank = parsed.rank().filter(|(set, _)| {
                declared_sets.contains(&folded(set)) || names::is_usual_set_name(set)
            });
            let names = [info.name.as_bytes(), info.split_name().0, parsed.group];
            let declared = names.into_iter().find_map(|name| declared_roles.get(name).copied());
            let role = match (declared, rank) {
                _ if info.sample_type == SampleType::U32 && rank.is_none() => Role::Id,
                (Some(role), _) if info.sample_type != SampleType::U32 => role,
                (_, Some(_)) if parsed.component.is_coverage() => Role::Coverage,
                (_, Some(_)) => Role::Id,
                // Deep samples cannot be composited without their alpha, whatever they hold.
                _ if header.deep && parsed.component.is_alpha() => Role::Alpha,
                _ => match roles::guess(parsed, groups[&(&parsed.view, parsed.group)]) {
                    Role::Colour | Role::Alpha if is_data => Role::Data,
                    role => role,
                },
            };
            channels.push(Meaning {
                role,
                view: parsed.view.clone(),
                group: parsed.group.into(),
                base_name: parsed.base.into(),
                colour_space: (role == Role::Colour).then(|| colour_space.clone()),
                rank: rank.filter(|_| role.is_id()).map(|(set, rank)| (set.into(), rank)),
                alpha: None,
                component: parsed.component,
                pass: parsed.pass.into(),
                declared: declared.is_some(),
            });
        }
        find_alphas(header, &parsed_names, &mut channels);
        let ranks = channels.iter().filter_map(Meaning::cryptomatte_rank);
        let ranked_sets = ranks.map(|(set, _)| folded(set)).collect();
        Self { channels, ranked_sets, ..Self::default() }
    }
}

/// Gives each channel that is premultiplied its alpha.
fn find_alphas(header: &Header, parsed_names: &[ParsedName], meanings: &mut [Meaning]) {
    let mut alphas = HashMap::new();
    for (at, parsed) in
        parsed_names.iter().enumerate().filter(|&(at, _)| meanings[at].role == Role::Alpha)
    {
        // A channel of any name can be declared an alpha.
        let kind = if parsed.component.is_alpha() { parsed.component } else { Component::Alpha };
        alphas.entry((parsed.view.as_ref(), parsed.group, kind)).or_insert(at);
    }
    let default_view = header.default_view();
    for (meaning, parsed) in meanings.iter_mut().zip(parsed_names) {
        let is_deep_data = header.deep && meaning.role != Role::Alpha && !meaning.role.is_id();
        if !meaning.is_light() && !is_deep_data {
            continue;
        }
        let own_kind = match parsed.component {
            Component::Primary(primary) => Component::AlphaOf(primary),
            _ => Component::Alpha,
        };
        // An eye never takes the other's alpha. What is in no view goes with the default one.
        let views = match &parsed.view {
            Some(view) => [Some(view), None],
            None => [None, default_view.as_ref()],
        };
        let enclosing = |&group: &_| (group != b"").then(|| split_at_last_dot(group).0);
        meaning.alpha = std::iter::successors(Some(parsed.group), enclosing).find_map(|group| {
            let in_view = |view| {
                let kinds = [own_kind, Component::Alpha];
                kinds.into_iter().find_map(|kind| alphas.get(&(view, group, kind)).copied())
            };
            views.into_iter().find_map(in_view)
        });
    }
}
