"""Sources and targets. Buffers and file objects get wrappers that the library's threads can call."""

import contextlib
import io
import os
import threading
from typing import Any, Protocol, TypeAlias

from . import _arguments
from ._arrays import Array
from ._errors import ArgumentError, FileError


class SupportsRead(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class SupportsWrite(Protocol):
    def write(self, data: bytes, /) -> object: ...


class SupportsBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | SupportsBuffer | Array | SupportsRead
Target: TypeAlias = Path | SupportsWrite


class BufferSource:
    """Memory that others may change. The library gets copies of the compressed bytes that it needs."""

    def __init__(self, view: memoryview) -> None:
        if not view.c_contiguous:
            raise ArgumentError("the source is a buffer with gaps; pass bytes(source)")
        self._view = view.cast("B") if view.nbytes else memoryview(b"")
        self.size = view.nbytes

    def read_at(self, position: int, length: int) -> bytes:
        return self._view[position : position + length].tobytes()

    def close(self) -> None:
        self._view.release()


class StreamSource:
    """A file object that cannot seek."""

    def __init__(self, file: SupportsRead) -> None:
        self._file = file

    def read(self, length: int) -> bytes:
        return _read(self._file, length)


class SeekableSource:
    """A file object in which the image starts at the current position. Threads take turns with it."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._start: int = file.tell()
        file.seek(0, os.SEEK_END)
        self.size: int = file.tell() - self._start
        file.seek(self._start)

    def read_at(self, position: int, length: int) -> bytes:
        pieces = []
        with self._lock:
            self._file.seek(self._start + position)
            while length > 0 and (piece := _read(self._file, length)):
                pieces.append(piece)
                length -= len(piece)
        return b"".join(pieces)

    def close(self) -> None:
        """Goes back to where it started, so that the image can be read again."""
        # Its owner may have closed it first, and a failure here would hide the one that ended the read.
        with self._lock, contextlib.suppress(OSError, ValueError):
            self._file.seek(self._start)


NativeSource: TypeAlias = str | bytes | BufferSource | StreamSource | SeekableSource


def _read(file: SupportsRead, length: int) -> bytes:
    piece = file.read(length)
    if piece is None:
        raise BlockingIOError("the file object has no bytes yet; it must be a blocking one")
    if len(piece) > length:
        raise OSError(f"the file object gave {len(piece)} bytes when it was asked for {length}")
    return bytes(piece)


def path(name: str, given: Path) -> str:
    decoded = _arguments.text(name, os.fsdecode(given))
    if "\0" in decoded:
        _arguments.refuse(name, decoded, "a path without a zero")
    if "://" in decoded and not os.path.isdir(os.path.dirname(decoded)):
        raise ArgumentError(f"{name} is a URL; pass a file object, such as fsspec.open(url) gives in a with statement")
    return decoded


def _check_binary(name: str, file: object, mode: str) -> None:
    if isinstance(file, io.TextIOBase):
        raise ArgumentError(f"{name} is open as text; open it with the mode {mode!r}")


def native_source(source: Any) -> NativeSource:
    if isinstance(source, bytes):
        return source
    if isinstance(source, str | os.PathLike):
        return path("the source", source)
    try:
        view = memoryview(source)
    except TypeError:
        return _file_source(source)
    except ValueError as error:
        raise ArgumentError(f"the source cannot be read: {error}") from error
    return BufferSource(view)


def _file_source(file: Any) -> StreamSource | SeekableSource:
    if not hasattr(file, "read") and hasattr(file, "__enter__"):
        raise ArgumentError("the source is not open yet; pass what it gives in a with statement")
    if not hasattr(file, "read"):
        _arguments.refuse("the source", file, "a path, bytes, another buffer or an open binary file object")
    _check_binary("the source", file, "rb")
    try:
        can_seek = file.seekable() if hasattr(file, "seekable") else hasattr(file, "seek") and hasattr(file, "tell")
        source = SeekableSource(file) if can_seek else StreamSource(file)
    except (OSError, ValueError) as error:
        raise FileError(f"the source cannot be read: {error}") from error
    if isinstance(source, SeekableSource) and source.size <= 0 < file.tell():
        raise ArgumentError("the source stands at its end; call seek(0) on it first")
    return source


class StreamTarget:
    """A file object that is written from front to back."""

    def __init__(self, file: SupportsWrite) -> None:
        self._file = file

    def write(self, data: bytes) -> None:
        # Only a raw file may take less than all.
        if not isinstance(self._file, io.RawIOBase):
            self._file.write(data)
            return
        rest = memoryview(data)
        while rest:
            written = self._file.write(rest)
            if not written:
                raise BlockingIOError("the file object takes no bytes now; it must be a blocking one")
            rest = rest[written:]


def native_target(target: Any) -> str | StreamTarget:
    if isinstance(target, str | os.PathLike):
        return path("the target", target)
    if not hasattr(target, "write"):
        _arguments.refuse("the target", target, "a path or a binary file object")
    _check_binary("the target", target, "wb")
    return StreamTarget(target)
