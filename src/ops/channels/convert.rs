//! Changing the type of samples while keeping their values.
//!
//! A [`Rewrite`](crate::Rewrite) has no method for it: it converts to the types of the header that is planned.

use crate::base::error::Result;
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::format::header::{ChannelInfo, Header};
use crate::image::convert::convert_rows;
use crate::image::{Layer, Spares};
use crate::pixels::sample::SampleType;
use crate::pixels::sample::overflow::Overflows;
use crate::transfer::options::ConvertOptions;

impl Header {
    /// The same header with another type for every channel that holds values. Ids are never narrowed,
    /// and `u32` and Cryptomatte channels keep their types. What rounding makes untrue is dropped.
    pub fn with_sample_type(&self, sample_type: SampleType) -> Self {
        let mut header =
            self.with_channels(self.retyped(sample_type)).expect("only types have changed");
        header.outdate_since(self, None);
        header
    }

    fn retyped(&self, sample_type: SampleType) -> impl Iterator<Item = ChannelInfo> {
        self.channels().iter().zip(self.meanings()).map(move |(info, meaning)| {
            let widens = (info.sample_type, sample_type) == (SampleType::F16, SampleType::F32);
            let may_change =
                !meaning.role().is_id() || (widens && meaning.cryptomatte_rank().is_none());
            ChannelInfo {
                sample_type: if may_change { sample_type } else { info.sample_type },
                ..info.clone()
            }
        })
    }
}

impl Layer {
    /// Converts every level to the types of [`Header::with_sample_type`], so ids are left alone.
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

    /// The same with options, and with a warning for each channel that overflows.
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
    /// If there is no memory.
    pub fn convert_with(
        &self,
        sample_type: SampleType,
        options: &ConvertOptions,
    ) -> Result<(Self, Vec<Warning>)> {
        let header = self.header().with_sample_type(sample_type);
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

    /// [`convert`](Self::convert) into another layer, whose memory is reused where it fits, whatever
    /// its types were.
    ///
    /// # Errors
    /// If there is no memory.
    pub fn convert_into(&self, sample_type: SampleType, output: &mut Layer) -> Result<()> {
        let (own, spare) = (self.header(), output.header());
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
}
