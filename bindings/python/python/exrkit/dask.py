"""Sequences and huge images as lazy arrays of `dask`. It needs the extra: `pip install "exrkit[dask]"`.

Every worker must see the files under the same paths. Each task opens its file anew and works on one thread, since
dask runs one task on each core.

>>> import exrkit.dask
>>> frames = exrkit.dask.read_sequence("shot.####.exr", "RGB", dtype="float32")
>>> frames.shape, frames.chunksize
((3, 64, 96, 3), (1, 64, 96, 3))
>>> paths = exrkit.dask.write_sequence("graded.####.exr", frames * 2, first_frame=1001, dtype="float16")
"""

import contextlib
import copy
import functools
import math
import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.delayed import delayed
from fsspec.core import OpenFile
from fsspec.implementations.local import LocalFileSystem
from numpy.typing import DTypeLike

from . import _arguments, _io, _sequence
from ._arguments import Layout, Level, Names, Region, Size
from ._arrays import Array
from ._errors import ArgumentError, FileError, _FileNotFoundError
from ._file import File
from ._geometry import Rect
from ._limits import Limits
from ._parts import ArrayInfo, Part
from ._write import write

__all__ = ["read_image", "read_sequence", "write_sequence"]

_Place: TypeAlias = _io.Path | OpenFile

# A square of this side takes milliseconds to decode, which is worth a task, and little memory.
_CHUNK_SIDE = 1024

_SOURCES = "exrkit sources"


@dataclass(frozen=True)
class _Reading:
    """The arguments that all tasks of an array share."""

    channels: Names | None
    part: int | str | None
    region: Region | None
    level: Level
    dtype: DTypeLike | None
    layout: Layout
    limits: Limits | None
    recover: bool

    def __post_init__(self) -> None:
        # An iterator could be neither used again nor sent to a worker.
        if not isinstance(self.channels, str | None):
            object.__setattr__(self, "channels", _arguments.names("channels", self.channels))
        object.__setattr__(self, "layout", _arguments.layout(self.layout))

    @contextlib.contextmanager
    def open(self, place: _Place) -> Iterator[File]:
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(_opened(place)) if isinstance(place, OpenFile) else place
            yield stack.enter_context(File(source, limits=self.limits, recover=self.recover))

    def describe(self, file: File) -> ArrayInfo:
        return file.describe(self.channels, self.part, self.region, self.level, self.dtype, self.layout)

    def row_axis(self, info: ArrayInfo) -> int:
        return len(info.shape) - 2 if self.layout == "chw" else 0

    def read(self, file: File, region: Rect) -> Array:
        return file.read(self.channels, self.part, region, self.level, self.dtype, self.layout, threads=1)


def _opened(place: OpenFile) -> Any:
    """A file object for one task, which fetches only the ranges that it is asked for."""
    try:
        if place.compression:
            return copy.copy(place).open()
        return place.fs.open(place.path, "rb", cache_type="none")
    except OSError as error:
        failure = _FileNotFoundError if isinstance(error, FileNotFoundError) else FileError
        raise failure(f"{place.path!r} cannot be opened: {error}") from error


def _remember_sources(array: da.Array, places: Iterable[_Place]) -> da.Array:
    """Notes its files in the array's layer of the graph, which all arrays that are made from it share."""
    local = [place for place in places if not isinstance(place, OpenFile) or isinstance(place.fs, LocalFileSystem)]
    paths = [os.path.realpath(place.path if isinstance(place, OpenFile) else place) for place in local]
    layer = array.dask.layers[array.name]
    layer.collection_annotations = {**(layer.collection_annotations or {}), _SOURCES: frozenset(paths)}
    return array


def _refuse_sources(array: da.Array, paths: list[str]) -> None:
    """A frame could be replaced before another task has read it, or be graded twice by a task that is repeated."""
    targets = set(map(os.path.realpath, paths))
    for layer in array.dask.layers.values():
        if both := targets & (layer.collection_annotations or {}).get(_SOURCES, frozenset()):
            raise ArgumentError(f"the array is read from {min(both)!r}, so it cannot be written there; use new paths")


def _listed(frames: Any) -> list[Any]:
    if not isinstance(frames, Iterable) or isinstance(frames, set | frozenset | bytes):
        _arguments.refuse("frames", frames, "a pattern or a list")
    return list(frames)


def _absolute(place: object) -> _Place:
    """Workers may have another working directory."""
    if isinstance(place, OpenFile):
        return place
    if not isinstance(place, str | os.PathLike):
        _arguments.refuse("a file", place, "a path, or what fsspec.open gives for a URL")
    return os.path.abspath(_io.path("a file", place))


def read_sequence(
    frames: _io.Path | Iterable[_Place],
    channels: Names | None = None,
    part: int | str | None = None,
    region: Region | None = None,
    level: Level = 0,
    dtype: DTypeLike | None = None,
    layout: Layout = "hwc",
    *,
    limits: Limits | None = None,
    recover: bool = False,
) -> da.Array:
    """A lazy array with the frames along its first axis, and a chunk for each.

    `frames` is a pattern such as `shot.####.exr`, `shot.%04d.exr` or `*.exr`, a list of paths, or what
    `fsspec.open_files` gives. The other arguments are those of `exrkit.read`.

    Only the first frame's header is read now. A frame with another window, other channels or another type is an
    error when it is computed. If the frames were cropped, pass their display window as `region`.
    """
    if isinstance(frames, str | os.PathLike):
        frames = _sequence.existing_paths(os.path.abspath(_io.path("frames", frames)))
    places = [_absolute(place) for place in _listed(frames)]
    if not places:
        raise ArgumentError("frames is empty")
    reading = _Reading(channels, part, region, level, dtype, layout, limits, recover)
    with reading.open(places[0]) as file:
        first = reading.describe(file)
    numbered = da.from_array(_objects(places), chunks=1, name=False)
    frame_axes = list(range(1, 1 + len(first.shape)))
    array: da.Array = numbered.map_blocks(
        _read_frame,
        reading=reading,
        first=first,
        chunks=(1, *first.shape),
        new_axis=frame_axes,
        meta=np.empty((0,) * (1 + len(first.shape)), first.dtype),
    )
    return _remember_sources(array, places)


def _objects(places: list[_Place]) -> Array:
    array = np.empty(len(places), object)
    array[:] = places
    return array


def _read_frame(places: Array, reading: _Reading, first: ArrayInfo) -> Array:
    (place,) = places
    with reading.open(place) as file:
        info = reading.describe(file)
        for field in ("region", "channels", "dtype"):
            found, wanted = getattr(info, field), getattr(first, field)
            if found != wanted:
                raise ArgumentError(
                    f"{place!r} has the {field} {found}, but the first frame has {wanted}; pass {field}="
                )
        return reading.read(file, info.region)[np.newaxis]


def read_image(
    source: _Place,
    channels: Names | None = None,
    part: int | str | None = None,
    region: Region | None = None,
    level: Level = 0,
    dtype: DTypeLike | None = None,
    layout: Layout = "hwc",
    *,
    chunks: Size | None = None,
    limits: Limits | None = None,
    recover: bool = False,
) -> da.Array:
    """One image as a lazy array whose chunks are whole tiles of the file, or whole runs of its scan lines.

    `chunks` is their size in pixels, as one side or `(rows, columns)`, and is rounded up to whole tiles. By default
    each has about a million pixels.

    `source` is a path, or what `fsspec.open` gives. The other arguments are those of `exrkit.read`.
    """
    place = _absolute(source)
    reading = _Reading(channels, part, region, level, dtype, layout, limits, recover)
    with reading.open(place) as file:
        info = reading.describe(file)
        rows, columns = _chunks_of(file.parts[info.parts[0]], info.region, chunks)
    sizes: list[tuple[int, ...]] = [(length,) for length in info.shape]
    sizes[reading.row_axis(info) : reading.row_axis(info) + 2] = [rows, columns]
    array: da.Array = da.map_blocks(
        functools.partial(_read_chunk, place, reading, info),
        # The path may hold another image by the time that it is opened again.
        name=f"read-image-{uuid.uuid4().hex}",
        chunks=tuple(sizes),
        meta=np.empty((0,) * len(info.shape), info.dtype),
    )
    return _remember_sources(array, [place])


def _read_chunk(place: _Place, reading: _Reading, info: ArrayInfo, block_info: Any) -> Array:
    (top, bottom), (left, right) = block_info[None]["array-location"][reading.row_axis(info) :][:2]
    with reading.open(place) as file:
        if reading.describe(file) != info:
            raise ArgumentError(f"{place!r} has been replaced by another image since it was opened")
        return reading.read(file, Rect(info.region.x + left, info.region.y + top, right - left, bottom - top))


def _chunks_of(part: Part, region: Rect, chunks: Size | None) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The heights and the widths of the array's chunks. They meet where those of the file do."""
    window = part.data_window
    if chunks is None:
        width = _CHUNK_SIDE if part.tiles else region.width
        chunks = (math.ceil(_CHUNK_SIDE**2 / min(width, region.width)), width)
    height, width = _arguments.pair("chunks", chunks, least=1)
    cell_width, cell_height = part.chunk_size
    return (
        _lengths(region.y - window.y, region.height, height, cell_height),
        _lengths(region.x - window.x, region.width, width, cell_width),
    )


def _lengths(start: int, length: int, wanted: int, cell: int) -> tuple[int, ...]:
    """Cuts a range into pieces of at least `wanted`, at multiples of `cell`. The outer ones may be shorter."""
    if wanted >= length:
        return (length,)
    step = math.ceil(wanted / cell) * cell
    cuts = range(start - start % cell + step, start + length, step)
    return tuple(np.diff([start, *cuts, start + length]).tolist())


def write_sequence(
    frames: _io.Path | Iterable[_io.Path], array: Any, *, first_frame: int = 0, compute: bool = True, **options: Any
) -> Any:
    """Writes a file for each item along the first axis of an array, and returns their paths.

    Each file is whole or absent, so dask may safely repeat the task of a worker that has died. Such a worker can
    leave a hidden `.exrkit-*.tmp` beside the frames. The files that the array is read from cannot be its targets.

    Args:
        frames: A pattern such as `shot.####.exr` or `shot.%04d.exr`, or a path for each frame. The folder must exist.
        array: The frames, in any chunks.
        first_frame: The number that the pattern gets for the first.
        compute: Whether to write them now. Otherwise the result is a `Delayed` that does.
        options: The other arguments of `exrkit.write`.
    """
    array = da.asarray(array)
    is_one_picture = array.ndim == 3 and array.shape[-1] <= len("RGBA")
    if array.ndim not in (3, 4) or is_one_picture or np.isnan(array.shape).any():
        raise ArgumentError(
            f"the array has the shape {array.shape}, but needs an axis of frames before those of each picture; "
            "for a single frame, pass array[None]"
        )
    if isinstance(frames, str | os.PathLike):
        first = _arguments.integer("first_frame", first_frame, _arguments.LEAST)
        frames = _sequence.new_paths(_io.path("frames", frames), range(first, first + len(array)))
    paths = [os.path.abspath(_io.path("a frame", path)) for path in _listed(frames)]
    if not len(array) == len(paths) == len(set(paths)):
        raise ArgumentError(f"{len(array)} frames need as many different paths, but there are {len(set(paths))}")
    _refuse_sources(array, paths)

    whole_frames = array.rechunk((1, *array.shape[1:])).to_delayed().ravel()
    writer = _FrameWriter({"threads": 1, **options})
    job = delayed(list)([delayed(writer.write)(path, frame) for path, frame in zip(paths, whole_frames, strict=True)])
    return job.compute() if compute else job


class _FrameWriter:
    """Keeps the options from dask, which would take their tuples and dicts apart in search of tasks."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options

    def write(self, path: str, frame: Array) -> str:
        write(path, frame[0], **self._options)
        return path
