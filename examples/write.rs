//! Writes a gradient in one call, and a file of two layers from scratch.

use exrkit::{Channel, Compression, Image, Layer, Layout, Rect};

fn main() -> exrkit::Result<()> {
    let output = std::env::temp_dir().join("gradient.exr");
    exrkit::write_rgb_from_fn(&output, 256, 128, |x, y| {
        [x as f32 / 255.0, y as f32 / 127.0, 0.25]
    })?;
    println!("wrote {}", output.display());

    let frame = Rect::from_size(64, 32);
    let orange = vec![[1.0f32, 0.5, 0.0]; frame.area()];
    let mut beauty = Layer::from_pixels(frame, ["R", "G", "B"], &orange, Layout::Interleaved)?;
    beauty.header_mut().set("name", "beauty")?;
    let mut ids = Layer::new(Rect::new(8, 8, 2, 1), [Channel::new("id", 2, 1, vec![7u32, 8])?])?;
    ids.header_mut().set("name", "ids")?;

    let mut image = Image::from_iter([beauty, ids]);
    image.set_display_window(frame)?;
    image.set_compression(Compression::Piz);
    let output = std::env::temp_dir().join("layers.exr");
    image.write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
