"""Checks that turn what a caller has passed into what the native module takes, or say what to pass instead."""

import numbers
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NoReturn, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from ._errors import ArgumentError
from ._geometry import Rect

Names: TypeAlias = str | Iterable[str]
Region: TypeAlias = Sequence[int]
Level: TypeAlias = int | tuple[int, int]
Size: TypeAlias = int | tuple[int, int]
Layout: TypeAlias = Literal["hwc", "chw"]

DTYPES = ("float16", "float32", "uint32")

# Files count pixels and parts in 32 bits.
LEAST = -(2**31)
MOST = 2**31 - 1


def refuse(name: str, value: object, wanted: str) -> NoReturn:
    raise ArgumentError(f"{name} is {reprlib.repr(value)}, but must be {wanted}")


def integer(name: str, value: object, least: int = 0, most: int = MOST) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        refuse(name, value, f"an integer from {least} to {most}")
    return int(value)


def number(name: str, value: object) -> float:
    largest = float(np.finfo(np.float32).max)
    if not isinstance(value, numbers.Real) or not abs(cast(float, value)) <= largest:
        refuse(name, value, "a finite number")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_):
        refuse(name, value, "True or False")
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        refuse(name, value, "a string")
    try:
        value.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        refuse(name, value, "text that UTF-8 can hold")
    return value


def optional_text(name: str, value: object) -> str | None:
    return None if value is None else text(name, value)


def names(name: str, value: object) -> list[str]:
    """One name or several. A set is refused, since it has no order."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, str):
        return [text(name, value)]
    is_list = isinstance(value, Iterable) and not isinstance(value, bytes | set | frozenset)
    listed = list(value) if isinstance(value, Iterable) and is_list else []
    if not listed:
        refuse(name, value, "a name or a list of names")
    return [text(f"a name in {name}", item) for item in listed]


def optional_names(name: str, value: object) -> list[str]:
    return [] if value is None else names(name, value)


def mapping(name: str, value: object) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        refuse(name, value, "a dict")
    return value


def optional_mapping(name: str, value: object) -> Mapping[Any, Any]:
    return {} if value is None else mapping(name, value)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value.strip().lower() not in choices:
        refuse(name, value, " or ".join(map(repr, choices)))
    return value.strip().lower()


def items(name: str, value: object, count: int, wanted: str) -> list[Any]:
    """The items of a tuple, a list or an array of just this length."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, tuple | list) or len(value) != count:
        refuse(name, value, wanted)
    return list(value)


def pair(name: str, value: object, least: int) -> tuple[int, int]:
    """Two integers, across and down. One stands for both."""
    is_single = isinstance(value, numbers.Integral)
    across, down = [value, value] if is_single else items(name, value, 2, "an integer or a pair of them")
    return integer(name, across, least), integer(name, down, least)


def rect(name: str, value: object) -> Rect:
    x, y, width, height = items(name, value, 4, "(x, y, width, height)")
    return Rect(
        integer(f"the x of {name}", x, LEAST),
        integer(f"the y of {name}", y, LEAST),
        integer(f"the width of {name}", width, 1),
        integer(f"the height of {name}", height, 1),
    )


def optional_rect(name: str, value: object) -> Rect | None:
    return None if value is None else rect(name, value)


def part(value: object) -> int | str:
    return text("part", value) if isinstance(value, str) else integer("part, unless it is a name,", value)


def threads(value: object) -> int | None:
    return None if value is None else integer("threads", value, 1)


def dtype(name: str, value: DTypeLike, choices: Sequence[str] = DTYPES) -> str:
    wanted = " or ".join(choices)
    # numpy would take the library's own "f16" for a float of 16 bytes.
    spelled = (
        {"f16": "float16", "f32": "float32", "u32": "uint32"}.get(value, value) if isinstance(value, str) else value
    )
    try:
        found = np.dtype(spelled)
    except (TypeError, ValueError):
        refuse(name, value, wanted)
    if found.name not in choices or not found.isnative:
        refuse(name, str(found), wanted)
    return found.name


def layout(value: object) -> str:
    return choice("layout", value, ["hwc", "chw"])
