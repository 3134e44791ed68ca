"""Directions and rotations. Drawing uses OpenGL's axes, in centimetres: x right, y up, z towards the camera."""

import numpy as np
from numpy.typing import ArrayLike

from pupiledge_export.rendering.scene import Camera, Point

_CM_PER_METRE = np.array([100.0, -100.0, -100.0])
NEAR, FAR = 5.0, 2000.0


def from_metres(point: Point) -> np.ndarray:
    return np.asarray(point) * _CM_PER_METRE


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-12)


def smoothstep(low: float, high: float, values: ArrayLike) -> np.ndarray:
    share = np.clip((np.asarray(values) - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def bell(offsets: np.ndarray, widths: ArrayLike) -> np.ndarray:
    """A Gaussian of height 1 over the last axis."""
    return np.exp(-0.5 * ((offsets / np.asarray(widths)) ** 2).sum(axis=-1))


def rotation(yaw: float, pitch: float, roll: float = 0.0) -> np.ndarray:
    """Its last column is the direction (yaw, pitch), about which it rolls."""
    radians = np.radians([yaw, pitch, roll])
    (cy, cp, cr), (sy, sp, sr) = np.cos(radians), np.sin(radians)
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_x = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
    return about_y @ about_x @ np.array([[cr, sr, 0], [-sr, cr, 0], [0, 0, 1]])


def direction(yaw: float, pitch: float) -> np.ndarray:
    return rotation(yaw, pitch)[:, 2]


def angles(vector: np.ndarray) -> np.ndarray:
    x, y, z = vector
    return np.degrees([np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))])


def facing_camera(place: np.ndarray) -> np.ndarray:
    """The axes from which the angles of something at `place` are measured."""
    return rotation(*angles(-place))


def target_at(position: Point, yaw: float, pitch: float, distance: float) -> Point:
    """The point, `distance` metres off, that gives a face at `position` this gaze."""
    place = from_metres(position)
    x, y, z = (place + facing_camera(place) @ direction(yaw, pitch) * distance * 100) / _CM_PER_METRE
    return float(x), float(y), float(z)


class View:
    """Carries points of the head's own space into the picture."""

    def __init__(self, camera: Camera, turn: np.ndarray, shift: np.ndarray) -> None:
        self.camera, self.turn, self.shift = camera, turn, shift
        self.lens = self.to_head(np.zeros(3))

    def to_head(self, points: np.ndarray) -> np.ndarray:
        return (points - self.shift) @ self.turn

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        return points @ self.turn.T + self.shift

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """(0, 0) is the centre of the first pixel."""
        seen = self.to_camera(points)
        centre = (np.array(self.camera.size) - 1) / 2 + self.camera.shift
        return centre + self.camera.focal * seen[..., :2] * (1, -1) / -seen[..., 2:]

    def matrix(self) -> np.ndarray:
        """To clip space, upside down, so that OpenGL's rows come out in a picture's order."""
        (width, height), focal, (right, down) = self.camera.size, self.camera.focal, self.camera.shift
        projection = np.array([
            [2 * focal / width, 0, -2 * right / width, 0],
            [0, -2 * focal / height, -2 * down / height, 0],
            [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
            [0, 0, -1, 0],
        ])  # fmt: skip
        return projection @ np.vstack([np.c_[self.turn, self.shift], (0, 0, 0, 1)])
