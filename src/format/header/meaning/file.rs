//! A part's ties to the rest of its file.
//!
//! When a file is read, each header gets hidden copies of the attributes that it inherits. They answer
//! for it wherever it goes, so a layer on its own still knows its ids and its colour space. When
//! headers are written, whatever a reader of the new file would not find becomes an attribute. A file
//! that is written back whole therefore keeps its headers byte for byte.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Change;
use super::colour::{COLOUR_ATTRIBUTES, settle_colours};
use super::cryptomatte::{key_and_field, lend_sets, remove_sets, settle_sets};
use super::manifests::{MANIFEST, lend_manifest, settle_manifests};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::base::warning::Warnings;
use crate::format::header::{Attribute, ChannelInfo, Header};
use crate::pixels::sample::SampleType;

/// Besides its colours, a later part inherits this from the first.
const TIME_CODE: &str = "timeCode";

/// What a header knows of its file. No comparison or listing of attributes shows it.
#[derive(Clone, Default)]
pub(in crate::format::header) struct Ties {
    origin: Option<PartOrigin>,
    pub(super) inherited: Vec<Attribute>,
    /// The Cryptomatte sets that it declares and that some part had ranks of. They go with their last
    /// rank, while a set that never had one stays like any other attribute.
    pub(super) used_sets: HashSet<Text>,
    /// The channels of other parts that its ID manifest may name.
    pub(super) lent_ids: HashSet<Text>,
    /// Whether ids have moved that its ID manifest was too large to follow.
    pub(super) manifest_lags: bool,
    /// The attributes about ids that a caller changed or removed, of which other parts hold old copies.
    recalled: Vec<Text>,
    /// How many of those the other parts have been told of.
    announced: usize,
}

/// Where a header was read.
#[derive(Clone, Copy)]
struct PartOrigin {
    /// Differs for each time that a file is opened.
    file: usize,
    is_first: bool,
    is_alone: bool,
    /// Its share of the memory that the file's ID manifests may expand to.
    manifest_limit: u64,
}

impl Header {
    pub(super) fn ties_mut(&mut self) -> &mut Ties {
        self.meanings = Arc::default();
        Arc::make_mut(&mut self.ties)
    }

    /// Which file it was read from, if any.
    pub(super) fn file(&self) -> Option<usize> {
        self.ties.origin.map(|origin| origin.file)
    }

    pub(super) fn manifest_limit(&self) -> u64 {
        self.ties.origin.map_or(u64::MAX, |origin| origin.manifest_limit)
    }

    pub(super) fn has_origin_of(&self, other: &Header) -> bool {
        self.file().is_some() && self.file() == other.file()
    }

    pub(in crate::format::header) fn all_inherited(&self) -> &[Attribute] {
        &self.ties.inherited
    }

    pub(super) fn inherited(&self, name: &str) -> Option<&Attribute> {
        self.ties.inherited.iter().find(|attribute| attribute.name == name)
    }

    pub(super) fn own_or_inherited(&self, name: &str) -> Option<&Attribute> {
        self.stored(name.as_bytes()).or_else(|| self.inherited(name))
    }

    pub(super) fn disinherit(&mut self, name: impl AsRef<[u8]>) {
        let is_it = |attribute: &Attribute| attribute.name.as_bytes() == name.as_ref();
        if self.ties.inherited.iter().any(is_it) {
            self.ties_mut().inherited.retain(|attribute| !is_it(attribute));
        }
    }

    /// Lets the later parts of its file keep what they have inherited, however its labels change.
    #[cfg(feature = "processing")]
    pub(super) fn stop_speaking_for_file(&mut self) {
        self.ties_mut().origin.iter_mut().for_each(|origin| origin.is_first = false);
    }

    /// Makes the time code that it inherits its own.
    pub(super) fn take_time_code(&mut self) {
        if let (None, Some(code)) = (self.stored(TIME_CODE.as_bytes()), self.inherited(TIME_CODE)) {
            self.store(code.clone());
        }
    }

    /// Called before a caller sets or removes some attributes, so that no inherited copy brings them back.
    pub(in crate::format::header) fn overrule(&mut self, is_edited: impl Fn(&Text) -> bool) {
        if self.ties.inherited.iter().any(|found| is_edited(&found.name)) {
            self.ties_mut().inherited.retain(|found| !is_edited(&found.name));
        }
        let is_about_ids = |name: &&Text| **name == MANIFEST || key_and_field(name).is_some();
        let edited = self.attributes.iter().map(Attribute::name).filter(|name| is_edited(name));
        let recalled: Vec<Text> = edited.filter(is_about_ids).cloned().collect();
        if !recalled.is_empty() {
            self.ties_mut().recalled.extend(recalled);
        }
    }

    /// Called when it comes back among parts that did not see its edits, so that they drop their old copies too.
    pub(crate) fn rejoin(&mut self) {
        if self.ties.announced > 0 {
            self.ties_mut().announced = 0;
        }
    }

    /// The header with only the attributes that others inherit whole. Each of thousands of parts looks
    /// those up, and part 0 may have thousands more.
    pub(super) fn heritable(&self) -> Header {
        let names = COLOUR_ATTRIBUTES.into_iter().chain([TIME_CODE, MANIFEST]);
        let attributes = names.filter_map(|name| self.stored(name.as_bytes()).cloned()).collect();
        Header { attributes: Arc::new(attributes), meanings: Arc::default(), ..self.clone() }
    }

    /// Inherits what part 0 says now about colours and time.
    fn inherit_from(&mut self, first: &Header) {
        for name in COLOUR_ATTRIBUTES.into_iter().chain([TIME_CODE]) {
            let current = first.stored(name.as_bytes());
            if self.inherited(name) != current {
                self.disinherit(name);
                self.ties_mut().inherited.extend(current.cloned());
            }
        }
    }
}

/// Ties together the headers of a file that has just been read.
pub(crate) fn tie_to_new_file(headers: &mut [Header], memory_limit: u64) {
    static FILES_OPENED: AtomicUsize = AtomicUsize::new(0);
    let file = FILES_OPENED.fetch_add(1, Ordering::Relaxed);
    let is_alone = headers.len() == 1;
    // Each part that holds or inherits a manifest decodes that for itself.
    let may_use_one = |header: &&Header| {
        let is_integer = |channel: &ChannelInfo| channel.sample_type == SampleType::U32;
        header.stored(MANIFEST.as_bytes()).is_some() || header.channels.iter().any(is_integer)
    };
    let manifest_limit = memory_limit / headers.iter().filter(may_use_one).count().max(1) as u64;
    for (index, header) in headers.iter_mut().enumerate() {
        let is_first = index == 0;
        header.ties_mut().origin = Some(PartOrigin { file, is_first, is_alone, manifest_limit });
    }
    link(headers);
}

/// Gives the colour space of part 0 to the later parts that were made for this file and name none.
pub(crate) fn adopt_unlabelled(headers: &mut [Header]) {
    let [first, later @ ..] = headers else { return };
    let first = &first.heritable();
    later.iter_mut().filter(|header| header.file().is_none()).for_each(|h| h.inherit_from(first));
}

/// Brings up to date what these parts inherit from each other. It changes no attribute.
pub(crate) fn link(headers: &mut [Header]) {
    withdraw_recalled(headers);
    // A part that is still behind its own part 0 follows a change of that part's labels.
    let is_first = |header: &Header| header.ties.origin.is_some_and(|origin| origin.is_first);
    if let [first, later @ ..] = headers
        && !later.is_empty()
        && is_first(first)
    {
        let first = &first.heritable();
        let follows = |header: &&mut Header| !is_first(header) && header.has_origin_of(first);
        later.iter_mut().filter(follows).for_each(|header| header.inherit_from(first));
    }
    lend_sets(headers);
    lend_manifest(headers);
}

/// The same for headers that do not lie side by side, such as those of an image's parts.
pub(crate) fn link_each<'h>(headers: impl Iterator<Item = &'h mut Header>) {
    let places: Vec<&mut Header> = headers.collect();
    let mut linked: Vec<Header> = places.iter().map(|header| Header::clone(header)).collect();
    link(&mut linked);
    places.into_iter().zip(linked).for_each(|(place, header)| *place = header);
}

fn withdraw_recalled(headers: &mut [Header]) {
    // For each file: the keys of Cryptomatte sets, and whether the ID manifest is among them.
    let mut recalled = HashMap::<_, (HashSet<Text>, bool)>::new();
    let has_news = |header: &&mut Header| header.ties.announced < header.ties.recalled.len();
    for header in headers.iter_mut().filter(has_news) {
        let (keys, manifest) = recalled.entry(header.file()).or_default();
        let ties = header.ties_mut();
        for name in &ties.recalled[ties.announced..] {
            keys.extend(key_and_field(name).map(|(key, _)| Text::from(key)));
            *manifest |= *name == MANIFEST;
        }
        ties.announced = ties.recalled.len();
    }
    for header in headers {
        let Some((keys, manifest)) = recalled.get(&header.file()) else { continue };
        remove_sets(&mut header.ties_mut().inherited, keys);
        if *manifest {
            header.disinherit(MANIFEST);
        }
    }
}

/// Makes the attributes of [linked](link) parts say all that they know, since they are to be one file.
pub(crate) fn settle(headers: &mut [Header], warnings: &mut Warnings) -> Result<()> {
    settle_sets(headers);
    settle_manifests(headers)?;
    headers[0].take_time_code();
    let file_time = headers[0].stored(TIME_CODE.as_bytes()).cloned();
    let differs = |header: &&mut Header| header.inherited(TIME_CODE) != file_time.as_ref();
    headers.iter_mut().filter(differs).for_each(Header::take_time_code);
    if headers.len() > 1 {
        // An ACES container has one part.
        let joins = |header: &&mut Header| header.ties.origin.is_none_or(|origin| origin.is_alone);
        headers.iter_mut().filter(joins).for_each(|header| header.outdate(Change::AcesRule));
    }
    settle_colours(headers, warnings)
}
