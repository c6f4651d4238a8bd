//! The rules that sort channels into schemes and colour sets.
//!
//! A rule matches on a channel's sample type and its *suffix*, the name after the last dot. The
//! last rule that matches gives the scheme; with none, the channel is plain. A rule may also name a
//! colour slot, and the channels of one *prefix* that fill all three slots are coded as a set.
//!
//! A stored rule is the suffix, a zero, a byte of flags and the number of the type. The flags are
//! the slot plus one (bits 4 to 7), the scheme (bits 2 and 3) and whether to ignore case (bit 0).

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::sections::SectionCounts;
use crate::base::error::{Result, ensure, error};
use crate::codec::Shape;
use crate::format::header::ChannelInfo;
use crate::pixels::sample::SampleType;

const PLAIN: u8 = 0;
const DCT: u8 = 1 << 2;
const RLE: u8 = 2 << 2;
const SCHEME: u8 = 3 << 2;
const RED: u8 = 1 << 4;
const GREEN: u8 = 2 << 4;
const BLUE: u8 = 3 << 4;
const ANY_CASE: u8 = 1;

const LONGEST_SUFFIX: usize = 128;
/// No rule is added to a table of this size. Every chunk repeats it.
const ROOM_FOR_RULES: usize = 1024;

/// The suffixes and flags that are written, as the reference writes them.
const STANDARD: [(&str, u8); 7] = [
    ("R", DCT | RED),
    ("G", DCT | GREEN),
    ("B", DCT | BLUE),
    ("Y", DCT),
    ("BY", DCT),
    ("RY", DCT),
    ("A", RLE),
];

/// What versions 0 and 1 have built in, in any case.
const LEGACY: [(&[&str], u8); 5] = [
    (&["r", "red"], DCT | RED),
    (&["g", "grn", "green"], DCT | GREEN),
    (&["b", "blu", "blue"], DCT | BLUE),
    (&["y", "by", "ry"], DCT),
    (&["a"], RLE),
];

fn types(flags: u8) -> &'static [SampleType] {
    let all = &[SampleType::U32, SampleType::F16, SampleType::F32];
    if flags & SCHEME == DCT { &all[1..] } else { all }
}

fn push_rule(table: &mut Vec<u8>, suffix: &[u8], flags: u8, sample_type: SampleType) {
    table.extend(suffix);
    table.extend([0, flags, sample_type as u8]);
}

fn legacy_table() -> Vec<u8> {
    let mut table = Vec::new();
    for (suffixes, flags) in LEGACY {
        for suffix in suffixes {
            for &sample_type in types(flags) {
                push_rule(&mut table, suffix.as_bytes(), flags | ANY_CASE, sample_type);
            }
        }
    }
    table
}

/// The standard rules that match some channel, less the lossy ones that match one of `exact`.
///
/// With `split_floats`, other floats go to the RLE section instead of the plain one.
fn choose_table(
    channels: &[ChannelInfo],
    exact: &[usize],
    split_floats: bool,
    with_sets: bool,
) -> Vec<u8> {
    let kind = |index: usize| (channels[index].split_name().1, channels[index].sample_type as u8);
    let spared: BTreeSet<_> = exact.iter().map(|&index| kind(index)).collect();
    let mut unruled: BTreeSet<_> = (0..channels.len()).map(kind).collect();
    let mut table = Vec::new();
    for (suffix, flags) in STANDARD {
        for &sample_type in types(flags) {
            let kind = (suffix.as_bytes(), sample_type as u8);
            if unruled.remove(&kind) && (flags == RLE || !spared.contains(&kind)) {
                let flags = if with_sets { flags } else { flags & SCHEME };
                push_rule(&mut table, kind.0, flags, sample_type);
            }
        }
    }
    for (suffix, type_id) in unruled {
        let fits = (1..LONGEST_SUFFIX).contains(&suffix.len()) && table.len() < ROOM_FOR_RULES;
        if split_floats && fits && type_id == SampleType::F32 as u8 {
            push_rule(&mut table, suffix, RLE, SampleType::F32);
        }
    }
    table
}

/// The sum of the rules that match one name and type.
#[derive(Clone, Copy, Default)]
struct Verdict {
    /// Of the last rule, counted from 1.
    number: usize,
    scheme: u8,
    slots: [bool; 3],
}

impl Verdict {
    fn and(self, other: Self) -> Self {
        let slots = [0, 1, 2].map(|slot| self.slots[slot] || other.slots[slot]);
        Self { slots, ..if other.number > self.number { other } else { self } }
    }
}

/// A table by suffix, type and whether case is ignored. A file can hold thousands of both rules
/// and channels, too many to try every pair.
struct Rules<'a>(HashMap<(Cow<'a, [u8]>, SampleType, bool), Verdict>);

impl<'a> Rules<'a> {
    fn parse(mut table: &'a [u8]) -> Result<Self> {
        let mut rules = HashMap::<_, Verdict>::new();
        let mut number = 0;
        while !table.is_empty() {
            number += 1;
            let length = table.iter().position(|&byte| byte == 0).unwrap_or(table.len());
            ensure!(
                length <= LONGEST_SUFFIX,
                Invalid,
                "DWA rule {number} has a name of {length} bytes, but at most {LONGEST_SUFFIX} fit"
            );
            let (suffix, &[_, flags, type_id, ref rest @ ..]) = table.split_at(length) else {
                return Err(error!(Invalid, "the DWA rule table ends within rule {number}"));
            };
            let slot = flags >> 4;
            let scheme = flags & SCHEME;
            let sample_type = SampleType::from_id(type_id.into());
            let Some(sample_type) = sample_type.filter(|_| slot <= 3 && scheme <= RLE) else {
                return Err(error!(
                    Invalid,
                    "DWA rule {number} has slot {slot}, scheme {} and type {type_id}, \
                     but the highest are 3, 2 and 2",
                    scheme >> 2
                ));
            };
            let verdict = rules.entry(Self::key(suffix, sample_type, flags & ANY_CASE != 0));
            let verdict = verdict.or_default();
            *verdict = verdict.and(Verdict { number, scheme, slots: [1, 2, 3].map(|n| n == slot) });
            table = rest;
        }
        Ok(Self(rules))
    }

    fn key(suffix: &[u8], kind: SampleType, any_case: bool) -> (Cow<'_, [u8]>, SampleType, bool) {
        (if any_case { suffix.to_ascii_lowercase().into() } else { suffix.into() }, kind, any_case)
    }

    fn verdict_for(&self, channel: &ChannelInfo) -> Verdict {
        let keys =
            [false, true].map(|any| Self::key(channel.split_name().1, channel.sample_type, any));
        keys.iter()
            .filter_map(|key| self.0.get(key).copied())
            .fold(Verdict::default(), Verdict::and)
    }
}

/// Channels that are transformed together. They have one sampling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LossyUnit {
    /// Red, green and blue, stored as luma and two colour differences.
    Set([usize; 3]),
    Lone(usize),
}

impl LossyUnit {
    pub fn members(&self) -> &[usize] {
        match self {
            Self::Set(channels) => channels,
            Self::Lone(channel) => std::slice::from_ref(channel),
        }
    }

    /// Whether the samples pass through the transfer curves.
    pub fn is_curved(&self, shape: &Shape) -> bool {
        !matches!(*self, Self::Lone(channel) if shape.channels[channel].linear)
    }

    pub fn grid(&self, shape: &Shape) -> (usize, usize) {
        shape.grid(self.members()[0])
    }

    /// The blocks of each component.
    pub fn blocks(&self, shape: &Shape) -> usize {
        let (width, height) = self.grid(shape);
        width.div_ceil(8) * height.div_ceil(8)
    }
}

/// Where each channel goes. It is kept, and made anew only for other channels or other rules.
#[derive(Debug, Default)]
pub(super) struct Routing {
    pub plain: Vec<usize>,
    pub rle: Vec<usize>,
    /// The sets, then the lone channels.
    pub units: Vec<LossyUnit>,
    /// The rules, as they are stored; `None` for the built-in ones.
    pub table: Option<Vec<u8>>,
    channels: Vec<ChannelInfo>,
    /// The other arguments of [`Routing::choose`]; `None` if the rules were read.
    choice: Option<(Vec<usize>, bool)>,
}

impl Routing {
    /// Whether this routing comes from these rules.
    pub fn follows(&self, channels: &[ChannelInfo], table: Option<&[u8]>) -> bool {
        self.channels == channels && self.table.as_deref() == table
    }

    /// Chooses rules under which the channels in `exact` lose nothing. Rules cannot see prefixes,
    /// so that also spares every other channel of the same suffix and type.
    pub fn choose(
        &mut self,
        channels: &[ChannelInfo],
        exact: &[usize],
        split_floats: bool,
    ) -> Result<()> {
        let same = |(old, split): &(Vec<usize>, bool)| old == exact && *split == split_floats;
        if self.channels != channels || !self.choice.as_ref().is_some_and(same) {
            let routing = |with_sets| {
                Self::new(channels, Some(choose_table(channels, exact, split_floats, with_sets)))
            };
            *self = routing(true)?;
            if !self.reads_alike_everywhere() {
                *self = routing(false)?;
            }
            self.choice = Some((exact.to_vec(), split_floats));
        }
        Ok(())
    }

    pub fn new(channels: &[ChannelInfo], table: Option<Vec<u8>>) -> Result<Self> {
        let stored = table.as_deref().map_or_else(|| legacy_table().into(), Cow::from);
        let rules = Rules::parse(&stored)?;
        let verdicts: Vec<_> = channels.iter().map(|channel| rules.verdict_for(channel)).collect();

        // The holders of the slots of each prefix, in the order in which prefixes first appear.
        let mut prefixes = HashMap::new();
        let mut holders = Vec::new();
        for (index, (channel, verdict)) in channels.iter().zip(&verdicts).enumerate() {
            let place = *prefixes.entry(prefix(channel)).or_insert(holders.len());
            holders.resize(prefixes.len(), [None; 3]);
            for slot in (0..3).filter(|&slot| verdict.slots[slot]) {
                holders[place][slot] = Some(index);
            }
        }

        let mut routing = Self { channels: channels.to_vec(), ..Self::default() };
        let mut in_set = vec![false; channels.len()];
        for holders in holders {
            let [Some(red), Some(green), Some(blue)] = holders else { continue };
            if [green, blue].iter().all(|&other| channels[other].sampling == channels[red].sampling)
            {
                routing.units.push(LossyUnit::Set([red, green, blue]));
                (in_set[red], in_set[green], in_set[blue]) = (true, true, true);
            }
        }
        for (index, (channel, verdict)) in channels.iter().zip(&verdicts).enumerate() {
            let fault =
                |why| error!(Invalid, "the DWA rules for channel \"{}\" {why}", channel.name);
            match (verdict.scheme, in_set[index]) {
                (DCT, _) if channel.sample_type == SampleType::U32 => {
                    return Err(fault("are lossy, but only f16 and f32 can be"));
                }
                (DCT, true) => {}
                (_, true) => return Err(fault("put it in a colour set, but are not lossy")),
                (DCT, _) => routing.units.push(LossyUnit::Lone(index)),
                (PLAIN, _) => routing.plain.push(index),
                _ => routing.rle.push(index),
            }
        }
        Ok(Self { table, ..routing })
    }

    /// Nothing records the order of the sets. OpenEXR 3.5 takes them as their prefixes first
    /// appear, while 3.2 sorts the prefixes without their final dot, and so cannot tell `.R` from
    /// `R`. Where the two differ, one of them would swap layers without a word.
    fn reads_alike_everywhere(&self) -> bool {
        let groups = self.units.iter().filter_map(|unit| match unit {
            LossyUnit::Set([red, ..]) => Some(self.channels[*red].split_name().0),
            LossyUnit::Lone(_) => None,
        });
        groups.is_sorted() && self.channels.iter().all(|channel| prefix(channel) != b".")
    }

    /// The counts that follow from the shape alone.
    pub fn counts(&self, shape: &Shape) -> SectionCounts {
        let bytes =
            |list: &[usize]| list.iter().map(|&index| plane_size(shape, index) as u64).sum();
        let blocks = |unit: &LossyUnit| (unit.members().len() * unit.blocks(shape)) as u64;
        SectionCounts {
            plain_bytes: bytes(&self.plain),
            rle_bytes: bytes(&self.rle),
            dc_words: self.units.iter().map(blocks).sum(),
            ..SectionCounts::default()
        }
    }
}

/// The name up to and including its last dot.
fn prefix(channel: &ChannelInfo) -> &[u8] {
    let name = channel.name.as_bytes();
    &name[..name.len() - channel.split_name().1.len()]
}

/// The bytes of one channel's samples.
pub(super) fn plane_size(shape: &Shape, channel: usize) -> usize {
    let (width, height) = shape.grid(channel);
    width * height * shape.channels[channel].sample_type.size()
}
