//! Replacing NaN and infinity, and clamping.

use super::*;

const BAD: [f32; 3] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];

fn repaired(layer: &Layer, repair: &Repair) -> Layer {
    every_way(
        layer,
        |plan| plan.repair(repair).map(drop),
        |layer| layer.repair(repair).map(|(layer, _)| layer),
        |layer, output| layer.repair_into(repair, output).map(drop),
    )
}

/// All channels are bad in the same pixels, which are this share of all.
fn spoiled(window: Rect, names: &[&str], share: f32, seed: u64) -> Layer {
    painted(window, names, |at, x, y| match noise(seed, 99, x, y) < share {
        true => BAD[(noise(seed, 98, x, y) * 3.0) as usize],
        false => noise(seed, at, x, y),
    })
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn colour_takes_the_mean_of_its_neighbours_and_data_one_of_them(
        window in windows(), share in prop::sample::select(vec![0.01f32, 0.3, 0.97]), seed: u64,
    ) {
        let old = spoiled(window, &["R", "other"], share, seed);
        let new = repaired(&old, &Repair::from_neighbours());
        let neighbours = |samples: &dyn Fn(i32, i32) -> f64, x: i32, y: i32| {
            let within = |radius| positions(Rect::new(x, y, 1, 1).padded(radius, radius).intersection(window).unwrap());
            let finite = |radius| within(radius).map(|(x, y)| samples(x, y)).filter(|value| value.is_finite()).collect();
            let last_resort = if samples(x, y).is_nan() { 0.0 } else { 65504f64.copysign(samples(x, y)) };
            (0..=3).map(finite).find(|found: &Vec<f64>| !found.is_empty()).unwrap_or(vec![last_resort])
        };
        let (red, other, found) = (sampler(&old, "R"), sampler(&old, "other"), sampler(&new, "other"));
        assert_close(&new, "R", 1e-6, |x, y| {
            let around = neighbours(&red, x, y);
            around.iter().sum::<f64>() / around.len() as f64
        });
        prop_assert!(positions(window).all(|(x, y)| neighbours(&other, x, y).contains(&found(x, y))));

        let statistics = old.channel("R")?.statistics();
        let expected = (2 * statistics.nan_count(), 2 * statistics.infinity_count());
        let (_, repairs) = old.repair(&Repair::from_neighbours())?;
        prop_assert_eq!((repairs.nan_count(), repairs.infinity_count()), expected);
        // This plan makes its pixels twice.
        let mut plan = Rewrite::from(old);
        let repairs = plan.repair(&Repair::with_value(1.0))?;
        plan.auto_crop(&[], CropWindow::Shared)?;
        plan.write(&mut Vec::new())?;
        prop_assert_eq!((repairs.nan_count(), repairs.infinity_count()), expected);
    }

    #[test]
    fn clamping_holds_the_colours_to_the_range_even_as_halves(
        window in windows(), low in -0.1..0.4f32, high in 0.5..1.1f32, seed: u64,
    ) {
        let old = noisy(window, &["R", "A", "Z"], seed).convert(SampleType::F16)?;
        let clamped = |patterns: &[&str]| every_way(
            &old,
            |plan| plan.clamp(low..=high, patterns),
            |layer| layer.clamp(low..=high, patterns),
            |layer, output| layer.clamp_into(low..=high, patterns, output),
        );
        for (patterns, changed) in [(&[][..], "R"), (&["@depth"], "Z")] {
            let new = clamped(patterns);
            let before = sampler(&old, changed);
            assert_close(&new, changed, 1e-3, |x, y| before(x, y).clamp(low.into(), high.into()));
            prop_assert!(values(&new, changed).iter().all(|value| (low..=high).contains(value)));
            prop_assert_eq!(new.without([changed])?.into_channels(), old.without([changed])?.into_channels());
        }
    }
}

#[test]
fn ids_and_infinite_depths_are_left_alone_unless_they_are_named() {
    let names = ["R", "Z", "index"];
    let old = painted(Rect::from_size(2, 1), &names, |_, x, _| BAD[x as usize])
        .convert_channels(["R"], SampleType::F16)
        .unwrap();
    let text = |layer: &Layer| format!("{:?}", names.map(|name| values(layer, name)));
    assert_eq!(
        text(&repaired(&old, &Repair::with_value(1e6))),
        "[[65504.0, 65504.0], [1000000.0, inf], [NaN, inf]]"
    );
    assert_eq!(
        text(&repaired(&old, &Repair::with_value(2.0).channels(["Z"]))),
        "[[NaN, inf], [2.0, 2.0], [NaN, inf]]"
    );
    assert_fails(old.repair(&Repair::with_value(f32::NAN)), ARGUMENT, &["finite"]);
    assert_fails(old.clamp(1.0..=0.0, &[]), ARGUMENT, &["from 1 to 0"]);
    assert_fails(old.clamp(f32::NAN..=0.0, &[]), ARGUMENT, &["NaN"]);
    assert_eq!(
        text(&old.clamp(0.0..=f32::MAX, &[]).unwrap()),
        "[[NaN, 65504.0], [NaN, inf], [NaN, inf]]"
    );
}

#[test]
fn a_subsampled_channel_is_repaired_from_its_own_samples() {
    let chroma = painted(Rect::from_size(3, 20), &["RY"], |_, x, y| {
        if (x, y) == (1, 8) { f32::NAN } else { y as f32 }
    });
    let old =
        Layer::new(Rect::new(-2, 4, 6, 40), [chroma.into_channels().remove(0).with_sampling(2, 2)])
            .unwrap();
    assert_eq!(repaired(&old, &Repair::from_neighbours()).plane::<f32>("RY").unwrap()[(1, 8)], 8.0);
}

#[test]
fn luminance_and_chroma_are_clamped_as_the_colours_that_they_stand_for() {
    let image = Image::read(fixture("luminance-chroma")).unwrap();
    let layer = image.layer(0).unwrap();
    let red = sampler(&layer.expand_chroma().unwrap(), "R");
    assert!(positions(layer.rect()).any(|(x, y)| red(x, y) > 1.0));
    assert_close(&layer.clamp(0.0..=1.0, &[]).unwrap(), "R", 0.0, |x, y| red(x, y).clamp(0.0, 1.0));
}
