//! Streams a render to a file tile by tile, in the order in which threads finish them.

use std::sync::Mutex;

use exrkit::{ChannelInfo, Header, Layout, Rect, SampleType, Tiles, Writer};

fn main() -> exrkit::Result<()> {
    let names = ["R", "G", "B"];
    let mut header = Header::new(
        Rect::from_size(512, 256),
        names.map(|name| ChannelInfo::new(name, SampleType::F16)),
    )?;
    header.set_tiles(Some(Tiles::new(64, 64)))?;
    let output = std::env::temp_dir().join("render.exr");
    let writer = Mutex::new(Writer::create(&output, [header])?);
    let render_column = |x: i32| {
        (0..256).step_by(64).try_for_each(|y| {
            let pixels = [[x as f32 / 512.0, y as f32 / 256.0, 0.5]; 64 * 64];
            writer.lock().unwrap().write_pixels(
                Rect::new(x, y, 64, 64),
                names,
                pixels.as_flattened(),
                Layout::Interleaved,
            )
        })
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..512).step_by(64).map(|x| scope.spawn(move || render_column(x))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    writer.into_inner().unwrap().finish()?;
    println!("wrote {}", output.display());
    Ok(())
}
