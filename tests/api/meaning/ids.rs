//! Ids, and the attributes that name them.

use super::*;

const RANK: usize = 6;

/// The sets that each part's attributes declare.
fn declared(image: &Image) -> Vec<String> {
    let of_part = |header: &Header| {
        let names = header.attributes().filter(|found| found.name().as_bytes().ends_with(b"/name"));
        names.map(|found| found.value().to_string()).collect::<Vec<_>>().join(" ")
    };
    headers(image).map(of_part).collect()
}

fn set(key: &str, name: &str, manifest: &str) -> Vec<(String, Value)> {
    let field = |field, value: &str| (format!("cryptomatte/{key}/{field}"), value.into());
    vec![field("name", name), field("manifest", manifest)]
}

fn with_sets(layer: Layer, sets: &[Vec<(String, Value)>]) -> Layer {
    let attributes = sets.iter().flatten().map(|(name, value)| (name.as_str(), value.clone()));
    labelled(layer, &attributes.collect::<Vec<_>>())
}

fn manifest_of(header: &Header, set: &str) -> String {
    let sets = header.cryptomattes();
    sets.iter().find(|found| *found.name() == set).unwrap().manifest().unwrap().to_string()
}

#[test]
fn a_rank_is_known_by_attributes_in_any_part_and_by_its_parts_name() {
    let rank = || floats("A,B,G,R", &[("name", "things01".into())]);
    assert_eq!(roles(rank().header()), "alpha colour colour colour");
    let declaring = || with_sets(floats("Z", &[]), &[set("k", "Things", "{}")]);
    for (image, at) in [(authored([declaring(), rank()]), 1), (authored([rank(), declaring()]), 0)]
    {
        let layer = image.layer(at).unwrap();
        let ranks =
            each(layer.header(), |_, meaning| meaning.cryptomatte_rank().unwrap().1.to_string());
        assert_eq!(
            (ranks.as_str(), roles(layer.header()).as_str()),
            ("3 3 2 2", "coverage id coverage id")
        );
        assert_eq!(layer.convert(SampleType::F16).unwrap().channels(), layer.channels());
        // The name that made it a rank goes into the channels' names.
        let merged = reread(image.merge_parts().unwrap());
        assert_eq!(channel_names(first(&merged)), "Z things01.A things01.B things01.G things01.R");
        assert_eq!(declared(&merged), ["Things"]);
    }
}

#[test]
fn no_conversion_filter_or_sparing_codec_alters_an_id() {
    let render = render();
    let mip = Tiles::new(8, 8).with_levels(LevelMode::Mip, Rounding::Down);
    let edited = rewritten(render.clone(), |plan| {
        plan.edit_headers(retype(SampleType::F16))?;
        plan.edit_headers(|header| header.set_tiles(Some(mip)))?;
        plan.premultiply().and(plan.set_compression(Compression::Dwaa, None)).map(drop)
    });
    for at in [RANK - 1, RANK] {
        let (before, after) = (render.layer(at).unwrap(), edited.layer(at).unwrap());
        assert_eq!(after.channels(), before.channels());
        for channel in after.level(Level::mip(1)).unwrap().channels() {
            let rendered = values(before, &channel.name().to_string());
            assert!(
                channel.plane::<f32>().unwrap().rows().flatten().all(|id| rendered.contains(id))
            );
        }
    }
}

#[test]
fn a_codec_that_cannot_spare_ids_names_them_and_strict_mode_refuses_no_more_than_it_did() {
    let strict = WriteOptions::new().strict(true);
    let mut image = render();
    image.set_compression(Compression::Pxr24);
    let warnings = image.write_with(&mut Vec::new(), &strict).unwrap();
    assert!(warnings.len() == 4 && warnings.iter().all(|found| found.kind() == WarningKind::Lossy));
    assert!(warnings[0].to_string().contains("ViewLayer.Object Index.X"));
    assert!(warnings[1].to_string().contains("ViewLayer.Things00.r"));

    let reader = Reader::open(encode(image)).unwrap();
    assert_eq!(Rewrite::new(&reader).write_with(&mut Vec::new(), &strict).unwrap(), []);
    let mut declaring = Image::from(layer("passes"));
    declaring.set_compression(Compression::Pxr24);
    assert_fails(
        declaring.write_with(&mut Vec::new(), &strict),
        ErrorKind::Argument,
        &["CryptoObject00.R"],
    );
}

#[test]
fn a_file_that_is_written_back_whole_keeps_its_headers() {
    let render = render();
    assert_eq!(reread(render.clone()), render);
    assert_eq!(rewritten(render.clone(), |_| Ok(())), render);
    // A set that never had a rank is an attribute like any other.
    let unused = with_sets(floats("G,R", &[]), &[set("k", "CryptoObject", "{}")]);
    assert_eq!(declared(&rewritten(unused, |plan| plan.select(["R"]))), ["CryptoObject"]);
}

#[test]
fn a_set_leaves_with_its_ranks_and_goes_with_the_last() {
    let render = render();
    let alone = |at: usize| {
        let in_memory = reread(render.parts()[at].clone());
        assert_eq!(
            in_memory,
            rewritten(render.clone(), |plan| plan.part(at).map(|one| *plan = one))
        );
        in_memory
    };
    assert_eq!([declared(&alone(0)), declared(&alone(RANK))], [[""], ["ViewLayer.Things"]]);
    assert!(manifest_of(first(&alone(RANK)), "ViewLayer.Things").contains("13851a76"));
    assert_eq!(
        declared(&rewritten(render.clone(), |plan| plan.select(["*Things*"]))),
        ["ViewLayer.Things", ""]
    );
    assert_eq!(declared(&rewritten(render, |plan| plan.without(["*Things*"]))).concat(), "");

    let passes = layer("passes");
    assert_eq!(passes.without(["@ids"]).unwrap().header().cryptomattes(), []);
    let groups = passes.split_groups();
    assert_eq!(groups.layer(1).unwrap().header().cryptomattes(), []);
    let reader = Reader::open(fixture("passes")).unwrap();
    let depth = reader.part(0).unwrap().channels(["ViewLayer.Depth.Z"]).read_layer().unwrap();
    assert_eq!(depth.header().cryptomattes(), []);
}

#[test]
fn sets_are_renamed_swapped_and_copied_with_their_ranks_across_parts() {
    let sets = [set("a", "Cats", "{cats}"), set("b", "Dogs", "{dogs}")];
    let file = authored([
        with_sets(floats("R", &[]), &sets),
        floats("Cats00.r", &[]),
        floats("Dogs00.r", &[]),
    ]);
    let swapped =
        rewritten(file.clone(), |plan| plan.rename([("Cats00", "Dogs00"), ("Dogs00", "Cats00")]));
    assert_eq!(declared(&swapped), ["Dogs Cats", "", ""]);
    assert_eq!(["Cats", "Dogs"].map(|set| manifest_of(first(&swapped), set)), ["{dogs}", "{cats}"]);

    let shuffle = "Cats00.r, Pets00.r=Cats00.r".parse().unwrap();
    let copied = rewritten(file.clone(), |plan| plan.shuffle(&shuffle));
    assert_eq!(declared(&copied), ["Cats Dogs Pets", "", ""]);
    assert_eq!(manifest_of(first(&copied), "Pets"), "{cats}");
    let in_one = file.merge_parts().unwrap().shuffle(&shuffle).unwrap();
    assert_eq!(declared(&reread(in_one)), ["Cats Pets"]);
}

#[test]
fn a_rank_keeps_its_manifest_beside_another_files_set_of_that_name() {
    let file = |manifest| {
        authored([
            with_sets(floats("R", &[]), &[set("k", "Cats", manifest)]),
            floats("Cats00.r", &[]),
        ])
    };
    let (mut ours, theirs) = (file("{ours}"), file("{theirs}"));
    ours.parts_mut().push(theirs.parts()[1].clone());
    let joined = reread(ours);
    assert_eq!(
        [1, 2].map(|at| manifest_of(joined.parts()[at].header(), "Cats")),
        ["{ours}", "{theirs}"]
    );
}

#[test]
fn merged_sets_of_one_name_stay_whole_and_name_every_object() {
    let eye = |view: &str, manifest| {
        with_sets(floats("Cats00.r", &[("view", view.into())]), &[set("k", "Cats", manifest)])
    };
    let pair =
        eye("left", r#"{"a":"1"}"#).merge_channels(&eye("right", r#" { "b":"2" }"#)).unwrap();
    assert_eq!(manifest_of(pair.header(), "Cats"), r#"{"a":"1","b":"2"}"#);

    let rank = |name: &str| floats(&format!("{name}.r"), &[("name", name.into())]);
    let file = |manifest| {
        authored([with_sets(rank("Cats00"), &[set("k", "Cats", manifest)]), rank("Cats01")])
    };
    let both = [file("{ours}"), file("{theirs}")].into_iter().flat_map(Image::into_parts);
    let merged = reread(both.collect::<Image>().merge_parts().unwrap());
    assert_eq!(channel_names(first(&merged)), "Cats.Cats00.r Cats.Cats01.r Cats00.r Cats01.r");
    assert_eq!(
        ["Cats", "Cats.Cats"].map(|set| manifest_of(first(&merged), set)),
        ["{ours}", "{theirs}"]
    );
}

#[test]
fn what_a_caller_removes_or_sets_is_not_brought_back_by_a_part_that_inherited_it() {
    let (mut stripped, mut edited) = (render(), render());
    for field in ["name", "hash", "conversion", "manifest"] {
        stripped.parts_mut()[0]
            .header_mut()
            .remove(format!("cryptomatte/3ae39a5/{field}"))
            .unwrap();
    }
    assert_eq!(declared(&reread(stripped)).concat(), "");
    let strip = |header: &mut Header| header.remove_matching("cryptomatte/*").map(drop);
    let stripped =
        rewritten(render(), |plan| plan.edit_parts([0], |first| first.edit_headers(strip)));
    assert_eq!(declared(&stripped).concat(), "");
    edited.parts_mut()[0].header_mut().set("cryptomatte/3ae39a5/manifest", "{}").unwrap();
    assert_eq!(manifest_of(reread(edited).parts()[RANK].header(), "ViewLayer.Things"), "{}");
}

fn with_manifest(mut layer: Layer, channels: &[&str]) -> Layer {
    let mut manifest = IdManifest::default();
    for &channel in channels {
        let mut group = IdGroup::default();
        (group.channels, group.components) = (vec![channel.into()], vec!["model".into()]);
        group.entries.insert(7, vec![format!("was {channel}").into()]);
        manifest.groups.push(group);
    }
    layer.header_mut().set_id_manifest(&manifest).unwrap();
    layer
}

fn integers(names: &[&str]) -> Layer {
    let channels = names.iter().map(|&name| ChannelInfo::new(name, SampleType::U32));
    numbered(Rect::from_size(16, 8), &channels.collect::<Vec<_>>())
}

/// Each part's own manifest, as `channels: name` for each group.
fn manifests(image: &Image) -> Vec<String> {
    let of_part = |header: &Header| {
        let own = header.get("idManifest").and(header.id_manifest().unwrap()).unwrap_or_default();
        let groups = own
            .groups
            .iter()
            .map(|group| format!("{:?}: {}", group.channels, group.entries[&7][0]));
        groups.collect::<Vec<_>>().join(", ").replace(['"', '[', ']'], "")
    };
    headers(image).map(of_part).collect()
}

#[test]
fn an_id_manifest_follows_its_channels_within_a_part() {
    let layer = with_manifest(integers(&["a.id", "b.id", "other"]), &["a.id", "b.id"]);
    assert_eq!(manifests(&reread(layer.without(["a"]).unwrap())), ["b.id: was b.id"]);
    assert_eq!(manifests(&reread(layer.select(["other"]).unwrap())), [""]);
    let shuffled = layer.shuffle(&"x=a.id,y=a.id,b.id=0".parse().unwrap()).unwrap();
    assert_eq!(manifests(&reread(shuffled)), ["x, y: was a.id"]);
    let parts = reread(layer.split_groups());
    assert_eq!(manifests(&parts), ["", "a.id: was a.id", "b.id: was b.id"]);
    assert_eq!(manifests(&reread(parts.merge_parts().unwrap())), manifests(&layer.into()));
}

#[test]
fn an_id_manifest_in_part_0_follows_the_channels_of_other_parts() {
    let file = authored([
        with_manifest(floats("R", &[]), &["a", "b"]),
        integers(&["a"]),
        integers(&["b"]),
    ]);
    assert_eq!(manifests(&reread(file.clone())), ["a: was a, b: was b", "", ""]);
    assert_eq!(manifests(&reread(file.parts()[2].clone())), ["b: was b"]);
    assert_eq!(manifests(&reread(file.parts()[0].clone())), [""]);
    assert_eq!(manifests(&reread(file.merge_parts().unwrap())), ["a: was a, b: was b"]);
    let renamed = rewritten(file, |plan| plan.rename([("a", "c")]));
    assert_eq!(manifests(&renamed), ["b: was b", "c: was a", "b: was b"]);
}

#[test]
fn a_part_from_another_file_does_not_get_this_ones_names_for_its_ids() {
    let named = reread(with_manifest(integers(&["id"]), &["id"]));
    let [same, other] = ["id", "other"].map(|name| reread(integers(&[name])));
    let joined = reread(Image::from_iter([named, same, other].map(|file| file.parts()[0].clone())));
    let groups = |header: &Header| header.id_manifest().unwrap().map(|found| found.groups.len());
    assert!(headers(&joined).map(groups).eq([Some(1), Some(0), None]));

    // In front, the manifest that it gets would speak for the whole file.
    let lending = |name| authored([with_manifest(floats("R", &[]), &[name]), integers(&[name])]);
    let borrower = lending("other").parts()[1].clone().into();
    for (front, own) in [(reread(integers(&["id"])), ""), (borrower, "other: was other")] {
        let parts = [front, lending("id")].into_iter().flat_map(Image::into_parts);
        let joined = reread(Image::from_iter(parts));
        assert_eq!(manifests(&joined), [own, "id: was id", "id: was id"]);
    }
}

#[test]
fn a_channel_that_takes_the_name_of_another_parts_keeps_its_own_ids_names() {
    let file = authored([with_manifest(integers(&["b"]), &["a", "b"]), integers(&["a"])]);
    let renamed = rewritten(file, |plan| plan.edit_parts([0], |first| first.rename([("b", "a")])));
    assert_eq!(manifests(&renamed), ["a: was b", "a: was a"]);
}

/// A deep pixel of four integers. Its manifest has one group, for these channels, in which id 7 has this name.
fn deep_ids(channels: &[&str], name: &str, edit: impl FnOnce(&mut IdGroup)) -> DeepLayer {
    let ids = ["a", "b", "c", "d"].map(|name| Channel::new(name, 1, 1, vec![7u32]).unwrap());
    let mut layer = DeepLayer::new(Rect::from_size(1, 1), &[1], ids).unwrap();
    let mut group = IdGroup::default();
    group.channels = channels.iter().map(|&name| name.into()).collect();
    group.components = vec!["model".into()];
    group.entries.insert(7, vec![name.into()]);
    edit(&mut group);
    let mut manifest = IdManifest::default();
    manifest.groups.push(group);
    layer.header_mut().set_id_manifest(&manifest).unwrap();
    layer
}

fn only_group(layer: &DeepLayer) -> Option<IdGroup> {
    layer.header().id_manifest().unwrap().map(|mut manifest| manifest.groups.remove(0))
}

#[test]
fn merged_manifests_agree_on_each_channel_and_promise_only_what_both_did() {
    let stable = deep_ids(&["a"], "teapot", |group| {
        (group.lifetime, group.hash_scheme) = (IdLifetime::Stable, "MurmurHash3_32".into());
    });
    let rival = deep_ids(&["b", "a"], "chair", |_| {});
    assert_fails(stable.merge(&rival), ErrorKind::Argument, &["id 7", "teapot", "chair"]);
    let of_materials =
        deep_ids(&["a"], "teapot", |group| group.components = vec!["material".into()]);
    assert_fails(stable.merge(&of_materials), ErrorKind::Argument, &["model", "material"]);

    let of_shot = deep_ids(&["a"], "teapot", |group| {
        (group.lifetime, group.hash_scheme) = (IdLifetime::Shot, "none".into());
        group.entries.insert(8, vec!["chair".into()]);
    });
    let merged = only_group(&stable.merge(&of_shot).unwrap()).unwrap();
    assert_eq!((merged.lifetime, merged.hash_scheme), (IdLifetime::Shot, "unknown".into()));
    assert!(merged.entries.keys().eq(&[7, 8]));
}

#[test]
fn only_whole_pairs_of_64_bit_ids_keep_their_names() {
    let wide =
        deep_ids(&["a", "b", "c", "d"], "teapot", |group| group.encoding_scheme = "id2".into());
    assert_eq!(only_group(&wide.select(["a", "c"]).unwrap()), None);
    assert_eq!(only_group(&wide.without(["a"]).unwrap()).unwrap().channels, ["c", "d"]);
}

#[test]
fn flattening_does_not_blend_an_index_pass_of_floats() {
    let channels = [("A", [0.5, 1.0]), ("Object Index.X", [3.0, 8.0]), ("Z", [1.0, 2.0])];
    let channels =
        channels.map(|(name, samples)| Channel::new::<f32>(name, 2, 1, samples.into()).unwrap());
    let flat = DeepLayer::new(Rect::from_size(1, 1), &[2], channels).unwrap().flatten().unwrap();
    assert_eq!(pixel(&flat, 0, 0), [1.0, 3.0, 1.0]);
}

#[test]
fn a_split_gives_each_rank_its_own_set_and_part_0_all_sets() {
    let sets = [set("1", "A", "{}"), set("2", "B", "{}"), set("3", "Unused", "{}")];
    let layer = with_sets(floats("R,A00.R,B00.R", &[]), &sets);
    let found = declared(&reread(layer.split_groups()));
    assert_eq!(found, ["Unused A B", "Unused A", "Unused B"]);
}

#[test]
fn merged_manifests_of_a_set_are_one_json_object_that_lists_no_file_twice() {
    let merged = |manifests: [&str; 3]| {
        let parts = ["R", "G", "B"].into_iter().zip(manifests).map(|(base, manifest)| {
            with_sets(floats(&format!("Set00.{base}"), &[]), &[set("k", "Set", manifest)])
        });
        manifest_of(Image::from_iter(parts).merge_parts().unwrap().header(), "Set")
    };
    let [ours, theirs] = [r#"{ "a":"1" }"#, r#"{"b":"2"}"#];
    assert_eq!(merged([ours; 3]), ours);
    assert_eq!(merged([ours, "{}", theirs]), r#"{"a":"1","b":"2"}"#);
    assert_eq!(merged([ours, theirs, ours]), r#"{"a":"1","b":"2"}"#);
}

#[test]
fn an_id_manifest_that_is_removed_from_part_0_does_not_come_back_from_the_others() {
    let file = || authored([with_manifest(floats("R", &[]), &["a"]), integers(&["a"])]);
    let edited = |name| {
        rewritten(file(), |plan| {
            plan.edit_parts([0], |first| first.edit_headers(|header| header.remove(name).map(drop)))
        })
    };
    assert_eq!(manifests(&edited("idManifest")), ["", ""]);
    assert_eq!(manifests(&edited("owner")), ["a: was a", ""]);
}

#[test]
fn a_later_part_lends_its_id_manifest_only_if_it_has_no_ids_itself() {
    let is_lent = |lender: Layer| {
        let file = authored([integers(&["a"]), with_manifest(lender, &["a"])]);
        first(&file).id_manifest().unwrap().is_some()
    };
    assert_eq!([floats("R", &[]), integers(&["a"])].map(is_lent), [true, false]);
    let file =
        authored([with_manifest(integers(&["a"]), &["a"]), integers(&["a"]), integers(&["b"])]);
    assert!(
        headers(&file)
            .map(|header| header.id_manifest().unwrap().is_some())
            .eq([true, true, false])
    );
}
