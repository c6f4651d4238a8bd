//! Colour spaces, as parts leave and join files.

use super::*;

const ODD: Chromaticities = Chromaticities::new([0.7, 0.3], [0.2, 0.7], [0.1, 0.1], [0.3, 0.3]);

fn id(id: &str) -> (&'static str, Value) {
    ("colorInteropID", id.into())
}

fn points(points: Chromaticities) -> (&'static str, Value) {
    ("chromaticities", points.into())
}

fn spaces(image: &Image) -> Vec<String> {
    headers(image).map(|header| header.colour_space().to_string()).collect()
}

#[test]
fn an_id_supersedes_chromaticities_and_near_ones_are_equal() {
    let space = |attributes: &[_]| floats("R", attributes).header().colour_space();
    let both = space(&[points(ODD), id("lin_ap1_scene")]);
    assert_eq!((both.chromaticities(), both.is_linear()), (Some(AP1), true));
    let [red, green, blue] = AP1.primaries();
    let moved =
        |by: f32| space(&[points(Chromaticities::new(red, green, blue, [0.32168 + by, 0.33767]))]);
    assert!(moved(0.0009).matches(&both) && !moved(0.002).matches(&both));
    assert_eq!((moved(0.0009).interop_id(), moved(0.002).interop_id()), (both.interop_id(), None));
    let curved = space(&[id("srgb_rec709_scene")]);
    assert!(!curved.is_linear() && !curved.matches(&space(&[])));
    assert!(space(&[id("unknown")]).matches(&space(&[])));
    assert!(space(&[id("studio:log")]).matches(&space(&[id("studio:log")])));
    assert_eq!(space(&[id("studio:log")]).chromaticities(), None);
}

#[test]
fn a_later_part_inherits_on_reading_and_takes_along_what_it_needs() {
    let time = ("timeCode", TimeCode::new(1, 2, 3, 4).unwrap().into());
    for label in [points(ODD), id("lin_ap1_scene")] {
        let labels = [label.clone(), ("whiteLuminance", 100f32.into()), time.clone()];
        let file = authored([floats("R", &labels), floats("Z", &[]), floats("G", &[])]);
        let later = file.parts()[2].header();
        assert_eq!((later.get(label.0), later.colour_space()), (None, first(&file).colour_space()));

        let alone = reread(file.parts()[2].clone());
        assert!(labels.iter().all(|(name, value)| first(&alone).get(name).as_ref() == Some(value)));
        assert_eq!(first(&reread(file.parts()[1].clone())).get(label.0), None);
        // Part 0 goes, and one without colour takes its place.
        assert_eq!(
            spaces(&rewritten(file.clone(), |plan| plan.without(["R"])))[1],
            spaces(&file)[0]
        );
    }
}

#[test]
fn a_part_that_joins_another_space_gets_an_id_and_a_warning_or_is_refused() {
    let (plain, aces, odd) =
        (floats("R", &[]), floats("G", &[points(AP1)]), floats("B", &[points(ODD)]));
    let tagged = floats("Y", &[id("lin_rec2020_scene")]);
    for pair in
        [[&aces, &plain], [&plain, &aces], [&odd, &aces], [&tagged, &plain], [&plain, &tagged]]
    {
        let (image, mut file) = (Image::from_iter(pair.map(Clone::clone)), Vec::new());
        let warnings = image.write_with(&mut file, &WriteOptions::new()).unwrap();
        assert!(warnings.iter().any(|warning| warning.kind() == WarningKind::ColourSpace));
        assert_eq!(spaces(&Image::read(file).unwrap()), spaces(&image));
    }
    let strict = WriteOptions::new().strict(true);
    assert_eq!(
        Image::from_iter([aces, plain.clone()]).write_with(&mut Vec::new(), &strict).unwrap().len(),
        1
    );
    let refused = Image::from_iter([plain, odd.clone()]).write(&mut Vec::new());
    assert_fails(refused, ErrorKind::Argument, &["0.7, 0.3", "lin_rec709_scene"]);

    // Data has no space to lose.
    let after_data = Image::from_iter([floats("Z", &[id("data")]), odd]);
    assert_eq!(after_data.write_with(&mut Vec::new(), &strict).unwrap(), []);
    assert_eq!(reread(after_data).parts()[1].header().colour_space().chromaticities(), Some(ODD));
}

#[test]
fn relabelling_part_0_relabels_the_parts_that_inherit_from_it() {
    let mut render = render();
    render.parts_mut()[0].header_mut().set("colorInteropID", "lin_ap0_scene").unwrap();
    assert_eq!(spaces(&reread(render.clone()))[1], "lin_ap0_scene");
    let cleared =
        rewritten(render, |plan| plan.edit_headers(|h| h.remove("colorInteropID").map(drop)));
    assert!(headers(&cleared).all(|header| header.get("colorInteropID").is_none()));
}

#[test]
fn colours_of_two_spaces_never_share_a_part_but_data_joins_any() {
    let (aces, plain) = (floats("R", &[id("lin_ap1_scene")]), floats("G", &[]));
    assert_fails(
        aces.merge_channels(&plain),
        ErrorKind::Argument,
        &["lin_ap1_scene", "lin_rec709_scene"],
    );
    assert_fails(plain.merge_channels(&aces), ErrorKind::Argument, &["lin_ap1_scene"]);
    let same = aces.merge_channels(&floats("G", &[points(AP1)])).unwrap();
    assert_eq!(same.header().colour_space().to_string(), "lin_ap1_scene");

    let data = floats("n.R", &[id("data")]);
    for colour in [aces, plain, render().layer(1).unwrap().clone()] {
        let merged = reread(data.merge_channels(&colour).unwrap());
        assert_eq!(first(&merged).colour_space(), colour.header().colour_space());
        assert!(roles(first(&merged)).starts_with("colour"));
        assert_eq!(first(&merged).meaning("n.R").unwrap().role(), Role::Vector);
    }
    let deep = Image::read(fixture("deep-zips")).unwrap().deep_layer(0).unwrap().clone();
    let mut other = deep.clone();
    other.header_mut().set("chromaticities", AP1).unwrap();
    assert_fails(deep.merge(&other), ErrorKind::Argument, &["lin_ap1_scene"]);
}

#[test]
fn a_part_with_an_unknown_id_does_not_get_the_primaries_of_its_file() {
    let file = reread(Image::from_iter([
        floats("R,G,B", &[("chromaticities", AP1.into())]),
        floats("R,G,B", &[("colorInteropID", "ocio:lin_awg4_scene".into())]),
    ]));
    let later = file.layer(1).unwrap();
    assert_eq!(later.header().colour_space().chromaticities(), None);
    assert_eq!(first(&reread(later.clone())).chromaticities(), None);
    assert_fails(file.merge_parts(), ErrorKind::Argument, &["lin_awg4_scene"]);

    // Chromaticities of its own do say what its id means.
    let own = [("colorInteropID", "lin_ours".into()), ("chromaticities", AP1.into())];
    let file = reread(Image::from_iter([floats("Z", &[]), floats("R,G,B", &own)]));
    assert_eq!(file.parts()[1].header().colour_space().chromaticities(), Some(AP1));
}

#[test]
fn chroma_does_not_join_a_file_whose_chromaticities_would_change_its_colours() {
    let joined = |attributes| {
        let chroma = floats("Y,RY,BY", &[]);
        Image::from_iter([floats("R,G,B", attributes), chroma]).write(&mut Vec::new())
    };
    let in_aces = [("chromaticities", AP1.into())];
    let in_srgb = [("colorInteropID", "srgb_rec709_scene".into())];
    assert_fails(joined(&in_aces), ErrorKind::Argument, &["luminance and chroma", "lin_ap1_scene"]);
    joined(&in_srgb).unwrap();
}

#[test]
fn a_comparison_by_channels_sees_the_labels_of_later_parts() {
    let in_parts = |name: &str, value: &str| {
        let shared = [("owner", "us".into()), ("colorInteropID", "lin_rec709_scene".into())];
        let later = labelled(floats("glow.R", &shared), &[(name, value.into())]);
        Rewrite::from(Image::from_iter([floats("R", &shared), later]))
    };
    let by_channels = CompareOptions::new().matching(Matching::Channels);
    let differences =
        |other| in_parts("owner", "us").compare_with(&other, &by_channels).unwrap().attributes;
    assert_eq!(differences(in_parts("owner", "us")), [""; 0]);
    assert_eq!(
        differences(in_parts("owner", "them")),
        ["owner: us (string) against them (string), us (string)"]
    );
    assert_eq!(
        differences(in_parts("colorInteropID", "lin_ap1_scene")),
        ["part 1: the colour space: lin_rec709_scene against lin_ap1_scene"]
    );
    assert_eq!(
        differences(in_parts("colorInteropID", "data")),
        ["part 1: the colour space: lin_rec709_scene against none"]
    );
}

#[test]
fn spaces_match_by_a_shared_id_or_by_a_known_curve_and_primaries() {
    let space = |attributes: &[(&str, Value)]| floats("R", attributes).header().colour_space();
    let logarithmic =
        |id: &str| space(&[("colorInteropID", id.into()), ("chromaticities", AP1.into())]);
    assert!(logarithmic("acescct").matches(&logarithmic("acescct")));
    assert!(!logarithmic("acescct").matches(&logarithmic("acescc")));
    let custom = |red| {
        let primaries = Chromaticities::new([red, 0.3], [0.2, 0.7], [0.1, 0.05], [0.31, 0.33]);
        space(&[("chromaticities", primaries.into())])
    };
    assert!(custom(0.6).matches(&custom(0.6005)));
    assert!(!custom(0.6).matches(&custom(0.602)));
}

#[test]
fn what_else_a_file_says_of_its_colours_goes_with_a_part_into_another() {
    let bright = [("whiteLuminance", 203f32.into())];
    let file = authored([floats("R", &bright), floats("G", &[])]);
    let joined = reread(Image::from_iter([floats("B", &[]), file.layer(1).unwrap().clone()]));
    assert_eq!(joined.parts()[1].header().get("whiteLuminance"), Some(203f32.into()));
}

#[test]
fn a_first_part_of_data_stays_data_while_it_holds_the_files_chromaticities() {
    let data = floats("R", &[("colorInteropID", "data".into())]);
    let file = reread(Image::from_iter([data, floats("R", &[("chromaticities", AP1.into())])]));
    assert_eq!((roles(first(&file)), first(&file).chromaticities()), ("data".into(), Some(AP1)));
    assert_eq!(file.parts()[1].header().colour_space().to_string(), "lin_ap1_scene");
}

#[test]
fn a_merge_keeps_the_label_data_only_if_every_part_has_it() {
    let data = |names| floats(names, &[("colorInteropID", "data".into())]);
    let merged = |second| Image::from_iter([data("R"), second]).merge_parts().unwrap();
    assert_eq!(merged(data("G")).header().get("colorInteropID"), Some("data".into()));
    let with_alpha = merged(floats("A", &[]));
    assert_eq!(with_alpha.header().get("colorInteropID"), None);
    assert_eq!(roles(with_alpha.header()), "alpha data");
}
