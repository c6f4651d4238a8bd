//! Decodes the display window into a buffer with rows padded to 256 bytes, as a GPU upload wants.

use exrkit::{Layout, Reader, f16};

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/passes.exr".into());
    let reader = Reader::open(path)?;
    let picture = reader.picture();
    let frame = picture.header().display_window();
    let row = (frame.width() * 4).next_multiple_of(256 / size_of::<f16>());
    let mut texture = vec![f16::ZERO; row * frame.height()];
    println!("{:?} in {frame}, {row} samples per row", picture.channels());
    picture
        .region(frame)
        .read_into(&mut texture, Layout::Strided { pixel: 4, row: row as isize, channel: 1 })
}
