//! The commands that show what is in files.

use std::fs;

use exrkit::{Reader, Rect};
use serde_json::json;

use crate::shell::Shell;

#[test]
fn info_summarises_and_goes_on_after_a_bad_file() {
    let shell = Shell::new();
    shell.run(
        "info passes.exr mip-up.exr",
        0,
        &["288 x 192", "ViewLayer.Normal: X Y Z (f16)", "zip", "mip levels rounded up"],
    );
    shell.run("info --stats deep-zips.exr", 0, &["deep scan lines", "id (u32): min 7, max 10"]);
    shell.run("info make.py scene-piz.exr", 1, &["make.py: not an OpenEXR file", "piz"]);
    shell.run("info", 2, &["FILE"]);
}

#[test]
fn info_prints_a_line_of_json_per_file() {
    let out = Shell::new().run("info --json --stats mixed-zip.exr absent.exr", 1, &[]);
    let [good, bad] =
        &out.lines().map(|line| line.parse().unwrap()).collect::<Vec<serde_json::Value>>()[..]
    else {
        panic!()
    };
    let part = &good["parts"][0];
    assert_eq!(part["data_window"], json!({ "x": -7, "y": 11, "width": 53, "height": 37 }));
    assert_eq!(
        part["tiles"],
        json!({ "width": 32, "height": 24, "level_mode": "one", "rounding": "down" })
    );
    assert_eq!(
        [&part["compression"], &part["raw_bytes"], &part["deep"]],
        [&json!("zip"), &json!(53 * 37 * 24), &json!(false)]
    );
    assert_eq!(
        [&part["channels"][0]["type"], &part["channels"][0]["stats"]["max"]],
        [&json!("f16"), &json!(1.0)]
    );
    let aspect = json!({ "name": "pixelAspectRatio", "type": "float", "bytes": 4, "value": 1.0 });
    assert!(part["attributes"].as_array().unwrap().contains(&aspect));
    assert!(bad["file"] == "absent.exr" && bad["error"].is_string());
}

#[test]
fn text_from_a_file_stays_text_and_stays_in_the_folder() {
    let shell = Shell::new();
    shell.hostile();
    for line in ["info hostile.exr", "info --stats hostile.exr", "info --json hostile.exr"] {
        let out = shell.run(line, 0, &[r"xE9"]);
        assert!(out.chars().all(|c| c == '\n' || !(c.is_control() || c == '\u{202e}')), "{out:?}");
    }
    fs::create_dir(shell.path("out")).unwrap();
    shell.run("parts split hostile.exr out/{part}", 0, &[]);
    let mut made: Vec<_> =
        fs::read_dir(shell.path("out")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    made.sort();
    let dots = if cfg!(windows) { "_._" } else { "_." };
    assert_eq!(made, ["A", dots, "_._.._up", "_root", "a_4"]);
}

#[test]
fn a_cut_file_fails_its_check_and_can_be_recovered() {
    let shell = Shell::new();
    fs::write(shell.path("cut.exr"), &fs::read(shell.path("scene-zip.exr")).unwrap()[..8000])
        .unwrap();
    assert_eq!(
        shell.run("check scene-zip.exr deep-tiles.exr", 0, &[]),
        "scene-zip.exr: ok\ndeep-tiles.exr: ok\n"
    );
    shell.run("check cut.exr mip-up.exr", 1, &["cut.exr: FAILED: part 0, chunk", "mip-up.exr: ok"]);
    shell.run("info cut.exr", 0, &["warning: cut.exr: part 0, chunk"]);
    shell.run("info --json cut.exr", 0, &[r#""warnings":["cut.exr: part 0, chunk"#]);
    shell.run("info --strict cut.exr", 1, &["error: cut.exr"]);
    shell.run("check cut.exr --recover", 1, &["missing"]);
    shell.run("convert cut.exr out.exr", 1, &["--recover"]);
    shell.run(
        "convert cut.exr out.exr --recover",
        0,
        &["warning", "missing in 96 x 32 at (0, 32)"],
    );
    let (scene, top) = (shell.layer("scene-zip.exr"), Rect::from_size(96, 32));
    assert_eq!(shell.layer("out.exr"), scene.crop(top).unwrap().reframe(scene.rect()).unwrap());
}

#[test]
fn preview_writes_a_png_of_the_display_window() {
    let shell = Shell::new();
    shell.run("preview passes.exr a.png --size 144 --exposure -1", 0, &[]);
    let expected =
        Reader::open(shell.path("passes.exr")).unwrap().picture().preview(144, -1.0).unwrap();
    assert_eq!(
        shell.png("a.png"),
        (144, 96, expected.pixels().iter().flat_map(|pixel| &pixel[..3]).copied().collect())
    );
    // The lamp in the corner is brighter than white.
    let lamp = |flags| {
        shell.run(&format!("preview passes.exr a.png{flags}"), 0, &[]);
        shell.png("a.png").2[(46 * 288 + 225) * 3]
    };
    assert_eq!(lamp(""), 255);
    assert!((225..255).contains(&lamp(" --tone-curve")));
    shell.run("preview passes.exr a.png --group ViewLayer.Combined.A", 0, &[]);
    assert_eq!(shell.png("a.png").2[(90 * 288 + 130) * 3..][..3], [255; 3]);
    shell.run("preview passes.exr a.png --sheet", 0, &[]);
    let (width, height, pixels) = shell.png("a.png");
    assert!((width, height) == (896, 656) && pixels[..24 * 896 * 3].contains(&235));
    shell.run("preview passes.exr a.png --group nothing", 1, &["ViewLayer.Depth"]);
}

#[test]
fn diff_exits_as_diff_does() {
    let shell = Shell::new();
    shell.run("diff scene-zip.exr scene-piz.exr", 0, &["storage: compression", "are equal"]);
    shell.run("diff deep-zips.exr deep-tiles.exr", 0, &[]);
    shell.run("diff scene-zip.exr scene-dwaa.exr --out d.png", 1, &["channel R: max", "differ"]);
    let (width, _, pixels) = shell.png("d.png");
    assert_eq!((width, pixels[0], pixels.iter().max()), (96, 0, Some(&255)));
    shell.run("diff scene-zip.exr scene-dwaa.exr --tolerance 0.5", 0, &[]);
    let _ = shell.make("attr scene-zip.exr out.exr --set owner=me");
    shell.run("diff scene-zip.exr out.exr", 1, &["owner: absent against me"]);
    shell.run("diff scene-zip.exr out.exr --pixels-only", 0, &[]);
    shell.run(
        "diff scene-zip.exr mixed-zip.exr --tolerance inf",
        1,
        &["only the second has channel \"Z\""],
    );
    shell.run("diff scene-zip.exr absent.exr", 2, &["absent.exr"]);
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let shell = Shell::new();
    for command in [
        "info",
        "chain",
        "convert",
        "crop",
        "resize",
        "colour",
        "over",
        "repair",
        "texture",
        "matte",
        "flatten",
        "channels",
        "attr",
        "parts split",
        "parts merge",
        "preview",
        "diff",
        "check",
    ] {
        shell.run(&format!("{command} --help"), 0, &[&format!("  exrkit {command} ")]);
    }
    shell.run("completions bash", 0, &["--unpremultiply"]);
}
