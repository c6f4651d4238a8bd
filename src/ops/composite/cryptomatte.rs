//! Cryptomatte: mattes for any object, from a few flat channels.
//!
//! Each pixel lists the objects that cover it most, as pairs of an id and a coverage: `R` and `G`, then
//! `B` and `A`, of the groups `<set>00`, `<set>01` and so on. An id is a hash of the object's name.

use crate::base::error::{Result, ensure, error};
use crate::base::text::Text;
use crate::format::header::meaning::{Component, MatteSet};
use crate::format::header::{ChannelInfo, Header, Role};
use crate::image::floats::BLOCK;
use crate::image::rows::fill_rows;
use crate::image::{Channel, Layer};
use crate::pixels::sample::SampleType;

/// Four channels in each of the groups `00` to `99`.
const SLOTS: usize = 400;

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
}

impl Header {
    /// The Cryptomatte sets that the attributes declare, and then those that the part has ranks of and
    /// another part of its file declares.
    pub fn cryptomattes(&self) -> Vec<Cryptomatte> {
        let public = |set: MatteSet| Cryptomatte {
            manifest: set.field("manifest").map(Text::from),
            name: set.name,
        };
        self.matte_sets().into_iter().map(public).collect()
    }
}

impl Cryptomatte {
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

    /// The JSON object from names to ids, unparsed, if the header holds it. Mattes do not need it.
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
        let ranks = self.ranks(layer)?;
        let mut matte = [Channel::zeroed(
            ChannelInfo::new("A", SampleType::F32),
            layer.width(),
            layer.height(),
        )?];
        fill_rows(&mut matte, |_, y, row| {
            let mut block = [0f32; BLOCK];
            for (x, sums) in
                (0..).step_by(BLOCK).zip(bytemuck::cast_slice_mut::<_, f32>(row).chunks_mut(BLOCK))
            {
                for (ids, coverage) in &ranks {
                    let (ids, covered) = (
                        &bytemuck::cast_slice::<_, u32>(ids.row(y))[x..],
                        &mut block[..sums.len()],
                    );
                    coverage.load(x, y, covered);
                    for wanted in &wanted {
                        for ((sum, id), covered) in sums.iter_mut().zip(ids).zip(&*covered) {
                            *sum += if id == wanted { *covered } else { 0.0 };
                        }
                    }
                }
            }
        })?;
        let [matte] = matte;
        Ok(matte)
    }

    /// The pairs of id and coverage channels.
    fn ranks<'l>(&self, layer: &'l Layer) -> Result<Vec<(&'l Channel, &'l Channel)>> {
        let header = layer.header();
        let mut members: Vec<_> = (layer.channels().iter().zip(header.meanings()))
            .filter_map(|(channel, meaning)| {
                let (set, rank) = meaning.cryptomatte_rank()?;
                let slot = 2 * rank + usize::from(meaning.role() == Role::Coverage);
                let is_member = set.as_bytes().eq_ignore_ascii_case(self.name.as_bytes())
                    && matches!(meaning.component, Component::Primary(_) | Component::Alpha);
                is_member.then_some((meaning.view(), slot, channel))
            })
            .collect();
        // The default view, if it has any.
        let default_view = header.default_view();
        members.sort_by_key(|&(view, ..)| view != default_view.as_ref());
        let mut found = vec![None; SLOTS];
        for &(_, slot, channel) in members.iter().filter(|member| member.0 == members[0].0) {
            found[slot].get_or_insert(channel);
        }
        let pairs = found.iter().rposition(Option::is_some).unwrap_or(0) / 2 + 1;
        let channel = |at: usize| {
            let set = &self.name;
            let number = at / 4;
            let base = ["R", "G", "B", "A"][at % 4];
            found[at].ok_or_else(|| {
                error!(Argument, "the layer has no channel \"{set}{number:02}.{base}\"")
            })
        };
        let ranks = (0..pairs).map(|rank| Ok((channel(2 * rank)?, channel(2 * rank + 1)?)));
        let ranks = ranks.collect::<Result<Vec<_>>>()?;
        for ChannelInfo { name, sample_type, sampling, .. } in
            ranks.iter().map(|(ids, _)| ids.info())
        {
            let whole = sample_type.size() == 4 && *sampling == (1, 1);
            ensure!(
                whole,
                Invalid,
                "channel {name:?} holds {sample_type} with sampling {sampling:?}, but ids need f32 at every pixel"
            );
        }
        Ok(ranks)
    }
}
