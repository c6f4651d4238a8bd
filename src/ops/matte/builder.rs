//! Making a Cryptomatte set from a renderer's samples.

use std::collections::BTreeMap;
use std::fmt;

use super::Cryptomatte;
use super::manifest::to_json;
use super::ranks::{Tally, name_of_slot};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::limits::Limits;
use crate::base::memory::with_capacity;
use crate::base::sort::sort_by;
use crate::base::text::Text;
use crate::format::header::{ChannelInfo, Header};
use crate::image::{Channel, Layer, PartData};
use crate::pipeline::sizes::check_size;
use crate::pixels::sample::SampleType;

/// The groups `00` to `99` hold two ranks each.
const MOST_RANKS: usize = 200;

/// Builds the ranks and the attributes of a Cryptomatte set, pixel by pixel in row order.
///
/// ```
/// use exrkit::{CryptomatteBuilder, Image, Matte, Rect};
///
/// let mut builder = CryptomatteBuilder::new("CryptoObject", Rect::from_size(2, 1), 6)?;
/// builder.push_pixel([("bunny", 0.25), ("floor", 0.5), ("bunny", 0.25)])?;
/// builder.push_pixel([("floor", 1.0)])?;
/// let image = Image::from(builder.finish()?);
/// let bunny = image.matte(&Matte::find(&image.cryptomattes(), ["bunny"])?)?;
/// assert_eq!(bunny.plane::<f32>("A")?.row(0), [0.5, 0.0]);
/// # Ok::<(), exrkit::Error>(())
/// ```
///
/// [`Layer::merge_channels_exact`] puts the result beside the other passes.
pub struct CryptomatteBuilder {
    name: String,
    header: Header,
    /// The bits of each slot's channel so far.
    slots: Vec<Vec<u32>>,
    ids: BTreeMap<String, u32>,
    tally: Tally,
}

fn channel_of_slot(set: &str, slot: usize) -> ChannelInfo {
    ChannelInfo::new(name_of_slot(set, slot), SampleType::F32)
}

impl CryptomatteBuilder {
    /// A set that keeps the `ranks` objects which cover most of each pixel. Six is usual. An odd number is rounded up,
    /// since a group of channels holds two.
    ///
    /// # Errors
    /// If `ranks` is not from 1 to 200, the window is above the default limits, or as for [`Header::new`].
    pub fn new(name: &str, window: Rect, ranks: usize) -> Result<Self> {
        ensure!(
            (1..=MOST_RANKS).contains(&ranks),
            Argument,
            "there are {ranks} ranks, but must be 1 to {MOST_RANKS}"
        );
        let slots = 0..2 * ranks.next_multiple_of(2);
        let header = Header::new(window, slots.clone().map(|slot| channel_of_slot(name, slot)))?;
        check_size(&header, &Limits::default())?;
        let slots = slots.map(|_| with_capacity(window.area())).collect::<Result<_>>()?;
        Ok(Self { name: name.into(), header, slots, ids: BTreeMap::new(), tally: Tally::default() })
    }

    /// Adds the next pixel: the name of the object that each sample has hit, and the share of the pixel that it
    /// stands for. The shares of one name add up, and may be negative where a filter is.
    ///
    /// # Errors
    /// If a share is not finite, or the window is full. The pixel is then not added.
    pub fn push_pixel(
        &mut self,
        samples: impl IntoIterator<Item = (impl AsRef<str>, f32)>,
    ) -> Result<()> {
        let window = self.header.data_window();
        ensure!(
            self.slots[0].len() < window.area(),
            Argument,
            "the window {window} has all its pixels"
        );
        self.tally.clear();
        for (name, coverage) in samples {
            let name = name.as_ref();
            ensure!(
                coverage.is_finite(),
                Argument,
                "{name:?} has the coverage {coverage}, which must be finite"
            );
            let known = self.ids.get(name).copied();
            let id = known
                .unwrap_or_else(|| *self.ids.entry(name.into()).or_insert(Cryptomatte::id(name)));
            self.tally.add(id, coverage.into());
        }
        let bits_of = self.tally.ranked();
        self.slots.iter_mut().enumerate().for_each(|(slot, bits)| bits.push(bits_of(slot)));
        Ok(())
    }

    /// A layer with the ranks, whose attributes declare the set and list every name that was pushed.
    ///
    /// # Errors
    /// If pixels are missing.
    pub fn finish(self) -> Result<Layer> {
        let Self { name, mut header, slots, ids, .. } = self;
        let window = header.data_window();
        let count = slots[0].len();
        ensure!(
            count == window.area(),
            Argument,
            "{count} pixels were pushed, but the window is {window}"
        );

        // By convention, the key is the first seven digits of the id of the set's name.
        let key = Cryptomatte::id(&name) >> 4;
        let fields: [(_, Text); 4] = [
            ("name", (&name).into()),
            ("hash", "MurmurHash3_32".into()),
            ("conversion", "uint32_to_float32".into()),
            ("manifest", to_json(&ids)?),
        ];
        for (field, value) in fields {
            header.set(format!("cryptomatte/{key:07x}/{field}"), value)?;
        }
        let channel = |(slot, bits): (usize, Vec<u32>)| {
            Channel::dense(
                channel_of_slot(&name, slot),
                bits.into(),
                window.width(),
                window.height(),
            )
        };
        let mut channels: Vec<_> = slots.into_iter().enumerate().map(channel).collect();
        sort_by(&mut channels, |a, b| a.name().cmp(b.name()));
        Ok(Layer(PartData::new(header, channels)))
    }
}

impl fmt::Debug for CryptomatteBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("CryptomatteBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}
