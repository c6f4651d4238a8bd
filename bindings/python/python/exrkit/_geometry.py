"""Rectangles of pixels."""

from typing import NamedTuple


class Rect(NamedTuple):
    """A rectangle in a file's pixel coordinates. `x` grows rightwards and `y` downwards, and both may be negative.

    Wherever one is taken, a plain `(x, y, width, height)` will do.
    """

    x: int
    y: int
    width: int
    height: int
