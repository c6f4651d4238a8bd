//! Several steps in one pass, and types and codecs by pattern.

use std::fs;

use exrkit::{Compression, Image, SampleType};

use crate::shell::Shell;

fn codecs(image: &Image) -> String {
    let of_part = |part: &exrkit::Part| {
        format!("{}={}", part.header().name().unwrap(), part.header().compression())
    };
    image.parts().iter().map(of_part).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_chain_writes_what_its_commands_do_one_after_another() {
    let shell = Shell::new();
    let steps = [
        ("crop", "--auto --by @alpha"),
        ("channels", "--rename 'ViewLayer.*=*'"),
        ("resize", "--scale 0.5"),
        ("colour", "--to acescg"),
        ("parts split", "--by group"),
        ("attr", "--set owner=me"),
        ("convert", "--type f32 --type @colour=f16 --compression zip --compression @colour=dwaa"),
    ];
    shell.copy("passes.exr", "steps.exr");
    for (command, flags) in steps {
        shell.run(&format!("{command} steps.exr steps.exr {flags}"), 0, &[]);
    }
    let chained = steps.map(|(command, flags)| format!("{command} {flags}")).join(" + ");
    let image = shell.make(&format!("chain passes.exr out.exr {chained}"));
    shell.run("diff steps.exr out.exr", 0, &[]);
    assert_eq!(
        codecs(&image),
        "Combined=dwaa CryptoObject00=zip Depth=zip Diffuse=dwaa Normal=zip Specular=dwaa"
    );
    let type_of = |name: &str| image.layer_named(name).unwrap().channels()[0].sample_type();
    assert_eq!(["Diffuse", "Normal"].map(type_of), [SampleType::F16, SampleType::F32]);
}

#[test]
fn the_later_setting_wins_and_the_earlier_loses_nothing() {
    let shell = Shell::new();
    let lossy = "convert --type f16 --compression b44";
    let image = shell.make(&format!(
        "chain multi-part.exr out.exr {lossy} + convert --type Z=f32 --compression rle"
    ));
    assert_eq!(codecs(&image), "depth=rle rgba=rle");
    shell.run("diff multi-part.exr out.exr", 0, &[]);

    // A codec that an earlier step has named is not taken for one that the file happened to have.
    let merged = shell
        .make("chain multi-part.exr out.exr convert --compression b44 + parts merge --by group");
    assert_eq!(merged.parts()[0].header().compression(), Compression::B44);
    let matte =
        shell.make("chain passes.exr out.exr convert --compression piz + matte --name bunny");
    assert_eq!(matte.parts()[0].header().compression(), Compression::Piz);
}

#[test]
fn a_pattern_never_brings_a_lossy_codec_to_other_channels() {
    let shell = Shell::new();
    shell.run(
        "convert passes.exr out.exr --compression @colour=pxr24",
        0,
        &["keeps zip", "parts split"],
    );
    shell.run("diff passes.exr out.exr", 0, &[]);
    // DWA keeps data exact by itself.
    let image = shell.make("convert passes.exr out.exr --compression @colour=dwaa");
    assert_eq!(image.parts()[0].header().compression(), Compression::Dwaa);
    shell.run(
        "convert passes.exr out.exr --compression @colour=dwaa,@ids=zip",
        0,
        &["no part gets dwaa"],
    );
    shell.run("convert passes.exr out.exr --type @ids=f16", 1, &["only ids"]);
    shell.run(
        "convert passes.exr out.exr --type Diffuse=f32",
        1,
        &[r#"did you mean "ViewLayer.Diffuse"?"#],
    );
}

#[test]
fn a_wrong_step_is_named_by_its_position_and_nothing_is_touched() {
    let shell = Shell::new();
    fs::write(shell.path("out.exr"), "old").unwrap();
    for (steps, status, words) in [
        ("crop --auto + resiz", 2, ["step 2", "resize"]),
        ("crop --auto + flatten + resize --scal 2", 2, ["step 3", "--scale"]),
        ("crop --auto + + flatten", 2, ["step 2", "empty"]),
        ("flatten + info", 2, ["step 2", "no step"]),
        ("preview + flatten", 2, ["step 1", "last"]),
        ("flatten + parts split", 2, ["step 2", "{part}"]),
        ("crop --auto --strict + flatten --recover", 2, ["--strict", "--recover"]),
        ("crop --auto + channels --keep Q", 1, ["step 2 (channels)", "matches no channel"]),
    ] {
        shell.run(&format!("chain scene-zip.exr out.exr {steps}"), status, &words);
        shell.run(
            &format!("chain scene-zip.exr new/out.exr --create-dirs {steps}"),
            status,
            &words,
        );
    }
    assert_eq!(fs::read(shell.path("out.exr")).unwrap(), b"old");
    assert!(!shell.path("new").exists());
}

#[test]
fn common_flags_count_wherever_they_stand() {
    let shell = Shell::new();
    let limits = "--limit parts=9 crop --auto --limit dimension=64 + flatten --limit channels=9";
    shell.run(&format!("chain scene-zip.exr out.exr {limits}"), 1, &["96", "64"]);
    shell.run("chain scene-zip.exr a/out.exr crop --auto + attr --set x=+ --create-dirs", 0, &[]);
    assert_eq!(shell.layer("a/out.exr").header().get("x"), Some("+".into()));
    shell.run("chain a b crop --help", 0, &["--threshold"]);
    shell.run("completions bash", 0, &["chain,resize"]);
}

#[test]
fn a_chain_takes_more_inputs_and_may_end_in_a_preview_or_in_a_file_per_part() {
    let shell = Shell::new();
    shell.run("convert scene-zip.exr back.exr --flip horizontal", 0, &[]);
    shell.run("over scene-zip.exr back.exr --out both.exr", 0, &[]);
    shell.run("preview both.exr apart.png --size 40", 0, &[]);
    shell.run("chain scene-zip.exr chained.png over back.exr + preview --size 40", 0, &[]);
    assert_eq!(shell.png("chained.png"), shell.png("apart.png"));
    shell.run("chain multi-part.exr parts/{part}.png --create-dirs parts split + preview", 0, &[]);
    assert_eq!(shell.list("parts"), "depth.png rgba.png");
}
