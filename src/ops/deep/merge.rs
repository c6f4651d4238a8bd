//! The deep merge, which moves runs of samples and changes none.

use crate::base::error::{Result, ensure, listing};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::format::header::meaning::{Change, check_one_space};
use crate::format::header::{ChannelInfo, Header};
use crate::image::assemble::{BandRef, concatenate};
use crate::ops::geometry::crop::common_window;
use crate::pipeline::{Inputs, Operation, Output, Rewrite};
use crate::pixels::sample::SampleType;

#[derive(Clone, Default)]
pub(crate) struct DeepMerge {
    /// Those of the two inputs.
    windows: [Rect; 2],
}

/// The header of a part's full level, with a `ZBack` like its `Z` if only the other has one.
fn with_back_like(own: &Header, other: &Header) -> Result<Header> {
    let full = own.for_level(Level::FULL)?;
    let (Some(front), None, Some(_)) =
        (own.find_channel(b"Z"), own.find_channel(b"ZBack"), other.find_channel(b"ZBack"))
    else {
        return Ok(full);
    };
    let back = ChannelInfo { name: "ZBack".into(), ..own.channels()[front] };
    let mut header = full.with_channels([own.channels(), &[back]].concat())?;
    header.follow_edit(&full);
    Ok(header)
}

fn wider(own: &ChannelInfo, other: &ChannelInfo) -> Result<ChannelInfo> {
    let (first, second) = (own.sample_type, other.sample_type);
    ensure!(
        first == second || ![first, second].contains(&SampleType::U32),
        Argument,
        "channel {:?} is {first} in one layer and {second} in the other, but ids cannot be converted",
        own.name
    );
    Ok(ChannelInfo {
        sample_type: if first == second { first } else { SampleType::F32 },
        ..own.clone()
    })
}

impl Operation for DeepMerge {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        ensure!(
            inputs.iter().all(|input| input.is_deep()),
            Argument,
            "only deep parts have samples to merge"
        );
        self.windows = [0, 1].map(|input| inputs[input].data_window());
        let own = with_back_like(inputs[0], inputs[1])?;
        let other = with_back_like(inputs[1], inputs[0])?;
        check_one_space([&own, &other])?;
        ensure!(
            own.channel_names() == other.channel_names(),
            Argument,
            "deep layers need the same channels to merge, but one has {} and the other {}",
            listing(own.channel_names()),
            listing(other.channel_names())
        );
        let channels =
            own.channels().iter().zip(other.channels()).map(|(own, other)| wider(own, other));
        let channels = channels.collect::<Result<Vec<_>>>()?;
        let mut header = own.with_channels(channels)?.for_cut(common_window([&own, &other])?)?;
        header.outdate_since(&own, None);
        for change in [Change::Values, Change::Depths, Change::SampleCounts] {
            header.outdate(change);
        }
        header.merge_ids(&[&other])?;
        // Samples of two eyes make the view of neither.
        if other.get("view").is_some_and(|view| Some(view) != header.get("view")) {
            header.remove("view")?;
        }
        Ok(header)
    }

    fn needed_rect(&self, input: usize, band: Rect) -> Rect {
        band.intersection(self.windows[input]).unwrap_or_default()
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        let mut sides = Vec::new();
        // An input that has no pixel in the band is not read.
        for input in (0..2).filter(|&input| inputs.has(input)) {
            let band = inputs.part(input)?.as_band();
            let as_merged = |info: &ChannelInfo| {
                // The one channel that an input can lack is `ZBack`.
                let own = band.channel(info.name.as_bytes()).or_else(|_| band.channel(b"Z"))?;
                Ok(own.convert(info.sample_type)?.with_name(&info.name))
            };
            let channels = output.header().channels().iter().map(as_merged);
            sides.push((band, channels.collect::<Result<Vec<_>>>()?));
        }
        let bands: Vec<_> =
            sides.iter().map(|(band, channels)| BandRef { channels, ..*band }).collect();
        let merged = concatenate(output.header().clone(), output.rect(), &bands, output.spares())?;
        output.set_part(merged.into())
    }
}

impl Rewrite<'_> {
    /// Applies [`DeepLayer::merge`](crate::DeepLayer::merge) to each part and its counterpart in the other plan, as in
    /// [`combine`](Self::combine).
    ///
    /// # Errors
    /// As for those, and if a part is flat.
    pub fn merge_samples(&mut self, other: &Self) -> Result<()> {
        self.update_with(&[other], |part, others| part.push(DeepMerge::default(), others))
    }
}
