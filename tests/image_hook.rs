//! The hook for the `image` crate, as an application uses it. This is a binary of its own because CI
//! builds it twice: with and without `image`'s own decoder, which the hook must take the place of.

#[expect(dead_code, reason = "the other binary uses the rest")]
#[path = "api/common.rs"]
mod common;

use std::io::{BufRead, Cursor, Seek};
use std::sync::Once;

use common::*;
use exrkit::{Channel, Compression, ExrDecoder, Layer, Reader, Rect};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, ImageResult, Limits};

fn register() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| assert!(exrkit::register_with_image()));
}

fn bits(samples: &[f32]) -> Vec<u32> {
    samples.iter().map(|sample| sample.to_bits()).collect()
}

fn shown(file: &[u8]) -> Vec<u32> {
    let reader = Reader::open(file).unwrap();
    bits(&reader.picture().region(reader.headers()[0].display_window()).read().unwrap().samples)
}

fn decoded(image: ImageResult<DynamicImage>) -> Vec<u32> {
    bits(&image.unwrap().into_rgba32f())
}

fn decode(
    file: impl BufRead + Seek,
    change: impl FnOnce(&mut Limits),
) -> ImageResult<DynamicImage> {
    register();
    let (mut reader, mut limits) =
        (ImageReader::new(file).with_guessed_format()?, Limits::default());
    change(&mut limits);
    reader.limits(limits);
    reader.decode()
}

/// 256 x 512 pixels that take 2 MiB as RGBA, and 8 MiB in the file with their other channels.
fn many_channels(codec: Compression) -> Vec<u8> {
    let names = ["R", "G", "B"]
        .map(String::from)
        .into_iter()
        .chain((3..32).map(|at| format!("extra.{at}")));
    let channels: Vec<_> = names.map(|name| halves(&[&name]).remove(0)).collect();
    let mut layer = numbered(Rect::from_size(256, 512), &channels);
    layer.header_mut().set_compression(codec).unwrap();
    encode(layer)
}

#[test]
fn every_file_with_a_picture_opens_by_path_from_memory_and_through_a_reader() {
    register();
    let folder = tempfile::tempdir().unwrap();
    for name in fixtures().into_iter().chain(["passes", "stereo-parts"].map(String::from)) {
        let file = std::fs::read(fixture(&name)).unwrap();
        let expected = shown(&file);
        for path in ["a.exr", "b.EXR", "c.sxr"].map(|name| folder.path().join(name)) {
            std::fs::write(&path, &file).unwrap();
            assert!(decoded(image::open(&path)) == expected, "{name}");
        }
        assert!(decoded(image::load_from_memory(&file)) == expected, "{name}");
        let mut inside = Cursor::new([b"before", &file[..]].concat());
        inside.set_position(6);
        assert!(decoded(decode(inside, |_| ())) == expected, "{name}");
    }
}

#[test]
fn the_limits_on_size_and_memory_are_obeyed() {
    let file = many_channels(Compression::Dwab);
    let refusals: [fn(&mut Limits); 4] = [
        |limits| limits.max_image_width = Some(255),
        |limits| limits.max_image_height = Some(511),
        |limits| limits.max_alloc = Some(1 << 20),
        // The picture fits, but not a chunk beside it.
        |limits| limits.max_alloc = Some(3 << 20),
    ];
    for change in refusals {
        assert!(matches!(decode(Cursor::new(&file), change), Err(ImageError::Limits(_))));
    }
    let (mut direct, mut limits) = (ExrDecoder::new(&file).unwrap(), Limits::default());
    limits.max_alloc = Some(1 << 20);
    direct.set_limits(limits).unwrap();
    assert!(matches!(DynamicImage::from_decoder(direct), Err(ImageError::Limits(_))));

    let mut vast =
        Layer::new(Rect::from_size(1, 1), [Channel::constant("Y", 1, 1, 1.0).unwrap()]).unwrap();
    vast.header_mut().set_display_window(Rect::from_size(20_000, 20_000)).unwrap();
    assert!(matches!(decode(Cursor::new(encode(vast)), |_| ()), Err(ImageError::Limits(_))));
}

#[test]
fn a_file_that_is_larger_than_the_limit_opens_within_it() {
    const LIMIT: u64 = 4 << 20;
    let (file, mut image) = (many_channels(Compression::None), None);
    let allocated = allocation_counter::measure(|| {
        let open = || decode(Cursor::new(&file), |limits| limits.max_alloc = Some(LIMIT));
        image = Some(exrkit::Threads::new(1).run(open));
    });
    assert!(file.len() as u64 > 2 * LIMIT && allocated.bytes_max <= LIMIT, "{allocated:?}");
    assert!(decoded(image.unwrap()) == shown(&file));
}

#[test]
fn asking_for_the_size_reads_only_the_start() {
    register();
    let mut file = Cursor::new(many_channels(Compression::None));
    let size = ImageReader::new(&mut file).with_guessed_format().unwrap().into_dimensions();
    assert_eq!((size.unwrap(), file.position()), ((256, 512), 64 << 10));
}

#[test]
fn a_broken_file_names_its_fault() {
    let file = std::fs::read(fixture("scene-zip")).unwrap();
    let error = decode(Cursor::new(&file[..file.len() - 9]), |_| ()).unwrap_err();
    assert!(
        matches!(error, ImageError::Decoding(_)) && error.to_string().contains("chunk 3"),
        "{error}"
    );
}

/// Only Linux gives a pipe a path that can be opened anew.
#[cfg(target_os = "linux")]
#[test]
fn a_pipe_opens() {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    register();
    let (file, (from, mut to)) = (many_channels(Compression::None), std::io::pipe().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipe.exr");
    std::os::unix::fs::symlink(format!("/proc/self/fd/{}", from.as_raw_fd()), &path).unwrap();
    let expected = shown(&file);
    std::thread::spawn(move || to.write_all(&file));
    assert!(decoded(image::open(path)) == expected);
}

#[test]
fn a_picture_that_takes_all_of_the_limit_opens() {
    let file = encode(numbered(Rect::from_size(512, 256), &halves(&["R", "G", "B"])));
    let image = decode(Cursor::new(&file), |limits| limits.max_alloc = Some(512 * 256 * 16));
    assert!(decoded(image) == shown(&file));
}

#[test]
fn a_wrong_entry_for_another_part_does_not_keep_the_picture_from_opening() {
    let mut layer = numbered(Rect::from_size(256, 100), &halves(&["R", "G", "B"]));
    layer.header_mut().set_compression(Compression::None).unwrap();
    let mut file = encode(exrkit::Image::from_iter([layer.clone(), layer]));
    let (expected, reader) = (shown(&file), Reader::open(file.clone()).unwrap());
    let picture = reader.part(0).unwrap().byte_ranges().unwrap().remove(0);
    let last_entry = picture.start as usize - 8;
    file[last_entry..][..8].copy_from_slice(&(picture.end - 100).to_le_bytes());
    assert!(decoded(decode(Cursor::new(file), |_| ())) == expected);
}
