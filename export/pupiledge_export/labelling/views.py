"""Asking MediaPipe about several views of each face. Its errors differ between them, so their mean is better."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from pupiledge_export.rendering.photos import IBUG, IRISES, run_mediapipe
from pupiledge_export.synthesis import camera
from pupiledge_export.training.portraits import MIRRORED, as_complex

POINTS = np.concatenate([IBUG, IRISES])  # a face's points here: iBUG's 68, then the subject's right and left pupil
CORNERS, PUPILS = [36, 39, 42, 45], [68, 69]
SIDE = 224
# The eye line of each view, in its pixels: the midpoint and the vector between the eyes. Every other view is mirrored.
MIDDLES = np.array([112 + 90j, 112 + 90j, 105.3 + 96.5j, 118.6 + 83.5j])
AXES = np.array([60, 60, 52 + 7j, 66 - 9j])
SWAPPED = np.concatenate([MIRRORED, PUPILS[::-1]])  # the point that takes each one's place in a mirror


def eye_lines(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The midpoint of the eyes and the vector between them, each with an axis of length 1 in the points' place."""
    right, left = (points[..., pair].mean(axis=-1, keepdims=True) for pair in (CORNERS[:2], CORNERS[2:]))
    return (right + left) / 2, left - right


def shrunk_warp(picture: np.ndarray, gain: complex, shift: complex, side: int) -> np.ndarray:
    """As `camera.warp`, with no aliasing however large the face is."""
    while abs(gain) < 0.5:
        picture, gain = cv2.pyrDown(picture), 2 * gain
    return camera.warp(picture, gain, shift, (side, side), sharp=True)


def points_in_views(pictures: Iterable[np.ndarray], rough: np.ndarray, python: str) -> np.ndarray:
    """(faces, views, 70) points in each picture's own pixels, NaN where no face is found. `rough` aims the views."""
    middles, axes = eye_lines(rough)
    gains = AXES / axes
    shifts = MIDDLES - gains * middles

    def views() -> Iterator[np.ndarray]:
        for face, picture in enumerate(pictures):
            for number, (gain, shift) in enumerate(zip(gains[face], shifts[face], strict=True)):
                view = shrunk_warp(picture, gain, shift, SIDE)
                yield cv2.flip(view, 1) if number % 2 else view

    points = as_complex(run_mediapipe(views(), python)[:, POINTS].astype(float)).reshape(*gains.shape, len(POINTS))
    points[:, 1::2] = SIDE - 1 - points[:, 1::2, SWAPPED].conj()
    return (points - shifts[..., None]) / gains[..., None]
