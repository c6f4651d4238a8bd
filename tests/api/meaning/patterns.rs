//! Choosing and renaming channels by role, in every view, and with wildcards.

use super::*;

#[test]
fn three_roles_divide_the_channels_and_two_are_narrower() {
    let layer = floats("A,Crypto00.G,Crypto00.R,N.X,R,UV.A,Z,id", &[]);
    for (pattern, expected) in [
        ("@colour", "A R"),
        ("@Color", "A R"),
        ("@ids", "Crypto00.G Crypto00.R id"),
        ("@data", "N.X UV.A Z"),
        ("@alpha", "A"),
        ("@depth", "Z"),
    ] {
        assert_eq!(channel_names(layer.select([pattern]).unwrap().header()), expected);
        assert_eq!(
            channel_names(first(&rewritten(layer.clone(), |plan| plan.select([pattern])))),
            expected
        );
    }
    assert_fails(layer.select(["@normals"]), ErrorKind::Argument, &["@colour, @ids, @data"]);
    assert_fails(floats("R", &[]).without(["@ids"]), ErrorKind::Argument, &["matches no channel"]);
}

#[test]
fn a_channel_that_is_really_called_so_wins_in_the_whole_file() {
    let file = authored([floats("A,R", &[]), floats("@alpha", &[])]);
    let kept = rewritten(file, |plan| plan.select(["@alpha"]));
    assert_eq!((kept.parts().len(), channel_names(first(&kept)).as_str()), (1, "@alpha"));
}

#[test]
fn a_name_without_its_view_means_every_view() {
    let layer = floats("a.left.R,a.right.R,b.left.Z,b.right.Z", &[multi_view(&["left", "right"])]);
    assert_eq!(channel_names(layer.select(["a"]).unwrap().header()), "a.left.R a.right.R");
    assert_eq!(channel_names(layer.without(["a.R"]).unwrap().header()), "b.left.Z b.right.Z");
    let renamed = layer.rename([("a", ""), ("b.Z", "c.depth")]).unwrap();
    assert_eq!(channel_names(renamed.header()), "c.left.depth c.right.depth left.R right.R");
}

#[test]
fn wildcards_in_a_new_name_stand_for_what_they_matched() {
    let layer = floats("V.Depth.Z,V.Diffuse Color.G,V.Diffuse Color.R", &[]);
    for (old, new, expected) in [
        ("V.*", "*", "Depth.Z Diffuse Color.G Diffuse Color.R"),
        ("*.*.?", "*_*.?", "V_Depth.Z V_Diffuse Color.G V_Diffuse Color.R"),
        ("V.Diff*", "albedo", "V.Depth.Z albedo.G albedo.R"),
        ("*.Diffuse Color", "", "G R V.Depth.Z"),
        ("*.Diffuse Color.*", "*", "G R V.Depth.Z"),
        ("*.Z", "Z", "V.Diffuse Color.G V.Diffuse Color.R Z"),
        ("@depth", "aux.*", "V.Diffuse Color.G V.Diffuse Color.R aux.V.Depth.Z"),
    ] {
        let renamed = layer.rename([(old, new)]).unwrap();
        assert_eq!(channel_names(renamed.header()), expected, "{old}");
        assert_eq!(rewritten(layer.clone(), |plan| plan.rename([(old, new)])), renamed.into());
    }
    let exact_first = layer.rename([("V.*", "*"), ("V.Depth.Z", "Z")]).unwrap();
    assert_eq!(exact_first.channel("Z").unwrap().plane::<f32>().unwrap()[(0, 0)], number(0, 0, 0));
    assert_fails(layer.rename([("V.*", "*.*")]), ErrorKind::Argument, &["2 wildcards"]);
    assert_fails(layer.rename([("W.*", "*")]), ErrorKind::Argument, &["matches no channel"]);
}

#[test]
fn an_automatic_crop_that_cuts_nothing_tells_which_channels_fill_the_frame() {
    let (reader, render) = (Reader::open(fixture("stereo-parts")).unwrap(), render());
    let mut rewrite = Rewrite::new(&reader);
    rewrite.auto_crop(&[], CropWindow::Shared).unwrap();
    assert!(rewrite.filling_channels().eq([(&"ViewLayer.Depth.Z".into(), Role::Depth); 2]));

    let alpha =
        |at| render.layer(at).unwrap().nonzero_bounds(&["ViewLayer.Combined.A"]).unwrap().unwrap();
    let expected = alpha(0).union(alpha(7));
    assert_eq!(rewrite.auto_crop(&["@alpha"], CropWindow::Shared).unwrap(), Some(expected));
    assert_eq!(rewrite.filling_channels().len(), 0);
    assert_eq!(
        render.auto_crop(&["@alpha"], CropWindow::Shared).unwrap(),
        render.crop(expected).ok()
    );
}
