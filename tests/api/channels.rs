//! Operations on channels, against numpy where there is arithmetic.

use exrkit::*;

use crate::common::*;

fn passes() -> Layer {
    numbered(
        Rect::new(2, 2, 4, 2),
        &halves(&["R", "A", "diffuse.R", "diffuse.G", "spec.R", "spec.direct.R"]),
    )
}

#[test]
fn channels_are_selected_by_name_group_or_glob() {
    assert_eq!(names(passes().select(["spec", "A"]).unwrap().channels()), ["A", "spec.R"]);
    assert_eq!(names(passes().select(["spec*"]).unwrap().channels()), ["spec.R", "spec.direct.R"]);
    assert_eq!(names(passes().without(["*.R", "A"]).unwrap().channels()), ["R", "diffuse.G"]);
    assert_fails(
        passes().select(["R", "gloss*"]),
        ErrorKind::Argument,
        &["gloss*", "A, R, diffuse.G"],
    );
    assert_fails(passes().without(["*"]), ErrorKind::Argument, &["no channel"]);
}

#[test]
fn renaming_sorts_swaps_and_moves_groups() {
    let renamed = passes().rename([("R", "A"), ("A", "R"), ("diffuse", "albedo")]).unwrap();
    assert_eq!(
        names(renamed.channels()),
        ["A", "R", "albedo.G", "albedo.R", "spec.R", "spec.direct.R"]
    );
    assert_eq!(pixel(&renamed, 0, 0), [0, 1, 3, 2, 4, 5].map(|channel| number(channel, 2, 2)));
    assert_eq!(
        names(passes().rename([("", "old"), ("diffuse", "")]).unwrap().channels())[..4],
        ["G", "R", "old.A", "old.R"]
    );
    assert_fails(passes().rename([("R", "A")]), ErrorKind::Argument, &["two channels", "\"A\""]);
    assert_fails(passes().rename([("R", "")]), ErrorKind::Argument, &["1 to 255"]);
}

#[test]
fn a_shuffle_keeps_types_and_every_level() {
    let (mixed, shuffle) = (layer("mixed-zip"), "R=id, G, A=0.5, Z=2".parse().unwrap());
    let shuffled = mixed.shuffle(&shuffle).unwrap();
    let [half, green, id, depth] = shuffled.sample_vec_at(20, 18)[..] else { panic!() };
    assert_eq!(
        (half, id, depth),
        (f16::from_f32(0.5).into(), Sample::U32(0xF000_0001), Sample::F32(2.0))
    );
    assert_eq!(green, mixed.sample_vec_at(20, 18)[2]);
    let mip = layer("mip-down").with_constant("A", 1.0f32).unwrap();
    assert_eq!(Image::read(encode(mip.clone())).unwrap().layer(0).unwrap(), &mip);
    assert_eq!(mip.level(Level::mip(3)).unwrap().plane::<f32>("A").unwrap().row(3), [1.0; 6]);
}

#[test]
fn groups_become_parts_and_parts_one_layer_again() {
    let parts = Image::read(encode(passes().split_groups())).unwrap();
    assert!(parts.parts().iter().map(|part| part.header().name().unwrap()).eq([
        "rgba",
        "diffuse",
        "spec",
        "spec.direct"
    ]));
    assert_eq!(parts.merge_parts().unwrap().channels(), passes().channels());

    let mut other = numbered(Rect::new(5, 2, 2, 2), &halves(&["R"]));
    other.header_mut().set_display_window(passes().rect()).unwrap();
    assert_fails(passes().merge_channels(&other), ErrorKind::Argument, &["two channels"]);
    let merged = Image::from_iter([passes().select(["R"]).unwrap(), other]).merge_parts().unwrap();
    assert_eq!(
        (merged.rect(), names(merged.channels())),
        (Rect::new(2, 2, 5, 2), vec!["R".into(), "part1.R".into()])
    );
    assert_eq!(
        [pixel(&merged, 0, 1), pixel(&merged, 4, 1)],
        [[number(0, 2, 3), 0.0], [0.0, number(0, 6, 3)]]
    );
}

#[test]
fn merged_cryptomatte_channels_are_still_ids() {
    let passes = layer("passes");
    let ids = passes.select(["Crypto*"]).unwrap();
    let plain = Layer::new(passes.rect(), passes.select(["*.Combined.A"]).unwrap().into_channels())
        .unwrap();
    let halves = plain.merge_channels(&ids).unwrap().convert(SampleType::F16).unwrap();
    assert_eq!(halves.select(["Crypto*"]).unwrap().channels(), ids.channels());
}

#[test]
fn a_cryptomatte_set_follows_its_channels_and_needs_every_rank() {
    let (passes, bunny) = (layer("passes"), expected::<f32>("passes.matte"));
    let matte = |layer: &Layer, nth: usize| {
        layer.header().cryptomattes()[nth].matte(layer, ["bunny"])?.into_vec::<f32>()
    };
    let renamed = passes.rename([("CryptoObject00", "Things00")]).unwrap();
    assert_eq!(matte(&renamed, 0).unwrap(), bunny);
    let twice = Image::from_iter([passes.clone(), passes.clone()]).merge_parts().unwrap();
    let twice =
        Image::read(encode(twice)).unwrap().layer(0).unwrap().convert(SampleType::F16).unwrap();
    let sets = twice.header().cryptomattes();
    assert!(sets.iter().map(Cryptomatte::name).eq(["CryptoObject", "part1.CryptoObject"]));
    assert_eq!(sets[1].manifest(), passes.header().cryptomattes()[0].manifest());
    assert!(matte(&twice, 0).unwrap() == bunny && matte(&twice, 1).unwrap() == bunny);
    for gone in ["CryptoObject00.G", "CryptoObject00.A"] {
        assert_fails(matte(&passes.without([gone]).unwrap(), 0), ErrorKind::Argument, &[gone]);
    }
}

#[test]
fn merged_parts_have_the_colour_space_of_those_with_colour() {
    let plain = |name| numbered(Rect::from_size(2, 2), &halves(&[name]));
    let wide = Chromaticities::new([1.0, 0.0], [0.0, 1.0], [0.0; 2], [0.3; 2]);
    let tagged = |name: &str, value: Value| {
        let mut layer = plain("R");
        layer.header_mut().set(name, value).unwrap();
        layer
    };
    let merge = |layers: [Layer; 2]| Image::from_iter(layers).merge_parts();
    let red = tagged("chromaticities", wide.into());
    assert_eq!(merge([plain("Z"), red.clone()]).unwrap().header().chromaticities(), Some(wide));
    assert_fails(merge([red, plain("G")]), ErrorKind::Argument, &["chromaticities"]);
    let spaces =
        ["lin_ap1_scene", "lin_rec709_scene"].map(|id| tagged("colorInteropID", id.into()));
    assert_fails(merge(spaces), ErrorKind::Argument, &["lin_ap1_scene"]);
}

#[test]
fn statistics_come_in_the_order_of_the_selection() {
    let (reader, scene) = (Reader::open(fixture("scene-zip")).unwrap(), layer("scene-zip"));
    let found = reader.part(0).unwrap().channels(["R", "A", "G"]).read_statistics().unwrap();
    let expected = ["R", "A", "G"].map(|name| scene.channel(name).unwrap().statistics().max());
    assert_eq!(found.iter().map(Statistics::max).collect::<Vec<_>>(), expected);
    assert_fails(scene.compare(&scene, f64::NAN), ErrorKind::Argument, &["tolerance is NaN"]);
}

#[test]
fn grades_and_flips_agree_with_numpy() {
    type Operation = fn(&mut Layer) -> Result<()>;
    let operations: [(&str, Operation); 4] = [
        ("premultiply", Layer::premultiply),
        ("unpremultiply", Layer::unpremultiply),
        ("expose", |layer| layer.expose(1.5)),
        ("flipped", |layer| layer.flip_horizontally().and_then(|()| layer.flip_vertically())),
    ];
    let scene = layer("scene-zip");
    for (name, operation) in operations {
        let mut changed = scene.clone();
        operation(&mut changed).unwrap();
        assert!(image_bytes(&changed.into()) == expected::<u8>(&format!("scene.{name}")), "{name}");
    }
    let mut moved = layer("decreasing");
    moved.flip_horizontally().and_then(|()| moved.flip_vertically()).unwrap();
    assert_eq!(moved.rect(), Rect::new(96 - 56, 64 - 32, 53, 37));
    assert_fails(layer("mip-up").premultiply(), ErrorKind::Argument, &["alpha", "B, G, R"]);
}

#[test]
fn grades_and_conversions_leave_ids_and_vectors_alone() {
    let before = layer("passes")
        .with_constant("ViewLayer.Id.R", 7u32)
        .unwrap()
        .with_constant("A", 0.5f32)
        .unwrap();
    let mut after = before.clone();
    after.expose(1.0).and_then(|()| after.premultiply()).and_then(|()| after.expose(1.0)).unwrap();
    for (old, new) in before.channels().iter().zip(after.channels()) {
        let name = old.name().to_string();
        let colour = ["Combined", "Diffuse", "Specular"].iter().any(|group| name.contains(group))
            && !name.ends_with('A');
        assert_eq!(old != new, colour, "{name}");
    }
    let converted = before.convert(SampleType::F16).unwrap();
    let wide =
        converted.channels().iter().filter(|channel| channel.sample_type() != SampleType::F16);
    assert!(
        wide.map(|channel| channel.info().group()).eq([
            &["CryptoObject00"; 4][..],
            &["ViewLayer.Id"]
        ]
        .concat())
    );
}

#[test]
fn statistics_and_errors_agree_with_numpy() {
    let (scene, close) = (layer("scene-zip"), |a: f64, b: f64| (a - b).abs() <= 1e-6 * b.abs());
    let streamed =
        Reader::open(fixture("scene-zip")).unwrap().part(0).unwrap().read_statistics().unwrap();
    for ((channel, streamed), [min, max, mean]) in
        scene.channels().iter().zip(streamed).zip(expected::<[f64; 3]>("scene.statistics"))
    {
        let found = channel.statistics();
        assert!(
            found.min() == Some(min)
                && found.max() == Some(max)
                && close(found.mean().unwrap(), mean)
                && found == streamed
        );
    }
    assert_eq!(
        layer("mixed-zip").channel("id").unwrap().statistics().max(),
        Some(f64::from(0xF000_0001u32))
    );

    let comparison = scene.compare(&layer("scene-b44"), 0.01).unwrap();
    assert_eq!(
        (comparison.channels.len(), comparison.storage.len(), comparison.attributes.len()),
        (4, 1, 0)
    );
    for (found, [max, rms, differing]) in
        comparison.channels.iter().zip(expected::<[f64; 3]>("scene.b44-error"))
    {
        assert!(
            close(found.max, max) && close(found.rms, rms) && found.differing == differing as u64,
            "{found:?}"
        );
    }
    let largest = comparison.channels.iter().map(|channel| channel.max).fold(0.0, f64::max);
    assert_eq!(
        scene.difference(&layer("scene-b44")).unwrap().channels()[0].statistics().max(),
        Some(largest)
    );
}

#[test]
fn comparing_tells_nan_from_numbers_and_neighbouring_ids_apart() {
    let of = |floats: [f32; 2], id: u32| {
        let channels = [
            Channel::new("f", 2, 1, floats.into()).unwrap(),
            Channel::constant("id", 2, 1, id).unwrap(),
        ];
        Layer::new(Rect::from_size(2, 1), channels).unwrap()
    };
    let found = of([f32::NAN, f32::NAN], u32::MAX)
        .compare(&of([-f32::NAN, 1.0], u32::MAX - 1), 0.0)
        .unwrap();
    assert!(
        found
            .channels
            .iter()
            .map(|channel| (channel.max, channel.differing))
            .eq([(f64::INFINITY, 1), (1.0, 2)])
    );
    assert!(!passes().compare(&passes().without(["A"]).unwrap(), 9.0).unwrap().same_pixels());
}

#[test]
fn levels_are_box_filtered_keep_the_mean_and_do_not_blend_ids() {
    let mut scene = layer("scene-zip").convert(SampleType::F32).unwrap();
    scene.generate_levels(Tiles::new(16, 16).with_levels(LevelMode::Mip, Rounding::Down)).unwrap();
    let found: Vec<u8> =
        scene.level(Level::mip(1)).unwrap().channels().iter().flat_map(channel_bytes).collect();
    let found: Vec<f32> = bytemuck::allocation::pod_collect_to_vec(&found);
    assert!(
        found
            .iter()
            .zip(expected::<f32>("scene.mip"))
            .all(|(found, expected)| (found - expected).abs() < 1e-6)
    );

    for (mode, rounding) in [
        (LevelMode::Mip, Rounding::Up),
        (LevelMode::Rip, Rounding::Down),
        (LevelMode::Rip, Rounding::Up),
    ] {
        let mut odd = layer("mixed-zip");
        odd.header_mut().set_tiles(Some(Tiles::new(8, 8).with_levels(mode, rounding))).unwrap();
        assert_fails(odd.level(Level::mip(1)), ErrorKind::Argument, &["generate"]);
        let without_levels = encode(odd.clone());
        odd.generate_levels(odd.header().tiles().unwrap()).unwrap();
        assert!(encode(odd.clone()) == without_levels);
        let mean = odd.channel("R").unwrap().statistics().mean().unwrap();
        for (level, _) in odd.header().levels() {
            let view = odd.level(level).unwrap();
            assert!(
                (view.channels()[3].statistics().mean().unwrap() - mean).abs() < 1e-5,
                "{level}"
            );
            assert!(
                view.plane::<u32>("id")
                    .unwrap()
                    .rows()
                    .flatten()
                    .all(|id| [0, 0xF000_0001].contains(id))
            );
        }
        assert_eq!(Image::read(encode(odd.clone())).unwrap().layer(0).unwrap(), &odd);
    }
}

#[test]
fn a_cryptomatte_gives_the_coverage_of_named_objects() {
    let passes = layer("passes");
    let [objects] = &passes.header().cryptomattes()[..] else { panic!() };
    assert!(
        *objects.name() == "CryptoObject"
            && objects.manifest().unwrap().to_string().contains("13851a76")
    );
    assert_eq!(
        objects.matte(&passes, ["bunny", "absent"]).unwrap().into_vec::<f32>().unwrap(),
        expected::<f32>("passes.matte")
    );
    assert_eq!(
        ["default", "obj45", "obj520"].map(Cryptomatte::id),
        [0x42C9_679F, 0x00F3_4D5C, 0x7F3B_01ED]
    );
    assert_fails(
        objects.matte(&layer("scene-zip"), ["bunny"]),
        ErrorKind::Argument,
        &["CryptoObject00.R"],
    );
}

#[test]
fn comparing_sees_large_integers_hashes_and_lost_levels() {
    let one = |name, value: Sample| {
        Layer::new(Rect::from_size(1, 1), [Channel::constant(name, 1, 1, value).unwrap()]).unwrap()
    };
    let (integer, float) = (one("Y", 16_777_217u32.into()), one("Y", 16_777_216f32.into()));
    for (a, b) in [(&integer, &float), (&float, &integer)] {
        assert_eq!(a.compare(b, 0.0).unwrap().channels[0].max, 1.0);
    }
    assert!(!integer.compare(&one("Y", 0u32.into()), 16_777_216.0).unwrap().same_pixels());
    let [a, b] = [1e-20f32, 2e-20].map(|hash| one("CryptoObject00.R", hash.into()));
    assert!(!a.compare(&b, 0.001).unwrap().same_pixels());

    let mip = layer("mip-down");
    let padded = mip.reframe(Rect::from_size(54, 37)).unwrap();
    for (a, b) in [(&mip, &padded), (&padded, &mip)] {
        let found = a.compare(b, 0.0).unwrap();
        assert!(found.mismatches[0].contains("levels") && found.channels[0].differing == 0);
    }
}

#[test]
fn a_channel_is_replaced_or_added_in_one_call() {
    let scene = layer("scene-zip");
    let (width, height) = (scene.width(), scene.height());
    let mut edited = scene.clone();
    edited.header_mut().set("oiio:SHA-1", "0").unwrap();
    edited.set_channel(Channel::constant("G", width, height, 7u32).unwrap()).unwrap();
    assert_eq!(edited.header().get("oiio:SHA-1"), None);
    edited.set_constant("A", 0.5).unwrap();
    edited.set_constant("B", 1e6).unwrap();
    edited.set_constant("Z", 2.0).unwrap();
    edited.set_channel(Channel::constant("C", width, height, f16::ONE).unwrap()).unwrap();
    let expected = [
        Sample::F16(f16::from_f32(0.5)),
        Sample::F32(1e6),
        Sample::F16(f16::ONE),
        Sample::U32(7),
        scene.samples_at(40, 30).nth(3).unwrap(),
        Sample::F32(2.0),
    ];
    assert_eq!(names(edited.channels()), ["A", "B", "C", "G", "R", "Z"]);
    assert_eq!(edited.sample_vec_at(40, 30)[..], expected);

    edited.set_constant("G", 0xF000_0001u32).unwrap();
    assert_eq!(edited.plane::<u32>("G").unwrap()[(0, 0)], 0xF000_0001);
    assert_fails(edited.set_constant("G", -1.5), ErrorKind::Argument, &["u32", "-1.5"]);
    let mut grey = layer("luminance-chroma");
    grey.set_constant("RY", 0.0).unwrap();
    assert_eq!(grey.header().channels(), layer("luminance-chroma").header().channels());
    assert_eq!(values(&grey, "RY"), vec![0.0; grey.rect().area() / 4]);

    let before = edited.clone();
    let small = Channel::constant("R", 1, 1, 0.0).unwrap();
    assert_fails(edited.set_channel(small), ErrorKind::Argument, &["1 x 1", "96 x 64"]);
    assert_eq!(edited, before);
}

#[test]
fn only_the_channels_that_match_are_converted_and_ids_are_not() {
    let wide = layer("passes").convert(SampleType::F32).unwrap();
    let narrow = wide.convert_channels(["*.Normal", "*R"], SampleType::F16).unwrap();
    let halves =
        narrow.channels().iter().filter(|channel| channel.sample_type() == SampleType::F16);
    let expected = ["Combined.R", "Diffuse.R", "Normal.X", "Normal.Y", "Normal.Z", "Specular.R"];
    assert_eq!(
        names(&halves.cloned().collect::<Vec<_>>()),
        expected.map(|name| format!("ViewLayer.{name}"))
    );
    assert_eq!(
        values(&narrow, "ViewLayer.Diffuse.R"),
        values(&layer("passes"), "ViewLayer.Diffuse.R")
    );
    let argument = ErrorKind::Argument;
    assert_fails(wide.convert_channels(["@ids"], SampleType::F16), argument, &["@ids", "f16"]);
    assert_fails(wide.convert_channels(["Q"], SampleType::F16), argument, &["\"Q\""]);
}

#[test]
fn the_exact_merge_refuses_what_the_other_pads() {
    let red = numbered(Rect::from_size(4, 4), &halves(&["R"]));
    let green = |width| numbered(Rect::from_size(width, 4), &halves(&["G"]));
    assert_fails(red.merge_channels_exact(&green(5)), ErrorKind::Argument, &["5 x 4", "4 x 4"]);
    assert_eq!(red.merge_channels(&green(5)).unwrap().width(), 5);
    let mip = layer("mip-down");
    let flat = numbered(mip.rect(), &halves(&["mask"]));
    assert_eq!(mip.merge_channels(&flat).unwrap().header().levels().len(), 1);
    assert_eq!(names(red.merge_channels_exact(&green(4)).unwrap().channels()), ["G", "R"]);
}

#[test]
fn a_constant_for_integers_must_be_one() {
    let ids = numbered(Rect::from_size(2, 1), &[ChannelInfo::new("id", SampleType::U32)]);
    for wrong in [-1.0, 1.5, f64::NAN, 5e9] {
        let shuffled = ids.shuffle(&Shuffle::new().constant("id", wrong));
        assert_fails(shuffled, ErrorKind::Argument, &["\"id\" holds u32"]);
    }
    let shuffled = ids.shuffle(&Shuffle::new().constant("id", 4e9)).unwrap();
    assert_eq!(values(&shuffled, "id"), [4e9; 2]);
}
