"""The plugin for `imageio`. Importing this module makes it the first choice for EXR files.

>>> import imageio.v3 as iio
>>> import exrkit.imageio
>>> pixels = iio.imread("render.exr")
>>> normals = iio.imread("render.exr", channels="ViewLayer.Normal")
>>> iio.imwrite("copy.exr", pixels, compression="piz")

Other keywords go to `exrkit.read` and `exrkit.write`. imageio's `index` is a part; without one, it is the main picture.
To write to `"<bytes>"` or a file object, pass `extension=".exr"`.
"""

import io
import os
from collections.abc import Iterator
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
from imageio.config import FileExtension, PluginConfig, known_extensions, known_plugins
from imageio.core.request import InitializationError, IOMode, Request
from imageio.core.v3_plugin_api import ImageProperties, PluginV3

from . import _arguments
from ._arrays import Array
from ._errors import ArgumentError
from ._file import File
from ._limits import Limits
from ._parts import ArrayInfo
from ._write import write

__all__ = ["ExrkitPlugin"]

_Index: TypeAlias = int | EllipsisType | None

_NAME = "exrkit"
_EXTENSIONS = (".exr", ".sxr", ".mxr")
_MAGIC = b"v/1\x01"


class ExrkitPlugin(PluginV3):
    """Reads and writes OpenEXR for `imageio`, where its name is `"exrkit"`."""

    def __init__(self, request: Request) -> None:
        self._files: dict[tuple[Limits | None, bool], File] = {}
        self._is_written = False
        super().__init__(request)
        if not _is_exr(request):
            raise InitializationError("exrkit takes OpenEXR files only")

    def _place(self) -> Any:
        """A path if there is one, since threads read that at once and it is written whole or not at all."""
        uri = self.request.raw_uri
        if isinstance(uri, str | os.PathLike):
            return self.request.get_local_filename()
        return uri if isinstance(uri, bytes) else self.request.get_file()

    def _file(self, limits: Limits | None = None, recover: bool = False) -> File:
        if (limits, recover) not in self._files:
            self._close_files()
            self._files[limits, recover] = File(self._place(), limits=limits, recover=recover)
        return self._files[limits, recover]

    def _close_files(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def read(
        self, *, index: _Index = None, limits: Limits | None = None, recover: bool = False, **options: Any
    ) -> Array:
        """Reads one part, or with `index=...` all parts along a new first axis."""
        if index is ...:
            if options.get("out") is not None:
                raise ArgumentError("out takes one part, so it cannot go with index=...; read each part into its slice")
            self._describe_all(self._file(limits, recover), options)
            return np.stack(list(self.iter(limits=limits, recover=recover, **options)))
        return self._file(limits, recover).read(**{"part": index, **options})

    def iter(self, *, limits: Limits | None = None, recover: bool = False, **options: Any) -> Iterator[Array]:
        """Reads part after part."""
        file = self._file(limits, recover)
        return (file.read(part=index, **options) for index in range(len(file.parts)))

    def properties(self, index: _Index = None, **options: Any) -> ImageProperties:
        """The shape and the type that `read` would give."""
        file = self._file()
        if index is not ...:
            info = file.describe(**{"part": index, **options})
            return ImageProperties(shape=info.shape, dtype=info.dtype)
        info = self._describe_all(file, options)
        count = len(file.parts)
        return ImageProperties(shape=(count, *info.shape), dtype=info.dtype, n_images=count, is_batch=True)

    def _describe_all(self, file: File, options: dict[str, Any]) -> ArrayInfo:
        """What every part gives, if they can be stacked."""
        choices = {name: value for name, value in options.items() if name not in ("out", "threads")}
        infos = [file.describe(part=index, **choices) for index in range(len(file.parts))]
        if len({(info.shape, info.dtype) for info in infos}) > 1:
            raise ArgumentError("the parts differ in shape or type, so index=... cannot stack them; use imiter")
        return infos[0]

    def metadata(self, index: _Index = None, exclude_applied: bool = True) -> dict[str, Any]:
        """The attributes of a part, or of the file."""
        file = self._file()
        part = 0 if index is None or index is ... else _arguments.integer("index", index, most=len(file.parts) - 1)
        return dict(file.parts[part].attributes)

    def write(self, ndimage: Any, *, is_batch: bool | None = None, **options: Any) -> bytes | None:
        """Writes the file."""
        if is_batch or self._is_written:
            raise ArgumentError("an EXR file holds one frame; to write several parts, pass a dict of exrkit.Layer")
        returns_bytes = self.request.raw_uri == "<bytes>"
        buffer = io.BytesIO()
        write(buffer if returns_bytes else self._place(), ndimage, **options)
        self._is_written = True
        return buffer.getvalue() if returns_bytes else None

    def close(self) -> None:
        self._close_files()
        super().close()


def _is_exr(request: Request) -> bool:
    """This is asked about pictures of every format, so it must leave a source as it is for the next plugin."""
    uri = request.raw_uri
    is_stream = hasattr(uri, "read") and not (hasattr(uri, "seekable") and uri.seekable())
    if request.mode.io_mode == IOMode.write or is_stream:
        return request.extension in _EXTENSIONS
    try:
        return bool(request.firstbytes.startswith(_MAGIC))
    except OSError:
        # It is no file, but a camera or the like.
        return False


def _register() -> None:
    # Without an extension, imageio asks the plugins in this order, and some take any bytes for a picture of theirs.
    others = {name: plugin for name, plugin in known_plugins.items() if name != _NAME}
    known_plugins.clear()
    known_plugins[_NAME] = PluginConfig(name=_NAME, class_name=ExrkitPlugin.__name__, module_name=__name__)
    known_plugins.update(others)
    for extension in _EXTENSIONS:
        formats = known_extensions.setdefault(extension, [FileExtension(extension=extension, priority=[])])
        formats[0].priority = [_NAME, *(name for name in formats[0].priority if name != _NAME)]


_register()
