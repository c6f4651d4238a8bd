//! From the groups of one layer to parts, and back.

use crate::base::error::{Result, ensure};
use crate::base::level::Level;
use crate::format::header::Header;
use crate::format::header::meaning::{Clashes, check_one_space, link, link_each, merged_names};
use crate::image::{Image, Layer, Part, PartData};
use crate::ops::geometry::crop::common_window;

/// Fails unless all parts show the same frame.
fn check_one_frame(parts: &[Part]) -> Result<()> {
    let first = parts[0].header();
    for (index, header) in parts.iter().map(Part::header).enumerate() {
        for name in ["displayWindow", "pixelAspectRatio"] {
            let (Some(own), Some(shared)) = (header.get(name), first.get(name)) else { continue };
            let (label, first) = (header.label(index), first.label(0));
            ensure!(
                own == shared,
                Argument,
                "{label}: {name} is {own}, but must be {shared} as in {first}"
            );
        }
    }
    Ok(())
}

/// The layers with the same window and levels: as they are, or else with one level and padded.
fn aligned(layers: Vec<Layer>) -> Result<Vec<Layer>> {
    let first = &layers[0];
    let alike = |layer: &Layer| {
        layer.header().levels().eq(first.header().levels())
            && layer.0.smaller.len() == first.0.smaller.len()
    };
    if layers.iter().all(alike) {
        return Ok(layers);
    }
    let window = common_window(layers.iter().map(Layer::header))?;
    let pad = |layer: &Layer| match layer.rect() == window {
        true => layer.level(Level::FULL),
        false => layer.reframe(window),
    };
    layers.iter().map(pad).collect()
}

/// One layer with the channels of one or more.
fn merge(layers: &[&Layer], clashes: Clashes) -> Result<Layer> {
    let mut headers: Vec<Header> = layers.iter().map(|layer| layer.header().clone()).collect();
    link(&mut headers);
    check_one_space(&headers)?;
    let renamed = layers.iter().zip(merged_names(&headers, clashes)?);
    let layers = aligned(renamed.map(|(layer, names)| Layer(layer.0.regrouped(names))).collect())?;

    let level = |index| layers.iter().flat_map(move |layer| layer.0.levels().nth(index));
    let mut merged: PartData =
        layers[0].0.map_levels(|index, _| Ok(level(index).flatten().cloned().collect()))?;
    merged.header.merge_attributes(&layers.iter().map(Layer::header).collect::<Vec<_>>())?;
    Ok(Layer(merged))
}

impl Layer {
    /// Adds the channels of another layer, and those of its attributes that this one lacks. If their
    /// windows or levels differ, the result has one level and the union of the windows, and a layer
    /// that is smaller is copied and padded.
    ///
    /// Layers of different views give one with `multiView`, whose channels have the views in their names.
    ///
    /// # Errors
    /// If both have a channel of the same name and view; if they have colours of different spaces; or
    /// if the union is vastly larger than they are.
    pub fn merge_channels(&self, other: &Layer) -> Result<Self> {
        merge(&[self, other], Clashes::Fail)
    }

    /// A part for each group, named after it. Channels keep their whole names, except that a view of
    /// `multiView` moves from their names to the attribute `view`. [`Image::merge_parts`] is the way back.
    pub fn split_groups(&self) -> Image {
        let groups =
            self.header().split_groups(false).expect("some of a layer's channels make a layer");
        let mut image: Image =
            groups.into_iter().map(|group| Self(self.0.regrouped(group))).collect();
        image.link_parts();
        image
    }
}

impl Image {
    /// One layer with the channels of all parts, and the codec of the first, be that lossy; see
    /// [`Layer::merge_channels`]. Each attribute comes from the first part that has it. A part whose
    /// names clash with earlier ones becomes a group of its name.
    ///
    /// # Errors
    /// If there is no part or a deep one; if parts differ in display window or pixel aspect ratio, or
    /// have colours of different spaces; or if names clash all the same.
    pub fn merge_parts(&self) -> Result<Layer> {
        let layers = (0..self.parts().len().max(1)).map(|index| self.layer(index));
        let layers = layers.collect::<Result<Vec<_>>>()?;
        check_one_frame(self.parts())?;
        merge(&layers, Clashes::Regroup)
    }

    /// Lets each part know what the others say about it.
    pub(crate) fn link_parts(&mut self) {
        link_each(self.parts_mut().iter_mut().map(|part| &mut part.data_mut().header));
    }
}
