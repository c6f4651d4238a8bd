"""Choosing pixels, and the arrays that they go into."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from reference import IMAGES, PASSES, SCENE, STEREO, assert_same

import exrkit

BEAUTY = [f"ViewLayer.Combined.{name}" for name in "RGBA"]
NORMAL = [f"ViewLayer.Normal.{name}" for name in "XYZ"]


def test_the_default_is_the_main_picture_in_its_stored_type():
    assert_same(exrkit.read(SCENE), reference.stacked(SCENE, "RGBA"))
    assert_same(exrkit.read(PASSES), reference.stacked(PASSES, BEAUTY))
    assert_same(exrkit.read(IMAGES / "multi-part.exr"), reference.stacked(IMAGES / "multi-part.exr", "RGBA", part=1))


def test_a_single_channel_has_an_axis_only_if_it_is_asked_for_in_a_list():
    grey = reference.noise(5, 7)
    reference.write("grey.exr", {"V": grey})
    assert_same(exrkit.read("grey.exr"), grey)
    assert_same(exrkit.read("grey.exr", "V", layout="chw"), grey)
    assert_same(exrkit.read("grey.exr", ["V"]), grey[:, :, None])
    assert_same(exrkit.read("grey.exr", ["V"], layout="chw"), grey[None])
    assert_same(exrkit.read("grey.exr", "RGBA"), np.dstack([grey, grey, grey, np.ones_like(grey)]))


def test_luminance_and_chroma_give_the_references_colours():
    found = exrkit.read(IMAGES / "luminance-chroma.exr", "RGB")
    wanted = np.fromfile(IMAGES / "expected/luminance-chroma.rgb.bin", "float16")
    np.testing.assert_allclose(found, wanted.reshape(found.shape), rtol=4e-3, atol=2e-3)


@pytest.mark.parametrize(
    ("channels", "names"),
    [
        ("ViewLayer.Normal", NORMAL),
        ("*.Normal.?", NORMAL),
        ("RGB", BEAUTY[:3]),
        (["@alpha", "@depth"], [BEAUTY[3], "ViewLayer.Depth.Z"]),
        (iter(BEAUTY[::-1]), BEAUTY[::-1]),
        ("@ids", [f"CryptoObject00.{name}" for name in "RGBA"]),
    ],
)
def test_channels_are_chosen_by_name_pattern_or_role(channels, names):
    assert_same(exrkit.read(PASSES, channels), reference.stacked(PASSES, names))


def test_channels_come_from_several_parts_and_views():
    wanted = [reference.stacked(STEREO, NORMAL, 10), reference.stacked(STEREO, ["ViewLayer.Depth.Z"], 2)]
    assert_same(exrkit.read(STEREO, ["ViewLayer.Normal.right", "ViewLayer.Depth"]), np.dstack(wanted))
    assert_same(exrkit.read(STEREO, part=10), wanted[0])
    assert_same(exrkit.read(STEREO, part="ViewLayer.Normal-right"), wanted[0])


def test_parts_with_other_windows_are_lined_up():
    path = IMAGES / "multi-part.exr"
    wanted = np.zeros((64, 96, 2), "float32")
    wanted[:, :, 0] = reference.planes(path, 0)["Z"]
    wanted[10:47, 20:73, 1] = reference.planes(path, 1)["G"]
    assert_same(exrkit.read(path, ["Z", "G"]), wanted)


def test_a_region_is_in_the_files_coordinates_and_zero_outside():
    path = IMAGES / "mixed-zip.exr"
    x, y, _, _ = reference.window(reference.header(path)["dataWindow"])
    assert x < 0
    name, whole = next(iter(reference.planes(path).items()))
    assert_same(exrkit.read(path, name, region=(x + 3, y + 2, 20, 9)), whole[2:11, 3:23])
    assert_same(exrkit.read(path, name, region=np.array([x - 2, y - 1, 6, 4])), np.pad(whole[:3, :4], ((1, 0), (2, 0))))


def test_the_levels_are_those_that_the_reference_decodes():
    with exrkit.open(IMAGES / "mip-up.exr") as file:
        (part,) = file.parts
        names = [channel.name for channel in part.channels]
        assert len(part.levels) > 3
        levels = [file.read(names, level=level, layout="chw") for level in range(len(part.levels))]
    assert b"".join(level.tobytes() for level in levels) == (IMAGES / "expected/mip-up.bin").read_bytes()


def test_any_of_the_three_types_can_be_asked_for():
    values = np.array([[0, 1, 300, 2047]])
    reference.write("types.exr", {dtype: values.astype(dtype) for dtype in ["float16", "float32", "uint32"]})
    for stored, wanted in itertools.product(["float16", "float32", "uint32"], [np.float16, "float32", np.dtype("u4")]):
        assert_same(exrkit.read("types.exr", stored, dtype=wanted), values.astype(wanted))
    assert exrkit.read("types.exr", "float*").dtype == np.float32
    with pytest.raises(exrkit.ArgumentError, match="no type holds both floats and the integers of uint32"):
        exrkit.read("types.exr", "*")


def test_ids_that_another_type_changes_get_a_warning():
    reference.write("ids.exr", {"id": np.array([[1, 2049]], "uint32"), "objectid": np.array([[3, 70_000]], "float32")})
    assert exrkit.read("ids.exr", "id", dtype="float32").tolist() == [[1, 2049]]
    assert exrkit.read("ids.exr", "objectid", dtype="uint32").tolist() == [[3, 70_000]]
    with pytest.warns(exrkit.ExrWarning, match="'id' has ids of 2048 or more"):
        exrkit.read("ids.exr", "id", out=np.empty((1, 2), "float16"))
    with pytest.warns(exrkit.ExrWarning, match=r"view\(numpy.uint32\)"):
        exrkit.read(PASSES, "CryptoObject00.R", dtype="uint32")


def test_numbered_channels_come_back_in_their_order():
    bands = reference.noise(3, 4, 12)
    file = reference.encoded({tuple(f"band.{nth}" for nth in range(12)): bands})
    assert_same(exrkit.read(file, "band"), bands)
    assert_same(exrkit.read(file), bands)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("steps", [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1), (2, 3, 2), (-2, -1, -3)])
def test_out_is_filled_with_its_own_strides_and_nothing_around_it_is_touched(order, steps):
    wanted = np.dstack([reference.stacked(STEREO, BEAUTY, 0), reference.stacked(STEREO, NORMAL, 3)])
    padded = [length * abs(step) + 2 for length, step in zip(wanted.shape, steps, strict=True)]

    def memory_and_view():
        memory = np.full([padded[axis] for axis in order], -7, "float32")
        inner = memory.transpose(np.argsort(order))[1:-1, 1:-1, 1:-1]
        return memory, inner[tuple(slice(None, None, step) for step in steps)]

    memory, out = memory_and_view()
    assert exrkit.read(STEREO, ["RGBA", "ViewLayer.Normal"], out=out) is out
    wanted_memory, view = memory_and_view()
    view[...] = wanted
    assert_same(memory, wanted_memory)


def test_out_gives_the_type_and_may_be_channels_first_or_mapped():
    out = np.memmap("frame.raw", "float32", "w+", shape=(4, 64, 96))
    exrkit.read(SCENE, layout="chw", out=out)
    assert_same(np.asarray(out), reference.stacked(SCENE, "RGBA").transpose(2, 0, 1).astype("float32"))
    for shape in [(64, 96), (64, 96, 1)]:
        found = exrkit.read(SCENE, "G", out=np.empty(shape, "float16"))
        assert_same(found.reshape(64, 96), reference.planes(SCENE)["G"])


def test_threads_fill_one_array_side_by_side_from_one_file():
    atlas = np.zeros((64, 96 * 16, 4), "float16")
    with exrkit.open(SCENE) as file, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda slot: file.read(out=slot), np.split(atlas, 16, axis=1)))
    assert_same(atlas, np.tile(reference.stacked(SCENE, "RGBA"), (1, 16, 1)))


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.empty((64, 96, 3), "f2"), r"shape \(64, 96, 3\).*need \(64, 96, 4\)"),
        (np.empty((64, 96, 4), "f8"), "float16 or float32 or uint32"),
        (np.empty((64, 96, 4), ">f4"), "float16 or float32 or uint32"),
        (np.broadcast_to(np.float16(0), (64, 96, 4)), "read-only"),
        (np.lib.stride_tricks.as_strided(np.empty(999, "f2"), (64, 96, 4), (2, 2, 2)), "overlap"),
        (np.empty(64 * 96 * 8 + 1, "u1")[1:].view("f2").reshape(64, 96, 4), "multiples of 2 bytes"),
        ([], "numpy array"),
    ],
)
def test_an_array_that_cannot_take_the_pixels_is_refused(out, message):
    with pytest.raises(exrkit.ArgumentError, match=message):
        exrkit.read(SCENE, out=out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": "ViewLayer.Nromal"}, "ViewLayer.Normal"),
        ({"channels": []}, "a name or a list of names"),
        ({"channels": {"R", "G"}}, "a name or a list of names"),
        ({"part": 1}, "no part 1"),
        ({"part": -1}, "integer from 0"),
        ({"region": np.s_[:4, :4]}, r"\(x, y, width, height\)"),
        ({"region": (0, 0, 2.5, 4)}, "the width of region"),
        ({"level": 1}, "level"),
        ({"dtype": float}, "float16 or float32 or uint32"),
        ({"layout": "whc"}, "'hwc' or 'chw'"),
        ({"threads": 0}, "integer from 1"),
        ({"limits": {"memory": 5}}, "exrkit.Limits"),
    ],
)
def test_a_wrong_argument_says_what_to_pass(options, message):
    with pytest.raises(exrkit.ArgumentError, match=message):
        exrkit.read(PASSES, **options)
