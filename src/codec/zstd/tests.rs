use super::*;
use crate::base::geometry::Rect;
use crate::base::random::Random;
use crate::base::simd::every_cpu;
use crate::codec::Spacing;
use crate::codec::testing::{Codec, TestChunk};
use crate::format::header::{ChannelInfo, Compression};
use crate::pixels::sample::SampleType;

fn reference_chunk() -> TestChunk {
    let channels =
        vec![ChannelInfo::new("A", SampleType::F16), ChannelInfo::new("Z", SampleType::U32)];
    TestChunk::new(channels, Rect::new(0, 0, 41, 1), |channel, x, _| match channel {
        0 => 3 + 5 * u32::from(x > 37),
        _ => 0x10000 * u32::from(x > 4) + 2 * u32::from(x < 3),
    })
}

/// What the reference writes for [`reference_chunk`].
const REFERENCE_PAYLOAD: &[u8] =
    b"\x7a\x73\x74\x64\x2d\x65\x78\x72\x02\x00\x00\x00\x01\x00\x00\x00\x31\x00\x00\x00\
      \x00\x00\x00\x00\x28\xb5\x2f\xfd\x60\x06\x00\x3d\x01\x00\x90\x52\x00\x03\x00\x05\
      \x00\xa4\x02\x00\x00\xfe\x00\xff\x00\xff\x00\x01\x00\x08\x00\xab\xf0\x00\xe0\x21\
      \x40\x89\xe1\x8a\xae\xb8\x2c\x80\x5a\x40\x1a\x06\xda";

fn codec() -> Codec {
    Codec::new(Compression::Zstd, Cpu::new())
}

fn naive_content(shape: &Shape, rows: &[Rows], differenced: bool) -> Vec<u8> {
    let mut content = Vec::new();
    for size in [2, 4] {
        let mut samples = Vec::new();
        for row in shape.rows().filter(|row| row.sample_size == size) {
            let mut before = 0;
            for bytes in rows[row.channel].row::<u8>(row.index).chunks(size) {
                let sample = bytes.iter().rev().fold(0, |sum, &byte| 256 * sum + u32::from(byte));
                samples.push(sample.wrapping_sub(before));
                before = if differenced { sample } else { 0 };
            }
        }
        if !samples.is_empty() {
            content.extend(((size * samples.len()) as u64).to_le_bytes());
        }
        for plane in 0..size {
            content.extend(samples.iter().map(|sample| sample.to_le_bytes()[plane]));
        }
    }
    content
}

fn content_of(payload: &[u8]) -> Vec<u8> {
    zstd::decode_all(&payload[HEADER_SIZE..]).unwrap()
}

/// A payload whose frame does not state its size.
fn wrap(version: u32, flags: u32, content: &[u8]) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
    compressor.include_contentsize(false).unwrap();
    let frame = compressor.compress(content).unwrap();
    [MAGIC, bytemuck::bytes_of(&[version, flags, frame.len() as u32, 0]), &frame].concat()
}

fn line(mut bits: impl FnMut(usize) -> usize) -> TestChunk {
    let channels = vec![ChannelInfo::new("Y", SampleType::F16)];
    TestChunk::new(channels, Rect::new(0, 0, 4000, 1), |_, x, _| bits(x) as u32)
}

#[test]
fn agrees_with_the_reference_on_a_chunk() {
    let chunk = reference_chunk();
    assert_eq!(chunk.decode(&mut codec(), REFERENCE_PAYLOAD).unwrap(), chunk);
    let ours = chunk.encode(&mut codec(), &Settings::default()).unwrap();
    assert_eq!(ours[..16], REFERENCE_PAYLOAD[..16]);
    assert_eq!(content_of(&ours), content_of(REFERENCE_PAYLOAD));
}

#[test]
fn writes_what_the_naive_twin_does_whatever_the_cpu_and_the_chunks_before() {
    let mut codecs = every_cpu().map(|cpu| Codec::new(Compression::Zstd, cpu));
    for seed in 0..80 {
        let chunk = TestChunk::random(seed);
        let level = Random(seed).pick(&[None, None, None, Some(1.0), Some(9.0)]);
        let settings = Settings { level, exact: &[] };
        let Some(payload) = chunk.encode(&mut codec(), &settings) else { continue };
        assert!(content_of(&payload) == naive_content(&chunk.shape(), &chunk.rows(), true));
        for codec in &mut codecs {
            assert!(chunk.encode(codec, &settings).unwrap() == payload, "seed {seed}");
        }
    }
}

#[test]
fn reads_the_wanted_channels_of_every_version() {
    for seed in 0..90 {
        let chunk = TestChunk::random(seed);
        let (version, flags) = [(1, 0), (2, 0), (2, 1)][seed as usize % 3];
        let payload =
            wrap(version, flags, &naive_content(&chunk.shape(), &chunk.rows(), flags == 1));
        let wanted = |channel: usize| channel != seed as usize % 5;
        for cpu in every_cpu() {
            let decoded = chunk
                .decode_slot(&mut Codec::new(Compression::Zstd, cpu), 0, &payload, wanted)
                .unwrap();
            for channel in (0..chunk.channels.len()).filter(|&channel| wanted(channel)) {
                assert!(decoded.planes[channel] == chunk.planes[channel], "seed {seed}");
            }
        }
    }
}

#[test]
fn deep_lines_of_any_length_survive() {
    let chunk = reference_chunk();
    let lines = [0..0, 0..70, 70..70, 70..73, 73..73];
    let shape =
        Shape { channels: &chunk.channels, rect: Rect::new(0, 0, 8, 5), deep_lines: Some(&lines) };
    let spacings = [2, 4].map(|sample_size| Spacing::Deep { lines: &lines, sample_size });
    let samples: [u32; 73] = std::array::from_fn(|at| Random(at as u64).next() as u32);
    let bytes = bytemuck::bytes_of(&samples);
    let rows = spacings.map(|spacing| Rows { bytes, spacing });
    let mut payload = Vec::new();
    assert!(codec().encoder.encode(&shape, &rows, &Settings::default(), &mut payload).unwrap());
    assert_eq!(payload[8..16], [1, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(content_of(&payload), naive_content(&shape, &rows, false));

    for payload in [&payload, &wrap(2, 1, &naive_content(&shape, &rows, true))] {
        let mut halves = [0u16; 73];
        let mut words = [0u32; 73];
        let mut rows = [
            Some(RowsMut { bytes: bytemuck::bytes_of_mut(&mut halves), spacing: spacings[0] }),
            Some(RowsMut { bytes: bytemuck::bytes_of_mut(&mut words), spacing: spacings[1] }),
        ];
        codec().decoder.decode(0, &Packed { shape, payload }, &mut rows).unwrap();
        assert_eq!((bytemuck::bytes_of(&halves), words), (&bytes[..2 * 73], samples));
    }
}

#[test]
fn the_default_beats_level_5_on_grain_and_is_level_5_on_patterns() {
    let payloads = |chunk: &TestChunk| {
        [None, Some(5.0)]
            .map(|level| chunk.encode(&mut codec(), &Settings { level, exact: &[] }).unwrap())
    };
    let random = &mut Random(1);
    // Grain counts as that even if most of the line is empty.
    for empty in [0, 3000] {
        let grain = line(|x| if x < empty { 0 } else { 0x3C00 + random.below(400) });
        let [default, thorough] = payloads(&grain);
        assert!(default.len() < thorough.len());
    }
    for chunk in [line(|x| x * x / 4000), line(|x| Random(x as u64 % 90).below(65536))] {
        let [default, thorough] = payloads(&chunk);
        assert_eq!(default, thorough);
    }
}

#[test]
fn the_highest_level_is_smaller_than_the_lowest() {
    let chunk = line(|x| x * x / 4000);
    let size = |level| chunk.encode(&mut codec(), &Settings { level, exact: &[] }).unwrap().len();
    assert!(size(Some(22.0)) < size(Some(1.0)));
}

#[test]
fn faults_are_named_and_do_not_last() {
    let chunk = reference_chunk();
    let codec = &mut codec();
    let content = content_of(REFERENCE_PAYLOAD);
    let changed =
        |bytes: &[u8], at: usize, byte| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    for (payload, message) in [
        (REFERENCE_PAYLOAD[..23].to_vec(), "23 bytes stored"),
        (changed(REFERENCE_PAYLOAD, 0, 0), r#"starts with "\x00std-exr""#),
        (wrap(1, 1, &content), "version 1 with flags 1"),
        (wrap(3, 0, &content), "version 3 with flags 0"),
        (REFERENCE_PAYLOAD[..72].to_vec(), "49 bytes declared, but the chunk has 48"),
        (changed(REFERENCE_PAYLOAD, 24, 0), "does not give the 262 bytes"),
        (changed(REFERENCE_PAYLOAD, 29, 7), "holds 263 bytes, but 262"),
        (wrap(2, 1, &content[1..]), "holds 261 bytes, but 262"),
        (wrap(2, 1, &content.repeat(2)), "does not give the 262 bytes"),
        (wrap(2, 1, &changed(&content, 90, 0)), "0 bytes of 4-byte samples declared"),
    ] {
        let error = chunk.decode(codec, &payload).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!(chunk.decode(codec, REFERENCE_PAYLOAD).unwrap(), chunk);
    }

    let shape = Shape::flat(&chunk.channels, Rect::new(0, 0, 1 << 24, 1));
    let error = codec.decoder.decode(0, &Packed { shape, payload: &wrap(2, 1, &content) }, &mut []);
    assert!(error.unwrap_err().to_string().contains("holds at most"));
}

#[test]
fn damage_has_the_same_outcome_whatever_came_before() {
    let chunk = reference_chunk();
    let used = &mut codec();
    for bit in 0..8 * REFERENCE_PAYLOAD.len() {
        let mut payload = REFERENCE_PAYLOAD.to_vec();
        payload[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(chunk.decode(used, &payload).ok(), chunk.decode(&mut codec(), &payload).ok());
    }
}
