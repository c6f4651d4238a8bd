//! Opens an uncompressed file through a mapping, without copying its pixels.

use exrkit::{Bytes, Image};

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/scene-none.exr".into());
    let file = std::fs::File::open(path)?;
    // SAFETY: nothing may change the file while it is mapped. Only the caller can know that, which
    // is why exrkit does not map files itself.
    let mapping = unsafe { memmap2::Mmap::map(&file)? };
    let image = Image::read(Bytes::from_owner(mapping))?;
    let layer = image.layer(0)?;
    println!("{}", if layer.is_zero_copy() { "viewed in place" } else { "copied" });
    for channel in layer.channels() {
        println!("{}: {:?}", channel.name(), channel.statistics());
    }
    Ok(())
}
