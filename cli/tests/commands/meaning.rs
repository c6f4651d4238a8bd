//! What the command says and keeps of the meaning of channels.

use exrkit::{Role, SampleType, f16};
use serde_json::json;

use crate::shell::{Shell, channels};

#[test]
fn convert_warns_of_overflow_clamps_if_asked_and_spares_ids() {
    let shell = Shell::new();
    for (flag, far, word) in [("", f16::INFINITY, "--clamp"), (" --clamp", f16::MAX, "clamped")] {
        let line = format!("convert stereo-parts.exr out.exr --type f16 --strict{flag}");
        shell.run(&line, 0, &["warning", "ViewLayer.Depth.Z", "65504", word]);
        let image = shell.image("out.exr");
        assert_eq!(image.layer(2).unwrap().plane::<f16>("ViewLayer.Depth.Z").unwrap()[(0, 0)], far);
        assert_eq!(image.parts()[5..7], shell.image("stereo-parts.exr").parts()[5..7]);
    }
}

#[test]
fn an_automatic_crop_that_cuts_nothing_names_the_cause_and_the_remedy() {
    let shell = Shell::new();
    shell.run(
        "crop stereo-parts.exr out.exr --auto --strict",
        0,
        &["ViewLayer.Depth.Z", "--by @alpha crops"],
    );
    let output =
        shell.command("crop stereo-parts.exr out.exr --auto --by @alpha").output().unwrap();
    assert!(output.stderr.is_empty() && shell.layer("out.exr").height() < 32);
}

#[test]
fn info_shows_roles_and_attr_overrides_them() {
    let shell = Shell::new();
    shell.run("info stereo-parts.exr", 0, &["a g (f32) coverage, b r (f32) id"]);
    let report: serde_json::Value =
        shell.run("info --json stereo-parts.exr", 0, &[]).parse().unwrap();
    let facts = |part: usize| {
        ["role", "view", "colour_space"]
            .map(|key| report["parts"][part]["channels"][0][key].clone())
    };
    assert_eq!(facts(8), [json!("colour"), json!("right"), json!("lin_ap1_scene")]);
    assert_eq!(facts(2), [json!("depth"), json!("left"), json!(null)]);

    let marked = shell.make("attr stereo-parts.exr out.exr --role *.Diffuse.*=ID");
    assert_eq!(marked.parts()[1].header().meanings()[0].role(), Role::Id);
    let halves = shell.make("convert out.exr out.exr --part 1 --type f16");
    assert_eq!(channels(&halves)[0].sample_type(), SampleType::F32);
    shell.run("attr scene-zip.exr out.exr --role R=red", 2, &["vector"]);
    shell.run("attr scene-zip.exr out.exr --role Q=data", 1, &["A, B, G, R"]);
    shell.run(
        "attr stereo-parts.exr out.exr --set chromaticities=1,0,0,1,0,0,0.3,0.3",
        0,
        &["supersedes"],
    );
}

#[test]
fn a_merge_labels_a_part_of_another_space_and_names_one_whose_name_is_empty() {
    let shell = Shell::new();
    shell.run("attr scene-zip.exr aces.exr --set colorInteropID=lin_ap1_scene --set name=", 0, &[]);
    shell.run(
        "parts merge aces.exr scene-piz.exr -o out.exr --strict",
        0,
        &["warning", "lin_rec709_scene"],
    );
    let merged = shell.image("out.exr");
    assert_eq!(merged.parts()[0].header().name().unwrap(), "aces");
    assert_eq!(merged.parts()[1].header().get("colorInteropID"), Some("lin_rec709_scene".into()));
}
