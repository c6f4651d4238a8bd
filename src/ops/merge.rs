//! From the groups of one layer to parts, and back.

use std::collections::HashSet;

use super::channels::in_group;
use super::crop::common_window;
use crate::error::{Result, ensure};
use crate::image::Stack;
use crate::{Chromaticities, Header, Image, Layer, Part, Text, Value};

/// The name of the part that a group becomes.
pub(crate) fn part_name(header: &Header, group: &Text, one_of_several: bool) -> Text {
    let only =
        || header.channels().iter().all(|channel| channel.split_name().0 == group.as_bytes());
    match header.name() {
        Some(part) if *group == "" || only() => part,
        Some(part) if one_of_several => in_group(&part, group.as_bytes()),
        _ if *group == "" => "rgba".into(),
        _ => group.clone(),
    }
}

/// The value of an attribute on which all the parts agree that `value` finds one for.
fn agreed(
    parts: &[Part],
    name: &str,
    value: impl Fn(&Header) -> Option<Value>,
) -> Result<Option<Value>> {
    let headers = parts.iter().map(Part::header).enumerate();
    let mut values = headers.filter_map(|(at, header)| Some((header.label(at), value(header)?)));
    let Some((first, shared)) = values.next() else { return Ok(None) };
    for (label, own) in values {
        ensure!(
            own == shared,
            Argument,
            "{label}: {name} is {own}, but must be {shared} as in {first}"
        );
    }
    Ok(Some(shared))
}

/// Gives the header of merged parts the attributes that say what their pixels mean.
fn settle_meaning(merged: &mut Header, parts: &[Part]) -> Result<()> {
    for name in ["displayWindow", "pixelAspectRatio", "view"] {
        agreed(parts, name, |header| header.get(name))?;
    }
    let has_colour =
        |header: &Header| header.channels().iter().any(|channel| header.is_colour(channel));
    let rec_709 = Some(Value::from(Chromaticities::REC_709));
    for (name, implied) in [("chromaticities", rec_709), ("colorInteropID", None)] {
        let of = |header: &Header| header.get(name).or(implied.clone());
        let space = agreed(parts, name, |header| of(header).filter(|_| has_colour(header)))?;
        if let Some(space) = space.filter(|space| of(merged).as_ref() != Some(space)) {
            merged.set(name, space)?;
        }
    }
    Ok(())
}

impl Layer {
    /// Adds the channels of another layer, and the attributes that name its ids. If their windows or
    /// levels differ, the result has one level and the union of the windows, and a layer that is
    /// smaller is copied and padded.
    ///
    /// # Errors
    /// If both have a channel of the same name, or the union is vastly larger than they are.
    pub fn merge_channels(&self, other: &Layer) -> Result<Self> {
        Self::merge_all(&[self.clone(), other.clone()])
    }

    fn merge_all(layers: &[Layer]) -> Result<Self> {
        let first = &layers[0];
        let alike = |layer: &Layer| {
            layer.header().levels().eq(first.header().levels())
                && layer.0.smaller.len() == first.0.smaller.len()
        };
        if layers.iter().all(alike) {
            let level = |index| {
                layers.iter().flat_map(move |layer| layer.0.levels().nth(index)).flatten().cloned()
            };
            let mut merged = first.0.map_levels(|index, _| Ok(level(index).collect()))?;
            layers[1..].iter().try_for_each(|layer| merged.header.merge_ids(layer.header()))?;
            return Ok(Self(merged));
        }
        let window = common_window(layers.iter().map(Layer::header))?;
        let padded = layers.iter().map(|layer| match layer.rect() == window {
            true => {
                Ok(Self(Stack::new(layer.header().for_cut(window)?, layer.channels().to_vec())))
            }
            false => layer.reframe(window),
        });
        Self::merge_all(&padded.collect::<Result<Vec<_>>>()?)
    }

    /// A part for each group, named after it. Channels keep their whole names.
    /// [`Image::merge_parts`] is the way back.
    pub fn split_groups(&self) -> Image {
        let parts = self.header().members().into_iter().map(|(group, members)| {
            let mut part = self
                .0
                .map_levels(|_, all| Ok(members.iter().map(|&at| all[at].clone()).collect()))?;
            part.header.set("name", part_name(self.header(), &group, false)).map(|()| Self(part))
        });
        parts.collect::<Result<_>>().expect("some of a layer's channels make a layer")
    }
}

impl Image {
    /// One layer with the channels of all parts, and the attributes and the codec of the first, be
    /// that lossy; see [`Layer::merge_channels`]. A part whose names clash with earlier ones becomes a
    /// group of its name.
    ///
    /// # Errors
    /// If there is no part or a deep one; if parts differ in display window or pixel aspect ratio, name
    /// different views, or have colours of different spaces; or if names clash all the same.
    pub fn merge_parts(&self) -> Result<Layer> {
        let (mut layers, mut taken) = (Vec::new(), HashSet::new());
        for index in 0..self.parts().len().max(1) {
            let mut layer = self.layer(index)?.clone();
            if layer.channels().iter().any(|channel| taken.contains(channel.name())) {
                let group = layer.header().name().unwrap_or_else(|| format!("part{index}").into());
                layer.0 =
                    layer.0.rename_each(|channel| in_group(&group, channel.name.as_bytes()))?;
            }
            taken.extend(layer.channels().iter().map(|channel| channel.name().clone()));
            layers.push(layer);
        }
        let mut merged = Layer::merge_all(&layers)?;
        settle_meaning(&mut merged.0.header, self.parts())?;
        if layers.len() > 1 {
            merged.0.header.remove("name")?;
        }
        Ok(merged)
    }
}
