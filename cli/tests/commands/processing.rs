//! The commands over the library's processing, on pixels whose results can be worked out by hand.

use std::fs;

use exrkit::{EnvironmentMap, Rect, SampleType};

use crate::shell::{Shell, assert_close, layer_of, values};

#[test]
fn resize_takes_a_scale_a_size_or_a_box() {
    let shell = Shell::new();
    shell.save("in.exr", layer_of(Rect::from_size(4, 2), "RGBZ", |_, x, y| (x + 4 * y) as f32));
    for how in ["--scale 0.5", "--scale 50%", "--size 2x1", "--fit 2"] {
        shell.succeed(&format!("resize in.exr out.exr {how} --filter box"));
        let small = shell.layer("out.exr");
        assert_eq!(values(&small, "R"), [2.5, 4.5], "{how}");
        assert!(values(&small, "Z").iter().all(|depth| depth.fract() == 0.0));
    }
    shell.succeed("resize in.exr out.exr --scale 1/2 --filter box --channels Z");
    assert_eq!(values(&shell.layer("out.exr"), "Z"), [2.5, 4.5]);
    shell.run("resize in.exr out.exr --scale 0", 2, &["above 0"]);
    shell.run("resize in.exr out.exr --scale 2 --filter cubic", 2, &["lanczos3"]);
    shell.run("resize in.exr out.exr --scale 1000 --limit memory=1.5M", 1, &["1572864"]);
}

#[test]
fn colour_converts_from_the_label_or_from_what_it_is_told() {
    let shell = Shell::new();
    shell.save(
        "in.exr",
        layer_of(Rect::from_size(1, 1), "RGBZ", |at, _, _| [1.0, 0.0, 0.0, 5.0][at]),
    );
    let pixel = || ["R", "G", "B", "Z"].map(|name| values(&shell.layer("out.exr"), name)[0]);
    // The first column of the matrix that the ACES specification gives.
    shell.succeed("color in.exr out.exr --to acescg");
    assert_close(&pixel(), &[0.6131, 0.0702, 0.0206, 5.0], 1e-4);
    assert_eq!(shell.layer("out.exr").header().get("colorInteropID"), Some("lin_ap1_scene".into()));
    shell.succeed("colour out.exr out.exr --exposure 1");
    assert_close(&pixel(), &[1.2262, 0.1404, 0.0412, 5.0], 1e-4);
    shell.succeed("colour in.exr out.exr --from acescg --to acescg --exposure -1");
    assert_eq!(pixel(), [0.5, 0.0, 0.0, 5.0]);
    shell.run("convert in.exr out.exr --from acescg", 1, &["--from does nothing"]);
    shell.run("colour in.exr out.exr --to aces3", 2, &["acescg"]);
}

#[test]
fn over_covers_or_adds() {
    let shell = Shell::new();
    shell.save(
        "front.exr",
        layer_of(Rect::from_size(2, 1), "RGBA", |at, x, _| [0.25, 0.0, 0.0, 0.5][at] * x as f32),
    );
    shell.save("back.exr", layer_of(Rect::from_size(2, 1), "RGBA", |_, _, _| 1.0));
    shell.succeed("over front.exr back.exr --out out.exr");
    assert_eq!(values(&shell.layer("out.exr"), "R"), [1.0, 0.75]);
    shell.succeed("over front.exr back.exr --add -o out.exr");
    assert_eq!(values(&shell.layer("out.exr"), "R"), [1.0, 1.25]);
    shell.run("over front.exr back.exr out.exr", 2, &["--out"]);
}

#[test]
fn repair_says_what_it_replaced() {
    let shell = Shell::new();
    let samples = [0.5, f32::NAN, 0.5, f32::INFINITY, 0.5, 0.5, -2.0];
    shell.save("in.exr", layer_of(Rect::from_size(7, 1), "Y", |_, x, _| samples[x]));
    shell.run("repair in.exr out.exr", 0, &["1 NaN and 1 infinite"]);
    assert_eq!(values(&shell.layer("out.exr"), "Y"), [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, -2.0]);
    shell.succeed("repair in.exr out.exr --value 9 --min -1 --max 4");
    assert_eq!(values(&shell.layer("out.exr"), "Y"), [0.5, 4.0, 0.5, 4.0, 0.5, 0.5, -1.0]);
    shell.run("repair in.exr out.exr --min 1 --max 0", 2, &["above"]);
}

#[test]
fn texture_makes_levels_and_keeps_a_sun_finite() {
    let shell = Shell::new();
    shell.save(
        "sky.exr",
        layer_of(Rect::from_size(16, 8), "RGB", |_, x, y| if (x, y) == (5, 3) { 1e6 } else { 1.0 }),
    );
    shell.run("texture sky.exr out.exr --envmap latlong --type f16 --tiles 4", 0, &["65504"]);
    let sky = shell.layer("out.exr");
    assert_eq!(
        (sky.header().levels().len(), sky.channels()[0].sample_type()),
        (5, SampleType::F16)
    );
    assert_eq!(sky.header().get("wrapmodes"), Some("periodic,clamp".into()));
    assert_eq!(values(&sky, "R")[3 * 16 + 5], 65504.0);

    shell.succeed("texture out.exr out.exr --remap cube");
    let cube = shell.layer("out.exr");
    assert_eq!(
        (cube.rect(), cube.header().get("envmap")),
        (Rect::from_size(4, 24), Some(EnvironmentMap::Cube.into()))
    );
    shell.succeed("texture sky.exr out.exr --ripmap --wrap mirror,black");
    let rip = shell.layer("out.exr");
    assert_eq!(
        (rip.header().levels().len(), rip.header().get("wrapmodes")),
        (20, Some("mirror,black".into()))
    );
    shell.run("texture sky.exr out.exr --remap cube", 1, &["--envmap"]);
}

#[test]
fn matte_lists_and_sums_coverage_also_with_a_sidecar() {
    let shell = Shell::new();
    let passes = shell.layer("passes.exr");
    let [ids, shares, more_ids, more_shares] =
        ["R", "G", "B", "A"].map(|name| values(&passes, &format!("CryptoObject00.{name}")));
    let of_bunny = |id: f32, share: f32| if id.to_bits() == 0x1385_1A76 { share } else { 0.0 };
    let expected: Vec<f32> = (0..ids.len())
        .map(|at| of_bunny(ids[at], shares[at]) + of_bunny(more_ids[at], more_shares[at]))
        .collect();
    assert_eq!(shell.run("matte passes.exr --list", 0, &[]), "CryptoObject\n  bunny\n  default\n");
    shell.succeed("matte passes.exr out.exr --name 'bun*' --cryptomatte object");
    assert_eq!(values(&shell.layer("out.exr"), "A"), expected);
    let covered = expected.iter().position(|&share| share == 1.0).unwrap();
    shell.run(
        &format!("matte passes.exr --at {},{}", covered % 288, covered / 288),
        0,
        &["bunny: 100.0%"],
    );

    let key = "cryptomatte/3ae39a5";
    shell.run(
        &format!(
            "attr passes.exr side.exr --remove {key}/manifest --set {key}/manif_file=side.json"
        ),
        0,
        &[],
    );
    shell.run("matte side.exr out.exr --name bunny", 0, &["warning", "side.json"]);
    fs::write(shell.path("side.json"), r#"{"hare": "13851a76"}"#).unwrap();
    shell.succeed("matte side.exr out.exr --name 'h*'");
    assert_eq!(values(&shell.layer("out.exr"), "A"), expected);

    shell.run("matte passes.exr out.exr --name hare", 1, &["bunny, default"]);
    shell.run("matte passes.exr out.exr", 2, &["--name"]);
    shell.run("matte passes.exr --list --cryptomatte asset", 1, &["CryptoObject"]);
    shell.run("matte scene-zip.exr --list", 1, &["no Cryptomatte"]);
}

#[test]
fn pixels_are_flipped_then_turned_then_moved_and_a_crop_may_cut() {
    let shell = Shell::new();
    shell.save("in.exr", layer_of(Rect::from_size(3, 2), "Y", |_, x, y| (x + 3 * y) as f32));
    for (flags, window, expected) in [
        ("--flip horizontal", Rect::from_size(3, 2), [2, 1, 0, 5, 4, 3]),
        ("--flip v", Rect::from_size(3, 2), [3, 4, 5, 0, 1, 2]),
        ("--turn 90", Rect::from_size(2, 3), [3, 0, 4, 1, 5, 2]),
        (
            "--translate -1,4 --turn -90 --flip horizontal",
            Rect::new(-1, 4, 2, 3),
            [0, 3, 1, 4, 2, 5],
        ),
    ] {
        shell.succeed(&format!("convert in.exr out.exr {flags}"));
        let layer = shell.layer("out.exr");
        assert_eq!(
            (layer.rect(), values(&layer, "Y")),
            (window, expected.map(|value| value as f32).into()),
            "{flags}"
        );
    }
    shell.succeed("crop in.exr out.exr --rect 2x1+1+1 --cut");
    let cut = shell.layer("out.exr");
    assert_eq!(
        (cut.header().display_window(), values(&cut, "Y")),
        (Rect::new(1, 1, 2, 1), vec![4.0, 5.0])
    );
    shell.run("convert in.exr out.exr --turn 45", 2, &["90, 180 or 270"]);
}

#[test]
fn part_changes_one_part_or_takes_only_that() {
    let shell = Shell::new();
    let original = shell.image("multi-part.exr");
    for edit in
        ["crop --rect 30,20,8,8", "channels --drop A", "colour --exposure 1", "repair --max 0.1"]
    {
        let image = shell
            .make(&format!("chain multi-part.exr out.exr {edit} --part rgba --compression rle"));
        assert!(
            image.parts()[0] == original.parts()[0] && image.parts()[1] != original.parts()[1],
            "{edit}"
        );
    }
    for edit in ["resize --scale 2", "texture", "over scene-zip.exr", "parts split --by group"] {
        let image = shell.make(&format!("chain multi-part.exr out.exr {edit} --part 1"));
        assert_eq!(
            (image.parts().len(), image.layer(0).unwrap().channels().len()),
            (1, 4),
            "{edit}"
        );
    }
    assert!(!shell.run("info multi-part.exr --part rgba", 0, &["part 1"]).contains("depth"));
    shell.run("preview multi-part.exr a.png --part 0", 0, &[]);
    shell.run("preview multi-part.exr b.png --group Z", 0, &[]);
    assert_eq!(shell.png("a.png"), shell.png("b.png"));
    shell.run("colour multi-part.exr out.exr --exposure 1", 0, &[]);
    shell.run("diff multi-part.exr out.exr --part depth --pixels-only", 0, &[]);
    shell.run("diff multi-part.exr out.exr --part rgba --pixels-only", 1, &[]);
}
