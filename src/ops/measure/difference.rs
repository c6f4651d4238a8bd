//! How far apart the samples of two parts are, pixel by pixel.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Result, ensure};
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::image::Channel;
use crate::image::floats::BLOCK;
use crate::image::rows::fill_rows;
use crate::ops::geometry::crop::common_window;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::{Sample, SampleType};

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

/// Whether a row has the same bits in two channels, as most have where files are compared.
pub(crate) fn have_the_same_row(a: &Channel, b: &Channel, y: usize) -> bool {
    let (ours, theirs) = (a.row(y), b.row(y));
    a.sample_type() == b.sample_type() && (std::ptr::eq(ours, theirs) || ours == theirs)
}

/// The distances between two channels of one size, from column `x` of row `y` on.
pub(crate) fn distances(a: &Channel, b: &Channel, x: usize, y: usize, gaps: &mut [f32]) {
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

#[derive(Clone, Default)]
pub(crate) struct Difference {
    /// For channels of the first input, the name of the counterpart if that is not their own.
    renamed: BTreeMap<Text, Text>,
    /// The names in each input of the channels that both have, with the same sampling.
    common: Vec<[Text; 2]>,
}

impl Difference {
    pub fn with_renamed(renamed: BTreeMap<Text, Text>) -> Self {
        Self { renamed, ..Self::default() }
    }
}

impl Operation for Difference {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let (a, b) = (inputs[0], inputs[1]);
        ensure!(
            !a.is_deep() && !b.is_deep(),
            Argument,
            "deep pixels have no difference; flatten them first"
        );
        let with_counterpart = |own: &ChannelInfo| {
            let name = self.renamed.get(&own.name).unwrap_or(&own.name);
            let other = &b.channels()[b.find_channel(name.as_bytes())?];
            (other.sampling == own.sampling).then(|| [own.name.clone(), name.clone()])
        };
        self.common = a.channels().iter().filter_map(with_counterpart).collect();

        let mut padded = a.clone();
        if a.data_window() != b.data_window() {
            padded = a.for_cut(common_window([a, b])?)?;
            padded.outdate_since(a, None);
        }
        let grey = [ChannelInfo::new("Y", SampleType::F32)];
        let mut header = padded.for_cut(padded.data_window())?.with_channels(grey)?;
        header.follow_channels(&padded, &[None]);
        Ok(header)
    }

    fn needed_channels(&self, input: usize, _: &[Text]) -> Option<Vec<Text>> {
        let names: BTreeSet<Text> = self.common.iter().map(|names| names[input].clone()).collect();
        Some(names.into_iter().collect())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        if self.common.is_empty() {
            return Ok(());
        }
        let (a, b) = (inputs.part(0)?, inputs.part(1)?);
        let channels = |[ours, theirs]: &[Text; 2]| {
            Ok((a.data().channel(ours.as_bytes())?, b.data().channel(theirs.as_bytes())?))
        };
        let pairs = self.common.iter().map(channels).collect::<Result<Vec<_>>>()?;
        let a = a.as_band();
        // Subsampled channels can make the inputs larger than the band.
        let mut map = [output.spares().channel(
            output.header().channels()[0].clone(),
            a.rect.width(),
            a.rect.height(),
        )?];
        fill_rows(&mut map, |_, y, row| {
            let row = bytemuck::cast_slice_mut::<_, f32>(row);
            row.fill(0.0);
            let mut block = [0f32; BLOCK];
            for &(a, b) in &pairs {
                let (across, down) = a.info.sampling;
                if have_the_same_row(a, b, y / down) {
                    continue;
                }
                for (x, pixels) in (0..).step_by(BLOCK).zip(row.chunks_mut(BLOCK * across)) {
                    let gaps = &mut block[..pixels.len() / across];
                    distances(a, b, x, y / down, gaps);
                    for (covered, gap) in pixels.chunks_mut(across).zip(gaps) {
                        covered.iter_mut().for_each(|largest| *largest = largest.max(*gap));
                    }
                }
            }
        })?;
        let band = output.rect();
        let (x, y) = a.rect.offset_of(output.rect());
        output.set_channel(0, &map[0].cut(x, y, band.width(), band.height()))
    }
}

impl Rewrite<'_> {
    /// Replaces each part by the [`Layer::difference`](crate::Layer::difference) from its counterpart in the other plan, as in
    /// [`combine`](Self::combine).
    ///
    /// # Errors
    /// As for that, and if a part is deep.
    pub fn difference(&mut self, other: &Self) -> Result<()> {
        self.update_with(&[other], |part, others| part.push(Difference::default(), others))
    }
}
