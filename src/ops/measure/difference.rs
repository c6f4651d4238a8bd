//! How far apart the samples of two parts are, pixel by pixel.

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
pub(super) fn have_the_same_row(a: &Channel, b: &Channel, y: usize) -> bool {
    a.sample_type() == b.sample_type() && a.row(y) == b.row(y)
}

/// The distances between two channels of one size, from column `x` of row `y` on.
pub(super) fn distances(a: &Channel, b: &Channel, x: usize, y: usize, gaps: &mut [f32]) {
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
    /// The channels that both inputs have, with the same sampling.
    common: Vec<Text>,
}

impl Operation for Difference {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let (a, b) = (inputs[0], inputs[1]);
        ensure!(
            !a.is_deep() && !b.is_deep(),
            Argument,
            "deep pixels have no difference; flatten them first"
        );
        let has_namesake = |own: &&ChannelInfo| {
            b.find_channel(own.name.as_bytes())
                .is_some_and(|at| b.channels()[at].sampling == own.sampling)
        };
        self.common =
            a.channels().iter().filter(has_namesake).map(|info| info.name.clone()).collect();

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

    fn needed_channels(&self, _: usize, _: &[Text]) -> Option<Vec<Text>> {
        Some(self.common.clone())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        if self.common.is_empty() {
            return Ok(());
        }
        let (a, b) = (inputs.part(0)?.as_band(), inputs.part(1)?.as_band());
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
            for (a, b) in a.channels.iter().zip(b.channels) {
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
