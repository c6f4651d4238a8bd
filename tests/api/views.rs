//! All pixels of a view at once: iterators, updates, copies and buffers. Each is held to the accessors of single
//! pixels.

use exrkit::*;
use proptest::prelude::*;

use crate::common::*;

/// Wider than a block of the iterators, and higher than a band of the threads.
const WINDOW: Rect = Rect::new(-4, 6, 1100, 150);
const ORDER: [&str; 4] = ["c03", "c00", "c02", "c01"];

/// Channels of all types, of which `c02` may be subsampled.
fn scene(subsampled: bool) -> Layer {
    let mut channels = mixed(5);
    if subsampled {
        channels[2] = channels[2].clone().with_sampling(2, 3);
    }
    numbered(WINDOW, &channels)
}

fn regions() -> impl Strategy<Value = Rect> {
    let any = (0..1100usize, 0..150usize, 1..1100usize, 1..150usize).prop_map(|(x, y, w, h)| {
        Rect::new(WINDOW.x() + x as i32, WINDOW.y() + y as i32, w.min(1100 - x), h.min(150 - y))
    });
    prop_oneof![Just(WINDOW), Just(Rect::new(-3, 7, 1098, 148)), any]
}

fn offsets(rect: Rect) -> impl Iterator<Item = (usize, usize)> {
    (0..rect.height()).flat_map(move |y| (0..rect.width()).map(move |x| (x, y)))
}

fn one_by_one<T: SampleValue + Default, const N: usize>(view: &View) -> Vec<[T; N]> {
    let pixel = |(x, y)| {
        let mut pixel = [T::default(); N];
        view.write_samples_into(x, y, &mut pixel);
        pixel
    };
    offsets(view.rect()).map(pixel).collect()
}

fn view_of(layer: &Layer, rect: Rect) -> View<'_> {
    layer.view().region(rect).unwrap().with_channels(ORDER).unwrap()
}

fn view_mut_of(layer: &mut Layer, rect: Rect) -> ViewMut<'_> {
    layer.view_channels_mut(ORDER).unwrap().region(rect).unwrap()
}

/// The layer with these pixels set one by one.
fn with_pixels(layer: &Layer, rect: Rect, pixels: Vec<[f32; 4]>) -> Layer {
    let mut layer = layer.clone();
    let mut view = view_mut_of(&mut layer, rect);
    offsets(rect).zip(pixels).for_each(|((x, y), pixel)| view.set_samples_at(x, y, &pixel));
    layer
}

/// Layouts for four channels, each with the place of a sample and the length of its buffer.
fn layouts(rect: Rect) -> [(Layout, impl Fn([usize; 3]) -> usize, usize); 6] {
    let (w, h) = (rect.width() as isize, rect.height() as isize);
    let all = [
        (Some(Layout::Interleaved), [4, 4 * w, 1]),
        (Some(Layout::Planar), [1, w, w * h]),
        (None, [5, -(5 * w + 3), 1]),
        (None, [1, 4 * w, w]),
        (None, [h, 1, w * h]),
        (None, [-4, 4 * w, -1]),
    ];
    let describe = |(named, [pixel, row, channel]): (Option<Layout>, [isize; 3])| {
        let reaches = [(w - 1) * pixel, (h - 1) * row, 3 * channel];
        let first: isize = reaches.iter().map(|&reach| (-reach).max(0)).sum();
        let place = move |[x, y, c]: [usize; 3]| {
            (first + x as isize * pixel + y as isize * row + c as isize * channel) as usize
        };
        let length = 1 + reaches.iter().map(|reach| reach.unsigned_abs()).sum::<usize>();
        (named.unwrap_or(Layout::SignedStrides { pixel, row, channel }), place, length)
    };
    all.map(describe)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_iterators_give_every_pixel_once_however_they_are_driven(
        rect in regions(), subsampled: bool, skipped in 0..1200usize,
    ) {
        let layer = scene(subsampled);
        let view = view_of(&layer, rect);
        let expected = one_by_one::<f32, 4>(&view);
        prop_assert!(view.pixels::<f16, 4>()?.eq(one_by_one::<f16, 4>(&view)));
        prop_assert!(view.pixels::<Sample, 4>()?.eq(one_by_one::<Sample, 4>(&view)));

        // Some with `next`, and the rest with `fold`.
        let mut pixels = view.enumerate_pixels::<f32, 4>()?;
        let mut found: Vec<_> = std::iter::from_fn(|| pixels.next()).take(skipped).collect();
        prop_assert_eq!(pixels.len(), rect.area() - found.len());
        pixels.for_each(|pixel| found.push(pixel));
        let placed = offsets(rect).zip(&expected).map(|((x, y), &pixel)| (x, y, pixel));
        prop_assert!(placed.eq(found));

        let listed = Threads::new(3).run(|| view.fold_pixels(Vec::new, Vec::push, Vec::extend))?;
        prop_assert!(expected == listed);
    }

    #[test]
    fn an_update_equals_setting_each_pixel_from_the_old_ones(
        rect in regions(), subsampled: bool, threads in 1..4usize,
    ) {
        let update = |[a, b, c, d]: [f32; 4]| [c + 1.0, c, a, b + d];
        let before = scene(subsampled);
        let new = one_by_one(&view_of(&before, rect)).into_iter().map(update).collect();
        let mut after = before.clone();
        Threads::new(threads).run(|| view_mut_of(&mut after, rect).update_pixels(update))?;
        prop_assert!(after == with_pixels(&before, rect, new));
    }

    #[test]
    fn a_copy_matches_names_converts_types_and_fills_only_its_rectangle(
        rect in regions(), subsampled: [bool; 2], threads in 1..4usize,
    ) {
        // Here c02 has the same type on both sides, and the others differ.
        let source = scene(subsampled[0]).rename([("c00", "c01"), ("c01", "c03"), ("c03", "c00")])?;
        let from = Rect::new(WINDOW.x(), WINDOW.y(), rect.width(), rect.height());
        let before = scene(subsampled[1]);
        let mut after = before.clone();
        let all = source.view().region(from)?;
        Threads::new(threads).run(|| view_mut_of(&mut after, rect).copy_from(&all))?;
        prop_assert!(after == with_pixels(&before, rect, one_by_one(&view_of(&source, from))));
    }

    #[test]
    fn a_view_fills_any_layout_and_a_layer_is_made_from_any(
        rect in regions(), subsampled: bool, threads in 1..4usize,
    ) {
        let layer = scene(subsampled);
        let view = view_of(&layer, rect);
        let pixels = one_by_one::<f32, 4>(&view);
        for (layout, place, length) in layouts(rect) {
            let mut expected = vec![-1f32; length];
            for ((x, y), pixel) in offsets(rect).zip(&pixels) {
                (0..4).for_each(|c| expected[place([x, y, c])] = pixel[c]);
            }
            let mut found = vec![-1f32; length];
            let threads = Threads::new(threads);
            threads.run(|| view.read_into(&mut found, layout))?;
            prop_assert!(found == expected, "{layout:?}");
            let made = threads.run(|| Layer::from_pixels(rect, ORDER, &expected, layout))?;
            prop_assert!(one_by_one::<f32, 4>(&view_of(&made, rect)) == pixels, "{layout:?}");
        }
    }

    #[test]
    fn a_mutable_view_reads_what_a_view_does(rect in regions(), subsampled: bool) {
        let mut layer = scene(subsampled);
        let expected = one_by_one::<Sample, 4>(&view_of(&layer, rect));
        let view = view_mut_of(&mut layer, rect);
        prop_assert_eq!((view.width(), view.height()), (rect.width(), rect.height()));
        prop_assert_eq!(view.channel_names(), ORDER);
        let mut typed = vec![[Sample::default(); 4]; view.width()];
        let mut floats = vec![[0f32; 4]; view.width()];
        for (y, row) in expected.chunks(view.width()).enumerate() {
            view.write_row_into(y, &mut typed);
            view.write_row_into(y, &mut floats);
            prop_assert!(typed == row);
            prop_assert!(row.iter().map(|pixel| pixel.map(f32::from)).eq(floats.iter().copied()));
        }
    }
}

#[test]
fn a_fold_of_floats_has_the_same_bits_on_any_threads() {
    let layer = scene(false);
    let sum = |threads| {
        let add = |sum: &mut f32, pixel: [f32; 5]| *sum += pixel[1].sqrt();
        let fold = || layer.fold_pixels(|| 0.0, add, |sum, band| *sum += band);
        Threads::new(threads).run(fold).unwrap()
    };
    let exact: f64 = values(&layer, "c01").into_iter().map(|value| f64::from(value).sqrt()).sum();
    assert!((f64::from(sum(1)) / exact - 1.0).abs() < 1e-3);
    assert_eq!([sum(2), sum(3), sum(7)], [sum(1); 3]);
}

#[test]
fn ids_that_an_update_passes_through_keep_what_its_type_cannot_hold() {
    let ids = Channel::new("id", 2, 1, vec![0xF000_0001u32, 7]).unwrap();
    let depths = Channel::new("Z", 2, 1, vec![1.0004f32, 3.0]).unwrap();
    let mut layer = Layer::new(Rect::from_size(2, 1), [ids, depths]).unwrap();
    let seven = f16::from_f32(7.0);
    let update = |[id, z]: [f16; 2]| [if id == seven { f16::ONE } else { id }, z.min(f16::ONE)];
    layer.view_channels_mut(["id", "Z"]).unwrap().update_pixels(update).unwrap();
    assert_eq!(layer.plane::<u32>("id").unwrap().row(0), [0xF000_0001, 1]);
    assert_eq!(layer.plane::<f32>("Z").unwrap().row(0), [1.0, 1.0]);
}

#[test]
fn filling_a_channel_never_hides_one_that_the_layer_has() {
    let layer = scene(false);
    let view = layer.view().with_channels(["c00"]).unwrap().fill_channel("c01", 9.0).unwrap();
    assert_eq!(view.pixels::<f32, 2>().unwrap().next(), Some([0, 1].map(|at| number(at, -4, 6))));
}

#[test]
fn wrong_numbers_of_channels_pixels_or_samples_are_errors_that_give_both() {
    let argument = ErrorKind::Argument;
    let before = numbered(Rect::from_size(4, 3), &halves(&["R", "G", "B"]));
    let mut layer = before.clone();
    let both = &["4 samples", "3 channels: B, G, R"];
    assert_fails(layer.pixels::<f32, 4>(), argument, both);
    assert_fails(layer.fold_pixels(|| (), |(), _: [f32; 4]| (), |(), ()| ()), argument, both);
    assert_fails(layer.read_into(&mut [[0f32; 4]; 12], Layout::Planar), argument, &["48", "36"]);
    let from =
        |names: [&str; 2]| Layer::from_pixels(before.rect(), names, &[0f32; 9], Layout::Planar);
    assert_fails(from(["U", "V"]), argument, &["9", "24"]);
    assert_fails(from(["U", "U"]), argument, &["\"U\""]);

    let mut view = layer.view_mut().unwrap();
    assert_fails(view.update_pixels(|pixel: [f32; 4]| pixel), argument, both);
    let small = before.view().region(Rect::from_size(2, 3)).unwrap();
    assert_fails(view.copy_from(&small), argument, &["2 x 3", "4 x 3"]);
    let other = numbered(before.rect(), &halves(&["B", "G"]));
    assert_fails(view.copy_from(&other.view()), argument, &["\"R\"", "view_channels_mut"]);
    assert_eq!(layer, before);
}

#[test]
fn buffers_of_pixels_stand_for_their_samples() {
    let pixels: Vec<[f32; 3]> = (0..12).map(|at| [0, 1, 2].map(|c| number(c, at, 0))).collect();
    let (mut file, mut flat_file) = (Vec::new(), Vec::new());
    write_rgb(&mut file, 4, 3, &pixels).unwrap();
    write_rgb(&mut flat_file, 4, 3, pixels.as_flattened()).unwrap();
    assert!(file == flat_file);

    let reader = Reader::open(file).unwrap();
    let mut read = vec![[0f32; 3]; 12];
    let rgb = reader.part(0).unwrap().channels(["R", "G", "B"]);
    rgb.read_into(&mut read, Layout::Interleaved).unwrap();
    assert_eq!(read, pixels);
    let mut layer = rgb.read_layer().unwrap();
    layer.rgb_mut().unwrap().set_row(2, &pixels[..4]);
    layer.rgb().unwrap().write_row_into(2, &mut read[4..8]);
    assert_eq!(read[4..8], pixels[..4]);
}

#[test]
fn a_view_becomes_the_layer_that_a_selection_reads() {
    let reader = Reader::open(fixture("passes")).unwrap();
    let image = reader.read_image().unwrap();
    let rect = Rect::new(30, 40, 50, 60);
    let names = ["ViewLayer.Normal.Y", "mask", "CryptoObject00.R", "CryptoObject00.G"];
    let selection = reader.part(0).unwrap().region(rect).channels(names).fill_channel("mask", 0.5);
    let view = image.layer(0).unwrap().view().fill_channel("mask", 0.5).unwrap();
    let view = view.fill_channel(names[0], 9.0).unwrap().with_channels(names).unwrap();
    let mut layer = view.region(rect).unwrap().to_layer().unwrap();
    assert_eq!(layer, selection.read_layer().unwrap());
    assert_eq!(layer.header().meaning(names[0]).unwrap().role(), Role::Vector);

    layer.view_mut().unwrap().fill(3.0);
    assert_eq!(image, reader.read_image().unwrap());
    let subsampled = scene(true);
    let odd = subsampled.view().region(Rect::new(1, 6, 2, 3)).unwrap();
    assert_fails(odd.to_layer(), ErrorKind::Argument, &["c02"]);
    let even = Rect::new(2, 9, 4, 6);
    assert_eq!(
        subsampled.view().region(even).unwrap().to_layer().unwrap(),
        subsampled.crop(even).unwrap()
    );
}

#[test]
fn a_plane_outlives_its_view() {
    let layer = scene(false);
    let plane = view_of(&layer, Rect::new(1, 8, 2, 2)).plane::<f32>("c01").unwrap();
    assert_eq!(plane.row(1), [number(1, 1, 9), number(1, 2, 9)]);
    let filled = layer.view().fill_channel("A", 1.0).unwrap();
    assert_fails(filled.plane::<f32>("A"), ErrorKind::Argument, &["to_layer"]);
}
