//! Cropping and merging deep layers, which moves runs of samples and changes none.

use crate::base::error::{Result, ensure, listing};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::format::header::meaning::{Change, check_one_space};
use crate::image::DeepLayer;
use crate::image::gather::{DeepRegion, concatenate};
use crate::ops::geometry::crop::{check_crop, common_window};
use crate::ops::measure::bounds::{End, search};
use crate::pixels::sample::SampleType;

/// The smallest rectangle around the pixels of `rect` that `occupied(index)` accepts.
pub(crate) fn occupied_bounds(rect: Rect, occupied: impl Fn(usize) -> bool) -> Option<Rect> {
    let (xs, ys) = search(rect.width(), 0..rect.height(), |y, mut xs, end| {
        let occupied = |x: &usize| occupied(y * rect.width() + x);
        if end == End::Left { xs.find(occupied) } else { xs.rfind(occupied) }
    })?;
    Some(rect.part(xs, ys))
}

impl DeepLayer {
    fn as_region(&self) -> DeepRegion<'_> {
        DeepRegion { rect: self.rect(), offsets: self.offsets(), channels: self.channels() }
    }

    /// The smallest rectangle around the pixels that have samples, or `None` if none has.
    pub fn sample_bounds(&self) -> Option<Rect> {
        occupied_bounds(self.rect(), |pixel| self.offsets()[pixel] < self.offsets()[pixel + 1])
    }

    /// A copy of a rectangle, with one level.
    ///
    /// # Errors
    /// If the rectangle is empty or leaves the data window.
    pub fn crop(&self, rect: Rect) -> Result<Self> {
        check_crop(self.header(), rect).and_then(|()| self.reframe(rect))
    }

    /// Like [`crop`](Self::crop) for any window: pixels that the layer lacks have no samples.
    ///
    /// # Errors
    /// If the window is empty.
    pub fn reframe(&self, window: Rect) -> Result<Self> {
        let mut header = self.header().for_cut(window)?;
        header.outdate_since(self.header(), None);
        concatenate(header, &[self.as_region()])
    }

    /// The deep merge: each pixel in the union of the windows gets this layer's samples and then the
    /// other's. The result has this layer's attributes, the names of both layers' ids and the wider type
    /// of each channel. It is not [tidy](Self::tidy).
    ///
    /// If only one of them has `ZBack`, the other's samples are points.
    ///
    /// # Errors
    /// If their channels' names differ otherwise, a channel is `u32` in one only, their colour spaces
    /// differ, or their ID manifests name one id differently.
    pub fn merge(&self, other: &DeepLayer) -> Result<Self> {
        let (own, other) = (self.with_back_like(other)?, other.with_back_like(self)?);
        check_one_space([own.header(), other.header()])?;
        let names = |layer: &DeepLayer| {
            layer.channels().iter().map(|channel| channel.name().clone()).collect::<Vec<_>>()
        };
        ensure!(
            names(&own) == names(&other),
            Argument,
            "deep layers need the same channels to merge, but one has {} and the other {}",
            listing(names(&own)),
            listing(names(&other))
        );
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for (a, b) in own.channels().iter().zip(other.channels()) {
            let (name, types) = (a.name(), [a.sample_type(), b.sample_type()]);
            let [first, second] = types;
            ensure!(
                first == second || !types.contains(&SampleType::U32),
                Argument,
                "channel {name:?} is {first} in one layer and {second} in the other, but ids cannot be converted"
            );
            let wider = if first == second { first } else { SampleType::F32 };
            ours.push(a.convert(wider)?);
            theirs.push(b.convert(wider)?);
        }
        let window = common_window([own.header(), other.header()])?;
        let channels = ours.iter().map(|channel| channel.info().clone());
        let mut header = own.header().with_channels(channels)?.for_cut(window)?;
        header.outdate_since(own.header(), None);
        for change in [Change::Values, Change::Depths, Change::SampleCounts] {
            header.outdate(change);
        }
        header.merge_ids(&[other.header()])?;
        // Samples of two eyes make the view of neither.
        if other.header().get("view").is_some_and(|view| Some(view) != header.get("view")) {
            header.remove("view")?;
        }
        let (own, other) = (own.as_region(), other.as_region());
        concatenate(
            header,
            &[DeepRegion { channels: &ours, ..own }, DeepRegion { channels: &theirs, ..other }],
        )
    }

    /// The full level, with a `ZBack` equal to `Z` if only the other layer has one.
    fn with_back_like(&self, other: &DeepLayer) -> Result<Self> {
        let mut layer = self.level(Level::FULL)?;
        if let (Ok(front), Err(_), Ok(_)) =
            (self.data.channel(b"Z"), self.data.channel(b"ZBack"), other.data.channel(b"ZBack"))
        {
            layer.data = layer.data.extended(|_, _| Ok(front.clone().with_name("ZBack")))?;
        }
        Ok(layer)
    }
}
