//! Recovery loses the damaged chunk only, and a pipe gives what a file does.

use exrkit::*;

use crate::common::*;
use crate::raw::RawFile;

/// The pixels and the warnings, or the kind of the error.
fn outcome(source: Source, recover: bool) -> Result<(Vec<u8>, Vec<WarningKind>), ErrorKind> {
    let read = Image::read_with(source, &ReadOptions::new().recover(recover));
    let (image, warnings) = read.map_err(|error| error.kind())?;
    Ok((image_bytes(&image), warnings.iter().map(Warning::kind).collect()))
}

fn missing_rects(warnings: &[Warning]) -> Vec<Rect> {
    let rect = |warning: &Warning| match warning.kind() {
        WarningKind::Missing { rect, .. } => Some(rect),
        _ => None,
    };
    warnings.iter().filter_map(rect).collect()
}

/// Where the payload of the first chunk starts.
fn first_payload(file: &[u8]) -> usize {
    let chunk = Reader::open(file).unwrap().read_chunk(0, 0).unwrap();
    file.windows(chunk.as_bytes().len()).position(|bytes| bytes == chunk.as_bytes()).unwrap()
}

fn deep_rows() -> Vec<u8> {
    let depths =
        Channel::new("Z", 1024, 1, (0..1024).map(|at| (at / 9) as f32).collect::<Vec<_>>());
    encode(DeepLayer::new(Rect::from_size(64, 8), &[2; 512], [depths.unwrap()]).unwrap())
}

#[test]
fn any_flipped_bit_in_the_sizes_of_a_deep_chunk_costs_that_chunk_only() {
    let whole = deep_rows();
    let mut limits = Limits::default();
    limits.memory = 16 << 10;
    let options = ReadOptions::new().recover(true).limits(limits);
    let sizes = first_payload(&whole) - 24;
    for bit in 0..24 * 8 {
        let mut file = whole.clone();
        file[sizes + bit / 8] ^= 1 << (bit % 8);
        for source in [Source::from(&file), Source::stream(&file[..])] {
            let (_, warnings) = Image::read_with(source, &options).unwrap();
            assert_eq!(missing_rects(&warnings), [Rect::from_size(64, 1)], "bit {bit}");
        }
    }
}

#[test]
fn a_sound_chunk_above_the_limit_stays_an_error() {
    let file = deep_rows();
    let mut limits = Limits::default();
    limits.memory = 600;
    let reader =
        Reader::open_with(&file, &ReadOptions::new().recover(true).limits(limits)).unwrap();
    let row = reader.part(0).unwrap().region(Rect::from_size(64, 1));
    assert_fails(row.read_deep_layer(), ErrorKind::Limit, &["768 bytes in a chunk"]);
}

#[cfg(feature = "htj2k")]
#[test]
fn a_codestream_that_seems_unsupported_costs_that_chunk_only() {
    let mut layer = numbered(Rect::from_size(64, 64), &halves(&["Y"]));
    layer.header_mut().set_compression(Compression::Htj2k32).unwrap();
    let mut file = encode(layer.clone());
    // The last byte of the image's origin in the marker SIZ.
    let start = file.windows(4).position(|bytes| bytes == [0xFF, 0x4F, 0xFF, 0x51]).unwrap();
    file[start + 19] ^= 1;
    assert_fails(Image::read(&file), ErrorKind::Unsupported, &["--recover"]);
    let (image, warnings) = Image::read_with(&file, &ReadOptions::new().recover(true)).unwrap();
    assert_eq!(missing_rects(&warnings), [Rect::from_size(64, 32)]);
    assert_eq!(values(image.layer(0).unwrap(), "Y")[64 * 32..], values(&layer, "Y")[64 * 32..]);
}

#[test]
fn an_entry_that_points_into_another_chunk_does_not_cost_that() {
    let file =
        RawFile { offset: |index, at| if index == 2 { at - 20 } else { at }, ..RawFile::new() };
    let (_, warnings) = Image::read_with(file.build(), &ReadOptions::new().recover(true)).unwrap();
    assert_eq!(missing_rects(&warnings), [Rect::new(0, 2, 3, 1)]);
}

#[test]
fn a_pipe_recovers_what_a_file_does_from_any_flipped_bit_and_any_cut() {
    let parts = [
        numbered(Rect::from_size(5, 40), &halves(&["R"])),
        numbered(Rect::from_size(5, 40), &halves(&["G"])),
    ];
    for whole in [RawFile::new().build(), encode(Image::from_iter(parts)), deep_rows()] {
        // The leader and the tables lie just before the first payload.
        for at in first_payload(&whole) - 100..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1 << (at % 8);
            for file in [&flipped, &whole[..at]] {
                assert!(
                    outcome(Source::stream(file), true) == outcome(file.into(), true),
                    "byte {at}"
                );
            }
        }
    }
}

#[test]
fn a_pipe_repairs_a_table_that_is_out_of_order_without_recovery() {
    let file =
        RawFile { offset: |index, at| if index == 1 { at << 20 } else { at }, ..RawFile::new() };
    let found = outcome(Source::stream(&file.build()[..]), false);
    assert_eq!(found, Ok((RawFile::samples(), vec![WarningKind::Repaired])));
}

#[test]
fn faults_are_reported_in_the_order_of_the_chunks_whenever_they_are_found() {
    let mut layer = numbered(Rect::from_size(200, 4), &halves(&["Y"]));
    layer.header_mut().set_compression(Compression::Zips).unwrap();
    let mut file = encode(layer);
    // The first chunk fails only once it is inflated, and the second already when its leader is read.
    let length = Reader::open(&file).unwrap().read_chunk(0, 0).unwrap().as_bytes().len();
    let end_of_first = first_payload(&file) + length;
    file[end_of_first - 1] ^= 1;
    file[end_of_first] ^= 0x40;
    assert_fails(Image::read(&file), ErrorKind::Invalid, &["chunk 0", "checksum"]);
    let (_, warnings) = Image::read_with(&file, &ReadOptions::new().recover(true)).unwrap();
    assert_eq!(missing_rects(&warnings), [Rect::from_size(200, 2)]);
}

#[test]
fn a_reader_for_one_job_has_its_own_warnings_and_progress_but_shares_the_limit() {
    use std::ops::ControlFlow::{Break, Continue};

    let mut file = encode(numbered(Rect::from_size(8, 32), &halves(&["Y"])));
    file.truncate(file.len() - 5);
    let mut limits = Limits::default();
    limits.pixels = 3 * 8 * 32;
    let shared = Reader::open_with(file, &ReadOptions::new().recover(true).limits(limits)).unwrap();
    let (one, other) = (shared.for_job(|_| Continue(())), shared.for_job(|_| Break(())));

    assert_fails(other.read_image(), ErrorKind::Cancelled, &[]);
    other.take_warnings();
    assert_eq!(values(one.read_image().unwrap().layer(0).unwrap(), "Y")[9], number(0, 1, 1));
    assert!(shared.take_warnings().is_empty() && other.take_warnings().is_empty());
    let is_missing = |warning: &Warning| matches!(warning.kind(), WarningKind::Missing { .. });
    assert!(one.take_warnings().iter().any(is_missing));

    let later_jobs = (0..3).map(|_| shared.for_job(|_| Continue(())).read_image());
    assert_fails(later_jobs.collect::<Result<Vec<_>>>(), ErrorKind::Limit, &["pixels"]);
}
