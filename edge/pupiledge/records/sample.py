"""What the tracker reports for one picture."""

from typing import NamedTuple

Point = tuple[float, float]


class Eye(NamedTuple):
    x: float  # pupil centre in pixels; (0, 0) is the centre of the top-left pixel
    y: float
    u: float  # offset from the midpoint of the corners, in eye widths, towards the picture's right
    v: float  # the same, downwards
    openness: float  # 0 shut to 1 wide open
    confidence: float  # 0 to 1
    valid: bool  # False if shut, hidden, outside the frame or badly fitted


class Sample(NamedTuple):
    """`left` and `right` are the subject's eyes, and None when there is no face."""

    face: bool
    left: Eye | None
    right: Eye | None
    corners: tuple[Point, ...] = ()  # right outer, right inner, left inner, left outer; not smoothed
    id: int | None = None  # counts people from 1, and stays while the same person is followed
    others: tuple["Sample", ...] = ()  # the further faces, if the tracker was asked for more than one


NO_FACE = Sample(False, None, None)
