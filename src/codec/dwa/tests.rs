use super::rules::{LossyUnit, Routing};
use super::sections::{AcMethod, SectionCounts, Sections};
use crate::base::error::{ErrorKind, Result};
use crate::base::geometry::Rect;
use crate::base::random::Random;
use crate::base::simd::{Cpu, every_cpu};
use crate::codec::deflate::Deflater;
use crate::codec::testing::{Codec, TestChunk};
use crate::codec::{Packed, Settings, huffman};
use crate::format::header::{ChannelInfo, Compression};
use crate::pixels::sample::SampleType::{self, F16, F32, U32};
use crate::pixels::sample::halves::{narrow, widen};

fn codec() -> Codec {
    Codec::new(Compression::Dwaa, Cpu::new())
}

fn channels(names: &str, sample_type: SampleType) -> Vec<ChannelInfo> {
    names.split(' ').map(|name| ChannelInfo::new(name, sample_type)).collect()
}

fn picture(
    channels: Vec<ChannelInfo>,
    mut value: impl FnMut(usize, usize, usize) -> f32,
) -> TestChunk {
    let types: Vec<_> = channels.iter().map(ChannelInfo::sample_type).collect();
    TestChunk::new(channels, Rect::new(0, 0, 43, 21), |channel, x, y| match types[channel] {
        F16 => narrow(value(channel, x, y)).into(),
        _ => value(channel, x, y).to_bits(),
    })
}

fn waves(channel: usize, x: usize, y: usize) -> f32 {
    1.5 + (x as f32 / 5.0 + channel as f32).sin() * (y as f32 / 7.0).cos()
}

fn values(chunk: &TestChunk, channel: usize) -> Vec<f32> {
    let (width, height) = chunk.shape().grid(channel);
    let plane = &chunk.planes[channel];
    match chunk.channels[channel].sample_type {
        F16 => bytemuck::cast_slice(plane)[..width * height].iter().map(|&h| widen(h)).collect(),
        _ => bytemuck::cast_slice(plane).to_vec(),
    }
}

fn round_trip(chunk: &TestChunk, settings: &Settings) -> TestChunk {
    let payload = chunk.encode(&mut codec(), settings).unwrap();
    chunk.decode(&mut codec(), &payload).unwrap()
}

/// The largest error in a channel, relative to the sample.
fn worst_error(chunk: &TestChunk, decoded: &TestChunk, channel: usize) -> f32 {
    let pairs = values(chunk, channel).into_iter().zip(values(decoded, channel));
    pairs.map(|(before, after)| (after / before - 1.0).abs()).max_by(f32::total_cmp).unwrap()
}

fn plan_for(channels: &[ChannelInfo], table: Option<&[u8]>) -> Result<Routing> {
    Routing::new(channels, table.map(<[u8]>::to_vec))
}

#[test]
fn every_level_gives_the_same_bytes_and_pixels_whatever_came_before() {
    let mut codecs = every_cpu().map(|cpu| Codec::new(Compression::Dwaa, cpu));
    for seed in 0..80 {
        let chunk = TestChunk::random(seed);
        let settings =
            Settings { level: Random(seed).pick(&[None, Some(0.0), Some(900.0)]), exact: &[] };
        let Some(payload) = chunk.encode(&mut codec(), &settings) else { continue };
        let decoded = chunk.decode(&mut codec(), &payload).unwrap();
        for (index, channel) in chunk.channels.iter().enumerate() {
            if Compression::Dwaa.is_lossy_for(channel) {
                assert!(
                    values(&decoded, index).iter().all(|value| value.is_finite()),
                    "seed {seed}"
                );
            } else {
                assert!(decoded.planes[index] == chunk.planes[index], "seed {seed}");
            }
        }
        for codec in &mut codecs {
            assert!(chunk.encode(codec, &settings).unwrap() == payload, "seed {seed}");
            assert!(chunk.decode(codec, &payload).unwrap() == decoded, "seed {seed}");
        }
        let only = seed as usize % chunk.channels.len();
        let part = chunk.decode_slot(&mut codecs[1], 0, &payload, |index| index == only).unwrap();
        assert!(part.planes[only] == decoded.planes[only], "seed {seed}");
    }
}

#[test]
fn the_error_is_small_and_grows_with_the_level() {
    let mut list = channels("B G R Y a.B a.G a.R", F16);
    (list[1].sample_type, list[3].linear, list[5].linear) = (F32, true, true);
    let chunk = picture(list, waves);
    let decoded = [0.0, 45.0, 2000.0]
        .map(|level| round_trip(&chunk, &Settings { level: Some(level), exact: &[] }));
    assert!(round_trip(&chunk, &Settings::default()) == decoded[1]);
    for channel in 0..chunk.channels.len() {
        let [fine, usual, coarse] = decoded.each_ref().map(|it| worst_error(&chunk, it, channel));
        assert!(fine < 0.006 && usual < 0.03 && usual < coarse, "{fine} {usual} {coarse}");
    }
}

#[test]
fn a_sun_at_the_top_of_the_range_stays_finite_and_bright() {
    for (sample_type, sun) in [(F16, 65504.0), (F16, -65504.0), (F32, 70000.0), (F32, f32::MAX)] {
        let inside = |x: usize, y: usize| x.abs_diff(20).pow(2) + y.abs_diff(10).pow(2) < 70;
        let chunk = picture(channels("B G R Y", sample_type), |channel, x, y| {
            if inside(x, y) && (channel > 0 || x > 17) { sun } else { 0.3 }
        });
        for level in [0.0, 45.0, 1000.0, 100_000.0] {
            let decoded = round_trip(&chunk, &Settings { level: Some(level), exact: &[] });
            for channel in 0..4 {
                for (before, after) in
                    values(&chunk, channel).into_iter().zip(values(&decoded, channel))
                {
                    assert!(after.is_finite(), "{sun} at level {level}");
                    assert!(
                        before != sun || level > 45.0 || after * sun.signum() > 56000.0,
                        "{after}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_linear_channel_that_would_overflow_the_transform_is_kept_exact() {
    for sample_type in [F16, F32] {
        let list = vec![ChannelInfo::new("Y", sample_type).with_linear(true)];
        for odd in [9000.0, -65504.0, f32::INFINITY, -f32::NAN] {
            let chunk = picture(list.clone(), |_, x, y| if x > 20 { odd } else { waves(0, x, y) });
            assert!(round_trip(&chunk, &Settings::default()) == chunk);
        }
        let chunk = picture(list, |_, x, _| if x % 8 < 4 || x > 20 { 8188.0 } else { -8188.0 });
        assert!(worst_error(&chunk, &round_trip(&chunk, &Settings::default()), 0) < 0.01);
    }
}

#[test]
fn ids_stay_exact_beside_colours_of_the_same_suffix() {
    for colour in [F16, F32] {
        let list = [channels("B G R Y", colour), channels("id00.A id00.B id00.G id00.R", F32)];
        let chunk = picture(list.concat(), waves);
        let decoded = round_trip(&chunk, &Settings { level: None, exact: &[4, 5, 6, 7] });
        let exact: Vec<_> = chunk.planes.iter().zip(&decoded.planes).map(|(a, b)| a == b).collect();
        let shared = colour == F32;
        assert_eq!(exact, [shared, shared, shared, false, true, true, true, true]);
    }
}

#[test]
fn floats_become_byte_planes_only_where_that_is_smaller() {
    let list = channels("Z", F32);
    let depth = picture(list.clone(), |_, x, y| {
        1000.0 + waves(0, x, y) / 999.0 + (x + 43 * y) as f32 / 16384.0
    });
    let mask = picture(list, |_, x, y| [0.1, 0.7, 1.3][(x * x + y) % 7 % 3]);
    for (chunk, exact, split) in
        [(&depth, &[][..], true), (&depth, &[0], true), (&mask, &[], false)]
    {
        let payload = chunk.encode(&mut codec(), &Settings { level: None, exact }).unwrap();
        assert_eq!(Sections::parse(&payload).unwrap().plain.is_empty(), split);
        assert!(chunk.decode(&mut codec(), &payload).unwrap() == *chunk);
    }
}

#[test]
fn ac_words_get_huffman_codes_even_where_deflate_would_be_smaller() {
    let random = &mut Random(4);
    for grain in [0, 99] {
        let chunk = TestChunk::new(channels("Y", F16), Rect::new(0, 0, 512, 128), |_, x, _| {
            (0x3C00 + 50 * (x % 8) + random.below(grain + 1)) as u32
        });
        let payload = chunk.encode(&mut codec(), &Settings::default()).unwrap();
        let counts = Sections::parse(&payload).unwrap().counts;
        assert_eq!((counts.method, counts.ac_words > 4096), (AcMethod::Huffman, true));
    }
}

#[test]
fn the_rules_are_those_of_the_reference_unless_its_releases_would_swap_sets() {
    let mut routing = Routing::default();
    routing.choose(&channels("A B G R", F16), &[], false).unwrap();
    assert_eq!(routing.table.as_ref().unwrap(), b"R\0\x14\x01G\0\x24\x01B\0\x34\x01A\0\x08\x01");
    for (names, sets) in [
        ("A AO.B AO.G AO.R B G R", 2),
        ("B G R a.B a.G a.R b.G b.R", 2),
        ("AO.B AO.G AO.R B G R", 0),
        ("a-b.B a-b.G a-b.R a.B a.G a.R", 0),
        (".R B G R", 0),
    ] {
        routing.choose(&channels(names, F16), &[], false).unwrap();
        assert_eq!(
            routing.units.iter().filter(|unit| matches!(unit, LossyUnit::Set(_))).count(),
            sets
        );
        assert!(routing.plain.is_empty());
    }
}

#[test]
fn stored_and_built_in_rules_sort_the_channels() {
    let list = channels("AO.Blu AO.GREEN AO.r B G R Z a red y", F16);
    let routing = plan_for(&list, None).unwrap();
    assert_eq!(
        routing.units,
        [
            LossyUnit::Set([2, 1, 0]),
            LossyUnit::Set([8, 4, 3]),
            LossyUnit::Lone(5),
            LossyUnit::Lone(9)
        ]
    );
    assert_eq!((routing.plain, routing.rle), (vec![6], vec![7]));

    // The last match counts, whether or not it ignores case; a rule for floats matches nothing.
    let routing =
        plan_for(&list, Some(b"Z\0\x08\x01z\0\x05\x01r\0\x05\x01R\0\x08\x01y\0\x04\x02")).unwrap();
    assert_eq!(
        (routing.units, routing.rle),
        (vec![LossyUnit::Lone(2), LossyUnit::Lone(6)], vec![5])
    );

    let mut list = channels("B G R", F32);
    list[0].sampling = (2, 2);
    assert_eq!(plan_for(&list, None).unwrap().units, [0, 1, 2].map(LossyUnit::Lone));
}

#[test]
fn senseless_rules_are_refused() {
    let list = [channels("B G R", F16), channels("id", U32)].concat();
    let long = [&[b'x'; 129][..], b"\0\0\0"].concat();
    for (table, complaint) in [
        (&b"R\0\x44\x01"[..], "slot 4"),
        (b"R\0\x0C\x01", "scheme 3"),
        (b"R\0\x04\x03", "type 3"),
        (b"R\0\x04\x01G\0\x04", "ends within rule 2"),
        (&long, "129 bytes"),
        (b"id\0\x04\x00", "only f16 and f32"),
        (b"R\0\x14\x01G\0\x24\x01B\0\x38\x01", "colour set"),
    ] {
        let message = plan_for(&list, Some(table)).unwrap_err().to_string();
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn old_versions_and_either_ac_method_give_the_same_pixels() {
    let chunk =
        picture(channels("A B G R Z", F16), |c, x, y| if x < 16 { 1.0 } else { waves(c, x, y) });
    let payload = chunk.encode(&mut codec(), &Settings::default()).unwrap();
    let expected = chunk.decode(&mut codec(), &payload).unwrap();
    let sections = Sections::parse(&payload).unwrap();
    let cpu = Cpu::new();
    let count = sections.counts.ac_words as usize;
    let block = huffman::Block::whole(sections.ac, count);
    let mut words = huffman::Decoder::new(cpu).decode(0, block).unwrap().to_vec();
    for (version, method) in
        [(1, AcMethod::Huffman), (1, AcMethod::Deflate), (0, AcMethod::Deflate)]
    {
        if version == 0 {
            words.iter_mut().filter(|word| **word == 0xFF00).for_each(|word| *word = 0xFF3F);
        }
        let mut ac = Vec::new();
        match method {
            AcMethod::Huffman => {
                assert!(huffman::Encoder::new(cpu).encode(&words, &mut ac).unwrap())
            }
            AcMethod::Deflate => ac.extend(
                Deflater::new(cpu).deflate(bytemuck::cast_slice(&words), &[], None).unwrap(),
            ),
        }
        let parts = [sections.plain, &ac, sections.dc, sections.rle];
        let mut old =
            SectionCounts { method, ..sections.counts }.header(parts.map(<[u8]>::len)).to_vec();
        old[0] = version;
        old.extend(parts.concat());
        old.push(0);
        assert!(chunk.decode(&mut codec(), &old).unwrap() == expected);
    }
}

#[test]
fn the_sections_of_unwanted_channels_are_not_unpacked() {
    let chunk = picture(channels("A Y Z", F16), waves);
    let payload = chunk.encode(&mut codec(), &Settings::default()).unwrap();
    let Sections { plain, ac, dc, rle, .. } = Sections::parse(&payload).unwrap();
    for (section, owner) in [(rle, 0), (ac, 1), (dc, 1), (plain, 2)] {
        let mut damaged = payload.clone();
        damaged[section.as_ptr().addr() - payload.as_ptr().addr()..][..section.len()].fill(0xFF);
        let codec = &mut codec();
        assert!(chunk.decode(codec, &damaged).is_err());
        chunk.decode_slot(codec, 0, &damaged, |index| index != owner).unwrap();
    }
}

#[test]
fn a_batch_decodes_like_single_chunks_even_beside_a_damaged_one() {
    let codec = &mut codec();
    let random = &mut Random(5);
    let chunks = [0, 1, 2, 3].map(|_| {
        TestChunk::new(channels("A Y Z", F16), Rect::new(0, 0, 200, 32), |_, _, _| {
            0x3C00 + random.below(300) as u32
        })
    });
    let sound = chunks.each_ref().map(|chunk| chunk.encode(codec, &Settings::default()).unwrap());
    let expected = [0, 1, 2, 3].map(|slot| chunks[slot].decode(codec, &sound[slot]).unwrap());
    for (damaged, offset) in [(0, 0), (1, 200), (2, 0), (3, 200)] {
        let mut payloads = sound.clone();
        payloads[damaged][offset] ^= 0xF0;
        codec.decoder.prepare(
            &payloads.each_ref().map(|payload| Packed { shape: chunks[0].shape(), payload }),
            &|_| true,
        );
        for slot in 0..4 {
            let decoded = chunks[slot].decode_slot(codec, slot, &payloads[slot], |_| true).ok();
            assert!(decoded.as_ref() == Some(&expected[slot]).filter(|_| slot != damaged));
        }
    }
}

#[test]
fn damage_is_an_error_or_harmless() {
    let codec = &mut codec();
    let random = &mut Random(3);
    for seed in 0..30 {
        let chunk = TestChunk::random(seed);
        let Some(payload) = chunk.encode(codec, &Settings::default()) else { continue };
        let expected = chunk.decode(codec, &payload).unwrap();
        for size in [0, 89, random.below(payload.len()), payload.len() - 1] {
            let error = chunk.decode(codec, &payload[..size]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Invalid);
        }
        for field in 0..11 {
            let mut damaged = payload.clone();
            damaged[8 * field + 3..][..random.pick(&[1, 5])].fill(0xFF);
            assert_eq!(chunk.decode(codec, &damaged).unwrap_err().kind(), ErrorKind::Invalid);
        }
        for _ in 0..20 {
            let mut damaged = payload.clone();
            let reach = random.pick(&[120, usize::MAX]);
            damaged[random.below(reach.min(payload.len()))] ^= 1 << random.below(8);
            if let Err(error) = chunk.decode(codec, &damaged) {
                assert_eq!(error.kind(), ErrorKind::Invalid);
            }
        }
        assert!(chunk.decode(codec, &payload).unwrap() == expected);
    }
}
