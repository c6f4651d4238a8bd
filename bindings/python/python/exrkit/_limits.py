"""Bounds on what a file may ask for."""

from dataclasses import dataclass
from typing import Self

from . import _arguments, _native

_DEFAULTS = _native.limits(untrusted=False)
_NO_LIMIT = 2**64 - 1


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Bounds on what a file may ask for. Going over one is a `LimitError`.

    The defaults admit anything that a studio makes. A small, legal file can be gigabytes of pixels, so a service
    that takes uploads should start from `untrusted`.

    >>> import dataclasses
    >>> limits = dataclasses.replace(exrkit.Limits.untrusted(), dimension=4096)
    >>> pixels = exrkit.read("render.exr", limits=limits)
    """

    memory: int = _DEFAULTS["memory"]
    """The bytes of an array that one call makes, and of one chunk."""
    pixels: int = _DEFAULTS["pixels"]
    """The pixels that all calls on one open file decode. One counts for every 16 bytes that its channels take."""
    output_bytes: int = _DEFAULTS["output_bytes"]
    """The bytes that a `Rewrite` of the file writes."""
    dimension: int = _DEFAULTS["dimension"]
    """The width and the height of a part."""
    parts: int = _DEFAULTS["parts"]
    channels: int = _DEFAULTS["channels"]
    """The channels of one part."""
    deep_samples: int = _DEFAULTS["deep_samples"]
    """The deep samples that one call reads."""
    header_bytes: int = _DEFAULTS["header_bytes"]
    """The bytes of all headers together."""
    attribute_bytes: int = _DEFAULTS["attribute_bytes"]
    """The bytes of one attribute."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            _arguments.integer(f"the limit {name}", value, most=_NO_LIMIT)

    @classmethod
    def untrusted(cls) -> Self:
        """Limits for files from strangers, under which any is read or refused within seconds.

        They admit RGBA of 4K in floats.
        """
        return cls(**_native.limits(untrusted=True))
