//! Writing piece by piece, and from file to file.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use exrkit::*;
use proptest::prelude::*;

use crate::common::*;

fn interleaved(rect: Rect, channels: usize) -> Vec<f32> {
    let pixels = (rect.y()..)
        .take(rect.height())
        .flat_map(|y| (rect.x()..).take(rect.width()).map(move |x| (x, y)));
    pixels.flat_map(|(x, y)| (0..channels).map(move |channel| number(channel, x, y))).collect()
}

fn write_rect(writer: &mut Writer, rect: Rect) -> Result<()> {
    writer.write_pixels(
        rect,
        ["c00", "c01", "c02", "c03", "unused"],
        &interleaved(rect, 5),
        Layout::Interleaved,
    )
}

proptest! {
    #![proptest_config(seeded(120))]
    #[test]
    fn bands_of_any_height_on_any_threads_make_the_same_file_as_the_whole(
        codec in prop::sample::select(codecs()),
        heights in prop::collection::vec(1..40usize, 1..6),
        (shape, upwards, threads, budget) in (0..3, any::<bool>(), 1..4usize, prop::sample::select(vec![1, 20_000, 1 << 25])),
    ) {
        let (window, mut channels) = (Rect::new(-6, -9, 42, 75), mixed(4));
        if shape == 1 {
            channels[2] = channels[2].clone().with_sampling(2, 3);
        }
        let mut whole = numbered(window, &channels);
        whole.header_mut().set_compression(codec).unwrap();
        whole.header_mut().set_tiles((shape == 2).then(|| Tiles::new(16, 20))).unwrap();
        whole.header_mut().set_line_order(if upwards { LineOrder::Decreasing } else { LineOrder::Increasing });
        let mut file = Vec::new();
        with_threads(threads, || {
            let options = WriteOptions::new().bytes_in_flight(budget);
            let (mut writer, mut done) = (Writer::create_with(Sink::stream(&mut file), [whole.header().clone()], &options).unwrap(), 0);
            for &height in heights.iter().cycle() {
                let height = height.min(75 - done);
                let top = if upwards { 75 - done - height } else { done };
                write_rect(&mut writer, Rect::new(-6, top as i32 - 9, 42, height)).unwrap();
                done += height;
                if done == 75 {
                    break;
                }
            }
            writer.finish().unwrap();
        });
        prop_assert!(file == with_threads(1, || encode(whole)));
    }
}

#[test]
fn a_large_image_has_the_same_bytes_on_any_number_of_threads() {
    let mut image = Image::from(numbered(Rect::from_size(600, 300), &mixed(4)));
    for codec in codecs() {
        image.set_compression(codec);
        let [one, many] = [1, 5].map(|threads| with_threads(threads, || encode(image.clone())));
        assert!(one == many, "{codec}");
        assert_eq!(
            with_threads(1, || Image::read(&one)).unwrap(),
            with_threads(5, || Image::read(&one)).unwrap()
        );
    }
}

#[test]
fn planar_and_bottom_up_memory_is_written_the_right_way_round() {
    let (header, mut file) =
        (Header::new(Rect::from_size(2, 2), halves(&["A", "B"])).unwrap(), Vec::new());
    let mut writer = Writer::create(&mut file, [header]).unwrap();
    let samples = [3f32, 4.0, 0.0, 1.0, 2.0, 0.0, 7.0, 8.0, 0.0, 5.0, 6.0];
    writer
        .write_pixels(
            Rect::from_size(2, 2),
            ["B", "A"],
            &samples,
            Layout::Strided { pixel: 1, row: -3, channel: 6 },
        )
        .unwrap();
    writer.finish().unwrap();
    let image = Image::read(file).unwrap();
    assert_eq!(
        ["B", "A"].map(|name| values(image.layer(0).unwrap(), name)),
        [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]
    );
}

fn tiled() -> Header {
    let mut header = Header::new(Rect::from_size(20, 16), mixed(4)).unwrap();
    header.set_tiles(Some(Tiles::new(8, 8))).unwrap();
    header
}

#[test]
fn tiles_in_any_order_make_a_file_that_says_so() {
    for (order, declared) in
        [([0, 1, 2, 3, 4, 5], LineOrder::Increasing), ([4, 0, 5, 2, 1, 3], LineOrder::Random)]
    {
        let mut file = Vec::new();
        let mut writer = Writer::create(&mut file, [tiled()]).unwrap();
        for tile in order {
            write_rect(&mut writer, tiled().chunk_rects(Level::FULL).unwrap().nth(tile).unwrap())
                .unwrap();
        }
        writer.finish().unwrap();
        let image = Image::read(file).unwrap();
        assert_eq!(image.parts()[0].header().line_order(), declared);
        assert_eq!(
            image.layer(0).unwrap().channels(),
            numbered(Rect::from_size(20, 16), &mixed(4)).channels()
        );
    }
}

#[test]
fn pieces_that_do_not_fit_or_never_come_are_named() {
    let (argument, mut file) = (ErrorKind::Argument, Vec::new());
    let mut writer = Writer::create(&mut file, [tiled()]).unwrap();
    write_rect(&mut writer, Rect::new(0, 0, 8, 8)).unwrap();
    assert_fails(
        write_rect(&mut writer, Rect::new(0, 0, 16, 8)),
        argument,
        &["8 x 8 at (0, 0)", "already"],
    );
    assert_fails(
        write_rect(&mut writer, Rect::new(9, 0, 7, 8)),
        argument,
        &["7 x 8 at (9, 0)", "8 x 8 at (8, 0)"],
    );
    assert_fails(write_rect(&mut writer, Rect::new(16, 0, 8, 8)), argument, &["20 x 16"]);
    assert_fails(
        writer.write_pixels(Rect::new(8, 0, 8, 8), ["c00"], &[0f32; 64], Layout::Planar),
        argument,
        &["c01"],
    );
    assert_fails(writer.finish(), argument, &["5 of 6 tiles", "8 x 8 at (8, 0)"]);

    let mut writer =
        Writer::create(&mut file, [Header::new(Rect::new(0, -2, 4, 40), mixed(4)).unwrap()])
            .unwrap();
    write_rect(&mut writer, Rect::new(0, -2, 4, 20)).unwrap();
    assert_fails(
        write_rect(&mut writer, Rect::new(0, 19, 4, 1)),
        argument,
        &["row 19", "row 18 is next"],
    );
    assert_fails(writer.finish(), argument, &["rows 18 to 37 are missing"]);
}

fn chunks(reader: &Reader, part: usize) -> Vec<Chunk> {
    (0..reader.headers()[part].chunk_count())
        .map(|index| reader.read_chunk(part, index).unwrap())
        .collect()
}

#[test]
fn editing_merging_and_splitting_copy_the_chunks() {
    let sources =
        ["scene-dwaa", "decreasing", "deep-tiles"].map(|name| Reader::open(fixture(name)).unwrap());
    let (mut all, mut merged, mut single) = (Rewrite::default(), Vec::new(), Vec::new());
    sources.iter().for_each(|reader| all.append(Rewrite::new(reader)));
    all.edit_headers(|header| header.set("owner", "me")).unwrap();
    all.write(&mut merged).unwrap();
    let merged = Reader::open_with(merged, &ReadOptions::new().strict(true)).unwrap();
    for (part, source) in sources.iter().enumerate() {
        assert_eq!(chunks(&merged, part), chunks(source, 0));
        assert_eq!(merged.headers()[part].get("owner"), Some("me".into()));
    }
    let mut first = Rewrite::new(&merged).part(0).unwrap();
    first.set_compression(Compression::Dwaa, None).unwrap();
    first.write(&mut single).unwrap();
    assert_eq!(chunks(&Reader::open(single).unwrap(), 0), chunks(&sources[0], 0));
}

#[test]
fn a_chunk_is_refused_by_a_part_that_would_misread_it() {
    let reader = Reader::open(fixture("scene-piz")).unwrap();
    let mut header = reader.headers()[0].clone();
    header.set_compression(Compression::Dwaa).unwrap();
    let mut writer = Writer::create(Sink::stream(std::io::sink()), [header]).unwrap();
    let chunk = reader.read_chunk(0, 0).unwrap();
    assert_fails(writer.write_chunk(&chunk), ErrorKind::Argument, &["chunk 0", "compression"]);
}

#[test]
fn a_buffer_with_a_channel_too_many_or_one_named_twice_is_refused() {
    let rect = Rect::from_size(2, 1);
    let header = Header::new(rect, halves(&["R", "G", "B"])).unwrap();
    let mut writer = Writer::create(Sink::stream(std::io::sink()), [header]).unwrap();
    for layout in [Layout::Interleaved, Layout::Planar] {
        let rgba = writer.write_pixels(rect, ["R", "G", "B"], &[0f32; 8], layout);
        assert_fails(rgba, ErrorKind::Argument, &["8 samples", "need 6"]);
        let twice = writer.write_pixels(rect, ["R", "G", "B", "R"], &[0f32; 8], layout);
        assert_fails(twice, ErrorKind::Argument, &["\"R\" is named twice"]);
    }
}

#[test]
fn a_rewrite_takes_a_steps_tiles_and_refuses_a_header_that_its_pixels_cannot_follow() {
    let reader = Reader::open(fixture("mip-down")).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    let wider = |header: &mut Header| header.with_channels(halves(&["Q"])).map(|new| *header = new);
    assert_fails(rewrite.edit_headers(wider), ErrorKind::Argument, &["no channel \"Q\""]);
    let deepen = |header: &mut Header| header.with_deep(true).map(|new| *header = new);
    assert_fails(rewrite.edit_headers(deepen), ErrorKind::Argument, &["deep or flat"]);
    let lines = Reader::open(fixture("scene-zip")).unwrap();
    let mut scan_lines = Rewrite::new(&lines);
    let sparse = [ChannelInfo::new("R", SampleType::F16).with_sampling(2, 2)];
    let thin = |header: &mut Header| header.with_channels(sparse.clone()).map(|new| *header = new);
    assert_fails(scan_lines.edit_headers(thin), ErrorKind::Argument, &["(2, 2)"]);
    rewrite.map(Ok).unwrap();
    assert!(rewrite.headers().eq(reader.headers()));
    let untile = |mut part: Part| {
        part.header_mut().set_tiles(None)?;
        Ok(part)
    };
    rewrite.map(untile).unwrap();
    assert_eq!(rewrite.headers().next().unwrap().tiles(), None);
}

#[test]
fn levels_that_an_edit_outdates_are_made_anew_with_a_warning() {
    fn mask(layer: &Layer, name: &str) -> Channel {
        let mask = numbered(layer.rect(), &[ChannelInfo::new(name, SampleType::F32)]);
        mask.into_channels().remove(0)
    }
    let edits: [fn(&mut Layer); 6] = [
        |layer| layer.view_mut().unwrap().fill(0.0),
        |layer| layer.view_channels_mut(["R"]).unwrap().fill(0.0),
        |layer| layer.plane_mut::<f16>("R").unwrap()[(0, 0)] = f16::ONE,
        |layer| layer.set_channel(mask(layer, "R")).unwrap(),
        |layer| *layer = layer.with_channel(mask(layer, "mask")).unwrap(),
        |layer| {
            let flat = Layer::new(layer.rect(), [mask(layer, "mask")]).unwrap();
            *layer = layer.merge_channels_exact(&flat).unwrap();
        },
    ];
    let tiles = layer("mip-down").header().tiles().unwrap();
    for edit in edits {
        let mut mip = layer("mip-down");
        assert!(mip.plane_mut::<u32>("R").is_err() && mip.level(Level::mip(1)).is_ok());
        edit(&mut mip);
        let mut file = Vec::new();
        let strict = WriteOptions::new().strict(true);
        let warnings = Image::from(mip.clone()).write_with(&mut file, &strict).unwrap();
        assert!(warnings.iter().map(Warning::kind).eq([WarningKind::Levels]));
        assert_eq!(
            Rewrite::from(mip.clone()).write_with(&mut Vec::new(), &strict).unwrap(),
            warnings
        );

        let written = Image::read(file).unwrap();
        assert_eq!(written.parts()[0].header().tiles(), Some(tiles));
        mip.generate_levels(tiles).unwrap();
        assert!(image_bytes(&written) == image_bytes(&mip.into()));
    }
}

#[test]
fn a_lossy_codec_that_was_only_inherited_gets_a_warning() {
    let lossy_warnings = |layer: &Layer| {
        let image = Image::from(layer.clone());
        let direct = image.write_with(&mut Vec::new(), &WriteOptions::new().strict(true)).unwrap();
        let planned = Rewrite::from(image).write_with(&mut Vec::new(), &WriteOptions::new());
        assert_eq!(direct, planned.unwrap());
        direct.iter().filter(|warning| warning.kind() == WarningKind::Lossy).count()
    };
    let exact = layer("scene-zip").rename([("", "exact")]).unwrap();
    let mut merged = layer("scene-b44").merge_channels_exact(&exact).unwrap();
    assert_eq!((lossy_warnings(&exact), lossy_warnings(&merged)), (0, 1));
    assert_eq!(lossy_warnings(&layer("scene-dwaa").crop(Rect::new(3, 3, 20, 20)).unwrap()), 1);
    merged.header_mut().set_compression(Compression::B44).unwrap();
    assert_eq!(lossy_warnings(&merged), 0);

    // PXR24 does not change what it has rounded before.
    let mut floats = layer("scene-pxr24").convert(SampleType::F32).unwrap();
    assert_eq!(lossy_warnings(&floats), 0);
    floats.plane_mut::<f32>("R").unwrap()[(95, 63)] = 0.1;
    assert_eq!(lossy_warnings(&floats), 1);
}

#[test]
fn a_header_edit_that_cannot_apply_fails_and_changes_nothing() {
    type Edit = fn(&Header) -> Result<Header>;
    let edits: [(Edit, &str); 4] = [
        (|header| header.with_data_window(Rect::from_size(3, 3)), "reframe"),
        (|header| Ok(header.with_sample_type(SampleType::F32)), "convert"),
        (|header| header.with_deep(true), "deep"),
        (|header| header.with_channels([]), "no channel"),
    ];
    let mut scene = layer("scene-zip");
    for (edit, word) in edits {
        let result = scene.edit_header(|header| {
            header.set("comments", "half done")?;
            edit(header).map(|edited| *header = edited)
        });
        assert_fails(result, ErrorKind::Argument, &[word]);
        assert_eq!(scene, layer("scene-zip"));
    }
    scene.edit_header(|header| header.set("comments", "done")).unwrap();
    assert_eq!(scene.header().get("comments").unwrap().as_str(), Some("done"));
}

#[test]
fn layers_of_different_sizes_share_a_file_once_they_have_one_display_window() {
    let windows = [Rect::from_size(8, 8), Rect::new(2, 3, 4, 1)];
    let mut image = Image::from_iter(windows.map(|window| numbered(window, &mixed(1))));
    assert_fails(image.write(&mut Vec::new()), ErrorKind::Argument, &["displayWindow"]);
    assert_fails(image.set_display_window(Rect::default()), ErrorKind::Argument, &[]);
    let frame = Rect::from_size(16, 9);
    image.set_display_window(frame).unwrap();
    let read = Image::read(encode(image)).unwrap();
    let found = read.layers().map(|layer| (layer.rect(), layer.header().display_window()));
    assert!(found.eq(windows.map(|window| (window, frame))));
}

#[test]
fn of_an_assigned_header_a_layer_takes_all_that_does_not_describe_its_pixels() {
    let tiles = Some(Tiles::new(8, 8));
    let mut other = Header::new(Rect::from_size(3, 3), mixed(2)).unwrap().with_deep(true).unwrap();
    other.set_compression(Compression::Rle).and(other.set_tiles(tiles)).unwrap();
    other.set("deepImageState", DeepState::Tidy).unwrap();
    for (name, tiles) in [("scene-zip", tiles), ("luminance-chroma", None)] {
        let mut edited = layer(name);
        *edited.header_mut() = other.clone();
        let image = Image::read(encode(edited)).unwrap();
        let (found, header) = (image.layer(0).unwrap(), image.parts()[0].header());
        assert_eq!((header.compression(), header.tiles()), (Compression::Rle, tiles));
        assert_eq!(
            (found.channels(), header.get("deepImageState")),
            (layer(name).channels(), None)
        );
    }
}

#[test]
fn streaming_in_narrow_bands_equals_working_in_memory() {
    let rect = Rect::new(22, 14, 14, 16);
    for name in ["decreasing", "multi-part", "mip-up", "luminance-chroma", "deep-tiles", "deep-rle"]
    {
        for (crop, retile) in [(false, false), (true, false), (true, true)] {
            let mut image = Image::read(fixture(name)).unwrap();
            let source = Source::stream(std::fs::File::open(fixture(name)).unwrap());
            let (reader, mut file) = (
                Reader::open_with(source, &ReadOptions::new().bytes_in_flight(1)).unwrap(),
                Vec::new(),
            );
            let mut rewrite = Rewrite::new(&reader);
            if crop {
                image = image.crop(rect).unwrap();
                rewrite.crop(rect).unwrap();
            }
            if retile && name != "luminance-chroma" {
                let tiles = Some(Tiles::new(5, 3));
                image
                    .parts_mut()
                    .iter_mut()
                    .for_each(|part| part.header_mut().set_tiles(tiles).unwrap());
                rewrite.edit_headers(|header| header.set_tiles(tiles)).unwrap();
            }
            image.set_compression(Compression::None);
            rewrite.set_compression(Compression::None, None).unwrap();
            rewrite.write(&mut file).unwrap();
            assert!(file == encode(image), "{name} {crop} {retile}");
        }
    }
}

#[test]
fn progress_rises_to_one_and_cancelling_leaves_the_old_file() {
    let (folder, seen) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (path, image) = (
        folder.path().join("out.exr"),
        Image::from(numbered(Rect::from_size(600, 300), &mixed(4))),
    );
    let record = |limit: f64| {
        let seen = seen.clone();
        move |fraction| {
            seen.lock().unwrap().push(fraction);
            if fraction > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    };
    let check = || {
        let seen = std::mem::take(&mut *seen.lock().unwrap());
        assert!(seen.len() > 1 && seen.is_sorted() && seen.last() == Some(&1.0), "{seen:?}");
    };
    image.write_with(&path, &WriteOptions::new().progress(record(1.0))).unwrap();
    check();
    let _ = Image::read_with(&path, &ReadOptions::new().progress(record(1.0))).unwrap();
    check();
    Reader::open_with(&path, &ReadOptions::new().bytes_in_flight(1).progress(record(1.0)))
        .unwrap()
        .check()
        .unwrap();
    check();
    let open =
        |name, limit| Reader::open_with(fixture(name), &ReadOptions::new().progress(record(limit)));
    open("multi-part", 1.0).unwrap().check().unwrap();
    check();
    let counts = open("deep-zips", 0.0).unwrap().part(0).unwrap().read_sample_counts();
    assert_fails(counts, ErrorKind::Cancelled, &[]);
    assert_fails(
        Image::read_with(&path, &ReadOptions::new().progress(record(0.3))),
        ErrorKind::Cancelled,
        &[],
    );
    std::fs::write(&path, "old").unwrap();
    assert_fails(
        image.write_with(&path, &WriteOptions::new().progress(record(0.3))),
        ErrorKind::Cancelled,
        &[],
    );
    assert_eq!(
        (std::fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
}
