//! The operations of a [`Layer`]. Those on its list of channels are in [`channels`](super::channels).

use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::format::header::Tiles;
use crate::format::header::meaning::Clashes;
use crate::image::assemble::copy_flat;
use crate::image::convert::convert_rows;
use crate::image::pixels::sorted_order;
use crate::image::{Channel, Image, Layer, Part, PartData, Spares, View};
use crate::ops::channels::arrange::Arrange;
use crate::ops::colour::grade::{Factor, Grade};
use crate::ops::composite::merge::merge_in_memory;
use crate::ops::geometry::crop::check_crop;
use crate::ops::geometry::flip::{Axis, Flip};
use crate::ops::measure::bounds::bounds_above;
use crate::ops::measure::compare::Comparison;
use crate::ops::measure::difference::Difference;
use crate::pipeline::levels::all_levels;
use crate::pipeline::{Operation, Rewrite, whole};
use crate::pixels::sample::overflow::Overflows;
use crate::pixels::sample::{Sample, SampleType};
use crate::transfer::options::ConvertOptions;

impl Layer {
    /// The result of an operation on this layer, made in bands on all threads; see [`Rewrite::apply`]. It has all
    /// the levels that its header declares.
    ///
    /// # Errors
    /// If the operation fails or gives deep pixels, or there is no memory.
    pub fn apply(&self, operation: impl Operation + Clone) -> Result<Layer> {
        let mut plan = Rewrite::from(self.clone());
        plan.apply(operation)?;
        plan.read_image()?.layer(0).cloned()
    }

    /// A copy of a rectangle, with one level. The data window moves. The display window stays, as
    /// do the attributes that are still true.
    ///
    /// ```
    /// let image = exrkit::Image::read("test-images/scene-zip.exr")?;
    /// let layer = image.layer(0)?;
    /// let bounds = layer.nonzero_bounds(&["A"])?.expect("something is opaque");
    /// assert!(layer.crop(bounds)?.width() < layer.width());
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rectangle is empty, leaves the data window or does not fit the sampling.
    pub fn crop(&self, rect: Rect) -> Result<Layer> {
        check_crop(self.header(), rect).and_then(|()| self.reframe(rect))
    }

    /// The same into another layer, whose memory is reused. If it fits, nothing is allocated.
    ///
    /// **That layer is replaced as a whole, with its header, window and channels.** To paste pixels into a
    /// rectangle of it, call [`ViewMut::copy_from`](crate::ViewMut::copy_from).
    ///
    /// # Errors
    /// As for [`crop`](Self::crop).
    pub fn crop_into(&self, rect: Rect, output: &mut Layer) -> Result<()> {
        check_crop(self.header(), rect).and_then(|()| self.reframe_into(rect, output))
    }

    /// Like [`crop`](Self::crop) for any window: pixels that the layer lacks are zero.
    ///
    /// # Errors
    /// If the window is empty or does not fit the sampling.
    pub fn reframe(&self, window: Rect) -> Result<Layer> {
        let mut output = self.hollow();
        self.reframe_into(window, &mut output).map(|()| output)
    }

    /// The same into another layer, which is replaced as a whole. Only its memory is reused.
    ///
    /// # Errors
    /// As for [`reframe`](Self::reframe).
    pub fn reframe_into(&self, window: Rect, output: &mut Layer) -> Result<()> {
        let mut header = self.header().for_cut(window)?;
        header.outdate_since(self.header(), Some(output.header()));
        output.reuse(header, 1)?;
        let header = &output.0.header;
        copy_flat(header, window, &[self.as_band()], &mut output.0.channels)
    }

    /// Moves the data window to the right and down, with its pixels and levels. No pixel is copied.
    ///
    /// The display window and the attributes stay, but for those that say where things are in the frame, such
    /// as `worldToNDC`.
    ///
    /// ```
    /// let mut image = exrkit::Image::read("test-images/mixed-zip.exr")?;
    /// let layer = image.layer_mut(0)?;
    /// layer.translate(-layer.rect().x(), -layer.rect().y())?;
    /// assert_eq!((layer.rect().x(), layer.rect().y()), (0, 0));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the move does not fit the sampling, or the new window reaches beyond ±1,073,741,822.
    pub fn translate(&mut self, right: i32, down: i32) -> Result<()> {
        self.header().translated(right, down).map(|header| self.0.header = header)
    }

    /// Swaps left and right in every level. The data window is mirrored in the display window.
    ///
    /// # Errors
    /// If the new window does not fit the sampling, or there is no memory to copy a shared channel.
    pub fn flip_horizontally(&mut self) -> Result<()> {
        self.flip(Axis::X)
    }

    /// Swaps top and bottom in every level. The data window is mirrored in the display window.
    ///
    /// # Errors
    /// As for [`flip_horizontally`](Self::flip_horizontally).
    pub fn flip_vertically(&mut self) -> Result<()> {
        self.flip(Axis::Y)
    }

    fn flip(&mut self, axis: Axis) -> Result<()> {
        let mut flip = Flip::new(axis);
        let header = flip.prepare(&[self.header()])?;
        // Only this can fail, so it is done for all levels before any is changed.
        self.0.levels_mut().flatten().try_for_each(Channel::make_writable)?;
        self.0.levels_mut().try_for_each(|channels| flip.reverse(channels))?;
        self.0.header = header;
        Ok(())
    }

    /// Stores the layer as these tiles, and makes the levels that they call for with a box filter.
    /// Ids and their coverage are not blended: they keep one sample of each box. An environment map keeps its
    /// seam, its poles and its faces.
    ///
    /// ```
    /// use exrkit::{Image, Level, LevelMode, Rounding, Tiles};
    ///
    /// let mut image = Image::read("test-images/scene-zip.exr")?;
    /// let layer = image.layer_mut(0)?;
    /// layer.generate_levels(Tiles::new(64, 64).with_levels(LevelMode::Mip, Rounding::Down))?;
    /// assert_eq!(layer.level(Level::mip(1))?.width(), layer.width() / 2);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a channel is subsampled, a side of the tiles is 0, or there is no memory.
    pub fn generate_levels(&mut self, tiles: Tiles) -> Result<()> {
        let mut header = self.header().clone();
        header.set_tiles(Some(tiles))?;
        header.outdate_since(self.header(), None);
        *self = Self(PartData::new(header, self.channels().to_vec())).with_levels_in(Vec::new())?;
        Ok(())
    }

    /// The same with its smaller levels made anew, in the memory of these channels for each.
    pub(super) fn with_levels_in(mut self, memory: Vec<Vec<Channel>>) -> Result<Layer> {
        let mut memory = memory.into_iter();
        let levels = all_levels(self.header(), Part::from(self.clone()), |mut shrink, larger| {
            let header = shrink.prepare(&[larger.header()])?;
            whole::apply_prepared(&shrink, header, &[larger], memory.next().into_iter().collect())
        })?;
        self.0.smaller = levels[1..].iter().map(|level| level.data().channels.clone()).collect();
        Ok(self)
    }

    /// Adds a channel. The smaller [levels](Self#levels) are out of date then, since it has none.
    ///
    /// # Errors
    /// If its name is empty or taken, or it has another size.
    pub fn with_channel(&self, channel: Channel) -> Result<Self> {
        self.adding(self.channels().to_vec(), channel)
    }

    /// Replaces the channel that has this one's name, or else adds it as [`with_channel`](Self::with_channel)
    /// does. A replacement has the role of the old one, but its own type.
    ///
    /// # Errors
    /// If its name is empty, or it has another size.
    pub fn set_channel(&mut self, channel: Channel) -> Result<()> {
        let name = channel.name().clone();
        let others = self.channels().iter().filter(|old| *old.name() != name);
        let mut edited = self.adding(others.cloned().collect(), channel)?;
        if edited.channels().len() == self.channels().len() {
            edited.0.header.outdate_samples_of(name.as_bytes());
        }
        *self = edited;
        Ok(())
    }

    fn adding(&self, mut channels: Vec<Channel>, added: Channel) -> Result<Self> {
        channels.insert(channels.partition_point(|old| old.name() < added.name()), added);
        let mut header =
            self.header().with_channels(channels.iter().map(|channel| channel.info.clone()))?;
        header.follow_edit(self.header());
        Self(PartData::new(header, channels)).checked()
    }

    /// Converts every level to the types of [`Header::with_sample_type`](crate::Header::with_sample_type), so ids are left alone.
    /// Channels that do not change are shared.
    ///
    /// Samples that are too large for `f16` become infinite or, if the layer has levels or a lossy
    /// codec, ±65504. [`convert_with`](Self::convert_with) tells of them.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert(&self, sample_type: SampleType) -> Result<Self> {
        self.convert_with(sample_type, &ConvertOptions::new()).map(|(layer, _)| layer)
    }

    /// The same for only the channels that match a pattern of [`select`](Self::select).
    ///
    /// ```
    /// use exrkit::{Image, SampleType};
    ///
    /// let image = Image::read("test-images/passes.exr")?;
    /// let wide = image.layer(0)?.convert_channels(["ViewLayer.Normal", "@depth"], SampleType::F32)?;
    /// assert_eq!(wide.channel("ViewLayer.Normal.X")?.sample_type(), SampleType::F32);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a pattern matches nothing or only ids, which keep their type, or if there is no memory.
    /// [`Channel::convert`](crate::Channel::convert) converts anything.
    pub fn convert_channels(
        &self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        sample_type: SampleType,
    ) -> Result<Self> {
        let options = ConvertOptions::new().channels(patterns);
        self.convert_with(sample_type, &options).map(|(layer, _)| layer)
    }

    /// [`convert`](Self::convert) with options, and with a warning for each channel that overflows.
    ///
    /// ```
    /// use exrkit::{Channel, ConvertOptions, Layer, Rect, SampleType, f16};
    ///
    /// let sun = Layer::new(Rect::from_size(1, 1), [Channel::new("Y", 1, 1, vec![2e6f32])?])?;
    /// let (halves, warnings) = sun.convert_with(SampleType::F16, &ConvertOptions::new().clamp(true))?;
    /// assert_eq!((halves.plane::<f16>("Y")?[(0, 0)], warnings.len()), (f16::MAX, 1));
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`convert_channels`](Self::convert_channels).
    pub fn convert_with(
        &self,
        sample_type: SampleType,
        options: &ConvertOptions,
    ) -> Result<(Self, Vec<Warning>)> {
        let header = match &options.patterns {
            Some(patterns) => self.header().with_channel_types(patterns, sample_type)?,
            None => self.header().with_sample_type(sample_type),
        };
        let overflows = Overflows::new(options.clamp || header.implies_clamping());
        let mut converted = self.0.map_levels(|channels| {
            let pairs = channels.iter().zip(header.channels());
            pairs
                .map(|(channel, info)| {
                    channel.convert_counting(info.sample_type, &overflows, &Spares::default())
                })
                .collect()
        })?;
        converted.header = header;
        let mut warnings = Warnings::default();
        overflows.messages().iter().for_each(|text| warnings.advise(WarningKind::Overflow, text));
        Ok((Self(converted), warnings.list))
    }

    /// [`convert`](Self::convert) into another layer, which is replaced as a whole. Its memory is reused
    /// where it fits, whatever its types were.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert_into(&self, sample_type: SampleType, output: &mut Layer) -> Result<()> {
        let own = self.header();
        let spare = output.header();
        // An output that is being reused has the right lists already, which saves allocating them.
        let header = if own.retyped(sample_type).eq(spare.channels().iter().cloned()) {
            let mut header = own.with_channels_of(spare);
            header.outdate_since(own, Some(spare));
            header
        } else {
            own.with_sample_type(sample_type)
        };
        let overflows = Overflows::uncounted(header.implies_clamping());
        output.reuse(header.clone(), self.0.levels().count())?;
        let mut levels = self.0.levels().zip(output.0.levels_mut());
        levels.try_for_each(|(from, to)| convert_rows(from, to, header.channels(), &overflows))
    }

    /// Multiplies colours by their alpha, in every level.
    ///
    /// The header's [meanings](crate::Header::meanings) say which channels are colours, and which alpha each has.
    /// Ids and other data are left alone. A result that is too large for `f16` fares as in
    /// [`convert`](Self::convert).
    ///
    /// # Errors
    /// If no colour has an alpha, or there is no memory to copy a shared channel.
    pub fn premultiply(&mut self) -> Result<()> {
        self.grade(Factor::Alpha)
    }

    /// Divides colours by their alpha. Where that is zero, the colour is kept.
    ///
    /// # Errors
    /// As for [`premultiply`](Self::premultiply).
    pub fn unpremultiply(&mut self) -> Result<()> {
        self.grade(Factor::InverseAlpha)
    }

    /// Multiplies the colours of [`premultiply`](Self::premultiply) by two to the power of `stops`.
    ///
    /// # Errors
    /// If there is no memory to copy a shared channel.
    pub fn expose(&mut self, stops: f32) -> Result<()> {
        self.grade(Factor::Gain(stops.exp2()))
    }

    fn grade(&mut self, factor: Factor) -> Result<()> {
        let mut grade = Grade::new(factor);
        self.0.header = grade.prepare(&[self.header()])?;
        let overflows = Overflows::uncounted(self.header().implies_clamping());
        self.0.levels_mut().try_for_each(|channels| grade.change(channels, &overflows))
    }

    /// Adds the channels of another layer with the same data window, and those of its attributes that this one
    /// lacks. No pixel is copied. The result has this layer's codec and [levels](Self#levels).
    ///
    /// Layers of different views give one with `multiView`, whose channels have the views in their names.
    ///
    /// # Errors
    /// If their data windows differ; if both have a channel of the same name and view; or if they have colours
    /// of different spaces.
    pub fn merge_channels_exact(&self, other: &Layer) -> Result<Self> {
        let (own, theirs) = (self.rect(), other.rect());
        ensure!(
            own == theirs,
            Argument,
            "the other layer has the data window {theirs}, but must have {own}; \
             `translate` moves it, and `merge_channels` pads both"
        );
        let mut alike = other.clone();
        alike.header_mut().set_tiles(self.header().tiles())?;
        self.merge_channels(&alike)
    }

    /// [`merge_channels_exact`](Self::merge_channels_exact) for any data windows. **If they differ, both layers
    /// are copied and padded with zeros** to their union. If they or the levels differ, the result has one level.
    ///
    /// # Errors
    /// As for that, but of the windows only if their union is vastly larger than they are.
    pub fn merge_channels(&self, other: &Layer) -> Result<Self> {
        merge_in_memory(&[&self.clone().into(), &other.clone().into()], Clashes::Fail)
    }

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

    /// Compares headers, and the values of channels with the same name whatever their types. The
    /// tolerance does not apply to Cryptomatte ids, whose distance means nothing.
    ///
    /// # Errors
    /// If the tolerance is negative or NaN, or the union of the data windows is vastly larger than they are.
    pub fn compare(&self, other: &Layer, tolerance: f64) -> Result<Comparison> {
        Image::from(self.clone()).compare(&other.clone().into(), tolerance)
    }

    /// A layer whose one channel `Y` holds each pixel's largest difference in any common channel.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn difference(&self, other: &Layer) -> Result<Layer> {
        whole::apply(Difference::default(), &[&self.clone().into(), &other.clone().into()])
    }
}

macro_rules! bounds {
    ($type:ty, $this:ident => $view:expr) => {
        impl $type {
            /// The smallest rectangle around the pixels that `keep` accepts, grown to fit any
            /// subsampling, or `None` if there are none.
            ///
            /// `keep` gets a pixel's samples from a reused buffer. It is not asked about pixels
            /// that lie inside the bounds found so far.
            ///
            #[doc = sorted_order!()]
            ///
            /// ```
            /// let image = exrkit::Image::read("test-images/scene-zip.exr")?;
            /// let solid = image.rgba()?.bounds_where(|rgba| f32::from(rgba[3]) >= 0.5);
            /// # Ok::<(), exrkit::Error>(())
            /// ```
            pub fn bounds_where(&self, keep: impl FnMut(&[Sample]) -> bool) -> Option<Rect> {
                self.as_region().bounds_where(keep)
            }

            /// The same for the pixels in which any channel that matches a pattern of [`Layer::select`] is not
            /// zero; with no patterns, any channel. Negative zero is zero, and NaN is not. The whole name of a
            /// channel stands for that channel alone.
            ///
            /// This is vectorised, and much faster than `bounds_where`. Mind that a premultiplied
            /// pixel with zero alpha can still carry light.
            ///
            /// # Errors
            /// If a pattern matches nothing.
            pub fn nonzero_bounds(&self, patterns: &[&str]) -> Result<Option<Rect>> {
                self.bounds_above(patterns, 0.0)
            }

            /// [`nonzero_bounds`](Self::nonzero_bounds) with a [threshold](crate::CropOptions::threshold): samples
            /// that are no further from zero count as zero.
            ///
            /// # Errors
            /// If a pattern matches nothing, or the threshold is negative or NaN.
            pub fn bounds_above(&$this, patterns: &[&str], threshold: f32) -> Result<Option<Rect>> {
                bounds_above($view, patterns, threshold)
            }
        }
    };
}
bounds!(Layer, self => &self.view());
bounds!(View<'_>, self => self);
