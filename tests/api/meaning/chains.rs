//! Random chains of edits over a stereo render in parts, with a file between each two.

use proptest::prelude::*;

use super::*;

/// A word that stays in the names of each pass, and the pass's place among the parts of a view.
const PASSES: [(&str, usize); 7] = [
    ("Combined", 0),
    ("Diffuse", 1),
    ("Depth", 2),
    ("Normal", 3),
    ("Bent", 4),
    ("Index", 5),
    ("00.", 6),
];

#[derive(Clone, Debug)]
enum Edit {
    Keep(&'static str),
    Drop(&'static str),
    Rename(&'static str, &'static str),
    Crop(usize),
    Halves,
    Codec(Compression),
    Premultiply,
    Split,
    Merge,
    Reverse,
}

fn edits() -> impl Strategy<Value = Edit> {
    let patterns = ["@ids", "@data", "@colour", "*Combined*", "*Normal*.X", "*.right.*", "*Bent*"];
    let renames = [
        ("ViewLayer.*", "*"),
        ("*", "shot.*"),
        ("*Things00.*", "*Stuff00.*"),
        ("*Object Index*", "*Index of*"),
    ];
    let codecs = [Compression::Dwaa, Compression::Piz, Compression::None];
    prop_oneof![
        1 => prop::sample::select(patterns.to_vec()).prop_map(Edit::Keep),
        2 => prop::sample::select(patterns.to_vec()).prop_map(Edit::Drop),
        3 => prop::sample::select(renames.to_vec()).prop_map(|(old, new)| Edit::Rename(old, new)),
        1 => (1..4usize).prop_map(Edit::Crop),
        2 => prop::sample::select(codecs.to_vec()).prop_map(Edit::Codec),
        8 => prop::sample::select(vec![Edit::Halves, Edit::Premultiply, Edit::Split, Edit::Merge, Edit::Merge, Edit::Reverse]),
    ]
}

fn apply(edit: &Edit, file: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let reader = Reader::open(file)?;
    let mut plan = Rewrite::new(&reader);
    let window = reader.headers()[0].data_window();
    match *edit {
        Edit::Keep(pattern) => plan.select([pattern])?,
        Edit::Drop(pattern) => plan.without([pattern])?,
        Edit::Rename(old, new) => plan.rename([(old, new)])?,
        Edit::Crop(by) => plan.crop(Rect::new(
            window.x() + by as i32,
            window.y(),
            window.width() - by,
            window.height() - by,
        ))?,
        Edit::Halves => plan.edit_headers(retype(SampleType::F16))?,
        Edit::Codec(codec) => drop(plan.set_compression(codec, None)?),
        Edit::Premultiply => plan.premultiply()?,
        Edit::Split => plan.split_groups()?,
        Edit::Merge => return Image::from(reader.read_image()?.merge_parts()?).write(out),
        Edit::Reverse => {
            return reader
                .read_image()?
                .into_parts()
                .into_iter()
                .rev()
                .collect::<Image>()
                .write(out);
        }
    }
    plan.write(out)
}

/// Holds each channel to the one of the render that its name and its view point to.
fn check(layer: &Layer, render: &Image) {
    for (channel, meaning) in layer.channels().iter().zip(layer.header().meanings()) {
        let name = channel.name().to_string();
        let (_, pass) = PASSES.into_iter().find(|(word, _)| name.contains(word)).unwrap();
        let view =
            ["left", "right"].iter().position(|view| meaning.view().unwrap() == view).unwrap();
        let source = render.layer(7 * view + pass).unwrap().crop(layer.rect()).unwrap();
        let at =
            source.channels().iter().position(|old| old.info().base_name() == *meaning.base_name());
        let (old, was) =
            (&source.channels()[at.unwrap()], &source.header().meanings()[at.unwrap()]);

        assert_eq!(
            (meaning.role(), meaning.colour_space()),
            (was.role(), was.colour_space()),
            "{name}"
        );
        match meaning.role() {
            Role::Id | Role::Coverage => {
                assert_eq!(channel_bytes(channel), channel_bytes(old), "{name}")
            }
            Role::Alpha | Role::Vector | Role::Data => {
                let [new, old] =
                    [channel, old].map(|channel| channel.convert(SampleType::F16).unwrap());
                assert_eq!(channel_bytes(&new), channel_bytes(&old), "{name}");
            }
            _ => {}
        }
        if let Some((set, 0)) = meaning.cryptomatte_rank().filter(|_| meaning.role() == Role::Id) {
            let eye = layer.select([channel.info().group()]).unwrap();
            let [ours, theirs] =
                [&eye, &source].map(|layer| layer.header().cryptomattes().remove(0));
            assert_eq!((ours.name(), ours.manifest()), (set, theirs.manifest()));
            assert_eq!(
                ours.matte(&eye, ["bunny"]).unwrap(),
                theirs.matte(&source, ["bunny"]).unwrap()
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]
    #[test]
    fn surviving_ids_mattes_views_and_colour_spaces_are_unchanged(chain in prop::collection::vec(edits(), 1..9)) {
        let (render, mut file) = (render(), std::fs::read(fixture("stereo-parts")).unwrap());
        for edit in &chain {
            let mut next = Vec::new();
            if let Err(error) = apply(edit, &file, &mut next) {
                // An earlier edit may have taken away what this one needs.
                let excuses = ["matches no channel", "no channel would be left", "no colour channel"];
                prop_assert!(excuses.iter().any(|excuse| error.to_string().contains(excuse)), "{error}");
                continue;
            }
            file = next;
            let image = Image::read(&file).unwrap();
            (0..image.parts().len()).for_each(|at| check(image.layer(at).unwrap(), &render));
            let has_rank = headers(&image).flat_map(Header::meanings).any(|found| found.cryptomatte_rank().is_some());
            prop_assert_eq!(headers(&image).any(|header| !header.cryptomattes().is_empty()), has_rank);
        }
    }
}
