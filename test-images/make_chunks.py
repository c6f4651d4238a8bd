"""Makes the payloads in src/codec/htj2k/tests, for the pixels of `picture` in the tests there.

It needs the packages of make.py, and on the path `exrmetrics` of OpenEXR 3.4.15 and `ojph_compress`
of OpenJPH 0.31.0, both from conda-forge.
"""

import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import OpenEXR
from make import HERE, header

TESTS = HERE.parent / "src/codec/htj2k/tests"


def picture(types, width, height):
    """Planes by name. Types are numpy's, in the order of the sorted names."""
    y, x = np.mgrid[:height, :width].astype("u4")
    planes = {}
    for channel, (name, kind) in enumerate(types.items()):
        half = 0x3C00 + 9 * x * (channel + 1) + 14 * y + x * x % 5 * y % 5
        half[9:, 30:] |= 0x8000
        half[:6, :8] = 0
        bits = {"f2": half.astype("u2"), "f4": half << 16, "u4": (x // 19 + y // 9) * 2_654_435_761}
        planes[name] = bits[kind].view(kind)
    return planes


def only_chunk(path):
    file, at = path.read_bytes(), 8
    while file[at]:
        at = file.index(0, file.index(0, at) + 1) + 1
        at += 4 + struct.unpack_from("<i", file, at)[0]
    return file[struct.unpack_from("<Q", file, at + 1)[0] + 8 :]


def by_openexr(folder):
    def save(name, codec, planes, sampling=None):
        file = OpenEXR.File(header(codec), dict(planes))
        for subsampled, (across, down) in (sampling or {}).items():
            channel, (height, width) = file.channels()[subsampled], planes[subsampled].shape
            channel.pixels = planes[subsampled][: height // down, : width // across].copy()
            channel.xSampling, channel.ySampling = across, down
        file.write(str(folder / f"{name}.exr"))
        (TESTS / f"{name}.chunk").write_bytes(only_chunk(folder / f"{name}.exr"))

    save("mixed-3.5", "htj2k256", picture(dict.fromkeys("ABGR", "f2") | {"Z": "f4", "id": "u4"}, 38, 18))
    source, older = folder / "mixed-3.5.exr", folder / "older.exr"
    subprocess.run(["exrmetrics", source, "--convert", "-z", "htj2k256", "-o", older], check=True)
    (TESTS / "mixed-3.4.chunk").write_bytes(only_chunk(older))

    planes = picture(dict.fromkeys(["BY", "RY", "Y"], "f2"), 38, 18)
    save("subsampled", "htj2k256", planes, {"BY": (2, 2), "RY": (2, 1)})

    for name, kind in ("lossy-f16", "f2"), ("lossy-f32", "f4"):
        save(name, "lj2k", picture({"A": "f2"} | dict.fromkeys("BGR", kind), 60, 30))


def by_openjph(folder):
    planes = picture(dict.fromkeys("BGR", "f2"), 38, 18).values()
    source, stream = folder / "planes.yuv", folder / "stream.j2c"
    source.write_bytes(b"".join((plane.view("u2") | 1).tobytes() for plane in planes))
    common = "-dims {38,18} -num_comps 3 -signed false -bit_depth 16 -downsamp {1,1} -reversible true"
    for name, options in {
        "no-levels": "-num_decomps 0 -block_size {4,4} -prog_order LRCP",
        "seven-levels": "-num_decomps 7 -block_size {4,1024} -prog_order CPRL -tlm_marker true",
        "wide-blocks": "-num_decomps 1 -block_size {1024,4} -prog_order PCRL",
    }.items():
        subprocess.run(["ojph_compress", "-i", source, "-o", stream, *f"{common} {options}".split()], check=True)
        channel_map = b"HT" + struct.pack(">I4H", 8, 3, 0, 1, 2)
        (TESTS / f"{name}.chunk").write_bytes(channel_map + stream.read_bytes())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        by_openexr(Path(temporary))
        by_openjph(Path(temporary))
