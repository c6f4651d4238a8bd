"""The arguments that say how a part is stored."""

from typing import Literal, NamedTuple, TypeAlias

from . import _arguments

Levels: TypeAlias = Literal["mip", "rip"]


class Codec(NamedTuple):
    name: str
    level: float | None


class Tiling(NamedTuple):
    scan_lines: bool
    size: tuple[int, int] | None
    levels: str | None


def codec(compression: object) -> Codec:
    """The name and the level in `"zip"` or `"dwaa:90"`."""
    if not isinstance(compression, str) or not compression.isascii():
        _arguments.refuse("compression", compression, "the name of a codec, such as 'zip', 'dwaa:90' or 'none'")
    name, colon, level = compression.partition(":")
    try:
        return Codec(name, float(level) if colon else None)
    except ValueError:
        _arguments.refuse("the level of the compression", level, "a number")


def tiling(tiles: object, levels: object) -> Tiling:
    mode = None if levels is None else _arguments.choice("levels", levels, ["mip", "rip"])
    if tiles is True or (tiles is False and mode):
        _arguments.refuse("tiles", tiles, "their size, such as 64 or (128, 32)")
    size = None if tiles is None or tiles is False else _arguments.pair("tiles", tiles, least=1)
    return Tiling(tiles is False, size, mode)
