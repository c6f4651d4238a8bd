//! Decoding into the caller's memory.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use exrkit::*;
use proptest::prelude::*;

use crate::common::*;

/// Reads with a layout, and checks every element of the buffer against the whole layer.
fn check<T: Scalar + Into<Sample>>(
    reader: &Reader,
    whole: &Layer,
    region: Rect,
    names: &[String],
    strides: (usize, isize, usize),
    guard: T,
) {
    let ((pixel, row, channel), (width, height)) = (strides, (region.width(), region.height()));
    let mut buffer = vec![
        guard;
        (width - 1) * pixel
            + (height - 1) * row.unsigned_abs()
            + (names.len() - 1) * channel
            + 4
    ];
    let mut expected = buffer.clone();
    let selection = reader.part(0).unwrap().region(region).channels(names).fill(3.0);
    selection.read_into(&mut buffer, Layout::Strided { pixel, row, channel }).unwrap();
    let three =
        Layer::new(Rect::from_size(1, 1), [Channel::constant("fill", 1, 1, 3.0).unwrap()]).unwrap();
    for (nth, name) in names.iter().enumerate() {
        let view = whole.view().with_channels([name]).ok();
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let from_x = (region.x() + x as i32 - whole.rect().x()) as usize;
            let from_y = (region.y() + y as i32 - whole.rect().y()) as usize;
            let place = if row < 0 { height - 1 - y } else { y };
            let slot = &mut expected[x * pixel + place * row.unsigned_abs() + nth * channel..][..1];
            match view.as_ref().filter(|view| view.get(from_x, from_y).is_some()) {
                Some(view) => view.write_samples_into(from_x, from_y, slot),
                None => three.write_samples_into(0, 0, slot),
            }
        }
    }
    assert!(buffer.into_iter().map(Into::into).eq(expected.into_iter().map(Into::<Sample>::into)));
}

proptest! {
    #![proptest_config(seeded(400))]
    #[test]
    fn any_region_channels_type_and_strides_equal_a_cut_of_the_whole(
        file in prop::sample::select(fixtures().into_iter().filter(|name| !name.starts_with("deep")).chain(vec!["luminance-chroma".into(); 4]).collect::<Vec<_>>()),
        (x, y, width, height) in (-12..40, -8..40, 1..110usize, 1..70usize),
        picks in prop::collection::vec(0..8usize, 1..6),
        (arrangement, gap, padding, upwards, kind) in (0..3, 0..2usize, 0..3usize, any::<bool>(), 0..3),
    ) {
        let (reader, whole) = (Reader::open(fixture(&file)).unwrap(), layer(&file));
        let known = names(whole.channels());
        let names: Vec<String> = picks.iter().map(|&at| if at == 7 { "absent".into() } else { known[at % known.len()].clone() }).collect();
        let (count, line) = (names.len(), width * (1 + gap) + padding);
        let (pixel, row, channel) = match arrangement {
            0 => (count + gap, width * (count + gap) + padding, 1),
            1 => (1 + gap, line, line * height + padding),
            _ => (1 + gap, line * count, line),
        };
        let (region, strides) = (Rect::new(x, y, width, height), (pixel, if upwards { -(row as isize) } else { row as isize }, channel));
        match kind {
            0 => check(&reader, &whole, region, &names, strides, f16::NEG_ONE),
            1 => check(&reader, &whole, region, &names, strides, -1f32),
            _ => check(&reader, &whole, region, &names, strides, 0xDEAD_BEEFu32),
        }
    }
}

#[test]
fn the_named_layouts_are_interleaved_and_planar() {
    let reader = Reader::open(encode(numbered(Rect::from_size(2, 1), &mixed(2)))).unwrap();
    let (selection, mut buffer) =
        (reader.part(0).unwrap().channels(["c01", "A", "c00"]).fill_channel("A", 1.0), [0f32; 6]);
    let [a, b, c, d] = [number(1, 0, 0), number(1, 1, 0), number(0, 0, 0), number(0, 1, 0)];
    selection.read_into(&mut buffer, Layout::Interleaved).unwrap();
    assert_eq!(buffer, [a, 1.0, c, b, 1.0, d]);
    selection.read_into(&mut buffer, Layout::Planar).unwrap();
    assert_eq!(buffer, [a, b, 1.0, 1.0, c, d]);
}

#[test]
fn mistakes_are_errors_that_say_what_would_do() {
    let reader = Reader::open(fixture("scene-zip")).unwrap();
    let (part, buffer) = (reader.part(0).unwrap(), &mut vec![0f32; 96 * 64 * 4]);
    let argument = ErrorKind::Argument;
    assert_fails(
        part.read_into(&mut buffer[1..], Layout::Interleaved),
        argument,
        &["24575", "24576"],
    );
    assert_fails(
        part.read_into(buffer, Layout::Strided { pixel: 4, row: 96, channel: 1 }),
        argument,
        &["overlap"],
    );
    assert_fails(
        part.read_into(buffer, Layout::Strided { pixel: usize::MAX, row: isize::MIN, channel: 1 }),
        argument,
        &["24576"],
    );
    assert_fails(
        part.clone().channels(["Z"]).read_into(buffer, Layout::Planar),
        argument,
        &["\"Z\"", "A, B, G, R"],
    );
    assert_fails(part.clone().level(Level::mip(1)).read_layer(), argument, &["(1, 1)", "(0, 0)"]);
    assert_fails(part.read_deep_layer(), argument, &["flat"]);
    assert_fails(reader.part(1), argument, &["no part 1"]);
}

struct Counted<'a>(Cursor<&'a [u8]>, &'a AtomicUsize);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count, Relaxed))
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn only_the_chunks_and_uncompressed_rows_that_are_wanted_are_read() {
    let mut wide = numbered(Rect::from_size(2048, 32), &mixed(20));
    wide.header_mut().set_compression(Compression::None).unwrap();
    let (file, bytes) = (encode(wide), AtomicUsize::new(0));
    let reader = Reader::open(Source::seekable(Counted(Cursor::new(&file), &bytes))).unwrap();
    assert!(bytes.swap(0, Relaxed) <= 4096);
    let band = reader.part(0).unwrap().region(Rect::new(0, 8, 2048, 2)).read_layer().unwrap();
    assert!(bytes.swap(0, Relaxed) < file.len() / 15 && pixel(&band, 5, 1)[7] == number(7, 5, 9));
    let two = reader.part(0).unwrap().channels(["c02", "c16"]).read_layer().unwrap();
    assert!(
        bytes.swap(0, Relaxed) < file.len() / 14
            && pixel(&two, 9, 31) == [number(2, 9, 31), number(16, 9, 31)]
    );
}

#[test]
fn threads_read_tiles_of_one_reader() {
    let (reader, whole) = (Reader::open(fixture("mip-up")).unwrap(), layer("mip-up"));
    std::thread::scope(|scope| {
        for (level, window) in whole.header().levels() {
            let (reader, whole) = (&reader, &whole);
            scope.spawn(move || {
                let read = reader.part(0).unwrap().level(level).read_layer().unwrap();
                assert_eq!(
                    (read.rect(), read.channels()),
                    (window, whole.level(level).unwrap().channels())
                );
            });
        }
    });
}

#[test]
fn bands_of_a_stream_come_in_file_order_and_are_then_forgotten() {
    for (name, upwards) in [
        ("scene-zip", false),
        ("decreasing", true),
        ("mixed-piz", false),
        ("luminance-chroma", false),
        ("deep-tiles", false),
    ] {
        let whole = Image::read(fixture(name)).unwrap();
        for keep in [false, true] {
            let options = ReadOptions::new().bytes_in_flight(1).keep_stream(keep);
            let reader = Reader::open_with(
                Source::stream(std::fs::File::open(fixture(name)).unwrap()),
                &options,
            )
            .unwrap();
            let mut rects = Vec::new();
            for band in reader.part(0).unwrap().bands().unwrap() {
                assert_eq!(
                    band.read_part().unwrap(),
                    whole.crop(band.rect()).unwrap().parts()[0],
                    "{name}"
                );
                rects.push(band.rect());
            }
            assert!(
                rects.len() > 1 && rects.is_sorted_by(|a, b| (a.y() < b.y()) != upwards),
                "{name}"
            );
            assert_eq!(
                rects.iter().map(|rect| rect.height()).sum::<usize>(),
                reader.headers()[0].data_window().height()
            );
            assert_eq!(reader.read_image().is_ok(), keep, "{name}");
        }
    }
}

/// After the first of its size, a layer's planes are grown and zeroed as it is decoded.
#[test]
fn later_frames_of_several_megabytes_equal_the_first() {
    let (window, region) = (Rect::new(-6, -9, 600, 900), Rect::new(-12, 30, 540, 990));
    let mut subsampled = mixed(3);
    subsampled[1] = subsampled[1].clone().with_sampling(2, 3);
    for (channels, tiles, codec, order) in [
        (subsampled.clone(), None, Compression::Zip, LineOrder::Decreasing),
        (subsampled, None, Compression::Rle, LineOrder::Increasing),
        (mixed(3), Some(Tiles::new(64, 50)), Compression::Piz, LineOrder::Increasing),
    ] {
        let mut layer = numbered(window, &channels);
        layer.header_mut().set_tiles(tiles).unwrap();
        layer.header_mut().set_compression(codec).unwrap();
        layer.header_mut().set_line_order(order);
        let (reader, cut) = (Reader::open(encode(layer.clone())).unwrap(), layer.reframe(region));
        let (whole, cut) = (reader.part(0).unwrap(), cut.unwrap());
        for threads in [1, 1, 3] {
            let read = |from: Selection| with_threads(threads, || from.read_layer().unwrap());
            assert!(read(whole.clone()).channels() == layer.channels(), "{codec}");
            assert!(read(whole.clone().region(region)).channels() == cut.channels(), "{codec}");
        }
    }
}
