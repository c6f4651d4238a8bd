//! Paths, readers and writers that misbehave.

use std::fs;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use exrkit::*;

use crate::common::*;

/// Moves a few bytes at a time, is often interrupted, and fills up at `capacity`.
struct Fitful {
    inner: Cursor<Vec<u8>>,
    calls: usize,
    capacity: u64,
}

impl Fitful {
    fn new(bytes: Vec<u8>, capacity: u64) -> Self {
        Self { inner: Cursor::new(bytes), calls: 0, capacity }
    }

    fn allowance(&mut self, wanted: usize) -> io::Result<usize> {
        self.calls += 1;
        if self.inner.position() >= self.capacity {
            return Err(io::ErrorKind::StorageFull.into());
        }
        if self.calls.is_multiple_of(3) {
            Err(io::ErrorKind::Interrupted.into())
        } else {
            Ok(wanted.min(1 + self.calls % 97))
        }
    }
}

impl Read for Fitful {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.allowance(buffer.len())?;
        self.inner.read(&mut buffer[..count])
    }
}

impl Write for Fitful {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.allowance(bytes.len())?;
        self.inner.write(&bytes[..count])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Fitful {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

#[test]
fn short_and_interrupted_reads_and_writes_change_nothing() {
    let image = Image::read(fixture("multi-part")).unwrap();
    let file = encode(image.clone());
    assert_eq!(Image::read(Source::stream(Fitful::new(file.clone(), u64::MAX))).unwrap(), image);
    for seeks in [true, false] {
        let mut out = Fitful::new(b"before".into(), u64::MAX);
        out.inner.set_position(6);
        image.write(if seeks { Sink::seekable(&mut out) } else { Sink::stream(&mut out) }).unwrap();
        assert!(out.inner.get_ref()[6..] == file && out.inner.position() == 6 + file.len() as u64);
        out.inner.set_position(6);
        assert_eq!(Image::read(Source::seekable(out)).unwrap(), image);
    }
}

#[test]
fn a_full_disk_or_a_failing_reader_is_an_io_error_even_with_recovery() {
    let image = Image::read(fixture("scene-none")).unwrap();
    for capacity in [0, 500, 30_000, 49_900] {
        assert_fails(
            image.write(Sink::seekable(Fitful::new(Vec::new(), capacity))),
            ErrorKind::Io,
            &[],
        );
        assert_fails(
            image.write(Sink::stream(Fitful::new(Vec::new(), capacity))),
            ErrorKind::Io,
            &[],
        );
        let source = Source::stream(Fitful::new(encode(image.clone()), capacity));
        assert_fails(
            Image::read_with(source, &ReadOptions::new().recover(true)),
            ErrorKind::Io,
            &[],
        );
    }
}

#[test]
fn a_file_that_shrinks_while_open_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.exr");
    fs::write(&path, fs::read(fixture("scene-zip")).unwrap()).unwrap();
    let reader = Reader::open(&path).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_len(5000).unwrap();
    assert_fails(reader.read_image(), ErrorKind::Io, &["a.exr", "chunk", "shrank"]);
}

#[test]
fn the_input_may_be_the_output_and_an_unfinished_write_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.exr");
    fs::write(&path, fs::read(fixture("scene-zip")).unwrap()).unwrap();
    let reader = Reader::open(&path).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.set_compression(Compression::Piz, None).unwrap();
    rewrite.write(&path).unwrap();
    let mut writer = Writer::create(&path, reader.headers().to_vec()).unwrap();
    writer.write_chunk(&reader.read_chunk(0, 0).unwrap()).unwrap();
    assert_eq!(Reader::open(&path).unwrap().headers()[0].compression(), Compression::Piz);
    drop(writer);
    assert!(image_bytes(&Image::read(&path).unwrap()) == expected::<u8>("scene-zip"));
    assert_fails(
        rewrite.write(folder.path().join("absent/b.exr")),
        ErrorKind::Io,
        &["absent/b.exr"],
    );
    // Windows may list the old file until it is closed.
    drop(rewrite);
    drop(reader);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// Modes and symbolic links are Unix's.
#[cfg(unix)]
#[test]
fn permissions_are_normal_or_kept_and_links_are_followed() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, image) =
        (tempfile::tempdir().unwrap(), Image::read(fixture("scene-zip")).unwrap());
    let [plain, target, link] =
        ["plain", "target.exr", "link.exr"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    symlink("target.exr", &link).unwrap();
    image.write(&link).unwrap();
    assert_eq!(mode(&target), mode(&plain));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    image.write(&link).unwrap();
    assert!(mode(&target) == 0o640 && link.is_symlink());
    assert_eq!(Image::read(&target).unwrap(), image);
}

/// Only Linux gives a pipe a path that can be opened anew.
#[cfg(target_os = "linux")]
#[test]
fn a_pipe_is_written_and_read_directly() {
    use std::os::fd::AsRawFd;
    let (image, (from, to)) = (Image::read(fixture("scene-zip")).unwrap(), io::pipe().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            image.write(format!("/proc/self/fd/{}", to.as_raw_fd())).map(|()| drop(to)).unwrap()
        });
        assert_eq!(Image::read(format!("/proc/self/fd/{}", from.as_raw_fd())).unwrap(), image);
    });
}

#[test]
fn a_file_is_the_same_whether_it_is_small_enough_to_be_read_at_once_or_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.exr");
    // These take 4 KB and 400 KB.
    for height in [10, 1000] {
        let mut layer = numbered(Rect::from_size(100, height), &halves(&["A", "Y"]));
        layer.header_mut().set_compression(Compression::None).unwrap();
        let image = Image::from(layer);
        let file = encode(image.clone());
        fs::write(&path, &file).unwrap();
        assert_eq!(image_bytes(&Image::read(&path).unwrap()), image_bytes(&image));
        fs::write(&path, &file[..file.len() - 1]).unwrap();
        assert_fails(Image::read(&path), ErrorKind::Invalid, &["a.exr", "the file ends"]);
    }
}
