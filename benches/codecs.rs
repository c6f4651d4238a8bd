//! Each codec in memory: on a grainy and on a smooth HD frame, on passes that are mostly empty, and on a
//! thumbnail. `EXRKIT_BENCH_FILE` adds a file's first layer as another frame.

use std::cell::LazyCell;

use criterion::Criterion;
use exrkit::{Compression, Image, ReadOptions};

use crate::frames::{encode, frame, peer_read, peer_write};

pub fn bench(criterion: &mut Criterion) {
    let own = std::env::var("EXRKIT_BENCH_FILE")
        .ok()
        .map(|path| ("own", Image::read(path).unwrap().layer(0).unwrap().clone()));
    let frames = [
        ("grainy", frame((1920, 1080), 4, 0.05, false)),
        ("smooth", frame((1920, 1080), 4, 0.0, true)),
        ("passes", frame((960, 360), 64, 0.05, true)),
        ("small", frame((64, 64), 4, 0.05, false)),
    ];
    for (name, layer) in frames.into_iter().chain(own) {
        for &codec in Compression::ALL {
            let mut group = criterion.benchmark_group(format!("codec/{codec}/{name}"));
            let (file, mut image, mut out) =
                (LazyCell::new(|| encode(&layer, codec)), Image::from(layer.clone()), Vec::new());
            image.set_compression(codec);
            group.bench_function("read/exrkit", |bencher| {
                bencher.iter(|| Image::read(&*file).unwrap())
            });
            group.bench_function("write/exrkit", |bencher| {
                bencher.iter(|| {
                    out.clear();
                    image.write(&mut out).unwrap();
                });
            });
            if peer_read(&encode(&frame((64, 64), 4, 0.0, false), codec)).is_ok() {
                group.bench_function("read/exr", |bencher| {
                    bencher.iter(|| peer_read(&file).unwrap())
                });
                group.bench_function("write/exr", |bencher| {
                    let theirs = peer_read(&file).unwrap();
                    bencher.iter(|| {
                        out.clear();
                        peer_write(&theirs, &mut out).unwrap();
                    });
                });
            }
        }
    }
}

/// Two reads that share their chunks between two threads, beside two that have a thread each.
pub fn threads(criterion: &mut Criterion) {
    for codec in [Compression::Zip, Compression::Piz, Compression::Dwab] {
        let mut group = criterion.benchmark_group(format!("threads/{codec}"));
        let file = LazyCell::new(|| encode(&frame((1920, 1080), 4, 0.05, false), codec));
        let read = |file: &Vec<u8>, threads: usize| {
            Image::read_with(file, &ReadOptions::new().threads(threads)).unwrap()
        };
        group.bench_function("shared", |bencher| bencher.iter(|| [read(&file, 2), read(&file, 2)]));
        group.bench_function("apart", |bencher| {
            let file = &*file;
            bencher.iter(|| {
                std::thread::scope(|scope| {
                    let other = scope.spawn(|| read(file, 1));
                    [read(file, 1), other.join().unwrap()]
                })
            });
        });
    }
}
