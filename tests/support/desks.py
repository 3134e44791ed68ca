"""Samples of a person at a screen, made from the renderer's geometry with no picture, so that every error is known."""

from typing import NamedTuple

import numpy as np

from pupiledge import Gaze, Head, Sample
from pupiledge_export.rendering.geometry import angles, facing_camera, from_metres, rotation

DOTS = [(x, y) for y in (0.05, 0.35, 0.65, 0.95) for x in (0.05, 0.35, 0.65, 0.95)]
OTHER_DOTS = [(0.2, 0.25), (0.8, 0.3), (0.5, 0.75), (0.15, 0.8)]


class Desk(NamedTuple):
    camera: tuple[float, float] = (0.5, -0.06)  # in fractions of the screen
    aim: tuple[float, float] = (0, 0)  # degrees by which the camera is turned to its left and down
    size: tuple[float, float] = (0.34, 0.21)  # metres
    offset: tuple[float, float] = (2, -4)  # the person's own error, in degrees, which tilts with their head
    drag: float = 0.0  # the degrees by which the gaze is misread for each degree that the head is turned

    def look(self, dot, moved=(0, 0, 0), turned=(0, 0, 0)):
        """The eyes are 50 cm before the screen's upper half, and `moved` from there."""
        eyes, target = (rotation(*self.aim) @ at for at in (self._place((0.5, 0.3), 0.5) + moved, self._place(dot, 0)))
        gaze = angles(from_metres(target - eyes) @ facing_camera(from_metres(eyes)))
        offset = complex(*self.offset) * np.exp(1j * np.radians(turned[2]))
        gaze += np.add((offset.real, offset.imag), np.multiply(self.drag, turned[:2]))
        apart = 1.5 * np.array([np.cos(roll := np.radians(turned[2])), np.sin(roll)])
        bearing, depression = angles(eyes * (1, -1, 1))
        head = Head(*turned, 320, 240, bearing, -depression, np.linalg.norm(eyes))
        return with_gazes(Sample(True, None, None, id=1, head=head), gaze + apart, gaze - apart)

    def miss(self, calibration, change=lambda sample: sample, **pose):
        """The worst at OTHER_DOTS, in screen widths."""
        misses = np.subtract([calibration.point(change(self.look(dot, **pose))) for dot in OTHER_DOTS], OTHER_DOTS)
        return np.hypot(*(misses * self.size).T).max() / self.size[0]

    def _place(self, dot, depth):
        return np.append(np.subtract(dot, self.camera) * self.size * (-1, 1), depth)


def with_gazes(sample, right, left):
    """Each is that eye's yaw and pitch, or None if it is not valid."""
    gazes = tuple(Gaze(40, 40, False) if own is None else Gaze(*own[:2], True) for own in (right, left))
    return sample._replace(gaze=Gaze(*np.mean([own[:2] for own in gazes if own.valid], axis=0), True), gazes=gazes)


def gazing(x, y, valid=True):
    """As from a recording: only the gaze of both eyes together, and no head."""
    return Sample(True, None, None, gaze=Gaze(22 - 40 * x, 3 + 25 * y, valid))
