//! Changing the type of samples while keeping their values.

use super::fill_rows;
use crate::error::Result;
use crate::sample::rows::convert;
use crate::simd::Cpu;
use crate::{Channel, ChannelInfo, Header, Layer, SampleType};

fn convert_rows(from: &[Channel], to: &mut [Channel], types: &[ChannelInfo]) -> Result<()> {
    fill_rows(to, |at, y, row| {
        convert(Cpu::new(), from[at].sample_type(), from[at].row(y), types[at].sample_type, row)
    })
}

impl Channel {
    /// The same **values** as another type, rounded as [`Sample`](crate::Sample) describes.
    /// [`reinterpret`](Self::reinterpret) keeps bits. If it has that type, the buffer is shared.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert(&self, sample_type: SampleType) -> Result<Self> {
        if sample_type == self.sample_type() {
            return Ok(self.clone());
        }
        let info = [ChannelInfo { sample_type, ..self.info.clone() }];
        let mut converted = [Self::zeroed(info[0].clone(), self.width(), self.height())?];
        convert_rows(std::slice::from_ref(self), &mut converted, &info)?;
        let [converted] = converted;
        Ok(converted)
    }
}

impl Header {
    /// The same header with another type for every channel that holds values. Those that hold ids
    /// keep theirs: `u32` channels, and the Cryptomatte channels that the attributes name.
    pub fn with_sample_type(&self, sample_type: SampleType) -> Self {
        self.with_channels(self.retyped(sample_type)).expect("only types have changed")
    }

    fn retyped(&self, sample_type: SampleType) -> impl Iterator<Item = ChannelInfo> {
        self.channels().iter().zip(self.id_channels()).map(move |(info, keeps)| ChannelInfo {
            sample_type: if keeps { info.sample_type } else { sample_type },
            ..info.clone()
        })
    }
}

impl Layer {
    /// Converts every level to the types of [`Header::with_sample_type`], so ids are left alone.
    /// Channels that do not change are shared.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert(&self, sample_type: SampleType) -> Result<Self> {
        let header = self.header().with_sample_type(sample_type);
        let converted = self.0.map_levels(|_, channels| {
            channels
                .iter()
                .zip(header.channels())
                .map(|(channel, info)| channel.convert(info.sample_type))
                .collect()
        });
        converted.map(Self)
    }

    /// The same into another layer, whose memory is reused where it fits, whatever its types were.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert_into(&self, sample_type: SampleType, output: &mut Layer) -> Result<()> {
        // An output that is being reused has the right list already, which saves allocating one.
        let header =
            match self.header().retyped(sample_type).eq(output.header().channels().iter().cloned())
            {
                true => self.header().with_channels_of(output.header()),
                false => self.header().with_sample_type(sample_type),
            };
        output.reuse(header.clone(), self.0.levels().count())?;
        self.0
            .levels()
            .zip(output.0.levels_mut())
            .try_for_each(|(from, to)| convert_rows(from, to, header.channels()))
    }
}
