//! Previews show the picture.

use super::*;

fn shown(image: impl Into<Image>, size: usize) -> Vec<[u8; 4]> {
    Reader::open(encode(image)).unwrap().picture().preview(size, 0.0).unwrap().pixels().to_vec()
}

fn painted(names: &[&str], size: usize, value: impl Fn(usize, usize, usize) -> f32) -> Layer {
    let channels = names.iter().enumerate().map(|(nth, &name)| {
        let samples = (0..size * size).map(|at| value(nth, at % size, at / size));
        Channel::new(name, size, size, samples.collect()).unwrap()
    });
    Layer::new(Rect::from_size(size, size), channels).unwrap()
}

#[test]
fn the_main_picture_is_the_beauty_wherever_it_stands() {
    let part = |names, name: &str, view: &str| {
        floats(names, &[("name", name.into()), ("view", view.into())])
    };
    let cases = [
        [part("G,R", "diffuse-left", "left"), part("G,R", "Layer.Combined-left", "left")],
        [part("G,R", "diffuse.main", "main"), part("G,R", "rgba.main", "main")],
        [part("G,R", "diffuse_color", ""), part("L.Combined.G,L.Combined.R", "L.Combined", "")],
        [part("G,R", "diffuse", "up"), part("G,R", "beauty_down", "down")],
        [part("G,R", "normal", ""), part("V", "render", "")],
        [part("G,R", "diffuse", ""), part("A,G,R", "shot", "")],
    ];
    for (nth, parts) in cases.into_iter().enumerate() {
        assert_eq!(
            Reader::open(encode(Image::from_iter(parts))).unwrap().picture().part(),
            1,
            "case {nth}"
        );
    }
    let backwards: Image = render().into_parts().into_iter().rev().collect();
    let reader = Reader::open(encode(backwards)).unwrap();
    assert_eq!(reader.picture().header().name().unwrap(), "ViewLayer.Combined-right");
    let reader = Reader::open(encode(render().merge_parts().unwrap())).unwrap();
    assert_eq!(reader.picture_named("ViewLayer.Depth").unwrap().name(), "ViewLayer.Depth.left");
}

#[test]
fn a_lone_v_is_grey_and_ids_alone_are_ids() {
    assert_eq!(shown(painted(&["V"], 1, |_, _, _| 0.18), 9), [[118, 118, 118, 255]]);
    for (at, kind) in [(4, PictureKind::Vector), (5, PictureKind::Ids), (6, PictureKind::Ids)] {
        assert_eq!(
            Reader::open(encode(render().parts()[at].clone())).unwrap().picture().kind(),
            kind
        );
    }
}

#[test]
fn white_goes_to_white_and_a_curve_is_not_applied_twice() {
    let colour = |rgb: [f32; 3], label: (&str, Value)| {
        shown(labelled(painted(&["R", "G", "B"], 1, |nth, _, _| rgb[nth]), &[label]), 9)[0]
    };
    assert_eq!(colour([0.18; 3], ("chromaticities", AP1.into())), [118, 118, 118, 255]);
    // Rec. 709's red at 0.18, by the published Bradford matrix to ACEScg.
    let red = [0.613_097, 0.070_194, 0.020_616].map(|part| part * 0.18);
    assert_eq!(colour(red, ("colorInteropID", "lin_ap1_scene".into())), [118, 0, 0, 255]);
    assert_eq!(
        colour([0.2, 0.4, 0.8], ("colorInteropID", "srgb_rec709_scene".into())),
        [51, 102, 204, 255]
    );
    assert_eq!(
        colour([0.18f32.powf(1.0 / 2.2); 3], ("colorInteropID", "g22_rec709_scene".into()))[0],
        118
    );

    let reader = Reader::open(fixture("stereo-parts")).unwrap();
    let inheriting = reader.picture_named("ViewLayer.Diffuse").unwrap().preview(99, 0.0).unwrap();
    let declaring = labelled(render().layer(1).unwrap().clone(), &[("chromaticities", AP1.into())]);
    assert_eq!(inheriting.pixels(), shown(declaring, 99));
}

#[test]
fn depth_is_shaded_between_its_objects_before_it_is_averaged() {
    // On the left, 40 columns go from 10 to 11. Then comes one that a filter may have blended.
    let ramp = |x: usize| 10.0 + x as f32 / 39.0;
    for (background, blended) in [
        (1e10, 1e10),
        (65504.0, 65504.0),
        (f32::INFINITY, f32::NAN),
        (1000.0, 400.0),
        (1e10, 5e8),
        (0.0, 0.0),
    ] {
        let depth = painted(&["Z"], 64, |_, x, _| match x {
            ..40 => ramp(x),
            40 => blended,
            _ => background,
        });
        let (full, half) = (shown(depth.clone(), 64), shown(depth, 32));
        assert_eq!([0, 13, 39].map(|x| full[x][0]), [0, 85, 255], "{background}");
        assert_eq!(
            [half[0][0], half[31][0]],
            [3, if background == 0.0 { 0 } else { 255 }],
            "{background}"
        );
    }
    let edge = painted(&["Z"], 4, |_, x, _| [10.0, 1e10, 11.0, 10.0][x]);
    assert_eq!(shown(edge, 2)[0][0], 128);
    let far = painted(&["Z"], 3, |_, x, _| [7e4, 8e4, 9e4][x]);
    assert!(shown(far, 3)[..3].iter().map(|pixel| pixel[0]).eq([0, 128, 255]));
}

#[test]
fn a_constant_stays_that_constant_at_every_size() {
    for (names, value, expected) in
        [(&["R", "G", "B"][..], 0.18, 118), (&["Z"], 0.4, 102), (&["N.X", "N.Y", "N.Z"], 0.2, 51)]
    {
        let file = encode(painted(names, 301, |_, _, _| value));
        let reader = Reader::open(&file).unwrap();
        for size in [1, 2, 7, 100, 299, 301] {
            let preview = reader.picture().preview(size, 0.0).unwrap();
            assert!(
                preview.pixels().iter().all(|pixel| pixel[..3] == [expected; 3]),
                "{names:?} at {size}"
            );
        }
    }
}

#[test]
fn data_that_is_too_large_to_keep_is_read_twice_to_the_same_effect_and_never_exposed() {
    let file = encode(painted(&["Z"], 200, |_, x, y| (1 + x * y) as f32));
    let mut limits = Limits::default();
    limits.memory = 200_000;
    let tight = ReadOptions::new().limits(limits).bytes_in_flight(1);
    let preview = |options, exposure| {
        Reader::open_with(&file, options).unwrap().picture().preview(30, exposure).unwrap()
    };
    assert_eq!(preview(&tight, 2.0), preview(&ReadOptions::new(), 0.0));
}

#[test]
fn the_main_picture_is_the_part_whose_name_says_so_most() {
    let from_best = ["part7", "Combined", "main", "beauty_denoised", "glow"];
    for pair in from_best.windows(2) {
        let part = |name: &str| floats("B,G,R", &[("name", name.into())]);
        let reader =
            Reader::open(encode(Image::from_iter([part(pair[1]), part(pair[0])]))).unwrap();
        assert_eq!(reader.picture().part(), 1, "{pair:?}");
    }
}
