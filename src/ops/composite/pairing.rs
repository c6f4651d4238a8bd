//! Putting one image over another, or adding them: which channels go together, and what covers them.
//!
//! Channels pair by their pass, their view and their base name, in whichever parts they are. The two pictures pair
//! even if their parts have different names. A pass without an alpha of its own, as most of a render's are, is covered
//! like the picture of its view.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::blend::{Blend, Composite, Operand, Rule};
use crate::base::error::{Result, ensure, listing};
use crate::base::sort::sort_by_key;
use crate::base::text::Text;
use crate::format::header::meaning::{Beauty, Component, in_group};
use crate::format::header::{ChannelInfo, Header, Meaning, Role};
use crate::ops::channels::choice::{Choice, Chosen, is_colour_or_alpha};
use crate::ops::geometry::crop::common_window;
use crate::pipeline::{PlannedPart, Rewrite, input_of};
use crate::pixels::sample::SampleType;

/// A channel, by the index of its part among those of both images, and its own.
type Place = (usize, usize);

/// What the channels that go together have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    view: Option<Text>,
    /// Empty for the channels of the picture that have no group; see [`Side::new`].
    pass: Text,
    base_name: Vec<u8>,
}

/// One of the two images.
#[derive(Default)]
struct Side {
    keys: BTreeMap<Place, Key>,
    places: HashMap<Key, Place>,
    /// The views and passes that have light.
    lit: HashSet<(Option<Text>, Text)>,
    /// For each view, how much its picture's name says that it is one, and that picture's alpha.
    pictures: HashMap<Option<Text>, (Beauty, Option<Place>)>,
}

/// A channel of one image.
struct Member<'h> {
    place: Place,
    meaning: &'h Meaning,
    view: Option<Text>,
    /// Whether only its part names its pass, and that part has the picture of its view.
    is_of_picture: bool,
}

/// The channels of some parts. Colours come first, then their alphas, and of each those of the picture.
fn members<'h>(headers: &[&'h Header], parts: Range<usize>, has_views: bool) -> Vec<Member<'h>> {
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
    // In stereo, a part that both eyes share is a pass.
    let is_stereo = members.first().is_some_and(|first| first.view.is_some());
    for member in members.iter().filter(|member| member.view.is_some() || !is_stereo) {
        // Of several parts with plain `R G B`, the picture stands out by its name or by its alpha.
        let is_rival_of = |first: &mut &Member| {
            let [own, firsts] = [member.meaning, first.meaning];
            let is_plain = own.is_light() && *own.group() == "" && member.place.0 != first.place.0;
            let is_outdone = firsts.beauty() != Beauty::Not
                || (firsts.alpha().is_some() && own.alpha().is_none());
            is_plain && !is_outdone
        };
        firsts.entry(&member.view).or_insert(Some(member)).take_if(is_rival_of);
    }
    firsts.into_values().flatten().map(|first| (first.view.clone(), first.place.0)).collect()
}

impl Side {
    /// The picture goes with the other image's, whatever their parts are called. But if the other image has a like pass
    /// with the name of that part, it is no picture but that pass.
    fn new(members: &[Member], others: &[Member]) -> Self {
        let is_light = members.first().is_some_and(|first| first.meaning.is_light());
        let passes = others
            .iter()
            .filter(|other| !other.is_of_picture && other.meaning.is_light() == is_light);
        let other_passes: HashSet<&Text> = passes.map(|other| other.meaning.pass()).collect();
        let mut side = Self::default();
        for Member { place, meaning, view, is_of_picture } in members {
            let is_nameless = *is_of_picture && !other_passes.contains(meaning.pass());
            let pass = if is_nameless { Text::default() } else { meaning.pass().clone() };
            let (beauty, alpha) =
                side.pictures.entry(view.clone()).or_insert((meaning.beauty(), None));
            if meaning.role() == Role::Alpha
                && meaning.component == Component::Alpha
                && meaning.beauty() <= *beauty
            {
                alpha.get_or_insert(*place);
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
    fn find(&self, key: &Key) -> Option<Place> {
        self.places
            .get(key)
            .or_else(|| self.places.get(&Key { view: None, ..key.clone() }))
            .copied()
    }

    fn has_light(&self, key: &Key) -> bool {
        [key.view.clone(), None]
            .into_iter()
            .any(|view| self.lit.contains(&(view, key.pass.clone())))
    }

    fn alpha_of_picture(&self, view: &Option<Text>, default_view: &Option<Text>) -> Option<Place> {
        [view, &None, default_view].into_iter().find_map(|view| self.pictures.get(view)?.1)
    }
}

/// The same for `R`, `r` and `red`.
fn base_name(meaning: &Meaning) -> Vec<u8> {
    match meaning.component {
        Component::Primary(primary) => vec![b"rgb"[usize::from(primary)]],
        Component::Alpha => b"a".to_vec(),
        _ => meaning.base_name().as_bytes().to_ascii_lowercase(),
    }
}

/// Both images, with the parts of the front first.
struct Pairing<'h> {
    headers: Vec<&'h Header>,
    front: Side,
    back: Side,
    default_view: Option<Text>,
    blend: Blend,
    /// The channels that are blended rather than picked. Integers never are.
    blended: HashSet<Place>,
}

/// A channel of the result: where it is in the front and in the back. It is in at least one.
type Pair = (Option<Place>, Option<Place>);

impl<'h> Pairing<'h> {
    fn new(headers: Vec<&'h Header>, fronts: usize, blend: Blend, chosen: &Chosen) -> Result<Self> {
        let views = |parts: &[&'h Header]| -> BTreeSet<&'h Text> {
            parts.iter().flat_map(|header| header.meanings()).filter_map(Meaning::view).collect()
        };
        let (in_front, in_back) = (views(&headers[..fronts]), views(&headers[fronts..]));
        let has_views = in_front.len().max(in_back.len()) > 1;
        ensure!(
            !has_views || in_back.is_subset(&in_front),
            Argument,
            "the back has the views {}, but can have only those of the front: {}",
            listing(&in_back),
            listing(&in_front)
        );
        let chosen_in = |(part, header): (usize, &&Header)| {
            chosen.indices(header).into_iter().map(move |at| (part, at))
        };
        let front = members(&headers, 0..fronts, has_views);
        let back = members(&headers, fronts..headers.len(), has_views);
        Ok(Self {
            front: Side::new(&front, &back),
            back: Side::new(&back, &front),
            default_view: headers[..fronts].iter().find_map(|header| header.default_view()),
            blend,
            blended: headers.iter().enumerate().flat_map(chosen_in).collect(),
            headers,
        })
    }

    fn info(&self, (part, at): Place) -> &'h ChannelInfo {
        &self.headers[part].channels()[at]
    }

    fn meaning(&self, (part, at): Place) -> &'h Meaning {
        &self.headers[part].meanings()[at]
    }

    /// For each part of both images, the channels of the result that it gives its header to. Those that only the
    /// back has stay in its parts, unless each image is one part.
    fn pairs(&self) -> Result<Vec<Vec<Pair>>> {
        let mut pairs = vec![Vec::new(); self.headers.len()];
        let mut taken = HashSet::new();
        for (&place, key) in &self.front.keys {
            let behind = self.back.find(key);
            taken.extend(behind);
            pairs[place.0].push((Some(place), behind));
        }
        let name =
            |(&place, key): (&Place, &Key)| in_group(&key.pass, self.meaning(place).base_name());
        let names = |side: &Side| listing(side.keys.iter().map(name));
        ensure!(
            !taken.is_empty(),
            Argument,
            "the images have no channel in common, so rename some; the front has {}, and the back {}",
            names(&self.front),
            names(&self.back)
        );
        self.refuse_grey_with_colour()?;
        for &place in self.back.keys.keys().filter(|place| !taken.contains(place)) {
            pairs[if self.headers.len() == 2 { 0 } else { place.0 }].push((None, Some(place)));
        }
        Ok(pairs)
    }

    /// Grey would become a channel beside red, green and blue, and leave a black hole in them.
    fn refuse_grey_with_colour(&self) -> Result<()> {
        for (side, other) in [(&self.front, &self.back), (&self.back, &self.front)] {
            for (&place, key) in &side.keys {
                let meaning = self.meaning(place);
                let is_grey =
                    meaning.is_light() && !matches!(meaning.component, Component::Primary(_));
                let red = || Key { base_name: b"r".to_vec(), ..key.clone() };
                ensure!(
                    !is_grey
                        || other.find(key).is_some()
                        || side.find(&red()).is_some()
                        || other.find(&red()).is_none(),
                    Argument,
                    "one image has the grey {:?} where the other has red, green and blue; shuffle it into those first",
                    self.info(place).name
                );
            }
        }
        Ok(())
    }

    /// The channel of the result for a pair, if the two can be combined.
    fn channel(&self, pair: Pair) -> Result<ChannelInfo> {
        let lead = self.info(pair.0.or(pair.1).expect("it is in one image"));
        let mut channel = lead.clone().with_sampling(1, 1);
        let (Some(_), Some(back)) = pair else { return Ok(channel) };
        let (own, other) = (lead.sample_type, self.info(back).sample_type);
        ensure!(
            (own == SampleType::U32) == (other == SampleType::U32),
            Argument,
            "channel {:?} holds {own} in the front and {other} in the back; integers go only with integers",
            lead.name
        );
        if own != other {
            channel.sample_type = SampleType::F32;
        }
        Ok(channel)
    }

    /// `inputs` lists the parts that the rules so far take from.
    fn rule(&self, (front, back): Pair, inputs: &mut Vec<usize>) -> Rule {
        let lead = front.or(back).expect("it is in one image");
        let meaning = self.meaning(lead);
        let key = if front.is_some() { &self.front.keys[&lead] } else { &self.back.keys[&lead] };
        let mut operand = |place: Place| Operand::Channel {
            input: input_of(place.0, inputs),
            name: self.info(place).name.clone(),
        };
        let opaque = |part: usize| Operand::Opaque(self.headers[part].data_window());

        let is_alpha = meaning.role() == Role::Alpha;
        let own_alpha =
            front.and_then(|(part, at)| Some((part, if is_alpha { at } else { meaning.alpha()? })));
        let alpha = own_alpha
            .or_else(|| {
                self.front
                    .find(&Key { base_name: b"a".to_vec(), ..key.clone() })
                    .filter(|&place| self.meaning(place).role() == Role::Alpha)
            })
            .or_else(|| self.front.alpha_of_picture(&key.view, &self.default_view));
        let is_blended = self.blended.contains(&lead);
        let blend = if is_blended { self.blend } else { Blend::Pick };
        let cover = match alpha {
            // An id that is hidden is gone, but other data has nothing to be replaced by.
            _ if blend == Blend::Add
                || (!is_blended && front.is_none() && !meaning.role().is_id()) =>
            {
                Operand::Zero
            }
            Some(alpha) => operand(alpha),
            None => opaque(front.map_or(0, |(part, _)| part)),
        };
        // Colours without an alpha still hide what is behind them, and the result's alpha must say so.
        let implies_alpha = |side: &Side| is_alpha && blend == Blend::Over && side.has_light(key);
        let part_behind = || {
            let beside =
                |(place, other): (&Place, &Key)| (other.pass == key.pass).then_some(place.0);
            self.back.keys.iter().find_map(beside).expect("the back has this pass")
        };
        Rule {
            blend,
            front: match front {
                Some(place) => operand(place),
                None if implies_alpha(&self.front) => cover.clone(),
                None => Operand::Zero,
            },
            back: match back {
                Some(place) => operand(place),
                None if implies_alpha(&self.back) => opaque(part_behind()),
                None => Operand::Zero,
            },
            cover,
        }
    }

    /// The operation for one part of the result, and the parts that are its inputs.
    fn operation(&self, part: usize, mut pairs: Vec<Pair>) -> Result<(Composite, Vec<usize>)> {
        let lead = |pair: &Pair| pair.0.or(pair.1).expect("it is in one image");
        sort_by_key(&mut pairs, |pair| &self.info(lead(pair)).name);
        let mut inputs = vec![part];
        let rules = pairs.iter().map(|&pair| self.rule(pair, &mut inputs)).collect();
        let holders: BTreeSet<usize> =
            pairs.iter().flat_map(|pair| [pair.0, pair.1]).flatten().map(|place| place.0).collect();
        let holders: Vec<&Header> = holders.into_iter().map(|part| self.headers[part]).collect();

        let old = self.headers[part];
        let own = old.colour_space();
        for other in pairs.iter().filter_map(|pair| self.meaning(pair.1?).colour_space()) {
            ensure!(
                own.matches(other),
                Argument,
                "the front is in {own} and the back in {other}; convert one of them first"
            );
        }
        let channels = pairs.iter().map(|&pair| self.channel(pair)).collect::<Result<Vec<_>>>()?;
        let mut header = old.with_channels(channels)?;
        let window = common_window(holders.iter().copied())?;
        if window != old.data_window() {
            header = header.for_cut(window)?;
        }
        // The front's frame is that of all parts.
        header.set_display_window(self.headers[0].display_window())?;
        header.set(
            "pixelAspectRatio",
            self.headers[0].get("pixelAspectRatio").unwrap_or(1f32.into()),
        )?;
        header.follow_new_samples(old);
        if holders.len() > 1 {
            header.merge_ids(&holders)?;
        }
        let roles = pairs.iter().map(|pair| self.meaning(lead(pair)).role()).enumerate();
        let lost: Vec<_> =
            roles.filter(|&(at, role)| header.meanings()[at].role() != role).collect();
        header.declare_roles(lost);

        let windows = inputs.iter().map(|&part| self.headers[part].data_window()).collect();
        Ok((Composite { header, rules, windows }, inputs))
    }
}

impl<'r> Rewrite<'r> {
    /// Puts these parts over those of another plan; see [`Layer::over`](crate::Layer::over). A pass may be a part in one
    /// and a group in the other. Parts that only the back has come after the front's.
    ///
    /// # Errors
    /// As for that.
    pub fn over(&mut self, back: &Self, patterns: &[&str]) -> Result<()> {
        self.composite(back, patterns, Blend::Over)
    }

    /// Adds the light of another plan to these parts; see [`Layer::add`](crate::Layer::add) and [`over`](Self::over).
    ///
    /// # Errors
    /// As for that.
    pub fn add(&mut self, back: &Self, patterns: &[&str]) -> Result<()> {
        self.composite(back, patterns, Blend::Add)
    }

    fn composite(&mut self, back: &Self, patterns: &[&str], blend: Blend) -> Result<()> {
        let mut both = self.clone();
        both.append(back.clone());
        self.refuse_deep("composited").and(back.refuse_deep("composited"))?;
        both.expand_chroma()?;
        let choice = Choice::of_any(patterns);
        let chosen = choice.resolve(both.planned(), is_colour_or_alpha)?;
        let pairing = Pairing::new(both.planned().collect(), self.parts.len(), blend, &chosen)?;

        let mut parts: Vec<PlannedPart> = Vec::new();
        for (index, pairs) in
            pairing.pairs()?.into_iter().enumerate().filter(|(_, pairs)| !pairs.is_empty())
        {
            let mut part = both.parts[index].clone();
            if pairs.iter().any(|(_, back)| back.is_some()) {
                let (operation, inputs) = pairing.operation(index, pairs)?;
                part.push(
                    operation,
                    &inputs[1..].iter().map(|&at| &both.parts[at]).collect::<Vec<_>>(),
                )?;
            }
            parts.push(part);
        }
        self.replace(parts);
        Ok(())
    }
}
