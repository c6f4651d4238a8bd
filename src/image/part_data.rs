//! What flat and deep layers have in common: a header, and channels for each level.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::{Channel, DeepLayer, Layer, Part};
use crate::base::error::{Error, Result, ensure, error};
use crate::base::level::Level;
use crate::base::sort::sort_by;
use crate::format::header::Header;
use crate::pixels::plane::PlaneMut;
use crate::pixels::sample::Scalar;

#[derive(Clone, PartialEq)]
pub(crate) struct PartData {
    /// Lists the same channels. It may declare levels that are not there yet.
    pub header: Header,
    /// The full level.
    pub channels: Vec<Channel>,
    /// The other levels: all of them, or none.
    pub smaller: Vec<Vec<Channel>>,
}

impl PartData {
    pub fn new(header: Header, channels: Vec<Channel>) -> Self {
        Self { header, channels, smaller: Vec::new() }
    }

    pub fn levels(&self) -> impl Iterator<Item = &[Channel]> {
        [&self.channels].into_iter().chain(&self.smaller).map(Vec::as_slice)
    }

    pub fn levels_mut(&mut self) -> impl Iterator<Item = &mut Vec<Channel>> {
        [&mut self.channels].into_iter().chain(&mut self.smaller)
    }

    pub fn lacks_levels(&self) -> bool {
        self.levels().count() < self.header.levels().len()
    }

    /// The index of a level, and the same with only that one.
    pub fn level(&self, level: Level) -> Result<(usize, Self)> {
        let (index, _) = self.header.find_level(level)?;
        let channels = self.levels().nth(index).ok_or_else(|| missing_level(level))?;
        Ok((index, Self::new(self.header.for_level(level)?, channels.to_vec())))
    }

    pub fn channel(&self, name: &[u8]) -> Result<&Channel> {
        Ok(&self.channels[self.header.channel_index(name)?])
    }

    /// A channel of the full level, to be written. That outdates the others and some attributes, so
    /// they are dropped.
    pub fn plane_mut<T: Scalar>(&mut self, name: &[u8]) -> Result<PlaneMut<'_, T>> {
        let index = self.header.channel_index(name)?;
        let plane = self.channels[index].plane_mut()?;
        self.smaller.clear();
        self.header.outdate_samples_of(name);
        Ok(plane)
    }

    /// The same with the channels that `make` derives from those of each level.
    pub fn map_levels(
        &self,
        mut make: impl FnMut(&[Channel]) -> Result<Vec<Channel>>,
    ) -> Result<Self> {
        let mut levels = self.levels().map(|channels| {
            let mut channels = make(channels)?;
            sort_by(&mut channels, |a, b| a.name().cmp(b.name()));
            Ok(channels)
        });
        let channels: Result<Vec<Channel>> = levels.next().expect("there is a full level");
        let channels = channels?;
        let header =
            self.header.with_channels(channels.iter().map(|channel| channel.info.clone()))?;
        Ok(Self { header, channels, smaller: levels.collect::<Result<_>>()? })
    }

    pub fn header_mut(&mut self) -> HeaderMut<'_> {
        HeaderMut { original: self.header.clone(), data: self }
    }

    pub fn edit_header(&mut self, edit: impl FnOnce(&mut Header) -> Result<()>) -> Result<()> {
        let old = &self.header;
        let mut new = old.clone();
        edit(&mut new)?;
        let (old_window, new_window) = (old.data_window(), new.data_window());
        ensure!(
            new_window == old_window,
            Argument,
            "a header cannot turn the data window {old_window} into {new_window}; \
             that takes `crop`, `reframe` or `translate`"
        );
        ensure!(
            new.channels() == old.channels(),
            Argument,
            "a header cannot change the channels; that takes `convert`, `select`, `rename` or `set_channel`"
        );
        ensure!(
            new.is_deep() == old.is_deep(),
            Argument,
            "a header cannot make pixels deep or flat; that takes `DeepBuilder` or `flatten`"
        );
        *self.header_mut() = new;
        Ok(())
    }
}

pub(super) fn missing_level(level: Level) -> Error {
    error!(
        Argument,
        "the header declares level {level}, but the layer lacks it; generate the levels, or set tiles without them"
    )
}

/// The header of a layer, open for changes. It dereferences to [`Header`].
///
/// The channels, the data window and being deep belong to the layer: of a header that is assigned, it
/// takes all but those, **in silence**. [`edit_header`](Layer::edit_header) fails instead.
///
/// A change of the level mode or the rounding drops the smaller levels. Attributes that a change makes untrue are
/// dropped too, such as `textureformat` with the tiles.
pub struct HeaderMut<'a> {
    data: &'a mut PartData,
    original: Header,
}

impl Deref for HeaderMut<'_> {
    type Target = Header;

    fn deref(&self) -> &Header {
        &self.data.header
    }
}

impl DerefMut for HeaderMut<'_> {
    fn deref_mut(&mut self) -> &mut Header {
        &mut self.data.header
    }
}

impl Drop for HeaderMut<'_> {
    fn drop(&mut self) {
        self.data.header.restore_pixels_of(&self.original);
        self.data.header.follow_edit(&self.original);
        if !self.data.header.levels().eq(self.original.levels()) {
            self.data.smaller.clear();
        }
    }
}

impl fmt::Debug for HeaderMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.data.header.fmt(f)
    }
}

macro_rules! edit_header {
    ($type:ty, $this:ident => $data:expr) => {
        impl $type {
            /// Changes the header as [`header_mut`](Self::header_mut) does, but wholly or not at all.
            ///
            /// # Errors
            /// If `edit` fails, or changes what belongs to the pixels: the channels, the data window or being deep.
            /// The message names the call that does that.
            pub fn edit_header(
                &mut $this,
                edit: impl FnOnce(&mut Header) -> Result<()>,
            ) -> Result<()> {
                $data.edit_header(edit)
            }
        }
    };
}
edit_header!(Layer, self => self.0);
edit_header!(DeepLayer, self => self.data);
edit_header!(Part, self => self.data_mut());
