//! Reading, copying and removing attributes, and values as people type them.

use exrkit::{Image, Value};

use crate::shell::Shell;

fn names(image: &Image) -> Vec<String> {
    image.parts()[0].header().attributes().map(|attribute| attribute.name().to_string()).collect()
}

#[test]
fn get_prints_just_the_value() {
    let shell = Shell::new();
    let set = "--set framesPerSecond=23.976 --set captureRate=12.5 --set oiio:ColorSpace=srgb --set chromaticities=acescg";
    shell.run(&format!("attr multi-part.exr a.exr {set}"), 0, &[]);
    shell.run("attr a.exr a.exr --part rgba --set 'comments=\x1b[2J'", 0, &[]);
    for (name, expected) in [
        ("framesPerSecond", "24000/1001"),
        ("captureRate", "25/2"),
        ("oiio:ColorSpace", "srgb"),
        ("chromaticities", "0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767"),
        ("comments", r"\u{1b}[2J"),
        ("dataWindow --part 1", "20, 10, 72, 46"),
    ] {
        assert_eq!(shell.run(&format!("attr a.exr --get {name}"), 0, &[]), format!("{expected}\n"));
    }
    let out = shell.run(
        "attr --get compression scene-zip.exr absent.exr scene-piz.exr",
        1,
        &["absent.exr"],
    );
    assert_eq!(out, "scene-zip.exr: zip\nscene-piz.exr: piz\n");
    assert_eq!(shell.run("attr a.exr --get fps", 1, &["no attribute"]), "");
    shell.run("attr a.exr --get framerPerSecond", 1, &[r#"did you mean "framesPerSecond"?"#]);
    shell.run("attr a.exr --get owner --set owner=me", 2, &["--get"]);
}

#[test]
fn copying_takes_what_tells_of_the_shot_and_not_what_describes_the_pixels() {
    let shell = Shell::new();
    let camera = "1,0,0,0,0,1,0,0,0,0,1,0,0,0,5,1";
    let set = format!(
        "--set owner=me --set worldToCamera={camera} --set take:int=3 --set colorInteropID=lin_ap1_scene --set oiio:SHA-1=0"
    );
    shell.run(&format!("attr passes.exr plate.exr {set}"), 0, &[]);
    let own = names(&shell.image("scene-zip.exr"));
    let new_names = |flags: &str| {
        let mut all = names(
            &shell.make(&format!("attr scene-zip.exr out.exr --copy-from plate.exr {flags}")),
        );
        all.retain(|name| !own.contains(name));
        all.join(" ")
    };
    assert_eq!(new_names(""), "owner worldToCamera take");
    assert_eq!(shell.layer("out.exr").header().get("take"), Some(Value::Int(3)));
    assert_eq!(shell.layer("out.exr").channels(), shell.layer("scene-zip.exr").channels());
    assert_eq!(new_names("--copy 'w*,colorInteropID'"), "worldToCamera colorInteropID");
    assert_eq!(new_names("--remove 'w*' --set more=1"), "owner take more");
    shell.run(
        "attr scene-zip.exr out.exr --copy-from plate.exr --copy onwer",
        1,
        &["plate.exr", r#""owner""#],
    );
    shell.run("attr scene-zip.exr out.exr --copy-from plate.exr --copy dataWindow", 1, &["layout"]);
}

#[test]
fn wildcards_leave_what_a_part_needs_and_many_files_change_in_place() {
    let shell = Shell::new();
    let original = shell.image("multi-part.exr");
    shell.copy("scene-zip.exr", "s/a.1.exr");
    shell.copy("scene-zip.exr", "s/a.2.exr");
    shell.run(
        "attr --in-place multi-part.exr make.py s --set 'a*=1' --set ab=2 --set b=3",
        1,
        &["make.py"],
    );
    assert_eq!(shell.run_with_slashes("attr s --get b", 0, &[]), "s/a.1.exr: 3\ns/a.2.exr: 3\n");
    // A name that exists is meant as it stands.
    assert!(
        names(&shell.make("attr multi-part.exr out.exr --remove 'a*'"))
            .ends_with(&["ab".into(), "b".into()])
    );
    assert_eq!(shell.make("attr multi-part.exr out.exr --remove '*'"), original);
    assert_eq!(shell.make("attr multi-part.exr out.exr --remove 'a*,ab,b'"), original);
    shell.run("attr multi-part.exr out.exr --remove 'z*'", 0, &["no attribute"]);
    shell.run("attr multi-part.exr out.exr --remove AB", 0, &[r#"did you mean "ab""#]);
    shell.succeed("parts merge stereo-parts.exr --by group --out views.exr");
    assert!(
        names(&shell.make("attr views.exr out.exr --remove '*'")).contains(&"multiView".into())
    );
    shell.run("attr a.exr b.exr c.exr --set a=b", 2, &["--in-place"]);
    shell.run("attr --in-place - --set a=b", 2, &["standard input"]);
}

#[test]
fn a_manifest_of_a_megabyte_does_not_flood_info() {
    let shell = Shell::new();
    let mut layer = shell.layer("passes.exr");
    let entries: Vec<_> =
        (0..40_000).map(|index| format!(r#""object{index:08}":"{index:08x}""#)).collect();
    layer
        .header_mut()
        .set("cryptomatte/3ae39a5/manifest", format!("{{{}}}", entries.join(",")))
        .unwrap();
    shell.save("big.exr", layer);
    assert!(shell.run("info big.exr", 0, &["… (1120001 bytes)"]).len() < 2000);
    shell.run(
        "matte big.exr out.exr --name objcet00012345",
        1,
        &[r#"did you mean "object00012345""#],
    );
}

#[test]
fn a_part_copies_from_its_namesake_whether_it_is_given_by_name_or_by_index() {
    let shell = Shell::new();
    shell.succeed("attr multi-part.exr source.exr --part rgba --set owner=namesake");
    for part in ["rgba", "1"] {
        let image = shell
            .make(&format!("attr multi-part.exr out.exr --part {part} --copy-from source.exr"));
        assert_eq!(image.parts()[1].header().get("owner"), Some("namesake".into()));
    }
}
