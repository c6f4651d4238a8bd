//! The attribute `idManifest`.
//!
//! It is deflated. Inside, a sorted pool holds each string once, less what it shares with the one
//! before; ranges put the pool in a sequence; and each entry refers to places in that sequence.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use zune_inflate::{DeflateDecoder, DeflateEncoder, DeflateOptions};

use super::Value;
use crate::base::error::{Result, ensure, error};
use crate::base::limits::within;
use crate::base::memory::with_capacity;
use crate::base::text::Text;
use crate::format::header::fields::{Fields, put, put_counted};

/// The most bytes that a manifest may inflate to, and about the most that it may take once decoded.
pub(super) const MAX_BYTES: u64 = 256 << 20;
/// Deflate's best: two bits for a match of 258 bytes.
const HIGHEST_RATIO: u64 = 1032;
/// Rough sizes in memory, besides their texts: of a string or an entry, and of a group.
const ITEM_BYTES: usize = 64;
const GROUP_BYTES: usize = 256;
/// How the differences between a group's ascending ids are stored.
const IDS_AS_U64: u8 = 0;
const IDS_AS_U32: u8 = 1;
const IDS_AS_VARINTS: u8 = 2;

/// The bytes that decoding has taken. One in the file can stand for dozens.
struct DecodedBytes {
    total: Cell<u64>,
    limit: u64,
}

impl DecodedBytes {
    fn add(&self, count: usize, bytes: usize) -> Result<()> {
        self.total
            .update(|total| total.saturating_add((count as u64).saturating_mul(bytes as u64)));
        within(self.total.get(), self.limit, "bytes once decoded")
    }
}

/// The names behind the ids in a part's `u32` channels.
///
/// ```
/// use exrkit::{ChannelInfo, Header, IdGroup, IdManifest, Rect, SampleType};
///
/// let mut group = IdGroup::default();
/// group.channels = vec!["id".into()];
/// group.components = vec!["model".into()];
/// group.entries.insert(7, vec!["teapot".into()]);
/// let mut manifest = IdManifest::default();
/// manifest.groups.push(group);
///
/// let mut header = Header::new(Rect::from_size(1, 1), [ChannelInfo::new("id", SampleType::U32)])?;
/// header.set_id_manifest(&manifest)?;
/// assert_eq!(header.id_manifest()?, Some(manifest));
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdManifest {
    /// One for each set of channels that share ids.
    pub groups: Vec<IdGroup>,
}

/// The names for one set of channels.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdGroup {
    /// The channels that hold these ids.
    pub channels: Vec<Text>,
    /// What each of an entry's texts is, such as `model` and `material`.
    pub components: Vec<Text>,
    /// For how long an id keeps its meaning.
    pub lifetime: IdLifetime,
    /// How ids come from texts: `none`, `MurmurHash3_32`, `MurmurHash3_64`, `custom` or `unknown`.
    pub hash_scheme: Text,
    /// `id` for 32 bits in one channel, `id2` for 64 bits in two.
    pub encoding_scheme: Text,
    /// For each id, one text per component.
    pub entries: BTreeMap<u64, Vec<Text>>,
}

/// For how long an id keeps its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdLifetime {
    /// One frame.
    #[default]
    Frame,
    /// One shot.
    Shot,
    /// Always.
    Stable,
}

impl Default for IdGroup {
    fn default() -> Self {
        Self {
            channels: Vec::new(),
            components: Vec::new(),
            lifetime: IdLifetime::default(),
            hash_scheme: "unknown".into(),
            encoding_scheme: "id".into(),
            entries: BTreeMap::new(),
        }
    }
}

impl IdManifest {
    /// Decodes the value of the attribute, unless that has another type.
    pub(super) fn from_value(value: &Value, limit: u64) -> Result<Option<Self>> {
        let Value::IdManifest(bytes) = value else { return Ok(None) };
        let decoded = inflate(bytes, limit).and_then(|plain| decode(&mut Fields(&plain), limit));
        decoded.map(Some).map_err(|error| error.at("idManifest"))
    }

    /// The texts of its entries, by their addresses. A million ids may share one long text, whose bytes must not be
    /// looked at for each.
    fn distinct_texts(&self) -> HashMap<usize, &Text> {
        let texts = self.groups.iter().flat_map(|group| group.entries.values().flatten());
        texts.map(|text| (text.address(), text)).collect()
    }

    /// About what it takes in memory.
    pub(super) fn bytes(&self) -> u64 {
        let texts =
            self.distinct_texts().into_values().map(|text| ITEM_BYTES + text.as_bytes().len());
        let groups = self.groups.iter().map(|group| {
            let entry = ITEM_BYTES + group.components.len() * size_of::<Text>();
            GROUP_BYTES + group.channels.len() * ITEM_BYTES + group.entries.len() * entry
        });
        texts.chain(groups).map(|bytes| bytes as u64).sum()
    }

    pub(super) fn to_value(&self) -> Result<Value> {
        let plain = encode(self)?;
        let deflated = DeflateEncoder::new(&plain).encode_zlib();
        Ok(Value::IdManifest([&(plain.len() as u64).to_le_bytes()[..], &deflated].concat().into()))
    }
}

fn inflate(bytes: &[u8], limit: u64) -> Result<Vec<u8>> {
    let mut fields = Fields(bytes);
    let size = fields.get::<u64>()?;
    let stored = fields.0.len() as u64;
    ensure!(size <= stored * HIGHEST_RATIO, Invalid, "{stored} deflated bytes cannot make {size}");
    within(size, limit, "bytes")?;
    // The decoder would abort if it could not have its memory.
    with_capacity::<u8>(size as usize).map(drop)?;
    let options = DeflateOptions::default().set_limit(size as usize).set_size_hint(size as usize);
    let plain = DeflateDecoder::new_with_options(fields.0, options).decode_zlib();
    let plain =
        plain.map_err(|failure| error!(Invalid, "it does not inflate: {:?}", failure.error))?;
    ensure!(
        plain.len() as u64 == size,
        Invalid,
        "it inflates to {} bytes, not {size}",
        plain.len()
    );
    Ok(plain)
}

/// Seven bits to a byte, the lowest first. The top bit says that another byte follows.
fn varint(fields: &mut Fields) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = fields.get::<u8>()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(error!(Invalid, "a number has more than 64 bits"))
}

fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Calls `item` as often as the next field says. Each call takes a byte at least, or fails, and its
/// result `size` bytes of memory.
fn repeated<'a, T, C: FromIterator<T>>(
    fields: &mut Fields<'a>,
    (decoded_bytes, size): (&DecodedBytes, usize),
    mut item: impl FnMut(&mut Fields<'a>) -> Result<T>,
) -> Result<C> {
    let count = fields.get::<u32>()?;
    decoded_bytes.add(count as usize, size)?;
    (0..count).map(|_| item(fields)).collect()
}

/// All lengths, and then all bytes.
fn list<'a>(fields: &mut Fields<'a>, decoded_bytes: &DecodedBytes) -> Result<Vec<&'a [u8]>> {
    let lengths: Vec<u64> = repeated(fields, (decoded_bytes, ITEM_BYTES), varint)?;
    lengths
        .into_iter()
        .map(|length| fields.bytes(usize::try_from(length).unwrap_or(usize::MAX)))
        .collect()
}

fn put_list(out: &mut Vec<u8>, items: &[impl AsRef<[u8]>]) {
    put(out, items.len() as u32);
    items.iter().for_each(|item| put_varint(out, item.as_ref().len() as u64));
    items.iter().for_each(|item| out.extend(item.as_ref()));
}

/// The bytes that say how much a string shares with the one before it.
fn prefix_width(previous: Option<&Text>) -> usize {
    previous.map_or(0, |previous| if previous.as_bytes().len() > 255 { 2 } else { 1 })
}

fn decode_pool(fields: &mut Fields, decoded_bytes: &DecodedBytes) -> Result<Vec<Text>> {
    let mut pool = Vec::<Text>::new();
    for coded in list(fields, decoded_bytes)? {
        let mut coded = Fields(coded);
        let shared = coded
            .bytes(prefix_width(pool.last()))?
            .iter()
            .fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let previous = pool.last().map_or(&[][..], Text::as_bytes);
        ensure!(
            shared <= previous.len(),
            Invalid,
            "a string shares {shared} bytes with one of {}",
            previous.len()
        );
        decoded_bytes.add(1, shared + coded.0.len())?;
        pool.push([&previous[..shared], coded.0].concat().into());
    }
    Ok(pool)
}

fn decode(fields: &mut Fields, limit: u64) -> Result<IdManifest> {
    let version = fields.get::<u32>()?;
    ensure!(version == 0, Unsupported, "version {version} is unsupported; only 0 exists");
    let decoded_bytes = &DecodedBytes { total: Cell::new(0), limit };
    let pool = decode_pool(fields, decoded_bytes)?;
    let mut unused = (0..pool.len()).collect::<BTreeSet<_>>();
    let mut sequence = Vec::new();
    repeated::<(), ()>(fields, (decoded_bytes, 0), |fields| {
        let [first, last] = fields.get::<[u32; 2]>()?.map(|index| index as usize);
        ensure!(
            first <= last && last < pool.len(),
            Invalid,
            "the range {first} to {last} leaves a pool of {}",
            pool.len()
        );
        sequence.extend(unused.extract_if(first..=last, |_| true).map(|index| &pool[index]));
        Ok(())
    })?;
    let group = |fields: &mut Fields| decode_group(fields, &sequence, decoded_bytes);
    Ok(IdManifest { groups: repeated(fields, (decoded_bytes, GROUP_BYTES), group)? })
}

fn decode_group(
    fields: &mut Fields,
    sequence: &[&Text],
    decoded_bytes: &DecodedBytes,
) -> Result<IdGroup> {
    let mut texts = || {
        list(fields, decoded_bytes)
            .map(|items| items.into_iter().map(Text::from).collect::<Vec<_>>())
    };
    let channels = texts()?;
    let components = texts()?;
    let lifetime = match fields.get::<u8>()? {
        0 => IdLifetime::Frame,
        1 => IdLifetime::Shot,
        2 => IdLifetime::Stable,
        other => return Err(error!(Invalid, "lifetime {other} is unknown; 0 to 2 exist")),
    };
    let hash_scheme = fields.counted()?.into();
    let encoding_scheme = fields.counted()?.into();
    let storage = fields.get::<u8>()?;
    let mut id = 0u64;
    ensure!(storage <= IDS_AS_VARINTS, Invalid, "id storage {storage} is unknown; 0 to 2 exist");
    let size = components.len().saturating_mul(size_of::<Text>()).saturating_add(ITEM_BYTES);
    let entries = repeated(fields, (decoded_bytes, size), |fields| {
        id = id.wrapping_add(match storage {
            IDS_AS_U64 => fields.get()?,
            IDS_AS_U32 => fields.get::<u32>()?.into(),
            _ => varint(fields)?,
        });
        let texts = components.iter().map(|_| {
            let place = varint(fields)?;
            let text = usize::try_from(place).ok().and_then(|place| sequence.get(place));
            text.map(|&text| text.clone()).ok_or_else(|| {
                error!(Invalid, "id {id} refers to string {place} of {}", sequence.len())
            })
        });
        Ok((id, texts.collect::<Result<_>>()?))
    })?;
    Ok(IdGroup { channels, components, lifetime, hash_scheme, encoding_scheme, entries })
}

fn encode(manifest: &IdManifest) -> Result<Vec<u8>> {
    let texts = manifest.distinct_texts();
    let pool: Vec<&Text> = texts.values().copied().collect::<BTreeSet<_>>().into_iter().collect();
    let place_of = |text: &Text| pool.partition_point(|known| *known < text) as u64;
    let places: HashMap<_, _> =
        texts.iter().map(|(&address, text)| (address, place_of(text))).collect();
    let coded = pool.iter().enumerate().map(|(at, text)| {
        let text = text.as_bytes();
        let previous = at.checked_sub(1).map(|at| pool[at]);
        let pairs = text.iter().zip(previous.map_or(&[][..], Text::as_bytes));
        let shared = pairs.take(u16::MAX.into()).take_while(|(a, b)| a == b).count();
        [&(shared as u16).to_be_bytes()[2 - prefix_width(previous)..], &text[shared..]].concat()
    });
    // The version, which is 0.
    let mut out = vec![0; 4];
    put_list(&mut out, &coded.collect::<Vec<_>>());
    // One range over the whole pool, so that a text's place in the sequence is its place there.
    match pool.len().checked_sub(1) {
        Some(last) => put(&mut out, [1, 0, last as u32]),
        None => put(&mut out, 0u32),
    }
    put(&mut out, manifest.groups.len() as u32);
    for group in &manifest.groups {
        put_list(&mut out, &group.channels);
        put_list(&mut out, &group.components);
        out.push(group.lifetime as u8);
        put_counted(&mut out, group.hash_scheme.as_bytes());
        put_counted(&mut out, group.encoding_scheme.as_bytes());
        out.push(IDS_AS_VARINTS);
        put(&mut out, group.entries.len() as u32);
        let mut previous = 0;
        let components = group.components.len();
        for (&id, texts) in &group.entries {
            ensure!(
                texts.len() == components,
                Argument,
                "id {id} has {} texts for {components} components",
                texts.len()
            );
            put_varint(&mut out, id - std::mem::replace(&mut previous, id));
            texts.iter().for_each(|text| put_varint(&mut out, places[&text.address()]));
        }
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_order_the_pool_and_no_cut_passes() {
        let mut plain = vec![0; 4];
        put_list(&mut plain, &[&b"ab"[..], b"\x02c", b"\x01x", b"\0z"]);
        put(&mut plain, [2u32, 2, 2, 0, 3, 1]);
        put_list(&mut plain, &["id"]);
        put_list(&mut plain, &["model"]);
        plain.extend([1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0]);
        plain.extend([5, 0, 0, 0, 0, 3, 0, 0, 0, 2]);
        let entries = &decode(&mut Fields(&plain), MAX_BYTES).unwrap().groups[0].entries;
        assert_eq!(*entries, BTreeMap::from([(5, vec!["ax".into()]), (8, vec!["abc".into()])]));
        assert!(
            (0..plain.len())
                .all(|length| decode(&mut Fields(&plain[..length]), MAX_BYTES).is_err())
        );
    }

    #[test]
    fn entries_that_would_outgrow_the_limit_are_refused_before_they_are_read() {
        let mut plain = vec![0; 4];
        put_list(&mut plain, &["a"]);
        put(&mut plain, [1u32, 0, 0, 1]);
        put_list(&mut plain, &["id"]);
        put_list(&mut plain, &[""; 1000]);
        plain.extend([0, 0, 0, 0, 0, 0, 0, 0, 0, 2]);
        put(&mut plain, 50_000u32);
        assert_eq!(
            decode(&mut Fields(&plain), MAX_BYTES).unwrap_err().kind(),
            crate::base::error::ErrorKind::Limit
        );
    }
}
