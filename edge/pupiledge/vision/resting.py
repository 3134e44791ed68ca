"""Passing over a frame in which the eyes look just as they did.

Smoothing would hold back so small a change for longer than this does, so it is done only with smoothing on.
"""

from typing import NamedTuple

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.vision.eyes import EyePair
from pupiledge.vision.faces import EyeLine

LEAST_CHANGE = 2.0  # the mean over the features; a shift of 0.007 eye distances gives about this much
LONGEST_REST_S = 0.11


class Look(NamedTuple):
    """The features of both eyes, and where and when they were taken."""

    starts: tuple[tuple[int, ...], ...]
    features: bytes
    t: float

    def lasts(self, engine: Engine, frame: np.ndarray, t: float) -> bool:
        starts, features, taken = self
        if not 0 < t - taken < LONGEST_REST_S:
            return False
        return engine.difference(engine.describe_eyes(frame, *starts), features) < LEAST_CHANGE * len(features)


def take_look(engine: Engine, frame: np.ndarray, eyes: EyePair, line: EyeLine, t: float) -> Look:
    (right, left), (_, _, dx, dy) = eyes, line
    starts = (right.pupil_x, right.pupil_y, dx, dy, 1), (left.pupil_x, left.pupil_y, dx, dy, -1)
    return Look(starts, engine.describe_eyes(frame, *starts), t)
