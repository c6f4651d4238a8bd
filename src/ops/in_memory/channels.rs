//! Choosing, naming and adding channels, alike for flat and deep layers. No pixel is copied.

use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::image::{DeepLayer, Layer, Part};
use crate::ops::channels::arrange::{Arrange, Copied};
use crate::ops::channels::patterns::Patterns;
use crate::ops::channels::rename::Renaming;
use crate::ops::channels::shuffle::{Shuffle, typed_constant};
use crate::pipeline::whole;
use crate::pixels::sample::Sample;

/// Keeps the channels that a pattern matches, or those that none does.
fn filtering(
    header: &Header,
    patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
    keep: bool,
) -> Result<Arrange> {
    let kept = Patterns::new(patterns, [header])?.channels(header, keep);
    Ok(Arrange::regrouping(header, header.keeping(kept)?))
}

/// Adds a constant, which `added` describes, to some channels of a part.
fn adding_constant(
    old: &Header,
    mut kept: Vec<ChannelInfo>,
    added: ChannelInfo,
    value: Sample,
) -> Result<Arrange> {
    let copied = |info: &ChannelInfo| Copied { name: info.name.clone(), source: info.name.clone() };
    let copies = vec![kept.iter().map(copied).collect()];
    let constants = vec![(added.name.clone(), value)];
    kept.push(added);
    let mut header = old.with_channels(kept)?;
    header.follow_edit(old);
    Ok(Arrange { header, copies, constants })
}

fn with_new_constant(old: &Header, name: Text, value: Sample) -> Result<Arrange> {
    adding_constant(
        old,
        old.channels().to_vec(),
        ChannelInfo::new(name, value.sample_type()),
        value,
    )
}

fn setting_constant(old: &Header, name: Text, value: Sample) -> Result<Arrange> {
    let Some(at) = old.find_channel(name.as_bytes()) else {
        return with_new_constant(old, name, value);
    };
    let mut kept = old.channels().to_vec();
    let replaced = kept.remove(at);
    let number = if let Sample::U32(whole) = value { whole.into() } else { value.to_f32().into() };
    let value = typed_constant(&name, number, replaced.sample_type)?;
    let added = ChannelInfo { sample_type: value.sample_type(), ..replaced };
    let mut arrange = adding_constant(old, kept, added, value)?;
    arrange.header.outdate_samples_of(name.as_bytes());
    Ok(arrange)
}

macro_rules! channel_operations {
    ($type:ty) => {
        impl $type {
            fn arranged(&self, arrange: Arrange) -> Result<Self> {
                whole::apply(arrange, &[&self.clone().into()])
            }

            /// The channels that match a pattern: a name, a group's name, a glob with `*` and `?`, or one of
            /// the roles `@colour` (with its alpha), `@ids`, `@data`, `@alpha` and `@depth`. A name that matches
            /// nothing as it stands is tried in every view, and then as a parent group, such as `ViewLayer`. If that
            /// has channels of its own, it stands for those alone, and `ViewLayer.*` for all.
            ///
            /// # Errors
            /// If a pattern matches nothing. The message lists the channels.
            pub fn select(
                &self,
                patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
            ) -> Result<Self> {
                self.arranged(filtering(self.header(), patterns, true)?)
            }

            /// The channels that [`select`](Self::select) would leave out.
            ///
            /// # Errors
            /// If a pattern matches nothing, or no channel is left.
            pub fn without(
                &self,
                patterns: impl IntoIterator<Item = impl AsRef<[u8]>>,
            ) -> Result<Self> {
                self.arranged(filtering(self.header(), patterns, false)?)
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
                self.arranged(Arrange::regrouping(self.header(), renamed))
            }

            /// Exactly the channels that the shuffle lists. What the attributes say of ids and views follows
            /// the channels that are copied.
            ///
            /// # Errors
            /// If a source does not exist, or a new name is empty or repeated.
            pub fn shuffle(&self, shuffle: &Shuffle) -> Result<Self> {
                self.arranged(shuffle.arranging(self.header())?)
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
                self.arranged(with_new_constant(self.header(), name.into(), value.into())?)
            }

            /// Gives a channel one value everywhere, or else adds it as [`with_constant`](Self::with_constant)
            /// does. The value is rounded to the channel's type, which becomes `f32` if it is too large for `f16`.
            ///
            /// # Errors
            /// If the name is empty, or the channel holds `u32` and the value is no such number.
            pub fn set_constant(
                &mut self,
                name: impl Into<Text>,
                value: impl Into<Sample>,
            ) -> Result<()> {
                *self =
                    self.arranged(setting_constant(self.header(), name.into(), value.into())?)?;
                Ok(())
            }
        }
    };
}
channel_operations!(Layer);
channel_operations!(DeepLayer);
channel_operations!(Part);
