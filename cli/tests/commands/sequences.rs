//! Finding frames, and running a command for all of them.

use std::fs;

use exrkit::{Rect, Value};

use crate::shell::{Shell, layer_of, values};

/// Frames 1001 to 1003 and 1005 in `take#2`. In each, one pixel holds the last digit of its number, and lies that far
/// to the right.
fn with_frames() -> Shell {
    let shell = Shell::new();
    for digit in [1, 2, 3, 5] {
        let layer = layer_of(Rect::from_size(8, 4), "Y", |_, x, y| {
            if (x, y) == (digit, 2) { digit as f32 } else { 0.0 }
        });
        shell.save(&format!("take#2/shot.100{digit}.exr"), layer);
    }
    shell
}

fn digit_in(shell: &Shell, name: &str) -> f32 {
    values(&shell.layer(name), "Y").iter().sum()
}

#[test]
fn a_pattern_in_any_spelling_or_a_folder_finds_the_frames_on_disk() {
    let shell = with_frames();
    fs::write(shell.path("take#2/.tmp1001.exr"), "left by a crash").unwrap();
    let inputs =
        ["shot.####.exr", "shot.%04d.exr", "shot.@@@@.exr", "shot.$F4.exr", "shot.#.exr", ""];
    for (index, input) in inputs.iter().enumerate() {
        shell.run(
            &format!("convert take#2/{input} {index}/a.$F5.exr --create-dirs"),
            0,
            &["has no frame 1004"],
        );
        assert_eq!(
            shell.list(&index.to_string()),
            "a.01001.exr a.01002.exr a.01003.exr a.01005.exr"
        );
        assert_eq!(digit_in(&shell, &format!("{index}/a.01005.exr")), 5.0);
    }
    shell.run("convert take#2 some/ --frames 1002:1003 --create-dirs", 0, &[]);
    assert_eq!(shell.list("some"), "shot.1002.exr shot.1003.exr");
    shell.run("convert some each/####/beauty.exr --create-dirs", 0, &[]);
    assert_eq!(shell.run("check each/####/beauty.exr", 0, &[]).lines().count(), 2);

    shell.run("convert take#2/shot.#####.exr a.####.exr", 1, &["has 4 digits"]);
    shell.run("convert take#2/other.####.exr a.####.exr", 1, &["no frame"]);
    shell.run("convert take#2 take#2/all.exr", 2, &["each frame"]);
    shell.run("convert take#2 take#3/all.exr --create-dirs", 2, &["each frame"]);
    shell.run("convert take#2 absent/", 1, &["--create-dirs"]);
    // One `#` would find only those frames of this sequence that need no padding.
    shell.copy("take#2/shot.1001.exr", "take#2/shot.0999.exr");
    shell.run("check take#2/shot.#.exr", 1, &["shot.0999.exr has 4 digits"]);
    shell.copy("take#2/shot.1001.exr", "take#2/shot.7.exr");
    shell.run("info take#2/shot.####.exr", 0, &["leaves files out", "shot.7.exr"]);
}

#[test]
fn a_path_that_exists_is_literal_unless_frames_are_given() {
    let shell = with_frames();
    for name in ["a.##.exr", "b.@@.exr"] {
        shell.copy("take#2/shot.1005.exr", name);
    }
    shell.copy("take#2/shot.1001.exr", "a.01.exr");
    shell.succeed("convert a.##.exr out.exr");
    assert_eq!(digit_in(&shell, "out.exr"), 5.0);
    shell.run("over a.##.exr b.@@.exr --add --out out.#.exr --frames 1", 0, &[]);
    assert_eq!(digit_in(&shell, "out.1.exr"), 6.0);
}

#[test]
fn a_folder_of_several_things_is_written_to_a_folder_and_compared_name_by_name() {
    let shell = with_frames();
    shell.copy("scene-zip.exr", "take#2/still.exr");
    shell.run("convert take#2 a.####.exr", 2, &["2 inputs", "still.exr"]);
    shell.run("convert take#2 copy/ --create-dirs --compression piz", 0, &[]);
    assert_eq!(
        shell
            .run_with_slashes("diff take#2 copy", 0, &["copy/still.exr are equal"])
            .matches("are equal")
            .count(),
        5
    );
    fs::rename(shell.path("copy/still.exr"), shell.path("copy/other.exr")).unwrap();
    shell.run_with_slashes("diff take#2 copy", 2, &["copy/still.exr", "take#2/other.exr"]);
}

#[test]
fn frames_that_run_at_once_are_reported_in_order_under_any_budget() {
    let shell = Shell::new();
    for frame in 1..=30 {
        shell.copy(
            if frame % 3 == 1 { "passes.exr" } else { "scene-zip.exr" },
            &format!("s/{frame}.exr"),
        );
    }
    let expected: String = (1..=30).map(|frame| format!("s/{frame}.exr: ok\n")).collect();
    for flags in [
        "--threads 1",
        "--threads 8",
        "--threads 8 --limit memory=1M",
        "--threads 8 --limit memory=70M",
    ] {
        assert_eq!(shell.run_with_slashes(&format!("check s {flags}"), 0, &[]), expected);
    }
    let by_frame = shell.run_with_slashes("check s/#.exr scene-zip.exr --frames 2,1", 0, &[]);
    assert_eq!(by_frame, "s/2.exr: ok\nscene-zip.exr: ok\ns/1.exr: ok\nscene-zip.exr: ok\n");
}

/// The second frame is a pipe that is filled first, so one frame after another would wait for ever.
/// `mkfifo` is Unix's.
#[cfg(unix)]
#[test]
fn two_frames_do_run_at_once() {
    let shell = Shell::new();
    let pipes = ["p.1.exr", "p.2.exr"].map(|name| shell.path(name));
    assert!(std::process::Command::new("mkfifo").args(&pipes).status().unwrap().success());
    let file = fs::read(shell.path("scene-zip.exr")).unwrap();
    let writer = std::thread::spawn(move || {
        pipes.iter().rev().for_each(|pipe| fs::write(pipe, &file).unwrap())
    });
    assert_eq!(shell.run("check p.#.exr --threads 2", 0, &[]), "p.1.exr: ok\np.2.exr: ok\n");
    writer.join().unwrap();
}

#[test]
fn a_rerun_skips_what_is_done_and_makes_the_rest() {
    let shell = with_frames();
    shell.copy("scene-zip.exr", "out/shot.1001.exr");
    fs::write(shell.path("out/shot.1002.exr"), "").unwrap();
    shell.run("convert take#2 out --skip-existing", 0, &[]);
    assert_eq!(shell.image("out/shot.1001.exr"), shell.image("scene-zip.exr"));
    assert_eq!(
        ["out/shot.1002.exr", "out/shot.1005.exr"].map(|name| digit_in(&shell, name)),
        [2.0, 5.0]
    );
    shell.run("convert out out --skip-existing", 1, &["is the input too"]);

    shell.copy("scene-zip.exr", "parts/depth.exr");
    shell.run("parts split multi-part.exr parts/{part}.exr --skip-existing", 0, &[]);
    assert_eq!(
        (shell.image("parts/depth.exr"), &shell.list("parts")[..]),
        (shell.image("scene-zip.exr"), "depth.exr rgba.exr")
    );
}

#[test]
fn numbers_and_time_codes_count_on_across_gaps_and_across_machines() {
    let shell = with_frames();
    let stamp = "attr --set framesPerSecond=23.976 --timecode-start";
    shell.run(
        &format!("chain take#2 all/s.##.exr --create-dirs --renumber 1 {stamp} 01:00:00:22"),
        0,
        &[],
    );
    assert_eq!(shell.list("all"), "s.01.exr s.02.exr s.03.exr s.05.exr");
    assert_eq!(digit_in(&shell, "all/s.05.exr"), 5.0);
    let Some(Value::TimeCode(code)) = shell.layer("all/s.05.exr").header().get("timeCode") else {
        panic!()
    };
    assert_eq!(code.to_bits(), (0x0100_0102, 0));
    for frames in ["1003,1005", "1001-1002"] {
        let anchored = format!("--renumber 1001=1 {stamp} 1001=01:00:00:22");
        shell.run(
            &format!("chain take#2 farm/s.##.exr --create-dirs --frames {frames} {anchored}"),
            0,
            &[],
        );
    }
    shell.run("diff all farm", 0, &[]);

    let files = "take#2/shot.1002.exr take#2/shot.1005.exr";
    shell.run(&format!("{stamp} 01:00:00:22 --in-place {files}"), 2, &["1001="]);
    shell.run(&format!("{stamp} 1001=01:00:00:22 --in-place {files}"), 0, &[]);
    shell.run("diff take#2/shot.1005.exr all/s.05.exr", 0, &[]);
    shell.run(
        &format!("{stamp} 1001=01:00:00:22 scene-zip.exr out.exr"),
        1,
        &["no frame in its name"],
    );

    shell.run("attr take#2 all --timecode-start 01:00:00:00", 1, &["framesPerSecond=24"]);
    for flags in ["", "--frames 1001", "--skip-existing"] {
        shell.run(
            &format!("convert take#2 take#2/../take#2/shot.####.exr --renumber 1002 {flags}"),
            2,
            &["--renumber would replace", "shot.1002.exr"],
        );
    }
    shell.run("convert scene-zip.exr out.exr --renumber 1", 2, &["needs a sequence"]);
}

#[test]
fn one_crop_holds_the_content_of_every_frame() {
    let shell = with_frames();
    shell.save("take#2/shot.1006.exr", layer_of(Rect::new(6, 0, 1, 1), "Y", |_, _, _| 0.0));
    let line =
        "chain take#2 out/ --create-dirs convert --translate 10,0 + crop --auto --per-sequence";
    shell.run(line, 0, &["--rect 11,2,5,1 --pad"]);
    for (name, expected) in [("1002", [0.0, 2.0, 0.0, 0.0, 0.0]), ("1006", [0.0; 5])] {
        let layer = shell.layer(&format!("out/shot.{name}.exr"));
        assert_eq!((layer.rect(), values(&layer, "Y")), (Rect::new(11, 2, 5, 1), expected.into()));
    }
    assert_eq!(
        shell
            .make("crop take#2/shot.1002.exr out.exr --auto --per-sequence")
            .layer(0)
            .unwrap()
            .rect(),
        Rect::new(2, 2, 1, 1)
    );
}

#[test]
fn info_sums_a_sequence_up() {
    let shell = with_frames();
    shell.copy("scene-zip.exr", "take#2/shot.1006.exr");
    let words = [
        "take#2/shot.####.exr",
        "1001-1003,1005-1006 (5, ",
        "missing         1004",
        "1 (f32): Y",
        "1006: the display window is 96 x 64",
    ];
    assert_eq!(shell.run_with_slashes("info take#2", 0, &words).lines().count(), 8);
    assert_eq!(shell.run("info take#2 --json", 0, &[]).lines().count(), 5);
    fs::write(shell.path("take#2/shot.1002.exr"), "broken").unwrap();
    shell.run("info take#2/shot.####.exr", 1, &["unreadable      1002"]);
}

#[test]
fn a_frame_that_is_cut_short_fails_the_shared_crop_with_its_own_error() {
    let shell = with_frames();
    let whole = fs::read(shell.path("take#2/shot.1005.exr")).unwrap();
    fs::write(shell.path("take#2/shot.1005.exr"), &whole[..whole.len() - 3]).unwrap();
    shell.run(
        "crop take#2 out/ --create-dirs --auto --per-sequence",
        1,
        &["--rect 1,2,3,1", "frame 1005", "chunk 0"],
    );
    assert_eq!(shell.list("out"), "shot.1001.exr shot.1002.exr shot.1003.exr");
}

#[test]
fn a_note_tells_of_sequences_that_count_from_different_frames() {
    let shell = Shell::new();
    for name in ["beauty.1001.exr", "beauty.1002.exr", "depth.1002.sxr"] {
        shell.copy("scene-zip.exr", &format!("in/{name}"));
    }
    let line = |start| {
        format!(
            "chain in out/ --create-dirs --renumber {start}1 \
             attr --set framesPerSecond=24 --timecode-start {start}01:00:00:00"
        )
    };
    let quiet = shell.command(&line("1001=")).output().unwrap();
    assert_eq!((quiet.status.code(), &quiet.stderr[..]), (Some(0), &b""[..]));
    assert_eq!(shell.list("out"), "beauty.0001.exr beauty.0002.exr depth.0002.sxr");
    let notes = ["--renumber", "--timecode-start"]
        .map(|flag| format!("put 1001= in front of the value of {flag}"));
    shell.run(&line(""), 0, &["depth.####.sxr counts from frame 1002", &notes[0], &notes[1]]);
}
