use super::blocks::STEPS;
use super::*;
use crate::base::error::ErrorKind;
use crate::base::geometry::Rect;
use crate::base::random::Random;
use crate::base::simd::every_cpu;
use crate::codec::testing::{Codec, TestChunk};
use crate::format::header::ChannelInfo;

fn codec(compression: Compression) -> Codec {
    Codec::new(compression, Cpu::new())
}

fn halves(chunk: &TestChunk, channel: usize) -> &[u16] {
    let (width, height) = chunk.shape().grid(channel);
    &bytemuck::cast_slice(&chunk.planes[channel])[..width * height]
}

fn one_channel(
    linear: bool,
    size: (usize, usize),
    bits: impl FnMut(usize, usize, usize) -> u32,
) -> TestChunk {
    let channel = ChannelInfo::new("Y", SampleType::F16).with_linear(linear);
    TestChunk::new(vec![channel], Rect::new(0, 0, size.0, size.1), bits)
}

/// One block by the format's own recipe, and the halves that it stands for.
fn naive_block(halves: [u16; 16], shorten: bool) -> (Vec<u8>, [u16; 16]) {
    let ordered = halves.map(|half| match half {
        _ if half & 0x7C00 == 0x7C00 => 0x8000,
        0x8000.. => i32::from(!half),
        _ => i32::from(half | 0x8000),
    });
    let top = *ordered.iter().max().unwrap();
    let fit = (0..12).find_map(|shift| {
        let depths =
            ordered.map(|t| (f64::from(top - t) / f64::from(1 << shift)).round_ties_even() as i32);
        let fields = STEPS.map(|(from, to)| depths[from] - depths[to] + 32);
        let decoded = depths.map(|depth| (top - (depth << shift)) as u16);
        fields.iter().all(|field| (0..64).contains(field)).then_some((shift, fields, decoded))
    });
    let (shift, fields, decoded) = fit.unwrap();
    let start = u128::from(decoded[0]) << 6 | shift as u128;
    let bits = fields.iter().fold(start, |bits, &field| bits << 6 | field as u128);
    let mut bytes = bits.to_be_bytes()[2..].to_vec();
    if shorten && ordered == [top; 16] {
        bytes.splice(2.., [0xFC]);
    }
    (bytes, decoded.map(|t| if t >= 0x8000 { t & 0x7FFF } else { !t }))
}

/// The payload and what it decodes to.
fn naive(chunk: &TestChunk, shorten: bool) -> (Vec<u8>, TestChunk) {
    let mut payload = Vec::new();
    let mut decoded = chunk.clone();
    for (index, channel) in chunk.channels.iter().enumerate() {
        if channel.sample_type != SampleType::F16 {
            payload.extend(bytemuck::cast_slice::<_, u8>(&chunk.planes[index]));
            continue;
        }
        let (width, height) = chunk.shape().grid(index);
        for top in (0..height).step_by(4) {
            for left in (0..width).step_by(4) {
                let places: [usize; 16] = std::array::from_fn(|at| {
                    (top + at / 4).min(height - 1) * width + (left + at % 4).min(width - 1)
                });
                let (bytes, values) =
                    naive_block(places.map(|at| halves(chunk, index)[at]), shorten);
                payload.extend(bytes);
                for (at, value) in places.into_iter().zip(values) {
                    bytemuck::cast_slice_mut(&mut decoded.planes[index])[at] = value;
                }
            }
        }
    }
    (payload, decoded)
}

#[test]
fn a_ramp_gives_the_bytes_of_the_reference() {
    let chunk = one_channel(false, (4, 4), |_, x, y| 0x3C00 + 40 * (4 * y + x) as u32);
    let payload = chunk.encode(&mut codec(Compression::B44), &Settings::default()).unwrap();
    assert_eq!(payload, b"\xBC\x00\x0F\x4D\x34\x96\x59\x65\x96\x59\x65\x96\x59\x65");
}

#[test]
fn every_level_agrees_with_the_naive_coder() {
    for cpu in every_cpu() {
        for compression in [Compression::B44, Compression::B44a] {
            let codec = &mut Codec::new(compression, cpu);
            for seed in 0..100 {
                let mut chunk = TestChunk::random(seed);
                // The recipe lets values near -65504 overflow, and we do not.
                for half in
                    chunk.planes.iter_mut().flat_map(|p| bytemuck::cast_slice_mut::<_, u16>(p))
                {
                    *half -= if (0xF000..0xFC00).contains(half) { 0x1000 } else { 0 };
                }
                let Some(payload) = chunk.encode(codec, &Settings::default()) else { continue };
                let (bytes, decoded) = naive(&chunk, compression == Compression::B44a);
                assert!(payload == bytes, "seed {seed}");
                assert!(chunk.decode(codec, &payload).unwrap() == decoded, "seed {seed}");
                let odd = chunk.decode_slot(codec, 0, &payload, |index| index % 2 == 1).unwrap();
                for index in (1..chunk.planes.len()).step_by(2) {
                    assert!(odd.planes[index] == decoded.planes[index], "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn finite_values_stay_finite() {
    let codec = &mut codec(Compression::B44);
    let random = &mut Random(1);
    for linear in [false, true] {
        for spread in [1, 40, 700, 0x3000, 0x7BFF] {
            let chunk = one_channel(linear, (64, 32), |_, x, _| {
                let sign = if x < 32 { 0x8000 } else { random.pick(&[0, 0x8000]) };
                sign | (0x7BFF - random.below(2) * random.below(spread)) as u32
            });
            let payload = chunk.encode(codec, &Settings::default()).unwrap();
            let decoded = chunk.decode(codec, &payload).unwrap();
            for (&before, &after) in halves(&chunk, 0).iter().zip(halves(&decoded, 0)) {
                let before = widen(before);
                let after = widen(after);
                assert!(after.is_finite() && (before > -1000.0 || after < 0.0), "{before} {after}");
            }
        }
    }
}

#[test]
fn linear_channels_pass_through_the_curves_of_the_reference() {
    let mut crc = flate2::Crc::new();
    crc.update(bytemuck::cast_slice(&LOGARITHM[..]));
    assert_eq!(crc.sum(), 0x04AB_5F40);

    let codec = &mut codec(Compression::B44a);
    let chunk = one_channel(true, (4, 4), |_, _, _| narrow(8.0).into());
    let payload = chunk.encode(codec, &Settings::default()).unwrap();
    assert_eq!(payload[..2], (narrow(std::f32::consts::E) | 0x8000).to_be_bytes());
    assert_eq!(chunk.decode(codec, &payload).unwrap(), chunk);
}

#[test]
fn a_short_payload_is_an_error_and_a_damaged_one_does_no_harm() {
    let codec = &mut codec(Compression::B44a);
    let random = &mut Random(2);
    for seed in 0..60 {
        let chunk = TestChunk::random(seed);
        let Some(mut payload) = chunk.encode(codec, &Settings::default()) else { continue };
        for size in [0, random.below(payload.len()), payload.len() - 1] {
            for wanted in [false, true] {
                let error = chunk.decode_slot(codec, 0, &payload[..size], |_| wanted).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Invalid);
            }
        }
        payload.fill_with(|| random.next() as u8);
        if let Err(error) = chunk.decode(codec, &payload) {
            assert_eq!(error.kind(), ErrorKind::Invalid);
        }
    }
}
