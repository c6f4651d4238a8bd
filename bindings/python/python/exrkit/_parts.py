"""What an open file tells about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _attributes
from ._arrays import Array
from ._geometry import Rect


@dataclass(frozen=True, kw_only=True)
class Channel:
    """One channel of a `Part`."""

    name: str
    dtype: np.dtype[Any]
    role: str
    """What its samples are: `colour`, `alpha`, `depth`, `vector`, `id`, `coverage` or `data`."""
    view: str | None
    """The view that it belongs to, such as `left`."""
    colour_space: str | None
    """The space of a colour, such as `lin_rec709_scene`."""
    sampling: tuple[int, int]
    """The pixels from one sample to the next, across and down. `read` gives every pixel the sample that covers it."""


@dataclass(frozen=True, kw_only=True)
class Part:
    """One of the images in a file. Each has its own channels, data window and codec."""

    name: str | None
    data_window: Rect
    """The pixels that are stored."""
    display_window: Rect
    """The frame that is shown."""
    channels: tuple[Channel, ...]
    """Sorted by name, as in the file."""
    compression: str
    tiles: tuple[int, int] | None
    """Their width and height, or `None` for scan lines."""
    chunk_size: tuple[int, int]
    """The width and the height of the pixels that are compressed together. A read decodes whole chunks."""
    levels: dict[tuple[int, int], Rect]
    """The window of each level, by how often its width and its height are halved. Every part has `(0, 0)`."""
    is_deep: bool
    """Whether a pixel holds any number of samples."""
    attributes: dict[str, Any] = field(repr=False)
    """All but those that describe the layout of the pixels. `write` takes them as they are."""


def part_of(facts: Mapping[str, Any]) -> Part:
    converted = {
        "data_window": Rect(*facts["data_window"]),
        "display_window": Rect(*facts["display_window"]),
        "channels": tuple(Channel(**{**each, "dtype": np.dtype(each["dtype"])}) for each in facts["channels"]),
        "levels": {level: Rect(*window) for level, window in facts["levels"]},
        "attributes": _attributes.from_file(facts["attributes"]),
    }
    return Part(**{**facts, **converted})


@dataclass(frozen=True, kw_only=True)
class ArrayInfo:
    """The array that a read would give; see `File.describe`."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    region: Rect
    """Where its pixels lie in the file."""
    channels: tuple[str, ...]
    """The names along its axis of channels."""
    parts: tuple[int, ...]
    """The index of the part that each channel comes from."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DeepPixels:
    """The samples of deep pixels; see `File.read_deep`."""

    region: Rect
    offsets: NDArray[np.int64]
    """The number of samples before each pixel, row after row, and then the total."""
    channels: dict[str, Array]
    """For each channel, the samples of all pixels in one flat array."""

    @property
    def counts(self) -> NDArray[np.int64]:
        """The number of samples in each pixel, by row and column."""
        return np.diff(self.offsets).reshape(self.region.height, self.region.width)
