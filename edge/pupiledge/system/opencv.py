"""OpenCV, which the runtime imports only when a feature needs it."""

import os
from typing import Any

import numpy as np

from pupiledge.system.extras import require
from pupiledge.system.limits import MAX_SIDE


def require_opencv(purpose: str) -> Any:
    """Return the `cv2` module, or say that `purpose` needs it and how to get it."""
    # OpenCV reads these once. Its own log would repeat our errors, and the limit refuses a huge picture undecoded.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_SIDE * MAX_SIDE))
    return require("cv2", purpose)


def to_grey(picture: np.ndarray) -> np.ndarray:
    """A frame from `cv2.VideoCapture` as a 2-D array."""
    import cv2

    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
