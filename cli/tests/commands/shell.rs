//! Running the binary in a folder of its own.

use std::fs;
use std::process::Command;

use exrkit::{Channel, Image, Layer, Rect};

/// A folder with a copy of the test images, in which commands run.
pub struct Shell(pub tempfile::TempDir);

impl Shell {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../test-images")).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                fs::write(folder.path().join(path.file_name().unwrap()), fs::read(&path).unwrap())
                    .unwrap();
            }
        }
        Self(folder)
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exrkit"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    /// Checks the exit status and that the words are printed, and returns the standard output.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32, words: &[&str]) -> String {
        let output = self.command(line).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {out}{errors}");
        assert!(
            words.iter().all(|word| out.contains(word) || errors.contains(word)),
            "{line}: {out}{errors}"
        );
        out
    }

    /// Runs a command that writes `out.exr`, and reads that.
    #[track_caller]
    pub fn make(&self, line: &str) -> Image {
        assert_eq!(self.run(line, 0, &[]), "");
        self.image("out.exr")
    }

    pub fn image(&self, name: &str) -> Image {
        Image::read(self.path(name)).unwrap()
    }

    pub fn layer(&self, name: &str) -> Layer {
        self.image(name).layer(0).unwrap().clone()
    }

    pub fn png(&self, name: &str) -> (u32, u32, Vec<u8>) {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(fs::read(self.path(name)).unwrap()))
                .read_info()
                .unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        (frame.width, frame.height, pixels)
    }

    /// A file whose names are up to no good.
    pub fn hostile(&self) {
        let part = |name: &str| {
            let mut layer = Layer::new(
                Rect::from_size(1, 1),
                [Channel::constant("\x1b[2J\u{9b}", 1, 1, 0.0).unwrap()],
            )
            .unwrap();
            layer.header_mut().set("name", name).unwrap();
            layer.header_mut().set(&b"caf\xE9"[..], "\x07\u{202e}").unwrap();
            layer
        };
        Image::from_iter(["../../up", "/root", "..", "A", "a"].map(part))
            .write(self.path("hostile.exr"))
            .unwrap();
    }
}

pub fn channels(image: &Image) -> &[Channel] {
    image.layer(0).unwrap().channels()
}
