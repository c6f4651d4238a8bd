"""The test images, and reading and writing with OpenEXR's own package."""

import io
from pathlib import Path

import numpy as np
import OpenEXR

import exrkit

IMAGES = Path(__file__).resolve().parents[3] / "test-images"
PASSES = IMAGES / "passes.exr"
STEREO = IMAGES / "stereo-parts.exr"
SCENE = IMAGES / "scene-zip.exr"

LOSSLESS = ["none", "rle", "zips", "zip", "piz", "htj2k256", "htj2k32", "zstd"]
LOSSY = ["pxr24", "b44", "b44a", "dwaa", "dwab", "lj2k"]


def compression(codec):
    return getattr(OpenEXR, ("NO" if codec == "none" else codec.upper()) + "_COMPRESSION")


def parts(path):
    return OpenEXR.File(str(path), separate_channels=True).parts


def header(path, part=0):
    return dict(parts(path)[part].header)


def planes(path, part=0):
    return {name: channel.pixels for name, channel in parts(path)[part].channels.items()}


def stacked(path, names, part=0):
    found = planes(path, part)
    return np.dstack([found[name] for name in names])


def write(path, channels, codec="zip", tiles=None, **attributes):
    found = {"compression": compression(codec), "type": OpenEXR.scanlineimage, **attributes}
    if tiles:
        description = OpenEXR.TileDescription()
        description.xSize, description.ySize = tiles
        found |= {"type": OpenEXR.tiledimage, "tiles": description}
    OpenEXR.File(found, {name: np.ascontiguousarray(plane) for name, plane in channels.items()}).write(str(path))


def window(corners):
    """One of the reference's windows as x, y, width and height."""
    (left, top), (right, bottom) = corners
    return left, top, right - left + 1, bottom - top + 1


def noise(*shape, dtype="float16", seed=0):
    return np.random.default_rng(seed).random(shape, "float32").astype(dtype)


def encoded(pixels, *arguments, **options):
    file = io.BytesIO()
    exrkit.write(file, pixels, *arguments, **options)
    return file.getvalue()


def assert_same(found, wanted):
    """The same shape, type and values."""
    np.testing.assert_array_equal(found, wanted, strict=True)
