//! Streams a render to a file tile by tile, in the order in which threads finish them.

use std::sync::Mutex;

use exrkit::{ChannelInfo, Header, Layout, Level, Rect, SampleType, Tiles, Writer};

fn main() -> exrkit::Result<()> {
    let names = ["R", "G", "B"];
    let channels = names.map(|name| ChannelInfo::new(name, SampleType::F16));
    let mut header = Header::new(Rect::from_size(500, 300), channels)?;
    header.set_tiles(Some(Tiles::new(64, 64)))?;
    let tiles: Vec<Rect> = header.chunk_rects(Level::FULL)?.collect();

    let output = std::env::temp_dir().join("render.exr");
    // Fine for threads, but rayon tasks would need a channel; see `Writer`.
    let writer = Mutex::new(Writer::create(&output, [header])?);
    let render = |&tile: &Rect| {
        let pixels = [tile.x() as f32 / 500.0, tile.y() as f32 / 300.0, 0.5].repeat(tile.area());
        writer.lock().unwrap().write_pixels(tile, names, &pixels, Layout::Interleaved)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = tiles
            .chunks(10)
            .map(|share| scope.spawn(|| share.iter().try_for_each(render)))
            .collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    writer.into_inner().unwrap().finish()?;
    println!("wrote {}", output.display());
    Ok(())
}
