//! Cryptomatte: building sets, finding mattes, and keeping them through a resize.

use super::*;

const OBJECTS: [&str; 5] = ["Pebble.001", "Pebble.002", "Néon \"1\"", "floor", "a*b"];

/// How much of a pixel an object covers. Up to five share one.
fn share(seed: u64, object: usize, x: i32, y: i32) -> f32 {
    (noise(seed, object, x / 2, y) - 0.5).max(0.0) * 0.4
}

fn built(name: &str, window: Rect, ranks: usize, seed: u64) -> Layer {
    let mut builder = CryptomatteBuilder::new(name, window, ranks).unwrap();
    for (x, y) in positions(window) {
        let halves =
            OBJECTS.iter().enumerate().map(|(at, name)| (name, share(seed, at, x, y) / 2.0));
        builder.push_pixel(halves.clone().chain(halves)).unwrap();
    }
    builder.finish().unwrap()
}

fn matte_of(image: &Image, names: &[&str]) -> Layer {
    let matte = Matte::find(&image.cryptomattes(), names).unwrap();
    let layer = image.matte(&matte).unwrap();
    let mut output = numbered(Rect::from_size(9, 9), &mixed(2));
    image.matte_into(&matte, &mut output).unwrap();
    let from_file = streamed([image.clone()], |plan, _| plan.matte(&matte));
    assert!(output == layer && from_file.layer(0).unwrap().channels() == layer.channels());
    assert!(from_file.cryptomattes().is_empty());
    layer
}

proptest! {
    #![proptest_config(seeded(12))]
    #[test]
    fn a_matte_is_the_sum_of_its_objects_and_shrinks_as_any_alpha_does(
        window in windows(), seed: u64, split: bool, scale in 0.2..1.6f64, is_box: bool,
    ) {
        let set = built("things", window, 6, seed);
        let image = Image::read(encode(if split { set.split_groups() } else { set.into() }))?;
        let resize = Resize::scale(scale).filter(if is_box { Filter::Box } else { Filter::Triangle });
        let proxy = image.resize(&resize)?;
        prop_assert!(image_bytes(&proxy) == image_bytes(&streamed([image.clone()], |plan, _| plan.resize(&resize))));
        for (names, objects) in [(&["Pebble.*"][..], &[0, 1][..]), (&[OBJECTS[2], "a*b", "a?b"], &[2, 4])] {
            let matte = matte_of(&image, names);
            assert_close(&matte, "A", 1e-6, |x, y| objects.iter().map(|&at| f64::from(share(seed, at, x, y))).sum());
            assert_close(&matte_of(&proxy, names), "A", 1e-5, sampler(&matte.resize(&resize)?, "A"));
        }

        let plan = Rewrite::from(proxy.clone());
        for (x, y) in positions(proxy.layer(0)?.rect()).step_by(41) {
            let objects = plan.objects_at(&plan.cryptomattes()[0], x, y)?;
            prop_assert!(objects.is_sorted_by(|a, b| a.coverage >= b.coverage));
            prop_assert!(objects.iter().all(|object| Cryptomatte::id(object.name.as_ref().unwrap()) == object.id));
        }
    }
}

#[test]
fn a_built_set_follows_the_convention_and_keeps_what_covers_most() {
    let mut builder = CryptomatteBuilder::new("CryptoObject", Rect::from_size(2, 1), 1).unwrap();
    assert_fails(builder.push_pixel([("a", f32::NAN)]), ARGUMENT, &["finite"]);
    builder.push_pixel([("default", 0.25), ("a", 0.125), ("bunny", 0.5)]).unwrap();
    let many = (0..80)
        .map(|nth| (format!("grain{}", nth % 40), if nth % 40 == 33 { 0.25 } else { 0.001 }));
    builder.push_pixel(many).unwrap();
    assert_fails(builder.push_pixel([("a", 1.0)]), ARGUMENT, &["all its pixels"]);
    let layer = builder.finish().unwrap();
    let ranks: Vec<_> = layer.pass("CryptoObject00").unwrap().pixels::<f32, 4>().unwrap().collect();
    assert_eq!(ranks[0], [f32::from_bits(0x1385_1A76), 0.5, f32::from_bits(0x42C9_679F), 0.25]);
    assert_eq!((ranks[1][0].to_bits(), ranks[1][1]), (Cryptomatte::id("grain33"), 0.5));
    let field = |name: &str| {
        layer
            .header()
            .get(format!("cryptomatte/3ae39a5/{name}"))
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        ["name", "hash", "conversion"].map(field),
        ["CryptoObject", "MurmurHash3_32", "uint32_to_float32"]
    );
    assert!(field("manifest").contains(r#""bunny":"13851a76""#));
    assert_close(&matte_of(&layer.into(), &["grain*", "bunny"]), "A", 1e-6, |x, _| {
        [0.5, 0.502][x as usize]
    });

    assert_fails(CryptomatteBuilder::new("x", Rect::from_size(2, 1), 0), ARGUMENT, &["1 to 200"]);
    assert_fails(
        CryptomatteBuilder::new("x", Rect::from_size(2, 1), 2).unwrap().finish(),
        ARGUMENT,
        &["0 pixels"],
    );
    assert_fails(
        CryptomatteBuilder::new("x", Rect::from_size(1 << 20, 1 << 20), 2),
        ErrorKind::Limit,
        &[],
    );
}

#[test]
fn ranks_whose_parts_were_cropped_apart_are_resized_as_one_set() {
    let window = Rect::from_size(16, 8);
    let mut builder = CryptomatteBuilder::new("things", window, 4).unwrap();
    for (x, _) in positions(window) {
        let others = [(format!("left{x}"), 0.125), (format!("right{x}"), 0.125)];
        builder
            .push_pixel(others.into_iter().filter(|_| x == 5).chain([(format!("column{x}"), 0.5)]))
            .unwrap();
    }
    let parts = builder.finish().unwrap().split_groups();
    let cropped = parts.auto_crop(&[], CropWindow::PerPart).unwrap().unwrap();
    assert_eq!(cropped.layer(1).unwrap().width(), 1);
    let [whole, apart] = [parts, cropped].map(|image| image.resize(&Resize::scale(0.5)).unwrap());
    assert!(image_bytes(&whole) == image_bytes(&apart));
}

#[test]
fn each_view_gets_a_matte_and_names_its_objects() {
    let window = Rect::from_size(6, 4);
    let eyes = [("left", 1), ("right", 2)]
        .map(|(view, seed)| labelled(built("things", window, 6, seed), "view", view));
    let parts = Image::from_iter(eyes);
    for image in [parts.clone(), parts.merge_parts().unwrap().into()] {
        let both = matte_of(&image, &["floor"]);
        assert_close(&both, "A", 0.0, |x, y| share(1, 3, x, y).into());
        assert_close(&both, "right.A", 0.0, |x, y| share(2, 3, x, y).into());
        assert_eq!(both.header().meaning("right.A").unwrap().view().unwrap(), "right");

        let set = &image.cryptomattes()[0];
        let by_id = Matte::of_ids(set, [Cryptomatte::id("floor")]);
        assert_eq!(
            values(&image.matte(&by_id.clone().view("right")).unwrap(), "A"),
            values(&both, "right.A")
        );
        assert_fails(image.matte(&by_id.view("top")), ARGUMENT, &["left, right"]);

        let reader = Reader::open(encode(image.clone())).unwrap();
        let found = Rewrite::new(&reader).objects_at(&reader.cryptomattes()[0], 5, 2).unwrap();
        for (view, seed) in [("left", 1), ("right", 2)] {
            let mut expected: Vec<_> =
                (0..5).map(|at| (Text::from(OBJECTS[at]), share(seed, at, 5, 2))).collect();
            expected.retain(|(_, coverage)| *coverage > 0.0);
            expected.sort_by(|a, b| b.1.total_cmp(&a.1));
            let in_view = found.iter().filter(|object| object.view == Some(view.into()));
            assert!(
                !expected.is_empty()
                    && in_view
                        .map(|object| (object.name.clone().unwrap(), object.coverage))
                        .eq(expected)
            );
        }
        assert_eq!(Rewrite::new(&reader).objects_at(set, -1, 99).unwrap(), []);
    }
}

/// The one set of a header with these fields.
fn declared(name: &str, fields: &[(&str, &str)]) -> Cryptomatte {
    let mut header = layer("scene-zip").header().clone();
    for (field, value) in fields.iter().chain(&[("name", name)]) {
        header.set(format!("cryptomatte/0000000/{field}"), *value).unwrap();
    }
    header.cryptomattes().remove(0)
}

#[test]
fn names_are_looked_up_in_one_set_and_objects_come_first() {
    let materials = declared(
        "CryptoMaterial",
        &[("manifest", r#"{"Stone": "00000001", "Ground": "00000002"}"#)],
    );
    let objects = declared(
        "CryptoObject",
        &[("manifest", r#"{"Ground": "0000000A", "N\u00e9on": "0000000b"}"#)],
    );
    let bare = declared("CryptoAsset", &[]);
    let sets = [bare, materials, objects];
    let find = |sets, names: &[&str]| {
        Matte::find(sets, names)
            .map(|matte| (matte.cryptomatte().to_string(), matte.ids().to_vec()))
    };
    assert_eq!(find(&sets, &["Ground", "Néon"]).unwrap(), ("CryptoObject".into(), vec![10, 11]));
    assert_eq!(find(&sets, &["Ground", "St*"]).unwrap(), ("CryptoMaterial".into(), vec![1, 2]));
    assert_eq!(find(&sets, &["bunny"]).unwrap(), ("CryptoAsset".into(), vec![0x1385_1A76]));
    assert_fails(
        find(&sets, &["bun*"]),
        ARGUMENT,
        &["Ground, Néon", "Ground, Stone", "no manifest"],
    );
    assert_fails(find(&[], &["bunny"]), ARGUMENT, &["no Cryptomatte set"]);
    assert_fails(
        Image::from(layer("scene-zip")).matte(&Matte::of_ids(&sets[0], [1])),
        ARGUMENT,
        &["CryptoAsset00.R"],
    );

    let nested = "[".repeat(100_000);
    for broken in
        ["", "[1]", r#"{"a": 7}"#, r#"{"a\u001b": "xyz"}"#, r#"{"a": "123456789"}"#, &nested]
    {
        let error = declared("x", &[("manifest", broken)]).objects().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Invalid && !error.to_string().contains('\x1b'),
            "{error}"
        );
    }
}

#[test]
fn a_sidecar_is_read_only_from_inside_the_folder_of_the_image() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("shot");
    std::fs::create_dir_all(folder.join("names")).unwrap();
    let secret = root.path().join("secret.json");
    std::fs::write(&secret, r#"{"secret": "00000002"}"#).unwrap();
    std::fs::write(folder.join("names/a.json"), "\u{FEFF}{\r\n  \"bunny\": \"13851A76\"\r\n}\r\n")
        .unwrap();
    let read = |path: &str, limits: &Limits| {
        let mut set = declared("x", &[("manif_file", path)]);
        set.read_sidecar(folder.join("image.exr"), limits).and_then(|()| set.objects())
    };
    let mut limits = Limits::default();
    for path in ["names/a.json", "./names/a.json", r"names\a.json"] {
        assert_eq!(read(path, &limits).unwrap(), [("bunny".into(), 0x1385_1A76)]);
    }
    for path in [
        "../secret.json",
        "../absent.json",
        r"..\secret.json",
        "names/../../secret.json",
        secret.to_str().unwrap(),
    ] {
        assert_fails(read(path, &limits), ErrorKind::Invalid, &["inside the image's folder"]);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&secret, folder.join("link.json")).unwrap();
        assert_fails(
            read("link.json", &limits),
            ErrorKind::Invalid,
            &["inside the image's folder"],
        );
    }
    assert_fails(read("names", &limits), ErrorKind::Invalid, &["plain file"]);
    assert_fails(read("absent.json", &limits), ErrorKind::Io, &["absent.json"]);
    limits.attribute_bytes = 9;
    assert_fails(read("names/a.json", &limits), ErrorKind::Limit, &["9"]);
}
