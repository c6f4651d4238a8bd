//! Mip and rip maps, and environment maps.

use std::f64::consts::PI;

use super::*;

fn texture_of(layer: &Layer, texture: &Texture) -> Layer {
    every_way(
        layer,
        |plan| plan.texture(texture),
        |layer| layer.texture(texture),
        |layer, output| layer.texture_into(texture, output),
    )
}

fn wraps() -> impl Strategy<Value = Wrap> {
    prop::sample::select(vec![Wrap::Black, Wrap::Clamp, Wrap::Periodic, Wrap::Mirror])
}

/// The taps of a new pixel when `from` become `to`, counted from the window's corner. Black is at -1.
fn taps(filter: Filter, wrap: Wrap, at: i32, from: usize, to: usize) -> Vec<(i32, f64)> {
    let edge = |at: i32| f64::from(at) * from as f64 / to as f64;
    let count = from as i32;
    let weights = (-12..count + 12).map(|old| (old, weight(filter, old, edge(at), edge(at + 1))));
    let total: f64 = weights.clone().map(|(_, weight)| weight).sum();
    let wrapped = |mut old: i32| loop {
        old = match wrap {
            _ if (0..count).contains(&old) => return old,
            Wrap::Black => return -1,
            Wrap::Clamp => old.clamp(0, count - 1),
            Wrap::Periodic => old.rem_euclid(count),
            _ if old < 0 => -1 - old,
            _ => 2 * count - 1 - old,
        };
    };
    weights
        .filter(|&(_, weight)| weight != 0.0)
        .map(|(old, weight)| (wrapped(old), weight / total))
        .collect()
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn each_level_is_the_one_before_it_filtered_and_wrapped(
        size in (1..40usize, 1..70usize), filter in filters(), wrap in [wraps(), wraps()],
        is_rip: bool, rounds_up: bool, seed: u64,
    ) {
        let mode = if is_rip { LevelMode::Rip } else { LevelMode::Mip };
        let tiles = Tiles::new(8, 5).with_levels(mode, if rounds_up { Rounding::Up } else { Rounding::Down });
        let old = noisy(Rect::from_size(size.0, size.1), &["R", "roughness", "index"], seed);
        let new = texture_of(&old, &Texture::new().tiles(tiles).filter(filter).wrap(wrap[0], wrap[1]));
        prop_assert_eq!(new.channels(), old.channels());
        prop_assert_eq!(new.header().get("wrapmodes"), Some(format!("{},{}", wrap[0], wrap[1]).into()));
        let ids = values(&old, "index");
        for (level, to) in new.header().levels().skip(1) {
            let larger = match (is_rip, level.x()) {
                (false, n) => Level::mip(n - 1),
                (true, 0) => Level::rip(0, level.y() - 1),
                (true, x) => Level::rip(x - 1, level.y()),
            };
            let (larger, level) = (new.level(larger)?, new.level(level)?);
            for name in ["R", "roughness"] {
                let samples = sampler(&larger, name);
                assert_close(&level, name, 1e-5, |x, y| {
                    let across = taps(filter, wrap[0], x, larger.width(), to.width());
                    weighted(&samples, &across, &taps(filter, wrap[1], y, larger.height(), to.height()))
                });
            }
            prop_assert!(values(&level, "index").iter().all(|id| ids.contains(id)));
        }
    }
}

#[test]
fn a_texture_has_its_attributes_and_new_levels_even_after_later_steps() {
    let old = layer("mip-down");
    let sharp = Texture::new().tiles(old.header().tiles().unwrap()).filter(Filter::Lanczos3);
    let new = texture_of(&old, &sharp);
    assert_ne!(
        new.level(Level::mip(1)).unwrap().channels(),
        old.level(Level::mip(1)).unwrap().channels()
    );
    let text = |name| new.header().get(name).unwrap().to_string();
    assert_eq!([text("textureformat"), text("wrapmodes")], ["Plain Texture", "clamp,clamp"]);

    let wide = streamed([old.clone().into()], |plan, _| {
        plan.texture(&sharp)?;
        plan.rename([("R", "red")])
    });
    assert_eq!(
        values(&wide.layer(0).unwrap().level(Level::mip(2)).unwrap(), "red"),
        values(&new.level(Level::mip(2)).unwrap(), "R")
    );

    let stripes = painted(Rect::from_size(2, 1), &["R", "index"], |_, x, _| x as f32);
    let swapped = texture_of(&stripes, &Texture::new().channels(["index"]));
    assert_eq!(pixel(&swapped.level(Level::mip(1)).unwrap(), 0, 0), [0.0, 0.5]);
    assert_fails(
        old.texture(&Texture::new().envmap(EnvironmentMap::Cube)),
        ARGUMENT,
        &["six times"],
    );
    assert_eq!(
        names(
            texture_of(&layer("luminance-chroma"), &Texture::new())
                .select(["@colour"])
                .unwrap()
                .channels()
        )
        .last()
        .unwrap(),
        "R"
    );
}

/// The direction of a pixel, as section 5 of the notes on colour gives it. A cube's is not of length 1.
fn direction(map: EnvironmentMap, window: Rect, x: i32, y: i32) -> [f64; 3] {
    let last = window.width() as f64 - 1.0;
    if map == EnvironmentMap::LatitudeLongitude {
        let longitude = (0.5 - f64::from(x) / last) * 2.0 * PI;
        let latitude = (0.5 - f64::from(y) / (window.height() as f64 - 1.0)) * PI;
        return [
            longitude.sin() * latitude.cos(),
            latitude.sin(),
            longitude.cos() * latitude.cos(),
        ];
    }
    let side = window.width() as i32;
    let plain = |at: i32| 2.0 * f64::from(at) / last - 1.0;
    let (column, row) = (plain(x), plain(y % side));
    match y / side {
        0 => [1.0, -row, column],
        1 => [-1.0, -row, -column],
        2 => [column, 1.0, -row],
        3 => [column, -1.0, row],
        4 => [-column, -row, 1.0],
        _ => [column, -row, -1.0],
    }
}

fn unit(map: EnvironmentMap, window: Rect, axis: usize) -> impl Fn(i32, i32) -> f64 {
    move |x, y| {
        let direction = direction(map, window, x, y);
        direction[axis] / direction.iter().map(|part| part * part).sum::<f64>().sqrt()
    }
}

/// A map whose red, green and blue are the direction of each pixel.
fn globe(map: EnvironmentMap, window: Rect) -> Layer {
    let layer =
        painted(window, &["R", "G", "B"], |axis, x, y| unit(map, window, axis)(x, y) as f32);
    labelled(layer, "envmap", map)
}

#[track_caller]
fn assert_is_globe(layer: &Layer, map: EnvironmentMap, tolerance: f64) {
    for (axis, name) in ["R", "G", "B"].into_iter().enumerate() {
        assert_close(layer, name, tolerance, unit(map, layer.rect(), axis));
    }
}

#[track_caller]
fn assert_closed(layer: &Layer) {
    let plane = layer.plane::<f32>("R").unwrap();
    assert!(plane.rows().all(|row| row.first() == row.last()), "there is a seam");
    for pole in [plane.row(0), plane.row(plane.height() - 1)] {
        assert!(
            plane.height() == 1 || pole.iter().all(|value| *value == pole[0]),
            "a pole is not one point"
        );
    }
}

#[test]
fn the_levels_of_a_latitude_longitude_map_keep_its_directions_its_seam_and_its_poles() {
    let (map, window) = (EnvironmentMap::LatitudeLongitude, Rect::from_size(130, 66));
    for filter in [Filter::Box, Filter::Lanczos3] {
        let texture = Texture::new().filter(filter).envmap(map);
        assert_is_globe(
            &texture_of(&globe(map, window), &texture).level(Level::mip(2)).unwrap(),
            map,
            0.01,
        );
        let rough = texture_of(&noisy(window, &["R"], 1), &texture);
        rough
            .header()
            .levels()
            .skip(1)
            .for_each(|(level, _)| assert_closed(&rough.level(level).unwrap()));
        assert_eq!(
            rough.header().get("textureformat").unwrap().as_str(),
            Some("LatLong Environment")
        );
        assert_eq!(rough.header().get("wrapmodes").unwrap().as_str(), Some("periodic,clamp"));
    }

    let mut plain = labelled(noisy(window, &["R"], 1), "envmap", map);
    let smaller = plain.resize(&Resize::scale(0.4)).unwrap();
    assert_closed(&smaller);
    assert_eq!(smaller.header().envmap(), Some(map));
    plain.generate_levels(Tiles::new(9, 9).with_levels(LevelMode::Mip, Rounding::Up)).unwrap();
    assert_closed(&plain.level(Level::mip(1)).unwrap());
}

#[test]
fn the_faces_of_a_cube_do_not_bleed_into_each_other() {
    let map = EnvironmentMap::Cube;
    let faces = labelled(
        painted(Rect::from_size(25, 150), &["R"], |_, _, y| (y / 25) as f32),
        "envmap",
        map,
    );
    for rounding in [Rounding::Down, Rounding::Up] {
        let tiles = Tiles::new(8, 8).with_levels(LevelMode::Mip, rounding);
        let cube = texture_of(&faces, &Texture::new().tiles(tiles).filter(Filter::Lanczos3));
        for (level, window) in cube.header().levels().filter(|(_, window)| window.height() >= 6) {
            let side = window.width().min(window.height() / 6) as i32;
            assert_close(&cube.level(level).unwrap(), "R", 1e-5, |_, y| (y / side).min(5).into());
        }
    }
    let smooth = texture_of(&globe(map, Rect::from_size(64, 384)), &Texture::new());
    assert_is_globe(&smooth.level(Level::mip(1)).unwrap(), map, 0.02);
    assert_close(&faces.resize(&Resize::scale(0.4)).unwrap(), "R", 1e-5, |_, y| (y / 10).into());
    assert_eq!(faces.resize(&Resize::size(10, 10)).unwrap().header().envmap(), None);
}

proptest! {
    #![proptest_config(seeded(8))]
    #[test]
    fn converting_an_environment_map_keeps_every_direction(from_cube: bool, to_cube: bool, old in 16..40usize, new in 12..30usize) {
        let layout = |is_cube, side: usize| match is_cube {
            true => (EnvironmentMap::Cube, Rect::from_size(side, 6 * side)),
            false => (EnvironmentMap::LatitudeLongitude, Rect::from_size(4 * side, 2 * side)),
        };
        let ((from, old_window), (to, window)) = (layout(from_cube, old), layout(to_cube, new));
        let ids = painted(old_window, &["index"], |_, x, y| (unit(from, old_window, 1)(x, y) > 0.0).into());
        let source = globe(from, old_window).merge_channels_exact(&ids)?;
        let width = window.width();
        let converted = every_way(
            &source,
            |plan| plan.remap_envmap(to, width, &[]),
            |layer| layer.remap_envmap(to, width, &[]),
            |layer, output| layer.remap_envmap_into(to, width, &[], output),
        );
        let header = converted.header();
        prop_assert_eq!((header.data_window(), header.display_window(), header.envmap()), (window, window, Some(to)));
        assert_is_globe(&converted, to, 0.015);
        if !to_cube {
            assert_closed(&converted);
        }
        let (ids, up) = (sampler(&converted, "index"), unit(to, window, 1));
        for (x, y) in positions(window) {
            prop_assert!(ids(x, y) == f64::from(up(x, y) > 0.0) || up(x, y).abs() < 0.1 && ids(x, y).fract() == 0.0);
        }
    }
}

#[test]
fn converting_needs_to_know_the_layout_and_a_possible_size() {
    let cube = EnvironmentMap::Cube;
    let plain = noisy(Rect::from_size(8, 4), &["R"], 1);
    assert_fails(plain.remap_envmap(cube, 4, &[]), ARGUMENT, &["envmap"]);
    assert_fails(
        labelled(plain.clone(), "envmap", cube).remap_envmap(cube, 4, &[]),
        ARGUMENT,
        &["six faces"],
    );
    let sky = labelled(plain, "envmap", EnvironmentMap::LatitudeLongitude);
    assert_fails(sky.remap_envmap(cube, 0, &[]), ARGUMENT, &["1 or more"]);
    assert_fails(sky.remap_envmap(cube, 1 << 19, &[]), ErrorKind::Limit, &["limit"]);
    let one = labelled(
        painted(Rect::from_size(1, 1), &["R"], |_, _, _| 2.0),
        "envmap",
        EnvironmentMap::LatitudeLongitude,
    );
    assert_eq!(values(&one.remap_envmap(cube, 1, &[]).unwrap(), "R"), [2.0; 6]);
}
