//! Packs three grey maps into the red, green and blue of one texture, whatever their channels are called.

use exrkit::{Compression, Image, SampleType};

fn main() -> exrkit::Result<()> {
    let path = |nth| std::env::args().nth(nth).unwrap_or("test-images/scene-zip.exr".into());
    // Grey stands for all three colours, so each map can give the one that it is to become.
    let map = |nth, name| Image::read(path(nth))?.rgb()?.with_channels([name])?.to_layer();
    let occlusion = map(1, "R")?;
    let roughness = map(2, "G")?;
    let metalness = map(3, "B")?;

    // Maps of different sizes are an error here, and are not padded.
    let packed = occlusion.merge_channels_exact(&roughness)?.merge_channels_exact(&metalness)?;
    let mut packed = packed.convert(SampleType::F16)?;
    packed.set_constant("A", exrkit::f16::ONE)?;
    packed.edit_header(|header| {
        header.set("comments", "occlusion, roughness, metalness")?;
        header.set("colorInteropID", "data")?;
        // It would otherwise keep the first map's codec, which may be lossy.
        header.set_compression(Compression::Zip)
    })?;

    let output = std::env::temp_dir().join("packed.exr");
    Image::from(packed).write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}
