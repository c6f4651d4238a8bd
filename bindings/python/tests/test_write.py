"""Arrays as files, read back by OpenEXR's own package."""

import io
import os
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import reference
from reference import assert_same, noise

import exrkit


@pytest.mark.parametrize("names", ["Y", "YA", "RGB", "RGBA"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "uint32"])
def test_an_array_is_a_picture_by_the_number_of_its_channels(names, dtype):
    pixels = (noise(9, 7, len(names)) * 100).astype(dtype)
    exrkit.write("out.exr", pixels)
    assert sorted(reference.planes("out.exr")) == sorted(names)
    assert_same(reference.stacked("out.exr", names), pixels)
    assert_same(exrkit.read("out.exr"), pixels.squeeze())


def test_the_keys_of_a_dict_name_channels_groups_or_each_channel():
    pixels = noise(9, 7, 10)
    by_key = {
        "RGB": pixels[..., :3],
        "Z": pixels[..., 3],
        "diffuse": pixels[..., 4:7],
        ("flow.V", "flow.U"): pixels[..., 7:9],
        "mask": pixels[..., 9:],
    }
    exrkit.write("out.exr", by_key)
    names = ["R", "G", "B", "Z", "diffuse.R", "diffuse.G", "diffuse.B", "flow.V", "flow.U", "mask"]
    assert_same(reference.stacked("out.exr", names), pixels)


PIXELS = noise(40, 30, 3, dtype="float32")
PACKED = np.zeros((40, 30), [("flag", "u1"), ("rgb", "f4", 3)])
PACKED["rgb"] = PIXELS


@pytest.mark.parametrize(
    "view",
    [
        PIXELS[::-1],
        PIXELS[:, ::-1],
        PIXELS[..., ::-1],
        PIXELS[::-3, 5::2],
        PIXELS[7:8, 3:4],
        PIXELS.transpose(1, 0, 2),
        np.asfortranarray(PIXELS),
        np.broadcast_to(PIXELS[0, 0], (40, 30, 3)),
        np.broadcast_to(PIXELS[:1, :, :1], (40, 30, 3)),
        PIXELS.astype(">f4"),
        PACKED["rgb"],
        PIXELS.astype("float64") / 3,
        PIXELS.tolist(),
    ],
    ids=range(13),
)
@pytest.mark.parametrize("options", [{}, {"dtype": "float16"}, {"levels": "mip", "tiles": 16}], ids=str)
def test_any_strides_and_floats_are_written(view, options):
    exrkit.write("out.exr", view, **options)
    assert_same(reference.stacked("out.exr", "RGB"), np.array(view, "float32").astype(options.get("dtype", "float32")))


def test_channels_may_come_first():
    exrkit.write("out.exr", np.ascontiguousarray(PIXELS.transpose(2, 0, 1)), layout="chw")
    assert_same(reference.stacked("out.exr", "RGB"), PIXELS)


def test_levels_average_colours_and_pick_ids():
    grey = noise(16, 32, dtype="float32")
    ids = np.arange(16 * 32, dtype="float32").reshape(16, 32) * 1001
    exrkit.write("mip.exr", {"Y": grey, "objectid": ids}, levels="mip", tiles=(8, 4))
    tiles = reference.header("mip.exr")["tiles"]
    assert (tiles.xSize, tiles.ySize, tiles.mode) == (8, 4, OpenEXR.MIPMAP_LEVELS)
    np.testing.assert_allclose(exrkit.read("mip.exr", level=2), grey.reshape(4, 4, 8, 4).mean((1, 3)), rtol=1e-5)
    assert np.isin(exrkit.read("mip.exr", "objectid", level=1), ids).all()

    exrkit.write("rip.exr", grey, levels="rip")
    np.testing.assert_allclose(exrkit.read("rip.exr", level=(1, 0)), grey.reshape(16, 16, 2).mean(2), rtol=1e-5)


def test_a_part_with_levels_keeps_its_attributes():
    attributes = {"wrapmodes": "periodic,periodic", "envmap": "latlong", "worldToNDC": np.eye(4), "owner": "me"}
    exrkit.write("out.exr", noise(8, 16), attributes=attributes, levels="mip", display_window=(0, 0, 99, 99))
    assert attributes.keys() <= reference.header("out.exr").keys()


def test_layers_are_parts_with_settings_of_their_own():
    small = noise(5, 6, dtype="float32")
    layers = {
        "beauty": exrkit.Layer(PIXELS),
        "depth": exrkit.Layer({"Z": small}, "piz", {"owner": "fx"}, origin=(-4, 50), dtype="float32", tiles=False),
        "masks": {"sky": PIXELS[..., 0]},
    }
    exrkit.write("out.exr", layers, "zips", {"owner": "lighting"}, dtype="float16", tiles=16)
    headers = [reference.header("out.exr", part) for part in range(3)]
    assert [header["name"] for header in headers] == ["beauty", "depth", "masks"]
    assert [header["owner"] for header in headers] == ["lighting", "fx", "lighting"]
    assert ["tiles" in header for header in headers] == [True, False, True]
    assert [header["compression"] for header in headers] == list(map(reference.compression, ["zips", "piz", "zips"]))
    assert reference.window(headers[1]["dataWindow"]) == (-4, 50, 6, 5)
    assert reference.window(headers[0]["displayWindow"]) == (-4, 0, 34, 55)
    assert_same(reference.stacked("out.exr", "RGB"), PIXELS.astype("float16"))
    assert_same(reference.planes("out.exr", 1)["Z"], small)
    assert_same(reference.planes("out.exr", 2)["sky"], PIXELS[..., 0].astype("float16"))


def test_the_windows_and_the_codecs_level_are_set():
    exrkit.write("out.exr", PIXELS, " DWAA:90 ", origin=(-8, 3), display_window=(0, 0, 100, 50))
    header = reference.header("out.exr")
    assert reference.window(header["dataWindow"]) == (-8, 3, 30, 40)
    assert reference.window(header["displayWindow"]) == (0, 0, 100, 50)
    assert header["dwaCompressionLevel"] == 90


@pytest.mark.parametrize(("clamp", "wanted"), [(False, np.inf), (True, 65504)])
def test_narrowing_warns_of_what_is_too_large_and_spares_ids(clamp, wanted):
    large = np.full((2, 2), 100_001, "float32")
    with pytest.warns(exrkit.ExrWarning, match="clamped" if clamp else "clamp=True") as caught:
        exrkit.write("out.exr", {"Y": large, "objectid": large}, dtype=np.float16, clamp=clamp)
    assert caught[0].filename == __file__
    assert_same(reference.planes("out.exr")["Y"], np.full((2, 2), wanted, "float16"))
    assert_same(reference.planes("out.exr")["objectid"], large)


def test_dwa_warns_of_a_sun_that_it_clamps():
    with pytest.warns(exrkit.ExrWarning, match="4096 samples beyond.*DWA"):
        exrkit.write("out.exr", np.full((64, 64), 2e6), "dwaa")


def test_float64_that_no_float32_holds_is_not_lost_in_silence():
    with pytest.warns(exrkit.ExrWarning, match="1 of its samples"):
        exrkit.write("out.exr", np.array([[1e300, np.inf, 1.0]]))
    assert_same(reference.planes("out.exr")["Y"], np.array([[np.inf, np.inf, 1]], "float32"))


def test_the_bytes_do_not_depend_on_the_threads():
    pixels = noise(700, 600, 4)
    assert reference.encoded(pixels, threads=1) == reference.encoded(pixels, threads=5) == reference.encoded(pixels)


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        (np.zeros((4, 4, 3), "uint8"), {}, "divide by 255"),
        (np.zeros((4, 4), int), {}, r"astype\(numpy.uint32\)"),
        (np.zeros((4, 4), complex), {}, "float16, float32, float64 or uint32"),
        (np.zeros((3, 20, 30)), {}, "pass layout='chw'"),
        (np.zeros((20, 30, 3)), {"layout": "chw"}, "pass layout='hwc'"),
        (np.zeros((20, 30, 7)), {}, "name each in a tuple"),
        ({"flow": np.zeros((20, 30, 2))}, {}, "name each in a tuple"),
        ({"RGB": np.zeros((20, 30, 4))}, {}, "has 4 channels"),
        (np.zeros((2, 4, 4, 3)), {}, "one frame"),
        (np.zeros((0, 4)), {}, "not empty"),
        ({"beauty": exrkit.Layer(PIXELS), "Z": PIXELS[..., 0]}, {}, "make that a part too"),
        ({}, {}, "needs a channel"),
        ({"Y": np.zeros((4, 4)), "Z": np.zeros((4, 5))}, {}, "5 x 4"),
        ({"RGB": PIXELS, "R": PIXELS[..., 0]}, {}, 'two channels are named "R"'),
        (PIXELS, {"compression": "jpeg"}, "dwaa"),
        (PIXELS, {"compression": "zip:fast"}, "a number"),
        (PIXELS, {"compression": "zip:99"}, "level"),
        (PIXELS, {"compression": None}, "'none'"),
        (PIXELS, {"tiles": True}, "their size"),
        (PIXELS, {"levels": 3}, "'mip' or 'rip'"),
        (PIXELS, {"dtype": "uint32"}, "float16 or float32"),
        (PIXELS, {"origin": (2**31 - 1, 0)}, "reaches beyond"),
    ],
)
def test_a_refusal_says_what_to_pass_and_leaves_the_old_file(pixels, options, message):
    Path("out.exr").write_bytes(b"old")
    with pytest.raises(exrkit.ArgumentError, match=message):
        exrkit.write("out.exr", pixels, **options)
    assert os.listdir() == ["out.exr"]
    assert Path("out.exr").read_bytes() == b"old"


def test_a_file_object_that_cannot_be_written_is_an_error():
    Path("out.exr").touch()
    with open("out.exr", "rb") as file, pytest.raises(exrkit.FileError, match="write"):
        exrkit.write(file, PIXELS)
    with pytest.raises(exrkit.ArgumentError, match="'wb'"):
        exrkit.write(io.StringIO(), PIXELS)
