use super::*;
use crate::base::error::Result;
use crate::base::random::Random;
use crate::base::simd::{Cpu, every_cpu};

/// Twenty 5s, then 7, 7 and 9, as the reference writes them.
const SAMPLE: [u8; 28] = [
    5, 0, 0, 0, 10, 0, 0, 0, 5, 0, 0, 0, 19, 0, 0, 0, 0, 0, 0, 0, 0x04, 0x00, 0x80, 0x0C, 0x30,
    0x91, 0x35, 0x00,
];

fn encode(encoder: &mut Encoder, words: &[u16]) -> Vec<u8> {
    let mut block = vec![0xEE; 3];
    assert!(encoder.encode(words, &mut block).unwrap());
    assert_eq!(block.drain(..3).as_slice(), [0xEE; 3]);
    block
}

fn decode(bytes: &[u8], words: usize) -> Result<Vec<u16>> {
    Decoder::new(Cpu::new()).decode(0, Block::whole(bytes, words)).map(|words| words.to_vec())
}

/// Decodes a valid block bit by bit.
fn naive_decode(block: &[u8]) -> Vec<u16> {
    let field = |at: usize| u32::from_le_bytes(block[4 * at..][..4].try_into().unwrap()) as usize;
    let position = std::cell::Cell::new(8 * HEADER_SIZE);
    let take = |count: usize| {
        let start = position.replace(position.get() + count);
        (start..start + count)
            .fold(0, |bits, at| 2 * bits + (block[at / 8] >> (7 - at % 8) & 1) as usize)
    };
    let mut by_length = vec![Vec::new(); 60];
    let mut symbol = field(0);
    while symbol <= field(1) {
        symbol += match take(6) {
            0 => 1,
            63 => take(8) + 6,
            item @ 59.. => item - 57,
            length => {
                by_length[length].push(symbol);
                1
            }
        };
    }
    assert_eq!(position.get().div_ceil(8), HEADER_SIZE + field(2));
    let mut lowest = [0; 60];
    for length in (1..59).rev() {
        lowest[length] = (lowest[length + 1] + by_length[length + 1].len()) / 2;
    }
    position.set(8 * (HEADER_SIZE + field(2)));
    let end = position.get() + field(3);
    let mut words = Vec::new();
    assert_eq!(end.div_ceil(8), block.len());
    while position.get() < end {
        let mut code = take(1);
        let mut length = 1;
        while code < lowest[length] {
            code = 2 * code + take(1);
            length += 1;
        }
        match by_length[length][code - lowest[length]] {
            run if run == field(1) => words.extend(vec![words[words.len() - 1]; take(8)]),
            word => words.push(word as u16),
        }
    }
    words
}

/// A block whose symbols start at 0, from items and data given as bits and their number.
fn assemble(last: u32, table: &[(u64, usize)], data: &[(u64, usize)]) -> Vec<u8> {
    let spell = |fields: &[(u64, usize)]| -> Vec<u8> {
        let bits =
            |&(bits, count): &(u64, usize)| (0..count).rev().map(move |at| (bits >> at) as u8 & 1);
        fields.iter().flat_map(bits).collect()
    };
    let table = spell(table);
    let data = spell(data);
    let header = [0, last, table.len().div_ceil(8) as u32, data.len() as u32, 0];
    let byte = |bits: &[u8]| bits.iter().enumerate().map(|(at, bit)| bit << (7 - at)).sum::<u8>();
    let body = table.chunks(8).chain(data.chunks(8)).map(byte);
    bytemuck::bytes_of(&header).iter().copied().chain(body).collect()
}

/// Words of any spread, with runs of any length.
fn random_words(seed: u64) -> Vec<u16> {
    let random = &mut Random(seed);
    let most = random.pick(&[3, 60, 900, 6000]);
    let spread = 1 + random.below(16);
    let count = 1 + random.below(most);
    let step = random.pick(&[1, 1, 3, 263, 0xFFFF]);
    let run_rarity = random.pick(&[2, 40, 5000]);
    let mut words = Vec::new();
    while words.len() < count {
        let bound = 2 << random.below(spread);
        let word = (random.below(bound) as u16).wrapping_mul(step);
        let longest = if random.below(run_rarity) == 0 { random.pick(&[40, 600]) } else { 1 };
        words.extend(vec![word; 1 + random.below(longest)]);
    }
    words
}

#[test]
fn reads_a_block_of_the_reference() {
    assert_eq!(decode(&SAMPLE, 23).unwrap(), [&[5; 20][..], &[7, 7, 9]].concat());
}

#[test]
fn blocks_are_the_same_on_every_cpu_and_agree_with_a_naive_decoder() {
    let mut coders = every_cpu().map(|cpu| (Encoder::new(cpu), Decoder::new(cpu)));
    for seed in 0..150 {
        let words = random_words(seed);
        let block = encode(&mut Encoder::new(Cpu::new()), &words);
        assert_eq!(naive_decode(&block), words, "seed {seed}");
        for (encoder, decoder) in &mut coders {
            assert_eq!(encode(encoder, &words), block, "seed {seed}");
            let block = Block::whole(&block, words.len());
            assert_eq!(decoder.decode(0, block).unwrap(), words, "seed {seed}");
        }
    }
}

/// Mostly short codes, as in DWA, with some that are too long for a group and some runs.
fn coefficients(seed: u64) -> Vec<u16> {
    let random = &mut Random(seed);
    let mut words = Vec::new();
    while words.len() < 40_000 {
        let bound = random.pick(&[2, 2, 4, 4, 8, 8, 16, 16, 64, 256, 9000]);
        let count = if random.below(3000) == 0 { 70 } else { 1 };
        words.extend(vec![random.below(bound) as u16; count]);
    }
    words
}

#[test]
fn short_codes_are_read_in_groups_alone_and_in_pairs() {
    for seed in 0..6 {
        let words = [coefficients(seed), coefficients(seed + 100)];
        let bytes = words.each_ref().map(|words| encode(&mut Encoder::new(Cpu::new()), words));
        let blocks = [0, 1].map(|at| Block::whole(&bytes[at], words[at].len()));
        assert!(
            blocks
                .iter()
                .all(|block| groups::Groups::are_worth_filling(block.bytes.len(), block.words))
        );
        assert!(naive_decode(&bytes[0]) == words[0]);
        for mut decoder in every_cpu().map(Decoder::new) {
            decoder.prepare(blocks.map(Some));
            for slot in [0, 1, 0] {
                assert!(decoder.decode(slot, blocks[slot]).unwrap() == words[slot], "seed {seed}");
            }
            for words in [words[0].len() - 1, words[0].len() + 20] {
                assert!(decoder.decode(0, Block::whole(blocks[0].bytes, words)).is_err());
            }
        }
    }
}

#[test]
fn damaged_data_gives_the_same_with_and_without_groups() {
    let words = coefficients(7);
    let random = &mut Random(7);
    let sound = encode(&mut Encoder::new(Cpu::new()), &words);
    let mut decoder = Decoder::new(Cpu::new());
    let mut survivors = 0;
    for _ in 0..300 {
        let mut bytes = sound.clone();
        bytes[random.below(sound.len())] ^= 1 << random.below(8);
        let block = Block::whole(&bytes, words.len());
        // A small partner keeps a block from being grouped.
        let [grouped, plain] = [None, Some(Block::whole(&SAMPLE, 23))].map(|partner| {
            decoder.prepare([Some(block), partner]);
            decoder.decode(0, block).map(|words| words.to_vec()).ok()
        });
        assert!(grouped == plain);
        survivors += usize::from(plain.is_some());
    }
    assert!((10..290).contains(&survivors), "{survivors}");
}

#[test]
fn every_word_can_occur_beside_weights_that_ask_for_long_codes() {
    let doubling =
        (0..19).flat_map(|power| (0..1 << power).map(move |at| 2 * power + at as u16 % 2));
    let skewed: Vec<u16> = doubling.collect();
    for words in [[&skewed[..], &Vec::from_iter(0..=u16::MAX)].concat(), skewed] {
        let block = encode(&mut Encoder::new(Cpu::new()), &words);
        assert!(decode(&block, words.len()).unwrap() == words);
    }
}

#[test]
fn lengths_cost_what_huffmans_do() {
    for seed in 0..100 {
        let random = &mut Random(seed);
        let bound = random.pick(&[2, 20, 700]);
        let weights: Vec<u32> =
            (0..2 + random.below(90)).map(|_| 1 + random.below(bound) as u32).collect();
        let mut forest = weights.clone();
        let mut least = 0;
        while forest.len() > 1 {
            forest.sort_by_key(|&weight| std::cmp::Reverse(weight));
            let merged = forest.pop().unwrap() + forest.pop().unwrap();
            forest.push(merged);
            least += merged;
        }
        let mut chosen = weights.clone();
        lengths::LengthChooser::default().choose(&mut chosen).unwrap();
        assert_eq!(weights.iter().zip(chosen).map(|(a, b)| a * b).sum::<u32>(), least);
    }
}

#[test]
fn reads_codes_of_every_length_at_every_alignment() {
    // Symbol `n` is `n` zeros and a one, but 57 is all zeros and leaves that code to the run.
    let table: Vec<_> = (1..=58).chain([58]).map(|length| (length, 6)).collect();
    let mut data = Vec::new();
    let mut words = Vec::new();
    for symbol in (0..58).cycle().take(8 * 58) {
        data.extend([(u64::from(symbol < 57), symbol + 1), (1, 58), (2, 8)]);
        words.extend([symbol as u16; 3]);
    }
    assert_eq!(decode(&assemble(58, &table, &data), words.len()).unwrap(), words);
}

#[test]
fn a_fault_in_a_batch_spares_the_other_blocks() {
    let mut encoder = Encoder::new(Cpu::new());
    let mut decoder = Decoder::new(Cpu::new());
    for seed in 0..60 {
        let batch: Vec<_> = (0..1 + seed % 4).map(|at| random_words(4 * seed + at)).collect();
        let bytes: Vec<_> = batch.iter().map(|words| encode(&mut encoder, words)).collect();
        let faulty = seed as usize % 5;
        let unannounced = seed as usize % 7;
        let block =
            |at: usize| Block::whole(&bytes[at], batch[at].len() + usize::from(at == faulty));
        decoder.prepare((0..batch.len()).map(|at| (at != unannounced).then(|| block(at))));
        for (at, words) in batch.iter().enumerate() {
            let found = decoder.decode(at, block(at)).ok();
            assert_eq!(found.as_deref(), (at != faulty).then_some(&words[..]), "seed {seed}");
        }
    }
}

#[test]
fn faults_are_named() {
    let two = [(1, 6), (1, 6)];
    for (block, words, message) in [
        (SAMPLE[..19].to_vec(), 23, "has 19 bytes"),
        (SAMPLE[..23].to_vec(), 23, "table goes on after the 3 bytes"),
        (SAMPLE[..27].to_vec(), 23, "19 bits of Huffman data declared"),
        (SAMPLE.to_vec(), 22, "3 bits of Huffman data are left"),
        (SAMPLE.to_vec(), 24, "end before the 24 words"),
        (SAMPLE.to_vec(), 10, "run of 19 words, but only 9 fit"),
        (SAMPLE.to_vec(), 1 << 30, "hold at most 538 words"),
        (assemble(65537, &two, &[(0, 1)]), 1, "from 0 to 65537"),
        (assemble(2, &[(1, 6), (1, 6), (59, 6)], &[(0, 1)]), 1, "ends at 3, past symbol 2"),
        (assemble(1, &[(1, 6), (2, 6)], &[(1, 1)]), 1, "no complete prefix code"),
        (assemble(3, &[(1, 6); 4], &[(1, 1)]), 1, "no complete prefix code"),
        (assemble(1, &two, &[(1, 1), (1, 8)]), 1, "starts with a run"),
    ] {
        let error = decode(&block, words).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn damaged_blocks_are_refused_or_fill_every_word() {
    let mut encoder = Encoder::new(Cpu::new());
    let mut decoder = Decoder::new(Cpu::new());
    for seed in 0..1000 {
        let words = random_words(seed % 40);
        let random = &mut Random(seed);
        let mut bytes = encode(&mut encoder, &words);
        let at = random.below(bytes.len());
        assert!(decoder.decode(0, Block::whole(&bytes[..at], words.len())).is_err());
        bytes[at] ^= 1 << random.below(8);
        let block = Block::whole(&bytes, words.len());
        // Left-overs would differ between the two slots.
        if let Ok(first) = decoder.decode(0, block) {
            let copy = first.to_vec();
            first.fill(0xA5A5);
            assert_eq!(decoder.decode(1, block).unwrap(), copy, "seed {seed}");
        }
    }
}
