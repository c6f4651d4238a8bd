//! Luminance and chroma from RGB, and back.

use super::*;

fn subsampled(layer: &Layer) -> Layer {
    every_way(
        layer,
        |plan| plan.subsample_chroma(),
        Layer::subsample_chroma,
        Layer::subsample_chroma_into,
    )
}

proptest! {
    #![proptest_config(seeded(16))]
    #[test]
    fn chroma_is_the_filtered_ratio_to_the_luminance(
        corner in (-4..4i32, -4..4i32), size in (1..25usize, 1..40usize), seed: u64,
    ) {
        let window = Rect::new(2 * corner.0, 2 * corner.1, 2 * size.0, 2 * size.1);
        let old = painted(window, &["R", "G", "B", "A"], |at, x, y| noise(seed, at, x, y) * 4.0 + 0.25);
        let new = subsampled(&old);
        prop_assert_eq!(names(new.channels()), ["A", "BY", "RY", "Y"]);
        prop_assert_eq!(new.channel("A")?, old.channel("A")?);

        let [red, green, blue] = ["R", "G", "B"].map(|name| sampler(&old, name));
        let luminance = |x, y| 0.2126390 * red(x, y) + 0.7151688 * green(x, y) + 0.0721923 * blue(x, y);
        // Seven bits are kept of a luminance, and five of chroma.
        assert_close(&new, "Y", 1.0 / 200.0, luminance);
        let taps = |at: i32, start: i32, length: usize| -> Vec<(i32, f64)> {
            let sides = [0.313659, -0.093067, 0.043978, -0.021586, 0.009801, -0.003771, 0.001064];
            let end = start + length as i32;
            let inside = |old: i32| if old >= end { end - 2 } else { old.max(start) };
            let odd = (1..).step_by(2).zip(sides).flat_map(|(away, weight)| [(at - away, weight), (at + away, weight)]);
            odd.chain([(at, 0.499846)]).map(|(old, weight)| (inside(old), weight)).collect()
        };
        for (name, primary) in [("RY", &red), ("BY", &blue)] {
            let info = new.channel(name)?.info();
            prop_assert_eq!((info.sampling(), info.is_linear()), ((2, 2), true));
            let ratio = |x, y| primary(x, y) / luminance(x, y) - 1.0;
            assert_close(&new, name, 1.0 / 50.0, |x, y| {
                weighted(&ratio, &taps(x & !1, window.x(), window.width()), &taps(y & !1, window.y(), window.height()))
            });
        }
    }
}

#[test]
fn the_samples_have_the_bits_that_the_reference_writes() {
    let reference = layer("scene-chroma");
    assert_eq!(subsampled(&layer("scene-zip")).channels(), reference.channels());
}

#[test]
fn each_group_goes_there_and_back_and_grey_stays_exact() {
    let names = ["R", "G", "B", "right.R", "right.G", "right.B", "Z"];
    let lights = [0.5, 0.5, 0.5, 1.0, 0.5, 0.25, 7.0];
    let old = labelled(
        painted(Rect::from_size(8, 40), &names, |at, _, _| lights[at]),
        "multiView",
        ["left", "right"],
    );
    let small = subsampled(&old);
    assert_eq!(small.header().meaning("right.RY").unwrap().view().unwrap(), "right");
    let back = every_way(
        &small,
        |plan| plan.expand_chroma(),
        Layer::expand_chroma,
        Layer::expand_chroma_into,
    );
    for (name, light) in names.into_iter().zip(lights) {
        assert_close(&back, name, if name.contains('.') { 0.01 } else { 0.0 }, |_, _| light.into());
    }

    let wild = painted(Rect::from_size(4, 2), &["R", "G", "B"], |_, x, _| {
        [f32::NAN, -1.0, f32::INFINITY, 1e9][x as usize]
    });
    assert_eq!(values(&subsampled(&wild), "Y")[..4], [0.0, 0.0, 0.0, 65280.0]);
    assert_fails(
        old.crop(Rect::from_size(7, 4)).unwrap().subsample_chroma(),
        ARGUMENT,
        &["even", "8 x 4"],
    );
    assert_fails(old.select(["Z"]).unwrap().subsample_chroma(), ARGUMENT, &["red, green and blue"]);
}
