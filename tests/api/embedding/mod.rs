//! The library inside an application: its threads, its sources, its buffers and its sinks.

mod destinations;
mod late_attributes;
mod ranges;
mod reuse;
mod threads;
mod tiles;

use std::ops::Range;
use std::sync::Mutex;
use std::thread::ThreadId;

use exrkit::*;

use crate::common::*;

/// A source that keeps a list of the ranges that it was asked for, and by which thread.
struct Logged {
    file: Vec<u8>,
    is_costly: bool,
    log: Mutex<Vec<(Range<u64>, ThreadId)>>,
}

impl Logged {
    fn new(file: Vec<u8>, is_costly: bool) -> Self {
        Self { file, is_costly, log: Mutex::default() }
    }

    fn open(&self, options: &ReadOptions) -> Reader<'_> {
        Reader::open_with(Source::positioned(self), options).unwrap()
    }

    /// The requests since the last call.
    fn take(&self) -> (Vec<Range<u64>>, Vec<ThreadId>) {
        self.log.lock().unwrap().drain(..).unzip()
    }
}

impl ReadAt for Logged {
    fn size(&self) -> std::io::Result<u64> {
        Ok(self.file.len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> std::io::Result<()> {
        assert!(!buffer.is_empty());
        buffer.copy_from_slice(&self.file[position as usize..][..buffer.len()]);
        let range = position..position + buffer.len() as u64;
        self.log.lock().unwrap().push((range, std::thread::current().id()));
        Ok(())
    }

    fn is_costly(&self) -> bool {
        self.is_costly
    }
}

fn total(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

/// A numbered layer of the four channels of `mixed`, which take 12 bytes a pixel.
fn picture(width: usize, height: usize, codec: Compression, tiles: Option<Tiles>) -> Layer {
    let mut layer = numbered(Rect::from_size(width, height), &mixed(4));
    layer.header_mut().set_compression(codec).unwrap();
    layer.header_mut().set_tiles(tiles).unwrap();
    layer
}

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// Makes a writer of each kind of sink, and returns what `write` has left in them.
fn through_every_sink(write: impl Fn(Sink)) -> [Vec<u8>; 4] {
    let folder = tempfile::tempdir().unwrap();
    let (mut appended, mut streamed) = (b"before".to_vec(), Vec::new());
    let mut seekable = std::io::Cursor::new(b"before".to_vec());
    seekable.set_position(6);
    write((&mut appended).into());
    write(Sink::stream(&mut streamed));
    write(folder.path().join("out.exr").into());
    write(Sink::seekable(&mut seekable));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    let after = |bytes: &[u8]| bytes.strip_prefix(b"before").unwrap().to_vec();
    let stored = std::fs::read(folder.path().join("out.exr")).unwrap();
    [after(&appended), streamed, stored, after(seekable.get_ref())]
}
