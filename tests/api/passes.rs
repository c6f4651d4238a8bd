//! Finding the picture and the passes of a file, whatever they are called and however they are stored.

use exrkit::*;

use crate::common::*;

fn named(name: &str, channels: &[&str]) -> Layer {
    let mut layer = numbered(Rect::from_size(2, 2), &halves(channels));
    layer.header_mut().set("name", name).unwrap();
    layer
}

/// The part and the channels of a pass, on which a reader and an image must agree.
fn pass(image: &Image, name: &str) -> Result<(String, Vec<String>)> {
    let reader = Reader::open(encode(image.clone()))?;
    assert_eq!(reader.pass(name).is_ok(), image.pass(name).is_ok());
    let (selection, view) = (reader.pass(name)?, image.pass(name)?);
    assert_eq!(selection.channel_names(), names(view.channels()));
    assert_eq!(selection.channel_names(), image.clone().pass_mut(name)?.channel_names());
    let mut from_file = vec![0f32; view.rect().area() * view.channels().len()];
    let mut from_memory = from_file.clone();
    selection.read_into(&mut from_file, Layout::Interleaved)?;
    view.read_into(&mut from_memory, Layout::Interleaved)?;
    assert!(from_file.iter().map(|v| v.to_bits()).eq(from_memory.iter().map(|v| v.to_bits())));
    Ok((selection.header().name().unwrap_or_default().to_string(), names(view.channels())))
}

#[test]
fn rgba_in_memory_is_the_picture_of_the_file() {
    let files =
        ["scene-zip", "mixed-zip", "passes", "stereo-parts", "multi-part", "luminance-chroma"];
    let made = [&["V"][..], &["Z"], &["N.X", "N.Y", "N.Z"], &["red", "blue", "alpha"]];
    let files = files.map(|name| std::fs::read(fixture(name)).unwrap());
    for file in files.into_iter().chain(made.map(|channels| encode(named("", channels)))) {
        let reader = Reader::open(file).unwrap();
        let image = reader.read_image().unwrap();
        let whole = reader.picture().rect();
        for rect in [whole, whole.intersection(whole.translated(1, 1)).unwrap()] {
            let expected = reader.picture().region(rect).read::<f32>().unwrap().samples;
            let rgba = image.rgba().unwrap().region(rect).unwrap();
            assert_eq!(names(rgba.channels()), ["R", "G", "B", "A"]);
            assert!(rgba.pixels::<f32, 4>().unwrap().flatten().eq(expected.iter().copied()));

            let layer = image.layer(reader.picture().part()).unwrap();
            let rgb = layer.view().region(rect).unwrap().rgb().unwrap();
            let colours = expected.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]);
            assert!(rgb.pixels::<f32, 3>().unwrap().eq(colours));
        }
    }
    let deep = Image::read(fixture("deep-zips")).unwrap();
    assert_fails(deep.rgb(), ErrorKind::Argument, &["deep"]);
}

#[test]
fn writing_rgba_reaches_the_channels_of_the_picture() {
    let beauty = named("beauty", &["red", "green", "blue", "alpha", "Z"]);
    let mut image = Image::from_iter([named("depth", &["Z"]), beauty]);
    image.rgba_mut().unwrap().set_row(0, &[[1f32, 2.0, 3.0, 4.0]; 2]);
    let beauty = image.layer_named("beauty").unwrap();
    let found = ["red", "green", "blue", "alpha", "Z"].map(|name| values(beauty, name)[0]);
    assert_eq!(found, [1.0, 2.0, 3.0, 4.0, number(4, 0, 0)]);

    let argument = ErrorKind::Argument;
    assert_fails(named("", &["R", "G", "B"]).rgba_mut(), argument, &["R, G, B, A", "to_layer"]);
    assert_fails(named("", &["Y", "A"]).rgb_mut(), argument, &["has Y;"]);
    assert_fails(layer("luminance-chroma").rgb_mut(), argument, &["RY"]);
    let mut complete = named("", &["Y"]).rgba().unwrap().to_layer().unwrap();
    complete
        .rgba_mut()
        .unwrap()
        .update_pixels(|[r, g, b, a]: [f32; 4]| [r, g + 1.0, b, a])
        .unwrap();
    let grey = number(0, 0, 0);
    assert_eq!(pixel(&complete, 0, 0), [1.0, grey, grey + 1.0, grey]);
}

#[test]
fn a_pass_has_one_name_as_a_part_and_as_a_group_in_either_view() {
    let parts = Image::read(fixture("stereo-parts")).unwrap();
    let groups = Image::from(parts.merge_parts().unwrap());
    for (suffix, view) in [("", "left"), (".left", "left"), (".right", "right")] {
        let name = format!("ViewLayer.Normal{suffix}");
        let (part, channels) = pass(&parts, &name).unwrap();
        assert_eq!(part, format!("ViewLayer.Normal-{view}"));
        assert_eq!(channels, ["X", "Y", "Z"].map(|axis| format!("ViewLayer.Normal.{axis}")));
        let expected = ["X", "Y", "Z"].map(|axis| format!("ViewLayer.Normal.{view}.{axis}"));
        assert_eq!(pass(&groups, &name).unwrap().1, expected);
        assert_eq!(names(groups.layer(0).unwrap().pass(&name).unwrap().channels()), expected);
    }
    assert_eq!(pass(&groups, "ViewLayer.Depth.Z").unwrap().1, ["ViewLayer.Depth.left.Z"]);
    assert_eq!(pass(&parts, "ViewLayer.Depth.Z.right").unwrap().0, "ViewLayer.Depth-right");
    assert_eq!(pass(&parts, "ViewLayer.Depth-right").unwrap().0, "ViewLayer.Depth-right");
    assert_fails(pass(&parts, "Normal"), ErrorKind::Argument, &["\"Normal\"", "ViewLayer.Normal,"]);

    let diffuse = parts.pass("ViewLayer.Diffuse.right").unwrap().rgba().unwrap();
    let stored = parts.layer_named("ViewLayer.Diffuse-right").unwrap();
    let expected =
        ["R", "G", "B"].map(|name| values(stored, &format!("ViewLayer.Diffuse.{name}"))[0]);
    let [r, g, b, a] = diffuse.pixels::<f32, 4>().unwrap().next().unwrap();
    assert_eq!(([r, g, b], a), (expected, 1.0));
}

#[test]
fn the_channels_of_a_pass_come_in_their_natural_order() {
    let orders: [&[&str]; 7] = [
        &["R", "G", "B", "A", "Z", "ZBack", "mask"],
        &["r", "g", "b", "a"],
        &["X", "Y", "Z", "W"],
        &["U", "V", "A"],
        &["Y", "RY", "BY", "A"],
        &["R", "G", "B", "AR", "AG", "AB"],
        &["R", "G", "B", "N.x", "N.y", "N.z"],
    ];
    for order in orders {
        let image = Image::from_iter([named("other", &["Z"]), named("wanted", order)]);
        assert_eq!(pass(&image, "wanted").unwrap().1, order);
    }
}

#[test]
fn a_name_is_a_group_a_part_or_a_channel_and_must_not_be_ambiguous() {
    let image = Image::from_iter([
        named("key", &["R", "N.X", "mask"]),
        named("fill", &["R", "N.X", "P.X"]),
        named("P", &["P.Y", "Z"]),
    ]);
    assert_eq!(pass(&image, "P").unwrap(), ("P".into(), vec!["P.Y".into()]));
    assert_eq!(pass(&image, "mask").unwrap(), ("key".into(), vec!["mask".into()]));
    assert_fails(pass(&image, "N"), ErrorKind::Argument, &["several", "\"key\"", "\"fill\""]);
}

#[test]
fn an_image_lists_its_flat_layers_and_finds_one_by_name() {
    let mut image = Image::from_iter([named("a", &["Y"]), named("b", &["Z"])]);
    image.parts_mut().insert(1, Image::read(fixture("deep-zips")).unwrap().into_parts().remove(0));
    image.layers_mut().for_each(|layer| layer.set_constant("A", 1.0).unwrap());
    let channels: Vec<_> = image.layers().map(|layer| names(layer.channels())).collect();
    assert_eq!(channels, [["A", "Y"], ["A", "Z"]]);
    assert_eq!(image.layer_named("b").unwrap(), image.layer(2).unwrap());
    assert_fails(image.layer_named("c"), ErrorKind::Argument, &["\"c\"", "a, b"]);
}

#[test]
fn a_pattern_names_a_parent_group_if_it_names_nothing_else() {
    let layer = named("", &["R", "View.a.R", "View.b.c.Z", "Viewer.a.R"]);
    assert_eq!(names(layer.select(["View"]).unwrap().channels()), ["View.a.R", "View.b.c.Z"]);
    assert_eq!(names(layer.select(["*.b"]).unwrap().channels()), ["View.b.c.Z"]);
    let renamed = |new| names(layer.rename([("View", new)]).unwrap().channels());
    assert_eq!(renamed("x"), ["R", "Viewer.a.R", "x.a.R", "x.b.c.Z"]);
    assert_eq!(renamed(""), ["R", "Viewer.a.R", "a.R", "b.c.Z"]);
    assert_fails(layer.select(["Vie"]), ErrorKind::Argument, &["\"Vie\""]);
}
