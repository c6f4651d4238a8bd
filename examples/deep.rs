//! Looks at the samples of a deep pixel, and flattens the image.

use exrkit::Image;

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/deep-zips.exr".into());
    let image = Image::read(path)?;
    let deep = image.deep_layer(0)?;
    let (x, y) = (deep.width() / 2, deep.height() / 2);
    println!(
        "{} samples; those in the middle are at {:?}",
        deep.total_samples(),
        deep.slice_at::<f32>("Z", x, y)?
    );
    let output = std::env::temp_dir().join("flattened.exr");
    Image::from(deep.flatten()?).write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
