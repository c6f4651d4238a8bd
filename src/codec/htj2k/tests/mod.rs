//! The `.chunk` files beside this one are payloads for the pixels of [`picture`], written by
//! OpenEXR 3.5.5 unless their test says otherwise. `test-images/make_chunks.py` makes them.

use super::codestream::{BigEndianFields, HeaderReader, TileParts};
use super::layout::{CodestreamLayout, Transfer};
use super::packet::PacketReader;
use super::wrapper::Wrapper;
use super::*;
use half::f16;

use crate::base::error::ErrorKind;
use crate::base::geometry::Rect;
use crate::base::random::Random;
use crate::base::simd::every_cpu;
use crate::codec::testing::{Codec, TestChunk};
use crate::format::header::ChannelInfo;
use crate::pixels::sample::SampleType::{self, F16, F32, U32};

const MIXED: &[u8] = include_bytes!("mixed-3.5.chunk");
const SUBSAMPLED: &[u8] = include_bytes!("subsampled.chunk");
const LOSSY_F16: &[u8] = include_bytes!("lossy-f16.chunk");
const LOSSY_F32: &[u8] = include_bytes!("lossy-f32.chunk");

fn channels(list: &[(&str, SampleType)]) -> Vec<ChannelInfo> {
    list.iter().map(|&(name, sample_type)| ChannelInfo::new(name, sample_type)).collect()
}

fn rgb(sample_type: SampleType) -> Vec<ChannelInfo> {
    channels(&["B", "G", "R"].map(|name| (name, sample_type)))
}

/// Grainy ramps with a black corner and a negative one.
fn picture(channels: Vec<ChannelInfo>, width: usize, height: usize) -> TestChunk {
    let types: Vec<_> = channels.iter().map(|channel| channel.sample_type).collect();
    TestChunk::new(channels, Rect::new(0, 0, width, height), |channel, x, y| {
        let ramp = (0x3C00 + 9 * x * (channel + 1) + 14 * y + x * x % 5 * y % 5) as u32;
        let half = match (x, y) {
            (..8, ..6) => 0,
            (30.., 9..) => ramp | 0x8000,
            _ => ramp,
        };
        match types[channel] {
            F16 => half,
            F32 => half << 16,
            U32 => ((x / 19 + y / 9) as u32).wrapping_mul(2_654_435_761),
        }
    })
}

fn mixed() -> TestChunk {
    let list = [("A", F16), ("B", F16), ("G", F16), ("R", F16), ("Z", F32), ("id", U32)];
    picture(channels(&list), 38, 18)
}

fn subsampled() -> TestChunk {
    let list = [("BY", 2, 2), ("RY", 2, 1), ("Y", 1, 1)];
    picture(list.map(|(name, x, y)| ChannelInfo::new(name, F16).with_sampling(x, y)).into(), 38, 18)
}

fn lossy(sample_type: SampleType) -> TestChunk {
    picture([channels(&[("A", F16)]), rgb(sample_type)].concat(), 60, 30)
}

fn codec(cpu: Cpu) -> Codec {
    Codec::new(Compression::Lj2k, cpu)
}

fn lossless_codec(cpu: Cpu) -> Codec {
    Codec::new(Compression::Htj2k256, cpu)
}

fn round_trip(chunk: &TestChunk, settings: &Settings) -> TestChunk {
    let codec = &mut codec(Cpu::new());
    let payload = chunk.encode(codec, settings).unwrap();
    chunk.decode(codec, &payload).unwrap()
}

/// FNV-1a of all samples.
fn digest(chunk: &TestChunk) -> u32 {
    let bytes: Vec<u8> = bytemuck::cast_slice(&chunk.planes.concat()).into();
    bytes.iter().fold(0x811C_9DC5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x100_0193))
}

fn values(chunk: &TestChunk, channel: usize) -> Vec<f32> {
    let plane = &chunk.planes[channel];
    let count = chunk.rect.area();
    match chunk.channels[channel].sample_type {
        F16 => bytemuck::cast_slice::<_, f16>(plane)[..count].iter().map(|h| h.to_f32()).collect(),
        _ => bytemuck::cast_slice(plane).into(),
    }
}

/// The mean error in the last channel, relative where values are above 1.
fn mean_error(original: &TestChunk, decoded: &TestChunk) -> f32 {
    let [original, decoded] = [original, decoded].map(|c| values(c, c.channels.len() - 1));
    let errors = original.iter().zip(decoded).map(|(a, b)| (a - b).abs() / a.abs().max(1.0));
    errors.sum::<f32>() / original.len() as f32
}

/// The layout, and the bytes of each block.
fn dissect<'a>(chunk: &TestChunk, payload: &'a [u8]) -> (CodestreamLayout, Vec<&'a [u8]>) {
    let mut stream = BigEndianFields::new(payload);
    let mut layout = CodestreamLayout::default();
    let mut spans = Vec::new();
    let wrapper = Wrapper::read(&mut stream, true, chunk.channels.len(), &mut Vec::new()).unwrap();
    HeaderReader::default().read(&mut stream, &chunk.shape(), &wrapper, &mut layout).unwrap();
    layout.clear_spans(&mut spans).unwrap();
    PacketReader::default().read(&layout, TileParts::new(stream), &mut spans).unwrap();
    (layout, spans.iter().map(|span| span.of(payload)).collect())
}

fn find_marker(payload: &[u8], marker: u8) -> usize {
    payload.windows(2).position(|pair| pair == [0xFF, marker]).unwrap()
}

#[test]
fn lossless_chunks_of_openexr_3_4_and_3_5_decode() {
    let older = include_bytes!("mixed-3.4.chunk");
    for (chunk, payload) in [(mixed(), MIXED), (mixed(), older), (subsampled(), SUBSAMPLED)] {
        for cpu in every_cpu() {
            assert!(chunk.decode(&mut lossless_codec(cpu), payload).unwrap() == chunk);
        }
    }
}

/// These come from OpenJPH's `ojph_compress`, with unsigned components. It cannot code a sample of
/// 0 without a wavelet, so the lowest bit of all is set.
#[test]
fn other_levels_block_sizes_and_packet_orders_decode() {
    let mut chunk = picture(rgb(F16), 38, 18);
    chunk.planes.iter_mut().flatten().for_each(|pair| *pair |= 0x1_0001);
    for payload in [
        &include_bytes!("no-levels.chunk")[..],
        include_bytes!("seven-levels.chunk"),
        include_bytes!("wide-blocks.chunk"),
    ] {
        assert!(chunk.decode(&mut lossless_codec(Cpu::new()), payload).unwrap() == chunk);
    }
}

#[test]
fn lossy_chunks_decode_to_the_bits_that_openexr_gets() {
    for cpu in every_cpu() {
        let codec = &mut codec(cpu);
        assert_eq!(digest(&lossy(F16).decode(codec, LOSSY_F16).unwrap()), 0xC2A3_2926);
        assert_eq!(digest(&lossy(F32).decode(codec, LOSSY_F32).unwrap()), 0x7B31_BF21);
    }
}

#[test]
fn the_first_form_of_lj2k_decodes_as_in_openexr() {
    // Relabelled chunks, with no transform or the one for ordered floats in place of each table.
    for (sample_type, payload, kind, expected) in [
        (F16, LOSSY_F16, 0, 0x1D80_0A6E),
        (F16, LOSSY_F16, 3, 0xA79A_1D9F),
        (F32, LOSSY_F32, 0, 0x1217_D07F),
        (F32, LOSSY_F32, 3, 0xEC08_8F77),
    ] {
        let chunk = lossy(sample_type);
        let mut early = payload.to_vec();
        early[1] = b'T';
        for component in dissect(&chunk, payload).0.components {
            if let Transfer::Table(entries) = component.transfer {
                early[entries.start - 12] = kind;
            }
        }
        let decoded = chunk.decode(&mut codec(Cpu::new()), &early).unwrap();
        assert_eq!(digest(&decoded), expected, "{sample_type}, transform {kind}");
    }
}

#[test]
fn lossless_blocks_are_those_of_openexr() {
    for (chunk, theirs) in [(mixed(), MIXED), (subsampled(), SUBSAMPLED)] {
        let ours = chunk.encode(&mut lossless_codec(Cpu::new()), &Settings::default()).unwrap();
        assert!(ours.len() < theirs.len());
        let header = ..find_marker(theirs, 0x64);
        assert_eq!(ours[header], theirs[header]);
        // OpenEXR centres the ids differently.
        let ours = dissect(&chunk, &ours).1;
        let (layout, theirs) = dissect(&chunk, theirs);
        let ids = layout.components.iter().find(|component| !component.depth.signed);
        let floats = ..ids.map_or(layout.blocks, |ids| layout.bands_of(ids)[0].first_block);
        assert!(ours[floats] == theirs[floats]);
    }
}

#[test]
fn lossy_chunks_have_the_header_and_the_error_of_openexr() {
    for (chunk, theirs) in [(lossy(F16), LOSSY_F16), (lossy(F32), LOSSY_F32)] {
        let codec = &mut codec(Cpu::new());
        let ours = chunk.encode(codec, &Settings::default()).unwrap();
        assert!(ours.len() < theirs.len());
        let header = ..find_marker(&ours, 0x90);
        assert_eq!(ours[header], theirs[header]);
        let [ours, theirs] = [&ours, theirs].map(|payload| chunk.decode(codec, payload).unwrap());
        assert!(mean_error(&chunk, &ours) < 1.05 * mean_error(&chunk, &theirs));
        assert_eq!(ours.planes[0], chunk.planes[0]);
    }
}

#[test]
fn higher_quality_is_larger_and_closer() {
    let chunk = lossy(F32);
    let codec = &mut codec(Cpu::new());
    let outcomes = [1.0, 30.0, 80.0, 96.0, 110.0, 150.0].map(|level| {
        let payload = chunk.encode(codec, &Settings { level: Some(level), exact: &[] }).unwrap();
        (payload.len(), mean_error(&chunk, &chunk.decode(codec, &payload).unwrap()))
    });
    assert!(outcomes.is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1), "{outcomes:?}");
    assert!(outcomes[5].1 < 1e-4, "{outcomes:?}");
}

#[test]
fn random_chunks_survive_and_give_the_same_bytes_on_every_level() {
    for compression in [Compression::Htj2k32, Compression::Lj2k] {
        let mut codecs = every_cpu().map(|cpu| Codec::new(compression, cpu));
        for seed in 0..120 {
            let chunk = TestChunk::random(seed);
            codecs[seed as usize % 2] = Codec::new(compression, every_cpu()[seed as usize % 2]);
            let [first, second] =
                codecs.each_mut().map(|codec| chunk.encode(codec, &Settings::default()));
            assert!(first == second, "seed {seed}");
            let Some(payload) = first else {
                assert!(chunk.channels.iter().any(|channel| channel.sampling != (1, 1)));
                continue;
            };
            let [first, second] =
                codecs.each_mut().map(|codec| chunk.decode(codec, &payload).unwrap());
            assert!(first == second, "seed {seed}");
            for (index, channel) in chunk.channels.iter().enumerate() {
                let same = first.planes[index] == chunk.planes[index];
                assert!(same || compression.is_lossy_for(channel), "seed {seed}");
            }
        }
    }
}

#[test]
fn the_largest_swings_fit_the_subbands() {
    let codec = &mut lossless_codec(Cpu::new());
    for sample_type in [F16, F32, U32] {
        let all = u32::MAX >> (32 - 8 * sample_type.size());
        let ends = if sample_type == U32 { [0, all] } else { [all >> 1, all] };
        for period in [1, 2, 3, 4, 6, 8, 16, 32] {
            let chunk = TestChunk::new(rgb(sample_type), Rect::new(0, 0, 70, 67), |c, x, y| {
                ends[(c + (x + period / 2) / period + (y + period / 2) / period) % 2]
            });
            let payload = chunk.encode(codec, &Settings::default()).unwrap();
            assert!(chunk.decode(codec, &payload).unwrap() == chunk, "{sample_type}, {period}");
        }
    }
}

#[test]
fn chunks_wider_than_a_precinct_survive() {
    let chunk = picture(channels(&[("Y", F16), ("Z", F16)]), packet::PRECINCT + 1, 2);
    assert!(round_trip(&chunk, &Settings::default()) == chunk);
}

#[test]
fn the_triple_is_sought_in_the_first_group_with_a_colour() {
    let triple = |names: &[&str]| {
        plan::find_triple(&names.iter().map(|&n| ChannelInfo::new(n, F16)).collect::<Vec<_>>())
    };
    assert_eq!(triple(&["A", "B", "G", "R"]), Some([3, 2, 1]));
    assert_eq!(triple(&["Blue", "Green", "Red", "x.b", "x.g", "x.r"]), Some([5, 4, 3]));
    assert_eq!(triple(&["A.R", "B", "Blue", "G", "GREEN", "R", "red"]), Some([6, 4, 2]));
    assert_eq!(triple(&["A.R", "B", "G", "R"]), None);
    assert_eq!(plan::find_triple(&channels(&[("B", F16), ("G", F32), ("R", F16)])), None);
}

#[test]
fn a_triple_with_ids_stays_exact() {
    let chunk = lossy(F32);
    assert!(round_trip(&chunk, &Settings { level: None, exact: &[2] }) == chunk);
    assert!(round_trip(&chunk, &Settings { level: None, exact: &[0] }) != chunk);
}

#[test]
fn lossy_samples_come_back_finite() {
    let halves = [0x7BFF, 0xFBFF, 0x7C00, 0xFFFF, 0];
    let floats = [0x7F7F_FFFF, 0xFF7F_FFFF, 0x7F80_0000, 0xFFFF_FFFF, 0];
    for (sample_type, extremes) in [(F16, halves), (F32, floats)] {
        let chunk = TestChunk::new(rgb(sample_type), Rect::new(0, 0, 40, 20), |c, x, y| {
            extremes[(x / 5 + c * (y / 7)) % 5]
        });
        for level in [1.0, 110.0, 150.0] {
            let decoded = round_trip(&chunk, &Settings { level: Some(level), exact: &[] });
            assert!((0..3).flat_map(|channel| values(&decoded, channel)).all(f32::is_finite));
            let original = values(&chunk, 0)[0];
            let back = values(&decoded, 0)[0];
            assert!(level < 150.0 || (back / original - 1.0).abs() < 0.01, "{original}, {back}");
        }
    }
}

#[test]
fn the_finest_quality_keeps_all_halves_but_the_tiny_and_the_largest() {
    let chunk = TestChunk::new(rgb(F16), Rect::new(0, 0, 256, 184), |_, x, y| {
        ((0x2000 + y / 2 * 256 + x).min(0x7BFE) | (y % 2) << 15) as u32
    });
    let decoded = round_trip(&chunk, &Settings { level: Some(150.0), exact: &[] });
    assert!(decoded == chunk);
}

#[test]
fn only_wanted_channels_are_decoded() {
    let codec = &mut codec(Cpu::new());
    for (chunk, payload) in [(mixed(), MIXED), (lossy(F16), LOSSY_F16)] {
        let whole = chunk.decode(codec, payload).unwrap();
        for wanted in 0..chunk.channels.len() {
            let part = chunk.decode_slot(codec, 0, payload, |channel| channel == wanted).unwrap();
            assert_eq!(part.planes[wanted], whole.planes[wanted]);
        }
    }
    // Damage to the last block, which is the ids', is not even seen.
    let mut damaged = MIXED.to_vec();
    damaged[MIXED.len() - 3] = 0xFF;
    assert!(mixed().decode(codec, &damaged).is_err());
    assert!(mixed().decode_slot(codec, 0, &damaged, |channel| channel != 5).is_ok());
}

#[test]
fn features_outside_the_subset_are_named() {
    let codec = &mut lossless_codec(Cpu::new());
    for (marker, offset, byte, feature) in [
        (0x51, 4, 0x80, "classic block coder"),
        (0x51, 17, 1, "origin"),
        (0x51, 25, 16, "several tiles"),
        (0x51, 40, 0x8B, "12-bit component"),
        (0x52, 4, 1, "explicit precincts"),
        (0x52, 4, 2, "SOP"),
        (0x52, 7, 3, "3 quality layers"),
        (0x52, 12, 0, "block style"),
        (0x5C, 4, 0x21, "quantising style 1"),
        (0x5C, 4, 0x40, "lowest bit-planes"),
        (0x76, 7, 2, "non-linear transform 2"),
        (0x64, 1, 0x5E, "region of interest"),
        (0x64, 1, 0x5F, "packet order"),
    ] {
        let mut payload = MIXED.to_vec();
        payload[find_marker(MIXED, marker) + offset] = byte;
        let error = mixed().decode(codec, &payload).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert!(error.to_string().contains(feature), "{error}");
    }
}

#[test]
fn a_payload_for_another_chunk_is_refused() {
    let codec = &mut lossless_codec(Cpu::new());
    for (chunk, payload, message) in [
        (picture(mixed().channels, 38, 19), MIXED, "is 38 x 18, but the chunk is 38 x 19"),
        (subsampled(), MIXED, "lists 6 channels, but the part has 3"),
        (picture(rgb(F16), 38, 18), SUBSAMPLED, "has the sampling (2, 2)"),
        (lossy(F16), LOSSY_F16, "starts with \"HL\""),
    ] {
        let error = chunk.decode(codec, payload).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn very_long_lines_are_not_padded() {
    let channels = lossy(F16).channels;
    let width = (1 << 24) + 1;
    let shape = Shape::flat(&channels, Rect::new(0, 0, width, 2));
    let mut layout = CodestreamLayout::default();
    let loss = plan::Loss { quality: 110.0, top: 65504.0 };
    plan::lay_out(&shape, Some([3, 2, 1]), Some(loss), &mut layout).unwrap();
    assert_eq!(layout.size, (width, 2));

    let mut payload = LOSSY_F16.to_vec();
    for offset in [6, 22] {
        let at = find_marker(LOSSY_F16, 0x51) + offset;
        payload[at..at + 4].copy_from_slice(&(width as u32).to_be_bytes());
    }
    let outcome =
        codec(Cpu::new()).decoder.decode(0, &Packed { shape, payload: &payload }, &mut []);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn every_truncation_is_an_error() {
    let chunk = subsampled();
    let codec = &mut codec(Cpu::new());
    for length in 0..SUBSAMPLED.len() {
        let error = chunk.decode(codec, &SUBSAMPLED[..length]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    }
}

#[test]
fn damage_harms_neither_the_program_nor_the_next_chunk() {
    let random = &mut Random(1);
    let codec = &mut codec(Cpu::new());
    for (chunk, payload) in [(mixed(), MIXED), (subsampled(), SUBSAMPLED), (lossy(F32), LOSSY_F32)]
    {
        let whole = chunk.decode(codec, payload).unwrap();
        let mut refused = 0;
        for _ in 0..600 {
            let mut damaged = payload.to_vec();
            for _ in 0..1 + random.below(3) {
                let reach = random.pick(&[200, payload.len()]);
                let any = random.next() as u8;
                damaged[random.below(reach)] = random.pick(&[0, 1, 0xFF, any]);
            }
            refused += usize::from(chunk.decode(codec, &damaged).is_err());
        }
        assert!(refused > 300, "only {refused} were noticed");
        assert!(chunk.decode(codec, payload).unwrap() == whole);
    }
}
