//! Choosing, naming and adding channels. These share buffers and copy no pixel.

use std::collections::HashMap;

use super::patterns::{check_found, is_called, matches, matches_any, text_pairs, texts};
use crate::error::{Result, ensure};
use crate::image::Stack;
use crate::{Channel, ChannelInfo, DeepLayer, Layer, Part, Sample, Shuffle, Text};

impl Stack {
    /// Keeps the channels that a pattern matches, or those that none does.
    pub(super) fn filter(&self, patterns: &[Text], keep: bool) -> Result<Self> {
        let kept = |channel: &&Channel| matches_any(patterns, channel.info()) == keep;
        self.map_levels(|_, channels| Ok(channels.iter().filter(kept).cloned().collect()))
    }

    pub(crate) fn rename(&self, pairs: &[(Text, Text)]) -> Result<Self> {
        let names: HashMap<&[u8], &Text> =
            pairs.iter().map(|(old, new)| (old.as_bytes(), new)).collect();
        ensure!(names.len() == pairs.len(), Argument, "a name is renamed twice");
        self.rename_each(|channel| {
            let (group, base) = channel.split_name();
            match (names.get(channel.name.as_bytes()), names.get(group)) {
                (Some(&name), _) => name.clone(),
                (_, Some(&group)) => in_group(group, base),
                _ => channel.name.clone(),
            }
        })
    }

    /// The attributes that speak of the channels follow.
    pub(super) fn rename_each(&self, name: impl Fn(&ChannelInfo) -> Text) -> Result<Self> {
        let rename = |channel: &Channel| channel.clone().with_name(name(channel.info()));
        let mut new = self.map_levels(|_, channels| Ok(channels.iter().map(rename).collect()))?;
        for channel in self.header.channels().iter().filter(|channel| name(channel) != channel.name)
        {
            new.header.samples_replaced(name(channel).as_bytes());
        }
        new.header.rename_ids(&self.header, name).map(|()| new)
    }

    /// A constant channel for a level.
    pub(super) fn constant(
        &self,
        level: usize,
        channels: &[Channel],
        name: &Text,
        value: Sample,
    ) -> Result<Channel> {
        let (_, window) =
            self.header.levels().nth(level).expect("the header has the stack's levels");
        let (width, height) = if self.header.is_deep() {
            (channels[0].width(), 1)
        } else {
            (window.width(), window.height())
        };
        Channel::constant(name, width, height, value)
    }
}

pub(super) fn in_group(group: &Text, name: &[u8]) -> Text {
    if *group == "" { name.into() } else { [group.as_bytes(), b".", name].concat().into() }
}

macro_rules! channel_operations {
    ($type:ty, |$this:ident| $stack:expr) => {
        impl $type {
            pub(crate) fn restacked(
                &self,
                make: impl FnOnce(&Stack) -> Result<Stack>,
            ) -> Result<Self> {
                let mut result = self.clone();
                let $this = &mut result;
                let stack: &mut Stack = $stack;
                *stack = make(stack)?;
                Ok(result)
            }

            /// The channels that match a pattern: a name, a group's name, or a glob with `*` and `?`.
            ///
            /// # Errors
            /// If a pattern matches nothing. The message lists the channels.
            pub fn select(
                &self,
                patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
            ) -> Result<Self> {
                let patterns = texts(patterns);
                check_found(&patterns, self.header().channels().iter(), matches)?;
                self.restacked(|stack| stack.filter(&patterns, true))
            }

            /// The channels that [`select`](Self::select) would leave out.
            ///
            /// # Errors
            /// If a pattern matches nothing, or no channel is left.
            pub fn without(
                &self,
                patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
            ) -> Result<Self> {
                let patterns = texts(patterns);
                check_found(&patterns, self.header().channels().iter(), matches)?;
                self.restacked(|stack| stack.filter(&patterns, false))
            }

            /// Renames channels or whole groups, all at once, so that two can swap. The group of
            /// names without a dot is `""`. The ID manifest follows, as does a Cryptomatte set whose
            /// groups all get one new name.
            ///
            /// # Errors
            /// If an old name does not exist, or a new one is empty or taken.
            pub fn rename(
                &self,
                pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
            ) -> Result<Self> {
                let pairs = text_pairs(pairs);
                check_found(
                    pairs.iter().map(|(old, _)| old),
                    self.header().channels().iter(),
                    is_called,
                )?;
                self.restacked(|stack| stack.rename(&pairs))
            }

            /// Exactly the channels that the shuffle lists.
            ///
            /// # Errors
            /// If a source does not exist, or a new name is empty or repeated.
            pub fn shuffle(&self, shuffle: &Shuffle) -> Result<Self> {
                self.restacked(|stack| stack.shuffle(shuffle))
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
                self.restacked(|stack| {
                    stack.map_levels(|level, old| {
                        Ok([old, &[stack.constant(level, old, &name, value)?]].concat())
                    })
                })
            }
        }
    };
}
channel_operations!(Layer, |this| &mut this.0);
channel_operations!(DeepLayer, |this| &mut this.stack);
channel_operations!(Part, |this| this.stack_mut());

impl Layer {
    /// Adds a channel. Any smaller levels are dropped, since it has none.
    ///
    /// # Errors
    /// If its name is empty or taken, or it has another size.
    pub fn with_channel(&self, channel: Channel) -> Result<Self> {
        let full = Stack::new(self.header().for_cut(self.rect())?, self.channels().to_vec());
        Self(full.map_levels(|_, old| Ok([old, std::slice::from_ref(&channel)].concat()))?)
            .checked()
    }
}
