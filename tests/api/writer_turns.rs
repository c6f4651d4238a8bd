//! What a `Writer` takes, and in which order.

use std::io::{self, Cursor, Seek, SeekFrom, Write};

use exrkit::*;

use crate::common::*;

const ARGUMENT: ErrorKind = ErrorKind::Argument;

fn writer_for(header: &Header) -> Writer<'static> {
    Writer::create(Sink::stream(io::sink()), [header.clone()]).unwrap()
}

#[test]
fn a_file_that_is_copied_chunk_by_chunk_has_the_references_samples() {
    for name in ["scene-piz", "mip-down", "deep-zips"] {
        let reader = Reader::open(fixture(name)).unwrap();
        let mut file = Vec::new();
        let mut writer = Writer::create(&mut file, reader.headers().to_vec()).unwrap();
        for index in 0..reader.headers()[0].chunk_count() {
            writer.write_chunk(&reader.read_chunk(0, index).unwrap()).unwrap();
        }
        assert_eq!(writer.finish().unwrap(), []);
        let (copy, _) = Image::read_with(file, &ReadOptions::new().strict(true)).unwrap();
        assert!(image_bytes(&copy) == expected::<u8>(name), "{name}");
    }
}

#[test]
fn pixels_that_wait_for_more_are_written_before_a_copied_chunk() {
    let source = numbered(Rect::from_size(512, 1024), &halves(&["Y"]));
    let file = encode(source.clone());
    let reader = Reader::open(&file).unwrap();
    let mut mixed = Vec::new();
    let options = WriteOptions::new().threads(4);
    let mut writer = Writer::create_with(&mut mixed, reader.headers().to_vec(), &options).unwrap();
    writer.write_layer(&source.crop(Rect::from_size(512, 16)).unwrap()).unwrap();
    for index in 1..64 {
        writer.write_chunk(&reader.read_chunk(0, index).unwrap()).unwrap();
    }
    writer.finish().unwrap();
    assert!(mixed == file);
}

#[test]
fn a_chunk_must_exist_come_in_its_turn_and_be_of_the_parts_kind() {
    let [flat, deep] = ["scene-zips", "deep-zips"].map(|name| Reader::open(fixture(name)).unwrap());
    let header = &flat.headers()[0];
    let chunk = |reader: &Reader, index| reader.read_chunk(0, index).unwrap();
    let low = header.with_data_window(Rect::from_size(96, 2)).unwrap();
    assert_fails(writer_for(&low).write_chunk(&chunk(&flat, 2)), ARGUMENT, &["no chunk 2"]);
    assert_fails(
        writer_for(header).write_chunk(&chunk(&flat, 1)),
        ARGUMENT,
        &["from the top down"],
    );
    let mismatch = ["a flat chunk cannot go into a deep part"];
    assert_fails(writer_for(header).write_chunk(&chunk(&deep, 0)), ARGUMENT, &mismatch);
    assert_fails(writer_for(&deep.headers()[0]).write_chunk(&chunk(&flat, 0)), ARGUMENT, &mismatch);
}

#[test]
fn pixels_must_be_of_the_parts_kind_and_come_once() {
    let deep = Image::read(fixture("deep-zips")).unwrap().deep_layer(0).unwrap().clone();
    let flat = deep.flatten().unwrap();
    assert_fails(writer_for(deep.header()).write_layer(&flat), ARGUMENT, &["into a deep part"]);
    let mut writer = writer_for(flat.header());
    assert_fails(writer.write_deep_layer(&deep), ARGUMENT, &["into a flat part"]);
    writer.write_layer(&flat).unwrap();
    assert_fails(writer.write_layer(&flat), ARGUMENT, &["all rows have been written"]);
}

#[test]
fn the_rows_of_a_tile_must_adjoin_and_no_thread_gets_a_tile_that_is_begun_or_done() {
    let mut header = Header::new(Rect::from_size(8, 4), halves(&["Y"])).unwrap();
    header.set_tiles(Some(Tiles::new(4, 4))).unwrap();
    let mut writer = writer_for(&header);
    let mut write_row =
        |y| writer.write_pixels(Rect::new(0, y, 4, 1), ["Y"], &[1f32; 4], Layout::Planar);
    write_row(0).unwrap();
    assert_fails(write_row(2), ARGUMENT, &["does not adjoin"]);
    let mut other = writer_for(&header);
    let mut write_row =
        |y| other.write_pixels(Rect::new(0, y, 4, 1), ["Y"], &[1f32; 4], Layout::Planar);
    (0..4).try_for_each(&mut write_row).unwrap();
    assert_fails(write_row(0), ARGUMENT, &["has been written already"]);

    let shared = writer.into_shared().unwrap();
    let write_tile = |x| {
        let samples = [ChannelData::new(["Y"], &[1f32; 16], Layout::Planar)];
        shared.write_tile(0, Level::FULL, Rect::new(x, 0, 4, 4), samples)
    };
    assert_fails(write_tile(0), ARGUMENT, &["does not adjoin"]);
    write_tile(4).unwrap();
    assert_fails(write_tile(4), ARGUMENT, &["has been written already"]);
}

/// A disk that is full once, and then has room again.
struct FailsOnce(Cursor<Vec<u8>>, bool);

impl Write for FailsOnce {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.1, true) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for FailsOnce {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

#[test]
fn a_file_that_has_missed_some_bytes_cannot_be_finished() {
    let layer = numbered(Rect::from_size(4, 4), &halves(&["Y"]));
    let sink = Sink::seekable(FailsOnce(Cursor::default(), false));
    let mut writer = Writer::create(sink, [layer.header().clone()]).unwrap();
    writer.write_layer(&layer).unwrap();
    assert_eq!(writer.flush().unwrap_err().kind(), ErrorKind::Io);
    assert_fails(writer.finish(), ARGUMENT, &["an earlier write"]);
}

#[test]
fn room_for_headers_has_a_limit() {
    let header = Header::new(Rect::from_size(1, 1), halves(&["Y"])).unwrap();
    let options = WriteOptions::new().header_room(usize::MAX);
    let refused = Writer::create_with(Sink::stream(io::sink()), [header], &options);
    assert_fails(refused, ErrorKind::Limit, &["room for the headers"]);
}
