//! `--limit` and `--untrusted`.

use exrkit::Rect;

use crate::shell::{Shell, layer_of};

#[test]
fn untrusted_sets_all_limits_and_a_limit_changes_one() {
    let shell = Shell::new();
    shell.save("wide.exr", layer_of(Rect::from_size(20_000, 1), "Y", |_, _, _| 1.0));
    shell.run("check scene-zip.exr --untrusted", 0, &["ok"]);
    shell.run("check wide.exr --untrusted", 1, &["the limit is 16384"]);
    shell.run("check wide.exr --limit dimension=20000 --untrusted", 0, &["ok"]);
    shell.run("resize scene-zip.exr out.exr --scale 100 --untrusted", 1, &["too large"]);
}

#[test]
fn pixels_and_output_are_bounded_in_every_format() {
    let shell = Shell::new();
    shell.succeed("preview scene-zip.exr in.png");
    for input in ["scene-zip.exr", "in.png"] {
        shell.run(
            &format!("resize {input} out.exr --scale 0.5 --limit pixels=6143"),
            1,
            &["6144 pixels"],
        );
        for job in ["convert {} out.exr", "preview {} out.png"] {
            shell.run(
                &(job.replace("{}", input) + " --limit output-bytes=1K"),
                1,
                &["bytes of output"],
            );
        }
    }
    assert!(!shell.list(".").contains("out.") && !shell.list(".").contains(".tmp"));
    shell.succeed("resize scene-zip.exr out.exr --scale 0.5 --limit pixels=6144");
}

#[test]
fn what_is_made_of_another_format_keeps_to_the_limits() {
    let shell = Shell::new();
    shell.succeed("preview scene-zip.exr in.png");
    for (limit, words) in [("pixels=200000", "in the job"), ("dimension=500", "on a side")] {
        shell.run(
            &format!("crop in.png out.exr --rect 0,0,900,900 --pad --limit {limit}"),
            1,
            &[words],
        );
    }
}

#[test]
fn the_pictures_of_one_job_share_the_limit_on_output() {
    let shell = Shell::new();
    shell.succeed("chain stereo-parts.exr 'all/{part}.png' --create-dirs parts split + preview");
    let size = |name| shell.path(&format!("all/{name}")).metadata().unwrap().len();
    let total: u64 = shell.list("all").split(' ').map(size).sum();
    let line = "chain stereo-parts.exr '{part}.png' parts split + preview --limit output-bytes";
    shell.run(&format!("{line}={}", total - 1), 1, &["bytes of output", "complete are"]);
    shell.succeed(&format!("{line}={total}"));
}
