//! Who owns memory, and what allocates. The allocator counts on each thread apart.

use std::hint::black_box;

use allocation_counter::{AllocationInfo, measure};
use exrkit::*;

use crate::common::*;

/// What a job allocates when it runs a second time, on one thread.
fn steady(mut job: impl FnMut() + Send) -> AllocationInfo {
    with_threads(1, || {
        job();
        measure(job)
    })
}

fn address(channel: &Channel) -> *const u8 {
    channel.buffer().as_bytes().as_ptr()
}

/// Pages that the system refuses to write.
fn mapped(bytes: &[u8]) -> Bytes {
    let mut pages = memmap2::MmapMut::map_anon(bytes.len()).unwrap();
    pages.copy_from_slice(bytes);
    Bytes::from_owner(pages.make_read_only().unwrap())
}

fn uncompressed(window: Rect, channels: &[ChannelInfo], comment: &str) -> (Layer, Vec<u8>) {
    let mut layer = numbered(window, channels);
    layer.header_mut().set_compression(Compression::None).unwrap();
    layer.header_mut().set("comments", comment).unwrap();
    (layer.clone(), encode(layer))
}

#[test]
fn pixel_access_allocates_nothing_at_4_or_40_channels() {
    for count in [4, 40] {
        let mut layer = numbered(Rect::from_size(300, 4), &mixed(count));
        let (copy, mut row, mut typed) =
            (layer.clone(), vec![0f32; 300 * count], vec![Sample::default(); 300 * count]);
        let view = copy
            .view()
            .region(Rect::new(0, 1, 300, 2))
            .unwrap()
            .with_channels(names(copy.channels()).iter().rev())
            .unwrap();
        let mut writable = layer.view_mut().unwrap();
        let found = steady(|| {
            black_box((
                copy.samples_at(1, 1).next_back(),
                view.samples_at(1, 1).next_back(),
                copy.get(2, 2).map(|mut samples| samples.next()),
            ));
            copy.write_samples_into(1, 1, &mut row[..count]);
            view.write_samples_into(1, 1, &mut typed[..count]);
            copy.write_row_into(1, &mut row);
            view.rows().for_each(|line| line.write_into(&mut typed));
            black_box((
                copy.plane::<f32>("c01").unwrap().rows().next_back(),
                view.rows().next_back().unwrap().as_slice::<u32>("c03").unwrap(),
            ));
            writable.set_row(0, &row);
            writable.set_samples_at(0, 0, &typed[..count]);
            writable.plane_mut::<f32>("c01").unwrap().row_mut(0).fill(1.0);
        });
        assert_eq!(found.count_total, 0);
        assert_eq!(
            steady(|| drop(black_box(copy.sample_vec_at(0, 0)))).count_total,
            u64::from(count > 8)
        );
    }
}

#[test]
fn calls_on_all_pixels_allocate_a_few_times_and_never_for_a_row() {
    // With 100 pixels to a row, a fold has one band and then four.
    for (height, bands) in [(10, 1), (2600, 4)] {
        let layer = numbered(Rect::from_size(100, height), &mixed(4));
        let mut copy = layer.crop(layer.rect()).unwrap();
        let mut target = copy.view_mut().unwrap();
        let mut buffer = vec![[0f32; 4]; layer.rect().area()];
        let fold = || layer.fold_pixels(|| 0.0, |sum, [a, ..]: [f32; 4]| *sum += a, |_, _| ());
        let found = [
            steady(|| assert!(layer.pixels::<f32, 4>().unwrap().last().is_some())),
            steady(|| assert!(layer.enumerate_pixels::<f32, 4>().unwrap().last().is_some())),
            steady(|| assert!(fold().unwrap() > 0.0)),
            steady(|| target.update_pixels(|pixel: [f32; 4]| pixel).unwrap()),
            steady(|| target.copy_from(&layer.view()).unwrap()),
            steady(|| layer.read_into(&mut buffer, Layout::Interleaved).unwrap()),
            steady(|| target.write_row_into(0, &mut buffer[..100])),
        ];
        assert_eq!(found.map(|info| info.count_total), [1, 1, bands, 3, 3, 2, 0]);
        assert!(found.iter().all(|info| info.bytes_max < 10_000), "{found:?}");
    }
}

#[test]
fn into_forms_allocate_nothing_when_the_output_fits() {
    let layer = numbered(Rect::from_size(300, 200), &mixed(6));
    let mut output = layer.crop(layer.rect()).unwrap();
    let found = steady(|| {
        layer.crop_into(Rect::new(3, 4, 20, 30), &mut output).unwrap();
        layer.reframe_into(Rect::new(-50, 9, 290, 200), &mut output).unwrap();
    });
    assert_eq!(found.count_total, 0);
    assert_eq!(steady(|| layer.convert_into(SampleType::F32, &mut output).unwrap()).count_total, 0);
}

#[test]
fn select_rename_shuffle_clone_reinterpret_and_mapping_copy_no_pixel() {
    let (layer, file) = uncompressed(Rect::from_size(2048, 64), &mixed(4), "");
    let (file, shuffle) = (mapped(&file), "R=c01,G=c01,A=1".parse().unwrap());
    let found = steady(|| {
        let _ = black_box((
            layer.select(["c0?"]).unwrap(),
            layer.rename([("c00", "z")]).unwrap(),
            layer.shuffle(&shuffle).unwrap(),
        ));
        let _ = black_box((
            layer.clone(),
            layer.split_groups(),
            layer.rgba().unwrap().to_layer().unwrap(),
            layer.channels()[1].reinterpret(SampleType::U32).unwrap(),
        ));
        assert!(Image::read(file.clone()).unwrap().layer(0).unwrap().is_zero_copy());
    });
    assert!(found.bytes_total < 2048 * 64 / 2, "{found:?}");
}

#[test]
fn in_steady_state_a_chunk_costs_no_allocation() {
    for codec in codecs() {
        let counts = [256, 1024].map(|height| {
            let mut layer = numbered(Rect::from_size(64, height), &halves(&["R", "G", "B"]));
            layer.header_mut().set_compression(codec).unwrap();
            layer.header_mut().set_tiles(Some(Tiles::new(32, 32))).unwrap();
            let (file, options, mut buffer) = (
                encode(layer),
                ReadOptions::new().scratch(Scratch::new()),
                vec![0f32; 64 * height * 3],
            );
            let read = || {
                Reader::open_with(&file, &options)?
                    .part(0)?
                    .read_into(&mut buffer, Layout::Interleaved)
            };
            let mut read = read;
            steady(|| read().unwrap()).count_total
        });
        assert_eq!(counts[0], counts[1], "{codec}");
    }
}

#[test]
fn streaming_needs_no_more_memory_for_a_taller_image() {
    let peaks = [512, 4096].map(|height| {
        let folder = tempfile::tempdir().unwrap();
        let (from, to) = (folder.path().join("from.exr"), folder.path().join("to.exr"));
        write_rgb_from_fn(&from, 256, height, |x, y| [number(0, x as i32, y as i32); 3]).unwrap();
        let options = ReadOptions::new().bytes_in_flight(1 << 20);
        let crop = || {
            let reader = Reader::open_with(&from, &options).unwrap();
            let mut rewrite = Rewrite::new(&reader);
            rewrite.auto_crop(&[], CropWindow::Shared).unwrap();
            rewrite.set_compression(Compression::None, None).unwrap();
            rewrite.write(&to).unwrap();
        };
        let convert = || {
            Reader::open_with(Source::stream(std::fs::File::open(&to).unwrap()), &options)
                .unwrap()
                .check()
                .unwrap()
        };
        [steady(crop).bytes_max, steady(convert).bytes_max]
    });
    assert!((0..2).all(|job| peaks[1][job] < peaks[0][job] + 200_000), "{peaks:?}");
}

#[test]
fn read_only_memory_is_viewed_in_place_whatever_the_length_of_the_header() {
    for comment in ["", "a", "ab", "abc"] {
        let (layer, file) = uncompressed(Rect::new(-3, 2, 10, 5), &mixed(4), comment);
        let pages = mapped(&file);
        let image = Image::read(pages.clone()).unwrap();
        let read = image.layer(0).unwrap();
        assert!(
            read.is_zero_copy()
                && pages
                    .as_ptr_range()
                    .contains(&read.plane::<f32>("c01").unwrap().row(4).as_ptr().cast())
        );
        assert_eq!((read, pixel(read, 9, 4)), (&layer, pixel(&layer, 9, 4)));
        assert!(encode(image) == file);
    }
}

#[test]
fn read_only_memory_is_copied_if_it_is_misaligned_or_uneven() {
    let (layer, file) = uncompressed(Rect::from_size(10, 5), &mixed(4), "");
    let shifted = Image::read(mapped(&[&[0], &file[..]].concat()).slice(1..)).unwrap();
    assert!(!shifted.layer(0).unwrap().is_zero_copy() && *shifted.layer(0).unwrap() == layer);
    let backwards = Image::read(mapped(
        &crate::raw::RawFile { backwards: true, ..crate::raw::RawFile::new() }.build(),
    ))
    .unwrap();
    assert!(
        !backwards.layer(0).unwrap().is_zero_copy()
            && image_bytes(&backwards) == crate::raw::RawFile::samples()
    );
}

#[test]
fn read_only_memory_is_cast_without_a_copy_and_a_write_copies_one_channel() {
    let (original, file) = uncompressed(Rect::from_size(10, 5), &mixed(4), "");
    let buffer = Buffer::from(mapped(&file));
    assert_eq!(buffer.as_slice::<u32>().unwrap().as_ptr().cast(), buffer.as_bytes().as_ptr());
    assert_eq!(buffer.try_into_vec::<u32>().unwrap_err().as_bytes(), file);

    let image = Image::read(mapped(&file)).unwrap();
    let mut layer = image.layer(0).unwrap().clone();
    layer.plane_mut::<f32>("c01").unwrap()[(0, 0)] = -1.0;
    assert!(
        layer
            .channels()
            .iter()
            .map(|channel| channel.buffer().is_read_only())
            .eq([true, false, true, true])
    );
    assert_eq!(layer.channels()[1].buffer().as_bytes().len(), 10 * 5 * 4);
    assert_eq!((pixel(&layer, 0, 0)[1], pixel(&layer, 1, 4)), (-1.0, pixel(&original, 1, 4)));
    assert_eq!(*image.layer(0).unwrap(), original);
}

#[test]
fn a_vec_goes_in_and_out_without_a_copy_unless_it_is_shared() {
    let samples = vec![1f32, 2.0, 3.0, 4.0];
    let start = samples.as_ptr();
    let channel = Channel::new("Z", 2, 2, samples).unwrap();
    let shared = channel.clone().try_into_vec::<f32>().unwrap_err();
    assert_eq!(address(&shared), start.cast());
    let copy = shared.into_vec::<f32>().unwrap();
    assert!(copy == [1.0, 2.0, 3.0, 4.0] && copy.as_ptr() != start);
    let channel = channel.try_into_vec::<u32>().unwrap_err();
    let same = channel.try_into_vec::<f32>().unwrap();
    assert_eq!(same.as_ptr(), start);

    let red = Image::read(fixture("scene-zip")).unwrap().into_parts().pop().unwrap();
    let Part::Flat(red) = red else { panic!() };
    assert_eq!(red.into_channels().pop().unwrap().try_into_vec::<f16>().unwrap().len(), 96 * 64);
}

#[test]
fn late_planes_of_a_wide_layer_are_whole_by_every_route_though_they_start_further_on() {
    let (width, height) = (320, 256);
    let samples =
        |index: usize| (0..width * height).map(move |at| ((at + 7 * index) % 2039) as f32);
    let channels = (0..12).map(|index| {
        let channel = Channel::new(format!("{index:02}"), width, height, samples(index).collect());
        channel.unwrap().convert([SampleType::F16, SampleType::F32][index % 2]).unwrap()
    });
    let original = Layer::new(Rect::from_size(width, height), channels).unwrap();
    let mut file = Vec::new();
    Image::from(original.clone()).write(&mut file).unwrap();
    let read = || Image::read(&file[..]).unwrap().layer(0).unwrap().clone();
    let mut reused = read();
    original.crop_into(original.rect(), &mut reused).unwrap();

    for layer in [read(), with_threads(1, read), original.crop(original.rect()).unwrap(), reused] {
        for (x, y) in [(0, 0), (17, 100), (width - 1, height - 1)] {
            assert_eq!(pixel(&layer, x, y), pixel(&original, x, y));
        }
        for (index, channel) in layer.into_channels().into_iter().enumerate() {
            let (start, size) = (address(&channel).addr(), channel.sample_type().size());
            assert_eq!(channel.buffer().as_bytes().len(), width * height * size);
            let (given, values): (usize, Vec<f32>) = match channel.try_into_vec::<f16>() {
                Ok(halves) => (halves.as_ptr().addr(), halves.iter().map(|v| v.to_f32()).collect()),
                Err(channel) => {
                    let floats = channel.try_into_vec::<f32>().unwrap();
                    (floats.as_ptr().addr(), floats)
                }
            };
            assert!(values.into_iter().eq(samples(index)), "channel {index}");
            let expected = if index < 8 { 0..1 } else { 64..4096 };
            assert!(expected.contains(&(start - given)), "channel {index}");
        }
    }
}

#[test]
fn the_type_belongs_to_the_channel_so_two_can_share_a_buffer() {
    let ids = Channel::new("id", 2, 1, vec![1f32, -2.0]).unwrap();
    let bits = ids.reinterpret(SampleType::U32).unwrap().with_name("bits");
    assert_eq!(address(&ids), address(&bits));
    let layer = Layer::new(Rect::from_size(2, 1), [ids, bits]).unwrap();
    assert_eq!(layer.sample_vec_at(1, 0)[..], [Sample::U32(0xC000_0000), Sample::F32(-2.0)]);

    let pixels = Buffer::from(vec![[f16::ONE, f16::ZERO, f16::NEG_ONE, f16::MAX]; 2]);
    let plane = Plane::new(pixels.as_slice::<f16>().unwrap(), 8, 1).unwrap();
    assert_eq!(plane.reinterpret::<u16>().unwrap().row(0)[..4], [0x3C00, 0, 0xBC00, 0x7BFF]);
    assert_eq!(plane.reinterpret::<[f16; 4]>().unwrap()[(1, 0)][3], f16::MAX);
    let halves =
        Channel::from_buffer(halves(&["h"]).remove(0), 2, 1, vec![0xBC00_3C00u32].into(), 0, 4)
            .unwrap();
    assert_eq!(pixel(&Layer::new(Rect::from_size(2, 1), [halves]).unwrap(), 1, 0), [-1.0]);
}

#[test]
fn the_type_belongs_to_the_channel_so_reused_memory_takes_the_outputs_type() {
    let mut output = numbered(Rect::from_size(8, 8), &[ChannelInfo::new("x", SampleType::U32)]);
    let (start, source) =
        (address(&output.channels()[0]), numbered(Rect::from_size(8, 8), &halves(&["Y"])));
    for sample_type in [SampleType::F32, SampleType::F16] {
        source.convert_into(sample_type, &mut output).unwrap();
        assert_eq!(
            (address(&output.channels()[0]), output.channels()[0].sample_type()),
            (start, sample_type)
        );
        assert_eq!(
            (pixel(&output, 7, 7), &output),
            (pixel(&source, 7, 7), &source.convert(sample_type).unwrap())
        );
    }
}

#[test]
fn the_type_belongs_to_the_channel_so_a_size_that_does_not_fit_fails_at_once() {
    let (half, argument) =
        (Channel::new("h", 3, 1, vec![f16::ONE; 3]).unwrap(), ErrorKind::Argument);
    assert_fails(half.reinterpret(SampleType::F32), argument, &["2-byte", "4-byte"]);
    assert_fails(half.buffer().as_slice::<f32>(), argument, &["6 bytes", "4-byte"]);
    assert_fails(
        half.plane::<f16>().unwrap().reinterpret::<[f16; 2]>(),
        argument,
        &["6 bytes", "4-byte"],
    );
    assert_fails(
        Channel::from_buffer(half.info().clone(), 2, 2, half.buffer().clone(), 0, 4),
        argument,
        &["8 bytes", "has 6"],
    );
    assert_fails(
        Channel::from_buffer(half.info().clone(), 1, 1, half.buffer().clone(), 1, 2),
        argument,
        &["aligned"],
    );
}

#[test]
fn an_empty_channel_has_planes_wherever_it_starts() {
    let (info, buffer) = (ChannelInfo::new("Z", SampleType::F32), Buffer::from(vec![0u16; 4]));
    let mut channel = Channel::from_buffer(info, 0, 0, buffer, 1, 0).unwrap();
    assert_eq!(channel.plane_mut::<f32>().unwrap().width(), 0);
}
