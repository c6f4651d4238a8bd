//! Makes the pictures of the manual's page on processing: two files, in which each part shows one result.

use exrkit::{Filter, Image, Layer, Layout, Matte, Rect, Resize, Result, Turn};

fn main() -> Result<()> {
    save("filters.exr", filters()?)?;
    save("operations.exr", operations()?)
}

/// A small sun in a grey sky, shrunk by each filter and then enlarged to show its pixels.
fn filters() -> Result<Vec<(String, Layer)>> {
    const SIDE: usize = 48;
    let light = |at: usize| {
        let distance = ((at % SIDE) as f32 - 23.0).hypot((at / SIDE) as f32 - 23.0);
        if distance < 5.0 { [8.0f32, 6.0, 3.0] } else { [0.2, 0.25, 0.35] }
    };
    let pixels: Vec<_> = (0..SIDE * SIDE).map(light).collect();
    let sky = Layer::from_pixels(
        Rect::from_size(SIDE, SIDE),
        ["R", "G", "B"],
        &pixels,
        Layout::Interleaved,
    )?;

    let mut results = Vec::new();
    for filter in [Filter::Box, Filter::Triangle, Filter::Mitchell, Filter::Lanczos3] {
        let small = sky.resize(&Resize::scale(0.5).filter(filter))?;
        results.push((filter.to_string(), small.resize(&Resize::scale(7.0).filter(Filter::Box))?));
    }
    Ok(results)
}

fn operations() -> Result<Vec<(String, Layer)>> {
    let render = Image::read("test-images/passes.exr")?;
    let back = render.rgba()?.to_layer()?;
    let mut front = back.clone();
    front.translate(-50, 25)?;
    let matte = render.matte(&Matte::find(&render.cryptomattes(), ["bun*"])?)?;
    Ok(vec![
        ("translate".into(), front.clone()),
        ("over".into(), front.over(&back, &[])?),
        ("add".into(), front.add(&back, &[])?),
        ("turn".into(), back.turn(Turn::Half)?),
        ("clamp".into(), back.clamp(0.0..=0.3, &[])?),
        ("matte".into(), matte),
    ])
}

fn save(file_name: &str, mut results: Vec<(String, Layer)>) -> Result<()> {
    for (name, layer) in &mut results {
        layer.header_mut().set("name", name.as_str())?;
    }
    let path = std::env::temp_dir().join(file_name);
    Image::from_iter(results.into_iter().map(|(_, layer)| layer)).write(&path)?;
    println!("wrote {}", path.display());
    Ok(())
}
