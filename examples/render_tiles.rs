//! A renderer on rayon that streams its tiles to a file as they are finished. If it is killed, recovery
//! finds every tile that it has flushed.

use std::fs::File;
use std::time::Instant;

use exrkit::{
    ChannelData, ChannelInfo, Header, Layout, Level, Rect, SampleType, Sink, Tiles, WriteOptions,
    Writer,
};
use rayon::prelude::*;

/// Colour as interleaved RGB, and the id of the object in each pixel.
fn render(tile: Rect) -> (Vec<f32>, Vec<u32>) {
    let colour = [tile.x() as f32 / 500.0, tile.y() as f32 / 300.0, 0.5];
    (colour.repeat(tile.area()), vec![tile.x() as u32; tile.area()])
}

fn main() -> exrkit::Result<()> {
    let colour = ["R", "G", "B"].map(|name| ChannelInfo::new(name, SampleType::F16));
    let channels = colour.into_iter().chain([ChannelInfo::new("id", SampleType::U32)]);
    let mut header = Header::new(Rect::from_size(500, 300), channels)?;
    header.set_tiles(Some(Tiles::new(64, 64)))?;
    let tiles: Vec<Rect> = header.chunk_rects(Level::FULL)?.collect();

    // Unlike a path, a seekable sink has no temporary file. It needs room for late attributes.
    let output = std::env::temp_dir().join("render.exr");
    let (sink, options) =
        (Sink::seekable(File::create(&output)?), WriteOptions::new().header_room(100));
    let writer = Writer::create_with(sink, [header], &options)?.into_shared()?;

    let start = Instant::now();
    tiles.par_iter().try_for_each(|&tile| {
        let (colour, ids) = render(tile);
        let buffers = [
            ChannelData::new(["R", "G", "B"], &colour, Layout::Interleaved),
            ChannelData::new(["id"], &ids, Layout::Planar),
        ];
        writer.write_tile(0, Level::FULL, tile, buffers)?;
        writer.flush()
    })?;

    let mut writer = writer.into_inner();
    writer.edit_header(0, |header| header.set("renderSeconds", start.elapsed().as_secs_f32()))?;
    writer.finish()?;
    println!("wrote {}", output.display());
    Ok(())
}
