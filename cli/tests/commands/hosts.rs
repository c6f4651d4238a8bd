//! Machines that lack something: threads, or a place for temporary files.

use std::fs;

use exrkit::{Channel, Compression, Image, Layer, Rect};

use crate::shell::Shell;

/// A folder with `large.exr`, which takes 26 MiB.
fn shell_with_a_large_file() -> Shell {
    let shell = Shell::new();
    let channel =
        Channel::new("Z", 2600, 2600, (0..2600 * 2600).map(|at| (at / 999) as f32).collect());
    let mut image =
        Image::from(Layer::new(Rect::from_size(2600, 2600), [channel.unwrap()]).unwrap());
    image.set_compression(Compression::None);
    image.write(shell.path("large.exr")).unwrap();
    shell
}

#[cfg(target_pointer_width = "64")]
#[test]
fn threads_that_cannot_be_started_are_done_without() {
    let shell = shell_with_a_large_file();
    shell.run("convert large.exr expected.exr --compression rle --threads 1", 0, &[]);
    for threads in ["", " --threads 4"] {
        let mut command =
            shell.command(&format!("convert large.exr out.exr --compression rle{threads}"));
        // No system has a stack of this size to give.
        let output = command.env("RUST_MIN_STACK", (1u64 << 60).to_string()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        assert!(
            fs::read(shell.path("out.exr")).unwrap()
                == fs::read(shell.path("expected.exr")).unwrap()
        );
    }
}

/// `TMPDIR` is Unix's.
#[cfg(unix)]
#[test]
fn without_temporary_files_streams_are_held_in_memory_within_the_limit() {
    let shell = shell_with_a_large_file();
    // An automatic crop reads its input twice, so all of it is kept.
    let crop = |limit: &str| {
        let mut command = shell.command(&format!("crop - - --auto --limit memory={limit}"));
        command
            .env("TMPDIR", shell.path("absent"))
            .stdin(fs::File::open(shell.path("large.exr")).unwrap());
        command.output().unwrap()
    };
    let (held, refused) = (crop("30M"), crop("20M"));
    assert!(Image::read(held.stdout).unwrap() == shell.image("large.exr"));
    let message = String::from_utf8(refused.stderr).unwrap();
    assert!(refused.stdout.is_empty() && message.contains("no temporary file"), "{message}");
}
