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
fn auto_crop(image: &Image, names: &[&str], windows: Windows) -> Option<Vec<Rect>> {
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
    assert_eq!(auto_crop(&scene, &["A"], Windows::Shared), rect(by_alpha));
    assert_eq!(auto_crop(&scene, &[], Windows::Shared), rect(by_all));
    assert_fails(
        scene.auto_crop(&["Q"], Windows::Shared),
        ErrorKind::Argument,
        &["\"Q\"", "A, B, G, R"],
    );
}

#[test]
fn negative_zero_is_zero_and_nan_is_content() {
    let window = Rect::from_size(9, 9);
    assert_eq!(auto_crop(&dots(window, &[(1, 1, -0.0)]).into(), &[], Windows::Shared), None);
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
    assert_eq!(auto_crop(&image, &[], Windows::Shared), Some(vec![Rect::new(2, 1, 5, 6); 3]));
    assert_eq!(
        auto_crop(&image, &[], Windows::PerPart),
        Some(vec![Rect::new(2, 1, 1, 1), Rect::new(-9, -9, 1, 1), Rect::new(6, 6, 1, 1)])
    );
    let padded = image.auto_crop(&[], Windows::Shared).unwrap().unwrap();
    assert_eq!(values(padded.layer(2).unwrap(), "c01"), [&[0.0; 29][..], &[2.0]].concat());
}

#[test]
fn small_parts_far_apart_are_not_padded_to_a_vast_window() {
    let [near, far] = [0, 50_000].map(|at| dots(Rect::new(at, at, 1, 1), &[(0, 0, 1.0)]));
    let (image, words) =
        (Image::from_iter([near.clone(), far.clone()]), &["2500100001 pixels", "far apart"]);
    assert_fails(image.auto_crop(&[], Windows::Shared), ErrorKind::Limit, words);
    assert_fails(image.merge_parts(), ErrorKind::Limit, words);
    assert_fails(near.compare(&far, 0.0), ErrorKind::Limit, words);
    assert_eq!(image.auto_crop(&[], Windows::PerPart).unwrap(), Some(image));
}

#[test]
fn found_bounds_grow_to_the_sampling_but_a_given_rectangle_must_fit() {
    let chroma = Channel::constant("BY", 4, 4, 0.0).unwrap().with_sampling(2, 2);
    let layer = dots(Rect::new(-4, -4, 8, 8), &[(3, 5, 1.0)]).with_channel(chroma).unwrap();
    assert_eq!(layer.nonzero_bounds(&["c01"]).unwrap(), Some(Rect::new(-2, 0, 2, 2)));
    assert_eq!(
        auto_crop(&layer.clone().into(), &["c01"], Windows::Shared),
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
    assert_eq!(reused.header().get("textureformat"), mip.header().get("textureformat"));
    assert_eq!(pixel(&reused, 8, 6), pixel(&mip, 28, 16));
}
