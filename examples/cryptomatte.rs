//! Sees Cryptomatte's float ids as integers, and extracts an object's matte.

use exrkit::{Cryptomatte, Image, Layer, SampleType};

fn main() -> exrkit::Result<()> {
    let image = Image::read("test-images/passes.exr")?;
    let layer = image.layer(0)?;
    let ids = layer.channel("CryptoObject00.R")?.reinterpret(SampleType::U32)?;
    let count =
        ids.plane::<u32>()?.rows().flatten().filter(|&&id| id == Cryptomatte::id("bunny")).count();
    println!("the bunny covers most of {count} pixels");

    let matte = layer.header().cryptomattes()[0].matte(layer, ["bunny"])?;
    let output = std::env::temp_dir().join("matte.exr");
    Image::from(Layer::new(layer.rect(), [matte])?).write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
