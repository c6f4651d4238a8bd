//! Choosing, naming and combining channels. These share buffers and copy no pixel.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use super::crop::common_window;
use crate::error::{Error, Result, ensure, error, listing};
use crate::image::Stack;
use crate::{
    Channel, ChannelInfo, DeepLayer, Header, Image, Layer, Part, Sample, SampleType, Text,
};

/// `*` stands for any bytes and `?` for one character.
fn glob(pattern: &[u8], name: &[u8]) -> bool {
    let (mut at, mut used, mut star) = (0, 0, None);
    while used < name.len() {
        match (pattern.get(at), star) {
            (Some(b'*'), _) => (at, star) = (at + 1, Some((at + 1, used))),
            (Some(b'?'), _) => {
                at += 1;
                used +=
                    1 + name[used + 1..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count();
            }
            (Some(&byte), _) if byte == name[used] => (at, used) = (at + 1, used + 1),
            (_, Some((after, from))) => {
                (at, used, star) = (after, from + 1, Some((after, from + 1)))
            }
            _ => return false,
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

/// Whether a channel has this name, is in this group, or fits this glob.
pub(crate) fn matches(pattern: &Text, channel: &ChannelInfo) -> bool {
    channel.split_name().0 == pattern.as_bytes()
        || glob(pattern.as_bytes(), channel.name.as_bytes())
}

/// Whether a channel has this name or is in this group.
pub(crate) fn is_called(name: &Text, channel: &ChannelInfo) -> bool {
    channel.name == *name || channel.split_name().0 == name.as_bytes()
}

/// Fails unless `test` holds for each name and at least one of the channels.
pub(crate) fn check_found<'a>(
    names: impl IntoIterator<Item = &'a Text>,
    channels: impl Iterator<Item = &'a ChannelInfo> + Clone,
    test: fn(&Text, &ChannelInfo) -> bool,
) -> Result<()> {
    match names.into_iter().find(|name| !channels.clone().any(|channel| test(name, channel))) {
        Some(name) => {
            let known = listing(channels.map(ChannelInfo::name));
            Err(error!(Argument, "{name:?} matches no channel; the channels are {known}"))
        }
        None => Ok(()),
    }
}

pub(crate) fn texts(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<Text> {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}

pub(crate) fn text_pairs(
    pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
) -> Vec<(Text, Text)> {
    pairs.into_iter().map(|(old, new)| (old.as_ref().into(), new.as_ref().into())).collect()
}

/// A new list of channels, each copied from an old one or constant.
///
/// It parses from text in which `R=B` takes `R` from `B`, `G` keeps `G`, and `A=1.0` is a constant:
///
/// ```
/// use exrkit::Shuffle;
///
/// let swap = Shuffle::new().copy("R", "B").copy("G", "G").copy("B", "R").constant("A", 1.0);
/// assert_eq!(swap, "R=B,G,B=R,A=1.0".parse()?);
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Shuffle(Vec<(Text, Pick)>);

#[derive(Clone, Debug, PartialEq)]
enum Pick {
    Channel(Text),
    Constant(f64),
}

impl Shuffle {
    /// No channels yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a channel with the samples and the type of `source`.
    pub fn copy(mut self, name: impl Into<Text>, source: impl Into<Text>) -> Self {
        self.0.push((name.into(), Pick::Channel(source.into())));
        self
    }

    /// Adds a constant channel. It has the type of the channel that it replaces; or else it is `f32`
    /// if the part has no `f16`.
    pub fn constant(mut self, name: impl Into<Text>, value: f64) -> Self {
        self.0.push((name.into(), Pick::Constant(value)));
        self
    }

    /// Fails unless the part has every channel that is copied.
    pub(crate) fn check(&self, header: &Header) -> Result<()> {
        self.0.iter().try_for_each(|(_, pick)| match pick {
            Pick::Channel(source) => header.channel_index(source.as_bytes()).map(drop),
            Pick::Constant(_) => Ok(()),
        })
    }
}

impl FromStr for Shuffle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split(',').try_fold(Self::new(), |shuffle, item| {
            let (name, source) = item.split_once('=').unwrap_or((item, item));
            let (name, source) = (name.trim(), source.trim());
            ensure!(
                !name.is_empty() && !source.is_empty(),
                Argument,
                "{item:?} is not NAME, NAME=CHANNEL or NAME=NUMBER"
            );
            Ok(match source.parse() {
                Ok(value) if item.contains('=') => shuffle.constant(name, value),
                _ => shuffle.copy(name, source),
            })
        })
    }
}

impl Stack {
    /// Keeps the channels that a pattern matches, or those that none does.
    fn filter(&self, patterns: &[Text], keep: bool) -> Result<Self> {
        let kept = |channel: &&Channel| {
            patterns.iter().any(|pattern| matches(pattern, channel.info())) == keep
        };
        self.map_levels(|_, channels| Ok(channels.iter().filter(kept).cloned().collect()))
    }

    pub(crate) fn rename(&self, pairs: &[(Text, Text)]) -> Result<Self> {
        let names: HashMap<&[u8], &Text> =
            pairs.iter().map(|(old, new)| (old.as_bytes(), new)).collect();
        ensure!(names.len() == pairs.len(), Argument, "a name is renamed twice");
        let rename = |channel: &Channel| {
            let (group, base) = channel.info.split_name();
            let name = match (names.get(channel.name().as_bytes()), names.get(group)) {
                (Some(&name), _) => name.clone(),
                (_, Some(&group)) => in_group(group, base),
                _ => channel.name().clone(),
            };
            channel.clone().with_name(name)
        };
        self.map_levels(|_, channels| Ok(channels.iter().map(rename).collect()))
    }

    /// A constant channel for a level.
    fn constant(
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

    fn shuffle(&self, shuffle: &Shuffle) -> Result<Self> {
        let any_half = self.channels.iter().any(|channel| channel.sample_type() == SampleType::F16);
        let usual = if any_half { SampleType::F16 } else { SampleType::F32 };
        self.map_levels(|level, channels| {
            let pick = |(name, pick): &(Text, Pick)| match *pick {
                Pick::Channel(ref source) => Ok(channels
                    [self.header.channel_index(source.as_bytes())?]
                .clone()
                .with_name(name)),
                Pick::Constant(value) => {
                    let value =
                        match self.channel(name.as_bytes()).map_or(usual, Channel::sample_type) {
                            SampleType::U32 => Sample::U32(value as u32),
                            SampleType::F16 => Sample::F16(crate::f16::from_f64(value)),
                            SampleType::F32 => Sample::F32(value as f32),
                        };
                    self.constant(level, channels, name, value)
                }
            };
            shuffle.0.iter().map(pick).collect()
        })
    }
}

fn in_group(group: &Text, name: &[u8]) -> Text {
    if *group == "" { name.into() } else { [group.as_bytes(), b".", name].concat().into() }
}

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
            /// names without a dot is `""`.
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

    /// Adds the channels of another layer. If their windows or levels differ, the result has one
    /// level and the union of the windows, and a layer that is smaller is copied and padded.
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
            return first.0.map_levels(|index, _| Ok(level(index).collect())).map(Self);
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
    /// One layer with the channels of all parts and the attributes of the first; see
    /// [`Layer::merge_channels`]. A part whose names clash with earlier ones becomes a group of its name.
    ///
    /// # Errors
    /// If there is no part or a deep one, or names clash all the same.
    pub fn merge_parts(&self) -> Result<Layer> {
        let (mut layers, mut taken) = (Vec::new(), HashSet::new());
        for index in 0..self.parts().len().max(1) {
            let mut layer = self.layer(index)?.clone();
            if layer.channels().iter().any(|channel| taken.contains(channel.name())) {
                let group = layer.header().name().unwrap_or_else(|| format!("part{index}").into());
                let grouped = |channel: &Channel| {
                    channel.clone().with_name(in_group(&group, channel.name().as_bytes()))
                };
                layer.0 =
                    layer.0.map_levels(|_, channels| Ok(channels.iter().map(grouped).collect()))?;
            }
            taken.extend(layer.channels().iter().map(|channel| channel.name().clone()));
            layers.push(layer);
        }
        let mut merged = Layer::merge_all(&layers)?;
        // Cryptomatte channels are useless without the attributes of the part that they came from.
        for attribute in layers[1..].iter().flat_map(|layer| layer.header().attributes()) {
            if attribute.name().as_bytes().starts_with(b"cryptomatte/") {
                merged.0.header.set(attribute.name(), attribute.value())?;
            }
        }
        if layers.len() > 1 {
            merged.0.header.remove("name")?;
        }
        Ok(merged)
    }
}

#[cfg(test)]
mod tests {
    use super::glob;

    #[test]
    fn globs_backtrack_and_count_characters() {
        let cases = [
            ("*.R", "a.b.R", true),
            ("*.R", "a.Red", false),
            ("a*b*c", "abxbxc", true),
            ("gr?ße", "größe", true),
            ("?", "", false),
            ("**", "", true),
            ("R", "RY", false),
        ];
        for (pattern, name, expected) in cases {
            assert_eq!(glob(pattern.as_bytes(), name.as_bytes()), expected, "{pattern} on {name}");
        }
    }
}
