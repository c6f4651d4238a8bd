//! Making a new list of channels from old ones and constants.

use std::str::FromStr;

use crate::base::error::{Error, Result, ensure};
use crate::base::text::Text;
use crate::format::header::Header;
use crate::image::{Channel, PartData};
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

impl PartData {
    pub(crate) fn shuffle(&self, shuffle: &Shuffle) -> Result<Self> {
        let any_half = self.channels.iter().any(|channel| channel.sample_type() == SampleType::F16);
        let usual = if any_half { SampleType::F16 } else { SampleType::F32 };
        let mut new = self.map_levels(|level, channels| {
            let pick = |(name, pick): &(Text, Pick)| match *pick {
                Pick::Channel(ref source) => Ok(channels
                    [self.header.channel_index(source.as_bytes())?]
                .clone()
                .with_name(name)),
                Pick::Constant(value) => {
                    let half = half::f16::from_f64(value);
                    let value =
                        match self.channel(name.as_bytes()).map_or(usual, Channel::sample_type) {
                            SampleType::U32 => Sample::U32(value as u32),
                            SampleType::F16 if half.is_finite() == value.is_finite() => {
                                Sample::F16(half)
                            }
                            _ => Sample::F32(value as f32),
                        };
                    self.constant(level, channels, name, value)
                }
            };
            shuffle.0.iter().map(pick).collect()
        })?;
        let mut sources = vec![None; shuffle.0.len()];
        for (name, pick) in &shuffle.0 {
            if let Pick::Channel(source) = pick {
                let at = new.header.channel_index(name.as_bytes())?;
                sources[at] = self.header.find_channel(source.as_bytes());
            }
        }
        new.header.follow_channels(&self.header, &sources);
        Ok(new)
    }
}
