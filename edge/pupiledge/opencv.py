"""OpenCV, which the runtime imports only when a feature needs it."""

import os
from typing import Any

from pupiledge.errors import PupiledgeError

MAX_SIDE = 8192


def require_opencv(purpose: str) -> Any:
    """Return the `cv2` module, or say that `purpose` needs it and how to get it."""
    # OpenCV reads these once. Its own log would repeat our errors, and the limit refuses a huge picture undecoded.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_SIDE * MAX_SIDE))
    try:
        import cv2
    except ImportError as error:
        cure = 'run pip install ".[video]" in the source folder, or on a Pi: sudo apt install python3-opencv'
        raise PupiledgeError(f"{purpose} needs OpenCV, the video extra ({error}): {cure}") from error
    return cv2
