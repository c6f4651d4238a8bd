use super::*;
use crate::base::geometry::Rect;
use crate::base::random::Random;
use crate::base::simd::every_cpu;
use crate::codec::testing::{Codec, TestChunk};
use crate::format::header::{ChannelInfo, Compression};
use crate::pixels::sample::SampleType;

fn reference_chunk() -> TestChunk {
    let channels =
        vec![ChannelInfo::new("A", SampleType::F16), ChannelInfo::new("Z", SampleType::U32)];
    TestChunk::new(channels, Rect::new(0, 0, 41, 7), |channel, x, y| match channel {
        0 => 3 + 5 * u32::from(x > 37) + 9 * (y as u32 / 6),
        _ => 0x10000 * u32::from(x > 4) + 2 * u32::from(x < 3),
    })
}

/// What the reference writes for [`reference_chunk`].
fn reference_payload() -> Vec<u8> {
    let start: &[u8] =
        b"\x00\x00\x02\x00\x0e\x11\x02\x2f\x02\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\xc0\
          \x01\x00\x00\xd4\x02\x00\x00\x00\x00\x00\x00\x04\x21\x83\x1c\x42\x3f";
    let end = b"\xc2\xc5\x20\x3c\xf3\xcf\x3c\xf3\xcf\x3c\xc3\x03\x01\x50\x03\x01\x28\x3c\xf3\xcf\
          \x3c\xf3\xcf\x3c\xc3\x03\x01\x28\x18\xc6\x31\x8c\x63\x18\xc6\x31\x8c\x63\x18\xc6\
          \x01\x00\x7b\x07\xc3\x0f\x7f\xbf\xdf\xef\xf7\xfb\xfd\xfe\xff\x60\x2a\xe0\xf8\x60\
          \x28\x8c\x05\x45\xec\x1f\x0c\x3d\xfe\xff\x7f\xbf\xdf\xef\xf7\xfb\xfd\x80\xa8\x83\
          \xd8\x3e\x1b\xde\xf7\xbd\xef\x7b\xde\xf7\xbd\xef\x7b\xd0";
    [start, &[0xFF; 439], end].concat()
}

fn codec() -> Codec {
    Codec::new(Compression::Piz, Cpu::new())
}

fn halves(width: usize, height: usize, bits: impl Fn(usize) -> usize) -> TestChunk {
    let channels = vec![ChannelInfo::new("Y", SampleType::F16)];
    let rect = Rect::new(0, 0, width, height);
    TestChunk::new(channels, rect, |_, x, y| bits(y * width + x) as u32)
}

#[test]
fn reads_a_chunk_of_the_reference_and_writes_the_same_bitmap_and_words() {
    let chunk = reference_chunk();
    let theirs = reference_payload();
    assert_eq!(chunk.decode(&mut codec(), &theirs).unwrap(), chunk);

    let ours = chunk.encode(&mut codec(), &Settings::default()).unwrap();
    assert_eq!(ours[..7], theirs[..7]);
    let words = |payload| {
        let (_, block) = parse(&Packed { shape: chunk.shape(), payload }, &|_| true).unwrap();
        Decoder::new(Cpu::new()).decode(0, block).unwrap().to_vec()
    };
    assert_eq!(words(&ours), words(&theirs));
}

#[test]
fn chunks_survive_whatever_the_cpu_and_the_chunks_before() {
    let mut codecs = every_cpu().map(|cpu| Codec::new(Compression::Piz, cpu));
    for seed in 0..80 {
        let chunk = TestChunk::random(seed);
        let Some(payload) = chunk.encode(&mut codec(), &Settings::default()) else { continue };
        for codec in &mut codecs {
            assert!(chunk.encode(codec, &Settings::default()).unwrap() == payload, "seed {seed}");
            assert!(chunk.decode(codec, &payload).unwrap() == chunk, "seed {seed}");
        }
    }
}

#[test]
fn any_number_of_values_survives() {
    for values in [1, 16384, 16385, 65536] {
        let chunk = halves(256, 256, |at| at * 7919 % values);
        let payload = chunk.encode(&mut codec(), &Settings::default()).unwrap();
        assert_eq!(payload[..4] == [0xFF, 0x1F, 0, 0], values == 1);
        assert!(chunk.decode(&mut codec(), &payload).unwrap() == chunk, "{values} values");
    }
}

#[test]
fn zero_counts_once_and_stands_for_ranks_above_the_highest() {
    let codec = &mut codec();
    let earlier = halves(9, 1, |at| 100 + at);
    let payload = earlier.encode(codec, &Settings::default()).unwrap();
    assert_eq!(earlier.decode(codec, &payload).unwrap(), earlier);

    // A single row has no wavelet, so its words are the ranks 0 to 3.
    let chunk = halves(4, 1, |at| at);
    let mut payload = chunk.encode(codec, &Settings::default()).unwrap();
    payload[4] = 0b0100_0001;
    assert_eq!(chunk.decode(codec, &payload).unwrap(), halves(4, 1, |at| [0, 6, 0, 0][at]));
}

#[test]
fn the_words_after_the_last_wanted_channel_are_not_decoded() {
    let channels = ["A", "B", "G"].map(|name| ChannelInfo::new(name, SampleType::F16));
    let random = &mut Random(1);
    // Long runs pass the end of a channel.
    let chunk = TestChunk::new(channels.into(), Rect::from_size(90, 32), |channel, _, y| {
        if channel == 2 || y < 8 { random.below(300) as u32 } else { 0 }
    });
    let codec = &mut codec();
    let mut payload = chunk.encode(codec, &Settings::default()).unwrap();
    let length = payload.len();
    payload[length - 200..].fill(0);
    assert!(chunk.decode(codec, &payload).is_err());
    for (announced, last) in [(0, 0), (1, 1), (0, 1), (2, 0)] {
        let batch = [Packed { shape: chunk.shape(), payload: &payload }; 2];
        codec.decoder.prepare(&batch, &|channel| channel == announced);
        let decoded = chunk.decode_slot(codec, 1, &payload, |channel| channel == last).unwrap();
        assert_eq!(decoded.planes[last], chunk.planes[last]);
    }
}

#[test]
fn a_batch_gives_the_wanted_channels_despite_a_broken_chunk() {
    let codec = &mut codec();
    for seed in 0..12 {
        let chunks: Vec<_> = (4 * seed..4 * seed + 4).map(TestChunk::random).collect();
        let encoded =
            |chunk: &TestChunk| chunk.encode(codec, &Settings::default()).unwrap_or_default();
        let mut payloads: Vec<_> = chunks.iter().map(encoded).collect();
        payloads[seed as usize % 4].clear();
        let batch = chunks.iter().zip(&payloads);
        let batch: Vec<_> =
            batch.map(|(chunk, payload)| Packed { shape: chunk.shape(), payload }).collect();
        codec.decoder.prepare(&batch, &|_| true);
        for (slot, (chunk, payload)) in chunks.iter().zip(&payloads).enumerate() {
            let wanted = |channel: usize| channel % 2 == slot % 2;
            let decoded = chunk.decode_slot(codec, slot, payload, wanted);
            assert_eq!(decoded.is_err(), payload.is_empty());
            for (channel, plane) in decoded.iter().flat_map(|chunk| chunk.planes.iter().enumerate())
            {
                assert!(!wanted(channel) || *plane == chunk.planes[channel], "seed {seed}");
            }
        }
    }
}

#[test]
fn faults_are_named() {
    let chunk = reference_chunk();
    let payload = reference_payload();
    for (payload, message) in [
        (&payload[..3], "3 bytes stored"),
        (&[0, 0, 0, 0x20], "ends at byte 8192"),
        (&payload[..6], "bitmap of 3 bytes declared, but the chunk ends after 2"),
        (&payload[..9], "2 bytes follow the PIZ bitmap"),
        (&payload[..100], "559 bytes declared, but the chunk ends after 89"),
    ] {
        let error = chunk.decode(&mut codec(), payload).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn damage_has_the_same_outcome_whatever_came_before() {
    let chunk = reference_chunk();
    let other = TestChunk::random(3);
    let used = &mut codec();
    let other_payload = other.encode(used, &Settings::default()).unwrap();
    for seed in 0..400 {
        let mut payload = reference_payload();
        let random = &mut Random(seed);
        let ends = [random.below(40), payload.len() - 1 - random.below(100)];
        payload[random.pick(&ends)] ^= 1 << random.below(8);
        assert!(other.decode(used, &other_payload).unwrap() == other);
        assert_eq!(chunk.decode(used, &payload).ok(), chunk.decode(&mut codec(), &payload).ok());
    }
}
