//! Resizing, and previews.

use super::*;

fn resized(layer: &Layer, resize: &Resize) -> Layer {
    every_way(
        layer,
        |plan| plan.resize(resize),
        |layer| layer.resize(resize),
        |layer, output| layer.resize_into(resize, output),
    )
}

/// The start and the length of a window along one axis.
type Span = (i32, usize);

/// The old pixels that a new one covers.
fn footprint(new: i32, old_frame: Span, new_frame: Span) -> (f64, f64) {
    let edge = |at: i32| {
        f64::from(old_frame.0)
            + f64::from(at - new_frame.0) * old_frame.1 as f64 / new_frame.1 as f64
    };
    (edge(new), edge(new + 1))
}

/// The stored pixels share the weight of as much of the footprint as they fill.
fn taps(filter: Filter, (left, right): (f64, f64), (start, length): Span) -> Vec<(i32, f64)> {
    let weights = (start..).take(length).map(|old| (old, weight(filter, old, left, right)));
    let total: f64 = weights.clone().map(|(_, weight)| weight).sum();
    let filled =
        (right.min(f64::from(start) + length as f64) - left.max(start.into())) / (right - left);
    weights
        .filter(|&(_, weight)| weight != 0.0)
        .map(|(old, weight)| (old, weight * filled / total))
        .collect()
}

fn spans(rect: Rect) -> [Span; 2] {
    [(rect.x(), rect.width()), (rect.y(), rect.height())]
}

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn colour_is_filtered_and_all_data_comes_from_one_pixel(
        window in windows(), frame in windows(), is_whole: bool, size in (1..70usize, 1..70usize),
        filter in filters(), is_half: bool, seed: u64,
    ) {
        let frame = if is_whole { window } else { frame };
        prop_assume!(window.area() * size.0 * size.1 < 20_000 * frame.area());
        let place = |channel: usize, x: i32, y: i32| [x, y][channel] as f32;
        let old = noisy(window, &["R", "A"], seed).merge_channels_exact(&painted(window, &["Z", "index"], place))?;
        let old = framed(old.convert(if is_half { SampleType::F16 } else { SampleType::F32 })?, frame);
        let new = resized(&old, &Resize::size(size.0, size.1).filter(filter));
        let new_frame = new.header().display_window();
        prop_assert_eq!((new_frame.width(), new_frame.height()), size);

        let covers = |axis: usize, at| footprint(at, spans(frame)[axis], spans(new_frame)[axis]);
        for axis in 0..2 {
            let ((start, length), (old_start, old_length)) = (spans(new.rect())[axis], spans(window)[axis]);
            let (first, last) = (covers(axis, start), covers(axis, start + length as i32 - 1));
            let (old_start, old_end) = (f64::from(old_start), f64::from(old_start) + old_length as f64);
            prop_assert!(first.0 <= old_start && old_start < first.1 && last.0 < old_end && old_end <= last.1);
        }
        for name in ["R", "A"] {
            let samples = sampler(&old, name);
            assert_close(&new, name, if is_half { 1e-3 } else { 1e-5 }, |x, y| {
                weighted(&samples, &taps(filter, covers(0, x), spans(window)[0]), &taps(filter, covers(1, y), spans(window)[1]))
            });
        }
        let (old_x, old_y) = (sampler(&new, "Z"), sampler(&new, "index"));
        for (x, y) in positions(new.rect()) {
            for (axis, at, picked) in [(0, x, old_x(x, y)), (1, y, old_y(x, y))] {
                let (start, length) = spans(window)[axis];
                let (left, right) = covers(axis, at);
                let centre = ((left + right) / 2.0).clamp(start.into(), f64::from(start) + length as f64);
                prop_assert!(picked.fract() == 0.0 && (picked + 0.5 - centre).abs() <= 0.500_001);
            }
        }
    }
}

#[test]
fn the_windows_and_the_attributes_follow() {
    let old = framed(noisy(Rect::new(-10, -4, 121, 59), &["Y"], 1), Rect::from_size(101, 51));
    let old = labelled(
        labelled(labelled(old, "xDensity", 72.0), "worldToNDC", [[1.0; 4]; 4]),
        "oiio:SHA-1",
        "0",
    );
    let facts = |resize: Resize| {
        let header = old.resize(&resize).unwrap().header().clone();
        assert!(header.get("worldToNDC").is_some() && header.get("oiio:SHA-1").is_none());
        let number = |name| header.get(name).unwrap().to_f64().unwrap();
        (
            header.display_window(),
            header.data_window(),
            number("pixelAspectRatio"),
            number("xDensity").round(),
        )
    };
    assert_eq!(
        facts(Resize::scale(0.5)),
        (Rect::from_size(51, 26), Rect::new(-6, -3, 63, 32), 1.0, 36.0)
    );
    assert_eq!(
        facts(Resize::size(202, 51)),
        (Rect::from_size(202, 51), Rect::new(-20, -4, 242, 59), 0.5, 144.0)
    );
    assert_eq!(facts(Resize::fit(500, 102)).0, Rect::from_size(202, 102));
    assert_eq!(facts(Resize::scale(1e-9)).0, Rect::from_size(1, 1));
    assert_eq!(layer("mip-down").resize(&Resize::scale(0.5)).unwrap().header().levels().len(), 1);
}

#[test]
fn wrong_and_vast_sizes_are_refused_before_any_memory_is_taken() {
    let scene = layer("scene-zip");
    for scale in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_fails(scene.resize(&Resize::scale(scale)), ARGUMENT, &["above 0"]);
    }
    assert_fails(scene.resize(&Resize::fit(0, 9)), ARGUMENT, &["0 x 9", "1 or more"]);
    assert_fails(scene.resize(&Resize::scale(1.0).channels(["Q"])), ARGUMENT, &["\"Q\""]);
    for vast in [Resize::scale(1e300), Resize::size(usize::MAX, 1), Resize::size(1 << 20, 1 << 20)]
    {
        assert_fails(scene.resize(&vast), ErrorKind::Limit, &["the limit is"]);
    }
    let mut limits = Limits::default();
    limits.memory = 100_000;
    assert_fails(
        Rewrite::limited(scene.clone(), limits).resize(&Resize::scale(2.0)),
        ErrorKind::Limit,
        &["100000"],
    );
    let reader =
        Reader::open_with(fixture("scene-zip"), &ReadOptions::new().limits(limits)).unwrap();
    assert_fails(Rewrite::new(&reader).resize(&Resize::scale(2.0)), ErrorKind::Limit, &["100000"]);
    // A tiny frame far from its pixels would send them beyond any coordinate.
    let far = framed(noisy(Rect::new(1 << 29, 0, 4, 4), &["Y"], 1), Rect::from_size(1, 1));
    assert_fails(far.resize(&Resize::size(1000, 1)), ARGUMENT, &["beyond"]);
    assert_fails("sinc".parse::<Filter>(), ARGUMENT, &["box, triangle, mitchell, lanczos3"]);
}

fn with_spot(value: f32) -> Layer {
    painted(Rect::from_size(32, 32), &["Y"], |_, x, y| if (x, y) == (15, 17) { value } else { 0.5 })
}

#[test]
fn the_default_filter_leaves_no_ring_and_no_filter_overflows_a_half() {
    let least = |layer: &Layer| layer.channels()[0].statistics().min().unwrap();
    let sun = with_spot(6e4).convert(SampleType::F16).unwrap();
    assert_eq!(least(&resized(&sun, &Resize::scale(0.5))), 0.5);
    assert!(least(&resized(&sun, &Resize::scale(0.5).filter(Filter::Lanczos3))) < 0.0);

    let step = painted(Rect::from_size(16, 1), &["Y"], |_, x, _| if x < 8 { 0.0 } else { 65504.0 });
    let rung = resized(
        &step.convert(SampleType::F16).unwrap(),
        &Resize::scale(3.0).filter(Filter::Lanczos3),
    );
    assert_eq!(rung.channels()[0].statistics().infinity_count(), 0);
}

#[test]
fn nan_is_left_out_and_infinity_stays_in_its_pixel() {
    for filter in [Filter::Box, Filter::Triangle, Filter::Mitchell, Filter::Lanczos3] {
        let half = Resize::scale(0.5).filter(filter);
        assert_close(&resized(&with_spot(f32::NAN), &half), "Y", 1e-6, |_, _| 0.5);
        let infinite = resized(&with_spot(f32::INFINITY), &half);
        let found = sampler(&infinite, "Y");
        assert_eq!(found(7, 8), f64::INFINITY);
        assert!(
            positions(infinite.rect())
                .all(|(x, y)| (x, y) == (7, 8) || (found(x, y) - 0.5).abs() < 1e-6)
        );
    }
    let all_nan = painted(Rect::from_size(4, 4), &["Y"], |_, _, _| f32::NAN);
    assert_eq!(resized(&all_nan, &Resize::scale(0.5)).channels()[0].statistics().nan_count(), 4);
}

#[test]
fn a_long_sum_does_not_drift() {
    for window in [Rect::from_size(300_000, 1), Rect::from_size(1, 300_000)] {
        let mean =
            painted(window, &["Y"], |_, _, _| 0.3).resize(&Resize::size(1, 1).filter(Filter::Box));
        assert_close(&mean.unwrap(), "Y", 1e-6, |_, _| 0.3);
    }
}

#[test]
fn a_pattern_says_which_channels_are_filtered() {
    let stripes = painted(Rect::from_size(4, 2), &["R", "N.X", "N.Y"], |_, x, _| (x % 2) as f32);
    let half = resized(&stripes, &Resize::scale(0.5).filter(Filter::Box).channels(["N"]));
    assert_eq!(pixel(&half, 1, 0), [0.5, 0.5, 0.0]);
}

#[test]
fn subsampled_channels_stay_on_their_pixels() {
    // Both are the same ramp, so wherever there is chroma it must equal the luminance.
    let ramp = |x: i32, y: i32| (x + 2 * y) as f32 / 64.0;
    let window = Rect::new(-4, 2, 60, 40);
    let chroma = painted(Rect::from_size(30, 20), &["RY"], |_, x, y| ramp(2 * x - 4, 2 * y + 2));
    let chroma = chroma.into_channels().remove(0).with_sampling(2, 2);
    let old = painted(window, &["Y"], |_, x, y| ramp(x, y)).with_channel(chroma).unwrap();
    for scale in [0.5, 2.0] {
        let new = resized(&old, &Resize::scale(scale));
        assert_eq!(new.channel("RY").unwrap().info().sampling(), (2, 2));
        let (luminance, chroma) = (sampler(&new, "Y"), sampler(&new, "RY"));
        let inner =
            Rect::new(new.rect().x() + 6, new.rect().y() + 6, new.width() - 12, new.height() - 12);
        for (x, y) in positions(inner).filter(|(x, y)| x % 2 == 0 && y % 2 == 0) {
            assert!((luminance(x, y) - chroma(x, y)).abs() < 1e-5, "{scale}: {x}, {y}");
        }
    }
    for size in [(1, 1), (7, 5), (101, 3)] {
        let odd = resized(&layer("luminance-chroma"), &Resize::size(size.0, size.1));
        assert_eq!(odd.width(), size.0 + 1);
    }
}

#[test]
fn a_preview_can_have_another_filter_and_a_tone_curve() {
    let lights = [0.18, 0.5, 1.0, 4.0, 1e4, f32::INFINITY];
    let reader =
        Reader::open(encode(painted(Rect::from_size(6, 1), &["Y"], |_, x, _| lights[x as usize])))
            .unwrap();
    let shown = |reader: &Reader, options: PreviewOptions| -> Vec<u8> {
        Rewrite::new(reader)
            .preview::<u8>(&options)
            .unwrap()
            .pixels()
            .iter()
            .map(|pixel| pixel[0])
            .collect()
    };
    assert_eq!(shown(&reader, PreviewOptions::new(6)), [118, 188, 255, 255, 255, 255]);
    // The curve gives 1 the light 0.75, and 4 the light 0.9375.
    assert_eq!(
        shown(&reader, PreviewOptions::new(6).tone_curve(true)),
        [118, 188, 225, 248, 255, 255]
    );

    let edge =
        Reader::open(encode(painted(Rect::from_size(8, 1), &["Y"], |_, x, _| (x / 4) as f32)))
            .unwrap();
    assert_eq!(shown(&edge, PreviewOptions::new(4)), [0, 0, 255, 255]);
    assert_eq!(shown(&edge, PreviewOptions::new(4).filter(Filter::Triangle)), [0, 99, 240, 255]);
}

#[test]
fn a_cube_map_keeps_square_faces_at_any_scale() {
    let cube = painted(Rect::from_size(64, 384), &["Y"], |_, _, y| (y / 64) as f32);
    let cube = labelled(cube, "envmap", EnvironmentMap::Cube);
    for resize in [Resize::scale(0.3), Resize::fit(100, 119)] {
        let small = resized(&cube, &resize);
        assert_eq!(small.rect(), Rect::from_size(19, 114));
        assert_eq!(small.header().envmap(), Some(EnvironmentMap::Cube));
        assert_close(&small, "Y", 1e-6, |_, y| f64::from(y / 19));
    }
}
