//! Samples that are too large for half floats.

use super::*;

const INFINITY: f32 = f32::INFINITY;

/// A sun on the left, beside samples that are large but do not overflow.
fn sky() -> Layer {
    let row = [[2e6; 8], [-7e4, 65519.0, INFINITY, 1.0, 1.0, 1.0, 1.0, 1.0]].concat();
    let channels = ["R", "G", "B"].map(|name| Channel::new(name, 16, 8, row.repeat(8)).unwrap());
    Layer::new(Rect::from_size(16, 8), channels).unwrap()
}

#[track_caller]
fn assert_counted(warnings: &[Warning], outcome: &str) {
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    for (warning, name) in warnings.iter().zip(["\"B\"", "\"G\"", "\"R\""]) {
        let words = [name, "72 samples", "65504", outcome];
        assert_eq!(warning.kind(), WarningKind::Overflow);
        assert!(words.iter().all(|word| warning.to_string().contains(word)), "{warning}");
    }
}

#[test]
fn floats_that_dwa_clamps_are_counted_but_not_those_that_it_keeps() {
    let write = |mut layer: Layer, codec| {
        layer.header_mut().set_compression(codec).unwrap();
        let mut file = Vec::new();
        let warnings = Image::from(layer).write_with(&mut file, &WriteOptions::new().strict(true));
        (Image::read(file).unwrap().layer(0).unwrap().clone(), warnings.unwrap())
    };
    let (clamped, warnings) = write(sky(), Compression::Dwab);
    assert!(values(&clamped, "G").iter().all(|value| value.abs() <= 65504.0));
    assert_counted(&warnings, "DWA stores all colours as f16");

    let mut normals = sky();
    normals.header_mut().set_role(["*"], Role::Vector).unwrap();
    for (layer, codec) in [(normals, Compression::Dwaa), (sky(), Compression::Pxr24)] {
        let (kept, warnings) = write(layer, codec);
        assert!(values(&kept, "G")[0] > 1.9e6 && warnings.is_empty(), "{warnings:?}");
    }
}

#[test]
fn overflow_is_counted_and_clamped_alike_in_memory_in_a_rewrite_and_in_a_writer() {
    for (clamp, most, outcome) in [(false, INFINITY, "infinite"), (true, 65504.0, "clamped")] {
        let (halves, warnings) =
            sky().convert_with(SampleType::F16, &ConvertOptions::new().clamp(clamp)).unwrap();
        assert_eq!(values(&halves, "G")[7..12], [most, -most, 65504.0, INFINITY, 1.0]);
        assert_counted(&warnings, outcome);

        let options = WriteOptions::new().clamp(clamp).strict(true);
        let reader = Reader::open(encode(sky())).unwrap();
        for before_a_step in [false, true] {
            let (mut rewrite, mut file) = (Rewrite::new(&reader), Vec::new());
            rewrite.edit_headers(retype(SampleType::F16)).unwrap();
            if before_a_step {
                rewrite.map(Ok).unwrap();
            }
            assert_counted(&rewrite.write_with(&mut file, &options).unwrap(), outcome);
            assert_eq!(Image::read(file).unwrap(), halves.clone().into());
        }
        let mut file = Vec::new();
        let mut writer =
            Writer::create_with(&mut file, [halves.header().clone()], &options).unwrap();
        writer.write_layer(&sky()).unwrap();
        assert_counted(&writer.finish().unwrap(), outcome);
        assert_eq!(Image::read(file).unwrap(), halves.into());
    }
}

#[test]
fn a_lossy_codec_or_levels_imply_clamping() {
    let mip = Tiles::new(8, 8).with_levels(LevelMode::Mip, Rounding::Down);
    let lossy =
        [Compression::Dwaa, Compression::B44, Compression::Pxr24].map(|codec| (codec, None));
    for (codec, tiles) in lossy.into_iter().chain([(Compression::Zip, Some(mip))]) {
        let mut layer = sky().crop(Rect::from_size(8, 8)).unwrap();
        let planned = rewritten(layer.clone(), |plan| {
            plan.edit_headers(retype(SampleType::F16))?;
            plan.edit_headers(|header| header.set_compression(codec).and(header.set_tiles(tiles)))
        });
        layer.header_mut().set_compression(codec).unwrap();
        tiles.into_iter().for_each(|tiles| layer.generate_levels(tiles).unwrap());
        assert_eq!(planned, reread(layer.convert(SampleType::F16).unwrap()), "{codec}");
        for (level, _) in first(&planned).levels() {
            let sun = values(&planned.layer(0).unwrap().level(level).unwrap(), "G");
            // A lossy codec leaves the sun a little below the largest half.
            let clamped = 60_000.0..=f16::MAX.to_f32();
            assert!(sun.iter().all(|value| clamped.contains(value)), "{codec}: {sun:?}");
        }
    }
}

#[test]
fn deep_samples_and_grades_overflow_with_a_warning_too() {
    let depth = [Channel::new("Z", 2, 1, vec![1e10f32, 5.0]).unwrap()];
    let deep = DeepLayer::new(Rect::from_size(1, 1), &[2], depth).unwrap();
    let glow = [("A", 1e-5), ("R", 2.0)]
        .map(|(name, value)| Channel::constant(name, 1, 1, f16::from_f32(value)).unwrap());
    let glow = Layer::new(Rect::from_size(1, 1), glow).unwrap();
    let reader = Reader::open(encode(Image::from_iter([Part::from(deep), glow.into()]))).unwrap();
    let (mut rewrite, mut file) = (Rewrite::new(&reader), Vec::new());
    rewrite.edit_headers(retype(SampleType::F16)).and(rewrite.unpremultiply()).unwrap();
    assert_eq!(rewrite.write_with(&mut file, &WriteOptions::new().clamp(true)).unwrap().len(), 2);
    let image = Image::read(file).unwrap();
    assert_eq!(
        image.deep_layer(0).unwrap().as_slice::<f16>("Z").unwrap(),
        [f16::MAX, f16::from_f32(5.0)]
    );
    assert_eq!(values(image.layer(1).unwrap(), "R"), [65504.0]);
}
