//! One of the two images of a composite: which is its picture, and under which key each channel looks for its partner.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crate::base::sort::sort_by_key;
use crate::base::text::Text;
use crate::format::header::meaning::{Beauty, Component};
use crate::format::header::{Header, Meaning, Role, split_at_last_dot};

/// A channel, by the index of its part among those of both images, and its own.
pub(super) type Place = (usize, usize);

/// What the channels that go together have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub view: Option<Text>,
    /// Empty for the channels of the picture that have no group; see [`Side::new`].
    pub pass: Text,
    pub base_name: Vec<u8>,
}

/// One of the two images.
#[derive(Default)]
pub(super) struct Side {
    pub keys: BTreeMap<Place, Key>,
    places: HashMap<Key, Place>,
    /// The views and passes that have light.
    lit: HashSet<(Option<Text>, Text)>,
    /// The alphas of the pictures, by view and [`view_layer`]. That of a view's main picture is also under no layer.
    alphas: HashMap<(Option<Text>, Option<Text>), Place>,
}

/// A channel of one image.
pub(super) struct Member<'h> {
    place: Place,
    meaning: &'h Meaning,
    view: Option<Text>,
    /// Whether only its part names its pass, and that part has the picture of its view.
    is_of_picture: bool,
}

/// The channels of some parts. Colours come first, then their alphas, and of each those of the picture.
pub(super) fn members<'h>(
    headers: &[&'h Header],
    parts: Range<usize>,
    has_views: bool,
) -> Vec<Member<'h>> {
    let meaning = |&(part, at): &Place| &headers[part].meanings()[at];
    let places =
        parts.flat_map(|part| (0..headers[part].channels().len()).map(move |at| (part, at)));
    let mut places: Vec<Place> = places.collect();
    sort_by_key(&mut places, |place| {
        let meaning = meaning(place);
        (
            !meaning.is_light(),
            meaning.role() != Role::Alpha,
            meaning.beauty(),
            *meaning.group() != "",
        )
    });
    let member = |place: Place| {
        let meaning = meaning(&place);
        let view = meaning.view().filter(|_| has_views).cloned();
        Member { place, meaning, view, is_of_picture: false }
    };
    let mut members: Vec<Member> = places.into_iter().map(member).collect();
    let pictures = parts_with_pictures(&members);
    for member in members.iter_mut().filter(|member| *member.meaning.group() == "") {
        member.is_of_picture = pictures.contains(&(member.view.clone(), member.place.0));
    }
    members
}

/// For each view, the part with the first of these members, unless there is reason to doubt that it is the picture.
fn parts_with_pictures(members: &[Member]) -> HashSet<(Option<Text>, usize)> {
    let mut firsts = HashMap::<_, Option<&Member>>::new();
    // Beside a picture for each eye, a part that both share is a pass. Beside a shared picture, only a name makes another.
    let is_stereo = members.first().is_some_and(|first| first.view.is_some());
    let may_be_picture = |member: &&Member| match member.view {
        Some(_) => is_stereo || member.meaning.beauty() != Beauty::Not,
        None => !is_stereo,
    };
    for member in members.iter().filter(may_be_picture) {
        // Of several parts with plain `R G B`, the first is the picture only by its name or its alpha.
        let casts_doubt_on = |first: &mut &Member| {
            let stands_out =
                first.meaning.beauty() != Beauty::Not || first.meaning.alpha().is_some();
            let is_plain = member.meaning.is_light()
                && matches!(member.meaning.component, Component::Primary(_))
                && *member.meaning.group() == "";
            is_plain && member.place.0 != first.place.0 && !stands_out
        };
        firsts.entry(&member.view).or_insert(Some(member)).take_if(casts_doubt_on);
    }
    firsts.into_values().flatten().map(|first| (first.view.clone(), first.place.0)).collect()
}

impl Side {
    /// The picture goes with the other image's, whatever their parts are called. But if the other image has a like pass
    /// with the name of that part, it is no picture but that pass.
    pub fn new(members: &[Member], others: &[Member]) -> Self {
        let is_light = members.first().is_some_and(|first| first.meaning.is_light());
        let passes = others
            .iter()
            .filter(|other| !other.is_of_picture && other.meaning.is_light() == is_light);
        let other_passes: HashSet<&Text> = passes.map(|other| other.meaning.pass()).collect();
        let mut side = Self::default();
        // The first member of each view is of its main picture.
        let mut main_beauties = HashMap::new();
        for Member { place, meaning, view, is_of_picture } in members {
            let is_nameless = *is_of_picture && !other_passes.contains(meaning.pass());
            let pass = if is_nameless { Text::default() } else { meaning.pass().clone() };
            let main_beauty = *main_beauties.entry(view).or_insert(meaning.beauty());
            if meaning.role() == Role::Alpha && meaning.component == Component::Alpha {
                if meaning.beauty() <= main_beauty {
                    side.alphas.entry((view.clone(), None)).or_insert(*place);
                }
                if let (Beauty::Named, layer @ Some(_)) = (meaning.beauty(), view_layer(&pass)) {
                    side.alphas.entry((view.clone(), layer)).or_insert(*place);
                }
            }
            if meaning.is_light() {
                side.lit.insert((view.clone(), pass.clone()));
            }
            let key = Key { view: view.clone(), pass, base_name: base_name(meaning) };
            side.places.entry(key.clone()).or_insert(*place);
            side.keys.insert(*place, key);
        }
        side
    }

    /// What is in no view goes with every view.
    pub fn find(&self, key: &Key) -> Option<Place> {
        self.places
            .get(key)
            .or_else(|| self.places.get(&Key { view: None, ..key.clone() }))
            .copied()
    }

    pub fn has_light(&self, key: &Key) -> bool {
        [key.view.clone(), None]
            .into_iter()
            .any(|view| self.lit.contains(&(view, key.pass.clone())))
    }

    pub fn is_alpha_of_main_picture(&self, place: Place) -> bool {
        self.alphas.get(&(self.keys[&place].view.clone(), None)) == Some(&place)
    }

    /// The alpha of the picture that a pass belongs to: that of its view layer, or else the main one.
    pub fn alpha_of_picture(&self, key: &Key, default_view: &Option<Text>) -> Option<Place> {
        let alpha = |view: &Option<Text>, layer| self.alphas.get(&(view.clone(), layer)).copied();
        let views = [&key.view, &None, default_view];
        views.into_iter().find_map(|view| alpha(view, view_layer(&key.pass)).or(alpha(view, None)))
    }
}

/// `Trees` for the pass `Trees.Diffuse`. Blender writes all view layers of a scene into one file, each with its picture.
fn view_layer(pass: &Text) -> Option<Text> {
    let (layer, _) = split_at_last_dot(pass.as_bytes());
    (!layer.is_empty()).then(|| layer.into())
}

/// The same for `R`, `r` and `red`.
fn base_name(meaning: &Meaning) -> Vec<u8> {
    match meaning.component {
        Component::Primary(primary) => vec![b"rgb"[usize::from(primary)]],
        Component::Alpha => b"a".to_vec(),
        _ => meaning.base_name().as_bytes().to_ascii_lowercase(),
    }
}
