//! Making the samples of each deep pixel ascend without overlapping.

use super::samples::{Points, SampleLayout};
use crate::base::error::{Result, ensure};
use crate::base::memory::reserve;
use crate::format::header::meaning::Change;
use crate::format::header::{DeepState, Header};
use crate::image::{DeepBuilder, DeepLayer};
use crate::pipeline::whole::FromPart;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::Sample;

#[derive(Clone, Default)]
pub(crate) struct Tidy(SampleLayout);

impl Operation for Tidy {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let mut header = inputs[0].clone();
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
        DeepLayer::from_part(inputs.take(0)?).tidy_rows(
            &self.0,
            output.memory_limit,
            |samples, (values, lengths): &mut (Vec<Sample>, Vec<usize>)| {
                reserve(values, samples.len())?;
                values.extend(self.0.typed(samples));
                lengths.push(samples.len());
                Ok(())
            },
            |_, (values, lengths)| {
                let mut rest = &values[..];
                lengths.into_iter().try_for_each(|length| {
                    builder.push_pixel(rest.split_off(..length).unwrap_or_default())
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
