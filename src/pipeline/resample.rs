//! Giving a band another size: the [resampler](crate::image::resample) as an operation.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::cast_slice;

use super::{Inputs, Operation, Output};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::parallel::{self, Pool};
use crate::base::simd::Cpu;
use crate::base::text::Text;
use crate::format::header::{EnvironmentMap, Header};
use crate::image::Channel;
use crate::image::resample::{Axis, BATCH, Edge, Frames, Lines, Taps, filter_rows, pick_row};
use crate::image::rows::{BandMut, fill_bands};
use crate::pixels::filter::Filter;
use crate::pixels::sample::SampleType;
use crate::pixels::sample::rows::convert;

/// How the pixels of a new data window lie over those of an old one.
#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub from: Rect,
    pub to: Rect,
    across: Axis,
    down: Axis,
    /// Whether the first and the last new row are each one point of a sphere.
    has_poles: bool,
}

impl Mapping {
    /// As one display window is scaled to another.
    pub fn in_frames(
        filter: Filter,
        [old_frame, new_frame]: [Rect; 2],
        from: Rect,
        to: Rect,
    ) -> Self {
        let [columns, rows] = Self::frames(old_frame, new_frame);
        let across = Axis::in_frames(filter, &columns, from.xs(), to.xs());
        let down = Axis::in_frames(filter, &rows, from.ys(), to.ys());
        Self { from, to, across, down, has_poles: false }
    }

    /// The columns and the rows of the new pixels that cover any of a window's in that case.
    pub fn covering([old_frame, new_frame]: [Rect; 2], window: Rect) -> [Range<i64>; 2] {
        let [columns, rows] = Self::frames(old_frame, new_frame);
        [columns.covering(window.xs()), rows.covering(window.ys())]
    }

    fn frames(old: Rect, new: Rect) -> [Frames; 2] {
        [Frames { old: old.xs(), new: new.xs() }, Frames { old: old.ys(), new: new.ys() }]
    }

    /// From all of one window to all of another.
    pub fn edge_to_edge(filter: Filter, edges: [Edge; 2], from: Rect, to: Rect) -> Self {
        let across = Axis::edge_to_edge(filter, from.width(), to.width(), edges[0]);
        let down = Axis::edge_to_edge(filter, from.height(), to.height(), edges[1]);
        Self { from, to, across, down, has_poles: false }
    }

    /// The same for an environment map, unless a window is too small to hold the faces of a cube.
    pub fn of_environment(
        filter: Filter,
        map: EnvironmentMap,
        from: Rect,
        to: Rect,
    ) -> Option<Self> {
        if map == EnvironmentMap::LatitudeLongitude {
            let across = Axis::centre_to_centre(filter, from.width(), to.width(), Edge::Seam);
            let down = Axis::centre_to_centre(filter, from.height(), to.height(), Edge::Fold);
            // A map that keeps its size is left as it is.
            let has_poles = from.height() > 1 && to.height() > 1 && from != to;
            return Some(Self { from, to, across, down, has_poles });
        }
        let (old_side, new_side) = (cube_side(from), cube_side(to));
        (old_side > 0 && new_side > 0).then(|| {
            let across = Axis::centre_to_centre(filter, old_side, new_side, Edge::Fold);
            Self { from, to, down: across.clone().with_faces(6), across, has_poles: false }
        })
    }
}

/// The side of a face in a cube map with this window. Columns and rows beyond the six faces are unused.
pub(crate) fn cube_side(window: Rect) -> usize {
    window.width().min(window.height() / 6)
}

/// A [`Mapping`] for the channels of one sampling.
pub(crate) struct Sampler {
    sampling: (usize, usize),
    mapping: Mapping,
    /// Those of all new columns, which every band needs. They are made once a band is, and so has met the limits.
    columns: OnceLock<Taps>,
}

impl Sampler {
    pub fn new(whole: &Mapping, sampling: (usize, usize)) -> Self {
        let mapping = Mapping {
            from: whole.from.sampled(sampling),
            to: whole.to.sampled(sampling),
            across: whole.across.sampled(sampling.0),
            down: whole.down.sampled(sampling.1),
            has_poles: whole.has_poles && sampling == (1, 1),
        };
        Self { sampling, mapping, columns: OnceLock::new() }
    }

    /// The old pixels that it takes to make a band.
    pub fn reach(&self, band: Rect) -> Rect {
        let [xs, ys] = self.samples_of(band);
        let old =
            self.mapping.from.part(self.mapping.across.reach(xs), self.mapping.down.reach(ys));
        let pixels =
            |samples: Range<i64>, step| samples.start * step as i64..samples.end * step as i64;
        Rect::spanning(pixels(old.xs(), self.sampling.0), pixels(old.ys(), self.sampling.1))
    }

    /// The taps across and down for a band, from an input that covers `source`.
    pub fn taps(&self, band: Rect, source: Rect) -> [Cow<'_, Taps>; 2] {
        let Mapping { from, to, across, down, .. } = &self.mapping;
        let [xs, ys] = self.samples_of(band);
        let (left, top) = from.offset_of(source.sampled(self.sampling));
        let columns = self.columns.get_or_init(|| across.taps(0..to.width(), 0));
        [columns.cut(xs, left), Cow::Owned(down.taps(ys, top))]
    }

    /// About how many old samples go into a new one.
    pub fn cost(&self) -> usize {
        (self.mapping.across.shrinkage() * self.mapping.down.shrinkage()) as usize
    }

    /// The columns and rows of a band's samples, counted from the corner of the new window.
    fn samples_of(&self, band: Rect) -> [Range<usize>; 2] {
        let grid = band.sampled(self.sampling);
        let (x, y) = self.mapping.to.offset_of(grid);
        [x..x + grid.width(), y..y + grid.height()]
    }

    /// The rows of a band that are poles.
    fn poles(&self, band: Rect) -> impl Iterator<Item = usize> {
        let [_, ys] = self.samples_of(band);
        let top = ys.start;
        let poles = [0, self.mapping.to.height() - 1].into_iter();
        poles.filter(move |y| self.mapping.has_poles && ys.contains(y)).map(move |y| y - top)
    }
}

/// Blends some channels into a new window. The others take the nearest sample, and so all that of one pixel.
pub(crate) struct Resample {
    mapping: Mapping,
    /// Sorted.
    blended: Vec<Text>,
    samplers: BTreeMap<(usize, usize), Sampler>,
    lines: Pool<Lines>,
}

impl Resample {
    pub fn new(mapping: Mapping, blended: Vec<Text>) -> Self {
        Self { mapping, blended, samplers: BTreeMap::new(), lines: Pool::default() }
    }

    /// Gets ready for the channels of a part.
    pub fn expect(&mut self, input: &Header) {
        for sampling in input.channels().iter().map(|channel| channel.sampling) {
            self.samplers.entry(sampling).or_insert_with(|| Sampler::new(&self.mapping, sampling));
        }
    }

    /// The one for the channels that have a sample at every pixel, which the input must have.
    #[cfg(feature = "processing")]
    pub fn sampler(&self) -> &Sampler {
        &self.samplers[&(1, 1)]
    }

    /// Fills the channels of the output that have these indices from their namesakes in the first input.
    pub fn fill_channels(
        &self,
        indices: &[usize],
        inputs: &Inputs,
        output: &mut Output,
    ) -> Result<()> {
        let band = output.rect();
        for (sampling, sampler) in &self.samplers {
            let infos = indices.iter().map(|&at| (at, &output.header().channels()[at]));
            let (indices, infos): (Vec<_>, Vec<_>) =
                infos.filter(|(_, info)| info.sampling == *sampling).unzip();
            if indices.is_empty() {
                continue;
            }
            let input = inputs.part(0)?.as_band();
            let sources = infos.iter().map(|info| input.channel(info.name.as_bytes()));
            let sources = sources.collect::<Result<Vec<_>>>()?;
            let taps = sampler.taps(band, input.rect);
            let rows = |channel: &Channel| {
                parallel::band_height(channel.width())
                    .div_ceil(sampler.cost())
                    .next_multiple_of(2 * BATCH)
            };
            output.fill_some(&indices, |channels| {
                fill_bands(channels, sampler.cost(), rows, |at, target| {
                    self.fill_band(sampler, band, sources[at], &taps, target)
                })
            })?;
        }
        Ok(())
    }

    fn fill_band(
        &self,
        sampler: &Sampler,
        band: Rect,
        source: &Channel,
        [across, down]: &[Cow<Taps>; 2],
        mut target: BandMut,
    ) -> Result<()> {
        let rows = target.rows.clone();
        let sample_type = source.sample_type();
        if sample_type == SampleType::U32 || self.blended.binary_search(source.name()).is_err() {
            rows.for_each(|y| pick_row(source, down.nearest()[y] as usize, across, target.row(y)));
            return Ok(());
        }
        let cpu = Cpu::new();
        let mut store = |y, values: &[f32]| {
            convert(cpu, SampleType::F32, cast_slice(values), sample_type, target.row(y));
        };
        self.lines.lend(|lines| {
            filter_rows(cpu, source, [across, down], rows.clone(), lines, &mut store)?;
            sampler.poles(band).filter(|y| rows.contains(y)).try_for_each(|pole| {
                let all_round = sampler.mapping.across.all_round();
                let store = &mut |y, mean: &[f32]| store(y, &mean.repeat(across.len()));
                filter_rows(cpu, source, [&all_round, down], pole..pole + 1, lines, store)
            })
        })
    }
}

impl Operation for Resample {
    /// The result has the attributes of the input, true or not.
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        self.expect(inputs[0]);
        inputs[0].for_cut(self.mapping.to)
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        self.samplers.values().fold(Rect::default(), |all, sampler| all.union(sampler.reach(band)))
    }

    fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        Some(wanted.to_vec())
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let all: Vec<usize> = (0..output.header().channels().len()).collect();
        self.fill_channels(&all, inputs, output)
    }
}
