//! Putting one image over another, or adding them: which channels go together, and what covers them.
//!
//! Channels pair by their pass, their view and their base name, in whichever parts they are. The two pictures pair
//! even if their parts have different names. A pass without an alpha of its own, as most of a render's are, is covered
//! like the picture of its view.

use std::collections::{BTreeSet, HashSet};

use super::blend::{Blend, Composite, Operand, Rule};
use super::side::{Key, Place, Side, members};
use crate::base::error::{Result, ensure, listing};
use crate::base::sort::sort_by_key;
use crate::base::text::Text;
use crate::format::header::meaning::{Component, in_group};
use crate::format::header::{ChannelInfo, Header, Meaning, Role};
use crate::ops::channels::choice::{Choice, Chosen, is_colour_or_alpha};
use crate::ops::geometry::crop::common_window;
use crate::pipeline::{PlannedPart, Rewrite, input_of};
use crate::pixels::sample::SampleType;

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
            // Every group inherits a plain `A`, but the picture of the group's view layer comes before that.
            .filter(|&place| !self.front.is_alpha_of_main_picture(place))
            .or_else(|| {
                self.front
                    .find(&Key { base_name: b"a".to_vec(), ..key.clone() })
                    .filter(|&place| self.meaning(place).role() == Role::Alpha)
            })
            .or_else(|| self.front.alpha_of_picture(key, &self.default_view));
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
