//! RGBA from any file, and previews.

use exrkit::*;

use crate::common::*;

fn file(names: &str) -> Layer {
    numbered(Rect::from_size(2, 1), &halves(&names.split(' ').collect::<Vec<_>>()))
}

fn chosen(picture: &Picture) -> String {
    picture.channels().map(|name| name.map_or("-".into(), Text::to_string)).join(" ")
}

#[test]
fn the_picture_is_found_whatever_its_channels_are_called() {
    use PictureKind::*;
    let cases = [
        ("r g b a Z", "r g b a", Colour),
        (".R .G .B", ".R .G .B -", Colour),
        ("red green blue alpha", "red green blue alpha", Colour),
        ("R G", "R G - -", Colour),
        ("AO.R AO.G AO.B R G B", "R G B -", Colour),
        ("AO.R AO.G AO.B RGBA.R RGBA.G RGBA.B RGBA.A Z", "RGBA.R RGBA.G RGBA.B RGBA.A", Colour),
        ("V.AO.R V.AO.G V.Combined.R V.Combined.G", "V.Combined.R V.Combined.G - -", Colour),
        ("N.X N.Y N.Z b.R b.G c.R c.G", "b.R b.G - -", Colour),
        ("Y A Z", "Y Y Y A", Grey),
        ("X Y Z", "X Y Z -", Vector),
        ("motion.u motion.v", "motion.u motion.v - -", Vector),
        ("depth", "depth depth depth -", Data),
        ("G", "G G G -", Data),
        ("A", "A A A -", Data),
    ];
    for (names, expected, kind) in cases {
        let reader = Reader::open(encode(file(names))).unwrap();
        assert_eq!((chosen(&reader.picture()).as_str(), reader.picture().kind()), (expected, kind));
        let source = |name| {
            names.split(' ').position(|known| known == name).map(|channel| number(channel, 1, 0))
        };
        let values: Vec<f32> = expected
            .split(' ')
            .zip([0.0, 0.0, 0.0, 1.0])
            .map(|(name, missing)| source(name).unwrap_or(missing))
            .collect();
        assert_eq!(reader.picture().read::<f32>().unwrap().samples[4..], values, "{names}");
    }
}

#[test]
fn the_default_view_is_followed_and_others_can_be_named() {
    let mut stereo = file("left.R left.G right.R right.G Z");
    stereo.header_mut().set("multiView", vec![Text::from("right"), "left".into()]).unwrap();
    let reader = Reader::open(encode(stereo)).unwrap();
    assert_eq!(chosen(&reader.picture()), "right.R right.G - -");
    assert_eq!(
        ["left", "Z"].map(|name| chosen(&reader.picture_named(name).unwrap())),
        ["left.R left.G - -", "Z Z Z -"]
    );
    assert_fails(reader.picture_named("up"), ErrorKind::Argument, &["\"up\"", "left, right"]);

    let parts = [
        ("Z", "depth", "right"),
        ("R G", "rgba.left", "left"),
        ("R G", "diffuse", "right"),
        ("R G", "rgba.right", "right"),
    ];
    let parts = parts.map(|(names, name, view)| {
        let mut part = file(names);
        part.header_mut().set("name", name).unwrap();
        part.header_mut().set("view", view).unwrap();
        part
    });
    let reader = Reader::open(encode(Image::from_iter(parts))).unwrap();
    assert_eq!((reader.picture().part(), reader.picture_named("diffuse").unwrap().part()), (3, 2));
}

#[test]
fn luminance_and_chroma_give_the_references_rgb_in_any_region_and_band() {
    let expected = expected::<[f16; 3]>("luminance-chroma.rgb");
    for (budget, rect) in [
        (1 << 25, Rect::from_size(96, 80)),
        (1, Rect::new(-3, -1, 101, 83)),
        (1, Rect::new(37, 31, 9, 21)),
    ] {
        let reader = Reader::open_with(
            fixture("luminance-chroma"),
            &ReadOptions::new().bytes_in_flight(budget),
        )
        .unwrap();
        let found = reader.picture().region(rect).read::<f16>().unwrap();
        for (at, pixel) in found.samples.chunks(4).enumerate() {
            let (x, y) =
                ((at % rect.width()) as i32 + rect.x(), (at / rect.width()) as i32 + rect.y());
            let inside = (0..96).contains(&x) && (0..80).contains(&y);
            let wanted = if inside {
                [&expected[(y * 96 + x) as usize][..], &[f16::ONE]].concat()
            } else {
                vec![f16::ZERO; 4]
            };
            assert_eq!(pixel, wanted, "{x}, {y} in {rect}");
        }
    }
}

#[test]
fn a_deep_picture_is_flattened() {
    let found = read_rgba::<f32>(fixture("deep-tiles")).unwrap();
    assert_eq!(found.rect, Rect::new(-3, 8, 40, 24));
    assert!(
        found
            .samples
            .iter()
            .zip(expected::<f32>("deep.flat"))
            .all(|(a, b)| (a - b).abs() <= 1e-3 * b)
    );
}

fn preview(rgb: [f32; 3], edit: impl FnOnce(&mut Header), size: usize, exposure: f32) -> Thumbnail {
    let channels = ["R", "G", "B"]
        .into_iter()
        .zip(rgb)
        .map(|(name, value)| Channel::constant(name, 4, 2, value).unwrap());
    let mut layer = Layer::new(Rect::from_size(4, 2), channels).unwrap();
    edit(&mut layer.header_mut());
    Reader::open(encode(layer)).unwrap().picture().preview(size, exposure).unwrap()
}

#[test]
fn a_preview_shows_the_region_or_the_level_that_was_chosen() {
    let (reader, mip) = (Reader::open(fixture("mip-down")).unwrap(), layer("mip-down"));
    let (rect, level) = (Rect::new(20, 10, 9, 7), Level::mip(1));
    let picture = reader.picture();
    for (chosen, mut alone) in [
        (picture.clone().region(rect), mip.crop(rect).unwrap()),
        (picture.clone().level(level), mip.level(level).unwrap()),
    ] {
        let window = alone.rect();
        alone.header_mut().set_display_window(window).unwrap();
        let expected = Reader::open(encode(alone)).unwrap().picture().preview(99, 0.0).unwrap();
        assert_eq!(chosen.preview(99, 0.0).unwrap(), expected);
    }
    assert_fails(picture.level(Level::mip(99)).preview(9, 0.0), ErrorKind::Argument, &["no level"]);
}

#[test]
fn the_shown_range_is_that_of_the_data_in_the_region_less_its_background() {
    let pixels: Vec<[f32; 5]> = (0..600)
        .map(|at| (at / 20) as f32)
        .map(|row| [if row < 10.0 { 1e10 } else { row }, -row, 0.0, 2.0 * row, 5.0])
        .collect();
    let names = ["Z", "N.X", "N.Y", "N.Z", "glow.Y"];
    let layer = Layer::from_pixels(Rect::from_size(20, 30), names, &pixels, Layout::Interleaved);
    let reader = Reader::open(encode(layer.unwrap())).unwrap();
    let picture = |name| reader.picture_named(name).unwrap();
    let in_rows = |top, count| picture("Z").region(Rect::new(0, top, 20, count)).shown_range();

    assert_eq!(picture("Z").shown_range().unwrap(), 10.0..=29.0);
    assert_eq!(picture("N").shown_range().unwrap(), -29.0..=58.0);
    assert_eq!(picture("glow").shown_range().unwrap(), 0.0..=1.0);
    assert_eq!(in_rows(25, 99).unwrap(), 25.0..=29.0);
    assert_eq!(in_rows(40, 1).unwrap(), 0.0..=1.0);
}

#[test]
fn a_preview_is_the_display_window_in_srgb() {
    assert_eq!(
        preview([0.18, f32::NAN, f32::INFINITY], |_| (), 99, 0.0).pixels(),
        [[118, 0, 255, 255]; 8]
    );
    assert_eq!(preview([0.09; 3], |_| (), 99, 1.0).pixels()[0], [118, 118, 118, 255]);
    let wider = preview(
        [1.0; 3],
        |header| header.set_display_window(Rect::new(-5, 0, 8, 2)).unwrap(),
        4,
        0.0,
    );
    assert!(wider.pixels().iter().map(|pixel| pixel[0]).eq([0, 0, 188, 255]));
    let anamorphic =
        preview([1.0; 3], |header| header.set("pixelAspectRatio", 2.0).unwrap(), 99, 0.0);
    assert_eq!((anamorphic.width(), anamorphic.height()), (4, 1));
    let xyz = Chromaticities::new([1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0; 2]);
    let red = preview(
        [0.4123908, 0.212639, 0.0193308],
        |header| header.set("chromaticities", xyz).unwrap(),
        99,
        0.0,
    );
    assert_eq!(red.pixels()[0], [255, 0, 0, 255]);

    let depth = Layer::new(
        Rect::from_size(4, 1),
        [Channel::new("Z", 4, 1, vec![100f32, 150.0, 200.0, 1e10]).unwrap()],
    )
    .unwrap();
    let shown = Reader::open(encode(depth)).unwrap().picture().preview(99, 0.0).unwrap();
    assert!(shown.pixels().iter().map(|pixel| pixel[1]).eq([0, 128, 255, 255]));
}
