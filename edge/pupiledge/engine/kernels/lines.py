"""The line through a face's eyes, in which everything else is measured."""

from math import hypot
from typing import NamedTuple

from pupiledge.engine.kernels.fits import Fit, Start
from pupiledge.system.tuples import make

EyePair = tuple[Fit, Fit]  # the subject's right eye, then the left


class EyeLine(NamedTuple):
    """The midpoint of the eyes and the vector from the subject's right eye to the left, in Q8 pixels."""

    x: int
    y: int
    dx: int
    dy: int

    @property
    def length(self) -> float:
        return hypot(self.dx, self.dy)

    def near(self, other: "EyeLine", reach: float) -> bool:
        """Whether the midpoints lie within `reach` eye distances of each other."""
        return hypot(self.x - other.x, self.y - other.y) < reach * max(self.length, other.length)

    def shift_to(self, other: "EyeLine") -> float:
        """A bound on how far either eye moves from this line to the other, in eye distances."""
        our_x, our_y, our_dx, our_dy = self
        x, y, dx, dy = other
        return (hypot(x - our_x, y - our_y) + hypot(dx - our_dx, dy - our_dy) / 2) / (hypot(our_dx, our_dy) or 1)


def eye_line(corners: tuple[int, ...]) -> EyeLine:
    """From x and y of the four eye corners, in the order of the picture from left to right."""
    x0, y0, x1, y1, x2, y2, x3, y3 = corners
    right_x, right_y, left_x, left_y = x0 + x1, y0 + y1, x2 + x3, y2 + y3
    return make(
        EyeLine, ((right_x + left_x) >> 2, (right_y + left_y) >> 2, (left_x - right_x) >> 1, (left_y - right_y) >> 1)
    )


def eye_starts(line: EyeLine, joint: bool) -> tuple[Start, ...]:
    x, y, dx, dy = line
    if joint:
        return (Start(x, y, dx, dy, 1),)
    half_x, half_y = dx >> 1, dy >> 1
    return make(Start, (x - half_x, y - half_y, dx, dy, 1)), make(Start, (x + half_x, y + half_y, dx, dy, -1))


def corners_of(eyes: EyePair) -> tuple[int, ...]:
    """x and y of each, from the picture's left to its right."""
    right, left = eyes
    return (
        right.outer_x, right.outer_y, right.inner_x, right.inner_y,
        left.inner_x, left.inner_y, left.outer_x, left.outer_y,
    )  # fmt: skip
