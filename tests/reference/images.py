"""Seeded images of every kind that the format has, and reading and writing them with the reference library."""

from typing import NamedTuple

import numpy as np
import OpenEXR


class Part(NamedTuple):
    channels: dict
    attributes: dict


def window(x, y, width, height):
    return np.array([x, y], "i4"), np.array([x + width - 1, y + height - 1], "i4")


def tiles(width, height):
    description = OpenEXR.TileDescription()
    description.xSize, description.ySize = width, height
    return {"tiles": description, "type": OpenEXR.tiledimage}


def part(channels, x=0, y=0, **attributes):
    height, width = max(plane.shape for plane in channels.values())
    frames = {"dataWindow": window(x, y, width, height), "displayWindow": window(0, 0, 64, 48)}
    return Part(channels, {"type": OpenEXR.scanlineimage, **frames, **attributes})


def light(random, height, width, dtype="f2"):
    """Waves with grain, and an empty stripe, so that a codec meets both noise and runs."""
    y, x = np.mgrid[:height, :width]
    across, down = random.uniform(9, 40, 2)
    waves = 0.6 + 0.4 * np.sin(x / across + y / down) + random.normal(0, 0.01, x.shape)
    return np.where(y % 97 < 80, waves, 0).astype(dtype)


def colours(random, height, width, names="RGBA", group="", dtype="f2"):
    return {group + name: light(random, height, width, dtype) for name in names}


def picture(random):
    """Higher than any chunk, in a size that none divides."""
    return [part(colours(random, 283, 131), owner="lighting", xDensity=72.0)]


def one_pixel(random):
    return [part(colours(random, 1, 1), x=-3, y=5)]


def thin(random):
    return [part(colours(random, 70, 1), name="column"), part(colours(random, 1, 300), name="row")]


def render(random):
    """All three types, in groups, at a negative position."""
    size = (77, 93)
    channels = colours(random, *size, dtype="f4") | colours(random, *size, "RGB", "diffuse.")
    channels |= {"Z": light(random, *size, "f4") * 1000, "id": random.integers(0, 2**32, size, "u4")}
    return [part(channels, x=-40, y=-21)]


def tiled(random):
    channels = colours(random, 101, 150) | {"id": np.full((101, 150), 7, "u4")}
    return [part(channels, x=11, y=-2, **tiles(48, 37))]


def bottom_up(random):
    return [part(colours(random, 290, 40, "RGB"), y=-17, lineOrder=OpenEXR.DECREASING_Y)]


def parts(random):
    return [
        part(colours(random, 48, 64), name="beauty"),
        part(colours(random, 33, 20, "Y", dtype="f4"), x=50, y=30, name="grey", **tiles(16, 16)),
    ]


def every_half(_):
    """All bit patterns, NaN and infinity among them. Only a lossless codec keeps those."""
    halves = np.arange(2**16, dtype="u2").view("f2").reshape(256, 256)
    return [part({"R": halves, "G": halves.T.copy(), "Z": halves.astype("f4")})]


def deep(random, **attributes):
    counts = random.integers(0, 5, (37, 41))

    def samples(dtype):
        pixels = np.empty(counts.shape, object)
        for place, count in np.ndenumerate(counts):
            pixels[place] = (random.random(count) * 100).astype(dtype) if count else None
        return pixels

    channels = {"A": samples("f2"), "Z": samples("f4"), "id": samples("u4")}
    return [part(channels, x=-5, y=3, **{"type": OpenEXR.deepscanline, **attributes})]


def deep_tiles(random):
    return deep(random, **tiles(16, 9) | {"type": OpenEXR.deeptile})


def compression(codec):
    return getattr(OpenEXR, ("NO" if codec == "none" else codec.upper()) + "_COMPRESSION")


def write(path, image, codec):
    # The library replaces the arrays in the dict that it gets.
    made = [(each.attributes | {"compression": compression(codec)}, dict(each.channels)) for each in image]
    if len(made) == 1:
        OpenEXR.File(*made[0]).write(str(path))
    else:
        OpenEXR.File([OpenEXR.Part(header, channels, header["name"]) for header, channels in made]).write(str(path))


def read(path):
    return [
        Part({name: channel.pixels for name, channel in each.channels.items()}, dict(each.header))
        for each in OpenEXR.File(str(path), separate_channels=True).parts
    ]
