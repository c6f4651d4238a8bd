//! Trims sprites to their alpha, and packs them side by side into one sheet.

use exrkit::{Image, Layer, Layout, Rect, f16};

fn main() -> exrkit::Result<()> {
    let mut paths: Vec<String> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        paths = ["scene-zip", "passes"].map(|name| format!("test-images/{name}.exr")).into();
    }
    let images = paths.iter().map(Image::read).collect::<Result<Vec<_>, _>>()?;

    let mut sheet = Rect::default();
    let mut sprites = Vec::new();
    for (path, image) in paths.iter().zip(&images) {
        let picture = image.rgba()?;
        let Some(bounds) = picture.nonzero_bounds(&["A"])? else { continue };
        let slot = Rect::new(sheet.width() as i32, 0, bounds.width(), bounds.height());
        sheet = sheet.union(slot);
        sprites.push((path, picture.region(bounds)?, slot));
    }

    let clear = vec![[f16::ZERO; 4]; sheet.area()];
    let mut atlas = Layer::from_pixels(sheet, ["R", "G", "B", "A"], &clear, Layout::Interleaved)?;
    for (path, sprite, slot) in sprites {
        atlas.rgba_mut()?.region(slot)?.copy_from(&sprite)?;
        println!("{path} is in {slot}");
    }
    Image::from(atlas).write(std::env::temp_dir().join("atlas.exr"))
}
