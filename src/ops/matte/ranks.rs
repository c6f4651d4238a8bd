//! Finding the channels of a set's ranks, in whichever parts they are, and adding up their coverage.

use std::collections::{BTreeMap, HashMap};

use crate::base::error::{Error, Result, ensure, error};
use crate::base::simd::{Cpu, dispatch};
use crate::base::text::Text;
use crate::format::header::meaning::Component;
use crate::format::header::{ChannelInfo, Header, Role};
use crate::image::Channel;
use crate::image::floats::BLOCK;

/// Where a channel is.
#[derive(Clone)]
pub(crate) struct Place {
    pub part: usize,
    pub info: ChannelInfo,
}

/// The id and the coverage of one rank.
pub(crate) type Pair = [Place; 2];

/// The channels that one set has in one view.
pub(crate) struct Ranks {
    set: Text,
    pub view: Option<Text>,
    /// The id of rank `n` has the slot `2 n`, and its coverage the next.
    slots: BTreeMap<usize, Place>,
}

/// The ranks of every set and view in some flat parts, in the order in which they start.
pub(crate) fn ranks_of<'h>(headers: impl IntoIterator<Item = &'h Header>) -> Vec<Ranks> {
    let mut found = Vec::<Ranks>::new();
    let mut latest = HashMap::new();
    for (part, header) in headers.into_iter().enumerate().filter(|(_, header)| !header.is_deep()) {
        for (info, meaning) in header.channels().iter().zip(header.meanings()) {
            let is_member = matches!(meaning.component, Component::Primary(_) | Component::Alpha);
            let Some((set, rank)) = meaning.cryptomatte_rank().filter(|_| is_member) else {
                continue;
            };
            let slot = 2 * rank + usize::from(meaning.role() == Role::Coverage);
            let at = latest
                .entry((set.as_bytes().to_ascii_lowercase(), meaning.view()))
                .or_insert(found.len());
            // A rank that another part has too starts the set of another render.
            let holder = found.get(*at).and_then(|ranks| ranks.slots.get(&slot));
            if holder.is_some_and(|holder| holder.part != part) {
                *at = found.len();
            }
            if *at == found.len() {
                found.push(Ranks {
                    set: set.clone(),
                    view: meaning.view().cloned(),
                    slots: BTreeMap::new(),
                });
            }
            found[*at].slots.entry(slot).or_insert(Place { part, info: info.clone() });
        }
    }
    found
}

pub(super) fn no_ranks(set: &Text) -> Error {
    missing_slot(set, 0)
}

fn missing_slot(set: &Text, slot: usize) -> Error {
    error!(Argument, "there is no channel \"{}\"", name_of_slot(set, slot))
}

/// The channel in which a set usually has a slot.
pub(super) fn name_of_slot(set: impl std::fmt::Display, slot: usize) -> String {
    format!("{set}{:02}.{}", slot / 4, ["R", "G", "B", "A"][slot % 4])
}

impl Ranks {
    pub fn is_of(&self, set: &Text) -> bool {
        self.set.as_bytes().eq_ignore_ascii_case(set.as_bytes())
    }

    /// From the rank that covers most on. It fails if a channel is missing before the last, or an id is not whole.
    pub fn pairs(&self) -> Result<Vec<Pair>> {
        let last = self.slots.keys().next_back().map_or(0, |slot| slot / 2);
        let place =
            |slot| self.slots.get(&slot).cloned().ok_or_else(|| missing_slot(&self.set, slot));
        let pairs = (0..=last).map(|rank| Ok([place(2 * rank)?, place(2 * rank + 1)?]));
        let pairs: Vec<Pair> = pairs.collect::<Result<_>>()?;
        for ChannelInfo { name, sample_type, sampling, .. } in pairs.iter().map(|[id, _]| &id.info)
        {
            ensure!(
                sample_type.size() == 4 && *sampling == (1, 1),
                Invalid,
                "channel {name:?} holds {sample_type} with sampling {sampling:?}, but ids need f32 at every pixel"
            );
        }
        Ok(pairs)
    }
}

/// Adds what one row of a rank gives the objects that are `wanted`, whose ids are sorted.
pub(super) fn add_coverage(
    [ids, coverage]: &[Channel; 2],
    y: usize,
    wanted: &[u32],
    sums: &mut [f32],
) {
    /// Up to this many ids are each compared with all pixels, which vectorises.
    const FEW: usize = 16;
    let mut block = [0f32; BLOCK];
    let ids = bytemuck::cast_slice::<_, u32>(ids.row(y));
    for (nth, (sums, ids)) in sums.chunks_mut(BLOCK).zip(ids.chunks(BLOCK)).enumerate() {
        let covered = &mut block[..sums.len()];
        coverage.load(nth * BLOCK, y, covered);
        if wanted.len() <= FEW {
            dispatch!(Cpu::new(), _ => for wanted in wanted {
                for ((sum, id), covered) in sums.iter_mut().zip(ids).zip(&*covered) {
                    *sum += if id == wanted { *covered } else { 0.0 };
                }
            });
            continue;
        }
        // Neighbours mostly have one id, which is then looked up once.
        let mut start = 0;
        for run in ids.chunk_by(|a, b| a == b) {
            if wanted.binary_search(&run[0]).is_ok() {
                let pairs = sums[start..][..run.len()].iter_mut().zip(&covered[start..]);
                pairs.for_each(|(sum, covered)| *sum += covered);
            }
            start += run.len();
        }
    }
}

/// Adds up how much of one pixel each object covers, and ranks them.
#[cfg(feature = "processing")]
#[derive(Default)]
pub(super) struct Tally(Vec<(u32, f64)>);

#[cfg(feature = "processing")]
impl Tally {
    /// Only this many entries are searched for an id, so that a pixel with thousands does not take their square.
    const SEARCHED: usize = 16;

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn add(&mut self, id: u32, coverage: f64) {
        match self.0.iter_mut().take(Self::SEARCHED).find(|(known, _)| *known == id) {
            Some((_, sum)) => *sum += coverage,
            None => self.0.push((id, coverage)),
        }
    }

    /// The bits of the channel in each slot. Objects that cover nothing have none.
    pub fn ranked(&mut self) -> impl Fn(usize) -> u32 {
        if self.0.len() > Self::SEARCHED {
            self.0.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            self.0.dedup_by(|(id, more), (known, sum)| {
                *sum += if id == known { *more } else { 0.0 };
                id == known
            });
        }
        self.0.retain(|&(_, coverage)| coverage as f32 > 0.0);
        self.0.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        |slot| match self.0.get(slot / 2) {
            Some(&(id, _)) if slot.is_multiple_of(2) => id,
            Some(&(_, coverage)) => (coverage as f32).to_bits(),
            None => 0,
        }
    }
}
