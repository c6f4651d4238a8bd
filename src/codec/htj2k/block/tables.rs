//! Look-up tables for the VLC stream, built at compile time.
//!
//! Quads are coded in pairs: two codewords, then the two offsets. An offset has a prefix, a suffix
//! and an extension, and the pair's two prefixes come first, then its suffixes, then the rest.
//!
//! | Offset | Prefix | Suffix | Extension |
//! |---|---|---|---|
//! | 1 | `1` | | |
//! | 2 | `01` | | |
//! | 3, 4 | `001` | 1 bit | |
//! | 5 to 32 | `000` | 5 bits, below 28 | |
//! | from 33 | `000` | 5 bits, from 28 | 4 bits, counting fours |

use super::codewords::{FIRST_ROW, LATER_ROWS};

/// The fields of a quad's word in the decoder, by their lowest bit. Bits 0 to 5 are the codeword's
/// length. Each field sits where the decoder uses it, so that it needs no shift.
pub(super) mod field {
    pub const U_OFF: u32 = 6;
    /// Three bits: the quad's share of the context of the quad to its right.
    pub const CONTEXT: u32 = 7;
    /// Whether `rho` has several bits.
    pub const CROWDED: u32 = 10;
    pub const RHO: u32 = 12;
    pub const E_K: u32 = 16;
    pub const E_1: u32 = 20;
    /// Not in the tables: added once the offset is decoded.
    pub const OFFSET: u32 = 24;
}

struct Codeword {
    context: u32,
    rho: u32,
    u_off: u32,
    e_k: u32,
    e_1: u32,
    code: u32,
    length: u32,
}

const fn unpack(entry: u32) -> Codeword {
    Codeword {
        context: entry >> 28,
        rho: entry >> 24 & 15,
        u_off: entry >> 20 & 15,
        e_k: entry >> 16 & 15,
        e_1: entry >> 12 & 15,
        code: entry >> 4 & 255,
        length: entry & 15,
    }
}

/// Quads' words by `context << 7 | next seven bits`, for the first row and for later ones.
pub(super) static QUADS: [[u32; 1024]; 2] = [quads(FIRST_ROW, true), quads(LATER_ROWS, false)];

const fn quads(codewords: &[u32], first_row: bool) -> [u32; 1024] {
    let mut table = [0; 1024];
    let mut index = 0;
    while index < codewords.len() {
        let Codeword { context, rho, u_off, e_k, e_1, code, length } = unpack(codewords[index]);
        let share = if first_row { rho & 1 | rho >> 1 } else { 2 * (rho >= 4) as u32 };
        let mut bits = code;
        while bits < 128 {
            table[(context << 7 | bits) as usize] = length
                | u_off << field::U_OFF
                | share << field::CONTEXT
                | ((rho.count_ones() > 1) as u32) << field::CROWDED
                | rho << field::RHO
                | e_k << field::E_K
                | e_1 << field::E_1;
            bits += 1 << length;
        }
        index += 1;
    }
    table
}

/// A codeword as the encoder needs it.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub(super) struct QuadCode {
    pub code: u8,
    pub length: u8,
    pub e_k: u8,
}

/// Codewords by `context << 8 | rho << 4 | peaks`, for the first row and for later ones. The peaks
/// are the samples whose exponent is the bound; a quad without an offset has none.
pub(super) static QUAD_CODES: [[QuadCode; 2048]; 2] =
    [quad_codes(FIRST_ROW), quad_codes(LATER_ROWS)];

const fn quad_codes(codewords: &[u32]) -> [QuadCode; 2048] {
    let mut table = [QuadCode { code: 0, length: 0, e_k: 0 }; 2048];
    let mut index = 0;
    while index < codewords.len() {
        let Codeword { context, rho, u_off, e_k, e_1, code, length } = unpack(codewords[index]);
        let mut peaks = 0;
        while peaks < 16 {
            let best = &mut table[(context << 8 | rho << 4 | peaks) as usize];
            let fits = (peaks > 0) == (u_off == 1) && peaks & e_k == e_1;
            if fits && e_k.count_ones() >= best.e_k.count_ones() {
                *best = QuadCode { code: code as u8, length: length as u8, e_k: e_k as u8 };
            }
            peaks += 1;
        }
        index += 1;
    }
    table
}

/// A suffix of this or more is followed by an extension.
pub(super) const EXTENDED: u32 = 28;

/// What the prefixes of a pair say.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) struct Prefixes {
    /// Of both prefixes.
    pub length: u8,
    /// Of both prefixes and both suffixes.
    pub total: u8,
    pub first_suffix_length: u8,
    pub suffix_masks: [u8; 2],
    pub bases: [u8; 2],
}

/// In the first row, a MEL event tells which of these two modes a pair with two offsets has. In
/// this one, both are above 2 and are coded less 2.
pub(super) const BOTH_LARGE: usize = 4;
/// In this one, a first offset above 2 leaves only 1 and 2 for the second, which takes one bit.
pub(super) const ONE_SMALL: usize = 5;

/// By `mode << 6 | next six bits`. Modes 0 to 3 are the pair's two `u_off`.
pub(super) static PREFIXES: [Prefixes; 6 << 6] = {
    /// The base, the prefix's length and the suffix's length.
    const fn prefix(present: bool, bits: usize) -> (u8, u8, u8) {
        match bits.trailing_zeros() {
            _ if !present => (0, 0, 0),
            0 => (1, 1, 0),
            1 => (2, 2, 0),
            2 => (3, 3, 1),
            _ => (5, 3, 5),
        }
    }
    let mut table = [Prefixes {
        length: 0,
        total: 0,
        first_suffix_length: 0,
        suffix_masks: [0; 2],
        bases: [0; 2],
    }; 6 << 6];
    let mut index = 0;
    while index < table.len() {
        let mode = index >> 6;
        let bits = index & 63;
        let first = prefix(mode != 0 && mode != 2, bits);
        let second = if mode == ONE_SMALL && first.0 > 2 {
            (1 + (bits >> 3 & 1) as u8, 1, 0)
        } else {
            prefix(mode >= 2, bits >> first.1)
        };
        let extra = if mode == BOTH_LARGE { 2 } else { 0 };
        table[index] = Prefixes {
            length: first.1 + second.1,
            total: first.1 + second.1 + first.2 + second.2,
            first_suffix_length: first.2,
            suffix_masks: [(1 << first.2) - 1, (1 << second.2) - 1],
            bases: [first.0 + extra, second.0 + extra],
        };
        index += 1;
    }
    table
};

/// The bits and the length of an offset's prefix, suffix and extension.
pub(super) type OffsetCode = [(u8, u8); 3];

pub(super) static OFFSET_CODES: [OffsetCode; 64] = {
    let mut table = [[(0, 0); 3]; 64];
    let mut offset = 1;
    while offset < 64 {
        table[offset as usize] = match offset {
            1 | 2 => [(offset, offset), (0, 0), (0, 0)],
            3 | 4 => [(4, 3), (offset - 3, 1), (0, 0)],
            5..=32 => [(0, 3), (offset - 5, 5), (0, 0)],
            _ => [(0, 3), (EXTENDED as u8 + (offset - 33) % 4, 5), ((offset - 33) / 4, 4)],
        };
        offset += 1;
    }
    table
};

/// The bits of a pair's offsets, above eight bits that hold their length.
#[inline(always)]
pub(super) const fn join(first: &OffsetCode, second: &OffsetCode) -> u32 {
    let mut bits = 0;
    let mut length = 0;
    let mut part = 0;
    while part < 3 {
        bits |= (first[part].0 as u32 | (second[part].0 as u32) << first[part].1) << length;
        length += first[part].1 as u32 + second[part].1 as u32;
        part += 1;
    }
    bits << 8 | length
}

/// [`join`] for offsets below 32, by `second << 5 | first`.
pub(super) static OFFSET_PAIRS: [u32; 1024] = {
    let mut table = [0; 1024];
    let mut index = 0;
    while index < table.len() {
        table[index] = join(&OFFSET_CODES[index & 31], &OFFSET_CODES[index >> 5]);
        index += 1;
    }
    table
};
