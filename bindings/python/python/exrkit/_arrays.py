"""Arrays with any strides, as the native module takes them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Strides: TypeAlias = tuple[int, int, int]


def as_hwc(array: Array, layout: str) -> Array:
    """A view with the axes height, width and channel, of an array with two or three."""
    if array.ndim == 2:
        return array[:, :, np.newaxis]
    return array.transpose(1, 2, 0) if layout == "chw" else array


def is_addressable(array: Array) -> bool:
    """Whether its samples can be used where they lie. Those in a packed record, or from a big-endian file, cannot."""
    return array.flags.aligned and array.dtype.isnative


def flat_view(array: Array) -> tuple[Array, Strides]:
    """The memory of an addressable array from its lowest address to its highest, and its strides in samples.

    The array has the axes height, width and channel, and is not empty.
    """
    # The stride of an axis with one item may be anything.
    steps = [
        stride // array.itemsize if size > 1 else 1 for size, stride in zip(array.shape, array.strides, strict=True)
    ]
    ascending = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
    length = 1 + sum((size - 1) * abs(step) for size, step in zip(array.shape, steps, strict=True))
    row, pixel, channel = steps
    return as_strided(ascending, shape=(length,), strides=(array.itemsize,)), (row, pixel, channel)
