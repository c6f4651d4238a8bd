"""Operations from file to file."""

import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import DTypeLike

from . import _arguments, _attributes, _io, _native, _storage
from ._arguments import Names, Region, Size
from ._errors import ArgumentError
from ._storage import Levels

Filter: TypeAlias = Literal["box", "triangle", "mitchell", "lanczos3"]
Wrap: TypeAlias = Literal["clamp", "periodic", "mirror", "black"]
NativePlan: TypeAlias = tuple[_native.Reader, list[tuple[_native.Step, "NativePlan | None"]]]


class MatteQuery(NamedTuple):
    names: list[str]
    cryptomatte: str | None
    view: str | None


def matte_query(names: Names, cryptomatte: str | None, view: str | None) -> MatteQuery:
    return MatteQuery(
        _arguments.names("names", names),
        _arguments.optional_text("cryptomatte", cryptomatte),
        _arguments.optional_text("view", view),
    )


class Storage(NamedTuple):
    codecs: list[tuple[str | None, _storage.Codec]]
    tiling: _storage.Tiling
    attributes: list[_attributes.Setting]


class Rewrite:
    """A plan for a new file, from `File.rewrite`. Each method returns a new plan with one more step.

    Nothing is done before `write`, which also reports a step that does not suit the file. Then rows stream through
    all steps in little memory, and a part that none touches is copied without decoding. The steps know colour from
    ids and depths, and keep a render's mattes, views and colour space true.

    Where a step takes `channels`, they are names, groups, patterns with `*` and `?`, or roles such as `"@colour"`.
    Unlike in `read`, a group stands for all its views, and `"RGB"` is no name for the main picture.

    >>> with exrkit.open("render.exr") as file:
    ...     plan = file.rewrite().auto_crop("@alpha").rename({"ViewLayer.*": "*"}).split_groups()
    ...     plan.convert("float16", "@colour").write("slim.exr", {"*": "zip", "@colour": "dwaa"})
    """

    def __init__(
        self, reader: Callable[[], _native.Reader], steps: tuple[tuple[_native.Step, "Rewrite | None"], ...] = ()
    ) -> None:
        self._reader = reader
        self._steps = steps

    def _with(self, step: _native.Step, other: "Rewrite | None" = None) -> "Rewrite":
        return Rewrite(self._reader, (*self._steps, (step, other)))

    def _then(self, name: str, *arguments: object) -> "Rewrite":
        return self._with(_native.Step(name, arguments))

    def _joined(self, name: str, other: object) -> "Rewrite":
        if not isinstance(other, Rewrite):
            _arguments.refuse(f"the argument of {name}", other, "a plan, such as file.rewrite()")
        return self._with(_native.Step(name, ()), other)

    def _native_plan(self) -> NativePlan:
        return self._reader(), [(step, other._native_plan() if other else None) for step, other in self._steps]

    def write(
        self,
        target: _io.Target,
        compression: str | Mapping[str, str] | None = None,
        attributes: Mapping[str, Any] | None = None,
        *,
        tiles: Size | Literal[False] | None = None,
        levels: Levels | None = None,
        clamp: bool = False,
        threads: int | None = None,
    ) -> None:
        """Makes the file. Its sources must still be open, and the target may be one of them.

        The arguments are those of `exrkit.write`, but each part keeps what is not given. `compression` may be a dict
        from channels to codecs, which are set in turn for the parts that have such channels. An attribute that is
        `None` is removed, and `tiles=False` gives scan lines.
        """
        codecs: list[tuple[str | None, _storage.Codec]] = []
        if isinstance(compression, Mapping):
            codecs = [
                (_arguments.text("a key of compression", key), _storage.codec(compression[key])) for key in compression
            ]
        elif compression is not None:
            codecs = [(None, _storage.codec(compression))]
        storage = Storage(codecs, _storage.tiling(tiles, levels), _attributes.settings(attributes))
        native_target = _io.native_target(target)
        _native.write_plan(
            native_target, self._native_plan(), storage, _arguments.flag("clamp", clamp), _arguments.threads(threads)
        )

    # Parts

    def part(self, part: int | str) -> "Rewrite":
        """Keeps only the part with this index or name."""
        return self._then("part", _arguments.part(part))

    def append(self, other: "Rewrite") -> "Rewrite":
        """Adds the parts of another plan after these."""
        return self._joined("append", other)

    def split_groups(self) -> "Rewrite":
        """Makes a part of each group of channels."""
        return self._then("split_groups")

    def merge_parts(self) -> "Rewrite":
        """Makes one part of all."""
        return self._then("merge_parts")

    def flatten(self) -> "Rewrite":
        """Composites the samples of deep parts into flat pixels."""
        return self._then("flatten")

    # Channels

    def select(self, channels: Names) -> "Rewrite":
        """Keeps only these channels. A part that has none of them is left out."""
        return self._then("select", _arguments.names("channels", channels))

    def without(self, channels: Names) -> "Rewrite":
        """Leaves these channels out."""
        return self._then("without", _arguments.names("channels", channels))

    def rename(self, names: Mapping[str, str]) -> "Rewrite":
        """Renames channels or groups, also with wildcards: `{"ViewLayer.*": "*"}`."""
        pairs = _arguments.mapping("names", names).items()
        return self._then(
            "rename", [(_arguments.text("a name", old), _arguments.text("a name", new)) for old, new in pairs]
        )

    def shuffle(self, channels: Mapping[str, str | float]) -> "Rewrite":
        """Lists the new channels, each as an old one or a constant: `{"R": "B", "G": "G", "B": "R", "A": 1.0}`."""
        copies = []
        constants = []
        for name, source in _arguments.mapping("channels", channels).items():
            _arguments.text("a name", name)
            if isinstance(source, str):
                copies.append((name, _arguments.text("a name", source)))
            else:
                constants.append((name, _arguments.number(f"the source of {name!r}, unless it is a name,", source)))
        return self._then("shuffle", copies, constants)

    def set_role(self, channels: Names, role: str) -> "Rewrite":
        """Overrides the role that is guessed for some channels; see `Channel.role`."""
        return self._then("set_role", _arguments.names("channels", channels), role)

    def convert(self, dtype: DTypeLike, channels: Names | None = None) -> "Rewrite":
        """Converts all channels, or some, to `float16` or `float32`. Ids keep their type."""
        name = _arguments.dtype("dtype", dtype, ["float16", "float32"])
        return self._then("convert", name, _arguments.optional_names("channels", channels))

    def matte(self, names: Names, *, cryptomatte: str | None = None, view: str | None = None) -> "Rewrite":
        """Replaces all parts by the matte of `File.matte`, as the channel `A`. Other views get a channel each."""
        return self._with(self._reader().matte_step(matte_query(names, cryptomatte, view)))

    # Geometry

    def crop(self, region: Region) -> "Rewrite":
        """Shrinks the data windows to `(x, y, width, height)`. The pixels keep their places in the frame."""
        return self._then("crop", _arguments.rect("region", region))

    def reframe(self, region: Region) -> "Rewrite":
        """Like `crop`, but the region may leave a data window. Pixels there are zero."""
        return self._then("reframe", _arguments.rect("region", region))

    def cut(self, region: Region) -> "Rewrite":
        """Makes a picture of its own of a region, which becomes the data window and the display window."""
        return self._then("cut", _arguments.rect("region", region))

    def auto_crop(
        self, channels: Names | None = None, *, threshold: float = 0.0, margin: int = 0, per_part: bool = False
    ) -> "Rewrite":
        """Crops to the pixels in which any channel, or one of these, is further from zero than the threshold.

        A far depth usually fills the frame, so a render wants `"@alpha"`. The parts share one window unless `per_part`.
        """
        return self._then(
            "auto_crop",
            _arguments.optional_names("channels", channels),
            _arguments.number("threshold", threshold),
            _arguments.integer("margin", margin),
            _arguments.flag("per_part", per_part),
        )

    def translate(self, right: int, down: int) -> "Rewrite":
        """Moves the pixels in their frame."""
        least = _arguments.LEAST
        return self._then(
            "translate", _arguments.integer("right", right, least), _arguments.integer("down", down, least)
        )

    def flip_horizontally(self) -> "Rewrite":
        """Swaps left and right."""
        return self._then("flip_horizontally")

    def flip_vertically(self) -> "Rewrite":
        """Swaps top and bottom."""
        return self._then("flip_vertically")

    def turn(self, degrees: int) -> "Rewrite":
        """Turns the picture clockwise by a multiple of 90 degrees."""
        quarters, rest = divmod(_arguments.number("degrees", degrees), 90)
        if rest:
            _arguments.refuse("degrees", degrees, "a multiple of 90")
        return self._then("turn", int(quarters) % 4)

    def resize(
        self,
        scale: float | None = None,
        *,
        size: tuple[int, int] | None = None,
        fit: Size | None = None,
        filter: Filter = "triangle",
        channels: Names | None = None,
    ) -> "Rewrite":
        """Resizes by a factor, to just `(width, height)`, or to fit into that with the same proportions.

        Colour and its alpha are filtered, or else `channels`. All others keep values that were rendered.
        """
        if [scale is None, size is None, fit is None].count(False) != 1:
            raise ArgumentError("resize takes one of scale, size and fit")
        return self._then(
            "resize",
            None if scale is None else _arguments.number("scale", scale),
            None if size is None else _arguments.pair("size", size, least=1),
            None if fit is None else _arguments.pair("fit", fit, least=1),
            filter,
            _arguments.optional_names("channels", channels),
        )

    def texture(
        self,
        *,
        filter: Filter = "box",
        wrap: Wrap | tuple[Wrap, Wrap] | None = None,
        envmap: Literal["latlong", "cube"] | None = None,
    ) -> "Rewrite":
        """Makes a texture for a renderer: a mip map in tiles of 64 x 64, unless `write` says otherwise.

        `wrap` is what lies beyond the edges, across and down. `envmap` says that it is such an environment map.
        """
        wraps = [wrap, wrap] if isinstance(wrap, str | None) else _arguments.items("wrap", wrap, 2, "a name or a pair")
        layout = None if envmap is None else _arguments.choice("envmap", envmap, ["latlong", "cube"])
        return self._then("texture", filter, None if wrap is None else tuple(wraps), layout)

    # Colours

    def convert_colour(self, to: str, *, source: str | None = None, channels: Names | None = None) -> "Rewrite":
        """Converts colours to a space such as `"acescg"`, `"rec709"` or `"srgb"`, from their own or from `source`."""
        return self._then(
            "convert_colour",
            _arguments.text("to", to),
            source,
            0.0,
            _arguments.optional_names("channels", channels),
        )

    def expose(self, stops: float, channels: Names | None = None) -> "Rewrite":
        """Brightens all colours, or these channels, by doubling their light so many times."""
        patterns = _arguments.optional_names("channels", channels)
        return self._then("convert_colour", None, None, _arguments.number("stops", stops), patterns)

    def premultiply(self) -> "Rewrite":
        """Multiplies colours by their alpha."""
        return self._then("premultiply")

    def unpremultiply(self) -> "Rewrite":
        """Divides colours by their alpha, where that is not zero."""
        return self._then("unpremultiply")

    def clamp(self, min: float | None = None, max: float | None = None, channels: Names | None = None) -> "Rewrite":
        """Limits the colours, or these channels, to a range."""
        return self._then(
            "clamp",
            -math.inf if _is_open(min, -math.inf) else _arguments.number("min", min),
            math.inf if _is_open(max, math.inf) else _arguments.number("max", max),
            _arguments.optional_names("channels", channels),
        )

    def repair(self, value: float | None = None, channels: Names | None = None) -> "Rewrite":
        """Replaces NaN and infinity by a value, or by default from their neighbours."""
        constant = None if value is None else _arguments.number("value", value)
        return self._then("repair", constant, _arguments.optional_names("channels", channels))

    def over(self, back: "Rewrite") -> "Rewrite":
        """Composites these parts over those of another plan."""
        return self._joined("over", back)

    def add(self, other: "Rewrite") -> "Rewrite":
        """Adds the light of another plan."""
        return self._joined("add", other)


def _is_open(bound: object, infinity: float) -> bool:
    return bound is None or (isinstance(bound, numbers.Real) and bound == infinity)
