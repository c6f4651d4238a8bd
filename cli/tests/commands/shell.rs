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
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_exrkit"));
        command.args(words).current_dir(self.0.path());
        command
    }

    /// Checks the exit status and that the words are printed, and returns the standard output.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32, words: &[&str]) -> String {
        self.run_and_edit(line, status, words, |text| text)
    }

    /// The same for output with paths, whose separators become `/` on Windows too.
    #[track_caller]
    pub fn run_with_slashes(&self, line: &str, status: i32, words: &[&str]) -> String {
        self.run_and_edit(line, status, words, |text| text.replace(r"\\", "/").replace('\\', "/"))
    }

    #[track_caller]
    fn run_and_edit(
        &self,
        line: &str,
        status: i32,
        words: &[&str],
        edit: fn(String) -> String,
    ) -> String {
        let output = self.command(line).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| edit(String::from_utf8(bytes).unwrap()));
        assert_eq!(output.status.code(), Some(status), "{line}: {out}{errors}");
        assert!(
            words.iter().all(|word| out.contains(word) || errors.contains(word)),
            "{line}: {out}{errors}"
        );
        out
    }

    /// Runs a command that has no report to print.
    #[track_caller]
    pub fn succeed(&self, line: &str) {
        assert_eq!(self.run(line, 0, &[]), "");
    }

    /// Runs a command that writes `out.exr`, and reads that.
    #[track_caller]
    pub fn make(&self, line: &str) -> Image {
        self.succeed(line);
        self.image("out.exr")
    }

    pub fn image(&self, name: &str) -> Image {
        Image::read(self.path(name)).unwrap()
    }

    pub fn layer(&self, name: &str) -> Layer {
        self.image(name).layer(0).unwrap().clone()
    }

    pub fn copy(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::copy(self.path(from), self.path(to)).unwrap();
    }

    /// Writes a layer, and makes its folder.
    pub fn save(&self, name: &str, layer: Layer) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        Image::from(layer).write(self.path(name)).unwrap();
    }

    /// The names in a folder, sorted and with spaces between them.
    pub fn list(&self, folder: &str) -> String {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names.join(" ")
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

/// Channels of `f32` whose names are single letters, with the samples that `value` gives for an index and a pixel.
pub fn layer_of(window: Rect, letters: &str, value: impl Fn(usize, usize, usize) -> f32) -> Layer {
    let (width, height) = (window.width(), window.height());
    let channels = letters.chars().enumerate().map(|(at, letter)| {
        let samples: Vec<f32> =
            (0..width * height).map(|pixel| value(at, pixel % width, pixel / width)).collect();
        Channel::new(letter.to_string(), width, height, samples).unwrap()
    });
    Layer::new(window, channels).unwrap()
}

/// A channel's samples, row after row.
pub fn values(layer: &Layer, name: &str) -> Vec<f32> {
    let view = layer.view().with_channels([name]).unwrap();
    view.pixels::<f32, 1>().unwrap().map(|[value]| value).collect()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} against {expected:?}"
    );
}

pub fn json_lines(out: &str) -> Vec<serde_json::Value> {
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
