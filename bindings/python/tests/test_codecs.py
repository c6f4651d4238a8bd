"""Every codec, in both directions, beside OpenEXR's own package."""

import numpy as np
import pytest
import reference
from reference import LOSSLESS, LOSSY, assert_same

import exrkit

pytestmark = [
    pytest.mark.parametrize("codec", LOSSLESS + LOSSY),
    pytest.mark.parametrize("dtype", ["float16", "float32"]),
    pytest.mark.parametrize("tiles", [None, (48, 40)]),
]


def scene(dtype):
    """Smooth colours with a little grain, a depth and ids, in a size that no chunk divides."""
    y, x = np.mgrid[:277, :131]
    grain = reference.noise(4, *x.shape, dtype="float32") / 50
    waves = {name: 0.6 + 0.4 * np.sin(x / (17 + nth) + y / 29) + grain[nth] for nth, name in enumerate("RGBA")}
    return {name: wave.astype(dtype) for name, wave in waves.items()} | {
        "Z": (1 + x / 7 + y / 3).astype("float32"),
        "id": (x // 16 + 4_000_000_000 + y // 16).astype("uint32"),
    }


def assert_decoded_alike(path, codec):
    for name, wanted in reference.planes(path).items():
        found = exrkit.read(path, name)
        if codec == "lj2k" and name in "RGB":
            # With AVX-512, the reference rounds LJ2K differently from itself on other processors.
            assert found.dtype == wanted.dtype
            np.testing.assert_allclose(found, wanted, rtol=2e-3)
        else:
            assert_same(found, wanted)


def test_we_read_what_the_reference_writes(codec, dtype, tiles):
    reference.write("theirs.exr", scene(dtype), codec, tiles)
    with exrkit.open("theirs.exr") as file:
        assert (file.parts[0].compression, file.parts[0].tiles) == (codec, tiles)
        assert len(file.parts[0].channels) == 6
    assert_decoded_alike("theirs.exr", codec)


def test_the_reference_reads_what_we_write(codec, dtype, tiles):
    channels = scene(dtype)
    exrkit.write("ours.exr", channels, codec, tiles=tiles)
    assert reference.header("ours.exr")["compression"] == reference.compression(codec)
    decoded = reference.planes("ours.exr")
    assert decoded.keys() == channels.keys()
    for name, wanted in channels.items():
        if codec in LOSSLESS or name == "id":
            assert_same(decoded[name], wanted)
        else:
            assert decoded[name].dtype == wanted.dtype
            np.testing.assert_allclose(decoded[name], wanted, atol=0.04)
    assert_decoded_alike("ours.exr", codec)
