import io
import os
from pathlib import Path

import imageio.v2
import imageio.v3 as iio
import numpy as np
import pytest
import reference
from reference import IMAGES, PASSES, SCENE, assert_same

import exrkit.imageio

PIXELS = reference.stacked(SCENE, "RGBA")


@pytest.mark.parametrize("source", [SCENE, str(SCENE), SCENE.read_bytes(), io.BytesIO(SCENE.read_bytes())], ids=type)
def test_imread_finds_the_plugin(source):
    assert_same(iio.imread(source), PIXELS)


def test_options_and_the_index_are_passed_on():
    path = IMAGES / "multi-part.exr"
    depth = reference.planes(path)["Z"]
    assert_same(iio.imread(path), reference.stacked(path, "RGBA", 1))
    assert_same(iio.imread(path, index=0, region=(0, 0, 9, 9)), depth[:9, :9])
    assert_same(iio.imread(SCENE, index=..., channels="RGB", plugin="exrkit"), PIXELS[None, ..., :3])
    assert [part.shape for part in iio.imiter(path)] == [(64, 96), (37, 53, 4)]
    with pytest.raises(exrkit.ArgumentError, match="imiter"):
        iio.imread(path, index=...)
    with pytest.raises(exrkit.ArgumentError, match="out takes one part"):
        iio.imread(SCENE, index=..., out=np.empty_like(PIXELS))
    with pytest.raises(exrkit.ArgumentError, match="from 0 to 1"):
        iio.immeta(path, index=2)
    with pytest.raises(exrkit.LimitError):
        iio.imread(SCENE, limits=exrkit.Limits(dimension=9))


def test_properties_and_metadata():
    properties = iio.improps(PASSES)
    assert (properties.shape, properties.dtype) == ((192, 288, 4), np.float16)
    assert iio.improps(SCENE, index=...).shape == (1, 64, 96, 4)
    assert iio.immeta(PASSES)["cryptomatte/3ae39a5/name"] == "CryptoObject"
    assert iio.immeta(IMAGES / "multi-part.exr", index=1)["name"] == "rgba"


def test_imwrite_goes_to_paths_bytes_and_file_objects():
    iio.imwrite("out.EXR", PIXELS, compression="piz", attributes={"owner": "me"})
    assert reference.header("out.EXR")["compression"] == reference.compression("piz")
    assert reference.header("out.EXR")["owner"] == "me"
    assert_same(reference.stacked("out.EXR", "RGBA"), PIXELS)
    file = io.BytesIO()
    iio.imwrite(file, PIXELS, extension=".exr")
    assert file.getvalue() == iio.imwrite("<bytes>", PIXELS, extension=".exr") == reference.encoded(PIXELS)


def test_a_failed_imwrite_leaves_the_old_file():
    Path("out.exr").write_bytes(b"old")
    with pytest.raises(exrkit.ArgumentError, match="divide by 255"):
        iio.imwrite("out.exr", np.zeros((4, 4, 3), "uint8"))
    assert os.listdir() == ["out.exr"]
    assert Path("out.exr").read_bytes() == b"old"


def test_the_older_interface_works_and_other_formats_are_left_alone():
    imageio.v2.imwrite("out.exr", PIXELS)
    assert_same(np.asarray(imageio.v2.imread("out.exr")), PIXELS)
    iio.imwrite("out.png", np.zeros((4, 4), "uint8"))
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert iio.imread(Path("out.png").read_bytes()).shape == (4, 4)
    with open("out.png", "rb") as file:
        assert iio.imread(file).shape == (4, 4)
    with pytest.raises(OSError, match="can not handle"):
        iio.imread("out.png", plugin="exrkit")


def test_a_pipe_is_read_by_its_extension_and_otherwise_left_to_other_plugins():
    def pipe_with(content):
        reading, writing = os.pipe()
        with open(writing, "wb") as file:
            file.write(content)
        return open(reading, "rb")

    with pipe_with(reference.encoded(PIXELS[:4, :4])) as pipe:
        assert_same(iio.imread(pipe, extension=".exr"), PIXELS[:4, :4])
    with pipe_with(iio.imwrite("<bytes>", np.zeros((4, 4), "uint8"), extension=".png")) as pipe:
        assert iio.imread(pipe).shape == (4, 4)
