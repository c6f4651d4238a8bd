//! Deep files: reading, regions, tidying and flattening.

#![no_main]

use exrkit::{Reader, Rect};
use exrkit_fuzz::{options, seed, small_files};

fn seeds() -> Vec<Vec<u8>> {
    let mut files = small_files(|name| name.starts_with("deep"));
    let image = exrkit::Image::read(&files[0]).unwrap();
    let mut volumes =
        exrkit::Image::from(image.deep_layer(0).unwrap().with_constant("ZBack", 9.0f32).unwrap());
    volumes.set_compression(exrkit::Compression::None);
    volumes.write(files.push_mut(Vec::new())).unwrap();
    files
}

libfuzzer_sys::fuzz_target!(init: seed(seeds), |file: &[u8]| {
    let Ok(reader) = Reader::open_with(file, &options().recover(file.len() % 2 == 1)) else { return };
    let part = reader.part(0).unwrap();
    part.clone().region(Rect::new(20, 25, 9, 4)).read_deep_layer().ok();
    let Ok(layer) = part.read_deep_layer() else { return };
    let counts = part.read_sample_counts().unwrap();
    assert_eq!(counts.iter().map(|&count| count as usize).sum::<usize>(), layer.total_samples());
    layer.flatten().ok();
    layer.merge(&layer).and_then(|twice| twice.tidy()).ok();
});
