//! Each codec on a grainy and on a smooth HD frame, in memory. `EXRKIT_BENCH_FILE` adds a file's
//! first layer as a third frame.

use std::cell::LazyCell;

use criterion::Criterion;
use exrkit::{Compression, Image};

use crate::frames::{encode, frame, peer_read, peer_write};

pub fn bench(criterion: &mut Criterion) {
    let own = std::env::var("EXRKIT_BENCH_FILE")
        .ok()
        .map(|path| ("own", Image::read(path).unwrap().layer(0).unwrap().clone()));
    let frames = [
        ("grainy", frame((1920, 1080), 4, 0.05, false)),
        ("smooth", frame((1920, 1080), 4, 0.0, true)),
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
