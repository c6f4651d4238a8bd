//! Headers: typed values, and bytes that survive.

use exrkit::*;

use crate::common::*;
use crate::raw::{RawFile, ints};

fn header() -> Header {
    Header::new(Rect::from_size(4, 4), halves(&["R"])).unwrap()
}

#[test]
fn every_type_has_the_bytes_of_the_format_and_comes_back() {
    let floats = |values: &[f32]| bytemuck::cast_slice(values).to_vec();
    let doubles = |values: &[f64]| bytemuck::cast_slice(values).to_vec();
    let cases: Vec<(Value, &str, Vec<u8>)> = vec![
        (7.into(), "int", ints(&[7])),
        (0.5f32.into(), "float", floats(&[0.5])),
        (0.25f64.into(), "double", doubles(&[0.25])),
        (Value::V2i([1, -2]), "v2i", ints(&[1, -2])),
        (Value::V2f([1.0, 2.0]), "v2f", floats(&[1.0, 2.0])),
        (Value::V2d([1.0, 2.0]), "v2d", doubles(&[1.0, 2.0])),
        (Value::V3i([1, 2, 3]), "v3i", ints(&[1, 2, 3])),
        (Value::V3f([3.0; 3]), "v3f", floats(&[3.0; 3])),
        (Value::V3d([3.0; 3]), "v3d", doubles(&[3.0; 3])),
        (Rect::new(-1, 2, 3, 4).into(), "box2i", ints(&[-1, 2, 1, 5])),
        (Value::Box2f([4.0; 4]), "box2f", floats(&[4.0; 4])),
        (Value::M33f([9.0; 9]), "m33f", floats(&[9.0; 9])),
        (Value::M33d([9.0; 9]), "m33d", doubles(&[9.0; 9])),
        (Value::M44f([1.0; 16]), "m44f", floats(&[1.0; 16])),
        (Value::M44d([1.0; 16]), "m44d", doubles(&[1.0; 16])),
        (Value::Rational(-24000, 1001), "rational", ints(&[-24000, 1001])),
        (
            Chromaticities::REC_709.into(),
            "chromaticities",
            floats(&[0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329]),
        ),
        ("Zoë".into(), "string", b"Zo\xC3\xAB".into()),
        (
            Value::Texts(vec!["ab".into(), "".into()]),
            "stringvector",
            b"\x02\0\0\0ab\0\0\0\0".into(),
        ),
        (vec![1.0f32, 2.0].into(), "floatvector", floats(&[1.0, 2.0])),
        (
            Value::Bytes { hint: "x".into(), bytes: vec![9].into() },
            "bytes",
            vec![1, 0, 0, 0, b'x', 9],
        ),
        (
            Value::Channels(halves(&["Y"])),
            "chlist",
            [&b"Y\0"[..], &ints(&[1, 0, 1, 1]), &[0]].concat(),
        ),
        (Value::Compression(Compression::Zstd), "compression", vec![13]),
        (Value::LineOrder(LineOrder::Random), "lineOrder", vec![2]),
        (EnvironmentMap::Cube.into(), "envmap", vec![1]),
        (DeepState::Tidy.into(), "deepImageState", vec![3]),
        (
            Value::Tiles(Tiles::new(2, 3).with_levels(LevelMode::Rip, Rounding::Up)),
            "tiledesc",
            [ints(&[2, 3]), vec![18]].concat(),
        ),
        (
            Thumbnail::new(1, 1, vec![[1, 2, 3, 4]]).unwrap().into(),
            "preview",
            ints(&[1, 1, 0x0403_0201]),
        ),
        (
            KeyCode::new([1, 2, 3, 4, 5, 4, 64]).unwrap().into(),
            "keycode",
            ints(&[1, 2, 3, 4, 5, 4, 64]),
        ),
        (
            TimeCode::new(12, 34, 56, 27).unwrap().with_drop_frame(true).into(),
            "timecode",
            ints(&[0x1234_5667, 0]),
        ),
        (Value::IdManifest(vec![0; 9].into()), "idmanifest", vec![0; 9]),
        (Value::Opaque { type_name: "vendor".into(), bytes: vec![1].into() }, "vendor", vec![1]),
    ];
    for (value, type_name, bytes) in cases {
        let mut layer = Layer::zeroed(header()).unwrap();
        layer.header_mut().set("x", value.clone()).unwrap();
        let read = Reader::open(encode(layer)).unwrap().headers()[0].attributes().last().unwrap();
        assert_eq!(
            (read.type_name().to_str(), read.as_bytes(), read.value()),
            (Some(type_name), &bytes[..], value.clone())
        );
        if let Ok(parsed) = Value::parse("x", Some(type_name), &value.to_string()) {
            assert_eq!(parsed, value);
        }
    }
}

#[test]
fn a_key_code_names_its_fields_in_the_order_of_the_file() {
    let code = KeyCode::new([1, 2, 3, 7, 5, 4, 64]).unwrap();
    assert_eq!([code.film_maker(), code.film_type(), code.prefix(), code.count()], [1, 2, 3, 7]);
    assert_eq!(
        [code.perforation_offset(), code.perforations_per_frame(), code.perforations_per_count()],
        [5, 4, 64]
    );
}

#[test]
fn odd_attributes_keep_their_order_and_their_bytes() {
    let raw = RawFile { flags: 0x400, ..RawFile::new() }
        .add(b"propri\xE9taire", "string", b"Zo\xEB".into())
        .add("n".repeat(255), "vendorType", (0..33).collect())
        .add("framesPerSecond", "float", ints(&[0x7FA0_0001]))
        .add("empty", "string", Vec::new())
        .set("compression", "compression", vec![0]);
    let written = encode(Image::read(raw.build()).unwrap());
    let header = raw.header();
    assert!(written[8..].starts_with(&header[..header.len() - 1]));
    assert_eq!(written[..8], raw.build()[..8]);
}

#[test]
fn new_images_default_to_what_every_program_opens() {
    let mut file = Vec::new();
    write_rgba(&mut file, 2, 1, &[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).unwrap();
    assert_eq!(file[4..8], [2, 0, 0, 0]);
    let image = Image::read(&file).unwrap();
    let (layer, header) = (image.layer(0).unwrap(), image.parts()[0].header());
    assert_eq!(
        (header.compression(), header.line_order(), header.tiles()),
        (Compression::Zip, LineOrder::Increasing, None)
    );
    assert_eq!(pixel(layer, 1, 0), [7.0, 6.0, 5.0, 4.0]);
    assert_fails(
        write_rgb(&mut file, 2, 1, &[0.0f32; 8]),
        ErrorKind::Argument,
        &["8 samples", "need 6"],
    );
}

#[test]
fn what_would_break_a_file_cannot_be_set() {
    let argument = ErrorKind::Argument;
    assert_fails(header().set("dataWindow", Rect::from_size(1, 1)), argument, &["layout"]);
    assert_fails(header().set("framesPerSecond", 24), argument, &["rational", "int"]);
    assert_fails(header().set("pixelAspectRatio", 0.0), argument, &["1e-6"]);
    assert_fails(header().set("", 1), argument, &["1 to 255"]);
    assert_fails(header().remove("screenWindowWidth"), argument, &["every part"]);
    assert_fails(header().with_channels(halves(&["R", "R"])), argument, &["two channels"]);
    assert_fails(header().set_tiles(Some(Tiles::new(0, 1))), argument, &["0 x 1"]);
    assert_fails(
        header().with_channels([halves(&["Y"]).remove(0).with_sampling(3, 1)]),
        argument,
        &["3 x 1", "4 x 4"],
    );
    assert_fails(
        header().with_deep(true).unwrap().set_compression(Compression::Zip),
        argument,
        &["none, rle, zips, zstd"],
    );
    assert_fails(Value::parse("framesPerSecond", None, "23,976"), argument, &["24000/1001"]);
}

#[test]
fn a_layer_keeps_its_channels_and_window_when_given_another_header() {
    let (mut scene, mut other) = (layer("scene-zip"), header());
    other.set("owner", "me").unwrap();
    *scene.header_mut() = other;
    let back = Image::read(encode(scene)).unwrap();
    assert_eq!(back.layer(0).unwrap().channels(), layer("scene-zip").channels());
    assert_eq!(back.parts()[0].header().get("owner"), Some("me".into()));
}

#[test]
fn parts_get_unique_names_and_must_share_their_frame() {
    let named = |name: Option<&str>| {
        let mut layer = Layer::zeroed(header()).unwrap();
        name.into_iter().for_each(|name| layer.header_mut().set("name", name).unwrap());
        layer
    };
    let mut image: Image = [None, Some("part0"), Some("part0")].map(named).into_iter().collect();
    let reader = Reader::open(encode(image.clone())).unwrap();
    assert!(
        reader
            .headers()
            .iter()
            .map(|header| header.name().unwrap())
            .eq(["part0_", "part0", "part0_2"])
    );
    image.parts_mut()[1].header_mut().set_display_window(Rect::from_size(9, 9)).unwrap();
    let mut file = Vec::new();
    assert_fails(
        image.write(&mut file),
        ErrorKind::Argument,
        &["displayWindow", "0, 0, 8, 8", "0, 0, 3, 3"],
    );
    assert!(file.is_empty());
}

#[test]
fn arrays_matrices_and_lists_of_strings_convert_to_their_types() {
    let rows = [[1f32, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]];
    let words = Value::Texts(vec!["a".into(), "b".into()]);
    let pairs: [(Value, Value); 7] = [
        ([1, 2].into(), Value::V2i([1, 2])),
        ([1f32, 2.0, 3.0].into(), Value::V3f([1.0, 2.0, 3.0])),
        (rows.into(), Value::M33f([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0])),
        ([[0.5f64; 4]; 4].into(), Value::M44d([0.5; 16])),
        (rows[0][..2].into(), Value::Floats(vec![1.0, 2.0])),
        (["a", "b"].into(), words.clone()),
        (vec!["a".to_string(), "b".to_string()].into(), words),
    ];
    pairs.into_iter().for_each(|(found, expected)| assert_eq!(found, expected));

    let mut header = layer("scene-zip").header().clone();
    header.set("adoptedNeutral", [0.25, 0.5]).unwrap();
    assert_eq!(header.get("adoptedNeutral"), Some(Value::V2f([0.25, 0.5])));
    let latin = Value::Text(b"Zo\xEB"[..].into());
    assert_eq!([latin.as_str(), Value::Int(1).as_str()], [None; 2]);
    let (name, owned) = (header.channels()[0].name(), String::from("A"));
    assert!(name == owned && owned == *name && "A" == *name && *name != owned.to_lowercase());
}

#[test]
fn a_rate_as_people_type_it_is_the_exact_one() {
    for (text, above, below) in [
        ("23.976", 24000, 1001),
        ("23.98", 24000, 1001),
        (" 29.97", 30000, 1001),
        ("59.94", 60000, 1001),
        ("119.88", 120_000, 1001),
        ("24.0", 24, 1),
        ("23.9", 239, 10),
        ("2", 2, 1),
        ("-.5", -1, 2),
    ] {
        assert_eq!(
            Value::parse("framesPerSecond", None, text).unwrap(),
            Value::Rational(above, below),
            "{text}"
        );
    }
    assert_eq!(
        Value::parse("other", Some("rational"), "23.976").unwrap(),
        Value::Rational(2997, 125)
    );
    for text in ["", ".", "1.2.3", "1e3", "0.00000000001", "3000000000"] {
        assert_fails(Value::parse("framesPerSecond", None, text), ErrorKind::Argument, &["ratio"]);
    }
}
