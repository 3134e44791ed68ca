"""Harder versions of a labelled picture: rolled, rescaled, or in dim and noisy light."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

Labelled = tuple[np.ndarray, np.ndarray]  # a grey picture and its (2, 2) pupils
FRAME = (480, 640)
REACH = 3  # eye distances from the middle of the eyes; it holds the head, and bounds the size of an enlargement


class Condition(NamedTuple):
    group: str
    name: str
    apply: Callable[[np.ndarray, np.ndarray, int], Labelled]  # picture, pupils, seed


def rolled(degrees: float, grey: np.ndarray, pupils: np.ndarray, seed: int) -> Labelled:
    """Turn the picture anticlockwise, on a canvas that holds all of the head."""
    grey, pupils = _around_face(grey, pupils)
    size = np.array(grey.shape[::-1])
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), degrees, 1)
    canvas = np.ceil(np.abs(matrix[:, :2]) @ size).astype(int)
    matrix[:, 2] += (canvas - size) / 2
    turned = cv2.warpAffine(grey, matrix, canvas.tolist(), flags=cv2.INTER_CUBIC, borderValue=float(grey.mean()))
    return turned, pupils @ matrix[:, :2].T + matrix[:, 2]


def rescaled(eye_distance: float, grey: np.ndarray, pupils: np.ndarray, seed: int) -> Labelled:
    """Resize, then pad to at least 640x480, so that a small face has to be found in a whole frame."""
    grey, pupils = _around_face(grey, pupils)
    scale = eye_distance / float(np.linalg.norm(pupils[1] - pupils[0]))
    resized = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    down, across = np.maximum(np.subtract(FRAME, resized.shape) + 1, 0) // 2
    framed = np.pad(resized, ((down, down), (across, across)), constant_values=int(grey.mean()))
    return framed, (pupils + 0.5) * scale - 0.5 + (across, down)


def dimmed(brightness: float, noise: float, grey: np.ndarray, pupils: np.ndarray, seed: int) -> Labelled:
    """Scale the grey levels, then add Gaussian noise with a standard deviation of `noise` levels."""
    noisy = grey * brightness + np.random.default_rng(seed).normal(0, noise, grey.shape)
    return np.clip(np.rint(noisy), 0, 255).astype(np.uint8), pupils


def _around_face(grey: np.ndarray, pupils: np.ndarray) -> Labelled:
    middle, reach = pupils.mean(axis=0), REACH * np.linalg.norm(pupils[1] - pupils[0])
    left, top = np.clip(middle - reach, 0, np.subtract(grey.shape[::-1], 1)).astype(int)
    right, bottom = np.maximum(middle + reach + 1, 1).astype(int)
    return grey[top:bottom, left:right], pupils - (left, top)


CONDITIONS = (
    *(Condition("roll", f"{degrees:+} degrees", partial(rolled, degrees)) for degrees in (-30, -20, -10, 10, 20, 30)),
    *(Condition("eye distance", f"{px} px", partial(rescaled, px)) for px in (30, 40, 60, 100, 200, 400)),
    *(
        Condition("light", f"1/{part} bright, noise {noise}", partial(dimmed, 1 / part, noise))
        for part, noise in ((2, 3), (4, 4), (8, 4))
    ),
)
