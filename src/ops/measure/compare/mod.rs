//! Comparing layers, images and files.

mod matching;
mod report;
mod tally;

pub use self::matching::Matching;
pub use self::report::{ChannelDifference, Comparison};

use self::matching::Match;
use self::tally::{ChannelPair, ChannelTally, PartTally};
use crate::base::error::{Result, ensure, error};
use crate::base::level::Level;
use crate::base::sort::sort_by;
use crate::base::text::Text;
use crate::format::header::{Meaning, Role};
use crate::image::{Layer, Part};
use crate::ops::deep::flatten::Flatten;
use crate::ops::geometry::crop::common_window;
use crate::ops::measure::difference::Difference;
use crate::pipeline::Rewrite;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::pipeline::whole::FromPart;

/// How two plans are compared; see [`Rewrite::compare_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CompareOptions {
    tolerance: f64,
    matching: Matching,
}

impl CompareOptions {
    /// The defaults: part by part, and any difference counts.
    pub fn new() -> Self {
        Self::default()
    }

    /// The largest absolute difference that counts as none. It does not apply to Cryptomatte ids.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Which channels are compared with which.
    pub fn matching(self, matching: Matching) -> Self {
        Self { matching, ..self }
    }
}

/// Two parts that are compared.
struct PartPair<'r> {
    sides: [Recipe<'r>; 2],
    /// The index of the first.
    part: usize,
    place: String,
    channels: Vec<ChannelPair>,
    /// How those are stored. It is left out if deep pixels turn out to have other numbers of samples.
    of_formats: Comparison,
}

impl<'r> PartPair<'r> {
    fn new(sides: [&[Recipe<'r>]; 2], matched: Match, tolerance: f64) -> Self {
        let Match { parts, place, mut channels } = matched;
        let mut sides = [0, 1].map(|side| sides[side][parts[side]].clone());
        // Most parts that are compared have not changed. They are still decoded, to see that they can be, but only once.
        if let [Some(ours), Some(theirs)] = sides.each_ref().map(Recipe::stored_part)
            && ours.has_the_bytes_of(theirs)
        {
            sides[1] = sides[0].with_header(sides[1].header.clone());
        }
        let headers = sides.each_ref().map(|side| &side.header);
        let mut of_formats = Comparison::default();
        let are_alike = headers[0].is_deep() == headers[1].is_deep();
        channels.retain(|&indices| are_alike && of_formats.add_formats(&place, headers, indices));
        let pair = |indices: [usize; 2]| {
            let meanings = [0, 1].map(|side| &headers[side].meanings()[indices[side]]);
            // The hashes of two names can be as close as any two floats.
            let is_hash = |meaning: &Meaning| {
                meaning.role() == Role::Id && meaning.cryptomatte_rank().is_some()
            };
            ChannelPair {
                names: [0, 1].map(|side| headers[side].channels()[indices[side]].name.clone()),
                tolerance: if meanings.into_iter().any(is_hash) { 0.0 } else { tolerance },
                is_colour: meanings[0].role() == Role::Colour,
            }
        };
        let channels = channels.into_iter().map(pair).collect();
        Self { sides, part: parts[0], place, channels, of_formats }
    }

    /// A demand for each level of the pixels that can be compared. It notes those that cannot.
    fn demands(&self, found: &mut Comparison) -> Result<Vec<Demand<'r>>> {
        let place = &self.place;
        let [a, b] = &self.sides;
        let (ours, theirs) = (a.header.levels(), b.header.levels());
        // Only a full level can be padded to fit.
        let declare_the_same = (ours.len(), theirs.len()) == (1, 1) || ours.eq(theirs);
        if !declare_the_same || a.has_its_levels() != b.has_its_levels() {
            found
                .mismatches
                .push(format!("{place}the levels differ; only the full one is compared"));
        }
        if a.header.is_deep() != b.header.is_deep() {
            found.mismatches.push(format!("{place}one is deep and the other flat"));
            return Ok(Vec::new());
        }
        let mut window = a.header.data_window();
        if window != b.header.data_window() {
            window = common_window([&a.header, &b.header])?;
        }
        if self.channels.is_empty() && !a.header.is_deep() {
            return Ok(Vec::new());
        }
        let [ours, theirs] = [0, 1].map(|side| {
            let mut names: Vec<Text> =
                self.channels.iter().map(|pair| pair.names[side].clone()).collect();
            sort_by(&mut names, Ord::cmp);
            // Any channel has the numbers of deep samples.
            if names.is_empty() {
                names.push(self.sides[side].header.channels()[0].name.clone());
            }
            self.sides[side].with_only(&names)
        });
        let sides = [&ours?, &theirs?];

        let compares_levels = declare_the_same && a.has_its_levels() && b.has_its_levels();
        let smaller = a.header.levels().skip(1).filter(|_| compares_levels);
        let levels = [(Level::FULL, window)].into_iter().chain(smaller);
        levels.map(|(level, rect)| Ok(Demand::new(&sides, level, rect)?.in_line_order())).collect()
    }

    /// Each pixel's largest difference. Deep parts are flattened for that.
    fn difference(&self) -> Result<Recipe<'r>> {
        let [ours, theirs] = self.sides.each_ref().map(|side| match side.header.is_deep() {
            true => Recipe::of_operation(Flatten::default(), [side]),
            false => Ok(side.clone()),
        });
        let renamed = self.channels.iter().map(|pair| pair.names.clone().into());
        Recipe::of_operation(Difference::with_renamed(renamed.collect()), [&ours?, &theirs?])
    }
}

/// What a piece gives.
enum Outcome {
    /// The index of a pair, and the result of [`PartTally::of`].
    Tallied(usize, Option<PartTally>),
    Made(Part),
}

/// A comparison of which the headers are done.
pub(crate) struct Comparing<'r> {
    found: Comparison,
    pairs: Vec<PartPair<'r>>,
}

impl<'r> Comparing<'r> {
    pub fn new(sides: [&[Recipe<'r>]; 2], options: &CompareOptions) -> Result<Self> {
        let CompareOptions { tolerance, matching } = *options;
        ensure!(tolerance >= 0.0, Argument, "the tolerance is {tolerance}, but must be 0 or above");
        let [ours, theirs] =
            sides.map(|side| side.iter().map(|part| &part.header).collect::<Vec<_>>());
        let mut found = Comparison::default();
        let matches = matching.find([&ours, &theirs], &mut found);
        let pairs = matches.into_iter().map(|matched| PartPair::new(sides, matched, tolerance));
        Ok(Self { found, pairs: pairs.collect() })
    }

    pub fn finish(self) -> Result<Comparison> {
        self.finish_beside(None).map(|(comparison, _)| comparison)
    }

    /// Compares the pixels. The same pass makes the full level of `beside`, if there is such a recipe.
    fn finish_beside(&self, beside: Option<&Recipe<'r>>) -> Result<(Comparison, Option<Part>)> {
        let pairs = &self.pairs;
        let mut found = self.found.clone();
        let mut demands = Vec::new();
        let mut pair_of_demand = Vec::new();
        for (index, pair) in pairs.iter().enumerate() {
            demands.extend(pair.demands(&mut found)?);
            pair_of_demand.resize(demands.len(), index);
        }
        let mut totals: Vec<_> =
            pairs.iter().map(|pair| Some(PartTally::empty(&pair.channels))).collect();
        let compared = demands.len();
        let whole =
            |recipe: &Recipe<'r>| Demand::new(&[recipe], Level::FULL, recipe.header.data_window());
        demands.extend(beside.map(whole).transpose()?);
        let pass = Pass::new(&demands)?;
        let mut collectors = pass.collectors(compared..demands.len())?;
        pass.run(
            |piece| match pair_of_demand.get(piece.demand) {
                Some(&pair) => {
                    PartTally::of(&piece.parts[0], &piece.parts[1], &pairs[pair].channels)
                        .map(|tally| Outcome::Tallied(pair, tally))
                }
                None => Ok(Outcome::Made(piece.parts[0].clone())),
            },
            |_, outcome| match outcome {
                Outcome::Tallied(pair, tally) => {
                    totals[pair] =
                        totals[pair].take().zip(tally).map(|(total, own)| total.add(own));
                    Ok(())
                }
                Outcome::Made(piece) => collectors.add(0, &piece),
            },
        )?;
        self.add_totals(totals, &mut found);
        Ok((found, collectors.finish().next().transpose()?))
    }

    fn add_totals(&self, totals: Vec<Option<PartTally>>, found: &mut Comparison) {
        let mut of_colours = ChannelTally::default();
        for (pair, total) in self.pairs.iter().zip(totals) {
            let Some(total) = total else {
                found
                    .mismatches
                    .push(format!("{}the numbers of samples in the pixels differ", pair.place));
                continue;
            };
            found.append(pair.of_formats.clone());
            let share = total.differing_pixels as f64 / total.pixels.max(1) as f64;
            found.differing_share = found.differing_share.max(share);
            for (channels, tally) in pair.channels.iter().zip(total.channels) {
                if channels.is_colour {
                    of_colours.add(tally);
                }
                found.channels.push(ChannelDifference {
                    part: pair.part,
                    name: channels.names[0].clone(),
                    max: tally.max.into(),
                    rms: tally.rms(),
                    differing: tally.differing,
                    samples: tally.samples,
                });
            }
        }
        found.colour_psnr = (of_colours.samples > 0).then(|| report::psnr(of_colours.rms()));
    }

    /// The pair with the channel that differs most.
    fn worst(&self, found: &Comparison) -> Result<&PartPair<'r>> {
        let worst = found.channels.iter().max_by(|a, b| a.max.total_cmp(&b.max));
        let has_it = |pair: &&PartPair| {
            worst.is_none_or(|worst| {
                pair.part == worst.part
                    && pair.channels.iter().any(|pair| pair.names[0] == worst.name)
            })
        };
        let pair = self.pairs.iter().find(has_it);
        pair.ok_or_else(|| {
            error!(Argument, "the two have no channel in common, so there is no difference to show")
        })
    }
}

impl<'r> Rewrite<'r> {
    /// Compares the planned parts with those of another plan, as [`Image::compare`](crate::Image::compare) does, band by band. Levels
    /// that are yet to be generated are left out, and so is what a lossy codec will do.
    ///
    /// ```
    /// use exrkit::{Reader, Rewrite};
    ///
    /// let (a, b) = (Reader::open("test-images/scene-zip.exr")?, Reader::open("test-images/scene-piz.exr")?);
    /// assert!(Rewrite::new(&a).compare(&Rewrite::new(&b), 0.0)?.same_pixels());
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Layer::compare`], and if a chunk cannot be read or an operation fails.
    pub fn compare(&self, other: &Self, tolerance: f64) -> Result<Comparison> {
        self.compare_with(other, &CompareOptions::new().tolerance(tolerance))
    }

    /// The same with options.
    ///
    /// # Errors
    /// As for [`compare`](Self::compare).
    pub fn compare_with(&self, other: &Self, options: &CompareOptions) -> Result<Comparison> {
        self.start_comparing(other, options)?.finish()
    }

    /// The same, together with the [`Layer::difference`] of the part that has the largest one. Deep parts are
    /// flattened for that. Of several parts, that one is read a second time.
    ///
    /// # Errors
    /// As for [`compare`](Self::compare) and [`flatten`](Self::flatten), and if no parts are compared.
    pub fn compare_with_difference(
        &self,
        other: &Self,
        options: &CompareOptions,
    ) -> Result<(Comparison, Layer)> {
        let comparing = self.start_comparing(other, options)?;
        let only = if let [only] = &comparing.pairs[..] { Some(only.difference()?) } else { None };
        let (comparison, made) = comparing.finish_beside(only.as_ref())?;
        let difference = match made {
            Some(difference) => difference,
            None => {
                let worst = comparing.worst(&comparison)?.difference()?;
                let alone = Comparing { found: Comparison::default(), pairs: Vec::new() };
                alone.finish_beside(Some(&worst))?.1.expect("it was asked for")
            }
        };
        Ok((comparison, Layer::from_part(difference)))
    }

    fn start_comparing(&self, other: &Self, options: &CompareOptions) -> Result<Comparing<'r>> {
        let [ours, theirs] = [self, other].map(|plan| plan.recipes().cloned().collect::<Vec<_>>());
        Comparing::new([&ours, &theirs], options)
    }
}
