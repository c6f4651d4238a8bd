//! Making a new list of channels from old ones and constants.

use std::str::FromStr;

use half::f16;

use super::arrange::{Arrange, Copied};
use crate::base::error::{Error, Result, ensure};
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::pipeline::Rewrite;
use crate::pixels::sample::{Sample, SampleType};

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
    /// if the part has no `f16`. A value that is too large for `f16` makes it `f32` too.
    pub fn constant(mut self, name: impl Into<Text>, value: f64) -> Self {
        self.0.push((name.into(), Pick::Constant(value)));
        self
    }

    /// The operation that does it to a part with this header.
    pub(crate) fn arranging(&self, old: &Header) -> Result<Arrange> {
        let has_halves =
            old.channels().iter().any(|channel| channel.sample_type == SampleType::F16);
        let usual_type = if has_halves { SampleType::F16 } else { SampleType::F32 };
        let mut channels = Vec::new();
        let mut copies = Vec::new();
        let mut constants = Vec::new();
        for (name, pick) in &self.0 {
            match pick {
                Pick::Channel(source) => {
                    let info = &old.channels()[old.channel_index(source.as_bytes())?];
                    channels.push(ChannelInfo { name: name.clone(), ..*info });
                    copies.push(Copied { name: name.clone(), source: source.clone() });
                }
                Pick::Constant(value) => {
                    let replaced = old.find_channel(name.as_bytes()).map(|at| &old.channels()[at]);
                    let preferred = replaced.map_or(usual_type, ChannelInfo::sample_type);
                    let value = typed_constant(name, *value, preferred)?;
                    channels.push(ChannelInfo::new(name, value.sample_type()));
                    constants.push((name.clone(), value));
                }
            }
        }
        let mut header = old.with_channels(channels)?;
        let mut sources = vec![None; self.0.len()];
        for Copied { name, source } in &copies {
            sources[header.channel_index(name.as_bytes())?] = old.find_channel(source.as_bytes());
        }
        header.follow_channels(old, &sources);
        Ok(Arrange { header, copies: vec![copies], constants })
    }

    /// Fails unless the part has every channel that is copied.
    fn check(&self, header: &Header) -> Result<()> {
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

impl Rewrite<'_> {
    /// Applies [`Layer::shuffle`](crate::Layer::shuffle) to the parts that have all its sources.
    ///
    /// # Errors
    /// If no part has, or a new name is empty or repeated.
    pub fn shuffle(&mut self, shuffle: &Shuffle) -> Result<()> {
        self.headers().map(|header| shuffle.check(header)).reduce(Result::or).unwrap_or(Ok(()))?;
        self.update(|part| match shuffle.check(&part.recipe.header) {
            Ok(()) => part.push(shuffle.arranging(&part.recipe.header)?, &[]),
            Err(_) => Ok(()),
        })
    }
}

/// A channel's constant in the type that is preferred for it, or as `f32` if `f16` cannot hold it.
pub(crate) fn typed_constant(name: &Text, value: f64, preferred: SampleType) -> Result<Sample> {
    let half = f16::from_f64(value);
    Ok(match preferred {
        SampleType::U32 => {
            let whole = value as u32;
            let fits = f64::from(whole) == value;
            ensure!(fits, Argument, "channel {name:?} holds u32, but {value} is no such number");
            Sample::U32(whole)
        }
        SampleType::F16 if half.is_finite() == value.is_finite() => Sample::F16(half),
        _ => Sample::F32(value as f32),
    })
}
