//! Any chain of steps gives in bands what it gives on whole layers in memory.

use proptest::prelude::*;

use super::*;

/// A step, on a plan and on a layer. It gets a rectangle that fits any sampling.
type FlatStep = (fn(&mut Rewrite, Rect) -> Result<()>, fn(Layer, Rect) -> Result<Layer>);

fn in_place(mut layer: Layer, change: impl Fn(&mut Layer) -> Result<()>) -> Result<Layer> {
    change(&mut layer).map(|()| layer)
}

fn other(window: Rect) -> Layer {
    numbered(window, &halves(&["other.Y"]))
}

fn swap() -> Shuffle {
    "R=G,G=R,A=0.5,n=7".parse().unwrap()
}

const FLAT_STEPS: [FlatStep; 10] = [
    (|plan, rect| plan.reframe(rect), |layer, rect| layer.reframe(rect)),
    (|plan, _| plan.flip_vertically(), |layer, _| in_place(layer, Layer::flip_vertically)),
    (|plan, _| plan.flip_horizontally(), |layer, _| in_place(layer, Layer::flip_horizontally)),
    (|plan, _| plan.premultiply(), |layer, _| in_place(layer, Layer::premultiply)),
    (|plan, _| plan.unpremultiply(), |layer, _| in_place(layer, Layer::unpremultiply)),
    (|plan, _| plan.shuffle(&swap()), |layer, _| layer.shuffle(&swap())),
    (|plan, _| plan.without(["G"]), |layer, _| layer.without(["G"])),
    (
        |plan, _| plan.rename([("R", "G"), ("G", "R")]),
        |layer, _| layer.rename([("R", "G"), ("G", "R")]),
    ),
    (
        |plan, rect| plan.difference(&numbered(rect, &halves(&["R", "A"])).into()),
        |layer, rect| layer.difference(&numbered(rect, &halves(&["R", "A"]))),
    ),
    (
        |plan, rect| {
            let frame = plan.headers().next().unwrap().display_window();
            plan.append(in_frame(other(rect), frame).into());
            plan.merge_parts()
        },
        |layer, rect| {
            let other = in_frame(other(rect), layer.header().display_window());
            Image::from_iter([layer, other]).merge_parts()
        },
    ),
];

fn in_frame(mut layer: Layer, frame: Rect) -> Layer {
    layer.header_mut().set_display_window(frame).unwrap();
    layer
}

fn even_rect() -> impl Strategy<Value = Rect> {
    (-9..9i32, -20..20i32, 1..20usize, 1..45usize)
        .prop_map(|(x, y, width, height)| Rect::new(2 * x, 2 * y, 2 * width, 2 * height))
}

/// Scan lines of three heights, odd tiles, and levels.
fn store(header: &mut Header, kind: usize) -> Result<()> {
    let rip = Tiles::new(9, 20).with_levels(LevelMode::Rip, Rounding::Up);
    let (codec, tiles) = [
        (Compression::Zips, None),
        (Compression::Zip, None),
        (Compression::Piz, None),
        (Compression::Rle, Some(Tiles::new(7, 5))),
        (Compression::None, Some(MIP)),
        (Compression::Zip, Some(rip)),
    ][kind % 6];
    header.set_line_order(if kind < 6 { LineOrder::Increasing } else { LineOrder::Decreasing });
    header.set_compression(codec)?;
    let can_be_tiled = header.channels().iter().all(|channel| channel.sampling() == (1, 1));
    header.set_tiles(tiles.filter(|_| can_be_tiled))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn flat_steps_apply_in_the_order_given(
        window in even_rect(),
        is_subsampled in prop::bool::weighted(0.3),
        (from, to) in (0..12usize, 0..12usize),
        steps in prop::collection::vec((0..FLAT_STEPS.len(), even_rect()), 0..5),
    ) {
        // Halves would overflow, and only a plan knows in time that levels will have them clamped.
        let mut channels = ["R", "G", "A"].map(|name| ChannelInfo::new(name, SampleType::F32)).to_vec();
        let sampling = if is_subsampled { 2 } else { 1 };
        channels.push(ChannelInfo::new("Z", SampleType::F16).with_sampling(sampling, sampling));
        let mut expected = numbered(window, &channels);
        store(&mut expected.header_mut(), from % 4 + from / 6 * 6).unwrap();
        let file = encode(expected.clone());
        let reader = Reader::open_with(&file, &in_small_bands()).unwrap();
        let mut plan = Rewrite::new(&reader);
        for (step, rect) in steps {
            let (on_plan, on_layer) = FLAT_STEPS[step];
            let mut longer = plan.clone();
            match (on_plan(&mut longer, rect), on_layer(expected.clone(), rect)) {
                (Ok(()), Ok(layer)) => (plan, expected) = (longer, layer),
                (planned, made) => prop_assert!(planned.is_err() && made.is_err(), "step {}", step),
            }
        }
        plan.edit_headers(|header| store(header, to)).unwrap();
        store(&mut expected.header_mut(), to).unwrap();
        if let Some(tiles) = expected.header().tiles() {
            expected.generate_levels(tiles).unwrap();
        }
        prop_assert!(written(&plan) == encode(expected.clone()));
        prop_assert_eq!(plan.read_image().unwrap(), expected.into());
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn deep_steps_apply_in_the_order_given(
        name in prop::sample::select(vec!["deep-zips", "deep-tiles"]),
        steps in prop::collection::vec((0..4usize, even_rect()), 1..4),
        tiles in prop::option::of((1..20usize, 1..20usize)),
    ) {
        let reader = Reader::open_with(fixture(name), &in_small_bands()).unwrap();
        let original = reader.part(0).unwrap().read_deep_layer().unwrap();
        let (mut plan, mut expected) = (Rewrite::new(&reader), original.clone());
        let tiles = tiles.map(|(width, height)| Tiles::new(width, height));
        plan.edit_headers(|header| header.set_tiles(tiles)).unwrap();
        for (step, rect) in steps {
            expected = match step {
                0 => plan.reframe(rect).and(expected.reframe(rect)),
                1 => plan.tidy().and(expected.tidy()),
                _ => {
                    let other = original.reframe(rect).unwrap();
                    plan.merge_samples(&other.clone().into()).and(expected.merge(&other))
                }
            }.unwrap();
        }
        let bounds = plan.clone().auto_crop(&[], CropWindow::Shared).unwrap();
        prop_assert_eq!(bounds, expected.sample_bounds());
        prop_assert_eq!(image_bytes(&Image::read(written(&plan)).unwrap()), image_bytes(&expected.clone().into()));
        prop_assert_eq!(image_bytes(&plan.read_image().unwrap()), image_bytes(&expected.clone().into()));
        plan.flatten().unwrap();
        prop_assert_eq!(image_bytes(&plan.read_image().unwrap()), image_bytes(&expected.flatten().unwrap().into()));
    }
}

#[test]
fn files_are_compared_band_by_band_like_the_samples_one_by_one() {
    let (first, second) = (Rect::new(0, 0, 30, 70), Rect::new(-2, 9, 30, 70));
    let changed = numbered(second, &halves(&["B", "A"]));
    let files = [
        encode(numbered(first, &halves(&["A", "B"]))),
        encode(stored_as(changed, Compression::Piz, Some(Tiles::new(8, 11)))),
    ];
    let readers = files.each_ref().map(|file| Reader::open_with(file, &in_small_bands()).unwrap());
    let [a, b] = readers.each_ref().map(Rewrite::new);
    let (found, map) =
        a.compare_with_difference(&b, &CompareOptions::new().tolerance(400.0)).unwrap();
    assert_eq!(found, a.compare(&b, 400.0).unwrap());

    let value = |window: Rect, channel, x, y| {
        if window.contains(Rect::new(x, y, 1, 1)) { number(channel, x, y) } else { 0.0 }
    };
    let gaps = [0, 1].map(|channel| -> Vec<f32> {
        let pixels = (0..79).flat_map(|y| (-2..30).map(move |x| (x, y)));
        pixels
            .map(|(x, y)| (value(first, channel, x, y) - value(second, 1 - channel, x, y)).abs())
            .collect()
    });
    for (found, gaps) in found.channels.iter().zip(&gaps) {
        let squares: f64 = gaps.iter().map(|&gap| f64::from(gap).powi(2)).sum();
        assert_eq!(found.max, gaps.iter().copied().fold(0.0, f32::max).into());
        assert_eq!(found.rms, (squares / gaps.len() as f64).sqrt());
        assert_eq!(found.differing, gaps.iter().filter(|&&gap| gap > 400.0).count() as u64);
    }
    assert_eq!(found.channels.len(), 2);
    assert!(values(&map, "Y").into_iter().eq(gaps[0].iter().zip(&gaps[1]).map(|(a, b)| a.max(*b))));
}

#[test]
fn of_several_parts_the_difference_is_that_of_the_worst() {
    let flat = |value: f32| {
        Layer::new(Rect::from_size(2, 1), [Channel::constant("Y", 2, 1, value).unwrap()]).unwrap()
    };
    let [a, b] = [[1.0, 1.0, 1.0], [2.0, 9.0, 1.0]]
        .map(|values| Rewrite::from(Image::from_iter(values.map(flat))));
    assert_eq!(
        values(&a.compare_with_difference(&b, &CompareOptions::new()).unwrap().1, "Y"),
        [8.0; 2]
    );
}
