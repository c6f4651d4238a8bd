"""Paths, buffers and file objects."""

import array
import errno
import gzip
import io
import mmap
import os
import zipfile

import fsspec
import numpy as np
import pytest
import reference
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from reference import SCENE, assert_same

import exrkit

BYTES = SCENE.read_bytes()
PIXELS = reference.stacked(SCENE, "RGBA")


class Trickle(io.RawIOBase):
    """Reads and writes a few bytes at a time, as a socket may."""

    def __init__(self, content=b"", can_seek=False):
        self.file = io.BytesIO(content)
        self.seekable = lambda: can_seek
        self.seek = self.file.seek
        self.tell = self.file.tell

    def read(self, size):
        return self.file.read(min(size, 100))

    def write(self, data):
        return self.file.write(data[:100])


@pytest.mark.parametrize(
    "source",
    [
        str(SCENE),
        SCENE,
        BYTES,
        bytearray(BYTES),
        memoryview(b"junk" + BYTES)[4:],
        np.frombuffer(BYTES, "u1"),
        array.array("B", BYTES),
        io.BytesIO(BYTES),
        Trickle(BYTES),
        Trickle(BYTES, can_seek=True),
        gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(BYTES))),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_kind_of_source_can_be_read_twice(source):
    with exrkit.open(source) as file:
        assert_same(file.read(), PIXELS)
        assert_same(file.read(), PIXELS)


def test_a_mapping_can_be_closed_after_a_read_and_after_a_failure():
    with open(SCENE, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapping:
        assert_same(exrkit.read(mapping), PIXELS)
        with pytest.raises(exrkit.ArgumentError) as kept_with_its_frames:
            exrkit.read(mapping, "missing")
    assert kept_with_its_frames.traceback


def test_a_file_object_is_read_from_where_it_stands_and_left_there():
    file = io.BytesIO(b"junk" + BYTES)
    file.seek(4)
    assert_same(exrkit.read(file), PIXELS)
    assert file.tell() == 4
    file.seek(0, os.SEEK_END)
    with pytest.raises(exrkit.ArgumentError, match=r"seek\(0\)"):
        exrkit.read(file)


def test_archives_and_fsspec_are_written_and_read():
    with zipfile.ZipFile("frames.zip", "w") as archive, archive.open("one.exr", "w") as file:
        exrkit.write(file, PIXELS)
    with fsspec.open("zip://one.exr::frames.zip") as file:
        assert_same(exrkit.read(file), PIXELS)
    with fsspec.open("memory://two.exr", "wb") as file:
        exrkit.write(file, PIXELS)
    with fsspec.open("memory://two.exr") as file:
        assert_same(exrkit.read(file), PIXELS)


def test_a_raw_file_that_takes_a_little_at_a_time_gets_all():
    file = Trickle()
    exrkit.write(file, PIXELS)
    assert file.file.getvalue() == reference.encoded(PIXELS)


class CountingFile(AbstractBufferedFile):
    def _fetch_range(self, start, end):
        self.fs.fetched.append(end - start)
        return self.fs.content[start:end]


class CountingStore(AbstractFileSystem):
    def __init__(self, content):
        super().__init__()
        self.content = content
        self.fetched = []

    def _open(self, path, mode="rb", cache_type="readahead", **_):
        return CountingFile(self, path, mode, cache_type=cache_type, size=len(self.content))


def test_a_region_of_a_remote_file_fetches_only_its_ranges():
    pixels = reference.noise(1024, 1024, 4)
    store = CountingStore(reference.encoded(pixels, "none", tiles=64))
    with store.open("texture.exr", cache_type="none") as file:
        assert_same(exrkit.read(file, region=(500, 700, 64, 64)), pixels[700:764, 500:564])
    four_tiles = 4 * 64 * 64 * 8
    assert four_tiles < sum(store.fetched) < four_tiles + 80_000
    assert len(store.fetched) <= 6


class Failing(io.BytesIO):
    """Fails once the headers have been read."""

    failure = None

    def read(self, size):
        if self.failure:
            raise self.failure
        return super().read(size)


@pytest.mark.parametrize("size", [64, 1024])
def test_the_exception_of_a_file_object_is_the_cause_but_an_interrupt_stays_one(size):
    source = Failing(reference.encoded(reference.noise(size, size, 4), "none"))
    with exrkit.open(source, recover=True) as file:
        source.failure = TimeoutError("the store is down")
        with pytest.raises(exrkit.FileError, match="the store is down") as raised:
            file.read()
        assert raised.value.__cause__ is source.failure
        source.failure = KeyboardInterrupt()
        with pytest.raises(KeyboardInterrupt):
            file.read()
        source.failure = None
        assert file.read().shape == (size, size, 4)


def test_errors_of_the_system_have_their_usual_classes():
    with pytest.raises(FileNotFoundError, match=r"absent\.exr") as raised:
        exrkit.read("absent.exr")
    assert isinstance(raised.value, exrkit.FileError)
    assert os.name != "posix" or raised.value.errno == errno.ENOENT
    with pytest.raises(FileNotFoundError):
        exrkit.write("absent/out.exr", PIXELS)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (io.StringIO("text"), "'rb'"),
        (fsspec.open("memory://frame.exr"), "with statement"),
        (17, "a path, bytes"),
        ("s3://bucket/frame.exr", "fsspec"),
        ("zero\0.exr", "zero"),
        (np.zeros(100, "u1")[::2], "gaps"),
    ],
)
def test_what_is_no_source_is_named(source, message):
    with pytest.raises(exrkit.ArgumentError, match=message):
        exrkit.read(source)
