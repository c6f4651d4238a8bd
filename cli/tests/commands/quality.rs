//! `check --content`, and what `diff` tells a program.

use std::fs;

use exrkit::Rect;
use serde_json::json;

use crate::shell::{Shell, json_lines, layer_of};

#[test]
fn each_frame_gets_a_line_with_its_problems() {
    let shell = Shell::new();
    let window = Rect::from_size(4, 4);
    let with = |letters, odd_one: usize, odd: f32| {
        layer_of(window, letters, move |at, x, _| if (at, x) == (odd_one, 1) { odd } else { 0.5 })
    };
    let frames = [
        // The odd one comes first, so that the first is not taken for the usual.
        (layer_of(Rect::from_size(4, 5), "RGBZ", |_, _, _| 0.5), json!(["differs"])),
        (with("RGBZ", 0, 0.0), json!([])),
        (layer_of(window, "RGBZ", |at, _, _| [0.0, -1.0, 0.0, 7.0][at]), json!(["black"])),
        (with("RGBZ", 3, f32::NAN), json!(["nan"])),
        (with("RGBZ", 1, f32::NEG_INFINITY), json!(["infinite"])),
        (with("RGBZ", 3, f32::INFINITY), json!([])),
        (with("RGB", 0, f32::NAN), json!(["nan", "differs"])),
    ];
    let mut expected = Vec::new();
    for (frame, (layer, problems)) in frames.into_iter().enumerate() {
        shell.save(&format!("s/a.{frame}.exr"), layer);
        expected.push(problems);
    }
    shell.run("convert s/a.1.exr s/a.7.exr --type R=f16", 0, &[]);
    let whole = fs::read(shell.path("s/a.1.exr")).unwrap();
    fs::write(shell.path("s/a.9.exr"), &whole[..whole.len() - 3]).unwrap();
    expected.extend([json!(["differs"]), json!(["missing"]), json!(["unreadable"])]);

    let lines = json_lines(&shell.run_with_slashes("check s --content --json", 1, &[]));
    assert_eq!(lines.iter().map(|line| line["problems"].clone()).collect::<Vec<_>>(), expected);
    assert_eq!(
        lines[3],
        json!({"file": "s/a.3.exr", "frame": 3, "problems": ["nan"], "details": ["NaN in Z (4)"]})
    );
    shell.run(
        "check s --content",
        1,
        &[
            "a.1.exr: ok",
            "it lacks Z",
            "R is f16, not f32",
            "a.2.exr: FAILED: the picture is black",
        ],
    );
    shell.run("check s --frames 0-7", 0, &[]);
    shell.run("check s --content --frames 1,5", 0, &[]);
}

#[test]
fn data_alone_is_not_black_and_real_files_pass() {
    let shell = Shell::new();
    shell.save("depth.exr", layer_of(Rect::from_size(2, 2), "Z", |_, _, _| 0.0));
    shell.run("check --content depth.exr passes.exr luminance-chroma.exr deep-zips.exr mip-up.exr stereo-parts.exr", 0, &[]);
}

#[test]
fn diff_counts_pixels_and_allows_a_share_of_them() {
    let shell = Shell::new();
    let window = Rect::from_size(10, 10);
    shell.save("a.exr", layer_of(window, "RGBZ", |_, _, _| 0.0));
    // Two pixels differ in red, and one of those and another in depth.
    let differs = |at, x, y| y == 0 && matches!((at, x), (0, 0 | 1) | (3, 1 | 2));
    shell.save(
        "b.exr",
        layer_of(window, "RGBZ", |at, x, y| if differs(at, x, y) { 0.5 } else { 0.0 }),
    );
    let report = json_lines(&shell.run("diff a.exr b.exr --json", 1, &[])).remove(0);
    assert_eq!((&report["equal"], &report["differing_share"]), (&json!(false), &json!(0.03)));
    let psnr = |samples: f64| 10.0 * (samples / (2.0 * 0.25)).log10();
    assert!((report["colour_psnr"].as_f64().unwrap() - psnr(300.0)).abs() < 1e-9);
    let [blue, _, red, _] = &report["channels"].as_array().unwrap()[..] else { panic!() };
    assert!((red["psnr"].as_f64().unwrap() - psnr(100.0)).abs() < 1e-9);
    assert_eq!((&red["differing"], &blue["psnr"]), (&json!(2), &json!("inf")));

    shell.run("diff a.exr b.exr --allow 3%", 0, &["3.0000% beyond", "PSNR 23.0 dB"]);
    shell.run("diff a.exr b.exr --allow 2.9%", 1, &[]);
    shell.run("diff a.exr scene-zip.exr --allow 100%", 1, &["only the first"]);
    shell.run("diff a.exr b.exr --allow 0.03", 2, &["share or a percentage"]);
    assert!(json_lines(&shell.run("diff a.exr absent.exr --json", 2, &[]))[0]["error"].is_string());
}

#[test]
fn channels_match_across_parts_and_views() {
    let shell = Shell::new();
    for (name, change) in
        [("passes.exr", "parts split --by group"), ("stereo-parts.exr", "parts merge --by group")]
    {
        shell.run(&format!("chain {name} out.exr {change}"), 0, &[]);
        shell.run(&format!("diff {name} out.exr --pixels-only"), 1, &["parts against"]);
        shell.run(&format!("diff {name} out.exr --match channels"), 0, &[]);
        shell.run("colour out.exr out.exr --exposure 0.01", 0, &[]);
        shell.run(
            &format!("diff out.exr {name} --match channels --pixels-only --out d.png"),
            1,
            &["Combined"],
        );
        assert!(shell.png("d.png").2.contains(&255));
    }
    // A part's name stands for a group, and the order of the parts does not count.
    shell.run("colour scene-zip.exr bright.exr --exposure 1", 0, &[]);
    shell.run("parts merge scene-zip.exr bright.exr --out a.exr", 0, &[]);
    shell.run("parts merge bright.exr scene-zip.exr --out b.exr", 0, &[]);
    shell.run("parts merge b.exr --by group --out c.exr", 0, &[]);
    for other in ["b.exr", "c.exr"] {
        shell.run(&format!("diff a.exr {other} --match channels --pixels-only"), 0, &[]);
    }
    shell.run(
        "diff a.exr bright.exr --match channels --pixels-only",
        1,
        &["only the first has channel"],
    );
}

#[test]
fn equal_bytes_do_not_hide_damage_or_a_change_in_the_last_chunk() {
    let shell = Shell::new();
    let mut file = fs::read(shell.path("scene-zip.exr")).unwrap();
    *file.last_mut().unwrap() ^= 1;
    fs::write(shell.path("bad.exr"), file).unwrap();
    shell.run("diff bad.exr bad.exr", 2, &["chunk 3"]);
    let mut file = fs::read(shell.path("scene-none.exr")).unwrap();
    *file.last_mut().unwrap() ^= 0x3C;
    fs::write(shell.path("last.exr"), file).unwrap();
    shell.run("diff scene-none.exr last.exr", 1, &["1 of 6144"]);
}
