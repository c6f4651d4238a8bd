//! Reading into the caller's memory, parts of a file, and mapped files.

use std::cell::LazyCell;

use criterion::Criterion;
use exr::prelude::{ReadChannels, ReadLayers};
use exrkit::{Bytes, Compression, Image, Layer, Layout, ReadOptions, Reader, Rect, Scratch, Tiles};
use tempfile::NamedTempFile;

use crate::frames::{encode, frame, parallel};

const HD: (usize, usize) = (1920, 1080);
const UHD: (usize, usize) = (3840, 2160);

fn on_disk(layer: &Layer, compression: Compression) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, encode(layer, compression)).unwrap();
    file
}

fn rgba(criterion: &mut Criterion, codec: Compression) {
    let (mut group, file) = (
        criterion.benchmark_group(format!("rgba/{codec}")),
        LazyCell::new(|| on_disk(&frame(HD, 4, 0.05, false), codec)),
    );
    let (options, mut texture) =
        (ReadOptions::new().scratch(Scratch::new()), vec![0f32; HD.0 * HD.1 * 4]);
    group.bench_function("exrkit", |bencher| {
        bencher.iter(|| {
            Reader::open_with(file.path(), &options)
                .unwrap()
                .picture()
                .read_into(&mut texture, Layout::Interleaved)
                .unwrap()
        });
    });
    // The peer gets its buffer back each time too.
    let spare = std::cell::Cell::new(vec![[0f32; 4]; HD.0 * HD.1]);
    group.bench_function("exr", |bencher| {
        bencher.iter(|| {
            let reader =
                exr::prelude::read().no_deep_data().largest_resolution_level().rgba_channels(
                    |_, _| spare.take(),
                    |pixels: &mut Vec<[f32; 4]>, at, pixel: (f32, f32, f32, f32)| {
                        pixels[at.y() * HD.0 + at.x()] = pixel.into()
                    },
                );
            let reader = reader.first_valid_layer().all_attributes();
            let image = if parallel() { reader } else { reader.non_parallel() }
                .from_file(file.path())
                .unwrap();
            spare.set(image.layer_data.channel_data.pixels);
        });
    });
}

/// Frame after frame under the system's allocator, with and without reuse, and transposed. New images get
/// fresh pages, as a first frame does.
fn sequence(criterion: &mut Criterion) {
    let file = LazyCell::new(|| on_disk(&frame(HD, 4, 0.05, false), Compression::Zip));
    let options = ReadOptions::new().scratch(Scratch::new());
    let open = || Reader::open_with(file.path(), &options).unwrap();
    criterion.bench_function("sequence/new images", |bencher| {
        bencher.iter(|| Image::read(file.path()).unwrap())
    });
    criterion.bench_function("sequence/one image", |bencher| {
        let mut image = Image::default();
        bencher.iter(|| open().read_image_into(&mut image).unwrap());
    });
    criterion.bench_function("sequence/column-major", |bencher| {
        let mut array = vec![0f32; HD.0 * HD.1 * 4];
        let layout = Layout::Strided { pixel: HD.1, row: 1, channel: HD.0 * HD.1 };
        bencher.iter(|| open().picture().read_into(&mut array, layout).unwrap());
    });
}

fn few_channels(criterion: &mut Criterion, codec: Compression) {
    let mut group = criterion.benchmark_group(format!("channels/{codec}"));
    let file = LazyCell::new(|| on_disk(&frame(HD, 40, 0.05, true), codec));
    group.bench_function("all 40", |bencher| bencher.iter(|| Image::read(file.path()).unwrap()));
    let choices = [
        ("the first 4", ["R", "G", "B", "A"]),
        ("4 all over", ["R", "pass3.G", "pass6.B", "pass9.A"]),
    ];
    for (name, channels) in choices {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let reader = Reader::open(file.path()).unwrap();
                reader.part(0).unwrap().channels(channels).read_layer().unwrap()
            });
        });
    }
}

pub fn bench(criterion: &mut Criterion) {
    rgba(criterion, Compression::Zip);
    rgba(criterion, Compression::Piz);
    sequence(criterion);
    for codec in [
        Compression::None,
        Compression::Zip,
        Compression::Piz,
        Compression::Dwaa,
        Compression::Zstd,
    ] {
        few_channels(criterion, codec);
    }

    let tiled = LazyCell::new(|| {
        let mut layer = frame(UHD, 4, 0.05, false);
        layer.header_mut().set_tiles(Some(Tiles::new(64, 64))).unwrap();
        on_disk(&layer, Compression::Zip)
    });
    criterion.bench_function("region/whole 4K", |bencher| {
        bencher.iter(|| Image::read(tiled.path()).unwrap())
    });
    criterion.bench_function("region/256 square", |bencher| {
        bencher.iter(|| {
            Reader::open(tiled.path())
                .unwrap()
                .part(0)
                .unwrap()
                .region(Rect::new(1000, 1000, 256, 256))
                .read_layer()
                .unwrap()
        });
    });

    let plain = LazyCell::new(|| on_disk(&frame(UHD, 4, 0.0, false), Compression::None));
    // SAFETY: the file is ours, and nothing changes it while it is mapped.
    let map = || Bytes::from_owner(unsafe { memmap2::Mmap::map(plain.as_file()) }.unwrap());
    criterion.bench_function("mapped/read", |bencher| {
        bencher.iter(|| Image::read(plain.path()).unwrap())
    });
    criterion.bench_function("mapped/open", |bencher| {
        let bytes = map();
        bencher.iter(|| Image::read(bytes.clone()).unwrap());
    });
    criterion.bench_function("mapped/map and open", |bencher| {
        bencher.iter(|| Image::read(map()).unwrap())
    });
}
