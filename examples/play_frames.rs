//! A frame player that allocates no memory for pixels or codecs after its first frame. It prints what each
//! frame does allocate, which is the few kilobytes of its headers and offset table.

use exrkit::{Image, ReadOptions, Reader, Scratch};

fn main() -> exrkit::Result<()> {
    let mut paths: Vec<String> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        paths = vec!["test-images/scene-zip.exr".into(); 4];
    }
    // The scratch keeps the codecs' memory, and the image the pixels'. The counter sees one thread only;
    // a real player would leave `threads` out.
    let options = ReadOptions::new().scratch(Scratch::new()).threads(1);
    let mut frame = Image::default();
    for path in &paths {
        let mut outcome = Ok(());
        let allocated = allocation_counter::measure(|| {
            outcome =
                Reader::open_with(path, &options).and_then(|file| file.read_image_into(&mut frame));
        });
        outcome?;
        let window = frame.parts()[0].header().data_window();
        println!("{path}: {window}, {} bytes allocated", allocated.bytes_total);
    }
    Ok(())
}
