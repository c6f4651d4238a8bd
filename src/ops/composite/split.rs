//! From the groups of one part to parts of their own.

use crate::base::error::Result;
use crate::image::{Image, Layer, Part};
use crate::ops::channels::arrange::Arrange;
use crate::pipeline::{Rewrite, whole};

impl Layer {
    /// A part for each group, named after it. Channels keep their whole names, except that a view of
    /// `multiView` moves from their names to the attribute `view`. [`Image::merge_parts`] is the way back.
    pub fn split_groups(&self) -> Image {
        let all = Part::from(self.clone());
        let split = self.header().split_groups(false).and_then(|groups| {
            let arranged =
                groups.into_iter().map(|group| Arrange::regrouping(self.header(), group));
            arranged.map(|arrange| whole::apply::<Part>(arrange, &[&all])).collect()
        });
        let mut image: Image = split.expect("some of a layer's channels make a layer");
        image.link_parts();
        image
    }
}

impl Rewrite<'_> {
    /// Makes a part of each group of a flat part, as [`Layer::split_groups`] does. Deep parts stay
    /// whole, since their groups share one depth.
    ///
    /// # Errors
    /// If a group's name cannot be that of a part.
    pub fn split_groups(&mut self) -> Result<()> {
        let mut parts = Vec::new();
        for part in &self.parts {
            if part.recipe.header.is_deep() {
                parts.push(part.clone());
                continue;
            }
            for group in part.recipe.header.split_groups(self.parts.len() > 1)? {
                let mut one = part.clone();
                one.regroup(group)?;
                parts.push(one);
            }
        }
        self.replace(parts);
        Ok(())
    }
}
