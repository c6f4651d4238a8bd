"""Each step from file to file, beside the same in numpy."""

import shutil

import numpy as np
import OpenEXR
import pytest
import reference
from reference import IMAGES, PASSES, assert_same

import exrkit

RGBA = reference.noise(12, 16, 4, dtype="float32") + 0.25
RGB = RGBA[..., :3]
ALPHA = RGBA[..., 3:]
BACK = reference.noise(12, 16, 4, dtype="float32", seed=1)


def plan_of(pixels, **options):
    return exrkit.open(reference.encoded(pixels, **options)).rewrite()


def with_alpha(colours):
    return np.dstack([colours, ALPHA])


def windows(path):
    header = reference.header(path)
    return reference.window(header["dataWindow"]), reference.window(header["displayWindow"])


TO_ACESCG = np.array([[0.6131, 0.3395, 0.0474], [0.0702, 0.9164, 0.0135], [0.0206, 0.1096, 0.8698]])

STEPS = {
    "nothing": (lambda plan: plan, RGBA),
    "flip_horizontally": (lambda plan: plan.flip_horizontally(), RGBA[:, ::-1]),
    "flip_vertically": (lambda plan: plan.flip_vertically(), RGBA[::-1]),
    "turn right": (lambda plan: plan.turn(90), np.rot90(RGBA, -1)),
    "turn left": (lambda plan: plan.turn(-90), np.rot90(RGBA)),
    "turn twice": (lambda plan: plan.turn(180).turn(360), np.rot90(RGBA, 2)),
    "scale": (lambda plan: plan.resize(0.5, filter="box"), RGBA.reshape(6, 2, 8, 2, 4).mean((1, 3))),
    "size": (lambda plan: plan.resize(size=(4, 6), filter="box"), RGBA.reshape(6, 2, 4, 4, 4).mean((1, 3))),
    "fit": (lambda plan: plan.resize(fit=4, filter="box"), RGBA.reshape(3, 4, 4, 4, 4).mean((1, 3))),
    "expose": (lambda plan: plan.expose(2), with_alpha(RGB * 4)),
    "expose one": (lambda plan: plan.expose(1, "G"), RGBA * [1, 2, 1, 1]),
    "colour": (lambda plan: plan.convert_colour("acescg"), with_alpha(RGB @ TO_ACESCG.T)),
    "colour from": (
        lambda plan: plan.convert_colour("rec709", source="ACEScg"),
        with_alpha(RGB @ np.linalg.inv(TO_ACESCG).T),
    ),
    "premultiply": (lambda plan: plan.premultiply(), with_alpha(RGB * ALPHA)),
    "unpremultiply": (lambda plan: plan.unpremultiply(), with_alpha(RGB / ALPHA)),
    "clamp": (lambda plan: plan.clamp(0.5, 0.75), with_alpha(RGB.clip(0.5, 0.75))),
    "clamp alpha": (lambda plan: plan.clamp(-np.inf, 1, channels="A"), np.dstack([RGB, ALPHA.clip(max=1)])),
    "set_role": (lambda plan: plan.set_role("B", "data").expose(1), RGBA * [2, 2, 1, 1]),
    "rename": (lambda plan: plan.rename({"R": "B", "B": "R"}), RGBA[..., [2, 1, 0, 3]]),
    "shuffle": (
        lambda plan: plan.shuffle({"R": "A", "G": "G", "B": 0, "A": 0.5}),
        RGBA[..., [3, 1, 0, 0]] * [1, 1, 0, 0] + [0, 0, 0, 0.5],
    ),
    "over": (lambda plan: plan_of(BACK).over(plan.expose(1)), BACK + (1 - BACK[..., 3:]) * with_alpha(RGB * 2)),
}


@pytest.mark.parametrize(("step", "wanted"), STEPS.values(), ids=STEPS)
def test_a_step_gives_what_numpy_does(step, wanted):
    step(plan_of(RGBA)).write("out.exr")
    np.testing.assert_allclose(reference.stacked("out.exr", "RGBA"), wanted, atol=3e-4)


def test_light_is_added():
    plan_of(RGB).add(plan_of(BACK[..., :3])).write("out.exr")
    assert_same(reference.stacked("out.exr", "RGB"), RGB + BACK[..., :3])


def test_windows_are_cropped_padded_cut_and_moved():
    plan = plan_of(RGB)
    frame = (0, 0, 16, 12)
    for changed, data_window, display_window, wanted in [
        (plan.crop((2, 3, 5, 4)), (2, 3, 5, 4), frame, RGB[3:7, 2:7]),
        (plan.cut((2, 3, 5, 4)), (2, 3, 5, 4), (2, 3, 5, 4), RGB[3:7, 2:7]),
        (plan.reframe((-1, 0, 17, 12)), (-1, 0, 17, 12), frame, np.pad(RGB, ((0, 0), (1, 0), (0, 0)))),
        (plan.translate(5, -2), (5, -2, 16, 12), frame, RGB),
    ]:
        changed.write("out.exr")
        assert windows("out.exr") == (data_window, display_window)
        assert_same(reference.stacked("out.exr", "RGB"), wanted)


def test_an_automatic_crop_has_channels_a_threshold_and_a_margin():
    alpha = np.zeros((20, 30), "float32")
    alpha[5:9, 10:20] = 1
    alpha[15, 25] = 0.01
    plan = plan_of({"A": alpha, "Z": np.ones_like(alpha)})
    for cropped, wanted in [
        (plan.auto_crop(), (0, 0, 30, 20)),
        (plan.auto_crop("@alpha"), (10, 5, 16, 11)),
        (plan.auto_crop("A", threshold=0.1, margin=2), (8, 3, 14, 8)),
        (plan_of({"A": alpha}).append(plan).auto_crop(per_part=True), (10, 5, 16, 11)),
    ]:
        cropped.write("out.exr")
        assert windows("out.exr")[0] == wanted


def test_repair_takes_neighbours_or_a_value():
    grey = np.full((3, 3), 0.5, "float32")
    grey[1, 1] = np.nan
    for value, wanted in [(None, 0.5), (7, 7)]:
        plan_of(grey).repair(value).write("out.exr")
        assert reference.planes("out.exr")["Y"][1, 1] == wanted


def test_a_render_is_slimmed_in_place_with_a_codec_for_each_kind_of_pass():
    shutil.copy(PASSES, "render.exr")
    with exrkit.open("render.exr") as file:
        plan = file.rewrite().without("*.Specular.*").rename({"ViewLayer.*": "*"}).split_groups()
        plan.convert("float32", "Normal").write("render.exr", {"*": "piz", "@colour": "dwaa"})
    parts = {part.name(): part for part in reference.parts("render.exr")}
    assert {name: part.compression() == OpenEXR.DWAA_COMPRESSION for name, part in parts.items()} == {
        "Combined": True,
        "CryptoObject00": False,
        "Depth": False,
        "Diffuse": True,
        "Normal": False,
    }
    assert parts["Depth"].compression() == OpenEXR.PIZ_COMPRESSION
    wanted = reference.planes(PASSES)["ViewLayer.Normal.X"].astype("float32")
    assert_same(parts["Normal"].channels["Normal.X"].pixels, wanted)


def test_a_part_that_cannot_have_a_codec_says_so():
    with pytest.warns(exrkit.ExrWarning, match="part 0 keeps zip.*split_groups"):
        exrkit.open(PASSES).rewrite().write("out.exr", {"@colour": "b44"})


def test_parts_are_picked_joined_and_merged():
    parts = exrkit.open(IMAGES / "multi-part.exr").rewrite()
    parts.part("rgba").select(["R", "A"]).append(parts.part(0).convert("float16")).merge_parts().write("out.exr")
    assert len(reference.parts("out.exr")) == 1
    assert sorted(reference.planes("out.exr")) == ["A", "R", "Z"]
    assert_same(reference.planes("out.exr")["Z"], reference.planes(IMAGES / "multi-part.exr")["Z"].astype("float16"))


def test_deep_parts_are_flattened_and_mattes_are_written():
    exrkit.open(IMAGES / "deep-zips.exr").rewrite().flatten().write("flat.exr")
    assert_same(reference.stacked("flat.exr", "RGBA"), exrkit.read(IMAGES / "deep-zips.exr"))
    exrkit.open(PASSES).rewrite().matte("bunny").write("matte.exr")
    assert reference.planes("matte.exr")["A"].tobytes() == (IMAGES / "expected/passes.matte.bin").read_bytes()


def test_a_texture_is_made_and_turned_back_into_scan_lines():
    plan_of(RGB).texture(wrap=("periodic", "clamp")).write("texture.exr", tiles=8)
    header = reference.header("texture.exr")
    assert (header["tiles"].xSize, header["tiles"].mode) == (8, OpenEXR.MIPMAP_LEVELS)
    assert header["wrapmodes"] == "periodic,clamp"
    exrkit.open("texture.exr").rewrite().write("lines.exr", "rle", tiles=False)
    assert reference.header("lines.exr")["type"] == OpenEXR.scanlineimage
    plan_of(RGB[:8]).texture(envmap="latlong").write("sky.exr")
    assert reference.header("sky.exr")["envmap"] == OpenEXR.ENVMAP_LATLONG


def test_attributes_are_set_and_removed_without_a_second_loss():
    lossy = IMAGES / "scene-dwaa.exr"
    exrkit.open(lossy).rewrite().write("one.exr", attributes={"owner": "me", "comments": "draft"})
    exrkit.open("one.exr").rewrite().write("two.exr", attributes={"comments": None})
    assert reference.header("two.exr")["owner"] == "me"
    assert "comments" not in reference.header("two.exr")
    assert_same(reference.stacked("two.exr", "RGBA"), reference.stacked(lossy, "RGBA"))
    with pytest.warns(exrkit.ExrWarning, match="dwaa"):
        exrkit.open(lossy).rewrite().expose(1).write("again.exr")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda plan: plan.resize(), "one of scale, size and fit"),
        (lambda plan: plan.resize(2, filter="cubic"), "mitchell"),
        (lambda plan: plan.convert_colour("adobe1998x"), "acescg"),
        (lambda plan: plan.turn(45), "multiple of 90"),
        (lambda plan: plan.expose(float("nan")), "finite"),
        (lambda plan: plan.over("back.exr"), r"file.rewrite\(\)"),
        (lambda plan: plan.select("Q"), "matches no channel"),
        (lambda plan: plan.crop((0, 0, 99, 99)), "99"),
    ],
)
def test_a_wrong_step_is_refused(step, message):
    with pytest.raises(exrkit.ArgumentError, match=message):
        step(plan_of(RGBA)).write("out.exr")
