//! The short forms of the operations in the feature `processing`.
//!
//! Each plans its step as for a file, and then makes the result at once, with each level as one band. Its `_into`
//! form has the last step fill the memory of another layer.

use std::ops::RangeInclusive;

use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::limits::Limits;
use crate::format::header::EnvironmentMap;
use crate::image::{Channel, Image, Layer};
use crate::ops::colour::convert::ColourConversion;
use crate::ops::colour::repair::{Repair, Repairs};
use crate::ops::geometry::resize::Resize;
use crate::ops::geometry::turn::Turn;
use crate::ops::matte::Cryptomatte;
use crate::ops::matte::extract::Matte;
use crate::ops::texture::Texture;
use crate::pipeline::Rewrite;
use crate::pipeline::sizes::check_growth;
use crate::pipeline::whole::{self, FromPart};
use crate::read::Reader;

/// A plan that starts from memory and has had a step.
struct Planned(Rewrite<'static>);

impl Planned {
    fn new<T>(
        source: &(impl Clone + Into<Rewrite<'static>>),
        step: impl FnOnce(&mut Rewrite<'static>) -> Result<T>,
    ) -> Result<Self> {
        let mut plan = source.clone().into();
        step(&mut plan).map(|_| Self(plan))
    }

    fn image(self) -> Result<Image> {
        self.0.recipes().map(|recipe| whole::make(recipe, Vec::new())).collect()
    }

    fn layer(self) -> Result<Layer> {
        whole::make(&self.0.parts[0].recipe, Vec::new()).map(Layer::from_part)
    }

    fn fill(self, output: &mut Layer) -> Result<()> {
        let memory = take_memory(output)?;
        whole::make(&self.0.parts[0].recipe, memory).map(|part| *output = Layer::from_part(part))
    }
}

/// The channels of each level of a layer, which is left as one black pixel.
fn take_memory(layer: &mut Layer) -> Result<Vec<Vec<Channel>>> {
    Ok(std::mem::replace(layer, Layer::one_pixel()?).0.levels_mut().map(std::mem::take).collect())
}

/// Defines the `_into` form of a method, given the step that both plan.
macro_rules! into_form {
    ($name:ident for $plain:ident($($argument:ident: $type:ty),*) => |$plan:ident| $step:expr) => {
        #[doc = concat!("[`", stringify!($plain), "`](Self::", stringify!($plain), ") into another layer, which is")]
        /// replaced as a whole. Its memory is reused where it fits, and nothing is allocated for a row.
        ///
        /// # Errors
        /// As for that. A mistake in the arguments leaves the output as it was; without memory it is one black pixel.
        pub fn $name(&self, $($argument: $type,)* output: &mut Layer) -> Result<()> {
            Planned::new(self, |$plan| $step)?.fill(output)
        }
    };
}

impl Layer {
    /// Gives the display window another size. The data window and the pixel aspect ratio follow, and the result has
    /// one level.
    ///
    /// Colour and alpha are filtered as they are stored, which is premultiplied. Cryptomatte is re-ranked, so that its
    /// mattes are the resized ones. Depths, ids and all other data take the samples of one pixel, so that every value
    /// is one that was rendered. NaN is left out, and an infinity stays in its own pixel.
    ///
    /// ```
    /// use exrkit::{Filter, Image, Resize};
    ///
    /// let image = Image::read("test-images/passes.exr")?;
    /// let proxy = image.layer(0)?.resize(&Resize::scale(0.5).filter(Filter::Lanczos3))?;
    /// assert_eq!(proxy.width(), 144);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the size is empty or above the limits, the scale is not a positive number, or a pattern matches nothing.
    pub fn resize(&self, resize: &Resize) -> Result<Layer> {
        Planned::new(self, |plan| plan.resize(resize))?.layer()
    }
    into_form!(resize_into for resize(resize: &Resize) => |plan| plan.resize(resize));

    /// Converts the colours to another space, white to white, and labels them so. All other channels are shared.
    ///
    /// A curve applies to colours without their alpha, which is divided out for it. Grey stays grey, and luminance
    /// with chroma becomes RGB.
    ///
    /// ```
    /// use exrkit::{ColourConversion, Image};
    ///
    /// let image = Image::read("test-images/passes.exr")?;
    /// let converted = image.layer(0)?.convert_colour(&ColourConversion::to("acescg".parse()?))?;
    /// assert_eq!(converted.header().colour_space().to_string(), "lin_ap1_scene");
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no colour, a group has only two primaries, a space is not known, or a pattern matches nothing.
    pub fn convert_colour(&self, conversion: &ColourConversion) -> Result<Layer> {
        Planned::new(self, |plan| plan.convert_colour(conversion))?.layer()
    }
    into_form!(convert_colour_into for convert_colour(conversion: &ColourConversion) => |plan| plan.convert_colour(conversion));

    /// Puts this layer over another. The result has the union of their data windows and of their channels, and
    /// this one's attributes.
    ///
    /// Channels of the same group, view and base name go together. Colour is covered by its own alpha or else by that
    /// of the picture, and a layer without any is opaque. Ids and other data come from this layer wherever that alpha
    /// is above zero. Data that only the back has is kept everywhere.
    ///
    /// Any `patterns` of [`select`](Self::select) name the channels to blend, instead of colour and alpha.
    ///
    /// ```
    /// let back = exrkit::Image::read("test-images/scene-zip.exr")?;
    /// let mut front = back.layer(0)?.clone();
    /// front.translate(20, 10)?;
    /// let both = front.over(back.layer(0)?, &[])?;
    /// assert_eq!((both.width(), both.height()), (116, 74));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If their colours are of different spaces; if they have no channel in common; if a pass is grey in only one; if
    /// the back has a view that this lacks; if the union is vastly larger than they are; or if a pattern matches nothing.
    pub fn over(&self, back: &Layer, patterns: &[&str]) -> Result<Layer> {
        Planned::new(self, |plan| plan.over(&back.clone().into(), patterns))?.layer()
    }
    into_form!(over_into for over(back: &Layer, patterns: &[&str]) => |plan| plan.over(&back.clone().into(), patterns));

    /// Like [`over`](Self::over), but colours and alphas are summed.
    ///
    /// # Errors
    /// As for that.
    pub fn add(&self, back: &Layer, patterns: &[&str]) -> Result<Layer> {
        Planned::new(self, |plan| plan.add(&back.clone().into(), patterns))?.layer()
    }
    into_form!(add_into for add(back: &Layer, patterns: &[&str]) => |plan| plan.add(&back.clone().into(), patterns));

    /// A copy of a rectangle, which is also its display window. Pixels that the layer lacks are zero.
    ///
    /// # Errors
    /// If the rectangle is empty, does not fit the sampling, or is above the default limits.
    pub fn cut(&self, rect: Rect) -> Result<Layer> {
        let mut output = self.hollow();
        self.cut_into(rect, &mut output).map(|()| output)
    }

    /// The same into another layer, which is replaced as a whole. Only its memory is reused.
    ///
    /// # Errors
    /// As for [`cut`](Self::cut).
    pub fn cut_into(&self, rect: Rect, output: &mut Layer) -> Result<()> {
        check_growth(self.header(), &self.header().for_cut(rect)?, &Limits::default())?;
        self.reframe_into(rect, output)?;
        output.0.header.frame_the_pixels()
    }

    /// Turns the picture in its display window, whose sides a quarter turn swaps. Vectors keep their values.
    ///
    /// # Errors
    /// If the new window does not fit the sampling.
    pub fn turn(&self, turn: Turn) -> Result<Layer> {
        Planned::new(self, |plan| plan.turn(turn))?.layer()
    }
    into_form!(turn_into for turn(turn: Turn) => |plan| plan.turn(turn));

    /// Replaces NaN and infinity, and counts them. Ids are left alone, and so is an infinite depth, which says that
    /// nothing was hit. Channels without any are shared.
    ///
    /// ```
    /// use exrkit::{Layer, Layout, Rect, Repair};
    ///
    /// let layer = Layer::from_pixels(Rect::from_size(3, 1), ["Y"], &[1.0, f32::NAN, 3.0], Layout::Planar)?;
    /// let (repaired, repairs) = layer.repair(&Repair::from_neighbours())?;
    /// assert_eq!((repaired.plane::<f32>("Y")?[(1, 0)], repairs.nan_count()), (2.0, 1));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the constant is not finite, or a pattern matches nothing.
    pub fn repair(&self, repair: &Repair) -> Result<(Layer, Repairs)> {
        let mut plan = Rewrite::from(self.clone());
        let repairs = plan.repair(repair)?;
        Ok((Planned(plan).layer()?, repairs))
    }

    /// The same into another layer, as with [`resize_into`](Self::resize_into).
    ///
    /// # Errors
    /// As for [`repair`](Self::repair).
    pub fn repair_into(&self, repair: &Repair, output: &mut Layer) -> Result<Repairs> {
        let mut plan = Rewrite::from(self.clone());
        let repairs = plan.repair(repair)?;
        Planned(plan).fill(output).map(|()| repairs)
    }

    /// Holds the colours to a range, or else the channels that match some `patterns` of [`select`](Self::select). NaN
    /// stays; see [`repair`](Self::repair). Without patterns, luminance with chroma becomes RGB.
    ///
    /// # Errors
    /// If the range is empty, there is no such channel, or a pattern matches nothing.
    pub fn clamp(&self, range: RangeInclusive<f32>, patterns: &[&str]) -> Result<Layer> {
        Planned::new(self, |plan| plan.clamp(range, patterns))?.layer()
    }
    into_form!(clamp_into for clamp(range: RangeInclusive<f32>, patterns: &[&str]) => |plan| plan.clamp(range, patterns));

    /// A texture for a renderer: tiled, with new levels, and with the attributes `textureformat`, `wrapmodes` and
    /// `fovcot`. The full level is shared.
    ///
    /// ```
    /// use exrkit::{Filter, Image, Texture, Wrap};
    ///
    /// let image = Image::read("test-images/scene-zip.exr")?;
    /// let tiling = Texture::new().filter(Filter::Mitchell).wrap(Wrap::Periodic, Wrap::Periodic);
    /// assert_eq!(image.layer(0)?.texture(&tiling)?.header().levels().len(), 7);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a channel other than chroma is subsampled, a cube map has the wrong proportions, or a pattern matches nothing.
    pub fn texture(&self, texture: &Texture) -> Result<Layer> {
        let full = Planned::new(self, |plan| plan.texture(texture))?.layer()?;
        full.with_levels_in(Vec::new())
    }

    /// The same into another layer, as with [`resize_into`](Self::resize_into).
    ///
    /// # Errors
    /// As for [`texture`](Self::texture).
    pub fn texture_into(&self, texture: &Texture, output: &mut Layer) -> Result<()> {
        let planned = Planned::new(self, |plan| plan.texture(texture))?;
        let mut memory = take_memory(output)?;
        let smaller = memory.split_off(1);
        let full = Layer::from_part(whole::make(&planned.0.parts[0].recipe, memory)?);
        full.with_levels_in(smaller).map(|texture| *output = texture)
    }

    /// Converts an environment map to a layout and a width: that of the whole latitude-longitude map, or of one face
    /// of a cube. The attribute `envmap` must say what it is now. The result has one level.
    ///
    /// All but ids are filtered, or else the channels that match some `patterns` of [`select`](Self::select). The
    /// filter leaves out samples that are not finite.
    ///
    /// # Errors
    /// If there is no `envmap`, the width is 0 or above the default limits, or a pattern matches nothing.
    pub fn remap_envmap(
        &self,
        map: EnvironmentMap,
        width: usize,
        patterns: &[&str],
    ) -> Result<Layer> {
        Planned::new(self, |plan| plan.remap_envmap(map, width, patterns))?.layer()
    }
    into_form!(
        remap_envmap_into for remap_envmap(map: EnvironmentMap, width: usize, patterns: &[&str])
            => |plan| plan.remap_envmap(map, width, patterns)
    );

    /// Replaces each group's red, green and blue by luminance `Y`, and chroma `RY` and `BY` at half the resolution,
    /// as the reference library does. The result has scan lines.
    ///
    /// **This loses data:** fine detail of colour, three bits of each luminance, and all that is negative or not finite.
    ///
    /// # Errors
    /// If there is no such group, or the data window has an odd position or size.
    pub fn subsample_chroma(&self) -> Result<Layer> {
        Planned::new(self, Rewrite::subsample_chroma)?.layer()
    }
    into_form!(subsample_chroma_into for subsample_chroma() => |plan| plan.subsample_chroma());

    /// The way back: red, green and blue instead of luminance and chroma, in each group that has those.
    ///
    /// # Errors
    /// If a group has one of the new channels already.
    pub fn expand_chroma(&self) -> Result<Layer> {
        Planned::new(self, Rewrite::expand_chroma)?.layer()
    }
    into_form!(expand_chroma_into for expand_chroma() => |plan| plan.expand_chroma());
}

impl Image {
    /// Resizes every part; see [`Layer::resize`]. A Cryptomatte set is re-ranked as a whole, whichever parts its ranks
    /// are in.
    ///
    /// # Errors
    /// As for that, and if a part is deep.
    pub fn resize(&self, resize: &Resize) -> Result<Image> {
        Planned::new(self, |plan| plan.resize(resize))?.image()
    }

    /// Converts the colours of every part, flat or deep; see [`Layer::convert_colour`].
    ///
    /// # Errors
    /// As for that.
    pub fn convert_colour(&self, conversion: &ColourConversion) -> Result<Image> {
        Planned::new(self, |plan| plan.convert_colour(conversion))?.image()
    }

    /// Puts this image over another, pass by pass; see [`Layer::over`] and [`Rewrite::over`].
    ///
    /// # Errors
    /// As for the first, and if a part is deep.
    pub fn over(&self, back: &Image, patterns: &[&str]) -> Result<Image> {
        Planned::new(self, |plan| plan.over(&back.clone().into(), patterns))?.image()
    }

    /// Adds the light of another image, pass by pass; see [`Layer::add`].
    ///
    /// # Errors
    /// As for [`over`](Self::over).
    pub fn add(&self, back: &Image, patterns: &[&str]) -> Result<Image> {
        Planned::new(self, |plan| plan.add(&back.clone().into(), patterns))?.image()
    }

    /// The Cryptomatte sets of all parts, each once.
    pub fn cryptomattes(&self) -> Vec<Cryptomatte> {
        Rewrite::from(self.clone()).cryptomattes()
    }

    /// A layer whose `f32` channel `A` says how much of each pixel some objects cover. Further views get a channel
    /// each, such as `right.A`.
    ///
    /// ```
    /// use exrkit::{Image, Matte};
    ///
    /// let image = Image::read("test-images/passes.exr")?;
    /// let matte = image.matte(&Matte::find(&image.cryptomattes(), ["bun*"])?)?;
    /// assert_eq!(matte.channel("A")?.statistics().max(), Some(1.0));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the image lacks the set's first channels or one between others, its ids are not 32 bits wide, or there is no
    /// such view.
    pub fn matte(&self, matte: &Matte) -> Result<Layer> {
        Planned::new(self, |plan| plan.matte(matte))?.layer()
    }
    into_form!(matte_into for matte(matte: &Matte) => |plan| plan.matte(matte));
}

impl Reader<'_> {
    /// The Cryptomatte sets of all parts, each once.
    pub fn cryptomattes(&self) -> Vec<Cryptomatte> {
        Rewrite::new(self).cryptomattes()
    }
}
