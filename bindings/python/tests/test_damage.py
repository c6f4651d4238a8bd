"""Broken files, limits, recovery, and arguments of any kind."""

import contextlib
import dataclasses
import inspect
import io
import itertools
import pickle
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from reference import IMAGES, PASSES, SCENE, assert_same

import exrkit


def test_errors_are_one_family_and_survive_a_pickle():
    for call, classes in [
        (lambda: exrkit.read("absent.exr"), [exrkit.FileError, OSError]),
        (lambda: exrkit.read(b"\x89PNG\r\n\x1a\n" * 9), [exrkit.FormatError, ValueError]),
        (lambda: exrkit.read(b""), [exrkit.FormatError, ValueError]),
        (lambda: exrkit.read(SCENE, limits=exrkit.Limits(dimension=95)), [exrkit.LimitError, ValueError]),
        (lambda: exrkit.read(SCENE, "Q"), [exrkit.ArgumentError, ValueError]),
    ]:
        with pytest.raises(exrkit.Error) as raised:
            call()
        copied = pickle.loads(pickle.dumps(raised.value))
        assert str(copied) == str(raised.value)
        assert all(isinstance(copied, each) for each in classes)


def test_limits_hold_before_an_array_is_made():
    exactly = exrkit.Limits(memory=96 * 64 * 4 * 2)
    assert exrkit.read(SCENE, limits=exactly).shape == (64, 96, 4)
    with pytest.raises(exrkit.LimitError, match="bytes of pixels"):
        exrkit.read(SCENE, dtype="float32", limits=exactly)
    with pytest.raises(exrkit.LimitError):
        exrkit.read(SCENE, region=(0, 0, 2**30, 2**30))
    with pytest.raises(exrkit.LimitError):
        exrkit.open(SCENE, limits=exrkit.Limits.untrusted()).rewrite().resize(1000).write("out.exr")
    with pytest.raises(exrkit.ArgumentError, match="the limit parts"):
        dataclasses.replace(exactly, parts=-1)


def test_a_small_file_that_claims_a_huge_picture_gets_no_array():
    file = reference.encoded(np.zeros((16, 16), "float16"))
    huge = file.replace(struct.pack("<4i", 0, 0, 15, 15), struct.pack("<4i", 0, 0, 999_999, 15))
    with pytest.raises(exrkit.FormatError, match="the file ends"):
        exrkit.read(huge)


@pytest.mark.filterwarnings("ignore:.*offset table:exrkit.ExrWarning")
def test_recovery_gives_zeros_and_says_where():
    pixels = reference.noise(64, 32) + 1
    unfinished = reference.encoded(pixels)[:-10]
    with pytest.raises(exrkit.FormatError, match="recover=True"):
        exrkit.read(unfinished)
    with pytest.warns(exrkit.MissingPixelsWarning) as caught:
        found = exrkit.read(unfinished, recover=True)
    (missing,) = [each for each in caught if each.category is exrkit.MissingPixelsWarning]
    assert missing.filename == __file__
    warning = pickle.loads(pickle.dumps(missing.message))
    assert (warning.part, warning.level, warning.region) == (0, (0, 0), (0, 48, 32, 16))
    pixels[48:] = 0
    assert_same(found, pixels)


@pytest.mark.filterwarnings("ignore:.*offset table:exrkit.ExrWarning")
def test_each_thread_is_warned_of_the_pixels_that_it_lacks():
    file = exrkit.open(reference.encoded(reference.noise(64, 512))[:-10], recover=True)

    def is_warned(top):
        # In these tests a warning is an error.
        try:
            file.read(region=(0, top, 512, 16))
        except exrkit.MissingPixelsWarning:
            return True
        return False

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(is_warned, [0, 48] * 1000)) == [False, True] * 1000


@pytest.mark.filterwarnings("ignore::exrkit.ExrWarning")
def test_mutated_files_are_read_or_refused():
    chance = random.Random(1)
    files = [path.read_bytes() for path in sorted(IMAGES.glob("*.exr"))]
    uses = [
        repr,
        exrkit.File.read,
        exrkit.File.read_deep,
        exrkit.File.cryptomattes,
        exrkit.File._repr_png_,
        lambda file: file.read("*", dtype="float32", layout="chw"),
        lambda file: file.matte("bunny"),
        lambda file: file.rewrite().auto_crop().write(io.BytesIO()),
        lambda file: reference.encoded(np.zeros((1, 1)), attributes=file.attributes),
    ]
    outcomes = {"read": 0, "refused": 0}
    for _ in range(600):
        content = bytearray(chance.choice(files))
        for _ in range(chance.randint(1, 3)):
            content[chance.randrange(min(len(content), chance.choice([600, 10**6])))] = chance.randrange(256)
        for use in uses:
            try:
                use(exrkit.open(content, limits=exrkit.Limits.untrusted(), recover=chance.random() < 0.5))
                outcomes["read"] += 1
            except exrkit.Error:
                outcomes["refused"] += 1
    assert min(outcomes.values()) > 1000


ODD_VALUES = [
    *[None, True, -1, 0, 3, 2**31 - 1, 2**70, 0.5, -1e38, 1e300, float("nan"), object(), ...],
    *["", "*", "\0", "\ud800", "\udc80", b"x", [], ["R", 1], [[]], {}, {"": ""}, {1: 2}, {"a": {"b": {}}}],
    *[(0, 0), (2**31 - 1, 1), (-(2**31), -(2**31), 2**31 - 1, 2**31 - 1), (2**31 - 1, 0, 9, 9), (0, 0, 0, 0)],
    *[np.zeros(()), np.zeros(4, int), np.zeros((0, 0)), np.zeros((2, 2), object)],
]


@pytest.mark.filterwarnings("ignore::exrkit.ExrWarning")
def test_any_value_for_any_argument_is_taken_or_refused_with_an_error_of_the_family():
    def open_file(path=SCENE):
        return exrkit.open(path, limits=exrkit.Limits(memory=1 << 26, dimension=4096, output_bytes=1 << 26))

    plan = open_file().rewrite()
    calls = [
        (exrkit.read, {"source": SCENE, "limits": exrkit.Limits.untrusted()}),
        (exrkit.write, {"target": io.BytesIO(), "pixels": np.zeros((4, 4))}),
        (lambda value: reference.encoded(np.zeros((1, 1)), attributes={"note": value}), {}),
        (open_file().describe, {}),
        (open_file(IMAGES / "deep-zips.exr").read_deep, {}),
        (open_file(PASSES).matte, {"names": "bunny"}),
        (plan.write, {"target": io.BytesIO()}),
    ]
    usual = {"channels": "R", "region": (0, 0, 4, 4), "right": 1, "down": 1, "role": "data", "dtype": "f2"}
    usual |= {"stops": 1, "to": "acescg", "scale": 1, "names": {"R": "red"}}
    for name, step in inspect.getmembers(plan, inspect.ismethod):
        if not name.startswith("_") and name != "write":
            calls.append((step, {key: usual[key] for key in inspect.signature(step).parameters if key in usual}))

    tried = 0
    for call, arguments in calls:
        for name, value in itertools.product(inspect.signature(call).parameters, ODD_VALUES):
            tried += 1
            with contextlib.suppress(exrkit.Error):
                result = call(**{**arguments, name: value})
                if isinstance(result, exrkit.Rewrite):
                    result.write(io.BytesIO())
    assert tried > 3000
