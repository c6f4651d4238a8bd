//! Comparing layers and images.

use std::collections::BTreeMap;

use crate::base::error::{Result, ensure};
use crate::base::level::Level;
use crate::base::parallel;
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::{Attribute, ChannelInfo, Header, Meaning, Role};
use crate::image::floats::BLOCK;
use crate::image::{Channel, Image, Layer, Part, PartData};
use crate::ops::fill_rows;
use crate::ops::geometry::crop::common_window;
use crate::pixels::sample::{Sample, SampleType};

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

#[inline(always)]
fn distance(a: f32, b: f32) -> f32 {
    let gap = (a - b).abs();
    let same = (a == b) | (a.is_nan() & b.is_nan());
    if same {
        0.0
    } else if gap.is_nan() {
        f32::INFINITY
    } else {
        gap
    }
}

/// The distances between two channels of one size, from column `x` of row `y` on.
fn distances(a: &Channel, b: &Channel, x: usize, y: usize, gaps: &mut [f32]) {
    if a.sample_type() == SampleType::U32 || b.sample_type() == SampleType::U32 {
        return exact_distances(a, b, x, y, gaps);
    }
    let other = &mut [0f32; BLOCK][..gaps.len()];
    a.load_samples(x, y, gaps);
    b.load_samples(x, y, other);
    dispatch!(Cpu::new(), _ => gaps.iter_mut().zip(&*other).for_each(|(gap, &other)| *gap = distance(*gap, other)));
}

/// The same where one holds integers. An `f32` cannot hold them all, so the samples meet as `f64`.
fn exact_distances(a: &Channel, b: &Channel, x: usize, y: usize, gaps: &mut [f32]) {
    let value = |(sample_type, row), x| match Sample::load(sample_type, row, 0, x) {
        Sample::U32(integer) => f64::from(integer),
        float => float.to_f32().into(),
    };
    let [a, b] = [a, b].map(|channel| (channel.sample_type(), channel.row(y)));
    for (x, gap) in (x..).zip(gaps) {
        let exact = (value(a, x) - value(b, x)).abs();
        // Rounding down could bring a difference within the tolerance.
        let near = if exact.is_nan() { f32::INFINITY } else { exact as f32 };
        *gap = if f64::from(near) < exact { near.next_up() } else { near };
    }
}

impl ChannelDifference {
    /// Takes in one level. Until the end, `rms` holds the sum of squares.
    fn measure(&mut self, a: &Channel, b: &Channel, tolerance: f64) {
        let of_band = |rows: std::ops::Range<usize>| {
            let (mut max, mut squares, mut differing, mut block) = (0f32, 0f64, 0, [0f32; BLOCK]);
            for y in rows.filter(|&y| a.sample_type() != b.sample_type() || a.row(y) != b.row(y)) {
                for x in (0..a.width()).step_by(BLOCK) {
                    let gaps = &mut block[..BLOCK.min(a.width() - x)];
                    distances(a, b, x, y, gaps);
                    // The bits of floats that are not negative sort like their values.
                    max = f32::from_bits(
                        gaps.iter().fold(max.to_bits(), |max, gap| max.max(gap.to_bits())),
                    );
                    squares += gaps.iter().map(|&gap| f64::from(gap).powi(2)).sum::<f64>();
                    differing +=
                        gaps.iter().filter(|&&gap| f64::from(gap) > tolerance).count() as u64;
                }
            }
            (max, squares, differing)
        };
        self.samples += (a.width() * a.height()) as u64;
        parallel::map_in_order(
            (a.bytes().len() + b.bytes().len()) / parallel::TASK_BYTES,
            parallel::bands(a.width(), a.height()),
            of_band,
            |(max, squares, differing)| {
                (self.max, self.rms) = (self.max.max(max.into()), self.rms + squares);
                self.differing += differing;
            },
        );
    }
}

/// The layers with one data window.
fn aligned(a: &Layer, b: &Layer) -> Result<(Layer, Layer)> {
    if a.rect() == b.rect() {
        return Ok((a.clone(), b.clone()));
    }
    let window = common_window([a.header(), b.header()])?;
    Ok((a.reframe(window)?, b.reframe(window)?))
}

/// Whether every level of one has its like in the other. Only a full level can be padded to fit.
fn have_same_levels(a: &Part, b: &Part) -> bool {
    let (ours, theirs) = (a.header().levels(), b.header().levels());
    let declared_alike = (ours.len(), theirs.len()) == (1, 1) || ours.eq(theirs);
    declared_alike && a.data().smaller.len() == b.data().smaller.len()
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

    fn add_pixels(
        &mut self,
        (part, place): (usize, &str),
        a: &PartData,
        b: &PartData,
        tolerance: f64,
    ) {
        for info in b
            .header
            .channels()
            .iter()
            .filter(|info| a.header.find_channel(info.name.as_bytes()).is_none())
        {
            self.mismatches.push(format!("{place}only the second has channel {:?}", info.name));
        }
        for (at, ChannelInfo { name, sample_type, sampling, .. }) in
            a.header.channels().iter().enumerate()
        {
            let Some(other) = b.header.find_channel(name.as_bytes()) else {
                self.mismatches.push(format!("{place}only the first has channel {name:?}"));
                continue;
            };
            let theirs = &b.header.channels()[other];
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
            let mut error =
                ChannelDifference { part, name: name.clone(), ..ChannelDifference::default() };
            let is_hash = |meaning: &Meaning| {
                meaning.role() == Role::Id && meaning.cryptomatte_rank().is_some()
            };
            // The hashes of two names can be as close as any two floats.
            let hashes = is_hash(&a.header.meanings()[at]) || is_hash(&b.header.meanings()[other]);
            let tolerance = if hashes { 0.0 } else { tolerance };
            for (a, b) in a.levels().zip(b.levels()) {
                error.measure(&a[at], &b[other], tolerance);
            }
            error.rms = (error.rms / error.samples.max(1) as f64).sqrt();
            self.channels.push(error);
        }
    }

    fn add_parts(
        &mut self,
        (index, place): (usize, &str),
        a: &Part,
        b: &Part,
        tolerance: f64,
    ) -> Result<()> {
        self.add_headers(place, a.header(), b.header());
        let (mut a, mut b) = (a.clone(), b.clone());
        if !have_same_levels(&a, &b) {
            self.mismatches
                .push(format!("{place}the levels differ; only the full one is compared"));
            for part in [&mut a, &mut b] {
                *part.data_mut() = part.data().level(Level::FULL)?.1;
            }
        }
        let (a, b) = match (a, b) {
            (Part::Flat(a), Part::Flat(b)) => aligned(&a, &b).map(|(a, b)| (a.0, b.0))?,
            (Part::Deep(mut a), Part::Deep(mut b)) => {
                if a.rect() != b.rect() {
                    let window = common_window([a.header(), b.header()])?;
                    (a, b) = (a.reframe(window)?, b.reframe(window)?);
                }
                let levels = a.data.levels().count();
                if a.offsets.iter().zip(&b.offsets).take(levels).any(|(a, b)| a != b) {
                    self.mismatches
                        .push(format!("{place}the numbers of samples in the pixels differ"));
                    return Ok(());
                }
                (a.data, b.data)
            }
            _ => {
                self.mismatches.push(format!("{place}one is deep and the other flat"));
                return Ok(());
            }
        };
        self.add_pixels((index, place), &a, &b, tolerance);
        Ok(())
    }
}

impl Layer {
    /// Compares headers, and the values of channels with the same name whatever their types. The
    /// tolerance does not apply to Cryptomatte ids, whose distance means nothing.
    ///
    /// # Errors
    /// If the tolerance is negative or NaN, or the data windows differ and there is no memory to pad
    /// the layers to their union.
    pub fn compare(&self, other: &Layer, tolerance: f64) -> Result<Comparison> {
        Image::from(self.clone()).compare(&other.clone().into(), tolerance)
    }

    /// A layer whose one channel `Y` holds each pixel's largest difference in any common channel.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn difference(&self, other: &Layer) -> Result<Layer> {
        let (a, b) = aligned(self, other)?;
        let pairs = a.channels().iter().filter_map(|own| Some((own, b.channel(own.name()).ok()?)));
        let pairs: Vec<_> = pairs.filter(|(a, b)| a.info.sampling == b.info.sampling).collect();
        let mut header = a
            .header()
            .for_cut(a.rect())?
            .with_channels([ChannelInfo::new("Y", SampleType::F32)])?;
        header.follow_channels(a.header(), &[None]);
        let mut map = Layer::zeroed(header)?;
        fill_rows(&mut map.0.channels, |_, y, row| {
            let (row, mut block) = (bytemuck::cast_slice_mut::<_, f32>(row), [0f32; BLOCK]);
            for (a, b) in &pairs {
                let (across, down) = a.info.sampling;
                for (x, pixels) in (0..).step_by(BLOCK).zip(row.chunks_mut(BLOCK * across)) {
                    let gaps = &mut block[..pixels.len() / across];
                    distances(a, b, x, y / down, gaps);
                    for (covered, gap) in pixels.chunks_mut(across).zip(gaps) {
                        covered.iter_mut().for_each(|largest| *largest = largest.max(*gap));
                    }
                }
            }
        })?;
        Ok(map)
    }
}

impl Image {
    /// Compares the parts in order, flat or deep; see [`Layer::compare`].
    ///
    /// # Errors
    /// As for [`Layer::compare`].
    pub fn compare(&self, other: &Image, tolerance: f64) -> Result<Comparison> {
        ensure!(tolerance >= 0.0, Argument, "the tolerance is {tolerance}, but must be 0 or above");
        let (mut comparison, counts) =
            (Comparison::default(), (self.parts().len(), other.parts().len()));
        if counts.0 != counts.1 {
            comparison.mismatches.push(format!("{} parts against {}", counts.0, counts.1));
        }
        for (index, (a, b)) in self.parts().iter().zip(other.parts()).enumerate() {
            let place = if counts == (1, 1) {
                String::new()
            } else {
                format!("{}: ", a.header().label(index))
            };
            comparison.add_parts((index, &place), a, b, tolerance)?;
        }
        Ok(comparison)
    }
}
