//! Splitting and merging.

use std::fs;

use exrkit::Compression;

use crate::shell::{Shell, channels};

#[test]
fn parts_split_and_merge_by_part_and_by_group() {
    let (shell, passes) = (Shell::new(), Shell::new().layer("passes.exr"));
    shell.run("parts split multi-part.exr p.{part}.exr", 0, &[]);
    assert_eq!(
        shell.make("parts merge p.depth.exr p.rgba.exr --out out.exr"),
        shell.image("multi-part.exr")
    );
    shell.run("parts split passes.exr {group}.exr --by group", 0, &[]);
    assert_eq!(
        shell.layer("ViewLayer.Normal.exr").channels(),
        passes.select(["*Normal*"]).unwrap().channels()
    );
    assert_eq!(shell.make("parts split passes.exr out.exr --by group").parts().len(), 6);
    assert_eq!(
        shell.make("parts merge out.exr --out out.exr --by group").layer(0).unwrap().channels(),
        passes.channels()
    );
    shell.run("parts split multi-part.exr out.exr", 2, &["{part}"]);
    shell.run("parts merge passes.exr scene-zip.exr --out out.exr", 1, &["displayWindow"]);
}

#[test]
fn merging_takes_its_output_from_a_flag_and_names_parts_after_their_files() {
    let shell = Shell::new();
    for name in ["shot.a.0007.exr", "shot.b_2.exr", "c_07.exr"] {
        fs::copy(shell.path("scene-zip.exr"), shell.path(name)).unwrap();
    }
    shell.run("parts merge shot.a.0007.exr shot.b_2.exr", 2, &["--out"]);
    shell.run("parts merge shot.a.0007.exr shot.b_2.exr c_##.exr -o '#.exr' --frames 7", 0, &[]);
    let merged = shell.image("7.exr");
    let names = merged.parts().iter().map(|part| part.header().name().unwrap());
    assert_eq!(names.collect::<Vec<_>>(), ["shot.a", "shot.b_2", "c"]);
}

#[test]
fn merging_into_one_part_loses_nothing_and_mislabels_nothing() {
    let shell = Shell::new();
    shell.run("parts merge scene-dwaa.exr scene-zip.exr -o out.exr --by group", 0, &["is zip"]);
    let exact = shell.layer("out.exr").select(["scene-zip"]).unwrap().rename([("scene-zip", "")]);
    assert_eq!(exact.unwrap().channels(), shell.layer("scene-zip.exr").channels());
    let piz = shell.make("parts merge scene-dwaa.exr -o out.exr --by group --compression piz");
    assert_eq!(piz.parts()[0].header().compression(), Compression::Piz);

    shell.run("parts merge passes.exr scene-zip.exr -o out.exr --by group", 1, &["displayWindow"]);
    for view in ["left", "right"] {
        shell.run(&format!("attr scene-zip.exr {view}.exr --set view={view}"), 0, &[]);
    }
    let stereo = shell.make("parts merge left.exr right.exr -o out.exr --by group");
    let names = channels(&stereo).iter().map(|channel| channel.name().to_string());
    assert_eq!(names.collect::<Vec<_>>().join(" "), "A B G R right.A right.B right.G right.R");
    shell.run("attr left.exr left.exr --set chromaticities=1,0,0,1,0,0,0.3,0.3", 0, &[]);
    shell.run("parts merge scene-zip.exr left.exr -o out.exr --by group", 1, &["chromaticities"]);
}

/// `mkfifo` is Unix's.
#[cfg(unix)]
#[test]
fn groups_go_to_named_pipes_that_are_read_in_turn() {
    let shell = Shell::new();
    let pipes = ["ViewLayer.Combined", "ViewLayer.Diffuse"]
        .map(|group| shell.path(&format!("{group}.exr")));
    assert!(std::process::Command::new("mkfifo").args(&pipes).status().unwrap().success());
    let mut child = shell.command("parts split passes.exr {group}.exr --by group").spawn().unwrap();
    for pipe in pipes {
        let image = exrkit::Image::read(std::fs::read(&pipe).unwrap()).unwrap();
        assert_eq!(
            image.parts()[0].header().name().unwrap(),
            pipe.file_stem().unwrap().to_str().unwrap()
        );
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_note_tells_when_a_files_name_makes_data_of_its_colours() {
    let shell = Shell::new();
    shell.copy("scene-zip.exr", "forest_mist.exr");
    let note = "the part \"forest_mist\" is taken for depth";
    shell.run("parts merge scene-zip.exr forest_mist.exr -o out.exr", 0, &[note, "--role"]);
}
