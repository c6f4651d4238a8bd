//! All benchmarks, beside the `exr` crate wherever it can do the same. `cargo bench -- codec/zip`
//! runs some of them; `RAYON_NUM_THREADS=1` keeps both libraries to one thread.

mod broadcasting;
mod codecs;
mod frames;
mod pixels;
mod processing;
mod reading;

use std::time::Duration;

criterion::criterion_group! {
    name = benches;
    config = criterion::Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800));
    targets = codecs::bench, codecs::threads, pixels::bench, processing::bench, reading::bench, broadcasting::bench
}
criterion::criterion_main!(benches);
