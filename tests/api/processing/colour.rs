//! Converting colours.

use super::*;

type Matrix = [[f64; 3]; 3];

/// From Rec. 709, as the ACES project and ITU-R BT.2087 publish them. The first two are adapted with Bradford's matrix.
const PUBLISHED: [(&str, Matrix); 4] = [
    (
        "acescg",
        [
            [0.613097, 0.339523, 0.047379],
            [0.070194, 0.916354, 0.013452],
            [0.020616, 0.109570, 0.869815],
        ],
    ),
    (
        "aces2065-1",
        [
            [0.439633, 0.382989, 0.177378],
            [0.089776, 0.813439, 0.096784],
            [0.017541, 0.111547, 0.870912],
        ],
    ),
    ("rec2020", [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]),
    (
        "xyz",
        [
            [0.412391, 0.357584, 0.180481],
            [0.212639, 0.715169, 0.072192],
            [0.019331, 0.119195, 0.950532],
        ],
    ),
];

fn to(name: &str) -> ColourConversion {
    ColourConversion::to(name.parse().unwrap())
}

fn converted(layer: &Layer, conversion: &ColourConversion) -> Layer {
    every_way(
        layer,
        |plan| plan.convert_colour(conversion),
        |layer| layer.convert_colour(conversion),
        |layer, output| layer.convert_colour_into(conversion, output),
    )
}

fn decode(curve: &str, value: f64) -> f64 {
    match curve {
        "srgb" if value <= 0.04045 => value / 12.92,
        "srgb" => ((value + 0.055) / 1.055).powf(2.4),
        "g22" => value.abs().powf(2.2).copysign(value),
        _ => value,
    }
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn colours_go_through_the_published_matrices_and_curves_and_back(
        window in windows(), target in 0..4usize, curve in prop::sample::select(vec!["lin", "srgb", "g22"]),
        stops in -2..3i32, seed: u64,
    ) {
        let names = ["R", "G", "B", "A", "Z", "mask.Y", "N.X", "N.Y"];
        let old = painted(window, &names, |at, x, y| noise(seed, at, x, y) * if at < 3 { 2.0 } else { 1.0 } - 0.1);
        let source = format!("{curve}_rec709_scene");
        let old = labelled(old, "colorInteropID", &source);
        let (name, matrix) = PUBLISHED[target];
        let new = converted(&old, &to(name).exposure(stops as f32));

        let stored = names.map(|name| sampler(&old, name));
        let light = |at: usize, x, y| {
            let alpha = Some(stored[3](x, y)).filter(|&alpha| alpha > 0.0).unwrap_or(1.0);
            decode(curve, stored[at](x, y) / alpha) * alpha * 2f64.powi(stops)
        };
        for (row, name) in matrix.iter().zip(names) {
            let found = sampler(&new, name);
            for (x, y) in positions(window) {
                let terms = [0, 1, 2].map(|at| light(at, x, y));
                let expected: f64 = terms.iter().zip(row).map(|(light, factor)| light * factor).sum();
                let size: f64 = terms.iter().map(|term| term.abs()).sum();
                prop_assert!((found(x, y) - expected).abs() <= 1e-4 * size, "{name} at {x}, {y}");
            }
        }
        assert_close(&new, "mask.Y", 1e-5, |x, y| light(5, x, y));
        let data = |layer: &Layer| layer.select(["A", "Z", "N"]).unwrap().into_channels();
        prop_assert_eq!(data(&new), data(&old));

        // Where alpha is faint, the light is so large that the matrices leave their rounding in its neighbours.
        let back = converted(&new, &to(&source).exposure(-stops as f32));
        let found = sampler(&back, "G");
        let solid = positions(window).filter(|&(x, y)| stored[3](x, y) > 0.3 && stored[1](x, y).abs() > 0.1);
        for (x, y) in solid {
            prop_assert!((found(x, y) - stored[1](x, y)).abs() < 1e-3);
        }
    }
}

#[test]
fn spaces_parse_from_ids_and_from_the_names_that_people_type() {
    let names = [
        ("ACEScg", "lin_ap1_scene"),
        (" ACES2065-1", "lin_ap0_scene"),
        ("sRGB", "srgb_rec709_scene"),
        ("sRGB - Texture", "srgb_rec709_scene"),
        ("Linear Rec.709", "lin_rec709_scene"),
        ("lin_srgb", "lin_rec709_scene"),
        ("Rec. 2020", "lin_rec2020_scene"),
        ("Display P3", "srgb_p3d65_scene"),
        ("gamma 2.2", "g22_rec709_scene"),
        ("ocio:g24_rec709_display", "g24_rec709_display"),
        ("g22_adobergb", "g22_adobergb_scene"),
        ("0.68,0.32, 0.265,0.69, 0.15,0.06, 0.3127,0.329", "lin_p3d65_scene"),
    ];
    for (typed, id) in names {
        assert_eq!(typed.parse::<ColourSpace>().unwrap().to_string(), id);
    }
    for typed in ["", "logc", "lin_ap2_scene", "1,2,3"] {
        assert_fails(
            typed.parse::<ColourSpace>(),
            ARGUMENT,
            &["acescg, aces2065-1, srgb", "lin_ap1_scene"],
        );
    }
}

#[test]
fn the_labels_of_every_part_say_the_truth_afterwards() {
    let old = Image::read(fixture("stereo-parts")).unwrap();
    let custom = Chromaticities::new([0.7, 0.3], [0.2, 0.8], [0.1, 0.05], [0.31, 0.32]);
    for space in ["rec2020".parse().unwrap(), "srgb".parse().unwrap(), ColourSpace::from(custom)] {
        let conversion = ColourConversion::to(space.clone());
        let new = old.convert_colour(&conversion).unwrap();
        let mut file = Vec::new();
        assert_eq!(new.write_with(&mut file, &WriteOptions::new()).unwrap(), []);
        let read = Image::read(file).unwrap();
        assert!(
            image_bytes(&read)
                == image_bytes(&streamed([old.clone()], |plan, _| plan.convert_colour(&conversion)))
        );
        assert_eq!(read.parts()[0].header().chromaticities(), space.chromaticities());
        for (before, after) in old.layers().zip(read.layers()) {
            let roles = |layer: &Layer| {
                layer.header().meanings().iter().map(Meaning::role).collect::<Vec<_>>()
            };
            let has_colour = roles(before).contains(&Role::Colour);
            assert_eq!(roles(after), roles(before));
            assert_eq!(after.channels() != before.channels(), has_colour);
            assert!(!has_colour || after.header().colour_space() == space);
        }
    }
}

#[test]
fn converting_the_first_part_alone_does_not_relabel_those_that_inherit_from_it() {
    let mut image = Image::read(fixture("stereo-parts")).unwrap();
    *image.layer_mut(0).unwrap() = image.layer(0).unwrap().convert_colour(&to("rec709")).unwrap();
    let read = Image::read(encode(image)).unwrap();
    let spaces = [0, 1].map(|part| read.parts()[part].header().colour_space().to_string());
    assert_eq!(spaces, ["lin_rec709_scene", "lin_ap1_scene"]);
}

#[test]
fn a_source_and_a_pattern_override_the_guess() {
    let old = painted(Rect::from_size(1, 1), &["R", "G", "B", "N.X", "N.Y", "N.Z"], |at, _, _| {
        [1.0, 0.0, 0.0][at % 3]
    });
    let old = labelled(old, "colorInteropID", "logc3_awg3_scene");
    assert_fails(old.convert_colour(&to("acescg")), ARGUMENT, &["logc3_awg3_scene", "source"]);
    let new = converted(&old, &to("acescg").source("rec709".parse().unwrap()).channels(["N"]));
    assert_close(&new, "R", 0.0, |_, _| 1.0);
    assert_close(&new, "N.Y", 1e-5, |_, _| PUBLISHED[0].1[1][0]);

    let pair = noisy(Rect::from_size(1, 1), &["flow.R", "flow.G"], 1);
    assert_fails(pair.convert_colour(&to("acescg")), ARGUMENT, &["flow.R, flow.G", "role"]);
    assert_fails(
        noisy(Rect::from_size(1, 1), &["Z"], 1).convert_colour(&to("acescg")),
        ARGUMENT,
        &["no channel is colour"],
    );
    let flat = Chromaticities::new([0.25; 2], [0.5; 2], [0.75; 2], [0.3; 2]);
    assert_fails(
        layer("scene-zip").convert_colour(&ColourConversion::to(flat.into())),
        ARGUMENT,
        &["triangle"],
    );
    assert_fails(
        layer("scene-zip").convert_colour(&to("acescg").exposure(f32::NAN)),
        ARGUMENT,
        &["stops"],
    );
}

#[test]
fn chroma_deep_samples_levels_and_infinite_white_are_converted_too() {
    let aces = to("acescg");
    let chroma = layer("luminance-chroma");
    let by_hand = chroma.rgb().unwrap().to_layer().unwrap().convert_colour(&aces).unwrap();
    assert_eq!(
        converted(&chroma, &aces).select(["R", "G", "B"]).unwrap().channels(),
        by_hand.channels()
    );

    let mip = converted(&layer("mip-down"), &to("rec709").exposure(1.0));
    let last = |layer: &Layer| values(&layer.level(Level::mip(3)).unwrap(), "R");
    assert!(
        last(&mip).into_iter().eq(last(&layer("mip-down")).into_iter().map(|value| 2.0 * value))
    );

    let samples = ["R", "G", "B", "A", "Z"].into_iter().zip([1f32, 0.0, 0.0, 0.5, 3.0]);
    let channels = samples.map(|(name, value)| Channel::new(name, 2, 1, vec![value; 2]).unwrap());
    let deep = Image::from(DeepLayer::new(Rect::from_size(1, 3), &[0, 2, 0], channels).unwrap());
    let new = deep.convert_colour(&aces).unwrap();
    assert!(
        image_bytes(&new) == image_bytes(&streamed([deep], |plan, _| plan.convert_colour(&aces)))
    );
    let green = new.deep_layer(0).unwrap().slice_at::<f32>("G", 0, 1).unwrap();
    assert!(green.len() == 2 && (f64::from(green[1]) - PUBLISHED[0].1[1][0]).abs() < 1e-5);

    let sun = labelled(
        painted(Rect::from_size(1, 1), &["R", "G", "B"], |_, _, _| f32::INFINITY),
        "colorInteropID",
        "lin_ap1_scene",
    );
    let sun = sun.convert(SampleType::F16).unwrap().convert_colour(&to("rec709")).unwrap();
    assert_eq!(pixel(&sun, 0, 0), [f32::INFINITY; 3]);
}

#[test]
fn colours_that_a_pattern_leaves_out_are_not_said_to_be_in_the_new_space() {
    let old = noisy(Rect::from_size(2, 2), &["R", "G", "B", "key.R", "key.G", "key.B"], 1);
    let only_the_picture = to("acescg").channels(["R", "G", "B"]);
    let new = converted(&old, &only_the_picture);
    assert_eq!(new.header().meaning("key.R").unwrap().role(), Role::Data);

    let new = streamed([old.split_groups()], |plan, _| plan.convert_colour(&only_the_picture));
    let spaces = [0, 1].map(|part| new.parts()[part].header().colour_space().to_string());
    assert_eq!(spaces, ["lin_ap1_scene", "lin_rec709_scene"]);

    let brighter = converted(&old, &to("rec709").exposure(1.0).channels(["R", "G", "B"]));
    assert_eq!(brighter.header().meaning("key.R").unwrap().role(), Role::Colour);
}

#[test]
fn one_primary_of_three_is_not_converted_alone() {
    let to_aces = ColourConversion::to("acescg".parse().unwrap());
    let layer = noisy(Rect::from_size(2, 2), &["R", "G", "B", "mask.R"], 1);
    let red_alone = layer.convert_colour(&to_aces.clone().channels(["R"]));
    assert_fails(red_alone, ARGUMENT, &["not three primaries"]);
    let converted = layer.convert_colour(&to_aces).unwrap();
    assert_eq!(values(&converted, "mask.R"), values(&layer, "mask.R"));
}

#[test]
fn what_else_tells_of_the_old_space_goes_with_that() {
    let layer = noisy(Rect::from_size(2, 2), &["R", "G", "B"], 1);
    let layer = labelled(layer, "oiio:ColorSpace", "lin_rec709");
    let layer = labelled(layer, "adoptedNeutral", [0.3f32, 0.3]);
    for (space, stays) in [("rec709", true), ("acescg", false)] {
        let converted =
            layer.convert_colour(&ColourConversion::to(space.parse().unwrap())).unwrap();
        let has = |name| converted.header().get(name).is_some();
        assert_eq!(["oiio:ColorSpace", "adoptedNeutral"].map(has), [stays; 2]);
    }
}
