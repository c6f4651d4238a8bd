//! One image over another, and adding.

use super::*;

/// A render whose alpha is clear, partial and opaque in turn.
fn render(window: Rect, names: &[&str], seed: u64) -> Layer {
    let value = |at: usize, x, y| match names[at].ends_with('A') {
        true => (2.0 * noise(seed, at, x, y) - 0.5).clamp(0.0, 1.0),
        false => noise(seed, at, x, y),
    };
    framed(painted(window, names, value), Rect::from_size(20, 20))
}

fn constant(names: &[&str], values: &[f32]) -> Layer {
    painted(Rect::from_size(1, 1), names, |at, _, _| values[at])
}

fn first_pixel(layer: &Layer, names: &[&str]) -> Vec<f32> {
    names.iter().map(|name| values(layer, name)[0]).collect()
}

const PASSES: [&str; 7] = ["beauty.R", "beauty.A", "diffuse.R", "glow.R", "glow.A", "Z", "index"];

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn passes_are_blended_and_data_is_picked_in_any_windows_and_parts(
        windows in [windows(), windows()], seed: u64, adds: bool, split: [bool; 2],
    ) {
        let [front, back] = [0, 1].map(|side| render(windows[side], &PASSES, seed ^ side as u64));
        let mut output = front.clone();
        let result = match adds {
            true => front.add_into(&back, &[], &mut output).and_then(|()| front.add(&back, &[]))?,
            false => front.over_into(&back, &[], &mut output).and_then(|()| front.over(&back, &[]))?,
        };
        prop_assert!(output == result);
        prop_assert_eq!(result.rect(), windows[0].union(windows[1]));
        for name in PASSES {
            let (above, below) = (sampler(&front, name), sampler(&back, name));
            let alpha = sampler(&front, if name.starts_with("glow") { "glow.A" } else { "beauty.A" });
            let has_back = |x, y| windows[1].offset_at(x, y).is_some();
            assert_close(&result, name, 1e-6, |x, y| match name.contains('.') {
                true => above(x, y) + below(x, y) * if adds { 1.0 } else { 1.0 - alpha(x, y) },
                false if alpha(x, y) > 0.0 || !has_back(x, y) => above(x, y),
                false => below(x, y),
            });
        }

        let stored = |layer: &Layer, split| if split { layer.split_groups() } else { layer.clone().into() };
        // Beside other parts, channels without a group go by their part's name unless they are the picture.
        let grouped = |layer: &Layer| layer.rename([("", "data")]).unwrap();
        let images = [stored(&grouped(&front), split[0]), stored(&grouped(&back), split[1])];
        let in_memory = if adds { images[0].add(&images[1], &[]) } else { images[0].over(&images[1], &[]) }?;
        let from_files = streamed(images, |plan, back| if adds { plan.add(&back[0], &[]) } else { plan.over(&back[0], &[]) });
        prop_assert!(image_bytes(&in_memory) == image_bytes(&from_files));
        prop_assert!(from_files.merge_parts()?.into_channels() == grouped(&result).into_channels());
    }
}

#[test]
fn a_layer_without_alpha_is_opaque() {
    let plate = constant(&["R"], &[0.25]);
    let mut element = painted(Rect::from_size(2, 1), &["red", "alpha"], |_, _, _| 0.5);
    assert_eq!(values(&element.over(&plate, &[]).unwrap(), "alpha"), [1.0, 0.5]);
    assert_eq!(values(&element.over(&plate, &[]).unwrap(), "red"), [0.625, 0.5]);
    element = element.rename([("red", "R"), ("alpha", "A")]).unwrap();
    let covered = plate.over(&element, &[]).unwrap();
    assert_eq!([values(&covered, "R"), values(&covered, "A")], [[0.25, 0.5], [1.0, 0.5]]);
    assert_eq!(values(&plate.add(&element, &[]).unwrap(), "A"), [0.5, 0.5]);

    // The alpha of some other pass is not that of the picture.
    let masked = constant(&["R", "mask.A"], &[0.25, 0.0]);
    assert_eq!(values(&masked.over(&element, &[]).unwrap(), "R"), [0.25, 0.5]);
}

#[test]
fn what_only_one_side_has_is_kept_but_held_out() {
    let front = constant(&["R", "A", "spec.R"], &[0.5, 0.5, 0.25]);
    let back = constant(&["R", "A", "fog.R", "Z", "index"], &[1.0, 1.0, 1.0, 9.0, 7.0]);
    let names = ["R", "A", "spec.R", "fog.R", "Z", "index"];
    let expected = [1.0, 1.0, 0.25, 0.5, 9.0, 0.0];
    assert_eq!(first_pixel(&front.over(&back, &[]).unwrap(), &names), expected);
    let parts = Image::from(front.clone()).over(&back.split_groups(), &[]).unwrap();
    assert_eq!(
        first_pixel(&Image::read(encode(parts)).unwrap().merge_parts().unwrap(), &names),
        expected
    );
    assert_eq!(first_pixel(&front.over(&back, &["@colour", "Z"]).unwrap(), &["Z"]), [4.5]);
}

#[test]
fn types_widen_integers_stay_exact_and_what_is_hidden_leaves_no_trace() {
    let with_id = |layer: Layer, id: u32| layer.with_constant("id", id).unwrap();
    let front = painted(Rect::from_size(2, 1), &["R", "A"], |_, x, _| x as f32)
        .convert(SampleType::F16)
        .unwrap();
    let back = painted(Rect::from_size(2, 1), &["R", "A"], |_, x, _| [1e6, f32::NAN][x as usize]);
    let both =
        with_id(front.clone(), 0xFFFF_FFFF).over(&with_id(back.clone(), 0x7F80_0001), &[]).unwrap();
    assert_eq!(both.plane::<f32>("R").unwrap().row(0), [1e6, 1.0]);
    assert_eq!(both.plane::<u32>("id").unwrap().row(0), [0x7F80_0001, 0xFFFF_FFFF]);
    let floats = back.with_constant("id", 1.0).unwrap();
    assert_fails(with_id(front, 1).over(&floats, &[]), ARGUMENT, &["\"id\"", "u32", "f32"]);
}

#[test]
fn each_view_has_its_own_alpha_and_a_back_without_views_serves_both() {
    let eyes = constant(&["R", "A", "right.R", "right.A"], &[0.25, 0.25, 0.5, 0.5]);
    let eyes = labelled(eyes, "multiView", ["left", "right"]);
    let plate = constant(&["R", "A"], &[1.0, 1.0]);
    assert_eq!(first_pixel(&eyes.over(&plate, &[]).unwrap(), &["R", "right.R"]), [1.0, 1.0]);
    let twice = Image::from(eyes.clone()).over(&eyes.split_groups(), &[]).unwrap();
    assert_eq!(first_pixel(twice.layer(0).unwrap(), &["R", "right.R"]), [0.4375, 0.75]);
    assert_fails(plate.over(&eyes, &[]), ARGUMENT, &["left, right", "none"]);
}

#[test]
fn different_spaces_or_names_are_errors_that_give_both() {
    let front = constant(&["R"], &[1.0]);
    let aces = labelled(front.clone(), "colorInteropID", "lin_ap1_scene");
    assert_fails(front.over(&aces, &[]), ARGUMENT, &["lin_rec709_scene", "lin_ap1_scene"]);
    assert_fails(front.add(&constant(&["key.R"], &[1.0]), &[]), ARGUMENT, &["has R,", "key.R"]);
    // A shared alpha does not make the colours go together.
    let clear = |name| constant(&[name, "A"], &[0.5, 0.5]);
    let other_pass = labelled(clear("key.R"), "colorInteropID", "lin_ap1_scene");
    assert_fails(
        clear("R").over(&other_pass, &[]),
        ARGUMENT,
        &["lin_rec709_scene", "lin_ap1_scene"],
    );
    assert_fails(clear("Y").over(&clear("R"), &[]), ARGUMENT, &["grey \"Y\"", "shuffle"]);
    assert_fails(clear("R").add(&clear("Y"), &[]), ARGUMENT, &["grey \"Y\"", "shuffle"]);
    let mut far = front.clone();
    far.translate(1 << 20, 1 << 20).unwrap();
    assert_fails(front.over(&far, &[]), ErrorKind::Limit, &["far apart"]);
}

#[test]
fn the_manifest_lists_the_objects_of_both() {
    let object = |name: &str, x: i32| {
        let window = Rect::new(x, 0, 1, 1);
        let mut builder = CryptomatteBuilder::new("CryptoObject", window, 2).unwrap();
        builder.push_pixel([(name, 1.0)]).unwrap();
        let picture = painted(window, &["R", "A"], |_, _, _| 1.0);
        Image::read(encode(
            picture.merge_channels_exact(&builder.finish().unwrap()).unwrap().split_groups(),
        ))
        .unwrap()
    };
    let both =
        streamed([object("cat", 0), object("mat", 1)], |plan, back| plan.over(&back[0], &[]));
    let matte = |name| {
        values(&both.matte(&Matte::find(&both.cryptomattes(), [name]).unwrap()).unwrap(), "A")
    };
    assert_eq!([matte("cat"), matte("mat")], [[1.0, 0.0], [0.0, 1.0]]);
}

#[test]
fn parts_with_plain_colours_pair_by_their_names_and_pictures_under_any() {
    let image = |parts: &[(&str, f32)]| -> Image {
        parts.iter().map(|&(name, red)| labelled(constant(&["R"], &[red]), "name", name)).collect()
    };
    let sums = |front: &[(&str, f32)], back: &[(&str, f32)]| -> Vec<f32> {
        let sum = image(front).add(&image(back), &[]).unwrap();
        sum.layers().map(|layer| values(layer, "R")[0]).collect()
    };
    let passes = [("diffuse", 1.0), ("specular", 2.0)];
    assert_eq!(sums(&passes, &[("specular", 20.0)]), [1.0, 22.0]);
    assert_eq!(sums(&passes, &[("specular", 20.0), ("diffuse", 10.0)]), [11.0, 22.0]);
    assert_eq!(sums(&[("beauty", 30.0), ("diffuse", 10.0)], &passes), [30.0, 11.0, 2.0]);
    assert_eq!(sums(&[("beauty", 30.0), ("glow", 5.0)], &[("plate", 1.0)]), [31.0, 5.0]);
    assert_eq!(sums(&[("key", 30.0)], &[("plate", 1.0)]), [31.0]);
    assert_eq!(sums(&passes, &[("emission", 10.0), ("specular", 20.0)]), [1.0, 22.0, 10.0]);
    let plate = image(&[("plate", 1.0)]);
    assert_fails(image(&passes).add(&plate, &[]), ARGUMENT, &["diffuse.R, specular.R"]);

    let reds = |sum: Result<Image>| -> Vec<f32> {
        sum.unwrap().layers().map(|layer| values(layer, "R")[0]).collect()
    };
    let named =
        |name: &str, channels: &[&str]| labelled(constant(channels, &[1.0; 2]), "name", name);
    let shot = |name| Image::from_iter([name, "diffuse"].map(|name| named(name, &["R", "A"])));
    assert_eq!(reds(shot("C").add(&shot("beauty"), &[])), [2.0, 2.0]);
    let with_grey = Image::from_iter([named("hero", &["R"]), named("shadow", &["Y"])]);
    assert_eq!(values(with_grey.add(&plate, &[]).unwrap().layer(0).unwrap(), "R"), [2.0]);

    let eye = |name, view| labelled(named(name, &["R"]), "view", view);
    let stereo =
        Image::from_iter([eye("rgba", "left"), eye("rgba_1", "right"), named("glow", &["R"])]);
    let shared = image(&[("rgba", 10.0)]);
    assert_eq!(reds(stereo.add(&shared, &[])), [11.0, 11.0, 1.0]);
    let passes = [eye("diffuse_left", "left"), eye("diffuse_right", "right")].map(Part::from);
    let shared = Image::from_iter(shared.into_parts().into_iter().chain(passes));
    assert_eq!(reds(stereo.add(&shared, &[]))[..2], [11.0, 11.0]);
}

#[test]
fn a_pass_is_covered_like_the_picture_of_its_own_view_layer() {
    let pictures = ["Sky.Combined.R", "Sky.Combined.A", "Trees.Combined.R", "Trees.Combined.A"];
    let passes = ["Sky.Diffuse.R", "Trees.Diffuse.R", "glow.R"];
    let names = [&pictures[..], &passes].concat();
    let front = constant(&names, &[1.0, 0.75, 1.0, 0.5, 2.0, 2.0, 2.0]);
    let back = constant(&names, &[10.0, 1.0, 10.0, 1.0, 20.0, 20.0, 20.0]);
    assert_eq!(first_pixel(&front.over(&back, &[]).unwrap(), &passes), [7.0, 12.0, 7.0]);
}

#[test]
fn the_alpha_of_a_view_layer_comes_before_a_plain_one() {
    let passes = ["R", "Trees.Diffuse.R", "glow.R"];
    let names = [&["A", "Trees.Combined.R", "Trees.Combined.A"], &passes[..]].concat();
    let front = constant(&names, &[0.75, 1.0, 0.5, 2.0, 2.0, 2.0]);
    let back = constant(&names, &[1.0, 10.0, 1.0, 20.0, 20.0, 20.0]);
    assert_eq!(first_pixel(&front.over(&back, &[]).unwrap(), &passes), [7.0, 12.0, 7.0]);
}

#[test]
fn a_dot_in_the_name_of_the_only_picture_with_alpha_keeps_no_pass_from_using_it() {
    let passes = ["Diffuse.R", "Image.001.R", "Specular.R"];
    let names = [&["Image.001.A"], &passes[..]].concat();
    let front = constant(&names, &[0.5, 2.0, 2.0, 2.0]);
    let back = constant(&names, &[1.0, 20.0, 20.0, 20.0]);
    assert_eq!(first_pixel(&front.over(&back, &[]).unwrap(), &passes), [12.0; 3]);
}
