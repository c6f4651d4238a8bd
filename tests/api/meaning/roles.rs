//! Guessing roles, overriding them, and what spares data.

use super::*;

#[test]
fn roles_follow_from_names_and_siblings_in_any_letter_case() {
    // The names are sorted, as the roles are.
    for (names, expected) in [
        ("A,B,G,R,Z", "alpha colour colour colour depth"),
        ("x.alpha,x.blue,x.green,x.red", "alpha colour colour colour"),
        ("AB,AG,AR,BA,GA,RA", "alpha alpha alpha alpha alpha alpha"),
        ("BY,RY,Y", "colour colour colour"),
        ("A,V", "alpha colour"),
        ("Y,Z", "colour depth"),
        ("w.W,w.X,w.Y,w.Z", "vector vector vector vector"),
        ("t.A,t.U,t.V", "data vector vector"),
        ("N.B,N.G,N.R,P_world.R,worldNormal.A", "vector vector vector vector data"),
        ("Denoising Normal.R,motionvectors.G,uv.r", "vector vector vector"),
        ("VRayZDepth.R,ZBack,depth", "depth depth depth"),
        ("IndexMA.X,IndexOB.X,Material Index.X,ObjectID.R,id,objectid", "id id id id id id"),
        (
            "composition.R,fluid.R,light_p.R,map.R,uv_checker.R",
            "colour colour colour colour colour",
        ),
        ("CryptoObject.R,CryptoObject00.A,CryptoObject00.R", "colour coverage id"),
        ("crypto_asset01.blue,crypto_asset01.left.green,light01.R", "id coverage colour"),
        ("X,mask", "data data"),
        // Only whole coordinates make a vector, and take an alpha away from colour.
        ("A,U,u.V,w.W,w.Y", "alpha data colour data colour"),
        ("A,R,U,V", "alpha colour vector vector"),
        ("A,X,Y", "alpha vector vector"),
        ("t.A,t.X,t.Y", "data vector vector"),
        ("x.A,x.X,y.A,y.Y", "alpha data alpha colour"),
        // `V` is grey only if it stands alone.
        ("m.V,m.mask,r.R,r.V,x.V,x.X,y.V,y.Y", "data data colour data data data data colour"),
        ("depth.R,depth.Z,pos.R", "depth depth vector"),
    ] {
        assert_eq!(roles(floats(names, &[]).header()), expected, "{names}");
    }
    assert_eq!(layer("mixed-zip").header().meaning("id").unwrap().role(), Role::Id);
    assert_fails(layer("scene-zip").header().meaning("Q"), ErrorKind::Argument, &["A, B, G, R"]);
}

#[test]
fn a_part_speaks_for_its_channels_by_its_name_or_its_label() {
    for (names, attribute, value, expected) in [
        ("B,G,R", "name", "normal_left", "vector vector vector"),
        ("A,B,G,R", "name", "cryptoobject01-right", "coverage id coverage id"),
        ("B,G,R,Z", "name", "rgba_depth", "colour colour colour depth"),
        ("R,mask", "name", "rgba_depth", "colour data"),
        ("Z,mask", "name", "objectid", "id id"),
        ("R,depth.Z", "name", "depth", "colour depth"),
        ("A,R,Z", "colorInteropID", "data", "data data depth"),
    ] {
        assert_eq!(
            roles(floats(names, &[(attribute, value.into())]).header()),
            expected,
            "{value}"
        );
    }
    let image = authored([floats("Z", &[("colorInteropID", "data".into())]), floats("R", &[])]);
    assert_eq!(roles(image.parts()[1].header()), "colour");
}

#[test]
fn a_declared_role_overrides_the_guess_and_follows_its_channel() {
    let mut layer = floats("Position.R,bent.G,bent.R,opacity", &[]);
    for (pattern, role) in
        [("bent", Role::Vector), ("Pos*", Role::Colour), ("opacity", Role::Alpha)]
    {
        layer.header_mut().set_role([pattern], role).unwrap();
    }
    let renamed = reread(layer.rename([("bent", "a"), ("Position", "Normal")]).unwrap());
    assert_eq!(roles(first(&renamed)), "colour vector vector alpha");
    assert_eq!(first(&renamed).meanings()[0].alpha(), Some(3));

    let entries = |entry: &str| Value::Texts(vec![entry.into()]);
    assert_eq!(roles(floats("R,a.R", &[("exrkitRoles", entries("a = ID"))]).header()), "colour id");
    for (entry, words) in [("a=blue", "vector, id"), ("a", "NAME=ROLE")] {
        let refused = layer.header_mut().set("exrkitRoles", entries(entry));
        assert_fails(refused, ErrorKind::Argument, &[words]);
    }
}

#[test]
fn data_stays_data_when_it_loses_what_told_so() {
    let lone = floats("a.X,a.Y,a.Z", &[]).select(["a.Y"]).unwrap();
    assert_eq!(roles(first(&reread(lone))), "vector");
    let renamed = floats("N.G,N.R,Object Index.X", &[]).rename([("N", ""), ("*.X", "who")]);
    assert_eq!(roles(first(&reread(renamed.unwrap()))), "vector vector id");
    let merged = reread(render().merge_parts().unwrap());
    assert_eq!(first(&merged).meaning("ViewLayer.Bent.right.G").unwrap().role(), Role::Data);

    // Another base name is another use, and nothing is recorded where the guess is right.
    let shown =
        floats("Normal.X,Normal.Y,Z", &[]).shuffle(&"R=Z,Normal.Y".parse().unwrap()).unwrap();
    assert_eq!(
        (roles(shown.header()).as_str(), shown.header().get("exrkitRoles")),
        ("vector colour", None)
    );
}

#[test]
fn grades_and_the_lossy_transforms_change_colour_only() {
    let data = [("colorInteropID", "data".into())];
    let cases =
        [floats("A,N.B,N.G,N.R,Normal.X,Normal.Y,Normal.Z", &[]), floats("A,B,G,R,Y", &data)];
    for before in cases {
        let mut after = before.clone();
        after.expose(1.0).unwrap();
        assert_fails(after.premultiply(), ErrorKind::Argument, &["no colour"]);
        for codec in
            codecs().into_iter().filter(|c| ["dwaa", "dwab", "lj2k"].contains(&&*c.to_string()))
        {
            after.header_mut().set_compression(codec).unwrap();
            assert_eq!(
                reread(after.clone()).layer(0).unwrap().channels(),
                before.channels(),
                "{codec}"
            );
        }
    }
}

#[test]
fn each_primary_takes_its_own_alpha_in_either_spelling() {
    for names in ["A,AB,AG,AR,B,G,R", "A,BA,GA,RA,B,G,R"] {
        let mut layer = floats(names, &[]);
        layer.premultiply().unwrap();
        for (name, own, alpha) in [("B", 4, 1), ("G", 5, 2), ("R", 6, 3)] {
            assert_eq!(values(&layer, name)[0], number(own, 0, 0) * number(alpha, 0, 0), "{names}");
        }
    }
}

#[test]
fn rgb_groups_keep_the_eyes_apart_and_leave_out_normals_and_incomplete_groups() {
    let groups = ["d.left", "d.right", "normal.left"].into_iter();
    let mut names: Vec<_> =
        groups.flat_map(|group| ["red", "G", "b"].map(|base| format!("{group}.{base}"))).collect();
    names.push("mask.left.R".into());
    let channels = names.iter().map(|name| ChannelInfo::new(name.as_str(), SampleType::F16));
    let mut header = Header::new(Rect::from_size(1, 1), channels).unwrap();
    header.set("multiView", Value::Texts(vec!["left".into(), "right".into()])).unwrap();
    let found = header
        .rgb_groups()
        .into_iter()
        .flatten()
        .map(|at| header.channels()[at].name().to_string());
    assert_eq!(found.collect::<Vec<_>>(), names[..6]);
}

#[test]
fn the_role_that_a_parts_name_gave_outlives_that_name() {
    let ids = floats("R,G,B", &[("name", "objectid".into())]);
    let renamed = rewritten(ids, |plan| plan.edit_headers(|header| header.set("name", "masks")));
    assert_eq!(roles(first(&renamed)), "id id id");
}

#[test]
fn a_declared_role_follows_a_renamed_channel_unless_the_new_name_says_otherwise() {
    let mut layer = floats("R,foo,glow", &[]);
    layer.header_mut().set_role(["foo"], Role::Colour).unwrap();
    layer.header_mut().set_role(["R", "glow"], Role::Depth).unwrap();
    let renamed = layer.rename([("foo", "bar"), ("R", "red"), ("glow", "G")]).unwrap();
    assert_eq!(channel_names(renamed.header()), "G bar red");
    assert_eq!(roles(renamed.header()), "colour colour depth");
    assert_eq!(roles(layer.shuffle(&"Z=foo".parse().unwrap()).unwrap().header()), "depth");
}

#[test]
fn each_channel_has_one_declaration_which_goes_when_the_channel_does() {
    let mut layer = floats("a,b", &[]);
    for (name, role) in [("a", Role::Depth), ("b", Role::Vector), ("a", Role::Id)] {
        layer.header_mut().set_role([name], role).unwrap();
    }
    let declared = |layer: &Layer| layer.header().get("exrkitRoles");
    assert_eq!(declared(&layer), Some(["b=vector", "a=id"].into()));
    assert_eq!(declared(&layer.without(["a"]).unwrap()), Some(["b=vector"].into()));
    assert_eq!(declared(&layer.shuffle(&"objectid=a".parse().unwrap()).unwrap()), None);
}

#[test]
fn a_ratio_is_no_light_and_in_flat_parts_only_light_has_an_alpha() {
    let layer = floats("A,BY,RY,Y,Z", &[]);
    let described =
        each(layer.header(), |_, meaning| format!("{}:{:?}", meaning.is_light(), meaning.alpha()));
    assert_eq!(described, "false:None false:None false:None true:Some(0) false:None");
    let deep = layer.header().with_channels(mixed(4).into_iter().chain(halves(&["A"]))).unwrap();
    let alphas =
        each(&deep.with_deep(true).unwrap(), |_, meaning| format!("{:?}", meaning.alpha()));
    assert_eq!(alphas, "None Some(0) Some(0) Some(0) None");
}
