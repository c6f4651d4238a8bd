"""Writing arrays."""

import dataclasses
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import DTypeLike

from . import _arguments, _arrays, _attributes, _io, _native, _storage
from ._arguments import Layout, Region, Size
from ._arrays import Array, Strides
from ._errors import ArgumentError
from ._geometry import Rect
from ._pixels import Pixels, named_arrays
from ._storage import Levels


@dataclass(frozen=True, eq=False)
class Layer:
    """The pixels of one part of a file that is to be written, with the arguments of `write` that differ for it.

    Its `attributes` are added to those of the file. `tiles=False` gives it scan lines, whatever the other parts have.
    """

    pixels: Pixels
    compression: str | None = None
    attributes: Mapping[str, Any] | None = None
    _: KW_ONLY
    dtype: DTypeLike | None = None
    tiles: Size | Literal[False] | None = None
    levels: Levels | None = None
    origin: tuple[int, int] | None = None


class NewPart(NamedTuple):
    data_window: Rect
    display_window: Rect
    arrays: list[tuple[list[str], Array, Strides]]
    dtype: str | None
    codec: _storage.Codec
    tiling: _storage.Tiling
    attributes: list[_attributes.Setting]


def write(
    target: _io.Target,
    pixels: Pixels,
    compression: str = "zip",
    attributes: Mapping[str, Any] | None = None,
    *,
    dtype: DTypeLike | None = None,
    layout: Layout = "hwc",
    tiles: Size | None = None,
    levels: Levels | None = None,
    origin: tuple[int, int] = (0, 0),
    display_window: Region | None = None,
    clamp: bool = False,
    threads: int | None = None,
) -> None:
    """Writes an array, or a dict of them, as a file.

    Args:
        target: A path or a binary file object. A path gets the whole file or stays as it was.
        pixels: An array of `float16`, `float32` or `uint32`, with any strides; `float64` is narrowed to `float32`.
            By the number of its channels it is grey, grey and alpha, RGB or RGBA. In a dict, the key of a single
            channel is its name, that of three or four is the group for `R G B A`, and a tuple names each channel.
            If the values are `Layer`s or dicts themselves, each is a part, with the key as its name.
        compression: `none`, `rle`, `zips`, `zip`, `piz`, `pxr24`, `b44`, `b44a`, `dwaa`, `dwab`, `htj2k256`,
            `htj2k32`, `lj2k` or `zstd`, perhaps with a level: `"dwaa:90"`. DWA stores colours as `float16`, and
            warns of those that it has to clamp.
        attributes: Plain values by name, such as those of `File.attributes`. Every part gets them.
        dtype: `float16` or `float32`, to store floats in that type. Ids keep theirs.
        layout: `"chw"` if the channels are the first axis.
        tiles: The size of tiles, as one side or `(width, height)`. By default there are scan lines.
        levels: `"mip"` or `"rip"`, to add smaller copies that are made with a box filter.
        origin: The position `(x, y)` of the top left pixel.
        display_window: The frame that is shown, as `(x, y, width, height)`. By default it is just around the pixels.
        clamp: Whether samples that are too large for `float16` become 65504 instead of infinite. Either way there
            is a warning.
        threads: The most threads that work on it. By default there is one for each core.

    >>> rgb = np.full((90, 160, 3), 0.18)
    >>> depth = np.ones((90, 160))
    >>> exrkit.write("grey-card.exr", rgb, dtype="float16", attributes={"owner": "lighting"})
    >>> exrkit.write("channels.exr", {"RGB": rgb, "Z": depth, ("N.X", "N.Y", "N.Z"): rgb})
    >>> exrkit.write("parts.exr", {"beauty": exrkit.Layer(rgb, "dwaa"), "depth": {"Z": depth}})
    """
    native_target = _io.native_target(target)
    defaults = Layer(pixels, compression, attributes, dtype=dtype, tiles=tiles, levels=levels, origin=origin)
    parts = [_new_part(layer, _arguments.layout(layout)) for layer in _layers(defaults)]
    frame = _arguments.optional_rect("display_window", display_window) or _around([part.data_window for part in parts])
    parts = [part._replace(display_window=frame) for part in parts]
    _native.write(native_target, parts, _arguments.flag("clamp", clamp), _arguments.threads(threads))


def _layers(file: Layer) -> list[Layer]:
    """The parts in the arguments of `write`, each with all that it takes from those."""
    pixels = file.pixels
    if isinstance(pixels, Layer):
        return [_completed(pixels, file, {})]
    if not isinstance(pixels, Mapping) or not any(isinstance(value, Layer | Mapping) for value in pixels.values()):
        return [file]
    layers = []
    for name, value in pixels.items():
        if not isinstance(value, Layer | Mapping):
            raise ArgumentError(
                f"pixels has both parts and the array {name!r}; make that a part too, as Layer(array) for a picture "
                f"or as {{{name!r}: array}} for a channel of that name"
            )
        layer = value if isinstance(value, Layer) else Layer(value)
        layers.append(_completed(layer, file, {"name": _arguments.text("a part's name", name)}))
    return layers


def _completed(layer: Layer, file: Layer, name: Mapping[str, str]) -> Layer:
    own = {field: value for field, value in vars(layer).items() if value is not None}
    own["pixels"] = layer.pixels
    attributes = [_arguments.optional_mapping("attributes", each.attributes) for each in (file, layer)]
    own["attributes"] = {**attributes[0], **attributes[1], **name}
    if layer.tiles is False:
        own["levels"] = layer.levels
    return dataclasses.replace(file, **own)


def _new_part(layer: Layer, layout: str) -> NewPart:
    arrays = named_arrays(layer.pixels, layout)
    height, width, _ = arrays[0][1].shape
    window = _arguments.rect("origin", (*_arguments.items("origin", layer.origin, 2, "(x, y)"), width, height))
    return NewPart(
        data_window=window,
        display_window=window,
        arrays=[(names, *_arrays.flat_view(array)) for names, array in arrays],
        dtype=None if layer.dtype is None else _arguments.dtype("dtype", layer.dtype, ["float16", "float32"]),
        codec=_storage.codec(layer.compression),
        tiling=_storage.tiling(layer.tiles, layer.levels),
        attributes=_attributes.settings(layer.attributes),
    )


def _around(windows: list[Rect]) -> Rect:
    left = min(window.x for window in windows)
    top = min(window.y for window in windows)
    right = max(window.x + window.width for window in windows)
    bottom = max(window.y + window.height for window in windows)
    return Rect(left, top, right - left, bottom - top)
