"""The command and the reference library read each other's files.

Each side compresses the same image. Both then decode both files, and must get the same bits.
"""

import subprocess
import zlib
from pathlib import Path

import images
import numpy as np
import pytest

COMMAND = Path(__file__).resolve().parents[2] / "target/debug/exrkit"

LOSSLESS = ["none", "rle", "zips", "zip", "piz", "htj2k256", "htj2k32", "zstd"]
LOSSY = ["pxr24", "b44", "b44a", "dwaa", "dwab", "lj2k"]
FOR_DEEP = ["none", "rle", "zips", "zstd"]

# The reference decodes these in floating point, and rounds by the processor's instruction set.
ROUNDED = ["dwaa", "dwab", "lj2k"]

FLAT = [images.picture, images.one_pixel, images.thin, images.render, images.tiled, images.bottom_up, images.parts]
CASES = [
    *((kind, codec) for kind in FLAT for codec in LOSSLESS + LOSSY),
    *((images.every_half, codec) for codec in LOSSLESS),
    *((kind, codec) for kind in [images.deep, images.deep_tiles] for codec in FOR_DEEP),
]
pytestmark = pytest.mark.parametrize(("kind", "codec"), CASES)


@pytest.fixture
def image(kind, codec, tmp_path, monkeypatch):
    """The image, which the reference has written as plain.exr and, with the codec, as theirs.exr."""
    monkeypatch.chdir(tmp_path)
    made = kind(np.random.default_rng(zlib.crc32(f"{kind.__name__} {codec}".encode())))
    images.write("plain.exr", made, "none")
    images.write("theirs.exr", made, codec)
    return made


def converted(source, target, codec):
    subprocess.run([COMMAND, "convert", source, target, "--compression", codec], check=True)
    return images.read(target)


def bits(plane):
    """The type, the shape and the bytes; for deep pixels those of each."""
    if plane.dtype == object:
        return [None if pixel is None else bits(pixel) for pixel in plane.flat]
    return plane.dtype, plane.shape, plane.tobytes()


def channel_pairs(found, wanted):
    assert [sorted(part.channels) for part in found] == [sorted(part.channels) for part in wanted]
    for ours, theirs in zip(found, wanted, strict=True):
        for name, plane in theirs.channels.items():
            yield name, ours.channels[name], plane


def assert_same_samples(found, wanted, codec):
    for name, ours, theirs in channel_pairs(found, wanted):
        if codec in ROUNDED and theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=4e-3, atol=1e-5, strict=True, err_msg=name)
        else:
            assert bits(ours) == bits(theirs), name


def attributes(image):
    """Those that do not depend on the codec, in a form that can be compared."""

    def plain(name, value):
        return (value.xSize, value.ySize, value.mode) if name == "tiles" else repr(value)

    of_storage = {"channels", "compression", "chunkCount", "exrkitPadding"}
    return [
        {name: plain(name, part.attributes[name]) for name in part.attributes.keys() - of_storage} for part in image
    ]


def error(found, wanted):
    """The root of the mean squared error of the worst channel."""
    pairs = channel_pairs(found, wanted)
    return max(np.sqrt(np.mean(np.square(ours.astype("f8") - theirs.astype("f8")))) for _, ours, theirs in pairs)


def test_we_read_what_the_reference_writes(image, codec):
    decoded = converted("theirs.exr", "decoded.exr", "none")
    theirs = images.read("theirs.exr")
    assert_same_samples(decoded, theirs if codec in LOSSY else image, codec)
    assert attributes(decoded) == attributes(theirs)


def test_the_reference_reads_what_we_write(image, codec):
    ours = converted("plain.exr", "ours.exr", codec)
    assert [part.attributes["compression"] for part in ours] == [images.compression(codec)] * len(image)
    assert attributes(ours) == attributes(images.read("plain.exr"))
    if codec in LOSSLESS:
        assert_same_samples(ours, image, codec)
    else:
        assert_same_samples(converted("ours.exr", "decoded.exr", "none"), ours, codec)
        assert error(ours, image) <= 1.1 * error(images.read("theirs.exr"), image)
