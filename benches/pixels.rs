//! Each way to reach pixels, and cropping, at 4 and at 20 channels.

use criterion::{BatchSize, Criterion};
use exr::prelude::{ApplyCroppedView, CropWhere, FlatSamplesPixel, Vec2};
use exrkit::{Compression, Layer, Layout, Sample, f16};

use crate::frames::{encode, frame, peer_read};

const SIZE: (usize, usize) = (1920, 1080);

fn sum(values: impl IntoIterator<Item = f32>) -> u32 {
    values.into_iter().fold(0, |sum, value| sum.wrapping_add(value.to_bits()))
}

fn each_row(row: impl FnMut(usize) -> u32) -> u32 {
    (0..SIZE.1).map(row).fold(0, u32::wrapping_add)
}

fn each_pixel(mut pixel: impl FnMut(usize, usize) -> u32) -> u32 {
    each_row(|y| (0..SIZE.0).map(|x| pixel(x, y)).fold(0, u32::wrapping_add))
}

/// The calls that take all pixels at once.
fn whole_views<const N: usize>(criterion: &mut Criterion) {
    let layer = frame(SIZE, N, 0.0, true);
    let names: Vec<_> = layer.channels().iter().map(|channel| channel.name()).collect();
    let add = |total: &mut u32, more: u32| *total = total.wrapping_add(more);
    let mut group = criterion.benchmark_group(format!("pixels/{N}"));
    let mut time = |name: &str, job: &mut dyn FnMut() -> u32| {
        group.bench_function(name, |bencher| bencher.iter(&mut *job));
    };
    time("pixels, folded", &mut || {
        layer.pixels::<f32, N>().unwrap().map(sum).fold(0, u32::wrapping_add)
    });
    time("pixels, in a for loop", &mut || {
        let mut total = 0;
        for pixel in layer.pixels::<f32, N>().unwrap() {
            add(&mut total, sum(pixel));
        }
        total
    });
    time("enumerate_pixels", &mut || {
        let pixels = layer.enumerate_pixels::<f32, N>().unwrap();
        pixels.map(|(x, y, pixel)| sum(pixel) ^ (x + y) as u32).fold(0, u32::wrapping_add)
    });
    time("fold_pixels", &mut || {
        layer.fold_pixels(|| 0, |total, pixel: [f32; N]| add(total, sum(pixel)), add).unwrap()
    });

    let mut buffer = vec![[0f32; N]; layer.rect().area()];
    group.bench_function("read_into", |bencher| {
        bencher.iter(|| layer.read_into(&mut buffer, Layout::Interleaved).unwrap())
    });
    group.bench_function("from_pixels", |bencher| {
        bencher.iter(|| Layer::from_pixels(layer.rect(), &names, &buffer, Layout::Interleaved))
    });
    let mut copy = layer.clone();
    let mut view = copy.view_mut().unwrap();
    group.bench_function("update_pixels", |bencher| {
        bencher.iter(|| view.update_pixels(|pixel: [f32; N]| pixel.map(|value| 1.0 - value)))
    });
    group.bench_function("copy_from", |bencher| bencher.iter(|| view.copy_from(&layer.view())));
}

pub fn bench(criterion: &mut Criterion) {
    whole_views::<4>(criterion);
    whole_views::<20>(criterion);
    for channels in [4, 20] {
        let ours = frame(SIZE, channels, 0.0, true);
        let theirs = peer_read(&encode(&ours, Compression::None)).unwrap().layer_data.remove(0);
        let (mut pixel, mut row) = (vec![0f32; channels], vec![0f32; channels * SIZE.0]);
        let mut group = criterion.benchmark_group(format!("pixels/{channels}"));
        let mut time = |name: &str, job: &mut dyn FnMut() -> u32| {
            group.bench_function(name, |bencher| bencher.iter(&mut *job));
        };
        time("exr sample_vec_at", &mut || {
            each_pixel(|x, y| sum(theirs.sample_vec_at(Vec2(x, y)).iter().map(|s| s.to_f32())))
        });
        time("exr samples_at", &mut || {
            each_pixel(|x, y| sum(theirs.samples_at(Vec2(x, y)).map(|s| s.to_f32())))
        });
        time("sample_vec_at", &mut || {
            each_pixel(|x, y| sum(ours.sample_vec_at(x, y).iter().map(|s| s.to_f32())))
        });
        time("samples_at", &mut || {
            each_pixel(|x, y| sum(ours.samples_at(x, y).map(Sample::to_f32)))
        });
        time("get", &mut || {
            each_pixel(|x, y| ours.get(x, y).map_or(0, |samples| sum(samples.map(Sample::to_f32))))
        });
        time("write_samples_into", &mut || {
            each_pixel(|x, y| {
                ours.write_samples_into(x, y, &mut pixel);
                sum(pixel.iter().copied())
            })
        });
        time("write_row_into", &mut || {
            each_row(|y| {
                ours.write_row_into(y, &mut row);
                sum(row.iter().copied())
            })
        });
        time("planes", &mut || {
            let rows =
                ours.channels().iter().flat_map(|channel| channel.plane::<f16>().unwrap().rows());
            rows.flatten().fold(0, |sum, value| sum.wrapping_add(value.to_bits().into()))
        });
        let mut copy = ours.clone();
        let mut view = copy.view_mut().unwrap();
        group.bench_function("set_row", |bencher| {
            bencher.iter(|| (0..SIZE.1).for_each(|y| view.set_row(y, &row)))
        });
        group.finish();

        let mut group = criterion.benchmark_group(format!("crop/{channels}"));
        group.bench_function("exr", |bencher| {
            let crop = |layer: exr::prelude::Layer<
                exr::prelude::AnyChannels<exr::prelude::FlatSamples>,
            >| {
                layer
                    .crop_where(|pixel: FlatSamplesPixel| pixel[0].is_zero())
                    .or_crop_to_1x1_if_empty()
                    .reallocate_cropped()
            };
            bencher.iter_batched(|| theirs.clone(), crop, BatchSize::PerIteration);
        });
        let bounds = || ours.nonzero_bounds(&["A"]).unwrap().unwrap();
        group.bench_function("by closure", |bencher| {
            bencher.iter(|| {
                ours.crop(ours.bounds_where(|pixel| pixel[0].to_f32() != 0.0).unwrap()).unwrap()
            });
        });
        group.bench_function("by alpha", |bencher| bencher.iter(|| ours.crop(bounds()).unwrap()));
        let rect = bounds();
        group.bench_function("crop_into", |bencher| {
            bencher.iter(|| ours.crop_into(rect, &mut copy).unwrap())
        });
    }
}
