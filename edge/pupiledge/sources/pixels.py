"""Grey pixels from what OpenCV hands over, with no colour made on the way. Load it first, with `require_opencv`."""

import re

import numpy as np

from pupiledge.system.limits import MAX_SIDE

HEADER_BYTES = 128
# A JPEG's or PNG's two densities with no unit, which is where FFmpeg keeps the shape of a video's pixels.
_ASPECT = re.compile(rb"JFIF\0..\0(..)(..)|pHYs(....)(....)\0", re.DOTALL)


def aspect_of(picture: bytes) -> float:
    """A pixel's width over its height, by the first bytes of a picture's file."""
    if not (found := _ASPECT.search(picture, 0, HEADER_BYTES)):
        return 1.0
    width, height = map(int.from_bytes, filter(None, found.groups()))
    return width / height if height else 1.0


def grey_of_jpeg(jpeg: np.ndarray) -> np.ndarray | None:
    """None if it is damaged or too large."""
    import cv2

    try:
        grey = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        return None
    return grey if grey is not None and max(grey.shape) <= MAX_SIDE else None


def scaled(grey: np.ndarray, width: int, height: int) -> np.ndarray:
    import cv2

    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
