//! Comparing layers, images and files.

use std::collections::BTreeMap;

use super::difference::{distances, have_the_same_row};
use crate::base::error::{Result, ensure};
use crate::base::level::Level;
use crate::base::text::Text;
use crate::format::header::{Attribute, ChannelInfo, Header, Meaning, Role};
use crate::image::floats::BLOCK;
use crate::image::{Channel, Layer, Part};
use crate::ops::geometry::crop::common_window;
use crate::pipeline::Rewrite;
use crate::pipeline::pass::{Demand, Pass};
use crate::pipeline::recipe::Recipe;
use crate::pipeline::whole::FromPart;

/// Attributes that say how pixels are stored, rather than what they are.
const STORAGE: [&str; 8] = [
    "channels",
    "compression",
    "lineOrder",
    "tiles",
    "type",
    "chunkCount",
    "version",
    "dwaCompressionLevel",
];

/// How far a channel is from its namesake. Two NaNs are equal; a NaN and a number are infinitely far
/// apart.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChannelDifference {
    /// The index of its part.
    pub part: usize,
    /// Its name.
    pub name: Text,
    /// The largest absolute difference.
    pub max: f64,
    /// The root of the mean squared difference.
    pub rms: f64,
    /// How many samples differ by more than the tolerance.
    pub differing: u64,
    /// How many samples were compared, in all levels.
    pub samples: u64,
}

/// What tells two images or layers apart. Texts are for people, and may change.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The error of each channel that both have. Outside its data window a layer counts as zero.
    pub channels: Vec<ChannelDifference>,
    /// Why some pixels cannot be compared: parts, channels or levels that only one has.
    pub mismatches: Vec<String>,
    /// The attributes that differ, except those in `storage`.
    pub attributes: Vec<String>,
    /// Differences in how the pixels are stored, such as the codec or a sample type.
    pub storage: Vec<String>,
}

impl Comparison {
    /// Whether both have the same channels, and no sample differs by more than the tolerance.
    pub fn same_pixels(&self) -> bool {
        self.mismatches.is_empty() && self.channels.iter().all(|channel| channel.differing == 0)
    }
}

/// The differences in some samples of a channel.
#[derive(Clone, Copy, Default)]
struct Tally {
    max: f32,
    sum_of_squares: f64,
    differing: u64,
    samples: u64,
}

impl Tally {
    /// Of two channels of one size.
    fn of(a: &Channel, b: &Channel, tolerance: f64) -> Self {
        let mut tally = Self { samples: (a.width() * a.height()) as u64, ..Self::default() };
        let mut block = [0f32; BLOCK];
        for y in (0..a.height()).filter(|&y| !have_the_same_row(a, b, y)) {
            for x in (0..a.width()).step_by(BLOCK) {
                let gaps = &mut block[..BLOCK.min(a.width() - x)];
                distances(a, b, x, y, gaps);
                // The bits of floats that are not negative sort like their values.
                let max = gaps.iter().fold(tally.max.to_bits(), |max, gap| max.max(gap.to_bits()));
                tally.max = f32::from_bits(max);
                tally.sum_of_squares += gaps.iter().map(|&gap| f64::from(gap).powi(2)).sum::<f64>();
                tally.differing +=
                    gaps.iter().filter(|&&gap| f64::from(gap) > tolerance).count() as u64;
            }
        }
        tally
    }

    fn add(&mut self, other: Self) {
        self.max = self.max.max(other.max);
        self.sum_of_squares += other.sum_of_squares;
        self.differing += other.differing;
        self.samples += other.samples;
    }
}

impl Comparison {
    fn add_headers(&mut self, place: &str, a: &Header, b: &Header) {
        let mut pairs = BTreeMap::<Text, [Option<Attribute>; 2]>::new();
        for (side, header) in [a, b].into_iter().enumerate() {
            for attribute in header.attributes() {
                let pair = pairs.entry(attribute.name().clone()).or_default();
                pair[side] = Some(attribute);
            }
        }
        for (name, pair) in pairs.into_iter().filter(|(name, [a, b])| a != b && *name != "channels")
        {
            let show = |found: Attribute| format!("{:.100} ({})", found.value(), found.type_name());
            let [a, b] = pair.map(|side| side.map_or("absent".into(), show));
            let list = if STORAGE.iter().any(|known| name == *known) {
                &mut self.storage
            } else {
                &mut self.attributes
            };
            list.push(format!("{place}{name}: {a} against {b}"));
        }
    }

    /// Notes how the lists of channels differ. Returns those that can be compared, each with its tolerance.
    fn add_channels(
        &mut self,
        place: &str,
        a: &Header,
        b: &Header,
        tolerance: f64,
    ) -> Vec<(Text, f64)> {
        for info in
            b.channels().iter().filter(|info| a.find_channel(info.name.as_bytes()).is_none())
        {
            self.mismatches.push(format!("{place}only the second has channel {:?}", info.name));
        }
        let mut common = Vec::new();
        for (at, ChannelInfo { name, sample_type, sampling, .. }) in a.channels().iter().enumerate()
        {
            let Some(other) = b.find_channel(name.as_bytes()) else {
                self.mismatches.push(format!("{place}only the first has channel {name:?}"));
                continue;
            };
            let theirs = &b.channels()[other];
            if *sampling != theirs.sampling {
                self.mismatches.push(format!(
                    "{place}channel {name:?}: sampling {sampling:?} against {:?}",
                    theirs.sampling
                ));
                continue;
            }
            if *sample_type != theirs.sample_type {
                self.storage.push(format!(
                    "{place}channel {name:?}: {sample_type} against {}",
                    theirs.sample_type
                ));
            }
            let is_hash = |meaning: &Meaning| {
                meaning.role() == Role::Id && meaning.cryptomatte_rank().is_some()
            };
            // The hashes of two names can be as close as any two floats.
            let has_hashes = is_hash(&a.meanings()[at]) || is_hash(&b.meanings()[other]);
            common.push((name.clone(), if has_hashes { 0.0 } else { tolerance }));
        }
        common
    }

    fn append(&mut self, other: Self) {
        self.channels.extend(other.channels);
        self.mismatches.extend(other.mismatches);
        self.attributes.extend(other.attributes);
        self.storage.extend(other.storage);
    }
}

/// Two parts that are compared.
#[derive(Default)]
struct PartPair {
    /// What messages start with.
    place: String,
    of_headers: Comparison,
    /// This is left out if deep pixels turn out to have other numbers of samples.
    of_channels: Comparison,
    /// The channels that are compared, each with its tolerance.
    common: Vec<(Text, f64)>,
}

impl PartPair {
    /// Compares the headers. Returns a demand for each level of the pixels that can be compared.
    fn start<'r>(
        &mut self,
        a: &Recipe<'r>,
        b: &Recipe<'r>,
        tolerance: f64,
    ) -> Result<Vec<Demand<'r>>> {
        let place = &self.place;
        self.of_headers.add_headers(place, &a.header, &b.header);
        let (ours, theirs) = (a.header.levels(), b.header.levels());
        // Only a full level can be padded to fit.
        let declare_the_same = (ours.len(), theirs.len()) == (1, 1) || ours.eq(theirs);
        if !declare_the_same || a.has_its_levels() != b.has_its_levels() {
            self.of_headers
                .mismatches
                .push(format!("{place}the levels differ; only the full one is compared"));
        }
        if a.header.is_deep() != b.header.is_deep() {
            self.of_headers.mismatches.push(format!("{place}one is deep and the other flat"));
            return Ok(Vec::new());
        }
        let mut window = a.header.data_window();
        if window != b.header.data_window() {
            window = common_window([&a.header, &b.header])?;
        }
        self.common = self.of_channels.add_channels(place, &a.header, &b.header, tolerance);
        let names: Vec<Text> = self.common.iter().map(|(name, _)| name.clone()).collect();
        let [ours, theirs] = match (names.is_empty(), a.header.is_deep()) {
            (true, false) => return Ok(Vec::new()),
            (true, true) => [a, b].map(|side| side.with_only(&side.header.channel_names()[..1])),
            (false, _) => [a, b].map(|side| side.with_only(&names)),
        };
        let sides = [&ours?, &theirs?];

        let compares_levels = declare_the_same && a.has_its_levels() && b.has_its_levels();
        let smaller = a.header.levels().skip(1).filter(|_| compares_levels);
        let levels = [(Level::FULL, window)].into_iter().chain(smaller);
        levels.map(|(level, rect)| Ok(Demand::new(&sides, level, rect)?.in_line_order())).collect()
    }

    /// A tally for each common channel, or `None` if deep pixels have other numbers of samples.
    fn tally(&self, a: &Part, b: &Part) -> Option<Vec<Tally>> {
        let (a, b) = (a.as_band(), b.as_band());
        let pairs = a.channels.iter().zip(b.channels).zip(&self.common);
        let tallies = pairs.map(|((a, b), (_, tolerance))| Tally::of(a, b, *tolerance));
        (a.offsets == b.offsets).then(|| tallies.collect())
    }

    fn finish(self, part: usize, tallies: Option<Vec<Tally>>) -> Comparison {
        let Self { place, of_headers: mut found, of_channels, common } = self;
        let Some(tallies) = tallies else {
            found.mismatches.push(format!("{place}the numbers of samples in the pixels differ"));
            return found;
        };
        found.append(of_channels);
        found.channels.extend(common.into_iter().zip(tallies).map(|((name, _), tally)| {
            ChannelDifference {
                part,
                name,
                max: tally.max.into(),
                rms: (tally.sum_of_squares / tally.samples.max(1) as f64).sqrt(),
                differing: tally.differing,
                samples: tally.samples,
            }
        }));
        found
    }
}

/// What a piece gives.
enum Outcome {
    /// The index of a part, and the result of [`PartPair::tally`].
    Tallied(usize, Option<Vec<Tally>>),
    Made(Part),
}

fn add_tallies(totals: &mut Option<Vec<Tally>>, piece: Option<Vec<Tally>>) {
    match (totals, piece) {
        (Some(totals), Some(piece)) => {
            totals.iter_mut().zip(piece).for_each(|(all, own)| all.add(own))
        }
        (totals, _) => *totals = None,
    }
}

/// Compares parts in order. The same pass makes the full level of `beside`, if there is such a recipe.
pub(crate) fn compare<'r>(
    ours: &[Recipe<'r>],
    theirs: &[Recipe<'r>],
    tolerance: f64,
    beside: Option<&Recipe<'r>>,
) -> Result<(Comparison, Option<Part>)> {
    ensure!(tolerance >= 0.0, Argument, "the tolerance is {tolerance}, but must be 0 or above");
    let mut comparison = Comparison::default();
    if ours.len() != theirs.len() {
        comparison.mismatches.push(format!("{} parts against {}", ours.len(), theirs.len()));
    }
    let mut pairs = Vec::new();
    let mut demands = Vec::new();
    let mut part_of_demand = Vec::new();
    for (index, (a, b)) in ours.iter().zip(theirs).enumerate() {
        let mut pair = PartPair::default();
        if (ours.len(), theirs.len()) != (1, 1) {
            pair.place = format!("{}: ", a.header.label(index));
        }
        demands.extend(pair.start(a, b, tolerance)?);
        part_of_demand.resize(demands.len(), index);
        pairs.push(pair);
    }
    let mut totals: Vec<_> =
        pairs.iter().map(|pair| Some(vec![Tally::default(); pair.common.len()])).collect();
    let compared = demands.len();
    demands.extend(
        beside
            .map(|recipe| Demand::new(&[recipe], Level::FULL, recipe.header.data_window()))
            .transpose()?,
    );
    let pass = Pass::new(&demands)?;
    let mut collectors = pass.collectors(compared..demands.len())?;
    pass.run(
        |piece| match part_of_demand.get(piece.demand) {
            Some(&part) => {
                Ok(Outcome::Tallied(part, pairs[part].tally(&piece.parts[0], &piece.parts[1])))
            }
            None => Ok(Outcome::Made(piece.parts[0].clone())),
        },
        |_, outcome| match outcome {
            Outcome::Tallied(part, tallies) => {
                add_tallies(&mut totals[part], tallies);
                Ok(())
            }
            Outcome::Made(piece) => collectors.add(0, &piece),
        },
    )?;
    for (index, (pair, tallies)) in pairs.into_iter().zip(totals).enumerate() {
        comparison.append(pair.finish(index, tallies));
    }
    Ok((comparison, collectors.finish().next().transpose()?))
}

impl Rewrite<'_> {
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
        let [ours, theirs] = [self, other].map(|plan| plan.recipes().cloned().collect::<Vec<_>>());
        compare(&ours, &theirs, tolerance, None).map(|(comparison, _)| comparison)
    }

    /// The same, together with the [`Layer::difference`] of the part that has the largest one. Deep parts are
    /// flattened for that. Of several parts, that one is read a second time.
    ///
    /// # Errors
    /// As for [`compare`](Self::compare) and [`flatten`](Self::flatten), and if a plan has no part.
    pub fn compare_with_difference(
        &self,
        other: &Self,
        tolerance: f64,
    ) -> Result<(Comparison, Layer)> {
        let difference_of = |part: usize| -> Result<Self> {
            let (mut ours, mut theirs) = (self.part(part)?, other.part(part)?);
            ours.flatten()?;
            theirs.flatten()?;
            ours.difference(&theirs).map(|()| ours)
        };
        let [ours, theirs] = [self, other].map(|plan| plan.recipes().cloned().collect::<Vec<_>>());
        let only = (ours.len().min(theirs.len()) == 1).then(|| difference_of(0)).transpose()?;
        let (comparison, made) =
            compare(&ours, &theirs, tolerance, only.iter().flat_map(Self::recipes).next())?;
        let worst = comparison.channels.iter().max_by(|a, b| a.max.total_cmp(&b.max));
        let difference = match made {
            Some(difference) => difference,
            None => difference_of(worst.map_or(0, |channel| channel.part))?
                .read_image()?
                .into_parts()
                .remove(0),
        };
        Ok((comparison, Layer::from_part(difference)))
    }
}
