//! Cryptomatte: mattes for any object, from a few flat channels.
//!
//! Each pixel lists the objects that cover it most, as pairs of an id and a coverage: `R` and `G`, then
//! `B` and `A`, of the groups `<set>00`, `<set>01` and so on. An id is a hash of the object's name.

use super::fill_rows;
use super::floats::BLOCK;
use crate::error::{Result, ensure, error};
use crate::{Channel, ChannelInfo, Header, Layer, SampleType, Text};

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
    /// The Cryptomatte sets that the attributes declare.
    pub fn cryptomattes(&self) -> Vec<Cryptomatte> {
        let manifests: std::collections::HashMap<_, _> =
            self.attributes().map(|found| (found.name().clone(), found)).collect();
        let set = |(key, name): (&[u8], &[u8])| {
            let manifest =
                manifests.get(&Text::from([b"cryptomatte/", key, b"/manifest"].concat()));
            Cryptomatte {
                name: name.into(),
                manifest: manifest.map(|found| found.as_bytes().into()),
            }
        };
        self.cryptomatte_sets().map(set).collect()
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
        if matches!(hash >> 23 & 0xFF, 0 | 0xFF) { hash ^ 1 << 23 } else { hash }
    }

    /// The name of the set, with which its channels start.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// The JSON object from names to ids, unparsed, if the header holds it. Mattes do not need it.
    pub fn manifest(&self) -> Option<&Text> {
        self.manifest.as_ref()
    }

    /// An `f32` channel named `A` with how much of each pixel these objects cover.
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
        let mut found = Vec::new();
        for number in 0..100 {
            let group = [self.name.as_bytes(), format!("{number:02}.").as_bytes()].concat();
            let find = |names: [&str; 3]| {
                let at = names.iter().find_map(|name| {
                    layer.header().find_channel(&[&group, name.as_bytes()].concat())
                });
                at.map(|at| &layer.channels()[at])
            };
            let names =
                [["R", "r", "red"], ["G", "g", "green"], ["B", "b", "blue"], ["A", "a", "alpha"]];
            found.extend(names.map(find));
        }
        let pairs = found.iter().rposition(Option::is_some).unwrap_or(0) / 2 + 1;
        let channel = |at: usize| {
            let (set, number, base) = (&self.name, at / 4, ["R", "G", "B", "A"][at % 4]);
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
