//! Finding pictures among the parts of a file or a plan, from the headers alone.

use super::choose::{self, Distance, PictureChannels};
use crate::base::error::{Result, error};
use crate::base::suggest::nearest_or_all;
use crate::base::text::Text;
use crate::format::header::{Header, Role, find_part};

/// What a picture shows: some channels of one part.
#[derive(Clone, Debug)]
pub(super) struct Subject<'h> {
    pub part: usize,
    pub header: &'h Header,
    pub choice: PictureChannels,
}

/// The headers of a file or a plan, in order.
pub(super) trait Headers<'h>: Iterator<Item = &'h Header> + Clone {}
impl<'h, I: Iterator<Item = &'h Header> + Clone> Headers<'h> for I {}

impl<'h> Subject<'h> {
    /// See [`Reader::pictures`](crate::Reader::pictures).
    pub fn all(headers: impl Headers<'h>) -> impl Iterator<Item = Self> {
        headers.enumerate().flat_map(|(part, header)| {
            choose::choices(header).into_iter().map(move |choice| Self { part, header, choice })
        })
    }

    /// See [`Reader::picture`](crate::Reader::picture). There is none only if there is no part.
    pub fn main(headers: impl Headers<'h>) -> Option<Self> {
        Self::best(headers, |_| true)
    }

    /// See [`Reader::picture_named`](crate::Reader::picture_named).
    pub fn named(headers: impl Headers<'h>, name: &[u8]) -> Result<Self> {
        let name = Text::from(name);
        let group = || Self::best(headers.clone(), |subject| subject.choice.name == name);
        let part = || {
            let part = find_part(headers.clone(), name.as_bytes()).ok()?;
            Self::best(headers.clone(), |subject| subject.part == part)
        };
        let channel = || {
            headers.clone().enumerate().find_map(|(part, header)| {
                let at = header.find_channel(name.as_bytes())?;
                Some(Self { part, header, choice: choose::alone(header, at) })
            })
        };
        let group_in_any_view = || {
            Self::best(headers.clone(), |subject| {
                subject.choice.shown().any(|at| *subject.header.meanings()[at].group() == name)
            })
        };
        group().or_else(part).or_else(channel).or_else(group_in_any_view).ok_or_else(|| {
            let known = Self::all(headers.clone()).map(|subject| subject.name());
            let advice = nearest_or_all(&name, "the file has", known.filter(|name| *name != ""));
            error!(Argument, "there is no group, part or channel {name:?}; {advice}")
        })
    }

    fn best(headers: impl Headers<'h>, allowed: impl Fn(&Self) -> bool) -> Option<Self> {
        let default_view = headers.clone().find_map(Header::default_view);
        let distance =
            |subject: &Self| Distance::new(subject.header, &subject.choice, default_view.as_ref());
        Self::all(headers).filter(allowed).min_by_key(distance)
    }

    /// See [`Picture::name`](super::Picture::name).
    pub fn name(&self) -> Text {
        self.header.name().filter(|_| self.choice.name == "").unwrap_or(self.choice.name.clone())
    }

    /// See [`Picture::channels`](super::Picture::channels).
    pub fn channels(&self) -> [Option<&'h Text>; 4] {
        self.choice.channels.map(|at| Some(self.header.channels()[at?].name()))
    }

    pub fn role(&self) -> Role {
        self.choice.shown().next().map_or(Role::Data, |at| self.header.meanings()[at].role())
    }

    /// Its name, after that of its part if there are several. One without a name goes by its part, or else by its
    /// channels.
    pub fn label(&self, has_several_parts: bool) -> String {
        let name = self.name().to_string();
        let part =
            self.header.name().map_or(format!("part {}", self.part), |part| part.to_string());
        match name.as_str() {
            "" if has_several_parts => part,
            "" => {
                // The fourth is alpha. One channel may supply all of the other three.
                let mut names: Vec<_> =
                    self.channels()[..3].iter().flatten().map(ToString::to_string).collect();
                names.dedup();
                names.join(" ")
            }
            _ if has_several_parts && name != part => format!("{part}: {name}"),
            _ => name,
        }
    }
}
