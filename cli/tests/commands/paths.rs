//! Outputs, sequences and pipes, which all commands treat alike.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use exrkit::Image;

use crate::shell::Shell;

#[test]
fn a_failure_leaves_the_output_and_wrong_usage_is_status_2() {
    let shell = Shell::new();
    fs::write(shell.path("out.exr"), "old").unwrap();
    shell.run("convert scene-zip.exr out.exr --compression zstd:30", 2, &["1 to 22"]);
    shell.run("convert scene-zip.exr out.exr --compression lzw", 2, &["none, rle"]);
    shell.run("convert scene-zip.exr out.exr --tiles 0x4", 2, &["above 0"]);
    shell.run("convert multi-part.exr out.exr --part beauty", 1, &["depth", "rgba"]);
    shell.run("convert luminance-chroma.exr out.exr --tiles 8x8", 1, &["subsampled"]);
    shell.run("convert deep-zips.exr out.exr --compression piz", 1, &["none, rle, zips, zstd"]);
    shell.run("convert deep-zips.exr out.exr --mipmap", 1, &["deep"]);
    shell.run("convert scene-zip.exr out.exr --limit dimension=64", 1, &["96", "64"]);
    shell.run("convert absent.exr out.exr", 1, &["absent.exr"]);
    assert_eq!(fs::read(shell.path("out.exr")).unwrap(), b"old");
}

#[test]
fn an_output_whose_name_promises_something_else_is_refused() {
    let shell = Shell::new();
    shell.run("preview scene-zip.exr scene-zip.exr", 2, &["writes .png"]);
    shell.run("diff scene-zip.exr scene-piz.exr --out d.JPG", 2, &["writes .png"]);
    shell.run("convert scene-zip.exr out.png", 2, &["writes .exr"]);
    shell.run("convert scene-zip.exr out.####.exr", 2, &["--frames"]);
    shell.run("convert scene-zip.exr take#2.tx", 0, &[]);
    assert_eq!(shell.image("take#2.tx"), shell.image("scene-zip.exr"));
}

#[test]
fn a_bad_frame_is_reported_and_the_rest_go_on() {
    let shell = Shell::new();
    for (frame, name) in [(9, "scene-zip.exr"), (10, "make.py"), (11, "mixed-zip.exr")] {
        fs::copy(shell.path(name), shell.path(&format!("shot.{frame:04}.exr"))).unwrap();
    }
    shell.run(
        "convert shot.####.exr out.%02d.exr --frames 9-11 --compression rle",
        1,
        &["frame 10", "shot.0010.exr"],
    );
    assert_eq!(shell.layer("out.09.exr").channels(), shell.layer("scene-zip.exr").channels());
    assert_eq!(shell.layer("out.11.exr").channels(), shell.layer("mixed-zip.exr").channels());
    shell.run("check shot.####.exr --frames 9-11x2", 0, &["shot.0011.exr: ok"]);
    shell.run("convert shot.####.exr out.exr --frames 9-11", 2, &["each frame"]);
    shell.run("check shot.####.exr", 1, &["shot.0009.exr: ok", "shot.0010.exr: FAILED"]);
}

#[test]
fn a_dash_is_standard_input_or_output_and_a_closed_one_is_an_error() {
    let shell = Shell::new();
    let spawn = |line| {
        shell
            .command(line)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let file = fs::read(shell.path("scene-piz.exr")).unwrap();
    let mut child = spawn("crop - - --auto");
    child.stdin.take().unwrap().write_all(&file).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.stderr.is_empty());
    assert_eq!(
        Some(Image::read(output.stdout).unwrap()),
        Image::read(&file).unwrap().auto_crop(&[], Default::default()).unwrap()
    );
    for line in ["convert - -", "info -"] {
        let mut child = spawn(line);
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(&file).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8(output.stderr).unwrap().to_lowercase().contains("pipe"),
            "{line}"
        );
    }
    shell.run("diff - -", 2, &["once"]);
}

#[test]
fn a_killed_process_leaves_the_old_output() {
    let shell = Shell::new();
    fs::write(shell.path("out.exr"), "old").unwrap();
    let count = || fs::read_dir(shell.0.path()).unwrap().count();
    let (before, mut child) =
        (count(), shell.command("convert - out.exr").stdin(Stdio::piped()).spawn().unwrap());
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&fs::read(shell.path("scene-zip.exr")).unwrap()[..6000])
        .unwrap();
    while count() == before && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!((fs::read(shell.path("out.exr")).unwrap(), count()), (b"old".to_vec(), before + 1));
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded_in_paths_and_not_in_the_values_of_flags() {
    let shell = Shell::new();
    assert_eq!(shell.run("check deep-z*.exr", 0, &[]), "deep-zips.exr: ok\ndeep-zstd.exr: ok\n");
    assert_eq!(shell.make("channels scene-zip.exr out.exr --keep *"), shell.image("scene-zip.exr"));
}
