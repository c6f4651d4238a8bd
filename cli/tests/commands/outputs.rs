//! Nothing is lost on writing.

use std::fs;

use exrkit::Rect;

use crate::shell::{Shell, layer_of, values};

#[test]
fn two_frames_or_inputs_for_one_path_are_refused_before_either_is_written() {
    let shell = Shell::new();
    for name in ["in/a.1.exr", "in/a.2.exr", "out/1/x", "out/2/x"] {
        shell.copy("scene-zip.exr", name);
    }
    shell.succeed("preview scene-zip.exr mixed/b.png --create-dirs");
    shell.succeed("preview scene-zip.exr mixed/b.jpg");
    for line in [
        "convert in/a.%d.exr out/%d/../same.exr --frames 1-2",
        "convert mixed out",
        "attr --in-place in/a.1.exr in/../in/a.1.exr --set owner=me",
    ] {
        shell.run(line, 2, &["two inputs would be written to"]);
    }
    assert_eq!(shell.list("out"), "1 2");
    assert_eq!(
        shell.layer("in/a.1.exr").header().get("owner"),
        shell.layer("scene-zip.exr").header().get("owner")
    );
}

#[test]
fn a_path_through_a_folder_that_is_yet_to_be_made_hides_no_file() {
    let shell = Shell::new();
    for frame in 1..=2 {
        let layer = layer_of(Rect::from_size(1, 1), "Y", |_, _, _| frame as f32);
        shell.save(&format!("in/{frame}.exr"), layer);
    }
    for (line, status, words) in [
        ("convert in/%d.exr new/../in/%d.exr --renumber 2", 2, "would replace"),
        ("convert in/%d.exr in/new/../%d.exr --renumber 2 --frames 1", 2, "would replace"),
        ("convert in/%d.exr new/%d/../same.exr", 2, "two inputs would be written to"),
        ("convert in/1.exr new/../in/1.exr --skip-existing", 1, "is the input too"),
    ] {
        shell.run(&format!("{line} --create-dirs"), status, &[words]);
    }
    shell.succeed("convert in/1.exr new/../in/2.exr --create-dirs --skip-existing");
    assert_eq!(values(&shell.layer("in/2.exr"), "Y"), [2.0]);
    assert_eq!(shell.list("in"), "1.exr 2.exr");
}

#[test]
fn parts_of_two_frames_do_not_replace_each_other() {
    let shell = Shell::new();
    for (frame, name) in [(1, "a1"), (11, "a")] {
        let mut layer = layer_of(Rect::from_size(1, 1), "Y", |_, _, _| frame as f32);
        layer.header_mut().set("name", name).unwrap();
        shell.save(&format!("in/{frame}.exr"), layer);
    }
    shell.run(
        "parts split in/%d.exr {part}%d.exr --threads 1",
        1,
        &["frame 11", "a11.exr is written by another"],
    );
    assert_eq!(shell.layer("a11.exr").header().name().unwrap(), "a1");
}

#[test]
fn a_frame_that_is_listed_twice_is_changed_once() {
    let shell = Shell::new();
    shell.save("a.1.exr", layer_of(Rect::from_size(1, 1), "RGB", |_, _, _| 1.0));
    shell.succeed("colour a.%d.exr a.%d.exr --exposure 1 --frames 1,1");
    assert_eq!(crate::shell::values(&shell.layer("a.1.exr"), "R"), [2.0]);
}

#[test]
fn a_failure_in_a_sequence_says_which_frames_are_complete() {
    let shell = Shell::new();
    (1..=4).for_each(|frame| shell.copy("scene-zip.exr", &format!("in/{frame}.exr")));
    fs::write(shell.path("in/3.exr"), "broken").unwrap();
    shell.run(
        "convert in/%d.exr out%d.exr --sync",
        1,
        &["error in frame 3", "for the frames 1-2,4"],
    );
    shell.run("convert in/%d.exr new%d.exr --renumber 101", 1, &["for the frames 101-102,104"]);
}

/// `sh`, its limits, signals and `/dev/stdout` are Unix's.
#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command, Output, Stdio};

    use exrkit::{Channel, Layer};

    use super::*;

    /// A line of `sh`, in which `$0` is the command.
    fn script(shell: &Shell, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line, env!("CARGO_BIN_EXE_exrkit")]).current_dir(shell.path(""));
        command
    }

    fn run_script(shell: &Shell, line: &str) -> (Output, String) {
        let output = script(shell, line).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).into();
        (output, errors)
    }

    #[test]
    fn more_files_are_merged_than_may_be_open() {
        let shell = Shell::new();
        (0..200).for_each(|nth| shell.copy("scene-zip.exr", &format!("in/p{nth}x.exr")));
        let (output, errors) =
            run_script(&shell, "ulimit -n 32; $0 parts merge in/*.exr --out all.exr");
        assert!(output.status.success(), "{errors}");
        assert_eq!(shell.image("all.exr").parts().len(), 200);
    }

    #[test]
    fn a_low_allowance_of_open_files_is_raised_for_many_outputs() {
        let shell = Shell::new();
        let channels =
            (0..40).map(|nth| Channel::new(format!("g{nth}.Y"), 1, 1, vec![1f32]).unwrap());
        shell.save("in.exr", Layer::new(Rect::from_size(1, 1), channels).unwrap());
        let line =
            "ulimit -S -n 20; $0 parts split in.exr 'out/{group}.exr' --by group --create-dirs";
        let (output, errors) = run_script(&shell, line);
        assert!(output.status.success(), "{errors}");
        assert_eq!(shell.list("out").split(' ').count(), 40);
    }

    #[test]
    fn a_frame_that_is_held_by_a_link_may_be_skipped_but_is_not_written_twice() {
        let shell = Shell::new();
        for name in ["in/1.exr", "in/2.exr", "in/3.exr", "out/1.exr"] {
            shell.copy("scene-zip.exr", name);
        }
        std::os::unix::fs::symlink("1.exr", shell.path("out/2.exr")).unwrap();
        shell.run("convert in/%d.exr out/%d.exr", 2, &["out/2.exr through a link"]);
        shell.succeed("convert in/%d.exr out/%d.exr --skip-existing");
        assert_eq!(shell.list("out"), "1.exr 2.exr 3.exr");
    }

    #[test]
    fn a_write_that_finds_no_room_leaves_the_old_file_and_names_it() {
        let shell = Shell::new();
        fs::write(shell.path("out.exr"), "old").unwrap();
        let before = shell.list(".");
        for blocks in [0, 1, 20, 40] {
            let line =
                format!("ulimit -f {blocks}; $0 convert scene-zip.exr out.exr --compression none");
            let (output, errors) = run_script(&shell, &line);
            assert!(output.status.code() == Some(1) && errors.contains("out.exr: "), "{output:?}");
            assert_eq!(
                (fs::read(shell.path("out.exr")).unwrap(), shell.list(".")),
                (b"old".into(), before.clone())
            );
        }
    }

    #[test]
    fn standard_output_by_its_path_is_appended_to_like_any() {
        let shell = Shell::new();
        shell.succeed("convert scene-zip.exr expected.exr");
        run_script(&shell, "printf log > got; $0 convert scene-zip.exr /dev/stdout >> got");
        let expected = [b"log".into(), fs::read(shell.path("expected.exr")).unwrap()].concat();
        assert!(fs::read(shell.path("got")).unwrap() == expected);
    }

    /// A job that has its temporary file, and waits for the last byte of its input.
    fn waiting_job(shell: &Shell, before: &str) -> (Child, u8) {
        let line = format!("{before} exec $0 convert - out/a.exr --compression piz");
        let mut job = script(shell, &line).stdin(Stdio::piped()).spawn().unwrap();
        let mut file = fs::read(shell.path("scene-zip.exr")).unwrap();
        let last = file.pop().unwrap();
        job.stdin.as_mut().unwrap().write_all(&file).unwrap();
        while shell.list("out").is_empty() {
            assert!(job.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        (job, last)
    }

    #[test]
    fn a_signal_ends_a_job_that_waits_and_leaves_no_file() {
        let shell = Shell::new();
        fs::create_dir(shell.path("out")).unwrap();
        let (mut job, _) = waiting_job(&shell, "");
        // Waiting would close it, which would end the job too.
        let _input = job.stdin.take();
        run_script(&shell, &format!("kill -TERM {}", job.id()));
        assert_eq!((job.wait().unwrap().signal(), shell.list("out")), (Some(15), String::new()));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_signal_that_the_parent_ignores_stays_ignored() {
        let shell = Shell::new();
        fs::create_dir(shell.path("out")).unwrap();
        let (mut job, last) = waiting_job(&shell, "trap '' HUP;");
        run_script(&shell, &format!("kill -HUP {}", job.id()));
        job.stdin.take().unwrap().write_all(&[last]).unwrap();
        assert!(job.wait().unwrap().success());
        assert_eq!(shell.list("out"), "a.exr");
    }
}

#[test]
fn an_output_does_not_replace_what_another_frame_reads_nor_a_picture_its_input() {
    let shell = Shell::new();
    for name in ["fg.0001.exr", "fg.0002.exr", "bg.0001.exr", "eye.sxr"] {
        shell.copy("scene-zip.exr", name);
    }
    shell.succeed("preview scene-zip.exr a.png");
    let contents =
        || ["bg.0001.exr", "eye.sxr", "a.png"].map(|name| fs::read(shell.path(name)).unwrap());
    let before = contents();
    shell.run(
        "over fg.####.exr bg.0001.exr --out bg.####.exr",
        2,
        &["bg.0001.exr is read for bg.0002.exr"],
    );
    shell.run("preview eye.sxr eye.sxr", 2, &["would replace the input eye.sxr"]);
    shell.run("diff scene-zip.exr a.png --out a.png", 2, &["would replace the input a.png"]);
    assert!(contents() == before);
    shell.succeed("over fg.####.exr bg.0001.exr --out fg.####.exr");
    shell.succeed("attr --in-place fg.####.exr --copy-from fg.0001.exr");
}
