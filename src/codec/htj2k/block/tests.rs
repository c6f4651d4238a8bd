use super::codewords::{FIRST_ROW, LATER_ROWS};
use super::*;
use crate::base::random::Random;
use crate::base::simd::every_cpu;
use crate::codec::htj2k::coefficient::Quantiser;

const QUANTISER: Quantiser = Quantiser { planes: 37, scale: 1.0 };

fn put(stream: &mut Vec<bool>, bits: u64, length: u32) {
    stream.extend((0..length).map(|bit| bits >> bit & 1 == 1));
}

/// Cuts bits into bytes. `is_short` sees the last byte and the next seven bits. Returns the bytes,
/// the bits left over and their count.
fn stuff(mut bits: &[bool], is_short: fn(u8, u8) -> bool) -> (Vec<u8>, u8, usize) {
    let number = |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    let mut bytes = Vec::new();
    loop {
        let short = bits.len() >= 7 && is_short(*bytes.last().unwrap_or(&0), number(&bits[..7]));
        match bits.split_off(..if short { 7 } else { 8 }) {
            Some(byte) => bytes.push(number(byte)),
            None => return (bytes, number(bits), bits.len()),
        }
    }
}

fn offset_parts(offset: u32) -> [(u32, u32); 3] {
    match offset {
        0 => [(0, 0); 3],
        1 => [(0b1, 1), (0, 0), (0, 0)],
        2 => [(0b10, 2), (0, 0), (0, 0)],
        3..=4 => [(0b100, 3), (offset - 3, 1), (0, 0)],
        5..=32 => [(0, 3), (offset - 5, 5), (0, 0)],
        _ => [(0, 3), (28 + (offset - 33) % 4, 5), ((offset - 33) / 4, 4)],
    }
}

/// The cleanup pass, sample by sample and bit by bit.
fn naive_encode(cells: &[i64], BlockExtent { width, height, stride }: BlockExtent) -> Vec<u8> {
    let at = |x: usize, y: usize| if x < width && y < height { cells[y * stride + x] } else { 0 };
    let exponent = |c: i64| if c == 0 { 0 } else { (2 * c.abs() - 1).ilog2() + 1 };
    let set = |flags: [bool; 4]| (0..4).map(|n| u32::from(flags[n]) << n).sum::<u32>();
    let mut values = Vec::new();
    let mut vlc = vec![true; 12];
    let mut events = Vec::new();
    for y in (0..height).step_by(2) {
        let mut left = [false; 4];
        for pair in (0..width).step_by(4) {
            let mut offsets = [0; 2];
            for x in (pair..width).step_by(2).take(2) {
                let quad = [at(x, y), at(x, y + 1), at(x + 1, y), at(x + 1, y + 1)];
                let above = [x.wrapping_sub(1), x, x + 1, x + 2]
                    .map(|x| exponent(at(x, y.wrapping_sub(1))));
                let context = set(match y {
                    0 => [left[0] || left[1], left[2], left[3], false],
                    _ => [
                        above[0] + above[1] > 0,
                        left[2] || left[3],
                        above[2] + above[3] > 0,
                        false,
                    ],
                });
                left = quad.map(|c| c != 0);
                let rho = set(left);
                let most = above.into_iter().fold(2, u32::max);
                let predicted = if rho.count_ones() > 1 { most - 1 } else { 1 };
                let bound = quad.map(exponent).into_iter().fold(predicted, u32::max);
                offsets[x / 2 % 2] = bound - predicted;
                if context == 0 {
                    events.push(rho != 0);
                    if rho == 0 {
                        continue;
                    }
                }
                let peaks = set(quad.map(|c| exponent(c) == bound));
                let key = context << 8 | rho << 4 | u32::from(bound > predicted);
                let codeword = (if y == 0 { FIRST_ROW } else { LATER_ROWS }.iter())
                    .filter(|&&word| word >> 20 == key && peaks & word >> 16 == word >> 12 & 15)
                    .max_by_key(|&&word| (word >> 16 & 15).count_ones())
                    .unwrap();
                put(&mut vlc, (codeword >> 4 & 255).into(), codeword & 15);
                for (n, c) in quad.into_iter().enumerate().filter(|&(_, c)| c != 0) {
                    let value = 2 * (c.unsigned_abs() - 1) + u64::from(c < 0);
                    put(&mut values, value, bound - (codeword >> (16 + n) & 1));
                }
            }
            let mut parts = offsets.map(offset_parts);
            if y == 0 && offsets[0] > 0 && offsets[1] > 0 {
                events.push(offsets[0] > 2 && offsets[1] > 2);
                if offsets[0] > 2 && offsets[1] > 2 {
                    parts = offsets.map(|offset| offset_parts(offset - 2));
                } else if offsets[0] > 2 {
                    parts[1][0] = (offsets[1] - 1, 1);
                }
            }
            for (bits, length) in (0..6).map(|index| parts[index % 2][index / 2]) {
                put(&mut vlc, bits.into(), length);
            }
        }
    }
    naive_join(&values, &events, &vlc)
}

fn naive_join(values: &[bool], events: &[bool], vlc: &[bool]) -> Vec<u8> {
    let (mut bytes, rest, count) = stuff(values, |last, _| last == 0xFF);
    if count > 0 {
        bytes.push((rest | 0xFF << count) & if bytes.last() == Some(&0xFF) { 0x7F } else { 0xFF });
    }
    bytes.pop_if(|last| *last == 0xFF);

    let mut mel = Vec::new();
    let mut state = 0usize;
    let mut run = 0;
    for &yes in events {
        let x = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5][state];
        if yes {
            mel.extend((0..=x).rev().map(|bit| run >> bit & 1 == 1));
            state = state.saturating_sub(1);
            run = 0;
        } else if run + 1 == 1 << x {
            mel.push(true);
            state = 12.min(state + 1);
            run = 0;
        } else {
            run += 1;
        }
    }
    mel.extend((run > 0).then_some(true));
    let start = bytes.len();
    let mut mel_byte = 0u8;
    let mut used = 0;
    for bit in mel {
        mel_byte |= u8::from(bit) << (7 - used);
        used += 1;
        if used == 8 {
            bytes.push(mel_byte);
            (mel_byte, used) = (0, usize::from(mel_byte == 0xFF));
        }
    }
    let (vlc, vlc_byte, count) = stuff(vlc, |last, next| last > 0x8F && next == 0x7F);
    let shared = mel_byte | vlc_byte;
    let agree = (shared ^ mel_byte).leading_zeros() as usize >= used
        && (shared ^ vlc_byte).trailing_zeros() as usize >= count;
    if !agree || shared == 0xFF || vlc.len() == 1 {
        bytes.extend([mel_byte, vlc_byte]);
    } else if used + count > 0 {
        bytes.push(shared);
    }
    bytes.extend(vlc.iter().rev());
    let tail = bytes.len() - start;
    let end = bytes.len();
    (bytes[end - 2], bytes[end - 1]) = (bytes[end - 2] & 0xF0 | tail as u8 & 15, (tail >> 4) as u8);
    bytes
}

/// Dense or sparse, even or spiky, and sometimes rich in the ones that call for stuffing.
fn random_block(random: &mut Random, widest: usize) -> (Vec<i64>, BlockExtent) {
    let (across, down) = random.pick(&[(5, 5), (40, 9), (widest, 4), (widest, 4096 / widest)]);
    let (width, height) = (1 + random.below(across), 1 + random.below(down));
    let extent = BlockExtent { width, height, stride: width.next_multiple_of(GROUP) };
    let bits = random.pick(&[1, 3, 14, 16, 28, 31, 37]);
    let sparseness = random.pick(&[1, 1, 3, 90]);
    let spiky = random.below(2) == 0;
    let ones = random.below(3) == 0;
    let mut cells = vec![0; extent.stride * height.next_multiple_of(2)];
    for line in cells.chunks_mut(extent.stride).take(height) {
        for cell in &mut line[..width] {
            let bits = if spiky { 1 + random.below(bits) } else { bits };
            let value = if ones { -1 << (bits - 1) } else { random.next() as i64 >> (64 - bits) };
            *cell = if random.below(sparseness) == 0 { value } else { 0 };
        }
    }
    cells[random.below(width)] |= 1;
    (cells, extent)
}

#[test]
fn a_known_block_has_the_bytes_that_openexr_gives_it() {
    let mut cells = [[0; GROUP]; 4];
    let rows = [[3, 0, -1, 20], [0, -7, 0, 1], [0; 4], [2, 0, 0, -300]];
    cells.iter_mut().zip(rows).for_each(|(line, row)| line[..4].copy_from_slice(&row));
    let bytes =
        naive_encode(cells.as_flattened(), BlockExtent { width: 4, height: 4, stride: GROUP });
    assert_eq!(bytes, [0xD4, 0xC1, 0, 0x57, 0xFE, 1, 4, 0x37, 0xE9, 0xBA, 0xD7, 0]);
}

#[test]
fn the_coder_agrees_with_its_naive_twin_on_every_level() {
    let (mut encoder, mut decoder) = <(Box<BlockEncoder>, Box<BlockDecoder>)>::default();
    for seed in 0..600 {
        let widest = if seed % 8 == 0 { 1024 } else { 128 };
        let (cells, extent) = random_block(&mut Random(seed), widest);
        let expected = naive_encode(&cells, extent);
        for cpu in every_cpu() {
            let mut decoded = vec![7; cells.len()];
            decoder.decode(cpu, &expected, QUANTISER, extent, &mut decoded).unwrap();
            assert!(decoded == cells, "seed {seed}");
            if extent.width <= 128 {
                let mut bytes = Vec::new();
                encoder.encode(cpu, &cells, QUANTISER, extent, &mut bytes).unwrap();
                assert!(bytes == expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_damaged_block_gives_the_same_outcome_on_every_level_and_after_any_other() {
    let mut decoders = <[Box<BlockDecoder>; 2]>::default();
    let mut refused = 0;
    for seed in 0..400 {
        let random = &mut Random(seed);
        let (cells, extent) = random_block(random, 128);
        let mut bytes = naive_encode(&cells, extent);
        let at = bytes.len() - 1 - random.below(bytes.len().min(20));
        bytes[at] ^= 1 + random.below(255) as u8;
        decoders.swap(0, random.below(2));
        decoders[0] = Box::default();
        let [first, second] = [0, 1].map(|index| {
            let mut decoded = vec![0i64; cells.len()];
            let cpu = every_cpu()[index];
            decoders[index].decode(cpu, &bytes, QUANTISER, extent, &mut decoded).ok()?;
            Some(decoded)
        });
        assert!(first == second, "seed {seed}");
        refused += usize::from(first.is_none());
    }
    assert!(refused > 200, "only {refused} were noticed");
}
