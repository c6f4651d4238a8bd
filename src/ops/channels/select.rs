//! Choosing, naming and adding channels. These share buffers and copy no pixel.

use super::patterns::Patterns;
use super::rename::Renaming;
use crate::base::error::Result;
use crate::base::level::Level;
use crate::base::text::Text;
use crate::image::{Channel, DeepLayer, Layer, Part, PartData};
use crate::ops::Shuffle;
use crate::pixels::sample::Sample;

impl PartData {
    /// Keeps the channels that a pattern matches, or those that none does.
    fn filter(
        &self,
        patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
        keep: bool,
    ) -> Result<Self> {
        let kept = Patterns::new(patterns, [&self.header])?.channels(&self.header, keep);
        Ok(self.regrouped(self.header.keeping(kept)?))
    }

    /// Adds to each level the channel that `make` gives for it.
    pub(crate) fn extended(
        &self,
        make: impl Fn(usize, &[Channel]) -> Result<Channel>,
    ) -> Result<Self> {
        let mut new = self.map_levels(|level, old| Ok([old, &[make(level, old)?]].concat()))?;
        new.header.follow_edit(&self.header);
        Ok(new)
    }

    /// A constant channel for a level.
    pub(crate) fn constant(
        &self,
        level: usize,
        channels: &[Channel],
        name: &Text,
        value: Sample,
    ) -> Result<Channel> {
        let (_, window) =
            self.header.levels().nth(level).expect("the header has the data's levels");
        let (width, height) = if self.header.is_deep() {
            (channels[0].width(), 1)
        } else {
            (window.width(), window.height())
        };
        Channel::constant(name, width, height, value)
    }
}

macro_rules! channel_operations {
    ($type:ty, |$this:ident| $data:expr) => {
        impl $type {
            pub(crate) fn with_data(
                &self,
                make: impl FnOnce(&PartData) -> Result<PartData>,
            ) -> Result<Self> {
                let mut result = self.clone();
                let $this = &mut result;
                let data: &mut PartData = $data;
                *data = make(data)?;
                Ok(result)
            }

            /// The channels that match a pattern: a name, a group's name, a glob with `*` and `?`, or one of
            /// the roles `@colour` (with its alpha), `@ids`, `@data`, `@alpha` and `@depth`. A name that matches
            /// nothing as it stands is tried in every view.
            ///
            /// # Errors
            /// If a pattern matches nothing. The message lists the channels.
            pub fn select(
                &self,
                patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
            ) -> Result<Self> {
                self.with_data(|data| data.filter(patterns, true))
            }

            /// The channels that [`select`](Self::select) would leave out.
            ///
            /// # Errors
            /// If a pattern matches nothing, or no channel is left.
            pub fn without(
                &self,
                patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
            ) -> Result<Self> {
                self.with_data(|data| data.filter(patterns, false))
            }

            /// Renames channels or whole groups, all at once, so that two can swap. The group of
            /// names without a dot is `""`. Wildcards in a new name stand for what those in the old one
            /// matched: `("ViewLayer.*", "*")`.
            ///
            /// Cryptomatte sets and the ID manifest follow their channels, and channels keep their views.
            ///
            /// # Errors
            /// If an old name does not exist, or a new one is empty or taken.
            pub fn rename(
                &self,
                pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
            ) -> Result<Self> {
                let renamed = Renaming::new(pairs, [self.header()])?.apply_to(self.header())?;
                self.with_data(|data| Ok(data.regrouped(renamed)))
            }

            /// Exactly the channels that the shuffle lists. What the attributes say of ids and views follows
            /// the channels that are copied.
            ///
            /// # Errors
            /// If a source does not exist, or a new name is empty or repeated.
            pub fn shuffle(&self, shuffle: &Shuffle) -> Result<Self> {
                self.with_data(|data| data.shuffle(shuffle))
            }

            /// Adds a channel with one value, and that value's type.
            ///
            /// # Errors
            /// If the name is empty or taken.
            pub fn with_constant(
                &self,
                name: impl Into<Text>,
                value: impl Into<Sample>,
            ) -> Result<Self> {
                let (name, value) = (name.into(), value.into());
                self.with_data(|data| {
                    data.extended(|level, old| data.constant(level, old, &name, value))
                })
            }
        }
    };
}
channel_operations!(Layer, |this| &mut this.0);
channel_operations!(DeepLayer, |this| &mut this.data);
channel_operations!(Part, |this| this.data_mut());

impl Layer {
    /// Adds a channel. Any smaller levels are dropped, since it has none.
    ///
    /// # Errors
    /// If its name is empty or taken, or it has another size.
    pub fn with_channel(&self, channel: Channel) -> Result<Self> {
        Self(self.level(Level::FULL)?.0.extended(|_, _| Ok(channel.clone()))?).checked()
    }
}
