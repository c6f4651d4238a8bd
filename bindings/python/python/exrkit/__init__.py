"""Read, write and process OpenEXR images as numpy arrays.

>>> import exrkit
>>> pixels = exrkit.read("render.exr")  # the main picture, whatever its channels are called
>>> pixels.shape, pixels.dtype
((192, 288, 4), dtype('float16'))
>>> exrkit.write("brighter.exr", pixels * 2, compression="dwaa")

`open` tells what else a file has, and processes it. `exrkit.dask` and `exrkit.imageio` connect to those packages.
"""

from . import _native, _shutdown
from ._errors import (
    ArgumentError,
    Error,
    ExrWarning,
    FileError,
    FormatError,
    LimitError,
    MissingPixelsWarning,
)
from ._file import File, open, read
from ._geometry import Rect
from ._limits import Limits
from ._parts import ArrayInfo, Channel, DeepPixels, Part
from ._rewrite import Rewrite
from ._write import Layer, write

_shutdown.register()

__version__: str = _native.VERSION

__all__ = [
    "ArgumentError",
    "ArrayInfo",
    "Channel",
    "DeepPixels",
    "Error",
    "ExrWarning",
    "File",
    "FileError",
    "FormatError",
    "Layer",
    "LimitError",
    "Limits",
    "MissingPixelsWarning",
    "Part",
    "Rect",
    "Rewrite",
    "open",
    "read",
    "write",
]
