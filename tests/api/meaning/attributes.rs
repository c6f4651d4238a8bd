//! No attribute lies after an edit, and none that is true is lost.

use super::*;

const SUMMARIES: &str = "oiio:SHA-1 oiio:AverageColor";

fn texture() -> Layer {
    let mut layer = floats(
        "A,B,G,R,Z",
        &[
            ("oiio:SHA-1", "AB12".into()),
            ("oiio:AverageColor", "1,2,3".into()),
            ("preview", Thumbnail::new(1, 1, vec![[1; 4]]).unwrap().into()),
            ("envmap", EnvironmentMap::LatitudeLongitude.into()),
            ("wrapmodes", "periodic,clamp".into()),
            ("textureformat", "LatLong Environment".into()),
            ("worldToNDC", Value::M44f([1.0; 16])),
            ("owner", "me".into()),
            ("dwaCompressionLevel", 90f32.into()),
        ],
    );
    layer.generate_levels(Tiles::new(8, 8).with_levels(LevelMode::Mip, Rounding::Down)).unwrap();
    reread(layer).layer(0).unwrap().clone()
}

/// The attributes of the texture that a header lacks.
fn lost(header: &Header) -> String {
    let before: Vec<_> = texture().header().attributes().collect();
    let gone = before.iter().map(Attribute::name).filter(|name| header.get(name).is_none());
    gone.filter(|name| *name != "tiles").map(Text::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_edit_drops_just_what_it_makes_untrue_in_memory_and_in_a_rewrite() {
    type InMemory = fn(Layer) -> Result<Layer>;
    type Planned = fn(&mut Rewrite) -> Result<()>;
    const CORNER: Rect = Rect::from_size(4, 4);
    fn edited(mut layer: Layer, edit: fn(&mut Header) -> Result<()>) -> Result<Layer> {
        edit(&mut layer.header_mut())?;
        Ok(layer)
    }
    let cases: [(InMemory, Planned, String); 12] = [
        (|layer| layer.select(["*"]), |plan| plan.select(["*"]), "".into()),
        (
            |layer| edited(layer, |header| header.set_compression(Compression::Piz)),
            |plan| plan.set_compression(Compression::Piz, None).map(drop),
            "".into(),
        ),
        (
            |layer| edited(layer, |header| header.set_compression(Compression::Dwaa)),
            |plan| plan.set_compression(Compression::Dwaa, None).map(drop),
            SUMMARIES.into(),
        ),
        (
            |layer| layer.convert(SampleType::F16),
            |plan| plan.edit_headers(retype(SampleType::F16)),
            SUMMARIES.into(),
        ),
        (|layer| layer.without(["Z"]), |plan| plan.without(["Z"]), SUMMARIES.into()),
        (|layer| layer.rename([("", "a")]), |plan| plan.rename([("", "a")]), SUMMARIES.into()),
        (|layer| layer.select(["Z"]), |plan| plan.select(["Z"]), format!("{SUMMARIES} preview")),
        (
            |layer| layer.shuffle(&"R=B,G,B=R".parse()?),
            |plan| plan.shuffle(&"R=B,G,B=R".parse()?),
            format!("{SUMMARIES} preview"),
        ),
        (
            |mut layer| layer.premultiply().map(|()| layer),
            |plan| plan.premultiply(),
            format!("{SUMMARIES} preview"),
        ),
        (
            |layer| layer.crop(CORNER),
            |plan| plan.crop(CORNER),
            format!("{SUMMARIES} preview envmap wrapmodes textureformat"),
        ),
        (
            |layer| edited(layer, |header| header.set_tiles(None)),
            |plan| plan.edit_headers(|header| header.set_tiles(None)),
            "textureformat".into(),
        ),
        (
            |layer| edited(layer, |header| header.set_display_window(CORNER)),
            |plan| plan.edit_headers(|header| header.set_display_window(CORNER)),
            "worldToNDC".into(),
        ),
    ];
    for (nth, (in_memory, planned, expected)) in cases.into_iter().enumerate() {
        let result = reread(in_memory(texture()).unwrap());
        assert_eq!(lost(first(&result)), expected, "case {nth}");
        assert_eq!(first(&rewritten(texture(), planned)), first(&result), "case {nth}");
    }
}

#[test]
fn writing_flipping_and_reading_a_piece_outdate_attributes_too() {
    let (mut written, mut flipped) = (texture(), texture());
    written.plane_mut::<f32>("R").unwrap()[(0, 0)] = 0.0;
    assert_eq!(lost(written.header()), format!("{SUMMARIES} preview"));
    flipped.header_mut().set("screenWindowCenter", Value::V2f([0.5, 0.25])).unwrap();
    flipped.flip_horizontally().unwrap();
    assert_eq!(lost(flipped.header()), "oiio:SHA-1 preview worldToNDC");
    assert_eq!(flipped.header().get("screenWindowCenter"), Some(Value::V2f([-0.5, 0.25])));
    let mut cube = labelled(texture(), &[("envmap", EnvironmentMap::Cube.into())]);
    cube.flip_vertically().unwrap();
    assert_eq!(cube.header().get("envmap"), None);

    let (reader, corner) = (Reader::open(encode(texture())).unwrap(), Rect::from_size(4, 4));
    let whole = reader.part(0).unwrap();
    assert_eq!(whole.clone().region(corner).read_layer().unwrap(), texture().crop(corner).unwrap());
    let smaller = whole.level(Level::mip(1)).read_layer().unwrap();
    assert_eq!(smaller, texture().level(Level::mip(1)).unwrap());
    assert_eq!(lost(smaller.header()), "oiio:SHA-1 textureformat worldToNDC");
}

#[test]
fn an_attribute_that_the_edit_sets_itself_stays() {
    let edit = |header: &mut Header| {
        *header = header.with_data_window(Rect::from_size(8, 4))?;
        header.set("wrapmodes", "black")
    };
    let cut = rewritten(texture(), |plan| plan.edit_headers(edit));
    assert_eq!(
        ["wrapmodes", "envmap"].map(|name| first(&cut).get(name)),
        [Some("black".into()), None]
    );
}

#[test]
fn a_reused_output_allocates_nothing_although_attributes_are_dropped() {
    let (texture, mut output) = (texture(), texture());
    type Job = fn(&Layer, &mut Layer) -> Result<()>;
    let jobs: [Job; 2] = [
        |from, to| from.crop_into(Rect::from_size(4, 4), to),
        |from, to| from.convert_into(SampleType::F16, to),
    ];
    for job in jobs {
        let found = with_threads(1, || {
            job(&texture, &mut output).unwrap();
            allocation_counter::measure(|| job(&texture, &mut output).unwrap())
        });
        assert_eq!((found.count_total, output.header().get("oiio:SHA-1")), (0, None));
    }
}

#[test]
fn the_aces_flag_goes_with_any_rule_of_the_container() {
    // The flag comes first, and stays while the header is made to conform.
    let mut aces = numbered(Rect::from_size(8, 8), &halves(&["A", "B", "G", "R"]));
    aces.header_mut().set("acesImageContainerFlag", 1).unwrap();
    aces.header_mut().set_compression(Compression::None).unwrap();
    aces.header_mut().set("colorInteropID", "lin_ap0_scene").unwrap();
    type Planned = fn(&mut Rewrite) -> Result<()>;
    let cases: [(Planned, bool); 11] = [
        (|plan| plan.crop(Rect::from_size(4, 4)), true),
        (|plan| plan.without(["A"]), true),
        (|plan| plan.premultiply(), true),
        (|plan| plan.without(["B"]), false),
        (|plan| plan.rename([("A", "mask")]), false),
        (|plan| plan.rename([("A", "mask.A")]), false),
        (|plan| plan.edit_headers(|header| header.set("colorInteropID", "data")), false),
        (|plan| plan.set_compression(Compression::Zip, None).map(drop), false),
        (|plan| plan.edit_headers(retype(SampleType::F32)), false),
        (|plan| plan.edit_headers(|header| header.set_tiles(Some(Tiles::new(4, 4)))), false),
        (|plan| plan.edit_headers(|header| header.set("colorInteropID", "lin_ap1_scene")), false),
    ];
    let is_flagged = |image: Image| first(&image).get("acesImageContainerFlag").is_some();
    for (nth, (plan, stays)) in cases.into_iter().enumerate() {
        assert_eq!(is_flagged(rewritten(aces.clone(), plan)), stays, "case {nth}");
    }
    assert!(!is_flagged(reread(Image::from_iter([aces.clone(), aces]))));

    // An edit is not blamed for rules that were broken before it.
    let mut untrue = layer("mixed-zip");
    untrue.header_mut().set("acesImageContainerFlag", 1).unwrap();
    assert!(is_flagged(
        rewritten(untrue, |plan| plan.edit_headers(|header| header.set("owner", "me")))
    ));
}

#[test]
fn the_order_of_deep_samples_is_no_longer_promised_once_depths_are_rounded() {
    let tidy = Image::read(fixture("deep-zips")).unwrap().deep_layer(0).unwrap().tidy().unwrap();
    let state = |sample_type| {
        first(&rewritten(tidy.clone(), |plan| plan.edit_headers(retype(sample_type))))
            .get("deepImageState")
    };
    assert_eq!([SampleType::F32, SampleType::F16].map(state), [Some(DeepState::Tidy.into()), None]);
    let mut volumes = tidy.with_constant("ZBack", 9f32).unwrap();
    assert_eq!(volumes.header().get("deepImageState"), None);
    volumes.header_mut().set("deepImageState", DeepState::Tidy).unwrap();
    let is_promised =
        |name| volumes.without([name]).unwrap().header().get("deepImageState").is_some();
    assert_eq!(["A", "ZBack"].map(is_promised), [true, false]);
}

#[test]
fn a_merge_takes_each_attribute_from_the_first_part_that_has_it() {
    let unnamed = ("name", Value::from(""));
    let ours = floats("R", &[unnamed.clone(), ("owner", "we".into()), ("oiio:SHA-1", "1".into())]);
    let theirs = floats(
        "R",
        &[unnamed, ("owner", "they".into()), ("focus", 2f32.into()), ("oiio:SHA-1", "2".into())],
    );
    let merged = Image::from_iter([ours, theirs]).merge_parts().unwrap();
    let found = ["owner", "focus", "oiio:SHA-1"].map(|name| merged.header().get(name));
    assert_eq!(found, [Some("we".into()), Some(2f32.into()), None]);
    assert_eq!(channel_names(merged.header()), "R part1.R");
}

#[test]
fn a_texture_is_none_once_it_loses_either_its_tiles_or_its_levels() {
    let retiled = |layer: Layer, tiles| {
        let image = rewritten(layer, |plan| plan.edit_headers(|header| header.set_tiles(tiles)));
        first(&image).get("textureformat")
    };
    assert_eq!(retiled(texture(), Some(Tiles::new(8, 8))), None);
    let one_level =
        labelled(texture().level(Level::FULL).unwrap(), &[("textureformat", "Shadow".into())]);
    assert_eq!(retiled(one_level.clone(), Some(Tiles::new(4, 4))), Some("Shadow".into()));
    assert_eq!(retiled(one_level, None), None);
}

#[test]
fn a_merge_takes_a_later_parts_thumbnail_only_with_the_picture_and_its_texture_marks_only_with_tiles()
 {
    let later =
        labelled(texture().level(Level::FULL).unwrap(), &[("textureformat", "Shadow".into())]);
    let merged =
        |names| Image::from_iter([floats(names, &[]), later.clone()]).merge_parts().unwrap();
    let has =
        |layer: Layer| ["preview", "textureformat"].map(|name| layer.header().get(name).is_some());
    assert_eq!(has(merged("mask")), [true, false]);
    assert_eq!(has(merged("glow.R")), [false, false]);
}

#[test]
fn a_thumbnail_shows_the_default_view() {
    let thumbnail = ("preview", Thumbnail::new(1, 1, vec![[1; 4]]).unwrap().into());
    let stereo = floats("R,right.R", &[multi_view(&["left", "right"]), thumbnail]);
    let stays = |name| stereo.without([name]).unwrap().header().get("preview").is_some();
    assert_eq!(["right.R", "R"].map(stays), [true, false]);
}

#[test]
fn a_part_takes_its_files_time_code_along_unless_it_is_removed() {
    let [one, two] =
        ["01:00:00:00", "02:00:00:00"].map(|code| Value::parse("timeCode", None, code).unwrap());
    let file = authored([floats("R", &[("timeCode", one.clone())]), floats("Z", &[])]);
    let codes = |image: Image| {
        headers(&reread(image)).map(|header| header.get("timeCode")).collect::<Vec<_>>()
    };
    let mut later = file.layer(1).unwrap().clone();
    assert_eq!(codes(file.clone()), [Some(one.clone()), None]);
    assert_eq!(codes(later.clone().into()), [Some(one.clone())]);
    let other = floats("G", &[("timeCode", two.clone())]);
    assert_eq!(
        codes(Image::from_iter([other.clone(), later.clone()])),
        [Some(two), Some(one.clone())]
    );
    assert_eq!(
        later.merge_channels(&floats("G", &[])).unwrap().header().get("timeCode"),
        Some(one)
    );
    later.header_mut().remove("timeCode").unwrap();
    assert_eq!(codes(later.into()), [None]);
}
