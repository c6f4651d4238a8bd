//! Each command through the binary, with good and bad input.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use exrkit::{Channel, Compression, Image, Layer, LevelMode, Reader, Rect, SampleType, Value};
use serde_json::json;

/// A folder with a copy of the test images, in which commands run.
struct Shell(tempfile::TempDir);

impl Shell {
    fn new() -> Self {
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

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exrkit"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    /// Checks the exit status and that the words are printed, and returns the standard output.
    #[track_caller]
    fn run(&self, line: &str, status: i32, words: &[&str]) -> String {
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
    fn make(&self, line: &str) -> Image {
        assert_eq!(self.run(line, 0, &[]), "");
        self.image("out.exr")
    }

    fn image(&self, name: &str) -> Image {
        Image::read(self.path(name)).unwrap()
    }

    fn layer(&self, name: &str) -> Layer {
        self.image(name).layer(0).unwrap().clone()
    }

    fn png(&self, name: &str) -> (u32, u32, Vec<u8>) {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(fs::read(self.path(name)).unwrap()))
                .read_info()
                .unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        (frame.width, frame.height, pixels)
    }

    /// A file whose names are up to no good.
    fn hostile(&self) {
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

fn channels(image: &Image) -> &[Channel] {
    image.layer(0).unwrap().channels()
}

#[test]
fn info_summarises_and_goes_on_after_a_bad_file() {
    let shell = Shell::new();
    shell.run(
        "info passes.exr mip-up.exr",
        0,
        &["288 x 192", "ViewLayer.Normal: X Y Z (f16)", "zip", "mip levels rounded up"],
    );
    shell.run("info --stats deep-zips.exr", 0, &["deep scan lines", "id (u32): min 7, max 10"]);
    shell.run("info make.py scene-piz.exr", 1, &["make.py: not an OpenEXR file", "piz"]);
    shell.run("info", 2, &["FILE"]);
}

#[test]
fn info_prints_a_line_of_json_per_file() {
    let out = Shell::new().run("info --json --stats mixed-zip.exr absent.exr", 1, &[]);
    let [good, bad] =
        &out.lines().map(|line| line.parse().unwrap()).collect::<Vec<serde_json::Value>>()[..]
    else {
        panic!()
    };
    let part = &good["parts"][0];
    assert_eq!(part["data_window"], json!({ "x": -7, "y": 11, "width": 53, "height": 37 }));
    assert_eq!(
        part["tiles"],
        json!({ "width": 32, "height": 24, "level_mode": "one", "rounding": "down" })
    );
    assert_eq!(
        [&part["compression"], &part["raw_bytes"], &part["deep"]],
        [&json!("zip"), &json!(53 * 37 * 24), &json!(false)]
    );
    assert_eq!(
        [&part["channels"][0]["type"], &part["channels"][0]["stats"]["max"]],
        [&json!("f16"), &json!(1.0)]
    );
    let aspect = json!({ "name": "pixelAspectRatio", "type": "float", "bytes": 4, "value": 1.0 });
    assert!(part["attributes"].as_array().unwrap().contains(&aspect));
    assert!(bad["file"] == "absent.exr" && bad["error"].is_string());
}

#[test]
fn text_from_a_file_stays_text_and_stays_in_the_folder() {
    let shell = Shell::new();
    shell.hostile();
    for line in ["info hostile.exr", "info --stats hostile.exr", "info --json hostile.exr"] {
        let out = shell.run(line, 0, &[r"xE9"]);
        assert!(out.chars().all(|c| c == '\n' || !(c.is_control() || c == '\u{202e}')), "{out:?}");
    }
    fs::create_dir(shell.path("out")).unwrap();
    shell.run("parts split hostile.exr out/{part}", 0, &[]);
    let mut made: Vec<_> =
        fs::read_dir(shell.path("out")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    made.sort();
    assert_eq!(made, ["A", "_.", "_._.._up", "_root", "a_4"]);
}

#[test]
fn convert_changes_only_what_it_is_asked_to() {
    let (shell, scene) = (Shell::new(), Shell::new().layer("scene-zip.exr"));
    let piz = shell.make("convert scene-zip.exr out.exr --compression PIZ --threads 1");
    assert_eq!(
        (piz.parts()[0].header().compression(), channels(&piz)),
        (Compression::Piz, scene.channels())
    );
    let dwa = shell.make("convert scene-zip.exr out.exr --compression dwaa:90");
    assert_eq!(dwa.parts()[0].header().get("dwaCompressionLevel"), Some(Value::Float(90.0)));
    let halves = shell.make("convert passes.exr out.exr --type f16");
    assert_eq!(
        channels(&halves),
        shell.layer("passes.exr").convert(SampleType::F16).unwrap().channels()
    );

    let mip = shell.make("convert scene-zip.exr out.exr --mipmap --tiles 16x8");
    let (tiles, mut expected) = (mip.parts()[0].header().tiles().unwrap(), scene.clone());
    expected.generate_levels(tiles).unwrap();
    assert!(
        (tiles.width(), tiles.height(), tiles.level_mode()) == (16, 8, LevelMode::Mip)
            && mip == expected.into()
    );
    let lines = shell.make("convert out.exr out.exr --scanlines");
    assert_eq!((lines.parts()[0].header().tiles(), channels(&lines)), (None, scene.channels()));
    let mut rip = scene.clone();
    rip.generate_levels(tiles.with_levels(LevelMode::Rip, tiles.rounding())).unwrap();
    Image::from(rip).write(shell.path("rip.exr")).unwrap();
    assert_eq!(shell.make("convert rip.exr out.exr --mipmap"), shell.image("rip.exr"));
    for part in ["rgba", "1"] {
        let one = shell.make(&format!("convert multi-part.exr out.exr --part {part}"));
        assert_eq!(
            (one.parts().len(), channels(&one)),
            (1, shell.image("multi-part.exr").layer(1).unwrap().channels())
        );
    }
}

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
fn a_cut_file_fails_its_check_and_can_be_recovered() {
    let shell = Shell::new();
    fs::write(shell.path("cut.exr"), &fs::read(shell.path("scene-zip.exr")).unwrap()[..8000])
        .unwrap();
    assert_eq!(
        shell.run("check scene-zip.exr deep-tiles.exr", 0, &[]),
        "scene-zip.exr: ok\ndeep-tiles.exr: ok\n"
    );
    shell.run("check cut.exr mip-up.exr", 1, &["cut.exr: FAILED: part 0, chunk", "mip-up.exr: ok"]);
    shell.run("info cut.exr", 0, &["warning: cut.exr: part 0, chunk"]);
    shell.run("info --json cut.exr", 0, &[r#""warnings":["cut.exr: part 0, chunk"#]);
    shell.run("info --strict cut.exr", 1, &["error: cut.exr"]);
    shell.run("check cut.exr --recover", 1, &["missing"]);
    shell.run("convert cut.exr out.exr", 1, &["--recover"]);
    shell.run(
        "convert cut.exr out.exr --recover",
        0,
        &["warning", "missing in 96 x 32 at (0, 32)"],
    );
    let (scene, top) = (shell.layer("scene-zip.exr"), Rect::from_size(96, 32));
    assert_eq!(shell.layer("out.exr"), scene.crop(top).unwrap().reframe(scene.rect()).unwrap());
}

#[test]
fn crop_takes_a_rectangle_or_finds_one() {
    let (shell, scene) = (Shell::new(), Shell::new().image("scene-zip.exr"));
    let rect = Rect::new(-5, 20, 30, 9);
    assert_eq!(
        channels(&shell.make("crop mixed-zip.exr out.exr --rect -5,20,30,9")),
        shell.layer("mixed-zip.exr").crop(rect).unwrap().channels()
    );
    for (flags, names) in [("", &[][..]), (" --by A", &["A"])] {
        assert_eq!(
            Some(shell.make(&format!("crop scene-zip.exr out.exr --auto{flags}"))),
            scene.auto_crop(names, Default::default()).unwrap()
        );
    }
    assert_eq!(
        shell.make("crop deep-tiles.exr out.exr --auto").parts()[0].header().data_window(),
        Rect::new(-3, 11, 36, 21)
    );
    let _ = shell.make("crop scene-zip.exr out.exr --rect 0,0,4,4");
    shell.run("crop out.exr out.exr --auto", 0, &["empty"]);
    assert_eq!(shell.layer("out.exr").rect(), Rect::from_size(1, 1));
    shell.run(
        "crop scene-zip.exr out.exr --rect 90,0,9,9",
        1,
        &["9 x 9 at (90, 0)", "96 x 64 at (0, 0)"],
    );
    assert_eq!(
        Ok(shell.make("crop scene-zip.exr out.exr --rect 40,-9,99,50 --pad")),
        scene.reframe(Rect::new(40, -9, 99, 50)).map_err(drop)
    );
    let alpha = shell.layer("passes.exr").nonzero_bounds(&["ViewLayer.Combined.A"]).unwrap();
    let _ = shell.make("crop passes.exr out.exr --auto --by *.A");
    assert_eq!(Some(shell.layer("out.exr").rect()), alpha);
    shell.run("crop scene-zip.exr out.exr", 2, &["--auto"]);
}

#[test]
fn flatten_composites_and_a_mixed_file_says_which_parts_kept_their_codec() {
    let shell = Shell::new();
    let expected = shell.image("deep-zips.exr").deep_layer(0).unwrap().flatten().unwrap();
    assert_eq!(
        channels(&shell.make("flatten deep-tiles.exr out.exr --compression piz")),
        expected.channels()
    );
    let _ = shell.make("parts merge deep-rle.exr scene-zip.exr --out out.exr");
    shell.run("convert out.exr out.exr --compression piz", 0, &["part 0 is deep", "keeps rle"]);
    assert!(
        shell
            .image("out.exr")
            .parts()
            .iter()
            .map(|part| part.header().compression())
            .eq([Compression::Rle, Compression::Piz])
    );
    shell.run("flatten make.py out.exr", 1, &["not an OpenEXR"]);
}

#[test]
fn channels_keeps_drops_renames_shuffles_and_premultiplies() {
    let (shell, passes) = (Shell::new(), Shell::new().layer("passes.exr"));
    let made = shell.make("channels passes.exr out.exr --keep ViewLayer.D*,ViewLayer.Normal --drop *.Z --rename ViewLayer.Diffuse=");
    let expected = passes
        .select(["ViewLayer.Diffuse", "*.X", "*.Y"])
        .unwrap()
        .rename([("ViewLayer.Diffuse", "")])
        .unwrap();
    assert_eq!(channels(&made), expected.channels());
    let mut expected =
        shell.layer("scene-zip.exr").shuffle(&"R=B,G,B=R,A=0.5".parse().unwrap()).unwrap();
    expected.premultiply().unwrap();
    assert_eq!(
        channels(
            &shell.make("channels scene-zip.exr out.exr --shuffle R=B,G,B=R,A=0.5 --premultiply")
        ),
        expected.channels()
    );
    expected.unpremultiply().unwrap();
    assert_eq!(
        channels(&shell.make("channels out.exr out.exr --unpremultiply")),
        expected.channels()
    );
    assert_eq!(shell.make("channels multi-part.exr out.exr --keep Z").parts().len(), 1);
    assert_eq!(
        shell
            .make("channels deep-zips.exr out.exr --drop R,G,B --rename id=object")
            .deep_layer(0)
            .unwrap()
            .channels()[2]
            .name(),
        "object"
    );
    for flag in ["--keep Q", "--drop Q*", "--rename Q=R", "--shuffle R=Q"] {
        shell.run(&format!("channels scene-zip.exr out.exr {flag}"), 1, &["\"Q", "A, B, G, R"]);
    }
    let far = shell.make("channels scene-zip.exr out.exr --shuffle R,Z=100000");
    assert_eq!(far.layer(0).unwrap().plane::<f32>("Z").unwrap()[(3, 3)], 1e5);
    shell.run("channels deep-zips.exr out.exr --premultiply", 1, &["flatten"]);
    shell.run("channels scene-zip.exr out.exr", 2, &["--keep"]);
}

#[test]
fn attr_types_values_and_copies_the_chunks() {
    let shell = Shell::new();
    let _ = shell.make("attr scene-dwaa.exr out.exr --set framesPerSecond=24000/1001 --set take:int=3 --set owner=a=b --set x=1");
    let made = shell.make("attr out.exr out.exr --remove x");
    let found =
        ["framesPerSecond", "take", "owner", "x"].map(|name| made.parts()[0].header().get(name));
    assert_eq!(
        found,
        [Some(Value::Rational(24000, 1001)), Some(3.into()), Some("a=b".into()), None]
    );
    let chunk = |name| Reader::open(shell.path(name)).unwrap().read_chunk(0, 1).unwrap();
    assert_eq!(chunk("out.exr"), chunk("scene-dwaa.exr"));
    let renamed = shell.make("attr multi-part.exr out.exr --part 1 --set name=beauty");
    assert!(
        renamed.parts().iter().map(|part| part.header().name().unwrap()).eq(["depth", "beauty"])
    );
    shell.run("attr scene-zip.exr out.exr --set dataWindow=0,0,1,1", 1, &["layout"]);
    shell.run("attr scene-zip.exr out.exr --set compression=piz", 2, &["convert"]);
    shell.run("attr scene-zip.exr out.exr --set oiio:ColorSpace=srgb", 2, &["colon"]);
    shell.run("attr scene-zip.exr out.exr --set focus=far", 2, &["float"]);
}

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
    shell.run("parts merge shot.a.0007.exr shot.b_2.exr c_##.exr -o #.exr --frames 7", 0, &[]);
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
    shell.run("parts merge left.exr right.exr -o out.exr --by group", 1, &["view is right"]);
    shell.run("attr left.exr left.exr --set chromaticities=1,0,0,1,0,0,0.3,0.3", 0, &[]);
    shell.run("parts merge scene-zip.exr left.exr -o out.exr --by group", 1, &["chromaticities"]);
}

#[test]
fn losing_again_is_a_warning_unless_the_codec_is_named() {
    let shell = Shell::new();
    shell.run("channels scene-dwaa.exr groups.exr --rename A=mask.A --compression dwaa", 0, &[]);
    for line in [
        "channels scene-dwaa.exr out.exr --drop A",
        "crop scene-b44.exr out.exr --rect 1,1,9,9",
        "convert scene-dwab.exr out.exr --tiles 20",
        "parts split groups.exr out.exr --by group",
    ] {
        shell.run(line, 0, &["warning: out.exr: part", "compressed again"]);
        shell.run(&format!("{line} --strict"), 1, &["compressed again"]);
        shell.run(&format!("{line} --strict --compression dwaa"), 0, &[]);
    }
    let _ = shell.make("convert scene-zip.exr out.exr --type f32 --compression pxr24");
    shell.run("channels out.exr out.exr --unpremultiply --strict", 1, &["compressed again"]);
    shell.run("crop out.exr out.exr --auto --strict", 0, &[]);
    shell.run("channels scene-dwaa.exr out.exr --keep A --strict", 0, &[]);
    shell.run("attr scene-dwaa.exr out.exr --set owner=me --strict", 0, &[]);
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
fn preview_writes_a_png_of_the_display_window() {
    let shell = Shell::new();
    shell.run("preview passes.exr a.png --size 144 --exposure -1", 0, &[]);
    let expected =
        Reader::open(shell.path("passes.exr")).unwrap().picture().preview(144, -1.0).unwrap();
    assert_eq!(
        shell.png("a.png"),
        (144, 96, expected.pixels().iter().flat_map(|pixel| &pixel[..3]).copied().collect())
    );
    shell.run("preview passes.exr a.png --group ViewLayer.Combined.A", 0, &[]);
    assert_eq!(shell.png("a.png").2[(90 * 288 + 130) * 3..][..3], [255; 3]);
    shell.run("preview passes.exr a.png --sheet", 0, &[]);
    let (width, height, pixels) = shell.png("a.png");
    assert!((width, height) == (896, 656) && pixels[..24 * 896 * 3].contains(&235));
    shell.run("preview passes.exr a.png --group nothing", 1, &["ViewLayer.Depth"]);
}

#[test]
fn diff_exits_as_diff_does() {
    let shell = Shell::new();
    shell.run("diff scene-zip.exr scene-piz.exr", 0, &["storage: compression", "are equal"]);
    shell.run("diff deep-zips.exr deep-tiles.exr", 0, &[]);
    shell.run("diff scene-zip.exr scene-dwaa.exr --out d.png", 1, &["channel R: max", "differ"]);
    let (width, _, pixels) = shell.png("d.png");
    assert_eq!((width, pixels[0], pixels.iter().max()), (96, 0, Some(&255)));
    shell.run("diff scene-zip.exr scene-dwaa.exr --tolerance 0.5", 0, &[]);
    let _ = shell.make("attr scene-zip.exr out.exr --set owner=me");
    shell.run("diff scene-zip.exr out.exr", 1, &["owner: absent against me"]);
    shell.run("diff scene-zip.exr out.exr --pixels-only", 0, &[]);
    shell.run(
        "diff scene-zip.exr mixed-zip.exr --tolerance inf",
        1,
        &["only the second has channel \"Z\""],
    );
    shell.run("diff scene-zip.exr absent.exr", 2, &["absent.exr"]);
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
    shell.run("check shot.####.exr", 1, &["--frames"]);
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
                && String::from_utf8(output.stderr).unwrap().contains("pipe"),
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

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let shell = Shell::new();
    for command in [
        "info",
        "convert",
        "crop",
        "flatten",
        "channels",
        "attr",
        "parts split",
        "parts merge",
        "preview",
        "diff",
        "check",
    ] {
        shell.run(&format!("{command} --help"), 0, &[&format!("  exrkit {command} ")]);
    }
    shell.run("completions bash", 0, &["--unpremultiply"]);
}
