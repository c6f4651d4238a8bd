//! What a plan does with its parts and their codecs.

use super::*;

fn named(name: &str) -> Layer {
    let mut layer = numbered(Rect::from_size(4, 4), &halves(&["a.Y", "b.Y"]));
    layer.header_mut().set("name", name).unwrap();
    layer
}

#[test]
fn edited_parts_keep_their_places_unless_their_number_changes() {
    let names_after = |indices: &[usize], edit: fn(&mut Rewrite) -> Result<()>| {
        let mut plan = Rewrite::from(Image::from_iter(["x", "y", "z"].map(named)));
        plan.edit_parts(indices.iter().copied(), edit).unwrap();
        plan.headers()
            .map(|header| header.name().unwrap().to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(names_after(&[2, 0], |plan| plan.without(["a"])), "x y z");
    assert_eq!(names_after(&[0, 2], |plan| plan.split_groups()), "x.a x.b z.a z.b y");
    let append = |plan: &mut Rewrite| {
        plan.append(named("new").into());
        Ok(())
    };
    assert_eq!(names_after(&[], append), "x y z new");
}

#[test]
fn only_deep_parts_keep_their_codec_and_only_if_the_new_one_cannot_hold_them() {
    let deep = Image::read(fixture("deep-rle")).unwrap().into_parts().remove(0);
    let mut plan = Rewrite::from(Image::from_iter([named("flat").into(), deep]));
    let codecs = |plan: &Rewrite| plan.headers().map(Header::compression).collect::<Vec<_>>();
    assert_eq!(plan.set_compression(Compression::Piz, None).unwrap(), [1]);
    assert_eq!(codecs(&plan), [Compression::Piz, Compression::Rle]);
    assert_eq!(plan.set_compression(Compression::Zips, None).unwrap(), []);
    assert_eq!(codecs(&plan), [Compression::Zips; 2]);
}

#[test]
fn a_lossy_codec_that_nobody_named_gets_a_warning_only_if_it_loses_again() {
    type Steps = fn(&mut Rewrite) -> Result<()>;
    let flip: Steps = |plan| plan.flip_vertically();
    let accept: Steps = |plan| {
        let codec = plan.headers().next().unwrap().compression();
        plan.expose(0.5).and(plan.set_compression(codec, None).map(drop))
    };
    let merge: Steps = |plan| {
        let mut depths = numbered(plan.headers().next().unwrap().data_window(), &mixed(2));
        depths.header_mut().set_display_window(plan.headers().next().unwrap().display_window())?;
        plan.append(depths.into());
        plan.merge_parts()
    };
    // PXR24 rounds a sample only once, so moving samples costs nothing.
    let cases: [(&str, Steps, bool); 7] = [
        ("mixed-dwaa", |_| Ok(()), false),
        ("mixed-dwaa", flip, true),
        ("mixed-dwaa", accept, false),
        ("mixed-pxr24", flip, false),
        ("mixed-pxr24", |plan| plan.expose(0.5), true),
        ("mixed-pxr24", merge, true),
        ("mixed-pxr24", accept, false),
    ];
    for (nth, (name, steps, loses)) in cases.into_iter().enumerate() {
        let reader = Reader::open(fixture(name)).unwrap();
        let mut plan = Rewrite::new(&reader);
        steps(&mut plan).unwrap();
        let warnings = plan.write_with(&mut Vec::new(), &WriteOptions::new()).unwrap();
        let is_about_it = |warning: &Warning| warning.to_string().contains("compressed again");
        assert_eq!(warnings.iter().any(is_about_it), loses, "case {nth}");
    }
}

#[test]
fn a_summary_of_lossy_pixels_stays_only_while_their_chunks_are_copied() {
    let reader = Reader::open(fixture("scene-dwaa")).unwrap();
    let has_summary = |tiles| {
        let mut plan = Rewrite::new(&reader);
        plan.edit_headers(|header| header.set("oiio:SHA-1", "AB12").and(header.set_tiles(tiles)))
            .unwrap();
        let mut file = Vec::new();
        plan.write(&mut file).unwrap();
        Reader::open(file).unwrap().headers()[0].get("oiio:SHA-1").is_some()
    };
    assert_eq!([None, Some(Tiles::new(32, 32))].map(has_summary), [true, false]);
}

#[test]
fn a_deep_part_cannot_be_given_levels() {
    let reader = Reader::open(fixture("deep-tiles")).unwrap();
    let mut plan = Rewrite::new(&reader);
    let rip = Tiles::new(8, 8).with_levels(LevelMode::Rip, Rounding::Up);
    plan.edit_headers(|header| header.set_tiles(Some(rip))).unwrap();
    assert_fails(plan.write(&mut Vec::new()), ErrorKind::Argument, &["levels cannot be generated"]);
}

#[test]
fn later_parts_follow_a_new_label_of_part_0_within_the_plan() {
    let reader = Reader::open(fixture("stereo-parts")).unwrap();
    let mut plan = Rewrite::new(&reader);
    let relabel = |header: &mut Header| header.set("colorInteropID", "lin_rec2020_scene");
    plan.edit_parts([0], |first| first.edit_headers(relabel)).unwrap();
    let later = plan.headers().nth(1).unwrap();
    assert_eq!(later.colour_space().to_string(), "lin_rec2020_scene");
}
