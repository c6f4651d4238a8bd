//! Bounds and crops, in memory and from file to file.

use exrkit::*;
use proptest::prelude::*;

use crate::common::*;

fn dots(window: Rect, dots: &[(usize, usize, f32)]) -> Layer {
    let mut layer = Layer::zeroed(Header::new(window, mixed(2)).unwrap()).unwrap();
    layer.header_mut().set_display_window(Rect::from_size(9, 9)).unwrap();
    dots.iter().for_each(|&(x, y, value)| layer.plane_mut::<f32>("c01").unwrap()[(x, y)] = value);
    layer
}

/// The windows after an automatic crop, which must be the same in memory and streaming.
fn auto_crop(image: &Image, names: &[&str], windows: CropWindow) -> Option<Vec<Rect>> {
    let (reader, mut file) = (Reader::open(encode(image.clone())).unwrap(), Vec::new());
    let mut rewrite = Rewrite::new(&reader);
    let content = rewrite.auto_crop(names, windows).unwrap();
    rewrite.write(&mut file).unwrap();
    let (streamed, cropped) =
        (Image::read(file).unwrap(), image.auto_crop(names, windows).unwrap());
    assert_eq!(content.is_some(), cropped.is_some());
    assert_eq!(image_bytes(&cropped?), image_bytes(&streamed));
    Some(streamed.parts().iter().map(|part| part.header().data_window()).collect())
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn both_searches_find_the_naive_bounds(spots in prop::collection::vec((0..600usize, 0..9usize, Just(1f32)), 0..5)) {
        let layer = dots(Rect::new(-7, 3, 600, 9), &spots);
        let naive = spots.iter().map(|&(x, y, _)| Rect::new(x as i32 - 7, y as i32 + 3, 1, 1)).reduce(Rect::union);
        prop_assert_eq!(layer.nonzero_bounds(&[]).unwrap(), naive);
        prop_assert_eq!(layer.bounds_where(|pixel| pixel[1].to_f32() != 0.0), naive);
    }
}

#[test]
fn light_without_alpha_is_kept_unless_alpha_is_named() {
    let scene = Image::read(fixture("scene-zip")).unwrap();
    let [by_alpha, by_all] = expected::<[i32; 4]>("scene.bounds")[..] else { panic!() };
    let rect = |[x, y, width, height]: [i32; 4]| {
        Some(vec![Rect::new(x, y, width as usize, height as usize)])
    };
    assert_ne!(by_alpha, by_all);
    assert_eq!(auto_crop(&scene, &["A"], CropWindow::Shared), rect(by_alpha));
    assert_eq!(auto_crop(&scene, &[], CropWindow::Shared), rect(by_all));
    assert_fails(
        scene.auto_crop(&["Q"], CropWindow::Shared),
        ErrorKind::Argument,
        &["\"Q\"", "A, B, G, R"],
    );
}

#[test]
fn negative_zero_is_zero_and_nan_is_content() {
    let window = Rect::from_size(9, 9);
    assert_eq!(auto_crop(&dots(window, &[(1, 1, -0.0)]).into(), &[], CropWindow::Shared), None);
    assert_eq!(
        dots(window, &[(1, 1, -0.0), (4, 5, f32::NAN)]).nonzero_bounds(&[]).unwrap(),
        Some(Rect::new(4, 5, 1, 1))
    );
}

#[test]
fn a_full_layer_is_bounded_after_three_looks() {
    let mut looks = 0;
    let bounds = layer("scene-zip").bounds_where(|_| {
        looks += 1;
        true
    });
    assert_eq!((bounds, looks), (Some(Rect::from_size(96, 64)), 3));
}

#[test]
fn parts_share_the_union_of_those_that_are_not_empty() {
    let parts = [
        dots(Rect::new(0, 0, 4, 4), &[(2, 1, 1.0)]),
        dots(Rect::new(-9, -9, 2, 2), &[]),
        dots(Rect::new(5, 5, 3, 3), &[(1, 1, 2.0)]),
    ];
    let image: Image = parts.into_iter().collect();
    assert_eq!(auto_crop(&image, &[], CropWindow::Shared), Some(vec![Rect::new(2, 1, 5, 6); 3]));
    assert_eq!(
        auto_crop(&image, &[], CropWindow::PerPart),
        Some(vec![Rect::new(2, 1, 1, 1), Rect::new(-9, -9, 1, 1), Rect::new(6, 6, 1, 1)])
    );
    let padded = image.auto_crop(&[], CropWindow::Shared).unwrap().unwrap();
    assert_eq!(values(padded.layer(2).unwrap(), "c01"), [&[0.0; 29][..], &[2.0]].concat());
}

#[test]
fn small_parts_far_apart_are_not_padded_to_a_vast_window() {
    let [near, far] = [0, 50_000].map(|at| dots(Rect::new(at, at, 1, 1), &[(0, 0, 1.0)]));
    let (image, words) =
        (Image::from_iter([near.clone(), far.clone()]), &["2500100001 pixels", "far apart"]);
    assert_fails(image.auto_crop(&[], CropWindow::Shared), ErrorKind::Limit, words);
    assert_fails(image.merge_parts(), ErrorKind::Limit, words);
    assert_fails(near.compare(&far, 0.0), ErrorKind::Limit, words);
    assert_eq!(image.auto_crop(&[], CropWindow::PerPart).unwrap(), Some(image));
}

#[test]
fn found_bounds_grow_to_the_sampling_but_a_given_rectangle_must_fit() {
    let chroma = Channel::constant("BY", 4, 4, 0.0).unwrap().with_sampling(2, 2);
    let layer = dots(Rect::new(-4, -4, 8, 8), &[(3, 5, 1.0)]).with_channel(chroma).unwrap();
    assert_eq!(layer.nonzero_bounds(&["c01"]).unwrap(), Some(Rect::new(-2, 0, 2, 2)));
    assert_eq!(
        auto_crop(&layer.clone().into(), &["c01"], CropWindow::Shared),
        Some(vec![Rect::new(-2, 0, 2, 2)])
    );
    assert_fails(
        layer.crop(Rect::new(-1, 0, 2, 2)),
        ErrorKind::Argument,
        &["2 x 2 at (-1, 0)", "8 x 8 at (-4, -4)"],
    );
    assert_fails(
        layer.crop(Rect::new(2, 0, 4, 2)),
        ErrorKind::Argument,
        &["4 x 2 at (2, 0)", "8 x 8 at (-4, -4)"],
    );
}

#[test]
fn a_crop_moves_the_data_window_keeps_the_rest_and_has_one_level() {
    let (mip, rect) = (layer("mip-down"), Rect::new(20, 10, 9, 7));
    let mut reused = numbered(Rect::from_size(50, 50), &mixed(5));
    mip.crop_into(rect, &mut reused).unwrap();
    assert_eq!(reused, mip.crop(rect).unwrap());
    assert_eq!((reused.rect(), reused.header().levels().len()), (rect, 1));
    assert_eq!(reused.header().display_window(), mip.header().display_window());
    assert_eq!(reused.header().get("capDate"), mip.header().get("capDate"));
    assert_eq!(reused.header().get("textureformat"), None);
    assert_eq!(pixel(&reused, 8, 6), pixel(&mip, 28, 16));
}

#[test]
fn an_automatic_crop_sees_what_was_planned_before_it() {
    let window = Rect::from_size(8, 4);
    let dot = |name, at: usize, value: f32| {
        let samples = (0..32).map(|pixel| if pixel == at { value } else { 0.0 });
        Channel::new(name, 8, 4, samples.collect()).unwrap()
    };
    let layer = Layer::new(window, [dot("A", 9, 1.0), dot("B", 22, 1.0), dot("C", 31, 1e-20)]);
    let reader = Reader::open(encode(layer.unwrap())).unwrap();
    let bounds = |names: &[&str], plan: fn(&mut Rewrite) -> Result<()>| {
        let mut rewrite = Rewrite::new(&reader);
        plan(&mut rewrite).unwrap();
        rewrite.auto_crop(names, CropWindow::Shared).unwrap().unwrap()
    };
    let (a, b) = (Rect::new(1, 1, 1, 1), Rect::new(6, 2, 1, 1));
    assert_eq!(bounds(&[], |_| Ok(())), Rect::new(1, 1, 7, 3));
    assert_eq!(bounds(&[], |plan| plan.select(["B"])), b);
    assert_eq!(bounds(&[], |plan| plan.crop(Rect::from_size(4, 4))), a);
    assert_eq!(bounds(&["A"], |plan| plan.rename([("A", "B"), ("B", "A")])), b);
    assert_eq!(bounds(&["D"], |plan| plan.map(|part| part.with_constant("D", 1.0))), window);
    let halve = |plan: &mut Rewrite| plan.edit_headers(to_halves);
    assert_eq!(bounds(&[], halve), a.union(b));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn windows_and_steps_of_a_rewrite_apply_in_turn_as_they_do_in_memory(
        name in prop::sample::select(vec!["mixed-zip", "mip-down", "deep-zips"]),
        edits in prop::collection::vec((-9..40, 0..40, 1..50usize, 1..40usize, any::<bool>()), 1..4),
    ) {
        let reader = Reader::open(fixture(name)).unwrap();
        let (mut rewrite, mut image) = (Rewrite::new(&reader), reader.read_image().unwrap());
        for (nth, (x, y, width, height, constant)) in edits.into_iter().enumerate() {
            rewrite.reframe(Rect::new(x, y, width, height)).unwrap();
            image = image.reframe(Rect::new(x, y, width, height)).unwrap();
            if constant {
                let step = move |part: Part| part.with_constant(format!("one{nth}"), 1.0);
                rewrite.map(step).unwrap();
                image = image.into_parts().into_iter().map(step).collect::<Result<_>>().unwrap();
            }
        }
        let mut file = Vec::new();
        rewrite.write(&mut file).unwrap();
        prop_assert_eq!(image_bytes(&Image::read(file).unwrap()), image_bytes(&image));
    }
}

#[test]
fn a_search_by_closure_sees_the_true_samples_of_runs_that_partly_repeat() {
    // Wide enough for several runs to a row, of which the last is short.
    let (width, height) = (2500, 6);
    let mark = |at: usize| (at.is_multiple_of(1700) || at % 2500 == 2499).then_some(at as u32);
    let marks = Channel::new(
        "mark",
        width,
        height,
        (0..width * height).map(|at| mark(at).unwrap_or(0)).collect(),
    );
    let places = Channel::new("place", width, height, (0..(width * height) as u32).collect());
    let layer =
        Layer::new(Rect::from_size(width, height), [marks.unwrap(), places.unwrap()]).unwrap();
    let bounds = layer.bounds_where(|pixel| {
        let at = pixel[1].to_u32() as usize;
        assert_eq!(pixel[0].to_u32(), mark(at).unwrap_or(0), "pixel {at}");
        [3400, 10_200].contains(&at)
    });
    assert_eq!(bounds, Some(Rect::new(200, 1, 701, 4)));
}

#[test]
fn a_channel_that_a_pattern_finds_is_not_taken_for_a_pattern_itself() {
    let dot = |name, at| Channel::new(name, 4, 1, (0..4).map(|x| f32::from(x == at)).collect());
    let layer =
        Layer::new(Rect::from_size(4, 1), [dot("mask", 1).unwrap(), dot("mask.R", 3).unwrap()]);
    let found = auto_crop(&layer.unwrap().into(), &["mas?"], CropWindow::Shared);
    assert_eq!(found, Some(vec![Rect::new(1, 0, 1, 1)]));
}

#[test]
fn a_window_that_shrinks_and_grows_again_is_zero_outside_in_every_level() {
    let (reader, mip) = (Reader::open(fixture("mip-down")).unwrap(), layer("mip-down"));
    let (mut rewrite, mut file, small) =
        (Rewrite::new(&reader), Vec::new(), Rect::new(20, 10, 9, 7));
    for window in [small, mip.rect()] {
        rewrite
            .edit_headers(|header| header.with_data_window(window).map(|new| *header = new))
            .unwrap();
    }
    rewrite.write(&mut file).unwrap();
    let mut expected = mip.crop(small).unwrap().reframe(mip.rect()).unwrap();
    expected.generate_levels(mip.header().tiles().unwrap()).unwrap();
    assert_eq!(image_bytes(&Image::read(file).unwrap()), image_bytes(&expected.into()));
}

fn to_halves(header: &mut Header) -> Result<()> {
    *header = header.with_sample_type(SampleType::F16);
    Ok(())
}

#[test]
fn a_step_gets_bands_with_the_types_and_attributes_that_were_planned() {
    let third = Channel::new("Y", 2, 1, vec![1.0f32 / 3.0; 2]).unwrap();
    let reader = Reader::open(encode(Layer::new(Rect::from_size(2, 1), [third]).unwrap())).unwrap();
    let (mut rewrite, mut file) = (Rewrite::new(&reader), Vec::new());
    rewrite.edit_headers(|header| to_halves(header).and(header.set("gain", 2))).unwrap();
    let step = |mut part: Part| {
        let gain = part.header().get("gain").and_then(|gain| gain.to_f64()).unwrap();
        if let Part::Flat(layer) = &mut part {
            layer.plane_mut::<f16>("Y")?[(0, 0)] *= f16::from_f64(gain);
        }
        Ok(part)
    };
    rewrite.map(step).unwrap();
    rewrite.write(&mut file).unwrap();
    let written = values(Image::read(file).unwrap().layer(0).unwrap(), "Y");
    assert_eq!(written, [2.0 * 1365.0 / 4096.0, 1365.0 / 4096.0]);
}

/// The windows after an automatic crop with options, which must be the same in memory and streaming.
fn windows_with(image: &Image, patterns: &[&str], options: &CropOptions) -> Vec<Rect> {
    let reader = Reader::open(encode(image.clone())).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.auto_crop_with(patterns, options).unwrap();
    let cropped = image.auto_crop_with(patterns, options).unwrap().unwrap();
    assert!(image_bytes(&cropped) == image_bytes(&rewrite.read_image().unwrap()));
    cropped.parts().iter().map(|part| part.header().data_window()).collect()
}

#[test]
fn a_threshold_cuts_faint_samples_and_a_margin_stays_inside_the_windows() {
    let window = Rect::from_size(9, 9);
    let first = dots(window, &[(0, 0, 0.01), (1, 4, -0.5), (3, 5, f32::NAN), (8, 8, -0.01)]);
    let second = dots(Rect::new(5, 0, 9, 6), &[(2, 5, 1.0)]);
    assert_eq!(first.bounds_above(&[], 0.01).unwrap(), Some(Rect::new(1, 4, 3, 2)));
    assert_eq!(first.bounds_above(&[], 0.009).unwrap(), Some(window));

    let image = Image::from_iter([first, second]);
    let options = CropOptions::new().threshold(0.01).margin(2);
    assert_eq!(windows_with(&image, &[], &options), [Rect::new(0, 2, 10, 6); 2]);
    let each = options.windows(CropWindow::PerPart);
    assert_eq!(windows_with(&image, &[], &each), [Rect::new(0, 2, 6, 6), Rect::new(5, 3, 5, 3)]);
    let all = CropOptions::new().margin(usize::MAX);
    assert_eq!(windows_with(&image, &[], &all), [Rect::from_size(14, 9); 2]);
    for threshold in [-1.0, f32::NAN] {
        let wrong = CropOptions::new().threshold(threshold);
        assert_fails(image.auto_crop_with(&[], &wrong), ErrorKind::Argument, &["0 or above"]);
    }
}

#[test]
fn a_threshold_spares_ids_and_judges_each_deep_sample() {
    let options = CropOptions::new().threshold(0.1);
    let hashes = Channel::new("CryptoObject00.R", 3, 1, vec![0.0, 1e-30f32, 0.0]).unwrap();
    let ids = Layer::new(Rect::from_size(3, 1), [hashes]).unwrap();
    assert_eq!(windows_with(&ids.into(), &[], &options), [Rect::new(1, 0, 1, 1)]);

    let alpha = Channel::new("A", 4, 1, vec![0.05f32, 0.0, 0.5, 0.1]).unwrap();
    let deep = Image::from(DeepLayer::new(Rect::from_size(4, 1), &[1, 0, 2, 1], [alpha]).unwrap());
    assert_eq!(windows_with(&deep, &["@alpha"], &options), [Rect::new(2, 0, 1, 1)]);
    assert_eq!(windows_with(&deep, &["@alpha"], &CropOptions::new()), [Rect::from_size(4, 1)]);
}

#[test]
fn nonzero_bounds_takes_the_patterns_of_an_automatic_crop() {
    let image = Image::read(fixture("passes")).unwrap();
    let layer = image.layer(0).unwrap();
    for pattern in ["@alpha", "@ids", "ViewLayer.Depth", "*.Specular.?", "ViewLayer"] {
        let expected = auto_crop(&image, &[pattern], CropWindow::Shared).map(|windows| windows[0]);
        assert_eq!(layer.nonzero_bounds(&[pattern]).unwrap(), expected, "{pattern}");
    }
    let by_alpha = layer.nonzero_bounds(&["ViewLayer.Combined.A"]).unwrap();
    assert_eq!(layer.rgba().unwrap().nonzero_bounds(&["@alpha"]).unwrap(), by_alpha);
    assert_fails(
        layer.rgb().unwrap().nonzero_bounds(&["@alpha"]),
        ErrorKind::Argument,
        &["B, G, R"],
    );

    let both = dots(Rect::from_size(9, 9), &[(1, 1, 1.0)]).with_constant("c01.R", 1.0).unwrap();
    assert_eq!(both.nonzero_bounds(&["c01"]).unwrap(), Some(Rect::new(1, 1, 1, 1)));
}

#[test]
fn a_crop_that_leaves_the_window_points_to_reframe() {
    assert_fails(
        layer("scene-zip").crop(Rect::new(-1, 0, 4, 4)),
        ErrorKind::Argument,
        &["reframe"],
    );
}

#[test]
fn a_moved_layer_keeps_its_pixels_its_levels_and_the_attributes_that_are_still_true() {
    let mut before = layer("mip-down");
    before.header_mut().set("owner", "Zoë").unwrap();
    let mut moved = before.clone();
    moved.header_mut().set("worldToNDC", [[1.0; 4]; 4]).unwrap();
    moved.translate(-7, 100).unwrap();
    let read = Image::read(encode(moved.clone())).unwrap();
    let (x, y) = (before.rect().x(), before.rect().y());
    assert_eq!(read.layer(0).unwrap().rect().offset_at(x - 5, y + 101), Some((2, 1)));
    assert!(image_bytes(&read) == image_bytes(&before.clone().into()));
    moved.translate(7, -100).unwrap();
    assert_eq!(moved, before);

    assert_fails(moved.translate(i32::MAX, 0), ErrorKind::Argument, &[]);
    assert_fails(layer("luminance-chroma").translate(2, 1), ErrorKind::Argument, &["2 x 2"]);
    let mut deep = Image::read(fixture("deep-zips")).unwrap().deep_layer(0).unwrap().clone();
    let window = deep.rect();
    deep.translate(1, 2).unwrap();
    assert_eq!(deep.rect(), window.translated(1, 2));
}
