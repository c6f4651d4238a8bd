//! Lists the parts and channels of a file, and reads its picture as RGBA.

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/multi-part.exr".into());
    for part in exrkit::Image::read(&path)?.parts() {
        let header = part.header();
        println!("{:?}: {}, {}", header.name(), header.data_window(), header.compression());
        header
            .channels()
            .iter()
            .for_each(|channel| println!("  {} ({})", channel.name(), channel.sample_type()));
    }
    let picture = exrkit::read_rgba::<f32>(&path)?;
    println!("{picture:?} starts with {:?}", &picture.samples[..4]);
    Ok(())
}
