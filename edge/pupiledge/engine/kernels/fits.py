"""What a cascade is started with, and what it gives back. The C reads and fills these same tuples."""

from array import array
from collections import namedtuple
from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, Self

import numpy as np


class Start(NamedTuple):
    """Where a cascade's mean shape is laid, in Q8 pixels."""

    x: int  # its origin
    y: int
    dx: int  # one eye distance along the line of the eyes
    dy: int
    hand: int  # -1 to see the picture mirrored, else 1


class Fit(tuple[int, ...]):
    """`passed`, which is 1 if every gate was; each score in Q12; then `POINT_x` and `POINT_y` in Q8 pixels.

    The bundle names the scores and the points, so each cascade has a subclass of its own, from `fit_type`.
    """

    __slots__ = ()
    first_point: ClassVar[int]

    @property
    def points(self) -> tuple[int, ...]:
        return self[self.first_point :]

    if TYPE_CHECKING:
        _fields: ClassVar[tuple[str, ...]]

        @classmethod
        def _make(cls, values: object) -> Self: ...
        def _replace(self, **values: int) -> Self: ...
        def __getattr__(self, name: str) -> int: ...


class Fitter(Protocol):
    def __call__(self, frame: np.ndarray, /, *starts: Start) -> list[Fit]: ...


def packed(eyes: tuple[Fit, Fit]) -> bytes:
    """Both eyes' fits as int32. So they go from kernel to kernel, since most frames need none of them in Python."""
    return array("i", eyes[0] + eyes[1]).tobytes()


def unpacked(fits: bytes) -> tuple[array, array]:
    values = array("i", fits)
    return values[: len(values) // 2], values[len(values) // 2 :]


def places_in(kind: type[Fit], names: tuple[str, ...]) -> tuple[int, ...]:
    """Where those values lie in a fit. One that the model does not give has the place 0."""
    return tuple(kind._fields.index(name) if name in kind._fields else 0 for name in names)


@cache
def fit_type(scores: tuple[str, ...], points: tuple[str, ...]) -> type[Fit]:
    names = ["passed", *scores, *(f"{point}_{axis}" for point in points for axis in "xy")]
    fields = namedtuple("fields", names, rename=True)  # type: ignore[misc]  # a face point's name is a number
    return type("Fit", (fields, Fit), {"__slots__": (), "first_point": 1 + len(scores)})
