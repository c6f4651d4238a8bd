//! Crops a layer to the pixels that have alpha.

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/scene-zip.exr".into());
    let image = exrkit::Image::read(path)?;
    let layer = image.layer(0)?;
    let Some(bounds) = layer.nonzero_bounds(&["A"])? else {
        println!("it is all transparent");
        return Ok(());
    };
    println!("{} becomes {bounds}", layer.rect());
    let output = std::env::temp_dir().join("cropped.exr");
    exrkit::Image::from(layer.crop(bounds)?).write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
