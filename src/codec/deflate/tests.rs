use std::io::Read;

use flate2::read::{ZlibDecoder, ZlibEncoder};

use super::alphabet::*;
use super::codebook::Code;
use super::{Deflated, Deflater, Inflater};
use crate::base::random::Random;
use crate::base::simd::{Cpu, every_cpu};

/// Stretches of noise, small differences, pairs, runs and repeats, and the seams between them.
fn content(seed: u64, size: usize) -> (Vec<u8>, Vec<usize>) {
    let random = &mut Random(seed);
    let mut bytes = Vec::new();
    let mut seams = Vec::new();
    let longest = random.pick(&[20, 600, 5000]).max(size / 20);
    while bytes.len() < size {
        let kind = random.below(7);
        let reach = random.pick(&[2, 40, 1000, 40_000]);
        let distance = 1 + random.below(reach);
        for _ in 0..=random.below(longest) {
            let back = |distance| *bytes.iter().nth_back(distance - 1).unwrap_or(&0u8);
            bytes.push(match kind {
                0 => random.next() as u8,
                1 => 128 + random.next().trailing_zeros() as u8 / 2,
                2 => random.next().trailing_zeros() as u8,
                3 if bytes.len() % 2 == 0 => random.below(99) as u8,
                3 => back(1).wrapping_neg(),
                4 if random.below(20) == 0 => random.next() as u8,
                _ => back(distance),
            });
        }
        seams.push(bytes.len());
    }
    bytes.truncate(size);
    (bytes, seams)
}

fn any_content(seed: u64) -> (Vec<u8>, Vec<usize>) {
    let most = if seed % 16 == 15 { 200_000 } else { [40, 700, 9000][seed as usize % 3] };
    content(seed, Random(seed).below(most))
}

fn by_flate2(bytes: &[u8], level: u32) -> Vec<u8> {
    let mut payload = Vec::new();
    ZlibEncoder::new(bytes, flate2::Compression::new(level)).read_to_end(&mut payload).unwrap();
    payload
}

fn from_flate2(payload: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(payload).read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn deflate(bytes: &[u8], seams: &[usize]) -> Vec<u8> {
    Deflater::new(Cpu::new()).deflate(bytes, seams, None).unwrap().to_vec()
}

fn fault(payload: &[u8], size: usize) -> String {
    Inflater::new(Cpu::new()).inflate(payload, size).unwrap_err().to_string()
}

/// A stream from fields of (value, bits), with the checksum of `content`.
fn assemble(fields: &[(u32, usize)], content: &[u8]) -> Vec<u8> {
    let bits: Vec<u8> = (fields.iter())
        .flat_map(|&(value, count)| (0..count).map(move |bit| (value >> bit) as u8 & 1))
        .collect();
    let bytes = bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit));
    let checksum = simd_adler32::adler32(&content).to_be_bytes();
    [0x78, 0x9C].into_iter().chain(bytes).chain(checksum).collect()
}

fn code(value: u32, length: usize) -> (u32, usize) {
    (value.reverse_bits() >> (32 - length), length)
}

#[test]
fn other_libraries_read_what_we_write() {
    let mut deflaters = every_cpu().map(Deflater::new);
    for seed in 0..200 {
        let (bytes, seams) = any_content(seed);
        let seams = if seed % 4 == 0 { &[][..] } else { &seams };
        let payload = deflate(&bytes, seams);
        assert!(from_flate2(&payload).unwrap() == bytes, "seed {seed}");
        assert!(zune_inflate::DeflateDecoder::new(&payload).decode_zlib().unwrap() == bytes);
        assert!(Inflater::new(Cpu::new()).inflate(&payload, bytes.len()).unwrap() == bytes);
        for used in &mut deflaters {
            assert!(used.deflate(&bytes, seams, None).unwrap() == payload, "seed {seed}");
        }
    }
}

#[test]
fn we_read_what_other_libraries_write_in_batches() {
    let mut inflaters = every_cpu().map(Inflater::new);
    for first in (0..160).step_by(4) {
        let streams: Vec<_> = (first..=first + first / 4 % 4)
            .map(|seed| {
                let bytes = any_content(seed).0;
                let payload = match seed % 11 {
                    10 => zune_inflate::DeflateEncoder::new(&bytes).encode_zlib(),
                    level => by_flate2(&bytes, level as u32),
                };
                (payload, bytes)
            })
            .collect();
        let batch = (streams.iter()).map(|(payload, bytes)| Deflated {
            payload,
            size: bytes.len(),
            surplus: 0,
        });
        for inflater in &mut inflaters {
            inflater.prepare(batch.clone());
            for (slot, stream) in batch.clone().enumerate() {
                assert!(inflater.take(slot, stream).unwrap() == streams[slot].1, "{first}+{slot}");
            }
        }
    }
}

#[test]
fn every_level_is_readable_and_forgets_earlier_chunks() {
    let mut used = Deflater::new(Cpu::new());
    for level in 0..=9 {
        for seed in 0..3 {
            let bytes = content(seed, 3000 - 500 * seed as usize).0.repeat(2);
            let payload = used.deflate(&bytes, &[], Some(level)).unwrap();
            assert_eq!(from_flate2(payload).unwrap(), bytes);
            assert_eq!(
                payload,
                Deflater::new(Cpu::new()).deflate(&bytes, &[], Some(level)).unwrap()
            );
            assert_eq!(payload.len() > bytes.len(), level == 0);
        }
    }
}

#[test]
fn matches_of_every_short_distance_and_length_are_copied() {
    let mut bytes = Vec::new();
    let random = &mut Random(3);
    let mut fields = vec![(1, 1), (FIXED, 2)];
    for distance in 1..=66 {
        for length in (3..=70).chain([257, 258]) {
            for _ in 0..distance {
                bytes.push(random.below(144) as u8);
                fields.push(code(0x30 + u32::from(bytes[bytes.len() - 1]), 8));
            }
            (0..length).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
            let extra = |value: usize, span: ValueRange| {
                (value as u32 - u32::from(span.first), span.extra_bits.into())
            };
            let long = length_symbol(length);
            let far = distance_symbol(distance);
            fields.push(if long < 23 {
                code(long as u32 + 1, 7)
            } else {
                code(long as u32 + 0xA9, 8)
            });
            fields.extend([
                extra(length, LENGTHS[long]),
                code(far as u32, 5),
                extra(distance, DISTANCES[far]),
            ]);
        }
    }
    fields.push((0, 7));
    let payload = assemble(&fields, &bytes);
    assert!(from_flate2(&payload).unwrap() == bytes);
    for cpu in every_cpu() {
        assert!(Inflater::new(cpu).inflate(&payload, bytes.len()).unwrap() == bytes);
    }
}

#[test]
fn noise_is_stored_and_structure_is_found() {
    let random = &mut Random(5);
    let noise: Vec<u8> = (0..140_000).map(|_| random.next() as u8).collect();
    let payload = deflate(&noise, &[]);
    assert!(payload.len() < noise.len() + 40 && from_flate2(&payload).unwrap() == noise);
    assert!(deflate(&[7; 100_000], &[]).len() < 150);

    // The search gives up within each row, yet finds that the next repeats it.
    let rows = noise[..4000].repeat(6);
    assert!(deflate(&rows, &[4000, 8000, 12000, 16000, 20000]).len() < 4400);
    assert!(deflate(&rows, &[]).len() < 6000);

    let pairs: Vec<u8> =
        noise[..50_000].iter().flat_map(|&byte| [byte, byte.wrapping_neg()]).collect();
    assert!(deflate(&pairs, &[]).len() < pairs.len() * 97 / 100);

    // A code for each half takes 4 bits a byte, and one for both would take 5.
    let halves: Vec<u8> =
        (0..8000).map(|at| noise[at] % 16 + if at < 4000 { 0 } else { 99 }).collect();
    assert!(deflate(&halves, &[4000]).len() < 4500);
}

#[test]
fn fitted_codes_are_complete_and_within_the_limit() {
    assert_eq!(Code::fitted(&[5, 0, 1, 1, 2, 9], 7).lengths, [2, 0, 4, 4, 3, 1]);
    let random = &mut Random(7);
    for round in 0..600 {
        let used = round % 290;
        let spread = 1 + random.below(22);
        let limit = 9 + random.below(7);
        let counts: [u32; MAIN_SYMBOLS] =
            std::array::from_fn(|symbol| u32::from(symbol < used) << random.below(spread));
        let lengths = Code::fitted(&counts, limit).lengths;
        let shares = lengths
            .iter()
            .filter(|&&length| length > 0)
            .map(|&length| 1 << (limit - usize::from(length)));
        assert_eq!(shares.sum::<u32>(), 1 << limit);
        assert!(lengths[..used.min(MAIN_SYMBOLS)].iter().all(|&length| length > 0));
    }
}

#[test]
fn faults_are_named() {
    let good = by_flate2(b"abcabcabc", 6);
    let expect = |payload: &[u8], size, words: &str| {
        let message = fault(payload, size);
        assert!(message.contains(words), "{message}");
    };
    expect(&good, 8, "more than the 8 bytes");
    expect(&good, 10, "holds 9 bytes, but 10 are needed");
    expect(&good, usize::MAX, "cannot hold");
    expect(&[&good[..], &[0, 0]].concat(), 9, "2 bytes follow its end");
    expect(&good[..good.len() - 1], 9, "ends too soon");
    expect(&[0x78, 0xBB, 0, 0], 9, "0x78bb, which is not a zlib header");

    let fixed = [(1, 1), (FIXED, 2)];
    let dynamic = [(1, 1), (DYNAMIC, 2), (0, 5), (0, 5), (0, 4)];
    let letter = code(0x91, 8);
    let three = code(1, 7);
    let broken = |start: &[(u32, usize)], rest: &[(u32, usize)], words| {
        expect(&assemble(&[start, rest].concat(), b"b"), 1, words);
    };
    broken(&fixed, &[letter, (0, 7)], "checksum is 0x00620062, but should be 0x00630063");
    broken(&fixed, &[letter, three, code(1, 5)], "2 bytes back, but only 1 came before");
    broken(&fixed, &[letter, three, code(30, 5)], "distance symbol 30");
    broken(&fixed, &[code(0xC6, 8)], "length symbol 286");
    broken(&[(7, 3)], &[], "block of kind 3");
    broken(&[(1, 8)], &[(1, 16), (0xFFFD, 16)], "both 1 and 2 bytes");
    broken(&dynamic, &[(1, 3); 4], "more 1-bit Huffman codes");
    broken(&dynamic, &[(1, 3), (0, 9), (1, 1)], "no code of their block's header");
    broken(&dynamic, &[(1, 3), (0, 9), (0, 3)], "repeated before any is given");
    broken(&dynamic, &[(0, 6), (1, 3), (0, 3), (0xFEFE, 16)], "276 code lengths, but 258");
    broken(&dynamic, &[(0, 6), (1, 3), (0, 3), (0xDAFE, 16)], "no code of their block");
}

#[test]
fn damage_is_refused_and_spares_the_rest_of_the_batch() {
    let random = &mut Random(11);
    let mut inflater = Inflater::new(Cpu::new());
    for seed in 0..24 {
        let (bytes, seams) = content(seed, 1500);
        let good = if seed % 2 == 0 { deflate(&bytes, &seams) } else { by_flate2(&bytes, 6) };
        for round in 0..150 {
            let mut bad = good.clone();
            let at = random.below(if round % 2 == 0 { bad.len() } else { bad.len().min(60) });
            match round % 3 {
                0 => bad.truncate(at),
                1 => bad[at] ^= 1 << random.below(8),
                _ => bad[at..].iter_mut().take(30).for_each(|byte| *byte = random.next() as u8),
            }
            let batch = [&bad, &good].map(|payload| Deflated { payload, size: 1500, surplus: 0 });
            inflater.prepare(batch);
            // Padding, and the lengths of unused codes, can change without harm. And Adler-32 is
            // weak enough to miss some damage.
            match inflater.take(0, batch[0]) {
                Ok(found) => assert!(
                    round % 3 > 0 && (found == bytes || from_flate2(&bad).unwrap() == found)
                ),
                Err(_) => assert!(from_flate2(&bad).is_none_or(|_| round % 3 == 0)),
            }
            assert!(inflater.take(1, batch[1]).unwrap() == bytes);
        }
    }
}

/// Rows as PXR24 makes them of grain: the signs of the differences, and then their low bytes.
fn grain(width: usize, rows: usize) -> (Vec<u8>, Vec<usize>) {
    let mut bytes = Vec::new();
    let random = &mut Random(5);
    for _ in 0..rows {
        let mut difference = |_| (0..4).map(|_| random.below(301) as i16 - 150).sum::<i16>();
        let row: Vec<_> = (0..width).map(&mut difference).map(i16::to_be_bytes).collect();
        bytes.extend((0..2).flat_map(|plane| row.iter().map(move |bytes| bytes[plane])));
    }
    (bytes, (1..=2 * rows).map(|plane| plane * width).collect())
}

#[test]
fn short_rows_of_grain_come_out_smaller_than_from_a_general_coder() {
    let (bytes, seams) = grain(300, 48);
    let ours = deflate(&bytes, &seams);
    let theirs = by_flate2(&bytes, 4);
    assert!(from_flate2(&ours).unwrap() == bytes);
    assert!(ours.len() < theirs.len(), "{} and {}", ours.len(), theirs.len());
}
