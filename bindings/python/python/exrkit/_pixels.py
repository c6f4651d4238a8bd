"""Which channels the arrays that are to be written stand for."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _arrays
from ._arrays import Array
from ._errors import ArgumentError, warn

Pixels: TypeAlias = ArrayLike | Mapping[Any, Any]

_PICTURES = {1: ["Y"], 2: ["Y", "A"], 3: ["R", "G", "B"], 4: ["R", "G", "B", "A"]}


def named_arrays(pixels: Pixels, layout: str) -> list[tuple[list[str], Array]]:
    """Arrays of one size with the axes height, width and channel, each with the names of its channels."""
    by_key = pixels if isinstance(pixels, Mapping) else {"": pixels}
    if not by_key:
        raise ArgumentError("pixels is empty, but a part needs a channel")
    result = []
    sizes = {}
    for key, value in by_key.items():
        what = "pixels" if key == "" else f"pixels[{key!r}]"
        array = _samples(what, value)
        hwc = _arrays.as_hwc(array, layout)
        names = _channel_names(key, hwc.shape[2])
        if len(names) != hwc.shape[2]:
            raise ArgumentError(f"{what} has the shape {array.shape}, {_advice(key, array, layout)}")
        result.append((names, hwc))
        sizes[hwc.shape[:2]] = what
    if len(sizes) > 1:
        found = ", ".join(f"{what} is {width} x {height}" for (height, width), what in sizes.items())
        raise ArgumentError(f"the arrays of a part must have one size, but {found}; a Layer makes a part of its own")
    return result


def _samples(what: str, value: Any) -> Array:
    """The array itself if a file can hold its samples, or else a copy that it can."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{what} is no array: {error}") from error
    if array.dtype.kind in "iub" and array.dtype.name != "uint32":
        raise ArgumentError(
            f"{what} has the type {array.dtype}. For a picture, pass linear floats in which 1 is white: divide by 255 "
            "or 65535, and undo any gamma. For ids, pass astype(numpy.uint32)"
        )
    if array.dtype.kind not in "fu":
        _arguments.refuse(what, value, "an array of float16, float32, float64 or uint32, or a dict of them")
    if array.ndim not in (2, 3) or array.size == 0:
        raise ArgumentError(
            f"{what} has the shape {array.shape}, but must be (height, width) or (height, width, channels), and not "
            "empty. A file holds one frame"
        )
    if array.dtype.itemsize > 4:
        return _narrowed(what, array)
    return array if _arrays.is_addressable(array) else array.astype(array.dtype.name)


def _narrowed(what: str, array: Array) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        narrow = array.astype(np.float32)
    if lost := np.count_nonzero(np.isfinite(array[np.isinf(narrow)])):
        warn(f"{what}: {lost} of its samples are too large for float32, and become infinite")
    return narrow


def _channel_names(key: object, count: int) -> list[str]:
    """The names for so many channels under a key. There are none, or another number, if the two do not fit."""
    if not isinstance(key, str):
        return _arguments.names("a key of pixels", key)
    if key == "":
        return _PICTURES.get(count, [])
    if key in ("RGB", "RGBA"):
        return list(key)
    if count == 1:
        return [_arguments.text("a key of pixels", key)]
    # Two channels of a pass are rather a vector than grey and alpha, so they are not guessed.
    return _channel_names(tuple(f"{key}.{name}" for name in _PICTURES[count]), count) if count in (3, 4) else []


def _advice(key: object, array: Array, layout: str) -> str:
    count = _arrays.as_hwc(array, layout).shape[2]
    other_layout = "chw" if layout == "hwc" else "hwc"
    other_count = _arrays.as_hwc(array, other_layout).shape[2]
    fits_other_layout = len(_channel_names(key, other_count)) == other_count
    by_name = "name each in a tuple as its key, as in {('flow.U', 'flow.V'): array}"
    return f"which has {count} channels as {layout}; " + (
        f"pass layout={other_layout!r}" if fits_other_layout else by_name
    )
