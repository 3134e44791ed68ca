"""Turning a head a little, and standing it in another room."""

import cv2
import numpy as np


def _depth(offset: np.ndarray) -> np.ndarray:
    """A smooth stand-in for a face with a nose, in eye distances, at an offset from the midpoint of the eyes."""
    x, y = offset.real, offset.imag
    return 0.9 * np.exp(-(x**2) / 1.1 - (y - 0.45) ** 2 / 2.6) + 0.22 * np.exp(-(x**2) / 0.07 - (y - 0.55) ** 2 / 0.16)


def turn_head(
    picture: np.ndarray, points: np.ndarray, middle: complex, axis: complex, turn: complex
) -> tuple[np.ndarray, np.ndarray]:
    """The picture and its points after a small yaw (the real part of `turn`, in radians) and pitch (the imaginary)."""

    def parallax(at: np.ndarray) -> np.ndarray:
        return (_depth((at - middle) / axis) - 0.6) * (turn * axis)

    rows, columns = np.ogrid[: picture.shape[0], : picture.shape[1]]
    grid = (columns + 1j * rows).astype(np.complex64)
    source = (grid - parallax(grid)).astype(np.complex64).view(np.float32).reshape(*picture.shape, 2)
    moved = points
    for _ in range(6):  # the mapping is known backwards; this converges on its inverse
        moved = points + parallax(moved)
    return cv2.remap(picture, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), moved


def replace_background(picture: np.ndarray, landmarks: np.ndarray, axis: complex, scenery: np.ndarray) -> np.ndarray:
    known = landmarks[np.isfinite(landmarks)]
    brow = landmarks[17:27][np.isfinite(landmarks[17:27])]
    head = np.concatenate([known, brow - 0.75j * axis])
    head += 0.08 * (head - head.mean())
    mask = np.zeros(picture.shape, np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(np.column_stack([head.real, head.imag]).astype(np.int32)), 255)
    share = cv2.blur(mask, (5, 5)) * np.float32(1 / 255)
    return scenery + (picture.astype(np.float32) - scenery) * share
