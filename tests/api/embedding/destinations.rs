//! Several buffers in one pass, and strides in any order and direction.

use std::ops::ControlFlow;
use std::sync::Arc;

use proptest::prelude::*;

use super::*;

/// Memory for samples with the axes x, y and channel nested in some order, each with a gap and a direction.
#[derive(Clone, Debug)]
struct Arrangement {
    order: Vec<usize>,
    gaps: [usize; 3],
    reversed: [bool; 3],
}

fn arrangements() -> impl Strategy<Value = Arrangement> {
    (Just(vec![0, 1, 2]).prop_shuffle(), [0..2usize, 0..3, 0..2], any::<[bool; 3]>())
        .prop_map(|(order, gaps, reversed)| Arrangement { order, gaps, reversed })
}

impl Arrangement {
    /// Puts interleaved samples in their places, one by one, with `gap` between them.
    fn apply<T: Copy>(&self, interleaved: &[T], counts: [usize; 3], gap: T) -> (Vec<T>, Layout) {
        let (mut strides, mut length) = ([0; 3], 1);
        for &axis in &self.order {
            strides[axis] = length + self.gaps[axis];
            length = strides[axis] * counts[axis];
        }
        let mut memory = vec![gap; length];
        for (at, &sample) in interleaved.iter().enumerate() {
            let index = [at / counts[2] % counts[0], at / counts[2] / counts[0], at % counts[2]];
            let step = |axis: usize| {
                if self.reversed[axis] { counts[axis] - 1 - index[axis] } else { index[axis] }
            };
            memory[(0..3).map(|axis| step(axis) * strides[axis]).sum::<usize>()] = sample;
        }
        let [pixel, row, channel] =
            [0, 1, 2].map(|axis| strides[axis] as isize * if self.reversed[axis] { -1 } else { 1 });
        (memory, Layout::SignedStrides { pixel, row, channel })
    }

    /// Checks a read with these strides against an interleaved one.
    fn check<T: Scalar + Default>(
        &self,
        counts: [usize; 3],
        gap: T,
        read: impl Fn(&mut [T], Layout) -> Result<()>,
    ) {
        let mut interleaved = vec![T::default(); counts.iter().product()];
        read(&mut interleaved, Layout::Interleaved).unwrap();
        let (expected, layout) = self.apply(&interleaved, counts, gap);
        let mut found = vec![gap; expected.len()];
        read(&mut found, layout).unwrap();
        assert!(
            bytemuck::cast_slice::<T, u8>(&found) == bytemuck::cast_slice::<T, u8>(&expected),
            "{layout:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(400))]
    #[test]
    fn strides_in_any_order_and_direction_hold_the_same_samples(
        name in prop::sample::select(vec!["scene-zip", "scene-zips", "mixed-piz", "decreasing", "mip-up", "luminance-chroma", "deep-zips"]),
        (x, y, width, height) in (-12..40, -8..40, prop_oneof![1..3usize, 1..80usize, Just(256)], prop_oneof![1..3usize, 1..70usize]),
        (arrangement, count, budget) in (arrangements(), 1..4usize, prop::sample::select(vec![1, 1 << 25])),
    ) {
        let reader = Reader::open_with(fixture(name), &ReadOptions::new().bytes_in_flight(budget)).unwrap();
        let region = Rect::new(x, y, width, height);
        arrangement.check([width, height, 4], -1f32, |buffer, layout| reader.picture().region(region).read_into(buffer, layout));
        let header = &reader.headers()[0];
        if !header.is_deep() {
            let names = header.channels().iter().map(ChannelInfo::name).cycle().take(count);
            let selection = reader.part(0).unwrap().region(region).channels(names).fill(3.0);
            arrangement.check([width, height, count], f16::NEG_ONE, |buffer, layout| selection.read_into(buffer, layout));
        }
    }

    #[test]
    fn buffers_of_different_types_with_any_strides_make_the_same_file(
        (colour, ids) in (arrangements(), arrangements()),
        (cells, height, subsampled, tiled) in (1..12usize, 1..40usize, any::<bool>(), any::<bool>()),
    ) {
        let (window, mut channels) = (Rect::new(-6, 2, 3 * cells, height), mixed(4));
        if subsampled {
            channels[2] = channels[2].clone().with_sampling(3, 1);
        }
        let mut whole = numbered(window, &channels);
        whole.header_mut().set_tiles((tiled && !subsampled).then(|| Tiles::new(7, 9))).unwrap();
        let samples = |channels: Range<usize>| (0..window.area()).flat_map(move |at| {
            channels.clone().map(move |channel| number(channel, (at % (3 * cells)) as i32 - 6, (at / (3 * cells)) as i32 + 2))
        });
        let (floats, of_floats) = colour.apply(&samples(0..3).collect::<Vec<_>>(), [3 * cells, height, 3], f32::NAN);
        let (integers, of_integers) = ids.apply(&samples(3..4).map(|id| id as u32).collect::<Vec<_>>(), [3 * cells, height, 1], 0);
        let mut file = Vec::new();
        let mut writer = Writer::create(&mut file, [whole.header().clone()]).unwrap();
        let buffers = [ChannelData::new(["c03"], &integers, of_integers), ChannelData::new(["c00", "c01", "c02"], &floats, of_floats)];
        writer.write_channels(window, buffers).unwrap();
        writer.finish().unwrap();
        prop_assert!(file == encode(whole));
    }
}

#[test]
fn a_large_column_major_array_is_filled_by_several_threads() {
    let file = encode(picture(700, 500, Compression::Zip, None));
    let reader = Reader::open_with(file, &ReadOptions::new().threads(3)).unwrap();
    let mut array = vec![0f32; 700 * 500 * 4];
    let layout = Layout::Strided { pixel: 500, row: 1, channel: 700 * 500 };
    reader.part(0).unwrap().read_into(&mut array, layout).unwrap();
    let expected =
        (0..4).flat_map(|c| (0..700).flat_map(move |x| (0..500).map(move |y| number(c, x, y))));
    assert!(array.into_iter().eq(expected));
}

#[test]
fn buffers_of_their_own_types_and_layouts_are_filled_in_one_pass_over_each_part() {
    let mut parts =
        [picture(300, 200, Compression::Zip, None), picture(40, 30, Compression::Piz, None)];
    parts[1].header_mut().set_display_window(Rect::from_size(300, 200)).unwrap();
    let source = Logged::new(encode(Image::from_iter(parts)), false);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let reader = source.open(&ReadOptions::new().progress(move |fraction| {
        record.lock().unwrap().push(fraction);
        ControlFlow::Continue(())
    }));
    let part = |index, names: &[&str]| reader.part(index).unwrap().channels(names);
    let stored = [0, 1].map(|index| total(&part(index, &[]).byte_ranges().unwrap()));
    source.take();

    let (mut colour, mut depth) = (vec![f16::ZERO; 300 * 200 * 2], vec![0f32; 300 * 200]);
    let (mut ids, mut other) = (vec![0u32; 300 * 200], vec![0f32; 40 * 30]);
    let destinations = [
        Destination::new(part(0, &["c02", "c00"]), &mut colour, Layout::Interleaved),
        Destination::new(part(1, &["c00"]), &mut other, Layout::Planar),
        Destination::new(part(0, &["c01"]), &mut depth, Layout::Planar),
        Destination::new(
            part(0, &["c03"]),
            &mut ids,
            Layout::Strided { pixel: 200, row: -1, channel: 0 },
        ),
    ];
    reader.read_into(destinations).unwrap();
    assert_eq!(total(&source.take().0), stored[0] + stored[1]);
    let seen = seen.lock().unwrap();
    assert!(seen.is_sorted() && seen[0] < 1.0 && seen.last() == Some(&1.0), "{seen:?}");
    for (x, y) in (0..200).flat_map(|y| (0..300).map(move |x| (x, y))) {
        let at = (y * 300 + x) as usize;
        let id = ids[(x * 200 + 199 - y) as usize];
        let found = [colour[2 * at + 1].to_f32(), depth[at], colour[2 * at].to_f32(), id as f32];
        assert_eq!(found, [0, 1, 2, 3].map(|channel| number(channel, x, y)));
    }
    assert_eq!(other.last(), Some(&number(0, 39, 29)));
}

#[test]
fn a_mistake_in_one_destination_is_named_before_any_is_touched() {
    let [reader, other] = ["scene-zip"; 2].map(|name| Reader::open(fixture(name)).unwrap());
    let red = reader.part(0).unwrap().channels(["R"]);
    let overlapping = Layout::SignedStrides { pixel: -63, row: 1, channel: 0 };
    for (selection, layout, words) in [
        (red.clone().channels(["Q"]), Layout::Planar, "no channel \"Q\""),
        (red.clone().channels(["R", "G"]), Layout::Planar, "need 12288"),
        (red.clone(), overlapping, "overlap"),
        (other.part(0).unwrap(), Layout::Planar, "another reader"),
    ] {
        let [mut good, mut bad] = [[-1f32; 96 * 64]; 2];
        let destinations = [
            Destination::new(red.clone(), &mut good, Layout::Planar),
            Destination::new(selection, &mut bad, layout),
        ];
        assert_fails(
            reader.read_into(destinations),
            ErrorKind::Argument,
            &["destination 1", words],
        );
        assert!(good.iter().all(|&sample| sample == -1.0));
    }
}
