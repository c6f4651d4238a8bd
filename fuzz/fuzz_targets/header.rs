//! Headers: parsing, every attribute's value and text, what the channels mean, planning edits, and
//! writing back what was accepted.

#![no_main]

use exrkit::{Reader, Rewrite, Writer};
use exrkit_fuzz::{options, seed, small_files};

libfuzzer_sys::fuzz_target!(init: seed(|| small_files(|_| true)), |file: &[u8]| {
    let Ok(reader) = Reader::open_with(file, &options()) else { return };
    for header in reader.headers() {
        std::hint::black_box((format!("{header:?}"), header.id_manifest().ok(), header.cryptomattes()));
    }
    std::hint::black_box((reader.picture().name(), reader.pictures()));
    let mut plan = Rewrite::new(&reader);
    std::hint::black_box((plan.split_groups().ok(), plan.rename([("*", "a.*")]).ok(), plan.without(["@ids"]).ok()));
    if plan.headers().map(|header| header.chunk_count()).sum::<usize>() < 10_000 {
        drop(Writer::create(&mut Vec::new(), plan.headers().cloned()));
    }
    if reader.headers().iter().map(|header| header.chunk_count()).sum::<usize>() < 10_000 {
        drop(Writer::create(&mut Vec::new(), reader.headers().iter().cloned()));
    }
});
