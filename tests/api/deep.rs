//! Deep data.

use exrkit::*;

use crate::common::*;
use crate::raw::{RawFile, channel_list, ints};

fn deep(name: &str) -> DeepLayer {
    Image::read(fixture(name)).unwrap().deep_layer(0).unwrap().clone()
}

/// One pixel from samples of `A`, `R`, `Z` and `ZBack`.
fn one_pixel(samples: &[[f32; 4]]) -> DeepLayer {
    let channels = ["A", "R", "Z", "ZBack"].map(|name| ChannelInfo::new(name, SampleType::F32));
    let mut builder =
        DeepBuilder::new(&Header::new(Rect::from_size(1, 1), channels).unwrap()).unwrap();
    builder.push_pixel(samples.as_flattened()).unwrap();
    builder.finish().unwrap()
}

#[track_caller]
fn assert_tidies_to(samples: &[[f32; 4]], expected: &[[f32; 4]]) {
    let found: Vec<f32> =
        one_pixel(samples).tidy().unwrap().samples_at(0, 0).flatten().map(Sample::to_f32).collect();
    let close = found
        .iter()
        .zip(expected.as_flattened())
        .all(|(a, b)| a == b || (a - b).abs() <= 1e-5 * b.abs());
    assert!(close && found.len() == 4 * expected.len(), "{found:?}");
}

#[test]
fn volumes_split_and_merge_by_the_formulas() {
    let point = [0.0, 0.0, 1.0, 1.0];
    assert_tidies_to(
        &[[0.5, 0.4, 0.0, 4.0], point],
        &[[0.159104, 0.127283, 0.0, 1.0], point, [0.405396, 0.324317, 1.0, 4.0]],
    );
    assert_tidies_to(
        &[[1.0, 0.4, 0.0, 4.0], point],
        &[[1.0, 0.4, 0.0, 1.0], point, [1.0, 0.4, 1.0, 4.0]],
    );
    assert_tidies_to(
        &[[0.0, 0.4, 0.0, 4.0], point],
        &[[0.0, 0.1, 0.0, 1.0], point, [0.0, 0.3, 1.0, 4.0]],
    );
    assert_tidies_to(
        &[[4e-20, 0.4, 0.0, 4.0], point],
        &[[1e-20, 0.1, 0.0, 1.0], point, [3e-20, 0.3, 1.0, 4.0]],
    );
    assert_tidies_to(
        &[[0.5, 0.4, 2.0, 3.0], [0.25, 0.1, 2.0, 3.0]],
        &[[0.625, 0.426674, 2.0, 3.0]],
    );
    assert_tidies_to(&[[1.0, 0.4, 2.0, 2.0], [1.0, 0.2, 2.0, 0.0]], &[[1.0, 0.3, 2.0, 2.0]]);
    assert_tidies_to(&[[0.5, 0.4, 2.0, 2.0], [1.0, 0.2, 2.0, 2.0]], &[[1.0, 0.2, 2.0, 2.0]]);
    // Each half of a volume with alpha 0.75 has alpha 0.5.
    assert_tidies_to(
        &[[0.75, 0.3, 1.0, 3.0], [0.75, 0.6, 0.0, 2.0]],
        &[[0.5, 0.4, 0.0, 1.0], [0.75, 0.45, 1.0, 2.0], [0.5, 0.2, 2.0, 3.0]],
    );
}

#[test]
fn writing_to_depths_takes_back_the_promise_of_order() {
    let mut layer = deep("deep-zips").tidy().unwrap();
    layer.as_mut_slice::<u32>("id").unwrap().fill(1);
    assert_eq!(layer.header().get("deepImageState"), Some(DeepState::Tidy.into()));
    let state = |layer: Result<DeepLayer>| layer.unwrap().header().get("deepImageState");
    assert_eq!(state(layer.rename([("Z", "R"), ("R", "Z")])), None);
    assert_eq!(state(layer.shuffle(&"A,Z=R".parse().unwrap())), None);
    assert_eq!(state(layer.shuffle(&"G=R,Z".parse().unwrap())), Some(DeepState::Tidy.into()));
    layer.as_mut_slice::<f32>("Z").unwrap().reverse();
    assert_eq!(layer.header().get("deepImageState"), None);
}

#[test]
fn depths_that_are_not_numbers_and_endless_overlaps_end() {
    let odd = [
        [0.5, 0.5, f32::NAN, 1.0],
        [0.5, 0.5, -f32::NAN, 1.0],
        [0.5, 0.5, 0.0, f32::INFINITY],
        [0.5, 0.5, -0.0, 2.0],
    ];
    assert_eq!(pixel(&one_pixel(&odd).flatten().unwrap(), 0, 0)[0], 0.9375);
    let nested: Vec<_> = (0..3000).map(|nth| [0.1, 0.1, nth as f32, 1e4 - nth as f32]).collect();
    assert_eq!(one_pixel(&nested).tidy().unwrap().total_samples(), 5999);
}

#[test]
fn an_opaque_sample_stays_opaque_whatever_is_merged_into_it() {
    for clear in (1..100).map(|percent| percent as f32 / 100.0) {
        let points = [[1.0, 0.25, 2.0, 2.0], [clear, 0.5, 2.0, 2.0], [1.0, 0.75, 2.0, 2.0]];
        let tidy = one_pixel(&points).tidy().unwrap();
        assert_eq!(
            ["A", "R"].map(|name| tidy.as_slice::<f32>(name).unwrap()),
            [[1.0], [0.5]],
            "{clear}"
        );
    }
}

#[test]
fn flattening_agrees_with_openimageio_and_sorts_first() {
    let (flat, mut row) = (deep("deep-zips").flatten().unwrap(), [0f32; 160]);
    for (y, expected) in expected::<[f32; 160]>("deep.flat").into_iter().enumerate() {
        flat.view().with_channels(["R", "G", "B", "A"]).unwrap().write_row_into(y, &mut row);
        assert!(row.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-3 * b), "row {y}");
    }
    assert_eq!(
        (flat.header().is_deep(), flat.channel("id").unwrap().statistics().max()),
        (false, Some(7.0))
    );
    let unsorted = one_pixel(&[
        [1.0, 0.8, 9.0, 9.0],
        [0.25, 0.1, 3.0, 4.0],
        [0.0, 0.0, 1.0, 1.0],
        [1.0, 5.0, 12.0, 12.0],
    ]);
    assert_eq!(pixel(&unsorted.flatten().unwrap(), 0, 0), [1.0, 0.1 + 0.75 * 0.8, 3.0, 9.0]);
}

#[test]
fn flattening_keeps_the_order_of_points_at_one_depth_unless_they_were_tidied() {
    let (first, second, behind) =
        ([0.5, 0.4, 2.0, 2.0], [0.25, 0.1, 2.0, 2.0], [0.0, 0.0, 3.0, 3.0]);
    for samples in [[first, second, behind], [behind, first, second]] {
        let layer = one_pixel(&samples);
        assert_eq!(pixel(&layer.flatten().unwrap(), 0, 0)[..2], [0.625, 0.4 + 0.5 * 0.1]);
        assert!(
            (pixel(&layer.tidy().unwrap().flatten().unwrap(), 0, 0)[1] - 0.426674).abs() < 1e-6
        );
    }
}

#[test]
fn accessors_agree_and_allocate_nothing() {
    let (layer, mut buffer) = (deep("deep-rle"), [0f32; 4 * 6]);
    let found = allocation_counter::measure(|| {
        for (x, y) in (0..24).flat_map(|y| (0..40).map(move |x| (x, y))) {
            let (count, depths) =
                (layer.sample_count(x, y), layer.slice_at::<f32>("Z", x, y).unwrap());
            assert!(depths.iter().copied().eq((0..count).map(|nth| (nth + 1 + x / 8) as f32)));
            layer.write_samples_into(x, y, &mut buffer[..6 * count]);
            assert!(
                layer
                    .samples_at(x, y)
                    .flatten()
                    .map(Sample::to_f32)
                    .eq(buffer[..6 * count].iter().copied())
            );
            assert!(buffer.chunks(6).zip(depths).all(|(sample, depth)| sample[4] == *depth));
        }
    });
    assert_eq!(found.count_total, 0);
}

#[test]
fn regions_channels_and_counts_equal_a_cut_of_the_whole() {
    let whole = deep("deep-none");
    assert_eq!(whole.sample_bounds(), Some(Rect::new(-3, 11, 36, 21)));
    for (name, rect) in ["deep-zips", "deep-tiles"].into_iter().flat_map(|name| {
        [Rect::new(10, 15, 9, 9), Rect::new(-9, 25, 30, 20), Rect::new(90, 0, 2, 2)]
            .map(|rect| (name, rect))
    }) {
        let reader = Reader::open(fixture(name)).unwrap();
        let selection = reader.part(0).unwrap().region(rect).channels(["id", "A"]);
        let (found, counts) =
            (selection.read_deep_layer().unwrap(), selection.read_sample_counts().unwrap());
        for (at, count) in counts.into_iter().enumerate() {
            let (x, y) = (at % rect.width(), at / rect.width());
            let (from_x, from_y) =
                ((x as i32 + rect.x() + 3) as usize, (y as i32 + rect.y() - 8) as usize);
            let expected: &[f16] = if from_x < 40 && from_y < 24 {
                whole.slice_at("A", from_x, from_y).unwrap()
            } else {
                &[]
            };
            assert_eq!(
                (found.slice_at("A", x, y).unwrap(), count as usize),
                (expected, expected.len())
            );
        }
    }
}

#[test]
fn merging_concatenates_the_samples_of_each_pixel() {
    let channels = |values: [f32; 3]| {
        ["A", "R", "Z"]
            .into_iter()
            .zip(values)
            .map(|(name, value)| Channel::new(name, 2, 1, vec![value; 2]).unwrap())
    };
    let points =
        DeepLayer::new(Rect::new(-1, 0, 2, 1), &[1, 1], channels([0.5, 0.25, 7.0])).unwrap();
    let merged = one_pixel(&[[1.0, 1.0, 8.0, 9.0]]).tidy().unwrap().merge(&points).unwrap();
    assert_eq!(
        (merged.offsets(), merged.as_slice::<f32>("ZBack").unwrap()),
        (&[0, 1, 3][..], &[7.0, 9.0, 7.0][..])
    );
    assert_eq!(
        (merged.header().get("deepImageState"), values(&merged.flatten().unwrap(), "R")),
        (None, vec![0.25, 0.75])
    );
    assert_fails(
        merged.merge(&points.rename([("R", "G")]).unwrap()),
        ErrorKind::Argument,
        &["A, R, Z", "A, G, Z"],
    );
    assert_fails(
        DeepLayer::new(Rect::from_size(2, 1), &[1, 2], channels([0.0; 3])),
        ErrorKind::Argument,
        &["2 x 1", "3 x 1"],
    );
}

#[test]
fn flattening_needs_an_order_and_takes_any_spelling_of_alpha() {
    let pixel = one_pixel(&[[1.0, 1.0, 2.0, 2.0], [0.5, 0.25, 1.0, 1.0]]);
    assert_fails(pixel.select(["A", "R"]).unwrap().flatten(), ErrorKind::Argument, &["\"Z\""]);
    let sorted = pixel.tidy().unwrap().select(["A", "R"]).unwrap();
    for name in ["A", "a", "alpha", "Alpha", "ALPHA", "AR"] {
        assert_eq!(values(&sorted.rename([("A", name)]).unwrap().flatten().unwrap(), "R"), [0.75]);
    }
}

#[test]
fn merging_keeps_every_depth_and_the_name_of_every_id() {
    let object = |depth: Sample, id: u32, name: &str| {
        let channels = [("Z", depth), ("id", id.into())];
        let channels = channels.map(|(name, value)| Channel::constant(name, 1, 1, value).unwrap());
        let mut layer = DeepLayer::new(Rect::from_size(1, 1), &[1], channels).unwrap();
        let (mut group, mut manifest) = (IdGroup::default(), IdManifest::default());
        (group.channels, group.components) = (vec!["id".into()], vec!["model".into()]);
        group.entries.insert(id.into(), vec![name.into()]);
        manifest.groups.push(group);
        layer.header_mut().set_id_manifest(&manifest).unwrap();
        layer.header_mut().set("maxSamplesPerPixel", 1).unwrap();
        layer
    };
    let teapot = object(f16::ONE.into(), 7, "teapot");
    let merged =
        teapot.merge(&object(1e5.into(), 8, "bunny")).unwrap().rename([("id", "who")]).unwrap();
    assert_eq!(merged.as_slice::<f32>("Z").unwrap(), [1.0, 1e5]);
    assert_eq!(merged.header().get("maxSamplesPerPixel"), None);
    let [group] = &merged.header().id_manifest().unwrap().unwrap().groups[..] else { panic!() };
    assert!(
        group.channels == ["who"]
            && group.entries[&7] == ["teapot"]
            && group.entries[&8] == ["bunny"]
    );
    assert_fails(
        teapot.merge(&object(1.0.into(), 7, "bunny")),
        ErrorKind::Argument,
        &["id 7", "bunny"],
    );
    assert_fails(
        teapot.merge(&object(1u32.into(), 8, "bunny")),
        ErrorKind::Argument,
        &["f16", "u32"],
    );
}

#[test]
fn deep_tiles_keep_their_levels_among_flat_parts() {
    let (source, mut file) = (deep("deep-zips"), Vec::new());
    let mut header = source.header().clone();
    header.set_tiles(Some(Tiles::new(8, 8).with_levels(LevelMode::Mip, Rounding::Up))).unwrap();
    let flat = layer("scene-zip");
    let mut writer = Writer::create(&mut file, [header.clone(), flat.header().clone()]).unwrap();
    for (level, window) in header.levels() {
        writer.switch_to(0, level).unwrap();
        writer.write_deep_layer(&source.crop(window).unwrap()).unwrap();
    }
    writer.switch_to(1, Level::FULL).and_then(|()| writer.write_layer(&flat)).unwrap();
    writer.finish().unwrap();
    let mut image = Image::read(&file).unwrap();
    for (level, window) in header.levels() {
        assert_eq!(
            image.deep_layer(0).unwrap().level(level).unwrap().channels(),
            source.crop(window).unwrap().channels()
        );
    }
    assert!(encode(image.clone()) == file);
    image.set_compression(Compression::Piz);
    assert!(
        image
            .parts()
            .iter()
            .map(|part| part.header().compression())
            .eq([Compression::Zips, Compression::Piz])
    );
    assert_fails(image.layer(0), ErrorKind::Argument, &["deep"]);
}

#[test]
fn false_counts_are_refused_before_memory_is_taken_for_them() {
    let cases: [([i32; 2], u64, &str); 4] = [
        ([2, 1], 4, "backwards"),
        ([1, 3], 4, "3 samples"),
        ([-2, -1], 4, "4294967295 samples"),
        ([1 << 30, i32::MAX], 8 << 30, "declared"),
    ];
    for (totals, raw, words) in cases {
        let chunk =
            [ints(&[0]), bytemuck::cast_slice(&[8, 4, raw]).to_vec(), ints(&totals), ints(&[0])]
                .concat();
        let file = RawFile { flags: 0x800, chunks: vec![chunk], ..RawFile::new() }
            .set("channels", "chlist", channel_list(&["Z"]))
            .set("dataWindow", "box2i", ints(&[0, 0, 1, 0]))
            .add("type", "string", b"deepscanline".into())
            .build();
        let found = with_threads(1, || {
            allocation_counter::measure(|| {
                assert_fails(Image::read(&file), ErrorKind::Invalid, &["chunk 0", words])
            })
        });
        assert!(found.bytes_max < 100_000);
    }
}

#[test]
fn an_id_manifest_with_long_shared_names_survives_a_file() {
    let (mut group, mut manifest, mut layer) =
        (IdGroup::default(), IdManifest::default(), deep("deep-zips"));
    group.components = vec!["model".into(), "material".into()];
    group.entries = (0..300)
        .map(|nth| {
            (nth << 33, vec![format!("{}{nth}", "/set".repeat(nth as usize)).into(), "wood".into()])
        })
        .collect();
    manifest.groups = vec![group, IdGroup::default()];
    layer.header_mut().set_id_manifest(&manifest).unwrap();
    assert_eq!(
        Reader::open(encode(layer)).unwrap().headers()[0].id_manifest().unwrap(),
        Some(manifest)
    );
}

/// One pixel with these channels, which are sorted.
fn typed_pixel(channels: &[(&str, SampleType)], samples: &[f32]) -> DeepLayer {
    let channels = channels.iter().map(|&(name, sample_type)| ChannelInfo::new(name, sample_type));
    let header = Header::new(Rect::from_size(1, 1), channels).unwrap();
    let mut builder = DeepBuilder::new(&header).unwrap();
    builder.push_pixel(samples).unwrap();
    builder.finish().unwrap()
}

#[test]
fn light_that_adds_up_beyond_halves_is_counted_and_can_be_clamped() {
    let halves = ["A", "R", "Z"].map(|name| (name, SampleType::F16));
    let glow = typed_pixel(&halves, &[0.0, -60000.0, 1.0, 0.0, -60000.0, 1.0]);
    for step in [Rewrite::flatten, Rewrite::tidy] {
        for (clamp, red) in [(false, f32::NEG_INFINITY), (true, -65504.0)] {
            let mut plan = Rewrite::from(glow.clone());
            step(&mut plan).unwrap();
            let mut file = Vec::new();
            let warnings = plan.write_with(&mut file, &WriteOptions::new().clamp(clamp)).unwrap();
            assert!(warnings[0].to_string().contains("\"R\" has 1 sample beyond"), "{warnings:?}");
            let found = Reader::open(file).unwrap().picture().read::<f32>().unwrap();
            assert_eq!(found.samples[0], red);
        }
    }
}

#[test]
fn depths_of_two_types_are_tidied_in_the_wider_one() {
    let channels = [("A", SampleType::F32), ("Z", SampleType::F16), ("ZBack", SampleType::F32)];
    let tidy = typed_pixel(&channels, &[0.5, 1000.0, 1000.2, 0.5, 1000.0, 1001.0]).tidy().unwrap();
    assert_eq!(tidy.as_slice::<f32>("Z").unwrap(), [1000.0, 1000.2]);
    assert_eq!(tidy.as_slice::<f32>("ZBack").unwrap(), [1000.2, 1001.0]);
}

#[test]
fn flattening_without_z_keeps_the_back_of_the_last_sample_that_is_seen() {
    let tidy = one_pixel(&[[0.5, 0.1, 0.0, 1.0], [0.5, 0.1, 1.0, 2.0]]).tidy().unwrap();
    assert_eq!(values(&tidy.without(["Z"]).unwrap().flatten().unwrap(), "ZBack"), [2.0]);
}
