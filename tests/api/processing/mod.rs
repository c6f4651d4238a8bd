//! The operations of the feature `processing`. Each is held to a naive twin in `f64`.

mod chroma;
mod colour;
mod composite;
mod geometry;
mod mattes;
mod repair;
mod resize;
mod textures;

use exrkit::*;
use proptest::prelude::*;

use crate::common::*;

const ARGUMENT: ErrorKind = ErrorKind::Argument;

/// A value from 0 to 1 that looks random, and depends only on these numbers.
fn noise(seed: u64, channel: usize, x: i32, y: i32) -> f32 {
    let mix =
        |state: u64, more: u64| (state ^ state >> 29 ^ more).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let hash = [channel as u64, x as u64, y as u64, 0].into_iter().fold(seed, mix);
    (hash >> 54) as f32 / 1024.0
}

/// A layer of `f32` whose sample at a position in the file's space is `value(channel, x, y)`.
fn painted(window: Rect, names: &[&str], value: impl Fn(usize, i32, i32) -> f32) -> Layer {
    let value = &value;
    let planes = (0..names.len())
        .flat_map(|channel| positions(window).map(move |(x, y)| value(channel, x, y)));
    Layer::from_pixels(window, names, &planes.collect::<Vec<_>>(), Layout::Planar).unwrap()
}

fn noisy(window: Rect, names: &[&str], seed: u64) -> Layer {
    painted(window, names, |channel, x, y| noise(seed, channel, x, y))
}

fn framed(mut layer: Layer, frame: Rect) -> Layer {
    layer.header_mut().set_display_window(frame).unwrap();
    layer
}

fn labelled(mut layer: Layer, name: &str, value: impl Into<Value>) -> Layer {
    layer.header_mut().set(name, value).unwrap();
    layer
}

fn positions(rect: Rect) -> impl Iterator<Item = (i32, i32)> + Clone {
    (rect.y()..)
        .take(rect.height())
        .flat_map(move |y| (rect.x()..).take(rect.width()).map(move |x| (x, y)))
}

/// A channel as a function of positions in the file's space, which is zero outside the layer.
fn sampler(layer: &Layer, name: &str) -> impl Fn(i32, i32) -> f64 + use<> {
    let view = layer.view().with_channels([name]).unwrap();
    let samples: Vec<f32> = view.pixels::<f32, 1>().unwrap().flatten().collect();
    let window = layer.rect();
    move |x, y| window.offset_at(x, y).map_or(0.0, |(x, y)| samples[y * window.width() + x].into())
}

#[track_caller]
fn assert_close(layer: &Layer, name: &str, tolerance: f64, expected: impl Fn(i32, i32) -> f64) {
    let found = sampler(layer, name);
    for (x, y) in positions(layer.rect()) {
        let (found, expected) = (found(x, y), expected(x, y));
        let error = (found - expected).abs() / expected.abs().max(1.0);
        assert!(error <= tolerance, "{name} at {x}, {y} is {found}, not {expected}");
    }
}

fn windows() -> impl Strategy<Value = Rect> {
    (-9..9i32, -9..9i32, 1..50usize, 1..70usize)
        .prop_map(|(x, y, width, height)| Rect::new(x, y, width, height))
}

/// The result of some steps on files, which must have the same bytes for any threads and bands.
fn streamed<const N: usize>(
    images: [Image; N],
    step: impl for<'r> Fn(&mut Rewrite<'r>, &[Rewrite<'r>]) -> Result<()>,
) -> Image {
    let ways =
        [(Compression::Zips, 1, 3), (Compression::Zip, 1, 1), (Compression::Piz, 1 << 25, 2)];
    let results = ways.map(|(codec, bytes_in_flight, threads)| {
        let options = ReadOptions::new().bytes_in_flight(bytes_in_flight).threads(threads);
        let readers = images.clone().map(|mut image| {
            image.set_compression(codec);
            Reader::open_with(encode(image), &options).unwrap()
        });
        let plans = readers.each_ref().map(Rewrite::new);
        let mut plan = plans[0].clone();
        step(&mut plan, &plans[1..]).unwrap();
        plan.set_compression(Compression::Rle, None).unwrap();
        let mut file = Vec::new();
        plan.write(&mut file).unwrap();
        file
    });
    assert!(
        results[0] == results[1] && results[0] == results[2],
        "the bands or the threads matter"
    );
    Image::read(&results[0]).unwrap()
}

/// The result of an operation on a layer. Its plan and its `_into` form must give the same.
fn every_way(
    layer: &Layer,
    planned: impl Fn(&mut Rewrite) -> Result<()>,
    short: impl Fn(&Layer) -> Result<Layer>,
    into: impl Fn(&Layer, &mut Layer) -> Result<()>,
) -> Layer {
    let result = short(layer).unwrap();
    let mut output = numbered(Rect::from_size(40, 40), &mixed(3));
    for _ in 0..2 {
        Threads::new(3).run(|| into(layer, &mut output)).unwrap();
        assert!(output == result, "the `_into` form differs");
    }
    let from_file = streamed([layer.clone().into()], |plan, _| planned(plan));
    assert_eq!(from_file.layer(0).unwrap().rect(), result.rect());
    assert!(image_bytes(&from_file) == image_bytes(&result.clone().into()), "the plan differs");
    result
}

/// The published kernels, over the distance in pixels. A box is a matter of areas instead.
fn kernel(filter: Filter, distance: f64) -> f64 {
    use std::f64::consts::PI;
    let (x, b, c) = (distance.abs(), 1.0 / 3.0, 1.0 / 3.0);
    match filter {
        Filter::Triangle => (1.0 - x).max(0.0),
        Filter::Mitchell if x < 1.0 => {
            ((12.0 - 9.0 * b - 6.0 * c) * x.powi(3) + (12.0 * b + 6.0 * c - 18.0) * x * x + 6.0
                - 2.0 * b)
                / 6.0
        }
        Filter::Mitchell if x < 2.0 => {
            let cubic = (-b - 6.0 * c) * x.powi(3) + (6.0 * b + 30.0 * c) * x * x;
            (cubic - (12.0 * b + 48.0 * c) * x + 8.0 * b + 24.0 * c) / 6.0
        }
        Filter::Lanczos3 if x == 0.0 => 1.0,
        Filter::Lanczos3 if x < 3.0 => {
            3.0 * (PI * x).sin() * (PI * x / 3.0).sin() / (PI * x).powi(2)
        }
        _ => 0.0,
    }
}

/// The weight of an old pixel in a new one that covers the old ones from `left` to `right`.
fn weight(filter: Filter, old: i32, left: f64, right: f64) -> f64 {
    let old = f64::from(old);
    let width = right - left;
    match filter == Filter::Box || (width - 1.0).abs() < 1e-12 {
        true => (right.min(old + 1.0) - left.max(old)).max(0.0),
        false => kernel(filter, (old + 0.5 - (left + right) / 2.0) / width.max(1.0)),
    }
}

fn filters() -> impl Strategy<Value = Filter> {
    prop::sample::select(vec![Filter::Box, Filter::Triangle, Filter::Mitchell, Filter::Lanczos3])
}

/// The sum of a function over pairs of a position and its weight, across and down.
fn weighted(samples: &impl Fn(i32, i32) -> f64, across: &[(i32, f64)], down: &[(i32, f64)]) -> f64 {
    let row = |&(y, weight): &(i32, f64)| {
        weight * across.iter().map(|&(x, weight)| weight * samples(x, y)).sum::<f64>()
    };
    down.iter().map(row).sum()
}

#[test]
fn into_forms_keep_the_memory_and_allocate_nothing_for_a_row() {
    type Into = fn(&Layer, &mut Layer) -> Result<()>;
    let forms: [Into; 12] = [
        |layer, output| layer.resize_into(&Resize::scale(0.7), output),
        |layer, output| layer.convert_colour_into(&ColourConversion::to("srgb".parse()?), output),
        |layer, output| layer.convert_colour_into(&ColourConversion::to("rec709".parse()?), output),
        |layer, output| layer.over_into(layer, &[], output),
        |layer, output| layer.add_into(layer, &[], output),
        |layer, output| layer.cut_into(layer.rect().translated(2, 2), output),
        |layer, output| layer.turn_into(Turn::Clockwise, output),
        |layer, output| layer.repair_into(&Repair::from_neighbours(), output).map(drop),
        |layer, output| layer.clamp_into(0.0..=0.5, &[], output),
        |layer, output| layer.subsample_chroma_into(output),
        |layer, output| {
            layer.remap_envmap_into(EnvironmentMap::Cube, layer.height() / 64, &[], output)
        },
        |layer, output| layer.texture_into(&Texture::new(), output),
    ];
    for (nth, form) in forms.into_iter().enumerate() {
        let counts = [1024, 2046].map(|height| {
            let layer = noisy(Rect::from_size(16, height), &["R", "G", "B", "A", "Z"], 1);
            let layer = labelled(layer, "envmap", EnvironmentMap::LatitudeLongitude);
            let mut output = layer.crop(Rect::from_size(1, 1)).unwrap();
            let addresses = |layer: &Layer| -> Vec<_> {
                layer
                    .channels()
                    .iter()
                    .map(|channel| channel.buffer().as_bytes().as_ptr().addr())
                    .collect()
            };
            Threads::new(1).run(|| {
                form(&layer, &mut output).unwrap();
                let before = addresses(&output);
                let count =
                    allocation_counter::measure(|| form(&layer, &mut output).unwrap()).count_total;
                assert_eq!(addresses(&output), before, "form {nth}");
                assert!(
                    before.iter().all(|address| !addresses(&layer).contains(address)),
                    "form {nth}"
                );
                count
            })
        });
        assert!(counts[1] < counts[0] + 90, "form {nth}: {counts:?}");
    }
}

#[test]
fn a_mistake_leaves_the_output_as_it_was() {
    let mut output = layer("mixed-zip");
    assert_fails(
        layer("scene-zip").resize_into(&Resize::scale(0.0), &mut output),
        ARGUMENT,
        &["above 0"],
    );
    assert_eq!(output, layer("mixed-zip"));
}

#[test]
fn a_deep_part_is_told_to_be_flattened() {
    let deep = Rewrite::from(Image::read(fixture("deep-zips")).unwrap());
    let flat = Rewrite::from(layer("scene-zip"));
    let results = [
        deep.clone().resize(&Resize::scale(0.5)),
        deep.clone().turn(Turn::Half),
        deep.clone().over(&flat, &[]),
        flat.clone().add(&deep, &[]),
        deep.clone().repair(&Repair::from_neighbours()).map(drop),
        deep.clone().clamp(0.0..=1.0, &[]),
        deep.clone().texture(&Texture::new()),
        deep.clone().remap_envmap(EnvironmentMap::Cube, 4, &[]),
        deep.clone().subsample_chroma(),
    ];
    results.into_iter().for_each(|result| assert_fails(result, ARGUMENT, &["deep", "flatten"]));
}
