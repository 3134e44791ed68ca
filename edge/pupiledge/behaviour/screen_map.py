"""What a calibration applies to each frame: linear maps that correct a person's gaze, and the screen that it meets."""

from cmath import rect
from functools import lru_cache
from itertools import repeat
from math import radians
from operator import mul
from typing import NamedTuple, Self

import numpy as np

from pupiledge.behaviour.screen_place import ScreenPlace
from pupiledge.engine.kernels.following import LOOK_PATCHES
from pupiledge.engine.looks import weigh_look
from pupiledge.model.parts import feature_count
from pupiledge.records.sample import Gaze, Head, Sample, Screen
from pupiledge.system.tuples import make

FEATURES = 2 * feature_count(LOOK_PATCHES)
# The rows of a map: an offset, yaw and pitch of the right eye and of the left, the head, and both eyes' features.
OFFSET, GAZES, POSE, LOOKS = 0, slice(1, 5), slice(5, 11), slice(11, 11 + FEATURES)

Pose = tuple[float, ...]  # the head's yaw, pitch and roll, and then its seat: bearing, elevation and distance
ROLL, SEAT, NO_POSE = 2, slice(3, 6), (0.0,) * 6
NO_GAZES = (Gaze(0, 0, False),) * 2


def pose_of(head: Head) -> Pose:
    return head[:3] + head[5:8]


def tilted(gazes: np.ndarray, roll: np.ndarray | float) -> np.ndarray:
    """Yaw and pitch, turned clockwise by so many degrees."""
    turned = gazes @ (1, 1j) * np.exp(1j * np.radians(roll))
    return np.stack([turned.real, turned.imag], axis=-1)


class LinearMap:
    """`rows` has two columns, for yaw and pitch; or for x and y, in a ScreenMap that has no place.

    It takes and gives a gaze as it would be with the head upright, because a person's own errors tilt with their head.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.for_angles = (rows[: LOOKS.start] @ (1, 1j)).tolist()  # plain numbers are quicker than NumPy for so few
        self.look_step = float(abs(rows[LOOKS]).max()) / 2**30  # what one count of `for_looks` stands for
        self.for_looks = (rows[LOOKS].T / self.look_step).round().astype(np.int32).tobytes() if self.look_step else None


@lru_cache(64)  # a frame's look stays in the appearance of the frames that follow it
def _shift_by(linear: LinearMap, look: bytes) -> complex:
    assert linear.for_looks is not None
    return weigh_look(look, linear.for_looks) * linear.look_step


class ScreenMap(NamedTuple):
    plain: LinearMap  # for a sample that has only the gaze of both eyes together, such as one from a recording
    both: LinearMap
    right: LinearMap | None  # for that eye alone; None if it is left out
    left: LinearMap | None
    place: ScreenPlace | None  # None if the samples did not say where the head was
    pose: Pose = NO_POSE  # the usual one
    row: float | None = None  # the y of every point, if the targets lay in one row

    def point(self, sample: Sample) -> Screen | None:
        """None if the gaze is not valid, or rests on an eye that is left out."""
        if not ((gaze := sample.gaze) and gaze.valid):
            return None
        plain, both, right_alone, left_alone, place, pose, row = self
        right, left = sample.gazes or NO_GAZES
        if not (right.valid or left.valid) or (both.for_looks is not None and not sample.appearance):
            linear, right, left = plain, gaze, gaze
        elif of_eyes := (both if left.valid else right_alone) if right.valid else left_alone:
            linear = of_eyes
        else:
            return None
        if sample.head:
            pose = pose_of(sample.head)
        tilt = rect(1, radians(pose[ROLL])) if place else 1
        of_right, of_left = complex(right.yaw, right.pitch) / tilt, complex(left.yaw, left.pitch) / tilt
        told = sum(map(mul, (1, of_right.real, of_right.imag, of_left.real, of_left.imag, *pose), linear.for_angles))
        if linear.for_looks is not None and (appearance := sample.appearance):
            told += sum(map(_shift_by, repeat(linear), appearance)) / len(appearance)
        told *= tilt
        x, y = place.point(told.real, told.imag, *pose[SEAT]) if place else (told.real, told.imag)
        return make(Screen, (x, y if row is None else row))

    def reading(self, gain: np.ndarray, offset: np.ndarray) -> Self:
        """Maps that take a gaze for `gain` times as much and `offset` more."""

        def changed(linear: LinearMap) -> LinearMap:
            rows = linear.rows.copy()
            rows[OFFSET] += np.tile(offset, 2) @ rows[GAZES]
            rows[GAZES] *= np.tile(gain, 2)[:, None]
            return LinearMap(rows)

        plain, both, right, left = self[:4]
        return self._replace(
            plain=changed(plain), both=changed(both), right=right and changed(right), left=left and changed(left)
        )
