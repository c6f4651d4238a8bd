//! Views, such as the two eyes of a stereo image.
//!
//! In a multi-part file each part names its view in `view`, and channel names carry none. In a single
//! part `multiView` lists them, the default one first, and the names say which is which:
//!
//! | Name | View |
//! |---|---|
//! | `R` | the default one |
//! | `right.R`, `diffuse.right.R` | `right` |
//! | `diffuse.R` | none |

use std::collections::HashSet;

use super::names::{as_name, in_group};
use crate::base::sort::sort_by_key;
use crate::base::text::Text;
use crate::format::header::rules::MAX_NAME;
use crate::format::header::{Attribute, Header, Value, split_at_last_dot};

/// What a header says about views.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Views {
    /// The attribute `view`.
    own: Option<Text>,
    /// The attribute `multiView`.
    listed: Vec<Text>,
    /// Both, for looking up.
    known: HashSet<Vec<u8>>,
}

impl Views {
    pub(super) fn new(own: Option<Text>, listed: Vec<Text>) -> Self {
        let known = own.iter().chain(&listed).map(|view| view.as_bytes().to_vec()).collect();
        Self { own, listed, known }
    }

    /// Those of one part for the channels of all these parts.
    pub(super) fn merged<'h>(headers: impl Iterator<Item = &'h Header>) -> Self {
        let mut all = Vec::new();
        let mut seen = HashSet::new();
        let mut in_names = false;
        for Self { own, listed, .. } in headers.map(Header::views) {
            in_names |= !listed.is_empty();
            all.extend(own.into_iter().chain(listed).filter(|view| seen.insert(view.clone())));
        }
        if in_names || all.len() > 1 { Self::new(None, all) } else { Self::new(all.pop(), all) }
    }

    /// The same without the views that only other parts have, of which there could be thousands.
    pub(super) fn as_needed_by(&self, part: &Header) -> Self {
        let Some(default) = self.listed.first() else { return self.clone() };
        let Self { own, listed, .. } = part.views();
        let others = own.into_iter().chain(listed).filter(|view| view != default);
        Self::new(None, [default.clone()].into_iter().chain(others).collect())
    }

    /// Whether it takes the channels' names to tell the views apart.
    pub(super) fn are_in_names(&self) -> bool {
        self.own.is_none() && !self.listed.is_empty()
    }

    /// A channel's view, its group without the view, and its base name.
    pub(super) fn take_apart<'n>(&self, name: &'n [u8]) -> (Option<Text>, &'n [u8], &'n [u8]) {
        let (group, base) = split_at_last_dot(name);
        let (outer, last) = split_at_last_dot(group);
        if !last.is_empty() && self.known.contains(last) {
            return (Some(last.into()), outer, base);
        }
        let default = self.listed.first().filter(|_| group.is_empty());
        (self.own.as_ref().or(default).cloned(), group, base)
    }

    /// A name that puts a channel in `view`: this one if it does, or else with the view spelled out.
    pub(super) fn name_in(&self, view: Option<&Text>, name: Text) -> Text {
        let (found, group, base) = self.take_apart(name.as_bytes());
        match view {
            Some(view) if self.are_in_names() && found.as_ref() != Some(view) => {
                in_group(in_group(group, view), base)
            }
            _ => name,
        }
    }

    /// Whether a name has a group, but no view in it.
    fn leaves_out_view(&self, name: &Text) -> bool {
        self.take_apart(name.as_bytes()).0.is_none()
    }
}

impl Header {
    pub(super) fn own_view(&self) -> Option<Text> {
        Some(Text::from(as_name(self.stored(b"view")?))).filter(|view| *view != "")
    }

    pub(super) fn views(&self) -> Views {
        match self.get("multiView") {
            Some(Value::Texts(mut listed)) => {
                listed.retain(|view| (1..=MAX_NAME).contains(&view.as_bytes().len()));
                Views::new(self.own_view(), listed)
            }
            _ => Views::new(self.own_view(), Vec::new()),
        }
    }

    /// The part's view or, if it has several, the default one.
    pub(crate) fn default_view(&self) -> Option<Text> {
        let Views { own, listed, .. } = self.views();
        own.or(listed.into_iter().next())
    }

    pub(super) fn set_views(&mut self, views: &Views) {
        if self.views() == *views {
            return;
        }
        match &views.own {
            Some(view) => self.store(Attribute::new("view", &view.clone().into())),
            None => self.forget("view"),
        }
        match views.listed.is_empty() {
            true => self.forget("multiView"),
            false => self.store(Attribute::new("multiView", &views.listed.clone().into())),
        }
    }

    /// Puts the view back into those new names that `may_change`, where a channel would lose it.
    /// With one view left that is not needed, since the attribute `view` can say it.
    pub(crate) fn keep_views_in(&self, new_names: &mut [Text], may_change: impl Fn(usize) -> bool) {
        let views = self.views();
        let in_use: HashSet<_> =
            self.meanings().iter().filter_map(|meaning| meaning.view()).collect();
        for (at, (name, meaning)) in new_names.iter_mut().zip(self.meanings()).enumerate() {
            if in_use.len() > 1 && may_change(at) && views.leaves_out_view(name) {
                *name = views.name_in(meaning.view(), name.clone());
            }
        }
    }

    /// Makes `multiView` fit the channels, each of which comes from that of `old` in `sources`.
    ///
    /// A new name that spells a view is taken at its word, so that the eyes can be swapped.
    pub(super) fn follow_views(&mut self, old: &Header, sources: &[Option<usize>]) {
        let views = self.views();
        if !views.are_in_names() || views != old.views() {
            return;
        }
        // The views that the names spell; those among them that got a channel of another; those that
        // channels without a dot come from; and those whose channels are now in no view.
        let [mut spelled, mut swapped, mut ungrouped, mut unnamed] =
            [(); 4].map(|()| HashSet::<Text>::new());
        let mut any_ungrouped = false;
        for (channel, source) in self.channels.iter().zip(sources) {
            let was = source.and_then(|at| old.meanings()[at].view.clone());
            match views.take_apart(channel.name.as_bytes()).0 {
                Some(_) if channel.split_name().0.is_empty() => {
                    any_ungrouped = true;
                    ungrouped.extend(was);
                }
                Some(view) => {
                    swapped.extend(was.filter(|was| *was != view).map(|_| view.clone()));
                    spelled.insert(view);
                }
                None => unnamed.extend(was),
            }
        }
        let only =
            |views: &HashSet<Text>| views.iter().next().filter(|_| views.len() == 1).cloned();
        let default = only(&ungrouped).filter(|view| !swapped.contains(view));
        let default = default.unwrap_or(views.listed[0].clone());
        // An anaglyph is in neither of the views that it is made of.
        let is_mixture = ungrouped.len() > 1 && spelled.is_empty();
        let mut in_use = spelled;
        in_use.extend((any_ungrouped && !is_mixture).then(|| default.clone()));

        if let Some(view) = only(&unnamed).filter(|view| in_use.iter().all(|other| other == view)) {
            return self.set_views(&Views::new(Some(view), Vec::new()));
        }
        let were_in_use: HashSet<_> = old.meanings().iter().filter_map(|was| was.view()).collect();
        let mut listed = views.listed;
        listed.retain(|view| in_use.contains(view) || !were_in_use.contains(view));
        sort_by_key(&mut listed, |view| *view != default);
        self.set_views(&Views::new(None, listed));
    }
}
