"""The files of a sequence, from a pattern with a place for the frame's number."""

import glob
import os
import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from ._errors import ArgumentError, _FileNotFoundError, warn

_NUMBER = re.compile(r"#+|%(?:0(\d+))?d")


class Pattern(NamedTuple):
    """A path such as `shot.####.exr` or `shot.%04d.exr`."""

    before: str
    digits: int
    after: str

    @classmethod
    def parse(cls, path: str) -> Self | None:
        """The last place for a number in the file's name counts."""
        folder, name = os.path.split(path)
        places = list(_NUMBER.finditer(name))
        if not places:
            return None
        place = places[-1]
        digits = len(place[0]) if place[0].startswith("#") else int(place[1] or 1)
        return cls(os.path.join(folder, name[: place.start()]), digits, name[place.end() :])

    def path(self, frame: int) -> str:
        return f"{self.before}{frame:0{self.digits}}{self.after}"

    def frames(self) -> list[int]:
        """The numbers of the files that exist, ascending."""
        found = set(glob.glob(f"{glob.escape(self.before)}*{glob.escape(self.after)}"))
        middles = [path[len(self.before) : len(path) - len(self.after)] for path in found]
        numbers = [int(middle) for middle in middles if re.fullmatch(r"-?[0-9]+", middle)]
        return sorted({frame for frame in numbers if self.path(frame) in found})


def existing_paths(pattern: str) -> list[str]:
    """The files that fit a `Pattern` or a glob, in the order of their numbers."""
    numbered = Pattern.parse(pattern)
    if os.path.isfile(pattern):
        paths = [pattern]
    elif numbered:
        frames = numbered.frames()
        _warn_of_gaps(pattern, frames)
        paths = [numbered.path(frame) for frame in frames]
    else:
        # Wildcards count in the file's name only, since a folder may be called `take [2]`.
        folder, name = os.path.split(pattern)
        paths = sorted(glob.glob(os.path.join(glob.escape(folder), name)), key=_by_numbers)
    if not paths:
        raise _FileNotFoundError(f"no file fits {pattern!r}; a pattern is like shot.####.exr, shot.%04d.exr or *.exr")
    return paths


def new_paths(pattern: str, frames: Iterable[int]) -> list[str]:
    numbered = Pattern.parse(pattern)
    if not numbered:
        raise ArgumentError(f"{pattern!r} has no place for the frame's number, as shot.####.exr and shot.%04d.exr have")
    return [numbered.path(frame) for frame in frames]


def _warn_of_gaps(pattern: str, frames: list[int]) -> None:
    if frames and (missing := frames[-1] - frames[0] + 1 - len(frames)):
        first = next(frames[0] + index for index, frame in enumerate(frames) if frame != frames[0] + index)
        warn(f"{pattern!r} lacks {missing} of the frames {frames[0]} to {frames[-1]}, first {first}; they are skipped")


def _by_numbers(path: str) -> list[int | str]:
    """Sorts `9.exr` before `10.exr`."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", path))]
