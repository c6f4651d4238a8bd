//! What the fuzz targets share.

use std::path::{Path, PathBuf};

use exrkit::{Chunk, Compression, Header, Image, Limits, ReadOptions, Reader, Rect, Tiles, Writer};

/// Small limits, so that a legal but huge image does not pass for a finding.
pub fn options() -> ReadOptions {
    let mut limits = Limits::default();
    (limits.memory, limits.dimension) = (4 << 20, 4096);
    ReadOptions::new().limits(limits)
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../test-images").join(name)
}

/// Writes seeds into the corpus folder, which is the first argument that is no flag.
pub fn seed(seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    let folder = std::env::args().skip(1).map(PathBuf::from).find(|path| path.is_dir());
    for (folder, (nth, seed)) in folder.iter().cycle().zip(seeds().into_iter().enumerate()) {
        std::fs::write(folder.join(format!("seed-{nth}")), seed).unwrap();
    }
}

/// Small cuts of the test images whose names pass `wanted`.
pub fn small_files(wanted: impl Fn(&str) -> bool) -> Vec<Vec<u8>> {
    let names = std::fs::read_dir(fixture(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let cut = |name: String| {
        let (image, mut file) = (Image::read(fixture(&name)).unwrap(), Vec::new());
        let small = image.crop(Rect::new(22, 22, 12, 10)).ok().filter(|_| !name.starts_with("mip"));
        small.unwrap_or(image).write(&mut file).unwrap();
        file
    };
    names.filter(|name| name.ends_with(".exr") && wanted(name)).map(cut).collect()
}

/// A file whose one chunk is this payload.
pub fn with_payload(mut header: Header, compression: Compression, payload: &[u8]) -> Vec<u8> {
    let (window, mut file) = (header.data_window(), Vec::new());
    header.set_compression(compression).unwrap();
    if header.chunk_count() > 1 {
        header.set_tiles(Some(Tiles::new(window.width(), window.height()))).unwrap();
    }
    let mut writer = Writer::create(&mut file, [header]).unwrap();
    writer.write_chunk(&Chunk::new(0, payload.to_vec())).unwrap();
    writer.finish().unwrap();
    file
}

/// The payload of an image's first chunk.
pub fn payload(image: &Image) -> Vec<u8> {
    let mut file = Vec::new();
    image.write(&mut file).unwrap();
    Reader::open(file).unwrap().read_chunk(0, 0).unwrap().as_bytes().to_vec()
}
