"""Reading."""

import functools
import os
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _arguments, _arrays, _io, _native
from ._arguments import Layout, Level, Names, Region
from ._arrays import Array
from ._errors import ArgumentError, LimitError, warn
from ._geometry import Rect
from ._limits import Limits
from ._parts import ArrayInfo, DeepPixels, Part, part_of
from ._rewrite import Rewrite, matte_query

_PREVIEW_SIZE = 640


class Query(NamedTuple):
    """The arguments that choose pixels, checked."""

    channels: list[str]
    part: int | str | None
    region: Rect | None
    level: tuple[int, int]

    @classmethod
    def of(cls, channels: Names | None, part: int | str | None, region: Region | None, level: Level) -> Self:
        return cls(
            _arguments.optional_names("channels", channels),
            None if part is None else _arguments.part(part),
            _arguments.optional_rect("region", region),
            _arguments.pair("level", level, least=0),
        )


def read(
    source: _io.Source,
    channels: Names | None = None,
    part: int | str | None = None,
    region: Region | None = None,
    level: Level = 0,
    dtype: DTypeLike | None = None,
    layout: Layout = "hwc",
    out: Array | None = None,
    threads: int | None = None,
    *,
    limits: Limits | None = None,
    recover: bool = False,
) -> Array:
    """Reads pixels as an array, top row first. Deep pixels are flattened.

    Args:
        source: A path, the file's `bytes` or another buffer, or a binary file object.
        channels: By default the main picture, whatever its channels are called: RGB or grey, and then any alpha.
            Otherwise one name or a list, from any parts. A name is a channel, a pass such as `"ViewLayer.Normal"`,
            `"RGB"` or `"RGBA"` for the main picture in just so many channels, a pattern with `*` and `?`, or a role:
            `"@colour"`, `"@alpha"`, `"@depth"`, `"@ids"` or `"@data"`.
        part: The index or the name of the only part to look in.
        region: `(x, y, width, height)` in the file's coordinates, instead of the data window. Pixels outside that
            window are zero. Only the chunks that the region touches are read.
        level: A level of a mip map, or a pair for a rip map. `region` then counts that level's pixels.
        dtype: `float16`, `float32` or `uint32`. By default it is the smallest that holds the stored samples.
        layout: `"hwc"` for the axes height, width and channel, or `"chw"`. A single channel has no axis of its own,
            unless `channels` is a list.
        out: The array to decode into, with any strides. It is returned.
        threads: The most threads that work on it. By default there is one for each core.
        limits: Bounds on what the file may ask for.
        recover: Whether a missing or corrupt chunk gives zeros and a `MissingPixelsWarning` instead of an error.

    >>> exrkit.read("render.exr", "ViewLayer.Depth").shape
    (192, 288)
    >>> exrkit.read("render.exr", ["RGB", "ViewLayer.Normal"], region=(100, 50, 64, 32), layout="chw").shape
    (6, 32, 64)
    >>> batch = np.empty((8, 192, 288, 3), np.float32)
    >>> first = exrkit.read("render.exr", "RGB", out=batch[0])
    """
    with File(source, limits=limits, recover=recover) as file:
        return file.read(channels, part, region, level, dtype, layout, out, threads)


def open(source: _io.Source, *, limits: Limits | None = None, recover: bool = False) -> "File":
    """Opens a file and reads its headers, but no pixel. The arguments are those of `read`.

    >>> with exrkit.open("render.exr") as file:
    ...     print(file.parts[0].data_window)
    ...     print([channel.name for channel in file.parts[0].channels if channel.role == "depth"])
    Rect(x=0, y=0, width=288, height=192)
    ['ViewLayer.Depth.Z']
    """
    return File(source, limits=limits, recover=recover)


class File:
    """An open file, from `open`. Several threads may read it at once. In Jupyter it shows its picture."""

    def __init__(self, source: _io.Source, *, limits: Limits | None = None, recover: bool = False) -> None:
        if not isinstance(limits, Limits | None):
            _arguments.refuse("limits", limits, "an exrkit.Limits")
        self._source: _io.NativeSource | None = _io.native_source(source)
        self._name = repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else type(source).__name__
        self._open_reader: _native.Reader | None = None
        try:
            self._open_reader = _native.Reader(
                self._source, vars(limits or Limits()), _arguments.flag("recover", recover)
            )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Lets go of the source. A file object stays open and, if it can seek, stands where it stood."""
        source = self._source
        self._source = None
        self._open_reader = None
        if isinstance(source, _io.BufferSource | _io.SeekableSource):
            source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._open_reader is None:
            return f"<exrkit.File {self._name}, closed>"
        _, _, width, height = self.parts[0].display_window
        channels = sum(len(part.channels) for part in self.parts)
        return f"<exrkit.File {self._name}, {width} x {height}, parts: {len(self.parts)}, channels: {channels}>"

    def _repr_png_(self) -> bytes | None:
        return None if self._open_reader is None else self._open_reader.preview(_PREVIEW_SIZE)

    def _reader(self) -> _native.Reader:
        reader = self._open_reader
        if reader is None:
            raise ArgumentError(f"the file {self._name} is closed")
        return reader

    @functools.cached_property
    def parts(self) -> tuple[Part, ...]:
        """The parts, in the order of the file. There is at least one."""
        return tuple(map(part_of, self._reader().parts()))

    @property
    def attributes(self) -> dict[str, Any]:
        """The attributes of the first part, where those of the whole file stand."""
        return self.parts[0].attributes

    def describe(
        self,
        channels: Names | None = None,
        part: int | str | None = None,
        region: Region | None = None,
        level: Level = 0,
        dtype: DTypeLike | None = None,
        layout: Layout = "hwc",
    ) -> ArrayInfo:
        """Tells what `read` would give for these arguments, without decoding.

        >>> with exrkit.open("render.exr") as file:
        ...     file.describe(["ViewLayer.Normal", "@depth"]).channels
        ('ViewLayer.Normal.X', 'ViewLayer.Normal.Y', 'ViewLayer.Normal.Z', 'ViewLayer.Depth.Z')
        """
        query = Query.of(channels, part, region, level)
        return _array_info(self._description(query, dtype, allocates=False), channels, _arguments.layout(layout))

    def _description(self, query: Query, dtype: DTypeLike | None, allocates: bool) -> dict[str, Any]:
        return self._reader().describe(query, None if dtype is None else _arguments.dtype("dtype", dtype), allocates)

    def read(
        self,
        channels: Names | None = None,
        part: int | str | None = None,
        region: Region | None = None,
        level: Level = 0,
        dtype: DTypeLike | None = None,
        layout: Layout = "hwc",
        out: Array | None = None,
        threads: int | None = None,
    ) -> Array:
        """Reads pixels as `exrkit.read` does."""
        reader = self._reader()
        query = Query.of(channels, part, region, level)
        axes = _arguments.layout(layout)
        threads = _arguments.threads(threads)
        if out is not None:
            _check_out(out, dtype)
        description = self._description(query, dtype if out is None else out.dtype, allocates=out is None)
        info = _array_info(description, channels, axes)
        if out is None:
            out = _allocate(info)
        _check_shape(out, info, axes)
        pixels = _arrays.as_hwc(np.asarray(out), axes)
        reader.read_into(query, *_arrays.flat_view(pixels), description["work"], threads)
        for index, is_hash in description["converted_ids"]:
            _warn_of_changed_ids(info.channels[index], pixels[:, :, index], is_hash)
        return out

    def read_deep(
        self,
        channels: Names | None = None,
        part: int | str | None = None,
        region: Region | None = None,
        level: Level = 0,
        *,
        threads: int | None = None,
    ) -> DeepPixels:
        """Reads the samples of a deep part: by default all channels of the first such part.

        >>> with exrkit.open("deep.exr") as file:
        ...     deep = file.read_deep(["A", "Z"])
        >>> pixel = 10 * deep.region.width + 20  # row 10, column 20
        >>> depths = deep.channels["Z"][deep.offsets[pixel] : deep.offsets[pixel + 1]]
        >>> len(depths) == int(deep.counts[10, 20])
        True
        """
        if part is None:
            part = next((index for index, found in enumerate(self.parts) if found.is_deep), 0)
        query = Query.of("*" if channels is None else channels, part, region, level)
        corners, offsets, samples = self._reader().read_deep(query, _arguments.threads(threads))
        return DeepPixels(region=Rect(*corners), offsets=offsets, channels=dict(samples))

    def cryptomattes(self) -> dict[str, dict[str, int]]:
        """For each Cryptomatte set, the names of its objects with the bits of their ids."""
        return {name: dict(objects) for name, objects in self._reader().cryptomattes()}

    def matte(
        self,
        names: Names,
        *,
        cryptomatte: str | None = None,
        view: str | None = None,
        region: Region | None = None,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """How much of each pixel some Cryptomatte objects cover, from 0 to 1.

        Args:
            names: The objects. `*` and `?` are wildcards.
            cryptomatte: The set's name, or the end of it. By default it is the first set that has all names,
                objects before materials.
            view: A view other than the default one.
            region: As for `read`.
            threads: As for `read`.

        >>> with exrkit.open("render.exr") as file:
        ...     objects = list(file.cryptomattes()["CryptoObject"])
        ...     file.matte(objects[0]).shape
        (192, 288)
        """
        query = matte_query(names, cryptomatte, view)
        rect = _arguments.optional_rect("region", region)
        (_, _, width, height), coverage = self._reader().matte(query, rect, _arguments.threads(threads))
        return coverage.reshape(height, width)

    def rewrite(self) -> Rewrite:
        """Starts a plan for a new file, with all parts of this one."""
        return Rewrite(self._reader)


def _array_info(description: dict[str, Any], channels: Names | None, layout: str) -> ArrayInfo:
    names = tuple(description["channels"])
    region = Rect(*description["region"])
    shape: tuple[int, ...] = (region.height, region.width)
    if len(names) > 1 or not isinstance(channels, str | None):
        shape = (*shape, len(names)) if layout == "hwc" else (len(names), *shape)
    dtype = np.dtype(description["dtype"])
    return ArrayInfo(shape=shape, dtype=dtype, region=region, channels=names, parts=tuple(description["parts"]))


def _warn_of_changed_ids(name: str, ids: Array, is_hash: bool) -> None:
    """For a channel of ids that was read in another type than its own. Small whole numbers are exact in all."""
    if is_hash:
        warn(
            f"the ids in {name!r} are bits, which {ids.dtype} loses; read float32, and call view(numpy.uint32) on that"
        )
    elif ids.dtype.kind == "f" and max(-ids.min(), ids.max()) >= (exact := 2 ** (np.finfo(ids.dtype).nmant + 1)):
        warn(f"{name!r} has ids of {exact} or more, which {ids.dtype} rounds; read it apart, in its own type")


def _allocate(info: ArrayInfo) -> Array:
    try:
        return np.empty(info.shape, info.dtype)
    except (MemoryError, ValueError) as error:
        raise LimitError(f"there is no memory for an array of {info.shape} {info.dtype}") from error


def _check_out(out: object, dtype: DTypeLike | None) -> None:
    if not isinstance(out, np.ndarray):
        _arguments.refuse("out", out, "a numpy array")
    found = _arguments.dtype("the dtype of out", out.dtype)
    if dtype is not None and _arguments.dtype("dtype", dtype) != found:
        raise ArgumentError(f"dtype is {_arguments.dtype('dtype', dtype)}, but out is {found}; leave dtype out")
    if not out.flags.writeable:
        raise ArgumentError("out is read-only")
    if not _arrays.is_addressable(out):
        raise ArgumentError(f"the samples of out must lie at multiples of {out.itemsize} bytes")


def _check_shape(out: Array, info: ArrayInfo, layout: str) -> None:
    """An array for a single channel may have an axis for it or not."""
    wanted = (info.region.height, info.region.width, len(info.channels))
    if out.ndim not in (2, 3) or _arrays.as_hwc(np.asarray(out), layout).shape != wanted:
        raise ArgumentError(f"out has the shape {out.shape}, but the channels {info.channels} need {info.shape}")
