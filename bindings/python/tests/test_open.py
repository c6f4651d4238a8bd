"""What an open file tells, and its deep samples, mattes and preview."""

import io
import json
import os
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import reference
from reference import IMAGES, PASSES, STEREO, assert_same

import exrkit

BUNNY = np.fromfile(IMAGES / "expected/passes.matte.bin", "float32").reshape(192, 288)


def test_the_parts_are_those_that_the_reference_sees():
    path = IMAGES / "multi-part.exr"
    with exrkit.open(path) as file:
        assert [(part.name, part.compression, part.tiles, part.chunk_size) for part in file.parts] == [
            ("depth", "zip", None, (96, 16)),
            ("rgba", "piz", (16, 16), (16, 16)),
        ]
        for index, part in enumerate(file.parts):
            header = reference.header(path, index)
            assert part.data_window == part.levels[0, 0] == reference.window(header["dataWindow"])
            assert part.display_window == reference.window(header["displayWindow"])
            types = {name: plane.dtype for name, plane in reference.planes(path, index).items()}
            assert {channel.name: channel.dtype for channel in part.channels} == types


def test_channels_have_roles_views_and_colour_spaces():
    parts = exrkit.open(STEREO).parts
    found = [(part.channels[-1].role, part.channels[-1].view, part.channels[-1].colour_space) for part in parts]
    assert found[1:4] == [("colour", "left", "lin_ap1_scene"), ("depth", "left", None), ("vector", "left", None)]
    assert found[-1] == ("id", "right", None)


def test_opening_and_describing_need_no_pixel():
    file = exrkit.open(PASSES.read_bytes()[:1500])
    assert len(file.parts[0].channels) == 18
    info = file.describe(["RGB", "@depth"], region=(5, 6, 7, 8), layout="chw")
    assert (info.shape, info.dtype, info.region, info.parts) == ((4, 8, 7), np.float32, (5, 6, 7, 8), (0, 0, 0, 0))
    with pytest.raises(exrkit.FormatError):
        file.read()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts the descriptors of Linux")
def test_closing_lets_go_of_the_file_although_a_plan_is_left():
    before = len(os.listdir("/proc/self/fd"))
    with exrkit.open(PASSES) as file:
        plan = file.rewrite()
        assert len(os.listdir("/proc/self/fd")) == before + 1
    assert len(os.listdir("/proc/self/fd")) == before
    for use in [file.read, lambda: plan.write("out.exr")]:
        with pytest.raises(exrkit.ArgumentError, match="is closed"):
            use()


@pytest.mark.parametrize("name", ["none", "rle", "zips", "zstd", "tiles"])
def test_deep_samples_are_the_references(name):
    path = IMAGES / f"deep-{name}.exr"
    deep = exrkit.open(path).read_deep()
    wanted = reference.planes(path)
    assert list(deep.channels) == ["R", "G", "B", "A", "Z", "id"]
    assert deep.region == reference.window(reference.header(path)["dataWindow"])
    assert_same(deep.counts, np.array([[0 if pixel is None else len(pixel) for pixel in row] for row in wanted["Z"]]))
    for channel, samples in deep.channels.items():
        assert_same(samples, np.concatenate([pixel for pixel in wanted[channel].flat if pixel is not None]))


def test_a_region_of_some_deep_channels():
    path = IMAGES / "deep-tiles.exr"
    deep = exrkit.open(path).read_deep(["id", "@depth"], region=(7, 13, 20, 9))
    assert list(deep.channels) == ["id", "Z"]
    pixels = reference.planes(path)["Z"][5:14, 10:30]
    assert_same(deep.channels["Z"], np.concatenate([pixel for pixel in pixels.flat if pixel is not None]))
    with pytest.raises(exrkit.ArgumentError, match="flat"):
        exrkit.open(PASSES).read_deep()


def test_read_flattens_deep_pixels():
    path = IMAGES / "deep-zips.exr"
    samples = reference.planes(path)
    wanted = np.zeros(samples["A"].shape)
    for place, alphas in np.ndenumerate(samples["A"]):
        # The image has its samples in order, front to back.
        for alpha, red in reversed([] if alphas is None else list(zip(alphas, samples["R"][place], strict=True))):
            wanted[place] = float(red) + (1 - float(alpha)) * wanted[place]
    assert wanted.any()
    np.testing.assert_allclose(exrkit.read(path)[..., 0], wanted, atol=1e-3)


def test_mattes_are_found_by_name():
    with exrkit.open(PASSES) as file:
        assert file.cryptomattes() == {"CryptoObject": {"bunny": 0x13851A76, "default": 0x42C9679F}}
        assert_same(file.matte("bunny"), BUNNY)
        assert_same(file.matte(["bun*"], cryptomatte="object", region=(100, 60, 50, 40)), BUNNY[60:100, 100:150])
        assert (file.matte("*") > BUNNY).any()
        with pytest.raises(exrkit.ArgumentError, match="bunny"):
            file.matte("bunyn")
        with pytest.raises(exrkit.ArgumentError, match="the sets are CryptoObject"):
            file.matte("bunny", cryptomatte="material")
    with pytest.raises(exrkit.ArgumentError, match="no Cryptomatte"):
        exrkit.open(reference.SCENE).matte("bunny")


@pytest.mark.parametrize(("view", "part"), [(None, 6), ("left", 6), ("right", 13)])
def test_a_matte_is_of_one_view(view, part):
    ranks = reference.stacked(STEREO, [f"ViewLayer.Things00.{name}" for name in "rgba"], part)
    wanted = (ranks[..., 1::2] * (ranks[..., ::2].view("uint32") == 0x13851A76)).sum(axis=2)
    assert_same(exrkit.open(STEREO).matte("bunny", view=view), wanted)


def test_a_manifest_beside_the_file_is_read_from_any_working_directory():
    os.mkdir("shot")
    Path("shot/names.json").write_text(json.dumps({"hare": "13851a76"}))
    changes = {"cryptomatte/3ae39a5/manifest": None, "cryptomatte/3ae39a5/manif_file": "names.json"}
    exrkit.open(PASSES).rewrite().write("shot/render.exr", attributes=changes)
    with exrkit.open("shot/render.exr") as file:
        os.chdir("shot")
        assert_same(file.matte("h*"), BUNNY)


def test_jupyter_is_given_the_picture_in_srgb():
    pixels = np.zeros((700, 1400, 3), "float16")
    pixels[:350, :, 0] = 0.214
    with exrkit.open(reference.encoded(pixels)) as file:
        shown = np.asarray(PIL.Image.open(io.BytesIO(file._repr_png_()), formats=["PNG"]))
        assert "1400 x 700" in repr(file)
    assert shown.shape == (320, 640, 4)
    assert np.abs(shown[0, 0] - np.array([128, 0, 0, 255])).max() <= 1
    assert shown[-1, 0].tolist() == [0, 0, 0, 255]
    assert file._repr_png_() is None
