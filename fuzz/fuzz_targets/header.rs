//! Headers: parsing, every attribute's value and text, and writing back what was accepted.

#![no_main]

use exrkit::{Reader, Writer};
use exrkit_fuzz::{options, seed, small_files};

libfuzzer_sys::fuzz_target!(init: seed(|| small_files(|_| true)), |file: &[u8]| {
    let Ok(reader) = Reader::open_with(file, &options()) else { return };
    for header in reader.headers() {
        std::hint::black_box((format!("{header:?}"), header.id_manifest().ok(), header.cryptomattes()));
    }
    std::hint::black_box((reader.picture().name(), reader.pictures()));
    if reader.headers().iter().map(|header| header.chunk_count()).sum::<usize>() < 10_000 {
        drop(Writer::create(&mut Vec::new(), reader.headers().iter().cloned()));
    }
});
