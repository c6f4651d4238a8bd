//! The picture in a layer in memory, as a view with the channels `R G B` or `R G B A`.

use super::PictureKind;
use super::choose::{Distance, PictureChannels, choices};
use super::derive::MISSING;
use super::rgba::NAMES;
use crate::base::error::{Result, error, listing};
use crate::base::text::Text;
use crate::format::header::Header;
use crate::image::view::ViewChannel;
use crate::image::{Image, Layer, Part, View, ViewMut};
use crate::ops::colour::chroma::reconstruct::Reconstruct;
use crate::pipeline::whole;

/// The channels of a part's main picture, and how far that is from being the main one of a file.
fn main_picture(header: &Header, default_view: Option<&Text>) -> (Distance, PictureChannels) {
    let rated = |choice| (Distance::new(header, &choice, default_view), choice);
    let rated = choices(header).into_iter().map(rated);
    rated.min_by(|a, b| a.0.cmp(&b.0)).expect("a part has a channel")
}

/// The kind of a part's main picture, and the names of its sources.
fn sources(header: &Header) -> (PictureKind, [Option<Text>; 4]) {
    let (_, choice) = main_picture(header, header.default_view().as_ref());
    (choice.kind, choice.channels.map(|at| Some(header.channels()[at?].name.clone())))
}

impl<'a> View<'a> {
    /// The picture among its channels, as [`Layer::rgb`] finds it.
    ///
    /// # Errors
    /// If it has no channel, or there is no memory.
    pub fn rgb(self) -> Result<Self> {
        self.picture(3)
    }

    /// The same with alpha; see [`Layer::rgba`].
    ///
    /// # Errors
    /// As for [`rgb`](Self::rgb).
    pub fn rgba(self) -> Result<Self> {
        self.picture(4)
    }

    /// The first `count` of red, green, blue and alpha.
    fn picture(&self, count: usize) -> Result<View<'a>> {
        let header = self.header()?;
        let (kind, names) = sources(&header);
        let mut computed = Vec::new();
        if kind == PictureKind::LuminanceChroma {
            let reconstruct =
                Reconstruct::new(std::array::from_fn(|at| names[at].clone()), &header);
            // The filter reaches beyond the view's rectangle.
            let stored = Part::from(self.uncut().to_layer()?);
            let rgb: Layer = whole::apply(reconstruct, &[&stored])?;
            computed.extend(rgb.into_channels().into_iter().rev());
        }
        let shown = (0..count).map(|at| {
            let ViewChannel { channel, source } = match (computed.get(at), &names[at]) {
                (Some(channel), _) => ViewChannel { channel: channel.clone(), source: None },
                (None, Some(name)) => self.named(name.as_bytes())?,
                (None, None) => self.constant(NAMES[at].into(), MISSING[at].into())?,
            };
            Ok(ViewChannel { channel: channel.with_name(NAMES[at]), source })
        });
        Ok(self.showing(shown.collect::<Result<Vec<_>>>()?))
    }
}

impl Layer {
    /// The layer's picture as a view with the channels `R`, `G` and `B`, in that order, whatever the layer calls
    /// them. They are chosen as by [`Reader::picture`](crate::Reader::picture).
    ///
    /// Grey stands for all three, and a missing colour is 0. No pixel is copied, except that luminance and
    /// chroma are turned into RGB at once, for the whole layer.
    ///
    /// ```
    /// let image = exrkit::Image::read("test-images/passes.exr")?;
    /// let layer = image.layer(0)?;
    /// let combined = layer.plane::<exrkit::f16>("ViewLayer.Combined.R")?;
    /// assert_eq!(layer.rgb()?.plane::<exrkit::f16>("R")?.row(99), combined.row(99));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory.
    pub fn rgb(&self) -> Result<View<'_>> {
        self.view().rgb()
    }

    /// [`rgb`](Self::rgb) with `A` as the fourth channel. A missing alpha is 1.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn rgba(&self) -> Result<View<'_>> {
        self.view().rgba()
    }

    /// [`rgb`](Self::rgb) as a view that can be written.
    ///
    /// # Errors
    /// Unless the picture has a channel of its own for each colour, or if there is no memory to copy a shared one.
    pub fn rgb_mut(&mut self) -> Result<ViewMut<'_>> {
        self.picture_mut(3)
    }

    /// [`rgba`](Self::rgba) as a view that can be written.
    ///
    /// # Errors
    /// As for [`rgb_mut`](Self::rgb_mut), and if the picture has no alpha.
    pub fn rgba_mut(&mut self) -> Result<ViewMut<'_>> {
        self.picture_mut(4)
    }

    fn picture_mut(&mut self, count: usize) -> Result<ViewMut<'_>> {
        let (kind, names) = sources(self.header());
        let mut stored: Vec<&Text> = names[..count].iter().flatten().collect();
        stored.dedup();
        if stored.len() < count || kind == PictureKind::LuminanceChroma {
            let [needed, found] = [listing(&NAMES[..count]), listing(stored)];
            return Err(error!(
                Argument,
                "writing {needed} takes a channel for each, but the picture has {found}; \
                 `rgba()?.to_layer()` makes a layer with all four"
            ));
        }
        Ok(self.view_channels_mut(stored)?.renamed(&NAMES))
    }
}

impl Image {
    /// The [main picture](crate::Reader::picture) of the flat parts, as [`Layer::rgb`] gives it.
    ///
    /// # Errors
    /// If there is no flat part, or no memory.
    pub fn rgb(&self) -> Result<View<'_>> {
        self.layer(self.main_part())?.rgb()
    }

    /// The same with alpha; see [`Layer::rgba`].
    ///
    /// # Errors
    /// As for [`rgb`](Self::rgb).
    pub fn rgba(&self) -> Result<View<'_>> {
        self.layer(self.main_part())?.rgba()
    }

    /// The main picture as a view that can be written; see [`Layer::rgb_mut`].
    ///
    /// # Errors
    /// As for that, and if there is no flat part.
    pub fn rgb_mut(&mut self) -> Result<ViewMut<'_>> {
        self.layer_mut(self.main_part())?.rgb_mut()
    }

    /// The same with alpha; see [`Layer::rgba_mut`].
    ///
    /// # Errors
    /// As for that, and if there is no flat part.
    pub fn rgba_mut(&mut self) -> Result<ViewMut<'_>> {
        self.layer_mut(self.main_part())?.rgba_mut()
    }

    /// The index of the flat part with the main picture, or 0 if there is none.
    fn main_part(&self) -> usize {
        let headers = self.parts().iter().map(Part::header);
        let default_view = headers.clone().find_map(Header::default_view);
        let flat = headers.enumerate().filter(|(_, header)| !header.is_deep());
        let best = flat.min_by_key(|(_, header)| main_picture(header, default_view.as_ref()).0);
        best.map_or(0, |(index, _)| index)
    }
}
