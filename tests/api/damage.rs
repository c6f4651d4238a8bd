//! Odd files open, unfinished ones can be recovered, and the rest are refused cleanly.

use exrkit::*;
use proptest::prelude::*;

use crate::common::*;
use crate::raw::{RawFile, channel_list, ints};

fn read(file: &[u8], options: ReadOptions) -> Result<(Image, Vec<Warning>)> {
    Image::read_with(file, &options)
}

#[test]
fn odd_files_give_the_right_pixels_a_warning_and_a_clean_copy() {
    let new = RawFile::new;
    let mut unterminated = channel_list(&["A", "B"]);
    unterminated.pop();
    let sixteen_lines = ints(&[0, 96])
        .into_iter()
        .chain(new().chunks.iter().flat_map(|row| row[8..].to_vec()))
        .collect();
    let cases = [
        (new().set("channels", "chlist", channel_list(&["B", "A"])), "not sorted"),
        (new().set("channels", "chlist", unterminated), ""),
        (
            new().set("channels", "chlist", channel_list(&["A"])).add(
                "channels",
                "chlist",
                channel_list(&["B", "A", "C"]),
            ),
            "repeated",
        ),
        (new().without("lineOrder"), "lineOrder"),
        (new().without("displayWindow"), "displayWindow"),
        (RawFile { chunks: vec![sixteen_lines], ..new() }.without("compression"), "zip"),
        (new().set("pixelAspectRatio", "int", ints(&[2])), "pixelAspectRatio"),
        (new().set("lineOrder", "lineOrder", vec![2]), "random"),
        (new().set("lineOrder", "lineOrder", vec![9]), "line order 9"),
        (new().add("type", "string", b"deeptile".into()), "contradicts"),
        (new().add("chunkCount", "int", ints(&[99])), "99"),
        (new().add("tiles", "tiledesc", vec![1; 9]), ""),
        (new().add("n".repeat(40), "int", ints(&[1])), "31 bytes"),
        (new().add("keyCode", "keycode", vec![0; 28]), "perforations"),
        (new().add("focus", "float", vec![0; 3]), "3 bytes"),
        (RawFile { gap: 5, backwards: true, ..new() }, ""),
        (RawFile { offset: |_, _| 0, ..new() }, "rebuilt"),
        (RawFile { offset: |_, _| 0, backwards: true, ..new() }, "rebuilt"),
        (
            RawFile { offset: |index, at| if index == 2 { u64::MAX } else { at }, ..new() },
            "rebuilt",
        ),
    ];
    for (nth, (raw, words)) in cases.into_iter().enumerate() {
        let (image, warnings) = read(&raw.build(), ReadOptions::new()).unwrap();
        assert_eq!(image_bytes(&image), RawFile::samples(), "case {nth}");
        assert!(
            warnings.iter().all(|warning| warning.to_string().contains(words)),
            "case {nth}: {warnings:?}"
        );
        assert_eq!(warnings.is_empty(), words.is_empty(), "case {nth}: {warnings:?}");
        assert_eq!(
            read(&raw.build(), ReadOptions::new().strict(true)).is_ok(),
            words.is_empty(),
            "case {nth}"
        );
        assert_eq!(
            image_bytes(&read(&encode(image), ReadOptions::new().strict(true)).unwrap().0),
            RawFile::samples()
        );
    }
}

#[test]
fn of_repeated_attributes_the_last_wins_but_the_first_string() {
    let raw = RawFile::new().add("a", "int", ints(&[1])).add("a", "int", ints(&[2])).add(
        "a",
        "float",
        vec![0; 4],
    );
    let reader = Reader::open(
        raw.add("s", "string", b"one".into()).add("s", "string", b"two".into()).build(),
    )
    .unwrap();
    assert_eq!(
        ["a", "s"].map(|name| reader.headers()[0].get(name)),
        [Some(2.into()), Some("one".into())]
    );
}

#[test]
fn an_attribute_that_the_reference_would_refuse_is_dropped_with_a_warning() {
    let (image, mut file) = (
        Image::read(RawFile::new().add("keyCode", "keycode", vec![0; 28]).build()).unwrap(),
        Vec::new(),
    );
    assert_fails(
        image.write_with(&mut file, &WriteOptions::new().strict(true)),
        ErrorKind::Argument,
        &["keyCode"],
    );
    assert_eq!(
        image.write_with(&mut file, &WriteOptions::new()).unwrap()[0].kind(),
        WarningKind::Dropped
    );
    assert_eq!(Reader::open(file).unwrap().headers()[0].get("keyCode"), None);
}

#[test]
fn a_part_of_an_unknown_type_is_stepped_over() {
    let part = |name: &str, kind: &str, chunks| {
        let named =
            RawFile::new().add("name", "string", name.into()).add("type", "string", kind.into());
        named.add("chunkCount", "int", ints(&[chunks])).header()
    };
    let mut file = [
        ints(&[20_000_630, 0x1002]),
        part("a", "hologram", 1),
        part("b", "scanlineimage", 4),
        vec![0],
    ]
    .concat();
    let first = file.len() as u64 + 5 * 8;
    file.extend([0, 0, 1, 2, 3].iter().flat_map(|nth| (first + 36 * nth).to_le_bytes()));
    file.extend(RawFile::new().chunks.into_iter().flat_map(|chunk| [ints(&[1]), chunk].concat()));
    let (image, warnings) = read(&file, ReadOptions::new()).unwrap();
    assert_eq!(image_bytes(&image), RawFile::samples());
    assert!(warnings[0].to_string().contains("hologram"));
}

#[test]
fn what_would_be_a_guess_is_an_error_that_names_the_cause() {
    let (new, clean) = (RawFile::new, RawFile::new().build());
    let with_chunk = |chunk: Vec<u8>| {
        RawFile { chunks: [&new().chunks[..3], &[chunk]].concat(), ..new() }.build()
    };
    let (invalid, limit) = (ErrorKind::Invalid, ErrorKind::Limit);
    let cases: [(Vec<u8>, ErrorKind, &[&str]); 13] = [
        (Vec::new(), invalid, &["empty"]),
        (b"\x89PNG\r\n".into(), invalid, &["not an OpenEXR"]),
        ([&clean[..4], &[3], &clean[5..]].concat(), ErrorKind::Unsupported, &["version 3"]),
        (clean[..60].into(), invalid, &["header", "ends"]),
        (new().set("compression", "compression", vec![99]).build(), invalid, &["99", "0 to 13"]),
        (new().without("dataWindow").build(), invalid, &["dataWindow"]),
        (new().set("dataWindow", "box2i", ints(&[5, 5, 0, 0])).build(), invalid, &["5, 5, 0, 0"]),
        (
            new().set("dataWindow", "box2i", ints(&[0, 0, 1 << 29, 3])).build(),
            limit,
            &["536870913", "1048576"],
        ),
        (
            new().set("dataWindow", "box2i", ints(&[0, 0, 999_999, 3])).build(),
            invalid,
            &["32000000", "ends"],
        ),
        (
            new().set("channels", "chlist", channel_list(&["A", "A"])).build(),
            invalid,
            &["two channels"],
        ),
        (
            [&clean[..8], b"x\0string\0", &ints(&[1 << 28])].concat(),
            invalid,
            &["\"x\"", "268435456", "ends"],
        ),
        (
            with_chunk(ints(&[3, 9000, 0, 0, 0, 0, 0, 0])),
            invalid,
            &["part 0, chunk 3", "9000", "24", "recover"],
        ),
        (with_chunk(ints(&[7, 24, 0, 0, 0, 0, 0, 0])), invalid, &["chunk 3", "row 7", "row 3"]),
    ];
    for (file, kind, words) in cases {
        assert_fails(Image::read(file), kind, words);
    }
}

#[test]
fn each_limit_is_enforced() {
    let setters: [fn(&mut Limits); 7] = [
        |limits| limits.header_bytes = 100,
        |limits| limits.attribute_bytes = 20,
        |limits| limits.parts = 0,
        |limits| limits.channels = 5,
        |limits| limits.dimension = 39,
        |limits| limits.deep_samples = 1000,
        |limits| limits.memory = 20_000,
    ];
    for set in setters {
        let mut limits = Limits::default();
        set(&mut limits);
        assert_fails(
            Image::read_with(fixture("deep-zips"), &ReadOptions::new().limits(limits)),
            ErrorKind::Limit,
            &["limit"],
        );
    }
}

fn missing(warnings: &[Warning]) -> Vec<Rect> {
    warnings
        .iter()
        .filter_map(|warning| {
            if let WarningKind::Missing { rect, .. } = warning.kind() { Some(rect) } else { None }
        })
        .collect()
}

#[test]
fn a_killed_render_gives_its_finished_tiles_and_says_which_are_missing() {
    let (mut whole, mut file) = (numbered(Rect::from_size(32, 24), &mixed(3)), Vec::new());
    whole.header_mut().set_tiles(Some(Tiles::new(8, 8))).unwrap();
    let done = [Rect::new(0, 8, 8, 8), Rect::new(0, 0, 32, 8)];
    with_threads(1, || {
        let mut writer = Writer::create(&mut file, [whole.header().clone()]).unwrap();
        done.iter().for_each(|&rect| writer.write_layer(&whole.crop(rect).unwrap()).unwrap());
    });
    assert_fails(Image::read(&file), ErrorKind::Invalid, &["chunk 5", "missing", "recover"]);
    let (image, warnings) = read(&file, ReadOptions::new().recover(true)).unwrap();
    assert_eq!(missing(&warnings), [Rect::new(8, 8, 24, 8), Rect::new(0, 16, 32, 8)]);
    for (x, y) in (0..24).flat_map(|y| (0..32).map(move |x| (x, y))) {
        let finished = done.iter().any(|rect| rect.contains(Rect::new(x as i32, y as i32, 1, 1)));
        assert_eq!(
            pixel(image.layer(0).unwrap(), x, y),
            if finished { pixel(&whole, x, y) } else { vec![0.0; 3] }
        );
    }
}

#[test]
fn a_corrupt_chunk_is_zeroed_in_the_callers_buffer_and_spares_its_neighbours() {
    let mut file = std::fs::read(fixture("scene-zip")).unwrap();
    let end =
        file.len() - Reader::open(&file).unwrap().read_chunk(0, 3).unwrap().as_bytes().len() - 8;
    file[end - 1] ^= 1;
    let (reader, mut alpha) =
        (Reader::open_with(&file, &ReadOptions::new().recover(true)).unwrap(), vec![9f32; 96 * 64]);
    reader.part(0).unwrap().channels(["A"]).read_into(&mut alpha, Layout::Planar).unwrap();
    let mut expected = values(&layer("scene-zip"), "A");
    expected[32 * 96..48 * 96].fill(0.0);
    assert_eq!(
        (alpha, missing(&reader.take_warnings())),
        (expected, vec![Rect::new(0, 32, 96, 16)])
    );
}

/// A few chunks of each fixture, so that every byte of them can be tried.
fn small_files() -> Vec<(String, Vec<u8>)> {
    let small = |name: String| {
        let height = if name.contains("none") { 4 } else { 18 };
        let file = encode(
            Image::read(fixture(&name)).unwrap().crop(Rect::new(20, 12, 16, height)).unwrap(),
        );
        (name, file)
    };
    fixtures().into_iter().map(small).collect()
}

#[test]
fn a_file_cut_at_any_byte_is_an_error_and_recovery_keeps_only_right_pixels() {
    let fixtures = codecs().into_iter().map(|codec| format!("scene-{codec}"));
    let whole_files = fixtures.map(|name| (name.clone(), std::fs::read(fixture(&name)).unwrap()));
    with_threads(1, || {
        for (name, file) in whole_files {
            // Only the chunk that is cut is asked for, which keeps this from being quadratic.
            let (reader, mut end) = (Reader::open(&file).unwrap(), file.len());
            let (header, lines) =
                (&reader.headers()[0], reader.headers()[0].compression().lines_per_chunk());
            for index in (0..header.chunk_count()).rev() {
                let start = end - 8 - reader.read_chunk(0, index).unwrap().as_bytes().len();
                let row = Rect::new(0, (index * lines) as i32, 1, 1);
                // The codec never sees a chunk that is cut, so its middle needs every byte only once.
                let is_tried = |length: &usize| {
                    name == "scene-zip" || *length < start + 16 || *length >= end - 16
                };
                for length in (start..end).filter(is_tried) {
                    let cut = Reader::open(&file[..length]).unwrap();
                    assert!(
                        cut.part(0).unwrap().region(row).read_layer().is_err(),
                        "{name} cut at {length}"
                    );
                }
                end = start;
            }
            assert!((0..end).all(|length| Image::read(&file[..length]).is_err()), "{name}");
        }
        for (name, file) in small_files() {
            let whole = image_bytes(&Image::read(&file).unwrap());
            for length in (0..file.len()).step_by(13) {
                assert!(Image::read(&file[..length]).is_err(), "{name} cut at {length}");
                let Ok((image, warnings)) = read(&file[..length], ReadOptions::new().recover(true))
                else {
                    continue;
                };
                let kept = name.starts_with("deep")
                    || image_bytes(&image).iter().zip(&whole).all(|(a, b)| a == b || *a == 0);
                assert!(kept && !missing(&warnings).is_empty(), "{name} cut at {length}");
            }
        }
    });
}

proptest! {
    #![proptest_config(seeded(6000))]
    #[test]
    fn a_mutated_file_is_refused_or_can_be_written_back(
        (name, mut file) in prop::sample::select(small_files()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), 0..4u8, Just(255)]), 1..4),
        recover in any::<bool>(),
    ) {
        let length = file.len();
        edits.iter().for_each(|(at, byte)| file[at.index(length)] = *byte);
        let mut limits = Limits::default();
        limits.memory = 1 << 20;
        if let Ok((mut image, _)) = read(&file, ReadOptions::new().limits(limits).recover(recover)) {
            let mut copy = Vec::new();
            image.set_compression(Compression::Rle);
            match image.write(&mut copy) {
                Ok(()) => prop_assert!(image_bytes(&Image::read(copy).unwrap()) == image_bytes(&image), "{}", name),
                Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Argument),
            }
        }
    }
}
