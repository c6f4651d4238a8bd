//! Making the samples of each deep pixel ascend without overlapping.

use super::samples::{Points, SampleLayout, check_overflows};
use crate::base::error::{Result, ensure};
use crate::base::memory::reserve;
use crate::format::header::meaning::Change;
use crate::format::header::{DeepState, Header};
use crate::image::{DeepBuilder, DeepLayer};
use crate::pipeline::whole::FromPart;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::{Sample, SampleType};

#[derive(Clone, Default)]
pub(crate) struct Tidy(SampleLayout);

/// A piece starts where another ends, so `Z` has to hold every value of `ZBack`, and the reverse.
fn with_depths_of_one_type(header: &Header) -> Result<Header> {
    let mut channels = header.channels().to_vec();
    if let (Some(front), Some(back)) = (header.find_channel(b"Z"), header.find_channel(b"ZBack")) {
        let types = [front, back].map(|at| channels[at].sample_type);
        if types.contains(&SampleType::F16) && types.contains(&SampleType::F32) {
            channels[front].sample_type = SampleType::F32;
            channels[back].sample_type = SampleType::F32;
        }
    }
    header.with_channels(channels)
}

impl Operation for Tidy {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let mut header = with_depths_of_one_type(inputs[0])?;
        ensure!(
            header.find_channel(b"Z").is_some(),
            Argument,
            "tidying needs depths, but there is no channel \"Z\""
        );
        self.0 = SampleLayout::new(&header, Points::Merged);
        header.set("deepImageState", DeepState::Tidy)?;
        header.outdate(Change::Values);
        header.outdate(Change::SampleCounts);
        Ok(header)
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let mut builder = DeepBuilder::new(output.header())?;
        let mut pixel: Vec<Sample> = Vec::new();
        DeepLayer::from_part(inputs.take(0)?).tidy_rows(
            &self.0,
            output.memory_limit,
            |samples, (values, lengths): &mut (Vec<f32>, Vec<usize>)| {
                reserve(values, samples.len())?;
                values.extend_from_slice(samples);
                lengths.push(samples.len());
                Ok(())
            },
            |_, (mut values, lengths)| {
                check_overflows(output.header(), &mut values, output.overflows());
                let mut rest = &values[..];
                lengths.into_iter().try_for_each(|length| {
                    pixel.clear();
                    reserve(&mut pixel, length)?;
                    pixel.extend(self.0.typed(rest.split_off(..length).unwrap_or_default()));
                    builder.push_pixel(&pixel)
                })
            },
        )?;
        output.set_part(builder.finish()?.into())
    }
}

impl Rewrite<'_> {
    /// Applies [`DeepLayer::tidy`] to every level of the deep parts.
    ///
    /// # Errors
    /// If one has no depths.
    pub fn tidy(&mut self) -> Result<()> {
        self.apply_where(Header::is_deep, Tidy::default())
    }
}
