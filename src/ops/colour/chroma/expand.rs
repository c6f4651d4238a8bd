//! Replacing each group's luminance and chroma by red, green and blue.

use super::reconstruct::{Reconstruct, within_reach};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::text::Text;
use crate::format::header::meaning::in_group;
use crate::format::header::{ChannelInfo, Header, Meaning};
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::SampleType;

#[derive(Default)]
struct Expand {
    groups: Vec<Reconstruct>,
    window: Rect,
}

impl Operation for Expand {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let old = inputs[0];
        self.window = old.data_window();
        let mut channels = Vec::new();
        for (group, mut members) in old.members() {
            if members.iter().any(|&at| old.meanings()[at].is_chroma()) {
                let names = [&b"Y"[..], b"RY", b"BY"].map(|base| {
                    let is_it =
                        |&at: &usize| old.channels()[at].split_name().1.eq_ignore_ascii_case(base);
                    let at = members.remove(members.iter().position(is_it)?);
                    Some(old.channels()[at].name.clone())
                });
                let mut reconstruct = Reconstruct::new(names, old);
                reconstruct.made = ["R", "G", "B"].map(|base| in_group(&group, base));
                channels.extend(
                    reconstruct
                        .made
                        .iter()
                        .map(|name: &Text| ChannelInfo::new(name, SampleType::F16)),
                );
                self.groups.push(reconstruct);
            }
            channels.extend(members.into_iter().map(|at| old.channels()[at].clone()));
        }
        old.with_channels(channels)
    }

    fn needed_rect(&self, _: usize, band: Rect) -> Rect {
        within_reach(band, self.window)
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        output.copy_channels(inputs.part(0)?)?;
        self.groups.iter().try_for_each(|group| group.fill(inputs, output))
    }
}

impl Rewrite<'_> {
    /// Replaces luminance and chroma by red, green and blue, wherever a part has them. This is the way back from
    /// [`subsample_chroma`](Self::subsample_chroma). The colours are `f16` whatever the type of the luminance,
    /// as in the reference library.
    ///
    /// # Errors
    /// If a group has one of the new channels already.
    pub fn expand_chroma(&mut self) -> Result<()> {
        self.update(|part| {
            let header = &part.recipe.header;
            match !header.is_deep() && header.meanings().iter().any(Meaning::is_chroma) {
                true => part.push_and_outdate(Expand::default(), &[]),
                false => Ok(()),
            }
        })
    }
}
