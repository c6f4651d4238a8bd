//! The bitmap of the values in a chunk, and the tables between values and ranks.
//!
//! Value `v` is bit `v % 8` of byte `v / 8`. Zero always counts as present, but its bit is not
//! set. A rank above the highest stands for zero.

use fearless_simd::{Simd, prelude::*, u8x32, u16x16};

use crate::base::error::{Result, ensure, error};
use crate::base::memory;
use crate::base::simd::{Cpu, dispatch};

const VALUES: usize = 1 << 16;
const BITMAP_SIZE: usize = VALUES / 8;

/// The part of a bitmap that a chunk stores.
#[derive(Clone, Copy)]
pub(super) struct Bitmap<'a> {
    first_byte: usize,
    bytes: &'a [u8],
}

impl<'a> Bitmap<'a> {
    /// The bitmap at the start of a payload, and the rest.
    pub fn parse(payload: &'a [u8]) -> Result<(Self, &'a [u8])> {
        let (bounds, rest) = payload.split_first_chunk::<4>().ok_or_else(|| {
            error!(Invalid, "{} bytes stored, but the PIZ header takes 4", payload.len())
        })?;
        let [first_byte, last] = bytemuck::cast::<_, [u16; 2]>(*bounds).map(usize::from);
        ensure!(
            last < BITMAP_SIZE,
            Invalid,
            "the PIZ bitmap ends at byte {last}, but has only {BITMAP_SIZE}"
        );
        let size = (last + 1).saturating_sub(first_byte);
        let left = rest.len();
        let (bytes, rest) = rest.split_at_checked(size).ok_or_else(|| {
            error!(
                Invalid,
                "a PIZ bitmap of {size} bytes declared, but the chunk ends after {left}"
            )
        })?;
        Ok((Self { first_byte, bytes }, rest))
    }

    /// Visits the values other than zero in ascending order.
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(u16)) {
        let (groups, rest) = self.bytes.as_chunks::<8>();
        let mut padded = [0; 8];
        padded[..rest.len()].copy_from_slice(rest);
        for (at, group) in groups.iter().chain([&padded]).enumerate() {
            let base = 8 * self.first_byte + 64 * at;
            // Clears the bit of the value zero, in case a writer has set it.
            let mut bits = u64::from_le_bytes(*group) & !u64::from(base == 0);
            while bits != 0 {
                visit((base + bits.trailing_zeros() as usize) as u16);
                bits &= bits - 1;
            }
        }
    }
}

/// Makes a [`Lookup`] for each chunk.
pub(super) struct Ranks {
    cpu: Cpu,
    /// By value, 0 between chunks.
    seen: Vec<u8>,
    /// By value; left-overs for those that do not occur.
    ranks: Vec<u16>,
    /// By rank; 0 above `highest_rank`.
    values: Vec<u16>,
    highest_rank: u16,
}

fn table<T: bytemuck::Zeroable>(buffer: &mut Vec<T>) -> Result<&mut [T; VALUES]> {
    Ok(memory::scratch(buffer, VALUES)?.first_chunk_mut().expect("the size was asked for"))
}

impl Ranks {
    pub fn new(cpu: Cpu) -> Self {
        Self { cpu, seen: Vec::new(), ranks: Vec::new(), values: Vec::new(), highest_rank: 0 }
    }

    /// The way from ranks to values.
    pub fn values(&mut self, bitmap: Bitmap) -> Result<Lookup<'_>> {
        let table = table(&mut self.values)?;
        let mut rank = 0u16;
        bitmap.for_each(|value| {
            rank += 1;
            table[usize::from(rank)] = value;
        });
        table[usize::from(rank) + 1..=usize::from(rank.max(self.highest_rank))].fill(0);
        self.highest_rank = rank;
        Ok(Lookup { cpu: self.cpu, table, highest_rank: rank })
    }

    /// Appends the bitmap of these rows to `payload`, and gives the way from values to ranks.
    pub fn survey<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a [u16]>,
        payload: &mut Vec<u8>,
    ) -> Result<Lookup<'_>> {
        let seen = table(&mut self.seen)?;
        let mut bytes = [0; BITMAP_SIZE];
        for row in rows {
            dispatch!(self.cpu, simd => mark(simd, row, seen));
        }
        seen[0] = 0;
        dispatch!(self.cpu, simd => drain_marks(simd, seen, &mut bytes));

        // An empty bitmap gets a first byte that is after its last.
        let first_byte = bytes.iter().position(|&byte| byte != 0).unwrap_or(BITMAP_SIZE - 1);
        let last = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        let bytes = bytes.get(first_byte..=last).unwrap_or_default();
        memory::reserve(payload, 4 + bytes.len())?;
        payload.extend_from_slice(bytemuck::bytes_of(&[first_byte as u16, last as u16]));
        payload.extend_from_slice(bytes);

        let table = table(&mut self.ranks)?;
        let mut rank = 0;
        Bitmap { first_byte, bytes }.for_each(|value| {
            rank += 1;
            table[usize::from(value)] = rank;
        });
        Ok(Lookup { cpu: self.cpu, table, highest_rank: rank })
    }
}

/// Tables are indexed word by word, but empty and opaque areas are common and need only one.
#[inline(always)]
fn is_flat<S: Simd>(simd: S, group: &[u16; 32]) -> bool {
    let (left, right) =
        (u16x16::from_slice(simd, &group[..16]), u16x16::from_slice(simd, &group[16..]));
    (left.simd_eq(group[0]) & right.simd_eq(group[0])).all_true()
}

#[inline(always)]
fn mark<S: Simd>(simd: S, row: &[u16], seen: &mut [u8; VALUES]) {
    let mut mark = |&value: &u16| seen[usize::from(value)] = 1;
    let (groups, rest) = row.as_chunks();
    for group in groups {
        if is_flat(simd, group) {
            mark(&group[0]);
        } else {
            group.iter().for_each(&mut mark);
        }
    }
    rest.iter().for_each(mark);
}

#[inline(always)]
fn drain_marks<S: Simd>(simd: S, seen: &mut [u8; VALUES], bitmap: &mut [u8; BITMAP_SIZE]) {
    for (marks, bytes) in seen.as_chunks_mut().0.iter_mut().zip(bitmap.as_chunks_mut().0) {
        let absent = u8x32::load_array_ref(simd, marks).simd_eq(0).to_bitmask() as u32;
        (*bytes, *marks) = ((!absent).to_le_bytes(), [0; 32]);
    }
}

/// From values to ranks, or back.
pub(super) struct Lookup<'a> {
    cpu: Cpu,
    table: &'a [u16; VALUES],
    pub highest_rank: u16,
}

impl Lookup<'_> {
    pub fn translate(&self, source: &[u16], target: &mut [u16]) {
        dispatch!(self.cpu, simd => translate(simd, self.table, source, target));
    }
}

#[inline(always)]
fn translate<S: Simd>(simd: S, table: &[u16; VALUES], source: &[u16], target: &mut [u16]) {
    let (groups, rest) = source.as_chunks();
    let (targets, rest_target) = target.as_chunks_mut::<32>();
    for (group, target) in groups.iter().zip(targets) {
        if is_flat(simd, group) {
            target.fill(table[usize::from(group[0])]);
        } else {
            for (&word, target) in group.iter().zip(target) {
                *target = table[usize::from(word)];
            }
        }
    }
    for (&word, target) in rest.iter().zip(rest_target) {
        *target = table[usize::from(word)];
    }
}
