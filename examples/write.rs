//! Writes a gradient in one call, and a layer with channels of several types.

use exrkit::{Channel, Compression, Image, Layer, Rect, f16};

fn main() -> exrkit::Result<()> {
    let output = std::env::temp_dir().join("gradient.exr");
    exrkit::write_rgb_from_fn(&output, 256, 128, |x, y| {
        [x as f32 / 255.0, y as f32 / 127.0, 0.25]
    })?;
    println!("wrote {}", output.display());

    let luminance = Channel::new("Y", 2, 1, vec![f16::ZERO, f16::ONE])?;
    let ids = Channel::new("id", 2, 1, vec![7u32, 8])?;
    let mut layer = Layer::new(Rect::from_size(2, 1), [luminance, ids])?;
    layer.header_mut().set_compression(Compression::Piz)?;
    layer.header_mut().set("comments", "two pixels")?;
    let output = std::env::temp_dir().join("layer.exr");
    Image::from(layer).write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
