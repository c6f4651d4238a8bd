//! Reaches pixels one by one and row by row, without allocating.

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/scene-zip.exr".into());
    let image = exrkit::Image::read(path)?;
    let layer = image.layer(0)?;
    let (x, y) = (layer.width() / 2, layer.height() / 2);
    for (channel, sample) in layer.channels().iter().zip(layer.samples_at(x, y)) {
        println!("{} = {sample}", channel.name());
    }

    let colour = layer.view().with_channels(["R", "G", "B"])?;
    let mut pixel = [0.0f32; 3];
    colour.write_samples_into(x, y, &mut pixel);
    println!("the middle is {pixel:?}");

    let (mut row, mut brightest) = (vec![0.0f32; colour.width() * 3], 0.0);
    for y in 0..colour.height() {
        colour.write_row_into(y, &mut row);
        brightest = row.iter().copied().fold(brightest, f32::max);
    }
    println!("the brightest sample is {brightest}");
    Ok(())
}
