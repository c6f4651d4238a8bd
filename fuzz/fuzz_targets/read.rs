//! Whole files, through every way of reading them. What opens must survive being written back.

#![no_main]

use exrkit::{CropWindow, Image, Layout, Reader, Rect, Rewrite, Source};
use exrkit_fuzz::{options, seed, small_files};

libfuzzer_sys::fuzz_target!(init: seed(|| small_files(|name| !name.starts_with("deep"))), |file: &[u8]| {
    let options = options().recover(file.len() % 2 == 1).keep_stream(true);
    let source = match file.len() % 3 {
        0 => Source::stream(file),
        1 => file.to_vec().into(),
        _ => Source::seekable(std::io::Cursor::new(file)),
    };
    let Ok(reader) = Reader::open_with(source, &options) else { return };
    reader.picture().region(Rect::new(21, 19, 9, 7)).read_into(&mut [0f32; 9 * 7 * 4], Layout::Interleaved).ok();
    let Ok(image) = reader.read_image() else { return };
    reader.picture().preview(16, 0.0).ok();
    image.auto_crop(&[], CropWindow::PerPart).ok();
    let (mut rewrite, mut copy) = (Rewrite::new(&reader), Vec::new());
    rewrite.set_compression(exrkit::Compression::Rle, None).unwrap();
    if rewrite.write(&mut copy).is_ok() {
        assert!(image.compare(&Image::read(copy).unwrap(), 0.0).unwrap().same_pixels());
    }
});
