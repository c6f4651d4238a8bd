"""Attributes as plain Python values, and back.

The standard has more types than Python: a time code, for one, is a `str` here. A value that would be written with
another type than it was read with is therefore of a subclass, which remembers its bytes. All these values are
immutable, so whatever is made from one is plain again.
"""

import numbers
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from . import _arguments
from ._errors import ArgumentError
from ._geometry import Rect

# What describes the layout of the pixels is a field of a `Part`, and one of these arguments of `write`.
LAYOUT = {
    "channels": "the arrays",
    "compression": "compression=",
    "dataWindow": "origin=",
    "displayWindow": "display_window=",
    "tiles": "tiles= and levels=",
    "type": "tiles=",
    "lineOrder": "exrkit",
    "chunkCount": "exrkit",
    "version": "exrkit",
}

# For these, four integers are a `Rect` although they are not given as one.
_STANDARD_RECTS = ("originalDataWindow", "sensorAcquisitionRectangle")
_SIZES_OF_MATRICES = {"m33f": 3, "m33d": 3, "m44f": 4, "m44d": 4}


class _Stored:
    stored: tuple[str, bytes]
    """The name of its type, and its bytes in the file."""


class _StoredStr(_Stored, str):
    pass


class _StoredBytes(_Stored, bytes):
    pass


class _StoredFloat(_Stored, float):
    pass


class _StoredTuple(_Stored, tuple[Any, ...]):
    pass


class Numbers(NamedTuple):
    """Numbers as the library parses them."""

    type_name: str
    text: str


class Setting(NamedTuple):
    name: str
    value: str | bytes | Numbers | list[str] | None
    stored: tuple[str, bytes] | None


def from_file(found: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {each["name"]: _value(each) for each in found if each["name"] not in LAYOUT}


def _value(found: Mapping[str, Any]) -> Any:
    type_name = found["type_name"]
    plain = _plain(type_name, found["content"])
    if type_name in ("string", "stringvector") and not isinstance(plain, bytes):
        return plain
    written = _given(found["name"], plain)
    if isinstance(written, Numbers) and written.type_name == type_name:
        return plain
    subclasses = {str: _StoredStr, bytes: _StoredBytes, float: _StoredFloat}
    value = subclasses.get(type(plain), _StoredTuple)(plain)
    value.stored = (type_name, found["stored"])
    return value


def _plain(type_name: str, content: str | list[str] | bytes) -> Any:
    """`content` is how the library prints the value, unless it is a list of strings or has no such form."""
    if not isinstance(content, str):
        return content
    items = content.split(", ") if content else []
    match type_name:
        case "int":
            return int(content)
        case "float" | "double":
            return float(content)
        case "v2i" | "v3i" | "keycode":
            return tuple(map(int, items))
        case "v2f" | "v2d" | "v3f" | "v3d" | "box2f" | "chromaticities":
            return tuple(map(float, items))
        case "floatvector":
            return list(map(float, items))
        case "box2i":
            left, top, right, bottom = map(int, items)
            return Rect(left, top, right - left + 1, bottom - top + 1)
        case "rational":
            above, below = map(int, content.split("/"))
            return Fraction(above, below) if below else (above, below)
        case _ if size := _SIZES_OF_MATRICES.get(type_name):
            return tuple(tuple(map(float, items[start : start + size])) for start in range(0, len(items), size))
        case _:
            return content


def settings(attributes: Mapping[str, Any] | None) -> list[Setting]:
    result = []
    for name, value in _arguments.optional_mapping("attributes", attributes).items():
        if _arguments.text("the name of an attribute", name) in LAYOUT:
            raise ArgumentError(f"the attribute {name} is set by {LAYOUT[name]}; leave it out of attributes")
        stored = value.stored if isinstance(value, _Stored) else None
        result.append(Setting(name, None if value is None else _given(name, value), stored))
    return result


def _given(name: str, value: Any) -> str | bytes | Numbers | list[str]:
    what = f"the attribute {name!r}"
    if isinstance(value, np.ndarray | np.generic):
        value = _from_numpy(np.asarray(value))
    if name in _STANDARD_RECTS and isinstance(value, list | tuple) and len(value) == len(Rect._fields):
        value = Rect(*value)
    match value:
        case Rect():
            x, y, width, height = (_arguments.integer(what, item, -(2**32), 2**32) for item in value)
            return Numbers("box2i", _listed([x, y, x + width - 1, y + height - 1]))
        case str():
            return _arguments.text(what, value)
        case bytes() | bytearray():
            return bytes(value)
        case numbers.Integral():
            return Numbers("int", str(_arguments.integer(what, value, _arguments.LEAST)))
        case Fraction():
            return Numbers("rational", f"{value.numerator}/{value.denominator}")
        case float():
            return Numbers("float" if _are_single([value]) else "double", _listed([value]))
        case list() | tuple() if all(isinstance(item, str) for item in value):
            return [_arguments.text(what, item) for item in value]
        case list() | tuple():
            items = [
                _from_numpy(np.asarray(item)) if isinstance(item, np.ndarray | np.generic) else item for item in value
            ]
            if found := _vector(items, is_list=isinstance(value, list)) or _matrix(items):
                return found
    _arguments.refuse(
        what, value, "a string, a number, bytes, a matrix, or a list of strings or of numbers that floats hold"
    )


def _from_numpy(array: np.ndarray[Any, Any]) -> Any:
    """Its items as Python's. Floats of 32 bits get their shortest digits, so that they stay such."""
    if array.dtype.kind == "f" and array.dtype.itemsize <= 4:
        array = array.astype(np.float32).astype(str).astype(float)
    items = array.tolist()
    return tuple(items) if array.ndim else items


def _vector(items: Sequence[Any], is_list: bool) -> Numbers | None:
    if not all(isinstance(item, int | float) for item in items):
        return None
    count = len(items)
    integers = [item for item in items if isinstance(item, int)]
    if count in (2, 3) and len(integers) == count:
        return Numbers(f"v{count}i", _listed(items))
    if count in (2, 3) and not is_list:
        return Numbers(f"v{count}{'f' if _are_single(items) else 'd'}", _listed(items))
    # A longer list can only be of 32-bit floats, which would make other integers of large ones.
    return Numbers("floatvector", _listed(items)) if all(abs(item) <= 2**24 for item in integers) else None


def _matrix(rows: Sequence[Any]) -> Numbers | None:
    size = len(rows)
    if size not in (3, 4) or not all(isinstance(row, list | tuple) and len(row) == size for row in rows):
        return None
    items = [item for row in rows for item in row]
    if not all(isinstance(item, numbers.Real) for item in items):
        return None
    return Numbers(f"m{size}{size}{'f' if _are_single(items) else 'd'}", _listed(items))


def _listed(items: Sequence[float]) -> str:
    return ",".join(str(int(item)) if isinstance(item, int) else repr(float(item)) for item in items)


def _are_single(items: Sequence[float]) -> bool:
    """Whether floats of 32 bits hold them, or would be read back as them: 0.1 is such, but not 1 / 3."""
    doubles = np.array(_listed(items).split(","), float)
    with np.errstate(over="ignore"):
        singles = doubles.astype(np.float32)
    return bool(np.all((singles == doubles) | (singles.astype(str).astype(float) == doubles) | np.isnan(doubles)))
