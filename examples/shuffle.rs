//! Takes one pass out of a render as RGBA, with depth beside it. No pixel is copied.

use exrkit::{Image, Shuffle};

fn main() -> exrkit::Result<()> {
    let image = Image::read("test-images/passes.exr")?;
    let passes = image.layer(0)?.rename([("ViewLayer.Diffuse", "")])?;
    let shuffle = Shuffle::new()
        .copy("R", "R")
        .copy("G", "G")
        .copy("B", "B")
        .constant("A", 1.0)
        .copy("Z", "ViewLayer.Depth.Z");
    let output = std::env::temp_dir().join("diffuse.exr");
    Image::from(passes.shuffle(&shuffle)?).write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
