"""The exceptions and the warnings. The native module raises these too."""

import sys
import warnings

from ._geometry import Rect


class Error(Exception):
    """The base of all errors of exrkit. The message says where, what was found and what was allowed."""

    __module__ = "exrkit"


class FileError(Error, OSError):
    """The system or a file object failed to read or write. A missing file is a `FileNotFoundError` too."""

    __module__ = "exrkit"


class FormatError(Error, ValueError):
    """The file is damaged, is not OpenEXR, or uses something that exrkit lacks."""

    __module__ = "exrkit"


class LimitError(Error, ValueError):
    """A size is above the `Limits`, or memory ran out."""

    __module__ = "exrkit"


class ArgumentError(Error, ValueError, TypeError):
    """An argument has the wrong type or asks for something impossible, such as a channel that does not exist."""

    __module__ = "exrkit"


class _FileNotFoundError(FileError, FileNotFoundError):
    pass


class _PermissionError(FileError, PermissionError):
    pass


class _IsADirectoryError(FileError, IsADirectoryError):
    pass


class _NotADirectoryError(FileError, NotADirectoryError):
    pass


class ExrWarning(UserWarning):
    """The call has succeeded, but a file broke a rule or something was lost."""

    __module__ = "exrkit"


class MissingPixelsWarning(ExrWarning):
    """With `recover=True`, some pixels could not be read and are zero."""

    __module__ = "exrkit"

    part: int
    """The index of their part."""
    level: tuple[int, int]
    region: Rect


def warn(warning: str | ExrWarning) -> None:
    """Issues a warning from the line that called exrkit."""
    frame = sys._getframe()
    stacklevel = 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        stacklevel += 1
    warnings.warn(warning, ExrWarning, stacklevel=stacklevel)


def warn_of_missing_pixels(message: str, part: int, level: tuple[int, int], region: tuple[int, int, int, int]) -> None:
    warning = MissingPixelsWarning(message)
    warning.part = part
    warning.level = level
    warning.region = Rect(*region)
    warn(warning)
