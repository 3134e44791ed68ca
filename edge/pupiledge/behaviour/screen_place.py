"""Where the screen stands before the camera, so that a gaze from any seat can be carried on to it.

Places are in metres from the camera: x to the picture's right, y down, z away from it. The screen's plane is taken to
pass through the camera. A gaze counts from the line to the camera, so a look at the lens meets the same point from
every seat, and all other points spread out from that one as the person leans back.
"""

from math import cos, pi, sin
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pupiledge.behaviour.regression import straight_line
from pupiledge.records.sample import Point

Vector = tuple[float, float, float]

DEGREE = pi / 180

# Where cameras are put: x and y in fractions of the screen, how far each may be from that, and how usual the place is.
MOUNTS = np.array([
    (0.5, -0.06, 0.03, 0.06, 0.6),  # above
    (0.5, 1.08, 0.03, 0.08, 0.1),  # below
    (-0.08, 0.5, 0.08, 0.3, 0.05),  # left
    (1.08, 0.5, 0.08, 0.3, 0.05),  # right
    (0.5, 0.5, 1.5, 1.5, 0.2),  # anywhere else, or the dots fill only a window
])  # fmt: skip
OWN_OFFSET = np.array([3.0, 7.0])  # degrees of yaw and pitch by which a person's look at the lens may miss it
FACED = (0.5, 0.3)  # people sit squarely before about this point of a screen
LEAST_HEIGHT = 0.45  # of the screen's width; if it seems lower, the person's pitch is read too small
LEAST_APPROACH = 0.1  # a gaze along the screen's plane, or away from it, is put far off on the side that it points to


class ScreenPlace(NamedTuple):
    camera: Point  # in fractions of the screen
    across: Vector  # the dot product of a place on the screen with this is its x, less the camera's
    down: Vector  # the same for y
    normal: Vector  # of length 1, towards the person

    @classmethod
    def of(cls, camera: ArrayLike, axes: np.ndarray) -> Self:
        return cls._make([tuple(np.array(camera, float).tolist()), *map(tuple, axes.tolist())])

    def point(self, yaw: float, pitch: float, bearing: float, elevation: float, distance: float) -> Point:
        """Where a gaze meets the screen. It runs on every frame, for which plain floats are quicker than NumPy."""
        (x, y), (across_x, across_y, across_z), (down_x, down_y, down_z), (normal_x, normal_y, normal_z) = self
        yaw, pitch, bearing, elevation = DEGREE * yaw, DEGREE * pitch, DEGREE * bearing, DEGREE * elevation
        sin_b, cos_b, sin_e, cos_e, level = sin(bearing), cos(bearing), sin(elevation), cos(elevation), cos(pitch)
        right, lower, ahead = level * sin(yaw), sin(pitch), level * cos(yaw)
        away = lower * sin_e - ahead * cos_e
        ray_x, ray_y, ray_z = away * sin_b + right * cos_b, lower * cos_e + ahead * sin_e, away * cos_b - right * sin_b
        eye_x, eye_y, eye_z = sin_b * cos_e, -sin_e, cos_b * cos_e
        approach = -(ray_x * normal_x + ray_y * normal_y + ray_z * normal_z)
        approach = LEAST_APPROACH if approach < LEAST_APPROACH else approach
        reach = (eye_x * normal_x + eye_y * normal_y + eye_z * normal_z) / approach
        at_x, at_y, at_z = eye_x + reach * ray_x, eye_y + reach * ray_y, eye_z + reach * ray_z
        return (
            x + distance * (at_x * across_x + at_y * across_y + at_z * across_z),
            y + distance * (at_x * down_x + at_y * down_y + at_z * down_z),
        )

    def gazes(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """The inverse of `point`: yaw and pitch for rows of x and y, and of bearing, elevation and distance."""
        places = np.column_stack([points - self.camera, np.zeros(len(points))]) @ np.linalg.inv(self[1:]).T
        right, lower, away = np.einsum("nij,nj->in", _axes(*seats.T[:2]), places)
        ahead = seats[:, 2] - away
        return np.degrees([np.arctan2(right, ahead), np.arctan2(lower, np.hypot(right, ahead))]).T


def fit_place(gazes: np.ndarray, seats: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> ScreenPlace:
    """The screen that these gazes meet nearest to their targets. Rows are samples."""
    bearing, elevation, distance = np.average(seats, 0, weights)
    right, lower, away = _axes(bearing, elevation)
    yaw, pitch = np.radians(straight_line(targets - FACED, gazes, weights)[1])
    normal = cos(pitch) * (cos(yaw) * away - sin(yaw) * right) - sin(pitch) * lower
    across = np.cross((0, 1, 0), normal)
    across /= np.linalg.norm(across)
    axes = np.array([across, np.cross(normal, across), normal])
    in_metres = ScreenPlace.of((0, 0), axes)
    met = np.array([in_metres.point(*row) for row in np.column_stack([gazes, seats]).tolist()])
    size, middle = straight_line(targets - 0.5, met, weights)
    shown = slice(
        2 if np.ptp(targets[:, 1]) else 1
    )  # the axes that the targets say something of: one row has no height
    size[shown.stop :] = size[0]
    camera, doubt = 0.5 - middle / size, np.radians(OWN_OFFSET) * distance / size
    camera[shown] = _likeliest_mount(camera[shown], doubt[shown])
    size[1] = np.copysign(max(abs(size[1]), LEAST_HEIGHT * abs(size[0])), size[1])
    axes[:2] /= size[:, None]
    return ScreenPlace.of(camera, axes)


def _likeliest_mount(seen: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """The camera is `seen` where a gaze of (0, 0) meets the screen, which a person's own offset puts in `doubt`."""
    places, spreads, shares = MOUNTS[:, : len(seen)], MOUNTS[:, 2 : 2 + len(seen)], MOUNTS[:, 4]
    variances = spreads**2 + doubt**2
    fits = np.log(shares) - ((seen - places) ** 2 / variances + np.log(variances)).sum(axis=1) / 2
    return np.average(places + (seen - places) * spreads**2 / variances, 0, np.exp(fits - fits.max()))


def _axes(bearing: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """Rows of right, down and away, as a camera would have them if it were aimed at each seat."""
    (sin_b, sin_e), (cos_b, cos_e) = np.sin(angles := np.radians([bearing, elevation])), np.cos(angles)
    rows = [(cos_b, 0 * cos_b, -sin_b), (sin_b * sin_e, cos_e, cos_b * sin_e), (sin_b * cos_e, -sin_e, cos_b * cos_e)]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))
