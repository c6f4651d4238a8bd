//! Cryptomatte: mattes for any object, from a few flat channels.
//!
//! Each pixel lists the objects that cover it most, as pairs of an id and a coverage: `R` and `G`, then
//! `B` and `A`, of the groups `<set>00`, `<set>01` and so on. An id is a hash of the object's name.

#[cfg(feature = "processing")]
pub(crate) mod builder;
#[cfg(feature = "processing")]
pub(crate) mod extract;
#[cfg(feature = "processing")]
mod manifest;
pub(crate) mod ranks;
#[cfg(feature = "processing")]
pub(crate) mod rerank;

use self::ranks::{add_coverage, no_ranks, ranks_of};
use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::meaning::MatteSet;
use crate::format::header::{ChannelInfo, Header};
use crate::image::rows::fill_rows;
use crate::image::{Channel, Layer};
use crate::pixels::sample::SampleType;

/// One set of mattes that a header declares, such as `CryptoObject`.
///
/// ```
/// let image = exrkit::Image::read("test-images/passes.exr")?;
/// let layer = image.layer(0)?;
/// let objects = &layer.header().cryptomattes()[0];
/// let matte = objects.matte(layer, ["bunny"])?;
/// assert_eq!(matte.statistics().max(), Some(1.0));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cryptomatte {
    name: Text,
    manifest: Option<Text>,
    /// The path of a file with the manifest, from the image's folder.
    sidecar: Option<Text>,
}

impl Header {
    /// The Cryptomatte sets that the attributes declare, and then those that the part has ranks of and
    /// another part of its file declares.
    pub fn cryptomattes(&self) -> Vec<Cryptomatte> {
        self.matte_sets().into_iter().map(Cryptomatte::of).collect()
    }
}

impl Cryptomatte {
    fn of(set: MatteSet) -> Self {
        Self {
            manifest: set.field("manifest").map(Text::from),
            sidecar: set.field("manif_file").map(Text::from),
            name: set.name,
        }
    }

    /// The bits of the `f32` id of an object's name.
    ///
    /// ```
    /// assert_eq!(exrkit::Cryptomatte::id("bunny"), 0x1385_1A76);
    /// ```
    pub fn id(name: impl AsRef<[u8]>) -> u32 {
        let hash = murmur3::murmur3_32(&mut name.as_ref(), 0).unwrap_or_default();
        // An id is never zero, subnormal, infinite or NaN.
        const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
        let exponent = (hash >> MANTISSA_BITS) as u8;
        if matches!(exponent, 0 | u8::MAX) { hash ^ (1 << MANTISSA_BITS) } else { hash }
    }

    /// The name of the set, with which its channels start.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// The JSON object from names to ids, unparsed, if the header holds it or its sidecar has been read.
    pub fn manifest(&self) -> Option<&Text> {
        self.manifest.as_ref()
    }

    /// An `f32` channel named `A` with how much of each pixel these objects cover. Of a layer with
    /// several views, that is for the default one; [select](Layer::select) another first.
    ///
    /// # Errors
    /// If the layer lacks the set's first channels or one between others, or its ids are not 32 bits wide.
    pub fn matte(
        &self,
        layer: &Layer,
        objects: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Channel> {
        let mut wanted: Vec<u32> = objects.into_iter().map(Self::id).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let header = layer.header();
        let views = ranks_of([header]).into_iter().filter(|ranks| ranks.is_of(&self.name));
        let ranks = views.min_by_key(|ranks| ranks.view != header.default_view());
        let pairs = ranks.ok_or_else(|| no_ranks(&self.name))?.pairs()?;
        let channels =
            pairs.as_flattened().iter().map(|place| layer.channel(&place.info.name).cloned());
        let channels = channels.collect::<Result<Vec<_>>>()?;

        let info = ChannelInfo::new("A", SampleType::F32);
        let mut matte = [Channel::zeroed(info, layer.width(), layer.height())?];
        fill_rows(&mut matte, |_, y, row| {
            for pair in channels.as_chunks().0 {
                add_coverage(pair, y, &wanted, bytemuck::cast_slice_mut(row));
            }
        })?;
        let [matte] = matte;
        Ok(matte)
    }
}
