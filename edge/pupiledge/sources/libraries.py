"""The optional libraries that sources read through."""

import logging
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from pupiledge.errors import PupiledgeError
from pupiledge.system.extras import require_pyav
from pupiledge.system.opencv import require_opencv


class Library(NamedTuple):
    name: str
    load: Callable[[], Any]  # returns the module, or raises a PupiledgeError that names the cure


def import_picamera2() -> Any:
    """Return the module, or raise an error that names the cure."""
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")  # it logs several lines each time it opens a camera
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)  # it logs the error that it raises, on every retry
    try:
        import picamera2
    except ImportError as error:
        raise PupiledgeError(
            f"picamera2 cannot be imported ({error}): run sudo apt install --no-install-recommends "
            "python3-picamera2, and use a virtual environment made with --system-site-packages"
        ) from error
    except ValueError as error:
        raise PupiledgeError(
            f"picamera2 was built for another NumPy than the one installed ({error}): "
            "run pip uninstall numpy in the virtual environment, so that the system's NumPy is used"
        ) from error
    return picamera2


def load_camera_opencv() -> Any:
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "4")  # seconds that a stalled read blocks
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")  # or some webcams take minutes to open
    return require_opencv("a USB camera")


PICAMERA2 = Library("picamera2", import_picamera2)
OPENCV = Library("OpenCV", load_camera_opencv)
PYAV = Library("PyAV", lambda: require_pyav("reading a video"))
