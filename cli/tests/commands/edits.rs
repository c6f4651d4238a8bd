//! The commands that rewrite one file as another.

use exrkit::{Compression, Image, LevelMode, Reader, Rect, SampleType, Value};

use crate::shell::{Shell, channels};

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
    shell.run("attr scene-zip.exr out.exr --set take:itn=3", 2, &["colon"]);
    shell.run("attr scene-zip.exr out.exr --set focus=far", 2, &["float"]);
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
fn an_automatic_crop_takes_a_threshold_and_a_margin() {
    let shell = Shell::new();
    let scene = shell.layer("scene-zip.exr");
    let bright = scene.rgb().unwrap().bounds_where(|rgb| f32::from(rgb[0]) > 0.75).unwrap();
    assert_ne!(Some(bright), scene.nonzero_bounds(&["R"]).unwrap());
    let cropped =
        shell.make("crop scene-zip.exr out.exr --auto --by R --threshold 0.75 --margin 3");
    assert_eq!(channels(&cropped), scene.crop(bright.padded(3, 3)).unwrap().channels());
    shell.run(
        "crop scene-zip.exr out.exr --auto --by A --threshold 2",
        0,
        &["above the threshold"],
    );
    shell.run("crop scene-zip.exr out.exr --auto --threshold -1", 2, &["0 or above"]);
    shell.run("crop scene-zip.exr out.exr --auto --margin -1", 2, &["0 or above"]);
    shell.run("crop scene-zip.exr out.exr --rect 0,0,4,4 --margin 1", 2, &["--margin"]);
    shell.run("crop scene-zip.exr out.exr --rect -1,0,4,4", 1, &["--pad"]);
}
