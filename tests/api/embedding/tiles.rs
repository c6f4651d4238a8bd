//! Tiles from many threads, and files that are never finished.

use std::io::Seek;

use rayon::prelude::*;

use super::*;

fn write_tile(writer: &SharedWriter, part: usize, level: Level, rect: Rect) -> Result<()> {
    let layer = numbered(rect, &mixed(4));
    let planes = ["c00", "c01", "c02", "c03"].map(|name| (name, values(&layer, name)));
    let buffers =
        planes.iter().map(|(name, plane)| ChannelData::new([name], plane, Layout::Planar));
    writer.write_tile(part, level, rect, buffers)
}

#[test]
fn rayon_tasks_write_the_tiles_of_all_parts_and_levels_in_any_order() {
    let mips = Tiles::new(16, 16).with_levels(LevelMode::Mip, Rounding::Up);
    let headers = [(Compression::Piz, mips), (Compression::Zip, Tiles::new(30, 7))]
        .map(|(codec, tiles)| picture(100, 70, codec, Some(tiles)).header().clone());
    let mut tiles = Vec::new();
    for (part, header) in headers.iter().enumerate() {
        for (level, _) in header.levels() {
            tiles.extend(header.chunk_rects(level).unwrap().map(|rect| (part, level, rect)));
        }
    }
    let files = through_every_sink(|sink| {
        let writer = Writer::create(sink, headers.clone()).unwrap().into_shared().unwrap();
        let write = |&(part, level, rect)| write_tile(&writer, part, level, rect);
        with_threads(4, || tiles.par_iter().rev().with_max_len(1).try_for_each(write)).unwrap();
        writer.finish().unwrap();
    });
    for file in files {
        let image = Image::read_with(file, &ReadOptions::new().strict(true)).unwrap().0;
        for (part, header) in headers.iter().enumerate() {
            for (level, window) in header.levels() {
                let found = image.layer(part).unwrap().level(level).unwrap();
                assert_eq!(found.channels(), numbered(window, &mixed(4)).channels());
            }
        }
    }
}

#[test]
fn tiles_in_order_make_the_same_file_as_the_whole_through_either_writer() {
    let whole = picture(100, 70, Compression::Zip, Some(Tiles::new(32, 32)));
    let mut file = Vec::new();
    let mut writer = Writer::create(&mut file, [whole.header().clone()]).unwrap();
    writer.write_layer(&whole.crop(Rect::from_size(100, 32)).unwrap()).unwrap();
    let shared = writer.into_shared().unwrap();
    write_tile(&shared, 0, Level::FULL, Rect::new(0, 32, 100, 32)).unwrap();
    let mut writer = shared.into_inner();
    writer.write_layer(&whole.crop(Rect::new(0, 64, 100, 6)).unwrap()).unwrap();
    writer.finish().unwrap();
    assert!(file == encode(whole));
}

#[test]
fn deep_tiles_come_from_many_threads_too() {
    let image = Image::read(fixture("deep-tiles")).unwrap();
    let (whole, mut file) = (image.deep_layer(0).unwrap(), Vec::new());
    let writer =
        Writer::create(&mut file, [whole.header().clone()]).unwrap().into_shared().unwrap();
    let tiles: Vec<Rect> = whole.header().chunk_rects(Level::FULL).unwrap().collect();
    assert_fails(
        write_tile(&writer, 0, Level::FULL, tiles[0]),
        ErrorKind::Argument,
        &["flat pixels"],
    );
    let write = |&tile: &Rect| writer.write_deep_tile(0, Level::FULL, &whole.crop(tile)?);
    tiles.par_iter().rev().try_for_each(write).unwrap();
    writer.finish().unwrap();
    assert!(image_bytes(&Image::read(file).unwrap()) == expected::<u8>("deep-tiles"));
}

#[test]
fn a_tile_that_does_not_fit_is_named_and_spoils_nothing() {
    let parts = [Some(Tiles::new(8, 8)), None].map(|tiles| picture(16, 8, Compression::Zip, tiles));
    let mut file = Vec::new();
    let writer = Writer::create(&mut file, parts.iter().map(|layer| layer.header().clone()));
    let writer = writer.unwrap().into_shared().unwrap();
    let (left, right) = (Rect::from_size(8, 8), Rect::new(8, 0, 8, 8));
    // Of several threads with the same tile, one gets it.
    let written =
        (0..8).into_par_iter().filter(|_| write_tile(&writer, 0, Level::FULL, left).is_ok());
    assert_eq!(written.count(), 1);
    for (part, level, rect, words) in [
        (0, Level::FULL, Rect::from_size(16, 8), "already"),
        (0, Level::FULL, Rect::new(8, 0, 8, 4), "cuts through the tile 8 x 8 at (8, 0)"),
        (0, Level::mip(1), right, "level"),
        (1, Level::FULL, right, "scan lines"),
        (2, Level::FULL, right, "no part 2"),
    ] {
        assert_fails(write_tile(&writer, part, level, rect), ErrorKind::Argument, &[words]);
    }
    write_tile(&writer, 0, Level::FULL, right).unwrap();
    let mut writer = writer.into_inner();
    writer.switch_to(1, Level::FULL).and_then(|()| writer.write_layer(&parts[1])).unwrap();
    writer.finish().unwrap();
    assert_eq!(Image::read(file).unwrap().layer(0).unwrap().channels(), parts[0].channels());
}

#[test]
fn after_a_flush_a_killed_render_is_recovered_with_every_finished_chunk() {
    // The last rows of each band are not a whole chunk yet.
    for (tiles, band, finished) in [(None, 40, 32), (Some(Tiles::new(64, 10)), 25, 20)] {
        let whole = picture(600, 400, Compression::Zip, tiles);
        let mut file = tempfile::tempfile().unwrap();
        let sink = Sink::seekable(std::io::BufWriter::new(file.try_clone().unwrap()));
        let options = WriteOptions::new().threads(4).header_room(50);
        let mut writer = Writer::create_with(sink, [whole.header().clone()], &options).unwrap();
        writer.write_layer(&whole.crop(Rect::from_size(600, band)).unwrap()).unwrap();
        writer.flush().unwrap();
        // Dropping it would flush the buffers, which a killed process does not.
        std::mem::forget(writer);

        file.rewind().unwrap();
        let (image, warnings) =
            Image::read_with(Source::seekable(file), &ReadOptions::new().recover(true)).unwrap();
        let kept =
            |layer: &Layer| layer.crop(Rect::from_size(600, finished)).unwrap().into_channels();
        assert_eq!(kept(image.layer(0).unwrap()), kept(&whole));
        let missing = Rect::new(0, finished as i32, 600, 400 - finished);
        assert!(
            matches!(warnings.last().unwrap().kind(), WarningKind::Missing { rect, .. } if rect == missing)
        );
    }
}
