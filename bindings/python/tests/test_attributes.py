"""Attributes as plain values, and their bytes in a file."""

import copy
import pickle
import struct
from fractions import Fraction

import numpy as np
import pytest
import reference

import exrkit

PIXEL = np.zeros((1, 1), "float16")


def entry(name, type_name, content):
    """An attribute as the format stores it."""
    return name.encode() + b"\0" + type_name.encode() + b"\0" + struct.pack("<i", len(content)) + content


def file_with(attribute):
    """A file that has these bytes in place of an attribute of the same length."""
    filler = "x" * (len(attribute) - len(entry("f", "string", b"")))
    file = reference.encoded(PIXEL, attributes={"f": filler})
    return file.replace(entry("f", "string", filler.encode()), attribute)


def attributes_of(file):
    return exrkit.open(file).attributes


def rows(size, scale=1.0):
    return tuple(tuple((row * size + column) * scale for column in range(size)) for row in range(size))


def flat(matrix):
    return [item for row in matrix for item in row]


CHROMATICITIES = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)

# Values whose type follows from the value itself.
PLAIN = [
    (-7, "int", struct.pack("<i", -7)),
    (0.1, "float", struct.pack("<f", 0.1)),
    (float("inf"), "float", struct.pack("<f", float("inf"))),
    (1 / 3, "double", struct.pack("<d", 1 / 3)),
    ("Néon, 2\n", "string", "Néon, 2\n".encode()),
    ("Zo\udceb", "string", b"Zo\xeb"),
    (["a, b", ""], "stringvector", struct.pack("<i4si", 4, b"a, b", 0)),
    ([0.5, 2.0, 0.1], "floatvector", struct.pack("<3f", 0.5, 2, 0.1)),
    ([1, 2, 3, 4], "floatvector", struct.pack("<4f", 1, 2, 3, 4)),
    ((1, -2), "v2i", struct.pack("<2i", 1, -2)),
    ((1, 2, 3), "v3i", struct.pack("<3i", 1, 2, 3)),
    ((0.1, 2.0), "v2f", struct.pack("<2f", 0.1, 2)),
    ((1e300, 2.0, 3.0), "v3d", struct.pack("<3d", 1e300, 2, 3)),
    (exrkit.Rect(-1, 2, 10, 20), "box2i", struct.pack("<4i", -1, 2, 8, 21)),
    (rows(3), "m33f", struct.pack("<9f", *flat(rows(3)))),
    (rows(4, 1 / 7), "m44d", struct.pack("<16d", *flat(rows(4, 1 / 7)))),
    (Fraction(24000, 1001), "rational", struct.pack("<iI", 24000, 1001)),
    (b"\0\xff", "bytes", struct.pack("<i2s", 0, b"\0\xff")),
]

# Values that would get another type, had they not come from a file.
REMEMBERED = [
    ((0.0, 0.5, 1.0, 1.5), "box2f", struct.pack("<4f", 0, 0.5, 1, 1.5)),
    (CHROMATICITIES, "chromaticities", struct.pack("<8f", *CHROMATICITIES)),
    ((1, 2, 3, 4, 5, 4, 64), "keycode", struct.pack("<7i", 1, 2, 3, 4, 5, 4, 64)),
    (0.5, "double", struct.pack("<d", 0.5)),
    ((1.0, 2.0), "v2d", struct.pack("<2d", 1, 2)),
    (rows(3), "m33d", struct.pack("<9d", *flat(rows(3)))),
    ("01:02:03:04", "timecode", struct.pack("<2I", 0x01020384, 0xCAFE)),
    ("cube", "envmap", b"\1"),
    ((5, 0), "rational", struct.pack("<iI", 5, 0)),
    ((), "floatvector", b""),
    (b"{}", "bytes", struct.pack("<i4s2s", 4, b"json", b"{}")),
    (struct.pack("<2I4B", 1, 1, 9, 8, 7, 6), "preview", struct.pack("<2I4B", 1, 1, 9, 8, 7, 6)),
    (b"\1\2\3", "studioType", b"\1\2\3"),
]


@pytest.mark.parametrize(("value", "type_name", "content"), PLAIN)
def test_a_plain_value_is_written_with_its_type(value, type_name, content):
    assert entry("note", type_name, content) in reference.encoded(PIXEL, attributes={"note": value})


@pytest.mark.parametrize(("value", "type_name", "content"), PLAIN + REMEMBERED)
def test_an_attribute_is_read_as_a_plain_value_and_goes_back_byte_for_byte(value, type_name, content):
    stored = entry("a long enough name", type_name, content)
    attributes = attributes_of(file_with(stored))
    assert attributes["a long enough name"] == value
    assert isinstance(attributes["a long enough name"], type(value))
    for passed_on in [attributes, copy.deepcopy(attributes), pickle.loads(pickle.dumps(attributes))]:
        assert stored in reference.encoded(PIXEL, attributes=passed_on)


def test_attributes_of_the_standard_get_its_types_from_values_as_people_type_them():
    attributes = {
        "framesPerSecond": 23.976,
        "timeCode": "01:00:00:12",
        "chromaticities": "acescg",
        "expTime": Fraction(1, 50),
        "isoSpeed": 800,
        "worldToCamera": np.eye(4) / 3,
        "screenWindowCenter": [1, 0],
        "originalDataWindow": (10, 20, 30, 40),
        "multiView": ("left", "right"),
        "lens": np.float32(0.1),
    }
    exrkit.write("out.exr", PIXEL, attributes=attributes)
    header = reference.header("out.exr")
    assert header["framesPerSecond"] == Fraction(24000, 1001)
    assert (header["timeCode"].hours, header["timeCode"].frame) == (1, 12)
    assert header["chromaticities"][:2] == pytest.approx((0.713, 0.293))
    assert (header["expTime"], header["isoSpeed"], header["lens"]) == (np.float32(0.02), 800.0, np.float32(0.1))
    reference.assert_same(header["worldToCamera"], np.eye(4, dtype="float32") / 3)
    reference.assert_same(header["screenWindowCenter"], np.array([1, 0], "float32"))
    assert reference.window(header["originalDataWindow"]) == (10, 20, 30, 40)
    assert header["multiView"] == ["left", "right"]


def test_a_broken_attribute_of_a_file_is_left_out_with_a_warning():
    with pytest.warns(exrkit.ExrWarning):
        attributes = attributes_of(file_with(entry("a long enough name", "v2f", b"\1\2\3")))
    with pytest.warns(exrkit.ExrWarning, match="left out"):
        file = reference.encoded(PIXEL, attributes=attributes)
    assert "a long enough name" not in attributes_of(file)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"compression": "piz"}, "compression="),
        ({"owner": 5}, "owner has the type string"),
        ({"timeCode": "noon"}, "01:02:03:04"),
        ({"count": 2**40}, "integer from"),
        ({"seeds": [1, 2, 3, 2**24 + 1]}, "that floats hold"),
        ({"nested": {"a": 1}}, "a string, a number"),
        ({"": 1}, "1 to 255 bytes"),
        ({"text": "\ud800"}, "UTF-8"),
        ([("owner", "me")], "a dict"),
    ],
)
def test_an_attribute_that_no_file_can_hold_is_refused(attributes, message):
    with pytest.raises(exrkit.ArgumentError, match=message):
        reference.encoded(PIXEL, attributes=attributes)
