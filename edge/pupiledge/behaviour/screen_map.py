"""What a calibration applies to each frame: linear maps that correct a person's gaze, and the screen that it meets."""

from math import cos, sin
from typing import NamedTuple, Self

import numpy as np

from pupiledge.behaviour.screen_place import DEGREE, ScreenPlace
from pupiledge.engine.kernels.following import LOOK_PATCHES
from pupiledge.engine.looks import weigh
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
        self.rows, self.packed, self.weighs_looks = rows, rows.astype(float).tobytes(), bool(rows[LOOKS].any())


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
        gaze, head, looks = sample.gaze, sample.head, sample.appearance or ()
        if gaze is None or not gaze[2]:
            return None
        plain, both, right_alone, left_alone, place, pose, row = self
        (right_yaw, right_pitch, has_right), (left_yaw, left_pitch, has_left) = sample.gazes or NO_GAZES
        if not (has_right or has_left) or (both.weighs_looks and not looks):
            linear, (right_yaw, right_pitch, _), (left_yaw, left_pitch, _) = plain, gaze, gaze
        elif of_eyes := (both if has_left else right_alone) if has_right else left_alone:
            linear = of_eyes
        else:
            return None
        _, _, roll, bearing, elevation, distance = pose = pose if head is None else pose_of(head)
        along, across = (1.0, 0.0) if place is None else (cos(DEGREE * roll), sin(DEGREE * roll))
        upright = (
            1.0,
            right_yaw * along + right_pitch * across,
            right_pitch * along - right_yaw * across,
            left_yaw * along + left_pitch * across,
            left_pitch * along - left_yaw * across,
        )
        x, y = weigh(upright + pose, looks if linear.weighs_looks else (), linear.packed)
        if place is not None:
            x, y = place.point(x * along - y * across, y * along + x * across, bearing, elevation, distance)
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
