"""OpenCV, which the runtime imports only when a feature needs it."""

import os
from typing import Any

from pupiledge.system.extras import require
from pupiledge.system.limits import MAX_SIDE


def require_opencv(purpose: str) -> Any:
    """Return the `cv2` module, or say that `purpose` needs it and how to get it."""
    # OpenCV reads these once. Its own log would repeat our errors, and the limit refuses a huge picture undecoded.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_SIDE * MAX_SIDE))
    return require("cv2", purpose)
