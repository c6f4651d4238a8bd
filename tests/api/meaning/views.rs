//! Views in channel names and in parts.

use super::*;

fn stereo(names: &str) -> Layer {
    floats(names, &[multi_view(&["right", "left"])])
}

/// Each channel as `name:view`.
fn labels(header: &Header) -> String {
    each(header, |channel, meaning| {
        format!("{}:{}", channel.name(), meaning.view().map_or("-".into(), Text::to_string))
    })
}

#[test]
fn splitting_moves_views_from_names_to_parts_and_merging_moves_them_back() {
    let whole = stereo("R,a.left.R,a.right.R,disparity.x,left.R");
    let parts = reread(whole.split_groups());
    assert_eq!(parts, rewritten(whole.clone(), |plan| plan.split_groups()));
    let found: Vec<_> =
        headers(&parts).map(|part| format!("{} {}", part.name().unwrap(), labels(part))).collect();
    assert_eq!(
        found,
        [
            "rgba R:right",
            "a.left a.R:left",
            "a.right a.R:right",
            "disparity disparity.x:-",
            "left R:left"
        ]
    );
    assert!(headers(&parts).all(|part| part.get("multiView").is_none()));

    let merged = parts.merge_parts().unwrap();
    assert_eq!((merged.channels(), merged.header().get("view")), (whole.channels(), None));
    assert_eq!(merged.header().get("multiView"), whole.header().get("multiView"));
}

#[test]
fn names_with_stray_dots_survive_a_split() {
    let parts = stereo(".R,.left.R,R,left.").split_groups();
    assert!(headers(&parts).map(labels).eq([".R:right R:right", "R:left", "left.:left"]));
}

#[test]
fn a_part_that_is_named_after_its_view_is_no_pass_of_that_name() {
    let parts = floats("R,n.R", &[multi_view(&["s", "n"])]).split_groups();
    assert!(headers(&parts).map(roles).eq(["colour", "colour"]));
}

#[test]
fn the_default_view_becomes_part_0() {
    let parts = stereo("a.left.R,a.right.R,b.left.R").split_groups();
    assert!(headers(&parts).map(|part| part.name().unwrap()).eq(["a.right", "a.left", "b.left"]));
}

#[test]
fn merged_eyes_keep_their_views_even_where_names_clash() {
    let eye = |name: &str, view: &str| floats("R", &[("name", name.into()), ("view", view.into())]);
    let pair = eye("a", "left").merge_channels(&eye("b", "right")).unwrap();
    assert_eq!(labels(pair.header()), "R:left right.R:right");
    let parts = [
        eye("rgba_left", "left"),
        eye("spec_left", "left"),
        eye("rgba_up", "up"),
        eye("spec_up", "up"),
    ];
    let merged = Image::from_iter(parts).merge_parts().unwrap();
    assert_eq!(labels(merged.header()), "R:left spec.left.R:left spec.up.R:up up.R:up");
    let one = Image::from_iter([floats("Z", &[]), eye("a", "left")]).merge_parts().unwrap();
    assert_eq!(labels(one.header()), "R:left Z:left");
}

#[test]
fn an_eye_keeps_its_label_when_channels_are_kept_renamed_or_shuffled() {
    type Edit = fn(Part) -> Result<Part>;
    let cases: [(Edit, &str); 9] = [
        (|part| part.select(["left"]), "left.R:left"),
        (|part| part.select(["left"])?.rename([("left", "")]), "R:left"),
        (|part| part.select(["left"])?.rename([("left", "beauty")]), "beauty.R:left"),
        (|part| part.rename([("", "beauty")]), "beauty.right.R:right left.R:left"),
        (|part| part.rename([("*", "old.*")]), "old.left.R:left old.right.R:right"),
        (|part| part.rename([("", "right"), ("left", "")]), "R:left right.R:right"),
        (|part| part.shuffle(&"R=left.R,A=1".parse()?), "A:left R:left"),
        // The eyes are swapped on purpose, and an anaglyph is neither.
        (|part| part.rename([("", "left"), ("left", "")]), "R:right left.R:left"),
        (|part| part.shuffle(&"R,G=left.R".parse()?), "G:- R:-"),
    ];
    for (edit, expected) in cases {
        let edited = reread(edit(stereo("R,left.R").into()).unwrap());
        assert_eq!(labels(first(&edited)), expected);
        assert_eq!(edited, rewritten(stereo("R,left.R"), |plan| plan.map(edit)));
    }
}

#[test]
fn an_eye_uses_its_own_alpha_or_none() {
    let layer = stereo("A,a.left.R,a.right.R,b.R,left.A,c.left.A,c.left.R,c.right.R");
    let header = layer.header();
    let alpha = |header: &Header, name| {
        header.meaning(name).unwrap().alpha().map(|at| header.channels()[at].name().to_string())
    };
    let found = ["a.left.R", "a.right.R", "b.R", "c.left.R", "c.right.R"]
        .map(|name| alpha(header, name).unwrap());
    assert_eq!(found, ["left.A", "A", "A", "c.left.A", "A"]);
    assert_eq!(alpha(stereo("A,left.R").header(), "left.R"), None);
    let mut graded = layer.clone();
    graded.unpremultiply().unwrap();
    assert_eq!(values(&graded, "a.left.R")[0], number(1, 0, 0) / number(4, 0, 0));
}

#[test]
fn a_matte_is_that_of_the_default_view_or_of_the_one_that_was_kept() {
    let render = render();
    let matte = |layer: &Layer| layer.header().cryptomattes()[0].matte(layer, ["bunny"]).unwrap();
    let [left, right] = [6, 13].map(|at| matte(render.layer(at).unwrap()));
    let merged = render.merge_parts().unwrap();
    assert!(left != right && left.statistics().max() == Some(1.0));
    assert_eq!([matte(&merged), matte(&merged.select(["*.right.*"]).unwrap())], [left, right]);
}

#[test]
fn a_view_that_had_no_channels_stays_listed_and_a_merge_keeps_the_list() {
    let layer = floats("R,Z,right.R", &[multi_view(&["left", "right", "centre"])]);
    let listed = |layer: Layer| layer.header().get("multiView");
    assert_eq!(listed(layer.without(["right.R"]).unwrap()), Some(["left", "centre"].into()));
    let mono = floats("R", &[multi_view(&["left"])]);
    assert_eq!(listed(mono.merge_channels(&floats("glow.R", &[])).unwrap()), Some(["left"].into()));
}

#[test]
fn an_empty_name_is_no_view() {
    for attribute in [("view", "".into()), multi_view(&[""])] {
        assert_eq!(floats("R", &[attribute]).header().meanings()[0].view(), None);
    }
}
