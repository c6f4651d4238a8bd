//! The operation behind choosing, renaming, shuffling, splitting and merging: each channel of the result is one
//! of an input, or a constant. It shares buffers and copies no pixel.

use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::Header;
use crate::format::header::meaning::Regrouped;
use crate::image::Channel;
use crate::pipeline::{Inputs, Operation, Output, PlannedPart};
use crate::pixels::sample::Sample;

/// A channel of the result, and the one that it is a copy of.
#[derive(Clone)]
pub(crate) struct Copied {
    pub name: Text,
    pub source: Text,
}

#[derive(Clone)]
pub(crate) struct Arrange {
    /// That of the result, which whoever makes the operation has worked out.
    pub header: Header,
    /// For each input, the channels that come from it.
    pub copies: Vec<Vec<Copied>>,
    pub constants: Vec<(Text, Sample)>,
}

impl Arrange {
    /// Some channels of the part with the header `old`, under new names.
    pub fn regrouping(old: &Header, regrouped: Regrouped) -> Self {
        Self {
            copies: vec![copies_of(old, &regrouped)],
            header: regrouped.header,
            constants: Vec::new(),
        }
    }
}

pub(crate) fn copies_of(old: &Header, Regrouped { header, sources }: &Regrouped) -> Vec<Copied> {
    let pairs = header.channels().iter().zip(sources);
    pairs
        .map(|(new, &at)| Copied {
            name: new.name.clone(),
            source: old.channels()[at].name.clone(),
        })
        .collect()
}

impl Operation for Arrange {
    fn prepare(&mut self, _: &[&Header]) -> Result<Header> {
        Ok(self.header.clone())
    }

    fn needed_channels(&self, input: usize, wanted: &[Text]) -> Option<Vec<Text>> {
        let copies =
            self.copies[input].iter().filter(|copy| wanted.binary_search(&copy.name).is_ok());
        let sources: Vec<Text> = copies.map(|copy| copy.source.clone()).collect();
        // Deep constants need the numbers of samples, which come with the channels.
        (!sources.is_empty() || !self.header.is_deep()).then_some(sources)
    }

    fn is_per_pixel(&self) -> bool {
        true
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let (mut width, mut height) = (output.rect().width(), output.rect().height());
        if self.header.is_deep() {
            output.take_shape_of(inputs.part(0)?)?;
            (width, height) = (inputs.part(0)?.data().channels[0].width(), 1);
        }
        for (input, copies) in self.copies.iter().enumerate() {
            for Copied { name, source } in copies {
                let Some(at) = output.header().find_channel(name.as_bytes()) else { continue };
                output.set_channel(
                    at,
                    &inputs.part(input)?.as_band().share(source.as_bytes(), output.rect())?,
                )?;
            }
        }
        for (name, value) in &self.constants {
            let Some(at) = output.header().find_channel(name.as_bytes()) else { continue };
            let (across, down) = output.header().channels()[at].sampling;
            let constant = Channel::constant(name, width / across, height / down, *value)?;
            output.set_channel(at, &constant.with_sampling(across, down))?;
        }
        Ok(())
    }
}

impl PlannedPart<'_> {
    /// Keeps some channels, under new names. Those that are left out are not decoded.
    pub(crate) fn regroup(&mut self, regrouped: Regrouped) -> Result<()> {
        let arrange = Arrange::regrouping(&self.recipe.header, regrouped);
        let sources: Vec<Text> = arrange.copies[0].iter().map(|copy| copy.source.clone()).collect();
        let renames = sources != arrange.header.channel_names();
        if renames || sources.len() < self.recipe.header.channels().len() {
            // It counts as a step, before which the types are converted.
            self.recipe = self.recipe.with_only(&sources)?.converted()?;
        }
        if renames {
            return self.push_rearranging(arrange, &[]);
        }
        self.recipe = self.recipe.with_header(arrange.header);
        Ok(())
    }
}
