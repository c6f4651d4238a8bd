//! Our deflate coder against `flate2` and `zune-inflate`, in both directions, through ZIP chunks.

#![no_main]

use std::io::{Read, Write};

use exrkit::{Channel, Compression, Image, Layer, Rect, f16};
use exrkit_fuzz::{fixture, payload, seed, with_payload};

fn layer(bytes: &[u8]) -> Layer {
    let halves: Vec<f16> =
        bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair)).collect();
    Layer::new(
        Rect::from_size(halves.len(), 1),
        [Channel::new("Y", halves.len(), 1, halves).unwrap()],
    )
    .unwrap()
}

/// The byte filter, spelled naively.
fn filter(bytes: &[u8]) -> Vec<u8> {
    let split: Vec<u8> =
        bytes.iter().step_by(2).chain(bytes.iter().skip(1).step_by(2)).copied().collect();
    split
        .iter()
        .zip([128].iter().chain(&split))
        .map(|(byte, before)| byte.wrapping_sub(*before) ^ 128)
        .collect()
}

fn deflate(bytes: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(level));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn inflate(stream: &[u8]) -> Option<Vec<u8>> {
    let (mut decoder, mut bytes) = (flate2::bufread::ZlibDecoder::new(stream), Vec::new());
    decoder.by_ref().take(1 << 18).read_to_end(&mut bytes).ok()?;
    (decoder.total_in() == stream.len() as u64 && bytes.len() < 1 << 18).then_some(bytes)
}

/// What we decode from a stream of `length` bytes, filtered again.
fn ours(stream: &[u8], length: usize) -> Option<Vec<u8>> {
    let header = layer(&vec![0; length]).header().clone();
    let image = Image::read(with_payload(header, Compression::Zip, stream)).ok()?;
    Some(filter(image.layer(0).unwrap().channels()[0].buffer().as_bytes()))
}

fn seeds() -> Vec<Vec<u8>> {
    let pixels = std::fs::read(fixture("expected/scene-zip.bin")).unwrap();
    pixels
        .chunks(3000)
        .flat_map(|bytes| [bytes.to_vec(), deflate(bytes, 6), deflate(&bytes[..200], 1)])
        .collect()
}

libfuzzer_sys::fuzz_target!(init: seed(seeds), |input: &[u8]| {
    let bytes = &input[..input.len() / 2 * 2];
    if bytes.is_empty() {
        return;
    }
    let filtered = filter(bytes);
    let stream = payload(&layer(bytes).into());
    if stream.len() < bytes.len() {
        assert_eq!(inflate(&stream).unwrap(), filtered);
        assert_eq!(zune_inflate::DeflateDecoder::new(&stream).decode_zlib().unwrap(), filtered);
    }
    for stream in [deflate(&filtered, u32::from(input[0] % 10)), zune_inflate::DeflateEncoder::new(&filtered).encode_zlib()] {
        assert!(stream.len() >= bytes.len() || ours(&stream, bytes.len()).unwrap() == filtered);
    }
    match inflate(input) {
        Some(plain) if plain.len() > input.len() && plain.len() % 2 == 0 => assert_eq!(ours(input, plain.len()), Some(plain)),
        _ => drop(ours(input, 3000)),
    }
});
