//! Resampling a Cryptomatte set. Each object's coverage is filtered as its matte would be, and those that then cover
//! most of a pixel get its ranks.

use bytemuck::{cast_slice, cast_slice_mut};

use super::ranks::{Pair, Place, Tally};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::image::Channel;
use crate::image::resample::Taps;
use crate::image::rows::{BandMut, fill_together};
use crate::pipeline::resample::Resample;
use crate::pipeline::{Inputs, Output, input_of};
use crate::pixels::sample::SampleType;

/// One set in one view, as a part that has some of its ranks sees it.
pub(crate) struct Rerank {
    /// For each slot, the input that has its channel, and the name. The part itself is input 0.
    slots: Vec<(usize, Text)>,
}

impl Rerank {
    /// Whether a set is stored as the convention has it, and the caller has not chosen to blend any of it.
    pub fn suits(pairs: &[Pair], is_blended: impl Fn(&Place) -> bool) -> bool {
        let is_plain = |place: &Place| {
            (place.info.sample_type, place.info.sampling) == (SampleType::F32, (1, 1))
        };
        pairs.as_flattened().iter().all(|place| is_plain(place) && !is_blended(place))
    }

    /// `inputs` lists the parts that are taken from, and gets those that it lacks.
    pub fn new(pairs: &[Pair], inputs: &mut Vec<usize>) -> Self {
        let slot = |place: &Place| (input_of(place.part, inputs), place.info.name.clone());
        Self { slots: pairs.as_flattened().iter().map(slot).collect() }
    }

    /// Any of the part's ranks takes all of the set's. `wanted` is sorted.
    pub fn needed_channels(
        &self,
        input: usize,
        wanted: &[Text],
    ) -> impl Iterator<Item = &Text> + use<'_> {
        let is_wanted =
            self.slots.iter().any(|(own, name)| *own == 0 && wanted.binary_search(name).is_ok());
        self.slots.iter().filter(move |(own, _)| is_wanted && *own == input).map(|(_, name)| name)
    }

    /// Fills those of its channels that the output has, and returns their indices.
    pub fn fill(
        &self,
        resample: &Resample,
        inputs: &Inputs,
        output: &mut Output,
    ) -> Result<Vec<usize>> {
        let own = self.slots.iter().enumerate().filter(|(_, (input, _))| *input == 0);
        let in_output = own.filter_map(|(slot, (_, name))| {
            Some((slot, output.header().find_channel(name.as_bytes())?))
        });
        let (slots, indices): (Vec<usize>, Vec<usize>) = in_output.unzip();
        if indices.is_empty() {
            return Ok(indices);
        }
        let sampler = resample.sampler();
        let reach = sampler.reach(output.rect());
        let sources = self
            .slots
            .iter()
            .map(|(input, name)| inputs.part(*input)?.as_band().share(name.as_bytes(), reach));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let [across, down] = sampler.taps(output.rect(), reach);
        output.fill_some(&indices, |channels| {
            fill_together(channels, sampler.cost(), |bands| {
                rerank_rows(sources.as_chunks().0, [&across, &down], &slots, bands);
                Ok(())
            })
        })?;
        Ok(indices)
    }
}

/// Fills each band with the slot that `slots` gives for it.
fn rerank_rows(
    ranks: &[[Channel; 2]],
    [across, down]: [&Taps; 2],
    slots: &[usize],
    bands: &mut [BandMut],
) {
    let mut tally = Tally::default();
    // The ids and coverages of each rank, in each old row that a new one takes.
    let mut rows: Vec<(&[u32], &[f32])> = Vec::new();
    for y in bands[0].rows.clone() {
        rows.clear();
        for old in down.of(y).iter().map(|tap| tap.index as usize) {
            rows.extend(
                ranks.iter().map(|[ids, coverage]| {
                    (cast_slice(ids.row(old)), cast_slice(coverage.row(old)))
                }),
            );
        }
        for x in 0..across.len() {
            let columns = across.of(x);
            tally.clear();
            for (row, ranks) in down.of(y).iter().zip(rows.chunks(ranks.len())) {
                for column in columns {
                    let weight = f64::from(row.weight * column.weight);
                    let old = column.index as usize;
                    // Ranks descend, so the first that is unused ends them.
                    for (ids, coverage) in
                        ranks.iter().take_while(|(_, coverage)| coverage[old] > 0.0)
                    {
                        tally.add(ids[old], f64::from(coverage[old]) * weight);
                    }
                }
            }
            let bits_of = tally.ranked();
            for (band, &slot) in bands.iter_mut().zip(slots) {
                cast_slice_mut::<_, u32>(band.row(y))[x] = bits_of(slot);
            }
        }
    }
}
